"""The ledger's approvals. An approval is bound to one request in one situation, and can be used once."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from sqlalchemy import (
    ColumnElement,
    Insert,
    RowMapping,
    Update,
    bindparam,
    exists,
    func,
    insert,
    select,
    tuple_,
    update,
)

from compatgate_proxy import clock
from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.ledger import outbox, rulings
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.decisions import DecisionKind, storable
from compatgate_proxy.ledger.rulings import Ruling
from compatgate_proxy.ledger.tables import approvals
from compatgate_rules import Verdict
from compatgate_rules.text.jsontext import Json


class Status(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    SPENT = "spent"
    VOID = "void"
    EXPIRED = "expired"
    """A pending or approved approval reads as expired once its time is up, even before that is stored."""


_OPEN_STATUSES = (Status.PENDING, Status.APPROVED)
_CURRENT_STATUSES = (Status.DENIED, Status.APPROVED, Status.PENDING)
"""In order of precedence. Release 0.1.0 opened an approval for each spelling, so several may fit one request."""
_EXPIRY_BATCH = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Approval:
    id: str
    subject: str
    kind: str
    status: Status
    requested_by: list[str]
    owner: str | None
    against: int | None
    """The registry's number of the subject's latest version when the request was held."""
    request: str
    """The digest of what was asked for."""
    message: str
    verdict: Json
    """The verdict's JSON as the release that made it wrote it, or None."""
    created_at: float
    expires_at: float
    decided_by: str | None
    decided_at: float | None
    reason: str | None
    pull_request: str | None
    """The link that a requester gave. Nobody has verified that it leads to this change."""

    def to_dict(self) -> dict[str, Json]:
        return {
            "id": self.id,
            "subject": self.subject,
            "kind": self.kind,
            "status": self.status,
            "requested_by": self.requested_by,
            "owner": self.owner,
            "against": self.against,
            "request": self.request,
            "message": self.message,
            "verdict": self.verdict,
            "created_at": clock.timestamp(self.created_at),
            "expires_at": clock.timestamp(self.expires_at),
            "decided_by": self.decided_by,
            "decided_at": clock.timestamp(self.decided_at) if self.decided_at else None,
            "reason": self.reason,
            "pull_request": self.pull_request,
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Binding:
    """The situation in which an approval holds: the subject's state, and what the approver was warned of."""

    digest: str
    """What a new approval stores."""
    old_digest_for: Callable[[Approval], str | None] = lambda approval: None
    """Computes what release 0.1.0 would have stored on an approval for this situation, or None if it cannot fit."""

    def matches(self, stored_digest: str, approval: Approval) -> bool:
        return stored_digest == self.digest or stored_digest == self.old_digest_for(approval)


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalRequest:
    """A write, described as an approval of it would store it."""

    subject: str
    kind: DecisionKind
    digest: str
    """The digest of exactly what was asked for."""
    binding: Binding
    principals: Sequence[str]
    owner: str | None
    against: int | None
    message: str
    verdict: Verdict | None = None
    content: str | None = None
    """A digest that is equal for all spellings of a registration. An approval fits if either digest is equal."""
    pull_request: str | None = None


async def find(tx: Transaction, request: ApprovalRequest) -> Approval | None:
    """Find the pending, approved or denied approval for this request in this situation."""
    is_current = approvals.c.status.in_(_CURRENT_STATUSES) & (approvals.c.expires_at > clock.now())
    rows = (await tx.execute(select(approvals).where(_is_for(request), is_current))).mappings().all()
    for columns in sorted(rows, key=lambda columns: _CURRENT_STATUSES.index(columns["status"])):
        approval = _from_columns(columns)
        if request.binding.matches(columns["binding"], approval):
            return approval
    return None


async def join(tx: Transaction, request: ApprovalRequest) -> Approval | None:
    """Find the approval for this request and, while it is pending, add the caller to those who asked for it."""
    approval = await find(tx, request)
    if approval is None or approval.status is not Status.PENDING:
        return approval
    joined = replace(
        approval,
        requested_by=sorted({*approval.requested_by, *request.principals}),
        # The first link stays, so that nobody can swap it while an approver reads it.
        pull_request=approval.pull_request or request.pull_request,
    )
    if joined != approval:
        values = {"requested_by": json.dumps(joined.requested_by), "pull_request": joined.pull_request}
        await tx.execute(update(approvals).where(approvals.c.id == approval.id).values(values))
    return joined


async def find_or_open(tx: Transaction, request: ApprovalRequest, lifetime_seconds: float) -> Approval:
    """Join the approval for this request, or else open one."""
    if approval := await join(tx, request):
        return approval
    await _void(tx, _is_for(request))  # The same request may have been held before, in another situation.
    now = clock.now()
    statement = insert(approvals).values(
        id=secrets.token_hex(8),
        subject=request.subject,
        kind=request.kind,
        request=request.digest,
        content=request.content,
        pull_request=request.pull_request,
        binding=request.binding.digest,
        status=Status.PENDING,
        requested_by=json.dumps(sorted(request.principals)),
        owner=request.owner,
        against=request.against,
        message=storable(request.message),
        verdict=json.dumps(request.verdict.to_dict()) if request.verdict else None,
        created_at=now,
        expires_at=now + lifetime_seconds,
    )
    return (await _write_and_publish(tx, statement))[0]


async def get(tx: Transaction, approval_id: str, *, lock: bool = True) -> Approval | None:
    """Read an approval. With `lock`, nobody else can change it until the transaction ends."""
    query = select(approvals).where(approvals.c.id == approval_id)
    columns = (await tx.execute(query.with_for_update() if lock else query)).mappings().first()
    return _from_columns(columns) if columns else None


async def page(
    tx: Transaction, limit: int, after: Approval | None, status: Status | None, subject: str | None
) -> list[Approval]:
    """List approvals, newest first."""
    query = select(approvals).order_by(approvals.c.created_at.desc(), approvals.c.id.desc()).limit(limit)
    if after:
        query = query.where(tuple_(approvals.c.created_at, approvals.c.id) < (after.created_at, after.id))
    if subject is not None:
        query = query.where(approvals.c.subject == subject)
    if status:
        query = query.where(_has_status(status))
    return await in_report_thread(list, map(_from_columns, (await tx.execute(query)).mappings().all()))


async def count_waiting(tx: Transaction, subject: str | None = None) -> int:
    """Count the approvals that wait for an approver, in all subjects or in one."""
    query = select(func.count()).where(_has_status(Status.PENDING))
    return await tx.scalar(query if subject is None else query.where(approvals.c.subject == subject)) or 0


async def decide(tx: Transaction, approval_id: str, status: Status, approver: str, reason: str) -> Approval:
    now = clock.now()
    await rulings.append(tx, approval_id, Ruling(status=status, decided_by=approver, teams=(), reason=reason, at=now))
    statement = (
        update(approvals)
        .where(approvals.c.id == approval_id)
        .values(status=status, decided_by=approver, decided_at=now, reason=storable(reason))
    )
    return (await _write_and_publish(tx, statement))[0]


async def spend(tx: Transaction, approval_id: str | None) -> None:
    """Use up the approval of a write that has committed, if the write needed one."""
    if approval_id is not None:
        unspent = update(approvals).where(approvals.c.id == approval_id, approvals.c.status != Status.SPENT)
        await _write_and_publish(tx, unspent.values(status=Status.SPENT))


async def expire(tx: Transaction) -> int:
    """Expire a batch of the approvals whose time is up, and return how many there were."""
    batch = select(approvals.c.id).where(_has_run_out()).limit(_EXPIRY_BATCH)
    statement = update(approvals).where(approvals.c.id.in_(batch), _has_run_out()).values(status=Status.EXPIRED)
    return len(await _write_and_publish(tx, statement))


_ANY_OF_SUBJECT = select(exists().where(approvals.c.subject == bindparam("subject")))


async def void_open(tx: Transaction, subject: str) -> None:
    """Void the subject's pending and approved approvals, because its versions have changed."""
    if await tx.scalar(_ANY_OF_SUBJECT, {"subject": subject}):  # Most subjects have none, and this is far cheaper.
        await _void(tx, approvals.c.subject == subject)


async def void_superseded(tx: Transaction, request: ApprovalRequest) -> None:
    """Void what the same pull request asked for earlier, unless it is decided or somebody else waits for it too."""
    if request.pull_request is not None:
        is_same_origin = (approvals.c.subject == request.subject) & (approvals.c.pull_request == request.pull_request)
        is_callers_alone = approvals.c.requested_by == json.dumps(sorted(request.principals))
        await _void(tx, is_same_origin & is_callers_alone & (approvals.c.status == Status.PENDING))


async def _void(tx: Transaction, condition: ColumnElement[bool]) -> None:
    is_open = approvals.c.status.in_(_OPEN_STATUSES) & (approvals.c.expires_at > clock.now())
    await _write_and_publish(tx, update(approvals).where(condition, is_open).values(status=Status.VOID))


async def _write_and_publish(tx: Transaction, statement: Insert | Update) -> list[Approval]:
    """Run a statement that sets a status. Every new status goes through here, and so becomes an event."""
    changed = [_from_columns(columns) for columns in (await tx.execute(statement.returning(approvals))).mappings()]
    for approval in changed:
        await outbox.add(tx, "approval", approval.to_dict())
    return changed


def _is_for(request: ApprovalRequest) -> ColumnElement[bool]:
    is_same = approvals.c.request == request.digest
    if request.content is not None:
        is_same |= approvals.c.content == request.content
    return (approvals.c.subject == request.subject) & is_same


def _has_run_out() -> ColumnElement[bool]:
    return approvals.c.status.in_(_OPEN_STATUSES) & (approvals.c.expires_at <= clock.now())


def _has_status(status: Status) -> ColumnElement[bool]:
    """Build the condition for a status as readers see it, so that an approval whose time is up counts as expired."""
    is_stored = approvals.c.status == status
    if status is Status.EXPIRED:
        return is_stored | _has_run_out()
    if status in _OPEN_STATUSES:
        return is_stored & (approvals.c.expires_at > clock.now())
    return is_stored


def _from_columns(columns: RowMapping) -> Approval:
    has_run_out = columns["status"] in _OPEN_STATUSES and columns["expires_at"] <= clock.now()
    return Approval(
        id=columns["id"],
        subject=columns["subject"],
        kind=columns["kind"],
        status=Status.EXPIRED if has_run_out else Status(columns["status"]),
        requested_by=json.loads(columns["requested_by"]),
        owner=columns["owner"],
        against=columns["against"],
        request=columns["request"],
        message=columns["message"],
        verdict=json.loads(columns["verdict"] or "null"),
        created_at=columns["created_at"],
        expires_at=columns["expires_at"],
        decided_by=columns["decided_by"],
        decided_at=columns["decided_at"],
        reason=columns["reason"],
        pull_request=columns["pull_request"],
    )
