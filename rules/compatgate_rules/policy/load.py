"""A loaded policy, and the questions that the rest of the code asks of it.

`Policy` is public, so the questions are functions of this module rather than methods, which would be public too.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from compatgate_rules.deferred import deferred
from compatgate_rules.errors import PolicyError
from compatgate_rules.policy.settings import BUILT_IN_SETTINGS, Lock, Settings
from compatgate_rules.text.globs import matches_subject
from compatgate_rules.text.jsontext import Pointer, nearest_position
from compatgate_rules.text.subject_matcher import SubjectMatcher

if TYPE_CHECKING:
    from compatgate_rules.policy import combining, copy_topics, file, lock, parsing, teams
else:  # These bring in pydantic, which the built-in policy does not need.
    combining = deferred("compatgate_rules.policy.combining")
    copy_topics = deferred("compatgate_rules.policy.copy_topics")
    file = deferred("compatgate_rules.policy.file")
    lock = deferred("compatgate_rules.policy.lock")
    parsing = deferred("compatgate_rules.policy.parsing")
    teams = deferred("compatgate_rules.policy.teams")

_ALWAYS_HASHED_ACTIONS = {"patch", "minor", "major", "incompatible", "inherited", "delete", "weaken", "unsupported"}


class TeamFileError(PolicyError):
    """A team's file is not valid. Each line of the message starts with the name under which the root includes it."""


@dataclass(frozen=True, slots=True, eq=False)
class Policy:
    """A platform team's policy. `Policy()` holds the built-in values."""

    _parsed_file: file.PolicyFile | None = None
    _lines: Mapping[Pointer, int] = field(default_factory=dict, repr=False)
    """The line of each place. A place in a team's file starts with `include` and the file's name."""
    _team_files: Mapping[str, file.PolicyFile] = field(default_factory=dict)
    _matcher: SubjectMatcher = field(init=False, repr=False)
    _patterns_by_topic: Mapping[str, list[str]] = field(init=False, repr=False)
    """The `match` of each of the root's sections that name a `topic`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "_matcher", SubjectMatcher([section.match for _, section in subject_sections(self)]))
        patterns_by_topic: dict[str, list[str]] = {}
        for _, section in subject_sections(self):
            if section.topic:
                patterns_by_topic.setdefault(section.topic, []).append(section.match)
        object.__setattr__(self, "_patterns_by_topic", patterns_by_topic)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Policy):
            return NotImplemented
        return (self._file, self._team_files) == (other._file, other._team_files)

    @property
    def _file(self) -> file.PolicyFile:
        return self._parsed_file or _empty_file()

    @classmethod
    def from_yaml(cls, text: str, includes: Mapping[str, str] | None = None) -> Policy:
        """Read the text of a policy file, or raise `PolicyError`. `includes` has the teams' files' texts, by name."""
        parsed = parsing.parse_policy_text(text)
        return with_includes(cls(parsed.file, parsed.lines), includes or {})


def parse_root(text: str) -> Policy:
    """Read a root policy, to learn which files it includes. It can be used only after `with_includes`."""
    parsed = parsing.parse_policy_text(text)
    return Policy(parsed.file, parsed.lines)


def included_files(policy: Policy) -> dict[str, int]:
    """List the names of the teams' files, each with a line that includes it."""
    sections = subject_sections(policy)
    return {section.include: line_of(policy, (*place, "include")) for place, section in sections if section.include}


def with_includes(root: Policy, texts: Mapping[str, str]) -> Policy:
    policy = teams.with_team_files(root, texts) if included_files(root) else root
    copy_topics.check_copy_topics(policy)
    return policy


@cache
def _empty_file() -> file.PolicyFile:
    return file.PolicyFile()


def settings_for(policy: Policy, subject: str) -> Settings:
    return joint_settings_for(policy, [subject])


