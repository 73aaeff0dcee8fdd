"""Takes the waiting records of one topic through the check, the copies and the commit, a batch at a time."""

import time
import traceback
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from confluent_kafka import KafkaException

from compatgate_proxy import log
from compatgate_proxy.errors import Refusal
from compatgate_proxy.monitor.checking import BatchCheck
from compatgate_proxy.monitor.clients import error_of
from compatgate_proxy.monitor.copier import CopyFailed
from compatgate_proxy.monitor.metrics import MonitorMetrics
from compatgate_proxy.monitor.offsets import GroupOffsets
from compatgate_proxy.monitor.partitions import MAX_RECORDS_PER_TURN, SourcePartition, SourceRecord, StopReason
from compatgate_proxy.monitor.registry_calls import RegistryCalls, describe_refusal
from compatgate_proxy.monitor.routing import Obstacle, Routed, TopicRouter
from compatgate_proxy.monitor.status import MonitorPlan, TopicStatus
from compatgate_proxy.monitor.tally import TopicTally
from compatgate_proxy.records.writer_lookup import LAG_SECONDS
from compatgate_rules import catalog
from compatgate_rules.levels import Action

_POSITION_RETRY_SECONDS = 5
_LOOKUP_SPAN_SECONDS = 1
"""Records that were written within this time of each other wait for a lagging registry together."""
_WAIT_PER_SECOND_LOST = 5
"""A topic whose transactions time out waits so much longer than they took, to leave the time to the other topics."""


class TopicContext(NamedTuple):
    """What all the topics of a monitor share."""

    offsets: GroupOffsets
    registry: RegistryCalls
    metrics: MonitorMetrics
    longest_retry_seconds: float


class _Batch(NamedTuple):
    by_partition: dict[SourcePartition, list[SourceRecord]]
    records: list[SourceRecord]
    lookup: Future[None] | None = None

    @classmethod
    def of(cls, partitions: Iterable[SourcePartition], written_by: float = float("inf")) -> "_Batch":
        by_partition = {partition: own for partition in partitions if (own := partition.next_records(written_by))}
        return cls(by_partition, [record for own in by_partition.values() for record in own])


