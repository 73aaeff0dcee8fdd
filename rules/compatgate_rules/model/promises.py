"""What a schema promises its consumers: the owner and timings in `x-contract`, and the mark of a deprecation."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from compatgate_rules.model.types import Annotations, Type
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import clip, show

KEY = "x-contract"
TIMINGS = ("cadence", "allowed_lateness")
DEPRECATION_KEYS = ("x-deprecated", "deprecated")
_ISO_DATE_OR_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)(T.*)?")

# The keys of the contract, by their spelling in lower case and without separators.
_KEY_SPELLINGS = {
    "owner": "owner",
    "cadence": "cadence",
    "allowedlateness": "allowed_lateness",
    "lateness": "allowed_lateness",
    "maxlateness": "allowed_lateness",
}

_DAY = 86_400
_SECONDS_PER_UNIT = {
    unit: Fraction(length)
    for spellings, length in (
        ("ms millisecond", Fraction(1, 1000)),
        ("s sec second", 1),
        ("m min minute", 60),
        ("h hr hour", 3600),
        ("d day", _DAY),
        ("w week", 7 * _DAY),
        ("mo month", 30 * _DAY),
        ("y year", 365 * _DAY),
    )
    for unit in spellings.split()
}
_NAMED_DURATIONS = {
    "realtime": "0s",
    "real-time": "0s",
    "streaming": "0s",
    "continuous": "0s",
    "hourly": "1h",
    "daily": "1d",
    "weekly": "1w",
    "monthly": "1mo",
    "quarterly": "3mo",
    "yearly": "1y",
}
_AMOUNT = r"([0-9]{1,12}(?:\.[0-9]{1,9})?)"
_AMOUNT_AND_UNIT = re.compile(rf"\s*{_AMOUNT}\s*([a-z]+)")
_ISO_DATE_PART = "".join(f"(?:{_AMOUNT}{letter})?" for letter in "ymwd")
_ISO_TIME_PART = "".join(f"(?:{_AMOUNT}{letter})?" for letter in "hms")
_ISO_DURATION = re.compile(f"p(?=.){_ISO_DATE_PART}(?:t(?=.){_ISO_TIME_PART})?")
_ISO_UNITS = ("y", "mo", "w", "d", "h", "m", "s")


def seconds(value: Json) -> Fraction | None:
    """Read a duration such as `15m`, `1 day`, `PT15M` or `hourly`.

    Return None for anything else. That includes a bare number, since it has no unit.
    """
    terms = _amounts_and_units(str(value).strip().lower())
    if not terms:
        return None
    total = Fraction()
    for amount, unit in terms:
        length = _SECONDS_PER_UNIT.get(unit) or _SECONDS_PER_UNIT.get(unit.removesuffix("s"))
        if length is None:
            return None
        total += Fraction(amount) * length
    return total


def _amounts_and_units(text: str) -> list[tuple[str, str]]:
    text = _NAMED_DURATIONS.get(text, text)
    if iso := _ISO_DURATION.fullmatch(text):
        return [(amount, unit) for amount, unit in zip(iso.groups(), _ISO_UNITS, strict=True) if amount]
    has_other_text = _AMOUNT_AND_UNIT.sub("", text)
    return [] if has_other_text else _AMOUNT_AND_UNIT.findall(text)


def contract(annotations: Annotations) -> dict[str, Json]:
    """Return what `x-contract` states, with one spelling for each key that we know.

    If its value is not an object, the value is returned under the key "".
    """
    stated = json.loads(dict(annotations.properties).get(KEY, "{}"))
    items = stated.items() if isinstance(stated, dict) else [("", stated)]
    return {_usual_spelling(key): value for key, value in items if value is not None}


def _usual_spelling(key: str) -> str:
    return _KEY_SPELLINGS.get(re.sub("[-_ ]", "", key.lower()), key)


def contract_of(root: Type) -> dict[str, Json]:
    """Return what `x-contract` states at the top level of a schema."""
    stated = contract(root.annotations)
    for alternative in root.alternatives:
        stated |= contract(alternative.annotations)
    return stated


class DeprecationNotice(NamedTuple):
    """What a schema says about one deprecated field."""

    remove_after: date | None = None
    replaced_by: str | None = None
    fault: str | None = None
    """A sentence that says why the mark is invalid, if it is."""


def deprecation_notice(annotations: Annotations) -> DeprecationNotice | None:
    """Read the deprecation mark, if there is one."""
    mark = deprecation_mark(annotations)
    if mark is None:
        return None
    return _parse_notice(json.loads(mark)) if mark.startswith("{") else DeprecationNotice()


def deprecation_mark(annotations: Annotations) -> str | None:
    """Return the value that marks something as deprecated, as JSON text, or None if it is not."""
    properties = dict(annotations.properties)
    for key in DEPRECATION_KEYS:
        if properties.get(key, "null") not in ("null", "false", '"false"'):
            return properties[key]
    return None


def end_date_key(mark: Mapping[str, Json]) -> str | None:
    """Find the key under which a deprecation mark states its end date."""
    return next((key for key in mark if _plain_key(key) == "removeafter" and mark[key] is not None), None)


def _plain_key(key: str) -> str:
    """Give `remove_after`, `remove-after` and `removeAfter` one spelling."""
    return re.sub("[-_]", "", key.lower())


def _parse_notice(mark: Mapping[str, Json]) -> DeprecationNotice:
    values = {_plain_key(key): value for key, value in mark.items()}
    remove_after, replacement = values.get("removeafter"), values.get("replacedby")
    replaced_by = clip(replacement, 200) if isinstance(replacement, str) else None
    if remove_after is None:
        return DeprecationNotice(None, replaced_by)
    if match := _ISO_DATE_OR_TIMESTAMP.fullmatch(str(remove_after)):
        with suppress(ValueError):
            return DeprecationNotice(date.fromisoformat(match[1]), replaced_by)
    fault = f"The deprecation's remove_after is {show(remove_after)}, which is not a date."
    return DeprecationNotice(None, replaced_by, fault)
