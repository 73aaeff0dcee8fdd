"""The findings that are neither changes nor conflicts, and what the policy does about them."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from compatgate_rules.catalog import Rule
from compatgate_rules.evidence import Consumer
from compatgate_rules.levels import Action
from compatgate_rules.policy import Settings
from compatgate_rules.text.globs import PathMatcher
from compatgate_rules.verdict import Finding


class Violation(NamedTuple):
    """Something wrong with a schema, such as an undeclared version or a broken consumer, before the policy's say."""

    rule: Rule
    message: str
    path: str = ""
    fix: str | None = None
    """Set where there is more to say than the rule's own fix."""
    site: Hashable = None
    """A key that is equal for every path to one fault in a shared type. Only the strictest of those is reported."""
    inherited: bool = False
    """Whether the latest version has the same fault."""
    kind: str | None = None
    """The key under the policy's `actions` that it falls under, if any."""
    change: str | None = None
    """The rule id of the change that causes it."""
    consumers: tuple[Consumer, ...] = ()
    """The consumers that it is about. An approval covers these and no others."""
    cause: tuple[str, ...] = ()
    """What else the message says about those consumers, without its wording. An approval covers only this cause."""


def findings_for(violations: Iterable[Violation], settings: Settings) -> dict[Violation, Finding]:
    """Give each violation the policy's action. The result includes those that the policy allows."""
    field_patterns = PathMatcher(settings.field_patterns)
    strictest: dict[Hashable, tuple[Violation, Action]] = {}
    for violation in violations:
        action = _action(violation, settings, field_patterns)
        key = (violation.rule.id, violation.site or violation)
        if key not in strictest or action > strictest[key][1]:
            strictest[key] = violation, action
    return {violation: _finding(violation, action, settings) for violation, action in strictest.values()}


def _action(violation: Violation, settings: Settings, field_patterns: PathMatcher) -> Action:
    matched = field_patterns.matched(field_patterns.at(violation.path)) if violation.path else []
    action = settings.action(violation.rule, violation.kind, matched)
    return min(action, settings.actions["inherited"]) if violation.inherited else action


def _finding(violation: Violation, action: Action, settings: Settings) -> Finding:
    return Finding(
        rule=violation.rule.id,
        path=violation.path,
        action=str(settings.action_in_mode(action, violation.rule, inherited=violation.inherited)),
        message=violation.message,
        fix=violation.fix or violation.rule.fix,
        inherited=violation.inherited,
    )
