"""Readers that nobody told us about: clients that fetch schemas by id, and Kafka's consumer groups."""

import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select

from compatgate_proxy.clock import timestamp
from compatgate_proxy.ledger import consumers
from compatgate_proxy.ledger.database import Transaction, upsert
from compatgate_proxy.ledger.tables import fetches, topic_groups
from compatgate_rules.evidence import FETCHES, KAFKA, Consumer, Origin

_MOST_FETCHES = 100_000
_MOST_TOLD = 200


class Fetch(NamedTuple):
    schema_id: int
    context: str
    """Empty if the request named none, so that the registry may have looked in any."""
    reader: str


async def note_fetches(tx: Transaction, seen: Iterable[Fetch]) -> None:
    statement, now = upsert(tx)(fetches), time.time()
    statement = statement.on_conflict_do_update(index_elements=Fetch._fields, set_={"last_at": now})
    # In order, so that two replicas cannot deadlock.
    await tx.execute(statement, [each._asdict() | {"last_at": now} for each in sorted(seen)])


async def forget(tx: Transaction, before: float) -> None:
    """Also the groups, once nothing lists them any more."""
    if (await consumers.imported_at(tx, "", KAFKA)).get(KAFKA, before) < before:
        await tx.execute(delete(topic_groups))
    newest = select(fetches.c.last_at).order_by(fetches.c.last_at.desc())
    cut = await tx.scalar(newest.offset(_MOST_FETCHES).limit(1))
    await tx.execute(delete(fetches).where(fetches.c.last_at <= max(before, cut or 0)))


async def fetchers(tx: Transaction, schema_ids: Collection[int], context: str) -> list[Consumer]:
    """The most recent ones."""
    last = func.max(fetches.c.last_at)
    query = select(fetches.c.reader, last).group_by(fetches.c.reader).order_by(last.desc()).limit(_MOST_TOLD)
    query = query.where(fetches.c.schema_id.in_(schema_ids), fetches.c.context.in_(("", context)))
    return [_observed(name, FETCHES, at) for name, at in await tx.execute(query)]


async def replace_groups(tx: Transaction, found: Iterable[tuple[str, str]]) -> None:
    """`found` pairs a topic with a group."""
    await consumers.note_import(tx, KAFKA, KAFKA, "the gate")
    await tx.execute(delete(topic_groups))
    if rows := [{"topic": topic, "name": name} for topic, name in found]:
        await tx.execute(insert(topic_groups), rows)


async def groups(tx: Transaction, topic: str, at: float) -> list[Consumer]:
    query = select(topic_groups.c.name).where(topic_groups.c.topic == topic).order_by(topic_groups.c.name)
    return [_observed(name, KAFKA, at) for name in await tx.scalars(query.limit(_MOST_TOLD))]


def _observed(name: str, source: str, at: float) -> Consumer:
    return Consumer(name, origin=Origin.OBSERVED, source=source, seen=timestamp(at))
