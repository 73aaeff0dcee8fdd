"""What changed from each stored version to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.history import replay
from compatgate_rules.evidence import NO_EVIDENCE
from compatgate_rules.levels import Bump, Level
from compatgate_rules.verdict import Change, Verdict
from compatgate_rules.versions import SemVer, major_line

OriginName = Literal["gate", "history", "bypass"]
"""How a version reached the registry: through the gate, before there was a gate, or bypassing it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangelogEntry:
    """What changed in one live version. Only a gate's ledger knows `origin` and the keys after it."""

    version: str | None
    registry_version: int
    bump: Bump
    changes: tuple[Change, ...]
    origin: OriginName | None = None
    decision_id: int | None = None
    at: str | None = None
    approved_by: tuple[str, ...] = ()


def changelog(schema_cache: SchemaCache, check_input: CheckInput) -> list[ChangelogEntry]:
    """List the changes of every version, newest first. The history must already have its semantic versions."""
    verdicts = _compare_in_turn(schema_cache, check_input, check_input.history)
    entries = []
    previous_semver = None
    for version, verdict in zip(check_input.history, verdicts, strict=True):
        bump = _bump_between(previous_semver, version.semver)
        entries.append(
            ChangelogEntry(version=version.semver, registry_version=version.number, bump=bump, changes=verdict.changes)
        )
        previous_semver = version.semver
    return list(reversed(entries))


def _compare_in_turn(
    schema_cache: SchemaCache, check_input: CheckInput, versions: Sequence[StoredVersion]
) -> list[Verdict]:
    """Compare each of `versions` with the one before it. Only the changes are wanted, so no level is checked."""
    unchecked = replace(
        check_input,
        history=[StoredVersion(version.schema, number) for number, version in enumerate(versions, 1)],
        settings=replace(check_input.settings, floor=Level()),
        level=Level(),
        highest=None,
        evidence=NO_EVIDENCE,
    )
    return [verdict for _, verdict in replay(unchecked, schema_cache)]


def _bump_between(old_semver: str | None, new_semver: str | None) -> Bump:
    """Read the bump off the version numbers, since a producer may declare a larger one than its changes need."""
    if not old_semver or not new_semver:
        return Bump.NONE
    old, new = SemVer.parse(old_semver), SemVer.parse(new_semver)
    if major_line(new) > major_line(old):
        return Bump.MAJOR
    return Bump.MINOR if new.minor > old.minor else Bump.PATCH
