"""Turns a value in its physical form into what a user, a CEL condition or the watch on magnitudes needs."""

import math
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any
from uuid import UUID

from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.decoding.layout import (
    CollectionLayout,
    Layout,
    RecordLayout,
    ScalarLayout,
    UnionLayout,
)
from compatgate_rules.formats.avro.decoding.value_checks import big_decimal_parts, is_decimal
from compatgate_rules.formats.date_values import date_value
from compatgate_rules.model.paths import join
from compatgate_rules.model.types import Alternative, Date, Integer, Number, TimeUnit
from compatgate_rules.text.jsontext import Json

_NUMERIC = (Integer, Number)
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])
_MOST_AMOUNTS = 10_000
"""In a recursive type each amount may have a long path of its own, so only this many of a record are listed."""
_MOST_DECIMAL_BYTES = 1000
"""The time to convert a decimal grows with the square of its length, so a longer one counts as infinite."""


def converted(layout: Layout, value: Any, convert: Callable[[Alternative, Any], Any]) -> Any:
    """Make dicts of records and maps and lists of arrays, and give each scalar to `convert`."""
    if isinstance(layout, UnionLayout):
        layout, value = value
    if isinstance(layout, ScalarLayout):
        return convert(layout.alternative, value)
    if isinstance(layout, RecordLayout):
        pairs = zip(layout.fields, value, strict=True)
        return {field.name: converted(inner, member, convert) for (field, inner), member in pairs}
    if not isinstance(layout, CollectionLayout):
        return value
    if layout.is_map:
        return {key: converted(layout.items, member, convert) for key, member in value}
    return [converted(layout.items, item, convert) for item in value]


def add_amounts(found: list[tuple[str, float]], path: str, layout: Layout, value: Any) -> None:
    if len(found) >= _MOST_AMOUNTS:
        return
    if isinstance(layout, UnionLayout):
        layout, value = value
    if isinstance(layout, ScalarLayout):
        if isinstance(layout.alternative, _NUMERIC):
            amount = float(decimal_of(layout.alternative, value)) if type(value) is bytes else value
            if type(amount) is not str and math.isfinite(amount):  # Connect's name for a decimal may be on a string.
                found.append((path, float(amount)))
    elif isinstance(layout, RecordLayout):
        for (field, inner), member in zip(layout.fields, value, strict=True):
            add_amounts(found, join(path, field.name), inner, member)
    elif isinstance(layout, CollectionLayout):
        for item in value:
            add_amounts(found, path, layout.items, item[1] if layout.is_map else item)


def decimal_of(scalar: Alternative, raw: bytes) -> Decimal:
    """Read a decimal. A malformed one is NaN."""
    assert isinstance(scalar, Number)
    parts = big_decimal_parts(raw) if scalar.scale is None else (int.from_bytes(raw, signed=True), scalar.scale)
    if parts is None:
        return Decimal("NaN")
    unscaled, scale = parts
    if unscaled.bit_length() > 8 * _MOST_DECIMAL_BYTES:
        return Decimal("-Infinity" if unscaled < 0 else "Infinity")
    return Decimal(unscaled).scaleb(-scale, _EXACT)


def scalar_as_json(scalar: Alternative, value: Any) -> Json:
    if is_decimal(scalar):
        amount = decimal_of(scalar, value)
        return format(amount, "f") if abs(amount.adjusted()) < 100 else str(amount)
    if isinstance(value, float) and not math.isfinite(value):
        return str(Decimal(value))  # JSON has no such numbers.
    if isinstance(scalar, Date) and scalar.unit is not TimeUnit.TEXT:
        try:
            return date_value(scalar, value)
        except (ValueError, OverflowError):
            return value
    if scalar.encoding is encodings.FIXED and "uuid" in scalar.formats:
        return str(UUID(bytes=value))
    return value.decode("latin-1") if isinstance(value, bytes) else value  # Avro's JSON encoding writes bytes so.
