"""The fingerprint that release 0.1.0 stored, which is still recognised but never written.

That release hashed `repr()` of its model, so the class names and the order of the values below are a stored format.
They must not follow later changes to the model, and the parsers keep the readings of that release behind
`ParseOptions.as_release_0_1`. `tests/released/test_fingerprints.py` holds the values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import assert_never

from compatgate_rules.errors import SchemaError
from compatgate_rules.fingerprint.python_repr import PYTHON_VERSIONS, depends_on_python_version, string_repr
from compatgate_rules.formats import is_supported, parse, was_unsupported
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.model.hashing import HashInput, Node, seal
from compatgate_rules.model.types import (
    Alternative,
    Annotations,
    Array,
    Boolean,
    Bound,
    Date,
    Field,
    Integer,
    Number,
    Object,
    Span,
    String,
    TimeUnit,
    Type,
    TypeName,
)
from compatgate_rules.schema import Limits, Schema

_TIME_UNITS = {
    TimeUnit.YEARS: "<Unit.YEARS: 'years'>",
    TimeUnit.DAYS: "<Unit.DAYS: 'days'>",
    TimeUnit.MILLIS: "<Unit.MILLIS: 'milliseconds'>",
    TimeUnit.MICROS: "<Unit.MICROS: 'microseconds'>",
    TimeUnit.NANOS: "<Unit.NANOS: 'nanoseconds'>",
    TimeUnit.CALENDAR: "<Unit.CALENDAR: 'months, days and milliseconds'>",
    TimeUnit.TEXT: "<Unit.TEXT: 'text'>",
}


def fingerprints_of_release_0_1(schema: Schema, meanings: Sequence[str], limits: Limits) -> set[str]:
    """Compute what release 0.1.0 stored for the schema, on each Python that it may have run on."""
    root = _old_reading(schema, meanings, limits)
    if root is None:
        return {sha256("".join(schema.text.split()).encode(errors="replace")).hexdigest()}
    fingerprints = set()
    for python_version in PYTHON_VERSIONS:
        model = _OldModel(python_version)
        old_root = model.node_for(root)
        seal(old_root)
        fingerprints.add(old_root.full_hash.hex())
        if not model.depends_on_python_version:
            break
    return fingerprints


def _old_reading(schema: Schema, meanings: Sequence[str], limits: Limits) -> Type | None:
    if not is_supported(schema.type) or was_unsupported(schema.type):
        return None
    try:
        return parse(schema, ParseOptions(False, meanings, limits, as_release_0_1=True)).root
    except SchemaError:
        return None


@dataclass(frozen=True, eq=False, repr=False)
class _OldNode(Node):
    model: "_OldModel"
    current: Type | Field | Alternative

    def hash_input(self) -> HashInput:
        return self.model.hash_input(self.current)


class _OldModel:
    """A view of today's model that gives each node the text which release 0.1.0 hashed."""

    def __init__(self, python_version: int) -> None:
        self.depends_on_python_version = False
        self._python_version = python_version
        self._nodes: dict[Node, _OldNode] = {}

    def node_for(self, current: Node) -> Node:
        if not isinstance(current, Type | Field | Alternative):
            return current  # An extra constraint is hashed as canonical JSON, as it was then.
        if current not in self._nodes:
            self._nodes[current] = _OldNode(self, current)
        return self._nodes[current]

    def hash_input(self, node: Type | Field | Alternative) -> HashInput:
        meaning = node.annotations.meaning
        children: list[tuple[str, Node]]
        if isinstance(node, Type):
            text = f"type{node.nullable}{self._repr(meaning)}{self._repr(node.annotations)}"
            children = [("", alternative) for alternative in node.alternatives]
        elif isinstance(node, Field):
            doc, title, properties = node.annotations.doc, node.annotations.title, node.annotations.properties
            text = self._repr((node.name, node.required, node.aliases, node.declared, meaning))
            text += self._repr((node.default, node.id, node.key, doc, title, properties, meaning))
            children = [("", node.type)]
        else:
            category, dimensions = _category_and_dimensions(node)
            values = None if node.values is None else sorted(node.values)
            text = self._repr((category, [node.encoding.name, node.name, node.formats, *dimensions], values, meaning))
            text += self._repr((node.annotations, _member_order(node)))
            children = [*(("residue", constraint) for constraint in node.extra_constraints), *_parts(node)]
        return HashInput(text, "", [(label, self.node_for(child)) for label, child in children])

    def _repr(self, value: object) -> str:
        match value:
            case TimeUnit():
                return _TIME_UNITS[value]
            case str():
                self.depends_on_python_version |= depends_on_python_version(value)
                return string_repr(value, self._python_version)
            case Annotations():
                doc, title, properties, meaning = value.doc, value.title, value.properties, value.meaning
                return self._call("About", doc=doc, title=title, properties=properties, meaning=meaning)
            case TypeName():
                return self._call("Name", namespace=value.namespace, short=value.short, aliases=value.aliases)
            case Span():
                return self._call("Span", least=value.least, most=value.most)
            case Bound():
                return self._call("Bound", value=value.value, exclusive=value.exclusive)
            case tuple():
                items = ", ".join(map(self._repr, value))
                return f"({items},)" if len(value) == 1 else f"({items})"
            case list():
                return f"[{', '.join(map(self._repr, value))}]"
        return repr(value)

    def _call(self, class_name: str, **values: object) -> str:
        arguments = ", ".join(f"{key}={self._repr(value)}" for key, value in values.items())
        return f"{class_name}({arguments})"


def _category_and_dimensions(node: Alternative) -> tuple[str, list[object]]:
    match node:
        case String():
            return "String", [node.binary, node.length, node.patterns, node.fallback]
        case Integer():
            return "Integer", [node.bits, node.lower, node.upper, node.step]
        case Number():
            decimal = [node.decimal, node.precision, node.scale, node.size]
            return "Number", [node.bits, node.lower, node.upper, node.step, *decimal]
        case Date():
            return "Date", [node.has_date, node.has_time, node.has_zone, node.unit]
        case Boolean():
            return "Boolean", []
        case Object():
            return "Object", [node.size, node.mentioned_names, node.hash_salt]
        case Array():
            return "Array", [node.size, node.unique]
        case _:
            assert_never(node)


def _member_order(node: Alternative) -> object:
    """Give a record's field names as a list, and an enum's symbols as a tuple."""
    order = node.member_order()
    return list(order) if isinstance(node, Object) and node.name else tuple(order)


def _parts(node: Alternative) -> list[tuple[str, Node]]:
    match node:
        case Date():
            return [("carrier", node.carrier)]
        case Object():
            by_pattern = [(f"keyed {pattern}", child) for pattern, child in node.pattern_types]
            return [("extras", node.extras), *by_pattern, *(("", field) for field in node.fields)]
        case Array():
            return [("items", node.items), *((str(index), child) for index, child in enumerate(node.prefix))]
    return []
