"""Brings the ledger in step with the registry after crashes, time-outs, deletes, and writes that bypassed the gate."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from compatgate_proxy.clock import today
from compatgate_proxy.errors import Unavailable
from compatgate_proxy.ledger import Transaction, approvals, decisions, notifications, restores, version_states, versions
from compatgate_proxy.ledger.decisions import Decision, DecisionKind, Outcome
from compatgate_proxy.ledger.version_states import VersionIdentity
from compatgate_proxy.ledger.versions import SubjectVersions, VersionOrigin, VersionRow, VersionState
from compatgate_proxy.registry.history import HistoryEntry
from compatgate_proxy.registry.reader import RegistryReader, RegistryVersion
from compatgate_proxy.service.decisions import discovered_version_decision
from compatgate_proxy.service.history.drift import Drift, find_drift, last_with_semver
from compatgate_proxy.service.history.evidence import gather_evidence
from compatgate_proxy.service.history.losses import announce_losses, find_losses, record_losses
from compatgate_proxy.service.history.snapshot import RegistrySnapshot, take_snapshot
from compatgate_proxy.service.services import Services
from compatgate_proxy.workers import jobs
from compatgate_rules import Schema, Verdict
from compatgate_rules.check_input import CheckInput, StoredVersion
from compatgate_rules.checking.admitted_breaks import AdmittedBreak
from compatgate_rules.checking.alerts import becomes_baseline
from compatgate_rules.evidence import NO_EVIDENCE, Evidence
from compatgate_rules.versions import highest

_LAG_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)
"""The seconds to wait before each further look at a registry that seems to lag."""
_VERSIONS_PER_JOB = 25
"""How many versions are numbered under one deadline, so that a history of any length gets through."""


class SubjectState(NamedTuple):
    """A subject on which the ledger and the registry agree."""

    snapshot: RegistrySnapshot
    in_ledger: SubjectVersions
    """Every row that the ledger has for the subject, in any state."""
    live_rows: Mapping[int, VersionRow]
    """The row of each live version, by the registry's number."""

    @property
    def earlier_attempts(self) -> list[VersionRow]:
        """The intents of earlier attempts at the registration in progress. `reconcile` leaves no others open."""
        return self.in_ledger.in_state(VersionState.PENDING)

    def up_to(self, last: HistoryEntry) -> "SubjectState":
        """Leave out the versions after `last`."""
        entries = [entry for entry in self.snapshot.entries if entry.version.number <= last.version.number]
        return self._replace(snapshot=self.snapshot._replace(entries=entries))

    def check_input(self, services: Services, schema: Schema, evidence: Evidence = NO_EVIDENCE) -> CheckInput:
        """Put together all that the rules need in order to judge `schema` as the subject's next version."""
        settings = services.policy.for_subject(self.snapshot.subject)
        baseline = max((number for number, row in self.live_rows.items() if row.is_baseline), default=0)
        if any(number > baseline and _may_have_lost_approval(row) for number, row in self.live_rows.items()):
            settings = settings.with_inherited_breaks_approvable()
        last_numbered = last_with_semver(self.live_rows)
        return CheckInput(
            subject=self.snapshot.subject,
            schema=schema,
            history=[self._stored_version(entry, last_numbered) for entry in self.snapshot.entries],
            settings=settings,
            level=self.snapshot.level,
            normalizes=self.snapshot.configuration.normalize,
            highest=highest(self.in_ledger.highest, *(row.semver for row in self.live_rows.values())),
            baseline=baseline,
            evidence=evidence,
        )

    def _stored_version(self, entry: HistoryEntry, last_numbered: int) -> StoredVersion:
        number = entry.version.number
        if row := self.live_rows.get(number):
            return StoredVersion(entry.schema, number, row.semver, row.deprecations, is_settled=number <= last_numbered)
        return StoredVersion(entry.schema, number)


class AlreadyCommitted(Exception):
    """The registry has acknowledged this registration before, but the node that the gate reads does not show it."""


