"""What Confluent's registry changes in an Avro schema when it normalizes it, apart from the spelling.

The registry converts each default to a Java value and back, and takes a union for its first branch in doing so. It
also writes each type's full name, which cannot say that a type inside a namespace has none.
"""

import json
import math
import re
import struct
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.avro.defaults import quoted_number
from compatgate_rules.formats.avro.names import NAMED_KINDS, name_of
from compatgate_rules.formats.avro.shared_types import PRIMITIVES
from compatgate_rules.formats.base import LintWarning, Normalized
from compatgate_rules.formats.json_based import load_stored
from compatgate_rules.model.paths import join
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

_FLOATING = ("float", "double")
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')
_LARGEST_FLOAT = 3.4028235e38
_DROPPED = object()


class _Definition(NamedTuple):
    source: dict[str, Json]
    namespace: str


class _FieldWithDefault(NamedTuple):
    source: dict[str, Json]
    namespace: str
    path: str


def normalize(schema: Schema) -> Normalized:
    """Rewrite a schema as the registry would. What is malformed is left for the parser to report."""
    definitions: dict[str, _Definition] = {}
    for text in schema.references.values():
        _Normalizer(definitions, is_own_text=False).rewrite(load_stored(text), "", "")
    normalizer = _Normalizer(definitions, is_own_text=True)
    document = normalizer.rewrite(load_stored(schema.text), "", "")
    normalizer.convert_defaults()
    text = json.dumps(document, separators=(",", ":"), ensure_ascii=False) if normalizer.has_changed else schema.text
    return Normalized(text, tuple(normalizer.warnings))


