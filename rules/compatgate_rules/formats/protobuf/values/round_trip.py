"""Has the protobuf runtime write a record under one schema and read it under another."""

from typing import Any, NamedTuple

from google.protobuf.message import DecodeError, Message

from compatgate_rules.formats.protobuf.reading.definitions import MessageDefinition
from compatgate_rules.formats.protobuf.types import DefinedBy, ProtobufFile, ProtobufMessage
from compatgate_rules.formats.protobuf.values.wire_values import WireMessage, WireValue
from compatgate_rules.formats.protobuf.writing.runtime import message_class


class RoundTrip(NamedTuple):
    written: WireMessage
    read: WireMessage
    error: str | None = None
    """Why the bytes cannot be parsed."""
    missing: tuple[str, ...] = ()
    """The paths of the required fields that the record lacks. Java then fails, and Python only reports them."""


class RecordType(NamedTuple):
    """A message that is a whole record, with the schema that defines it."""

    file: ProtobufFile
    message: ProtobufMessage

    def new_record(self) -> Any:
        assert isinstance(self.message.source, DefinedBy)
        assert isinstance(self.message.source.definition, MessageDefinition)
        return message_class(self.file.linked, self.message.source.definition)()


def write_and_read(reader: RecordType, writer: RecordType, value: WireMessage) -> RoundTrip:
    written, read = writer.new_record(), reader.new_record()
    _fill(written, value)
    try:
        read.ParseFromString(written.SerializePartialToString(deterministic=True))
    except DecodeError as error:
        return RoundTrip(wire_message(written), {}, str(error))
    missing = () if read.IsInitialized() else tuple(read.FindInitializationErrors())
    return RoundTrip(wire_message(written), wire_message(read), missing=missing)


def _fill(message: Any, values: WireMessage) -> None:
    message.SetInParent()
    descriptor = message.DESCRIPTOR
    for number, value in values.items():
        field = descriptor.fields_by_number.get(number) or descriptor.file.pool.FindExtensionByNumber(
            descriptor, number
        )
        if not isinstance(value, list | dict):
            if field.is_extension:
                message.Extensions[field] = value
            else:
                setattr(message, field.name, value)
            continue
        inner = message.Extensions[field] if field.is_extension else getattr(message, field.name)
        if isinstance(value, dict):
            _fill(inner, value)
        elif _is_map(field):
            _fill_map(inner, value)
        elif field.message_type:
            for item in value:
                _fill(inner.add(), item)
        else:
            inner.extend(value)


def _fill_map(entries: Any, values: list[WireMessage]) -> None:
    for entry in values:
        if isinstance(entry[2], dict):
            _fill(entries[entry[1]], entry[2])
        else:
            entries[entry[1]] = entry[2]


def wire_message(message: Message) -> WireMessage:
    values: WireMessage = {}
    for field, value in message.ListFields():
        if _is_map(field):
            values[field.number] = [{1: key, 2: _wire_value(value[key])} for key in sorted(value, key=repr)]
        else:
            values[field.number] = list(map(_wire_value, value)) if field.is_repeated else _wire_value(value)
    return values


def _wire_value(value: Any) -> WireValue:
    return wire_message(value) if isinstance(value, Message) else value


def _is_map(field: Any) -> bool:
    return bool(field.is_repeated and field.message_type and field.message_type.GetOptions().map_entry)
