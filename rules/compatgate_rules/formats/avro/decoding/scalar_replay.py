"""Which values of a writer's scalar type a reader's type would refuse, or would read as something else."""

import json
import struct
from collections.abc import Iterator
from typing import Any

from compatgate_rules import catalog
from compatgate_rules.compare.dimensions import fixed_size, reinterpretation_rule
from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.decoding.value_checks import ValueCheck, value_check
from compatgate_rules.model.describe import describe
from compatgate_rules.model.types import Alternative, String, physical

_FLOAT = struct.Struct("<f")


def every_value(message: str) -> ValueCheck:
    """Make a check that no value passes."""
    return ValueCheck(lambda value: False, message)


def scalar_checks(reader: Alternative, writer: Alternative) -> Iterator[ValueCheck]:
    """Yield the checks on the writer's physical values, where Avro resolves the one type to the other."""
    types = f"written as {describe(writer)}, but would be read as {describe(reader)}"
    rule = reinterpretation_rule(reader, writer)
    if fixed_size(physical(reader)) != fixed_size(physical(writer)):
        yield every_value(f"The value has another size: it was {types}.")
    elif rule in (catalog.DECIMAL_RESCALED, catalog.TIME_UNIT_CHANGED):
        yield ValueCheck(_is_zero, f"The value would change: it was {types}.")
    elif rule:
        yield every_value(f"The value would mean something else: it was {types}.")
    elif isinstance(reader, String) and reader.encoding is encodings.ENUM:
        yield from _symbol_checks(reader, writer)
    else:
        yield from _promotion_checks(reader, writer, types)
        yield from _logical_checks(reader, writer)


def _is_zero(value: Any) -> bool:
    return not (any(value) if isinstance(value, bytes) else value)


def _symbol_checks(reader: String, writer: Alternative) -> Iterator[ValueCheck]:
    if set(writer.values or ()) <= set(reader.values or ()):
        return
    symbols = frozenset(map(json.loads, reader.values or ()))
    outcome = "has no default" if reader.fallback is None else "would give its default instead"
    yield ValueCheck(symbols.__contains__, f"The proposed enum lacks the record's symbol, and {outcome}.")


def _promotion_checks(reader: Alternative, writer: Alternative, types: str) -> Iterator[ValueCheck]:
    rounded = f"The number would be rounded: it was {types}."
    match writer.encoding, reader.encoding:
        case encodings.INT | encodings.LONG, encodings.FLOAT:
            yield ValueCheck(lambda number: _FLOAT.unpack(_FLOAT.pack(number))[0] == number, rounded)
        case encodings.LONG, encodings.DOUBLE:
            yield ValueCheck(lambda number: float(number) == number, rounded)
        case encodings.BYTES, encodings.STRING:
            yield ValueCheck(_is_utf_8, "The proposed schema reads the bytes as text, and they are not valid UTF-8.")


def _is_utf_8(raw: bytes) -> bool:
    return raw.decode(errors="replace").encode() == raw


def _logical_checks(reader: Alternative, writer: Alternative) -> Iterator[ValueCheck]:
    check = value_check(reader)
    if check is None:
        return
    accepts = check.accepts
    message = f"Under the proposed schema, {check.message[0].lower()}{check.message[1:]}"
    match writer.encoding, reader.encoding:
        case encodings.BYTES, encodings.STRING:
            yield ValueCheck(lambda raw: not _is_utf_8(raw) or accepts(raw.decode()), message)
        case encodings.STRING, encodings.BYTES:
            yield ValueCheck(lambda text: accepts(text.encode()), message)
        case _:
            yield check._replace(message=message)
