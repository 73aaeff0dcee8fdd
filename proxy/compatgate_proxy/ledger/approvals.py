"""The ledger's approvals. An approval is bound to one request in one situation, and can be used once."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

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
from compatgate_proxy.ledger import outbox, replays, rulings
from compatgate_proxy.ledger.approval_types import CURRENT_STATUSES, Approval, ApprovalRequest, Status
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.decisions import DecisionKind, storable
from compatgate_proxy.ledger.replays import AttachedReplay
from compatgate_proxy.ledger.rulings import Ruling
from compatgate_proxy.ledger.tables import approvals
from compatgate_rules.consumers.effects import ConsumerEffect

_OPEN_STATUSES = (Status.PENDING, Status.APPROVED)
_EXPIRY_BATCH = 50


async def find(tx: Transaction, request: ApprovalRequest) -> Approval | None:
    """Find the pending, approved or denied approval for this request in this situation, as today's owners leave it."""
    stored = await _find_stored(tx, request, lock=False)
    return stored.asking(request.owners, request.consumers) if stored else None


async def _find_stored(tx: Transaction, request: ApprovalRequest, *, lock: bool) -> Approval | None:
    query = select(approvals).where(_is_for(request), _is_current())
    rows = (await tx.execute(query.with_for_update() if lock else query)).mappings().all()
    rows = sorted(rows, key=lambda columns: CURRENT_STATUSES.index(columns["status"]))
    for columns, approval in zip(rows, await _with_rulings(tx, rows), strict=True):
        if request.binding.matches(columns["binding"], approval):
            return approval
    return None


async def join(tx: Transaction, request: ApprovalRequest) -> Approval | None:
    """Find the approval for this request and, while it is pending, add the caller to those who asked for it."""
    stored = await _find_stored(tx, request, lock=True)
    if stored is None:
        return None
    if stored.consumers is None:  # Release 0.1.0 opened it, and stored no fingerprint either.
        await tx.execute(update(approvals).where(approvals.c.id == stored.id).values(fingerprint=request.fingerprint))
    approval = stored.asking(request.owners, request.consumers)
    if approval.status is not stored.status or approval.awaited != stored.awaited:
        await _write_and_publish(tx, _update_to(approval))
    elif approval != stored:
        await tx.execute(_update_to(approval))
    if approval.status is not Status.PENDING:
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
    # The same request may have been held before, in another situation.
    await _void(tx, _is_for(request))
    await _end_denials(tx, _is_for(request))
    now = clock.now()
    statement = insert(approvals).values(
        id=secrets.token_hex(8),
        subject=request.subject,
        kind=request.kind,
        request=request.digest,
        content=request.content,
        fingerprint=request.fingerprint,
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
        **_asked_columns(request.owners, request.consumers),
    )
    return (await _write_and_publish(tx, statement))[0]


async def get(tx: Transaction, approval_id: str, *, lock: bool = False) -> Approval | None:
    """Read an approval. With `lock`, nobody else can change it until the transaction ends."""
    query = select(approvals).where(approvals.c.id == approval_id)
    rows = (await tx.execute(query.with_for_update() if lock else query)).mappings().all()
    return next(iter(await _with_rulings(tx, rows)), None)


async def lock_current_of_schema(tx: Transaction, subject: str, fingerprint: str) -> list[Approval]:
    """Lock and read the approvals of exactly this schema on which a ruling can still have an effect."""
    query = select(approvals).where(
        approvals.c.subject == subject, approvals.c.fingerprint == fingerprint, _is_current()
    )
    return await _with_rulings(
        tx, (await tx.execute(query.order_by(approvals.c.id).with_for_update())).mappings().all()
    )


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
    rows = (await tx.execute(query)).mappings().all()
    return await in_report_thread(list, await _lazily_built(tx, rows))


async def denied_before(tx: Transaction, approval: Approval, lifetime_seconds: float) -> list[Approval]:
    """List the subject's earlier denials, newest first, with those that a change ended before their time was up."""
    now = clock.now()
    query = select(approvals).where(
        approvals.c.subject == approval.subject,
        approvals.c.status == Status.DENIED,
        approvals.c.created_at < approval.created_at,
        (approvals.c.expires_at > now) | (approvals.c.created_at > now - lifetime_seconds),
    )
    return await _with_rulings(tx, (await tx.execute(query.order_by(approvals.c.created_at.desc()))).mappings().all())


async def count_waiting(tx: Transaction, subject: str | None = None) -> int:
    """Count the approvals that wait for an approver, in all subjects or in one."""
    query = select(func.count()).where(_has_status(Status.PENDING))
    return await tx.scalar(query if subject is None else query.where(approvals.c.subject == subject)) or 0


async def decide(tx: Transaction, locked: Approval, ruling: Ruling) -> Approval:
    """Add a ruling to an approval that this transaction has read with its lock."""
    decided = replace(locked, rulings=[*locked.rulings, ruling])._settled()
    await _store_new_rulings(tx, decided)
    return (await _write_and_publish(tx, _update_to(decided)))[0]


async def spend(tx: Transaction, approval_id: str | None) -> None:
    """Use up the approval of a write that has committed, if the write needed one."""
    if approval_id is not None:
        unspent = update(approvals).where(approvals.c.id == approval_id, approvals.c.status != Status.SPENT)
        for spent in await _write_and_publish(tx, unspent.values(status=Status.SPENT)):
            await _store_new_rulings(tx, spent)


