"""Posts what a monitor knows to the gate, which shows it in the console and notifies the owners."""

import asyncio
from typing import Literal

from compatgate_proxy import log
from compatgate_proxy.admin_client import AdminApiError, AdminConnection, ReportSender
from compatgate_proxy.monitor.metrics import MonitorMetrics
from compatgate_proxy.monitor.refresher import Refresher
from compatgate_proxy.monitor.status import TopicStatus
from compatgate_proxy.monitor_reports import FaultCount, StoppedPartition, TopicSummary, TopicWarning, VersionCount

_LONGEST_GAP_SECONDS = 30


class GateReporter:
    """Nothing else waits for this, so a gate that is down or slow changes nothing else."""

    def __init__(self, connection: AdminConnection, refresher: Refresher, metrics: MonitorMetrics) -> None:
        self._sender = ReportSender(connection)
        self._refresher = refresher
        self._metrics = metrics
        self._last_failure: str | None = None

    async def run(self, refresh_seconds: float) -> None:
        """Report after every third refresh, but often enough that the gate never takes a report to be stale."""
        while True:
            await asyncio.sleep(min(3 * refresh_seconds, _LONGEST_GAP_SECONDS))
            await self._report()

    async def _report(self) -> None:
        try:
            await self._sender.send([_summary(status, self._refresher.outage) for status in self._refresher.statuses()])
        except AdminApiError as error:
            self._metrics.report_failures.inc()
            if str(error) != self._last_failure:
                log.warning("report failed", error=str(error))
            self._last_failure = str(error)
        except Exception:
            self._metrics.report_failures.inc()
            log.failure("report failed")
        else:
            self._last_failure = None


def _summary(status: TopicStatus, outage: Literal["kafka", "registry"] | None) -> TopicSummary:
    return TopicSummary(
        topic=status.topic,
        subject=status.subject,
        partitions=list(status.partitions),
        partition_count=status.partition_count,
        records=status.records,
        invalid=status.invalid,
        lag=None if outage == "kafka" else status.lag,
        paused=outage,
        cadence_seconds=status.cadence,
        silence_seconds=status.silence,
        faults=[FaultCount(**kind._asdict(), count=count) for kind, count in status.faults.items()],
        versions=[
            VersionCount(subject=version.subject, version=version.number, count=count)
            for version, count in status.versions.items()
        ],
        warnings=[
            TopicWarning(rule=fault.rule.id, path=fault.path, message=fault.message) for fault in status.warnings
        ],
        stopped=[StoppedPartition(**stop._asdict()) for stop in status.stops],
    )
