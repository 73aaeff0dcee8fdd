"""The server's periodic work: health probes, open intents, gauges, and the sweep for versions that bypassed the gate.

All of it reads the registry with the gate's own read-only credentials.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from compatgate_proxy import log
from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import approvals, restores, versions
from compatgate_proxy.periodic import run_periodically
from compatgate_proxy.service.history.reconcile import reconcile
from compatgate_proxy.service.history.sweep import sweep_subject
from compatgate_proxy.service.reports.open_windows import count_overdue
from compatgate_proxy.service.services import Services

_TICK_SECONDS = 2
_OVERDUE_COUNT_SECONDS = 30
_POLICY_LOG_SECONDS = 0.25


class BackgroundWork:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._reader = services.own_reader
        self.upstream_is_up = False
        self.has_reached_upstream = False
        self.ledger_is_up = False
        self._has_swept_embedded = False

    def tasks(self) -> list[Awaitable[None]]:
        services = self._services
        tasks: list[Awaitable[None]] = [
            run_periodically(_TICK_SECONDS, "probing the registry", self.probe_upstream),
            run_periodically(_TICK_SECONDS, "probing the ledger", self.probe_ledger),
            run_periodically(_TICK_SECONDS, "settling intents", self._close_intents),
            run_periodically(_TICK_SECONDS, "noting readers", services.fetches.flush),
            run_periodically(_POLICY_LOG_SECONDS, "storing the policy", services.policy_log.flush),
            run_periodically(_OVERDUE_COUNT_SECONDS, "counting overdue deprecations", self._count_overdue),
        ]
        if services.config.sweep_seconds:
            sweep = self._sweep_embedded if services.upstream.is_embedded else self._sweep
            tasks.append(run_periodically(services.config.sweep_seconds, "the sweep", sweep))
        return tasks

    async def probe_upstream(self) -> None:
        upstream = self._services.upstream
        is_up = False
        try:
            reply = await upstream.send("GET", "/config", self._services.config.upstream_authorization)
            if reply.status >= 500:  # A refusal of the gate's credentials still shows that the registry is there.
                raise upstream.unusable(reply)
            is_up = True
        finally:
            self.upstream_is_up = is_up
            self.has_reached_upstream |= is_up
            self._services.metrics.upstream_up.set(is_up)

    async def probe_ledger(self) -> None:
        is_up = False
        try:
            async with self._services.ledger.read() as tx:
                self._services.metrics.approvals_waiting.set(await approvals.count_waiting(tx))
            is_up = True
        finally:
            self.ledger_is_up = is_up
            self._services.metrics.ledger_up.set(is_up)

    async def _count_overdue(self) -> None:
        self._services.metrics.deprecations_overdue.replace(await count_overdue(self._services.for_reports))

    async def _close_intents(self) -> None:
        """Reconcile the subjects whose intents a crash or a time-out has left open."""
        async with self._services.ledger.read() as tx:
            subjects = await versions.subjects_with_intents(tx)
        if failures := await self._visit_all(subjects, self._reconcile_if_intent_is_open):
            raise next(iter(failures.values()))

    async def _reconcile_if_intent_is_open(self, subject: str) -> None:
        ledger = self._services.ledger
        async with ledger.lock(subject):
            # Most intents belong to a registration under way, which has closed its own by the time the lock is free.
            async with ledger.read() as tx:
                is_open = subject in await versions.subjects_with_intents(tx)
            if is_open:
                await reconcile(self._services, self._reader, subject, wait_for_lag=False)

    async def _sweep(self) -> None:
        """Look at every subject for changes that did not pass the gate."""
        services = self._services
        subjects = await services.background_reader.subjects()
        async with services.ledger.write() as tx:
            await versions.note_first_sweep(tx, subjects)
        if await self._sweep_with_known_subjects(subjects):
            async with services.ledger.write() as tx:
                await restores.note_caught_up(tx)

    async def _sweep_embedded(self) -> None:
        """Look once for lost versions. Only while the gate is stopped can its registry change behind its back."""
        if not self._has_swept_embedded:
            await self._sweep_with_known_subjects([])
            self._has_swept_embedded = True

    async def _sweep_with_known_subjects(self, listed: list[str]) -> bool:
        """Visit the listed subjects and those in the ledger, which the registry may have lost. Tell if none failed."""
        async with self._services.ledger.read() as tx:
            unlisted = set(await versions.subjects_with_versions(tx)).difference(listed)
        if failures := await self._visit_all([*sorted(unlisted), *listed], partial(sweep_subject, self._services)):
            subject, refusal = next(iter(failures.items()))
            log.warning("the sweep skipped subjects", count=len(failures), first=subject, error=refusal.message)
        return not failures

    async def _visit_all(self, subjects: list[str], visit: Callable[[str], Awaitable[None]]) -> dict[str, Refusal]:
        """Visit the subjects in turn and return the failures, so that one unreadable subject does not hide others."""
        failures = {}
        for subject in subjects:
            try:
                await visit(subject)
            except Refusal as refusal:
                if not (self.upstream_is_up and self.ledger_is_up):
                    raise
                failures[subject] = refusal.copy()
        return failures
