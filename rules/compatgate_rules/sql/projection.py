"""Deciding how each field of an old version is served from a new version, for any engine.

This module compares two versions only. `across_versions` adds what the versions in between show.

Invariants: nothing is lost or guessed unless a mapping asks for it. The work is bounded, and a field that the budget
does not reach is blocked.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from compatgate_rules.compare.pairing import suspected_renames
from compatgate_rules.model.describe import describe_type
from compatgate_rules.model.paths import join
from compatgate_rules.model.types import Field, Object, Type
from compatgate_rules.policy.file import MappingSection
from compatgate_rules.sql.default_values import NULL, spell_default, spell_field_default
from compatgate_rules.sql.layout import Layout, Layouts, SqlKind, item_of, record_of
from compatgate_rules.sql.matching import FieldChain, explain_new_number, find_chain, successors
from compatgate_rules.sql.meanings import Meanings
from compatgate_rules.sql.messages import TOO_MANY_DIFFERENCES, PlanNote, ask_for_expression, cannot_be_a_table
from compatgate_rules.sql.read_plan import CAST_TO_OLD, Conversion, FieldRead, ReadStep, paths_above, source_paths
from compatgate_rules.sql.scalar_casts import plan_scalar_cast
from compatgate_rules.sql.stored_json import StoredJsonCheck, ValueChange
from compatgate_rules.text.wording import show, suggestion

_MAX_FIELDS = 25_000


@dataclass(frozen=True)
class Projection:
    """The reads that serve an old version's columns from a new version."""

    columns: tuple[FieldRead, ...]
    blocked: Mapping[str, str]
    """The old paths that cannot be served, each with the reason and the fix.

    Every path below a blocked one is blocked too, and "" stands for the whole version. A faulty mapping is listed
    under its `field`.
    """
    notes: Sequence[PlanNote] = ()

    @cached_property
    def sources(self) -> Mapping[str, tuple[str, ...]]:
        """The new paths from which each old path is read, for the old paths that are served in full.

        Inside a recursive or a very large value, a path that is not listed is served like the nearest one above it.
        """
        return source_paths(self.columns, self.blocked)


def project(
    old: Type,
    new: Type,
    mappings: Sequence[MappingSection] = (),
    removed: Mapping[str, str] | None = None,
    symbols: Mapping[str, Mapping[str, str]] | None = None,
) -> Projection:
    """Plan the reads that serve `old` from `new`.

    `removed` holds old paths that must not be paired with any new field, each with the reason to give if no mapping
    serves it. `symbols` has, for the old path of an enum, the old name of each symbol that was renamed since.
    """
    old_record, new_record = record_of(old), record_of(new)
    if old_record is None or new_record is None:
        return Projection((), {"": cannot_be_a_table("the old version" if old_record is None else "the new version")})
    planner = _ReadPlanner(Layouts(old, new), mappings, removed or {}, symbols or {})
    columns = planner.read_members(old_record, new_record, _ReadContext("", "", (), Meanings().within(old, new)))
    planner.block_unusable_mappings(mappings, old_record)
    return Projection(columns, dict(sorted(planner.blocked.items())), tuple(planner.notes))


class _NewRecord(NamedTuple):
    path: str
    record: Object


class _ReadContext(NamedTuple):
    """Where the planner is in the two versions."""

    old_path: str
    new_path: str
    scopes: tuple[_NewRecord, ...]
    """The new records around this point, outermost first. A mapping's `from` can start at any of them."""
    meanings: Meanings
    has_cast: bool = False
    """True if the mapping of this field, or of a field above it, has a `cast`."""

    def within(self, old: Field | Type, new: Field | Type) -> "_ReadContext":
        return self._replace(meanings=self.meanings.within(old, new))


class _SourceField(NamedTuple):
    """The new field that an old one is read from."""

    scope: int
    """The index in `_ReadContext.scopes` of the record at which `chain` starts."""
    chain: FieldChain


