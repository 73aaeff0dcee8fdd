"""Turns the occasions in the outbox into messages for teams, and runs all the background work of notifications."""

from collections.abc import Awaitable
from functools import partial

from compatgate_proxy.events.notifications.address_book import AddressBook
from compatgate_proxy.events.notifications.courier import Courier
from compatgate_proxy.ledger import Transaction, decisions, notifications
from compatgate_proxy.ledger.decisions import Outcome
from compatgate_proxy.ledger.notifications import Occasion
from compatgate_proxy.periodic import run_periodically
from compatgate_proxy.service.notifications.approvals import approval_notices
from compatgate_proxy.service.notifications.breaks import break_notices
from compatgate_proxy.service.notifications.deprecations import DeprecationWatch
from compatgate_proxy.service.notifications.notice import tell
from compatgate_proxy.service.notifications.records import record_notice
from compatgate_proxy.service.services import Services

_TICK_SECONDS = 0.25
_RELOAD_SECONDS = 1
_OCCASIONS_PER_ROUND = 50
_PENDING_SECONDS = 1
_FAILED_SECONDS = 60


class Notifier:
    def __init__(self, services: Services, addresses: AddressBook) -> None:
        self._services = services
        self._addresses = addresses
        self._courier = Courier(services.ledger, addresses, services.metrics)
        self._deprecations = DeprecationWatch(services, self._courier)

    def tasks(self) -> list[Awaitable[None]]:
        reload = partial(self._addresses.reload, self._services.metrics)
        return [
            run_periodically(_RELOAD_SECONDS, "reading the notification addresses", reload),
            run_periodically(_TICK_SECONDS, "routing notifications", self._route_due),
            run_periodically(_TICK_SECONDS, "announcing deprecations", self._deprecations.look_if_due),
            run_periodically(_TICK_SECONDS, "sending notifications", self._courier.start_due),
        ]

    async def close(self) -> None:
        await self._courier.close()

    async def _route_due(self) -> None:
        ledger = self._services.ledger
        async with ledger.read() as tx:
            if not await notifications.due_occasions(tx, 1):
                return
        # Replicas take turns, so that an approval is announced before its outcome is.
        async with ledger.lock_if_free(":notifications:") as is_acquired:
            if is_acquired:
                async with ledger.read() as tx:
                    due = await notifications.due_occasions(tx, _OCCASIONS_PER_ROUND)
                for occasion in due:
                    await self._route_or_set_aside(occasion)

    async def _route_or_set_aside(self, occasion: Occasion) -> None:
        ledger = self._services.ledger
        try:
            async with ledger.write() as tx:
                if await self._route(tx, occasion):
                    await notifications.remove(tx, occasion.id)
                else:
                    await notifications.take_for(tx, occasion.id, _PENDING_SECONDS)
        except Exception:
            # An occasion that always fails must not keep those behind it waiting.
            async with ledger.write() as tx:
                await notifications.take_for(tx, occasion.id, _FAILED_SECONDS)
            raise

    async def _route(self, tx: Transaction, occasion: Occasion) -> bool:
        """Queue the occasion's messages. Return False if it is not known yet whether the registry has the version."""
        public_url = self._services.config.public_url
        if occasion.kind == "approval":
            await tell(tx, self._courier, approval_notices(occasion.data, public_url))
            return True
        if occasion.kind == "records":
            await tell(tx, self._courier, [record_notice(occasion.data, public_url)])
            return True
        if occasion.kind == "version":
            decision = await decisions.find(tx, occasion.data["decision"])
            if decision and decision.outcome is Outcome.PENDING:
                return False
            if decision and decision.outcome is Outcome.COMMITTED and occasion.data["break"]:
                await tell(tx, self._courier, break_notices(decision, occasion.data["break"], public_url))
        self._deprecations.look_soon()
        return True
