"""Which subjects have a version, as far as the ledger knows."""

from collections.abc import Iterable

from sqlalchemy import exists, select, union

from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import subjects, versions
from compatgate_proxy.ledger.versions import VersionState


async def among(tx: Transaction, names: Iterable[str]) -> set[str]:
    """Select the subjects that have a live version, or that predate the gate and have not been numbered yet."""
    wanted = set(names)
    # Adding the empty text keeps SQLite from the index by state, with which it would read every live version.
    is_live = versions.c.state.concat("") == VersionState.LIVE
    numbered = select(versions.c.subject).where(versions.c.subject.in_(wanted), is_live)
    predating = select(subjects.c.name).where(
        subjects.c.name.in_(wanted), subjects.c.predating != 0, ~exists().where(versions.c.subject == subjects.c.name)
    )
    return set(await tx.scalars(union(numbered, predating)))
