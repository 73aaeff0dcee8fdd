"""The ledger's decision rows: what the gate decided about each write, and what came of it.

A decision is published as an event when it gets an outcome other than `PENDING`.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, RowMapping, bindparam, delete, insert, select, update

from compatgate_proxy import clock
from compatgate_proxy.ledger import outbox, policy_revisions
from compatgate_proxy.ledger.database import Transaction, sinks_of, upsert
from compatgate_proxy.ledger.policy_revisions import NewRevision
from compatgate_proxy.ledger.tables import decisions, facts
from compatgate_rules import Verdict
from compatgate_rules.checking.alerts import Alert
from compatgate_rules.text.jsontext import Json

_DEDUP_SECONDS = 3600
"""A repeat shares the row of an equal decision that was last seen within this time."""
_FORGET_BATCH = 200
_FORGOTTEN_UNTIL = "decisions-forgotten-until"

_INSERT = insert(decisions).returning(decisions)
_CONCLUDE_UNLESS_DONE = (
    update(decisions)
    .where(decisions.c.id == bindparam("row_id"), decisions.c.outcome != bindparam("new_outcome"))
    .values(outcome=bindparam("new_outcome"))
    .returning(decisions)
)


class DecisionKind(StrEnum):
    """What a decision is about."""

    REGISTER = "register"
    BYPASS = "bypass"
    """A version that reached the registry without passing the gate."""
    ALTERED = "altered"
    """A version that the registry stored with another meaning than the one that was judged."""
    LOST = "lost"
    """A version that the registry once had and no longer has, although no delete passed the gate."""
    DELETE = "delete"
    CONFIG = "config"
    MODE = "mode"
    WRITE = "write"
    """Any other write to the registry."""
    DEPRECATE = "deprecate"
    CERTIFY = "certify"


class Outcome(StrEnum):
    PENDING = "pending"
    """The write may be forwarded. Whether the registry committed it is not known yet."""
    COMMITTED = "committed"
    UNCHANGED = "unchanged"
    """The registry turned out to hold the schema already."""
    STOPPED = "stopped"
    """The write was not forwarded."""
    REGISTRY_REFUSED = "registry_refused"
    FAILED = "failed"
    """The write did not reach the registry, or the registry never showed it."""
    UNKNOWN = "unknown"
    """A write that has no intent was forwarded, and the answer was a server error or did not come."""


MAY_HAVE_CHANGED_REGISTRY = (Outcome.PENDING, Outcome.COMMITTED, Outcome.UNKNOWN)


class DecidingPolicy(NamedTuple):
    """The revision of the policy under which a decision is made."""

    revision: str
    unstored: NewRevision | None = None
    """The revision itself, if the ledger may lack it. It is stored with the decision, so a crash cannot part them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    """A decision to record. Only `service.decisions` builds these."""

    subject: str
    kind: DecisionKind
    decision: str
    """`allow`, `warn`, `hold`, `reject` or `unjudged`."""
    enforced: bool
    outcome: Outcome
    message: str
    policy: DecidingPolicy
    principal: str | None = None
    owner: str | None = None
    approval_id: str | None = None
    registry_version: int | None = None
    schema_id: int | None = None
    verdict: Verdict | None = None
    alert: Alert | None = None
    """What `mode: alert` tells the owner if the version is stored. It is kept in the verdict's column."""
    dedup_key: str | None = None
    """Repeats with an equal key, under one revision of the policy, share a row. The key's column is called `fold`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DecisionRow:
    """A decision as it is read back from the ledger."""

    id: int
    subject: str
    kind: str
    decision: str
    enforced: bool
    outcome: Outcome
    principal: str | None
    owner: str | None
    approval_id: str | None
    registry_version: int | None
    schema_id: int | None
    message: str
    verdict: Json
    """The verdict's JSON as the release that made it wrote it, or None."""
    alert: Json = None
    """The alert's JSON, if there is one and the version was stored."""
    at: float
    last_at: float
    count: int
    """How many equal decisions share the row."""
    policy_revision: str | None
    """It is None for a decision of release 0.1.0, which did not record it."""

    def to_dict(self) -> dict[str, Json]:
        """Return the JSON of the admin API and of events, in which the verdict's keys are at the top level."""
        return {
            **(self.verdict or {}),
            "id": self.id,
            "subject": self.subject,
            "kind": self.kind,
            "decision": self.decision,
            "enforced": self.enforced,
            "outcome": self.outcome.value,
            "principal": self.principal,
            "owner": self.owner,
            "approval_id": self.approval_id,
            "registry_version": self.registry_version,
            "schema_id": self.schema_id,
            "message": self.message,
            "at": clock.timestamp(self.at),
            "last_at": clock.timestamp(self.last_at),
            "count": self.count,
            "policy_revision": self.policy_revision,
            **({"alert": self.alert} if self.alert else {}),
        }


