"""How the values of each type lie in a payload, and the plain way to read them.

A value is read in its physical form: a scalar as Python's own type, an enum as its symbol, a union as the layout of
its branch with that branch's value, a record as the list of its fields' values, and a map as a list of pairs.
"""

import json
import struct
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from compatgate_rules.catalog.records import RECORD_UNREADABLE_BY_PROPOSAL, RECORD_VALUE_INVALID
from compatgate_rules.compare.dimensions import fixed_size
from compatgate_rules.errors import LimitError, SchemaError
from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.decoding.cursor import Cursor
from compatgate_rules.formats.avro.decoding.value_checks import ValueCheck, value_check
from compatgate_rules.formats.avro.written import WrittenBranches, WrittenFields, WrittenSymbols
from compatgate_rules.model.types import Alternative, Array, Field, Object, Type, physical

_FLOATS = {encodings.FLOAT: struct.Struct("<f"), encodings.DOUBLE: struct.Struct("<d")}


class NullLayout:
    alternative = None
    takes_bytes = False

    def read(self, cursor: Cursor) -> None:
        cursor.count_empty_value()


class ScalarLayout:
    def __init__(self, alternative: Alternative, *, is_root: bool = False) -> None:
        self.alternative = alternative
        self.encoding = alternative.encoding
        floating = _FLOATS.get(self.encoding)
        self.size = floating.size if floating else fixed_size(physical(alternative))
        """The number of bytes of a float, a double or a fixed."""
        self.is_raw = is_root and self.encoding is encodings.BYTES
        """Whether the value is the whole payload. Confluent's serializers write a schema of only `bytes` so."""
        self.takes_bytes = self.size != 0
        self.check: ValueCheck | None = value_check(alternative)

    def read(self, cursor: Cursor) -> Any:
        value = self._read_unchecked(cursor)
        if self.check and not self.check.accepts(value):
            cursor.report_value(RECORD_VALUE_INVALID, self.check.message)
        return value

    def _read_unchecked(self, cursor: Cursor) -> Any:
        encoding = self.encoding
        if encoding is encodings.STRING:
            return cursor.text()
        if encoding is encodings.LONG or encoding is encodings.INT:
            return cursor.integer(64 if encoding is encodings.LONG else 32)
        if encoding is encodings.BYTES:
            return cursor.take(len(cursor.data)) if self.is_raw else cursor.sized_bytes()
        if self.size is None:
            byte = cursor.take(1)[0]
            if byte > 1:
                raise cursor.undecodable("A boolean is neither 0 nor 1.")
            return byte == 1
        if not self.takes_bytes:
            cursor.count_empty_value()
        raw = cursor.take(self.size)
        return raw if encoding is encodings.FIXED else _FLOATS[encoding].unpack(raw)[0]


@dataclass(eq=False)
class EnumLayout:
    alternative: Alternative
    symbols: tuple[str, ...]
    takes_bytes = True

    def read(self, cursor: Cursor) -> str:
        index = cursor.integer(32)
        if not 0 <= index < len(self.symbols):
            raise cursor.undecodable("An enum's index is that of none of its symbols.")
        return self.symbols[index]


@dataclass(eq=False)
class UnionLayout:
    branches: "tuple[BranchLayout, ...]"
    takes_bytes = True

    def read(self, cursor: Cursor) -> "tuple[BranchLayout, Any]":
        branch = self.read_branch(cursor)
        return branch, None if branch is NULL else branch.read(cursor)

    def read_branch(self, cursor: Cursor) -> "BranchLayout":
        index = cursor.integer(32)
        if not 0 <= index < len(self.branches):
            raise cursor.undecodable("A union's index is that of none of its branches.")
        return self.branches[index]


class FieldLayout(NamedTuple):
    field: Field
    layout: "Layout"


