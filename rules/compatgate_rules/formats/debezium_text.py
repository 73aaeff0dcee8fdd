"""Which strings Debezium really writes for its enums, sets, UUIDs and dates, in records of every format."""

import json
import re
from calendar import isleap
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from compatgate_rules.formats.connect import UNESCAPED_COMMA
from compatgate_rules.model.types import String

STAND_INS = frozenset({"", "__debezium_unavailable_value"})
"""What Debezium writes for a column that is missing from the database's log, as in the old row of a deletion."""

UUID = re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}")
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


class DebeziumText(NamedTuple):
    expected: str
    """What the type allows, in words that can follow "is not"."""
    fits: Callable[[str], bool]


def debezium_text(string: String) -> DebeziumText | None:
    """Make the test for a string whose members, values or format come from a Debezium name, if it has any."""
    if string.members is not None:
        return DebeziumText("a set of the members that its type allows", partial(_is_set, _spellings(string.members)))
    if string.values is not None:
        symbols = _spellings(tuple(map(json.loads, string.values))) | STAND_INS
        return DebeziumText("one of the values that its enum allows", symbols.__contains__)
    if "uuid" in string.formats:
        return DebeziumText("a UUID", lambda text: bool(UUID.fullmatch(text)) or text in STAND_INS)
    for pattern, description in filter(None, map(_TEXT_DATES.get, string.formats)):
        return DebeziumText(f"{description} in ISO 8601", partial(_is_date, re.compile(pattern, re.ASCII)))
    return None


def _spellings(symbols: tuple[str, ...]) -> frozenset[str]:
    """Debezium escapes the commas in a symbol that it reads from MySQL's log, but not in one from a snapshot."""
    return frozenset(symbols) | {symbol.replace(",", "\\,") for symbol in symbols}


def _is_set(members: frozenset[str], text: str) -> bool:
    return text in STAND_INS or text in members or members.issuperset(UNESCAPED_COMMA.split(text))


def _is_date(pattern: re.Pattern[str], text: str) -> bool:
    match = pattern.fullmatch(text)
    if match is None:
        return text in STAND_INS
    if "day" not in pattern.groupindex or (match["day"] or "") < "29":
        return True
    month = int(match["month"])
    return int(match["day"]) <= _DAYS_IN_MONTH[month - 1] + (month == 2 and isleap(int(match["year"])))
