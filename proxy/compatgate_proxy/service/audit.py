"""The records of an audit bundle, page by page. They come from the ledger alone, so every replica gives the same."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Literal, NamedTuple, cast

from compatgate_proxy.clock import timestamp
from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.errors import NotFound
from compatgate_proxy.ledger import Transaction, audit, certifications, consumers, decisions, policy_revisions, versions
from compatgate_proxy.ledger.certifications import StoredCertification
from compatgate_proxy.ledger.decisions import DecisionKind, DecisionRow
from compatgate_proxy.ledger.policy_revisions import PolicyRevision, PolicyRevisionSummary
from compatgate_proxy.ledger.versions import SubjectVersions, VersionRow, VersionState
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.paging import Page, first_page
from compatgate_proxy.service.services import Services
from compatgate_rules.evidence import Confidence, Consumer
from compatgate_rules.reports.changelog import OriginName
from compatgate_rules.text.jsontext import Json
from compatgate_rules.versions import SemVer

_DECISIONS_PER_PAGE = 200
_APPROVALS_PER_PAGE = 50
_SUBJECTS_PER_PAGE = 25
_VERSIONS_TRIED_FOR_A_DELETE = 1000
_SECONDS_PER_DAY = 86_400


class AuditScope(NamedTuple):
    """What a bundle is about. The days are in UTC, and both belong to the period."""

    subject: str | None
    version: str | None
    since: date | None
    until: date | None

    @property
    def period(self) -> audit.AuditPeriod:
        always = audit.AuditPeriod()
        return audit.AuditPeriod(
            _midnight(self.since) if self.since else always.start,
            _midnight(self.until) + _SECONDS_PER_DAY if self.until else always.end,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditDecisions:
    """Some decisions, with the approvals that they name. A page may be empty although there is a `next`."""

    items: Sequence[DecisionRow]
    approvals: Sequence[dict[str, Json]]
    deleted_until: str | None
    """The last attempt among the decisions that retention has deleted, if any of those may have been in the scope."""
    next: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditApprovals:
    """Some approvals. Each has the keys of an `Approval`, and `consumers` and `deletes`, which may be null."""

    items: Sequence[dict[str, Json]]
    next: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditDeprecation:
    path: str
    since: date | None
    remove_after: date | None
    replaced_by: str | None
    presence: Literal["field", "alias", "withdrawn"]


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditVersion:
    """A version, and how far its retirement has come."""

    version: str | None
    registry_version: int | None
    schema_id: int | None
    origin: OriginName
    at: str
    decision_id: int | None
    approval_id: str | None
    request: str | None
    """The digest of the registration, as an approval has it."""
    state: VersionState
    deprecations: Sequence[AuditDeprecation]
    pinned_by: Sequence[str]
    """The imported consumers whose pins admit the version."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditConsumer:
    id: str
    owner: str | None
    reads: Sequence[str] | None
    pin: str | None
    via: str | None
    confidence: Confidence
    source: str
    imported_at: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditSubject:
    subject: str
    versions: Sequence[AuditVersion]
    certifications: Sequence[StoredCertification]
    consumers: Sequence[AuditConsumer]


async def decisions_page(services: Services, scope: AuditScope, after_id: int) -> AuditDecisions:
    async with services.ledger.read() as tx:
        wanted, start = audit.in_period(scope.period), scope.period.start
        if scope.subject and scope.version:
            in_ledger, row = await _find_version(tx, scope.subject, scope.version)
            wanted = audit.about_version(in_ledger, row)
            start = max((other.created_at for other in in_ledger.rows if other.id < row.id), default=0)
        rows, next_id = await audit.decisions_after(tx, after_id, scope.subject, wanted, _DECISIONS_PER_PAGE)
        approvals = await _read_approvals(tx, {row.approval_id for row in rows if row.approval_id})
        deleted_until = await decisions.forgotten_until(tx)
    return AuditDecisions(
        items=rows,
        approvals=approvals,
        deleted_until=deleted_until if deleted_until and deleted_until >= timestamp(start) else None,
        next=str(next_id) if next_id else None,
    )


