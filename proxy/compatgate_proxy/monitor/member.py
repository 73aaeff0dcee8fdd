"""The monitor's membership of its consumer group. It runs in a thread of its own, because Kafka's calls block."""

import threading
import time
from collections.abc import Sequence

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from compatgate_proxy import log
from compatgate_proxy.monitor.clients import KafkaClients
from compatgate_proxy.monitor.copier import TransactionalCopier
from compatgate_proxy.monitor.metrics import MonitorMetrics
from compatgate_proxy.monitor.offsets import GroupOffsets
from compatgate_proxy.monitor.partitions import MAX_RECORDS_PER_TURN, SourcePartition, SourceRecord
from compatgate_proxy.monitor.registry_calls import RegistryCalls
from compatgate_proxy.monitor.status import EndOffsets, MonitorPlan, TopicStatus
from compatgate_proxy.monitor.topic import TopicContext, TopicWorker

_FETCH_SECONDS = 0.1
"""How long records are gathered for one batch, so that a busy topic does not need a transaction for each."""
_FETCH_BYTES = 16 * 1024 * 1024
_TURNS_SECONDS = 1
"""After this long, the consumer is polled again even if some topics have not had their turn."""
_STATUS_SECONDS = 0.25
_REPEAT_ERROR_SECONDS = 60


class GroupMember:
    """Other threads only set `plan`, `ends` and `stopping`, and read the other public attributes.

    No transaction is open while the consumer is polled, so none is open when partitions are revoked.
    """

    def __init__(
        self, clients: KafkaClients, registry: RegistryCalls, metrics: MonitorMetrics, longest_retry_seconds: float
    ) -> None:
        self.plan: MonitorPlan | None = None
        self.ends: EndOffsets | None = None
        self.stopping = threading.Event()
        self.statuses: Sequence[TopicStatus] = ()
        self.has_joined = False
        self.polled_at = time.monotonic()
        self._consumer = clients.member()
        offsets = GroupOffsets(self._consumer, TransactionalCopier(clients, metrics))
        self._context = TopicContext(offsets, registry, metrics, longest_retry_seconds)
        self._followed: MonitorPlan | None = None
        self._noted_ends: EndOffsets | None = None
        self._workers: dict[str, TopicWorker] = {}
        """In the order of their next turns."""
        self._published_at = 0.0
        self._errors_logged_at: dict[tuple[int, str | None], float] = {}

    def run(self) -> None:
        """Work until `stopping` is set, and then leave the group. Raise `KafkaException` on a fatal error."""
        try:
            while not self.stopping.is_set():
                self._follow_plan()
                self._fetch()
                self._note_ends()
                self._give_turns()
                self._pause_full_partitions()
                if time.monotonic() > self._published_at + _STATUS_SECONDS:
                    self._publish()
        finally:
            self._consumer.close()

    def _follow_plan(self) -> None:
        plan, earlier = self.plan, self._followed
        if plan is None or plan is earlier:
            return
        self._followed = plan
        # A topic that has left the plan must get no more turns, although its partitions are revoked only later.
        for topic in self._workers.keys() & plan.topics:
            self._workers[topic].follow(plan)
        if earlier is None or plan.topics != earlier.topics:
            log.info("topics chosen", count=len(plan.topics), topics=plan.topics[:100])
            if plan.topics:
                self._consumer.subscribe(list(plan.topics), self._on_assign, self._on_revoke, self._on_revoke)
            else:
                self._consumer.unsubscribe()

    def _planned_workers(self) -> list[TopicWorker]:
        topics = set(self._followed.topics if self._followed else ())
        return [worker for topic, worker in self._workers.items() if topic in topics]

    def _on_assign(self, _: Consumer, assigned: list[TopicPartition]) -> None:
        assert self._followed
        self._context.offsets.note_assignment()
        self.has_joined = True
        for place in assigned:
            if place.topic not in self._workers:
                self._workers[place.topic] = TopicWorker(place.topic, self._followed, self._context)
            self._workers[place.topic].partitions[place.partition] = SourcePartition(place.topic, place.partition)
        if assigned:
            log.info("partitions assigned", count=len(assigned))

    def _on_revoke(self, consumer: Consumer, revoked: list[TopicPartition]) -> None:
        """Drop the waiting records. The next owner begins at the committed offset, and so reads them again."""
        for place in revoked:
            if partition := self._partition(place.topic, place.partition):
                partition.is_owned = False
                if partition.is_paused:  # Otherwise it would still be paused if it came back.
                    consumer.resume([place])
                del self._workers[place.topic].partitions[place.partition]
                if not self._workers[place.topic].partitions:
                    del self._workers[place.topic]
        log.info("partitions revoked", count=len(revoked))

    def _partition(self, topic: str | None, number: int | None) -> SourcePartition | None:
        worker = self._workers.get(topic or "")
        return worker.partitions.get(number) if worker and number is not None else None

    def _fetch(self) -> None:
        """Take records one by one. A batch could hold some from before a rebalance and some from after it."""
        self.polled_at = time.monotonic()
        deadline, size = self.polled_at + _FETCH_SECONDS, 0
        for _ in range(MAX_RECORDS_PER_TURN):
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0 or size > _FETCH_BYTES or (message := self._consumer.poll(seconds_left)) is None:
                return
            if error := message.error():
                self._note_event(message, error)
            elif partition := self._partition(message.topic(), message.partition()):
                record = SourceRecord.of(message)
                partition.add(record)
                size += record.size

    def _note_event(self, message: Message, error: KafkaError) -> None:
        if error.code() == KafkaError._PARTITION_EOF:
            if partition := self._partition(message.topic(), message.partition()):
                partition.fetched_to = message.offset()
            return
        if error.fatal() or error.code() == KafkaError._FATAL:
            raise KafkaException(error)
        kind, now = (error.code(), message.topic()), time.monotonic()
        if now > self._errors_logged_at.get(kind, float("-inf")) + _REPEAT_ERROR_SECONDS:
            self._errors_logged_at[kind] = now
            log.warning("consumer error", topic=message.topic(), error=error.str())

    def _note_ends(self) -> None:
        ends = self.ends
        if ends is None or ends is self._noted_ends:
            return
        self._noted_ends = ends
        for place, offset in ends.offsets.items():
            if partition := self._partition(*place):
                partition.note_end(offset, ends.asked_at, ends.answered_at)

    def _give_turns(self) -> None:
        deadline = time.monotonic() + _TURNS_SECONDS
        for worker in self._planned_workers():
            if time.monotonic() > deadline or self.stopping.is_set():
                return
            self._workers[worker.topic] = self._workers.pop(worker.topic)
            worker.take_turn()

    def _pause_full_partitions(self) -> None:
        """Bound the memory of the partitions that wait. Polling goes on, so the monitor stays in the group."""
        for worker in self._workers.values():
            for partition in worker.partitions.values():
                if partition.is_full != partition.is_paused:
                    partition.is_paused = partition.is_full
                    change = self._consumer.pause if partition.is_paused else self._consumer.resume
                    change([TopicPartition(partition.topic, partition.number)])

    def _publish(self) -> None:
        self._published_at = time.monotonic()
        self.statuses = sorted((worker.status() for worker in self._planned_workers()), key=lambda status: status.topic)