class TopicWorker:
    """Only the consumer's thread uses this. Whatever goes wrong here stops this topic's partitions and no others."""

    def __init__(self, topic: str, plan: MonitorPlan, context: TopicContext) -> None:
        self.topic = topic
        self.partitions: dict[int, SourcePartition] = {}
        self._context = context
        self._tally = TopicTally(topic, self.partitions, context.metrics)
        self._plan = plan
        self._check = BatchCheck(plan, topic)
        self._batch: _Batch | None = None
        self._obstacles: list[Obstacle] = []
        self._position_again_at = 0.0
        self.follow(plan)

    def follow(self, plan: MonitorPlan) -> None:
        """Go on under a new policy or list of topics. Either may be what a stopped partition waits for."""
        if plan.policy is not self._plan.policy:
            self._check, self._batch = BatchCheck(plan, self.topic), None
        self._plan = plan
        self._router = TopicRouter(self.topic, self._check.value_checker.settings.records, plan.partition_counts)
        for obstacle in self._router.obstacles:
            if obstacle not in self._obstacles:
                log.warning("target unusable", topic=self.topic, message=obstacle.message)
        self._obstacles = self._router.obstacles
        for partition in self.partitions.values():
            partition.next_turn_at = 0

    def take_turn(self) -> None:
        """Deal with one batch, or return at once if there is none or the registry has yet to answer."""
        self._position_new_partitions()
        partitions = list(self._batch.by_partition) if self._batch else self._due_partitions()
        began_at = time.monotonic()
        try:
            if partitions:
                self._work_on(partitions)
        except Refusal as refusal:
            self._halt(partitions, StopReason.REGISTRY, describe_refusal(refusal))
        except (CopyFailed, KafkaException) as failure:
            cause = error_of(failure).str() if isinstance(failure, KafkaException) else str(failure)
            log.warning("transaction failed", topic=self.topic, error=cause)
            least_wait = _WAIT_PER_SECOND_LOST * (time.monotonic() - began_at)
            self._halt(partitions, StopReason.COPY_FAILED, "Transactions fail. The monitor's log says why.", least_wait)
        except Exception as error:
            # The exception's text is left out, because it may quote a record.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.warning("check failed", topic=self.topic, error=type(error).__name__, frames=frames)
            self._halt(partitions, StopReason.FAULT, "The monitor met a fault of its own, and its log has the details.")

    def status(self) -> TopicStatus:
        checker, partitions = self._check.value_checker, self.partitions.values()
        lags = [partition.lag for partition in partitions]
        return TopicStatus(
            topic=self.topic,
            subject=checker.subjects.subject,
            owner=checker.settings.owner,
            partitions=sorted(self.partitions),
            partition_count=max(self._plan.partition_counts.get(self.topic, 0), max(self.partitions) + 1),
            records=self._tally.records,
            invalid=self._tally.invalid,
            faults=dict(self._tally.faults),
            versions=dict(self._tally.versions),
            lag=None if None in lags else sum(filter(None, lags)),
            stops=[partition.stop for partition in partitions if partition.stop],
            warnings=[fault for fault in self._tally.warnings() if checker.finding(fault)],
            warns_of_silence=checker.settings.action(catalog.CADENCE_MISSED, None, ()) is not Action.ALLOW,
        )

    def _position_new_partitions(self) -> None:
        """A partition can be moved only once fetching has begun."""
        unplaced = [partition for partition in self.partitions.values() if not partition.is_positioned]
        begun = [partition for partition in unplaced if partition.position is not None]
        if begun and time.monotonic() >= self._position_again_at:
            try:
                self._context.offsets.position(begun)
            except KafkaException as exception:
                log.info("waiting for offsets", topic=self.topic, error=error_of(exception).str())
                self._position_again_at = time.monotonic() + min(
                    _POSITION_RETRY_SECONDS, self._context.longest_retry_seconds
                )

    def _due_partitions(self) -> list[SourcePartition]:
        """Choose those that have waited longest. One that is in trouble goes alone, to stop no other."""
        now = time.monotonic()
        due = [partition for partition in self.partitions.values() if partition.waiting and partition.is_positioned]
        chosen: list[SourcePartition] = []
        records = 0
        for partition in sorted(due, key=lambda partition: partition.next_turn_at):
            if partition.next_turn_at > now or records >= MAX_RECORDS_PER_TURN:
                break
            if partition.goes_alone and chosen:
                continue
            chosen.append(partition)
            partition.next_turn_at = now
            records += MAX_RECORDS_PER_TURN if partition.goes_alone else len(partition.waiting)
        return chosen

    def _work_on(self, partitions: list[SourcePartition]) -> None:
        batch = self._batch = self._batch or self._begin(partitions)
        if batch.lookup and not batch.lookup.done():
            return
        self._batch = None
        if batch.lookup:
            batch.lookup.result()
        self._finish(batch)

    def _begin(self, partitions: list[SourcePartition]) -> _Batch:
        if in_doubt := [partition for partition in partitions if partition.is_in_doubt]:
            self._context.offsets.settle(in_doubt)
        batch = _Batch.of(partitions)
        if not batch.records or not self._check.begin(batch.records):
            return batch
        # An id in doubt holds a batch until its newest record is old enough, so new records must not join a backlog.
        oldest = min(partition.written_by(own[0]) for partition, own in batch.by_partition.items())
        old_enough = time.monotonic() - LAG_SECONDS
        older = _Batch.of(partitions, written_by=max(old_enough, oldest + _LOOKUP_SPAN_SECONDS))
        if len(older.records) < len(batch.records):
            batch = older
            self._check.begin(batch.records)
        written_by = max(partition.written_by(own[-1]) for partition, own in batch.by_partition.items())
        if any(partition.stop for partition in partitions):  # The registry is asked anew, since it may have the remedy.
            written_by = max(written_by, old_enough)
        lookup = self._context.registry.start(partial(self._check.ask_registry, written_by=written_by))
        return batch._replace(lookup=lookup)

    def _finish(self, batch: _Batch) -> None:
        if not batch.records:
            return
        checked = self._check.finish()
        routes: dict[SourcePartition, Routed] = {}
        left: set[int] = set()
        first = 0
        for partition, records in batch.by_partition.items():
            # The partition may have been revoked while the registry was being asked.
            routed = self._router.route(records, checked, first) if partition.is_owned else Routed(0, [], None)
            routes[partition] = routed
            left.update(range(first + routed.passed, first + len(records)))
            first += len(records)
        if not self._commit(routes):
            return
        for partition, routed in routes.items():
            partition.advance(routed.passed)
            if routed.obstacle:
                self._halt([partition], *routed.obstacle)
        self._tally.count(batch.records, checked, left, self._check.value_checker.settings.records.event_time)

    def _commit(self, routes: dict[SourcePartition, Routed]) -> bool:
        """Commit the records that may pass, with their copies. Return false if a target has refused some."""
        counts = {partition: routed.passed for partition, routed in routes.items() if routed.passed}
        if not counts:
            return True
        if not self._router.makes_copies:
            self._context.offsets.commit(counts)
            return True
        copies = [copy for routed in routes.values() for copy in routed.copies]
        try:
            self._context.offsets.commit_with_copies(counts, copies)
        except CopyFailed as failure:
            if not failure.refusals:
                raise
            self._narrow_down(counts, failure.refusals)
            return False
        for target, number in Counter(copy.topic for copy in copies).items():
            self._tally.count_copies("clean" if target == self._router.clean_topic else "quarantine", number)
        return True

    def _narrow_down(self, counts: dict[SourcePartition, int], refusals: dict[int, str]) -> None:
        """Halve a refused batch until one record is left, so that all before that record are still copied."""
        for partition, count in counts.items():
            if partition.number in refusals:
                partition.suspect_limit = max(1, count // 2)
                if sum(counts.values()) == 1:
                    # Each try costs a new producer, so the wait begins at its longest.
                    wait = self._context.longest_retry_seconds
                    self._halt([partition], StopReason.COPY_REFUSED, refusals[partition.number], wait)

    def _halt(
        self, partitions: Iterable[SourcePartition], reason: StopReason, message: str, least_wait: float = 0
    ) -> None:
        for partition in partitions:
            if partition.is_owned and partition.waiting:
                partition.halt(reason, message, self._context.longest_retry_seconds)
                partition.next_turn_at = max(partition.next_turn_at, time.monotonic() + least_wait)
