"""Reads a topic once, up to the end that it had at the start. It joins no group, and commits and creates nothing."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer, KafkaError, KafkaException, Message, TopicPartition

from compatgate_proxy.records.sources import RecordSelection, SourceBatch, SourceError, readable_headers
from compatgate_rules.records.magnitude import RecordPlace
from compatgate_rules.text.wording import listing, show, suggestion

_DEFAULTS = {
    "group.id": "compatgate-records-check",  # The client needs one, although it joins no group.
    "fetch.queue.backoff.ms": 5,  # By default, the client rests for a second whenever its queue is full.
    "fetch.wait.max.ms": 50,
    "fetch.max.bytes": 8 * 2**20,
    "queued.max.messages.kbytes": 16_384,
    "queued.min.messages": 20_000,
}
_FIXED = {
    "allow.auto.create.topics": False,
    "auto.offset.reset": "earliest",  # Retention may delete the oldest records while they are being read.
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "isolation.level": "read_committed",
    "log_level": 0,
}
_BATCH_RECORDS = 8192
_BATCH_SECONDS = 0.1
"""This also bounds the size of a batch of large records."""
_TRANSACTION_WAIT_SECONDS = 2
_SAMPLE_RUNS = 10

_Offsets = dict[int, range]
"""Some offsets of each partition."""


class TopicSource:
    def __init__(self, settings: Mapping[str, Any], topic: str, selection: RecordSelection, timeout: float) -> None:
        """`timeout` is how many seconds the brokers may stay silent."""
        self.is_whole_topic = False
        self.notes: list[str] = []
        self.written_by = time.monotonic()
        self._settings = {**_DEFAULTS, **settings, **_FIXED, "error_cb": self._note_error}
        self._topic = topic
        self._selection = selection
        self._timeout = timeout
        self._cause = ""
        """The client's latest complaint, which says more than the time-out that follows it."""

    def batches(self) -> Iterator[SourceBatch]:
        try:
            with closing(Consumer(self._settings)) as consumer:
                try:
                    for offsets in self._plan(consumer):
                        yield from self._read(consumer, offsets)
                except KafkaException:
                    consumer.poll(0)  # The client calls `error_cb` only when it is polled.
                    raise
        except KafkaException as error:
            raise self._error(error.args[0].str()) from None

    def _note_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN or not self._cause:
            self._cause = error.str()

    def _error(self, problem: str) -> SourceError:
        cause = f" ({self._cause})" if self._cause else ""
        return SourceError(f"cannot read the topic {show(self._topic, 260)} from Kafka: {problem}{cause}")

    def _plan(self, consumer: Consumer) -> list[_Offsets]:
        """Choose the offsets to read, in one or more runs."""
        selection, existing = self._selection, self._partitions(consumer)
        if missing := sorted(set(selection.partitions) - set(existing)):
            raise self._error(f"it has no partition {missing[0]}, but only 0 to {existing[-1]}")
        partitions = sorted(set(selection.partitions)) or existing
        ends, is_held_up = self._committed_ends(consumer, partitions)
        self.written_by = time.monotonic()
        starts = self._offsets_at(consumer, partitions, OFFSET_BEGINNING)
        whole = {partition: range(starts[partition], ends[partition]) for partition in partitions}
        if selection.since is not None:
            starts = ends | self._offsets_at(consumer, partitions, selection.since)
        untils = {} if selection.until is None else self._offsets_at(consumer, partitions, selection.until)
        last_offset = max(ends.values()) if selection.last_offset is None else selection.last_offset
        chosen = {
            partition: range(
                max(starts[partition], selection.first_offset or 0),
                min(end, untils.get(partition, end), last_offset + 1),
            )
            for partition, end in ends.items()
        }
        runs = _sampled(chosen, selection.sample) if selection.sample else [chosen]
        self.is_whole_topic = partitions == existing and runs == [whole] and not is_held_up
        return runs

    def _partitions(self, consumer: Consumer) -> list[int]:
        # All topics are listed, because asking for one by name could create it.
        topics = consumer.list_topics(timeout=self._timeout).topics
        if self._topic not in topics:
            problem = "there is no such topic, or these credentials cannot see it"
            raise SourceError(f"{show(self._topic, 260)}: {problem}{suggestion(self._topic, topics)}")
        if not topics[self._topic].partitions:
            raise self._error("it has no partitions yet")
        return sorted(topics[self._topic].partitions)

    def _committed_ends(self, consumer: Consumer, partitions: Sequence[int]) -> tuple[dict[int, int], bool]:
        """Find where each partition ends, and whether an open transaction hides records from consumers."""
        with closing(Consumer({**self._settings, "isolation.level": "read_uncommitted"})) as other:
            ends = self._offsets_at(other, partitions, OFFSET_END)
        deadline = time.monotonic() + _TRANSACTION_WAIT_SECONDS
        while True:
            stable = self._offsets_at(consumer, partitions, OFFSET_END)
            held_up = [str(partition) for partition in partitions if stable[partition] < ends[partition]]
            if not held_up or time.monotonic() > deadline:
                break
            time.sleep(0.1)
        if held_up:
            self.notes.append(
                f"A transaction is open in partition {listing(held_up, ', ')}. Nothing after it was read."
            )
        return {partition: min(ends[partition], stable[partition]) for partition in partitions}, bool(held_up)

    def _offsets_at(self, consumer: Consumer, partitions: Sequence[int], moment: int) -> dict[int, int]:
        """Find each partition's first offset from a time on, if it has one. A time may also be the start or the end."""
        asked = [TopicPartition(self._topic, partition, moment) for partition in partitions]
        found = consumer.offsets_for_times(asked, timeout=self._timeout)
        for answer in found:
            if answer.error or (moment < 0 and answer.offset < 0):
                problem = answer.error.str() if answer.error else "the broker gave no offset"
                raise self._error(f"partition {answer.partition}: {problem}")
        return {answer.partition: answer.offset for answer in found if answer.offset >= 0}

    def _read(self, consumer: Consumer, offsets: _Offsets) -> Iterator[SourceBatch]:
        unfinished = {partition: span for partition, span in offsets.items() if span}
        consumer.incremental_assign(
            [TopicPartition(self._topic, partition, span.start) for partition, span in unfinished.items()]
        )
        heard_at = time.monotonic()
        while unfinished:
            messages = consumer.consume(_BATCH_RECORDS, _BATCH_SECONDS)
            reading = set(unfinished)
            records = messages if _are_inside(messages, unfinished) else self._records_among(messages, unfinished)
            if finished := reading - unfinished.keys():
                consumer.incremental_unassign([TopicPartition(self._topic, partition) for partition in finished])
            if records:
                yield _batch_of(records)
            if records or finished:
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > self._timeout:
                partitions = listing(map(str, sorted(unfinished)), ", ")
                raise self._error(f"partition {partitions} gave nothing for {self._timeout:g} s")

    def _records_among(self, messages: Sequence[Any], unfinished: _Offsets) -> list[Message]:
        """Drop the events and the records past the end. Take each partition that has ended out of `unfinished`.

        A partition's last offset may hold no record, because of compaction or a transaction.
        """
        records = []
        for message in messages:
            error = message.error()
            if error is not None and error.code() != KafkaError._PARTITION_EOF:
                self._handle(error)
            elif (span := unfinished.get(message.partition())) is not None:
                next_offset = message.offset() + (error is None)
                if error is None and next_offset <= span.stop:
                    records.append(message)
                if next_offset >= span.stop:
                    del unfinished[message.partition()]
        return records

    def _handle(self, error: KafkaError) -> None:
        if error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:  # Reading needs no group.
            raise self._error(error.str())


