"""Counts decisions for the console's overview. Repeats count once, or a retrying producer would dominate the counts."""

from collections import Counter
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, func, select

from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.decisions import DecisionKind, Outcome
from compatgate_proxy.ledger.tables import IS_REFUSAL, decisions
from compatgate_proxy.ledger.write_results import CONDITIONS, WriteResult

_PARTS = [(result, condition) for result, conditions in CONDITIONS.items() for condition in conditions]
_IN_INTERVAL = (decisions.c.last_at >= bindparam("start")) & (decisions.c.last_at < bindparam("end"))
# Each count is a few ranges of an index. GROUP BY would sort the whole period first.
_COUNT_INTERVAL = select(
    *(select(func.count()).where(condition, _IN_INTERVAL).scalar_subquery() for _, condition in _PARTS)
)


class Objections(NamedTuple):
    """How often the policy objected to writes of one subject, or by one rule."""

    name: str | None
    """None stands for the writes that were stopped without a finding, such as invalid schemas."""
    stopped: int
    let_through: int


async def over_time(tx: Transaction, start: float, step: float, steps: int) -> Counter[tuple[int, WriteResult]]:
    """Count the writes since `start`, by the index of their interval of `step` seconds and by what happened."""
    counts: Counter[tuple[int, WriteResult]] = Counter()
    for index in range(steps):
        interval = {"start": start + index * step, "end": start + (index + 1) * step}
        for (result, _), count in zip(_PARTS, (await tx.execute(_COUNT_INTERVAL, interval)).one(), strict=True):
            counts[index, result] += count
    return counts


async def most_objections(
    tx: Transaction, by: Literal["subject", "rule"], start: float, limit: int
) -> list[Objections]:
    """Count the objections since `start`, by `subject` or by the `rule` of their worst finding."""
    row = decisions.c
    stopped = func.count().filter(row.outcome == Outcome.STOPPED)
    let_through = func.count().filter(
        row.outcome == Outcome.COMMITTED, row.decision != "unjudged", row.kind != DecisionKind.CERTIFY
    )
    counts = (
        select(row[by].label("name"), stopped.label("stopped"), let_through.label("let_through"))
        # Adding 0 keeps the database from the index by time, with which it would read every row of the period.
        .where(IS_REFUSAL, row.last_at + 0 >= start)
        .group_by(row[by])
        .subquery()
    )
    total = counts.c.stopped + counts.c.let_through
    query = select(counts).where(total > 0).order_by(total.desc(), counts.c.name.nulls_last()).limit(limit)
    return [Objections(*values) for values in await tx.execute(query)]
