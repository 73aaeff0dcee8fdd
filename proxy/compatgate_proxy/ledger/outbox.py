"""The transactional outbox: CloudEvents that wait to be published.

An event is written in the same transaction as the change that it reports, so no event is lost.
"""

import json
import uuid
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select, update

from compatgate_proxy import clock
from compatgate_proxy.ledger import notifications
from compatgate_proxy.ledger.database import Transaction, sinks_of
from compatgate_proxy.ledger.tables import outbox
from compatgate_rules.text.jsontext import Json

KAFKA = "kafka"
WEBHOOK = "webhook"
_MAX_EVENT_BYTES = 500_000  # This is half of a Kafka broker's default limit.
_MAX_TRUNCATED_ITEMS = 20
_MAX_TRUNCATED_LENGTH = 1000


class Event(NamedTuple):
    """A row of the outbox. Its `body` is the CloudEvent as JSON."""

    id: int
    subject: str
    body: str
    attempts: int


async def add(tx: Transaction, event_type: str, data: dict[str, Json], *, alerts_owner: bool = False) -> None:
    """Queue an event for every sink. The webhook gets only the events that alert a subject's owner."""
    await notifications.note_event(tx, event_type, data)
    sinks = [sink for sink in sinks_of(tx) if sink != notifications.OCCASIONS and (sink != WEBHOOK or alerts_owner)]
    if not sinks:
        return
    envelope = {
        "specversion": "1.0",
        "id": str(uuid.uuid4()),
        "source": "compatgate",
        "type": f"io.compatgate.{event_type}",
        "subject": data["subject"],
        "time": clock.timestamp(clock.now()),
        "datacontenttype": "application/json",
    }
    body = json.dumps({**envelope, "data": data})
    if len(body) > _MAX_EVENT_BYTES:
        body = json.dumps({**envelope, "data": {**_truncate(data), "truncated": True}})
    rows = [{"sink": sink, "subject": data["subject"], "body": body, "attempts": 0, "next_at": 0} for sink in sinks]
    await tx.execute(insert(outbox), rows)


async def due_events(tx: Transaction, sink: str, limit: int) -> list[Event]:
    """Return the events to send now. Only a subject's oldest event can be due, which keeps its events in order."""
    oldest_ids = select(func.min(outbox.c.id)).where(outbox.c.sink == sink).group_by(outbox.c.subject)
    query = (
        select(outbox.c.id, outbox.c.subject, outbox.c.body, outbox.c.attempts)
        .where(outbox.c.id.in_(oldest_ids), outbox.c.next_at <= clock.now())
        .order_by(outbox.c.next_at, outbox.c.id)
        .limit(limit)
    )
    return [Event(*row) for row in await tx.execute(query)]


async def remove(tx: Transaction, events: Sequence[Event]) -> None:
    await tx.execute(delete(outbox).where(outbox.c.id.in_([event.id for event in events])))


async def postpone(tx: Transaction, event: Event, seconds: float) -> None:
    values = {"attempts": event.attempts + 1, "next_at": clock.now() + seconds}
    await tx.execute(update(outbox).where(outbox.c.id == event.id).values(values))


async def count_waiting(tx: Transaction, sink: str) -> int:
    return await tx.scalar(select(func.count()).where(outbox.c.sink == sink)) or 0


def _truncate(value: Json) -> Json:
    """Shrink an event's data by dropping example records and shortening long lists and strings."""
    match value:
        case dict():
            return {key: _truncate(member) for key, member in value.items() if key != "example"}
        case list():
            return [_truncate(item) for item in value[:_MAX_TRUNCATED_ITEMS]]
        case str():
            return value[:_MAX_TRUNCATED_LENGTH]
    return value
