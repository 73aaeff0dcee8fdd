"""Checking a default value against a field's type, and spelling it so that every engine reads it the same way."""

import json
import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

from compatgate_rules.compare.dimensions import gaps
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats import matches_pattern
from compatgate_rules.model.types import Alternative, Bound, Field, Integer, Number, String, Type
from compatgate_rules.sql.layout import COLLECTION_KINDS, KINDS_WITH_TIME, NUMBER_KINDS, Layout, SqlKind
from compatgate_rules.text import jsontext

NULL = "null"
"""The `default` by which a mapping asks for SQL's NULL."""

_NUMBER = re.compile(r"[+-]?([0-9]{1,400}(\.[0-9]{0,400})?|\.[0-9]{1,400})([eE][+-]?[0-9]{1,3})?")
_LARGEST_FLOAT32 = 3.4e38
# A schema writes the defaults of other kinds in its own encoding, such as a count of days for a date.
_KINDS_WITH_PLAIN_DEFAULTS = (SqlKind.TEXT, SqlKind.BOOLEAN, SqlKind.INTEGER, SqlKind.FLOAT)


def spell_default(text: str, type_: Type, layout: Layout) -> str | None:
    """Return `text` in the spelling that every engine reads, or None if it is not a value of the type."""
    with suppress(ValueError, OverflowError, SchemaError):
        spelling = _spell(text, layout)
        if spelling is None or layout.kind is SqlKind.JSON:
            return spelling
        if any(_allows(alternative, spelling) for alternative in type_.alternatives):
            return spelling
    return None


def spell_field_default(field: Field, layout: Layout) -> str | None:
    """Return the default that the schema gives a field, if it can be the default of the field's column too."""
    value = json.loads(field.default or "null")
    if field.is_default_when_unset and value in ("", [], {}) and layout.kind not in _KINDS_WITH_PLAIN_DEFAULTS:
        return spell_default("" if value == "" else json.dumps(value), field.type, layout)
    if value is None or layout.kind not in _KINDS_WITH_PLAIN_DEFAULTS:
        return None
    if isinstance(value, str) != (layout.kind is SqlKind.TEXT):
        return None
    return spell_default(value if isinstance(value, str) else json.dumps(value), field.type, layout)


def _spell(text: str, layout: Layout) -> str | None:
    match layout.kind:
        case kind if kind in NUMBER_KINDS:
            return _spell_number(text.strip(), layout)
        case SqlKind.BOOLEAN:
            return text.lower() if text.lower() in ("true", "false") else None
        case SqlKind.UUID:
            return str(UUID(text))
        case SqlKind.DATE:
            return date.fromisoformat(text).isoformat()
        case kind if kind in KINDS_WITH_TIME:
            return _spell_time(text, layout)
        case SqlKind.JSON:
            return jsontext.canonical(jsontext.load(text))
        case kind if kind in COLLECTION_KINDS:
            empty = "[]" if kind is SqlKind.ARRAY else "{}"
            return text if text == empty else None
        case _:
            return None if layout.kind is SqlKind.RECORD or "\0" in text else text


def _spell_number(text: str, layout: Layout) -> str | None:
    if not _NUMBER.fullmatch(text):
        return None
    value = Fraction(text)
    if layout.kind is SqlKind.FLOAT:
        largest = _LARGEST_FLOAT32 if layout.size == 32 else math.inf
        return repr(float(text)) if abs(float(text)) < largest else None
    if layout.kind is SqlKind.INTEGER:
        limit = 2 ** (layout.size - 1)
        return str(value) if value.denominator == 1 and -limit <= value < limit else None
    if layout.scale is not None:
        # `_NUMBER` allows fewer than 2000 digits after the point, so a larger power would only cost time.
        unscaled = value * Fraction(10) ** min(layout.scale, 2000)
        if unscaled.denominator != 1 or 0 < layout.size < len(str(abs(unscaled))):
            return None
    return format(Decimal(text), "f")


def _spell_time(text: str, layout: Layout) -> str | None:
    """Spell a time or a timestamp. An instant is spelt in UTC, and one without an offset is taken to be in UTC."""
    value = time.fromisoformat(text) if layout.kind is SqlKind.TIME else datetime.fromisoformat(text)
    fraction = re.search(r"[.,]([0-9]+)", text)
    if fraction and len(fraction[1].rstrip("0")) > min(layout.size, 6):  # Python keeps six digits of a second.
        return None
    if value.tzinfo is None:
        return str(value)
    if isinstance(value, datetime) and layout.kind is SqlKind.INSTANT:
        return str(value.astimezone(UTC).replace(tzinfo=None))
    return None


def _allows(alternative: Alternative, text: str) -> bool:
    """Tell whether the value meets the constraints that the SQL type does not express, such as a pattern."""
    if alternative.values is not None:
        value = text if isinstance(alternative, String) else json.loads(text)
        return jsontext.canonical(value) in alternative.values
    if isinstance(alternative, String) and "uuid" not in alternative.formats:
        return _allows_string(alternative, text)
    if isinstance(alternative, Integer | Number):
        return _allows_number(alternative, Fraction(text))
    return True


def _allows_string(string: String, text: str) -> bool:
    length = len(text.encode() if string.binary else text)
    shortest, longest = string.length
    if length < shortest or (longest is not None and length > longest):
        return False
    return all(matches_pattern(pattern, text) for pattern in string.patterns)


def _allows_number(number: Integer | Number, value: Fraction) -> bool:
    """Ask the comparison whether `number` can read a type that has this value and no other."""
    only_this_value = Integer(
        formats=number.formats,
        lower=Bound(value),
        upper=Bound(value),
        step=abs(value) or number.step,
    )
    return not any(gaps(number, only_this_value))
