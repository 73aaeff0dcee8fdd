"""The pages of held requests, on which an approver approves or denies them."""

from compatgate_proxy.admin.access import require_role
from compatgate_proxy.admin.api.approvals import ApprovalDecisionParams, ApprovalListParams, ApprovalParams
from compatgate_proxy.admin.console.request import PageRequest
from compatgate_proxy.admin.console.responses import HtmlPage, Redirect, form_page
from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger.approval_types import Status
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.approvals import rulings
from compatgate_proxy.service.paging import Page

_APPROVALS_PER_PAGE = 20
_STATUS_BY_BUTTON = {"approve": Status.APPROVED, "deny": Status.DENIED}


async def list_approvals(request: PageRequest) -> HtmlPage:
    views = _views_for(request)
    view = asked if (asked := request.values.get("status", "")) in views else next(iter(views))
    status = None if view == "all" else Status.PENDING
    params = request.params(ApprovalListParams, limit=_APPROVALS_PER_PAGE, status=status)
    wanted = rulings.ApprovalFilter(status, params.subject or None, request.user.holder if view == "mine" else None)
    page = await rulings.list_approvals(request.services, wanted, limit=params.limit, cursor=params.cursor)
    return form_page("approvals.html", {"page": page, "views": views, "status": view, "is_single": False}, refusal=None)


def _views_for(request: PageRequest) -> dict[str, str]:
    """Label the lists that the user can choose from. The first is the default."""
    own = {"mine": "Waiting for my teams"} if request.user.holder.teams_for(Role.APPROVER) else {}
    return own | {"pending": "Waiting", "all": "All"}


async def show_approval(request: PageRequest, refusal: Refusal | None = None) -> HtmlPage:
    approval = await rulings.get_approval(request.services, request.params(ApprovalParams).id)
    draft = "\n".join(request.values.get("reason", "").splitlines()) if refusal else ""
    values = {
        "page": Page([approval]),
        "views": _views_for(request),
        "status": None,
        "is_single": True,
        "draft": draft,
        "earlier_denials": await rulings.earlier_denials(request.services, approval),
    }
    return form_page("approvals.html", values, refusal)


async def decide_approval(request: PageRequest) -> HtmlPage | Redirect:
    approver = request.user.holder
    try:
        require_role(approver, Role.APPROVER)
        status = _STATUS_BY_BUTTON.get(request.values.get("ruling", ""))
        if status is None:
            raise Refusal(422, 422, "Choose Approve or Deny.")
        params = request.params(ApprovalDecisionParams)
        vote = rulings.Vote(status, params.reason, params.rulings_seen or 0)
        approval = await rulings.decide_approval(request.services, params.id, approver, vote)
    except Refusal as refusal:
        return await show_approval(request, refusal)
    return Redirect(f"/approvals/{approval.id}")
