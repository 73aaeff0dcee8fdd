"""Whether one value meets the dimensions of its type. The runtime checks none of these when it reads a record."""

from fractions import Fraction

from compatgate_rules.compare import dimensions, widths
from compatgate_rules.formats.examples import FORMAT_SAMPLES
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.types import ProtobufEnum, ProtobufMap, is_repeated
from compatgate_rules.formats.protobuf.wire_values import WireValue, amount_of, unwrapped
from compatgate_rules.model.describe import describe, describe_values
from compatgate_rules.model.types import (
    NEVER,
    Alternative,
    Array,
    Bound,
    Integer,
    Number,
    Object,
    Physical,
    Span,
    String,
    physical,
)
from compatgate_rules.text.jsontext import canonical


def unmet_constraint(alternative: Alternative, value: WireValue) -> str | None:
    """Say what the type expects, if the value does not meet it."""
    expected = physical(alternative)
    if isinstance(expected, ProtobufEnum):
        return None if expected.is_open or value in expected.by_number else "a defined value"
    if isinstance(expected, Number) and expected.decimal:
        return None if _holds_amount(expected, value) else describe(expected)
    if expected.encoding.name in encodings.SCALARS:
        value = unwrapped(expected, value)
    elif not (is_repeated(expected) or isinstance(expected, ProtobufMap)):
        return None
    if isinstance(expected, String) and not expected.binary and isinstance(value, bytes):
        return "UTF-8 text"  # A string of proto2 is not checked, and Python then returns its bytes.
    if expected.values is not None and canonical(value) not in expected.values:
        return describe_values(expected.values, "or")
    if isinstance(expected, Integer) and not all(w.lowest <= value <= w.highest for w in widths.widths_of(expected)):
        return describe(expected)
    return next((gap.expected for gap in dimensions.gaps(expected, _type_of_only(value, expected))), None)


def _holds_amount(decimal: Number, value: WireValue) -> bool:
    _, digits, exponent = amount_of(decimal, value).as_tuple()
    has_scale = decimal.scale is None or exponent == -decimal.scale
    return has_scale and (decimal.precision is None or len(digits) <= decimal.precision)


def _type_of_only(value: WireValue, expected: Physical) -> Physical:
    """Describe a value as a type that holds nothing else, so that the comparison of types can judge it."""
    if isinstance(value, list):
        size = Span(len(value), len(value))
        if isinstance(expected, Object):
            return Object(extras=NEVER, size=size)
        return Array(items=NEVER, size=size, unique=len(set(map(repr, value))) == len(value))
    if isinstance(value, bytes):
        return String(length=Span(len(value), len(value)))
    if isinstance(value, str):
        literal = "".join(character if ord(character) > 0x7F else f"\\x{ord(character):02x}" for character in value)
        formats = tuple(name for name, sample in FORMAT_SAMPLES.items() if sample == value)
        return String(length=Span(len(value), len(value)), patterns=(f"^{literal}$",), formats=formats)
    bound = Bound(Fraction(value))
    return Integer(lower=bound, upper=bound) if isinstance(value, int) else Number(lower=bound, upper=bound)
