"""Each consumer's latest test result for each schema."""

import time

from sqlalchemy import delete, insert, select

from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import certifications
from compatgate_rules.evidence import Certification


async def store(tx: Transaction, subject: str, result: Certification) -> None:
    same = {"subject": subject, "consumer": result.consumer, "fingerprint": result.fingerprint}
    await tx.execute(delete(certifications).filter_by(**same))
    await tx.execute(insert(certifications).values(**same, terms=result.terms, passed=result.passed, at=time.time()))


async def of(tx: Transaction, subject: str) -> tuple[Certification, ...]:
    """Oldest first."""
    query = select(*(certifications.c[name] for name in Certification._fields)).order_by(certifications.c.at)
    return tuple(Certification(*row) for row in await tx.execute(query.where(certifications.c.subject == subject)))
