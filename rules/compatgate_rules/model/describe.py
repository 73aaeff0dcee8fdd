"""Types and values in words, for messages."""

from collections.abc import Sequence
from fractions import Fraction
from typing import assert_never

from compatgate_rules.model.types import (
    Alternative,
    Array,
    Boolean,
    Date,
    Field,
    Integer,
    Number,
    Object,
    String,
    TimeUnit,
    Type,
    is_any,
)
from compatgate_rules.text.wording import clip, listing, show


def describe_type(value_type: Type) -> str:
    """Describe a type, as in `long or null`."""
    if is_any(value_type):
        return "any value"
    branches = [describe(alternative) for alternative in value_type.alternatives]
    if value_type.nullable and not any(branch.encoding.null_is_unset for branch in value_type.alternatives):
        branches.append(f"null {value_type.null_condition}".strip())
    return listing(branches, " or ") if branches else "no value"


def describe_field(field: Field) -> str:
    """Describe a field without its name, as in `a required long`."""
    presence = "a required" if field.required else "an optional"
    return f"{presence} {'value of any type' if is_any(field.type) else describe_type(field.type)}"


def describe(alternative: Alternative) -> str:
    """Describe one alternative without the types inside it, as in `decimal(9, 2)` or `record Order`."""
    label = alternative.encoding.name
    if alternative.name:
        label += f" {clip(alternative.name.short, 60)}"
    elif alternative.values is not None:
        return f"{label} {describe_values(alternative.values, 'or')}"
    match alternative:
        case String():
            return _describe_string(alternative, label)
        case Number(decimal=True):
            return _describe_decimal(alternative, label)
        case Integer() | Number():
            return _describe_numeric(alternative, label)
        case Date():
            return _describe_date(alternative)
        case Object():
            title = alternative.annotations.title
            return f"{label} {show(title)}" if title else label
        case Array() if alternative.encoding.names_its_items:
            return f"{label} {describe_type(alternative.items)}"
        case Boolean() | Array():
            return label
        case _:
            assert_never(alternative)


def describe_values(values: Sequence[str], conjunction: str = "and") -> str:
    """List values that are given as canonical JSON."""
    return listing([clip(value, 40) for value in values], ", ", conjunction=conjunction)


def describe_number(value: Fraction) -> str:
    return clip(str(value.numerator), 40) if value.denominator == 1 else repr(float(value))


def _describe_string(string: String, label: str) -> str:
    if string.bit_length is not None:
        label = f"{string.bit_length}-bit string of bits"
    elif string.members is not None:
        label = f"set of {listing(map(show, string.members), ', ')}"
    elif string.has_fixed_size:
        label += f" of {string.length.least} bytes"
    elif string.is_base64:
        label = "base64 string"
    return _with_formats(label, string.formats)


def _describe_numeric(number: Integer | Number, label: str) -> str:
    if number.bits != number.encoding.bits:
        label = f"{number.bits}-bit {label}"
    return _with_formats(label, number.formats)


def _with_formats(label: str, formats: Sequence[str]) -> str:
    return f"{label} ({clip(', '.join(formats), 60)})" if formats else label


def _describe_decimal(number: Number, label: str) -> str:
    if number.scale is None:
        return "decimal of any scale"
    text = f"decimal({number.precision}, {number.scale})" if number.precision else f"decimal of scale {number.scale}"
    return f"{text} in {label} of {number.size} bytes" if number.has_fixed_size else text


def _describe_date(date: Date) -> str:
    if date.unit is TimeUnit.TEXT:
        return describe(date.carrier)
    if date.has_date and date.has_time:
        noun = "timestamp" if date.has_zone else "local timestamp"
    elif date.has_date:
        noun = "date"
    elif date.has_time:
        noun = "time of day"
    else:
        noun = "duration"
    return f"{noun} in {date.unit} ({describe(date.carrier)})"
