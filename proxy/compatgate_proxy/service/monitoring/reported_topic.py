"""Joins the summaries of all the monitors of a topic, and says how far they can be relied on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from compatgate_proxy import clock
from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.ledger import topic_reports
from compatgate_proxy.ledger.topic_reports import StoredSummary
from compatgate_proxy.monitor_reports import (
    MAX_LISTED,
    STALE_SECONDS,
    FaultCount,
    StoppedPartition,
    TopicSummary,
    TopicWarning,
    VersionCount,
)
from compatgate_proxy.service.services import Services
from compatgate_rules import subjects
from compatgate_rules.policy import record_settings_for

ReportingStatus = Literal["unmonitored", "unreported", "stale", "partial", "paused", "current"]


@dataclass(frozen=True, slots=True, kw_only=True)
class MonitorStatus:
    id: str
    reported_by: str
    at: str
    age_seconds: float
    partitions: list[int]
    """The partitions on which no other monitor has reported since."""
    paused: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicTotals:
    """The sums over the monitors. Each counts from when it took the topic."""

    partition_count: int
    records: int
    invalid: int
    lag: int | None
    cadence_seconds: float | None
    silence_seconds: float | None
    faults: list[FaultCount]
    versions: list[VersionCount]
    warnings: list[TopicWarning]
    stopped: list[StoppedPartition]


@dataclass(frozen=True, slots=True, kw_only=True)
class ReportedTopic:
    """What is known of the records on a subject's topic. Only with the status `current` is it true of now."""

    topic: str | None
    status: ReportingStatus
    unwatched_partitions: int = 0
    """How many partitions have no report from the last two minutes."""
    monitors: Sequence[MonitorStatus] = ()
    totals: TopicTotals | None = None


class _Share(NamedTuple):
    monitor: MonitorStatus
    summary: TopicSummary


async def reported_topic(services: Services, subject: str) -> ReportedTopic:
    context, name = subjects.split(subject)
    named_topic, (prefix, _, suffix) = services.policy.for_subject(subject).topic, name.rpartition("-")
    topic, is_certain = named_topic or prefix, bool(named_topic) or suffix in ("value", "key")
    async with services.ledger.read() as tx:
        rows = await topic_reports.summaries_of(tx, subjects.join(context, f"{topic}-value"))
    shares = await in_report_thread(list, _latest_shares(rows, clock.now()))
    # A subject such as `orders-eu` may belong to no topic, so it must be among those that the monitor has seen.
    if shares and (is_certain or any(seen.subject == subject for _, summary in shares for seen in summary.versions)):
        return await in_report_thread(_joined, topic, shares)
    if not (topic and is_certain):
        return ReportedTopic(topic=None, status="unmonitored")
    is_expected = record_settings_for(services.policy.policy, topic, context=context).records.monitor
    return ReportedTopic(topic=topic, status="unreported" if is_expected else "unmonitored")


def _latest_shares(newest_first: Sequence[StoredSummary], now: float) -> Iterator[_Share]:
    """Give each partition to the monitor that reported it last, and leave out the monitors that then have none."""
    unclaimed: set[int] | None = None
    for row in newest_first:
        summary = TopicSummary.model_validate_json(row.summary)
        if unclaimed is None:
            unclaimed = set(range(summary.partition_count))
        if partitions := sorted(unclaimed.intersection(summary.partitions)):
            monitor = MonitorStatus(
                id=row.monitor,
                reported_by=row.reported_by,
                at=clock.timestamp(row.at),
                age_seconds=round(max(now - row.at, 0), 3),
                partitions=partitions,
                paused=summary.paused,
            )
            yield _Share(monitor, summary)
            unclaimed.difference_update(partitions)
        if not unclaimed:
            return


def _joined(topic: str, shares: Sequence[_Share]) -> ReportedTopic:
    totals = _totals(shares)
    fresh = [monitor for monitor, _ in shares if monitor.age_seconds <= STALE_SECONDS]
    unwatched = totals.partition_count - sum(len(monitor.partitions) for monitor in fresh)
    status: ReportingStatus = "current"
    if unwatched:
        status = "partial" if fresh else "stale"
    elif any(monitor.paused for monitor in fresh):
        status = "paused"
    monitors = [monitor for monitor, _ in shares]
    return ReportedTopic(topic=topic, status=status, unwatched_partitions=unwatched, monitors=monitors, totals=totals)


def _totals(shares: Sequence[_Share]) -> TopicTotals:
    summaries = [share.summary for share in shares]
    faults: Counter[FaultCount] = Counter()
    versions: Counter[VersionCount] = Counter()
    warnings: dict[tuple[str, str], TopicWarning] = {}
    stopped: list[StoppedPartition] = []
    for monitor, summary in shares:
        for fault in summary.faults:
            faults[fault.model_copy(update={"count": 0})] += fault.count
        for version in summary.versions:
            versions[version.model_copy(update={"count": 0})] += version.count
        for warning in summary.warnings:
            warnings.setdefault((warning.rule, warning.path), warning)
        stopped += (entry for entry in summary.stopped if entry.partition in monitor.partitions)
    lags = [summary.lag for summary in summaries if summary.lag is not None]
    timed = next((summary for summary in summaries if summary.cadence_seconds is not None), summaries[0])
    return TopicTotals(
        partition_count=summaries[0].partition_count,
        records=sum(summary.records for summary in summaries),
        invalid=sum(summary.invalid for summary in summaries),
        lag=sum(lags) if len(lags) == len(summaries) else None,
        cadence_seconds=timed.cadence_seconds,
        silence_seconds=timed.silence_seconds,
        faults=[fault.model_copy(update={"count": count}) for fault, count in faults.most_common(MAX_LISTED)],
        versions=[version.model_copy(update={"count": count}) for version, count in versions.most_common(MAX_LISTED)],
        warnings=list(warnings.values()),
        stopped=sorted(stopped, key=lambda entry: entry.partition),
    )