class _DiscoveredVersion(NamedTuple):
    """A version that the ledger did not know, with the row that it is to get."""

    row: VersionRow
    verdict: Verdict
    admitted_break: AdmittedBreak | None


async def reconcile(
    services: Services,
    reader: RegistryReader,
    subject: str,
    *,
    request_digest: str | None = None,
    wait_for_lag: bool = True,
) -> SubjectState:
    """Update the subject's rows to what the registry shows. The caller must hold the subject's lock.

    `request_digest` is the digest of the registration in progress, if there is one. Raise `Unavailable` if the
    registry still lags behind the ledger after a few retries, or at once without `wait_for_lag`. Raise
    `AlreadyCommitted` instead if the registry has acknowledged that same registration before.
    """
    services = services.with_fixed_policy()
    pauses = _LAG_PAUSES if wait_for_lag else ()
    for attempt in range(len(pauses) + 1):
        async with services.ledger.read() as tx:
            in_ledger = await versions.load(tx, subject)
        snapshot = await take_snapshot(services, reader, subject)
        if snapshot.subject != subject:
            raise Unavailable("the subject has just become an alias")
        snapshot = await _reread_contradicted(services, reader, in_ledger, snapshot)
        drift = await find_drift(services, reader, in_ledger, snapshot, request_digest)
        if not drift.may_be_lag:
            return await _repair(services, reader, in_ledger, snapshot, drift)
        if request_digest and _is_safe_to_repeat(services, in_ledger.rows[-1], request_digest):
            raise AlreadyCommitted
        if attempt < len(pauses):
            await asyncio.sleep(pauses[attempt])
    raise Unavailable("the registry does not show this subject's last change yet")


async def preview(services: Services, reader: RegistryReader, snapshot: RegistrySnapshot) -> SubjectState:
    """Work out the state that `reconcile` would reach, without a lock and without writing."""
    async with services.ledger.read() as tx:
        in_ledger = await versions.load(tx, snapshot.subject)
    snapshot = await _reread_contradicted(services, reader, in_ledger, snapshot)
    drift = await find_drift(services, reader, in_ledger, snapshot)
    rows = drift.matched | await _number_known(services, in_ledger, snapshot, drift)
    discovered = await _number_unknown(services, SubjectState(snapshot, in_ledger, rows), drift.unknown)
    return SubjectState(snapshot, in_ledger, rows | {row.number: row for row, *_ in discovered})


async def confirm_intent(services: Services, tx: Transaction, intent: VersionRow, version: RegistryVersion) -> None:
    """Record that the registry shows the intent as `version`."""
    stored = VersionIdentity(version.number, version.digest, version.id)
    if await version_states.confirm(tx, intent, stored, services.lag_deadline()):
        await _record_commit(tx, intent, version.id, version.number)


async def acknowledge_intent(
    services: Services, tx: Transaction, intent: VersionRow, schema_id: int, number: int | None
) -> None:
    """Record that the registry has accepted the intent, although it does not show the version yet."""
    if await version_states.mark_acknowledged(tx, intent, schema_id, services.lag_deadline()):
        await _record_commit(tx, intent, schema_id, number)


def _may_have_lost_approval(row: VersionRow) -> bool:
    """Tell whether this may be an approved break whose record was lost when an older ledger was restored.

    It may as well have bypassed the gate, so it cannot become the baseline by itself.
    """
    return row.found_after_restore and row.bump == "major"


async def _record_commit(tx: Transaction, intent: VersionRow, schema_id: int, number: int | None) -> None:
    await decisions.conclude_stored(tx, intent.decision_id, Outcome.COMMITTED, schema_id, number)
    await approvals.spend(tx, intent.approval_id)
    await approvals.void_open(tx, intent.subject)


