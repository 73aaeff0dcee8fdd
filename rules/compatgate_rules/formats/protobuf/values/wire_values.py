"""Values as a record holds them, by number, and the same values as people read them, by name."""

import math
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

from compatgate_rules.formats.date_values import date_value
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.properties import as_json
from compatgate_rules.formats.protobuf.scalars import SCALARS
from compatgate_rules.formats.protobuf.types import (
    ProtobufEnum,
    ProtobufField,
    ProtobufMap,
    ProtobufMessage,
    is_any_message,
)
from compatgate_rules.model.encoding import Encoding
from compatgate_rules.model.types import Alternative, Array, Boolean, Date, Number, String, Type, is_any, physical
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json

WireValue: TypeAlias = Any
"""A scalar, an enum's number, a list, or a `WireMessage`. A map is the list of its entries."""

WireMessage: TypeAlias = dict[int, WireValue]
"""The fields that are set, by number. A well-known type such as `Timestamp` is a message too."""

NANOS_PER_SECOND = 10**9
_LARGEST_PLAIN_SCALE = 100
_FIELD_NAMES = {
    encodings.DATE: "year month day",
    encodings.TIME_OF_DAY: "hours minutes seconds nanos",
    encodings.DATE_TIME: "year month day hours minutes seconds nanos",
    encodings.CONFLUENT_DECIMAL: "value precision scale",
    encodings.GOOGLE_DECIMAL: "value",
}
"""The well-known types that the JSON mapping writes as plain messages."""


@dataclass(frozen=True, slots=True)
class Notation:
    """A way to show values as JSON. Fields and enum values have their names, and bytes are base64."""

    has_logical_text: bool
    """Whether every date and decimal is shown as text. If not, the result is Protobuf's own JSON mapping."""

    def of_type(self, value_type: Type, value: WireValue) -> Json:
        return _json_value(value) if is_any(value_type) else self.of(value_type.alternatives[0], value)

    def of(self, alternative: Alternative, value: WireValue) -> Json:
        encoding = alternative.encoding
        match alternative:
            case ProtobufMessage():
                return {} if is_any_message(alternative) and not value else self.of_fields(alternative.by_number, value)
            case ProtobufMap():
                return {_key(entry[1]): self.of_type(alternative.extras, entry[2]) for entry in value}
            case ProtobufEnum():
                return next(iter(alternative.names_of(value)), value)
            case Array() if encoding is encodings.REPEATED:
                return [self.of_type(alternative.items, item) for item in value]
        return self._of_single_value(alternative, value)

    def of_fields(self, fields: Mapping[int, ProtobufField], message: WireMessage) -> dict[str, Json]:
        """Show some fields of a message. One that is not set has its default, or is left out if it has none."""
        record: dict[str, Json] = {}
        for number, field in fields.items():
            if number in message:
                record[field.name] = self.of_type(field.type, message[number])
            elif not field.has_presence:
                record[field.name] = self.of_type(field.type, zero_of(field.type.alternatives[0]))
            elif field.has_nonzero_default and not field.oneof and not field.required:
                enum = field.type.alternatives[0]
                record[field.name] = jsontext.load(field.default or (enum.values or ())[0])
        return record

    def _of_single_value(self, alternative: Alternative, value: WireValue) -> Json:
        encoding = alternative.encoding
        if encoding in _FIELD_NAMES and not self.has_logical_text:
            names = enumerate(_FIELD_NAMES[encoding].split(), 1)
            return {name: as_json(value[number]) for number, name in names if number in value}
        if encoding in _WELL_KNOWN:
            return _WELL_KNOWN[encoding](alternative, value)
        scalar = alternative if self.has_logical_text else SCALARS[encoding.name]
        return _scalar(scalar, unwrapped(scalar, value))


FOR_PEOPLE = Notation(has_logical_text=True)
JSON_MAPPING = Notation(has_logical_text=False)


def unwrapped(scalar: Alternative, value: WireValue) -> WireValue:
    """Return the scalar inside a wrapper such as `Int32Value`, or else the value itself."""
    return value.get(1, zero_of(scalar)) if scalar.encoding.name in encodings.WRAPPERS else value


def zero_of(alternative: Alternative) -> WireValue:
    carrier = physical(alternative)
    type_name = encodings.WRAPPERS.get(carrier.encoding.name, carrier.encoding.name)
    if isinstance(carrier, Array | ProtobufMap):
        return []
    return {"string": "", "bytes": b"", "bool": False, "float": 0.0, "double": 0.0}.get(type_name, 0)


