"""Makes a small Protobuf record that shows a conflict, once the runtime has written it and read it back."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Protocol

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Difference, ValueStep
from compatgate_rules.formats.examples import Budget
from compatgate_rules.formats.protobuf.examples.field_conflicts import FieldConflict
from compatgate_rules.formats.protobuf.examples.routes import field_numbers, record_around
from compatgate_rules.formats.protobuf.examples.value_conflicts import ValueConflict
from compatgate_rules.formats.protobuf.examples.values import ValueMaker
from compatgate_rules.formats.protobuf.roots import pair_roots
from compatgate_rules.formats.protobuf.types import ProtobufFile, ProtobufMessage, local_name
from compatgate_rules.formats.protobuf.values.round_trip import RecordType, RoundTrip, write_and_read
from compatgate_rules.formats.protobuf.values.wire_values import JSON_MAPPING, WireValue
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show, show_record
from compatgate_rules.verdict import Example

_SEARCH_STEPS = 6000
_CANDIDATES_TRIED = 24


class _ConflictKind(Protocol):
    """Knows which values may show one kind of conflict, and how to word what became of them."""

    def candidates(self, maker: ValueMaker) -> Iterator[WireValue]:
        """Yield the values to try at the place of the conflict, the likeliest first."""

    def written_part(self, trip: RoundTrip, candidate: WireValue) -> Json:
        """Return the part of the written record that a summary quotes."""

    def summary(self, trip: RoundTrip, candidate: WireValue) -> str | None:
        """Say what the reader made of a record that it could parse. Return None if that does not show the conflict."""


def protobuf_example(
    reader: ProtobufFile, writer: ProtobufFile, conflict: Difference, steps: Sequence[ValueStep]
) -> Example | None:
    written = steps[0].owner if steps else conflict.writer
    if not isinstance(written, ProtobufMessage):
        return None  # The conflict is about an enum that no message of this file uses, or about the whole file.
    read = next((read for root, read in pair_roots(writer, reader).pairs if root is written), None)
    if not isinstance(read, ProtobufMessage):
        return _missing_message_example(RecordType(writer, written))
    return _search(RecordType(reader, read), RecordType(writer, written), conflict, steps)


def _missing_message_example(writer: RecordType) -> Example:
    value = next(ValueMaker(Budget(_SEARCH_STEPS)).values(writer.message))
    written = JSON_MAPPING.of(writer.message, write_and_read(writer, writer, value).written)
    error = f"the reader's schema has no message {show(local_name(writer.message))}"
    return Example(written=written, error=error, summary=f"{show_record(written)} fails: {error}")


def _search(reader: RecordType, writer: RecordType, conflict: Difference, steps: Sequence[ValueStep]) -> Example | None:
    maker, numbers = ValueMaker(Budget(_SEARCH_STEPS)), field_numbers(steps)
    kind: _ConflictKind
    if conflict.names:
        kind = FieldConflict(conflict, reader.message, writer.message, numbers)
    else:
        kind = ValueConflict(conflict, reader.message, numbers)
    for candidate in islice(kind.candidates(maker), _CANDIDATES_TRIED):
        trip = write_and_read(reader, writer, record_around(candidate, steps, maker))
        written, error = JSON_MAPPING.of(writer.message, trip.written), trip.error
        if conflict.rule is catalog.FIELD_MISSING and trip.missing:
            error = f"the required field {show(conflict.names[0])} is missing"
        if error:
            part = show_record(kind.written_part(trip, candidate))
            return Example(written=written, error=error, summary=f"{part} fails: {error}")
        if summary := kind.summary(trip, candidate):
            return Example(written=written, read=JSON_MAPPING.of(reader.message, trip.read), summary=summary)
    return None
