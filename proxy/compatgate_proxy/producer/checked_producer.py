"""A `SerializingProducer` that can divert a record. A serializer cannot, because it does not choose the topic."""

from typing import Any

from confluent_kafka import Producer, SerializingProducer
from confluent_kafka.error import KeySerializationError, ValueSerializationError
from confluent_kafka.serialization import MessageField, SerializationContext

from compatgate_proxy.producer.checked_serializer import CheckedSerializer
from compatgate_proxy.producer.serializing import Serialized, add_new_headers, header_list
from compatgate_proxy.producer.topic_check import CheckedValue
from compatgate_rules.records.quarantine import UNSERIALIZED_HEADER, quarantine_headers

_ANY_PARTITION = -1


class CheckedProducer(SerializingProducer):
    """Sends a record to the quarantine topic where its `CheckedSerializer` says so."""

    def produce(  # type: ignore[override]  # noqa: PLR0913 (the signature is the base class's)
        self,
        topic: str,
        key: object = None,
        value: object = None,
        partition: int = _ANY_PARTITION,
        on_delivery: Any = None,
        timestamp: int = 0,
        headers: Any = None,
    ) -> None:
        all_headers = header_list(headers)
        try:
            context = SerializationContext(topic, MessageField.KEY, all_headers)
            checked_key, key_quarantine = _serialize(self._key_serializer, key, context)
        except Exception as error:
            raise KeySerializationError(error) from error
        try:
            context = SerializationContext(topic, MessageField.VALUE, all_headers)
            checked_value, value_quarantine = _serialize(self._value_serializer, value, context)
        except Exception as error:
            raise ValueSerializationError(error) from error
        key_bytes, value_bytes = checked_key.serialized.data, checked_value.serialized.data
        if quarantine_topic := value_quarantine or key_quarantine:
            all_headers += quarantine_headers(checked_value.findings, topic, key_findings=checked_key.findings)
            for part, checked in (("key", checked_key), ("value", checked_value)):
                all_headers += [(UNSERIALIZED_HEADER, part.encode())] if checked.as_json else []
            key_bytes, value_bytes = checked_key.as_json or key_bytes, checked_value.as_json or value_bytes
            # The quarantine topic may have fewer partitions.
            topic, partition = quarantine_topic, _ANY_PARTITION
        Producer.produce(
            self,
            topic,
            value_bytes,
            key_bytes,
            partition=partition,
            on_delivery=on_delivery,
            timestamp=timestamp,
            headers=all_headers or None,
        )


def _serialize(serializer: Any, value: Any, context: SerializationContext) -> tuple[CheckedValue, str | None]:
    if not isinstance(serializer, CheckedSerializer):
        return CheckedValue(Serialized(value if serializer is None else serializer(value, context), [])), None
    checked, quarantine_topic = serializer._outcome(value, context, can_divert=True)
    if checked.as_json is None:  # A header that names a schema would be wrong for JSON.
        add_new_headers(checked.serialized, context)
    return checked, quarantine_topic
