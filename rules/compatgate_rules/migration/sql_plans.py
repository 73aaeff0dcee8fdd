"""Planning a view or a sink table from a subject's history and policy.

This module chooses the versions and the mappings that a plan rests on. The package `sql` then writes the plan.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.already_stored import stored_as
from compatgate_rules.checking.history import number_history
from compatgate_rules.consumers.coverage import versions_within
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats import FORMATS, is_supported
from compatgate_rules.model.types import Type
from compatgate_rules.policy import Settings
from compatgate_rules.schema import Schema
from compatgate_rules.sql.ddl import DdlPlan, PastVersion, plan_ddl
from compatgate_rules.sql.dialects import Dialect
from compatgate_rules.sql.layout import record_of
from compatgate_rules.sql.message_choice import MessageChoiceError, find_message, narrow_to_message
from compatgate_rules.sql.messages import PlanNote
from compatgate_rules.sql.table import SinkTable
from compatgate_rules.sql.view import ServedVersion, ViewPlan, plan_view
from compatgate_rules.text.wording import listing, show
from compatgate_rules.versions import Pin


class SinkHistory:
    """A new schema and the versions before it, each with its semantic version."""

    def __init__(
        self, check_input: CheckInput, retired: Sequence[StoredVersion] = (), *, keep_equal_latest: bool = False
    ) -> None:
        """Number the versions, starting with the `retired` ones, since the live ones' numbers go on from theirs.

        If the new schema is already stored as the latest version, that version does not count as an earlier one,
        unless `keep_equal_latest` is set.
        """
        self._schema_cache = SchemaCache()
        self.check_input = number_history(
            replace(check_input, history=[*retired, *check_input.history]), self._schema_cache
        )
        self.settings = check_input.settings
        history = self.check_input.history
        new_is_latest = bool(history) and stored_as(self.check_input) is history[-1]
        self.earlier = history[:-1] if new_is_latest and not keep_equal_latest else history
        """The retired and the live versions before the new schema, oldest first."""
        self.live = self.earlier[len(retired) :]
        """The earlier versions that are not retired."""

    def served_by(self, versions: Pin | None) -> Sequence[StoredVersion]:
        """Return the live versions in a view's range. A view without a range serves the latest one."""
        return self.live[-1:] if versions is None else versions_within(versions, self.live)

    def held_by_table(self, made_for: str | None = None) -> Sequence[StoredVersion]:
        """Return the versions whose rows a table has held, or none if `made_for` names no such version.

        `made_for` is a semantic version or a registry's number. Without it, the result is the live versions and the
        retired ones, back to the last retired version for which no table could have been made.
        """
        start = len(self.earlier) - len(self.live)
        while start and self._can_be_a_table(self.earlier[start - 1]):
            start -= 1
        versions = self.earlier[start:]
        if not made_for:
            return versions
        for index, version in enumerate(versions):
            if made_for in (version.semver, str(version.number)):
                return versions[index:]
        return ()

    def root_of(self, schema: Schema) -> Type:
        """Parse a stored version leniently, or the new schema strictly. Raise `SchemaError` if that fails."""
        if not is_supported(schema.type):
            titles = listing((schema_format.title for schema_format in FORMATS.values()), ", ")
            raise SchemaError(f"a {schema.type} schema cannot be read; only {titles} can")
        is_stored = any(schema is version.schema for version in self.check_input.history)
        return self._schema_cache.of(schema, self.settings.meanings, strict=not is_stored).root

    def roots_and_new(self, versions: Sequence[StoredVersion]) -> list[Type]:
        """Parse some of the earlier versions, and then the new schema."""
        return [self.root_of(schema) for schema in (*(version.schema for version in versions), self.check_input.schema)]

    def _can_be_a_table(self, version: StoredVersion) -> bool:
        root = self._schema_cache.root_of(version.schema, self.settings.meanings)
        return root is not None and bool(record_of(root) or root.named_records)


class ViewTerms(NamedTuple):
    """What the policy must state for the gate to count a view. A term that nobody has stated is None."""

    versions: str | None
    """The range of versions that the view serves."""
    owner: str | None
    until: str | None
    """The view's last day, as YYYY-MM-DD."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ViewMigration:
    """A planned view, with the facts that its user needs to judge it."""

    name: str
    table: SinkTable
    terms: ViewTerms
    served: Sequence[str]
    """The semantic versions that it serves, oldest first."""
    plan: ViewPlan
    is_in_policy: bool
    has_ended: bool
    skips_deleted_versions: bool
    """True if a version since the oldest served one is missing, so that a rename in it would go unseen."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TableMigration:
    """The planned DDL of a table, with the facts that its user needs to judge it."""

    table: SinkTable
    past: Sequence[str]
    """The semantic versions whose rows the table has held, oldest first. If there are none, the table is created."""
    plan: DdlPlan
    skips_deleted_versions: bool
    """True if a version is missing whose step the table may have been through."""


