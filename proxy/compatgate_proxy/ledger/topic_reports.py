"""What monitors last reported of each topic. A topic is stored under its `<topic>-value` subject, with the context."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, select, update

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction, upsert
from compatgate_proxy.ledger.tables import monitored_topics, topic_summaries

_MAX_MONITORS_OF_TOPIC = 100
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


async def lock_topics(tx: Transaction, subjects: Collection[str], max_topics: int) -> dict[str, StoredEpisodes]:
    """Make other replicas' reports of these topics wait. A new topic for which there is no room is left out.

    Rows are added before any is locked, and both in order of name, so that two reports cannot wait for each other.
    """
    row = monitored_topics.c
    known = (await tx.execute(select(row.subject).where(row.subject.in_(subjects)))).scalars()
    if new := sorted(set(subjects).difference(known)):
        room = max(max_topics - (await tx.scalar(select(func.count()).select_from(monitored_topics)) or 0), 0)
        if rows := [{"subject": subject, "episodes": "{}", "at": clock.now()} for subject in new[:room]]:
            await tx.execute(upsert(tx)(monitored_topics).on_conflict_do_nothing(), rows)
    query = select(monitored_topics).where(row.subject.in_(subjects)).order_by(row.subject).with_for_update()
    return {topic.subject: StoredEpisodes(json.loads(topic.episodes), topic.at) for topic in await tx.execute(query)}


async def store_episodes(tx: Transaction, by_subject: Mapping[str, StoredEpisodes]) -> None:
    rows = [
        {"locked": subject, "episodes": json.dumps(episodes.quiet_seconds), "at": episodes.at}
        for subject, episodes in by_subject.items()
    ]
    if rows:
        await tx.execute(update(monitored_topics).where(monitored_topics.c.subject == bindparam("locked")), rows)


async def store_summaries(tx: Transaction, summaries: Sequence[StoredSummary]) -> list[str]:
    """Replace one monitor's summaries of locked topics, and list their subjects. Repeats and older ones are skipped."""
    if not summaries:
        return []
    row = topic_summaries.c
    is_replaced = (row.monitor == summaries[0].monitor) & row.subject.in_([summary.subject for summary in summaries])
    sequences = dict((await tx.execute(select(row.subject, row.sequence).where(is_replaced))).all())
    newer = [summary for summary in summaries if summary.sequence > sequences.get(summary.subject, -1)]
    if newer:
        statement = upsert(tx)(topic_summaries)
        replacing = {name: statement.excluded[name] for name in ("sequence", "reported_by", "at", "summary")}
        statement = statement.on_conflict_do_update(index_elements=[row.subject, row.monitor], set_=replacing)
        await tx.execute(statement, [summary._asdict() for summary in newer])
    if added := [{"grown": summary.subject} for summary in newer if summary.subject not in sequences]:
        of_topic = row.subject == bindparam("grown")
        surplus = select(row.monitor).where(of_topic).order_by(row.at.desc()).offset(_MAX_MONITORS_OF_TOPIC)
        await tx.execute(delete(topic_summaries).where(of_topic, row.monitor.in_(surplus)), added)
    return [summary.subject for summary in newer]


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