def amount_of(decimal: Number, value: WireValue) -> Decimal:
    """Return a decimal's amount. Confluent's carries its scale, and one in plain bytes has that of its schema."""
    if decimal.encoding is encodings.GOOGLE_DECIMAL:
        return Decimal(value.get(1) or 0)
    if decimal.encoding is encodings.CONFLUENT_DECIMAL:
        unscaled, scale = value.get(1, b""), value.get(3, 0)
    else:
        unscaled, scale = unwrapped(decimal, value), decimal.scale or 0
    return Decimal(f"{int.from_bytes(unscaled, signed=True)}E{-scale}")


def _scalar(scalar: Alternative, value: WireValue) -> Json:
    if isinstance(scalar, Date) and isinstance(value, int):
        with suppress(ValueError):
            return date_value(scalar, value)
    if isinstance(scalar, Number) and scalar.decimal and isinstance(value, bytes):
        return _decimal(scalar, {1: value} if scalar.encoding.name in encodings.WRAPPERS else value)
    if isinstance(scalar, Number) and scalar.bits == 32 and math.isfinite(value):
        # A float's shortest digits are those that a person wrote, and not those of the nearest double.
        digits = (float(f"{value:.{count}g}") for count in range(1, 10))
        with suppress(OverflowError):
            value = next(short for short in digits if struct.pack("f", short) == struct.pack("f", value))
    return as_json(value) if isinstance(scalar, String | Number | Boolean) else value


def _decimal(decimal: Alternative, value: WireValue) -> Json:
    assert isinstance(decimal, Number)
    with suppress(ArithmeticError, ValueError):  # The bytes of another type may be read as a decimal.
        amount = amount_of(decimal, value)
        return format(amount, "f") if abs(amount.adjusted()) < _LARGEST_PLAIN_SCALE else str(amount)
    return str(value)


def _timestamp(date: Alternative, value: WireMessage) -> Json:
    assert isinstance(date, Date)
    return date_value(date, value.get(1, 0) * NANOS_PER_SECOND + value.get(2, 0))


def _duration(_: Alternative, value: WireMessage) -> Json:
    return f"{Decimal(value.get(1, 0)) + Decimal(value.get(2, 0)) / NANOS_PER_SECOND:f}s"


def _date(_: Alternative, value: WireMessage) -> str:
    return f"{value.get(1, 0):04}-{value.get(2, 0):02}-{value.get(3, 0):02}"


def _time_of_day(_: Alternative, value: WireMessage, first: int = 1) -> str:
    hours, minutes, seconds, nanos = (value.get(first + offset, 0) for offset in range(4))
    return f"{hours:02}:{minutes:02}:{seconds:02}" + (f".{nanos:09}" if nanos else "")


def _key(key: WireValue) -> str:
    return key if isinstance(key, str) else jsontext.canonical(key)


def _json_object(struct_message: WireMessage) -> Json:
    return {entry[1]: _json_value(entry[2]) for entry in struct_message.get(1, ())}


def _json_array(list_message: WireMessage) -> Json:
    return [_json_value(item) for item in list_message.get(1, ())]


def _json_value(value: WireMessage) -> Json:
    """Show a `google.protobuf.Value`, whose fields are null, a number, a string, a bool, a struct and a list."""
    if 5 in value:
        return _json_object(value[5])
    if 6 in value:
        return _json_array(value[6])
    return next((as_json(value[number]) for number in (2, 3, 4) if number in value), None)


_WELL_KNOWN: dict[Encoding, Callable[[Alternative, WireMessage], Json]] = {
    encodings.TIMESTAMP: _timestamp,
    encodings.DURATION: _duration,
    encodings.DATE: _date,
    encodings.TIME_OF_DAY: _time_of_day,
    encodings.DATE_TIME: lambda date, value: f"{_date(date, value)}T{_time_of_day(date, value, first=4)}",
    encodings.CONFLUENT_DECIMAL: _decimal,
    encodings.GOOGLE_DECIMAL: _decimal,
    encodings.FIELD_MASK: lambda _, value: ",".join(value.get(1, ())),
    encodings.STRUCT: lambda _, value: _json_object(value),
    encodings.LIST_VALUE: lambda _, value: _json_array(value),
}
