"""Listing held requests, and approving or denying them."""

from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

from compatgate_proxy import clock, log
from compatgate_proxy.errors import NotFound, Refusal
from compatgate_proxy.ledger import Transaction, approvals
from compatgate_proxy.ledger.approval_types import Approval, Status
from compatgate_proxy.ledger.rulings import Ruling
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.approvals.owners import consumer_owners, describe_reach, subject_owners
from compatgate_proxy.service.approvals.wording import name_teams, on_one_line
from compatgate_proxy.service.paging import Page, first_page
from compatgate_proxy.service.services import Services
from compatgate_rules.text.wording import show

_ASK_AGAIN = "The producer's next attempt opens a new one."
_FILTERED_BATCH = 200


class Vote(NamedTuple):
    """What an approver sends. It becomes a ruling unless it is refused."""

    status: Status
    reason: str
    rulings_seen: int | None
    """The number of rulings that the approval had when the approver read it, if they say so."""


class EarlierDenial(NamedTuple):
    approval_id: str
    ruling: Ruling


class ApprovalFilter(NamedTuple):
    status: Status | None
    subject: str | None
    waiting_for: TokenHolder | None
    """Keeps only the approvals that wait for a team of this approver."""


async def list_approvals(
    services: Services, wanted: ApprovalFilter, *, limit: int, cursor: str | None
) -> Page[Approval]:
    """List approvals, newest first. The cursor is the id of the last approval on the page before."""
    status, subject, waiting_for = wanted
    if waiting_for and status not in (None, Status.PENDING):
        raise Refusal(422, 422, f"Only a pending approval waits for your teams, so mine does not go with {status}.")
    # Who is awaited follows from the policy in force, so the database cannot filter by it.
    status, batch_size = (Status.PENDING, max(limit + 1, _FILTERED_BATCH)) if waiting_for else (status, limit + 1)
    listed: list[Approval] = []
    async with services.ledger.read() as tx:
        after = await _get(tx, cursor, noun="cursor") if cursor else None
        while len(listed) <= limit:
            batch = await approvals.page(tx, batch_size, after, status, subject)
            for stored in batch:
                approval = _by_policy_in_force(services, stored)
                if len(listed) <= limit and (waiting_for is None or approval.waits_for(waiting_for)):
                    approval = await _marked_if_outdated(services, tx, approval)
                    if not (waiting_for and approval.outdated):
                        listed.append(approval)
            if len(batch) < batch_size:
                break
            after = batch[-1]
    return first_page(listed, limit, cursor_after=lambda approval: approval.id)


async def get_approval(services: Services, approval_id: str) -> Approval:
    async with services.ledger.read() as tx:
        return await _marked_if_outdated(services, tx, _by_policy_in_force(services, await _get(tx, approval_id)))


async def earlier_denials(services: Services, approval: Approval) -> list[EarlierDenial]:
    """List what the teams that an open approval asks have lately denied for the same subject."""
    if not approval.is_current:
        return []
    async with services.ledger.read() as tx:
        denied = await approvals.denied_before(tx, approval, services.config.approval_seconds)
    asked = {sign_off.team for sign_off in approval.sign_offs}
    return [
        EarlierDenial(earlier.id, ruling)
        for earlier in denied
        for ruling in earlier.counted_rulings
        if ruling.status == Status.DENIED and (not ruling.teams or asked.intersection(ruling.teams))
    ]


async def decide_approval(services: Services, approval_id: str, approver: TokenHolder, vote: Vote) -> Approval:
    """Add the approver's ruling, for those of their teams that are asked. The caller has checked the role."""
    status, reason, rulings_seen = vote
    subject = (await get_approval(services, approval_id)).subject
    services = services.for_producers  # Producers wait for the locks, so their holder must not wait for reports.
    # A denial waits for a write that is on its way to the registry, because it could no longer stop that one.
    turn = services.ledger.lock(subject) if status is Status.DENIED else nullcontext()
    async with turn, services.ledger.write() as tx:
        approval = _by_policy_in_force(services, await _get(tx, approval_id, lock=True))
        if _was_just_given(approval, approver, vote):
            return approval
        if outdated := (await _marked_if_outdated(services, tx, approval)).outdated:
            raise Refusal(409, 409, outdated)
        teams = _teams_spoken_for(approval, approver)
        if status is Status.APPROVED:
            _refuse_own_request(approval, approver)
        _refuse_without_effect(approval, status, approver)
        if status is Status.APPROVED:
            _refuse_over_unseen_denial(approval, approver, rulings_seen)
        ruling = Ruling(status=status, decided_by=approver.name, teams=teams, reason=reason, at=clock.now())
        approval = await approvals.decide(tx, approval, ruling)
    log.info("approval", id=approval.id, subject=subject, status=status, by=approver.name, teams=teams, reason=reason)
    return approval


