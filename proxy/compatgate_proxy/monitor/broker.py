"""Asks the brokers which topics exist, where partitions end, and what their newest records are. All calls block."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from confluent_kafka import IsolationLevel, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import OffsetSpec  # type: ignore[attr-defined]

from compatgate_proxy import clock
from compatgate_proxy.monitor.clients import KafkaClients
from compatgate_proxy.monitor.status import EndOffsets

Place = tuple[str, int]
"""A topic and one of its partitions."""

_CALL_SECONDS = 5
_TAIL_LENGTHS = (2, 64, 2048, 65_536)
"""How many offsets to read back, in turn. Transaction markers and aborted records take up offsets too."""


class OffsetRange(NamedTuple):
    start: int
    end: int


class BrokerProbe:
    """Its answers do not depend on how far the group has read. Each method can raise `KafkaException`."""

    def __init__(self, clients: KafkaClients) -> None:
        self._admin = clients.admin()
        self._tail_reader = clients.tail_reader()

    def partition_counts(self) -> dict[str, int]:
        """List all the topics, because asking for one by name could create it."""
        try:
            topics = self._admin.list_topics(timeout=_CALL_SECONDS).topics
        finally:
            self._admin.poll(0)  # This passes on its log.
            self._tail_reader.poll(0)
        return {name: len(topic.partitions) for name, topic in topics.items() if topic.partitions}

    def ends(self, places: Iterable[Place]) -> EndOffsets:
        """A partition whose leader does not answer is left out."""
        asked_at = clock.now()
        offsets = self._offsets(places, OffsetSpec.latest())  # type: ignore[no-untyped-call]
        return EndOffsets(offsets, asked_at, time.monotonic())

    def starts(self, places: Iterable[Place]) -> dict[Place, int]:
        return self._offsets(places, OffsetSpec.earliest())  # type: ignore[no-untyped-call]

    def newest_timestamps(self, ranges: Mapping[Place, OffsetRange]) -> dict[Place, float | None]:
        """Find the timestamp, in seconds, of the last committed record in each range, or None if it has none.

        A range that could not be read is left out.
        """
        found: dict[Place, float | None] = {place: None for place, (start, end) in ranges.items() if start >= end}
        pending = {place: whole for place, whole in ranges.items() if place not in found}
        for length in _TAIL_LENGTHS:
            tails = {place: OffsetRange(max(start, end - length), end) for place, (start, end) in pending.items()}
            read = self._read(tails) if tails else {}
            found |= {place: last for place, last in read.items() if last is not None or tails[place] == ranges[place]}
            pending = {place: ranges[place] for place in read if place not in found}
        return found

    def _offsets(self, places: Iterable[Place], which: OffsetSpec) -> dict[Place, int]:
        asked = {TopicPartition(*place): which for place in places}
        if not asked:
            return {}
        answers = self._admin.list_offsets(
            asked, isolation_level=IsolationLevel.READ_COMMITTED, request_timeout=_CALL_SECONDS
        )
        offsets = {}
        for place, answer in answers.items():
            with suppress(KafkaException):
                offsets[place.topic, place.partition] = answer.result().offset
        return offsets

    def _read(self, ranges: Mapping[Place, OffsetRange]) -> dict[Place, float | None]:
        last: dict[Place, float | None] = dict.fromkeys(ranges)
        unfinished = set(ranges)
        self._tail_reader.assign([TopicPartition(*place, start) for place, (start, _) in ranges.items()])
        deadline = time.monotonic() + _CALL_SECONDS
        try:
            while unfinished and (seconds_left := deadline - time.monotonic()) > 0:
                message = self._tail_reader.poll(seconds_left)
                if message is None or (place := (message.topic() or "", message.partition() or 0)) not in unfinished:
                    continue
                if error := message.error():
                    is_at_end = error.code() == KafkaError._PARTITION_EOF
                else:
                    last[place] = message.timestamp()[1] / 1000
                    is_at_end = (message.offset() or 0) + 1 >= ranges[place].end
                if is_at_end:
                    unfinished.remove(place)
                    self._tail_reader.incremental_unassign([TopicPartition(*place)])
        finally:
            self._tail_reader.unassign()
        return {place: timestamp for place, timestamp in last.items() if place not in unfinished}
