"""The DuckDB dialect."""

from collections.abc import Iterator
from types import MappingProxyType

from compatgate_rules.sql.dialects.base import Dialect, ItemConverter, NamedValues, Sql, truncate_time
from compatgate_rules.sql.layout import UNSIGNED_64, Layout, SqlKind


class DuckDB(Dialect):
    name = "duckdb"
    title = "DuckDB"
    type_names = MappingProxyType(
        {
            SqlKind.TEXT: "VARCHAR",
            SqlKind.BINARY: "BLOB",
            SqlKind.UUID: "UUID",
            SqlKind.BOOLEAN: "BOOLEAN",
            (SqlKind.INTEGER, 16): "SMALLINT",
            (SqlKind.INTEGER, 32): "INTEGER",
            SqlKind.INTEGER: "BIGINT",
            (SqlKind.INTEGER, UNSIGNED_64): "DECIMAL(20, 0)",
            (SqlKind.FLOAT, 32): "FLOAT",
            SqlKind.FLOAT: "DOUBLE",
            SqlKind.DECIMAL: "DECIMAL({}, {})",
            SqlKind.DATE: "DATE",
            SqlKind.TIME: "TIME",
            (SqlKind.LOCAL_TIMESTAMP, 9): "TIMESTAMP_NS",
            SqlKind.LOCAL_TIMESTAMP: "TIMESTAMP",
            SqlKind.INSTANT: "TIMESTAMPTZ",
            SqlKind.JSON: "JSON",
            SqlKind.ARRAY: "{}[]",
            SqlKind.MAP: "MAP({key}, {})",
        }
    )
    max_second_digits = MappingProxyType({SqlKind.TIME: 6, SqlKind.INSTANT: 6})
    record_template = "STRUCT({})"
    error_template = "error({text})"
    binary_template = "from_hex('{}')"

    def name_key(self, name: str) -> str:
        # DuckDB ignores the case of ASCII letters, even in quoted names, but not that of other letters.
        return name.encode().lower().decode()

    def before_narrowing(self, value: Sql, source: Layout, target: Layout) -> Sql:
        return truncate_time(value, source, target)

    def literal(self, text: str | None, layout: Layout) -> Sql:
        if text and layout.kind is SqlKind.INSTANT:
            text += "+00"
        return super().literal(text, layout)

    def member(self, record: Sql, name: str, layout: Layout) -> Sql:
        return Sql(f"{record.text}[{self.string(name)}]", self.type(layout))

    def record(self, members: NamedValues) -> Sql:
        packed = ", ".join(f"{self.quote(name)} := {value.text}" for name, value in members)
        return Sql(f"struct_pack({packed})", self.record_type((name, value.type) for name, value in members))

    def map_items(self, items: Sql, layout: Layout, depth: int, convert: ItemConverter) -> Sql:
        variable, is_array = f"_e{depth}", layout.kind is SqlKind.ARRAY
        item = convert(Sql(variable if is_array else f"{variable}['value']", self.type(layout.item)))
        sql_type = self.collection_type(layout, item.type)
        if is_array:
            return Sql(f"list_transform({items.text}, lambda {variable}: {item.text})", sql_type)
        entry = f"struct_pack(key := {variable}['key'], value := {item.text})"
        entries = f"list_transform(map_entries({items.text}), lambda {variable}: {entry})"
        return Sql(f"map_from_entries({entries})", sql_type)

    def rename_members(self, table: str, name: str, old: Layout, new: Layout) -> Iterator[str]:
        value = self.with_members_renamed(Sql(self.quote(name), self.type(old)), old, new)
        checked = self.fail_unless_fits(name, self.type(old), value)
        yield f"ALTER TABLE {table} ALTER COLUMN {self.quote(name)} TYPE {self.type(new)} USING {checked}"