async def _reread_contradicted(
    services: Services, reader: RegistryReader, in_ledger: SubjectVersions, snapshot: RegistrySnapshot
) -> RegistrySnapshot:
    """Read again each old version whose number the ledger gives to other content, since it may be a stale cached one.

    That happens after another replica has deleted the subject for good and registered it anew.
    """
    numbers_in_ledger = {row.number for row in in_ledger.rows}
    live_content = {(row.number, row.digest) for row in in_ledger.in_state(VersionState.LIVE)}
    contradicted = [
        number
        for number, digest in snapshot.version_digests[:-1]
        if number in numbers_in_ledger and (number, digest) not in live_content
    ]
    if not contradicted:
        return snapshot
    services.histories.forget_versions(reader, snapshot.subject, contradicted)
    return snapshot._replace(entries=await services.histories.live_versions(reader, snapshot.subject))


def _is_safe_to_repeat(services: Services, newest: VersionRow, request_digest: str) -> bool:
    """Tell whether the request made the newest row, so that forwarding it again cannot make another version."""
    is_acknowledged_repeat = newest.request == request_digest and newest.schema_id is not None
    if not is_acknowledged_repeat or newest.state is VersionState.DELETED:
        return False
    # The repeat would lack the first request's annotations, so the registry could take it for a new version.
    return not services.policy.for_subject(newest.subject).annotate_metadata


async def _repair(
    services: Services, reader: RegistryReader, in_ledger: SubjectVersions, snapshot: RegistrySnapshot, drift: Drift
) -> SubjectState:
    """Write the drift to the ledger, in one transaction."""
    if drift.is_empty:
        return SubjectState(snapshot, in_ledger, drift.matched)
    numbered = await _number_known(services, in_ledger, snapshot, drift)
    state = SubjectState(snapshot, in_ledger, drift.matched | numbered)
    discovered = await _number_unknown(services, state, drift.unknown)
    losses = await find_losses(services, reader, drift.vanished)
    async with services.ledger.write() as tx:
        await versions.claim_revision(tx, in_ledger)
        await _update_known_rows(services, tx, drift)
        for row in numbered.values():
            await version_states.store_semver(tx, row)
        losses_by_id = await record_losses(tx, losses)
        decisions_by_id = await _add_discovered(services, tx, discovered)
        if decisions_by_id or drift.vanished:
            await approvals.void_open(tx, in_ledger.subject)
        repaired = await versions.load(tx, in_ledger.subject)
    announce_losses(services, losses_by_id)
    for decision_id, decision in decisions_by_id.items():
        services.recorder.announce(decision, decision_id)
    return SubjectState(snapshot, repaired, {row.number: row for row in repaired.in_state(VersionState.LIVE)})


async def _update_known_rows(services: Services, tx: Transaction, drift: Drift) -> None:
    for intent, version in drift.committed:
        await confirm_intent(services, tx, intent, version)
    for intent in drift.abandoned:
        await version_states.withdraw(tx, intent)
        await decisions.conclude(tx, intent.decision_id, Outcome.FAILED)
    for row in drift.vanished:
        await version_states.mark_missing(tx, row)
    for row in drift.reappeared:
        await version_states.mark_reappeared(tx, row)


async def _add_discovered(
    services: Services, tx: Transaction, discovered: Sequence[_DiscoveredVersion]
) -> dict[int, Decision]:
    """Add the rows, with a decision for each version that does not predate the gate. Return those decisions by id."""
    decisions_by_id = {}
    for row, verdict, admitted_break in discovered:
        if row.origin is VersionOrigin.HISTORY:
            await version_states.add_discovered(tx, row)
            continue
        decision = discovered_version_decision(services, row, verdict)
        decision_id = await decisions.record(tx, decision)
        decisions_by_id[decision_id] = decision
        await notifications.note_version(
            tx, row.subject, decision_id, admitted_break, deprecates=bool(row.deprecations)
        )
        # A registration that observe mode forwarded ahead of its verdict did pass the gate.
        origin = VersionOrigin.BYPASS if decision.kind is DecisionKind.BYPASS else VersionOrigin.GATE
        await version_states.add_discovered(tx, replace(row, decision_id=decision_id, origin=origin))
    return decisions_by_id


