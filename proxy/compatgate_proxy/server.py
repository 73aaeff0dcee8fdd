"""Starts the parts of the server in order. On SIGTERM it stops them in reverse, and lets requests in flight finish."""

import asyncio
import gc
import resource
import signal
import sys
import tempfile
from collections.abc import Awaitable, Iterator
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from compatgate_proxy import log
from compatgate_proxy.admin.app import Health, create_app
from compatgate_proxy.config import Config, client_tls, server_tls
from compatgate_proxy.errors import Refusal, StartError
from compatgate_proxy.events.groups import ConsumerGroupLister
from compatgate_proxy.events.kafka import KafkaSink
from compatgate_proxy.events.notifications.address_book import AddressBook
from compatgate_proxy.events.publisher import Publisher, Sink
from compatgate_proxy.events.webhook import WebhookSink
from compatgate_proxy.gate.app import Gate
from compatgate_proxy.kafka_settings import client_settings
from compatgate_proxy.ledger import Ledger
from compatgate_proxy.ledger.failures import LedgerDown
from compatgate_proxy.ledger.housekeeping import expire_old_rows
from compatgate_proxy.ledger.notifications import OCCASIONS
from compatgate_proxy.live_policy import LivePolicy, LoadResult, PolicyTexts, load_policy_job
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.periodic import run_periodically
from compatgate_proxy.registry import embedded
from compatgate_proxy.registry.client import Upstream
from compatgate_proxy.service.access.authentication import Authenticator
from compatgate_proxy.service.background import BackgroundWork
from compatgate_proxy.service.notifications.notifier import Notifier
from compatgate_proxy.service.revocations import ReplicaWrites
from compatgate_proxy.service.services import Services
from compatgate_proxy.webserver import BACKLOG, MAX_LINE_BYTES, PortServer, listen
from compatgate_proxy.workers.pool import PoolSettings, WorkerPool
from compatgate_rules.deferred import load_deferred

_DRAIN_SECONDS = 25
"""How long requests in flight may take to finish. This is within Kubernetes' default grace period."""
_DESCRIPTORS = 65_536
"""The soft limit is often 1,024, which is less than one connection for each of `--max-requests`."""
_READINESS_PROBE_SECONDS = 0.8
_LAST_FLUSH_SECONDS = 2
_POLICY_LOAD_SECONDS = 120
_REPLICA_WRITES_SECONDS = 1


async def serve(config: Config) -> None:
    """Run the server until a signal stops it. Raise `StartError` if it cannot start."""
    stop = asyncio.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop_signal, stop.set)
    load_deferred()
    _raise_descriptor_limit()
    metrics = Metrics()
    policy = LivePolicy(config.policy, config.encoding, metrics, observe=config.observe)
    registry_tls = server_tls("tls", config.tls_cert, config.tls_key, config.tls_client_ca)
    admin_tls = server_tls("admin-tls", config.admin_tls_cert, config.admin_tls_key, config.admin_tls_client_ca)
    addresses = AddressBook(config.notifications, config.encoding) if config.notifications else None
    async with AsyncExitStack() as stack:
        sinks = _create_sinks(stack, config)
        if not (config.database and config.upstream):
            _make_data_folder(config)
        ledger = Ledger(config.ledger_url, [sink.name for sink in sinks] + ([OCCASIONS] if addresses else []))
        stack.push_async_callback(ledger.close)
        authenticator = Authenticator(config, ledger.for_reports())
        await _try_to_open(ledger, authenticator)

        services = Services(config, policy, ledger, await _connect_upstream(stack, config, metrics), metrics)
        stack.push_async_callback(services.workers.close)
        stack.push_async_callback(services.for_reports.workers.close)
        await services.workers.start()
        background = BackgroundWork(services)
        with suppress(Refusal):
            await background.probe_ledger()

        admin_app = create_app(services.for_reports, authenticator, partial(_health, background, stop))
        admin_port = await _admin_port_runner(stack, admin_app, config)
        registry_port = _registry_port_runner(services)
        for runner in (admin_port, registry_port):
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
        _tune_for_latency()
        registry_url = await listen(registry_port, config.listen, registry_tls, "--listen")
        admin_url = await listen(admin_port, config.admin_listen, admin_tls, "--admin-listen")
        log.info("listening", registry=registry_url, admin=admin_url, upstream=config.upstream or "embedded")

        tasks = [
            policy.watch_file(partial(_load_policy_in_a_worker, config)),
            _keep_trying_to_open(ledger, authenticator),
            *_chores(services, sinks),
        ]
        if addresses:
            notifier = Notifier(services, addresses)
            stack.push_async_callback(notifier.close)
            tasks += notifier.tasks()
        await _run_until(stop, [*tasks, *background.tasks()])
        log.info("stopping")
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout(_LAST_FLUSH_SECONDS):
                await services.policy_log.flush()
                await services.fetches.flush()


async def _load_policy_in_a_worker(config: Config, content: PolicyTexts, path: Path) -> LoadResult:
    """Use a process that does nothing else, so that the policy neither waits for checks nor holds any up."""
    workers = WorkerPool(PoolSettings(1, _POLICY_LOAD_SECONDS, config.check_memory_mb), Metrics())
    try:
        return await workers.run(load_policy_job, content, path)
    finally:
        await workers.close()


def _create_sinks(stack: AsyncExitStack, config: Config) -> list[Sink]:
    sinks: list[Sink] = []
    if config.kafka_bootstrap:
        sinks.append(
            KafkaSink(client_settings(config.kafka_bootstrap, config.kafka_config, config.encoding), config.kafka_topic)
        )
    if config.webhook_url:
        secret = config.webhook_secret.get_secret_value().strip() if config.webhook_secret else None
        sinks.append(WebhookSink(config.webhook_url.get_secret_value(), secret))
    for sink in sinks:
        stack.push_async_callback(sink.close)
    return sinks


