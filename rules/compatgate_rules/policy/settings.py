"""What the policy says about one subject."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from compatgate_rules import catalog, subjects
from compatgate_rules.catalog import SCHEMA_TYPE_CHANGED, UNSUPPORTED_TYPE, Rule
from compatgate_rules.evidence import Consumer
from compatgate_rules.levels import Action, Bump, Level
from compatgate_rules.policy.record_settings import RecordSettings

if TYPE_CHECKING:  # The file's models bring in pydantic, which the built-in settings do not need.
    from compatgate_rules.policy.file import ViewSection

_RULES_ABOUT_THE_SCHEMA_TYPE = (UNSUPPORTED_TYPE, SCHEMA_TYPE_CHANGED)
"""`mode: alert` leaves these alone. No change to a table causes them, and the gate may be blind from then on."""

_BUMP_KEYS = ("patch", "minor", "major")

TEAM_POLICY_SOURCE = "team policy"
"""The source of a consumer from a team's file that may add to what an import says of it, but not override that."""
_RULES_ABOUT_BROKEN_CONSUMERS = frozenset(
    rule.id
    for rule in (
        catalog.CONSUMER_FIELD_AFFECTED,
        catalog.CONSUMER_PIN_EXCEEDED,
        catalog.CONSUMER_READS_UNKNOWN,
        catalog.CONSUMER_VIEW_GAP,
    )
)
"""These take their action from `actions.consumers`."""


class FieldOverrides(NamedTuple):
    """The actions that one entry under `fields` sets."""

    actions: Mapping[str, Action]
    rules: Mapping[str, Action]


class Requirements(NamedTuple):
    """What a schema or a change must come with."""

    owner: bool
    documentation: bool
    units: tuple[str, ...]
    """The patterns of the fields that must state a unit."""
    deprecation: bool
    certification: bool
    sources: Mapping[str, int | None]
    """The imports of consumers that must cover the subject, each with its greatest age in days."""


