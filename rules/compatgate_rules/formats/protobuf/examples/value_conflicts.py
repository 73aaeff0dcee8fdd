"""Shows a conflict about the value of one field, such as another type or a narrower range."""

from collections.abc import Iterator, Sequence

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Difference
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.formats.protobuf.examples.routes import inner_message
from compatgate_rules.formats.protobuf.examples.values import ValueMaker
from compatgate_rules.formats.protobuf.types import ProtobufEnum, ProtobufMessage, moved_numbers
from compatgate_rules.formats.protobuf.values.allowed import unmet_constraint
from compatgate_rules.formats.protobuf.values.round_trip import RoundTrip
from compatgate_rules.formats.protobuf.values.wire_values import FOR_PEOPLE, WireValue, zero_of
from compatgate_rules.model.types import ANY, Array, Type, is_any
from compatgate_rules.text.jsontext import Json, canonical
from compatgate_rules.text.wording import show_record

_ARRIVE_UNCHANGED = (catalog.CONSTRAINT_UNMET, catalog.DECIMAL_RESCALED, catalog.LOSSY_PROMOTION)
"""The rules under which a value arrives as it was written, but does not fit the reader's type."""


class ValueConflict:
    """`reader` is the message of the whole record, and `numbers` lead to the field."""

    def __init__(self, conflict: Difference, reader: ProtobufMessage, numbers: Sequence[int]) -> None:
        if conflict.writer is None or not numbers:
            raise NoExample  # The conflict is a validation rule on a whole record, which is not evaluated.
        self._conflict = conflict
        self._reader = reader
        self._numbers = numbers
        self._written_type = conflict.writer
        self._writes_any_json = bool(conflict.below and is_any(conflict.below))

    def candidates(self, maker: ValueMaker) -> Iterator[WireValue]:
        writer, reader = self._written_type, self._conflict.reader
        if isinstance(reader, ProtobufEnum) and isinstance(writer, ProtobufEnum):
            # A value that was only renamed is read under another name too, but that is no conflict.
            in_conflict = self._enum_numbers(reader, writer)
            return (number for number in maker.values(writer) if number in in_conflict)
        if self._writes_any_json:
            return maker.values_of(ANY)
        return maker.values(writer, reader.alternatives[0] if isinstance(reader, Type) else reader)

    def written_part(self, trip: RoundTrip, candidate: WireValue) -> Json:
        if self._writes_any_json:
            return FOR_PEOPLE.of_type(ANY, candidate)
        return FOR_PEOPLE.of(self._written_type, candidate)

    def summary(self, trip: RoundTrip, candidate: WireValue) -> str | None:
        *above, number = self._numbers
        owner = inner_message(self._reader, trip.read, above)
        field, written = owner.message.by_number[number], self.written_part(trip, candidate)
        shown = show_record(written)
        if number not in owner.value and (field.has_presence or is_any(field.type)):
            return f"{shown} is lost"
        if is_any(field.type):
            return f"{shown} is read as {show_record(FOR_PEOPLE.of_fields({number: field}, owner.value))}"
        read_type = field.type.alternatives[0]
        value = owner.value.get(number, zero_of(read_type))
        if isinstance(read_type, Array) and isinstance(value, list) and not isinstance(candidate, list):
            if not value:
                return f"{shown} is lost"
            if self._conflict.reader is not read_type and not is_any(read_type.items):
                read_type, value = read_type.items.alternatives[0], value[-1]
        read = FOR_PEOPLE.of(read_type, value)
        if canonical(read) != canonical(written) and self._conflict.rule not in _ARRIVE_UNCHANGED:
            return f"{shown} is read as {show_record(read)}"
        if expected := unmet_constraint(read_type, value):
            return f"{shown} arrives, but the reader expects {expected}"
        return None

    def _enum_numbers(self, reader: ProtobufEnum, writer: ProtobufEnum) -> list[int]:
        """List the writer's numbers that the conflict is about."""
        moved = list(moved_numbers(writer, reader))
        if self._conflict.rule is catalog.ENUM_RENUMBERED:
            return moved
        is_reused = self._conflict.rule is catalog.NUMBER_REUSED
        return [number for number in writer.by_number.keys() - moved if (number in reader.by_number) == is_reused]