def joint_settings_for(policy: Policy, subjects: Sequence[str]) -> Settings:
    """Combine the sections that match any of the subjects, as for a topic that has several."""
    if policy._parsed_file is None:
        return BUILT_IN_SETTINGS
    sections = [section for _, section in _root_sections_for(policy, *subjects)]
    team_lock = _lock_of(sections)
    if team_lock is None:
        return combining.combine_sections(sections)
    permitted = [
        lock.without(section, [found.pointer for found in _refused(section, sections, team_lock)])
        for _, section in team_sections_for(policy, *subjects)
    ]
    return combining.under_lock(combining.combine_sections([*sections, *permitted]), team_lock)


def locked_out(policy: Policy, subject: str) -> dict[Pointer, list[lock.Loosening]]:
    """List the values of a team's file that have no effect on a subject, by the place of their section."""
    sections = [section for _, section in _root_sections_for(policy, subject)]
    team_lock = _lock_of(sections)
    if team_lock is None:
        return {}
    return {place: _refused(section, sections, team_lock) for place, section in team_sections_for(policy, subject)}


def _refused(section: file.Defaults, root_sections: list[file.Defaults], team_lock: Lock) -> list[lock.Loosening]:
    return lock.loosenings(section, [combining.BUILT_IN, *root_sections], team_lock)


def _lock_of(root_sections: list[file.Defaults]) -> Lock | None:
    including = _including(root_sections)
    return Lock(combining.combine_sections(root_sections), including.may_loosen or ()) if including else None


def _including(root_sections: list[file.Defaults]) -> file.SubjectSection | None:
    """Find the last section with an `include`. A subject has one team's file, so no team can undo another's."""
    latest_first = reversed(root_sections)
    return next(
        (section for section in latest_first if isinstance(section, file.SubjectSection) and section.include), None
    )


def owner_for(policy: Policy, subject: str) -> str | None:
    """Find only the owner, which is much cheaper than all the settings."""
    owners = (section.owner for _, section in reversed(_root_sections_for(policy, subject)))
    return next((owner for owner in owners if owner is not None), None)


def named_teams(policy: Policy) -> set[str]:
    """List the owners of subjects and of consumers that the root policy and the teams' files name."""
    files = (policy._file, *policy._team_files.values())
    sections = [section for policy_file in files for section in policy_file.subjects]
    owners = [policy._file.defaults.owner, *(section.owner for section in sections)]
    owners += [consumer.owner for section in sections for consumer in section.consumers]
    return set(filter(None, owners))


def notice_days_for(policy: Policy, subject: str) -> int:
    """Find only the notice period, which is much cheaper than all the settings."""
    if any(section.notice_days is not None for _, section in team_sections_for(policy, subject)):
        return settings_for(policy, subject).notice_days
    sections = [combining.BUILT_IN, *(section for _, section in _root_sections_for(policy, subject))]
    return next(section.notice_days for section in reversed(sections) if section.notice_days is not None)


def matched_sections(policy: Policy, subjects: Iterable[str]) -> set[Pointer]:
    """Find the places of the sections that match any of the subjects."""
    return {pointer for subject in subjects for pointer, _ in sections_for(policy, subject)}


def sections_for(policy: Policy, *subjects: str) -> list[tuple[Pointer, file.Defaults]]:
    """List the defaults and the sections that match a subject, each with its place. The team's come last."""
    return [*_root_sections_for(policy, *subjects), *team_sections_for(policy, *subjects)]


def team_sections_for(policy: Policy, *subjects: str) -> list[tuple[Pointer, file.Defaults]]:
    """List the sections of the subject's team's file that match it, as they are written."""
    if not policy._team_files:
        return []
    including = _including([section for _, section in _root_sections_for(policy, *subjects)])
    if including is None or including.include is None:
        return []
    own = [subject for subject in subjects if matches_subject(including.match, subject)]
    sections = [
        (place, section)
        for place, section in team_file_sections(policy, including.include)
        if not isinstance(section, file.SubjectSection) or any(matches_subject(section.match, name) for name in own)
    ]
    return _as_they_apply(sections, subjects)


def team_file_sections(policy: Policy, name: str) -> list[tuple[Pointer, file.Defaults]]:
    team_file = policy._team_files[name]
    sections = [(("include", name, "subjects", index), section) for index, section in enumerate(team_file.subjects)]
    return [(("include", name, "defaults"), team_file.defaults), *sections]


