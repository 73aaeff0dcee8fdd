"""Lists the ledger's decisions. The rows are wide, so each list finds its ids in an index alone."""

from typing import NamedTuple

from sqlalchemy import Select, select

from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.decisions import DecisionRow, row_from_columns
from compatgate_proxy.ledger.tables import decisions

_MAX_ID = 2**63 - 1


class DecisionFilter(NamedTuple):
    """The values that listed decisions must have. None matches any value."""

    subject: str | None = None
    kind: str | None = None
    decision: str | None = None


async def newest(tx: Transaction, limit: int, before_id: int | None, wanted: DecisionFilter) -> list[DecisionRow]:
    """List the matching decisions, newest first."""
    ids = _ids_newest_first(tx, wanted, before_id or _MAX_ID).limit(limit)
    result = await tx.execute(select(decisions).where(decisions.c.id.in_(ids)).order_by(decisions.c.id.desc()))
    return await in_report_thread(list, map(row_from_columns, result.mappings().all()))


def _ids_newest_first(tx: Transaction, wanted: DecisionFilter, before_id: int) -> Select[tuple[int]]:
    """Select matching ids from the index that starts with the first filter's column, and also holds the later ones."""
    filters = [(decisions.c[name], value) for name, value in wanted._asdict().items() if value is not None]
    query = select(decisions.c.id).where(decisions.c.id < before_id)
    for column, value in filters[:1]:
        # With `=`, the order would be that of the ids alone. The database might then walk the table itself from its
        # end, which takes seconds if the matches are old. Only the index has the order that is asked for here.
        query = query.where(column.between(value, value)).order_by(column.desc())
    for column, value in filters[1:]:
        # SQLite has no statistics. Adding an empty text keeps it from this column's index, which lacks the first one.
        query = query.where((column.concat("") if tx.dialect.name == "sqlite" else column) == value)
    return query.order_by(decisions.c.id.desc())
