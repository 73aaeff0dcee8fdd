"""Writing the CREATE TABLE or ALTER TABLE statements that give a table its merged columns."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from compatgate_rules.sql.default_values import spell_field_default
from compatgate_rules.sql.dialects import ColumnDefinition, sql_comment
from compatgate_rules.sql.layout import COLLECTION_KINDS, KINDS_WITH_TIME, Layout, SqlKind
from compatgate_rules.sql.merge import MergedColumn, StoredColumn, claim_spare_name
from compatgate_rules.sql.table import SinkTable

TypeSource: TypeAlias = Literal["policy", "schema"]


class DdlStatement(NamedTuple):
    sql: str
    """The statement, without its semicolon."""
    reason: str = ""
    is_live: bool = True
    """False for a statement that could fail or lose data. Such a statement is printed as a comment."""


class StatementWriter:
    """A writer of the statements for one table."""

    def __init__(self, table: SinkTable) -> None:
        self._dialect = table.dialect
        self._policy_types = table.policy_types
        self._table_name = table.quoted_name

    def type_source(self, column: MergedColumn) -> TypeSource:
        return "policy" if self._policy_type(column) else "schema"

    def sql_type(self, column: MergedColumn, layout: Layout) -> str:
        """Return the SQL type that the column has with this layout. A type from the policy wins over the layout."""
        if policy_type := self._policy_type(column):
            return self._dialect.nullable_type(policy_type, layout.nullable)
        return self._dialect.type(layout)

    def create_table(self, columns: Sequence[MergedColumn]) -> DdlStatement:
        lines = []
        for column in columns:
            definition = self._dialect.column_definition(self._definition_with_default(column))
            comma = "" if column is columns[-1] else ","
            remark, doc = self._type_remark(column), _one_line_doc(column)
            lines.append(f"  {definition}{comma} {sql_comment(f'{remark}. {doc}' if doc else remark)}\n")
        return DdlStatement(f"CREATE TABLE {self._table_name} (\n{''.join(lines)}){self._dialect.table_suffix}")

    def alter_table(self, columns: Sequence[MergedColumn]) -> list[DdlStatement]:
        """Return the live statements, followed by those that would narrow the table to the new version alone."""
        statements = list(self._rename_columns(columns))
        for column in columns:
            if column.stored:
                statements += self._widen_column(column, column.stored)
            else:
                statements.append(self._add_column(column))
        for column in columns:
            statements += self._narrow_column(column)
        return statements

    def _rename_columns(self, columns: Sequence[MergedColumn]) -> Iterator[DdlStatement]:
        """Rename in an order that never gives two columns the same name. A swap goes through a third name."""
        name_key = self._dialect.name_key
        new_names = {column.stored.name: column.name for column in columns if column.stored}
        taken = {name_key(name) for name in new_names} | {name_key(column.name) for column in columns}
        pending = {old: new for old, new in new_names.items() if self._needs_rename(old, new)}
        while pending:
            occupied = {name_key(old) for old in pending}
            ready = [
                old for old, new in pending.items() if name_key(new) not in occupied or name_key(new) == name_key(old)
            ]
            for old in ready:
                yield self._rename_column(old, pending.pop(old))
            if not ready:
                old = next(iter(pending))
                spare = claim_spare_name(old, taken, self._dialect)
                pending[spare] = pending.pop(old)
                yield self._rename_column(old, spare)

    def _needs_rename(self, old: str, new: str) -> bool:
        """Tell whether to rename. There is no need if the engine would cut or fold the new name to the old one."""
        new_key = self._dialect.name_key(new)
        is_reduced_to_old = new_key != new and new_key == self._dialect.name_key(old)
        return old != new and not is_reduced_to_old

    def _rename_column(self, old: str, new: str) -> DdlStatement:
        return DdlStatement(self._dialect.rename_column(self._table_name, old, new), f"{old}: it was renamed to {new}")

    def _add_column(self, column: MergedColumn) -> DdlStatement:
        sql = self._dialect.add_column(self._table_name, self._definition_with_default(column))
        return DdlStatement(sql, self._reason(column, "it was added"))

    def _widen_column(self, column: MergedColumn, stored: StoredColumn) -> Iterator[DdlStatement]:
        """Make a stored column take the new rows too."""
        dialect = self._dialect
        if stored.layout != stored.renamed_layout:
            for sql in dialect.rename_members(self._table_name, column.name, stored.layout, stored.renamed_layout):
                yield DdlStatement(sql, self._reason(column, "its members are renamed"))
        before, after = self._definition(column, stored.renamed_layout), self._definition(column, column.layout)
        needs_guard = (
            before.type != after.type
            and dialect.is_native(column.layout)
            and _may_lose_silently(stored.renamed_layout, column.layout)
        )
        modify = dialect.widen_column if needs_guard else dialect.modify_column
        why = "it takes both versions' values" if column.new_field else "new rows have no value for it"
        for sql in modify(self._table_name, before, after):
            yield DdlStatement(sql, self._reason(column, why))

    def _narrow_column(self, column: MergedColumn) -> Iterator[DdlStatement]:
        """Make a column what the new version alone needs. These statements are never live."""
        if column.new_layout is None:
            sql = self._dialect.drop_column(self._table_name, column.name)
            yield DdlStatement(sql, f"{column.name}: the old rows' values would be lost", is_live=False)
            return
        merged, narrowed = self._definition(column, column.layout), self._definition(column, column.new_layout)
        risks = []
        if self.sql_type(column, column.layout.or_null()) != self.sql_type(column, column.new_layout.or_null()):
            risks.append("may not fit the new version's own type")
        if merged.nullable and not narrowed.nullable:
            risks.append("may be null")
        for sql in self._dialect.modify_column(self._table_name, merged, narrowed):
            yield DdlStatement(sql, self._reason(column, f"old rows {' or '.join(risks)}"), is_live=False)

    def _definition(self, column: MergedColumn, layout: Layout) -> ColumnDefinition:
        return ColumnDefinition(column.name, self.sql_type(column, layout), layout.nullable)

    def _definition_with_default(self, column: MergedColumn) -> ColumnDefinition:
        definition = self._definition(column, column.layout)
        if column.new_field is None or not self._dialect.has_column_defaults or self._policy_type(column):
            return definition
        if column.replaces_values and column.new_field.is_default_when_unset:
            return definition  # A default would fill the old rows with zeros that they never had.
        default = spell_field_default(column.new_field, column.layout)
        if default is None:
            return definition
        return definition._replace(default=self._dialect.column_default(default, column.layout))

    def _policy_type(self, column: MergedColumn) -> str | None:
        """Return the type that the policy gives the column under its new name, or else under its stored name."""
        if column.new_field and column.name in self._policy_types:
            return self._policy_types[column.name]
        return self._policy_types.get(column.stored.name) if column.stored else None

    def _type_remark(self, column: MergedColumn) -> str:
        return f"type from {self.type_source(column)}"

    def _reason(self, column: MergedColumn, why: str) -> str:
        return f"{column.name}: {why}; {self._type_remark(column)}"


def _one_line_doc(column: MergedColumn) -> str:
    field = column.new_field
    return " ".join((field.annotations.doc or field.type.annotations.doc).split()) if field else ""


def _may_lose_silently(old: Layout, new: Layout) -> bool:
    """Tell whether a cast could round a value, or drop a member of it, without raising an error."""
    if old.kind in COLLECTION_KINDS:
        return _may_lose_silently(old.item, new.item)
    is_integer_to_float = old.kind is SqlKind.INTEGER and new.kind is SqlKind.FLOAT
    return old.kind in (SqlKind.DECIMAL, SqlKind.RECORD, *KINDS_WITH_TIME) or is_integer_to_float
