"""The base class of the dialects. It writes standard SQL wherever two engines share it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeAlias

from compatgate_rules.model.paths import join
from compatgate_rules.model.types import TimeUnit
from compatgate_rules.sql.layout import COLLECTION_KINDS, KINDS_WITH_TIME, NUMBER_KINDS, Layout, SqlKind
from compatgate_rules.sql.messages import PlanNote
from compatgate_rules.text.wording import printable, show

DATA_LOSS_ERROR = "the column holds more than the given history shows, and this could lose some of "
"""The start of the error with which an engine refuses to narrow a column."""


class DialectLimitError(Exception):
    """The dialect cannot express what the plan needs."""


class Sql(NamedTuple):
    """An SQL expression."""

    text: str
    type: str
    """Its SQL type, or "" if it is about to be cast."""
    as_json: str | None = None
    """An expression for the same value as JSON, if the value was just taken out of a JSON column."""


class ColumnDefinition(NamedTuple):
    name: str
    type: str
    nullable: bool
    default: str | None = None
    """The default, as SQL."""
    using: str | None = None
    """The expression that converts the stored values to a new type, if a plain cast is not enough."""


NamedValues: TypeAlias = Sequence[tuple[str, Sql]]
ItemConverter: TypeAlias = Callable[[Sql], Sql]


def sql_comment(text: str) -> str:
    return f"-- {printable(text)}"


class Dialect(ABC):
    """The way in which one SQL engine spells names, types, expressions and statements."""

    name: ClassVar[str]
    """The name in the policy and on the command line."""
    title: ClassVar[str]
    """The name in messages."""
    type_names: ClassVar[Mapping[SqlKind | tuple[SqlKind, int], str]]
    """SQL types by kind and size, or else by kind. `{}` takes a precision and scale, digits of a second, or a type.

    `{key}` takes the type of a map's keys.
    """
    max_precision: ClassVar[int] = 38
    max_second_digits: ClassVar[Mapping[SqlKind, int]] = {}
    """The digits of a second that the engine keeps, for the kinds in which it keeps fewer than nine."""
    quote_mark: ClassVar[str] = '"'
    record_template: ClassVar[str]
    """The type of a record. `{}` takes the members."""
    binary_template: ClassVar[str]
    """A binary literal. `{}` takes the bytes in hexadecimal."""
    error_template: ClassVar[str]
    """An expression of the SQL type `{type}` that fails with the message `{text}`."""
    table_suffix: ClassVar[str] = ""
    """The text that ends a CREATE TABLE."""
    expression_suffix: ClassVar[str] = ""
    """The text that ends a view's query if any mapping has an expression."""
    has_column_defaults: ClassVar[bool] = True
    create_note: ClassVar[str] = ""
    """A note for the user that goes with every CREATE TABLE."""
    alter_note: ClassVar[str] = ""
    """A note for the user that goes with every plan that alters a table."""

    # Names and text

    def quote(self, name: str) -> str:
        return self.quote_mark + name.replace(self.quote_mark, self.quote_mark * 2) + self.quote_mark

    def quote_dotted(self, dotted_name: str) -> str:
        return ".".join(map(self.quote, dotted_name.split(".")))

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def name_key(self, name: str) -> str:
        """Return what the engine compares to tell two names apart."""
        return name

    def refuses_name(self, name: str, *, is_column: bool) -> bool:
        return not name or "\0" in name

    def unusable_names(self, parts: Iterable[tuple[str, Layout]], parent: str = "") -> Iterator[tuple[str, str]]:
        """Yield the path and the reason for each column or member that cannot have its field's name."""
        names_by_key: dict[str, str] = {}
        for name, layout in parts:
            path = join(parent, name) or '""'
            if self.refuses_name(name, is_column=not parent):
                yield path, f"{self.title} does not allow the name {show(name)}; rename the field"
            elif (first := names_by_key.setdefault(self.name_key(name), name)) != name:
                yield path, f"{self.title} takes it for the same name as {show(first)}; rename one of them"
            while layout.kind in COLLECTION_KINDS:
                layout = layout.item
            if self.is_native(layout):
                yield from self.unusable_names(layout.parts, path)

    # Types

    def is_native(self, layout: Layout) -> bool:
        """Tell whether the engine has a type for the layout. If it has none, text or JSON is used."""
        if layout.kind is not SqlKind.DECIMAL:
            return True
        precision = layout.size or self.max_precision
        return layout.scale is not None and 0 <= layout.scale <= precision <= self.max_precision

    def type(self, layout: Layout) -> str:
        if not self.is_native(layout):
            return self.type_names[SqlKind.JSON if layout.parts else SqlKind.TEXT]
        if layout.kind is SqlKind.RECORD:
            return self.record_type((name, self.type(part)) for name, part in layout.parts)
        template = self.type_names.get((layout.kind, layout.size)) or self.type_names[layout.kind]
        if layout.kind is SqlKind.DECIMAL:
            return template.format(layout.size or self.max_precision, layout.scale)
        if layout.kind in COLLECTION_KINDS:
            return self.collection_type(layout, self.type(layout.item))
        return template.format(self._second_digits(layout))

    def collection_type(self, layout: Layout, item_type: str) -> str:
        return self.type_names[layout.kind].format(item_type, key=self.type(layout.key_layout))

    def record_type(self, member_types: Iterable[tuple[str, str]]) -> str:
        members = ", ".join(f"{self.quote(name)} {sql_type}" for name, sql_type in member_types)
        return self.record_template.format(members)

    def nullable_type(self, sql_type: str, nullable: bool) -> str:
        """Make an SQL type accept nulls if `nullable` is true. In most engines, every type does."""
        return sql_type

    def limit_notes(self, path: str, layout: Layout) -> Iterator[PlanNote]:
        """Yield a note wherever the engine's type holds less than the field does."""
        is_decimal = layout.kind is SqlKind.DECIMAL
        if is_decimal and not self.is_native(layout):
            limit = f"{self.title}'s decimals have a fixed scale and at most {self.max_precision} digits"
            yield PlanNote(path, f"it is kept as text, since {limit}")
        elif is_decimal and not layout.size and str(self.max_precision) in self.type(layout):
            greatest = f"{self.title}'s greatest, {self.max_precision}"
            yield PlanNote(path, f"the schema states no precision, so it has {greatest}")
        elif layout.kind in KINDS_WITH_TIME and (digits := self._second_digits(layout)) < layout.size:
            yield PlanNote(path, f"{self.title} keeps {digits} of its {layout.size} digits of a second")
        elif layout.kind is SqlKind.INTEGER and layout.counted_unit == TimeUnit.NANOS:
            yield PlanNote(path, "it is kept as a number of nanoseconds, which holds up to 292 years")
        if self.is_native(layout):
            for name, part in layout.parts:
                yield from self.limit_notes(join(path, name) if name else path, part)

    def _second_digits(self, layout: Layout) -> int:
        return min(layout.size, self.max_second_digits.get(layout.kind, 9))

    # Expressions

    def cast(self, value: Sql, sql_type: str) -> Sql:
        return Sql(f"CAST({value.text} AS {sql_type})", sql_type)

    def before_narrowing(self, value: Sql, source: Layout, target: Layout) -> Sql:
        """Prepare a value for a cast that loses digits, so that every engine rounds a decimal and truncates a time."""
        return value

    def literal(self, text: str | None, layout: Layout) -> Sql:
        """Write a constant. `text` comes from `spell_default`, and None stands for NULL."""
        if text is None:
            return self.cast(Sql("NULL", ""), self.type(layout.or_null()))
        if layout.kind is SqlKind.BINARY:
            return Sql(self.binary_template.format(text.encode().hex()), self.type(layout))
        return self.cast(Sql(self.string(text), ""), self.type(layout))

    @abstractmethod
    def member(self, record: Sql, name: str, layout: Layout) -> Sql:
        """Read one member of a record."""

    @abstractmethod
    def record(self, members: NamedValues) -> Sql:
        """Build a record."""

    @abstractmethod
    def map_items(self, items: Sql, layout: Layout, depth: int, convert: ItemConverter) -> Sql:
        """Convert each value in an array or a map. `depth` gives nested loops different variable names."""

    def reread(self, value: Sql, layout: Layout) -> Sql:
        """Read a value that was just taken out of JSON again, as another type. Leave any other value as it is."""
        return value

    def unless_null(self, source: Sql, value: Sql) -> Sql:
        """Give `value`, or null where `source` is null."""
        return Sql(f"CASE WHEN {source.text} IS NOT NULL THEN {value.text} END", value.type)

    def with_members_renamed(self, value: Sql, old: Layout, new: Layout, depth: int = 0) -> Sql:
        """Rebuild a value for a layout that differs from the old one only in the names of members."""
        if old == new:
            return value
        if old.kind in COLLECTION_KINDS:
            return self.map_items(
                value, old, depth, lambda item: self.with_members_renamed(item, old.item, new.item, depth + 1)
            )
        members = []
        for (old_name, old_part), (new_name, new_part) in zip(old.parts, new.parts, strict=True):
            member = self.member(value, old_name, old_part)
            members.append((new_name, self.with_members_renamed(member, old_part, new_part, depth + 1)))
        return self.unless_null(value, self.replace_members(value, old, members))

    def replace_members(self, record: Sql, layout: Layout, members: NamedValues) -> Sql:
        """Build a record that has `members` in place of the members that `layout` declares."""
        return self.record(members)

    # Statements. Their `table` is quoted already.

    def column_default(self, text: str, layout: Layout) -> str | None:
        """Write a default from `spell_default`. It has no cast, so that it still fits once the column is widened."""
        return text if layout.kind in (*NUMBER_KINDS, SqlKind.BOOLEAN) else self.string(text)

    def column_definition(self, column: ColumnDefinition) -> str:
        default = f" DEFAULT {column.default}" if column.default else ""
        not_null = "" if column.nullable else " NOT NULL"
        return f"{self.quote(column.name)} {column.type}{default}{not_null}"

    def add_column(self, table: str, column: ColumnDefinition) -> str:
        return f"ALTER TABLE {table} ADD COLUMN {self.column_definition(column)}"

    def drop_column(self, table: str, name: str) -> str:
        return f"ALTER TABLE {table} DROP COLUMN {self.quote(name)}"

    def can_rename_column(self, old: str, new: str) -> bool:
        return True

    def rename_column(self, table: str, old: str, new: str) -> str:
        return f"ALTER TABLE {table} RENAME COLUMN {self.quote(old)} TO {self.quote(new)}"

    def modify_column(self, table: str, old: ColumnDefinition, new: ColumnDefinition) -> Iterator[str]:
        """Yield the statements that change a column's type and whether it takes nulls."""
        name = self.quote(new.name)
        alter_column = f"ALTER TABLE {table} ALTER COLUMN {name}"
        if old.type != new.type:
            using = new.using or f"CAST({name} AS {new.type})"
            yield f"{alter_column} TYPE {new.type} USING {using}"
        if old.nullable != new.nullable:
            yield f"{alter_column} {'DROP' if new.nullable else 'SET'} NOT NULL"

    def widen_column(self, table: str, old: ColumnDefinition, new: ColumnDefinition) -> Iterator[str]:
        """Modify a column, but fail where the cast would round or drop a part of a value.

        The plan cannot see the table, so the column may hold more than `old` says.
        """
        widened = self.cast(Sql(self.quote(new.name), old.type), new.type)
        return self.modify_column(table, old, new._replace(using=self.fail_unless_fits(new.name, old.type, widened)))

    def fail_unless_fits(self, column: str, expected_type: str, value: Sql) -> str:
        """Write an expression that gives `value`, and fails if the column holds more than `expected_type` can."""
        name = self.quote(column)
        message = f"{self.string(DATA_LOSS_ERROR)} || CAST({name} AS TEXT)"
        error = self.error_template.format(text=message, type=value.type)
        holds_more = f"CAST({name} AS {expected_type}) IS DISTINCT FROM {name}"
        return f"CASE WHEN {holds_more} THEN {error} ELSE {value.text} END"

    @abstractmethod
    def rename_members(self, table: str, name: str, old: Layout, new: Layout) -> Iterator[str]:
        """Yield the statements that rename members inside a column. `old` and `new` differ only in those names."""


def truncate_time(value: Sql, source: Layout, target: Layout) -> Sql:
    """Cut a time to the digits of `target`, for PostgreSQL and DuckDB.

    Their casts either round a time, which can move it into the next day, or leave its digits as they are.
    """
    if source.kind not in KINDS_WITH_TIME or target.kind not in KINDS_WITH_TIME or source.size <= target.size:
        return value
    timestamp = f"DATE '1970-01-01' + {value.text}" if source.kind is SqlKind.TIME else value.text
    unit = "milliseconds" if target.size == 3 else "microseconds"
    return Sql(f"date_trunc('{unit}', {timestamp})", "")
