"""Checks the records of one message, singly or in batches. A *body* is a payload without its message indexes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from google.protobuf.message import DecodeError

from compatgate_rules.catalog.records import RECORD_FIELD_UNKNOWN, RECORD_UNDECODABLE
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.formats.protobuf.decoding.columns import misfits
from compatgate_rules.formats.protobuf.decoding.lossless import LosslessClasses, LosslessMessage
from compatgate_rules.formats.protobuf.decoding.plan import MessagePlan
from compatgate_rules.formats.protobuf.decoding.wire_faults import MOST_FAULTS, MOST_MEMORY, WireWalk, parsed_size
from compatgate_rules.formats.protobuf.reading.wire import encode_scalar

_RECORDS_AT_ONCE = 256
_RECORDS_TAG = b"\x0a"
_UNPARSED = RecordFault(RECORD_UNDECODABLE, "", "The bytes are not a message of this schema.")


class ParsedRecord(NamedTuple):
    message: LosslessMessage | None
    faults: list[RecordFault]
    """Why there is no message."""


class MessageReader:
    def __init__(self, classes: LosslessClasses, plan: MessagePlan) -> None:
        self.plan = plan
        self._fields = classes.fields
        self._record_class = classes.record_class(plan.definition)
        self._batch_class = classes.batch_class(plan.definition)
        self._harmless_size = 2 * MOST_MEMORY // parsed_size(max(map(len, classes.fields.values())))
        """So many bytes cannot hold enough messages to exceed the limit on memory."""

    def parse(self, body: bytes) -> LosslessMessage:
        """Parse a record that is known to decode."""
        return self._record_class.FromString(body)

    def parse_within_limits(self, body: bytes) -> ParsedRecord:
        if len(body) > self._harmless_size:
            walk = WireWalk(self._fields, body)
            if (faults := walk.faults(self.plan.definition)) and not walk.reached_end:
                return ParsedRecord(None, faults)
        try:
            return ParsedRecord(self.parse(body), [])
        except DecodeError:
            walk = WireWalk(self._fields, body)
            faults = walk.faults(self.plan.definition)
            return ParsedRecord(None, [_UNPARSED] if walk.reached_end else faults)

    def faults(self, body: bytes) -> list[RecordFault]:
        """Check one record in the plain way."""
        message, faults = self.parse_within_limits(body)
        if message is None:
            return faults
        if _had_unknown_fields(message):
            faults = WireWalk(self._fields, body).faults(self.plan.definition) or [_UNPARSED]
        of_values = dict.fromkeys(fault for _, fault in misfits(self.plan, [message]))
        # A policy may allow unknown values, so many of those must not crowd out a fault of another rule.
        return faults + sorted(of_values, key=lambda fault: fault.rule is RECORD_FIELD_UNKNOWN)[:MOST_FAULTS]

    def suspects(self, bodies: Sequence[bytes]) -> Iterator[int]:
        """Yield the positions of the records that may have faults. All the others are valid."""
        for start in range(0, len(bodies), _RECORDS_AT_ONCE):
            yield from self._suspects(bodies[start : start + _RECORDS_AT_ONCE], start)

    def _suspects(self, bodies: Sequence[bytes], start: int) -> Iterator[int]:
        if (records := self._parse_together(bodies)) is not None:
            yield from {start + position for position, _ in misfits(self.plan, records)}
        elif len(bodies) <= 16:
            yield from range(start, start + len(bodies))
        else:
            for offset in range(0, len(bodies), 16):
                yield from self._suspects(bodies[offset : offset + 16], start + offset)

    def _parse_together(self, bodies: Sequence[bytes]) -> list[LosslessMessage] | None:
        """Parse the records in one call, or return None if one does not decode exactly.

        Each gets its true length in front, so a truncated record cannot swallow its neighbour.
        """
        lengths = list(map(len, bodies))
        if sum(lengths) > self._harmless_size:
            return None
        framed = b"".join(chain.from_iterable(zip(map(_frame_header, lengths), bodies, strict=True)))
        try:
            batch = self._batch_class.FromString(framed)
        except DecodeError:
            return None
        return None if _had_unknown_fields(batch) else batch.records[:]


@lru_cache(maxsize=4096)
def _frame_header(length: int) -> bytes:
    return _RECORDS_TAG + encode_scalar("uint64", length)


def _had_unknown_fields(message: LosslessMessage) -> bool:
    """Drop the unknown fields at every depth. A field with the wrong wire type is among them."""
    size = message.ByteSize()
    message.DiscardUnknownFields()
    return bool(message.ByteSize() != size)
