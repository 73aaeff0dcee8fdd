"""The logical types of Protobuf's scalars, and of the well-known messages that stand for one value."""

from collections.abc import Mapping
from dataclasses import replace

from compatgate_rules.formats.connect import connect_limits, connect_type, connect_width
from compatgate_rules.formats.logical_types import DAYS_SINCE_EPOCH, Temporal, time_of_day, timestamp
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.reading.built_in import built_in_path_of
from compatgate_rules.formats.protobuf.reading.definitions import MessageDefinition, TypeDefinition
from compatgate_rules.formats.protobuf.reading.imports import shared_built_in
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

_WELL_KNOWN: dict[str, Alternative] = {
    alternative.encoding.name: alternative
    for alternative in (
        *(SCALARS[name] for name in encodings.WRAPPERS),
        timestamp(TimeUnit.NANOS).on(Integer(encoding=encodings.TIMESTAMP)),
        Temporal(TimeUnit.NANOS).on(Integer(encoding=encodings.DURATION)),
        DAYS_SINCE_EPOCH.on(Integer(encoding=encodings.DATE)),
        time_of_day(TimeUnit.NANOS).on(Integer(encoding=encodings.TIME_OF_DAY)),
        timestamp(TimeUnit.NANOS, has_zone=False).on(Integer(encoding=encodings.DATE_TIME)),
        Number(encoding=encodings.CONFLUENT_DECIMAL, decimal=True),
        Number(encoding=encodings.GOOGLE_DECIMAL, decimal=True),
        String(encoding=encodings.FIELD_MASK),
        Object(encoding=encodings.STRUCT, extras=ANY),
        Array(encoding=encodings.LIST_VALUE, items=ANY),
    )
}
"""The logical type of each well-known message, by its name."""

# Every schema shares these, and may be read in any thread, so they get their hashes now.
for _shared in (*SCALARS.values(), *_WELL_KNOWN.values()):
    seal(_shared)


def well_known_type(message: MessageDefinition) -> Alternative | None:
    """Return the logical type of a well-known message. One that only has such a name, with other fields, has none."""
    known = _WELL_KNOWN.get(message.full_name)
    return known if known and _has_built_in_fields(message) else None


def is_decimal(target: TypeDefinition | None) -> bool:
    known = well_known_type(target) if isinstance(target, MessageDefinition) else None
    return isinstance(known, Number) and known.decimal


def is_json_value(message: MessageDefinition) -> bool:
    """Tell whether it is the well-known message that holds any JSON value."""
    return message.full_name == "google.protobuf.Value" and _has_built_in_fields(message)


def _has_built_in_fields(message: MessageDefinition) -> bool:
    file = shared_built_in(built_in_path_of(message.full_name) or "")
    return any(
        own is message or (own.name == message.name and _layout(own) == _layout(message)) for own in file.messages
    )


def _layout(message: MessageDefinition) -> set[tuple[int, str, bool, str]]:
    return {
        (field.number, field.name, field.label == "repeated", field.target.name if field.target else field.type_name)
        for field in message.fields
    }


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