async def approvals_page(services: Services, scope: AuditScope, after_id: str) -> AuditApprovals:
    """List the scope's own approvals, which outlive their decisions."""
    async with services.ledger.read() as tx:
        if scope.subject and scope.version:
            _, row = await _find_version(tx, scope.subject, scope.version)
            wanted = audit.approvals_of_version(row)
        else:
            wanted = audit.approvals_of_period(scope.period)
        ids = await audit.approval_ids_after(tx, after_id, scope.subject, wanted, _APPROVALS_PER_PAGE + 1)
        page = first_page(ids, _APPROVALS_PER_PAGE, str)
        return AuditApprovals(items=await _read_approvals(tx, page.items), next=page.next)


async def subjects_page(services: Services, subject: str | None, after: str) -> Page[AuditSubject]:
    async with services.ledger.read() as tx:
        names = [subject] if subject else await audit.subjects_after(tx, after, _SUBJECTS_PER_PAGE + 1)
        page = first_page(names, _SUBJECTS_PER_PAGE, str)
        return Page([await _read_subject(tx, name) for name in page.items], page.next)


async def list_policy_revisions(services: Services) -> list[PolicyRevisionSummary]:
    async with services.ledger.read() as tx:
        return await policy_revisions.summaries(tx)


async def get_policy_revision(services: Services, revision_id: str) -> PolicyRevision:
    async with services.ledger.read() as tx:
        revision = await policy_revisions.find(tx, revision_id)
    if revision is None:
        raise NotFound("policy revision", revision_id)
    return revision


async def _read_approvals(tx: Transaction, ids: Collection[str]) -> list[dict[str, Json]]:
    stored = await audit.stored_approvals(tx, ids)
    return await in_report_thread(list, (approval | {"deletes": _target_of_delete(approval)} for approval in stored))


def _target_of_delete(approval: dict[str, Json]) -> dict[str, Json] | None:
    """Find what a delete asked for. An approval has only the request's digest, so the versions are tried in turn."""
    if approval["kind"] == DecisionKind.DELETE:
        latest = approval["against"] or 0
        for number in (None, *range(max(1, latest - _VERSIONS_TRIED_FOR_A_DELETE), latest + 1)):
            for is_permanent in (False, True):
                if digest_of(DecisionKind.DELETE, "DELETE", (number, is_permanent)) == approval["request"]:
                    return {"registry_version": number, "permanent": is_permanent}
    return None


async def _find_version(tx: Transaction, subject: str, version: str) -> tuple[SubjectVersions, VersionRow]:
    in_ledger = await versions.load(tx, subject)
    for row in in_ledger.rows:
        if row.semver == version:
            return in_ledger, row
    raise NotFound("version", f"{version} of {subject}")


async def _read_subject(tx: Transaction, subject: str) -> AuditSubject:
    rows = (await versions.load(tx, subject)).rows
    imported = await consumers.of_subject(tx, subject)
    return AuditSubject(
        subject=subject,
        versions=[_version(row, imported) for row in rows],
        certifications=await certifications.with_times(tx, subject),
        consumers=list(map(_consumer, imported)),
    )


def _version(row: VersionRow, imported: Sequence[Consumer]) -> AuditVersion:
    semver = SemVer.parse(row.semver) if row.semver else None
    return AuditVersion(
        version=row.semver,
        registry_version=None if row.state is VersionState.PENDING else row.number,
        schema_id=row.schema_id,
        origin=cast(OriginName, row.origin),
        at=timestamp(row.created_at),
        decision_id=row.decision_id,
        approval_id=row.approval_id,
        request=row.request,
        state=row.state,
        deprecations=[
            AuditDeprecation(
                path=deprecation.path,
                since=deprecation.since,
                remove_after=deprecation.remove_after,
                replaced_by=deprecation.replaced_by,
                presence=deprecation.presence.value,
            )
            for deprecation in row.deprecations
        ],
        pinned_by=sorted(
            {consumer.id for consumer in imported if semver and consumer.pin and consumer.pin.admits(semver)}
        ),
    )


def _consumer(consumer: Consumer) -> AuditConsumer:
    return AuditConsumer(
        id=consumer.id,
        owner=consumer.owner,
        reads=consumer.reads,
        pin=consumer.pin.text if consumer.pin else None,
        via=consumer.via,
        confidence=consumer.confidence,
        source=consumer.source,
        imported_at=consumer.seen,
    )


def _midnight(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()
