"""How a schema's type is stored in a column, before any dialect gives the SQL type a name.

Invariant: a layout is finite and small. A type that is recursive, too large or a union of several kinds is stored as
JSON.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import assert_never

from compatgate_rules.model.types import (
    Alternative,
    Array,
    Boolean,
    Date,
    Field,
    Integer,
    Number,
    Object,
    String,
    TimeUnit,
    Type,
    is_any,
    is_never,
)

_MAX_PARTS = 10_000
_MAX_DEPTH = 16
UNSIGNED_64 = 65
"""The size of an integer that holds every signed and every unsigned value of 64 bits."""
_INTEGER_SIZES = (16, 32, 64, UNSIGNED_64)
_DIGITS_OF_A_SECOND = {TimeUnit.MILLIS: 3, TimeUnit.MICROS: 6, TimeUnit.NANOS: 9, TimeUnit.TEXT: 6}


class SqlKind(StrEnum):
    """A family of SQL types. Messages print the value."""

    TEXT = "text"
    BINARY = "binary"
    UUID = "uuid"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    FLOAT = "float"
    DECIMAL = "decimal"
    DATE = "date"
    TIME = "time"
    LOCAL_TIMESTAMP = "local timestamp"
    INSTANT = "timestamp"
    JSON = "JSON"
    RECORD = "record"
    ARRAY = "array"
    MAP = "map"


NUMBER_KINDS = frozenset({SqlKind.INTEGER, SqlKind.FLOAT, SqlKind.DECIMAL})
KINDS_WITH_DATE = frozenset({SqlKind.DATE, SqlKind.LOCAL_TIMESTAMP, SqlKind.INSTANT})
KINDS_WITH_TIME = frozenset({SqlKind.TIME, SqlKind.LOCAL_TIMESTAMP, SqlKind.INSTANT})
COLLECTION_KINDS = frozenset({SqlKind.ARRAY, SqlKind.MAP})
NESTED_KINDS = COLLECTION_KINDS | {SqlKind.RECORD}


@dataclass(frozen=True, slots=True)
class Layout:
    """The type of a column or a member, in terms that every SQL engine shares."""

    kind: SqlKind
    size: int = 0
    """A number's bits, a decimal's precision (0 if it has no limit), or a time's digits of a second."""
    scale: int | None = None
    """A decimal's scale, or None if each value has its own."""
    nullable: bool = False
    parts: tuple[tuple[str, "Layout"], ...] = ()
    """A record's members, with their names. An array or a map has one part, whose name is empty."""
    counted_unit: str = ""
    """The unit of a number that stands for a time which has no SQL type, such as a duration."""
    key: "Layout | None" = None
    """The layout of a map's keys, unless they are text."""

    @property
    def key_layout(self) -> "Layout":
        return self.key or Layout(SqlKind.TEXT)

    @property
    def item(self) -> "Layout":
        """The layout of an array's items or a map's values."""
        return self.parts[0][1]

    def with_item(self, item: "Layout") -> "Layout":
        return replace(self, parts=(("", item),))

    def or_null(self, nullable: bool = True) -> "Layout":
        """Make the layout nullable if `nullable` is true. A layout that is nullable already stays so."""
        return replace(self, nullable=True) if nullable and not self.nullable else self


class Layouts:
    """The layouts of all the types in some schemas."""

    def __init__(self, *roots: Type) -> None:
        inner_types = _inner_types_by_type(roots)
        records = filter(None, map(record_of, inner_types))
        self.has_field_ids = any(field.id for record in records for field in record.fields)
        # Every type starts as JSON, and stays JSON unless it is given a better layout below.
        self._layouts = {type_: Layout(SqlKind.JSON, nullable=type_.nullable) for type_ in inner_types}
        self._lay_out_from_the_leaves(inner_types)

    def of(self, type_: Type) -> Layout:
        return self._layouts[type_]

    def of_field(self, record: Object, field: Field) -> Layout:
        """Return the layout of the field's type, made nullable if a reader can find the field absent."""
        return self.of(field.type).or_null(record.may_omit(field) and not field.is_default_when_unset)

    def _lay_out_from_the_leaves(self, inner_types: dict[Type, list[Type]]) -> None:
        """Lay out one level of nesting in each round, so that a type comes after all the types inside it."""
        sorter = TopologicalSorter(inner_types)
        with suppress(CycleError):  # A type that leads to a cycle never becomes ready, so it stays JSON.
            sorter.prepare()
        part_counts: dict[Type, int] = {}
        for _ in range(_MAX_DEPTH):
            for type_ in sorter.get_ready():
                part_counts[type_] = 1 + sum(part_counts[inner] for inner in inner_types[type_])
                if part_counts[type_] <= _MAX_PARTS:
                    self._layouts[type_] = self._lay_out(type_).or_null(type_.nullable)
                    sorter.done(type_)

    def _lay_out(self, type_: Type) -> Layout:
        if record := record_of(type_):
            members = tuple((field.name, self.of_field(record, field)) for field in record.fields)
            return Layout(SqlKind.RECORD, parts=members)
        if item := item_of(type_):
            kind = SqlKind.ARRAY if isinstance(type_.alternatives[0], Array) else SqlKind.MAP
            return Layout(kind, key=key_of(type_)).with_item(self.of(item))
        return scalar_layout(type_) or Layout(SqlKind.JSON)


