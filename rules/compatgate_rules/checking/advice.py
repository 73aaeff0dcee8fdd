"""Fits each finding's fix to the schema's format, its author and the other changes, so that following it succeeds."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.catalog.rule import DATE_PLACEHOLDER, DEPRECATION_MARK
from compatgate_rules.check_input import CheckInput
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.deprecation.windows import suggested_end
from compatgate_rules.formats import FORMATS
from compatgate_rules.formats.base import Format
from compatgate_rules.levels import Action, Direction, Reach
from compatgate_rules.policy.actions import DifferenceAction
from compatgate_rules.text.wording import show
from compatgate_rules.verdict import Finding, is_conflict

ABOUT_THE_VERSION = {rule.id for rule in (catalog.VERSION_UNDECLARED, catalog.VERSION_TOO_LOW, catalog.VERSION_INVALID)}
ABOUT_RESERVATIONS = {catalog.NUMBER_NOT_RESERVED.id, catalog.RESERVATION_DROPPED.id}
_ABOUT_NOTICE = {
    rule.id
    for rule in (
        catalog.DEPRECATION_INVALID,
        catalog.DEPRECATION_NOTICE_SHORT,
        catalog.DEPRECATION_SHORTENED,
        catalog.DEPRECATION_REQUIRED,
        catalog.REMOVED_EARLY,
    )
}
_KEEP_THE_OLD_NAME = {
    rule.id for rule in (catalog.CONSUMER_FIELD_AFFECTED, catalog.DEPRECATION_REQUIRED, catalog.REMOVED_EARLY)
}
_ALSO_ASK_FOR_AN_EDIT = _KEEP_THE_OLD_NAME | {catalog.DOCUMENTATION_MISSING.id, catalog.UNIT_MISSING.id}
_REMOVALS = (catalog.OPTIONAL_FIELD_REMOVED, catalog.REQUIRED_FIELD_REMOVED)

_FOR_A_CONNECTOR = (
    "Kafka Connect generates this schema, so you cannot edit it. Ask the platform team to set `mode: alert` for this "
    "subject, which admits the change and alerts its consumers. Or undo the change in the source, or hide it with a "
    "transform such as Cast or ReplaceField. Then restart the connector's failed task."
)
_FOR_A_HELD_CONNECTOR = (
    "Kafka Connect generates this schema, so you cannot edit it. Get the approval, and then restart the connector's "
    "failed task. With `mode: alert`, the platform team can let such changes through at once."
)
_FOR_AN_ALERT = (
    "The change has been made in the source already. Tell the consumers, and update the sinks that store it."
)


class SuspectedRename(NamedTuple):
    parent: tuple[str, ...]
    old_name: str
    new_name: str

    @property
    def old_path(self) -> str:
        return ".".join((*self.parent, self.old_name))

    @property
    def new_path(self) -> str:
        return ".".join((*self.parent, self.new_name))

    @property
    def confirmation(self) -> str:
        """The option of `compatgate check` that says that it is a rename."""
        return f"--rename {shlex.quote(f'{self.old_path}={self.new_name}')}"

    @property
    def denial(self) -> str:
        return self._replace(new_name="").confirmation


def suspected_renames(changes: Sequence[DifferenceAction]) -> list[SuspectedRename]:
    located = (change.located for change in changes if change.rule is catalog.RENAME_SUSPECTED)
    return [SuspectedRename(change.visit.path, *change.difference.names) for change in located]


def alias_serves_every_reader(check_input: CheckInput) -> bool:
    """Tell whether an alias gives a renamed field's values to every reader that the level checks."""
    # An older reader does not know the new schema's aliases.
    checks_older_readers = check_input.effective_level.forward is not Reach.NOTHING
    return FORMATS[check_input.schema.type].aliases_carry_values and not checks_older_readers


def is_repairable(finding: Finding) -> bool:
    """Tell whether a repair sets out to remove a finding by editing the schema's types and fields.

    A hold and a consumer's objection are for people to decide, a break that is stored already is not this change's,
    and only the author can supply documentation, a unit or an owner.
    """
    is_rejected = Action.of(finding.action) is Action.REJECT and not finding.inherited
    return is_rejected and (_is_about_an_edit(finding) or finding.rule in _ABOUT_NOTICE)


