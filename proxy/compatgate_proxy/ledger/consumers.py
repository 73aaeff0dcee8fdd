"""Imported consumers. A source is replaced whole, so that a reader who has moved off is gone with it."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select

from compatgate_proxy.clock import timestamp
from compatgate_proxy.ledger.database import Transaction, upsert
from compatgate_proxy.ledger.tables import consumers, coverage, sources
from compatgate_rules.evidence import Confidence, Consumer, Origin
from compatgate_rules.versions import Pin


class Import(NamedTuple):
    name: str
    kind: str
    imported_at: float
    imported_by: str
    subjects: list[str]
    consumers: int


async def replace(
    tx: Transaction, name: str, kind: str, by: str, subjects: Iterable[str], found: Sequence[tuple[str, Consumer]]
) -> int | None:
    """`found` pairs each consumer with its subject. Returns how many the source had, if it was there."""
    existed = await tx.scalar(select(sources.c.name).where(sources.c.name == name))
    await note_import(tx, name, kind, by)  # first: the row's lock makes two imports of one source take turns
    before = await _clear(tx, name)
    covered = sorted({*subjects, *(subject for subject, _ in found)})
    if covered:
        await tx.execute(insert(coverage), [{"source": name, "subject": subject} for subject in covered])
    rows = [
        {
            "source": name,
            "subject": subject,
            "name": each.id,
            "owner": each.owner,
            "reads": None if each.reads is None else json.dumps(each.reads),
            "confidence": each.confidence,
            "pin": each.pin and each.pin.text,
            "via": each.via,
        }
        for subject, each in found
    ]
    if rows:
        await tx.execute(insert(consumers), rows)
    return before if existed else None


async def note_import(tx: Transaction, name: str, kind: str, by: str) -> None:
    values = {"kind": kind, "imported_at": time.time(), "imported_by": by}
    statement = upsert(tx)(sources).values(name=name, **values)
    await tx.execute(statement.on_conflict_do_update(index_elements=["name"], set_=values))


async def remove(tx: Transaction, name: str) -> bool:
    existed = (await tx.execute(delete(sources).where(sources.c.name == name))).rowcount
    await _clear(tx, name)
    return bool(existed)


async def imports(tx: Transaction) -> list[Import]:
    counts = dict((await tx.execute(select(consumers.c.source, func.count()).group_by(consumers.c.source))).all())
    covered: dict[str, list[str]] = {}
    for row in await tx.execute(select(coverage).order_by(coverage.c.subject)):
        covered.setdefault(row.source, []).append(row.subject)
    return [
        Import(row.name, row.kind, row.imported_at, row.imported_by, covered.get(row.name, []), counts.get(row.name, 0))
        for row in await tx.execute(select(sources).order_by(sources.c.name))
    ]


async def imported_at(tx: Transaction, subject: str, *everywhere: str) -> dict[str, float]:
    """Of the sources that cover a subject, and of the named ones, which cover all."""
    covering = sources.c.name.in_(select(coverage.c.source).where(coverage.c.subject == subject))
    query = select(sources.c.name, sources.c.imported_at).where(covering | sources.c.name.in_(everywhere))
    return dict((await tx.execute(query)).all())


async def of(tx: Transaction, subject: str) -> list[Consumer]:
    query = select(consumers, sources.c.imported_at).join(sources, sources.c.name == consumers.c.source)
    return [
        Consumer(
            id=row.name,
            owner=row.owner,
            pin=Pin.of(row.pin) if row.pin else None,
            reads=None if row.reads is None else tuple(json.loads(row.reads)),
            via=row.via,
            confidence=Confidence(row.confidence),
            origin=Origin.IMPORTED,
            source=row.source,
            seen=timestamp(row.imported_at),
        )
        for row in await tx.execute(query.where(consumers.c.subject == subject).order_by(consumers.c.id))
    ]


async def _clear(tx: Transaction, name: str) -> int:
    await tx.execute(delete(coverage).where(coverage.c.source == name))
    return (await tx.execute(delete(consumers).where(consumers.c.source == name))).rowcount
