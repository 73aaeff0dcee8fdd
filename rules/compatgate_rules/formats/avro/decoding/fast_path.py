"""Picks out the records that need the plain path, with Python functions that are generated for one schema.

Invariants:

- A record that is not picked has no fault. The generated code never says what is wrong, and may pick a valid record.
- Nothing from a schema reaches the source except whole numbers. Checks and tables are passed in as constants.
- The position only moves forward. It may pass the end of the payload, since the next read or the last test then fails.

In the source, `d` is the payload and `p` is the position. Each record, array and map has a function, which returns the
position after its value.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeAlias

from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.decoding.cursor import MOST_DEPTH, MOST_EMPTY_VALUES
from compatgate_rules.formats.avro.decoding.layout import (
    NULL,
    CheckedLayout,
    CollectionLayout,
    EnumLayout,
    Layout,
    RecordLayout,
    ScalarLayout,
    UnionLayout,
)
from compatgate_rules.formats.avro.decoding.patterns import pattern_for
from compatgate_rules.formats.avro.decoding.value_checks import ValueCheck

FindSuspects: TypeAlias = Callable[[Sequence[bytes]], Sequence[int]]
"""Lists the positions of the payloads that may have a fault."""

_MOST_LINES = 40_000
"""A larger source takes seconds and hundreds of megabytes to compile. It is that of about 4,000 fields."""
_MOST_PATTERN_TEXT = 150_000
"""Patterns are slow to compile. This is enough for about 100 strings."""
_MOST_BRANCHES_IN_LINE = 4
_ARGUMENTS = "d, p, depth, spare"

# `spare` has one item for each value without bytes that a record may hold. A whole batch shares it, which is stricter.
_BATCH_LOOP = """
def find_suspects(payloads):
    suspects, spare = [], iter(range(MOST_EMPTY_VALUES))
    for index, d in enumerate(payloads):
        try:
            if {root}(d, 0, 0, spare) == len(d): continue
        except (ValueError, LookupError, StopIteration, RecursionError): pass
        suspects.append(index)
    return suspects
"""


def suspect_finder(root: Layout) -> FindSuspects:
    generator = _Generator()
    source = generator.source(root)
    if source is None:
        return lambda payloads: range(len(payloads))
    exec(compile(source, "<Avro record check>", "exec"), generator.names)
    find_suspects: FindSuspects = generator.names["find_suspects"]
    return find_suspects


def _integer_at(data: bytes, position: int, bits: int) -> tuple[int, int]:
    """Return a varint and the position after it."""
    unsigned = shift = 0
    while (byte := data[position]) > 0x7F:
        unsigned |= (byte & 0x7F) << shift
        shift += 7
        position += 1
        if shift >= bits:
            raise ValueError
    unsigned |= byte << shift
    if unsigned >> bits:
        raise ValueError
    return (unsigned >> 1) ^ -(unsigned & 1), position + 1


def _bytes_at(data: bytes, position: int) -> tuple[bytes, int]:
    length, start = _integer_at(data, position, 64)
    if not 0 <= length <= len(data) - start:
        raise ValueError
    return data[start : start + length], start + length


def _index_at(data: bytes, position: int) -> tuple[int, int]:
    index, position = _integer_at(data, position, 32)
    if index < 0:
        raise ValueError
    return index, position


def _block_at(data: bytes, position: int) -> tuple[int, int, int]:
    """Return a block's count, the position of its first item, and its end, which is 0 if it states none."""
    count, position = _integer_at(data, position, 64)
    end = 0
    if count < 0:
        size, position = _integer_at(data, position, 64)
        if size < 0:
            raise ValueError
        count, end = -count, position + size
    if count > len(data) - position:
        raise ValueError
    return count, position, end