async def record(tx: Transaction, decision: Decision, times: int = 1) -> int:
    """Store a decision that was made `times` times, or count it on the row of an equal one. Return the row's id."""
    now = clock.now()
    revision, unstored_revision = decision.policy
    if decision.dedup_key and (shared_id := await _count_repeat(tx, decision.dedup_key, revision, times)) is not None:
        return shared_id
    if unstored_revision:
        await policy_revisions.store(tx, unstored_revision)
    verdict = decision.verdict
    values = {
        "at": now,
        "last_at": now,
        "repeats": times,
        "fold": decision.dedup_key,
        "subject": decision.subject,
        "kind": decision.kind,
        "decision": decision.decision,
        "enforced": decision.enforced,
        "outcome": decision.outcome,
        "principal": decision.principal,
        "owner": decision.owner,
        "approval_id": decision.approval_id,
        "registry_version": decision.registry_version,
        "schema_id": decision.schema_id,
        "message": storable(decision.message),
        "verdict": _verdict_column(decision),
        "rule": verdict.findings[0].rule if verdict and verdict.findings else None,
        "policy_revision": revision,
    }
    columns = (await tx.execute(_INSERT, values)).mappings().one()
    if decision.outcome is not Outcome.PENDING:
        await _publish(tx, columns)
    return int(columns["id"])


async def store_alert(tx: Transaction, decision_id: int, decision: Decision) -> None:
    """Add the alert to a pending decision, so that whoever concludes it publishes the alert, even after a crash."""
    await tx.execute(update(decisions).where(decisions.c.id == decision_id).values(verdict=_verdict_column(decision)))


async def conclude(tx: Transaction, decision_id: int | None, outcome: Outcome, message: str | None = None) -> None:
    """Give a pending decision its outcome, and with `message` a new message."""
    columns = {} if message is None else {"message": storable(message)}
    await _conclude_one(tx, decision_id, outcome, columns)


async def conclude_stored(
    tx: Transaction, decision_id: int | None, outcome: Outcome, schema_id: int, registry_version: int | None
) -> None:
    """Conclude a registration whose schema the registry holds. Its version number may not be known yet."""
    columns: dict[str, object] = {"schema_id": schema_id}
    if registry_version is not None:
        columns["registry_version"] = registry_version
    await _conclude_one(tx, decision_id, outcome, columns)


async def conclude_refused(tx: Transaction, decision_id: int, dedup_key: str, message: str) -> None:
    """Conclude a registration that the registry refused, or merge it into the row of an equal refusal.

    A producer repeats what the registry refuses as often as what the gate rejects, so these repeats share a row too.
    """
    this_row = decisions.c.id == decision_id
    revision = await tx.scalar(select(decisions.c.policy_revision).where(this_row))
    if await _count_repeat(tx, dedup_key, revision) is not None:
        await tx.execute(delete(decisions).where(this_row))
    else:
        await _conclude_pending(
            tx, this_row, outcome=Outcome.REGISTRY_REFUSED, fold=dedup_key, message=storable(message)
        )


async def conclude_interrupted(tx: Transaction, before: float) -> None:
    """Conclude as unknown the writes from before that time that a crash left pending.

    Registrations are left out, because the registry can show what became of those.
    """
    interrupted = (decisions.c.kind != DecisionKind.REGISTER) & (decisions.c.at < before)
    await _conclude_pending(tx, interrupted, outcome=Outcome.UNKNOWN)


async def forget(tx: Transaction, before: float) -> int:
    """Delete a batch of the decisions that were last seen before that time, and return how many went."""
    expired = select(decisions.c.id).where(decisions.c.last_at < before, decisions.c.outcome != Outcome.PENDING)
    statement = delete(decisions).where(decisions.c.id.in_(expired.limit(_FORGET_BATCH)))
    times = (await tx.scalars(statement.returning(decisions.c.last_at))).all()
    if times:
        note = upsert(tx)(facts).values(name=_FORGOTTEN_UNTIL, value=clock.timestamp(max(times)))
        later = note.excluded.value
        await tx.execute(
            note.on_conflict_do_update(index_elements=["name"], set_={"value": later}, where=facts.c.value < later)
        )
    return len(times)


