"""Lists the fields of a record on which Confluent's clients run a CEL_FIELD condition."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from compatgate_rules.formats.cel_inputs import ABSENT, MAX_DEPTH, field_of, message_name_of
from compatgate_rules.model.paths import join
from compatgate_rules.model.types import (
    Alternative,
    Array,
    Boolean,
    Date,
    Field,
    Integer,
    Number,
    Object,
    String,
    Type,
    is_any,
    physical,
)
from compatgate_rules.text.jsontext import canonical

_CATEGORIES: dict[type, tuple[type, ...]] = {
    bool: (Boolean,),
    int: (Integer, Number),
    float: (Number, Integer),
    str: (String,),
    bytes: (String,),
}


class FieldValue(NamedTuple):
    """One field of one record that holds a single plain value."""

    owner: Object
    field: Field
    path: str
    message: object
    """The record that has the field, which may lie inside another."""
    value: object
    type_name: str
    """Confluent's word for the value's type."""


def field_values(value: Any, value_type: Type, path: str = "", depth: int = 0) -> Iterator[FieldValue]:
    """Walk a decoded record. Raise `ValueError` if it is nested too deeply.

    The clients ignore a condition's result for the plain items of an array or a map, so those are not listed.
    """
    if depth > MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    if is_any(value_type):
        return
    if isinstance(value, list):
        array = next((branch for branch in value_type.alternatives if isinstance(branch, Array)), None)
        for index, item in enumerate(value):
            yield from field_values(item, array.at(index), path, depth + 1) if array else ()
    elif owner := _object_for(value, value_type):
        yield from _values_in(value, owner, path, depth + 1)


def _values_in(record: Any, owner: Object, path: str, depth: int) -> Iterator[FieldValue]:
    for field in owner.fields:
        value, field_path = field_of(record, field.name), join(path, field.name)
        # A null counts as a value only where a record holds every field.
        if value is ABSENT or (value is None and not owner.encoding.is_positional) or not field.declared:
            continue
        if type_name := _type_name(value, field.type):
            yield FieldValue(owner, field, field_path, record, value, type_name)
        else:
            yield from field_values(value, field.type, field_path, depth)
    if isinstance(record, dict):
        for name, value in record.items():
            yield from () if name in owner.by_name else field_values(value, owner.extras, path, depth)


def _object_for(value: object, value_type: Type) -> Object | None:
    """Find the branch of a union that a record or a map has. Of several that fit, the clients take the first."""
    objects = [branch for branch in value_type.alternatives if isinstance(branch, Object)]
    if isinstance(value, dict):
        fitting = objects if len(objects) < 2 else [branch for branch in objects if _fits(value, branch)]
    else:
        name = message_name_of(value)
        fitting = [branch for branch in objects if branch.name and branch.name.full == name]
    return fitting[0] if fitting else None


def _fits(record: dict[str, Any], owner: Object) -> bool:
    return (
        all(field.name in record or owner.may_omit(field) for field in owner.fields)
        and (bool(owner.extras.alternatives or owner.pattern_types) or record.keys() <= owner.by_name.keys())
        and all(
            canonical(record[name]) in values for name, values in owner.tags.items() if type(record.get(name)) is str
        )
    )


def _type_name(value: object, value_type: Type) -> str | None:
    """Name the type of a plain value. The clients pass over enums and `fixed`, which therefore have none."""
    if value is None:
        return "NULL"
    if message_name_of(value) == "google.protobuf.Timestamp":
        return "LONG" if any(isinstance(branch, Date) for branch in value_type.alternatives) else None
    for category in _CATEGORIES.get(type(value), ()):
        for alternative in map(physical, value_type.alternatives):
            if isinstance(alternative, category):
                return None if alternative.values or alternative.has_fixed_size else _word_for(alternative)
    return None


def _word_for(alternative: Alternative) -> str:
    encoding = alternative.encoding
    if encoding.is_binary:
        return "BYTES"
    if isinstance(alternative, Integer):
        return "LONG" if encoding.bits == 64 else "INT"
    if isinstance(alternative, Number):
        return "FLOAT" if encoding.bits == 32 else "DOUBLE"
    return "BOOLEAN" if isinstance(alternative, Boolean) else "STRING"
