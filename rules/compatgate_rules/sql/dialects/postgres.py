"""The PostgreSQL dialect.

Records, maps and arrays of anything but scalars are JSONB, and the values in them are spelt as `to_jsonb` spells them.
"""

from collections.abc import Iterator
from types import MappingProxyType

from compatgate_rules.sql.dialects.base import Dialect, ItemConverter, NamedValues, Sql, truncate_time
from compatgate_rules.sql.layout import KINDS_WITH_TIME, UNSIGNED_64, Layout, SqlKind
from compatgate_rules.sql.messages import PlanNote

_JSONB = "JSONB"
_NAME_BYTES = 63
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


class Postgres(Dialect):
    name = "postgres"
    title = "PostgreSQL"
    type_names = MappingProxyType(
        {
            SqlKind.TEXT: "TEXT",
            SqlKind.BINARY: "BYTEA",
            SqlKind.UUID: "UUID",
            SqlKind.BOOLEAN: "BOOLEAN",
            (SqlKind.INTEGER, 16): "SMALLINT",
            (SqlKind.INTEGER, 32): "INTEGER",
            SqlKind.INTEGER: "BIGINT",
            (SqlKind.INTEGER, UNSIGNED_64): "NUMERIC(20, 0)",
            (SqlKind.FLOAT, 32): "REAL",
            SqlKind.FLOAT: "DOUBLE PRECISION",
            SqlKind.DECIMAL: "NUMERIC({}, {})",
            SqlKind.DATE: "DATE",
            SqlKind.TIME: "TIME({})",
            SqlKind.LOCAL_TIMESTAMP: "TIMESTAMP({})",
            SqlKind.INSTANT: "TIMESTAMPTZ({})",
            SqlKind.JSON: _JSONB,
            SqlKind.ARRAY: "{}[]",
        }
    )
    max_precision = 1000
    max_second_digits = dict.fromkeys(KINDS_WITH_TIME, 6)
    # A cast that cannot succeed is the only way to raise an error in plain SQL.
    error_template = "CAST({text} AS {type})"
    binary_template = "decode('{}', 'hex')"

    def string(self, text: str) -> str:
        if "\\" not in text:
            return super().string(text)
        # The E'...' form means the same whatever the setting standard_conforming_strings is.
        return "E" + super().string(text.replace("\\", "\\\\"))

    def name_key(self, name: str) -> str:
        return name.encode()[:_NAME_BYTES].decode(errors="ignore")

    def refuses_name(self, name: str, *, is_column: bool) -> bool:
        return name in _SYSTEM_COLUMNS or super().refuses_name(name, is_column=is_column)

    def is_native(self, layout: Layout) -> bool:
        if layout.kind is SqlKind.ARRAY:
            return not layout.item.parts and layout.item.kind is not SqlKind.JSON
        return not layout.parts

    def type(self, layout: Layout) -> str:
        is_unlimited = layout.kind is SqlKind.DECIMAL and not (layout.size and super().is_native(layout))
        return "NUMERIC" if is_unlimited else super().type(layout)

    def limit_notes(self, path: str, layout: Layout) -> Iterator[PlanNote]:
        if self.name_key(path) != path:
            yield PlanNote(path, f"{self.title} cuts its name to {_NAME_BYTES} bytes: {self.name_key(path)}")
        yield from super().limit_notes(path, layout)

    def before_narrowing(self, value: Sql, source: Layout, target: Layout) -> Sql:
        if target.kind is source.kind is SqlKind.DECIMAL and not target.size and target.scale is not None:
            return Sql(f"round({value.text}, {target.scale})", "")
        return truncate_time(value, source, target)

    def literal(self, text: str | None, layout: Layout) -> Sql:
        if text is not None and layout.kind is SqlKind.INSTANT:
            text += "+00"
        is_array = text is not None and layout.kind is SqlKind.ARRAY and self.is_native(layout)
        return super().literal("{}" if is_array else text, layout)

    def member(self, record: Sql, name: str, layout: Layout) -> Sql:
        return self._from_json(f"({record.as_json or record.text} -> {self.string(name)})", layout)

    def reread(self, value: Sql, layout: Layout) -> Sql:
        return self._from_json(value.as_json, layout) if value.as_json else value

    def record(self, members: NamedValues) -> Sql:
        # jsonb_build_object would be shorter, but it takes at most fifty members and turns an absent one into a null.
        rows = ", ".join(f"({self.string(name)}, {_to_json(value)})" for name, value in members)
        present_members = f"FROM (VALUES {rows}) AS _m (_k, _v) WHERE _v IS NOT NULL"
        return Sql(f"(SELECT COALESCE(jsonb_object_agg(_k, _v), '{{}}') {present_members})", _JSONB)

    def replace_members(self, record: Sql, layout: Layout, members: NamedValues) -> Sql:
        """Replace the declared members, and keep any properties that the schema does not declare."""
        old_names = ", ".join(self.string(name) for name, _ in layout.parts)
        undeclared = f"({record.as_json or record.text} - ARRAY[{old_names}])"
        return Sql(f"({undeclared} || {self.record(members).text})", _JSONB)

    def map_items(self, items: Sql, layout: Layout, depth: int, convert: ItemConverter) -> Sql:
        row = f"_e{depth}"
        if self.is_native(layout):
            item = convert(Sql(f"{row}._v", self.type(layout.item)))
            rows = f"unnest({items.text}) WITH ORDINALITY AS {row} (_v, _n) ORDER BY {row}._n"
            return self.unless_null(items, Sql(f"ARRAY(SELECT {item.text} FROM {rows})", f"{item.type}[]"))
        value = _to_json(convert(self._from_json(f"{row}._v", layout.item)))
        if layout.kind is SqlKind.ARRAY:
            aggregate = f"COALESCE(jsonb_agg({value} ORDER BY {row}._n), '[]')"
            rows = f"jsonb_array_elements({items.text}) WITH ORDINALITY AS {row} (_v, _n)"
        else:
            aggregate = f"COALESCE(jsonb_object_agg({row}._k, {value}), '{{}}')"
            rows = f"jsonb_each({items.text}) AS {row} (_k, _v)"
        return self.unless_null(items, Sql(f"(SELECT {aggregate} FROM {rows})", _JSONB))

    def unless_null(self, source: Sql, value: Sql) -> Sql:
        guarded = super().unless_null(source, value)
        if source.as_json is None:
            return guarded
        # Inside JSON, a null member stays a null and an absent member stays absent.
        as_json = f"CASE WHEN {source.text} IS NULL THEN {source.as_json} ELSE {_to_json(value)} END"
        return guarded._replace(as_json=as_json)

    def column_default(self, text: str, layout: Layout) -> str | None:
        is_array = layout.kind is SqlKind.ARRAY and self.is_native(layout)
        return super().column_default("{}" if is_array else text, layout)

    def rename_members(self, table: str, name: str, old: Layout, new: Layout) -> Iterator[str]:
        column = self.quote(name)
        renamed = self.with_members_renamed(Sql(f"t.{column}", _JSONB), old, new)
        yield f"UPDATE {table} AS t SET {column} = {renamed.text}"

    def _from_json(self, json: str, layout: Layout) -> Sql:
        """Read a JSONB expression as the SQL type of `layout`. JSON's null becomes NULL."""
        sql_type, non_null = self.type(layout), f"NULLIF({json}, 'null')"
        if sql_type == _JSONB:
            return Sql(non_null, sql_type, json)
        if layout.kind is SqlKind.ARRAY:
            texts = f"ARRAY(SELECT jsonb_array_elements_text({json}))"
            return Sql(f"CASE WHEN {non_null} IS NOT NULL THEN CAST({texts} AS {sql_type}) END", sql_type, json)
        return Sql(f"CAST({json} #>> '{{}}' AS {sql_type})", sql_type, json)


def _to_json(value: Sql) -> str:
    return value.as_json or f"COALESCE(to_jsonb(CAST({value.text} AS {value.type})), 'null')"
