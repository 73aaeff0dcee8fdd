"""Whether the numbers of one width fit another. A width comes from an encoding, or from a `format`."""

import json
from fractions import Fraction

from compatgate_rules.compare.named_formats import NumberFormat, floating, number_format, signed, unsigned
from compatgate_rules.model.types import Bound, Integer, Number


def widths_of(number: Integer | Number) -> list[NumberFormat]:
    widths = [width for name in number.formats if (width := number_format(name))]
    if number.bits and isinstance(number, Integer):
        widths.append(unsigned(number.bits) if number.encoding.is_unsigned else signed(number.bits))
    elif number.bits:
        widths.append(floating(number.bits))
    return widths


def rounds(reader: Number, writer: Integer) -> bool:
    """Tell whether the writer's width has integers that the reader's floating-point numbers lack."""
    if all(width.allows_fractions for width in widths_of(writer)):
        return False
    return any(width.float_bits and not _holds(width, writer) for width in widths_of(reader))


def exceeds(reader: Integer | Number, writer: Integer | Number, *, by_width_alone: bool = False) -> bool:
    """Tell whether the writer has numbers outside the reader's width.

    With `by_width_alone`, the bounds of a writer that states a width are ignored.
    """
    written = widths_of(writer)
    if written and isinstance(reader, Number) and isinstance(writer, Integer) and rounds(reader, writer):
        return False  # The numbers are in range, and being rounded is reported by itself.
    if isinstance(reader, Integer) and isinstance(writer, Number) and writer.bits and not writer.step:
        return False  # Its fractions are reported instead.
    unmet = [width for width in widths_of(reader) if not any(map(width.includes, written))]
    if written and by_width_alone:
        return bool(unmet)
    return not all(_holds(width, writer) for width in unmet)


def bounds_of(number: Integer | Number) -> tuple[Bound | None, Bound | None]:
    """Return the number's minimum and maximum, as both its bounds and an integer's width limit them."""
    widths = [width for width in widths_of(number) if not width.allows_fractions]
    lowers = filter(None, (number.lower, *(Bound(Fraction(width.lowest)) for width in widths)))
    uppers = filter(None, (number.upper, *(Bound(Fraction(width.highest)) for width in widths)))
    return max(lowers, default=None), min(uppers, key=lambda bound: (bound.value, not bound.exclusive), default=None)


def _holds(width: NumberFormat, number: Integer | Number) -> bool:
    """Tell whether all the values are integers that the width holds without rounding."""
    if isinstance(number, Number) and all(own.allows_fractions for own in widths_of(number)):
        return False
    if number.values:
        return all(width.lowest <= json.loads(value) <= width.highest for value in number.values)
    lower, upper = bounds_of(number)
    return lower is not None and upper is not None and width.lowest <= lower.value and upper.value <= width.highest
