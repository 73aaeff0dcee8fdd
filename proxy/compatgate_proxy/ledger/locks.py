"""Named locks: within the process, and with PostgreSQL across replicas too."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from hashlib import sha256
from weakref import WeakValueDictionary

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from compatgate_proxy.errors import Unavailable
from compatgate_proxy.ledger.failures import Failures, LedgerDown

WAIT_SECONDS = 30
_POLL_SECONDS = 0.01


def lock_key(name: str) -> int:
    return int.from_bytes(sha256(f"compatgate {name}".encode()).digest()[:8], signed=True)


class Locks:
    def __init__(self, engine: AsyncEngine | None, failures: Failures) -> None:
        self._engine = engine
        self._failures = failures
        self._local: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def hold(self, name: str, *, wait: bool) -> AsyncIterator[bool]:
        """Yields False if another replica holds it and we were not to wait."""
        local, is_held = self._local.setdefault(name, asyncio.Lock()), True
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(WAIT_SECONDS):
                    await stack.enter_async_context(local)
                    if self._engine:
                        is_held = await stack.enter_async_context(self._advisory(self._engine, lock_key(name), wait))
            except TimeoutError:
                raise Unavailable("other changes to this subject are still under way") from None
            yield is_held

    @asynccontextmanager
    async def _advisory(self, engine: AsyncEngine, key: int, wait: bool) -> AsyncIterator[bool]:
        self._failures.refuse_while_hanging()
        with self._failures.translated():
            connection = await engine.connect()
        is_held = None
        try:
            with self._failures.translated():
                is_held = await _acquire(connection, key, wait)
            yield is_held
        finally:
            with suppress(LedgerDown), self._failures.translated():
                await _release(connection, key, is_held)


async def _acquire(connection: AsyncConnection, key: int, wait: bool) -> bool:
    # Polled, since a statement that waits could not be told from a server that hangs.
    while not await connection.scalar(select(func.pg_try_advisory_lock(key))):
        if not wait:
            return False
        await asyncio.sleep(_POLL_SECONDS)
    return True


async def _release(connection: AsyncConnection, key: int, is_held: bool | None) -> None:
    is_free = is_held is False
    try:
        if is_held:
            is_free = bool(await connection.scalar(select(func.pg_advisory_unlock(key))))
    finally:
        if not is_free:  # it may still hold the lock, which then ends only with it
            await connection.invalidate()
        await connection.close()
