"""The ledger's approvals. An approval is bound to one request in one situation, and can be used once."""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence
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
from compatgate_proxy.ledger.sign_offs import SignOff, sign_offs_for
from compatgate_proxy.ledger.tables import approvals
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_rules import Verdict
from compatgate_rules.consumers.effects import ConsumerEffect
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
    owners: Mapping[str, str | None]
    """The owner of each subject that the request touches."""
    consumers: Sequence[ConsumerEffect] | None
    """The subject's consumers, or None if release 0.1.0 opened the approval and the request has not come again."""
    rulings: Sequence[Ruling]
    """Every ruling, oldest first. `decided_by`, `decided_at` and `reason` repeat the one that settled the status."""
    outdated: str | None = None
    """Why no ruling can be given until the request comes again. It follows from the policy, and is not stored."""

    @property
    def sign_offs(self) -> list[SignOff]:
        owners = self.owners
        if self.consumers is None and self._may_affect_consumers:
            owners = {**owners, "": None}  # Their teams were not stored, so no team can approve in their place.
        return sign_offs_for(owners, self.consumers or (), self.rulings)

    @property
    def _may_affect_consumers(self) -> bool:
        return not self.verdict or any(finding["rule"].startswith("consumer-") for finding in self.verdict["findings"])

    @property
    def awaited(self) -> list[str | None]:
        """The teams for which the approval still waits."""
        is_pending = self.status is Status.PENDING
        return [sign_off.team for sign_off in self.sign_offs if is_pending and sign_off.ruling is None]

    @property
    def counted_rulings(self) -> list[Ruling]:
        """The rulings that count for some team, oldest first."""
        counted = [sign_off.ruling for sign_off in self.sign_offs]
        return [ruling for ruling in self.rulings if ruling in counted]

    @property
    def approved_by(self) -> list[str]:
        approving = (ruling for ruling in self.counted_rulings if ruling.status == Status.APPROVED)
        return list(dict.fromkeys(ruling.decided_by for ruling in approving))

    @property
    def is_current(self) -> bool:
        """Whether a ruling can still have an effect. A denial keeps its status after it has stopped applying."""
        return self.status in _CURRENT_STATUSES and self.expires_at > clock.now()

    def asks(self, holder: TokenHolder) -> bool:
        teams = holder.teams_for(Role.APPROVER)
        return any(sign_off.is_for(teams) for sign_off in self.sign_offs)

    def waits_for(self, holder: TokenHolder) -> bool:
        return not self.outdated and any(holder.acts_for(team, Role.APPROVER) for team in self.awaited)

    def choices_of(self, holder: TokenHolder) -> list[Status]:
        """List the rulings by which the holder would change something."""
        teams = holder.teams_for(Role.APPROVER)
        own = [sign_off for sign_off in self.sign_offs if sign_off.is_decidable_by(teams)]
        # An approval that leaves the denial of others as it is would only look like progress.
        to_approve = {"denied"} if self.status is Status.DENIED else {"awaited"}
        can_approve = any(sign_off.status in to_approve for sign_off in own)
        can_deny = any(sign_off.status != "denied" for sign_off in own)
        if teams is None:
            can_approve, can_deny = self.status is not Status.APPROVED, can_deny or self.status is not Status.DENIED
        choices = {Status.APPROVED: can_approve, Status.DENIED: can_deny}
        return [
            status for status, is_possible in choices.items() if is_possible and self.is_current and not self.outdated
        ]

    def asking(self, owners: Mapping[str, str | None], consumers: Sequence[ConsumerEffect] | None) -> "Approval":
        """Put the approval to these owners and consumers. The rulings of other teams then no longer count."""
        asked = replace(self, owners=owners, consumers=consumers, owner=owners.get(self.subject))
        return asked._settled() if asked.rulings and asked.sign_offs != self.sign_offs else asked

    def _settled(self) -> "Approval":
        """Derive the status from the sign-offs: one denial stops the request, and it passes once all have approved."""
        counted = [sign_off.ruling for sign_off in self.sign_offs]
        denials = [ruling for ruling in counted if ruling and ruling.status == Status.DENIED]
        if not denials and None in counted:
            return replace(self, status=Status.PENDING, decided_by=None, decided_at=None, reason=None)
        last = next(ruling for ruling in reversed(self.rulings) if ruling in (denials or counted))
        return replace(
            self, status=Status(last.status), decided_by=last.decided_by, decided_at=last.at, reason=last.reason
        )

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
            "sign_offs": [sign_off.to_dict() for sign_off in self.sign_offs],
            "rulings": [ruling.to_dict() for ruling in self.rulings],
            **({"outdated": self.outdated} if self.outdated else {}),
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
    owners: Mapping[str, str | None]
    consumers: Sequence[ConsumerEffect] = ()


async def find(tx: Transaction, request: ApprovalRequest) -> Approval | None:
    """Find the pending, approved or denied approval for this request in this situation, as today's owners leave it."""
    stored = await _find_stored(tx, request, lock=False)
    return stored.asking(request.owners, request.consumers) if stored else None


async def _find_stored(tx: Transaction, request: ApprovalRequest, *, lock: bool) -> Approval | None:
    is_current = approvals.c.status.in_(_CURRENT_STATUSES) & (approvals.c.expires_at > clock.now())
    query = select(approvals).where(_is_for(request), is_current)
    rows = (await tx.execute(query.with_for_update() if lock else query)).mappings().all()
    rows = sorted(rows, key=lambda columns: _CURRENT_STATUSES.index(columns["status"]))
    for columns, approval in zip(rows, await _with_rulings(tx, rows), strict=True):
        if request.binding.matches(columns["binding"], approval):
            return approval
    return None


async def join(tx: Transaction, request: ApprovalRequest) -> Approval | None:
    """Find the approval for this request and, while it is pending, add the caller to those who asked for it."""
    stored = await _find_stored(tx, request, lock=True)
    if stored is None:
        return None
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
    by_approval = await rulings.of_approvals(tx, [columns["id"] for columns in rows])
    return await in_report_thread(list, (_from_columns(columns, by_approval[columns["id"]]) for columns in rows))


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
    by_approval = await rulings.of_approvals(tx, [columns["id"] for columns in rows])
    return [_from_columns(columns, by_approval[columns["id"]]) for columns in rows]


def _with_unstored_ruling(columns: RowMapping, stored: Sequence[Ruling]) -> Sequence[Ruling]:
    """Add what a replica of release 0.1.0 decided during a rolling upgrade. It writes only the approval's own row."""
    name, at = columns["decided_by"], columns["decided_at"] or columns["created_at"]
    if name is None or any((ruling.decided_by, ruling.at) == (name, at) for ruling in stored):
        return stored
    status = Status.DENIED if columns["status"] == Status.DENIED else Status.APPROVED
    return [*stored, Ruling(status=status, decided_by=name, teams=[], reason=columns["reason"] or "", at=at)]


def _from_columns(columns: RowMapping, its_rulings: Sequence[Ruling]) -> Approval:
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
    )
