"""Checks records in a producer, before they are sent. The names below are public; the submodules are not."""

from compatgate_proxy.producer.checked_producer import CheckedProducer
from compatgate_proxy.producer.checked_serializer import CheckedSerializer, InvalidRecordError

__all__ = ["CheckedProducer", "CheckedSerializer", "InvalidRecordError"]
