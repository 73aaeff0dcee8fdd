"""The logical types of Protobuf's scalars, and of the well-known messages that stand for one value."""

from collections.abc import Mapping
from dataclasses import replace

from compatgate_rules.formats.connect import connect_limits, connect_type, connect_width
from compatgate_rules.formats.logical_types import DAYS_SINCE_EPOCH, Temporal, time_of_day, timestamp
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.reading.definitions import MessageDefinition, TypeDefinition
from compatgate_rules.model.hashing import seal
from compatgate_rules.model.types import ANY, Alternative, Array, Boolean, Integer, Number, Object, String, TimeUnit
from compatgate_rules.text.jsontext import Json

_MOST_DIGITS = 9


def _scalar(name: str) -> Alternative:
    encoding, type_name = encodings.SCALARS[name], encodings.WRAPPERS.get(name, name)
    if type_name == "bool":
        return Boolean(encoding=encoding)
    if type_name in ("string", "bytes"):
        return String(encoding=encoding, binary=encoding.is_binary)
    return (Number if type_name in ("float", "double") else Integer)(encoding=encoding, bits=encoding.bits)


SCALARS = {name: _scalar(name) for name in encodings.SCALARS}

_WELL_KNOWN: dict[str, tuple[str, Alternative]] = {
    alternative.encoding.name: (field_types, alternative)
    for field_types, alternative in (
        *((type_name, SCALARS[name]) for name, type_name in encodings.WRAPPERS.items()),
        ("int64 int32", timestamp(TimeUnit.NANOS).on(Integer(encoding=encodings.TIMESTAMP))),
        ("int64 int32", Temporal(TimeUnit.NANOS).on(Integer(encoding=encodings.DURATION))),
        ("int32 int32 int32", DAYS_SINCE_EPOCH.on(Integer(encoding=encodings.DATE))),
        ("int32 int32 int32 int32", time_of_day(TimeUnit.NANOS).on(Integer(encoding=encodings.TIME_OF_DAY))),
        (
            "int32 int32 int32 int32 int32 int32 int32 Duration TimeZone",
            timestamp(TimeUnit.NANOS, has_zone=False).on(Integer(encoding=encodings.DATE_TIME)),
        ),
        ("bytes uint32 int32", Number(encoding=encodings.CONFLUENT_DECIMAL, decimal=True)),
        ("string", Number(encoding=encodings.GOOGLE_DECIMAL, decimal=True)),
        ("string", String(encoding=encodings.FIELD_MASK)),
        ("FieldsEntry", Object(encoding=encodings.STRUCT, extras=ANY)),
        ("Value", Array(encoding=encodings.LIST_VALUE, items=ANY)),
    )
}
"""Each well-known message by name: the types of its fields from number 1 on, and its logical type."""

# Every schema shares these, and may be read in any thread, so they get their hashes now.
for _shared in (*SCALARS.values(), *(alternative for _, alternative in _WELL_KNOWN.values())):
    seal(_shared)


def well_known_type(message: MessageDefinition) -> Alternative | None:
    """Return the logical type of a well-known message. One that only has such a name, with other fields, has none."""
    if message.full_name not in _WELL_KNOWN:
        return None
    field_types, alternative = _WELL_KNOWN[message.full_name]
    return alternative if _has_fields(message, field_types) else None


def is_decimal(target: TypeDefinition | None) -> bool:
    known = well_known_type(target) if isinstance(target, MessageDefinition) else None
    return isinstance(known, Number) and known.decimal


def is_json_value(message: MessageDefinition) -> bool:
    """Tell whether it is the well-known message that holds any JSON value."""
    field_types = "NullValue double string bool Struct ListValue"
    return message.full_name == "google.protobuf.Value" and _has_fields(message, field_types)


def _has_fields(message: MessageDefinition, field_types: str) -> bool:
    written = sorted((field.number, field.target.name if field.target else field.type_name) for field in message.fields)
    return written == list(enumerate(field_types.split(), 1))


def with_params(scalar: Alternative, params: Mapping[str, Json], options: ParseOptions) -> Alternative:
    """Apply what Kafka Connect writes in `field_meta`: a decimal's digits, a small integer's width, a logical name."""
    if isinstance(scalar, Number) and scalar.decimal:
        precision = _whole_number(params.get("precision", params.get("connect.decimal.precision")))
        return replace(scalar, precision=precision, scale=_whole_number(params.get("scale")))
    if scalar.encoding.name not in encodings.SCALARS or not isinstance(scalar, String | Integer | Number):
        return scalar
    if isinstance(scalar, Integer):
        scalar = connect_width(scalar, params)
    name, properties = params.get("connect.name"), {"connect.parameters": params}
    scalar = connect_limits(scalar, name, properties)
    logical = connect_type(scalar, name, properties, options)
    return replace(logical, source=None) if logical else scalar


def _whole_number(text: Json) -> int | None:
    digits = str(text).strip().removeprefix("-")
    return int(text) if digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS else None
