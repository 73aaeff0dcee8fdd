"""The logical types of Kafka Connect and Debezium, which their converters write into schemas of every format."""

import re
from collections.abc import Mapping
from dataclasses import replace

from compatgate_rules.formats.logical_types import (
    BITS,
    DAYS_SINCE_EPOCH,
    Scalar,
    Temporal,
    as_date_if_formatted,
    as_decimal,
    time_of_day,
    timestamp,
)
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.model.types import Alternative, String, TimeUnit
from compatgate_rules.text.jsontext import Json, canonical

_DECIMAL = "org.apache.kafka.connect.data.Decimal"
_ENUM = "io.debezium.data.Enum"
_ENUM_SET = "io.debezium.data.EnumSet"
_BITS = "io.debezium.data.Bits"
UNESCAPED_COMMA = re.compile(r"(?<!\\),")

_UNITS_BY_PREFIX = {"": TimeUnit.MILLIS, "Micro": TimeUnit.MICROS, "Nano": TimeUnit.NANOS}
_NUMERIC_DATES: dict[str, Temporal] = {
    "org.apache.kafka.connect.data.Date": DAYS_SINCE_EPOCH,
    "org.apache.kafka.connect.data.Time": time_of_day(TimeUnit.MILLIS),
    "org.apache.kafka.connect.data.Timestamp": timestamp(TimeUnit.MILLIS),
    "io.debezium.time.Date": DAYS_SINCE_EPOCH,
    "io.debezium.time.Year": Temporal(TimeUnit.YEARS, has_date=True),
    **{f"io.debezium.time.{prefix}Time": time_of_day(unit) for prefix, unit in _UNITS_BY_PREFIX.items()},
    # Debezium counts from the epoch as if in UTC, so its timestamps equal Connect's and Avro's.
    **{f"io.debezium.time.{prefix}Timestamp": timestamp(unit) for prefix, unit in _UNITS_BY_PREFIX.items()},
    **{f"io.debezium.time.{prefix}Duration": Temporal(unit) for prefix, unit in _UNITS_BY_PREFIX.items()},
}
_STRING_FORMATS = {
    "io.debezium.time.ZonedTimestamp": "date-time",
    "io.debezium.time.IsoTimestamp": "date-time",
    "io.debezium.time.ZonedTime": "time",
    "io.debezium.time.IsoTime": "time",
    "io.debezium.time.IsoDate": "date with offset",
    "io.debezium.time.Interval": "duration",
    "io.debezium.data.Uuid": "uuid",
}


def is_connect_name(name: Json) -> bool:
    return isinstance(name, str) and name.startswith(("org.apache.kafka.connect.", "io.debezium."))


def connect_width(scalar: Scalar, properties: Mapping[str, Json]) -> Scalar:
    """Apply `connect.type`, which narrows a number or says that a string holds base64."""
    connect_type_name = properties.get("connect.type")
    if isinstance(scalar, String):
        return replace(scalar, binary=True) if connect_type_name == "bytes" and scalar.encoding.is_text else scalar
    bits = BITS.get(connect_type_name) if isinstance(connect_type_name, str) else None
    return replace(scalar, bits=min(bits, scalar.bits or bits)) if bits else scalar


def connect_limits(scalar: Scalar, name: Json, properties: Mapping[str, Json]) -> Scalar:
    """Apply the members of Debezium's `EnumSet` and the length of its `Bits`, which no schema keyword expresses."""
    if not isinstance(scalar, String):
        return scalar
    parameters = _parameters(properties)
    if name == _ENUM_SET and isinstance(parameters.get("allowed"), str):
        return replace(scalar, members=tuple(_allowed_values(parameters["allowed"])))
    return replace(scalar, bit_length=_integer(parameters.get("length"))) if name == _BITS else scalar


def connect_type(
    scalar: Scalar, name: Json, properties: Mapping[str, Json], options: ParseOptions
) -> Alternative | None:
    """Apply the logical type that a Connect schema name stands for. Return None for a name that we do not know."""
    if not isinstance(name, str):
        return None
    if name == _DECIMAL:
        parameters = _parameters(properties)
        precision = _integer(parameters.get("connect.decimal.precision"))
        return as_decimal(scalar, precision, _integer(parameters.get("scale")) or 0)
    if not isinstance(scalar, String):
        return _NUMERIC_DATES[name].on(scalar) if name in _NUMERIC_DATES else None
    keywords = connect_keywords(name, properties, options) if scalar.encoding.is_text else {}
    if "format" in keywords:
        return as_date_if_formatted(replace(scalar, formats=tuple(sorted({*scalar.formats, keywords["format"]}))))
    if "enum" in keywords:
        return replace(scalar, values=scalar.values or tuple(map(canonical, keywords["enum"])))
    return None


def connect_keywords(name: Json, properties: Mapping[str, Json], options: ParseOptions) -> dict[str, Json]:
    """Say what a Connect schema name asks of a string, as the keyword `enum` or `format`."""
    allowed = _parameters(properties).get("allowed")
    if name == _ENUM and isinstance(allowed, str):
        return {"enum": sorted(set(allowed.split(","))) if options.as_release_0_1 else _allowed_values(allowed)}
    return {"format": _STRING_FORMATS[name]} if isinstance(name, str) and name in _STRING_FORMATS else {}


def _allowed_values(allowed: str) -> list[str]:
    """Split the list. Debezium puts a backslash before a comma that is part of a value."""
    return sorted({value.replace("\\,", ",") for value in UNESCAPED_COMMA.split(allowed)})


def _parameters(properties: Mapping[str, Json]) -> Mapping[str, Json]:
    parameters = properties.get("connect.parameters")
    return parameters if isinstance(parameters, dict) else {}


def _integer(value: Json) -> int | None:
    try:
        return int(value)
    except (TypeError, ValueError, OverflowError):
        return None
