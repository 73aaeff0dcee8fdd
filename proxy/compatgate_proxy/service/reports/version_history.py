"""A subject's versions: the numbers that the gate has issued, and what changed in each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from compatgate_proxy.clock import timestamp
from compatgate_proxy.ledger import rulings, versions
from compatgate_proxy.ledger.approval_types import Status
from compatgate_proxy.ledger.rulings import Ruling
from compatgate_proxy.ledger.versions import VersionOrigin, VersionRow, VersionState
from compatgate_proxy.service.services import Services
from compatgate_rules.check_input import CheckInput
from compatgate_rules.levels import Bump
from compatgate_rules.reports.changelog import ChangelogEntry, OriginName, changelog


@dataclass(frozen=True, slots=True, kw_only=True)
class IssuedVersion:
    """A semantic version that the gate has issued. `registry_version` is null until the registry shows it."""

    version: str | None
    registry_version: int | None
    baseline: bool
    at: str
    bump: Bump
    schema_id: int | None
    state: VersionState
    origin: OriginName
    decision_id: int | None


async def issued_versions(services: Services, subject: str) -> list[IssuedVersion]:
    """List every version in the ledger, deleted ones too, oldest first. The registry is not asked."""
    async with services.ledger.read() as tx:
        in_ledger = await versions.load(tx, subject)
    return [
        IssuedVersion(
            version=row.semver,
            registry_version=None if row.state is VersionState.PENDING else row.number,
            baseline=row.is_baseline,
            at=timestamp(row.created_at),
            bump=Bump.of(row.bump),
            schema_id=row.schema_id,
            state=row.state,
            origin=cast(OriginName, row.origin),
            decision_id=row.decision_id,
        )
        for row in in_ledger.rows
    ]


async def recorded_changelog(services: Services, check_input: CheckInput) -> list[ChangelogEntry]:
    """List what changed in each live version, newest first, with what the ledger knows of its registration."""
    async with services.ledger.read() as tx:
        in_ledger = await versions.load(tx, check_input.subject)
        rows_by_number = {row.number: row for row in in_ledger.in_state(VersionState.LIVE)}
        ruled = await rulings.of_approvals(tx, [row.approval_id for row in rows_by_number.values() if row.approval_id])
    entries = await services.workers.run(changelog, check_input)
    return [_with_registration(entry, rows_by_number.get(entry.registry_version), ruled) for entry in entries]


def _with_registration(
    entry: ChangelogEntry, row: VersionRow | None, rulings_by_approval: Mapping[str, Sequence[Ruling]]
) -> ChangelogEntry:
    if row is None:
        return entry
    # The row of a version that predates the gate shows when it was numbered, not when it was registered.
    registered_at = None if row.origin is VersionOrigin.HISTORY else timestamp(row.created_at)
    return replace(
        entry,
        origin=cast(OriginName, row.origin),
        decision_id=row.decision_id,
        at=registered_at,
        approved_by=_approvers(rulings_by_approval[row.approval_id]) if row.approval_id else (),
    )


def _approvers(oldest_first: Sequence[Ruling]) -> tuple[str, ...]:
    """Name those whose last ruling was to approve."""
    last_status = {ruling.decided_by: ruling.status for ruling in oldest_first}
    return tuple(name for name, status in last_status.items() if status == Status.APPROVED)
