"""SQL straight to a ledger of either kind."""

import asyncio

from compatgate_proxy.ledger import Ledger


def in_ledger(url, work):
    async def session():
        ledger = Ledger(url)
        ledger.is_open = True  # as it is, without migrating
        try:
            async with ledger.write() as tx:
                return await tx.run_sync(work)
        finally:
            await ledger.close()

    return asyncio.run(session())
