"""Sends the outbox's messages to their addresses. Every address has its own queue, and none waits for another."""

import asyncio
import json
from collections import Counter
from contextlib import suppress

from compatgate_proxy import clock, log
from compatgate_proxy.errors import Refusal
from compatgate_proxy.events.notifications.address import TeamAddress, team_of
from compatgate_proxy.events.notifications.address_book import AddressBook
from compatgate_proxy.events.notifications.message import Message
from compatgate_proxy.ledger import Ledger, Transaction, notifications, outbox
from compatgate_proxy.ledger.outbox import Event
from compatgate_proxy.metrics import Metrics

_ADDRESSES_PER_ROUND = 100
_TAKEN_SECONDS = 120
"""How long other replicas leave a message to the one that has begun to send it."""
_MAX_RETRY_SECONDS = 60
_MAX_AGE_SECONDS = 3 * 86_400
_UNKNOWN_ADDRESS_SECONDS = 600
"""How long a message is kept if the file lacks its address. Another replica may have read a newer file."""
_CLOSE_SECONDS = 2


class Courier:
    def __init__(self, ledger: Ledger, addresses: AddressBook, metrics: Metrics) -> None:
        self._ledger = ledger
        self._addresses = addresses
        self._metrics = metrics
        self._sending: dict[str, asyncio.Task[None]] = {}
        self._last_failures: dict[str, str | None] = {}
        self._teams_in_gauge: set[str] = set()

    def can_reach(self, team: str | None) -> bool:
        """Tell whether the team has an address, and report it if it has not."""
        if self._addresses.of_team(team):
            return True
        self._metrics.notifications.labels("", "unaddressed").inc()
        log.warning("notification has no address", team=team)
        return False

    def has_own_address(self, team: str | None) -> bool:
        return self._addresses.has_own(team)

    async def queue(self, tx: Transaction, team: str | None, message: Message) -> None:
        body = json.dumps({"at": clock.now(), "message": message.made_inert()._asdict()})
        for address in self._addresses.of_team(team):
            if dropped := await notifications.add_message(tx, address.key, body):
                self._metrics.notifications.labels(address.team, "dropped").inc(dropped)

    async def start_due(self) -> None:
        """Start to send the oldest message of each address that is free, without waiting for any of them."""
        async with self._ledger.read() as tx:
            backlog = await notifications.count_messages(tx)
            due = await outbox.due_events(tx, notifications.MESSAGES, _ADDRESSES_PER_ROUND) if backlog else []
        self._report_backlog(backlog)
        self._sending = {key: task for key, task in self._sending.items() if not task.done()}
        addresses = {address.key: address for address in self._addresses} if due else {}
        for row in due:
            if row.subject in self._sending:
                continue
            async with self._ledger.write() as tx:
                is_taken = await notifications.take_for(tx, row.id, _TAKEN_SECONDS)
            if is_taken:
                self._sending[row.subject] = asyncio.create_task(self._deliver(row, addresses.get(row.subject)))

    async def close(self) -> None:
        """Give the messages under way a moment, so that they are not sent again after a restart."""
        if self._sending:
            _, unfinished = await asyncio.wait(self._sending.values(), timeout=_CLOSE_SECONDS)
            for task in unfinished:
                task.cancel()

    async def _deliver(self, row: Event, address: TeamAddress | None) -> None:
        stored = json.loads(row.body)
        if clock.now() - stored["at"] > (_MAX_AGE_SECONDS if address else _UNKNOWN_ADDRESS_SECONDS):
            result = "dropped"
        elif address:
            failure = await address.send(Message(**stored["message"]))
            self._log_if_new(address, failure)
            result = "failed" if failure else "sent"
        else:
            result = "failed"
        self._metrics.notifications.labels(team_of(row.subject), result).inc()
        with suppress(Refusal):  # Without the ledger, the message becomes due again by itself.
            async with self._ledger.write() as tx:
                if result == "failed":
                    await outbox.postpone(tx, row, min(0.5 * 2 ** min(row.attempts, 10), _MAX_RETRY_SECONDS))
                else:
                    await notifications.remove(tx, row.id)

    def _log_if_new(self, address: TeamAddress, failure: str | None) -> None:
        if failure and failure != self._last_failures.get(address.key):
            log.warning("notification not sent", team=address.team, address=address.name, error=failure)
        self._last_failures[address.key] = failure

    def _report_backlog(self, backlog: dict[str, int]) -> None:
        by_team: Counter[str] = Counter()
        for address_key, count in backlog.items():
            by_team[team_of(address_key)] += count
        self._teams_in_gauge.update(by_team)
        for team in self._teams_in_gauge:
            self._metrics.notifications_waiting.labels(team).set(by_team[team])
