"""The ClickHouse dialect.

Being nullable is part of a type there, and only scalar types can be: few servers have Nullable(Tuple), and none has
Nullable(Array).
"""

import re
from collections.abc import Iterator
from types import MappingProxyType

from compatgate_rules.sql.dialects.base import (
    DATA_LOSS_ERROR,
    ColumnDefinition,
    Dialect,
    ItemConverter,
    NamedValues,
    Sql,
)
from compatgate_rules.sql.layout import UNSIGNED_64, Layout, SqlKind
from compatgate_rules.sql.messages import PlanNote

_NEEDS_ESCAPING = re.compile(r"[\\'`\x00-\x1f\x7f]")
_TAKES_NO_NULLABLE = re.compile(r"Nullable\(|^(Array|Map|Tuple|Nested|Variant|Dynamic|JSON)\b")
_LOW_CARDINALITY = re.compile(r"LowCardinality\((.*)\)")


class ClickHouse(Dialect):
    name = "clickhouse"
    title = "ClickHouse"
    type_names = MappingProxyType(
        {
            SqlKind.TEXT: "String",
            SqlKind.BINARY: "String",
            SqlKind.UUID: "UUID",
            SqlKind.BOOLEAN: "Bool",
            (SqlKind.INTEGER, 16): "Int16",
            (SqlKind.INTEGER, 32): "Int32",
            SqlKind.INTEGER: "Int64",
            (SqlKind.INTEGER, UNSIGNED_64): "Int128",
            (SqlKind.FLOAT, 32): "Float32",
            SqlKind.FLOAT: "Float64",
            SqlKind.DECIMAL: "Decimal({}, {})",
            SqlKind.DATE: "Date32",
            SqlKind.TIME: "Time64({})",
            SqlKind.LOCAL_TIMESTAMP: "DateTime64({}, 'UTC')",
            SqlKind.INSTANT: "DateTime64({}, 'UTC')",
            SqlKind.JSON: "String",
            SqlKind.ARRAY: "Array({})",
            SqlKind.MAP: "Map({key}, {})",
        }
    )
    max_precision = 76
    record_template = "Tuple({})"
    binary_template = "unhex('{}')"
    table_suffix = " ENGINE = MergeTree ORDER BY tuple()"
    # Without this setting, a name in an expression would mean the view's column and not the table's.
    expression_suffix = "\nSETTINGS prefer_column_name_to_alias = 1"
    create_note = "choose the engine and the sorting key; a column in the key cannot be altered later"

    def quote(self, name: str) -> str:
        return f"`{_escaped(name)}`"

    def string(self, text: str) -> str:
        return f"'{_escaped(text)}'"

    def refuses_name(self, name: str, *, is_column: bool) -> bool:
        return (name == "null" and not is_column) or super().refuses_name(name, is_column=is_column)

    def type(self, layout: Layout) -> str:
        if layout.kind is SqlKind.RECORD:
            return self.record_type((name, self.type(part.or_null(layout.nullable))) for name, part in layout.parts)
        return self.nullable_type(super().type(layout), layout.nullable)

    def nullable_type(self, sql_type: str, nullable: bool) -> str:
        if not nullable or _TAKES_NO_NULLABLE.search(sql_type):
            return sql_type
        inner = _LOW_CARDINALITY.fullmatch(sql_type)
        return f"LowCardinality(Nullable({inner[1]}))" if inner else f"Nullable({sql_type})"

    def limit_notes(self, path: str, layout: Layout) -> Iterator[PlanNote]:
        if layout.nullable and layout.parts:
            stand_in = "a tuple of nulls" if layout.kind is SqlKind.RECORD else f"an empty {layout.kind}"
            yield PlanNote(path, f"{self.title} keeps a null {layout.kind} as {stand_in}")
        yield from super().limit_notes(path, layout)

    def before_narrowing(self, value: Sql, source: Layout, target: Layout) -> Sql:
        if (
            source.kind is SqlKind.DECIMAL
            and target.kind in (SqlKind.DECIMAL, SqlKind.INTEGER)
            and self.is_native(source)
        ):
            return Sql(f"round({value.text}, {target.scale or 0})", "")
        return value

    def literal(self, text: str | None, layout: Layout) -> Sql:
        if layout.kind is SqlKind.RECORD:
            return self.record([(name, self.literal(None, part)) for name, part in layout.parts])
        if layout.parts:
            return self.cast(Sql("[]" if layout.kind is SqlKind.ARRAY else "map()", ""), self.type(layout))
        return super().literal(text, layout)

    def member(self, record: Sql, name: str, layout: Layout) -> Sql:
        return Sql(f"tupleElement({record.text}, {self.string(name)})", self.type(layout))

    def record(self, members: NamedValues) -> Sql:
        values = Sql(f"tuple({', '.join(value.text for _, value in members)})", "")
        return self.cast(values, self.record_type((name, value.type) for name, value in members))

    def map_items(self, items: Sql, layout: Layout, depth: int, convert: ItemConverter) -> Sql:
        key, variable = f"_k{depth}", f"_e{depth}"
        item = convert(Sql(variable, self.type(layout.item)))
        sql_type = self.collection_type(layout, item.type)
        if layout.kind is SqlKind.ARRAY:
            return Sql(f"arrayMap({variable} -> {item.text}, {items.text})", sql_type)
        return Sql(f"mapApply(({key}, {variable}) -> ({key}, {item.text}), {items.text})", sql_type)

    def unless_null(self, source: Sql, value: Sql) -> Sql:
        return value  # A tuple, an array or a map is never null.

    def column_default(self, text: str, layout: Layout) -> str | None:
        return None if layout.parts else super().column_default(text, layout)  # An omitted array or map is empty.

    def column_definition(self, column: ColumnDefinition) -> str:
        # The type already says whether the column takes nulls, so NOT NULL is left out.
        return super().column_definition(column._replace(nullable=True))

    def can_rename_column(self, old: str, new: str) -> bool:
        # ClickHouse takes a dotted name for a part of a Nested column, and does not move it to another one.
        return old.rpartition(".")[0] == new.rpartition(".")[0]

    def modify_column(self, table: str, old: ColumnDefinition, new: ColumnDefinition) -> Iterator[str]:
        if old.type == new.type:
            return
        if old.nullable and not new.nullable and not new.default:
            # ClickHouse refuses to take Nullable off a column unless it is told what the nulls become.
            new = new._replace(default=f"defaultValueOfTypeName({self.string(new.type)})")
        yield f"ALTER TABLE {table} MODIFY COLUMN {self.column_definition(new)}"

    def widen_column(self, table: str, old: ColumnDefinition, new: ColumnDefinition) -> Iterator[str]:
        yield self._check_that_values_fit(table, new.name, old.type)
        yield from self.modify_column(table, old, new)

    def rename_members(self, table: str, name: str, old: Layout, new: Layout) -> Iterator[str]:
        """Pass the values through tuples without names, since ClickHouse converts named tuples by name."""
        yield self._check_that_values_fit(table, name, self.type(old))
        for sql_type in (self._type_without_names(old), self.type(new)):
            yield f"ALTER TABLE {table} MODIFY COLUMN {self.quote(name)} {sql_type}"

    def _check_that_values_fit(self, table: str, column: str, expected_type: str) -> str:
        """Write a SELECT that fails if a cast to `expected_type` and back changes any value of the column.

        The values are compared as text, because tuples with different members cannot be compared.
        """
        name = self.quote(column)
        round_trip = f"CAST(CAST({name} AS {expected_type}), toTypeName({name}))"
        changed_rows = f"countIf(toString({round_trip}) != toString({name}))"
        return f"SELECT throwIf({changed_rows} > 0, {self.string(DATA_LOSS_ERROR + column)}) FROM {table}"

    def _type_without_names(self, layout: Layout) -> str:
        if layout.kind is SqlKind.RECORD:
            member_types = (self._type_without_names(part.or_null(layout.nullable)) for _, part in layout.parts)
            return self.record_template.format(", ".join(member_types))
        if layout.parts:
            return self.collection_type(layout, self._type_without_names(layout.item))
        return self.type(layout)


def _escaped(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        character = match[0]
        return f"\\{character}" if character.isprintable() else f"\\x{ord(character):02x}"

    return _NEEDS_ESCAPING.sub(escape, text)
