"""Values that a writer's type allows, for examples and samples."""

import json
import math
from collections.abc import Iterator
from itertools import chain, cycle, islice

from compatgate_rules.compare import regex, widths
from compatgate_rules.formats.date_values import everyday_count
from compatgate_rules.formats.examples import FORMAT_SAMPLES, Budget, NoExample
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.types import (
    ProtobufEnum,
    ProtobufMap,
    ProtobufMessage,
    is_any_message,
    is_repeated,
)
from compatgate_rules.formats.protobuf.values.allowed import unmet_constraint
from compatgate_rules.formats.protobuf.values.wire_values import WireMessage, WireValue
from compatgate_rules.formats.samples import EDGE_TEXTS
from compatgate_rules.model.types import (
    Alternative,
    Array,
    Date,
    Integer,
    Number,
    Object,
    String,
    Type,
    is_any,
    physical,
)

ENTRY_KEY, ENTRY_VALUE = 1, 2
"""The numbers of the two fields of a map's entry."""
_LONGEST_TEXT = 2000
_LONGEST_LIST = 200
_MOST_DIGITS = 1000
_JSON_TEXT, _JSON_NUMBER = {3: "some text"}, {2: 1.5}
"""Two values of `google.protobuf.Value`."""
_WELL_KNOWN: dict[object, list[WireMessage]] = {
    encodings.TIMESTAMP: [{1: 1_700_000_000}, {}, {1: -1, 2: 123_456_789}],
    encodings.DURATION: [{1: 90}, {}, {1: -1, 2: -500_000_000}],
    encodings.DATE: [{1: 2024, 2: 1, 3: 31}, {1: 1969, 2: 12, 3: 31}],
    encodings.TIME_OF_DAY: [{1: 12, 2: 30}, {}, {1: 23, 2: 59, 3: 59, 4: 999_999_999}],
    encodings.DATE_TIME: [{1: 2024, 2: 1, 3: 31, 4: 12}],
    encodings.FIELD_MASK: [{1: ["a", "b"]}, {}],
    encodings.STRUCT: [{1: [{1: "key", 2: _JSON_TEXT}]}, {}],
    encodings.LIST_VALUE: [{1: [_JSON_TEXT]}, {}],
}
"""Values of the well-known messages, by the numbers of their fields. The first of each is an everyday one."""


def map_entry(key: WireValue, value: WireValue) -> WireMessage:
    return {ENTRY_KEY: key, ENTRY_VALUE: value}


class ValueMaker:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._messages_being_built: set[ProtobufMessage] = set()

    def values_of(self, value_type: Type, reader: Alternative | None = None) -> Iterator[WireValue]:
        if is_any(value_type):
            return iter([_JSON_TEXT, _JSON_NUMBER])
        return self.values(value_type.alternatives[0], reader)

    def values(self, writer: Alternative, reader: Alternative | None = None) -> Iterator[WireValue]:
        """Yield an everyday value, and then others, among them those just outside the limits of `reader`."""
        for value in self._candidates(writer, physical(reader or writer)):
            self._budget.spend()
            if unmet_constraint(writer, value) is None:
                yield value

    def first_of(self, value_type: Type) -> WireValue:
        for value in self.values_of(value_type):
            return value
        raise NoExample

    def completed(self, message: ProtobufMessage, given: WireMessage) -> WireMessage:
        """Add a value for each required field that is not given."""
        if message in self._messages_being_built:  # A message that must contain itself has no finite value.
            raise NoExample
        self._messages_being_built.add(message)
        try:
            required = (field for field in message.by_number.values() if field.required and field.number not in given)
            return {**{field.number: self.first_of(field.type) for field in required}, **given}
        finally:
            self._messages_being_built.remove(message)

    def list_with(self, collection: Array | ProtobufMap, item: WireValue) -> list[WireValue]:
        """Put an item last in a list or a map of the smallest size that it may have."""
        others = [other for other in self._items(collection, collection.size.least) if other != item]
        return [*others[: max(collection.size.least - 1, 0)], item]

    def _candidates(self, writer: Alternative, reader: Alternative) -> Iterator[WireValue]:
        if isinstance(writer, ProtobufMessage):
            yield from self._messages(writer)
        elif isinstance(writer, ProtobufMap) or (isinstance(writer, Array) and is_repeated(writer)):
            yield from self._collections(writer, reader)
        elif isinstance(writer, ProtobufEnum):
            yield from sorted(writer.by_number, key=lambda number: number == 0)  # Zero may not be written at all.
        elif writer.encoding in _WELL_KNOWN:
            yield from _WELL_KNOWN[writer.encoding]
        else:
            is_wrapped = writer.encoding.name in encodings.WRAPPERS
            yield from ({1: value} if is_wrapped else value for value in _scalars(writer, reader))

    def _messages(self, message: ProtobufMessage) -> Iterator[WireMessage]:
        fields = {} if is_any_message(message) else message.by_number  # No type is known that every reader can unpack.
        for number, field in fields.items():
            if not isinstance(field.type.alternatives[0], Object | Array):
                yield self.completed(message, {number: self.first_of(field.type)})
                break
        yield self.completed(message, {})

    def _collections(self, writer: Array | ProtobufMap, reader: Alternative) -> Iterator[list[WireValue]]:
        sizes = [2, 1, writer.size.least, 0]
        if isinstance(reader, Array | Object):
            sizes += [] if reader.size.most is None else [reader.size.most + 1]
        for size in dict.fromkeys(sizes):
            yield self._items(writer, size)
        if isinstance(writer, Array):  # One item several times shows a reader that wants them unique.
            yield self._items(writer, 1) * max(2, writer.size.least % _LONGEST_LIST)

    def _items(self, collection: Array | ProtobufMap, size: int) -> list[WireValue]:
        size = min(size, _LONGEST_LIST)
        if isinstance(collection, Array):
            return list(islice(cycle(self.values_of(collection.items)), size))
        keys = islice(dict.fromkeys(self.values_of(collection.keys)), size)
        return [map_entry(key, self.first_of(collection.extras)) for key in keys]


