"""Builds every ledger decision, and turns the policy's action into what happens to a write.

A decision names the revision of `services.policy`. That is the one that made it only if the services came from
`with_fixed_policy` before the policy was first read.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from compatgate_proxy.errors import Forbidden, RecordedRefusal, Refusal
from compatgate_proxy.ledger import Transaction, approvals, decisions
from compatgate_proxy.ledger.approval_types import Approval, ApprovalRequest
from compatgate_proxy.ledger.decisions import DecidingPolicy, Decision, DecisionKind, Outcome
from compatgate_proxy.ledger.versions import VersionRow
from compatgate_proxy.service.access.links import link_to_decision
from compatgate_proxy.service.approvals.outcomes import apply_approval
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.services import Services
from compatgate_rules import Verdict
from compatgate_rules.levels import Action
from compatgate_rules.text.wording import clip, printable
from compatgate_rules.verdict import DECISIONS

DECISION_HEADER = "Compatgate-Decision"


class PolicyRuling(NamedTuple):
    """What the policy says about a write, before any approval is taken into account."""

    request: ApprovalRequest
    """The write, described as an approval would cover it. Every write has this, even if it needs no approval."""
    action: Action
    enforced: bool
    message_if_denied: str
    """The message to use if an approver denies the request."""


class RecordedDecision(NamedTuple):
    """A decision about a write, with its id in the ledger."""

    decision: Decision
    id: int
    link: str | None
    """Where the producer can read the decision, if the write was stopped and the console has a public address."""

    @property
    def may_forward(self) -> bool:
        return self.decision.outcome is Outcome.PENDING

    @property
    def headers(self) -> dict[str, str]:
        verdict = self.decision.verdict
        headers = {
            DECISION_HEADER: self.decision.decision,
            "Compatgate-Version": verdict.version if verdict else None,
            "Compatgate-Bump": verdict.bump if verdict else None,
            "Compatgate-Approval": self.decision.approval_id,
        }
        return {name: value for name, value in headers.items() if value is not None}

    def refusal(self) -> RecordedRefusal:
        """Build the 409 for a write that is held or rejected."""
        # Clients append their own words to the message, so the link must not be the last thing in it.
        link = f"\nSee {self.link} for the details." if self.link else ""
        return RecordedRefusal(409, 409, self.decision.message + link, self.headers)


async def decide(services: Services, tx: Transaction, ruling: PolicyRuling) -> RecordedDecision:
    """Decide whether the write passes, waits for an approval or is rejected, and record that."""
    request = ruling.request
    decision = _decision_on(services, request, ruling.action, enforced=ruling.enforced)
    if ruling.enforced and ruling.action is Action.APPROVE:
        approval = await approvals.find_or_open(tx, request, services.config.approval_seconds)
        decision = apply_approval(decision, approval, ruling.message_if_denied)
    elif ruling.enforced and ruling.action is Action.REJECT:
        decision = replace(decision, outcome=Outcome.STOPPED)
    if decision.outcome is Outcome.STOPPED:
        # Producers retry a stopped write, so the repeats of one request with one answer share a row.
        same_request = (request.subject, request.digest, request.binding.digest)
        dedup_key = digest_of(*same_request, decision.decision, decision.approval_id, decision.principal)
        decision = replace(decision, dedup_key=dedup_key)
    decision_id = await decisions.record(tx, decision)
    link = await link_to_decision(services, tx, decision_id) if decision.outcome is Outcome.STOPPED else None
    return RecordedDecision(decision, decision_id, link)


async def record_hold(services: Services, tx: Transaction, request: ApprovalRequest, pending: Approval) -> None:
    """Record the hold that a write would meet, so that its subject's owner hears of the approval as of any other."""
    decision = _decision_on(services, request, Action.APPROVE, enforced=True)
    await decisions.record(tx, apply_approval(decision, pending, request.message))


def _deciding_policy(services: Services) -> DecidingPolicy:
    revision = services.policy.loaded.fingerprint
    return DecidingPolicy(revision, services.policy_log.unstored(revision))


def _decision_on(services: Services, request: ApprovalRequest, action: Action, *, enforced: bool) -> Decision:
    return Decision(
        subject=request.subject,
        kind=request.kind,
        decision=request.verdict.decision if request.verdict else DECISIONS[action],
        enforced=enforced,
        outcome=Outcome.PENDING,
        message=request.message,
        principal=request.principals[0] if request.principals else None,
        owner=request.owner,
        policy=_deciding_policy(services),
        verdict=request.verdict,
    )


