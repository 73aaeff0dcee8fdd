"""Named admin tokens. Only a hash of each is stored. A token is 256 random bits, so a slow hash would add nothing."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256

from sqlalchemy import RowMapping, delete, insert, select

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import tokens


class Role(StrEnum):
    """What a token may do. Each role includes those before it, except that only an admin is also a reporter."""

    REPORTER = "reporter"
    """A monitor, which may post its reports and read nothing."""
    VIEWER = "viewer"
    EDITOR = "editor"
    APPROVER = "approver"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        if other is Role.REPORTER:
            return self in (Role.REPORTER, Role.ADMIN)
        return list(Role).index(self) >= list(Role).index(other)


@dataclass(frozen=True, slots=True)
class TokenHolder:
    """The person or program that a token was made for."""

    name: str
    role: Role
    principals: Sequence[str] = ()
    """The holder's principals at the registry. The holder cannot approve the requests of these principals."""
    teams: Sequence[str] = ()
    """The owners for whom the holder acts. A token without teams acts for all."""

    def teams_for(self, role: Role) -> frozenset[str] | None:
        """Return the teams for which the holder has this role, or None if that is every team."""
        if not self.role.includes(role):
            return frozenset()
        return frozenset(self.teams) or None

    def acts_for(self, team: str | None, role: Role) -> bool:
        """Tell whether the holder has this role for a team. What has no owner takes a holder without teams."""
        teams = self.teams_for(role)
        return teams is None or team in teams


def hash_of(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


async def create(tx: Transaction, holder: TokenHolder) -> str | None:
    """Make a token and return it, or return None if its name is taken. It cannot be read again later."""
    if await tx.scalar(select(tokens.c.name).where(tokens.c.name == holder.name)):
        return None
    token = f"cg_{secrets.token_urlsafe(32)}"
    await tx.execute(
        insert(tokens).values(
            hash=hash_of(token),
            name=holder.name,
            role=holder.role,
            principals=json.dumps(sorted(holder.principals)),
            teams=json.dumps(sorted(holder.teams)),
            created_at=clock.now(),
        )
    )
    return token


async def all_holders(tx: Transaction) -> list[TokenHolder]:
    rows = await tx.execute(select(tokens).order_by(tokens.c.name))
    return [_holder_from(row) for row in rows.mappings()]


async def find_holder(tx: Transaction, token_hash: str) -> TokenHolder | None:
    row = (await tx.execute(select(tokens).where(tokens.c.hash == token_hash))).mappings().first()
    return _holder_from(row) if row else None


async def find_hash(tx: Transaction, name: str) -> str | None:
    """Return the hash of the token that has this name."""
    token_hash: str | None = await tx.scalar(select(tokens.c.hash).where(tokens.c.name == name))
    return token_hash


async def revoke(tx: Transaction, name: str) -> bool:
    """Delete the token, and tell whether there was one."""
    deleted = await tx.execute(delete(tokens).where(tokens.c.name == name))
    return bool(deleted.rowcount)


def _holder_from(row: RowMapping) -> TokenHolder:
    principals, teams = json.loads(row["principals"]), json.loads(row["teams"] or "[]")
    return TokenHolder(row["name"], Role(row["role"]), tuple(principals), tuple(teams))
