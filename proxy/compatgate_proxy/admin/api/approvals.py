"""The operations on held requests."""

from pydantic import Field, model_validator

from compatgate_proxy.admin.api.operations import Context, operation
from compatgate_proxy.admin.api.params import NonEmptyLine, PageParams, Params, Reason, SubjectFilter
from compatgate_proxy.ledger.approval_types import Approval, Status
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.approvals import rulings
from compatgate_proxy.service.paging import Page


class ApprovalListParams(PageParams):
    subject: SubjectFilter = ""
    status: Status | None = None
    mine: bool = Field(False, description="Only those that wait for a team for which you approve.")


class ApprovalParams(Params):
    id: NonEmptyLine


class ApprovalDecisionParams(ApprovalParams):
    reason: Reason
    rulings_seen: int | None = Field(
        None,
        ge=0,
        description="How many rulings the approval had when you read it. Approving overrules only denials among those.",
    )

    @model_validator(mode="before")
    @classmethod
    def _take_missing_reason_as_empty(cls, values: dict[str, object]) -> dict[str, object]:
        return {"reason": "", **values}


@operation("GET", "/approvals", Role.VIEWER)
async def list_approvals(context: Context, params: ApprovalListParams) -> Page[Approval]:
    """List approvals, newest first."""
    wanted = rulings.ApprovalFilter(params.status, params.subject or None, context.holder if params.mine else None)
    return await rulings.list_approvals(context.services, wanted, limit=params.limit, cursor=params.cursor)


@operation("GET", "/approvals/{id}", Role.VIEWER)
async def get_approval(context: Context, params: ApprovalParams) -> Approval:
    """Get one approval."""
    return await rulings.get_approval(context.services, params.id)


@operation("POST", "/approvals/{id}/approve", Role.APPROVER)
async def approve(context: Context, params: ApprovalDecisionParams) -> Approval:
    """Sign off for your teams. Once all have, the request passes, once, when it is next sent."""
    vote = rulings.Vote(Status.APPROVED, params.reason, params.rulings_seen)
    return await rulings.decide_approval(context.services, params.id, context.holder, vote)


@operation("POST", "/approvals/{id}/deny", Role.APPROVER)
async def deny(context: Context, params: ApprovalDecisionParams) -> Approval:
    """Reject the request until its approval would have expired."""
    vote = rulings.Vote(Status.DENIED, params.reason, params.rulings_seen)
    return await rulings.decide_approval(context.services, params.id, context.holder, vote)
