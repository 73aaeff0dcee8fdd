"""Stores imported consumers. An import replaces its whole source, so a consumer that it no longer lists is gone."""

import json

from sqlalchemy import bindparam, delete, func, insert, select

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction, upsert
from compatgate_proxy.ledger.tables import consumers, coverage, sources
from compatgate_rules.consumers.imports import ConsumerImport, ImportedSource
from compatgate_rules.evidence import Confidence, Consumer, Origin
from compatgate_rules.versions import Pin

_IMPORT_TIMES = select(sources.c.name, sources.c.imported_at).where(
    sources.c.name.in_(select(coverage.c.source).where(coverage.c.subject == bindparam("subject")))
    | (sources.c.name == bindparam("global_source"))
)
_CONSUMERS_OF_SUBJECT = (
    select(consumers, sources.c.imported_at)
    .join(sources, sources.c.name == consumers.c.source)
    .where(consumers.c.subject == bindparam("subject"))
    .order_by(consumers.c.id)
)


async def replace_source(tx: Transaction, source: ConsumerImport, imported_by: str) -> int | None:
    """Store an import. Return how many consumers its source had before, or None if the source is new."""
    existed = await tx.scalar(select(sources.c.name).where(sources.c.name == source.name))
    # This write comes first, because the lock on its row makes two imports of one source take turns.
    await record_import(tx, source.name, source.kind, imported_by)
    replaced = await _delete_contents(tx, source.name)
    subjects = sorted({*source.subjects, *(subject for subject, _ in source.consumers)})
    if subjects:
        await tx.execute(insert(coverage), [{"source": source.name, "subject": subject} for subject in subjects])
    rows = [
        {
            "source": source.name,
            "subject": subject,
            "name": consumer.id,
            "owner": consumer.owner,
            "reads": None if consumer.reads is None else json.dumps(consumer.reads),
            "confidence": consumer.confidence,
            "pin": consumer.pin.text if consumer.pin else None,
            "via": consumer.via,
        }
        for subject, consumer in source.consumers
    ]
    if rows:
        await tx.execute(insert(consumers), rows)
    return replaced if existed else None


async def record_import(tx: Transaction, name: str, kind: str, imported_by: str) -> None:
    """Note that a source was imported just now."""
    values = {"kind": kind, "imported_at": clock.now(), "imported_by": imported_by}
    statement = upsert(tx)(sources).values(name=name, **values)
    await tx.execute(statement.on_conflict_do_update(index_elements=["name"], set_=values))


async def remove_source(tx: Transaction, name: str) -> bool:
    """Delete a source with its consumers, and tell whether it existed."""
    deleted = await tx.execute(delete(sources).where(sources.c.name == name))
    await _delete_contents(tx, name)
    return bool(deleted.rowcount)


async def list_sources(tx: Transaction) -> list[ImportedSource]:
    counts = await tx.execute(select(consumers.c.source, func.count()).group_by(consumers.c.source))
    consumer_counts = dict(counts.all())
    subjects_by_source: dict[str, list[str]] = {}
    for row in await tx.execute(select(coverage).order_by(coverage.c.subject)):
        subjects_by_source.setdefault(row.source, []).append(row.subject)
    return [
        ImportedSource(
            name=row.name,
            kind=row.kind,
            imported_at=clock.timestamp(row.imported_at),
            imported_by=row.imported_by,
            subjects=tuple(subjects_by_source.get(row.name, ())),
            consumers=consumer_counts.get(row.name, 0),
        )
        for row in await tx.execute(select(sources).order_by(sources.c.name))
    ]


async def imported_at(tx: Transaction, subject: str, global_source: str) -> dict[str, float]:
    """Read when each source that covers a subject was imported. The `global_source` covers every subject."""
    return dict((await tx.execute(_IMPORT_TIMES, {"subject": subject, "global_source": global_source})).all())


async def of_subject(tx: Transaction, subject: str) -> list[Consumer]:
    """Read a subject's imported consumers, in the order in which they were stored."""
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
            seen=clock.timestamp(row.imported_at),
        )
        for row in await tx.execute(_CONSUMERS_OF_SUBJECT, {"subject": subject})
    ]


async def named_teams(tx: Transaction) -> set[str]:
    """List the owners that the imports name."""
    return {row.owner for row in await tx.execute(select(consumers.c.owner).distinct()) if row.owner}


async def _delete_contents(tx: Transaction, name: str) -> int:
    """Delete a source's subjects and consumers, and count the consumers."""
    await tx.execute(delete(coverage).where(coverage.c.source == name))
    return (await tx.execute(delete(consumers).where(consumers.c.source == name))).rowcount
