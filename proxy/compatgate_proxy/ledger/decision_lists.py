"""Lists the ledger's decisions. The rows are wide, so each list finds its ids in an index alone."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, case, func, or_, select, tuple_

from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.decisions import DecisionRow, row_from_columns
from compatgate_proxy.ledger.tables import decisions
from compatgate_proxy.ledger.write_results import CONDITIONS, WriteResult

_MAX_ID = 2**63 - 1
_EXACT_COLUMNS = ("subject", "kind", "decision")
_LATEST_FIRST = (decisions.c.last_at.desc(), decisions.c.id.desc())


class DecisionFilter(NamedTuple):
    """What listed decisions must match. None matches any value."""

    subject: str | None = None
    kind: str | None = None
    decision: str | None = None
    since: float | None = None
    """The last attempt was at this time or later."""
    before: float | None = None
    """The first attempt was before this time."""
    part_of_subject: str | None = None
    """A text that the subject's name contains, in either case."""
    result: WriteResult | None = None


class LastAttempt(NamedTuple):
    """A decision's place in the order of last attempts."""

    at: float
    decision_id: int


async def newest(tx: Transaction, limit: int, before_id: int | None, wanted: DecisionFilter) -> list[DecisionRow]:
    """List the matching decisions by their ids, the highest first. A repeat does not move a decision in this order."""
    is_exact = wanted == DecisionFilter(wanted.subject, wanted.kind, wanted.decision)
    find_ids = _ids_by_exact_values if is_exact else _ids_by_time
    return await _rows(tx, find_ids(tx, wanted, before_id or _MAX_ID).limit(limit), decisions.c.id.desc())


async def last_attempted(
    tx: Transaction, limit: int, before: LastAttempt | None, wanted: DecisionFilter
) -> list[DecisionRow]:
    """List the matching decisions by their last attempt, the latest first."""
    ids = _ids_latest_first(tx, wanted)
    if before:
        ids = ids.where(tuple_(decisions.c.last_at, decisions.c.id) < tuple(before))
    return await _rows(tx, ids.limit(limit), *_LATEST_FIRST)


async def _rows(tx: Transaction, ids: Select[tuple[int]], *order: ColumnElement[object]) -> list[DecisionRow]:
    result = await tx.execute(select(decisions).where(decisions.c.id.in_(ids)).order_by(*order))
    return await in_report_thread(list, map(row_from_columns, result.mappings().all()))


def _ids_by_exact_values(tx: Transaction, wanted: DecisionFilter, before_id: int) -> Select[tuple[int]]:
    """Select matching ids from the index that starts with the first filter's column, and also holds the later ones."""
    filters = _exact_values(wanted)
    query = select(decisions.c.id).where(decisions.c.id < before_id)
    for column, value in filters[:1]:
        # With `=`, the order would be that of the ids alone. The database might then walk the table itself from its
        # end, which takes seconds if the matches are old. Only the index has the order that is asked for here.
        query = query.where(column.between(value, value)).order_by(column.desc())
    for column, value in filters[1:]:
        # SQLite has no statistics. Adding an empty text keeps it from this column's index, which lacks the first one.
        query = query.where((column.concat("") if tx.dialect.name == "sqlite" else column) == value)
    return query.order_by(decisions.c.id.desc())


def _ids_by_time(tx: Transaction, wanted: DecisionFilter, before_id: int) -> Select[tuple[int]]:
    # Adding 0 keeps the database from walking the table by id. The limit makes it keep the inner order, in which the
    # highest ids come early, so that it can drop nearly all the others without sorting them.
    matches = _ids_latest_first(tx, wanted).where(decisions.c.id + 0 < before_id).limit(_MAX_ID).subquery()
    return select(matches.c.id).order_by(matches.c.id.desc())


def _ids_latest_first(tx: Transaction, wanted: DecisionFilter) -> Select[tuple[int]]:
    """Select matching ids from an index in the order of last attempts. Both hold every column that a filter reads."""
    return select(decisions.c.id).where(*_conditions(tx, wanted)).order_by(*_LATEST_FIRST)


def _conditions(tx: Transaction, wanted: DecisionFilter) -> Iterator[ColumnElement[bool]]:
    row = decisions.c
    if wanted.since is not None:
        yield row.last_at >= wanted.since
    if wanted.before is not None:
        yield row.at < wanted.before
    # Adding an empty text, or CASE, keeps the database from the other indexes, with which it would read the rows too.
    for column, value in _exact_values(wanted):
        yield (column if column is row.subject else column.concat("")) == value
    if wanted.result is not None:
        yield case((or_(*CONDITIONS[wanted.result]), True), else_=False)
    if wanted.part_of_subject is not None:
        # Only ASCII letters are folded. SQLite's LIKE does that itself, and a locale would take PostgreSQL far longer.
        name = row.subject if tx.dialect.name == "sqlite" else func.lower(row.subject.collate("C"))
        yield name.contains(wanted.part_of_subject.encode().lower().decode(), autoescape=True)


def _exact_values(wanted: DecisionFilter) -> list[tuple[ColumnElement[str], str]]:
    return [(decisions.c[name], value) for name in _EXACT_COLUMNS if (value := getattr(wanted, name)) is not None]
