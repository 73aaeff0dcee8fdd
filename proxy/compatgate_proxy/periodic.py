"""Background work that repeats."""

import asyncio
from collections.abc import Awaitable, Callable

from compatgate_proxy import log
from compatgate_proxy.errors import Refusal

_RETRY_SECONDS = 30


async def every(seconds: float, name: str, work: Callable[[], Awaitable[None]]) -> None:
    """Logs a failure once, not at each round."""
    last = None
    while True:
        try:
            await work()
            last = None
        except Refusal as refusal:
            if refusal.message != last:
                log.warning(f"{name} failed", error=refusal.message)
            last = refusal.message
        except Exception:
            log.failure(f"{name} failed")
        await asyncio.sleep(min(seconds, _RETRY_SECONDS) if last else seconds)
