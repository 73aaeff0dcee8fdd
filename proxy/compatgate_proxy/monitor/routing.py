"""Decides where each record of a partition is copied to, and where the partition must stop."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from compatgate_proxy.monitor.checking import CheckedRecords
from compatgate_proxy.monitor.partitions import SourceRecord, StopReason
from compatgate_rules.policy import RecordSettings
from compatgate_rules.records.envelope import RecordHeaders
from compatgate_rules.records.quarantine import quarantine_headers


class RecordCopy(NamedTuple):
    source: SourceRecord
    topic: str
    partition: int
    headers: RecordHeaders


class Obstacle(NamedTuple):
    reason: StopReason
    message: str


class Routed(NamedTuple):
    passed: int
    """How many of the records may be committed. If that is not all, the next one has the obstacle."""
    copies: list[RecordCopy]
    obstacle: Obstacle | None


class TopicRouter:
    """Applies the policy's mode to the records of one topic."""

    def __init__(self, topic: str, settings: RecordSettings, partition_counts: Mapping[str, int]) -> None:
        self._topic = topic
        self._partition_counts = partition_counts
        self.clean_topic = settings.clean_topic_of(topic)
        self.quarantine_topic = settings.quarantine_topic_of(topic)
        self._is_strict = settings.mode == "strict" and self.clean_topic is not None
        self.makes_copies = bool(self.clean_topic or self.quarantine_topic)
        self._clean_obstacle = self._missing("clean", self.clean_topic) or self._unsuitable_clean_topic()
        self._quarantine_obstacle = self._missing("quarantine", self.quarantine_topic)

    @property
    def obstacles(self) -> list[Obstacle]:
        """What will stop a partition as soon as one of its records needs that target."""
        return [obstacle for obstacle in (self._clean_obstacle, self._quarantine_obstacle) if obstacle]

    def route(self, records: Sequence[SourceRecord], checked: CheckedRecords, first_position: int) -> Routed:
        """Route one partition's records, which begin at `first_position` of those that were checked."""
        copies: list[RecordCopy] = []
        for index, record in enumerate(records if self.makes_copies else ()):
            position = first_position + index
            is_invalid = position in checked.invalid
            outcome = self._for_invalid(record, checked, position) if is_invalid else self._for_valid(record)
            if isinstance(outcome, Obstacle):
                return Routed(index, copies, outcome)
            if outcome and record.headers is None:
                message = "The record cannot be copied unchanged, because the name of a header is not UTF-8."
                return Routed(index, copies, Obstacle(StopReason.COPY_REFUSED, message))
            if outcome:
                copies.append(outcome)
        return Routed(len(records), copies, None)

    def _for_valid(self, record: SourceRecord) -> RecordCopy | Obstacle | None:
        if self.clean_topic is None:
            return None
        return self._clean_obstacle or RecordCopy(record, self.clean_topic, record.partition, record.headers or ())

    def _for_invalid(
        self, record: SourceRecord, checked: CheckedRecords, position: int
    ) -> RecordCopy | Obstacle | None:
        if self._is_strict:
            finding = next(finding for finding in checked.findings_at(position) if finding.makes_invalid)
            part = "value" if position in checked.values.invalid else "key"
            place = f" at {finding.path}" if finding.path else ""
            return Obstacle(StopReason.INVALID_RECORD, f"The {part} breaks {finding.rule.id}{place}. {finding.message}")
        if self.quarantine_topic is None or self._quarantine_obstacle:
            return self._quarantine_obstacle
        of_value, of_key = checked.values.findings.get(position, ()), checked.keys.findings.get(position, ())
        added = quarantine_headers(of_value, self._topic, record.partition, record.offset, key_findings=of_key)
        partition = record.partition % self._partition_counts[self.quarantine_topic]
        return RecordCopy(record, self.quarantine_topic, partition, [*(record.headers or ()), *added])

    def _missing(self, role: str, target: str | None) -> Obstacle | None:
        if target is None or self._partition_counts.get(target):
            return None
        message = f"The {role} topic {target} does not exist, or the monitor may not describe it."
        return Obstacle(StopReason.TARGET_MISSING, message)

    def _unsuitable_clean_topic(self) -> Obstacle | None:
        if self.clean_topic is None:
            return None
        if self.clean_topic == self.quarantine_topic:
            message = f"The clean topic {self.clean_topic} is also the quarantine topic."
            return Obstacle(StopReason.TARGET_UNSUITABLE, message)
        needed, found = self._partition_counts.get(self._topic), self._partition_counts[self.clean_topic]
        if found == needed:
            return None
        message = f"The clean topic {self.clean_topic} needs as many partitions as its source: {needed}, not {found}."
        return Obstacle(StopReason.TARGET_UNSUITABLE, message)
