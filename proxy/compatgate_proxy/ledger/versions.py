"""The ledger's version rows, which give each registry version its semantic version.

This module defines the rows and reads them. `version_states` adds them and changes their state.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from enum import StrEnum
from typing import Any

from sqlalchemy import bindparam, exists, select, update

from compatgate_proxy import clock
from compatgate_proxy.errors import Unavailable
from compatgate_proxy.ledger.database import Transaction, upsert
from compatgate_proxy.ledger.tables import facts, subjects, versions
from compatgate_rules.evidence import Deprecation, Presence
from compatgate_rules.versions import highest

_COLUMN_NAMES = versions.c.keys()
_FIRST_SWEEP = "census"
"""The name under which ledgers store the time of the first sweep."""
_NOT_COUNTED = -1
"""What `subjects.predating` holds for a subject that is older than the gate, until a sweep has read its versions."""


class VersionState(StrEnum):
    PENDING = "pending"
    """The registration has been forwarded, and the registry does not show it yet. Such a row is an intent."""
    LIVE = "live"
    DELETED = "deleted"
    """The version was deleted through the gate."""
    MISSING = "missing"
    """The version left the registry without the gate's knowledge. It is live again if it comes back."""


class VersionOrigin(StrEnum):
    GATE = "gate"
    """The version was registered through the gate."""
    HISTORY = "history"
    """The version was in the registry before the gate was."""
    BYPASS = "bypass"
    """The version was written to the registry directly, although the gate was there."""


@dataclass(frozen=True, slots=True, kw_only=True)
class VersionRow:
    id: int = 0
    subject: str
    state: VersionState
    origin: VersionOrigin
    number: int
    """The registry's version number. For an intent, it is the lowest number that the registry can give."""
    digest: str
    """The digest of the stored content. For an intent, it is the fingerprint of the schema that was sent."""
    schema_id: int | None = None
    """The registry's id. An intent has one only after the registry has acknowledged the registration."""
    semver: str | None
    bump: str
    is_baseline: bool = False
    """Whether this is a break that was approved, or that `mode: alert` admitted. Later checks start from it."""
    deprecations: tuple[Deprecation, ...] = ()
    request: str | None = None
    """The digest of the registration, by which a repeat of it is recognised."""
    decision_id: int | None = None
    approval_id: str | None = None
    created_at: float = field(default_factory=clock.now)
    unsettled_until: float = 0
    """Until this time, a registry that disagrees with the row is taken to be lagging."""
    found_after_restore: bool = False
    """Whether the version may have passed the gate after the backup from which the ledger was restored."""


@dataclass(frozen=True, slots=True)
class SubjectVersions:
    """All that the ledger holds of one subject's versions, at one moment."""

    subject: str
    rows: tuple[VersionRow, ...]
    """The rows in the order in which they were added."""
    revision: int
    """A counter of the subject's changes. It is 0 until the gate first writes a row for the subject."""
    predating: int | None
    """The last version number that was there before the gate. It is None if every version may have been."""
    loaded_at: float = field(default_factory=clock.now, compare=False)
    """Only a deadline before this time has passed for certain, for a registry that is read after the rows."""

    @property
    def highest(self) -> str | None:
        """The highest semantic version ever issued, also to versions that have been deleted since."""
        issued = (row for row in self.rows if row.state is not VersionState.PENDING or row.schema_id is not None)
        return highest(*(row.semver for row in issued))

    def in_state(self, state: VersionState) -> list[VersionRow]:
        return [row for row in self.rows if row.state is state]


IS_UNCHANGED = (versions.c.id == bindparam("row_id")) & (versions.c.state == bindparam("read_state"))
"""The condition that selects a row only while it is in the state in which it was read."""

# The statements of a registration are built once, because building one takes longer than running it.
_SUBJECT_WITH_ROWS = (
    select(subjects.c.revision, subjects.c.predating, versions)
    .outerjoin_from(subjects, versions, versions.c.subject == subjects.c.name)
    .where(subjects.c.name == bindparam("subject"))
    .order_by(versions.c.id)
)
_NEXT_REVISION = (
    update(subjects)
    .where(subjects.c.name == bindparam("subject"), subjects.c.revision == bindparam("loaded_revision"))
    .values(revision=subjects.c.revision + 1)
)


async def load(tx: Transaction, subject: str) -> SubjectVersions:
    joined = (await tx.execute(_SUBJECT_WITH_ROWS, {"subject": subject})).all()
    if not joined:  # Nor are there version rows then, because `claim_revision` adds the subject before its first.
        return SubjectVersions(subject, (), revision=0, predating=0 if await _has_swept(tx) else None)
    revision, predating, *_ = joined[0]
    rows = tuple(_from_values(values[2:]) for values in joined if values.id is not None)
    return SubjectVersions(subject, rows, revision, None if predating == _NOT_COUNTED else predating)


async def claim_revision(tx: Transaction, in_ledger: SubjectVersions) -> None:
    """Move the subject to its next revision, or fail if it has changed since `in_ledger` was loaded.

    This keeps two replicas apart even if one of them has lost its lock.
    """
    if in_ledger.revision == 0:
        new_subject = upsert(tx)(subjects).values(name=in_ledger.subject, predating=0, revision=0)
        await tx.execute(new_subject.on_conflict_do_nothing())
    claim = await tx.execute(_NEXT_REVISION, {"subject": in_ledger.subject, "loaded_revision": in_ledger.revision})
    if not claim.rowcount:
        raise Unavailable("another replica changed this subject at the same time")


