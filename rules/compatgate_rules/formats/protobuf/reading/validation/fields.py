"""Checks a field's label, type, default and features. Each function yields what is wrong, as the end of a sentence."""

from collections.abc import Container, Iterator

from compatgate_rules.formats.protobuf.reading.definitions import (
    SCALAR_TYPES,
    EnumConstant,
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
    OptionValue,
)
from compatgate_rules.formats.protobuf.reading.features import is_packable, needs_open_enum, stated_features
from compatgate_rules.text.wording import show

_KEY_TYPES = SCALAR_TYPES - {"double", "float", "bytes"}

PLAIN_LABELS = {
    "proto2": ("optional", "required", "repeated"),
    "proto3": ("", "optional", "repeated"),
    "editions": ("", "repeated"),
}
"""The labels that a field outside a oneof can have."""


def label_problems(field: FieldDefinition, file: FileDefinition) -> Iterator[str]:
    if field.label not in PLAIN_LABELS[file.syntax] and not field.oneof:
        if not field.label:
            yield 'needs "optional", "required" or "repeated", because a file is proto2 unless it states another syntax'
        elif file.syntax == "proto3":
            yield 'is "required", which proto3 does not allow'
        else:
            yield f'is "{field.label}", but an edition uses "features.field_presence" for that'
    if field.is_group and file.syntax != "proto2":
        yield "is a group, which only proto2 allows"
    elif field.is_group and field.target and not field.target.name[:1].isupper():
        yield "is a group, so its name must start with a capital letter"


def typed_parts(field: FieldDefinition) -> list[FieldDefinition]:
    """Return a map's key and value, or any other field by itself."""
    target = field.target
    return target.fields[:2] if isinstance(target, MessageDefinition) and target.is_map_entry else [field]


def type_problems(field: FieldDefinition, file: FileDefinition) -> Iterator[str]:
    if isinstance(field.target, MessageDefinition) and field.target.is_map_entry:
        yield from _map_problems(field, field.target)
    for typed in typed_parts(field):
        if isinstance(enum := typed.target, EnumDefinition) and not enum.is_open and needs_open_enum(typed, file):
            cause = "is in proto3" if file.syntax == "proto3" else "has implicit presence"
            yield f"{cause}, so it cannot use the closed enum {show(enum.full_name)}"


def _map_problems(field: FieldDefinition, entry: MessageDefinition) -> Iterator[str]:
    if field.label != "repeated":
        yield f'has the map entry {show(entry.name)} as its type, so it must be "repeated"'
    members = {(member.name, member.number): member for member in entry.fields[:3] if member.label != "repeated"}
    if len(entry.fields) != 2 or members.keys() != {("key", 1), ("value", 2)}:
        yield 'is a map, so its entry must have only the singular fields "key = 1" and "value = 2"'
        return
    key, values = members["key", 1], members["value", 2].target
    if key.type_name not in _KEY_TYPES:
        yield f"is a map, so its keys must be integers, booleans or strings, and not {show(key.type_name)}"
    if isinstance(values, EnumDefinition) and values.values and values.values[0].number != 0:
        yield f"is a map, so the first value of the enum {show(values.full_name)} must have the number 0"


def default_problems(field: FieldDefinition, file: FileDefinition, enum_names: Container[str]) -> Iterator[str]:
    default = field.default
    if file.syntax == "proto3":
        yield "has a default, which proto3 does not allow"
    elif field.label == "repeated" or isinstance(field.target, MessageDefinition):
        yield "has a default, which only a singular scalar or enum can have"
    elif not field.has_presence:
        yield "has implicit presence, so it cannot have a default"
    elif field.target:
        if not (isinstance(default, EnumConstant) and default in enum_names):
            yield f"has a default that is not a value of the enum {show(field.target.full_name)}"
    elif not _fits(default, field.type_name):
        yield f"has a default that is not a valid {field.type_name}"


def _fits(value: "OptionValue | None", type_name: str) -> bool:
    if type_name in ("string", "bytes"):
        return type(value) in (str, bytes)
    if type_name in ("float", "double"):
        return type(value) in (int, float)
    if type_name == "bool":
        return isinstance(value, bool)
    bits = int(type_name[-2:])
    lowest = 0 if type_name.startswith(("uint", "fixed")) else -(2 ** (bits - 1))
    return type(value) is int and lowest <= value < lowest + 2**bits


def encoding_problems(field: FieldDefinition, file: FileDefinition) -> Iterator[str]:
    if "packed" in field.options and file.syntax == "editions":
        yield 'has "packed", but an edition uses "features.repeated_field_encoding" for that'
    stated = stated_features(field.options)
    is_packed = field.options.get("packed") is True or stated.get("repeated_field_encoding") == "PACKED"
    if is_packed and not is_packable(field):
        yield "is packed, which only repeated numbers, booleans and enums can be"
    is_message = isinstance(field.target, MessageDefinition)
    parts = typed_parts(field)
    is_repeated = field.label == "repeated"
    applies = {
        "field_presence": not (is_repeated or field.oneof or field.extendee)
        and not (is_message and stated.get("field_presence") == "IMPLICIT"),
        "repeated_field_encoding": is_repeated,
        "utf8_validation": any(part.type_name == "string" for part in parts),
        "message_encoding": is_message and parts == [field],
    }
    for name, value in stated.items():
        if not applies.get(name, True):
            yield f"is not a kind of field that can set the feature {show(name)} to {show(str(value))}"
