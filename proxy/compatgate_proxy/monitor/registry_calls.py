"""The monitor's calls to the registry, which run on the event loop so that the consumer never waits for one."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

from compatgate_proxy import log
from compatgate_proxy.errors import Refusal
from compatgate_proxy.monitor.metrics import MonitorMetrics
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.registry.variables import CREDENTIALS_VARIABLE

_Result = TypeVar("_Result")


class RegistryCalls:
    def __init__(self, reader: RegistryReader, metrics: MonitorMetrics) -> None:
        self.is_up: bool | None = None
        """Whether the last call was answered, or None before the first."""
        self._reader = reader
        self._metrics = metrics
        self._loop = asyncio.get_running_loop()

    async def call(self, work: Callable[[RegistryReader], Awaitable[_Result]]) -> _Result:
        try:
            result = await work(self._reader)
        except Refusal as refusal:
            if self.is_up is not False:
                log.warning("registry unavailable", error=describe_refusal(refusal))
            self._note(is_up=False)
            raise
        if self.is_up is False:
            log.info("registry available")
        self._note(is_up=True)
        return result

    def start(self, work: Callable[[RegistryReader], Awaitable[_Result]]) -> Future[_Result]:
        """Begin a call from another thread."""
        return asyncio.run_coroutine_threadsafe(self.call(work), self._loop)

    def _note(self, *, is_up: bool) -> None:
        self.is_up = is_up
        self._metrics.registry_up.set(is_up)


def describe_refusal(refusal: Refusal) -> str:
    """The refusal's own message can quote a schema id, which in a record without an envelope is a part of the value."""
    if refusal.status in (401, 403):
        return f"The registry answers {refusal.status}. Check {CREDENTIALS_VARIABLE}."
    if refusal.status >= 500:
        return "The registry cannot be reached, or gives no usable answer."
    return f"The registry answers {refusal.status}."