def refusal_decision(
    services: Services, subject: str, kind: DecisionKind, principal: str | None, refusal: Refusal
) -> Decision:
    """Build the decision for a write that was refused without a verdict."""
    return Decision(
        subject=subject,
        kind=kind,
        decision="reject" if isinstance(refusal, Forbidden) else "unjudged",
        enforced=True,
        outcome=Outcome.STOPPED,
        message=refusal.message,
        principal=principal,
        owner=services.policy.for_subject(subject).owner,
        policy=_deciding_policy(services),
        dedup_key=digest_of(subject, refusal.message, principal),
    )


def forwarded_unjudged_decision(would_be_refusal: Decision, outcome: Outcome) -> Decision:
    """Build the decision for a write that observe mode forwarded, where enforcing would have refused it."""
    # Retries with one outcome share a row, but each write that has committed gets its own.
    dedup_key = None if outcome is Outcome.COMMITTED else digest_of(would_be_refusal.dedup_key, outcome)
    return replace(would_be_refusal, decision="unjudged", enforced=False, outcome=outcome, dedup_key=dedup_key)


def discovered_version_decision(services: Services, row: VersionRow, verdict: Verdict) -> Decision:
    """Build the decision for a version that was judged only after the registry had stored it.

    That is a bypass, unless observe mode forwarded the registration ahead of a slow verdict.
    """
    decision = Decision(
        subject=row.subject,
        kind=DecisionKind.BYPASS,
        decision=verdict.decision,
        enforced=False,
        outcome=Outcome.COMMITTED,
        message=f"Version {row.number} reached the registry without passing the gate. {verdict.message}",
        owner=services.policy.for_subject(row.subject).owner,
        policy=_deciding_policy(services),
        registry_version=row.number,
        schema_id=row.schema_id,
        verdict=replace(verdict, enforced=False),
    )
    subject_and_id = (row.subject, row.schema_id or 0)
    if subject_and_id in services.forwarded_early:
        principal = services.forwarded_early.get(subject_and_id)
        return replace(decision, kind=DecisionKind.REGISTER, principal=principal, message=verdict.message)
    return decision


def altered_version_decision(committed: Decision, alterations: Sequence[str]) -> Decision:
    """Build the decision for a version that the registry stored with another meaning than the judged one."""
    differences = clip(" ".join(alterations), 2000)
    return replace(
        committed,
        kind=DecisionKind.ALTERED,
        decision="warn",
        message=f"The registry stored a schema that differs from the one that was judged. {differences}",
        approval_id=None,
        verdict=None,
        dedup_key=None,
    )


def lost_version_decision(services: Services, row: VersionRow) -> Decision:
    what = f"version {row.number} ({row.semver or 'not numbered'}, schema id {row.schema_id})"
    return replace(_loss(services, row.subject, what), registry_version=row.number, schema_id=row.schema_id)


def lost_history_decision(services: Services, subject: str, highest_left: int, highest_before: int) -> Decision:
    """Build the decision for lost versions that predate the gate, and that it never numbered."""
    first = highest_left + 1
    what = f"version {first}" if first == highest_before else f"versions {first} to {highest_before}"
    return _loss(services, subject, what)


def _loss(services: Services, subject: str, what: str) -> Decision:
    return Decision(
        subject=subject,
        kind=DecisionKind.LOST,
        decision="warn",
        enforced=False,
        outcome=Outcome.COMMITTED,
        message=f"The registry no longer has {what}. It has lost data, or a permanent delete did not pass the gate.",
        owner=services.policy.for_subject(subject).owner,
        policy=_deciding_policy(services),
    )


def deprecation_decision(services: Services, subject: str, principal: str, message: str) -> Decision:
    """Build the decision that serves as the receipt for a deprecation, or for its withdrawal."""
    return _receipt(services, subject, DecisionKind.DEPRECATE, principal, message)


def certification_decision(services: Services, subject: str, principal: str, message: str, *, passed: bool) -> Decision:
    """Build the decision that serves as the receipt for one consumer's test results."""
    receipt = _receipt(services, subject, DecisionKind.CERTIFY, principal, message)
    return receipt if passed else replace(receipt, decision="reject")


def _receipt(services: Services, subject: str, kind: DecisionKind, principal: str, message: str) -> Decision:
    return Decision(
        subject=subject,
        kind=kind,
        decision="allow",
        enforced=True,
        outcome=Outcome.COMMITTED,
        message=printable(message),
        principal=principal,
        owner=services.policy.for_subject(subject).owner,
        policy=_deciding_policy(services),
    )
