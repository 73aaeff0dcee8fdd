"""Regular expressions for the usual values of a type, since one match passes over many fields at the speed of C.

Invariant: a pattern matches only the whole of a valid value. It misses valid ones that no pattern of a modest size can
describe, such as a long string or one that is not ASCII.
"""

from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.decoding.layout import NULL, EnumLayout, Layout, ScalarLayout, UnionLayout

_ONE_BYTE_NUMBERS = 64
"""The numbers from 0 that a varint holds in one byte."""
_ASCII = r"[\x00-\x7f]"
_CONTINUED = r"[\x80-\xff]"


def pattern_for(layout: Layout) -> str | None:
    """Write a pattern, to be compiled as bytes with `re.DOTALL`. Return None for a type that has none."""
    if isinstance(layout, ScalarLayout):
        return _scalar(layout)
    if isinstance(layout, EnumLayout) and layout.symbols:
        return f"[{''.join(map(_number, range(min(len(layout.symbols), _ONE_BYTE_NUMBERS))))}]"
    if isinstance(layout, UnionLayout) and 0 < len(layout.branches) <= _ONE_BYTE_NUMBERS:
        branches = ["" if branch is NULL else pattern_for(branch) for branch in layout.branches]
        if None not in branches:
            return _one_of([f"{_number(index)}{branch}" for index, branch in enumerate(branches)])
    return None


def _scalar(scalar: ScalarLayout) -> str | None:
    check = scalar.check
    if scalar.is_raw or not scalar.takes_bytes:
        return None
    if check and check.safe_length and scalar.encoding is encodings.BYTES:
        return _sized(".", range(1, min(check.safe_length + 1, _ONE_BYTE_NUMBERS)))
    if check and check.safe_range:
        return _varint(check.safe_range)
    if check:
        return check.safe_pattern
    return _UNCHECKED.get(scalar.encoding) or f".{{{scalar.size}}}"


def _number(number: int) -> str:
    return rf"\x{2 * number:02x}"


def _one_of(patterns: list[str]) -> str:
    # The first byte decides, so the group is atomic: a later miss must not send the match through the others.
    return f"(?>{'|'.join(patterns)})"


def _sized(byte: str, lengths: range) -> str:
    return _one_of([f"{_number(length)}{byte}{{{length}}}" for length in lengths])


def _varint(numbers: range) -> str:
    """Describe nearly all of a range that starts at 0, or that is symmetric as a signed type's is."""
    zigzag_limit = 2 * numbers.stop
    continued = ((zigzag_limit - 1).bit_length() - 1) // 7
    largest_last_byte = (zigzag_limit >> 7 * continued) - 1
    shorter = f"{_CONTINUED}{{0,{continued - 1}}}+{_ASCII}"
    longest = rf"{_CONTINUED}{{{continued}}}[\x00-\x{largest_last_byte:02x}]"
    return f"{'' if numbers.start else _NOT_NEGATIVE}(?>{shorter}|{longest})"


_NOT_NEGATIVE = f"(?=[{''.join(map(_number, range(128)))}])"  # The lowest bit of the first byte is the sign.
_UNCHECKED = {
    encodings.STRING: _sized(_ASCII, range(_ONE_BYTE_NUMBERS)),
    encodings.BYTES: _sized(".", range(_ONE_BYTE_NUMBERS)),
    encodings.INT: _varint(range(-(2**31), 2**31)),
    encodings.LONG: _varint(range(-(2**63), 2**63)),
    encodings.BOOLEAN: r"[\x00\x01]",
}
