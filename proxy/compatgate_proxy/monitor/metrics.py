"""The monitor's Prometheus metrics. Their names and labels are public, and no label holds a part of a record."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from compatgate_proxy.metrics import Metrics
from compatgate_proxy.monitor.partitions import StopReason
from compatgate_proxy.monitor.status import TopicStatus
from compatgate_rules import catalog

_PREFIX = "compatgate_monitor_"
_MAX_TOPICS = 1000
_OTHER_TOPICS = "(other)"
_WARNINGS = (catalog.CADENCE_MISSED, catalog.RECORDS_LATE, catalog.MAGNITUDE_SHIFTED, catalog.INVALID_RECORDS_ROSE)
_TOPIC_GAUGES = {
    "partitions": ("Partitions that this monitor reads.", ()),
    "lag_records": ("Offsets in those partitions that are still to be checked.", ()),
    "stopped_partitions": ("Partitions that cannot get past a record.", ("reason",)),
    "warning": ("1 while a warning about the topic holds.", ("owner", "rule")),
    "cadence_seconds": ("The cadence that the topic's schema promises.", ()),
    "silence_seconds": ("Time since a record arrived on any partition of a topic with a cadence.", ()),
}


class MonitorMetrics(Collector):
    """Every metric that a monitor exports. A topic's gauges go when its last partition moves to another monitor."""

    def __init__(self) -> None:
        self.statuses: Callable[[], Sequence[TopicStatus]] = tuple
        self._topics: set[str] = set()
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(self)
        self.of_policy = Metrics()
        """The gate's metrics, of which only those about the policy file are exported."""
        for metric in (self.of_policy.policy_valid, self.of_policy.policy_info, self.of_policy.policy_reloads):
            registry.register(metric)

        def counter(name: str, help_text: str, *labels: str) -> Counter:
            return Counter(f"{_PREFIX}{name}_total", help_text, labels, registry=registry)

        self.records = counter("records", "Checked records.", "topic", "result")
        self.findings = counter("findings", "Records with a finding of a rule.", "topic", "rule")
        self.copies = counter("copies", "Records copied in committed transactions.", "topic", "target")
        self.timed_records = counter("timed_records", "Records with an allowed lateness.", "topic", "result")
        self.transactions = counter("transactions", "Kafka transactions.", "result")
        self.report_failures = counter("report_failures", "Reports that the gate did not take.")
        self.kafka_up = Gauge(f"{_PREFIX}kafka_up", "1 if Kafka answered the last probe.", registry=registry)
        self.registry_up = Gauge(f"{_PREFIX}registry_up", "1 if the registry is answering.", registry=registry)
        for result in ("committed", "failed"):
            self.transactions.labels(result)

    def topic_label(self, topic: str) -> str:
        if len(self._topics) < _MAX_TOPICS:
            self._topics.add(topic)
        return topic if topic in self._topics else _OTHER_TOPICS

    def collect(self) -> Iterator[GaugeMetricFamily]:
        values: dict[str, dict[tuple[str, ...], float]] = {name: defaultdict(float) for name in _TOPIC_GAUGES}
        for status in self.statuses():
            topic = self.topic_label(status.topic)
            for name, labels, value in _gauges_of(status):
                if topic != _OTHER_TOPICS or not name.endswith("_seconds"):  # A sum of durations would mean nothing.
                    values[name][topic, *labels] += value
        for name, (help_text, label_names) in _TOPIC_GAUGES.items():
            family = GaugeMetricFamily(_PREFIX + name, help_text, labels=["topic", *label_names])
            for series, value in values[name].items():
                family.add_metric(series, value)
            yield family


def _gauges_of(status: TopicStatus) -> Iterator[tuple[str, tuple[str, ...], float]]:
    yield "partitions", (), len(status.partitions)
    if status.lag is not None:
        yield "lag_records", (), status.lag
    for reason in StopReason:
        yield "stopped_partitions", (reason,), sum(stop.reason is reason for stop in status.stops)
    for rule in _WARNINGS:
        yield "warning", (status.owner or "", rule.id), any(fault.rule is rule for fault in status.warnings)
    if status.cadence is not None:
        yield "cadence_seconds", (), status.cadence
    if status.silence is not None:
        yield "silence_seconds", (), status.silence