def record_of(type_: Type) -> Object | None:
    """Return the type's only alternative, if that is an object which describes nothing but named fields."""
    match type_.alternatives:
        case [Object(fields=[_, *_], pattern_types=()) as record] if is_any(record.extras) or is_never(record.extras):
            return record
    return None


def fields_of(type_: Type) -> tuple[Field, ...]:
    """Return the fields of a record, and none for any other type."""
    record = record_of(type_)
    return record.fields if record else ()


def item_of(type_: Type) -> Type | None:
    """Return the type of an array's items or a map's values, if all of them have the same one."""
    match type_.alternatives:
        case [Array(prefix=(), items=item)] | [Object(fields=(), pattern_types=(), extras=item)]:
            return None if is_any(item) or is_never(item) else item
    return None


def key_of(type_: Type) -> Layout | None:
    """Return the layout of a map's keys, unless they are text."""
    match type_.alternatives:
        case [Object(key_type=Type(alternatives=[Integer() | Boolean()]) as key)]:
            return scalar_layout(key)
    return None


def innermost(type_: Type) -> Type:
    """Return the type inside any arrays and maps. Those add no segment to a field's path."""
    visited = set()
    while type_ not in visited and (item := item_of(type_)):
        visited.add(type_)
        type_ = item
    return type_


def scalar_layout(type_: Type) -> Layout | None:
    """Return the layout of a scalar type, or None for any other.

    A union is a scalar only if all its alternatives have the same layout, as a JSON Schema's constants often do.
    """
    layouts = {_scalar_layout_of(alternative) for alternative in type_.alternatives}
    return layouts.pop() if len(layouts) == 1 else None


def _inner_types_by_type(roots: tuple[Type, ...]) -> dict[Type, list[Type]]:
    inner_types: dict[Type, list[Type]] = {}
    pending = list(roots)
    while pending:
        type_ = pending.pop()
        if type_ not in inner_types:
            inner_types[type_] = list(_inner_types(type_))
            pending += inner_types[type_]
    return inner_types


def _inner_types(type_: Type) -> Iterator[Type]:
    if record := record_of(type_):
        yield from (field.type for field in record.fields)
    elif item := item_of(type_):
        yield item


def _scalar_layout_of(alternative: Alternative) -> Layout | None:
    match alternative:
        case String() if "uuid" in alternative.formats:
            return Layout(SqlKind.UUID)
        case String():
            return Layout(SqlKind.BINARY if alternative.binary else SqlKind.TEXT)
        case Integer():
            return _integer_layout(alternative)
        case Number(decimal=True):
            return Layout(SqlKind.DECIMAL, alternative.precision or 0, alternative.scale)
        case Number():
            return Layout(SqlKind.FLOAT, 32 if alternative.bits == 32 else 64)
        case Boolean():
            return Layout(SqlKind.BOOLEAN)
        case Date():
            return _date_layout(alternative)
        case Object() | Array():
            return None
        case _:
            assert_never(alternative)


def _integer_layout(integer: Integer) -> Layout:
    bounds = [bound.value for bound in (integer.lower, integer.upper) if bound]
    if not integer.bits and not all(-(2**63) <= bound < 2**63 for bound in bounds):
        return Layout(SqlKind.DECIMAL, scale=0)
    # Only some engines have unsigned types, so an unsigned number gets the next larger signed one.
    bits = (integer.bits or 64) + integer.encoding.is_unsigned
    return Layout(SqlKind.INTEGER, next((size for size in _INTEGER_SIZES if size >= bits), 64))


def _date_layout(date: Date) -> Layout | None:
    if date.has_date and date.has_time:
        return Layout(SqlKind.INSTANT if date.has_zone else SqlKind.LOCAL_TIMESTAMP, _DIGITS_OF_A_SECOND[date.unit])
    if date.has_time and not date.has_zone:
        return Layout(SqlKind.TIME, _DIGITS_OF_A_SECOND[date.unit])
    if date.has_date and not date.has_zone and date.unit is not TimeUnit.YEARS:
        return Layout(SqlKind.DATE)
    # The engines share no type for the rest, so the column holds the text or the number that the schema writes.
    carrier = _scalar_layout_of(date.carrier)
    if carrier is None or date.unit is TimeUnit.TEXT:
        return carrier
    return replace(carrier, counted_unit=str(date.unit))
