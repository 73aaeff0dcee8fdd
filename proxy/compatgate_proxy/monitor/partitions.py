"""What a monitor knows about one partition that the group has given it."""

import time
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from confluent_kafka import TIMESTAMP_CREATE_TIME, Message

from compatgate_proxy import log
from compatgate_proxy.records.sources import readable_headers
from compatgate_rules.records.envelope import RecordHeaders

MAX_RECORDS_PER_TURN = 5000
_MAX_WAITING_BYTES = 1024 * 1024
_OVERHEAD_BYTES = 200
_KEPT_END_OFFSETS = 720
_FIRST_RETRY_SECONDS = 0.25
_QUIET_FAILURES = 2
"""A rebalance fails a transaction or two, and a registry's restart a call or two. That needs nobody's attention."""


class SourceRecord(NamedTuple):
    partition: int
    offset: int
    timestamp: int
    """In milliseconds, or -1 if the record has none."""
    has_create_time: bool
    key: bytes | None
    value: bytes | None
    headers: RecordHeaders | None
    """None if they cannot be read."""
    size: int
    fetched_at: float
    """By `time.monotonic()`."""

    @classmethod
    def of(cls, message: Message) -> "SourceRecord":
        key, value, headers = message.key(), message.value(), readable_headers(message)
        size = _OVERHEAD_BYTES + len(key or b"") + len(value or b"")
        if headers:
            size += sum(len(name) + len(content or b"") for name, content in headers)
        kind, timestamp = message.timestamp()
        partition, offset = message.partition() or 0, message.offset() or 0
        has_create_time = kind == TIMESTAMP_CREATE_TIME
        return cls(partition, offset, timestamp, has_create_time, key, value, headers, size, time.monotonic())


class StopReason(StrEnum):
    INVALID_RECORD = "invalid-record"
    TARGET_MISSING = "target-missing"
    TARGET_UNSUITABLE = "target-unsuitable"
    COPY_REFUSED = "copy-refused"
    COPY_FAILED = "copy-failed"
    REGISTRY = "registry"
    FAULT = "fault"


class PartitionStop(NamedTuple):
    """Why a partition does not get past an offset."""

    partition: int
    offset: int
    reason: StopReason
    message: str


@dataclass(slots=True)
class _EndOffset:
    offset: int
    first_seen: float
    """By `time.monotonic()`."""
    last_seen: float
    """In seconds since the epoch."""


class SourcePartition:
    """Keeps each record from when it is fetched until its offset is committed, so a retry needs no second fetch."""

    def __init__(self, topic: str, number: int) -> None:
        self.topic = topic
        self.number = number
        self.is_owned = True
        self.is_paused = False
        self.is_positioned = False
        """Whether it is certain that fetching began at the group's committed offset."""
        self.is_in_doubt = False
        """Whether a transaction has failed in a way that may have committed some of the waiting records."""
        self.waiting: list[SourceRecord] = []
        self.fetched_to: int | None = None
        self.stop: PartitionStop | None = None
        self.next_turn_at = 0.0
        self.suspect_limit: int | None = None
        """After a target has refused a batch, how many records to try at once, to find the one that it refuses."""
        self._waiting_bytes = 0
        self._failures = 0
        self._ends: deque[_EndOffset] = deque(maxlen=_KEPT_END_OFFSETS)

    def add(self, record: SourceRecord) -> None:
        self.waiting.append(record)
        self._waiting_bytes += record.size
        self.fetched_to = record.offset + 1

    @property
    def position(self) -> int | None:
        """The offset of the next record to check, once fetching has begun."""
        return self.waiting[0].offset if self.waiting else self.fetched_to

    def restart_at(self, offset: int) -> None:
        self.waiting, self._waiting_bytes, self.fetched_to = [], 0, offset

    @property
    def is_full(self) -> bool:
        return self._waiting_bytes > _MAX_WAITING_BYTES

    @property
    def goes_alone(self) -> bool:
        """Whether its next records may fail a whole batch, and so must not share one with another partition."""
        return bool(self.stop or self.suspect_limit)

    def next_records(self, written_by: float = float("inf")) -> list[SourceRecord]:
        records = self.waiting[: 1 if self.stop else self.suspect_limit or MAX_RECORDS_PER_TURN]
        return records[: bisect_right(records, written_by, key=self.written_by)]

    def advance(self, count: int) -> None:
        """Forget the first records, whose offsets have been committed."""
        if not count:
            return
        self._waiting_bytes -= sum(record.size for record in self.waiting[:count])
        del self.waiting[:count]
        if self.stop:
            log.info("partition resumed", topic=self.topic, partition=self.number)
        self.stop, self._failures = None, 0
        if self.suspect_limit:
            is_cleared = not self.waiting or self.suspect_limit >= MAX_RECORDS_PER_TURN
            self.suspect_limit = None if is_cleared else 2 * self.suspect_limit

    def halt(self, reason: StopReason, message: str, longest_wait: float) -> None:
        """Stop at the first waiting record, which is tried again after a wait that grows each time."""
        self.next_turn_at = time.monotonic() + min(longest_wait, _FIRST_RETRY_SECONDS * 2 ** min(self._failures, 20))
        self._failures += 1
        if reason in (StopReason.COPY_FAILED, StopReason.REGISTRY) and self._failures <= _QUIET_FAILURES:
            return
        stop = PartitionStop(self.number, self.waiting[0].offset, reason, message)
        if stop != self.stop:
            log.warning("partition stopped", topic=self.topic, **stop._asdict())
        self.stop = stop

    def note_end(self, offset: int, asked_at: float, answered_at: float) -> None:
        """Note the partition's end. It was asked for at a time since the epoch, and given by a monotonic one."""
        if self._ends and offset < self._ends[-1].offset:
            self._ends.clear()
        if self._ends and offset == self._ends[-1].offset:
            self._ends[-1].last_seen = asked_at
        else:
            self._ends.append(_EndOffset(offset, answered_at, asked_at))

    def written_by(self, record: SourceRecord) -> float:
        """Return the earliest `time.monotonic()` at which a fetched record is known to have been on the broker."""
        seen_at = next((end.first_seen for end in self._ends if end.offset > record.offset), record.fetched_at)
        return min(seen_at, record.fetched_at)

    def absent_at(self, offset: int) -> float | None:
        """Return the latest time since the epoch at which no consumer could read a record yet, if that is known."""
        if not self._ends or self._ends[0].offset > offset:
            return None
        return next(end.last_seen for end in reversed(self._ends) if end.offset <= offset)

    @property
    def lag(self) -> int | None:
        """How many offsets are still to be checked, if that is known."""
        if self.position is None or not self.is_positioned:
            return None
        return max(self.fetched_to or 0, self._ends[-1].offset if self._ends else 0) - self.position
