"""Writing the reads of a projection as the SQL expressions of one engine."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import NamedTuple

from compatgate_rules.sql.dialects import DialectLimitError, Sql
from compatgate_rules.sql.layout import Layout
from compatgate_rules.sql.read_plan import CAST_TO_OLD, Conversion, FieldRead
from compatgate_rules.sql.table import SinkTable
from compatgate_rules.text.wording import show


class _Nesting(NamedTuple):
    """Where an expression stands inside the expression of its column."""

    records: tuple[Sql, ...] = ()
    """The new records around it, outermost first and without the row."""
    depth: int = 0

    def deeper(self) -> "_Nesting":
        return _Nesting(self.records, self.depth + 1)

    def inside(self, record: Sql) -> "_Nesting":
        return _Nesting((*self.records, record), self.depth + 1)


class SelectWriter:
    """A writer of the expressions of one SELECT. It collects the fields that the engine cannot express."""

    def __init__(self, table: SinkTable, column_names: Iterable[str]) -> None:
        """Choose an alias for the table that differs from all `column_names`, both the table's and the view's."""
        taken = {table.dialect.name_key(name.partition(".")[0]) for name in column_names}
        candidates = (f"t{number or ''}" for number in count())
        # Columns are always read through the alias, since the view may give one column the name of another.
        self.alias = next(alias for alias in candidates if alias not in taken)
        self.blocked: dict[str, str] = {}
        self._dialect = table.dialect
        self._policy_types = table.policy_types

    def column(self, read: FieldRead) -> str:
        return self._field_or_null(read, _Nesting()).text

    def _field_or_null(self, read: FieldRead, nesting: _Nesting) -> Sql:
        """Write a field's expression. If the engine cannot express it, block the field and go on with the others."""
        try:
            return self._field(read, nesting)
        except DialectLimitError as error:
            mapping = f"{{field: {show(read.path)}, expression: {{{self._dialect.name}: SQL}}}}"
            self.blocked[read.path] = f"{error}; say how to compute it with the mapping {mapping}"
            return Sql("NULL", "")

    def _field(self, read: FieldRead, nesting: _Nesting) -> Sql:
        dialect, mapping, conversion = self._dialect, read.mapping, read.conversion
        layout = read.layout.or_null(_may_be_null(read, nesting))
        cast = self._for_this_dialect(mapping.cast, "cast") if mapping and mapping.cast else None
        named_type = None if cast == CAST_TO_OLD else cast

        if mapping and mapping.expression:
            value = self._expression(mapping.expression, layout)
            if cast == CAST_TO_OLD:
                value = dialect.cast(value, value.type)
        elif conversion is None:
            value = dialect.literal(read.default, layout)
        elif not read.steps:
            value = self._record(conversion, nesting.deeper())
        else:
            value = dialect.reread(self._source(read, nesting, layout.nullable), conversion.stored_layout)
            if named_type is None:
                value = self._convert_field(read, conversion, value, nesting)

        if named_type is not None:
            is_nullable = layout.nullable or (conversion is not None and conversion.new.nullable)
            value = dialect.cast(value, dialect.nullable_type(named_type, is_nullable))
        is_only_a_default = conversion is None and not (mapping and mapping.expression)
        if read.default is not None and not is_only_a_default:
            value = self._coalesce(value, dialect.literal(read.default, layout))
        return value

    def _for_this_dialect(self, sql_by_dialect: Mapping[str, str], key: str) -> str:
        if self._dialect.name not in sql_by_dialect:
            raise DialectLimitError(f"its mapping has no {key} for {self._dialect.name}")
        return sql_by_dialect[self._dialect.name]

    def _expression(self, sql_by_dialect: Mapping[str, str], layout: Layout) -> Sql:
        text = self._for_this_dialect(sql_by_dialect, "expression").strip().removesuffix(";")
        # A comment at the end of the expression would swallow a parenthesis on the same line.
        return Sql(f"({text}\n)" if "--" in text else f"({text})", self._dialect.type(layout))

    def _coalesce(self, value: Sql, default: Sql) -> Sql:
        if default.type != value.type:
            default = self._dialect.cast(default, value.type)
        return Sql(f"COALESCE({value.text}, {default.text})", value.type)

    def _record(self, conversion: Conversion, nesting: _Nesting) -> Sql:
        members = [(member.name, self._field_or_null(member, nesting)) for member in conversion.members or ()]
        return self._dialect.record(members)

    def _source(self, read: FieldRead, nesting: _Nesting, may_be_null: bool) -> Sql:
        """Write the column or member that holds the new value."""
        value = nesting.records[read.scope - 1] if read.scope else None
        for step in read.steps:
            may_be_null = may_be_null or step.layout.nullable
            layout = step.layout.or_null(may_be_null)
            if value is None:
                value = Sql(f"{self.alias}.{self._dialect.quote(step.name)}", self._dialect.type(layout))
            else:
                value = self._dialect.member(value, step.name, layout)
        assert value, "the read has at least one step"
        return value

    def _convert_field(self, read: FieldRead, conversion: Conversion, value: Sql, nesting: _Nesting) -> Sql:
        """Convert a field's value. A column whose type the policy sets is cast only if a mapping asks for that."""
        column, may_be_null = read.steps[0].name, _may_be_null(read, nesting)
        if read.scope == 0 and column in self._policy_types:
            if len(read.steps) > 1 or (conversion.new.parts and not conversion.changes_nothing):
                raise DialectLimitError(f"the policy gives {show(column)} its own SQL type, so its members are unknown")
            if conversion.symbols:
                return self._old_symbols(conversion, self._dialect.cast(value, value.type))
            if not conversion.may_round:
                return value
            if conversion.cast:
                return self._dialect.cast(value, self._dialect.type(conversion.cast.or_null(may_be_null)))
        return self._convert(conversion, value, nesting, may_be_null=may_be_null)

    def _convert(self, conversion: Conversion, value: Sql, nesting: _Nesting, *, may_be_null: bool) -> Sql:
        if conversion.symbols:
            return self._old_symbols(conversion, value)
        if conversion.cast:
            return self._cast(conversion, value, conversion.cast.or_null(may_be_null or conversion.old.nullable))
        if conversion.changes_nothing:
            return value
        if conversion.item:
            return self._convert_items(conversion, conversion.item, value, nesting)
        record = self._record(conversion, nesting.inside(value))
        is_nullable = conversion.old.nullable or conversion.new.nullable
        return self._dialect.unless_null(value, record) if is_nullable else record

    def _old_symbols(self, conversion: Conversion, value: Sql) -> Sql:
        string = self._dialect.string
        cases = " ".join(f"WHEN {value.text} = {string(later)} THEN {string(old)}" for later, old in conversion.symbols)
        return Sql(f"CASE {cases} ELSE {value.text} END", value.type)

    def _convert_items(self, conversion: Conversion, item_conversion: Conversion, items: Sql, nesting: _Nesting) -> Sql:
        dialect = self._dialect
        if (target := conversion.lossless_cast) and dialect.is_native(target):
            return dialect.cast(items, dialect.type(target))

        def convert_item(item: Sql) -> Sql:
            return self._convert(item_conversion, item, nesting.deeper(), may_be_null=True)

        is_json = items.as_json is not None or not dialect.is_native(conversion.new)
        layout = conversion.stored_layout if is_json else conversion.new
        return dialect.map_items(items, layout, nesting.depth, convert_item)

    def _cast(self, conversion: Conversion, value: Sql, target: Layout) -> Sql:
        dialect = self._dialect
        if conversion.may_round:
            value = dialect.before_narrowing(value, conversion.new, target)
        elif not dialect.is_native(target) and dialect.is_native(conversion.new) and dialect.is_native(conversion.old):
            raise DialectLimitError(
                f"no decimal of {dialect.title} holds the values of both versions (`cast: old` accepts the loss)"
            )
        target_type = dialect.type(target)
        return value if value.type == target_type else dialect.cast(value, target_type)


def _may_be_null(read: FieldRead, nesting: _Nesting) -> bool:
    """Tell whether a value may be null even if its schema says that it is not.

    A member is null when its record is. A mapping may read a column that was added to an altered table, and such a
    column is null in the old rows.
    """
    mapping = read.mapping
    return nesting.depth > 0 or bool(mapping and (mapping.source or mapping.expression or mapping.cast))
