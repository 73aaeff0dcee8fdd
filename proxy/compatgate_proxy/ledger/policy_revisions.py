"""Every policy that a gate has put in force. A revision is added once, and is never changed or deleted."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction, upsert
from compatgate_proxy.ledger.tables import policy_revisions


class NewRevision(NamedTuple):
    """A revision that the ledger may not have yet."""

    id: str
    files: Mapping[str, str]
    loaded_at: float


@dataclass(frozen=True, slots=True, kw_only=True)
class PolicyRevisionSummary:
    id: str
    first_seen: str


@dataclass(frozen=True, slots=True, kw_only=True)
class PolicyRevision:
    """A policy, with the text of each of its files by name. The built-in policy has no files."""

    id: str
    first_seen: str
    files: dict[str, str]


async def store(tx: Transaction, revision: NewRevision) -> None:
    """Add the revision, unless a restart or another replica has added it before."""
    values = {"id": revision.id, "files": json.dumps(dict(revision.files)), "first_seen": revision.loaded_at}
    await tx.execute(upsert(tx)(policy_revisions).values(values).on_conflict_do_nothing())


async def find(tx: Transaction, revision_id: str) -> PolicyRevision | None:
    row = (await tx.execute(select(policy_revisions).filter_by(id=revision_id))).first()
    if row is None:
        return None
    return PolicyRevision(id=row.id, first_seen=clock.timestamp(row.first_seen), files=json.loads(row.files))


async def summaries(tx: Transaction) -> list[PolicyRevisionSummary]:
    """List every revision without its files, oldest first."""
    rows = await tx.execute(select(policy_revisions.c.first_seen, policy_revisions.c.id))
    return [PolicyRevisionSummary(id=id_, first_seen=clock.timestamp(seen)) for seen, id_ in sorted(map(tuple, rows))]
