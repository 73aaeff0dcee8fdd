"""Finding the columns of one table that holds the rows of both an old and a new version.

Invariant: every old value keeps a place, and every new value gets one. Where no type holds both, or where the meaning
changed, the old values move aside under another name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from compatgate_rules.compare.pairing import suspected_renames
from compatgate_rules.model.paths import is_within, join
from compatgate_rules.model.types import Field, Object, Type
from compatgate_rules.sql.conversions import common_layout
from compatgate_rules.sql.dialects import Dialect
from compatgate_rules.sql.layout import Layout, Layouts, SqlKind, item_of, record_of
from compatgate_rules.sql.matching import explain_new_number, successors
from compatgate_rules.sql.meanings import Meanings
from compatgate_rules.sql.messages import PlanNote, describe_both
from compatgate_rules.sql.stored_json import StoredJsonCheck, ValueChange
from compatgate_rules.sql.symbols import describe_renames, renamed_symbols
from compatgate_rules.sql.table import SinkTable
from compatgate_rules.text.wording import show

_ANY_NUMBER = Layout(SqlKind.DECIMAL, nullable=True)
"""The layout that an earlier step gave a column which has held both long integers and floats."""


class StoredColumn(NamedTuple):
    """A column or a member as the table has it before it is altered."""

    name: str
    layout: Layout
    renamed_layout: Layout
    """The same layout, with its members under their new names."""


@dataclass(frozen=True, slots=True)
class MergedColumn:
    """A column of the altered table, or a member inside one."""

    name: str
    layout: Layout
    """The layout that holds the values of both old and new rows."""
    stored: StoredColumn | None = None
    """The column whose values it keeps, or None if it is added."""
    new_field: Field | None = None
    """The field that fills it in new rows, or None if it holds only old values."""
    new_layout: Layout | None = None
    """The layout that it would have in a table made for the new version alone. Only `TableMerge` sets it."""
    replaces_values: bool = False
    """Whether it is added although old rows had a value for it, which stays in another column."""


class MergeContext(NamedTuple):
    """Where the merge is in the two versions."""

    meanings: Meanings
    old_path: str = ""
    new_path: str = ""

    def enter(self, old: Field, new: Field) -> "MergeContext":
        meanings = self.meanings.within(old, new)
        return MergeContext(meanings, join(self.old_path, old.name), join(self.new_path, new.name))


class _MergedLayouts(NamedTuple):
    renamed: Layout
    """The stored layout, with its members under their new names."""
    merged: Layout


class TableMerge:
    """One step of a table's history, from one version to the next. It collects notes as it goes."""

    def __init__(self, table: SinkTable, layouts: Layouts, renames: Mapping[str, str]) -> None:
        """Prepare a step in which the policy's mappings rename each old path in `renames` to its new path."""
        self.notes: list[PlanNote] = []
        self._dialect = table.dialect
        self._policy_types = table.policy_types
        self._layouts = layouts
        self._renames = renames
        self._json_check = StoredJsonCheck()

    def merge_fields(
        self, old: Object, new: Object, stored: Mapping[str, Layout], context: MergeContext
    ) -> list[MergedColumn]:
        """Return columns for the new fields in their order, followed by those that hold only old values.

        `stored` is what the table has. Earlier steps may have left it more columns than `old` has, and wider ones.
        """
        old_fields = {new_field: old_field for old_field, new_field in self._pair_fields(old, new, context).items()}
        columns = []
        for field in new.fields:
            new_layout = self._layouts.of_field(new, field)
            column = None
            if old_field := old_fields.get(field):
                column = self._continue_column(old_field, field, stored[old_field.name], new_layout, context)
            if column is None:  # The column is added, so it is null in the old rows.
                replaces_values = old_field is not None or field.name in old.by_name
                column = MergedColumn(field.name, new_layout.or_null(), None, field, new_layout, replaces_values)
            columns.append(column)
        return columns + self._leftover_columns(stored, columns, context)

    def _leftover_columns(
        self, stored: Mapping[str, Layout], new_columns: Sequence[MergedColumn], context: MergeContext
    ) -> list[MergedColumn]:
        """Keep the stored columns that no new field fills. One whose name a new field needs gets another."""
        name_key = self._dialect.name_key
        still_filled = {column.stored.name for column in new_columns if column.stored}
        needed = {name_key(column.name) for column in new_columns}
        taken = needed | {name_key(name) for name in stored}
        leftovers = []
        for old_name, layout in stored.items():
            if old_name in still_filled:
                continue
            name = old_name
            if name_key(old_name) in needed:
                name = claim_spare_name(old_name, taken, self._dialect)
                self._note(join(context.old_path, old_name), f"the old rows' values move to {show(name)}")
            leftovers.append(MergedColumn(name, layout.or_null(), StoredColumn(old_name, layout, layout)))
        return leftovers

    def _pair_fields(self, old: Object, new: Object, context: MergeContext) -> dict[Field, Field]:
        """Map each old field to the new one that gets its values, by the schema and then by the policy's renames."""
        new_fields = successors(old, new)
        paired = set(new_fields.values())
        added = {join(context.new_path, field.name): field for field in new.fields if field not in paired}
        targets = {
            field: target for field in old.fields if (target := self._renames.get(join(context.old_path, field.name)))
        }
        claimed_paths = set(targets.values())
        # A field that the new version still has is renamed only if another field takes its name.
        pending = {
            field: target
            for field, target in targets.items()
            if field not in new_fields or join(context.new_path, new_fields[field].name) in claimed_paths
        }
        # Each rename may free the name that another rename is waiting for.
        while field := next((field for field, target in pending.items() if target in added), None):
            if freed := new_fields.get(field):
                added[join(context.new_path, freed.name)] = freed
            target = pending.pop(field)
            new_fields[field] = added.pop(target)
            self._note(join(context.old_path, field.name), f"a view in the policy says that it became {show(target)}")

        self._note_renames_not_applied(old, new_fields, context)
        removed = [field for field in old.fields if field not in new_fields and field not in targets]
        for field in removed:
            path = join(context.old_path, field.name)
            if reason := explain_new_number(field, new, path, context.new_path):
                self._note(path, f"{reason} in a view, and the values stay with it")
        for old_field, new_field in suspected_renames(removed, list(added.values())):
            self._note(
                join(context.old_path, old_field.name),
                f"it may have been renamed to {show(new_field.name)}; "
                "if so, give the new field an alias, or map it in a view, and the values move with it",
            )
        return new_fields

    def _note_renames_not_applied(self, old: Object, new_fields: Mapping[Field, Field], context: MergeContext) -> None:
        advice = "no values move, so fill that field in for the old rows"
        for field in old.fields:
            path, new_field = join(context.old_path, field.name), new_fields.get(field)
            if new_field is None:
                for mapped_path, target in self._renames.items():
                    if is_within(mapped_path, path):
                        self._note(mapped_path, f"a view reads it from {show(target)}; {advice}")
            elif self._renames.get(path) not in (None, join(context.new_path, new_field.name)):
                reason = f"a view reads it from {show(self._renames[path])}, but it is still there"
                self._note(path, f"{reason}; {advice}, or rename it by an id or an alias")

    def _continue_column(
        self, old_field: Field, new_field: Field, stored: Layout, new_layout: Layout, context: MergeContext
    ) -> MergedColumn | None:
        """Make the stored column of `old_field` take the values of `new_field` too, unless no type holds both."""
        is_top_level = not context.new_path
        has_policy_type = is_top_level and any(field.name in self._policy_types for field in (old_field, new_field))
        context = context.enter(old_field, new_field)
        layouts: _MergedLayouts | None
        if has_policy_type and not context.meanings.within(old_field.type, new_field.type).change:
            # The policy decides the column's type, so there is nothing to widen.
            layouts = _MergedLayouts(stored, new_layout.or_null(stored.nullable))
        else:
            layouts = self._merge_layouts(old_field.type, new_field.type, stored, new_layout, context)
        if layouts is None:
            return None
        stored_column = StoredColumn(old_field.name, stored, layouts.renamed)
        return MergedColumn(new_field.name, layouts.merged, stored_column, new_field, new_layout)

    def _merge_layouts(
        self, old: Type, new: Type, stored: Layout, new_layout: Layout, context: MergeContext
    ) -> _MergedLayouts | None:
        """Find the layout that holds both the stored and the new values. If there is none, say so in a note."""
        context = context._replace(meanings=context.meanings.within(old, new))
        change = ValueChange(old, new, context.meanings, context.old_path)
        merged = new_layout.or_null(stored.nullable)
        is_same_kind = stored.kind is new_layout.kind
        if is_same_kind and stored.kind is SqlKind.JSON:
            if obstacle := self._json_check.first_obstacle(change):
                self._note(change.path, f"old rows keep their JSON as it is, although {obstacle}")
            return _MergedLayouts(stored, merged)
        if is_same_kind and (old_record := record_of(old)) and (new_record := record_of(new)):
            members = self.merge_fields(old_record, new_record, dict(stored.parts), context)
            merged_parts = tuple((member.name, member.layout) for member in members)
            return _MergedLayouts(_with_new_names(stored, members), replace(merged, parts=merged_parts))
        if is_same_kind and (old_item := item_of(old)) and (new_item := item_of(new)):
            key = common_layout(stored.key_layout, new_layout.key_layout)
            if key is None:
                keys = f"its keys changed from {stored.key_layout.kind} to {new_layout.key_layout.kind}"
                self._note(change.path, f"{keys}, so it starts empty; fill it in for the old rows")
                return None
            merged = replace(merged, key=key if new_layout.key else None)
            item = self._merge_layouts(old_item, new_item, stored.item, new_layout.item, context)
            return _MergedLayouts(stored.with_item(item.renamed), merged.with_item(item.merged)) if item else None
        if not change.meanings.change and (common := self._common_scalar(old, stored, new_layout)):
            if renames := renamed_symbols(old, new):
                self._note(change.path, f"{describe_renames(renames)}, and old rows keep the old name")
            return _MergedLayouts(stored, common)
        both_types = " and ".join(describe_both(old, new, stored, new_layout))
        no_type = f"no type of {self._dialect.title} holds both {both_types}"
        reason = change.meanings.change or no_type
        self._note(change.path, f"{reason}, so it starts empty; fill it in for the old rows")
        return None

    def _common_scalar(self, old: Type, stored: Layout, new_layout: Layout) -> Layout | None:
        common = common_layout(stored, new_layout)
        if common is None and stored.or_null() == _ANY_NUMBER and common_layout(self._layouts.of(old), new_layout):
            common = stored.or_null(new_layout.nullable)
        if common is None:
            return None
        # A column that the new version could have as a number must not fall back on text to keep the old values.
        falls_back_on_text = self._dialect.is_native(new_layout) and not self._dialect.is_native(common)
        return None if falls_back_on_text else common

    def _note(self, path: str, message: str) -> None:
        self.notes.append(PlanNote(path, message))


def claim_spare_name(name: str, taken: set[str], dialect: Dialect) -> str:
    """Return the first of `old_NAME`, `old2_NAME` and so on that is free, and add its key to `taken`.

    The mark is a prefix, because PostgreSQL would cut a suffix off a long name.
    """
    candidates = (f"old{number if number > 1 else ''}_{name}" for number in count(1))
    spare = next(candidate for candidate in candidates if dialect.name_key(candidate) not in taken)
    taken.add(dialect.name_key(spare))
    return spare


def _with_new_names(stored: Layout, members: Sequence[MergedColumn]) -> Layout:
    """Give the members of a stored record their new names, and keep their order and their types."""
    parts = {member.stored.name: (member.name, member.stored.renamed_layout) for member in members if member.stored}
    return replace(stored, parts=tuple(parts[name] for name, _ in stored.parts))
