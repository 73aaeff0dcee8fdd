"""Serving an old version's fields after all the versions that came since.

Comparing only the first and the last version pairs the wrong fields when a name is reused, and it misses a unit that
was stated in between and then changed. So each field is followed through every version first. What that shows is
handed to `project`, which compares the two ends, as additional mappings and removed paths.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from compatgate_rules.model.paths import fields_at
from compatgate_rules.model.types import KeyValues, Type
from compatgate_rules.policy.file import MappingSection
from compatgate_rules.sql.expressions import stale_expressions
from compatgate_rules.sql.field_history import FieldHistory, FieldInVersion
from compatgate_rules.sql.layout import Layouts, SqlKind, fields_of, innermost, record_of
from compatgate_rules.sql.matching import find_chain
from compatgate_rules.sql.meanings import Meanings
from compatgate_rules.sql.messages import TOO_MANY_DIFFERENCES, ask_for_expression
from compatgate_rules.sql.projection import Projection, project
from compatgate_rules.sql.read_plan import CAST_TO_OLD
from compatgate_rules.sql.stored_json import StoredJsonCheck, ValueChange
from compatgate_rules.sql.symbols import first_names
from compatgate_rules.text.globs import path_prefixes
from compatgate_rules.text.wording import show

_MAX_MEMBERS = 25_000

_Appearances: TypeAlias = Sequence[FieldInVersion]
"""One field as successive versions have it, oldest first."""


def project_along(
    versions: Sequence[Type], whole_range: Sequence[Type], mappings: Sequence[MappingSection]
) -> Projection:
    """Plan the reads that serve the first of `versions` from the last.

    `whole_range` holds all the versions that the view serves, since the mappings were written for all of them.
    """
    old, new = versions[0], versions[-1]
    # A mapping for a field that only other versions of the range have is not a mistake, so it is left out.
    mappings = [
        mapping
        for mapping in mappings
        if _has_field(old, mapping.field) or not any(_has_field(root, mapping.field) for root in whole_range)
    ]
    tracer = _FieldTracer(FieldHistory(versions), {mapping.field: mapping for mapping in mappings})
    tracer.trace_all()
    projection = project(old, new, _with_sources(mappings, tracer.moved), tracer.removed, tracer.symbols)
    blocked = {**dict(stale_expressions(mappings, versions)), **tracer.blocked, **projection.blocked}
    return replace(projection, blocked=dict(sorted(blocked.items())))


def _with_sources(mappings: Sequence[MappingSection], sources: Mapping[str, str]) -> list[MappingSection]:
    """Give each path in `sources` a `from`, in the mapping that it has or else in a new one."""
    completed = list(mappings)
    for path, source in sources.items():
        stated = next((mapping for mapping in completed if mapping.field == path), None)
        completed = [mapping for mapping in completed if mapping is not stated]
        base = stated or MappingSection.model_construct(field=path)
        completed.append(base.model_copy(update={"source": source}))
    return completed


class _FieldToTrace(NamedTuple):
    field: FieldInVersion
    """The field in the first version."""
    last_parent: FieldInVersion | None
    """The record around the field as the last version has it, or None if that record was removed."""
    read_whole_at: str | None = None
    """The path above the field that a view reads in one piece, as JSON or through a cast to an SQL type."""
    has_cast: bool = False
    """True if the mapping of a field above this one has a `cast`."""


class _FieldTracer:
    """A search for what the versions in between show, and the first and the last version do not."""

    def __init__(self, history: FieldHistory, mappings: Mapping[str, MappingSection]) -> None:
        self.blocked: dict[str, str] = {}
        self.moved: dict[str, str] = {}
        """The old paths that the two ends would pair wrongly, each with its true path in the last version."""
        self.removed: dict[str, str] = {}
        """The removed fields whose name or number a later field has, each with the reason and the fix."""
        self.symbols: dict[str, Mapping[str, str]] = {}
        """For each enum with renamed symbols, by its old path, the old name of each later name."""
        self._history = history
        self._mappings = mappings
        self._at_or_above_mapping = {prefix for path in mappings for prefix in path_prefixes(path)}
        self._entered: set[object] = set()
        self._layouts = Layouts(history.versions[0])

    def trace_all(self) -> None:
        """Trace the columns, and then their members level by level, for as long as the budget lasts."""
        queue = self._columns_to_trace()
        limit = len(queue) + _MAX_MEMBERS
        for task in queue:  # The queue grows during the loop.
            members = self._trace(task)
            if members and len(queue) + len(members) > limit:
                self._block(task.field.chain[0].name, TOO_MANY_DIFFERENCES)
            else:
                queue += members

    def _columns_to_trace(self) -> list[_FieldToTrace]:
        """Pick the columns that are mapped or that ever change, which keeps a wide schema with a long history quick."""
        versions = self._history.versions
        names = set(self._at_or_above_mapping)
        for old, new in (*pairwise(versions), (versions[0], versions[-1])):
            names.update(self._history.changed_columns(old, new))
        last_root = FieldInVersion(self._history.last, ())
        columns = [column for column in fields_of(versions[0]) if column.name in names]
        return [_FieldToTrace(FieldInVersion(0, (column,)), last_root) for column in columns]

    def _trace(self, task: _FieldToTrace) -> list[_FieldToTrace]:
        """Check one field, and return those of its members that must be traced too."""
        field, path = task.field, task.field.path
        mapping = self._mappings.get(path)
        if mapping and mapping.expression:
            return []
        appearances = self._appearances(field)
        last = appearances[-1] if appearances[-1].version == self._history.last else None
        if mapping and mapping.source:
            self._check_source_name(field, mapping.source)
        else:
            self._check_pairing(task, last)

        casts = set(mapping.cast.values()) if mapping and mapping.cast else set()
        has_cast = task.has_cast or bool(casts)
        record = record_of(innermost(field.type))
        if record is None:
            if last:
                self._check_leaf(task, appearances, has_cast=has_cast)
            return []
        must_enter = path in self._at_or_above_mapping or (last and self._is_worth_entering(task, appearances))
        is_recursion = any(record is record_of(innermost(outer.type)) for outer in field.chain[:-1])
        if not must_enter or is_recursion:
            return []
        is_read_whole = self._is_json(field) or bool(casts - {CAST_TO_OLD})
        read_whole_at = task.read_whole_at or (path if is_read_whole else None)
        return [_FieldToTrace(field.member(member), last, read_whole_at, has_cast) for member in record.fields]

    def _appearances(self, field: FieldInVersion) -> _Appearances:
        """Follow a field through the versions. The innermost `from`, on the field or above it, takes it along."""
        for depth in range(len(field.chain), 0, -1):
            mapping = self._mappings.get(FieldInVersion(0, field.chain[:depth]).path)
            if mapping and mapping.source:
                return self._appearances_through_mapping(field, depth, mapping.source)
        return self._history.since(field)

    def _appearances_through_mapping(self, field: FieldInVersion, depth: int, source_path: str) -> _Appearances:
        """Follow a field while a mapping moves the first `depth` fields of its chain to `source_path`."""
        history = self._history
        unmapped = history.since(field)
        handover = history.handover(FieldInVersion(0, field.chain[:depth]), source_path)
        if handover is None or handover.old_field.version >= len(unmapped):
            return [field]
        old_outer, new_outer = handover
        before_handover = unmapped[: old_outer.version + 1]
        inner_chain = history.pair_chain(before_handover[-1].chain[depth:], old_outer.type, new_outer.type)
        if inner_chain is None:
            return before_handover
        return before_handover + history.since(FieldInVersion(new_outer.version, new_outer.chain + inner_chain))

    def _check_pairing(self, task: _FieldToTrace, last: FieldInVersion | None) -> None:
        """Correct the pairing of the two ends if it differs from `last`, which is what the field really became."""
        path, paired = task.field.path, self._paired_by_the_two_ends(task)
        if paired == last:
            return
        if task.read_whole_at:
            if not task.has_cast:
                what_happened = "renamed" if last else "removed"
                self._block(task.read_whole_at, f"{path} was {what_happened} in a version in between")
        elif last:
            self.moved[path] = last.path
        elif paired:
            reused = "name" if not paired.chain[-1].id_is_encoded else "number"
            self.removed[path] = (
                f"it was removed, and a later field has its {reused}; if that is the same field, write the mapping "
                f"{{field: {show(path)}, from: {show(paired.path)}}}, and otherwise give an expression or a default"
            )

    def _paired_by_the_two_ends(self, task: _FieldToTrace) -> FieldInVersion | None:
        if task.last_parent is None:
            return None
        history, chain = self._history, task.field.chain
        first_parent = FieldInVersion(0, chain[:-1])
        paired = history.pair_chain(chain[-1:], history.type_of(first_parent), history.type_of(task.last_parent))
        return task.last_parent.member(paired[0]) if paired else None

    def _check_source_name(self, field: FieldInVersion, source_path: str) -> None:
        """Block a mapping that may have been written for an earlier field with the name that its `from` has."""
        history = self._history
        source = history.find(history.last, source_path)
        if source is None:
            return
        harmless = {earlier.version for earlier in history.back_to(source, 1) if earlier.path == source_path}
        if history.find(0, source_path):
            # The mapping cannot date from a version in which the mapped field still had its own name.
            harmless |= {later.version for later in history.since(field) if later.path == field.path}
        for version in range(history.last - 1, 0, -1):
            if version not in harmless and (other_field := history.find(version, source_path)):
                self.blocked[field.path] = self._explain_reused_source(other_field)
                return

    def _explain_reused_source(self, earlier_field: FieldInVersion) -> str:
        last = self._history.since(earlier_field)[-1]
        if last.version == self._history.last:
            what_happened = f"is now {show(last.path)}; write that name in `from`"
        else:
            what_happened = "was removed"
        return (
            f"its mapping reads {show(earlier_field.path)}, but the field that had this name {what_happened}; "
            "if you mean the field that has the name today, read it with an expression"
        )

    def _check_leaf(self, task: _FieldToTrace, appearances: _Appearances, *, has_cast: bool) -> None:
        """Check a field that is not a record. Block it if its meaning changed, or if its JSON cannot be served."""
        # A field that a mapping replaces may stay for a while beside its replacement, and state its unit only then.
        reason = self._meaning_change([*self._history.since(task.field), *appearances])
        if not reason and self._is_json(task.field):
            reason = self._json_obstacle(appearances, has_cast=has_cast)
        reason = reason or self._follow_symbols(task, appearances)
        if reason:
            self._block(task.read_whole_at or task.field.path, reason)

    def _follow_symbols(self, task: _FieldToTrace, appearances: _Appearances) -> str | None:
        """Record the later names of an enum's symbols, or say why the view cannot give them their old names."""
        path, symbols = task.field.path, first_names([innermost(appearance.type) for appearance in appearances])
        if symbols is None:
            return f"a symbol of {path} was renamed, and one of its names also stood for another symbol"
        if symbols and task.read_whole_at:
            return None if task.has_cast else f"a symbol of {path} was renamed inside a value that is read whole"
        if symbols:
            self.symbols[path] = symbols
        return None

    def _meaning_change(self, appearances: _Appearances) -> str | None:
        """Compare the last meaning with the first that is stated, which the field is taken to have always had."""
        meanings = [self._history.meaning_of(appearance) for appearance in appearances]
        first_stated: KeyValues = ()
        for meaning in meanings:
            known_keys = {key for key, _ in first_stated}
            first_stated += tuple((key, value) for key, value in meaning if key not in known_keys)
        return Meanings(tuple(sorted(first_stated)), meanings[-1]).change

    def _json_obstacle(self, appearances: _Appearances, *, has_cast: bool) -> str | None:
        """Compare each state of a JSON value with its first and its last state.

        No path leads into a union, so the fields inside one cannot be traced one by one.
        """
        path = appearances[0].path

        def is_relevant(inner_path: str) -> bool:
            # A cast allows a member to be renamed, so with a cast any path may be that of an old member.
            return has_cast or inner_path == path or bool(fields_at(self._history.versions[0], inner_path))

        states = [(innermost(appearance.type), self._history.meaning_of(appearance)) for appearance in appearances]
        first_type, first_meaning = states[0]
        last_type, last_meaning = states[-1]
        distinct_states = {(type_.full_hash, meaning): (type_, meaning) for type_, meaning in states[:-1]}
        for type_, meaning in distinct_states.values():
            check = StoredJsonCheck()
            to_last = ValueChange(type_, last_type, Meanings(meaning, last_meaning), path)
            if meaning_change := check.first_meaning_change(to_last, is_relevant):
                return meaning_change
            from_first = ValueChange(first_type, type_, Meanings(first_meaning, meaning), path)
            if not has_cast and (obstacle := check.first_obstacle(from_first)):
                return f"in a version in between, {obstacle}"
        return None

    def _is_worth_entering(self, task: _FieldToTrace, appearances: _Appearances) -> bool:
        """Tell whether a record ever changes, and remember that it was entered.

        Inside a value that is read in one piece, all uses of a shared type give the same answer, so one is entered.
        """
        states = tuple((appearance.type.full_hash, self._history.meaning_of(appearance)) for appearance in appearances)
        key = (task.read_whole_at or task.field.path, states)
        is_first_use = key not in self._entered
        self._entered.add(key)
        return is_first_use and len(set(states)) > 1

    def _is_json(self, field: FieldInVersion) -> bool:
        return self._layouts.of(innermost(field.type)).kind is SqlKind.JSON

    def _block(self, path: str, reason: str) -> None:
        self.blocked[path] = ask_for_expression(reason, path)


def _has_field(root: Type, path: str) -> bool:
    record = record_of(root)
    return record is not None and bool(find_chain(record, path, through_items=True))
