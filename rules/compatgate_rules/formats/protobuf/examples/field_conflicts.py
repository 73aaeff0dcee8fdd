"""Shows a conflict about the fields of one message, such as one that is missing, renumbered or in a oneof."""

from collections.abc import Iterable, Iterator, Sequence

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Difference
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.formats.protobuf.examples.routes import inner_message
from compatgate_rules.formats.protobuf.examples.values import ValueMaker
from compatgate_rules.formats.protobuf.types import ProtobufField, ProtobufMessage
from compatgate_rules.formats.protobuf.values.round_trip import RoundTrip
from compatgate_rules.formats.protobuf.values.wire_values import FOR_PEOPLE, WireMessage
from compatgate_rules.text.jsontext import Json, canonical
from compatgate_rules.text.wording import show, show_record

_ABOUT_ABSENCE = (catalog.FIELD_MISSING, catalog.DEFAULT_REPLACES_ZERO, catalog.PRESENCE_DIFFERS)


class FieldConflict:
    """`reader` and `writer` are the messages of the whole record, and `numbers` lead to the one with the fields."""

    def __init__(
        self, conflict: Difference, reader: ProtobufMessage, writer: ProtobufMessage, numbers: Sequence[int]
    ) -> None:
        if conflict.writer is None or conflict.rule is catalog.CONSTRAINT_UNMET:
            raise NoExample  # A validation rule that no dimension expresses is not evaluated.
        assert isinstance(conflict.writer, ProtobufMessage)
        self._conflict = conflict
        self._reader = reader
        self._writer = writer
        self._numbers = numbers
        self._owner = conflict.writer
        read_owner = inner_message(reader, {}, numbers).message
        self._read_fields, self._written_fields = _fields_to_show(conflict, read_owner, self._owner)

    def candidates(self, maker: ValueMaker) -> Iterator[WireMessage]:
        """Yield the message with the fields in conflict set, and then without them."""
        if self._conflict.rule not in _ABOUT_ABSENCE:
            values = {field.number: maker.first_of(field.type) for field in self._written_fields}
            yield maker.completed(self._owner, values)
        yield maker.completed(self._owner, {})

    def written_part(self, trip: RoundTrip, candidate: WireMessage) -> dict[str, Json]:
        """Show the fields in conflict. A missing field shows only by its absence, so then show all the others."""
        owner = inner_message(self._writer, trip.written, self._numbers)
        is_missing = self._conflict.rule is catalog.FIELD_MISSING
        return _shown(owner.message.by_number.values() if is_missing else self._written_fields, owner.value)

    def summary(self, trip: RoundTrip, candidate: WireMessage) -> str | None:
        written = self.written_part(trip, candidate)
        if self._conflict.rule is catalog.FIELD_MISSING:
            return f"{show_record(written)} fails validation, because it has no {show(self._conflict.names[0])}"
        read = _shown(self._read_fields, inner_message(self._reader, trip.read, self._numbers).value)
        if self._conflict.rule is catalog.ONEOF_CONFLICT:  # Members may be renamed, so only their presence counts.
            is_shown = len(read) < len(written)
        else:
            is_shown = canonical(read) != canonical(written)
        return f"{show_record(written)} is read as {show_record(read)}" if is_shown else None


def _fields_to_show(
    conflict: Difference, reader: ProtobufMessage, writer: ProtobufMessage
) -> tuple[list[ProtobufField], list[ProtobufField]]:
    """List the reader's and the writer's fields that an example should show."""
    written = [field for field in writer.by_number.values() if field.name in conflict.names]
    numbers = {field.number for field in written}
    read = [field for field in reader.by_number.values() if field.name in conflict.names or field.number in numbers]
    if conflict.rule is catalog.ONEOF_CONFLICT:
        read = [member for field in read for member in reader.oneofs.get(field.oneof or "", ())]
        written = [writer.by_number[field.number] for field in read if field.number in writer.by_number]
    return read, written


def _shown(fields: Iterable[ProtobufField], message: WireMessage) -> dict[str, Json]:
    return FOR_PEOPLE.of_fields({field.number: field for field in fields}, message)
