"""Lists the amounts in a Protobuf record."""

import math
from collections.abc import Iterator
from contextlib import suppress

from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.decoding.columns import path_of
from compatgate_rules.formats.protobuf.decoding.lossless import LosslessMessage
from compatgate_rules.formats.protobuf.decoding.plan import MessagePlan
from compatgate_rules.formats.protobuf.types import ProtobufMessage
from compatgate_rules.formats.protobuf.values.wire_values import WireValue
from compatgate_rules.model.types import Integer, Number


def amounts_in(plan: MessagePlan, message: LosslessMessage, path: str = "") -> Iterator[tuple[str, float]]:
    """Yield the numbers that are written, which a zero without presence is not. The keys of a map are no amounts."""
    for descriptor, written in message.ListFields():
        field = plan.fields[descriptor.number]
        value_type, values = field.value_type, written if field.is_repeated else (written,)
        if isinstance(value_type, Integer | Number):
            if plan.definition.is_map_entry and descriptor.number == 1:
                continue
            for value in values:
                if math.isfinite(amount := _amount(value_type, value)):
                    yield path_of(field, path), amount
        elif field.inner and (field.is_map or isinstance(value_type, ProtobufMessage)):
            for value in values:
                yield from amounts_in(field.inner, value, path_of(field, path))


def _amount(number: Integer | Number, value: WireValue) -> float:
    with suppress(ArithmeticError, ValueError):  # An invalid decimal may be no number, or beyond every double.
        if number.encoding is encodings.CONFLUENT_DECIMAL:
            return _scaled(value.f1, value.f3)
        if number.encoding is encodings.GOOGLE_DECIMAL:
            return float(value.f1 or 0)
        scalar = value.f1 if number.encoding.name in encodings.WRAPPERS else value
        return _scaled(scalar, getattr(number, "scale", 0) or 0) if isinstance(scalar, bytes) else float(scalar)
    return math.nan


def _scaled(unscaled: bytes, scale: int) -> float:
    return int.from_bytes(unscaled, signed=True) / 10.0**scale
