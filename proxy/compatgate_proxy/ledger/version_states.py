"""The life of a version row. Every row is created, changes its state and is removed through this module.

These invariants hold for the rows of a subject:

1. A row is written as `PENDING` before its registration is forwarded, so a crash cannot lose a version's number.
   Such a row is called an intent.
2. A semantic version is issued once the registry has acknowledged or shown the version. From then on it never
   changes and is never issued again, which is why only an intent can be removed.
3. A row is `LIVE` only after the registry has shown that content under that version number.
4. `DELETED` is final. If the same content is registered again, it gets a new row and a new semantic version.
5. A transition applies only if the stored row is still in the state in which the caller read it. When two replicas
   race, the loser changes nothing.

Callers hold the subject's lock. Whoever adds a row also calls `versions.claim_revision` in the same transaction.
"""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy import delete, insert, update

from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import versions
from compatgate_proxy.ledger.versions import IS_UNCHANGED, VersionRow, VersionState, identity_of, to_columns

_INSERT = insert(versions).returning(versions.c.id)
_UPDATE = update(versions).where(IS_UNCHANGED)
_DELETE = delete(versions).where(IS_UNCHANGED)


class VersionEvent(Enum):
    FORWARDING = auto()
    """The gate is about to forward a registration."""
    ACKNOWLEDGED = auto()
    """The registry has answered with an id, but the node that the gate reads does not show the version yet."""
    RETRY_FAILED = auto()
    """A repeated registration made no version, but the attempt before it may still commit."""
    CONFIRMED = auto()
    """The registry shows the version that an intent announced."""
    WITHDRAWN = auto()
    """The registration did not make a new version."""
    DISCOVERED = auto()
    """The registry shows a version for which there is no intent."""
    NUMBERED = auto()
    """A version that was stored while the gate could not read its format gets its semantic version."""
    VANISHED = auto()
    """The registry does not show a version that it once acknowledged or showed."""
    REAPPEARED = auto()
    """The registry shows a missing version again, as it may after a restore."""
    DELETED = auto()
    """The registry has carried out a delete that went through the gate."""


TRANSITIONS: dict[tuple[VersionState | None, VersionEvent], VersionState | None] = {
    (None, VersionEvent.FORWARDING): VersionState.PENDING,
    (None, VersionEvent.DISCOVERED): VersionState.LIVE,
    (VersionState.PENDING, VersionEvent.ACKNOWLEDGED): VersionState.PENDING,
    (VersionState.PENDING, VersionEvent.RETRY_FAILED): VersionState.PENDING,
    (VersionState.PENDING, VersionEvent.CONFIRMED): VersionState.LIVE,
    (VersionState.PENDING, VersionEvent.WITHDRAWN): None,
    (VersionState.PENDING, VersionEvent.VANISHED): VersionState.MISSING,
    (VersionState.LIVE, VersionEvent.NUMBERED): VersionState.LIVE,
    (VersionState.LIVE, VersionEvent.VANISHED): VersionState.MISSING,
    (VersionState.LIVE, VersionEvent.DELETED): VersionState.DELETED,
    (VersionState.MISSING, VersionEvent.REAPPEARED): VersionState.LIVE,
}
"""The state to which each event leads. None stands for no row, and a pair that is not listed is a bug."""


class IllegalTransition(Exception):
    """An event was applied to a row whose state does not allow it."""


class VersionIdentity(NamedTuple):
    """What the registry has stored for an intent."""

    number: int
    digest: str
    schema_id: int


async def add_intent(tx: Transaction, intent: VersionRow) -> VersionRow:
    """Store the intent, and return it with its id."""
    return await _insert(tx, intent, VersionEvent.FORWARDING)


async def add_discovered(tx: Transaction, row: VersionRow) -> None:
    await _insert(tx, row, VersionEvent.DISCOVERED)


async def mark_acknowledged(tx: Transaction, intent: VersionRow, schema_id: int, unsettled_until: float) -> bool:
    """Note the id that the registry answered with. Return False if the row is no longer an intent."""
    return await _apply(tx, intent, VersionEvent.ACKNOWLEDGED, schema_id=schema_id, unsettled_until=unsettled_until)


async def keep_for_earlier_attempt(tx: Transaction, intent: VersionRow, unsettled_until: float) -> None:
    """Keep the intent of a failed retry for as long as the attempt before it may still commit."""
    await _apply(tx, intent, VersionEvent.RETRY_FAILED, unsettled_until=unsettled_until)


async def confirm(tx: Transaction, intent: VersionRow, stored: VersionIdentity, unsettled_until: float) -> bool:
    """Make the intent a live version. Return False if the row is no longer an intent."""
    return await _apply(
        tx,
        intent,
        VersionEvent.CONFIRMED,
        number=stored.number,
        digest=stored.digest,
        schema_id=stored.schema_id,
        unsettled_until=unsettled_until,
    )


async def withdraw(tx: Transaction, intent: VersionRow) -> None:
    """Remove an intent that made no version. Its semantic version was never issued, and is free again."""
    await _apply(tx, intent, VersionEvent.WITHDRAWN)


async def store_semver(tx: Transaction, row: VersionRow) -> None:
    """Store the semantic version of a live row that had none, with what was worked out together with it."""
    columns = to_columns(row)
    numbering = {name: columns[name] for name in ("semver", "bump", "is_baseline", "deprecations")}
    await _apply(tx, replace(row, state=VersionState.LIVE), VersionEvent.NUMBERED, **numbering)


async def mark_missing(tx: Transaction, row: VersionRow) -> None:
    await _apply(tx, row, VersionEvent.VANISHED)


async def mark_reappeared(tx: Transaction, row: VersionRow) -> None:
    await _apply(tx, row, VersionEvent.REAPPEARED)


async def mark_deleted(tx: Transaction, row: VersionRow, unsettled_until: float) -> None:
    await _apply(tx, row, VersionEvent.DELETED, unsettled_until=unsettled_until)


async def _insert(tx: Transaction, row: VersionRow, event: VersionEvent) -> VersionRow:
    if row.state is not _state_after(None, event):
        raise IllegalTransition(f"{event.name} cannot create a {row.state} row.")
    result = await tx.execute(_INSERT, to_columns(row))
    return replace(row, id=int(result.scalar_one()))


async def _apply(tx: Transaction, row: VersionRow, event: VersionEvent, **columns: object) -> bool:
    """Make the transition, and tell whether the stored row was still in the state that `row` shows."""
    new_state = _state_after(row.state, event)
    if new_state is None:
        result = await tx.execute(_DELETE, identity_of(row))
    else:
        result = await tx.execute(_UPDATE, {**identity_of(row), "state": new_state, **columns})
    return bool(result.rowcount)


def _state_after(state: VersionState | None, event: VersionEvent) -> VersionState | None:
    try:
        return TRANSITIONS[state, event]
    except KeyError:
        raise IllegalTransition(f"{event.name} cannot happen to a row in the state {state}.") from None
