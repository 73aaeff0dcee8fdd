"""Records a verdict before anything is forwarded, so that `reconcile` can finish the work after a crash or a time-out.

An intent is a pending version row in the ledger. `ledger.version_states` describes what can become of it.
"""

from dataclasses import replace

from compatgate_proxy import clock
from compatgate_proxy.ledger import Transaction, decisions, notifications, rulings, version_states, versions
from compatgate_proxy.ledger.decisions import Outcome
from compatgate_proxy.ledger.versions import VersionOrigin, VersionRow, VersionState
from compatgate_proxy.service.decisions import PolicyRuling, RecordedDecision, decide
from compatgate_proxy.service.history.reconcile import SubjectState
from compatgate_proxy.service.registration.proposal import JudgedProposal
from compatgate_proxy.service.services import Services
from compatgate_rules.checking.admitted_breaks import AdmittedBreak
from compatgate_rules.levels import Action
from compatgate_rules.verdict import action_of, message_for


async def record_decision_and_intent(
    services: Services, state: SubjectState, judged: JudgedProposal
) -> tuple[RecordedDecision, VersionRow | None]:
    """Record the decision and, if the registration may be forwarded, its intent. Both are one transaction."""
    verdict = judged.result.verdict
    message_if_denied = message_for(verdict, Action.REJECT)
    ruling = PolicyRuling(judged.approval_request, action_of(verdict), verdict.enforced, message_if_denied)
    async with services.ledger.write() as tx:
        recorded = await decide(services, tx, ruling)
        if not recorded.may_forward:
            return recorded, None
        await versions.claim_revision(tx, state.in_ledger)
        if alert := judged.result.alert:
            recorded = recorded._replace(decision=replace(recorded.decision, alert=alert))
            await decisions.store_alert(tx, recorded.id, recorded.decision)
        admitted = await _break_to_announce(tx, judged, recorded.decision.approval_id)
        deprecates = bool(judged.result.deprecations)
        await notifications.note_version(tx, state.snapshot.subject, recorded.id, admitted, deprecates=deprecates)
        for earlier_attempt in state.earlier_attempts:  # The new intent takes their place.
            await version_states.withdraw(tx, earlier_attempt)
            await decisions.conclude(tx, earlier_attempt.decision_id, Outcome.FAILED)
        return recorded, await version_states.add_intent(tx, _new_intent(services, judged, recorded))


def _new_intent(services: Services, judged: JudgedProposal, recorded: RecordedDecision) -> VersionRow:
    result, request = judged.result, judged.approval_request
    approval_id = recorded.decision.approval_id
    return VersionRow(
        subject=request.subject,
        state=VersionState.PENDING,
        origin=VersionOrigin.GATE,
        number=(request.against or 0) + 1,
        digest=result.fingerprint,
        semver=result.verdict.version,
        bump=result.verdict.bump,
        is_baseline=result.is_baseline or (approval_id is not None and result.is_baseline_once_approved),
        deprecations=result.deprecations,
        request=request.digest,
        decision_id=recorded.id,
        approval_id=approval_id,
        # The registry may still commit for a while after the gate has stopped waiting for its answer.
        unsettled_until=clock.now() + 2 * services.upstream.timeout,
    )


async def _break_to_announce(tx: Transaction, judged: JudgedProposal, approval_id: str | None) -> AdmittedBreak | None:
    """Leave out of an approved break the teams that ruled on it, and the owner, who is told of every approval."""
    admitted = judged.result.admitted_break
    if admitted is None or approval_id is None:
        return admitted
    given = (await rulings.of_approvals(tx, [approval_id]))[approval_id]
    informed = {judged.approval_request.owner, *(team for ruling in given for team in ruling.teams)}
    consumers = tuple(consumer for consumer in admitted.consumers if consumer.owner and consumer.owner not in informed)
    return admitted._replace(consumers=consumers) if consumers else None
