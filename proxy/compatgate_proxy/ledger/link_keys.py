"""The keys in links that open one decision or approval. Their secret is in the ledger, so all replicas agree."""

import secrets

from sqlalchemy import select

from compatgate_proxy.ledger.database import Transaction, upsert
from compatgate_proxy.ledger.sessions import sign
from compatgate_proxy.ledger.tables import decisions, facts

_SECRET = "link_secret"
_KEY_LENGTH = 32


async def find_secret(tx: Transaction) -> str | None:
    secret: str | None = await tx.scalar(select(facts.c.value).where(facts.c.name == _SECRET))
    return secret


async def find_or_make_secret(tx: Transaction) -> str:
    while (secret := await find_secret(tx)) is None:
        # If two replicas make one at the same time, both go on with the one that was stored.
        statement = upsert(tx)(facts).values(name=_SECRET, value=secrets.token_urlsafe(32))
        await tx.execute(statement.on_conflict_do_nothing())
    return secret


async def decision_key(tx: Transaction, secret: str, decision_id: int) -> str | None:
    """Return None if there is no such decision. The key covers its time, because a restored ledger reuses ids."""
    at = await tx.scalar(select(decisions.c.at).where(decisions.c.id == decision_id))
    return None if at is None else sign(secret, f"decision {decision_id} {at:.3f}")[:_KEY_LENGTH]


def approval_key(secret: str, approval_id: str) -> str:
    return sign(secret, f"approval {approval_id}")[:_KEY_LENGTH]