async def forgotten_until(tx: Transaction) -> str | None:
    """Return the timestamp of the last attempt among all the decisions that `forget` has deleted."""
    timestamp: str | None = await tx.scalar(select(facts.c.value).filter_by(name=_FORGOTTEN_UNTIL))
    return timestamp


async def find(tx: Transaction, decision_id: int) -> DecisionRow | None:
    columns = (await tx.execute(select(decisions).where(decisions.c.id == decision_id))).mappings().first()
    return row_from_columns(columns) if columns else None


def storable(text: str) -> str:
    """Escape what PostgreSQL cannot store: NUL, and half a surrogate pair."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


async def _count_repeat(tx: Transaction, dedup_key: str, revision: str | None, times: int = 1) -> int | None:
    """Count repeats on the recent row with this key and policy, and return its id, or None if there is no such row."""
    now = clock.now()
    is_recent_repeat = (decisions.c.fold == dedup_key) & (decisions.c.last_at > now - _DEDUP_SECONDS)
    is_recent_repeat &= decisions.c.policy_revision == revision
    statement = update(decisions).where(is_recent_repeat).values(last_at=now, repeats=decisions.c.repeats + times)
    shared_id: int | None = await tx.scalar(statement.returning(decisions.c.id))
    return shared_id


async def _conclude_one(
    tx: Transaction, decision_id: int | None, outcome: Outcome, columns: Mapping[str, object]
) -> None:
    if outcome is not Outcome.COMMITTED:
        await _conclude_pending(tx, decisions.c.id == decision_id, outcome=outcome, **columns)
        return
    # A commit overturns any other outcome, because the registry may show a write long after the gate gave up on it.
    result = await tx.execute(_CONCLUDE_UNLESS_DONE, {"row_id": decision_id, "new_outcome": outcome, **columns})
    if concluded := result.mappings().first():
        await _publish(tx, concluded)
    else:
        # The commit has been published before. Only the details that were unknown then are added.
        await tx.execute(update(decisions).where(decisions.c.id == decision_id).values(outcome=outcome, **columns))


async def _conclude_pending(tx: Transaction, condition: ColumnElement[bool], **columns: object) -> bool:
    """Update and publish the pending decisions that meet the condition, and tell whether there were any."""
    statement = update(decisions).where(condition, decisions.c.outcome == Outcome.PENDING).values(columns)
    concluded = (await tx.execute(statement.returning(decisions))).mappings().all()
    for row in concluded:
        await _publish(tx, row)
    return bool(concluded)


async def _publish(tx: Transaction, columns: RowMapping) -> None:
    if not sinks_of(tx):
        return
    row = row_from_columns(columns)
    was_stopped = row.enforced and row.outcome in (Outcome.STOPPED, Outcome.REGISTRY_REFUSED)
    await outbox.add(tx, "decision", row.to_dict(), alerts_owner=was_stopped or row.alert is not None)


def _verdict_column(decision: Decision) -> str | None:
    if decision.verdict is None:
        return None
    return json.dumps(decision.verdict.to_dict() | ({"alert": decision.alert.to_dict()} if decision.alert else {}))


def row_from_columns(columns: RowMapping) -> DecisionRow:
    verdict = json.loads(columns["verdict"] or "null")
    alert = verdict.pop("alert", None) if verdict else None
    return DecisionRow(
        id=columns["id"],
        subject=columns["subject"],
        kind=columns["kind"],
        decision=columns["decision"],
        enforced=columns["enforced"],
        outcome=Outcome(columns["outcome"]),
        principal=columns["principal"],
        owner=columns["owner"],
        approval_id=columns["approval_id"],
        registry_version=columns["registry_version"],
        schema_id=columns["schema_id"],
        message=columns["message"],
        verdict=verdict,
        alert=alert if columns["outcome"] == Outcome.COMMITTED else None,
        at=columns["at"],
        last_at=columns["last_at"],
        count=columns["repeats"],
        policy_revision=columns["policy_revision"],
    )


class RegistryChange(NamedTuple):
    decision_id: int
    subject: str
    kind: str
    outcome: str
    registry_version: int | None


async def registry_changes(tx: Transaction, kinds: Collection[DecisionKind], since: float) -> set[RegistryChange]:
    """List the recent changes of these kinds that the registry has carried out, or may have."""
    row = decisions.c
    query = select(row.id, row.subject, row.kind, row.outcome, row.registry_version).where(
        # Adding the empty text keeps the database from the indexes by kind and by outcome, which hold every old row.
        row.last_at >= since,
        row.kind.concat("").in_(kinds),
        row.outcome.concat("").in_(MAY_HAVE_CHANGED_REGISTRY),
    )
    return {RegistryChange(*values) for values in await tx.execute(query)}
