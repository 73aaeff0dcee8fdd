"""The Flink SQL dialect. A Flink table only describes data that a connector stores."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from types import MappingProxyType

from compatgate_rules.sql.dialects.base import (
    ColumnDefinition,
    Dialect,
    DialectLimitError,
    ItemConverter,
    NamedValues,
    Sql,
)
from compatgate_rules.sql.layout import UNSIGNED_64, Layout, SqlKind


class Flink(Dialect):
    name = "flink"
    title = "Flink SQL"
    type_names = MappingProxyType(
        {
            SqlKind.TEXT: "STRING",
            SqlKind.BINARY: "BYTES",
            SqlKind.UUID: "STRING",
            SqlKind.BOOLEAN: "BOOLEAN",
            (SqlKind.INTEGER, 16): "SMALLINT",
            (SqlKind.INTEGER, 32): "INT",
            SqlKind.INTEGER: "BIGINT",
            (SqlKind.INTEGER, UNSIGNED_64): "DECIMAL(20, 0)",
            (SqlKind.FLOAT, 32): "FLOAT",
            SqlKind.FLOAT: "DOUBLE",
            SqlKind.DECIMAL: "DECIMAL({}, {})",
            SqlKind.DATE: "DATE",
            SqlKind.TIME: "TIME({})",
            SqlKind.LOCAL_TIMESTAMP: "TIMESTAMP({})",
            SqlKind.INSTANT: "TIMESTAMP_LTZ({})",
            SqlKind.JSON: "STRING",
            SqlKind.ARRAY: "ARRAY<{}>",
            SqlKind.MAP: "MAP<{key}, {}>",
        }
    )
    max_second_digits = MappingProxyType({SqlKind.TIME: 3})
    quote_mark = "`"
    record_template = "ROW<{}>"
    binary_template = "x'{}'"
    has_column_defaults = False
    create_note = "add the connector's options, with WITH (...) or ALTER TABLE ... SET (...)"
    alter_note = (
        "unless the catalog also alters the storage, these statements change only the table's description, "
        "so old rows keep their old names"
    )

    def refuses_name(self, name: str, *, is_column: bool) -> bool:
        return not name.strip() or "\n" in name or "\r" in name or super().refuses_name(name, is_column=is_column)

    def literal(self, text: str | None, layout: Layout) -> Sql:
        if text is not None and layout.parts:
            raise DialectLimitError(f"{self.title} has no literal for an empty {layout.kind}")
        if text is None or layout.kind is not SqlKind.INSTANT:
            return super().literal(text, layout)
        # A cast from text would read the instant in the connection's time zone.
        millis, rest = divmod(datetime.fromisoformat(text) - datetime(1970, 1, 1), timedelta(milliseconds=1))
        if rest:
            raise DialectLimitError(f"{self.title} has no literal for an instant finer than a millisecond")
        return self.cast(Sql(f"TO_TIMESTAMP_LTZ({millis}, 3)", ""), self.type(layout))

    def member(self, record: Sql, name: str, layout: Layout) -> Sql:
        return Sql(f"{record.text}.{self.quote(name)}", self.type(layout))

    def record(self, members: NamedValues) -> Sql:
        values = Sql(f"ROW({', '.join(value.text for _, value in members)})", "")
        return self.cast(values, self.record_type((name, value.type) for name, value in members))

    def map_items(self, items: Sql, layout: Layout, depth: int, convert: ItemConverter) -> Sql:
        raise DialectLimitError(f"{self.title} has no function that rebuilds the values inside this {layout.kind}")

    def add_column(self, table: str, column: ColumnDefinition) -> str:
        return f"ALTER TABLE {table} ADD {self.column_definition(column)}"

    def drop_column(self, table: str, name: str) -> str:
        return f"ALTER TABLE {table} DROP {self.quote(name)}"

    def rename_column(self, table: str, old: str, new: str) -> str:
        return f"ALTER TABLE {table} RENAME {self.quote(old)} TO {self.quote(new)}"

    def modify_column(self, table: str, old: ColumnDefinition, new: ColumnDefinition) -> Iterator[str]:
        if (old.type, old.nullable) != (new.type, new.nullable):
            yield f"ALTER TABLE {table} MODIFY {self.column_definition(new)}"

    def widen_column(self, table: str, old: ColumnDefinition, new: ColumnDefinition) -> Iterator[str]:
        return self.modify_column(table, old, new)  # Flink rewrites no row, so no value can be lost.

    def rename_members(self, table: str, name: str, old: Layout, new: Layout) -> Iterator[str]:
        old_column = ColumnDefinition(name, self.type(old), old.nullable)
        new_column = ColumnDefinition(name, self.type(new), new.nullable)
        return self.modify_column(table, old_column, new_column)
