"""The group's committed offsets, which are the only state that monitors share or keep."""

from collections.abc import Mapping, Sequence

from confluent_kafka import Consumer, KafkaException, TopicPartition

from compatgate_proxy import log
from compatgate_proxy.monitor.clients import error_of
from compatgate_proxy.monitor.copier import TransactionalCopier
from compatgate_proxy.monitor.partitions import SourcePartition
from compatgate_proxy.monitor.routing import RecordCopy

_READ_SECONDS = 1
"""The call lasts this long whenever an open transaction hides an offset, and no other topic is served meanwhile."""


class GroupOffsets:
    def __init__(self, consumer: Consumer, copier: TransactionalCopier) -> None:
        self._consumer = consumer
        self._copier = copier
        self._group_metadata: object = None

    def note_assignment(self) -> None:
        """Remember the generation in which the partitions were assigned, by which the broker fences a transaction.

        Reading it just before a transaction would not do. A consumer that has meanwhile been thrown out of the group
        has no generation, and the broker takes offsets without one from anybody.
        """
        self._group_metadata = self._consumer.consumer_group_metadata()

    def commit(self, counts: Mapping[SourcePartition, int]) -> None:
        """Commit so many of each partition's waiting records, which need no copies."""
        try:
            self._consumer.commit(offsets=_offsets_after(counts), asynchronous=False)
        except KafkaException as exception:  # The next commit covers these. At worst, they are counted twice.
            log.warning("offsets not committed", error=error_of(exception).str())

    def commit_with_copies(self, counts: Mapping[SourcePartition, int], copies: Sequence[RecordCopy]) -> None:
        """Raise `KafkaException` if no transaction can begin, and `CopyFailed` if it does not end well."""
        self._copier.prepare()
        for partition in counts:
            partition.is_in_doubt = True
        self._copier.commit(copies, _offsets_after(counts), self._group_metadata)
        for partition in counts:
            partition.is_in_doubt = False

    def settle(self, partitions: Sequence[SourcePartition]) -> None:
        """Drop the records that a failed transaction has committed after all, or raise `KafkaException`."""
        self._copier.prepare()
        for partition, committed in self._committed(partitions).items():
            partition.advance(sum(record.offset < committed for record in partition.waiting))
            partition.is_in_doubt = False

    def position(self, partitions: Sequence[SourcePartition]) -> None:
        """Move newly assigned partitions to their committed offsets, or raise `KafkaException`.

        librdkafka usually has. But if the assignment changes while a dead monitor's transaction hides an offset, its
        version 2.16 falls back on `auto.offset.reset`, which would repeat or lose records.

        A partition without an offset gets one at once. With `auto.offset.reset=latest`, its next owner would otherwise
        begin at a later end, and skip the records in between.
        """
        offsets = self._committed(partitions)
        beginnings = [
            TopicPartition(partition.topic, partition.number, partition.position)
            for partition, committed in offsets.items()
            if committed < 0 and partition.position is not None
        ]
        if beginnings:
            self._consumer.commit(offsets=beginnings, asynchronous=False)
        for partition, committed in offsets.items():
            if committed >= 0 and committed != partition.position:
                place = TopicPartition(partition.topic, partition.number, committed)
                if partition.is_paused:  # Resuming it later could undo the seek.
                    self._consumer.resume([place])
                    partition.is_paused = False
                self._consumer.seek(place)
                partition.restart_at(committed)
            partition.is_positioned = True

    def _committed(self, partitions: Sequence[SourcePartition]) -> dict[SourcePartition, int]:
        """Read the offsets of one topic's partitions. This fails while an open transaction may yet change one."""
        by_number = {partition.number: partition for partition in partitions}
        asked = [TopicPartition(partition.topic, partition.number) for partition in partitions]
        answers = self._consumer.committed(asked, _READ_SECONDS)
        for answer in answers:
            if answer.error:
                raise KafkaException(answer.error)
        return {by_number[answer.partition]: answer.offset for answer in answers}


def _offsets_after(counts: Mapping[SourcePartition, int]) -> list[TopicPartition]:
    return [
        TopicPartition(partition.topic, partition.number, partition.waiting[count - 1].offset + 1)
        for partition, count in counts.items()
    ]
