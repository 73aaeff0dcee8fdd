"""Publishes events to a Kafka topic as CloudEvents in structured mode, with the subject as the record key.

The Kafka client is an optional dependency, so it is imported only where it is used.
"""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from compatgate_proxy.errors import StartError
from compatgate_proxy.ledger.outbox import KAFKA, Event

_HEADERS = {"content-type": "application/cloudevents+json; charset=UTF-8"}
_PRODUCER_DEFAULTS = {
    "enable.idempotence": "true",
    "message.timeout.ms": "10000",  # This can be short, because the outbox retries for as long as it takes.
    "partitioner": "murmur2_random",  # Java clients partition in the same way.
    "reconnect.backoff.max.ms": "2000",
}


def topic_problem(settings: Mapping[str, Any], topic: str, seconds: float) -> str | None:
    """Return the reason why the topic cannot be used, or None. This call blocks for up to `seconds`."""
    from confluent_kafka import KafkaException
    from confluent_kafka.admin import AdminClient

    causes: list[str] = []
    admin = None
    try:
        error_capture: dict[str, Any] = {"log_level": 0, "error_cb": lambda error: causes.append(error.str())}
        admin = AdminClient({**settings, **error_capture})
        # List all topics, because asking for one by name could create it.
        topics = admin.list_topics(timeout=seconds).topics
    except KafkaException as error:
        if admin is not None:
            admin.poll(0)  # The client calls `error_cb` only when it is polled.
        return next(iter(causes), None) or str(error.args[0].str())
    return None if topic in topics else f"there is no topic {topic} for events, or these credentials cannot see it"


class KafkaSink:
    name = KAFKA
    max_retry_seconds = 5.0

    def __init__(self, settings: Mapping[str, Any], topic: str) -> None:
        import confluent_kafka

        self._topic = topic
        self._producer_errors = (confluent_kafka.KafkaException, BufferError)
        self._create_producer = partial(confluent_kafka.Producer, {**_PRODUCER_DEFAULTS, **settings})
        try:
            self._producer = self._create_producer()
        except confluent_kafka.KafkaException as error:
            raise StartError(f"the Kafka settings are not valid: {error.args[0].str()}") from None

    async def send(self, events: Sequence[Event]) -> list[str | None]:
        results: dict[int, str | None] = {}

        def record_result(event_id: int, error: object, _message: object) -> None:
            results[event_id] = str(error) if error else None

        try:
            for event in events:
                on_delivery = partial(record_result, event.id)
                self._producer.produce(
                    self._topic, event.body, event.subject, headers={**_HEADERS}, on_delivery=on_delivery
                )
            while len(results) < len(events):
                if not self._producer.poll(0):
                    await asyncio.sleep(0.01)
        except self._producer_errors as error:
            # An idempotent producer does not recover from a fatal error.
            await self.close()
            self._producer = self._create_producer()
            return [results.get(event.id) or str(error) for event in events]
        return [results[event.id] for event in events]

    async def close(self) -> None:
        self._producer.purge()  # The events that were not sent are still in the outbox.
