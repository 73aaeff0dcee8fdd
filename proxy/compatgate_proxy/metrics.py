"""Prometheus metrics. Their names and labels are public, and no label can take unboundedly many values."""

from collections.abc import Mapping, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

_MOST_SERIES = 2000
_OTHER = "(other)"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20)


class SubjectCounter:
    """A counter whose first label is a subject. Once it has many series, new subjects are counted together."""

    def __init__(self, name: str, help: str, labels: Sequence[str], registry: CollectorRegistry) -> None:
        self._counter = Counter(name, help, ["subject", *labels], registry=registry)
        self._series: set[tuple[str, ...]] = set()

    def count(self, subject: str, *labels: str) -> None:
        series = (subject[:200], *labels)
        if len(self._series) < _MOST_SERIES:
            self._series.add(series)
        self._counter.labels(*(series if series in self._series else (_OTHER, *labels))).inc()


class SubjectGauge:
    """The same for a gauge, which is set all at once."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge = gauge

    def replace(self, values: Mapping[tuple[str, ...], int]) -> None:
        self._gauge.clear()
        for index, ((subject, *labels), value) in enumerate(values.items()):
            self._gauge.labels(subject[:200] if index < _MOST_SERIES else _OTHER, *labels).inc(value)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, help: str, *labels: str) -> Counter:
            return Counter(f"compatgate_{name}_total", help, labels, registry=registry)

        def by_subject(name: str, help: str, *labels: str) -> SubjectCounter:
            return SubjectCounter(f"compatgate_{name}_total", help, labels, registry)

        def gauge(name: str, help: str, *labels: str) -> Gauge:
            return Gauge(f"compatgate_{name}", help, labels, registry=registry)

        def histogram(name: str, help: str, *labels: str) -> Histogram:
            return Histogram(f"compatgate_{name}_duration_seconds", help, labels, buckets=_SECONDS, registry=registry)

        self.registrations = by_subject("registrations", "Judged registrations.", "decision", "bump", "enforced")
        self.findings = counter("findings", "Findings of judged registrations.", "rule", "action")
        self.rejections = by_subject(
            "rejections", "Rejected or held registrations, by their worst rule.", "owner", "rule", "enforced"
        )
        self.known = counter("known_schemas", "Registrations of a schema that the subject already holds.")
        self.changes = counter("changes", "Deletes and other writes.", "kind", "decision", "enforced")
        self.bypassed = by_subject("bypassed_versions", "Versions that went round the gate.", "decision")
        self.registry_refusals = counter("registry_refusals", "Admitted registrations that the registry refused.")
        self.responses = counter("responses", "Answers on the registry port.", "route", "status")
        self.shed = counter("shed_requests", "Requests answered 503 because the gate was overloaded.")
        self.check_duration = histogram("check", "Time of one check, with the wait for a worker.")
        self.checks_under_way = gauge("checks_under_way", "Checks that are running or waiting for a worker.")
        self.request_duration = histogram("request", "Time of one request on the registry port.", "route")
        self.worker_failures = counter("worker_failures", "Checks whose worker died or ran out of time.", "cause")
        self.upstream_errors = counter("upstream_errors", "Calls to the registry that got no usable answer.")
        self.upstream_up = gauge("upstream_up", "1 if the registry answered the last probe.")
        self.ledger_up = gauge("ledger_up", "1 if the ledger answered the last probe.")
        self.approvals_waiting = gauge("approvals_waiting", "Approvals that nobody has decided yet.")
        self.deprecations_overdue = SubjectGauge(
            gauge("deprecations_overdue", "Deprecated fields and aliases kept past their window.", "subject", "owner")
        )
        self.events_waiting = gauge("events_waiting", "Events in the outbox.", "sink")
        self.events_published = counter("events_published", "Events delivered.", "sink")
        self.event_failures = counter("event_failures", "Attempts to deliver an event that failed.", "sink")
        self.policy_valid = gauge("policy_valid", "0 while the policy file is bad and an older one is in force.")
        self.policy_reloads = counter("policy_reloads", "Reloads of the policy file.", "result")
