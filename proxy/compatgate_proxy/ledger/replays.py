"""The replays of records that were attached to approvals. One is added, and is never changed or deleted."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import insert, select

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import replays
from compatgate_proxy.monitor_reports import ReplayResult
from compatgate_rules.text.jsontext import Json

_IDS_PER_QUERY = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class AttachedReplay:
    """What the holder of a token says that a replay found. The gate has not read the records."""

    reported_by: str
    at: float
    result: ReplayResult

    def to_dict(self) -> dict[str, Json]:
        return {"reported_by": self.reported_by, "at": clock.timestamp(self.at), "result": self.result.model_dump()}


async def append(tx: Transaction, approval_id: str, replay: AttachedReplay) -> None:
    values = {"reported_by": replay.reported_by, "at": replay.at, "result": replay.result.model_dump_json()}
    await tx.execute(insert(replays).values(approval_id=approval_id, **values))


async def of_approvals(tx: Transaction, approval_ids: Collection[str]) -> dict[str, list[AttachedReplay]]:
    """List the replays on each of these approvals, oldest first."""
    by_approval: dict[str, list[AttachedReplay]] = {approval_id: [] for approval_id in approval_ids}
    ids = list(by_approval)
    for start in range(0, len(ids), _IDS_PER_QUERY):
        query = select(replays).where(replays.c.approval_id.in_(ids[start : start + _IDS_PER_QUERY]))
        for row in await tx.execute(query.order_by(replays.c.approval_id, replays.c.id)):
            result = ReplayResult.model_validate_json(row.result)
            by_approval[row.approval_id].append(AttachedReplay(reported_by=row.reported_by, at=row.at, result=result))
    return by_approval
