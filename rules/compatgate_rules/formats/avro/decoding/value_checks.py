"""What a logical type asks of a value that decodes. The plain and the fast path both call these checks."""

import json
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.decoding.cursor import Cursor, DecodingStopped
from compatgate_rules.formats.debezium_text import STAND_INS, UUID, debezium_text
from compatgate_rules.model.types import Alternative, Date, Integer, Number, String, TimeUnit, physical

_UNITS_PER_DAY = {
    TimeUnit.MILLIS: 86_400 * 10**3,
    TimeUnit.MICROS: 86_400 * 10**6,
    TimeUnit.NANOS: 86_400 * 10**9,
}

_ENCODED_UUID = rf"\x48{UUID.pattern}"  # The first byte is the length, 36.
_MOST_DIGITS_PREPARED = 1000


class ValueCheck(NamedTuple):
    accepts: Callable[[Any], object]
    """Whether a physical value is valid, as a true or a false value."""
    message: str
    safe_range: range | None = None
    """The valid integers."""
    safe_length: int = 0
    """A decimal of at least one byte and at most this many is valid, so the fast path need not look at it."""
    safe_pattern: str | None = None
    """A pattern for some valid values as they are encoded, which the fast path tries first."""


def value_check(scalar: Alternative) -> ValueCheck | None:
    """Make the check for a scalar type. Return None if every value that decodes is valid."""
    carrier = physical(scalar)
    if isinstance(scalar, Date) and scalar.has_time and not scalar.has_date and isinstance(carrier, Integer):
        return _time_of_day(scalar, carrier)
    if isinstance(carrier, Integer) and carrier.bits and carrier.bits != carrier.encoding.bits:
        half = 2 ** (carrier.bits - 1)
        return _within(range(-half, half), f"The number does not fit in Connect's int{carrier.bits}.")
    if is_decimal(carrier):
        assert isinstance(carrier, Number)
        return _decimal(carrier)
    if isinstance(carrier, String) and carrier.bit_length and carrier.bit_length > 0 and carrier.encoding.is_binary:
        return _bits(carrier.bit_length)
    return _text(carrier) if isinstance(carrier, String) and carrier.encoding is encodings.STRING else None


def is_decimal(scalar: Alternative) -> bool:
    """Tell whether the bytes of a value hold a decimal. Readers ignore Connect's name for one on any other type."""
    return isinstance(scalar, Number) and scalar.decimal and scalar.encoding.is_binary


def connect_name(scalar: Alternative) -> str:
    name = json.loads(dict(physical(scalar).annotations.properties).get("connect.name", '""'))
    return name if isinstance(name, str) else ""


def big_decimal_parts(raw: bytes) -> tuple[int, int] | None:
    """Return the unscaled value and the scale that a `big-decimal` holds, or None if it is malformed."""
    cursor = Cursor(raw)
    try:
        digits, scale = cursor.sized_bytes(), cursor.integer(32)
    except DecodingStopped:
        return None
    return (int.from_bytes(digits, signed=True), scale) if digits and cursor.position == len(raw) else None


def _within(numbers: range, message: str) -> ValueCheck:
    return ValueCheck(numbers.__contains__, message, safe_range=numbers)


def _time_of_day(time: Date, carrier: Integer) -> ValueCheck | None:
    name = connect_name(time)
    if name.startswith("io.debezium."):  # MySQL's TIME runs from -838 hours to 838, and Debezium passes that on.
        return None
    allows_24_00 = name == "org.apache.kafka.connect.data.Time"
    limit = min(_UNITS_PER_DAY[time.unit] + allows_24_00, 2 ** ((carrier.bits or 64) - 1))
    return _within(range(limit), "The number is not a time of day.")


def _decimal(decimal: Number) -> ValueCheck:
    precision = decimal.precision
    if decimal.scale is None:
        return ValueCheck(big_decimal_parts, "The bytes do not hold the digits and the scale of a big-decimal.")
    if precision is None or precision < 1:
        return ValueCheck(len, "The decimal has no bytes.", safe_length=2**31)
    safe_length = int((min(precision, 2**31) * math.log2(10) + 1) // 8)
    limit = 10**precision if precision <= _MOST_DIGITS_PREPARED else None

    def fits(raw: bytes) -> bool:
        if len(raw) <= safe_length:
            return bool(raw)  # Java refuses a decimal without bytes.
        # A schema may state any precision, so a large power is worked out only for a value that is as large.
        return bool(abs(int.from_bytes(raw, signed=True)) < (limit or 10**precision))

    return ValueCheck(fits, f"The decimal has more than {precision} digits, or no bytes.", safe_length=safe_length)


def _bits(bit_length: int) -> ValueCheck:
    # Only the size is checked, since Debezium's connectors differ in which end of the bytes they fill.
    most_bytes = (bit_length + 7) // 8
    return ValueCheck(
        lambda raw: len(raw) <= most_bytes or raw.decode("latin-1") in STAND_INS,
        f"The value has more than {bit_length} bits.",
    )


def _text(string: String) -> ValueCheck | None:
    is_uuid = "uuid" in string.formats and string.members is None and string.values is None
    if is_uuid and connect_name(string) != "io.debezium.data.Uuid":
        return ValueCheck(UUID.fullmatch, "The text is not a UUID.", safe_pattern=_ENCODED_UUID)
    if (debezium := debezium_text(string)) is None:
        return None
    message = f"The text is not {debezium.expected}."
    return ValueCheck(debezium.fits, message, safe_pattern=_ENCODED_UUID if is_uuid else None)