@dataclass(frozen=True)
class Lock:
    """What the root policy holds a team's file to."""

    root: Settings
    """The subject's settings without the team's file."""
    may_loosen: tuple[str, ...]

    def permits(self, key: str) -> bool:
        return any(entry in ("*", key, key.partition(".")[0]) for entry in self.may_loosen)

    @cached_property
    def _loosest(self) -> Settings:
        """The root's settings with `allow` for each of the `actions` that a team may loosen."""
        permitted = {key: Action.ALLOW for key in self.root.actions if self.permits(f"actions.{key}")}
        fields = tuple(
            entry._replace(actions={key: action for key, action in entry.actions.items() if key not in permitted})
            for entry in self.root.fields
        )
        return replace(self.root, actions={**self.root.actions, **permitted}, fields=fields)

    def least_action(self, rule: Rule, action_key: str | None, matched_fields: Sequence[int]) -> Action:
        """Return the mildest action that a team can give a finding, through whichever keys."""
        if self.permits(f"rules.{rule.id}"):
            return Action.ALLOW
        root_fields = [index for index in matched_fields if index < len(self.root.fields)]
        if action_key in _BUMP_KEYS and rule.bump:  # Even a larger bump can have a milder action.
            action_key = str(self.root.bump(rule))
        return min(settings.action(rule, action_key, root_fields) for settings in (self.root, self._loosest))


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """The values that hold for one subject. `policy/file.py` describes the keys that they come from."""

    enforced: bool
    alerts: bool
    """Whether a new version is admitted with an alert where it would be held or rejected."""
    floor: Level
    """The policy's `compatibility`, which applies in addition to the registry's own level."""
    api_scale: bool
    declare: str
    declared_objects: bool
    """Whether an open object is taken to hold only the properties that it declares."""
    annotate_metadata: bool
    version_property: str
    meanings: tuple[str, ...]
    owner: str | None
    baseline: int
    actions: Mapping[str, Action]
    rules: Mapping[str, Action]
    bumps: Mapping[str, Bump]
    field_patterns: tuple[str, ...]
    fields: tuple[FieldOverrides, ...]
    """The overrides for each of `field_patterns`, in the same order."""
    notice_days: int
    require: Requirements
    topic: str | None
    consumers: tuple[Consumer, ...]
    views: Mapping[str, ViewSection]
    columns: Mapping[str, Mapping[str, str]]
    """The SQL types of columns, by field and dialect."""
    records: RecordSettings
    lock: Lock | None = None
    """Set if a team's file applies to the subject."""

    @property
    def lasting_floor(self) -> Level:
        """The part of the floor that a team cannot take away again by editing its own file."""
        if self.lock is None:
            return self.floor
        return Level() if self.lock.permits("compatibility") else self.lock.root.floor

    @property
    def mode(self) -> str:
        if not self.enforced:
            return "observe"
        return "alert" if self.alerts else "enforce"

    def without_alerts(self) -> Settings:
        """Return the settings with `mode: enforce` in place of `mode: alert`."""
        return replace(self, alerts=False)

    def action_in_mode(self, action: Action, rule: Rule, *, inherited: bool) -> Action:
        """Lower the action for a finding about a new version to a warning, if `mode: alert` says so."""
        if not self.alerts or (rule in _RULES_ABOUT_THE_SCHEMA_TYPE and not inherited):
            return action
        return min(action, Action.WARN)

    def topic_of(self, subject: str) -> str:
        _, name = subjects.split(subject)
        return self.topic or re.sub("-(value|key)$", "", name)

    def view(self, name: str) -> ViewSection | None:
        """Find a view by its name, before which SQL may put the name of a database schema."""
        return self.views.get(name) or self.views.get(name.rpartition(".")[2])

    def bump(self, rule: Rule) -> Bump:
        default_bump = rule.api_bump if self.api_scale else rule.bump
        return self.bumps.get(rule.id) or default_bump or Bump.NONE

    def with_inherited_breaks_approvable(self) -> Settings:
        """Hold an inherited break for approval instead of rejecting it, wherever a new break would be held."""

        def relaxed(actions: Mapping[str, Action]) -> Mapping[str, Action]:
            rejects_inherited = actions.get("inherited", self.actions["inherited"]) is Action.REJECT
            if rejects_inherited and actions.get("incompatible") is Action.APPROVE:
                return {**actions, "inherited": Action.APPROVE}
            return actions

        fields = tuple(overrides._replace(actions=relaxed(overrides.actions)) for overrides in self.fields)
        lock = self.lock and replace(self.lock, root=self.lock.root.with_inherited_breaks_approvable())
        return replace(self, actions=relaxed(self.actions), fields=fields, lock=lock)

    def action(self, rule: Rule, action_key: str | None = None, matched_fields: Sequence[int] = ()) -> Action:
        """Decide what happens to a finding, whatever the mode.

        The first of these that is set wins: the field's `rules`, the field's `actions`, the subject's `rules` and
        the subject's `actions`. `action_key` is the key under `actions` that the finding falls under, if any.
        `matched_fields` holds the indexes of the `field_patterns` that match the finding's path.
        """
        action = self._stated_action(rule, action_key, matched_fields)
        return max(action, self.lock.least_action(rule, action_key, matched_fields)) if self.lock else action

    def _stated_action(self, rule: Rule, action_key: str | None, matched_fields: Sequence[int]) -> Action:
        latest_first = [self.fields[index] for index in reversed(matched_fields)]
        for overrides in latest_first:
            if rule.id in overrides.rules:
                return overrides.rules[rule.id]
        for overrides in latest_first:
            if action_key and action_key in overrides.actions:
                least_action = min(rule.action, self.rules.get(rule.id, rule.action))
                return max(overrides.actions[action_key], least_action)
        if rule.id in self.rules:
            return self.rules[rule.id]
        if rule.id in _RULES_ABOUT_BROKEN_CONSUMERS:
            return self.actions["consumers"]
        return max(self.actions[action_key], rule.action) if action_key else rule.action


BUILT_IN_SETTINGS = Settings(
    enforced=True,
    alerts=False,
    floor=Level.of("NONE"),
    api_scale=False,
    declare="major",
    declared_objects=True,
    annotate_metadata=False,
    version_property="x-semver",
    meanings=(),
    owner=None,
    baseline=0,
    actions={
        "patch": Action.ALLOW,
        "minor": Action.ALLOW,
        "major": Action.ALLOW,
        "incompatible": Action.REJECT,
        "inherited": Action.REJECT,
        "consumers": Action.REJECT,
        "delete": Action.APPROVE,
        "weaken": Action.APPROVE,
        "unsupported": Action.WARN,
    },
    rules={},
    bumps={},
    field_patterns=(),
    fields=(),
    notice_days=90,
    require=Requirements(
        owner=False, documentation=False, units=(), deprecation=False, certification=False, sources={}
    ),
    topic=None,
    consumers=(),
    views={},
    columns={},
    records=RecordSettings(),
)
"""What holds where a policy says nothing."""
