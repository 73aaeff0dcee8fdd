"""Whether one value meets the dimensions of its type. The runtime checks none of these when it reads a record."""

import json
import math
import operator
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from compatgate_rules.compare import widths
from compatgate_rules.formats.debezium_text import debezium_text
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.formats.protobuf import encodings, patterns
from compatgate_rules.formats.protobuf.types import ProtobufEnum, ProtobufMap, is_repeated
from compatgate_rules.formats.protobuf.values import text_formats, well_known_values
from compatgate_rules.formats.protobuf.values.wire_values import WireValue, amount_of, unwrapped, zero_of
from compatgate_rules.model.describe import describe, describe_number, describe_values
from compatgate_rules.model.types import Alternative, Array, Integer, Number, Span, String, physical
from compatgate_rules.text.wording import counted, show


class ValueTest(NamedTuple):
    """One thing that a type asks of a value."""

    expected: str
    """What it asks for, in words that can follow "expects"."""
    fits: Callable[[WireValue], bool]
    members: tuple[int, ...] = ()
    """If the value is a message, the numbers of the fields that `fits` takes: one by itself, or several as a tuple."""
    is_range: bool = False
    """Whether many values all fit if their least and their greatest do."""


def range_test(expected: str, lowest: int, highest: int, members: tuple[int, ...] = ()) -> ValueTest:
    return ValueTest(expected, range(lowest, highest + 1).__contains__, members, is_range=True)


_A_DATE = ValueTest("a date of the calendar", well_known_values.is_date, (1, 2, 3))
_A_TIME = ValueTest("a time of day", well_known_values.is_time_of_day, (1, 2, 3, 4))
_TESTS_OF_WELL_KNOWN_TYPES = {
    encodings.TIMESTAMP: (
        range_test(
            "a time in the years 1 to 9999", well_known_values.EARLIEST_SECOND, well_known_values.LATEST_SECOND, (1,)
        ),
        range_test("nanos from 0 to 999,999,999", 0, well_known_values.LARGEST_NANOS, (2,)),
    ),
    encodings.DURATION: (
        ValueTest("at most 10,000 years, with nanos of the same sign", well_known_values.is_duration, (1, 2)),
    ),
    encodings.DATE: (_A_DATE,),
    encodings.TIME_OF_DAY: (_A_TIME,),
    encodings.DATE_TIME: (_A_DATE, _A_TIME._replace(members=(4, 5, 6, 7))),
}


def value_tests(alternative: Alternative) -> list[ValueTest]:
    """List what the type asks of a value beyond its encoding. A list or a map is tested only as a whole."""
    expected = physical(alternative)
    if expected.encoding in _TESTS_OF_WELL_KNOWN_TYPES:
        return list(_TESTS_OF_WELL_KNOWN_TYPES[expected.encoding])
    if isinstance(expected, ProtobufEnum):
        return [] if expected.is_open else [ValueTest("a defined value", expected.by_number.__contains__)]
    if isinstance(expected, ProtobufMap):
        return list(_size_tests(expected.size, "entry", "entries"))
    if isinstance(expected, Array) and is_repeated(expected):
        unique = [ValueTest("unique items", _are_unique)] if expected.unique else []
        return [*_size_tests(expected.size, "item", "items"), *unique]
    if isinstance(expected, Number) and expected.encoding is encodings.CONFLUENT_DECIMAL:
        fits = partial(well_known_values.unscaled_fits, expected.precision, expected.scale)
        return [] if expected.precision is expected.scale is None else [ValueTest(describe(expected), fits, (1, 3))]
    if isinstance(expected, Number) and expected.encoding is encodings.GOOGLE_DECIMAL:
        fits_text = partial(well_known_values.decimal_text_fits, expected.precision, expected.scale)
        return [ValueTest(describe(expected), fits_text, (1,))]
    if expected.encoding.name not in encodings.SCALARS:
        return []
    return [test._replace(members=members_of_scalar(expected)) for test in _scalar_tests(expected)]


def has_unusable_pattern(alternative: Alternative) -> bool:
    """Tell whether `value_tests` leaves out a pattern, because the engine cannot run it."""
    return isinstance(alternative, String) and not all(map(patterns.pattern_search, alternative.patterns))


def members_of_scalar(scalar: Alternative) -> tuple[int, ...]:
    return (1,) if scalar.encoding.name in encodings.WRAPPERS else ()