def _make_data_folder(config: Config) -> None:
    try:
        config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StartError(f"cannot use {config.data_dir} as the data folder: {error.strerror}") from None


async def _try_to_open(ledger: Ledger, authenticator: Authenticator) -> None:
    """Open the ledger, and make sure that there is an admin token.

    A PostgreSQL server that is down must not keep reads from being served, so the gate starts without it. A SQLite file
    that cannot be opened will not mend by itself, so that stops the start.
    """
    try:
        await ledger.open()
        await authenticator.ensure_a_token()
    except LedgerDown as error:
        if not ledger.is_shared:
            raise StartError(f"cannot open the ledger {ledger}: {error.cause}") from None
        ledger.is_open = False


async def _keep_trying_to_open(ledger: Ledger, authenticator: Authenticator) -> None:
    while not ledger.is_open:
        await asyncio.sleep(1)
        await _try_to_open(ledger, authenticator)


async def _connect_upstream(stack: AsyncExitStack, config: Config, metrics: Metrics) -> Upstream:
    if config.upstream:
        tls = client_tls(config.upstream_cert, config.upstream_key, config.upstream_ca)
        upstream = Upstream(config.upstream, metrics, timeout=config.upstream_timeout, tls=tls)
    else:
        socket = await _start_embedded_registry(stack, config)
        upstream = Upstream("http://embedded", metrics, timeout=config.upstream_timeout, socket=socket)
    stack.push_async_callback(upstream.close)
    return upstream


async def _start_embedded_registry(stack: AsyncExitStack, config: Config) -> str:
    """Start the registry and return its Unix socket. That lies in a private folder, so only the gate can reach it."""
    socket = str(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="compatgate-")), "s"))
    app = embedded.create_app(config.data_dir / "registry.db")
    runner = web.AppRunner(app, access_log=None, max_line_size=MAX_LINE_BYTES, max_field_size=MAX_LINE_BYTES)
    try:
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.UnixSite(runner, socket, backlog=BACKLOG).start()
    except (embedded.EmbeddedStoreError, OSError) as error:
        raise StartError(str(error)) from None
    return socket


async def _health(background: BackgroundWork, stop: asyncio.Event) -> Health:
    if not background.has_reached_upstream:  # Probe now, so that the gate is in service as soon as it can be.
        with suppress(Refusal, TimeoutError):
            await asyncio.wait_for(background.probe_upstream(), _READINESS_PROBE_SECONDS)
    return Health(
        accepting=not stop.is_set(),
        registry=background.upstream_is_up,
        registry_reached=background.has_reached_upstream,
        ledger=background.ledger_is_up,
    )


def _registry_port_runner(services: Services) -> web.ServerRunner:
    server = PortServer(
        Gate(services).handle,
        services.config.idle_seconds,
        auto_decompress=False,
        max_line_size=MAX_LINE_BYTES,
        max_field_size=MAX_LINE_BYTES,
    )
    return web.ServerRunner(server, shutdown_timeout=_DRAIN_SECONDS)


async def _admin_port_runner(stack: AsyncExitStack, app: web.Application, config: Config) -> web.ServerRunner:
    """Serve the application with a `PortServer`, since an `AppRunner` can only make aiohttp's own kind."""
    app_runner = web.AppRunner(app)
    await app_runner.setup()
    stack.push_async_callback(app_runner.cleanup)
    assert app_runner.server
    handler, request_factory = app_runner.server.request_handler, app_runner.server.request_factory
    return web.ServerRunner(PortServer(handler, config.idle_seconds, request_factory=request_factory))


def _raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _DESCRIPTORS)), hard))


def _tune_for_latency() -> None:
    # Without this, a full garbage collection would walk every imported module, for tens of milliseconds.
    gc.freeze()
    # This is how long the event loop may have to wait for a database thread to hand back the interpreter.
    sys.setswitchinterval(0.0005)


def _chores(services: Services, sinks: list[Sink]) -> Iterator[Awaitable[None]]:
    """Yield the periodic tasks that tidy the ledger, publish its events and list Kafka's consumer groups."""
    config, ledger = services.config, services.ledger
    longest_request = 6 * config.upstream_timeout
    yield run_periodically(
        60, "tidying", partial(expire_old_rows, ledger, config.retention_days, config.observed_days, longest_request)
    )
    if ledger.is_shared and config.stale_seconds:
        writes = ReplicaWrites(ledger, services.revocations, longest_request)
        yield run_periodically(_REPLICA_WRITES_SECONDS, "reading other replicas' writes", writes.read)
    for sink in sinks:
        yield run_periodically(0.25, f"publishing to {sink.name}", Publisher(ledger, sink, services.metrics).publish)
    if config.kafka_bootstrap and config.groups_seconds:
        groups = ConsumerGroupLister(client_settings(config.kafka_bootstrap, config.kafka_config, config.encoding))
        yield run_periodically(config.groups_seconds, "listing consumer groups", partial(groups.refresh, ledger))


async def _run_until(stop: asyncio.Event, work: list[Awaitable[None]]) -> None:
    """Run the work in the background until `stop` is set. An error in it, such as a `StartError`, ends the server."""

    def stop_on_error(task: asyncio.Future[None]) -> None:
        if not task.cancelled() and task.exception():
            stop.set()

    tasks = [asyncio.ensure_future(awaitable) for awaitable in work]
    for task in tasks:
        task.add_done_callback(stop_on_error)
    await stop.wait()
    for task in tasks:
        task.cancel()
    for result in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(result, Exception):
            raise result
