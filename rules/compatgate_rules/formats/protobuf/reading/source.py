"""Reads a schema in either form that clients send: `.proto` text, or a `FileDescriptorProto` in base64."""

import base64
import re
from typing import TYPE_CHECKING

from compatgate_rules.deferred import deferred
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading.definitions import FileDefinition
from compatgate_rules.formats.protobuf.reading.parser import parse_text
from compatgate_rules.formats.protobuf.reading.tokens import GAP
from compatgate_rules.schema import Limits

if TYPE_CHECKING:
    from compatgate_rules.formats.protobuf.reading import descriptors
else:  # It brings in the protobuf library, which text does not need.
    descriptors = deferred("compatgate_rules.formats.protobuf.reading.descriptors")

_BASE64 = re.compile(r"\s*+([A-Za-z0-9][A-Za-z0-9+/\r\n]*+)={0,2}\s*+")
"""No `.proto` text matches this, since every statement has punctuation and a comment starts with a slash."""

_BLANK = re.compile(rf"\ufeff?{GAP}")
_FIRST_STATEMENT = re.compile(
    rf"""\ufeff?{GAP}(?:(?:syntax|edition)\s*+=|import\s*+(?:\w++\s*+)?["']|package\s++[\w.]++\s*+;|option\s*+[\w(]"""
    r"|(?:message|enum|service|extend)\s++[\w.]++\s*+\{)"
)


def read_file(text: str, max_depth: int) -> FileDefinition:
    """Read a text or a descriptor without resolving its names, or raise `SchemaError`."""
    data = _decoded(text)
    if data is None:
        return parse_text(text, max_depth)
    try:
        return descriptors.read_descriptor(data, max_depth)
    except SchemaError as error:  # A single word is valid base64 too, so its author may know of no descriptor.
        raise type(error)(f"it is not .proto text, so it was read as a descriptor in base64, but {error}") from None


def looks_like_protobuf(text: str) -> bool:
    """Tell whether a text starts as a `.proto` file does, or is a descriptor. It need not be valid."""
    if _FIRST_STATEMENT.match(text):
        return True
    if _decoded(text) is None:
        return False
    try:
        return any(read_file(text, Limits().max_depth).types())
    except SchemaError:
        return False


def is_blank(text: str) -> bool:
    """Tell whether a text has nothing but white space and comments."""
    return _BLANK.fullmatch(text) is not None


def is_descriptor(text: str) -> bool:
    return _decoded(text) is not None


def _decoded(text: str) -> bytes | None:
    match = _BASE64.fullmatch(text)
    digits = "".join(match[1].split()) if match else ""
    return base64.b64decode(f"{digits}==") if digits and len(digits) % 4 != 1 else None