def as_stored(number: float, scalar: Alternative) -> float:
    """Round a rule's number as its own type does, so that `lte: 0.1` on a `float` allows that field's 0.1."""
    if not isinstance(scalar, Number):
        return number
    try:
        return struct.unpack("<f", struct.pack("<f", number))[0] if scalar.encoding.bits == 32 else float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def unmet_constraint(alternative: Alternative, value: WireValue) -> str | None:
    """Say what the type expects, if an example's value does not meet it."""
    expected = physical(alternative)
    if isinstance(expected, String) and expected.encoding.is_text and isinstance(unwrapped(expected, value), bytes):
        return "UTF-8 text"  # A string of proto2 is not checked, and Python then returns its bytes.
    if has_unusable_pattern(expected):
        raise NoExample
    is_integer = isinstance(expected, Integer) and expected.encoding.name in encodings.SCALARS
    for test in (*(_width_tests(expected, members_of_scalar(expected)) if is_integer else ()), *value_tests(expected)):
        members = tuple(value.get(number, zero_of(expected)) for number in test.members)
        if not test.fits(members if len(members) > 1 else members[0] if members else value):
            return test.expected
    if isinstance(expected, Number) and expected.decimal and expected.scale is not None:
        # A record may leave out zeros at the end, but any other scale shows that the schema's scale has changed.
        return None if amount_of(expected, value).as_tuple().exponent == -expected.scale else describe(expected)
    return None


def _scalar_tests(scalar: Alternative) -> Iterator[ValueTest]:
    if scalar.values is not None:
        yield ValueTest(describe_values(scalar.values, "or"), frozenset(map(json.loads, scalar.values)).__contains__)
    if isinstance(scalar, String):
        yield from _string_tests(scalar)
    elif isinstance(scalar, Number) and scalar.decimal and scalar.encoding.is_binary:
        fits = partial(well_known_values.unscaled_fits, scalar.precision, None)
        yield ValueTest(describe(scalar), lambda unscaled: fits((unscaled, 0)))
    elif isinstance(scalar, Integer | Number):
        yield from _number_tests(scalar)


def _string_tests(string: String) -> Iterator[ValueTest]:
    yield from _size_tests(
        string.length, *(("byte", "bytes") if string.encoding.is_binary else ("character", "characters"))
    )
    for name in string.formats:
        if name in text_formats.FORMATS:
            yield ValueTest(f"format {show(name)}", text_formats.FORMATS[name])
    for pattern in string.patterns:
        if search := patterns.pattern_search(pattern):
            yield ValueTest(f"pattern {show(pattern)}", search)
    # No validation rule gives a string the format of a date, or members. Debezium's names do.
    dates = tuple(name for name in string.formats if name not in text_formats.FORMATS)
    if string.encoding.is_text and (debezium := debezium_text(String(formats=dates, members=string.members))):
        yield ValueTest(*debezium)


def _number_tests(number: Integer | Number) -> Iterator[ValueTest]:
    is_integer = isinstance(number, Integer)
    if is_integer and number.bits != number.encoding.bits:
        yield from _width_tests(number)
    sides = (("minimum", number.lower, operator.le, operator.lt), ("maximum", number.upper, operator.ge, operator.gt))
    for word, bound, inclusive, exclusive in sides:
        if bound:
            limit = as_stored(int(bound.value) if bound.value.denominator == 1 else float(bound.value), number)
            expected = f"{'exclusive ' if bound.exclusive else ''}{word} {describe_number(bound.value)}"
            # NaN meets no bound, and can hide between the least and the greatest of several numbers.
            yield ValueTest(expected, partial(exclusive if bound.exclusive else inclusive, limit), is_range=is_integer)


def _width_tests(number: Alternative, members: tuple[int, ...] = ()) -> list[ValueTest]:
    assert isinstance(number, Integer)
    return [range_test(describe(number), width.lowest, width.highest, members) for width in widths.widths_of(number)]


def _size_tests(size: Span, one: str, several: str) -> Iterator[ValueTest]:
    least, most = size
    if least:
        yield ValueTest(f"at least {least} {counted(least, one, several)}", lambda value: len(value) >= least)
    if most is not None:
        yield ValueTest(f"at most {most} {counted(most, one, several)}", lambda value: len(value) <= most)


def _are_unique(items: list[WireValue]) -> bool:
    return len({item if isinstance(item, int | float | str | bytes) else repr(item) for item in items}) == len(items)
