"""What monitors last reported of each topic. A topic is stored under its `<topic>-value` subject, with the context."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import delete, func, select, update

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction, upsert
from compatgate_proxy.ledger.tables import monitored_topics, topic_summaries

MAX_MONITORS_OF_TOPIC = 100
_KEPT_SECONDS = 7 * 86_400
_FORGOTTEN_PER_BATCH = 200


class StoredSummary(NamedTuple):
    subject: str
    monitor: str
    sequence: int
    reported_by: str
    at: float
    summary: str
    """A `TopicSummary` as JSON. It is written and parsed outside the transaction."""


class StoredEpisodes(NamedTuple):
    quiet_seconds: Mapping[str, float]
    """For each problem of which the owner has been told, how long monitors have been reporting without it."""
    at: float
    """When the topic was last reported."""


async def lock_topic(tx: Transaction, subject: str, max_topics: int) -> StoredEpisodes | None:
    """Make other replicas' reports of the topic wait for this transaction. Return None if there is no room for it."""
    row = monitored_topics.c
    query = select(row.episodes, row.at).where(row.subject == subject).with_for_update()
    stored = (await tx.execute(query)).first()
    if stored is None:
        if (await tx.scalar(select(func.count()).select_from(monitored_topics)) or 0) >= max_topics:
            return None
        new_topic = upsert(tx)(monitored_topics).values(subject=subject, episodes="{}", at=clock.now())
        await tx.execute(new_topic.on_conflict_do_nothing())
        stored = (await tx.execute(query)).one()
    return StoredEpisodes(json.loads(stored.episodes), stored.at)


async def store_episodes(tx: Transaction, subject: str, episodes: StoredEpisodes) -> None:
    values = {"episodes": json.dumps(episodes.quiet_seconds), "at": episodes.at}
    await tx.execute(update(monitored_topics).where(monitored_topics.c.subject == subject).values(values))


async def store_summary(tx: Transaction, stored: StoredSummary) -> bool:
    """Replace the monitor's summary of a locked topic. Return False if this or a later one is stored already."""
    row = topic_summaries.c
    statement = upsert(tx)(topic_summaries).values(stored._asdict())
    statement = statement.on_conflict_do_update(
        index_elements=[row.subject, row.monitor], set_=stored._asdict(), where=row.sequence < stored.sequence
    )
    if await tx.scalar(statement.returning(row.monitor)) is None:
        return False
    of_topic = row.subject == stored.subject
    surplus = select(row.monitor).where(of_topic).order_by(row.at.desc()).offset(MAX_MONITORS_OF_TOPIC)
    await tx.execute(delete(topic_summaries).where(of_topic, row.monitor.in_(surplus)))
    return True


async def summaries_of(tx: Transaction, subject: str) -> list[StoredSummary]:
    """List the last summary from each monitor, newest first."""
    query = select(topic_summaries).where(topic_summaries.c.subject == subject).order_by(topic_summaries.c.at.desc())
    return [StoredSummary(**columns) for columns in (await tx.execute(query)).mappings()]


async def forget_old(tx: Transaction) -> int:
    """Delete a batch of the summaries and topics that are a week old, and return how many there were."""
    before, forgotten = clock.now() - _KEPT_SECONDS, 0
    for table in (monitored_topics, topic_summaries):
        batch = select(table.c.subject).where(table.c.at < before).limit(_FORGOTTEN_PER_BATCH)
        forgotten += (await tx.execute(delete(table).where(table.c.subject.in_(batch), table.c.at < before))).rowcount
    return forgotten
