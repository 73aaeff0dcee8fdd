"""An Avro schema in a form that can be edited without regard to where each named type is defined.

Avro defines a name at its first use. An edit that adds, removes or moves a field may change which use is the first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from compatgate_rules.formats.avro.names import name_of, qualified
from compatgate_rules.formats.avro.shared_types import PRIMITIVES
from compatgate_rules.formats.editing.keywords import JsonObject, list_at, set_key
from compatgate_rules.model.types import TypeName
from compatgate_rules.text.jsontext import Json

TypeNode: TypeAlias = Any
"""A type as it is written, except that a `NameUse` stands for each definition and each use of a named type."""


@dataclass(eq=False)
class NamedType:
    name: TypeName
    definition: JsonObject | None = None
    """None if a referenced schema defines it."""

    @property
    def kind(self) -> str:
        """`record`, `error`, `enum` or `fixed`. It is empty if a referenced schema defines the type."""
        return str(self.definition["type"]) if self.definition else ""

    @property
    def is_record(self) -> bool:
        return self.kind in ("record", "error")

    @property
    def member_names(self) -> set[str]:
        """The names of its fields with their aliases, or its symbols."""
        match self.definition:
            case {"type": "enum", "symbols": symbols}:
                return set(symbols)
            case {"type": "record" | "error", "fields": fields}:
                return {str(name) for field in fields for name in (field["name"], *list_at(field, "aliases"))}
        return set()


class NameUse(NamedTuple):
    named: NamedType
    written: str


class TypeGraph:
    def __init__(self, document: Json) -> None:
        self.named_types: dict[str, NamedType] = {}
        self.root = self._read(document, "")

    def rename(self, named: NamedType, name: TypeName) -> None:
        del self.named_types[named.name.full]
        named.name = name
        self.named_types[name.full] = named

    def document(self) -> Json:
        return _write(self.root, "", set())

    def _read(self, source: Json, namespace: str) -> TypeNode:
        match source:
            case str() if source not in PRIMITIVES:
                full_name = qualified(source, namespace)
                has_no_namespace = full_name not in self.named_types and source in self.named_types
                return NameUse(self._named(source if has_no_namespace else full_name), source)
            case {"type": "record" | "error" | "enum" | "fixed", "name": str(written)}:
                named = self._named(name_of(written, source, namespace, []).full)
                named.definition = with_inner_types(source, lambda inner: self._read(inner, named.name.namespace))
                return NameUse(named, written)
        return with_inner_types(source, lambda inner: self._read(inner, namespace))

    def _named(self, full_name: str) -> NamedType:
        namespace, _, short = full_name.rpartition(".")
        return self.named_types.setdefault(full_name, NamedType(TypeName(namespace, short)))


def with_inner_types(node: TypeNode, convert: Callable[[TypeNode], TypeNode]) -> TypeNode:
    """Copy a type, and convert each of the types directly inside it."""
    match node:
        case list():
            return [convert(branch) for branch in node]
        case {"type": "array", "items": items}:
            return {**node, "items": convert(items)}
        case {"type": "map", "values": values}:
            return {**node, "values": convert(values)}
        case {"type": "record" | "error"}:
            return {**node, "fields": [{**field, "type": convert(field["type"])} for field in node.get("fields", ())]}
        case {"type": "enum" | "fixed"}:
            return dict(node)
        case {"type": inner}:
            return {**node, "type": convert(inner)}
    return node


def _write(node: TypeNode, namespace: str, defined: set[NamedType]) -> Json:
    if not isinstance(node, NameUse):
        return with_inner_types(node, lambda inner: _write(inner, namespace, defined))
    named, name = node.named, node.named.name
    if named.definition is None or named in defined:
        return node.written if qualified(node.written, namespace) == name.full else name.full
    defined.add(named)
    definition = with_inner_types(named.definition, lambda inner: _write(inner, name.namespace, defined))
    definition["name"] = name.full if "." in definition["name"] else name.short
    if name_of(definition["name"], definition, namespace, []).full != name.full:
        set_key(definition, "namespace", name.namespace, list(definition).index("name") + 1)
    return definition
