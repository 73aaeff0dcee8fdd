"""Opens the approval that a registration would need, ahead of that registration. Nothing reaches the registry."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from compatgate_proxy import log
from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import Transaction, approvals
from compatgate_proxy.ledger.approval_types import Approval, ApprovalRequest
from compatgate_proxy.registry.configuration import resolve_alias
from compatgate_proxy.service.caller import Caller
from compatgate_proxy.service.decisions import record_hold
from compatgate_proxy.service.history.reconcile import reconcile
from compatgate_proxy.service.registration import dry_run
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_proxy.service.registration.dry_run import Prediction
from compatgate_proxy.service.services import Services
from compatgate_proxy.workers.requester import raise_if_client_gone
from compatgate_rules.text.wording import show

_MAX_PENDING_FOR_SUBJECT = 20
"""This keeps one subject's pipeline from using up the limit of the whole gate."""


class PlannedRegistration(NamedTuple):
    body: RegistrationBody
    files: Mapping[str, str] | None
    """The references that may not be registered yet, by name."""
    pull_request: str | None


async def request_approval(
    services: Services, caller: Caller, subject: str, planned: PlannedRegistration
) -> Prediction:
    """Judge the schema and, if it would be held, find or open its approval.

    The subject is read with the caller's credentials, so the registry refuses a stranger before anything is written.
    """
    body, files, pull_request = planned
    subject, _ = await resolve_alias(caller.reader, subject)
    async with services.ledger.lock(subject):
        raise_if_client_gone()
        # A version that the ledger learnt of only later would void the approval, although it was there all along.
        await reconcile(services, caller.reader, subject)
        prediction = await dry_run.check(services, caller, subject, body, files)
        if prediction.held is None:
            return prediction
        origin = f" in {pull_request}" if pull_request else ""
        note = f"The approval was requested{origin} ahead of the registration."
        request = replace(prediction.held, pull_request=pull_request, message=f"{prediction.held.message}\n{note}")
        async with services.ledger.write() as tx:
            approval = await approvals.join(tx, request) or await _open(services, tx, request)
    log.info("approval requested", id=approval.id, subject=subject, status=approval.status, by=caller.principal)
    return prediction._replace(approval=approval)


async def _open(services: Services, tx: Transaction, request: ApprovalRequest) -> Approval:
    await approvals.void_superseded(tx, request)
    approval = await approvals.find_or_open(tx, request, services.config.approval_seconds)
    # Opening may void others, so the count comes after it. A refusal rolls the transaction back.
    if await approvals.count_waiting(tx, request.subject) > _MAX_PENDING_FOR_SUBJECT:
        raise _too_many(f"{show(request.subject, 200)} has reached its limit of {_MAX_PENDING_FOR_SUBJECT}")
    if await approvals.count_waiting(tx) > (limit := services.config.max_pending_approvals):
        raise _too_many(f"the gate has reached its limit of {limit} (limit max-pending-approvals)")
    await record_hold(services, tx, request, approval)
    return approval


def _too_many(reason: str) -> Refusal:
    """The status is not 429, because asking again soon would not help."""
    return Refusal(409, 409, f"Too many approvals are pending: {reason}. Ask an approver to decide some of them.")
