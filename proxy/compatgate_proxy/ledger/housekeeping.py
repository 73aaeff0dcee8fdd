"""Expires and deletes the ledger's old rows."""

from collections.abc import Awaitable, Callable
from functools import partial

from compatgate_proxy import clock
from compatgate_proxy.ledger import approvals, decisions, notifications, observed, sign_ins, topic_reports
from compatgate_proxy.ledger.database import Ledger, Transaction

_SECONDS_PER_DAY = 86_400


async def expire_old_rows(ledger: Ledger, retention_days: float, observed_days: float, longest_request: float) -> None:
    """Expire approvals, close abandoned decisions, and delete old observations, decisions, reports, marks and sign-ins.

    A write other than a registration counts as abandoned if it has no outcome after `longest_request` seconds. A
    `retention_days` of 0 keeps all decisions.
    """
    await _in_batches(ledger, approvals.expire)
    await _in_batches(ledger, topic_reports.forget_old)
    async with ledger.write() as tx:
        await decisions.conclude_interrupted(tx, clock.now() - longest_request)
        await observed.forget(tx, clock.now() - observed_days * _SECONDS_PER_DAY)
        await notifications.forget_expired(tx)
        await sign_ins.forget_expired(tx)
    if retention_days:
        await _in_batches(ledger, partial(decisions.forget, before=clock.now() - retention_days * _SECONDS_PER_DAY))


async def _in_batches(ledger: Ledger, handle_batch: Callable[[Transaction], Awaitable[int]]) -> None:
    """Repeat until a batch is empty. Each has a transaction of its own, so that registrations can write in between."""
    while True:
        async with ledger.write() as tx:
            if not await handle_batch(tx):
                return
