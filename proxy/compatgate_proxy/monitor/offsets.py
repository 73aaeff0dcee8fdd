"""The group's committed offsets, which are the only state that monitors share or keep."""

from collections.abc import Mapping, Sequence

from confluent_kafka import Consumer, KafkaException, TopicPartition

from compatgate_proxy import log
from compatgate_proxy.monitor.clients import error_of
from compatgate_proxy.monitor.copier import TransactionalCopier
from compatgate_proxy.monitor.partitions import SourcePartition
from compatgate_proxy.monitor.routing import RecordCopy

_READ_SECONDS = 10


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
        asked = [TopicPartition(partition.topic, partition.number) for partition in partitions]
        answers = {answer.partition: answer for answer in self._consumer.committed(asked, _READ_SECONDS)}
        for partition in partitions:
            committed = answers[partition.number]
            if committed.error:
                raise KafkaException(committed.error)
            partition.advance(sum(record.offset < committed.offset for record in partition.waiting))
            partition.is_in_doubt = False


def _offsets_after(counts: Mapping[SourcePartition, int]) -> list[TopicPartition]:
    return [
        TopicPartition(partition.topic, partition.number, partition.waiting[count - 1].offset + 1)
        for partition, count in counts.items()
    ]
