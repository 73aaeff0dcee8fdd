"""CloudEvents in Kafka's structured mode, keyed by subject."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from compatgate_proxy.errors import StartError
from compatgate_proxy.files import FileError, read_text
from compatgate_proxy.ledger.outbox import KAFKA, Event

_HEADERS = {"content-type": "application/cloudevents+json; charset=UTF-8"}
_DEFAULTS = {
    "enable.idempotence": "true",
    "message.timeout.ms": "10000",  # the outbox does the long waiting
    "partitioner": "murmur2_random",  # as Java clients partition
    "reconnect.backoff.max.ms": "2000",
}


def client_settings(bootstrap: str, properties: Path | None) -> dict[str, Any]:
    if find_spec("confluent_kafka") is None:
        raise StartError("--kafka-bootstrap needs the extra `kafka`: install compatgate[kafka]")
    own = _read_properties(properties) if properties else {}
    return {"client.id": "compatgate", **own, "bootstrap.servers": bootstrap, "logger": logging.getLogger("librdkafka")}


def topic_problem(settings: Mapping[str, Any], topic: str, seconds: float) -> str | None:
    """It blocks. All topics are listed, since asking for one by name could create it."""
    from confluent_kafka import KafkaException
    from confluent_kafka.admin import AdminClient

    causes: list[str] = []
    admin = None
    try:
        quiet: dict[str, Any] = {"log_level": 0, "error_cb": lambda error: causes.append(error.str())}
        admin = AdminClient({**settings, **quiet})
        topics = admin.list_topics(timeout=seconds).topics
    except KafkaException as error:
        if admin is not None:
            admin.poll(0)
        return next(iter(causes), None) or str(error.args[0].str())
    return None if topic in topics else f"there is no topic {topic} for events, or these credentials cannot see it"


class KafkaSink:
    name = KAFKA
    longest_pause = 5.0

    def __init__(self, settings: Mapping[str, Any], topic: str) -> None:
        import confluent_kafka

        self._topic = topic
        self._errors = (confluent_kafka.KafkaException, BufferError)
        self._connect = partial(confluent_kafka.Producer, {**_DEFAULTS, **settings})
        try:
            self._producer = self._connect()
        except confluent_kafka.KafkaException as error:
            raise StartError(f"the Kafka settings are not valid: {error.args[0].str()}") from None

    async def send(self, events: Sequence[Event]) -> list[str | None]:
        results: dict[int, str | None] = {}

        def report(id: int, error: object, _: object) -> None:
            results[id] = str(error) if error else None

        try:
            for event in events:
                on_delivery = partial(report, event.id)
                self._producer.produce(
                    self._topic, event.body, event.subject, headers={**_HEADERS}, on_delivery=on_delivery
                )
            while len(results) < len(events):
                if not self._producer.poll(0):
                    await asyncio.sleep(0.01)
        except self._errors as error:
            # An idempotent producer does not recover from a fatal error.
            await self.close()
            self._producer = self._connect()
            return [results.get(event.id) or str(error) for event in events]
        return [results[event.id] for event in events]

    async def close(self) -> None:
        self._producer.purge()  # what is unsent stays in the outbox


def _read_properties(path: Path) -> dict[str, str]:
    try:
        lines = [line.strip() for line in read_text(path).splitlines()]
    except FileError as error:
        raise StartError(str(error)) from None
    found = {}
    for number, line in enumerate(lines, 1):
        if line and not line.startswith(("#", "!")):
            key, equals, value = line.partition("=")
            if not equals:  # not quoted, since it may be a password
                raise StartError(f"{path}: line {number}: expected a librdkafka setting as KEY=VALUE")
            found[key.strip()] = value.strip()
    return found
