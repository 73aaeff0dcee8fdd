"""Two alternatives, dimension by dimension. Both comparisons ask these questions, so they cannot disagree."""

import json
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from compatgate_rules import catalog
from compatgate_rules.catalog import Rule
from compatgate_rules.compare import named_formats, widths
from compatgate_rules.deferred import deferred
from compatgate_rules.model.describe import describe, describe_number
from compatgate_rules.model.types import (
    Alternative,
    Array,
    Bound,
    Date,
    Integer,
    Number,
    Object,
    Physical,
    Span,
    String,
    TimeUnit,
    physical,
)
from compatgate_rules.text.wording import counted, listing, show

if TYPE_CHECKING:
    from compatgate_rules.compare import regex
else:  # Most schemas have no patterns.
    regex = deferred("compatgate_rules.compare.regex")


class Gap(NamedTuple):
    """One dimension in which a reader allows less than a writer, with both sides in words."""

    written: str
    expected: str
    provable: bool = True
    """Whether a format's proof that all values fit can overrule it."""
    is_fraction: bool = False
    """Whether the reader takes only integers. The two sides are then the types themselves."""


def type_change_rule(old: Alternative, new: Alternative) -> Rule | None:
    """Name the change of type from `old` to `new`. Return None if at most their constraints differ."""
    before, after = physical(old), physical(new)
    if not before.encoding.is_related_to(after.encoding) or fixed_size(before) != fixed_size(after):
        return catalog.TYPE_CHANGED
    if rule := reinterpretation_rule(old, new):
        return rule
    if is_lossy(reader=after, writer=before):
        return catalog.LOSSY_PROMOTION
    if is_lossy(reader=before, writer=after):
        return catalog.TYPE_CHANGED
    is_decimal = isinstance(before, Number) and before.decimal
    if overflows(reader=after, writer=before):
        return catalog.DECIMAL_NARROWED if is_decimal else catalog.TYPE_NARROWED
    if overflows(reader=before, writer=after, by_width_alone=True):
        return catalog.DECIMAL_WIDENED if is_decimal else catalog.TYPE_WIDENED
    return None


def reinterpretation_rule(first: Alternative, second: Alternative) -> Rule | None:
    """Say why the same bytes would mean something else, whichever of the two reads them."""
    if _is_numeric_date(first) or _is_numeric_date(second):
        return _date_reinterpretation_rule(first, second)
    scales = [side.scale for side in (first, second) if isinstance(side, Number) and side.decimal]
    only_one_is_decimal = len(scales) == 1
    only_one_has_a_scale = scales.count(None) == 1
    if only_one_is_decimal or only_one_has_a_scale:
        return catalog.LOGICAL_TYPE_CHANGED
    if len(set(scales)) == 2:
        return catalog.DECIMAL_RESCALED
    return catalog.LOGICAL_TYPE_CHANGED if _is_base64(first) != _is_base64(second) else None


def is_lossy(reader: Physical, writer: Physical) -> bool:
    """Tell whether the reader rounds some of the writer's integers, or decodes its bytes as text."""
    if isinstance(writer, Integer) and isinstance(reader, Number):
        return widths.rounds(reader, writer)
    return writer.encoding.is_binary and reader.encoding.is_text


def overflows(reader: Physical, writer: Physical, *, by_width_alone: bool = False) -> bool:
    """Tell whether the reader's width or precision is too small for the writer's numbers."""
    if isinstance(reader, String) and isinstance(writer, String) and reader.bit_length is not None:
        return writer.bit_length is None or writer.bit_length > reader.bit_length
    if not isinstance(reader, Integer | Number) or not isinstance(writer, Integer | Number):
        return False
    if isinstance(reader, Number) and isinstance(writer, Number) and reader.decimal:
        return reader.precision is not None and (writer.precision is None or writer.precision > reader.precision)
    return widths.exceeds(reader, writer, by_width_alone=by_width_alone)


def fixed_size(alternative: Physical) -> int | None:
    """Return the number of bytes, if the encoding has a fixed size."""
    if not alternative.has_fixed_size:
        return None
    if isinstance(alternative, Number):
        return alternative.size
    return alternative.length.most if isinstance(alternative, String) else None


def gaps(reader: Physical, writer: Physical) -> Iterator[Gap]:
    """Yield the formats, patterns, bounds and sizes in which the reader allows less than the writer.

    Listed values, widths, the types inside and extra constraints are left to the caller.
    """
    for name in unmet_formats(reader, writer):
        # A validator ignores a format on a number, so no proof can say anything about one.
        yield Gap(_describe_names("format", writer.formats), f"format {show(name)}", isinstance(reader, String))
    match reader, writer:
        case String(), String():
            yield from _string_gaps(reader, writer)
        case Integer() | Number(), Integer() | Number():
            yield from _numeric_gaps(reader, writer)
        case Array(), Array():
            yield from _size_gaps(reader.size, writer.size, "item", "items")
            if reader.unique and not writer.unique:
                yield Gap("no uniqueness requirement", "unique items")
        case Object(), Object():
            yield from _size_gaps(reader.size, writer.size, "property", "properties")


