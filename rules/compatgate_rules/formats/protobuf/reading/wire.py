"""Protobuf's wire format, as far as options need it. The runtime cannot decode an option whose file is absent."""

import math
import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from compatgate_rules.formats.protobuf.reading.definitions import (
    LARGEST_FIELD_NUMBER,
    EnumConstant,
    FieldDefinition,
    MessageDefinition,
    OptionValue,
)


class WireType(IntEnum):
    VARINT = 0
    FIXED64 = 1
    LENGTH = 2
    START_GROUP = 3
    END_GROUP = 4
    FIXED32 = 5


class WireError(ValueError):
    """Bytes are malformed, or a value does not suit its type."""


class WireField(NamedTuple):
    number: int
    wire_type: int
    payload: bytes
    whole: bytes
    """The payload with its tag, and with its length or its closing tag."""


_FIXED_LAYOUTS = {"double": "<d", "float": "<f", "fixed32": "<I", "fixed64": "<Q", "sfixed32": "<i", "sfixed64": "<q"}
FIXED_SIZES: dict[int, int] = {WireType.FIXED32: 4, WireType.FIXED64: 8}
_BOOLEAN_WORDS = {"true": True, "True": True, "t": True, "false": False, "False": False, "f": False}


def wire_type_of(scalar_type: str) -> WireType:
    if scalar_type in _FIXED_LAYOUTS:
        return WireType.FIXED32 if struct.calcsize(_FIXED_LAYOUTS[scalar_type]) == 4 else WireType.FIXED64
    return WireType.LENGTH if scalar_type in ("string", "bytes") else WireType.VARINT


def wire_type_of_field(field: FieldDefinition) -> WireType:
    """Return the wire type of one value of a linked field, outside any packed list."""
    if isinstance(field.target, MessageDefinition):
        return WireType.START_GROUP if field.is_delimited else WireType.LENGTH
    return WireType.VARINT if field.target else wire_type_of(field.type_name)


def wire_fields(data: bytes) -> Iterator[WireField]:
    """Split an encoded message into its fields."""
    position = 0
    while position < len(data):
        start = position
        number, wire_type, position = _read_tag(data, position)
        if wire_type == WireType.START_GROUP:
            payload, position = _read_group(data, position, number)
        else:
            payload, position = _read_payload(data, position, wire_type)
        yield WireField(number, wire_type, payload, data[start:position])


def packed_items(data: bytes, wire_type: int) -> Iterator[bytes]:
    position = 0
    while position < len(data):
        payload, position = _read_payload(data, position, wire_type)
        yield payload


def encode_field(number: int, wire_type: int, payload: bytes) -> bytes:
    if not 0 < number <= LARGEST_FIELD_NUMBER:
        raise WireError(f"{number} is not a field number")
    length = _varint(len(payload)) if wire_type == WireType.LENGTH else b""
    closing = _varint(number << 3 | WireType.END_GROUP) if wire_type == WireType.START_GROUP else b""
    return _varint(number << 3 | wire_type) + length + payload + closing


def decode_scalar(scalar_type: str, payload: bytes) -> OptionValue:
    if scalar_type in ("string", "bytes"):
        try:
            return payload.decode()
        except UnicodeDecodeError:
            return payload
    if scalar_type in _FIXED_LAYOUTS:
        value: int | float = struct.unpack(_FIXED_LAYOUTS[scalar_type], payload)[0]
        return _shortest_float(value, payload) if scalar_type == "float" else value
    number = _read_varint(payload, 0)[0]
    if scalar_type == "bool":
        return number != 0
    bits = int(scalar_type[-2:])
    number &= (1 << bits) - 1
    if scalar_type.startswith("sint"):
        return (number >> 1) ^ -(number & 1)
    return number - (1 << bits) if scalar_type.startswith("int") and number >> (bits - 1) else number


def encode_scalar(scalar_type: str, value: OptionValue) -> bytes:
    if scalar_type in ("string", "bytes") and isinstance(value, str | bytes) and not isinstance(value, EnumConstant):
        return value if isinstance(value, bytes) else value.encode(errors="surrogatepass")
    if scalar_type == "bool":
        flag = _BOOLEAN_WORDS.get(value) if isinstance(value, EnumConstant) else value
        if isinstance(flag, int) and flag in (0, 1):
            return bytes([flag])
    elif scalar_type in ("float", "double"):
        return _encode_float(_FIXED_LAYOUTS[scalar_type], value)
    elif scalar_type[-2:].isdigit() and isinstance(value, int) and not isinstance(value, bool):
        bits = int(scalar_type[-2:])
        least = 0 if scalar_type.startswith(("uint", "fixed")) else -(1 << (bits - 1))
        if least <= value < least + (1 << bits):
            if scalar_type in _FIXED_LAYOUTS:
                return struct.pack(_FIXED_LAYOUTS[scalar_type], value)
            return _varint((value << 1) ^ (value >> 63) if scalar_type.startswith("sint") else value % 2**64)
    raise WireError(f"the value is not a {scalar_type}")


def _encode_float(layout: str, value: OptionValue) -> bytes:
    is_word = isinstance(value, EnumConstant) and value.lower().lstrip("-") in ("inf", "infinity", "nan")
    if not isinstance(value, int | float | str) or isinstance(value, bool) or (isinstance(value, str) and not is_word):
        raise WireError("the value is not a number")
    try:
        return struct.pack(layout, float(value))
    except OverflowError:
        return struct.pack(layout, -math.inf if not isinstance(value, str) and value < 0 else math.inf)


def _shortest_float(value: float, payload: bytes) -> float:
    """Find the decimal that an author would write for a 32-bit number: 0.1, and not 0.10000000149011612."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return next((candidate for candidate in candidates if _encode_float("<f", candidate) == payload), value)


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def _read_varint(data: bytes, position: int) -> tuple[int, int]:
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, position + index + 1
    raise WireError("a number is cut off or too long")


def _read_tag(data: bytes, position: int) -> tuple[int, int, int]:
    tag, position = _read_varint(data, position)
    if not 0 < tag >> 3 <= LARGEST_FIELD_NUMBER:
        raise WireError(f"{tag >> 3} is not a field number")
    return tag >> 3, tag & 7, position


def _read_payload(data: bytes, position: int, wire_type: int) -> tuple[bytes, int]:
    if wire_type == WireType.VARINT:
        size = _read_varint(data, position)[1] - position
    elif wire_type == WireType.LENGTH:
        size, position = _read_varint(data, position)
    elif wire_type in FIXED_SIZES:
        size = FIXED_SIZES[wire_type]
    else:
        raise WireError(f"the wire type {wire_type} is out of place")
    if position + size > len(data):
        raise WireError("a value is cut off")
    return data[position : position + size], position + size


def _read_group(data: bytes, start: int, number: int) -> tuple[bytes, int]:
    unclosed = [number]
    end = position = start
    while unclosed:
        end = position
        number, wire_type, position = _read_tag(data, position)
        if wire_type == WireType.START_GROUP:
            unclosed.append(number)
        elif wire_type == WireType.END_GROUP and number == unclosed[-1]:
            unclosed.pop()
        else:
            position = _read_payload(data, position, wire_type)[1]
    return data[start:end], position