def may_be_repaired(context: CheckContext, findings: Sequence[Finding]) -> bool:
    """Tell, without trying, whether `check --fix` is worth suggesting."""
    stops = [finding for finding in findings if Action.of(finding.action) > Action.WARN]
    if not stops:  # This comes first, because asking a format for its editor imports the editor.
        return False
    schema_format = FORMATS.get(context.input.schema.type)
    if not (schema_format and schema_format.editor and context.new) or context.new.generated_by_connect:
        return False
    if any(finding.inherited or finding.rule == catalog.SCHEMA_TYPE_CHANGED.id for finding in stops):
        return False
    return all(finding.rule in ABOUT_THE_VERSION for finding in stops) or any(map(is_repairable, stops))


def with_advice(context: CheckContext, findings: list[Finding], changes: Sequence[DifferenceAction]) -> list[Finding]:
    schema_format = FORMATS.get(context.input.schema.type)
    if schema_format is None or not findings:
        return findings
    adviser = _Adviser(context, schema_format, findings, changes)
    key = context.settings.version_property
    return [
        replace(
            finding, fix=adviser.fix_for(finding), version_property=key if finding.rule in ABOUT_THE_VERSION else None
        )
        for finding in findings
    ]


def _is_about_an_edit(finding: Finding) -> bool:
    return is_conflict(finding) or catalog.RULES[finding.rule].bump is not None


class _Adviser:
    def __init__(
        self,
        context: CheckContext,
        schema_format: Format,
        findings: Sequence[Finding],
        changes: Sequence[DifferenceAction],
    ) -> None:
        self._context = context
        self._format = schema_format
        self._alias_is_enough = alias_serves_every_reader(context.input)
        self._must_stay = {finding.path for finding in findings if finding.rule in _KEEP_THE_OLD_NAME}
        self._renames = {
            path: rename for rename in suspected_renames(changes) for path in (rename.old_path, rename.new_path)
        }
        self._parents_of_removals = {change.located.visit.path for change in changes if change.rule in _REMOVALS}

    def fix_for(self, finding: Finding) -> str:
        context = self._context
        if finding.rule == catalog.SCHEMA_TYPE_CHANGED.id:
            return finding.fix
        if finding.inherited:
            fix = self._format_fix(finding)
        elif context.new and context.new.generated_by_connect:
            fix = self._connector_fix(finding)
        else:
            fix = self._rename_fix(finding) or self._format_fix(finding)
        if today := context.input.evidence.today:
            fix = fix.replace(DATE_PLACEHOLDER, suggested_end(today, context.settings.notice_days).isoformat())
        return fix

    def _connector_fix(self, finding: Finding) -> str:
        """Replace the advice that would have someone edit a schema which Kafka Connect generates."""
        if finding.rule == catalog.VERSION_ASSIGNED.id and self._context.settings.alerts:
            return "Nothing needs to change."
        if not _is_about_an_edit(finding) and finding.rule not in _ALSO_ASK_FOR_AN_EDIT:
            return finding.fix
        fixes = {Action.REJECT: _FOR_A_CONNECTOR, Action.APPROVE: _FOR_A_HELD_CONNECTOR}
        return fixes.get(Action.of(finding.action), _FOR_AN_ALERT)

    def _format_fix(self, finding: Finding) -> str:
        rule, own = catalog.RULES[finding.rule], self._format.fixes.get(finding.rule)
        if own is None or finding.fix not in (rule.fix, rule.forward_fix):
            return finding.fix
        if finding.direction == Direction.FORWARD:
            return own.forward_fix or rule.forward_fix or own.fix
        may_be_a_rename = tuple(finding.path.split(".")[:-1]) in self._parents_of_removals
        if rule is catalog.FIELD_MISSING and may_be_a_rename and self._alias_is_enough:
            return (
                'If this renames a field, list the old name in its "aliases": with only a default, every stored value '
                f"is lost. If the field is new: {own.fix}"
            )
        return own.fix

    def _rename_fix(self, finding: Finding) -> str | None:
        rename = self._renames.get(finding.path)
        if rename is None or finding.rule not in (catalog.RENAME_SUSPECTED.id, catalog.FIELD_MISSING.id):
            return None
        old, new = show(rename.old_name), show(rename.new_name)
        if self._alias_is_enough and self._must_stay.isdisjoint((rename.old_path, rename.new_path)):
            edit = f'write "aliases": [{old}] on {new}, because with only a default every stored value is lost'
        else:
            edit = f"make {new} optional, and keep {old} beside it with {DEPRECATION_MARK}"
        return (
            f"If {old} was renamed to {new}, {edit}. `compatgate check --fix {rename.confirmation}` does that. "
            f"If it is no rename, use `{rename.denial}` instead."
        )
