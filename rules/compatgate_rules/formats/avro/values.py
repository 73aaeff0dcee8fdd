"""Avro values of a scalar type, and how a reader shows one under its logical type."""

import io
import json
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import fastavro
from fastavro.read import LOGICAL_READERS

from compatgate_rules.compare.dimensions import fixed_size
from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.date_values import date_value, everyday_count
from compatgate_rules.formats.examples import FORMAT_SAMPLES
from compatgate_rules.model.types import Alternative, Date, Integer, Number, Physical, String, TimeUnit, physical
from compatgate_rules.text.jsontext import Json

_LARGEST_FIXED = 4096
_MOST_DIGITS = 1000

# A `big-decimal` holds this record in its bytes.
_BIG_DECIMAL = {
    "type": "record",
    "name": "BigDecimal",
    "fields": [{"name": "unscaled", "type": "bytes"}, {"name": "scale", "type": "int"}],
}


def scalar_values(scalar: Alternative) -> Iterator[Any]:
    """Yield physical values of a type: an everyday one first, and then those that other types may not hold."""
    carrier = physical(scalar)
    size = fixed_size(carrier)
    if size is not None and size > _LARGEST_FIXED:
        return
    if isinstance(scalar, Date) and (count := everyday_count(scalar)):
        yield count
    if isinstance(carrier, Number) and carrier.decimal:
        yield from _decimal_values(carrier)
    elif carrier.values is not None:
        yield from map(json.loads, carrier.values)
    else:
        yield from _plain_values(carrier)


def _decimal_values(decimal: Number) -> Iterator[bytes]:
    size = fixed_size(decimal)
    digits = min(decimal.precision or 4, _MOST_DIGITS)
    if size is not None:  # Connect's precision, unlike Avro's, is not checked against the size.
        digits = min(digits, (8 * size - 1) * 301 // 1000)  # One bit is 0.301 decimal digits.
    if digits <= 0:
        return
    for unscaled in (int("1234"[:digits]), int(("1234567891" * 100)[:digits])):
        raw = unscaled_bytes(unscaled, size)
        yield raw if decimal.scale is not None else encode(_BIG_DECIMAL, {"unscaled": raw, "scale": 2})


def unscaled_bytes(unscaled: int, size: int | None) -> bytes:
    """Write a decimal's digits in `size` bytes, or in as many as they need."""
    return unscaled.to_bytes(size or unscaled.bit_length() // 8 + 1, signed=True)


def _plain_values(carrier: Physical) -> list[Any]:
    match carrier:
        case Integer():
            limit = 2 ** ((carrier.bits or 64) - 1)
            # A float cannot hold 2^24 + 1, and a double cannot hold 2^53 + 1.
            return [*(value for value in (1, 2**24 + 1, 2**53 + 1) if value < limit), limit - 1]
        case Number():
            return [1.5]
        case String(bit_length=int()):
            return [b"\x01"]
        case String(members=tuple(members)):
            return [members[0], ",".join(members)]
        case String(binary=True):
            size = fixed_size(carrier)
            return [b"a", b"\xff\xfe"] if size is None else [b"a" * size, b"\xff" * size]  # The second is no UTF-8.
        case String():
            # The one format without a sample is Debezium's date with an offset.
            return [FORMAT_SAMPLES.get(carrier.formats[0], "2024-01-31Z") if carrier.formats else "a"]
    return [True]


def logical_value(scalar: Alternative, value: Any) -> Json:
    """Show a physical value under a logical type, as Java's conversions give it. Raise where they would."""
    carrier = physical(scalar)
    if carrier.encoding in (encodings.FLOAT, encodings.DOUBLE):  # Writing it rounds it to the type's precision.
        value = decode(carrier.encoding.name, encode(carrier.encoding.name, value))
    if isinstance(scalar, Date) and scalar.unit is not TimeUnit.TEXT:
        return date_value(scalar, value)
    if isinstance(carrier, Number) and carrier.decimal:
        return _decimal_value(carrier, value)
    if isinstance(carrier, Integer) and carrier.bits:  # Connect casts to the narrow width, which wraps around.
        half = 2 ** (carrier.bits - 1)
        return (value + half) % (2 * half) - half
    if "uuid" in carrier.formats:
        return str(UUID(bytes=value) if isinstance(value, bytes) else UUID(value))
    if "date-time" in carrier.formats:
        datetime.fromisoformat(value)  # This raises for a text that is not one.
    return value.decode("latin-1") if isinstance(value, bytes) else value  # Avro's JSON encoding writes bytes so.


def encode(schema: Any, value: Any) -> bytes:
    output = io.BytesIO()
    fastavro.schemaless_writer(output, schema, value, strict=True)
    return output.getvalue()


def decode(writer: Any, data: bytes, reader: Any = None) -> Any:
    return fastavro.schemaless_reader(io.BytesIO(data), writer, reader)


def _decimal_value(decimal: Number, value: bytes) -> str:
    if decimal.scale is None:
        parts = decode(_BIG_DECIMAL, value)
        return str(Decimal(f"{int.from_bytes(parts['unscaled'], signed=True)}E{-parts['scale']}"))
    schema = {"precision": decimal.precision or _MOST_DIGITS, "scale": decimal.scale}
    amount = LOGICAL_READERS["bytes-decimal"](value, schema, None)
    return format(amount, "f") if abs(decimal.scale) < 100 else str(amount)
