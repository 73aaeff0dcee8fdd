"""What a reader gets for a field that a record lacks."""

import math

from compatgate_rules.formats.protobuf.properties import as_json
from compatgate_rules.formats.protobuf.reading.definitions import EnumDefinition, FieldDefinition
from compatgate_rules.model.types import Object, Type
from compatgate_rules.text.jsontext import canonical

_ZEROS = {"string": '""', "bytes": '""', "bool": "false"}


def default_of(field: FieldDefinition, field_type: Type) -> tuple[str | None, bool]:
    """Return the default as canonical JSON, and whether an unset field is read as something other than zero.

    A field with presence has a default only if it states one. Without that, a reader can tell that it is unset.
    """
    if field.label == "repeated":
        return "{}" if isinstance(field_type.alternatives[0], Object) else "[]", False
    if isinstance(field.target, EnumDefinition):
        return _enum_default(field, field.target)
    stated = field.default
    if stated is None:
        return None if field.has_presence else _ZEROS.get(field.type_name, "0"), False
    if field.type_name == "bytes" and isinstance(stated, str):
        stated = stated.encode()
    is_minus_zero = isinstance(stated, float) and math.copysign(1, stated) < 0
    return canonical(as_json(stated)), bool(stated) or is_minus_zero


def _enum_default(field: FieldDefinition, enum: EnumDefinition) -> tuple[str | None, bool]:
    if not enum.values:
        return None, False
    # An open enum's default is zero, even if a registry has sorted a negative value before it.
    first = next((value for value in enum.values if enum.is_open and value.number == 0), enum.values[0])
    value = next((value for value in enum.values if value.name == field.default), first)
    is_stated_or_implied = field.default is not None or not field.has_presence
    return canonical(value.name) if is_stated_or_implied else None, value.number != 0