async def _number_known(
    services: Services, in_ledger: SubjectVersions, snapshot: RegistrySnapshot, drift: Drift
) -> dict[int, VersionRow]:
    """Number the rows that were written while the gate could not read their format. Nothing is written."""
    rows: dict[int, VersionRow] = {}
    for batch in _batches(drift.unnumbered):
        state = SubjectState(snapshot, in_ledger, drift.matched | rows)
        check_input = state.up_to(batch[-1]).check_input(services, batch[-1].schema, Evidence(first_sight=today()))
        numbered = await services.workers.run(jobs.number_versions, check_input, transitive=False)
        for version, _ in batch:
            verdict, deprecations, _ = numbered[version.number]
            row = drift.matched[version.number]
            rows[version.number] = replace(
                row,
                semver=verdict.version,
                bump=verdict.bump,
                is_baseline=row.is_baseline or becomes_baseline(check_input.settings, verdict),
                deprecations=deprecations,
            )
    return rows


async def _number_unknown(
    services: Services, state: SubjectState, unknown: Sequence[HistoryEntry]
) -> list[_DiscoveredVersion]:
    """Give a semantic version and a row to every version that the ledger does not know. Nothing is written.

    Those that bypassed the gate get a full verdict.
    """
    if not unknown:
        return []
    async with services.ledger.read() as tx:
        is_restored = await restores.is_catching_up(tx)
    snapshot, in_ledger, rows = state.snapshot, state.in_ledger, dict(state.live_rows)
    discovered = []
    for origin, batch in _batches_by_origin(in_ledger, unknown):
        is_bypass = origin is VersionOrigin.BYPASS
        evidence = await gather_evidence(services, snapshot) if is_bypass else Evidence(first_sight=today())
        state_so_far = SubjectState(snapshot, in_ledger, rows).up_to(batch[-1])
        check_input = state_so_far.check_input(services, batch[-1].schema, evidence)
        numbered = await services.workers.run(jobs.number_versions, check_input, transitive=is_bypass)
        for version, _ in batch:
            verdict, deprecations, admitted_break = numbered[version.number]
            rows[version.number] = VersionRow(
                subject=in_ledger.subject,
                state=VersionState.LIVE,
                origin=origin,
                number=version.number,
                digest=version.digest,
                schema_id=version.id,
                semver=verdict.version,
                bump=verdict.bump,
                # Nobody was alerted to a break that bypassed the gate, so the next version must still report it.
                is_baseline=not is_bypass and becomes_baseline(check_input.settings, verdict),
                deprecations=deprecations,
                found_after_restore=is_restored and version.number > (in_ledger.predating or 0),
            )
            discovered.append(_DiscoveredVersion(rows[version.number], verdict, admitted_break))
    return discovered


def _batches_by_origin(
    in_ledger: SubjectVersions, unknown: Sequence[HistoryEntry]
) -> Iterator[tuple[VersionOrigin, Sequence[HistoryEntry]]]:
    """Split the unknown versions into batches: first those that predate the gate, then those that bypassed it."""
    if in_ledger.rows:  # The versions that predate the gate got their rows first, so none of them is unknown.
        history = []
    elif in_ledger.predating is None:
        history = list(unknown)
    else:
        history = [entry for entry in unknown if entry.version.number <= in_ledger.predating]
    bypassed = unknown[len(history) :]
    for origin, entries in ((VersionOrigin.HISTORY, history), (VersionOrigin.BYPASS, bypassed)):
        for batch in _batches(entries):
            yield origin, batch


def _batches(entries: Sequence[HistoryEntry]) -> Iterator[Sequence[HistoryEntry]]:
    return (entries[start : start + _VERSIONS_PER_JOB] for start in range(0, len(entries), _VERSIONS_PER_JOB))