def _root_sections_for(policy: Policy, *subjects: str) -> list[tuple[Pointer, file.Defaults]]:
    indexes = sorted({index for subject in subjects for index in policy._matcher.matching(subject)})
    matching = [(("subjects", index), policy._file.subjects[index]) for index in indexes]
    return _as_they_apply([(("defaults",), policy._file.defaults), *matching], subjects)


def _as_they_apply(
    sections: list[tuple[Pointer, file.Defaults]], subjects: Sequence[str]
) -> list[tuple[Pointer, file.Defaults]]:
    return [(place, section.for_keys()) for place, section in sections] if subjects[0].endswith("-key") else sections


def subject_sections(policy: Policy) -> list[tuple[Pointer, file.SubjectSection]]:
    """List every section under the root's `subjects`, each with its place in the file."""
    sections = policy._parsed_file.subjects if policy._parsed_file else ()
    return [(("subjects", index), section) for index, section in enumerate(sections)]


def all_sections(policy: Policy) -> list[tuple[Pointer, file.Defaults]]:
    """List every section of the root policy and of the teams' files, each with its place."""
    of_teams = [section for name in policy._team_files for section in team_file_sections(policy, name)]
    return [(("defaults",), policy._file.defaults), *subject_sections(policy), *of_teams]


def line_of(policy: Policy, pointer: Pointer) -> int:
    return nearest_position(policy._lines, pointer, default=1)


def team_file_of(pointer: Pointer) -> str | None:
    """Name the team's file that a place is in. It is None for a place in the root policy."""
    return str(pointer[1]) if pointer[:1] == ("include",) else None


def problem_at(policy: Policy, pointer: Pointer, message: str) -> parsing.PolicyProblem:
    return parsing.PolicyProblem(line_of(policy, pointer), message, team_file_of(pointer))


def enforces_anything(policy: Policy) -> bool:
    """Return False only if every subject, whatever its name, is in observe mode."""
    enforces = policy._file.defaults.mode != "observe"
    for section in policy._file.subjects:
        if section.mode in ("enforce", "alert"):
            enforces = True
        elif section.mode == "observe" and section.match == "*":
            enforces = False
    team_modes = (section.mode for name in policy._team_files for _, section in team_file_sections(policy, name))
    return enforces or any(mode in ("enforce", "alert") for mode in team_modes)


def alert_sections(policy: Policy) -> list[tuple[Pointer, str]]:
    """List the place and the pattern of each section that says `mode: alert`. The defaults have the pattern `*`."""
    sections = [(pointer, section.match) for pointer, section in subject_sections(policy) if section.mode == "alert"]
    if policy._team_files:
        sections += [
            (team.pointer, team.subjects) for team in teams.team_sections(policy) if team.section.mode == "alert"
        ]
    return [(("defaults",), "*"), *sections] if policy._file.defaults.mode == "alert" else sections


def policy_fingerprint(policy: Policy) -> str:
    """Hash what the policy says, leaving out its comments and layout."""
    texts = [_as_json(policy._file), *(_as_json(policy._team_files[name]) for name in sorted(policy._team_files))]
    return sha256("\n".join(texts).encode()).hexdigest()[:16]


def _as_json(policy_file: file.PolicyFile) -> str:
    sections = {index: _unused_newer_keys(section) for index, section in enumerate(policy_file.subjects)}
    return policy_file.model_dump_json(
        exclude={"defaults": _unused_newer_keys(policy_file.defaults), "subjects": sections}
    )


def _unused_newer_keys(section: file.Defaults) -> dict[str, Any]:
    """Name the keys to leave out of the hash, so that a policy keeps its fingerprint when a release adds them."""
    unused = {key: True for key, value in section if value is None and key in ("include", "may_loosen")}
    if section.records == file.RecordsSection():
        unused["records"] = True
    return {**unused, "actions": {key for key, value in section.actions if value is None} - _ALWAYS_HASHED_ACTIONS}
