"""What time alone changes in the ledger."""

import time

from compatgate_proxy.ledger import approvals, decisions, observed
from compatgate_proxy.ledger.database import Ledger

_DAY = 86_400


async def tidy(ledger: Ledger, retention_days: float, observed_days: float, longest_request: float) -> None:
    async with ledger.write() as tx:
        await approvals.expire(tx)
        await decisions.give_up_on(tx, time.time() - longest_request)
        await observed.forget(tx, time.time() - observed_days * _DAY)
    while retention_days:  # in steps, so that registrations get their turn
        async with ledger.write() as tx:
            if not await decisions.forget(tx, time.time() - retention_days * _DAY):
                return
