"""An Avro scalar as a CEL condition sees it.

This follows confluent-kafka's executor, which gives a rule what fastavro reads. A timestamp in milliseconds or
microseconds is CEL's timestamp, and the other logical types are their physical values. That executor has no CEL type
for a decimal or a time of day. Here the first is a double and the second is its count.
"""

from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from compatgate_rules.formats.avro.decoding.presentation import decimal_of
from compatgate_rules.formats.avro.decoding.value_checks import connect_name, is_decimal
from compatgate_rules.model.types import Alternative, Date, TimeUnit

_NANOS_PER_UNIT = {TimeUnit.MILLIS: 10**6, TimeUnit.MICROS: 10**3}
_FIRST_NANOSECOND, _LAST_NANOSECOND = -62_135_596_800 * 10**9, 253_402_300_800 * 10**9 - 1


def scalar_for_condition(scalar: Alternative, value: Any) -> object:
    if is_decimal(scalar):
        return float(decimal_of(scalar, value))
    if isinstance(scalar, Date) and scalar.has_date and scalar.unit in _NANOS_PER_UNIT and isinstance(value, int):
        if connect_name(scalar).startswith("io.debezium."):
            return value
        # CEL has only the years 1 to 9999. Databases mark "never" with a later time, which must still compare as late.
        nanos = min(max(value * _NANOS_PER_UNIT[scalar.unit], _FIRST_NANOSECOND), _LAST_NANOSECOND)
        return Timestamp(seconds=nanos // 10**9, nanos=nanos % 10**9)
    is_avro_uuid = "uuid" in scalar.formats and isinstance(value, str) and not connect_name(scalar)
    return value.lower() if is_avro_uuid else value
