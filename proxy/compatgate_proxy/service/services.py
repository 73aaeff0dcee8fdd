"""The long-lived parts of a server, which every use case takes as its first argument."""

import asyncio
import time
from collections.abc import Callable
from copy import copy

from cachetools import TTLCache

from compatgate_proxy import clock
from compatgate_proxy.config import Config
from compatgate_proxy.ledger import Ledger
from compatgate_proxy.live_policy import LivePolicy
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.registry.client import Upstream
from compatgate_proxy.registry.configuration_cache import ConfigurationCache
from compatgate_proxy.registry.history import HistoryCache
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.service.fetches import FetchLog
from compatgate_proxy.service.history.preloading import Preloader
from compatgate_proxy.service.policy_log import PolicyLog
from compatgate_proxy.service.recorder import Recorder
from compatgate_proxy.service.rejections import RejectionCache
from compatgate_proxy.service.revocations import Revocations
from compatgate_proxy.workers.pool import PoolSettings, WorkerPool

_CONCURRENT_REPORT_READS = 4


class Services:
    def __init__(
        self, config: Config, policy: LivePolicy, ledger: Ledger, upstream: Upstream, metrics: Metrics
    ) -> None:
        self.config = config
        self.policy = policy
        self.ledger = ledger
        self.upstream = upstream
        self.metrics = metrics
        self._started_at = time.monotonic()
        pool_settings = PoolSettings(
            config.workers, config.check_timeout, config.check_memory_mb, config.limits, has_spare=True
        )
        self.workers = WorkerPool(pool_settings, metrics)
        self.revocations = Revocations()
        self.recorder = Recorder(ledger, metrics, self.revocations)
        self.fetches = FetchLog(ledger)
        self.policy_log = PolicyLog(ledger, policy)
        self.histories = HistoryCache(config.max_references)
        self.configurations = ConfigurationCache()
        self.preloader = Preloader()
        self.rejections = RejectionCache(config.rejection_cache_seconds)
        self.own_reader = RegistryReader(upstream, config.upstream_authorization)
        """Reads the registry with the gate's own read-only credentials."""
        self.background_reader = RegistryReader(upstream, config.upstream_authorization, in_background=True)
        """Reads as `own_reader` does, but gives way to clients. It can wait for minutes, so hold no lock meanwhile."""
        self.forwarded_early: TTLCache[tuple[str, int], str | None] = TTLCache(maxsize=10_000, ttl=3600)
        """Who sent each registration that observe mode forwarded ahead of its verdict, by subject and schema id."""
        self.report_reads = asyncio.Semaphore(_CONCURRENT_REPORT_READS)
        """Limits how many reports read the registry at once, so that they leave its connections to producers."""
        self.report_writes = asyncio.Lock()
        """Lets one report about records at a time join the ledger's writers, so that producers do not wait for all."""
        self.for_producers = self
        self._schema_cache_clearers: list[Callable[[], None]] = [self.histories.forget]
        self.for_reports: Services = self._copy_for_reports(pool_settings)
        """The same services, but with a check worker and ledger connections that no producer ever waits for.

        The copy shares only the attributes that are set above.
        """

    def _copy_for_reports(self, pool_settings: PoolSettings) -> "Services":
        reports = copy(self)
        reports.for_reports = reports
        reports.own_reader = self.background_reader
        reports.ledger = self.ledger.for_reports()
        # The metrics of checks are about producers, so this worker's are not exported.
        reports.workers = WorkerPool(pool_settings._replace(size=1, has_spare=False), Metrics())
        return reports

    def with_fixed_policy(self) -> "Services":
        """Return these services with a policy that no reload changes, so that one revision makes a whole decision."""
        fixed = copy(self)
        fixed.policy = copy(self.policy)
        fixed.for_producers = fixed if self.for_producers is self else copy(self.for_producers)
        fixed.for_producers.policy = fixed.policy
        return fixed

    @property
    def started_at(self) -> float:
        """When this process started, by the ledger's clock, which may not have been read yet at that moment."""
        return clock.now() - (time.monotonic() - self._started_at)

    def lag_deadline(self) -> float:
        """Return the time until which the registry may hide a write that it has just acknowledged."""
        return 0 if self.upstream.is_embedded else clock.now() + self.config.lag_seconds

    def on_forget_schemas(self, clear_cache: Callable[[], None]) -> None:
        """Have `forget_schemas` clear a further cache."""
        self._schema_cache_clearers.append(clear_cache)

    def forget_schemas(self) -> None:
        """Clear every cache of schemas. A delete or an import can free version numbers and ids, or rebind them."""
        for clear_cache in self._schema_cache_clearers:
            clear_cache()
