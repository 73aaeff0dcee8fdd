"""How big is the change? This compares the new schema with the latest version."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.compare.data_contracts import data_contract_changes
from compatgate_rules.compare.graph import Difference, PairLink, TypePair
from compatgate_rules.compare.locate import locate_differences
from compatgate_rules.data_contract import data_contract_after
from compatgate_rules.levels import Action, Bump
from compatgate_rules.policy import Settings
from compatgate_rules.policy.actions import DifferenceAction, decide_actions
from compatgate_rules.text.globs import PathMatcher
from compatgate_rules.verdict import Change, Finding


class ChangeSet(NamedTuple):
    """What changed since the latest version."""

    graph: TypePair
    changes: list[DifferenceAction]
    states_new_meaning: bool
    """Whether it states a meaning that the latest version lacks. An older version may have stated another."""


def find_changes(context: CheckContext) -> ChangeSet:
    graph = _compare_with_latest(context)
    changes = _decide_actions(context, graph)
    states_new_meaning = any(change.rule is catalog.MEANING_STATED for change in changes)
    if states_new_meaning:
        changes = _with_earlier_meanings(context, changes)
    return ChangeSet(graph, changes, states_new_meaning)


def describe_change(change: DifferenceAction, settings: Settings) -> Change:
    """Give a change the form that it has in a verdict."""
    message = f"{change.located.difference.text}{change.other_paths_note}."
    if consequence := change.located.difference.consequence:
        message += f" {consequence}"
    return Change(rule=change.rule.id, path=change.located.path, bump=str(settings.bump(change.rule)), message=message)


def change_findings(
    context: CheckContext, changes: Sequence[DifferenceAction], breaks: Sequence[Finding]
) -> Iterator[Finding]:
    """Yield a finding for each change that the policy does more than allow, unless a conflict says as much already."""
    conflict_actions = {(conflict.rule, conflict.path): Action.of(conflict.action) for conflict in breaks}
    for change in changes:
        rule = change.rule
        if change.action <= conflict_actions.get((rule.id, change.path), Action.ALLOW):
            continue
        bump = context.settings.bump(rule)
        message = describe_change(change, context.settings).message
        if change.action is Action.APPROVE:
            message += f" The policy requires an approval for this {bump} change."
        elif change.action is Action.REJECT:
            message += f" The policy does not allow this {bump} change."
        # The fix of a harmless change says that nothing needs doing, which is no help if the policy stops it.
        has_useful_fix = bump is Bump.MAJOR or rule.action > Action.ALLOW
        yield Finding(
            rule=rule.id,
            path=change.path,
            action=str(change.action),
            against=context.input.history[-1].number,
            message=message,
            fix=rule.fix if has_useful_fix else "Undo it, or ask the platform team.",
            root=change.located.root,
        )


def _compare_with_latest(context: CheckContext) -> TypePair:
    latest, new_type = context.latest, context.input.schema.type
    if latest is None:
        return TypePair()
    if latest.schema.type != new_type:
        return _only(catalog.SCHEMA_TYPE_CHANGED, f"The schema type changed from {latest.schema.type} to {new_type}")
    if context.comparer is None:
        return TypePair()
    old = context.root_of(latest)
    if old is None or context.new is None:
        return _only(catalog.UNDECIDED, f"Version {latest.number} cannot be compared with this schema")
    graph = context.comparer.find_changes(old, context.new.root)
    latest_contract = data_contract_after([version.schema for version in context.input.history])
    # An override is the operator's change, and no producer could avoid it.
    latest_contract = latest_contract.overridden_by(context.input.registry_edits.overrides)
    if contract_changes := list(data_contract_changes(latest_contract, context.input.data_contract)):
        graph = TypePair(differences=contract_changes, links=[PairLink(graph)])
    if next(locate_differences(graph, PathMatcher(())), None) is None:
        return _only(catalog.METADATA_CHANGED, "Only the spelling or the metadata of the schema changed")
    return graph


def _only(rule: catalog.Rule, text: str) -> TypePair:
    return TypePair(differences=[Difference(rule, text)])


def _decide_actions(context: CheckContext, graph: TypePair) -> list[DifferenceAction]:
    settings, patterns = context.settings, context.field_patterns
    changes = locate_differences(graph, patterns)
    return decide_actions(changes, settings, patterns, lambda change: str(settings.bump(change.difference.rule)))


def _with_earlier_meanings(context: CheckContext, changes: list[DifferenceAction]) -> list[DifferenceAction]:
    """Report a newly stated meaning as a changed one, where an older live version stated a different one."""
    if context.comparer is None or context.new is None:
        return changes
    stated_paths = {change.path for change in changes if change.rule is catalog.MEANING_STATED}
    changed_by_path: dict[str, DifferenceAction] = {}
    for version in context.input.earlier_versions:
        old = context.root_of(version)
        if old is None or version.schema.type != context.input.schema.type:
            continue
        for change in _decide_actions(context, context.comparer.find_changes(old, context.new.root)):
            if change.path in stated_paths and change.rule is catalog.MEANING_CHANGED:
                changed_by_path[change.path] = change
    others = [
        change for change in changes if change.rule is not catalog.MEANING_STATED or change.path not in changed_by_path
    ]
    return [*others, *changed_by_path.values()]
