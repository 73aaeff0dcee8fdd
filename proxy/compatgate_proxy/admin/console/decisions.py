"""The pages of the gate's decisions."""

from typing import Annotated
from urllib.parse import urlencode

from pydantic import BeforeValidator, Field

from compatgate_proxy.admin.api.decisions import DecisionFilterParams, DecisionParams
from compatgate_proxy.admin.api.params import SingleLine
from compatgate_proxy.admin.console.request import PageRequest
from compatgate_proxy.admin.console.responses import HtmlPage
from compatgate_proxy.ledger.decision_lists import LastAttempt
from compatgate_proxy.ledger.write_results import WriteResult
from compatgate_proxy.service.approvals.rulings import get_approval
from compatgate_proxy.service.reports import decision_log

_DECISIONS_PER_PAGE = 50


class _DecisionSearchParams(DecisionFilterParams):
    query: SingleLine = Field("", alias="q")
    result: WriteResult | None = None
    cursor: Annotated[LastAttempt, BeforeValidator(decision_log.parse_attempt_cursor)] | None = None


async def list_decisions(request: PageRequest) -> HtmlPage:
    params = request.params(_DecisionSearchParams)
    wanted = params.as_filter()._replace(part_of_subject=params.query.strip() or None, result=params.result)
    page = await decision_log.list_by_last_attempt(request.services, wanted, _DECISIONS_PER_PAGE, params.cursor)
    filters = params.model_dump(by_alias=True, exclude_defaults=True, exclude={"cursor"})
    variables = {
        "decisions": page.items,
        "live_subjects": await decision_log.live_subjects_of(request.services, page.items),
        "filters": filters,
        "next_query": urlencode(filters | {"cursor": page.next}) if page.next else None,
        "results": list(WriteResult),
    }
    return HtmlPage("decisions.html", variables)


async def show_decision(request: PageRequest) -> HtmlPage:
    decision = await decision_log.get_decision(request.services, request.params(DecisionParams).id)
    approval = await get_approval(request.services, decision.approval_id) if decision.approval_id else None
    live_subjects = await decision_log.live_subjects_of(request.services, [decision])
    return HtmlPage("decision.html", {"decision": decision, "approval": approval, "live_subjects": live_subjects})
