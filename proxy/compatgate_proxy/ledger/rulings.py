"""What each approver said about an approval. A ruling is added, and is never changed or deleted."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import insert, select

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.decisions import storable
from compatgate_proxy.ledger.tables import rulings
from compatgate_rules.text.jsontext import Json

_IDS_PER_QUERY = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class Ruling:
    status: str
    """`approved` or `denied`."""
    decided_by: str
    teams: Sequence[str]
    """The teams that it speaks for. With none, it was given by someone who may decide for every team."""
    reason: str
    at: float

    def to_dict(self) -> dict[str, Json]:
        return {
            "status": self.status,
            "decided_by": self.decided_by,
            "teams": list(self.teams),
            "reason": self.reason,
            "at": clock.timestamp(self.at),
        }


async def append(tx: Transaction, approval_id: str, ruling: Ruling) -> None:
    await tx.execute(
        insert(rulings).values(
            approval_id=approval_id,
            status=ruling.status,
            decided_by=ruling.decided_by,
            teams=json.dumps(sorted(ruling.teams)),
            reason=storable(ruling.reason),
            at=ruling.at,
        )
    )


async def of_approvals(tx: Transaction, approval_ids: Collection[str]) -> dict[str, list[Ruling]]:
    """List the rulings on each of these approvals, oldest first."""
    by_approval: dict[str, list[Ruling]] = {approval_id: [] for approval_id in approval_ids}
    ids = list(by_approval)
    for start in range(0, len(ids), _IDS_PER_QUERY):
        query = select(rulings).where(rulings.c.approval_id.in_(ids[start : start + _IDS_PER_QUERY]))
        for row in await tx.execute(query.order_by(rulings.c.approval_id, rulings.c.id)):
            by_approval[row.approval_id].append(
                Ruling(
                    status=row.status,
                    decided_by=row.decided_by,
                    teams=json.loads(row.teams),
                    reason=row.reason,
                    at=row.at,
                )
            )
    return by_approval
