"""Warnings about what is legal in a policy but probably not meant."""

from collections.abc import Collection, Iterator
from datetime import date

from compatgate_rules.policy.file import Defaults, SubjectSection
from compatgate_rules.policy.load import (
    Policy,
    alert_sections,
    included_files,
    locked_out,
    matched_sections,
    owner_for,
    problem_at,
    settings_for,
    subject_sections,
    team_file_sections,
)
from compatgate_rules.policy.lock import loosenings
from compatgate_rules.policy.overlap import as_written, common_pattern, common_subjects
from compatgate_rules.policy.parsing import PolicyProblem
from compatgate_rules.policy.teams import TeamSection, describe_loosening, team_sections
from compatgate_rules.text.globs import is_pattern
from compatgate_rules.text.jsontext import Pointer
from compatgate_rules.text.wording import listing, show, suggestion


def lint_policy(policy: Policy, today: date, registry_subjects: Collection[str] | None = None) -> list[PolicyProblem]:
    """List the warnings by file and line. Patterns are checked only if `registry_subjects` is given."""
    teams = list(team_sections(policy))
    sections = [(pointer, section, section.match) for pointer, section in subject_sections(policy)]
    sections += [
        (team.pointer, team.section, team.subjects) for team in teams if isinstance(team.section, SubjectSection)
    ]
    view_names = [view.name for _, section, _ in sections for view in section.views]
    matched = matched_sections(policy, registry_subjects or ())
    warnings = {
        *_ownerless_alert_warnings(policy),
        *_record_warnings(policy, teams),
        *_out_of_reach_warnings(policy, teams),
        *_locked_out_warnings(policy, teams),
        *(warning for team in teams for warning in _locked_out_field_warnings(policy, team)),
    }
    for section_pointer, section, subjects in sections:
        for pointer, message in (
            *(() if section_pointer in matched else _unmatched_warnings(section.match, registry_subjects)),
            *_consumer_warnings(policy, section, subjects, view_names),
            *_view_warnings(section, today),
        ):
            warnings.add(problem_at(policy, (*section_pointer, *pointer), message))
    return sorted(warnings, key=lambda warning: (warning.file or "", warning.line, warning.message))


def _out_of_reach_warnings(policy: Policy, teams: list[TeamSection]) -> Iterator[PolicyProblem]:
    in_reach = {team.pointer for team in teams}
    for name, line in included_files(policy).items():
        (defaults, _), *sections = team_file_sections(policy, name)
        if defaults not in in_reach:
            yield PolicyProblem(line, f"{show(name)} has no effect, because a later `include` takes all its subjects")
            continue
        for pointer, _ in sections:
            if pointer not in in_reach:
                message = "this section has no effect, because the root policy gives this file none of its subjects"
                yield problem_at(policy, (*pointer, "match"), message)


def _locked_out_warnings(policy: Policy, teams: list[TeamSection]) -> Iterator[PolicyProblem]:
    """Warn of a team's value that is looser than the root's for only some of the subjects that it is stated for."""
    root_patterns = {pointer: section.match for pointer, section in subject_sections(policy)}
    overlapping = {
        pointer: [pattern for pattern in root_patterns.values() if common_subjects(root_patterns[pointer], pattern)]
        for pointer in {team.included_at for team in teams}
    }
    for team in teams:
        for pattern in overlapping[team.included_at]:
            subjects = common_subjects(team.subjects, pattern)
            if subjects is None or subjects == team.subjects:
                continue
            for loosening in locked_out(policy, subjects).get(team.pointer, ()):
                pointer = (*team.pointer, *loosening.pointer)
                message = f"{describe_loosening(pointer, loosening, subjects)}, so it has no effect there"
                yield problem_at(policy, pointer, message)


def _locked_out_field_warnings(policy: Policy, team: TeamSection) -> Iterator[PolicyProblem]:
    """Warn of a team's entry under `fields` that is looser than the root's for only some of its fields."""
    lock = settings_for(policy, team.subjects).lock if team.section.fields else None
    if lock is None:
        return
    for index, entry in enumerate(team.section.fields):
        for fields in filter(None, (common_pattern(entry.match, pattern) for pattern in lock.root.field_patterns)):
            for loosening in loosenings(Defaults(fields=(entry.model_copy(update={"match": fields}),)), (), lock):
                pointer = (*team.pointer, "fields", index, *loosening.pointer[2:])
                message = f"{describe_loosening(pointer, loosening, team.subjects)} at {show(fields)}"
                yield problem_at(policy, pointer, f"{message}, so it has no effect there")


def _ownerless_alert_warnings(policy: Policy) -> Iterator[PolicyProblem]:
    """Warn only once, because a first policy has a section for each table."""
    # A pattern that is read as a name matches the sections that are at least as wide.
    ownerless = [(pointer, pattern) for pointer, pattern in alert_sections(policy) if not owner_for(policy, pattern)]
    if ownerless:
        patterns = listing([show(as_written(pattern)) for _, pattern in ownerless], ", ", 5)
        message = f"`mode: alert` has no `owner` to alert for {patterns}"
        yield problem_at(policy, (*ownerless[0][0], "mode"), message)


def _record_warnings(policy: Policy, teams: list[TeamSection]) -> Iterator[PolicyProblem]:
    """Warn of values under `records` that no topic takes, or that its mode does not use."""
    sections: list[tuple[Pointer, Defaults, str]] = [(team.pointer, team.section, team.subjects) for team in teams]
    sections += [(pointer, section, section.match) for pointer, section in subject_sections(policy)]
    for pointer, section, subjects in sections:
        if not section.records.model_fields_set or settings_for(policy, subjects).topic:
            continue
        if not any(common_subjects(subjects, pattern) for pattern in ("*-value", "*-key")):
            message = f"`records` has no effect, because {show(as_written(subjects))} is no topic's subject"
            yield problem_at(policy, (*pointer, "records"), f"{message}; add -value to it, or name the `topic`")
        elif (
            section.records.clean_topic
            and not is_pattern(subjects)
            and not settings_for(policy, subjects).records.monitor
        ):
            yield problem_at(policy, (*pointer, "records"), "`clean_topic` has no effect without `monitor: true`")


def _unmatched_warnings(pattern: str, subjects: Collection[str] | None) -> Iterator[tuple[Pointer, str]]:
    if subjects is not None:
        yield ("match",), f"{show(pattern)} matches no subject of the registry{suggestion(pattern, subjects)}"


def _consumer_warnings(
    policy: Policy, section: SubjectSection, subjects: str, view_names: list[str]
) -> Iterator[tuple[Pointer, str]]:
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
            effect = "is alerted to" if settings_for(policy, subjects).alerts else "stops"
            yield pointer, f"{show(consumer.id)} has neither reads nor a pin, so it {effect} every major change"


def _view_warnings(section: SubjectSection, today: date) -> Iterator[tuple[Pointer, str]]:
    for index, view in enumerate(section.views):
        if view.until < today:
            yield ("views", index), f"the view {show(view.name)} ended on {view.until}"