async def set_deprecations(tx: Transaction, row: VersionRow, deprecations: Sequence[Deprecation]) -> None:
    statement = update(versions).where(IS_UNCHANGED).values(deprecations=_deprecations_to_json(deprecations))
    await tx.execute(statement, identity_of(row))


async def deprecations_in_force(tx: Transaction) -> Iterator[tuple[str, tuple[Deprecation, ...]]]:
    """Read the deprecations of every subject's latest live version. They are decoded as the result is iterated."""
    later = versions.alias()
    is_later = (later.c.subject == versions.c.subject) & (later.c.number > versions.c.number)
    query = select(versions.c.subject, versions.c.deprecations).where(
        versions.c.state == VersionState.LIVE,
        versions.c.deprecations.is_not(None),
        ~exists().where(is_later, later.c.state == VersionState.LIVE),
    )
    return ((subject, _deprecations_from_json(text)) for subject, text in (await tx.execute(query)).all())


async def latest_semvers(tx: Transaction, names: Sequence[str]) -> dict[str, str | None]:
    """Read the semantic version of the latest live version of each named subject."""
    query = (
        select(versions.c.subject, versions.c.semver)
        .where(versions.c.subject.in_(names), versions.c.state == VersionState.LIVE)
        .order_by(versions.c.number)
    )
    return dict((await tx.execute(query)).all())


async def live_rows(tx: Transaction, names: Sequence[str]) -> dict[str, list[VersionRow]]:
    """Read the live versions of each named subject, oldest first."""
    query = select(versions).where(versions.c.subject.in_(names), versions.c.state == VersionState.LIVE)
    rows: dict[str, list[VersionRow]] = {name: [] for name in names}
    for values in await tx.execute(query.order_by(versions.c.subject, versions.c.number)):
        rows[values.subject].append(_from_values(values))
    return rows


async def subjects_with_intents(tx: Transaction) -> list[str]:
    return list(await tx.scalars(select(versions.c.subject).where(versions.c.state == VersionState.PENDING).distinct()))


async def subjects_with_versions(tx: Transaction) -> list[str]:
    """List the subjects that the registry should have: those with a live row, or with versions that have no row yet."""
    rows = exists().where(versions.c.subject == subjects.c.name)
    has_versions = rows.where(versions.c.state == VersionState.LIVE) | ((subjects.c.predating > 0) & ~rows)
    return list(await tx.scalars(select(subjects.c.name).where(has_versions)))


async def lower_predating(tx: Transaction, subject: str, number: int) -> bool:
    """Note that of the versions from before the gate, only those up to `number` are left. Tell whether that is news."""
    is_higher = (subjects.c.name == subject) & (subjects.c.predating > number)
    return bool((await tx.execute(update(subjects).where(is_higher).values(predating=number))).rowcount)


async def note_first_sweep(tx: Transaction, names: Sequence[str]) -> None:
    """Note that these subjects, and no others, are older than the gate. This does nothing after the first sweep."""
    if await _has_swept(tx):
        return
    if names:
        rows = [{"name": name, "predating": _NOT_COUNTED, "revision": 0} for name in names]
        await tx.execute(upsert(tx)(subjects).on_conflict_do_nothing(), rows)
    await tx.execute(upsert(tx)(facts).values(name=_FIRST_SWEEP, value=str(clock.now())).on_conflict_do_nothing())


async def note_predating(tx: Transaction, subject: str, number: int) -> None:
    """Note that the versions up to `number` were there before the gate, unless they have been counted already."""
    is_not_counted = (subjects.c.name == subject) & (subjects.c.predating == _NOT_COUNTED)
    await tx.execute(update(subjects).where(is_not_counted).values(predating=number))


def identity_of(row: VersionRow) -> dict[str, object]:
    """Return the parameters of `IS_UNCHANGED` for a row."""
    return {"row_id": row.id, "read_state": row.state}


def to_columns(row: VersionRow) -> dict[str, object]:
    """Return the values with which to insert the row. The database chooses its id."""
    columns = {column.name: getattr(row, column.name) for column in fields(row) if column.name != "id"}
    return columns | {"deprecations": _deprecations_to_json(row.deprecations)}


def _from_values(values: Sequence[Any]) -> VersionRow:
    """Decode a row from the values of all the table's columns."""
    columns = dict(zip(_COLUMN_NAMES, values, strict=True))
    columns["state"] = VersionState(columns["state"])
    columns["origin"] = VersionOrigin(columns["origin"])
    columns["deprecations"] = _deprecations_from_json(columns["deprecations"])
    return VersionRow(**columns)


async def _has_swept(tx: Transaction) -> bool:
    return await tx.scalar(select(facts.c.name).where(facts.c.name == _FIRST_SWEEP)) is not None


def _deprecations_to_json(deprecations: Sequence[Deprecation]) -> str | None:
    if not deprecations:
        return None
    return json.dumps([deprecation._asdict() for deprecation in deprecations], default=date.isoformat)


def _deprecations_from_json(text: str | None) -> tuple[Deprecation, ...]:
    if not text:
        return ()
    return tuple(
        Deprecation(
            path=stored["path"],
            since=_optional_date(stored["since"]),
            remove_after=_optional_date(stored["remove_after"]),
            replaced_by=stored["replaced_by"],
            receipt=stored["receipt"],
            presence=Presence(stored["presence"]),
        )
        for stored in json.loads(text)
    )


def _optional_date(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None
