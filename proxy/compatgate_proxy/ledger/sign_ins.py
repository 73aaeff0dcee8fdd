"""What must outlast a sign-in, which may begin on one replica and end on another.

Each text is kept under the hash of a secret that only the browser has.
"""

from sqlalchemy import ColumnElement, delete, func, insert, select

from compatgate_proxy import clock
from compatgate_proxy.ledger.database import Transaction
from compatgate_proxy.ledger.tables import sign_ins
from compatgate_proxy.ledger.tokens import hash_of


async def keep(tx: Transaction, secret: str, text: str, seconds: float) -> None:
    """Keep a text for some time. Expired texts are deleted on the way."""
    await forget_expired(tx)
    await tx.execute(insert(sign_ins).values(hash=hash_of(secret), request=text, expires_at=clock.now() + seconds))


async def forget_expired(tx: Transaction) -> None:
    await tx.execute(delete(sign_ins).where(sign_ins.c.expires_at < clock.now()))


async def take(tx: Transaction, secret: str) -> str | None:
    """Return a text and delete it in one statement, so that only one of several requests gets it."""
    text: str | None = await tx.scalar(delete(sign_ins).where(_is_kept_under(secret)).returning(sign_ins.c.request))
    return text


async def kept_characters(tx: Transaction) -> int:
    query = select(func.sum(func.length(sign_ins.c.request))).where(sign_ins.c.expires_at > clock.now())
    return int(await tx.scalar(query) or 0)


def _is_kept_under(secret: str) -> ColumnElement[bool]:
    return (sign_ins.c.hash == hash_of(secret)) & (sign_ins.c.expires_at > clock.now())
