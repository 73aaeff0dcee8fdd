"""Warnings about what is legal in a policy but probably not meant."""

from collections.abc import Collection, Iterator
from datetime import date

from compatgate_rules.policy.file import SubjectSection
from compatgate_rules.policy.load import (
    Policy,
    alert_sections,
    line_of,
    matched_sections,
    owner_for,
    settings_for,
    subject_sections,
)
from compatgate_rules.policy.parsing import PolicyProblem
from compatgate_rules.text.jsontext import Pointer
from compatgate_rules.text.wording import listing, show, suggestion


def lint_policy(policy: Policy, today: date, registry_subjects: Collection[str] | None = None) -> list[PolicyProblem]:
    """List the warnings in the order of their lines. Patterns are checked only if `registry_subjects` is given."""
    sections = subject_sections(policy)
    view_names = [view.name for _, section in sections for view in section.views]
    matched = matched_sections(policy, registry_subjects or ())
    warnings = list(_ownerless_alert_warnings(policy))
    for section_pointer, section in sections:
        for pointer, message in (
            *(() if section_pointer in matched else _unmatched_warnings(section.match, registry_subjects)),
            *_consumer_warnings(policy, section, view_names),
            *_view_warnings(section, today),
        ):
            warnings.append(PolicyProblem(line_of(policy, (*section_pointer, *pointer)), message))
    return sorted(warnings)


def _ownerless_alert_warnings(policy: Policy) -> Iterator[PolicyProblem]:
    """Warn only once, because a first policy has a section for each table."""
    # A pattern that is read as a name matches the sections that are at least as wide.
    ownerless = [(pointer, pattern) for pointer, pattern in alert_sections(policy) if not owner_for(policy, pattern)]
    if ownerless:
        patterns = listing([show(pattern) for _, pattern in ownerless], ", ", 5)
        message = f"`mode: alert` has no `owner` to alert for {patterns}"
        yield PolicyProblem(line_of(policy, (*ownerless[0][0], "mode")), message)


def _unmatched_warnings(pattern: str, subjects: Collection[str] | None) -> Iterator[tuple[Pointer, str]]:
    if subjects is not None:
        yield ("match",), f"{show(pattern)} matches no subject of the registry{suggestion(pattern, subjects)}"


def _consumer_warnings(policy: Policy, section: SubjectSection, view_names: list[str]) -> Iterator[tuple[Pointer, str]]:
    earlier_ids = set()
    for index, consumer in enumerate(section.consumers):
        pointer = ("consumers", index)
        if consumer.id in earlier_ids:
            yield pointer, f"this replaces the earlier consumer {show(consumer.id)}, whose reads no longer count"
        earlier_ids.add(consumer.id)
        # SQL may put a database schema's name before the name of a view.
        if consumer.via and consumer.via not in view_names and consumer.via.rpartition(".")[2] not in view_names:
            yield pointer, f"there is no view {show(consumer.via)}{suggestion(consumer.via, view_names)}"
        if consumer.reads is None and consumer.pin is None:
            effect = "is alerted to" if settings_for(policy, section.match).alerts else "stops"
            yield pointer, f"{show(consumer.id)} has neither reads nor a pin, so it {effect} every major change"


def _view_warnings(section: SubjectSection, today: date) -> Iterator[tuple[Pointer, str]]:
    for index, view in enumerate(section.views):
        if view.until < today:
            yield ("views", index), f"the view {show(view.name)} ended on {view.until}"
