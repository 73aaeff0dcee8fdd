"""Reading the decisions that the gate has recorded."""

import re
from collections.abc import Iterable

from compatgate_proxy.errors import NotFound
from compatgate_proxy.ledger import decision_lists, decisions, live_subjects
from compatgate_proxy.ledger.decision_lists import DecisionFilter, LastAttempt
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


async def list_by_last_attempt(
    services: Services, wanted: DecisionFilter, limit: int, cursor: LastAttempt | None = None
) -> Page[DecisionRow]:
    """List decisions, starting with the one that was made or repeated last."""
    async with services.ledger.read() as tx:
        rows = await decision_lists.last_attempted(tx, limit + 1, cursor, wanted)
    return first_page(rows, limit, cursor_after=lambda row: f"{row.last_at!r}_{row.id}")


def parse_attempt_cursor(cursor: str) -> LastAttempt:
    """Read the `next` of a page from `list_by_last_attempt`, or raise `ValueError`."""
    parts = re.fullmatch(r"(\d{1,12}\.\d+)_(\d{1,18})", cursor)
    if parts is None:
        raise ValueError("this is not a place in the list, so start again from its first page")
    return LastAttempt(float(parts[1]), int(parts[2]))


async def live_subjects_of(services: Services, rows: Iterable[DecisionRow]) -> set[str]:
    """Tell which of the decisions' subjects exist. One may have been deleted, or never have had a version."""
    async with services.ledger.read() as tx:
        return await live_subjects.among(tx, (row.subject for row in rows))


async def get_decision(services: Services, decision_id: int) -> DecisionRow:
    async with services.ledger.read() as tx:
        row = await decisions.find(tx, decision_id)
    if row is None:
        raise NotFound("decision", str(decision_id))
    return row
