"""Refuses a policy whose quarantine or clean topics would be read again, or would mix with other topics.

It needs no list of topics, because a pattern that is read as a name matches the sections that are at least as wide.
"""

from collections.abc import Iterator
from typing import NamedTuple

from compatgate_rules import subjects
from compatgate_rules.errors import PolicyError
from compatgate_rules.policy.file import Defaults, RecordsSection, SubjectSection
from compatgate_rules.policy.load import (
    Policy,
    TeamFileError,
    owner_for,
    problem_at,
    sections_for,
    subject_sections,
    team_file_of,
    team_sections_for,
)
from compatgate_rules.policy.overlap import OverlapIndex, common_pattern, common_subjects
from compatgate_rules.policy.parsing import MAX_MISTAKES_SHOWN, PolicyProblem
from compatgate_rules.policy.record_settings import TOPIC_PLACEHOLDER, RecordSettings
from compatgate_rules.policy.teams import team_sections
from compatgate_rules.policy.topics import record_settings_for, subjects_of_topic
from compatgate_rules.text.globs import is_pattern
from compatgate_rules.text.jsontext import Pointer, dotted
from compatgate_rules.text.wording import show


class _Topics(NamedTuple):
    """A topic, or a pattern of topics."""

    context: str
    name: str

    @property
    def subject(self) -> str:
        return subjects.join(self.context, f"{self.name}-value")


def check_copy_topics(policy: Policy) -> None:
    """Raise `PolicyError` if records would be copied to a topic that must not get them."""
    problems = list(dict.fromkeys(_problems(policy)))
    in_root = [problem for problem in problems if problem.file is None]
    if problems:
        text = "\n".join(map(str, (in_root or problems)[:MAX_MISTAKES_SHOWN]))
        raise PolicyError(text) if in_root else TeamFileError(text)


def _problems(policy: Policy) -> Iterator[PolicyProblem]:
    keys_by_copy: dict[str, str] = {}
    reported: set[Pointer] = set()
    for source in _sources(policy):
        records = _records(policy, source)
        copies = {
            "quarantine_topic": records.quarantine_topic_of(source.name),
            "clean_topic": records.clean_topic_of(source.name),
        }
        for key, name in copies.items():
            if name is None:
                continue
            is_mixed = keys_by_copy.setdefault(name, key) != key
            reason = _objection(policy, source, source._replace(name=name), key, is_mixed)
            if reason and (pointer := _cause(policy, source, key)) not in reported:
                reported.add(pointer)
                place = dotted(pointer[2:] if team_file_of(pointer) else pointer)
                title = f"the {key.replace('_', ' ')} of {show(source.name)} is {show(name)}"
                yield problem_at(policy, pointer, f"{place}: {title}, {reason}")


def _objection(policy: Policy, source: _Topics, copy: _Topics, key: str, is_mixed: bool) -> str | None:
    if copy == source:
        return "which is where the records come from; name another"
    if is_mixed:
        return "which would get both valid and invalid records; name another"
    if _records(policy, copy).monitor:
        section = f"{{match: {show(f'{copy.name}-value')}, records: {{monitor: false}}}}"
        return f"which the monitor would read again; name another, or add {section} to the root policy"
    is_chosen = any(getattr(section.records, key) for _, section in _sections(policy, source))
    teams = zip(_team(policy, source), _team(policy, copy), strict=True)
    if not is_chosen and any(its not in (None, own) for own, its in teams):
        return f"which belongs to another team; set `{key}` in the root policy"
    return None


def _team(policy: Policy, topics: _Topics) -> tuple[str | None, str | None]:
    """Name the owner, and the team's file."""
    files = (team_file_of(pointer) for pointer, _ in team_sections_for(policy, topics.subject))
    return owner_for(policy, topics.subject), next(files, None)


def _cause(policy: Policy, source: _Topics, key: str) -> Pointer:
    """Find the last value that has the records copied."""
    keys = (key, "mode", "monitor") if key == "quarantine_topic" else (key, "monitor")
    return next(
        (*pointer, "records", name)
        for pointer, section in reversed(_sections(policy, source))
        for name in keys
        if getattr(section.records, name)
    )


def _sections(policy: Policy, topics: _Topics) -> list[tuple[Pointer, Defaults]]:
    return sections_for(policy, *subjects_of_topic(policy, topics.name, context=topics.context))


def _records(policy: Policy, topics: _Topics) -> RecordSettings:
    return record_settings_for(policy, topics.name, context=topics.context).records


def _sources(policy: Policy) -> list[_Topics]:
    """List the topics of each section, those that two have in common, and those whose copies one would monitor."""
    stated = list(_stated(policy))
    monitored = [topics for topics, records in stated if records.monitor]
    index = OverlapIndex([topics.name for topics in monitored])

    def monitored_among(pattern: str) -> list[_Topics]:
        candidates = (monitored[position] for position in index.candidates(pattern))
        return [topics._replace(name=name) for topics in candidates if (name := common_pattern(topics.name, pattern))]

    sources = [topics for topics, _ in stated]
    for topics, records in stated:
        if is_pattern(topics.name) and not records.monitor:
            sources += monitored_among(topics.name)
    templates = [name for _, records in stated for name in (records.quarantine_topic, records.clean_topic) if name]
    for template in dict.fromkeys([RecordSettings().quarantine_topic, *templates]):
        prefix, placeholder, suffix = template.partition(TOPIC_PLACEHOLDER)
        for copy in monitored_among(f"{prefix}*{suffix}") if placeholder else ():
            sources.append(copy._replace(name=copy.name.removeprefix(prefix).removesuffix(suffix)))
    return [source for source in dict.fromkeys(sources) if source.name]


def _stated(policy: Policy) -> Iterator[tuple[_Topics, RecordsSection]]:
    sections: list[tuple[str, Defaults]] = [("*", policy._file.defaults)]
    sections += [(section.match, section) for _, section in subject_sections(policy)]
    sections += [(team.subjects, team.section) for team in team_sections(policy)]
    for pattern, section in sections:
        records = section.records
        if records.monitor or records.mode or records.quarantine_topic or records.clean_topic:
            if values := common_subjects(pattern, "*-value"):
                context, name = subjects.split(values)
                yield _Topics(context, name.removesuffix("-value")), records
            if isinstance(section, SubjectSection) and section.topic:
                yield _Topics(subjects.context_of(pattern), section.topic), records
