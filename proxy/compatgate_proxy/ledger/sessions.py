"""Sign-ins to the console. They are in the ledger so that every replica knows them, and signing out ends them."""

import hmac
import secrets
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import sessions
from compatgate_proxy.ledger.tokens import hash_of

LIFETIME_SECONDS = 12 * 3600


class ConsoleSession(NamedTuple):
    name: str
    seal: str
    """The session's voucher, signed with its secret."""
    person: str | None
    """What the identity provider said of someone who signed in there, as JSON."""

    def was_opened_by(self, voucher: str, secret: str) -> bool:
        return hmac.compare_digest(sign(secret, voucher), self.seal)


async def begin(tx: Transaction, name: str, voucher: str, person: str | None = None) -> str:
    """Start a session, and return the secret for the browser's cookie. Expired sessions are deleted on the way.

    `voucher` is the hash of the token, or names the identity provider. The session ends when that changes.
    """
    secret = secrets.token_urlsafe(32)
    now = clock.now()
    await tx.execute(delete(sessions).where(sessions.c.expires_at < now))
    await tx.execute(
        insert(sessions).values(
            hash=hash_of(secret),
            name=name,
            seal=sign(secret, voucher),
            person=person,
            expires_at=now + LIFETIME_SECONDS,
        )
    )
    return secret


async def find(tx: Transaction, secret: str) -> ConsoleSession | None:
    query = select(sessions).where(sessions.c.hash == hash_of(secret), sessions.c.expires_at > clock.now())
    row = (await tx.execute(query)).first()
    return ConsoleSession(row.name, row.seal, row.person) if row else None


async def end(tx: Transaction, secret: str) -> None:
    await tx.execute(delete(sessions).where(sessions.c.hash == hash_of(secret)))


def sign(secret: str, text: str) -> str:
    return hmac.new(secret.encode(errors="replace"), text.encode(), "sha256").hexdigest()