def _are_inside(messages: Sequence[Any], unfinished: _Offsets) -> bool:
    """Tell quickly whether all messages are records, and none is near the end of its partition."""
    if set(map(type, map(Message.error, messages))) != {type(None)}:  # A `KafkaError` cannot be compared with None.
        return False
    partitions: set[Any] = set(map(Message.partition, messages))
    offsets: Iterator[Any] = map(Message.offset, messages)
    return partitions <= unfinished.keys() and max(offsets) + 1 < min(unfinished[number].stop for number in partitions)


def _sampled(offsets: _Offsets, size: int) -> list[_Offsets]:
    """Choose about `size` offsets, in runs that are spread from the start of each partition to its end."""
    total = sum(map(len, offsets.values()))
    if total <= size:
        return [offsets]
    runs: list[_Offsets] = [{} for _ in range(_SAMPLE_RUNS)]
    for partition, span in offsets.items():
        share = -(-len(span) * size // total)
        for index, run in enumerate(runs):
            skipped = (len(span) - share) * index // (_SAMPLE_RUNS - 1)
            taken, taken_after = share * index // _SAMPLE_RUNS, share * (index + 1) // _SAMPLE_RUNS
            run[partition] = span[skipped + taken : skipped + taken_after]
    return runs


def _batch_of(messages: Sequence[Any]) -> SourceBatch:
    headers = list(map(readable_headers, messages))
    return SourceBatch(
        values=[message.value() for message in messages],
        headers=headers,
        partitions=[message.partition() for message in messages],
        keys=lambda: [message.key() for message in messages],
        place_of=partial(_place_of, messages),
        with_unreadable_headers=[position for position, listed in enumerate(headers) if listed is None],
    )


def _place_of(messages: Sequence[Any], position: int) -> RecordPlace:
    message = messages[position]
    return RecordPlace(message.partition(), message.offset(), message.timestamp()[1])
