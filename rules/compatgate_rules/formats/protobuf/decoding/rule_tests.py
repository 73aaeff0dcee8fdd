"""Tests for the standard validation rules that no dimension of the model expresses."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.properties import as_json
from compatgate_rules.formats.protobuf.reading.definitions import as_list
from compatgate_rules.formats.protobuf.types import ProtobufEnum
from compatgate_rules.formats.protobuf.values import text_formats
from compatgate_rules.formats.protobuf.values.allowed import ValueTest, as_stored, members_of_scalar
from compatgate_rules.formats.protobuf.values.wire_values import WireValue
from compatgate_rules.model.types import Alternative, Number, String, physical
from compatgate_rules.text.wording import show

_Fits = Callable[[WireValue], bool]

_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_BYTE_COUNTS = {"min_bytes": operator.ge, "max_bytes": operator.le, "len_bytes": operator.eq}
_BINARY_SIZES = {"ip": (4, 16), "ipv4": (4,), "ipv6": (16,), "uuid": (16,)}
_TEXT_RULES: dict[str, Callable[[Any, Any], bool]] = {
    "prefix": lambda value, part: value.startswith(part),
    "suffix": lambda value, part: value.endswith(part),
    "contains": operator.contains,
    "not_contains": lambda value, part: part not in value,
}


def rule_tests(rules: Mapping[str, Any], alternative: Alternative) -> Iterator[tuple[str, ValueTest | None]]:
    """Yield each rule's name with its test, or with None if the rule is not evaluated."""
    scalar = physical(alternative)
    is_time = scalar.encoding in (encodings.TIMESTAMP, encodings.DURATION)
    is_testable = is_time or isinstance(scalar, ProtobufEnum) or scalar.encoding.name in encodings.SCALARS
    members = (1, 2) if is_time else members_of_scalar(scalar)
    for name, argument in rules.items():
        try:
            fits = _fits(name, rules, scalar) if is_testable else None
        except TypeError:
            fits = None
        expected = f"the validation rule {name} = {show(as_json(argument))}"
        yield name, ValueTest(expected, fits, members) if fits else None


def _fits(name: str, rules: Mapping[str, Any], scalar: Alternative) -> _Fits | None:
    if name in ("const", "in", "not_in"):
        listed = frozenset(_as_value(item, scalar) for item in as_list(rules[name]))
        return (lambda value: value not in listed) if name == "not_in" else listed.__contains__
    if isinstance(scalar, String):
        return None if isinstance(scalar, ProtobufEnum) else _string_fits(name, rules[name], scalar)
    if name in _BOUNDS and not scalar.encoding.is_binary:
        return _bound_fits(name, {key: _as_value(rules[key], scalar) for key in _BOUNDS if key in rules})
    return math.isfinite if name == "finite" and isinstance(scalar, Number) and not scalar.decimal else None


def _bound_fits(name: str, limits: Mapping[str, WireValue]) -> _Fits:
    lower = next((limits[key] for key in ("gt", "gte") if key in limits), None)
    upper = next((limits[key] for key in ("lt", "lte") if key in limits), None)
    # A lower bound above the upper one allows the values outside the range.
    enough = list(limits) if lower is not None and upper is not None and lower > upper else [name]
    return lambda value: any(_BOUNDS[key](value, limits[key]) for key in enough)


def _string_fits(name: str, argument: Any, string: String) -> _Fits | None:
    if name in _TEXT_RULES:
        part = _as_value(argument, string)
        return lambda value: _TEXT_RULES[name](value, part)
    if string.encoding.is_binary:
        return (lambda value: len(value) in _BINARY_SIZES[name]) if name in _BINARY_SIZES else None
    if name in _BYTE_COUNTS and isinstance(argument, int):
        return lambda value: _BYTE_COUNTS[name](len(value.encode()), argument)
    return text_formats.FORMATS.get(name)


def _as_value(argument: Any, scalar: Alternative) -> WireValue:
    """Convert a rule's argument to the form of the field's values. Raise `TypeError` if it is for another type."""
    if scalar.encoding in (encodings.TIMESTAMP, encodings.DURATION):
        if isinstance(argument, dict):
            return operator.index(argument.get("seconds", 0)), operator.index(argument.get("nanos", 0))
    elif scalar.encoding.is_binary:
        if isinstance(argument, str | bytes):
            return argument.encode() if isinstance(argument, str) else argument
    elif scalar.encoding.is_text:
        if isinstance(argument, str):
            return argument
    elif isinstance(argument, int | float):
        return as_stored(argument, scalar)
    raise TypeError
