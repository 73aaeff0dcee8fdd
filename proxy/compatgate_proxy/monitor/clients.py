"""The Kafka clients of a monitor. `--kafka-config` can change their defaults, but not what correctness rests on."""

import logging
from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient

_CONSUMER_DEFAULTS = {
    "auto.offset.reset": "earliest",
    "fetch.queue.backoff.ms": 10,  # Otherwise librdkafka idles for a second whenever its queue is full.
    "session.timeout.ms": 30_000,
    "topic.metadata.refresh.interval.ms": 30_000,  # This is how soon a new partition is noticed.
}
_CONSUMER_REQUIREMENTS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "isolation.level": "read_committed",
    # `GroupMember` relies on being told of each new generation of the group, which only this protocol does.
    "group.protocol": "classic",
    "partition.assignment.strategy": "cooperative-sticky",
}
_PRODUCER_DEFAULTS = {
    "batch.size": 256 * 1024,  # A topic's limit on size holds for a whole batch.
    "compression.type": "lz4",
    "message.max.bytes": 100 * 1024 * 1024,  # The target topic decides what is too large.
    "transaction.timeout.ms": 30_000,
}
_PRODUCER_REQUIREMENTS = {"enable.idempotence": True, "queue.buffering.max.messages": 0}


class KafkaClients:
    """Makes the clients. Each method raises `KafkaException` if librdkafka refuses the settings."""

    def __init__(self, settings: Mapping[str, Any], group: str) -> None:
        self.group = group
        self.monitor_id = uuid4().hex
        """Names this process. The group's generation fences a monitor that was replaced, so no name need be stable."""
        self._settings = {"reconnect.backoff.max.ms": 2000, **settings, "allow.auto.create.topics": False}
        logging.getLogger("librdkafka").addFilter(_is_worth_logging)

    def member(self) -> Consumer:
        return Consumer({**_CONSUMER_DEFAULTS, **self._settings, **_CONSUMER_REQUIREMENTS, "group.id": self.group})

    def tail_reader(self) -> Consumer:
        """Make a consumer that never joins the group or commits, and fetches little more than it is asked for."""
        settings = {key: value for key, value in self._settings.items() if key != "group.instance.id"}
        small_fetches = {
            "auto.offset.reset": "earliest",
            "max.partition.fetch.bytes": 16 * 1024,
            "fetch.wait.max.ms": 50,
        }
        return Consumer({**settings, **_CONSUMER_REQUIREMENTS, **small_fetches, "group.id": self.group})

    def producer(self) -> Producer:
        settings = {**_PRODUCER_DEFAULTS, **self._settings, **_PRODUCER_REQUIREMENTS}
        return Producer({**settings, "transactional.id": f"{self.group}-{self.monitor_id}"})

    def admin(self) -> AdminClient:
        return AdminClient(self._settings)


def error_of(exception: KafkaException) -> KafkaError:
    error: KafkaError = exception.args[0]
    return error


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """All clients share one file of settings, and each would warn about those that are meant for the others."""
    return not record.getMessage().startswith("CONFWARN")
