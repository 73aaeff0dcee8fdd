"""Reads the teams' files that a root policy includes, and checks them against its lock."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from compatgate_rules.errors import PolicyError
from compatgate_rules.policy.file import Defaults, SubjectSection
from compatgate_rules.policy.load import (
    Policy,
    TeamFileError,
    included_files,
    line_of,
    locked_out,
    problem_at,
    subject_sections,
    team_file_sections,
    team_sections_for,
)
from compatgate_rules.policy.lock import Loosening
from compatgate_rules.policy.overlap import as_written, common_subjects
from compatgate_rules.policy.parsing import MAX_MISTAKES_SHOWN, parse_policy_text
from compatgate_rules.text.jsontext import Pointer, dotted
from compatgate_rules.text.wording import show


class TeamSection(NamedTuple):
    """A section of a team's file, under one of the root's sections that include the file."""

    pointer: Pointer
    section: Defaults
    included_at: Pointer
    subjects: str
    """The subjects that both sections match, as a pattern that can be read as a name."""


def with_team_files(root: Policy, texts: Mapping[str, str]) -> Policy:
    """Add the teams' files to a root policy, or raise `PolicyError`."""
    files, lines = {}, dict(root._lines)
    mistakes: list[str] = []
    for name, line in included_files(root).items():
        if name not in texts:
            raise PolicyError(f"line {line}: the text of {show(name)} was not given; pass it in `includes`")
        try:
            parsed = parse_policy_text(texts[name], is_team_file=True)
        except PolicyError as error:
            mistakes += [f"{name}: {mistake}" for mistake in str(error).splitlines()]
        else:
            files[name] = parsed.file
            lines |= {("include", name, *pointer): number for pointer, number in parsed.lines.items()}
    if not mistakes:
        policy = Policy(root._parsed_file, lines, files)
        mistakes = list(dict.fromkeys(_loosening_mistakes(policy)))
        if not mistakes:
            return policy
    raise TeamFileError("\n".join(mistakes[:MAX_MISTAKES_SHOWN]))


def team_sections(policy: Policy) -> Iterator[TeamSection]:
    """List the sections of the teams' files that apply to some subject."""
    for included_at, including in subject_sections(policy):
        for pointer, section in team_file_sections(policy, including.include) if including.include else ():
            subjects = common_subjects(including.match, section.match if isinstance(section, SubjectSection) else "*")
            if subjects and pointer in dict(team_sections_for(policy, subjects)):
                yield TeamSection(pointer, section, included_at, subjects)


def _loosening_mistakes(policy: Policy) -> Iterator[str]:
    """Refuse what loosens the root for the whole of a section. If it does so for a part, it only has no effect there.

    So a team may state a value for all its subjects although the root is stricter still about one of them.
    """
    for team in team_sections(policy):
        for loosening in locked_out(policy, team.subjects).get(team.pointer, ()):
            pointer = (*team.pointer, *loosening.pointer)
            fix = (
                f"{loosening.remedy}, or have {loosening.key} added to `may_loosen` "
                f"beside line {line_of(policy, (*team.included_at, 'include'))} of the root policy"
            )
            yield str(problem_at(policy, pointer, f"{describe_loosening(pointer, loosening, team.subjects)}; {fix}"))


def describe_loosening(pointer: Pointer, loosening: Loosening, subjects: str) -> str:
    return f"{dotted(pointer[2:])}: for {show(as_written(subjects))}, {loosening.reason}"
