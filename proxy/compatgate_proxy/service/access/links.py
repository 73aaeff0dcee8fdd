"""The links that producers are given. Each lets whoever has it read one decision or approval without signing in."""

import hmac
from typing import NamedTuple

from compatgate_proxy.ledger import Transaction, approvals, decisions, link_keys
from compatgate_proxy.ledger.approval_types import Approval, Status
from compatgate_proxy.service.services import Services
from compatgate_rules.text.jsontext import Json


class LinkedRequest(NamedTuple):
    """All that a link discloses. The registry port tells a producer the same about its own request."""

    subject: str
    decision: str
    at: float
    message: str
    verdict: Json
    approval_status: str | None
    denial_reason: str | None


async def link_to_decision(services: Services, tx: Transaction, decision_id: int) -> str | None:
    """Build the link in the transaction that records the decision. There is none without `--public-url`."""
    if not services.config.public_url:
        return None
    key = await link_keys.decision_key(tx, await link_keys.find_or_make_secret(tx), decision_id)
    return f"{services.config.public_url}/decisions/{decision_id}?key={key}"


async def link_to_approval(services: Services, approval_id: str) -> str | None:
    if not services.config.public_url:
        return None
    async with services.ledger.read() as tx:
        secret = await link_keys.find_secret(tx)
    if secret is None:
        async with services.ledger.write() as tx:
            secret = await link_keys.find_or_make_secret(tx)
    return f"{services.config.public_url}/approvals/{approval_id}?key={link_keys.approval_key(secret, approval_id)}"


async def open_decision(services: Services, decision_id: int, key: str) -> LinkedRequest | None:
    """Return None alike for a wrong key and for a missing decision, so that nobody learns which ids exist."""
    async with services.ledger.read() as tx:
        secret = await link_keys.find_secret(tx)
        if secret is None or not _is_right(key, await link_keys.decision_key(tx, secret, decision_id)):
            return None
        row = await decisions.find(tx, decision_id)
        if row is None:
            return None
        approval = await approvals.get(tx, row.approval_id) if row.approval_id else None
    return LinkedRequest(row.subject, row.decision, row.at, row.message, row.verdict, *_progress_of(approval))


async def open_approval(services: Services, approval_id: str, key: str) -> LinkedRequest | None:
    async with services.ledger.read() as tx:
        secret = await link_keys.find_secret(tx)
        if secret is None or not _is_right(key, link_keys.approval_key(secret, approval_id)):
            return None
        held = await approvals.get(tx, approval_id)
    if held is None:
        return None
    return LinkedRequest(held.subject, "hold", held.created_at, held.message, held.verdict, *_progress_of(held))


def _is_right(key: str, expected: str | None) -> bool:
    return expected is not None and hmac.compare_digest(key.encode(errors="replace"), expected.encode())


def _progress_of(approval: Approval | None) -> tuple[str | None, str | None]:
    if approval is None:
        return None, None
    return approval.status, approval.reason if approval.status is Status.DENIED else None