def sink_table(name: str, dialect: Dialect, settings: Settings, message: str | None = None) -> SinkTable:
    policy_types = {column: types[dialect.name] for column, types in settings.columns.items() if dialect.name in types}
    return SinkTable(name, dialect, policy_types, message)


def plan_view_migration(
    history: SinkHistory, table: SinkTable, name: str, terms: ViewTerms, served: Sequence[StoredVersion]
) -> ViewMigration:
    """Plan a view for the `served` versions, of which there is at least one, with the policy's mappings for it."""
    check_input, policy_view = history.check_input, history.settings.view(name)
    later = [version for version in history.earlier if version.number > served[-1].number]
    try:
        roots = narrow_to_message(history.roots_and_new([*served, *later]), table.message)
        served_roots, later_roots = roots[: -len(later) - 1], roots[-len(later) - 1 :]
        if not served_roots:
            raise MessageChoiceError(f"version {served[-1].semver} has no message {show(table.message)}")
    except MessageChoiceError as error:
        plan = ViewPlan(None, (), {"": str(error)}, ())
    else:
        served = served[-len(served_roots) :]
        versions = [
            ServedVersion(str(version.semver), root) for version, root in zip(served, served_roots, strict=True)
        ]
        plan = plan_view(name, table, versions, later_roots, policy_view.mappings if policy_view else ())
        plan = replace(plan, notes=[*_name_the_message(history, roots[-1]), *plan.notes])
    since_oldest_served = [version for version in check_input.history if version.number >= served[0].number]
    today = check_input.evidence.today
    return ViewMigration(
        name=name,
        table=table,
        terms=terms,
        served=[str(version.semver) for version in served],
        plan=plan,
        is_in_policy=policy_view is not None,
        has_ended=policy_view is not None and today is not None and today > policy_view.until,
        skips_deleted_versions=_has_gaps(since_oldest_served, served[0].number),
    )


def plan_table_migration(history: SinkHistory, table: SinkTable, made_for: str | None = None) -> TableMigration:
    """Plan the DDL of a table that was made for the version `made_for`, or else for the oldest one."""
    versions = history.held_by_table(made_for)
    first_number = versions[0].number if versions and made_for else 1
    has_gaps = bool(versions) and _has_gaps(versions, first_number)
    try:
        *past_roots, new_root = narrow_to_message(history.roots_and_new(versions), table.message)
    except MessageChoiceError as error:
        plan = DdlPlan(statements=(), columns=(), blocked={"": str(error)}, notes=())
    else:
        versions = versions[len(versions) - len(past_roots) :]
        past = [
            PastVersion(root, _mapped_sources(history.settings, version, root))
            for version, root in zip(versions, past_roots, strict=True)
        ]
        plan = plan_ddl(table, past, new_root)
        plan = replace(plan, notes=[*_name_the_message(history, new_root), *plan.notes])
    return TableMigration(
        table=table,
        past=[str(version.semver) for version in versions],
        plan=plan,
        skips_deleted_versions=has_gaps,
    )


def _name_the_message(history: SinkHistory, table_root: Type) -> list[PlanNote]:
    """Say which message the plan is for, if the new schema has others, since the user may expect another one."""
    if len(history.root_of(history.check_input.schema).named_records) < 2 or len(table_root.named_records) != 1:
        return []
    [name] = table_root.named_records
    return [PlanNote("", f"the table holds the message {show(name)}; --message chooses another")]


def _mapped_sources(settings: Settings, version: StoredVersion, root: Type) -> dict[str, str]:
    """Collect the `from` of each mapped path, from all the views that serve this message of the version."""
    views = [
        view
        for view in settings.views.values()
        if versions_within(Pin.of(view.versions), [version]) and (not view.message or find_message(root, view.message))
    ]
    return {mapping.field: mapping.source for view in views for mapping in view.mappings if mapping.source}


def _has_gaps(versions: Sequence[StoredVersion], first_number: int) -> bool:
    """Tell whether any registry number is missing between `first_number` and the last of the versions."""
    return len(versions) != versions[-1].number - first_number + 1
