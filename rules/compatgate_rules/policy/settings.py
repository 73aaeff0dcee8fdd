"""What the policy says about one subject. Every matching section applies, and a later one overrides an earlier one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from compatgate_rules import subjects
from compatgate_rules.catalog import SCHEMA_TYPE_CHANGED, UNSUPPORTED_TYPE, Rule
from compatgate_rules.evidence import Confidence, Consumer
from compatgate_rules.levels import Action, Bump, Level
from compatgate_rules.policy.file import (
    BUILT_IN,
    ConsumerSection,
    Defaults,
    FieldActions,
    Require,
    SubjectSection,
    ViewSection,
)
from compatgate_rules.versions import Pin

_T = TypeVar("_T")

_RULES_ABOUT_THE_SCHEMA_TYPE = (UNSUPPORTED_TYPE, SCHEMA_TYPE_CHANGED)
"""`mode: alert` leaves these alone. No change to a table causes them, and the gate may be blind from then on."""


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

    @property
    def mode(self) -> str:
        if not self.enforced:
            return "observe"
        return "alert" if self.alerts else "enforce"

    def without_alerts(self) -> "Settings":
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

    def with_inherited_breaks_approvable(self) -> "Settings":
        """Hold an inherited break for approval instead of rejecting it, wherever a new break would be held."""

        def relaxed(actions: Mapping[str, Action]) -> Mapping[str, Action]:
            rejects_inherited = actions.get("inherited", self.actions["inherited"]) is Action.REJECT
            if rejects_inherited and actions.get("incompatible") is Action.APPROVE:
                return {**actions, "inherited": Action.APPROVE}
            return actions

        fields = tuple(overrides._replace(actions=relaxed(overrides.actions)) for overrides in self.fields)
        return replace(self, actions=relaxed(self.actions), fields=fields)

    def action(self, rule: Rule, action_key: str | None = None, matched_fields: Sequence[int] = ()) -> Action:
        """Decide what happens to a finding, whatever the mode.

        The first of these that is set wins: the field's `rules`, the field's `actions`, the subject's `rules` and
        the subject's `actions`. `action_key` is the key under `actions` that the finding falls under, if any.
        `matched_fields` holds the indexes of the `field_patterns` that match the finding's path.
        """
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
        return max(self.actions[action_key], rule.action) if action_key else rule.action


def combine_sections(matching_sections: Sequence[Defaults]) -> Settings:
    """Apply the sections in order, on top of the built-in values."""
    sections = [BUILT_IN, *matching_sections]
    subject_sections = [section for section in sections if isinstance(section, SubjectSection)]
    field_sections = [field for section in sections for field in section.fields]
    mode = _last_stated(section.mode for section in sections)
    return Settings(
        enforced=mode != "observe",
        alerts=mode == "alert",
        floor=Level.of(_last_stated(section.compatibility for section in sections)),
        api_scale=_last_stated(section.scale for section in sections) == "api",
        declare=_last_stated(section.declare for section in sections),
        declared_objects=_last_stated(section.open_objects for section in sections) == "declared",
        annotate_metadata=_last_stated(section.annotate for section in sections) == "metadata",
        version_property=_last_stated(section.version_property for section in sections),
        meanings=tuple(sorted({name for section in sections for name in section.meanings or ()})),
        owner=_last_if_any(section.owner for section in sections),
        baseline=_last_if_any(section.baseline for section in sections) or 0,
        actions={key: action for section in sections for key, action in _stated_actions(section.actions).items()},
        rules={rule: action for section in sections for rule, action in _rule_actions(section.rules).items()},
        bumps={rule: Bump.of(bump) for section in sections for rule, bump in section.bumps.items()},
        field_patterns=tuple(field.match for field in field_sections),
        fields=tuple(
            FieldOverrides(_stated_actions(field.actions), _rule_actions(field.rules)) for field in field_sections
        ),
        notice_days=_last_stated(section.notice_days for section in sections),
        require=_combine_requirements([section.require for section in sections]),
        topic=_last_if_any(section.topic for section in subject_sections),
        consumers=_combine_consumers(subject_sections),
        views={view.name: view for section in subject_sections for view in section.views},
        columns=_combine_columns(subject_sections),
    )


def _last_stated(values: Iterable[_T | None]) -> _T:
    """Pick the last value of a key that has a built-in value, and so is stated at least once."""
    return [value for value in values if value is not None][-1]


def _last_if_any(values: Iterable[_T | None]) -> _T | None:
    stated = [value for value in values if value is not None]
    return stated[-1] if stated else None


def _combine_requirements(sections: Sequence[Require]) -> Requirements:
    return Requirements(
        owner=bool(_last_if_any(section.owner for section in sections)),
        documentation=bool(_last_if_any(section.documentation for section in sections)),
        units=tuple(pattern for section in sections for pattern in section.units),
        deprecation=bool(_last_if_any(section.deprecation for section in sections)),
        certification=bool(_last_if_any(section.certification for section in sections)),
        sources={source.name: source.max_age_days for section in sections for source in section.sources},
    )


def _combine_consumers(sections: Sequence[SubjectSection]) -> tuple[Consumer, ...]:
    """List the consumers. A later entry replaces an earlier one with the same id."""
    by_id = {entry.id: _consumer_of(entry) for section in sections for entry in section.consumers}
    return tuple(by_id.values())


def _consumer_of(entry: ConsumerSection) -> Consumer:
    pin = Pin.of(entry.pin) if entry.pin else None
    confidence = Confidence.TABLE_ONLY if entry.reads is None else Confidence.EXPLICIT
    return Consumer(entry.id, entry.owner, pin, entry.reads, entry.via, confidence)


def _combine_columns(sections: Sequence[SubjectSection]) -> dict[str, dict[str, str]]:
    types_by_field: dict[str, dict[str, str]] = {}
    for section in sections:
        for column in section.columns:
            types_by_field.setdefault(column.field, {}).update(column.type)
    return types_by_field


def _stated_actions(actions: FieldActions) -> dict[str, Action]:
    return {key: Action.of(action) for key, action in actions if action is not None}


def _rule_actions(rules: Mapping[str, str]) -> dict[str, Action]:
    return {rule: Action.of(action) for rule, action in rules.items()}
