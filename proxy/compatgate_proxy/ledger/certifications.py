"""Stores each consumer's latest test result for each schema."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, insert, select

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import certifications
from compatgate_rules.evidence import Certification

_OF_SUBJECT = select(certifications).filter_by(subject=bindparam("subject")).order_by(certifications.c.at)


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredCertification:
    """A consumer's latest test result for the schema with this fingerprint."""

    consumer: str
    fingerprint: str
    passed: bool
    at: str


async def store(tx: Transaction, subject: str, certification: Certification, fingerprints: Collection[str]) -> None:
    """Store a result in place of the consumer's earlier ones under any of the schema's `fingerprints`.

    A result that stayed under an older fingerprint would count again once its successor was replaced.
    """
    earlier = delete(certifications).filter_by(subject=subject, consumer=certification.consumer)
    await tx.execute(earlier.where(certifications.c.fingerprint.in_(fingerprints)))
    await tx.execute(
        insert(certifications).values(
            subject=subject,
            consumer=certification.consumer,
            fingerprint=certification.fingerprint,
            terms=certification.terms,
            passed=certification.passed,
            at=clock.now(),
        )
    )


async def of_subject(tx: Transaction, subject: str) -> tuple[Certification, ...]:
    """Read a subject's certifications, oldest first."""
    rows = await tx.execute(_OF_SUBJECT, {"subject": subject})
    return tuple(Certification(row.consumer, row.fingerprint, row.terms, row.passed) for row in rows)


async def with_times(tx: Transaction, subject: str) -> list[StoredCertification]:
    return [
        StoredCertification(
            consumer=row.consumer, fingerprint=row.fingerprint, passed=row.passed, at=clock.timestamp(row.at)
        )
        for row in await tx.execute(_OF_SUBJECT, {"subject": subject})
    ]
