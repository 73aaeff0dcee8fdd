"""A loaded policy, and the questions that the rest of the code asks of it.

`Policy` is public, so the questions are functions of this module rather than methods, which would be public too.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING

from compatgate_rules.deferred import deferred
from compatgate_rules.policy.settings import BUILT_IN_SETTINGS, Settings
from compatgate_rules.text.jsontext import Pointer, nearest_position
from compatgate_rules.text.subject_matcher import SubjectMatcher

if TYPE_CHECKING:
    from compatgate_rules.policy import combining, file, parsing
else:  # These bring in pydantic, which the built-in policy does not need.
    combining = deferred("compatgate_rules.policy.combining")
    file = deferred("compatgate_rules.policy.file")
    parsing = deferred("compatgate_rules.policy.parsing")


@dataclass(frozen=True, slots=True, eq=False)
class Policy:
    """A platform team's policy. `Policy()` holds the built-in values."""

    _parsed_file: file.PolicyFile | None = None
    _lines: Mapping[Pointer, int] = field(default_factory=dict, repr=False)
    _matcher: SubjectMatcher = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_matcher", SubjectMatcher([section.match for _, section in subject_sections(self)]))

    def __eq__(self, other: object) -> bool:
        return self._file == other._file if isinstance(other, Policy) else NotImplemented

    @property
    def _file(self) -> file.PolicyFile:
        return self._parsed_file or _empty_file()

    @classmethod
    def from_yaml(cls, text: str) -> Policy:
        """Read the text of a policy file, or raise `PolicyError`."""
        parsed = parsing.parse_policy_text(text)
        return cls(parsed.file, parsed.lines)


@cache
def _empty_file() -> file.PolicyFile:
    return file.PolicyFile()


def settings_for(policy: Policy, subject: str) -> Settings:
    if policy._parsed_file is None:
        return BUILT_IN_SETTINGS
    return combining.combine_sections([section for _, section in sections_for(policy, subject)])


def owner_for(policy: Policy, subject: str) -> str | None:
    """Find only the owner, which is much cheaper than all the settings."""
    owners = (section.owner for _, section in reversed(sections_for(policy, subject)))
    return next((owner for owner in owners if owner is not None), None)


def notice_days_for(policy: Policy, subject: str) -> int:
    """Find only the notice period, which is much cheaper than all the settings."""
    sections = [combining.BUILT_IN, *(section for _, section in sections_for(policy, subject))]
    return next(section.notice_days for section in reversed(sections) if section.notice_days is not None)


def matched_sections(policy: Policy, subjects: Iterable[str]) -> set[Pointer]:
    """Find the places of the sections that match any of the subjects."""
    return {pointer for subject in subjects for pointer, _ in sections_for(policy, subject)}


def sections_for(policy: Policy, subject: str) -> list[tuple[Pointer, file.Defaults]]:
    """List the defaults and the sections that match a subject, each with its place in the file."""
    matching = [(("subjects", index), policy._file.subjects[index]) for index in policy._matcher.matching(subject)]
    return [(("defaults",), policy._file.defaults), *matching]


def subject_sections(policy: Policy) -> list[tuple[Pointer, file.SubjectSection]]:
    """List every section under `subjects`, each with its place in the file."""
    sections = policy._parsed_file.subjects if policy._parsed_file else ()
    return [(("subjects", index), section) for index, section in enumerate(sections)]


def line_of(policy: Policy, pointer: Pointer) -> int:
    return nearest_position(policy._lines, pointer, default=1)


def enforces_anything(policy: Policy) -> bool:
    """Return False only if every subject, whatever its name, is in observe mode."""
    enforces = policy._file.defaults.mode != "observe"
    for section in policy._file.subjects:
        if section.mode in ("enforce", "alert"):
            enforces = True
        elif section.mode == "observe" and section.match == "*":
            enforces = False
    return enforces


def alert_sections(policy: Policy) -> list[tuple[Pointer, str]]:
    """List the place and the pattern of each section that says `mode: alert`. The defaults have the pattern `*`."""
    sections = [(pointer, section.match) for pointer, section in subject_sections(policy) if section.mode == "alert"]
    return [(("defaults",), "*"), *sections] if policy._file.defaults.mode == "alert" else sections


def policy_fingerprint(policy: Policy) -> str:
    """Hash what the policy says, leaving out its comments and layout."""
    return sha256(policy._file.model_dump_json().encode()).hexdigest()[:16]
