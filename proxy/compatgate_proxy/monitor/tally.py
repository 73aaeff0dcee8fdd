"""Counts a topic's records once their offsets are committed, and keeps the warnings that follow from them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from compatgate_proxy import clock
from compatgate_proxy.monitor.checking import CheckedRecords
from compatgate_proxy.monitor.metrics import MonitorMetrics
from compatgate_proxy.monitor.partitions import SourcePartition, SourceRecord
from compatgate_proxy.monitor.status import FaultKind
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.records.checker import CheckedBatch, CheckedGroup
from compatgate_rules.records.delivery import InvalidShareWatch, Promises, event_time, lateness_fault
from compatgate_rules.records.magnitude import MagnitudeWatch, RecordPlace
from compatgate_rules.records.writer_schemas import SubjectVersion

_MAX_FAULT_KINDS = 200
_LATENESS_WARNING_SECONDS = 15 * 60
_MAGNITUDE_WARNING_SECONDS = 60 * 60


class TopicTally:
    def __init__(self, topic: str, partitions: Mapping[int, SourcePartition], metrics: MonitorMetrics) -> None:
        self.records = 0
        self.invalid = 0
        self.faults: Counter[FaultKind] = Counter()
        self.versions: Counter[SubjectVersion] = Counter()
        self._label = metrics.topic_label(topic)
        self._partitions = partitions
        self._metrics = metrics
        self._invalid_share = InvalidShareWatch()
        self._magnitudes = MagnitudeWatch()
        self._shifts: list[RecordFault] = []
        self._shifts_until = 0.0
        self._lateness: RecordFault | None = None
        self._lateness_until = 0.0
        # Prometheus sees no increase in a series that begins above zero.
        for result in ("valid", "invalid"):
            metrics.records.labels(self._label, result)

    def count(
        self, records: Sequence[SourceRecord], checked: CheckedRecords, left: Collection[int], time_path: str | None
    ) -> None:
        """Count a batch, except for the positions in `left`, whose records will be checked again."""
        total, invalid = len(records) - len(left), len(checked.invalid.difference(left))
        if not total:
            return
        self.records += total
        self.invalid += invalid
        self._invalid_share.observe(clock.now(), total, invalid)
        self._metrics.records.labels(self._label, "valid").inc(total - invalid)
        self._metrics.records.labels(self._label, "invalid").inc(invalid)
        rules = Counter(
            rule
            for position in checked.values.findings.keys() | checked.keys.findings.keys()
            if position not in left
            for rule in {finding.rule.id for finding in checked.findings_at(position)}
        )
        for rule, number in rules.items():
            self._metrics.findings.labels(self._label, rule).inc(number)
        self._count_kinds(checked, left)
        decoded = checked.values._replace(faulty=checked.values.faulty.union(left))
        self._magnitudes.observe(decoded, lambda position: _place_of(records[position]))
        self._time_records(records, decoded, time_path)

    def count_copies(self, target: str, number: int) -> None:
        self._metrics.copies.labels(self._label, target).inc(number)

    def warnings(self) -> list[RecordFault]:
        """List the warnings that hold now, whatever the policy's action for them is."""
        now = clock.now()
        if self._shifts and now > self._shifts_until:
            # A watch reports each field only once, so a new one is needed to notice the next shift.
            self._shifts, self._magnitudes = [], MagnitudeWatch()
        for shift in self._magnitudes.new_shifts():
            self._shifts.append(shift.fault)
            self._shifts_until = now + _MAGNITUDE_WARNING_SECONDS
        lateness = self._lateness if now <= self._lateness_until else None
        return [fault for fault in (self._invalid_share.fault(now), lateness, *self._shifts) if fault]

    def _count_kinds(self, checked: CheckedRecords, left: Collection[int]) -> None:
        parts: dict[Literal["value", "key"], CheckedBatch] = {"value": checked.values, "key": checked.keys}
        for part, batch in parts.items():
            for position in batch.findings.keys() - left:
                for kind in {FaultKind(finding.rule.id, finding.path, part) for finding in batch.findings[position]}:
                    # In a recursive schema, the records decide how many paths there are.
                    is_listed = kind in self.faults or len(self.faults) < _MAX_FAULT_KINDS
                    self.faults[kind if is_listed else kind._replace(path="")] += 1
        for group in checked.values.groups:
            if group.version:
                self.versions[group.version] += len(set(group.positions).difference(left) if left else group.positions)

    def _time_records(self, records: Sequence[SourceRecord], decoded: CheckedBatch, time_path: str | None) -> None:
        results: Counter[str] = Counter()
        for group in decoded.groups:
            allowed = Promises.of(group.writer.root).allowed_lateness
            if allowed is None:
                continue
            for position, payload in zip(group.positions, group.payloads, strict=True):
                if position in decoded.faulty:
                    continue
                record = records[position]
                lateness = _since_event(record, group, payload, time_path) if time_path else self._in_transit(record)
                is_late = lateness is not None and lateness > allowed
                results["unmeasured" if lateness is None else "late" if is_late else "on_time"] += 1
                if is_late and results["late"] == 1:
                    self._lateness = lateness_fault(time_path or "", allowed, record.partition, record.offset)
                    self._lateness_until = clock.now() + _LATENESS_WARNING_SECONDS
        for result in ("on_time", "late", "unmeasured") if results else ():
            self._metrics.timed_records.labels(self._label, result).inc(results[result])

    def _in_transit(self, record: SourceRecord) -> float | None:
        """Measure from the producer's timestamp to when the broker last lacked the record. Our own lag adds nothing."""
        absent_at = self._partitions[record.partition].absent_at(record.offset)
        if absent_at is None or not record.has_create_time or record.timestamp <= 0:
            return None
        return absent_at - record.timestamp / 1000


def _since_event(record: SourceRecord, group: CheckedGroup, payload: bytes, time_path: str) -> float | None:
    if record.timestamp <= 0:
        return None
    written_at = record.timestamp / 1000
    happened_at = event_time(group.writer.decoder.as_json(payload), time_path, written_at)
    return None if happened_at is None else written_at - happened_at


def _place_of(record: SourceRecord) -> RecordPlace:
    return RecordPlace(record.partition, record.offset, record.timestamp)
