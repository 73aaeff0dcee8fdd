"""Compares a subject's ledger rows with the versions that the registry shows. It changes neither."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from compatgate_proxy.ledger.versions import SubjectVersions, VersionRow, VersionState
from compatgate_proxy.registry.history import HistoryEntry
from compatgate_proxy.registry.reader import RegistryReader, RegistryVersion
from compatgate_proxy.service.history.snapshot import RegistrySnapshot
from compatgate_proxy.service.services import Services
from compatgate_proxy.workers import jobs
from compatgate_rules.formats import is_supported


@dataclass(slots=True)
class Drift:
    """How the ledger and the registry differ about one subject."""

    matched: dict[int, VersionRow] = field(default_factory=dict)
    """The row of each live version that has one, by the registry's number."""
    unknown: list[HistoryEntry] = field(default_factory=list)
    """The live versions that have no row."""
    committed: list[tuple[VersionRow, RegistryVersion]] = field(default_factory=list)
    """The intents that have become a version."""
    abandoned: list[VersionRow] = field(default_factory=list)
    """The intents that the registry never acknowledged, and that can no longer commit."""
    vanished: list[VersionRow] = field(default_factory=list)
    """The rows of versions that the registry once acknowledged or showed, and does not show now."""
    unnumbered: list[HistoryEntry] = field(default_factory=list)
    """The live versions whose rows are due a semantic version, now that the gate reads their format."""
    may_be_lag: bool = False
    """Whether a difference is so recent that the registry may yet catch up. If so, nothing may be concluded."""

    @property
    def reappeared(self) -> list[VersionRow]:
        return [row for row in self.matched.values() if row.state is VersionState.MISSING]

    @property
    def is_empty(self) -> bool:
        return not any((self.unknown, self.committed, self.abandoned, self.vanished, self.unnumbered, self.reappeared))


async def find_drift(
    services: Services,
    reader: RegistryReader,
    in_ledger: SubjectVersions,
    snapshot: RegistrySnapshot,
    request_digest: str | None = None,
) -> Drift:
    """Compare the rows with the snapshot. `request_digest` is the digest of the registration in progress."""
    # A deadline that passed while the registry was being read proves nothing, because the snapshot may be older.
    drift, now = Drift(), in_ledger.loaded_at
    rows_by_content = _rows_by_content(in_ledger)
    for entry in snapshot.entries:
        row = rows_by_content.get((entry.version.number, entry.version.digest))
        if row and row.state is not VersionState.DELETED:
            drift.matched[row.number] = row
        else:
            drift.unknown.append(entry)

    for intent in in_ledger.in_state(VersionState.PENDING):
        await _classify_intent(services, drift, intent, request_digest, now)

    last_numbered = last_with_semver(drift.matched)
    drift.unnumbered = [
        entry
        for entry in snapshot.entries
        if entry.version.number in drift.matched
        and entry.version.number > last_numbered
        and is_supported(entry.version.type)
    ]

    # An unknown version that has a row is one that was deleted. Just after the delete, a lagging node still shows it.
    for entry in drift.unknown:
        deleted_row = rows_by_content.get((entry.version.number, entry.version.digest))
        if deleted_row and deleted_row.unsettled_until > now:
            drift.may_be_lag = True

    gone = [row for row in in_ledger.in_state(VersionState.LIVE) if drift.matched.get(row.number) is not row]
    drift.vanished += gone
    recently_written = [row for row in gone if row.unsettled_until > now]
    if recently_written and await _lags_behind(reader, snapshot, recently_written):
        drift.may_be_lag = True
    return drift


def last_with_semver(rows: Mapping[int, VersionRow]) -> int:
    """Return the registry's number of the last version that has a semantic version, or 0.

    An earlier row that has none never gets one. It would have to be above all those issued, and the subject's next
    patch would then be numbered as if it were a major change.
    """
    return max((number for number, row in rows.items() if row.semver), default=0)


def _rows_by_content(in_ledger: SubjectVersions) -> dict[tuple[int, str], VersionRow]:
    """Index the rows that are not intents by number and digest. A live row wins, and otherwise the newest."""
    retired = [row for row in in_ledger.rows if row.state in (VersionState.DELETED, VersionState.MISSING)]
    return {(row.number, row.digest): row for row in (*retired, *in_ledger.in_state(VersionState.LIVE))}


async def _classify_intent(
    services: Services, drift: Drift, intent: VersionRow, request_digest: str | None, now: float
) -> None:
    """Add to `drift` what has become of the intent."""
    is_acknowledged = intent.schema_id is not None
    if entry := await _version_made_by(services, intent, drift.unknown):
        drift.unknown.remove(entry)
        drift.committed.append((intent, entry.version))
        drift.matched[entry.version.number] = intent
    elif _may_still_commit(services, intent, now):
        # A repeat of an unanswered request need not wait. If both arrive, the registry makes one version of the two.
        if is_acknowledged or intent.request != request_digest:
            drift.may_be_lag = True
    elif is_acknowledged:
        drift.vanished.append(intent)
    else:
        drift.abandoned.append(intent)


async def _version_made_by(
    services: Services, intent: VersionRow, unknown: Sequence[HistoryEntry]
) -> HistoryEntry | None:
    """Find the intent's version by the id that the registry answered with, or else by the schema's fingerprint."""
    candidates = [entry for entry in unknown if entry.version.number >= intent.number]
    if not candidates:
        return None
    if intent.schema_id is not None:
        return next((entry for entry in candidates if entry.version.id == intent.schema_id), None)
    schemas = [entry.schema for entry in candidates]
    meanings = services.policy.for_subject(intent.subject).meanings
    fingerprint_sets = await services.workers.run(jobs.possible_fingerprints, schemas, meanings)
    for entry, fingerprints in zip(candidates, fingerprint_sets, strict=True):
        if intent.digest in fingerprints:
            return entry
    return None


def _may_still_commit(services: Services, intent: VersionRow, now: float) -> bool:
    if services.upstream.is_embedded and intent.created_at < services.started_at:
        return False  # The embedded registry stopped together with the process that wrote the intent.
    return intent.unsettled_until > now


async def _lags_behind(reader: RegistryReader, snapshot: RegistrySnapshot, rows: Sequence[VersionRow]) -> bool:
    """Tell whether the snapshot may lack these versions because of lag, and not because they were deleted.

    A registry node that knows of a version's number or of a later one, even as deleted, has caught up with it.
    """
    highest_known = max(await reader.numbers(snapshot.subject, deleted=True), default=0)
    in_snapshot = {entry.version.number for entry in snapshot.entries}
    is_snapshot_stale = not in_snapshot.issuperset(await reader.numbers(snapshot.subject))
    return is_snapshot_stale or any(row.number > highest_known for row in rows)