class _ReadPlanner:
    """One walk over two versions. It collects the blocked paths and the notes as it goes."""

    def __init__(
        self,
        layouts: Layouts,
        mappings: Sequence[MappingSection],
        removed: Mapping[str, str],
        symbols: Mapping[str, Mapping[str, str]],
    ) -> None:
        self.blocked: dict[str, str] = {}
        self.notes: list[PlanNote] = []
        self._layouts = layouts
        self._mappings = {mapping.field: mapping for mapping in mappings}
        self._removed = removed
        self._symbols = symbols
        # A record with a mapped or a removed member is read member by member, even if it looks unchanged.
        self._must_enter = paths_above([*self._mappings, *removed, *symbols])
        self._used_mappings: set[str] = set()
        self._json_check = StoredJsonCheck()
        self._fields_walked = 0

    def read_members(self, old: Object, new: Object | None, context: _ReadContext) -> tuple[FieldRead, ...]:
        """Plan a read for each field of `old` that can be served. `new` is None if the record itself is gone."""
        new_fields: dict[Field, Field] = {}
        likely_new_paths: dict[Field, str] = {}
        if new:
            new_fields = successors(old, new)
            likely_new_paths = _likely_new_paths(old, _NewRecord(context.new_path, new), new_fields)
            context = context._replace(scopes=(*context.scopes, _NewRecord(context.new_path, new)))
        reads = []
        for field in old.fields:
            unplanned = FieldRead(field, join(context.old_path, field.name), self._layouts.of_field(old, field))
            why_unpaired = ""
            if field not in new_fields:
                new_number = explain_new_number(field, new, unplanned.path, context.new_path) if new else None
                why_unpaired = new_number or _explain_removal(unplanned.path, likely_new_paths.get(field))
            if read := self._read_field(unplanned, new_fields.get(field), why_unpaired, context):
                reads.append(read)
        return tuple(reads)

    def block_unusable_mappings(self, mappings: Sequence[MappingSection], old: Object) -> None:
        """Block the mappings that share a field, and those that the walk did not come across."""
        for path, count in Counter(mapping.field for mapping in mappings).items():
            if count > 1:
                self.blocked[path] = "it has several mappings; keep one"
            elif path in self._used_mappings:
                continue
            elif find_chain(old, path, through_items=True):
                self.blocked[path] = (
                    "its mapping cannot apply, since a field above it is not read member by member; map that field"
                )
            else:
                hint = suggestion(path, old.by_name) or "; correct or remove the mapping"
                self.blocked[path] = f"a mapping names it, but the old version has no such column or member{hint}"

    def _read_field(
        self, read: FieldRead, new_field: Field | None, why_unpaired: str, context: _ReadContext
    ) -> FieldRead | None:
        """Complete the read of one old field, or block the field. A mapping wins over the pairing."""
        path = read.path
        source = None
        if new_field and path not in self._removed:
            source = _SourceField(len(context.scopes) - 1, (new_field,))
        if mapping := self._mappings.get(path):
            self._used_mappings.add(path)
            read = replace(read, mapping=mapping, default=self._spell_default(mapping, read))
            if mapping.expression:
                return read
            if mapping.source:
                source = self._find_source(mapping.source, path, context.scopes)
                if source is None:
                    return None
            if mapping.cast:
                context = context._replace(has_cast=True)
        if source:
            return self._read_from(source, read, context)
        if mapping and mapping.default is not None:
            return read
        if not mapping and path in self._must_enter and read.layout.kind is SqlKind.RECORD:
            # The record is gone, but mappings may still serve its members from elsewhere.
            members = self.read_members(_as_record(read.field.type), None, context._replace(old_path=path))
            return replace(read, conversion=Conversion(read.layout, read.layout, members=members))
        self.blocked[path] = self._removed.get(path) or why_unpaired
        return None

    def _read_from(self, source: _SourceField, read: FieldRead, context: _ReadContext) -> FieldRead:
        source_path, record = context.scopes[source.scope]
        steps = []
        for field in source.chain:
            steps.append(ReadStep(field.name, self._layouts.of_field(record, field)))
            source_path = join(source_path, field.name)
            record = record_of(field.type) or record
        read = replace(read, source_path=source_path, scope=source.scope, steps=tuple(steps))

        old_field, new_field = read.field, source.chain[-1]
        new_layout = steps[-1].layout.or_null(any(step.layout.nullable for step in steps))
        context = context._replace(old_path=read.path, new_path=source_path).within(old_field, new_field)
        if read.mapping and read.mapping.cast and CAST_TO_OLD not in read.mapping.cast.values():
            # The policy names an SQL type, so the engine converts the value. No cast converts a unit, though.
            if meaning_change := context.meanings.within(old_field.type, new_field.type).change:
                self._block(read.path, meaning_change)
            return replace(read, conversion=Conversion(read.layout, new_layout))
        if old_field.is_default_when_unset and new_layout.nullable and not (read.mapping and read.mapping.default):
            read = replace(read, default=spell_field_default(old_field, read.layout))
        elif new_field.is_default_when_unset and old_field.type.nullable:
            self.notes.append(PlanNote(read.path, "where it is unset, it is now zero or empty, and not null"))
        old_layout = read.layout.or_null(read.default is not None)  # The default replaces any null.
        conversion = self._convert(old_field.type, new_field.type, Conversion(old_layout, new_layout), context)
        return replace(read, conversion=conversion)

    def _convert(self, old: Type, new: Type, conversion: Conversion, context: _ReadContext) -> Conversion:
        """Complete a conversion that so far holds only the two layouts."""
        context = context.within(old, new)
        old_layout, new_layout = conversion.old, conversion.new
        if new_layout.nullable and not old_layout.nullable:
            self.notes.append(PlanNote(context.old_path, "it may now be null"))
        if self._is_unchanged(old, new, old_layout, context):
            return conversion
        change = ValueChange(old, new, context.meanings, context.old_path)
        if old_layout.kind is new_layout.kind is SqlKind.RECORD:
            return self._convert_record(change, conversion, context)
        if old_layout.kind is new_layout.kind is SqlKind.JSON:
            self._check_json(change, has_cast=context.has_cast)
            return conversion
        if old_layout.kind is new_layout.kind and (old_item := item_of(old)) and (new_item := item_of(new)):
            self._check_keys(change, conversion)
            item = self._convert(old_item, new_item, Conversion(old_layout.item, new_layout.item), context)
            return replace(conversion, item=item)
        if symbols := self._symbols.get(change.path):
            conversion = replace(conversion, symbols=tuple(symbols.items()))
        cast = plan_scalar_cast(change, conversion, context.new_path, is_requested=context.has_cast)
        if cast.blocked_because:
            self.blocked[change.path] = cast.blocked_because
        if cast.note:
            self.notes.append(PlanNote(change.path, cast.note))
        return replace(conversion, cast=cast.target, may_round=context.has_cast)

    def _is_unchanged(self, old: Type, new: Type, old_layout: Layout, context: _ReadContext) -> bool:
        if self._layouts.has_field_ids and old_layout.parts:
            # The structure hash leaves out stable ids, but a record whose fields swap ids must still be walked.
            is_same = old.full_hash == new.full_hash
        else:
            is_same = old.structure_hash == new.structure_hash
        needs_work = context.old_path in self._must_enter or context.old_path in self._symbols
        return is_same and not context.meanings.change and not needs_work

    def _check_keys(self, change: ValueChange, conversion: Conversion) -> None:
        old, new = conversion.old.key_layout, conversion.new.key_layout
        if old.kind is not new.kind:
            self._block(change.path, f"its keys changed from {old.kind} to {new.kind}")
        elif old != new:
            self.notes.append(PlanNote(change.path, "its keys have another width, and are served as they are"))

    def _convert_record(self, change: ValueChange, conversion: Conversion, context: _ReadContext) -> Conversion:
        self._fields_walked += len(conversion.old.parts) + len(conversion.new.parts)
        if self._fields_walked <= _MAX_FIELDS:
            members = self.read_members(_as_record(change.old), _as_record(change.new), context)
            return replace(conversion, members=members)
        if change.old.structure_hash != change.new.structure_hash or change.meanings.change:
            self._block(change.path, TOO_MANY_DIFFERENCES)
        return conversion

    def _check_json(self, change: ValueChange, *, has_cast: bool) -> None:
        obstacle = self._json_check.first_obstacle(change)
        if obstacle and (change.meanings.change or not has_cast):
            self._block(change.path, f"it is stored as JSON, which a view does not rewrite, and {obstacle}")
        else:
            what_changed = obstacle or "its contents changed"
            self.notes.append(PlanNote(change.path, f"{what_changed}; it is served as the JSON that is stored"))

    def _find_source(self, source_path: str, path: str, scopes: Sequence[_NewRecord]) -> _SourceField | None:
        """Find the field that a mapping's `from` names, or block the mapped field.

        The `from` may enter only those arrays and maps from which the mapped field itself is read.
        """
        for index, scope in reversed(list(enumerate(scopes))):
            prefix = f"{scope.path}." if scope.path else ""
            if not source_path.startswith(prefix):
                continue
            chain = find_chain(scope.record, source_path.removeprefix(prefix), through_items=False)
            is_inside_json = len(chain) > 1 and not self._layouts.of(chain[0].type).parts
            if chain and not is_inside_json:
                return _SourceField(index, chain)
        root, mapping_reads = scopes[0].record, f"its mapping reads {show(source_path)}"
        if find_chain(root, source_path, through_items=True):
            self._block(path, f"{mapping_reads}, which is inside an array, a map or JSON")
        else:
            hint = suggestion(source_path, root.by_name) or "; correct the mapping's `from`"
            self.blocked[path] = f"{mapping_reads}, but the new version has no such field{hint}"
        return None

    def _spell_default(self, mapping: MappingSection, read: FieldRead) -> str | None:
        if mapping.default is None:
            return None
        if mapping.default == NULL:
            if not read.layout.nullable:
                self.notes.append(PlanNote(read.path, "its default is NULL, which the old version did not allow"))
            return None
        spelling = spell_default(mapping.default, read.field.type, read.layout)
        if spelling is None:
            self.blocked[read.path] = (
                f"the default {show(mapping.default)} cannot be read as {describe_type(read.field.type)}; "
                "correct it, or give an expression"
            )
        return spelling

    def _block(self, path: str, reason: str) -> None:
        self.blocked[path] = ask_for_expression(reason, path)


def _as_record(type_: Type) -> Object:
    record = record_of(type_)
    assert record, "only a record has the layout of a record"
    return record


def _likely_new_paths(old: Object, new: _NewRecord, new_fields: Mapping[Field, Field]) -> dict[Field, str]:
    """Map each removed field that looks renamed to the path of the field that it may have become."""
    paired = set(new_fields.values())
    removed = [field for field in old.fields if field not in new_fields]
    added = [field for field in new.record.fields if field not in paired]
    return {old_field: join(new.path, new_field.name) for old_field, new_field in suspected_renames(removed, added)}


def _explain_removal(path: str, likely_new_path: str | None) -> str:
    if likely_new_path:
        mapping = f"{{field: {show(path)}, from: {show(likely_new_path)}}}"
        return f"it was removed, or renamed to {show(likely_new_path)}; if it was renamed, write the mapping {mapping}"
    mapping = f'{{field: {show(path)}, default: "null"}}'
    return f"it was removed; write a mapping with `from`, `expression` or `default`, such as {mapping}"
