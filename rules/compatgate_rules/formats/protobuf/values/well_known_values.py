"""Which values the well-known messages for dates, times and decimals may hold, as their own definitions say."""

import re

EARLIEST_SECOND, LATEST_SECOND = -62_135_596_800, 253_402_300_799
"""A `Timestamp` lies in the years 1 to 9999."""
LARGEST_NANOS = 999_999_999

_LONGEST_DURATION = 315_576_000_000
_DAYS_IN_MONTH = (0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_MOST_DROPPED_ZEROS = 1000
_DECIMAL_TEXT = re.compile(r"[+-]?(?=\.?[0-9])([0-9]*+)(?:\.([0-9]*+))?(?:[eE]([+-]?[0-9]{1,18}))?")


def is_duration(parts: tuple[int, int]) -> bool:
    seconds, nanos = parts
    return abs(seconds) <= _LONGEST_DURATION and abs(nanos) <= LARGEST_NANOS and seconds * nanos >= 0


def is_date(parts: tuple[int, int, int]) -> bool:
    """A zero stands for a part that is left out, as the year of a birthday may be."""
    year, month, day = parts
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    in_range = 0 <= year <= 9999 and 0 <= month <= 12 and 0 <= day <= _DAYS_IN_MONTH[month]
    return in_range and (is_leap or (month, day) != (2, 29))


def is_time_of_day(parts: tuple[int, int, int, int]) -> bool:
    """The end of a day may be written as 24:00:00, and a leap second as 60."""
    hours, minutes, seconds, nanos = parts
    in_range = 0 <= hours < 24 and 0 <= minutes < 60 and 0 <= seconds <= 60 and 0 <= nanos <= LARGEST_NANOS
    return in_range or parts == (24, 0, 0, 0)


def unscaled_fits(precision: int | None, scale: int | None, parts: tuple[bytes, int]) -> bool:
    """Tell whether a column of this precision and scale holds the amount without rounding."""
    unscaled = abs(int.from_bytes(parts[0] or b"", signed=True))
    added_zeros = 0 if scale is None else scale - parts[1]
    if not unscaled:
        return True
    if added_zeros < 0 and (-added_zeros > _MOST_DROPPED_ZEROS or unscaled % 10**-added_zeros):
        return False
    if precision is None:
        return True
    digits = precision - added_zeros
    # The comparison of bits spares computing the power for an absurd precision.
    return digits > 0 and (unscaled.bit_length() <= digits or unscaled < 10**digits)


def decimal_text_fits(precision: int | None, scale: int | None, text: str) -> bool:
    """Tell the same of a `google.type.Decimal`, in which an empty text is zero."""
    if not (match := _DECIMAL_TEXT.fullmatch(text or "0")):
        return False
    fraction = match[2] or ""
    digits = (match[1] + fraction).lstrip("0")
    added_zeros = 0 if scale is None else scale - len(fraction) + int(match[3] or 0)
    if not digits:
        return True
    is_exact = len(digits) - len(digits.rstrip("0")) >= -added_zeros
    return is_exact and (precision is None or len(digits) + added_zeros <= precision)
