"""Copies a ledger between any two of its databases, and takes from a restored one what it must not bring back."""

from collections.abc import Iterator

from sqlalchemy import Connection, MetaData, Table, delete, func, insert, select, tuple_, update

from compatgate_proxy.ledger import tables, tokens
from compatgate_proxy.ledger.approval_types import Status
from compatgate_proxy.ledger.database import FORMAT_TABLE, Transaction
from compatgate_proxy.ledger.tokens import TokenHolder

_ROWS_PER_BATCH = 500


def copy_rows(target: Connection, source: Connection) -> None:
    """Fill an empty ledger from one that has the same format, which need not be this release's."""
    stored = MetaData()
    stored.reflect(target, only=lambda name, _: name != FORMAT_TABLE)
    for table in stored.sorted_tables:
        for rows in _batches(source, table):
            target.execute(insert(table), rows)
        _continue_ids(target, table)


async def withdraw_grants(tx: Transaction) -> list[TokenHolder]:
    """End every token, session and open approval, and return whose tokens those were.

    A ledger from the past cannot know which of them were revoked, denied or used up afterwards.
    """
    holders = await tokens.all_holders(tx)
    await tx.execute(delete(tables.tokens))
    await tx.execute(delete(tables.sessions))
    await tx.execute(delete(tables.sign_ins))
    is_open = tables.approvals.c.status.in_((Status.PENDING, Status.APPROVED))
    await tx.execute(update(tables.approvals).where(is_open).values(status=Status.VOID))
    return list(holders)


def _batches(source: Connection, table: Table) -> Iterator[list[dict[str, object]]]:
    """Read a table by its primary key, one statement for each batch, because the SQLite driver buffers every result."""
    key = list(table.primary_key)
    query = first = select(table).order_by(*key).limit(_ROWS_PER_BATCH)
    while rows := [dict(row) for row in source.execute(query).mappings()]:
        yield rows
        query = first.where(tuple_(*key) > tuple(rows[-1][column.name] for column in key))


def _continue_ids(target: Connection, table: Table) -> None:
    """Move PostgreSQL's sequence past the copied ids. SQLite does that by itself."""
    column = table.autoincrement_column
    if column is not None and target.dialect.name == "postgresql":
        target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column))))
