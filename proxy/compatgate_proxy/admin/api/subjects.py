"""A subject's versions."""

from typing import Literal

from typing_extensions import TypedDict

from compatgate_proxy.admin.api import shapes
from compatgate_proxy.admin.api.operations import Context, OfSubject, Page, operation, paged
from compatgate_proxy.ledger import versions
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.log import timestamp
from compatgate_rules.jsontext import Json


class Version(TypedDict):
    version: str | None
    registry_version: int | None
    bump: shapes.Bump
    schema_id: int | None
    state: versions.State
    origin: Literal["gate", "history", "bypass"]
    baseline: bool
    decision_id: int | None
    at: str


@operation("GET", "/subjects/{subject}/versions", Role.VIEWER, Page[Version])
async def list_versions(context: Context, given: OfSubject) -> Json:
    """Every number ever issued, oldest first."""
    async with context.services.ledger.read() as tx:
        book = await versions.book(tx, given.subject)
    items = [
        {
            "version": row.semver,
            "registry_version": None if row.state == versions.State.PENDING else row.number,
            "baseline": row.is_baseline,
            "at": timestamp(row.created_at),
            **{key: getattr(row, key) for key in ("bump", "schema_id", "state", "origin", "decision_id")},
        }
        for row in book.rows
    ]
    return paged(items)