class _Normalizer:
    """Rewrites one document in place. The defaults come last, since a type may be used before its definition."""

    def __init__(self, definitions: dict[str, _Definition], *, is_own_text: bool) -> None:
        self.has_changed = False
        self.warnings: list[LintWarning] = []
        self._definitions = definitions
        self._is_own_text = is_own_text
        self._fields: list[_FieldWithDefault] = []

    def rewrite(self, source: Json, namespace: str, path: str) -> Json:
        if isinstance(source, list):
            return [self.rewrite(branch, namespace, path) for branch in source]
        if not isinstance(source, dict) or not isinstance(type_name := source.get("type"), str):
            return source
        self._check_property_names(source, path)
        if type_name in NAMED_KINDS:
            self._define(source, namespace, path)
        elif type_name in ("array", "map"):
            key = "items" if type_name == "array" else "values"
            if key in source:
                source[key] = self.rewrite(source[key], namespace, path)
        elif type_name not in PRIMITIVES:  # Java keeps no properties on the use of a name.
            self.has_changed = True
            return type_name
        return source

    def convert_defaults(self) -> None:
        for field, namespace, path in self._fields:
            sent = field["default"]
            if isinstance(sent, str) and _type_name(field.get("type")) in _FLOATING:
                number = quoted_number(sent)
                if number is None or not math.isfinite(number):  # NaN and the infinities stay in their quotes.
                    continue
                stored = self._convert(number, field["type"], namespace, path)
            else:
                stored = self._convert(sent, field["type"], namespace, path)
            if stored is _DROPPED:
                del field["default"]
                self._warn(path, f"Normalizing drops the default {show(sent)}.")
            elif stored != sent:
                field["default"] = stored
                self.has_changed = True
                if _type_name(field.get("type")) not in _FLOATING:  # Every reader would round that number too.
                    self._warn(path, f"Normalizing turns the default {show(sent)} into {show(stored)}.")

    def _define(self, source: dict[str, Json], outer_namespace: str, path: str) -> None:
        if not isinstance(source.get("name"), str):
            return
        name = name_of(source["name"], source, outer_namespace, [])
        self._definitions[name.full] = _Definition(source, name.namespace)
        if outer_namespace and not name.namespace:
            source["name"] = name.short
            source.pop("namespace", None)
            self._warn(path, f"Normalizing moves the type {show(name.short)} to the namespace {show(outer_namespace)}.")
        if name.namespace or outer_namespace:
            self._qualify_aliases(source, path)
        if source["type"] == "error":
            source["type"], self.has_changed = "record", True
        fields = source.get("fields") if source["type"] == "record" else None
        for field in fields if isinstance(fields, list) else ():
            if isinstance(field, dict) and "type" in field:
                self._field(field, name.namespace, join(path, str(field.get("name"))))

    def _qualify_aliases(self, source: dict[str, Json], path: str) -> None:
        aliases = source.get("aliases")
        for index, alias in enumerate(aliases if isinstance(aliases, list) else ()):
            if isinstance(alias, str) and alias.rfind(".") == 0:
                source["aliases"][index] = alias[1:]
                self._warn(path, f"Normalizing moves the alias {show(alias)} to its type's namespace.")

    def _field(self, field: dict[str, Json], namespace: str, path: str) -> None:
        self._check_property_names(field, path)
        field["type"] = self.rewrite(field["type"], namespace, path)
        if field.get("default") is not None:
            self._fields.append(_FieldWithDefault(field, namespace, path))

    def _check_property_names(self, source: dict[str, Json], path: str) -> None:
        """The registry writes these names without escapes, so a part of one could become a default or a type."""
        if self._is_own_text and _NEEDS_ESCAPE.search("".join(source)):
            name = next(key for key in source if _NEEDS_ESCAPE.search(key))
            reason = f"normalizing garbles the property {show(name)}: use no quote, backslash or control character"
            raise SchemaError(reason, path)

    def _convert(self, value: Json, value_type: Json, namespace: str, path: str) -> Json:
        """Return the value that comes back from Java, or `_DROPPED`."""
        if isinstance(value_type, list) and value_type:
            value_type = value_type[0]
        if isinstance(value_type, str) and value_type not in PRIMITIVES:
            definition = self._definitions.get(f"{namespace}.{value_type}") or self._definitions.get(value_type)
            if definition is None:
                return value
            value_type, namespace = definition
        elif _type_name(value_type) == "record":
            namespace = name_of(str(value_type.get("name")), value_type, namespace, []).namespace
        if isinstance(value, list):
            item_type = value_type.get("items") if _type_name(value_type) == "array" else None
            return [self._convert_member(item, item_type, namespace, path) for item in value]
        if not isinstance(value, dict):
            return _convert_scalar(value, _type_name(value_type))
        if _type_name(value_type) not in ("map", "record"):
            return value
        return {
            key: self._convert_member(member, _member_type(value_type, key), namespace, path)
            for key, member in value.items()
        }

    def _convert_member(self, value: Json, value_type: Json, namespace: str, path: str) -> Json:
        converted = _DROPPED if value_type is None else self._convert(value, value_type, namespace, path)
        if converted is _DROPPED:
            reason = f"the registry cannot normalize {show(value)} in the default"
            raise SchemaError(f"{reason}: each value must be of its type, and of a union's first branch", path)
        return converted

    def _warn(self, path: str, message: str) -> None:
        self.has_changed = True
        self.warnings.append(LintWarning(catalog.NORMALIZATION_ALTERS, path, message))


def _type_name(source: Json) -> Json:
    return source.get("type") if isinstance(source, dict) else source


def _member_type(container: Json, key: str) -> Json:
    if not isinstance(container, dict):
        return None
    if container["type"] == "map":
        return container.get("values")
    fields = container.get("fields")
    for field in fields if isinstance(fields, list) else ():
        if isinstance(field, dict) and field.get("name") == key:
            return field.get("type")
    return None


def _convert_scalar(value: Json, type_name: Json) -> Json:
    match value, type_name:
        case (None | bool(), _) | (str(), "string" | "enum"):
            return value
        case str(), "bytes" | "fixed":
            return value.encode("latin-1", errors="replace").decode("latin-1")
        case int(), _ if not -(2**63) <= value < 2**63:
            return _DROPPED
        case int(), "int" | "long":
            return value
        case int() | float(), "double":
            return float(value)
        case int() | float(), "float":
            return _as_float32(float(value))
    return _DROPPED


def _as_float32(number: float) -> float | str:
    """Round to 32 bits, and return the number with the fewest digits that stands for the result."""
    try:
        packed = struct.pack("<f", number)
        (rounded,) = struct.unpack("<f", packed)
    except OverflowError:
        return "Infinity" if number > 0 else "-Infinity"
    shortened = (float(f"{rounded:.{digits}g}") for digits in range(1, 10))
    fitting = (short for short in shortened if abs(short) <= _LARGEST_FLOAT)
    return next((short for short in fitting if struct.pack("<f", short) == packed), number)
