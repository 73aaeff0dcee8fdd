"""The dates and times in examples and samples, where a format writes them as a count of some unit."""

import struct
from datetime import datetime, timedelta
from typing import Any

from compatgate_rules.model.types import Date, TimeUnit
from compatgate_rules.text.jsontext import Json

_EPOCH = datetime(1970, 1, 1)
_SECONDS_PER_DAY = 86_400
_SECONDS_PER_YEAR = 31_556_952
_SAMPLE_YEAR, _SAMPLE_INSTANT, _SAMPLE_TIME_OF_DAY = 2023, 1_700_000_000, 3600
_UNITS_PER_SECOND = {TimeUnit.MILLIS: 10**3, TimeUnit.MICROS: 10**6, TimeUnit.NANOS: 10**9}


def everyday_count(date: Date) -> int | None:
    if date.unit is TimeUnit.YEARS:
        return _SAMPLE_YEAR
    seconds = _SAMPLE_INSTANT if date.has_date else _SAMPLE_TIME_OF_DAY
    if date.unit is TimeUnit.DAYS:
        return seconds // _SECONDS_PER_DAY
    return seconds * _UNITS_PER_SECOND[date.unit] if date.unit in _UNITS_PER_SECOND else None


def date_value(date: Date, value: Any) -> Json:
    """Show a count as a date or a time. Raise `ValueError` if it is none."""
    if date.unit is TimeUnit.CALENDAR:
        return dict(zip(("months", "days", "milliseconds"), struct.unpack("<III", value), strict=True))
    if date.unit is TimeUnit.YEARS or not (date.has_date or date.has_time):
        return f"{value} {date.unit}"
    if date.unit is TimeUnit.DAYS:
        seconds, fraction = value * _SECONDS_PER_DAY, 0
    else:
        seconds, fraction = divmod(value, _UNITS_PER_SECOND[date.unit])
    if not date.has_date and not 0 <= seconds < _SECONDS_PER_DAY:
        raise ValueError(f"{value} {date.unit} is not a time of day")
    try:
        moment = _EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        return f"a moment in the year {int(1970 + seconds / _SECONDS_PER_YEAR)}"
    return _iso_text(date, moment, fraction)


def _iso_text(date: Date, moment: datetime, fraction: int) -> str:
    if not date.has_time:
        return moment.date().isoformat()
    text = (moment if date.has_date else moment.time()).isoformat()
    if fraction:
        digits = len(str(_UNITS_PER_SECOND[date.unit])) - 1
        text += f".{int(fraction):0{digits}}"
    return f"{text}Z" if date.has_zone else text
