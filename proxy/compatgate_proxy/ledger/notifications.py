"""The outbox's two queues for notifications, and the record of what each team has been told.

An *occasion* is something that teams may have to hear of. It is queued in the transaction of the change itself. It
later becomes one *message* for each address of each team, so that every address is tried and retried by itself.
"""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select, update

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction, sinks_of, upsert
from compatgate_proxy.ledger.tables import notified, outbox
from compatgate_rules.checking.admitted_breaks import AdmittedBreak
from compatgate_rules.text.jsontext import Json

OCCASIONS = "notifications"
MESSAGES = "notification-messages"
"""The `subject` column of these rows holds the key of an address, which keeps its messages in order."""
MAX_MESSAGES_PER_ADDRESS = 200


class Occasion(NamedTuple):
    id: int
    subject: str
    kind: str
    """`approval`, `version`, `deprecation` or `records`."""
    data: dict[str, Json]


async def note_event(tx: Transaction, event_type: str, data: Mapping[str, Json]) -> None:
    """Queue an event as an occasion, if it can be one."""
    if event_type == "approval" and data["status"] in ("pending", "approved", "denied"):
        await _add_occasion(tx, data["subject"], "approval", data)
    elif event_type == "decision" and data["kind"] == "deprecate":
        await _add_occasion(tx, data["subject"], "deprecation", {})


async def note_version(
    tx: Transaction, subject: str, decision_id: int, admitted_break: AdmittedBreak | None, *, deprecates: bool
) -> None:
    """Queue a new version as an occasion, if it is one. Nobody is told unless its decision turns out committed."""
    if admitted_break or deprecates:
        details = admitted_break.to_dict() if admitted_break else None
        await _add_occasion(tx, subject, "version", {"decision": decision_id, "break": details})


async def note_record_problems(tx: Transaction, subject: str, data: Mapping[str, Json]) -> None:
    """Queue the problems that a monitor has begun to report for a topic."""
    await _add_occasion(tx, subject, "records", data)


async def _add_occasion(tx: Transaction, subject: str, kind: str, data: Mapping[str, Json]) -> None:
    if OCCASIONS in sinks_of(tx):
        await _add(tx, OCCASIONS, subject, json.dumps({"kind": kind, "data": data}))


async def due_occasions(tx: Transaction, limit: int) -> list[Occasion]:
    query = select(outbox).where(outbox.c.sink == OCCASIONS, outbox.c.next_at <= clock.now())
    rows = await tx.execute(query.order_by(outbox.c.id).limit(limit))
    return [Occasion(row.id, row.subject, **json.loads(row.body)) for row in rows]


async def take_for(tx: Transaction, row_id: int, seconds: float) -> bool:
    """Keep a row from being due for a while. Return False if it is not due, because another replica has taken it."""
    now = clock.now()
    statement = update(outbox).where(outbox.c.id == row_id, outbox.c.next_at <= now).values(next_at=now + seconds)
    return bool((await tx.execute(statement)).rowcount)


async def remove(tx: Transaction, row_id: int) -> None:
    await tx.execute(delete(outbox).where(outbox.c.id == row_id))


async def add_message(tx: Transaction, address_key: str, body: str) -> int:
    """Queue a message for an address, and return how many of its oldest messages were dropped to make room."""
    await _add(tx, MESSAGES, address_key, body)
    of_address = select(outbox.c.id).where(outbox.c.sink == MESSAGES, outbox.c.subject == address_key)
    surplus = of_address.order_by(outbox.c.id.desc()).offset(MAX_MESSAGES_PER_ADDRESS)
    return (await tx.execute(delete(outbox).where(outbox.c.id.in_(surplus)))).rowcount


async def count_messages(tx: Transaction) -> dict[str, int]:
    """Count the waiting messages by the key of their address."""
    query = select(outbox.c.subject, func.count()).where(outbox.c.sink == MESSAGES).group_by(outbox.c.subject)
    return dict((await tx.execute(query)).all())


async def _add(tx: Transaction, sink: str, subject: str, body: str) -> None:
    await tx.execute(insert(outbox), {"sink": sink, "subject": subject, "body": body, "attempts": 0, "next_at": 0})


async def remember(tx: Transaction, fact: object, until: float) -> bool:
    """Remember a fact, which is any JSON value, until that time. Return False if it is remembered already."""
    statement = upsert(tx)(notified).values(key=_key_of(fact), until=until)
    statement = statement.on_conflict_do_update(
        index_elements=[notified.c.key], set_={"until": until}, where=notified.c.until <= clock.now()
    )
    return await tx.scalar(statement.returning(notified.c.key)) is not None


async def is_remembered(tx: Transaction, fact: object) -> bool:
    query = select(notified.c.key).where(notified.c.key == _key_of(fact), notified.c.until > clock.now())
    return await tx.scalar(query) is not None


async def forget_expired(tx: Transaction) -> None:
    await tx.execute(delete(notified).where(notified.c.until <= clock.now()))


def _key_of(fact: object) -> str:
    return sha256(json.dumps(fact, default=str).encode()).hexdigest()