def unmet_formats(reader: Physical, writer: Physical) -> list[str]:
    """List the reader's formats that the writer's do not imply. The widths of numbers are left to `overflows`."""
    if isinstance(reader, Integer | Number):
        return [name for name in named_formats.unknown_number_formats(reader.formats) if name not in writer.formats]
    return named_formats.unmet_string_formats(reader.formats, writer.formats)


def _string_gaps(reader: String, writer: String) -> Iterator[Gap]:
    if reader.members is not None:
        yield from _member_gaps(reader.members, writer)
    if not reader.has_fixed_size:
        yield from _size_gaps(reader.length, writer.length, "character", "characters")
    for pattern in reader.patterns:
        if pattern not in writer.patterns and not regex.implies(writer.patterns, pattern):
            yield Gap(_describe_names("pattern", writer.patterns), f"pattern {show(pattern)}")


def _member_gaps(members: Sequence[str], writer: String) -> Iterator[Gap]:
    """Compare a set's members. No validator knows of these, so no proof can overrule the result."""
    written = writer.members
    if written is None and writer.values is not None:
        written = tuple(member for value in writer.values for member in json.loads(value).split(",") if member)
    if written is None:
        yield Gap("any text", f"a set of {listing(map(show, members), ', ')}", provable=False)
    elif unknown := sorted(set(written) - set(members)):
        names = listing(map(show, unknown), ", ")
        yield Gap(f"a set that may hold {names}", f"a set without {names}", provable=False)


def _numeric_gaps(reader: Integer | Number, writer: Integer | Number) -> Iterator[Gap]:
    if isinstance(reader, Integer) and isinstance(writer, Number):
        yield Gap(describe(writer), describe(reader), is_fraction=True)
    lowest, highest = widths.bounds_of(writer)
    if _is_tighter(reader.lower, lowest, is_minimum=True):
        yield Gap(_describe_bound("minimum", writer.lower), _describe_bound("minimum", reader.lower))
    if _is_tighter(reader.upper, highest, is_minimum=False):
        yield Gap(_describe_bound("maximum", writer.upper), _describe_bound("maximum", reader.upper))
    written_step = writer.step or (Fraction(1) if isinstance(writer, Integer) else None)
    if reader.step and (written_step is None or written_step % reader.step):
        written = f"multipleOf {describe_number(writer.step)}" if writer.step else "no multipleOf"
        yield Gap(written, f"multipleOf {describe_number(reader.step)}")


def _size_gaps(reader: Span, writer: Span, singular: str, plural: str) -> Iterator[Gap]:
    def limit(comparison: str, count: int | None) -> str:
        if count is None:
            return f"any number of {plural}"
        return f"{comparison} {count} {counted(count, singular, plural)}"

    if reader.least > writer.least:
        written = limit("at least", writer.least) if writer.least else f"no minimum number of {plural}"
        yield Gap(written, limit("at least", reader.least))
    if reader.most is not None and (writer.most is None or writer.most > reader.most):
        yield Gap(limit("at most", writer.most), limit("at most", reader.most))


def _is_tighter(reader: Bound | None, writer: Bound | None, *, is_minimum: bool) -> bool:
    if reader is None or writer is None:
        return reader is not None
    if reader.value == writer.value:
        return reader.exclusive and not writer.exclusive
    return reader.value > writer.value if is_minimum else reader.value < writer.value


def _describe_bound(noun: str, bound: Bound | None) -> str:
    if bound is None:
        return f"no {noun}"
    text = f"{noun} {describe_number(bound.value)}"
    return f"exclusive {text}" if bound.exclusive else text


def _describe_names(noun: str, names: tuple[str, ...]) -> str:
    return f"{noun} {listing(map(show, names), ', ')}" if names else f"no {noun}"


def _is_numeric_date(alternative: Alternative) -> bool:
    """Tell whether it is a date that is written as a count. One that is written as text says what it is."""
    return isinstance(alternative, Date) and alternative.unit is not TimeUnit.TEXT


def _date_reinterpretation_rule(first: Alternative, second: Alternative) -> Rule | None:
    if not (isinstance(first, Date) and isinstance(second, Date)) or TimeUnit.TEXT in (first.unit, second.unit):
        return catalog.LOGICAL_TYPE_CHANGED
    if (first.has_date, first.has_time) != (second.has_date, second.has_time):
        return catalog.LOGICAL_TYPE_CHANGED
    if first.unit != second.unit:
        return catalog.TIME_UNIT_CHANGED
    return catalog.TIME_ZONE_CHANGED if first.has_zone != second.has_zone else None


def _is_base64(alternative: Alternative) -> bool:
    return isinstance(alternative, String) and alternative.is_base64
