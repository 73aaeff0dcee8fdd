"""Sign-ins to the console. They are in the ledger so that every replica knows them, and signing out ends them."""

import hmac
import secrets
import time

from sqlalchemy import delete, insert, select

from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import sessions
from compatgate_proxy.ledger.tokens import hash_of

SECONDS = 12 * 3600


async def begin(tx: Transaction, name: str, token_hash: str) -> str:
    """Returns the browser's secret."""
    secret, now = secrets.token_urlsafe(32), time.time()
    await tx.execute(delete(sessions).where(sessions.c.expires_at < now))
    values = {"hash": hash_of(secret), "name": name, "seal": seal(secret, token_hash), "expires_at": now + SECONDS}
    await tx.execute(insert(sessions).values(values))
    return secret


async def find(tx: Transaction, secret: str) -> tuple[str, str] | None:
    """The token's name, and the seal that shows whether that is still the same token."""
    query = select(sessions).where(sessions.c.hash == hash_of(secret), sessions.c.expires_at > time.time())
    row = (await tx.execute(query)).first()
    return (row.name, row.seal) if row else None


async def end(tx: Transaction, secret: str) -> None:
    await tx.execute(delete(sessions).where(sessions.c.hash == hash_of(secret)))


def seal(secret: str, text: str) -> str:
    return hmac.new(secret.encode(errors="replace"), text.encode(), "sha256").hexdigest()
