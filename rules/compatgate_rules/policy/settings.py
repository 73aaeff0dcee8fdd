"""What the policy says about one subject, with every matching section applied, later over earlier."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from compatgate_rules import subjects
from compatgate_rules.catalog import Rule
from compatgate_rules.evidence import Confidence, Consumer
from compatgate_rules.levels import Action, Bump, Level
from compatgate_rules.policy.file import BUILT_IN, ConsumerSection, Defaults, FieldActions, SubjectSection, ViewSection
from compatgate_rules.versions import Pin


class Overrides(NamedTuple):
    actions: Mapping[str, Action]
    rules: Mapping[str, Action]


class Requirements(NamedTuple):
    owner: bool
    documentation: bool
    units: tuple[str, ...]
    deprecation: bool
    certification: bool
    sources: Mapping[str, int | None]
    """The greatest age of each, in days."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    enforced: bool
    floor: Level
    api_scale: bool
    declare: str
    declared_objects: bool
    annotate_metadata: bool
    version_property: str
    meanings: tuple[str, ...]
    owner: str | None
    baseline: int
    actions: Mapping[str, Action]
    rules: Mapping[str, Action]
    bumps: Mapping[str, Bump]
    field_patterns: tuple[str, ...]
    fields: tuple[Overrides, ...]
    notice_days: int
    require: Requirements
    topic: str | None
    consumers: tuple[Consumer, ...]
    views: Mapping[str, ViewSection]
    columns: Mapping[str, Mapping[str, str]]
    """SQL types, by field and dialect."""

    def topic_of(self, subject: str) -> str:
        return self.topic or re.sub("-(value|key)$", "", subjects.split(subject)[1])

    def view(self, name: str) -> ViewSection | None:
        """SQL may put a schema's name before it."""
        return self.views.get(name) or self.views.get(name.rpartition(".")[2])

    def bump(self, rule: Rule) -> Bump:
        return self.bumps.get(rule.id) or (rule.api_bump if self.api_scale else rule.bump) or Bump.NONE

    def action(self, rule: Rule, kind: str | None = None, matched: Sequence[int] = ()) -> Action:
        """The field's rule, else the field's action, else the subject's rule, else the subject's action.

        `kind` is the key under `actions`, if the finding has one. `matched` indexes `fields`.
        """
        fields = [self.fields[index] for index in reversed(matched)]
        for each in fields:
            if rule.id in each.rules:
                return each.rules[rule.id]
        for each in fields:
            if kind and kind in each.actions:
                return max(each.actions[kind], min(rule.action, self.rules.get(rule.id, rule.action)))
        if rule.id in self.rules:
            return self.rules[rule.id]
        return max(self.actions[kind], rule.action) if kind else rule.action


def resolve(stated: Sequence[Defaults]) -> Settings:
    sections = [BUILT_IN, *stated]

    def last(key: str, otherwise: object = None, among: Sequence[object] = sections) -> Any:
        return next((value for each in reversed(among) if (value := getattr(each, key)) is not None), otherwise)

    fields = [field for each in sections for field in each.fields]
    own = [each for each in sections if isinstance(each, SubjectSection)]
    required = [each.require for each in sections]
    columns: dict[str, dict[str, str]] = {}
    for column in (column for each in own for column in each.columns):
        columns.setdefault(column.field, {}).update(column.type)
    return Settings(
        enforced=last("mode") == "enforce",
        floor=Level.of(last("compatibility")),
        api_scale=last("scale") == "api",
        declare=last("declare"),
        declared_objects=last("open_objects") == "declared",
        annotate_metadata=last("annotate") == "metadata",
        version_property=last("version_property"),
        meanings=tuple(sorted({name for each in sections for name in each.meanings or ()})),
        owner=last("owner"),
        baseline=last("baseline", 0),
        actions={kind: action for each in sections for kind, action in _actions(each.actions).items()},
        rules={id: Action.of(word) for each in sections for id, word in each.rules.items()},
        bumps={id: Bump.of(word) for each in sections for id, word in each.bumps.items()},
        field_patterns=tuple(field.match for field in fields),
        fields=tuple(
            Overrides(_actions(field.actions), {id: Action.of(word) for id, word in field.rules.items()})
            for field in fields
        ),
        notice_days=last("notice_days"),
        require=Requirements(
            owner=last("owner", False, required),
            documentation=last("documentation", False, required),
            units=tuple(pattern for each in required for pattern in each.units),
            deprecation=last("deprecation", False, required),
            certification=last("certification", False, required),
            sources={source.name: source.max_age_days for each in required for source in each.sources},
        ),
        topic=last("topic", None, own),
        consumers=tuple({entry.id: _consumer(entry) for each in own for entry in each.consumers}.values()),
        views={view.name: view for each in own for view in each.views},
        columns=columns,
    )


def _consumer(entry: ConsumerSection) -> Consumer:
    confidence = Confidence.TABLE_ONLY if entry.reads is None else Confidence.EXPLICIT
    return Consumer(entry.id, entry.owner, Pin.of(entry.pin) if entry.pin else None, entry.reads, entry.via, confidence)


def _actions(section: FieldActions) -> dict[str, Action]:
    return {kind: Action.of(word) for kind, word in section if word is not None}