def _by_policy_in_force(services: Services, approval: Approval) -> Approval:
    if not approval.is_current:
        return approval
    return approval.asking(subject_owners(services, approval.owners), approval.consumers)


def _was_just_given(approval: Approval, approver: TokenHolder, vote: Vote) -> bool:
    """Recognise the second click of a double click, or a request that is repeated because its answer was lost."""
    if vote.rulings_seen is None:
        return False
    own = [ruling for ruling in approval.rulings[vote.rulings_seen :] if ruling.decided_by == approver.name]
    return bool(own) and (own[-1].status, own[-1].reason) == (vote.status, vote.reason)


async def _marked_if_outdated(services: Services, tx: Transaction, approval: Approval) -> Approval:
    """Mark an approval that asks for a consumer which has gone, or which belongs to another team now."""
    asked = [consumer for consumer in approval.consumers or () if consumer.needs_sign_off]
    if not asked or not approval.is_current:
        return approval
    owners = await consumer_owners(services, tx, approval.subject)
    for consumer in asked:
        if consumer.id not in owners or owners[consumer.id] != consumer.owner:
            change = "has another owner now" if consumer.id in owners else "is no longer a consumer"
            message = f"Approval {approval.id} is outdated, because {show(consumer.id, 200)} {change}."
            return replace(approval, outdated=f"{message} The producer must send the request again.")
    return approval


def _teams_spoken_for(approval: Approval, approver: TokenHolder) -> list[str]:
    """List the approver's teams that are asked. The list is empty for an approver who decides for every team."""
    asked = [sign_off.team for sign_off in approval.sign_offs]
    if not approval.asks(approver):
        reach = describe_reach(approver, Role.APPROVER)
        raise Refusal(403, 403, f"Approval {approval.id} asks {name_teams(asked)}, and {reach}.")
    return sorted(team for team in approver.teams_for(Role.APPROVER) or () if team in asked)


def _refuse_own_request(approval: Approval, approver: TokenHolder) -> None:
    if own_principals := set(approver.principals) & set(approval.requested_by):
        raise Refusal(403, 403, f"{approver.name} cannot approve a request of their own ({show(min(own_principals))}).")


def _refuse_without_effect(approval: Approval, new_status: Status, approver: TokenHolder) -> None:
    if new_status in approval.choices_of(approver):
        return
    if approval.status is Status.DENIED and not approval.is_current:
        problem = f"was denied, and has since expired or become outdated. {_ASK_AGAIN}"
    elif approval.status in (Status.VOID, Status.EXPIRED):
        problem = f"is already {approval.status}. {_ASK_AGAIN}"
    elif approval.status is Status.DENIED and new_status is Status.APPROVED:
        deniers = [
            sign_off.team if sign_off.ruling.teams else None
            for sign_off in approval.sign_offs
            if sign_off.ruling and sign_off.status == Status.DENIED
        ]
        problem = (
            f"was denied by {approval.decided_by}, and another team cannot overrule that. "
            f"Ask {name_teams(dict.fromkeys(deniers))}. The reason was: {on_one_line(approval.reason)}"
        )
    elif approval.status is Status.PENDING:
        problem = f"has the sign-off of your teams already, and still waits for {name_teams(approval.awaited)}."
    else:
        problem = f"is already {approval.status}."
    raise Refusal(409, 409, f"Approval {approval.id} {problem}")


def _refuse_over_unseen_denial(approval: Approval, approver: TokenHolder, rulings_seen: int | None) -> None:
    """Let an approval replace a denial only if the approver knows of that denial."""
    teams = approver.teams_for(Role.APPROVER)
    # A denial for all teams covers up those of single teams, which an approval would lift together with it.
    uncovered = [ruling for ruling in approval.rulings if ruling.teams or ruling.status == Status.APPROVED]
    for sign_off in (*approval.sign_offs, *replace(approval, rulings=uncovered).sign_offs):
        denial = sign_off.ruling
        if denial is None or denial.status != Status.DENIED or not sign_off.is_decidable_by(teams):
            continue
        if rulings_seen is None:
            # Clients of release 0.1.0 cannot say what they have seen, and may overrule what they could then.
            is_known = denial.decided_by == approver.name or not denial.teams
            advice = "To overrule it, use `compatgate approvals approve --overrule`, or send `rulings_seen`."
        else:
            is_known = denial in approval.rulings[:rulings_seen]
            advice = "That was after you read it. To overrule the denial, approve again."
        if not is_known:
            problem = f"was denied by {denial.decided_by} ({show(on_one_line(denial.reason), 300)})"
            raise Refusal(409, 409, f"Approval {approval.id} {problem}. {advice}")


async def _get(tx: Transaction, approval_id: str, noun: str = "approval", *, lock: bool = False) -> Approval:
    approval = await approvals.get(tx, approval_id, lock=lock)
    if approval is None:
        raise NotFound(noun, approval_id)
    return approval
