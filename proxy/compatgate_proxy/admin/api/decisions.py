"""The operations that read what the gate decided."""

from typing import Annotated

from pydantic import Field

from compatgate_proxy.admin.api.operations import Context, operation
from compatgate_proxy.admin.api.params import Params, SingleLine, SubjectFilter
from compatgate_proxy.ledger.decision_lists import DecisionFilter
from compatgate_proxy.ledger.decisions import DecisionRow
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.paging import Page
from compatgate_proxy.service.reports import decision_log

_DecisionId = Annotated[int, Field(ge=1, lt=2**63)]


class DecisionListParams(Params):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: _DecisionId | None = Field(default=None, description="The `next` of the page before.")
    subject: SubjectFilter = ""
    kind: SingleLine = ""
    decision: SingleLine = ""

    def as_filter(self) -> DecisionFilter:
        return DecisionFilter(subject=self.subject or None, kind=self.kind or None, decision=self.decision or None)


class DecisionParams(Params):
    id: _DecisionId


@operation("GET", "/decisions", Role.VIEWER)
async def list_decisions(context: Context, params: DecisionListParams) -> Page[DecisionRow]:
    """List decisions, newest first."""
    return await decision_log.list_decisions(context.services, params.as_filter(), params.limit, params.cursor)


@operation("GET", "/decisions/{id}", Role.VIEWER)
async def get_decision(context: Context, params: DecisionParams) -> DecisionRow:
    """Get one decision."""
    return await decision_log.get_decision(context.services, params.id)
