"""Reads numbers and strings."""

import re

from compatgate_rules.formats.protobuf.reading.tokens import Tokens
from compatgate_rules.text.wording import show

_NUMBER = re.compile(
    r"(?P<decimal>0|[1-9]\d*+)|0[xX](?P<hex>[\da-fA-F]++)|0(?P<octal>[0-7]++)"
    r"|(?P<float>(?:(?:0|[1-9]\d*+)(?:\.\d*+)?|\.\d++)(?:[eE][+-]?\d++)?)[fF]?"
)
_ESCAPE = re.compile(
    rb"\\(?:(?P<octal>[0-7]{1,3})|[xX](?P<hex>[\da-fA-F]{1,2})"
    rb"|u(?P<high>[dD][89abAB][\da-fA-F]{2})\\u(?P<low>[dD][c-fC-F][\da-fA-F]{2})"
    rb"|(?P<unicode>u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(?P<other>.))"
)
_SIMPLE_ESCAPES = dict(zip(b"abfnrtv\\?'\"", b"\a\b\f\n\r\t\v\\?'\"", strict=True))
_DIGITS_OF_64_BITS = 20


def read_number(tokens: Tokens) -> int | float:
    """Read a number without a sign. As in protoc, a decimal integer beyond 64 bits is a float."""
    match = _NUMBER.fullmatch(tokens.token)
    if match is None:
        raise tokens.unexpected("a number")
    value: int | float
    if digits := match["decimal"]:
        value = int(digits) if len(digits) <= _DIGITS_OF_64_BITS and int(digits) < 2**64 else float(digits)
    elif match["float"]:
        value = float(match["float"])
    else:
        value = int(match["hex"], 16) if match["hex"] else int(match["octal"], 8)
        if value >= 2**64:
            raise tokens.error(f"the number {show(tokens.token, 40)} does not fit in 64 bits")
    tokens.take()
    return value


def read_int32(tokens: Tokens, expected: str) -> int:
    """Read the number of a field or of an enum value. No registry stores one that is beyond 32 bits."""
    start = tokens.start
    sign = -1 if tokens.accept("-") else 1
    if tokens.kind != "number":
        raise tokens.unexpected(expected)
    written = tokens.token
    value = sign * read_number(tokens)
    if not isinstance(value, int) or not -(2**31) <= value < 2**31:
        raise tokens.error(f"{expected} must be an integer that fits in 32 bits, unlike {show(written, 40)}", start)
    return value


def read_string(tokens: Tokens) -> str | bytes:
    """Read a string, with any that follow it directly. The result is `bytes` only if it is not UTF-8."""
    parts = []
    while tokens.kind == "string":
        parts.append(_unescaped(tokens))
        tokens.take()
    data = b"".join(parts)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def read_text(tokens: Tokens, expected: str) -> str:
    start = tokens.start
    if tokens.kind != "string":
        raise tokens.unexpected(expected)
    value = read_string(tokens)
    if isinstance(value, bytes):
        raise tokens.error(f"expected {expected} but found a string that is not UTF-8", start)
    return value


def _unescaped(tokens: Tokens) -> bytes:
    def replacement(escape: re.Match[bytes]) -> bytes:
        if escape["octal"] or escape["hex"]:
            return bytes([int(escape["octal"], 8) % 256 if escape["octal"] else int(escape["hex"], 16)])
        if escape["high"]:
            return bytes.fromhex((escape["high"] + escape["low"]).decode()).decode("utf-16-be").encode()
        if escape["unicode"]:
            return chr(int(escape["unicode"][1:], 16)).encode(errors="surrogatepass")
        if escape["other"][0] not in _SIMPLE_ESCAPES:
            written = escape[0].decode(errors="replace")
            raise tokens.error(f"a string has the invalid escape {written}")
        return bytes([_SIMPLE_ESCAPES[escape["other"][0]]])

    data = tokens.token[1:-1].encode(errors="surrogatepass")
    return _ESCAPE.sub(replacement, data) if b"\\" in data else data
