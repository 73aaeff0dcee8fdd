"""Reading the decisions that the gate has recorded."""

from compatgate_proxy.errors import NotFound
from compatgate_proxy.ledger import decision_lists, decisions
from compatgate_proxy.ledger.decision_lists import DecisionFilter
from compatgate_proxy.ledger.decisions import DecisionRow
from compatgate_proxy.service.paging import Page, first_page
from compatgate_proxy.service.services import Services


async def list_decisions(
    services: Services, wanted: DecisionFilter, limit: int, cursor: int | None = None
) -> Page[DecisionRow]:
    """List decisions, newest first. The cursor is the id of the last decision on the page before."""
    async with services.ledger.read() as tx:
        rows = await decision_lists.newest(tx, limit + 1, cursor, wanted)
    return first_page(rows, limit, cursor_after=lambda row: str(row.id))


async def get_decision(services: Services, decision_id: int) -> DecisionRow:
    async with services.ledger.read() as tx:
        row = await decisions.find(tx, decision_id)
    if row is None:
        raise NotFound("decision", str(decision_id))
    return row
