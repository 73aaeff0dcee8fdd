"""Reads what `RecordDecoder.condition_input` gives, which is plain values or a Protobuf message, for CEL."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import BytesValue, StringValue

MAX_DEPTH = 100
"""The CEL library converts a value by recursion, and would crash on one that is nested deeply enough."""
ABSENT = object()
_CEL_INTEGERS = range(-(2**63), 2**64)


def for_cel(value: Any, only_fields: Collection[str] | None = None, depth: int = 0) -> object:
    """Prepare a value, or only some fields of it, for the CEL library. Raise `ValueError` if that cannot be done."""
    kind = type(value)
    # The library cuts a plain text or bytes at the first zero byte, but takes a wrapped one whole.
    if kind is str:
        return StringValue(value=value) if "\0" in value else value
    if kind is bytes:
        return BytesValue(value=value) if 0 in value else value
    if kind is int:
        return value if value in _CEL_INTEGERS else float(value)
    if kind is not dict and kind is not list:
        return value
    if depth > MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    if kind is list:
        return [for_cel(item, None, depth + 1) for item in value]
    names = value if only_fields is None else [name for name in only_fields if name in value]
    if any("\0" in name for name in names):
        raise ValueError("a key holds a zero byte")
    return {name: for_cel(value[name], None, depth + 1) for name in names}


def descriptor_pool_of(record: object) -> object | None:
    """Return where CEL finds the type of a record, if the record does not describe itself."""
    return record.DESCRIPTOR.file.pool if isinstance(record, Message) else None


def message_name_of(value: object) -> str | None:
    return str(value.DESCRIPTOR.full_name) if isinstance(value, Message) else None


def field_of(record: Any, name: str) -> object:
    """Return the value of a record's field, or `ABSENT`. Repeated fields and maps come as lists and dicts."""
    if not isinstance(record, Message):
        return record.get(name, ABSENT)
    field = record.DESCRIPTOR.fields_by_name.get(name)  # The clients pass over extensions too.
    if field is None or (field.has_presence and not record.HasField(name)):
        return ABSENT
    value = getattr(record, name)
    if isinstance(value, str | bytes | Message) or not isinstance(value, Iterable):
        return value
    return dict(value) if isinstance(value, Mapping) else list(value)
