"""Sample records of a Protobuf schema, with each value shown as Protobuf's JSON mapping writes it."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from compatgate_rules.formats.examples import Budget, NoExample
from compatgate_rules.formats.protobuf.examples.values import ValueMaker, map_entry
from compatgate_rules.formats.protobuf.reading.definitions import MessageDefinition
from compatgate_rules.formats.protobuf.types import (
    DefinedBy,
    ProtobufField,
    ProtobufFile,
    ProtobufMap,
    ProtobufMessage,
    is_any_message,
    is_repeated,
    local_name,
)
from compatgate_rules.formats.protobuf.values.wire_values import JSON_MAPPING, WireMessage, WireValue
from compatgate_rules.formats.samples import EDGE_RECORDS, MOST_VALUES, VARIANT_NAMES
from compatgate_rules.model.types import Array, Type
from compatgate_rules.text.jsontext import Json, canonical

_ROOTS_WITH_EDGES = 10


def sample_records(root: Type) -> dict[str, Json]:
    """Make records of each root. If there are several, a record's name starts with that of its message."""
    assert isinstance(root, ProtobufFile)
    messages = [message for message in root.alternatives if isinstance(message, ProtobufMessage)]
    records: dict[tuple[ProtobufMessage, str], tuple[str, Json]] = {}
    for position, message in enumerate(messages):
        prefix = f"{local_name(message)}-" if len(messages) > 1 else ""
        for variant, name in islice(VARIANT_NAMES.items(), None if position < _ROOTS_WITH_EDGES else 1):
            with suppress(NoExample, RecursionError):
                record = JSON_MAPPING.of(message, _SampleBuilder().message(message, variant))
                records.setdefault((message, canonical(record)), (prefix + name, record))
    return dict(records.values())


class _SampleBuilder:
    """Builds one record. In variant n, each oneof has its nth member and each scalar its nth value.

    In a negative variant, only the required fields are set.
    """

    def __init__(self) -> None:
        self._maker = ValueMaker(Budget(50 * MOST_VALUES))
        self._ancestors: list[ProtobufMessage] = []
        self._values_left = MOST_VALUES

    def message(self, message: ProtobufMessage, variant: int) -> WireMessage:
        values: WireMessage = {}
        if variant >= 0 and self._values_left > 0 and message not in self._ancestors and not is_any_message(message):
            self._ancestors.append(message)
            for field in _own_fields(message):
                members = message.oneofs[field.oneof] if field.oneof else [field]
                if field is members[variant % len(members)]:
                    self._values_left -= 1
                    with suppress(NoExample):
                        values[field.number] = self._value(field.type, variant // len(members))
            self._ancestors.pop()
        return self._maker.completed(message, values)

    def _value(self, value_type: Type, variant: int) -> WireValue:
        alternative = value_type.alternatives[0]
        if isinstance(alternative, ProtobufMessage):
            return self.message(alternative, variant)
        if isinstance(alternative, ProtobufMap):
            entry = map_entry(self._value(alternative.keys, variant), self._value(alternative.extras, variant))
            return self._maker.list_with(alternative, entry)
        if isinstance(alternative, Array) and is_repeated(alternative):
            return self._maker.list_with(alternative, self._value(alternative.items, variant))
        return _in_turn(list(islice(self._maker.values_of(value_type), EDGE_RECORDS + 1)), variant)


def _in_turn(values: Sequence[WireValue], variant: int) -> WireValue:
    if not values:
        raise NoExample
    return values[variant % len(values)]


def _own_fields(message: ProtobufMessage) -> list[ProtobufField]:
    """List the fields without the extensions, which the JSON mapping names in another way."""
    assert isinstance(message.source, DefinedBy)
    assert isinstance(message.source.definition, MessageDefinition)
    return [message.by_number[field.number] for field in message.source.definition.fields]
