"""Which plain Python values a type takes as they are, and the conversions that lose nothing."""

import re
import struct
from decimal import Decimal
from fractions import Fraction
from math import inf
from types import NoneType
from typing import Any

from compatgate_rules.model.types import (
    Alternative,
    Boolean,
    Date,
    Integer,
    Number,
    Object,
    String,
    Type,
    physical,
)

NO_CONVERSION = object()
WORDS = {
    NoneType: "a null",
    bool: "a boolean",
    int: "an integer",
    float: "a floating-point number",
    str: "a string",
    bytes: "a byte string",
    dict: "an object",
    list: "an array",
}
"""The plain types, as messages name them."""

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]{1,100})?")
_BOOLEANS = {"true": True, "false": False}
_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103
_EXACT_INTEGERS = 2**53
"""From here on, a float stands for several integers, so it may have been rounded already."""


def sure_kinds(value_type: Type) -> frozenset[type]:
    """List the types of which every value has the right type, and has no parts."""
    kinds: set[type] = {NoneType} if value_type.nullable else set()
    for alternative in map(physical, value_type.alternatives):
        match alternative:
            case String(binary=binary):
                kinds.add(bytes if binary and not alternative.is_base64 else str)
            case Integer():
                kinds.add(int)
            case Number() if not _is_binary_decimal(alternative) and alternative.encoding.bits != 32:
                kinds.add(float)
            case Boolean():
                kinds.add(bool)
    return frozenset(kinds)


def has_type(value: Any, alternative: Alternative) -> bool:
    """Tell whether a value is of the right kind, leaving ranges and lengths to the check of the bytes.

    One that is not plain always is.
    """
    kind = dict if isinstance(value, dict) else list if isinstance(value, list) else type(value)
    if kind not in WORDS:
        return True
    match alternative:
        case Date():  # Serializers parse some texts for a date that is written as a number.
            return kind is str or has_type(value, alternative.carrier)
        case String():
            return kind is (bytes if alternative.binary and not alternative.is_base64 else str)
        case Integer():
            return kind is int or (kind is float and value.is_integer())
        case Number() if _is_binary_decimal(alternative):
            return kind is bytes
        case Number():
            return _takes_float(alternative, value) or (kind is int and _holds_exactly(alternative, value))
        case Boolean():
            return kind is bool
    return kind is (dict if isinstance(alternative, Object) else list)


def converted(value: Any, value_type: Type) -> object:
    """Convert a plain value to the first alternative that holds it exactly, or return `NO_CONVERSION`."""
    if type(value) in sure_kinds(value_type) or any(_takes_float(branch, value) for branch in value_type.alternatives):
        return value
    for alternative in value_type.alternatives:
        carrier = alternative.carrier if isinstance(alternative, Date) and type(value) is float else alternative
        if (new_value := _converted_to(value, carrier)) is not None:
            return new_value
    return NO_CONVERSION


def _converted_to(value: Any, alternative: Alternative) -> object | None:
    kind = type(value)
    if isinstance(alternative, Boolean):
        return _BOOLEANS.get(value) if kind is str else None
    if kind is str and isinstance(alternative, Integer):
        return _within(alternative, int(value)) if _INTEGER.fullmatch(value) else None
    if kind is str and isinstance(alternative, Number):
        return _as_number(Decimal(value), alternative) if _DECIMAL.fullmatch(value) else None
    if kind not in (int, float) or not abs(value) < 1e100:
        return None
    if isinstance(alternative, Integer):
        is_whole = kind is float and value.is_integer() and abs(value) < _EXACT_INTEGERS
        return _within(alternative, int(value)) if is_whole else None
    if isinstance(alternative, Number):
        return _as_number(Decimal(repr(value)), alternative) if _is_binary_decimal(alternative) else None
    return repr(value) if isinstance(alternative, String) and not alternative.binary else None


def _within(integer: Integer, value: int) -> int | None:
    bits = integer.encoding.bits
    return value if bits is None or -(2 ** (bits - 1)) <= value < 2 ** (bits - 1) else None


def _as_number(value: Decimal, number: Number) -> Decimal | float | None:
    if _is_binary_decimal(number):
        scale = number.scale or 0
        unscaled = Fraction(value) * 10**scale
        fits = unscaled.denominator == 1 and abs(unscaled) < 10 ** (number.precision or 100)
        return Decimal(f"{unscaled}e{-scale}") if fits else None
    as_float = float(value)
    return as_float if Decimal(repr(as_float)) == value and _holds_exactly(number, as_float) else None


def _takes_float(alternative: Alternative, value: object) -> bool:
    """A float may be rounded to 32 bits, but the serializer would write one that is too large as infinity."""
    number = physical(alternative)
    if type(value) is not float or not isinstance(number, Number) or _is_binary_decimal(number):
        return False
    return number.encoding.bits != 32 or not _FLOAT32_OVERFLOW <= abs(value) < inf


def _holds_exactly(number: Number, value: float) -> bool:
    if number.encoding.bits is None:
        return True
    code = "<f" if number.encoding.bits == 32 else "<d"
    try:
        return bool(struct.unpack(code, struct.pack(code, float(value)))[0] == value)
    except OverflowError:
        return False


def _is_binary_decimal(number: Number) -> bool:
    return number.decimal and number.encoding.is_binary
