"""What a logical type asks of a value that decodes. The plain and the fast path both call these checks."""

import json
import math
import re
from calendar import isleap
from collections.abc import Callable
from typing import Any, NamedTuple

from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.decoding.cursor import Cursor, DecodingStopped
from compatgate_rules.formats.connect import UNESCAPED_COMMA
from compatgate_rules.model.types import Alternative, Date, Integer, Number, String, TimeUnit, physical

_UNITS_PER_DAY = {
    TimeUnit.MILLIS: 86_400 * 10**3,
    TimeUnit.MICROS: 86_400 * 10**6,
    TimeUnit.NANOS: 86_400 * 10**9,
}

_DEBEZIUM_STAND_INS = frozenset({"", "__debezium_unavailable_value"})
"""What Debezium writes for a column that is missing from the database's log, as in the old row of a deletion."""
_UUID = re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}")
_ENCODED_UUID = rf"\x48{_UUID.pattern}"  # The first byte is the length, 36.

# These are the forms of ISO 8601 that Java writes, which are more than those of RFC 3339.
_DATE = r"(?P<year>\d{4}|[+-]\d{4,9})-(?P<month>0[1-9]|1[0-2])-(?P<day>0[1-9]|[12]\d|3[01])"
_TIME = r"(?:(?:[01]\d|2[0-3]):[0-5]\d(?::(?:[0-5]\d|60)(?:\.\d{1,9})?)?|24:00(?::00(?:\.0{1,9})?)?)"
_OFFSET = r"(?:Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d){0,2})"
_AMOUNT = r"[+-]?\d+"
_TEXT_DATES = {
    "date-time": (f"{_DATE}T{_TIME}{_OFFSET}|[+-]?infinity", "a date and time with an offset"),
    "date with offset": (f"{_DATE}{_OFFSET}?|[+-]?infinity", "a date"),
    "time": (f"{_TIME}{_OFFSET}", "a time with an offset"),
    "duration": (
        rf"[+-]?P(?=.)(?:{_AMOUNT}Y)?(?:{_AMOUNT}M)?(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?"
        rf"(?:T(?=.)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}(?:\.\d+)?S)?)?|[+-]?infinity",
        "a duration",
    ),
}
_DAYS_IN_MONTH = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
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
        lambda raw: len(raw) <= most_bytes or raw.decode("latin-1") in _DEBEZIUM_STAND_INS,
        f"The value has more than {bit_length} bits.",
    )


def _text(string: String) -> ValueCheck | None:
    if string.members is not None:
        return _enum_set(string.members)
    if string.values is not None:
        symbols = _in_both_spellings(tuple(map(json.loads, string.values))) | _DEBEZIUM_STAND_INS
        return ValueCheck(symbols.__contains__, "The text is not one of the values that its enum allows.")
    if "uuid" in string.formats:
        message = "The text is not a UUID."
        if connect_name(string) == "io.debezium.data.Uuid":
            return ValueCheck(
                lambda text: _UUID.fullmatch(text) or text in _DEBEZIUM_STAND_INS, message, safe_pattern=_ENCODED_UUID
            )
        return ValueCheck(_UUID.fullmatch, message, safe_pattern=_ENCODED_UUID)
    return next((_text_date(*_TEXT_DATES[name]) for name in string.formats if name in _TEXT_DATES), None)


def _in_both_spellings(symbols: tuple[str, ...]) -> frozenset[str]:
    """Debezium escapes the commas in a symbol that it reads from MySQL's log, but not in one from a snapshot."""
    return frozenset(symbols) | {symbol.replace(",", "\\,") for symbol in symbols}


def _enum_set(members: tuple[str, ...]) -> ValueCheck:
    allowed = _in_both_spellings(members)
    return ValueCheck(
        lambda text: text in _DEBEZIUM_STAND_INS or text in allowed or allowed.issuperset(UNESCAPED_COMMA.split(text)),
        "The set has a member that its type does not allow.",
    )


def _text_date(pattern: str, description: str) -> ValueCheck:
    compiled = re.compile(pattern, re.ASCII)
    has_day = "day" in compiled.groupindex

    def is_valid(text: str) -> bool:
        match = compiled.fullmatch(text)
        if match is None:
            return text in _DEBEZIUM_STAND_INS
        if not has_day or (match["day"] or "") < "29":
            return True
        month = int(match["month"])
        return int(match["day"]) <= _DAYS_IN_MONTH[month - 1] + (month == 2 and isleap(int(match["year"])))

    return ValueCheck(is_valid, f"The text is not {description} in ISO 8601.")
