"""Prometheus metrics. Their names and labels are public, and every label has a bounded number of values."""

from collections.abc import Iterator, Mapping, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

_MAX_SERIES = 2000
_MAX_SUBJECT_LENGTH = 200
_OTHER_SUBJECTS = "(other)"
_DURATION_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20)


class SubjectCounter:
    """A counter whose first label is a subject. Once it has many series, new subjects are counted together."""

    def __init__(self, name: str, help_text: str, labels: Sequence[str], registry: CollectorRegistry) -> None:
        self._counter = Counter(name, help_text, ["subject", *labels], registry=registry)
        self._series: set[tuple[str, ...]] = set()

    def count(self, subject: str, *labels: str) -> None:
        series = (subject[:_MAX_SUBJECT_LENGTH], *labels)
        if len(self._series) < _MAX_SERIES:
            self._series.add(series)
        if series not in self._series:
            series = (_OTHER_SUBJECTS, *labels)
        self._counter.labels(*series).inc()


class SubjectGauge(Collector):
    """A gauge whose first label is a subject. The subjects beyond the limit on series are added up together."""

    def __init__(self, name: str, help_text: str, labels: Sequence[str], registry: CollectorRegistry) -> None:
        self._name = name
        self._help_text = help_text
        self._labels = labels
        self._values: Mapping[tuple[str, ...], int] = {}
        registry.register(self)

    def replace(self, values: Mapping[tuple[str, ...], int]) -> None:
        """Replace all series. Every key of `values` is a subject followed by the other labels."""
        self._values = values

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Build the series. A scrape calls this in its own thread, so their number costs the event loop nothing."""
        sums: dict[tuple[str, ...], int] = {}
        for index, ((subject, *labels), value) in enumerate(self._values.items()):
            series = (subject[:_MAX_SUBJECT_LENGTH] if index < _MAX_SERIES else _OTHER_SUBJECTS, *labels)
            sums[series] = sums.get(series, 0) + value
        family = GaugeMetricFamily(self._name, self._help_text, labels=["subject", *self._labels])
        for series, value in sums.items():
            family.add_metric(series, value)
        yield family


class Metrics:
    """Every metric that the server exports."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, help_text: str, *labels: str) -> Counter:
            return Counter(f"compatgate_{name}_total", help_text, labels, registry=registry)

        def subject_counter(name: str, help_text: str, *labels: str) -> SubjectCounter:
            return SubjectCounter(f"compatgate_{name}_total", help_text, labels, registry)

        def gauge(name: str, help_text: str, *labels: str) -> Gauge:
            return Gauge(f"compatgate_{name}", help_text, labels, registry=registry)

        def histogram(name: str, help_text: str, *labels: str) -> Histogram:
            full_name = f"compatgate_{name}_duration_seconds"
            return Histogram(full_name, help_text, labels, buckets=_DURATION_BUCKETS, registry=registry)

        self.registrations = subject_counter("registrations", "Judged registrations.", "decision", "bump", "enforced")
        self.findings = counter("findings", "Findings of judged registrations.", "rule", "action")
        self.rejections = subject_counter(
            "rejections", "Rejected or held registrations, by their worst rule.", "owner", "rule", "enforced"
        )
        self.alerts = subject_counter(
            "alerts", "Versions that were admitted with an alert, by their worst rule.", "owner", "rule"
        )
        self.known = counter("known_schemas", "Registrations of a schema that the subject already holds.")
        self.changes = counter("changes", "Deletes and other writes.", "kind", "decision", "enforced")
        self.bypassed = subject_counter("bypassed_versions", "Versions that bypassed the gate.", "decision")
        self.altered = subject_counter("altered_versions", "Versions that were not stored as they were judged.")
        self.lost = subject_counter("lost_versions", "Versions that the registry has lost.")
        self.registry_refusals = counter("registry_refusals", "Admitted registrations that the registry refused.")
        self.responses = counter("responses", "Answers on the registry port.", "route", "status")
        self.shed = counter("shed_requests", "Requests answered 503 because the gate was overloaded.")
        self.check_duration = histogram("check", "Time of one check, with the wait for a worker.")
        self.checks_under_way = gauge("checks_under_way", "Checks that are running or waiting for a worker.")
        self.request_duration = histogram("request", "Time of one request on the registry port.", "route")
        self.worker_failures = counter("worker_failures", "Checks whose worker died or ran out of time.", "cause")
        self.upstream_errors = counter("upstream_errors", "Calls to the registry that got no usable answer.")
        self.upstream_rate_limited = counter("upstream_rate_limited", "Calls that the registry answered with 429.")
        self.stale_answers = counter("stale_answers", "Answers repeated because the registry gave none.", "route")
        self.upstream_up = gauge("upstream_up", "1 if the registry answered the last probe.")
        self.ledger_up = gauge("ledger_up", "1 if the ledger answered the last probe.")
        self.approvals_waiting = gauge("approvals_waiting", "Approvals that nobody has decided yet.")
        self.deprecations_overdue = SubjectGauge(
            "compatgate_deprecations_overdue",
            "Deprecated fields and aliases kept past their window.",
            ["owner"],
            registry,
        )
        self.events_waiting = gauge("events_waiting", "Events in the outbox.", "sink")
        self.events_published = counter("events_published", "Events delivered.", "sink")
        self.event_failures = counter("event_failures", "Attempts to deliver an event that failed.", "sink")
        self.notifications = counter("notifications", "Messages to teams, by what became of them.", "team", "result")
        self.notifications_waiting = gauge("notifications_waiting", "Messages to teams in the outbox.", "team")
        self.notifications_waiting.labels("")  # Otherwise a gate with no backlog would not show the metric at all.
        self.notification_file_invalid = gauge(
            "notification_file_invalid", "1 while the file of addresses is bad and an older one is in use."
        )
        self.policy_valid = gauge("policy_valid", "0 while the policy file is bad and an older one is in force.")
        self.policy_info = gauge("policy_info", "1, with the fingerprint of the policy in force.", "fingerprint")
        self.policy_reloads = counter("policy_reloads", "Reloads of the policy file.", "result")
