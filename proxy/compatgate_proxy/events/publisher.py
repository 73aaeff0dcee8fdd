"""Moves events from the outbox to one sink."""

from collections.abc import Sequence
from typing import Protocol

from compatgate_proxy import log
from compatgate_proxy.ledger import Ledger, outbox
from compatgate_proxy.ledger.outbox import Event
from compatgate_proxy.metrics import Metrics

_BATCH = 100


class Sink(Protocol):
    name: str
    longest_pause: float

    async def send(self, events: Sequence[Event]) -> list[str | None]:
        """For each event, why it was not delivered, or None."""

    async def close(self) -> None: ...


class Publisher:
    def __init__(self, ledger: Ledger, sink: Sink, metrics: Metrics) -> None:
        self._ledger = ledger
        self._sink = sink
        self._published = metrics.events_published.labels(sink.name)
        self._failures = metrics.event_failures.labels(sink.name)
        self._backlog = metrics.events_waiting.labels(sink.name)
        self._last_failure: str | None = None

    async def publish(self) -> None:
        """Until nothing is due. Of several replicas, one publishes at a time."""
        while await self._count() and await self._batch():
            pass

    async def _count(self) -> int:
        async with self._ledger.read() as tx:
            waiting = await outbox.backlog(tx, self._sink.name)
        self._backlog.set(waiting)
        return waiting

    async def _batch(self) -> bool:
        async with self._ledger.lock_if_free(f":outbox:{self._sink.name}") as is_ours:
            if not is_ours:
                return False
            async with self._ledger.read() as tx:
                events = await outbox.due(tx, self._sink.name, _BATCH)
            if not events:
                return False
            results = list(zip(events, await self._sink.send(events), strict=True))
            sent = [event for event, failure in results if failure is None]
            async with self._ledger.write() as tx:
                await outbox.delivered(tx, sent)
                for event in (event for event, failure in results if failure):
                    await outbox.postpone(tx, event, min(2 ** min(event.attempts, 10) / 2, self._sink.longest_pause))
        self._published.inc(len(sent))
        self._failures.inc(len(events) - len(sent))
        failure = next((failure for _, failure in results if failure), None)
        if failure and failure != self._last_failure:
            log.warning("events not published", sink=self._sink.name, error=failure)
        self._last_failure = failure
        return bool(sent)
