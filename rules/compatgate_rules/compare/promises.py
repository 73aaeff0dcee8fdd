"""Delivery promises: the owner, cadence and allowed lateness that a schema states in `x-contract`."""

import json
import re
from collections.abc import Iterator
from fractions import Fraction

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Note
from compatgate_rules.jsontext import Json, show
from compatgate_rules.model import About, Type

KEY = "x-contract"
TIMINGS = ("cadence", "allowed_lateness")
_SPELLINGS = {"cadence": "cadence", "owner": "owner"} | dict.fromkeys(
    ("allowedlateness", "lateness", "maxlateness"), "allowed_lateness"
)
_DAY = 86_400
_SECONDS = {
    word: Fraction(seconds)
    for words, seconds in (
        ("ms millisecond", Fraction(1, 1000)),
        ("s sec second", 1),
        ("m min minute", 60),
        ("h hr hour", 3600),
        ("d day", _DAY),
        ("w week", 7 * _DAY),
        ("mo month", 30 * _DAY),
        ("y year", 365 * _DAY),
    )
    for word in words.split()
}
_WORDS = dict.fromkeys(("realtime", "real-time", "streaming", "continuous"), "0s") | {
    "hourly": "1h",
    "daily": "1d",
    "weekly": "1w",
    "monthly": "1mo",
    "quarterly": "3mo",
    "yearly": "1y",
}
_AMOUNT = r"([0-9]{1,12}(?:\.[0-9]{1,9})?)"
_TERM = re.compile(rf"\s*{_AMOUNT}\s*([a-z]+)")
_ISO = re.compile(
    "p(?=.)" + "(?:t(?=.)".join("".join(f"(?:{_AMOUNT}{u})?" for u in us) for us in ("ymwd", "hms")) + ")?"
)
_ISO_UNITS = ("y", "mo", "w", "d", "h", "m", "s")


def seconds(value: Json) -> Fraction | None:
    """Of `15m`, `1 day`, `PT15M` or `hourly`. A bare number has no unit, so it is not one."""
    text = _WORDS.get(word := str(value).strip().lower(), word)
    if iso := _ISO.fullmatch(text):
        terms = [(amount, unit) for amount, unit in zip(iso.groups(), _ISO_UNITS, strict=True) if amount]
    else:
        terms = [] if _TERM.sub("", text) else _TERM.findall(text)
    units = [_SECONDS.get(unit) or _SECONDS.get(unit.removesuffix("s")) for _, unit in terms]
    if not terms or None in units:
        return None
    return sum((Fraction(amount) * (unit or 0) for (amount, _), unit in zip(terms, units, strict=True)), Fraction())


def contract(about: About) -> dict[str, Json]:
    """With the keys that we know under one spelling each. A value that is no object has the key ""."""
    stated = json.loads(dict(about.properties).get(KEY, "{}"))
    items = stated.items() if isinstance(stated, dict) else [("", stated)]
    return {_SPELLINGS.get(re.sub("[-_ ]", "", key.lower()), key): value for key, value in items if value is not None}


def contract_of(root: Type) -> dict[str, Json]:
    abouts = (root.about, *(each.about for each in root.alternatives))
    return {key: value for about in abouts for key, value in contract(about).items()}


def changes(old_about: About, new_about: About) -> Iterator[Note]:
    old, new = contract(old_about), contract(new_about)
    for key in sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key)):
        before, after = (f"{key} {show(each[key])}" if key in each else f"no {key}" for each in (old, new))
        words = f"{before} becomes {after}"
        was, now = seconds(old.get(key)), seconds(new.get(key))
        if key == "owner":
            yield Note(catalog.OWNER_CHANGED, words)
        elif key not in TIMINGS or (was is not None and was == now):
            yield Note(catalog.METADATA_CHANGED, f"{show(KEY)} changed")
        elif key not in old or (was is not None and now is not None and now < was):
            yield Note(catalog.PROMISE_STRENGTHENED, words)
        else:
            is_unclear = key in new and None in (was, now)
            yield Note(catalog.PROMISE_WEAKENED, words + ", which cannot be compared" * is_unclear)
