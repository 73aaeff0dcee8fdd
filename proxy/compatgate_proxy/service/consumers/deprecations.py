"""Announces or withdraws a deprecation without a new version of the schema."""

from collections.abc import Mapping, Sequence

from compatgate_proxy.clock import today
from compatgate_proxy.errors import NotFound, Refusal
from compatgate_proxy.ledger import decisions, versions
from compatgate_proxy.ledger.decisions import Decision
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.approvals.owners import require_team
from compatgate_proxy.service.decisions import deprecation_decision
from compatgate_proxy.service.history.check_inputs import snapshot_as_gate
from compatgate_proxy.service.history.reconcile import SubjectState, reconcile
from compatgate_proxy.service.services import Services
from compatgate_rules.deprecation.receipts import DeprecationReceipt, DeprecationRequest, ReceiptPlan, plan_receipt
from compatgate_rules.evidence import Deprecation, Evidence, Presence
from compatgate_rules.levels import Action
from compatgate_rules.text.wording import show


async def deprecate(
    services: Services, subject: str, request: DeprecationRequest, by: TokenHolder, reason: str | None
) -> DeprecationReceipt:
    """Deprecate a field or an alias of the subject's latest version."""
    subject = await _own_subject(services, subject, by, Role.APPROVER if request.is_correction else Role.EDITOR)
    services = services.for_producers  # Producers wait for the lock, so its holder must not wait for reports.
    async with services.ledger.lock(subject):
        state = await _reconcile_live_subject(services, subject)
        check_input = state.check_input(services, state.snapshot.entries[-1].schema, Evidence(today=today()))
        plan = await services.workers.run(plan_receipt, check_input, request)
        _refuse_unless_allowed(plan)
        decision = deprecation_decision(services, subject, by.name, _announcement(request, plan, reason))
        receipt = await _store_receipt(
            services, state, decision, plan.deprecations, is_correction=request.is_correction
        )
    return DeprecationReceipt(
        receipt=receipt, subject=subject, path=request.path, message=decision.message, findings=tuple(plan.findings)
    )


async def withdraw(services: Services, subject: str, path: str, by: TokenHolder) -> DeprecationReceipt:
    """Withdraw the receipt for a path. The field must still stay until the date that was announced."""
    subject = await _own_subject(services, subject, by, Role.EDITOR)
    services = services.for_producers  # Producers wait for the lock, so its holder must not wait for reports.
    async with services.ledger.lock(subject):
        state = await _reconcile_live_subject(services, subject)
        withdrawn = {
            number: deprecation._replace(presence=Presence.WITHDRAWN)
            for number, row in state.live_rows.items()
            for deprecation in row.deprecations
            if deprecation.path == path and deprecation.receipt and deprecation.presence is not Presence.WITHDRAWN
        }
        latest_number = max(state.live_rows)
        if latest_number not in withdrawn:
            raise NotFound("receipt for", path)
        message = f"The deprecation of {show(path, 200)} is withdrawn. The field must still stay until its window ends."
        decision = deprecation_decision(services, subject, by.name, message)
        receipt = await _store_receipt(services, state, decision, withdrawn)
    return DeprecationReceipt(receipt=receipt, subject=subject, path=path, message=decision.message)


async def _own_subject(services: Services, name: str, by: TokenHolder, role: Role) -> str:
    """Resolve an alias, and refuse unless the subject behind it belongs to one of the holder's teams."""
    subject = (await snapshot_as_gate(services, name)).subject
    require_team(by, role, services.policy.for_subject(subject).owner, f"The subject {show(subject, 200)}")
    return subject


async def _reconcile_live_subject(services: Services, subject: str) -> SubjectState:
    state = await reconcile(services, services.own_reader, subject)
    if not state.live_rows:
        raise NotFound("subject", subject)
    return state


def _refuse_unless_allowed(plan: ReceiptPlan) -> None:
    if plan.fault:
        raise Refusal(422, 422, plan.fault)
    objections = [
        f"{finding.path}: {finding.message} [{finding.rule}] {finding.fix}"
        for finding in plan.findings
        if Action.of(finding.action) > Action.WARN
    ]
    if objections:
        raise Refusal(409, 409, " ".join(objections))


def _announcement(request: DeprecationRequest, plan: ReceiptPlan, reason: str | None) -> str:
    sentences = [f"{show(request.path, 200)} is deprecated, and may be removed after {plan.ends}."]
    if request.replaced_by:
        sentences.append(f"It is replaced by {show(request.replaced_by, 200)}.")
    if reason:
        sentences.append(f"Reason: {reason}")
    return " ".join(sentences)


async def _store_receipt(
    services: Services,
    state: SubjectState,
    decision: Decision,
    deprecations: Mapping[int, Deprecation],
    *,
    is_correction: bool = False,
) -> int:
    """Record the decision, and store its deprecations by registry version. Return the decision's id.

    Every live version that has the field gets the deprecation, so that deleting the latest version does not lose it.
    """
    async with services.ledger.write() as tx:
        await versions.claim_revision(tx, state.in_ledger)
        receipt = await decisions.record(tx, decision)
        for number, deprecation in deprecations.items():
            row = state.live_rows[number]
            updated = _with_receipt(row.deprecations, deprecation._replace(receipt=receipt), is_correction)
            await versions.set_deprecations(tx, row, updated)
    services.rejections.forget()
    services.recorder.announce(decision, receipt)
    return receipt


def _with_receipt(stored: Sequence[Deprecation], new: Deprecation, is_correction: bool) -> list[Deprecation]:
    """Replace a path's earlier receipt. A correction also overrides the date that the schema itself announced."""
    kept = []
    for deprecation in stored:
        if deprecation.path != new.path:
            kept.append(deprecation)
        elif deprecation.receipt is None:
            kept.append(deprecation._replace(remove_after=new.remove_after) if is_correction else deprecation)
    return [*kept, new]