def _scalars(writer: Alternative, reader: Alternative) -> Iterator[WireValue]:
    carrier = physical(writer)
    if isinstance(writer, Date) and (count := everyday_count(writer)):
        yield count
    if isinstance(carrier, Number) and carrier.decimal:
        yield from _decimals(carrier)
    elif carrier.values is not None:
        yield from map(json.loads, carrier.values)
    elif isinstance(carrier, String):
        yield from _strings(carrier, reader)
    elif isinstance(carrier, Integer | Number):
        yield from _numbers(carrier, reader)
    else:
        yield from (True, False)


def _decimals(decimal: Number) -> Iterator[WireValue]:
    digits = max(min(decimal.precision or 38, _MOST_DIGITS), 1)
    scale = 2 if decimal.scale is None else decimal.scale
    for unscaled in (int("1234"[:digits]), 10**digits - 1, 1 - 10**digits, 0):
        raw = unscaled.to_bytes(unscaled.bit_length() // 8 + 1, signed=True)
        if decimal.encoding is encodings.CONFLUENT_DECIMAL:
            yield {1: raw, 2: len(str(abs(unscaled))), 3: scale}
        elif decimal.encoding is encodings.GOOGLE_DECIMAL:
            yield {1: f"{unscaled}E{-scale}"}
        elif "bytes" in decimal.encoding.name.lower():
            yield raw


def _strings(writer: String, reader: Alternative) -> Iterator[str | bytes]:
    limits = [writer, reader] if isinstance(reader, String) else [writer]
    ends = (end for limit in limits for end in limit.length if end is not None and end < _LONGEST_TEXT)
    lengths = dict.fromkeys(max(end + step, 0) for end in ends for step in (0, 1, -1))
    if writer.binary:
        yield from (b"some bytes", b"\xff\xfe", *(b"a" * length for length in lengths))  # The second is no UTF-8.
        return
    yield from (FORMAT_SAMPLES[name] for name in writer.formats if name in FORMAT_SAMPLES)
    yield "some text"
    # A text that is made from the patterns comes before the edge cases, because it makes a shorter example.
    for unwanted in ((), *((pattern,) for pattern in limits[-1].patterns)):
        if (writer.patterns or unwanted) and (text := regex.search(writer.patterns, unwanted).text) is not None:
            yield text
    yield from (*EDGE_TEXTS, *("a" * length for length in lengths))


def _numbers(writer: Integer | Number, reader: Alternative) -> Iterator[int | float]:
    limits = [writer, reader] if isinstance(reader, Integer | Number) else [writer]
    ends = [bound.value for limit in limits for bound in reversed(widths.bounds_of(limit)) if bound]
    near_ends = (math.floor(end) + step for end in ends for step in (0, 1, -1))
    if isinstance(writer, Integer):  # -1 shows a change of sign, and 2**32 + 5 a reader that keeps only 32 bits.
        yield from dict.fromkeys(chain((7, -1, 2**32 + 5, 0), near_ends))
    else:
        between = [float(sum(ends[:2]) / 2)] if writer.lower and writer.upper else []
        numbers = chain((1.5, -0.25, 0.0), between, map(float, near_ends), (2.0**100,))
        yield from (number for number in numbers if writer.bits == 64 or abs(number) < 2.0**127)
