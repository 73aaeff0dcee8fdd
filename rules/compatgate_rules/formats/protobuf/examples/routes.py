"""The way from a whole record down to the place of a conflict."""

from collections.abc import Sequence
from typing import NamedTuple

from compatgate_rules.compare.graph import ValueStep
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.formats.protobuf.comparison.compatibility import MAP_KEY
from compatgate_rules.formats.protobuf.examples.values import ENTRY_KEY, ENTRY_VALUE, ValueMaker, map_entry
from compatgate_rules.formats.protobuf.types import ProtobufMap, ProtobufMessage, message_inside
from compatgate_rules.formats.protobuf.values.wire_values import WireMessage, WireValue
from compatgate_rules.model.types import Array


class InnerMessage(NamedTuple):
    """A message inside a record, as the reader or the writer sees it."""

    message: ProtobufMessage
    value: WireMessage


def field_numbers(steps: Sequence[ValueStep]) -> list[int]:
    """List the numbers of the fields that the steps enter. A step to an item of a list enters none."""
    numbers = []
    for step in steps:
        if isinstance(step.owner, ProtobufMessage):
            numbers.append(step.owner.numbers_by_name[str(step.key)])
        elif isinstance(step.owner, ProtobufMap) and step.key in (MAP_KEY, None):
            numbers.append(ENTRY_KEY if step.key == MAP_KEY else ENTRY_VALUE)
    return numbers


def record_around(value: WireValue, steps: Sequence[ValueStep], maker: ValueMaker) -> WireMessage:
    """Build the smallest record of the writer that has the value at the end of the steps."""
    for step in reversed(steps):
        owner = step.owner
        if isinstance(owner, ProtobufMessage):
            value = maker.completed(owner, {owner.numbers_by_name[str(step.key)]: value})
            continue
        assert isinstance(owner, Array | ProtobufMap)
        if isinstance(owner, ProtobufMap) and step.key == MAP_KEY:
            value = map_entry(value, maker.first_of(owner.extras))
        elif isinstance(owner, ProtobufMap) and step.key is None:
            value = map_entry(maker.first_of(owner.keys), value)
        value = maker.list_with(owner, value)
    assert isinstance(value, dict)
    return value


def inner_message(message: ProtobufMessage, value: WireMessage, numbers: Sequence[int]) -> InnerMessage:
    """Follow field numbers down from a record. Of a list or a map, take the last item."""
    for number in numbers:
        inner_type, inner = message_inside(message.by_number[number].type), value.get(number) or {}
        if inner_type is None:
            raise NoExample
        message, value = inner_type, inner[-1] if isinstance(inner, list) else inner
    return InnerMessage(message, value)