@dataclass(eq=False, repr=False)
class RecordLayout:
    alternative: Object
    fields: tuple[FieldLayout, ...] = ()
    takes_bytes: bool = True

    def read(self, cursor: Cursor) -> list[Any]:
        if not self.takes_bytes:
            cursor.count_empty_value()
        cursor.descend()
        values, names = [], cursor.names
        for field, layout in self.fields:
            names.append(field.name)
            values.append(layout.read(cursor))
            names.pop()
        cursor.ascend()
        return values


@dataclass(eq=False)
class CollectionLayout:
    """An array, or a map."""

    alternative: Array | Object
    items: "Layout"
    takes_bytes = True

    @property
    def is_map(self) -> bool:
        return isinstance(self.alternative, Object)

    def read(self, cursor: Cursor) -> list[Any]:
        cursor.descend()
        values: list[Any] = []
        items, is_map = self.items, self.is_map
        while True:
            count, end = cursor.block(items_take_bytes=is_map or items.takes_bytes)
            if not count:
                cursor.ascend()
                return values
            for _ in range(count):
                values.append((cursor.text(), items.read(cursor)) if is_map else items.read(cursor))
            cursor.end_block(end)


class CheckedLayout:
    """A value that a reader with a proposed schema can read only if it passes a check."""

    def __init__(self, inner: "BranchLayout", check: ValueCheck) -> None:
        self.inner = inner
        self.check = check
        self.alternative: Alternative | None = inner.alternative
        self.takes_bytes: bool = inner.takes_bytes

    def read(self, cursor: Cursor) -> Any:
        value = None if self.inner is NULL else self.inner.read(cursor)
        if not self.check.accepts(value):
            cursor.report_value(RECORD_UNREADABLE_BY_PROPOSAL, self.check.message)
        return value


BranchLayout: TypeAlias = NullLayout | ScalarLayout | EnumLayout | RecordLayout | CollectionLayout | CheckedLayout
Layout: TypeAlias = BranchLayout | UnionLayout

NULL = NullLayout()


def layout_of(value_type: Type, *, is_root: bool) -> Layout:
    try:
        layout = _LayoutBuilder().of_type(value_type)
    except RecursionError:
        raise LimitError("its definitions are nested too deeply to follow") from None
    return ScalarLayout(layout.alternative, is_root=is_root) if isinstance(layout, ScalarLayout) else layout


class _LayoutBuilder:
    def __init__(self) -> None:
        self._built: dict[Alternative, BranchLayout] = {}

    def of_type(self, value_type: Type) -> Layout:
        if isinstance(value_type.source, WrittenBranches):
            return UnionLayout(tuple(map(self._of_branch, value_type.source.branches)))
        return self._of_branch(value_type)

    def _of_branch(self, value_type: Type) -> BranchLayout:
        if isinstance(value_type.source, WrittenBranches):
            raise SchemaError("a union holds another union, which Avro's encoding does not define")
        if not value_type.alternatives:
            return NULL
        [alternative] = value_type.alternatives
        if alternative not in self._built:
            self._built[alternative] = self._of_alternative(alternative)
        return self._built[alternative]

    def _of_alternative(self, alternative: Alternative) -> BranchLayout:
        source = alternative.source
        if isinstance(alternative, Array):
            return CollectionLayout(alternative, self.of_type(alternative.items))
        if isinstance(alternative, Object) and alternative.encoding is encodings.MAP:
            return CollectionLayout(alternative, self.of_type(alternative.extras))
        if isinstance(alternative, Object):
            record = self._built[alternative] = RecordLayout(alternative)  # It may contain itself.
            fields = source.fields if isinstance(source, WrittenFields) else alternative.fields
            record.fields = tuple(FieldLayout(field, self.of_type(field.type)) for field in fields)
            record.takes_bytes = any(layout.takes_bytes for _, layout in record.fields)
            return record
        if alternative.encoding is encodings.ENUM:
            symbols = (
                source.symbols if isinstance(source, WrittenSymbols) else map(json.loads, alternative.values or ())
            )
            return EnumLayout(alternative, tuple(symbols))
        return ScalarLayout(alternative)
