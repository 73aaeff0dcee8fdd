"""Picks out the records that need the plain path, with Python functions that are generated for one schema.

Invariants:

- A record that is not picked has no fault. The generated code never says what is wrong, and may pick a valid record.
- Nothing from a schema reaches the source except whole numbers, which are formatted with `:d`. Names are counters, and
  checks, patterns and tables are passed in as constants. So the source has no string literal, and a test holds that.
- The position only moves forward. It may pass the end of the payload, since the next read or the last test then fails.

Each record, array and map gets a function, which returns the position after its value, or raises to pick the record.
Its variables are `d` (the payload), `p` (the position), `v` (a value), `n` (a size or an index), `b` (a byte) and `m`
(a match). For a record with an array and a boolean, it is:

    def skip_0(d, p, depth, spare):
        if depth >= 200: raise ValueError
        depth += 1
        p = skip_1(d, p, depth, spare)
        if d[p] > 1: raise ValueError
        p += 1
        return p

`print(generated_source(layout_of(root, is_root=True)))` shows the source for a schema. To add a check, change only
`value_checks`, which both paths call. Raising is always safe here, since it only sends the record to the plain path.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeAlias

from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.decoding import fast_reads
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

# `spare` has one item for each value without bytes that a record may hold, so `next(spare)` counts such a value and
# raises at the limit. A whole batch shares it, which only sends more records to the plain path.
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


def generated_source(root: Layout) -> str | None:
    """Show the source that `suspect_finder` compiles, or return None if the schema is too large for one."""
    return _Generator().source(root)


class _Generator:
    def __init__(self) -> None:
        self.names: dict[str, Any] = {**vars(fast_reads), "MOST_EMPTY_VALUES": MOST_EMPTY_VALUES}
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
        """Pass over an array or a map. A count is encoded as a length is, so `SIZE` gives a small one, plus 1."""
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
        if checks:  # Only a replay checks a value that is not a scalar, and the plain path decides that.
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
            lines.append(f"{'elif' if index else 'if'} b == {2 * index:d}:")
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
    """Find the end of a varint without computing it. One of the full size must not have bits beyond its type's."""
    return [
        "if d[p] < 128: p += 1",
        *(f"elif d[p + {offset}] < 128: p += {offset + 1}" for offset in range(1, most_bytes - 1)),
        f"elif d[p + {most_bytes - 1}] <= {largest_last_byte}: p += {most_bytes}",
        "else: raise ValueError",
    ]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]
