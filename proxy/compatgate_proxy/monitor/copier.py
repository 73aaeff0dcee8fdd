"""Writes copies and the source's offsets in one Kafka transaction, so that both happen or neither does."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from confluent_kafka import KafkaError, KafkaException, Message, Producer, TopicPartition

from compatgate_proxy.monitor.clients import KafkaClients, error_of
from compatgate_proxy.monitor.metrics import MonitorMetrics
from compatgate_proxy.monitor.routing import RecordCopy

_STEP_SECONDS = 10
"""How long each step of a transaction may take. Meanwhile no other topic is served."""
_REFUSALS = {
    KafkaError.MSG_SIZE_TOO_LARGE: "it is too large",
    KafkaError.RECORD_LIST_TOO_LARGE: "it is too large",
    KafkaError.INVALID_TIMESTAMP: "its timestamp is out of range",
    KafkaError.INVALID_RECORD: "it is not valid there, as a record without a key is not in a compacted topic",
    KafkaError.INVALID_MSG: "it is not valid there",
    KafkaError.POLICY_VIOLATION: "it breaks a policy of the broker",
}
"""The errors that are about the records themselves. A broker refuses a whole batch for the sake of one record."""


class CopyFailed(Exception):
    """A transaction has failed. Only the group's offsets can tell whether it was committed all the same."""

    def __init__(self, message: str, refusals: dict[int, str]) -> None:
        super().__init__(message)
        self.refusals = refusals
        """What a target said of the records of each source partition that it refused."""


class TransactionalCopier:
    """Has no producer until it is first used, so a monitor that copies nothing needs no right to transactions."""

    def __init__(self, clients: KafkaClients, metrics: MonitorMetrics) -> None:
        self._clients = clients
        self._metrics = metrics
        self._producer: Producer | None = None

    def prepare(self) -> Producer:
        """Return a producer, once the broker has ended any transaction that an earlier one of this process left."""
        if self._producer is None:
            producer = self._clients.producer()
            try:
                producer.list_topics(timeout=_STEP_SECONDS)  # Unless it is connected, the next call idles for a while.
                producer.init_transactions(_STEP_SECONDS)
            finally:
                producer.poll(0)  # This passes on its log.
            self._producer = producer
        return self._producer

    def commit(self, copies: Sequence[RecordCopy], offsets: list[TopicPartition], group_metadata: object) -> None:
        """Raise `CopyFailed` if a copy fails, or if `group_metadata` is no longer of the group's generation."""
        producer = self.prepare()
        refusals: dict[int, str] = {}
        try:
            producer.begin_transaction()
            for copy in copies:
                _produce(producer, copy, refusals)
            producer.send_offsets_to_transaction(offsets, group_metadata, _STEP_SECONDS)
            producer.commit_transaction(_STEP_SECONDS)
        except BaseException as exception:
            self._metrics.transactions.labels("failed").inc()
            self._abort(producer)
            if isinstance(exception, KafkaException):
                raise CopyFailed(error_of(exception).str(), refusals) from None
            raise
        self._metrics.transactions.labels("committed").inc()

    def _abort(self, producer: Producer) -> None:
        """Give the producer up, because a refused batch leaves it with a gap in its sequence numbers.

        One that is fenced, or whose commit has timed out, cannot even abort. Its successor ends the transaction then.
        """
        self._producer = None
        with suppress(KafkaException):
            producer.abort_transaction(_STEP_SECONDS)
        producer.purge(blocking=False)
        producer.poll(0)


def _produce(producer: Producer, copy: RecordCopy, refusals: dict[int, str]) -> None:
    source = copy.source
    on_delivery = partial(_note_refusal, refusals, copy)
    try:
        producer.produce(
            copy.topic,
            source.value,
            source.key,
            copy.partition,
            timestamp=source.timestamp,
            headers=list(copy.headers),
            on_delivery=on_delivery,
        )
    except KafkaException as exception:
        on_delivery(error_of(exception), None)
        raise


def _note_refusal(refusals: dict[int, str], copy: RecordCopy, error: KafkaError | None, _: Message | None) -> None:
    # The broker's own words are left out, because a validator there may quote the record.
    if error is not None and (cause := _REFUSALS.get(error.code())):
        refusals[copy.source.partition] = f"The topic {copy.topic} refuses the record, because {cause}."