async def _store_new_rulings(tx: Transaction, locked: Approval) -> None:
    """Store the rulings that have no row yet, which include one that `_with_unstored_ruling` derived."""
    stored = (await rulings.of_approvals(tx, [locked.id]))[locked.id]
    for ruling in locked.rulings[len(stored) :]:
        await rulings.append(tx, locked.id, ruling)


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
        rests_on_versions = approvals.c.kind.in_((DecisionKind.REGISTER, DecisionKind.DELETE))
        await _end_denials(tx, (approvals.c.subject == subject) & rests_on_versions)


async def void_superseded(tx: Transaction, request: ApprovalRequest) -> None:
    """Void what the same pull request asked for earlier, unless it is decided or somebody else waits for it too."""
    if request.pull_request is not None:
        is_same_origin = (approvals.c.subject == request.subject) & (approvals.c.pull_request == request.pull_request)
        is_callers_alone = approvals.c.requested_by == json.dumps(sorted(request.principals))
        await _void(tx, is_same_origin & is_callers_alone & (approvals.c.status == Status.PENDING))


async def _void(tx: Transaction, condition: ColumnElement[bool]) -> None:
    is_open = approvals.c.status.in_(_OPEN_STATUSES) & (approvals.c.expires_at > clock.now())
    await _write_and_publish(tx, update(approvals).where(condition, is_open).values(status=Status.VOID))


async def _end_denials(tx: Transaction, condition: ColumnElement[bool]) -> None:
    """Let outdated denials expire now. They stay on record as denials, but nobody can turn them into approvals."""
    now = clock.now()
    is_in_force = (approvals.c.status == Status.DENIED) & (approvals.c.expires_at > now)
    await tx.execute(update(approvals).where(condition, is_in_force).values(expires_at=now))


async def _write_and_publish(tx: Transaction, statement: Insert | Update) -> list[Approval]:
    """Run a statement that sets a status. Every new status goes through here, and so becomes an event."""
    changed = await _with_rulings(tx, (await tx.execute(statement.returning(approvals))).mappings().all())
    for approval in changed:
        await outbox.add(tx, "approval", approval.to_dict())
    return changed


def _is_for(request: ApprovalRequest) -> ColumnElement[bool]:
    is_same = approvals.c.request == request.digest
    if request.content is not None:
        is_same |= approvals.c.content == request.content
    return (approvals.c.subject == request.subject) & is_same


def _is_current() -> ColumnElement[bool]:
    return approvals.c.status.in_(CURRENT_STATUSES) & (approvals.c.expires_at > clock.now())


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


def _update_to(approval: Approval) -> Update:
    """Build the statement that stores whom the approval asks, and what their rulings come to."""
    return (
        update(approvals)
        .where(approvals.c.id == approval.id)
        .values(
            status=approval.status,
            owner=approval.owner,
            decided_by=approval.decided_by,
            decided_at=approval.decided_at,
            reason=approval.reason and storable(approval.reason),
            **_asked_columns(approval.owners, approval.consumers),
        )
    )


def _asked_columns(
    owners: Mapping[str, str | None], consumers: Sequence[ConsumerEffect] | None
) -> dict[str, str | None]:
    listed = None if consumers is None else json.dumps([consumer._asdict() for consumer in consumers])
    return {"sign_offs": json.dumps(owners), "consumers": listed}


def _consumers_from(text: str) -> tuple[ConsumerEffect, ...]:
    return tuple(ConsumerEffect(**stored | {"paths": tuple(stored["paths"])}) for stored in json.loads(text))


async def _with_rulings(tx: Transaction, rows: Sequence[RowMapping]) -> list[Approval]:
    return list(await _lazily_built(tx, rows))


async def _lazily_built(tx: Transaction, rows: Sequence[RowMapping]) -> Iterator[Approval]:
    ids = [columns["id"] for columns in rows]
    ruled, replayed = await rulings.of_approvals(tx, ids), await replays.of_approvals(tx, ids)
    return (_from_columns(columns, ruled[columns["id"]], replayed[columns["id"]]) for columns in rows)


def _with_unstored_ruling(columns: RowMapping, stored: Sequence[Ruling]) -> Sequence[Ruling]:
    """Add what a replica of release 0.1.0 decided during a rolling upgrade. It writes only the approval's own row."""
    name, at = columns["decided_by"], columns["decided_at"] or columns["created_at"]
    if name is None or any((ruling.decided_by, ruling.at) == (name, at) for ruling in stored):
        return stored
    status = Status.DENIED if columns["status"] == Status.DENIED else Status.APPROVED
    return [*stored, Ruling(status=status, decided_by=name, teams=[], reason=columns["reason"] or "", at=at)]


def _from_columns(
    columns: RowMapping, its_rulings: Sequence[Ruling], its_replays: Sequence[AttachedReplay]
) -> Approval:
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
        owners=json.loads(columns["sign_offs"]) if columns["sign_offs"] else {columns["subject"]: columns["owner"]},
        consumers=_consumers_from(columns["consumers"]) if columns["consumers"] else None,
        rulings=_with_unstored_ruling(columns, its_rulings),
        replays=its_replays,
    )
