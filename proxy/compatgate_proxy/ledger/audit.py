"""Reads the ledger for an audit bundle. Every query has a bounded cost, and no answer depends on the clock."""

import json
import math
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, exists, func, select, true, tuple_

from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.ledger import approvals, tables
from compatgate_proxy.ledger.approval_types import Status
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.decisions import DecisionKind, DecisionRow, row_from_columns
from compatgate_proxy.ledger.tables import decisions, rulings
from compatgate_proxy.ledger.versions import SubjectVersions, VersionRow, VersionState
from compatgate_rules.text.jsontext import Json

_ROWS_SEARCHED_PER_PAGE = 5000
_MAX_ID = 2**63 - 1
_SECONDS_FROM_DECISION_TO_VERSION = 3600


class AuditPeriod(NamedTuple):
    """The seconds from `start` up to, but without, `end`."""

    start: float = 0
    end: float = math.inf

    def overlaps(self, first: ColumnElement[float], last: ColumnElement[float]) -> ColumnElement[bool]:
        # Adding nought keeps the database from an index by time, with which it would read the whole period each time.
        return (last + 0 >= self.start) & (true() if self.end == math.inf else first + 0 < self.end)


def about_version(in_ledger: SubjectVersions, row: VersionRow) -> ColumnElement[bool]:
    """Build the condition for the decisions that led to a version, and for those on what became of it."""
    condition = decisions.c.registry_version == row.number
    # A registry reuses its numbers after a permanent delete.
    condition &= decisions.c.schema_id == row.schema_id
    if row.decision_id is not None:
        previous = max((other.decision_id or 0 for other in in_ledger.rows if other.id < row.id), default=0)
        condition |= decisions.c.id.between(previous + 1, row.decision_id)
    if row.state is VersionState.DELETED:  # The decision on a delete has no column for the versions that went.
        condition |= (decisions.c.kind == DecisionKind.DELETE) & (decisions.c.at >= row.created_at)
    return condition


def in_period(period: AuditPeriod) -> ColumnElement[bool]:
    """Build the condition for the decisions of a period, and for those on the versions that it brought."""
    row = tables.versions.c
    # A version's row is a moment older or younger than its decision, and midnight may lie between them.
    made_version = exists().where(
        row.subject == decisions.c.subject,
        row.decision_id == decisions.c.id,
        period.overlaps(row.created_at, row.created_at),
    )
    nearly = AuditPeriod(
        period.start - _SECONDS_FROM_DECISION_TO_VERSION, period.end + _SECONDS_FROM_DECISION_TO_VERSION
    )
    times = decisions.c.at, decisions.c.last_at
    return period.overlaps(*times) | (nearly.overlaps(*times) & made_version)


async def decisions_after(
    tx: Transaction, after_id: int, subject: str | None, wanted: ColumnElement[bool], limit: int
) -> tuple[list[DecisionRow], int | None]:
    """List the next wanted decisions, oldest first, with the id after which to go on, or None at the end.

    Only so many rows are searched, so the list may be empty before the end.
    """
    window = _ids_between(tx, subject, after_id, _MAX_ID).limit(_ROWS_SEARCHED_PER_PAGE).subquery()
    size, last_id = (await tx.execute(select(func.count(), func.max(window.c.id)))).one()
    searched = _ids_between(tx, subject, after_id, last_id or 0)
    query = select(decisions).where(decisions.c.id.in_(searched), wanted).order_by(decisions.c.id).limit(limit)
    rows = await in_report_thread(list, map(row_from_columns, (await tx.execute(query)).mappings().all()))
    if len(rows) == limit:
        return rows, rows[-1].id
    return rows, last_id if size == _ROWS_SEARCHED_PER_PAGE else None


def _ids_between(tx: Transaction, subject: str | None, after_id: int, last_id: int) -> Select[tuple[int]]:
    row = decisions.c
    by_id = select(row.id).where(row.id > after_id, row.id <= last_id).order_by(row.id)
    if subject is None:
        return by_id
    if tx.dialect.name == "sqlite":
        return by_id.where(row.subject == subject)
    # With `=`, PostgreSQL might walk the whole table by id. Comparing pairs keeps it to the index by subject.
    key = tuple_(row.subject, row.id)
    return select(row.id).where(key > (subject, after_id), key <= (subject, last_id)).order_by(row.subject, row.id)


def approvals_of_period(period: AuditPeriod) -> ColumnElement[bool]:
    """Build the condition for the approvals that were opened or ruled on, and for the denials that came before."""
    row, version = tables.approvals.c, tables.versions.c
    was_ruled_on = exists().where(rulings.c.approval_id == row.id, period.overlaps(rulings.c.at, rulings.c.at))
    got_version = exists().where(
        version.subject == row.subject, period.overlaps(version.created_at, version.created_at)
    )
    had_delete = exists().where(
        decisions.c.subject == row.subject,
        decisions.c.kind == DecisionKind.DELETE,
        period.overlaps(decisions.c.at, decisions.c.at),
    )
    is_earlier_denial = _was_denied_before(period.end) & (got_version | had_delete)
    return period.overlaps(row.created_at, row.created_at) | was_ruled_on | is_earlier_denial


def approvals_of_version(row: VersionRow) -> ColumnElement[bool]:
    """Build the condition for a version's own approval, and for the denials that came before it or its delete."""
    end = math.inf if row.state is VersionState.DELETED else row.created_at
    return (tables.approvals.c.id == row.approval_id) | _was_denied_before(end)


def _was_denied_before(end: float) -> ColumnElement[bool]:
    """Every approval of a denied request counts, because a later one may have lifted the denial."""
    row, denied = tables.approvals.c, tables.approvals.alias().c
    return exists().where(
        denied.subject == row.subject,
        denied.request == row.request,
        rulings.c.approval_id == denied.id,
        rulings.c.status == Status.DENIED,
        AuditPeriod(end=end).overlaps(rulings.c.at, rulings.c.at),
    )


async def approval_ids_after(
    tx: Transaction, after_id: str, subject: str | None, wanted: ColumnElement[bool], limit: int
) -> list[str]:
    row = tables.approvals.c
    query = select(row.id).where(row.id > after_id, wanted)
    if subject is not None:
        query = query.where(row.subject == subject)
    return list(await tx.scalars(query.order_by(row.id).limit(limit)))


async def stored_approvals(tx: Transaction, ids: Collection[str]) -> list[dict[str, Json]]:
    """Read the JSON of approvals with their consumers, and with the stored status even if their time has run out."""
    row = tables.approvals.c
    query = select(row.id, row.status, row.consumers).where(row.id.in_(ids)).order_by(row.id)
    found = []
    for approval_id, status, consumers in (await tx.execute(query)).all():
        if approval := await approvals.get(tx, approval_id):
            found.append(approval.to_dict() | {"status": status, "consumers": json.loads(consumers or "null")})
    return found


async def subjects_after(tx: Transaction, after: str, limit: int) -> list[str]:
    """List the subjects that have versions, certifications or imported consumers, in the database's own order."""
    parts = [
        select(table.c.subject).distinct().where(table.c.subject > after).order_by("subject").limit(limit).subquery()
        for table in (tables.versions, tables.certifications, tables.consumers)
    ]
    first, *others = map(select, parts)
    return list(await tx.scalars(first.union(*others).order_by("subject").limit(limit)))
