"""Combines the sections that match a subject. Every one applies, and a later one overrides an earlier one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from compatgate_rules.evidence import Confidence, Consumer
from compatgate_rules.levels import Action, Bump, Level
from compatgate_rules.policy.file import (
    Actions,
    ConsumerSection,
    Defaults,
    FieldActions,
    RecordsSection,
    Require,
    SubjectSection,
)
from compatgate_rules.policy.record_settings import RecordCondition, RecordSettings
from compatgate_rules.policy.settings import (
    BUILT_IN_SETTINGS,
    TEAM_POLICY_SOURCE,
    FieldOverrides,
    Lock,
    Requirements,
    Settings,
)
from compatgate_rules.versions import Pin

_T = TypeVar("_T")

BUILT_IN = Defaults(
    mode=BUILT_IN_SETTINGS.mode,
    compatibility=str(BUILT_IN_SETTINGS.floor),
    scale="api" if BUILT_IN_SETTINGS.api_scale else "consumer",
    declare=BUILT_IN_SETTINGS.declare,
    open_objects="declared" if BUILT_IN_SETTINGS.declared_objects else "strict",
    annotate="metadata" if BUILT_IN_SETTINGS.annotate_metadata else "headers",
    version_property=BUILT_IN_SETTINGS.version_property,
    notice_days=BUILT_IN_SETTINGS.notice_days,
    actions=Actions(**{key: str(action) for key, action in BUILT_IN_SETTINGS.actions.items()}),
    records=RecordsSection(
        monitor=BUILT_IN_SETTINGS.records.monitor,
        mode=BUILT_IN_SETTINGS.records.mode,
        quarantine_topic=BUILT_IN_SETTINGS.records.quarantine_topic,
    ),
)
"""The built-in settings, as a policy file would state them."""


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
        records=_combine_records([section.records for section in sections]),
    )


def under_lock(settings: Settings, lock: Lock) -> Settings:
    """Bind the settings that a team's file gave to the root's, for what only shows when a schema is judged."""
    root = lock.root
    bumps = {rule_id: bump for rule_id, bump in settings.bumps.items() if lock.permits(f"bumps.{rule_id}")}
    api_scale = settings.api_scale if lock.permits("scale") else root.api_scale
    consumers = tuple(
        entry if lock.permits("consumers") or entry in root.consumers else entry._replace(source=TEAM_POLICY_SOURCE)
        for entry in settings.consumers
    )
    root = replace(root, bumps={**root.bumps, **bumps}, api_scale=api_scale)
    return replace(settings, consumers=consumers, lock=replace(lock, root=root))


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


def _combine_records(sections: Sequence[RecordsSection]) -> RecordSettings:
    expressions = {condition.name: condition.cel for section in sections for condition in section.conditions}
    return RecordSettings(
        monitor=_last_stated(section.monitor for section in sections),
        mode=_last_stated(section.mode for section in sections),
        quarantine_topic=_last_stated(section.quarantine_topic for section in sections),
        clean_topic=_last_if_any(section.clean_topic for section in sections),
        conditions=tuple(RecordCondition(name, cel) for name, cel in expressions.items()),
        variants_field=_last_if_any(section.variants_field for section in sections),
        event_time=_last_if_any(section.event_time for section in sections),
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