_SHARED_NAMES = {
    "MOST_EMPTY_VALUES": MOST_EMPTY_VALUES,
    # For a length of one byte, this is the size of the whole value. For any other byte, it is 0.
    "SIZE": tuple(1 + byte // 2 if byte < 128 and byte % 2 == 0 else 0 for byte in range(256)),
    # For a length of two bytes, this is the part of that size which does not depend on the second.
    "PART_OF_SIZE": tuple(2 + (byte - 128) // 2 if byte >= 128 and byte % 2 == 0 else 0 for byte in range(256)),
    "integer_at": _integer_at,
    "bytes_at": _bytes_at,
    "index_at": _index_at,
    "block_at": _block_at,
}


class _Generator:
    def __init__(self) -> None:
        self.names: dict[str, Any] = dict(_SHARED_NAMES)
        """The globals of the generated code."""
        self._functions: dict[Layout, str] = {}
        self._waiting: list[Layout] = []
        self._tables: list[str] = []
        self._pattern_room = _MOST_PATTERN_TEXT

    def source(self, root: Layout) -> str | None:
        """Write the source, or return None if it would be too large."""
        lines = [_BATCH_LOOP.format(root=self._function(root))]
        for layout in self._waiting:  # The list grows during the loop.
            lines.append(f"def {self._functions[layout]}({_ARGUMENTS}):")
            lines += _indented([*self._body(layout), "return p"])
            if len(lines) > _MOST_LINES:
                return None
        return "\n".join(lines + self._tables)

    def _function(self, layout: Layout) -> str:
        if layout not in self._functions:
            self._functions[layout] = f"skip_{len(self._functions)}"
            self._waiting.append(layout)
        return self._functions[layout]

    def _constant(self, value: object) -> str:
        name = f"constant_{len(self.names)}"
        self.names[name] = value
        return name

    def _body(self, layout: Layout) -> Iterator[str]:
        if not isinstance(layout, RecordLayout | CollectionLayout):
            yield from self._value(layout)
            return
        yield f"if depth >= {MOST_DEPTH}: raise ValueError"
        yield "depth += 1"
        if isinstance(layout, CollectionLayout):
            yield from self._blocks(layout)
            return
        if not layout.takes_bytes:
            yield "next(spare)"
        yield from self._sequence([field.layout for field in layout.fields])

    def _sequence(self, layouts: Sequence[Layout]) -> Iterator[str]:
        """Pass over several values. Neighbours that have patterns are first tried with one match."""
        patterns = {layout: pattern_for(layout) for layout in layouts}
        for has_pattern, members in groupby(layouts, lambda layout: patterns[layout] is not None):
            run = list(members)
            lines = [line for layout in run for line in self._value(layout)]
            pattern = "".join(patterns[layout] or "" for layout in run)
            if has_pattern and len(run) > 1 and len(pattern) <= self._pattern_room:
                self._pattern_room -= len(pattern)
                match = self._constant(re.compile(pattern.encode(), re.DOTALL).match)
                lines = [f"if m := {match}(d, p): p = m.end()", "else:", *_indented(lines)]
            yield from lines

    def _blocks(self, collection: CollectionLayout) -> list[str]:
        item = [*(_text() if collection.is_map else ()), *self._value(collection.items)]
        return [
            "while b := d[p]:",
            "    if count := SIZE[b]: count -= 1; p += 1; end = 0",
            "    else: count, p, end = block_at(d, p)",
            "    if not count: raise ValueError",
            "    for _ in range(count):",
            *_indented(_indented(item or ["pass"])),
            "    if end and end != p: raise ValueError",
            "p += 1",
        ]

    def _value(self, layout: Layout, checks: Sequence[ValueCheck] = ()) -> list[str]:
        """Write the statements that pass over one value."""
        if isinstance(layout, CheckedLayout):
            return self._value(layout.inner, (*checks, layout.check))
        if isinstance(layout, ScalarLayout):
            return self._scalar(layout, (*checks, layout.check) if layout.check else checks)
        if isinstance(layout, EnumLayout):
            return self._enum(layout, checks)
        if checks:
            return ["raise ValueError"]
        if isinstance(layout, UnionLayout):
            return self._union(layout)
        return ["next(spare)"] if layout is NULL else [f"p = {self._function(layout)}({_ARGUMENTS})"]

    def _union(self, union: UnionLayout) -> list[str]:
        if len(union.branches) > _MOST_BRANCHES_IN_LINE:
            table = f"branches_{len(self._tables)}"
            functions = ("None" if branch is NULL else self._function(branch) for branch in union.branches)
            self._tables.append(f"{table} = ({', '.join(functions)})")
            return ["n, p = index_at(d, p)", f"if skip := {table}[n]: p = skip({_ARGUMENTS})"]
        lines = ["b = d[p]; p += 1"]
        for index, branch in enumerate(union.branches):
            lines.append(f"{'elif' if index else 'if'} b == {2 * index}:")
            lines += _indented(["pass"] if branch is NULL else self._value(branch))
        return [*lines, "else: raise ValueError"] if union.branches else ["raise ValueError"]

    def _enum(self, enum: EnumLayout, checks: Sequence[ValueCheck]) -> list[str]:
        indexes = [index for index, symbol in enumerate(enum.symbols) if all(check.accepts(symbol) for check in checks)]
        first_bytes = frozenset(2 * index for index in indexes if index < 64)
        return [
            f"if d[p] in {self._constant(first_bytes)}: p += 1",
            "else:",
            "    n, p = index_at(d, p)",
            f"    if n not in {self._constant(frozenset(indexes))}: raise ValueError",
        ]

    def _scalar(self, scalar: ScalarLayout, checks: Sequence[ValueCheck]) -> list[str]:
        if not checks:
            return _unchecked(scalar)
        tests = [f"if not {self._constant(check.accepts)}(v): raise ValueError" for check in checks]
        lines = [*_into_v(scalar), *tests]
        if scalar.encoding is encodings.BYTES and not scalar.is_raw:
            safe_size = 1 + min(check.safe_length for check in checks)
            return [f"if 1 < (n := SIZE[d[p]]) <= {safe_size:d}: p += n", "else:", *_indented(lines)]
        return lines


def _unchecked(scalar: ScalarLayout) -> list[str]:
    match scalar.encoding:
        case _ if scalar.is_raw:
            return ["p = len(d)"]
        case encodings.STRING:
            return _text()
        case encodings.BYTES:
            return ["if n := SIZE[d[p]]: p += n", "else: p = bytes_at(d, p)[1]"]
        case encodings.INT:
            return _varint(5, 0b1111)
        case encodings.LONG:
            return _varint(10, 0b1)
        case encodings.BOOLEAN:
            return ["if d[p] > 1: raise ValueError", "p += 1"]
    return [f"p += {scalar.size:d}" if scalar.size else "next(spare)"]


def _into_v(scalar: ScalarLayout) -> list[str]:
    """Write the statements that put a value in `v`."""
    match scalar.encoding:
        case _ if scalar.is_raw:
            return ["v = d; p = len(d)"]
        case encodings.STRING:
            return [
                "if n := SIZE[d[p]]: v = d[p + 1 : (p := p + n)].decode()",
                "else: v, p = bytes_at(d, p); v = v.decode()",
            ]
        case encodings.BYTES:
            return ["v, p = bytes_at(d, p)"]
        case encodings.INT | encodings.LONG:
            return [f"v, p = integer_at(d, p, {scalar.encoding.bits:d})"]
        case encodings.FIXED if scalar.size:
            return [f"v = d[p : (p := p + {scalar.size:d})]"]
    return ["raise ValueError"]


def _text() -> list[str]:
    # A length of one byte is ASCII, so it can be decoded together with the text.
    return [
        "if n := SIZE[d[p]]: d[p : (p := p + n)].decode()",
        "elif (n := PART_OF_SIZE[d[p]]) and (b := d[p + 1]) < 128: d[p + 2 : (p := p + n + 64 * b)].decode()",
        "else: v, p = bytes_at(d, p); v.decode()",
    ]


def _varint(most_bytes: int, largest_last_byte: int) -> list[str]:
    return [
        "if d[p] < 128: p += 1",
        *(f"elif d[p + {offset}] < 128: p += {offset + 1}" for offset in range(1, most_bytes - 1)),
        f"elif d[p + {most_bytes - 1}] <= {largest_last_byte}: p += {most_bytes}",
        "else: raise ValueError",
    ]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]
