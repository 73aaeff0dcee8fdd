"""Starts the parts of a monitor. On SIGTERM it ends the open transaction, leaves the group and stops."""

import asyncio
import signal
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from aiohttp import web
from confluent_kafka import KafkaException
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from compatgate_proxy import log
from compatgate_proxy.admin_client import AdminConnection
from compatgate_proxy.config import Address
from compatgate_proxy.errors import StartError
from compatgate_proxy.live_policy import LivePolicy, load_policy_job
from compatgate_proxy.monitor.broker import BrokerProbe
from compatgate_proxy.monitor.clients import KafkaClients, error_of
from compatgate_proxy.monitor.member import GroupMember
from compatgate_proxy.monitor.metrics import MonitorMetrics
from compatgate_proxy.monitor.refresher import Refresher
from compatgate_proxy.monitor.registry_calls import RegistryCalls
from compatgate_proxy.monitor.reports import GateReporter
from compatgate_proxy.periodic import run_periodically
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.webserver import json_response, listen

_LEAVING_SECONDS = 15
"""Without a broker, leaving the group would outlast Kubernetes' default grace period."""
_STUCK_SECONDS = 600
"""Every call of the consumer's thread has a time-out that is far shorter."""
_REFRESHES_PER_RETRY = 3
_REFRESHES_PER_CADENCE = 6


class MonitorConfig(NamedTuple):
    kafka: Mapping[str, Any]
    group: str
    policy: Path
    encoding: str
    context: str
    listen: Address
    refresh_seconds: float
    gate: AdminConnection | None


async def run_monitor(config: MonitorConfig, reader: RegistryReader) -> None:
    """Run until a signal stops it. Raise `StartError` if it cannot start, or if Kafka rules out going on."""
    stop = asyncio.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop_signal, stop.set)
    metrics = MonitorMetrics()
    policy = LivePolicy(config.policy, config.encoding, metrics.of_policy, observe=False)
    registry = RegistryCalls(reader, metrics)
    clients = KafkaClients(config.kafka, config.group)
    try:
        probe = BrokerProbe(clients)
        member = GroupMember(clients, registry, metrics, _REFRESHES_PER_RETRY * config.refresh_seconds)
    except KafkaException as exception:
        raise StartError(f"the Kafka settings are not valid: {error_of(exception).str()}") from None
    refresher = Refresher(policy, member, probe, registry, config.context)
    metrics.statuses = refresher.statuses
    metrics.kafka_up.set_function(lambda: bool(refresher.kafka_is_up))

    async with AsyncExitStack() as stack:
        runner = web.AppRunner(_create_app(member, refresher, metrics), access_log=None, shutdown_timeout=1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        url = await listen(runner, config.listen, None, "--listen")
        log.info("listening", url=url, group=config.group, monitor=clients.monitor_id)

        refresh_from_registry = partial(
            refresher.refresh_from_registry, _REFRESHES_PER_CADENCE * config.refresh_seconds
        )
        periodic_work = [
            policy.watch_file(lambda texts, path: asyncio.to_thread(load_policy_job, None, texts, path)),
            run_periodically(config.refresh_seconds, "refreshing from Kafka", refresher.refresh_from_kafka),
            run_periodically(config.refresh_seconds, "refreshing from the registry", refresh_from_registry),
        ]
        if config.gate:
            periodic_work.append(GateReporter(config.gate, refresher, metrics).run(config.refresh_seconds))
        tasks: list[asyncio.Future[Any]] = [asyncio.create_task(work) for work in (stop.wait(), *periodic_work)]
        for task in tasks:
            stack.callback(task.cancel)
        consuming = asyncio.wrap_future(_in_daemon_thread(member.run))
        ended, _ = await asyncio.wait([consuming, *tasks], return_when=asyncio.FIRST_COMPLETED)
        log.info("stopping")
        member.stopping.set()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(consuming, _LEAVING_SECONDS)
        except KafkaException as exception:
            raise StartError(f"the consumer cannot go on: {error_of(exception).str()}") from None
        for outcome in ended:
            outcome.result()


def _in_daemon_thread(work: Callable[[], None]) -> Future[None]:
    """The process would wait for an executor's thread, however long Kafka blocks that."""
    outcome: Future[None] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            work()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="consumer", daemon=True).start()
    return outcome


def _create_app(member: GroupMember, refresher: Refresher, metrics: MonitorMetrics) -> web.Application:
    async def liveness(request: web.Request) -> web.Response:
        is_stuck = time.monotonic() > member.polled_at + _STUCK_SECONDS
        return json_response({"status": "stuck" if is_stuck else "ok"}, 503 if is_stuck else 200)

    async def readiness(request: web.Request) -> web.Response:
        # A monitor stays ready in a later outage, so that its metrics, which tell of the outage, are still scraped.
        has_started = member.plan is not None and (member.has_joined or not member.plan.topics)
        is_ready = has_started and not member.stopping.is_set()
        status = "unavailable" if not is_ready else "degraded" if refresher.outage else "ok"
        return json_response({"status": status, "waiting_for": refresher.outage}, 200 if is_ready else 503)

    async def scrape(request: web.Request) -> web.Response:
        text = await asyncio.to_thread(generate_latest, metrics.registry)
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/healthz", liveness), web.get("/readyz", readiness), web.get("/metrics", scrape)])
    return app
