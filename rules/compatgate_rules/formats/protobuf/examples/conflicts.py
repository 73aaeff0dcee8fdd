"""Makes a small Protobuf record that shows a conflict, once the runtime has written it and read it back."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Difference, ValueStep
from compatgate_rules.formats.examples import Budget, NoExample
from compatgate_rules.formats.protobuf.comparison.compatibility import MAP_KEY
from compatgate_rules.formats.protobuf.examples.values import ValueMaker
from compatgate_rules.formats.protobuf.roots import pair_roots
from compatgate_rules.formats.protobuf.round_trip import RecordType, RoundTrip, write_and_read
from compatgate_rules.formats.protobuf.types import (
    ProtobufEnum,
    ProtobufField,
    ProtobufFile,
    ProtobufMap,
    ProtobufMessage,
    local_name,
    message_inside,
    moved_numbers,
)
from compatgate_rules.formats.protobuf.validation import unmet_constraint
from compatgate_rules.formats.protobuf.wire_values import FOR_PEOPLE, JSON_MAPPING, WireMessage, WireValue, zero_of
from compatgate_rules.model.types import Alternative, Array, Type, is_any
from compatgate_rules.text.jsontext import canonical
from compatgate_rules.text.wording import show, show_record
from compatgate_rules.verdict import Example

_SEARCH_STEPS = 6000
_VALUES_TRIED = 24
_RULES_OF_VALIDATION = (catalog.CONSTRAINT_UNMET, catalog.DECIMAL_RESCALED, catalog.LOSSY_PROMOTION)
"""The rules under which a value arrives unchanged, and does not fit the reader's type."""


class _Place(NamedTuple):
    """A message inside a record, as one side sees it."""

    message: ProtobufMessage
    value: WireMessage


def protobuf_example(
    reader: ProtobufFile, writer: ProtobufFile, conflict: Difference, steps: Sequence[ValueStep]
) -> Example | None:
    written = steps[0].owner if steps else conflict.writer
    if not isinstance(written, ProtobufMessage):
        return None  # The conflict is about an enum that no message of this file uses, or about the whole file.
    read = next((read for root, read in pair_roots(writer, reader).pairs if root is written), None)
    if not isinstance(read, ProtobufMessage):
        return _missing_message_example(RecordType(writer, written))
    return _ExampleSearch(RecordType(reader, read), RecordType(writer, written), conflict, steps).run()


def _missing_message_example(writer: RecordType) -> Example:
    name = local_name(writer.message)
    value = next(ValueMaker(Budget(_SEARCH_STEPS)).values(writer.message))
    written = JSON_MAPPING.of(writer.message, write_and_read(writer, writer, value).written)
    error = f"the reader's schema has no message {show(name)}"
    return Example(written=written, error=error, summary=f"{show_record(written)} fails: {error}")


class _ExampleSearch:
    def __init__(
        self, reader: RecordType, writer: RecordType, conflict: Difference, steps: Sequence[ValueStep]
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._conflict = conflict
        self._steps = steps
        self._numbers = [number for step in steps if (number := _number_of(step)) is not None]
        self._maker = ValueMaker(Budget(_SEARCH_STEPS))

    def run(self) -> Example | None:
        is_about_fields = bool(self._conflict.names)
        for suspect in islice(self._suspect_messages() if is_about_fields else self._suspect_values(), _VALUES_TRIED):
            trip = write_and_read(self._reader, self._writer, self._record_around(suspect))
            written = JSON_MAPPING.of(self._writer.message, trip.written)
            error = trip.error
            if self._conflict.rule is catalog.FIELD_MISSING and trip.missing:
                error = f"the required field {show(self._conflict.names[0])} is missing"
            if error:
                part = self._written_fields(trip) if is_about_fields else FOR_PEOPLE.of(self._written_type, suspect)
                return Example(written=written, error=error, summary=f"{show_record(part)} fails: {error}")
            if summary := self._fields_summary(trip) if is_about_fields else self._value_summary(trip, suspect):
                return Example(written=written, read=JSON_MAPPING.of(self._reader.message, trip.read), summary=summary)
        return None

    @property
    def _written_type(self) -> Alternative:
        if self._conflict.writer is None or (not self._numbers and not self._conflict.names):
            raise NoExample  # The conflict is a validation rule on a whole record, which is not evaluated.
        return self._conflict.writer

    def _suspect_values(self) -> Iterator[WireValue]:
        writer, reader = self._written_type, self._conflict.reader
        if isinstance(reader, ProtobufEnum) and isinstance(writer, ProtobufEnum):
            # A value that was only renamed is read under another name too, but that is no conflict.
            return (number for number in self._maker.values(writer) if number in self._conflict_numbers(reader, writer))
        if isinstance(reader, Type):
            reader = reader.alternatives[0]
        if (value_type := self._conflict.below) and is_any(value_type):
            return self._maker.values_of(value_type)
        return self._maker.values(writer, reader)

    def _conflict_numbers(self, reader: ProtobufEnum, writer: ProtobufEnum) -> list[int]:
        moved = list(moved_numbers(writer, reader))
        if self._conflict.rule is catalog.ENUM_RENUMBERED:
            return moved
        is_reused = self._conflict.rule is catalog.NUMBER_REUSED
        return [number for number in writer.by_number.keys() - moved if (number in reader.by_number) == is_reused]

    def _suspect_messages(self) -> Iterator[WireMessage]:
        """Yield the owner of the fields in conflict: with those fields set, or else without them."""
        owner = self._written_type
        assert isinstance(owner, ProtobufMessage)
        rule, fields = self._conflict.rule, self._fields_in_conflict()[1]
        is_about_absence = rule in (catalog.FIELD_MISSING, catalog.DEFAULT_REPLACES_ZERO, catalog.PRESENCE_DIFFERS)
        if rule is catalog.CONSTRAINT_UNMET:
            return  # A rule that no dimension expresses is not evaluated.
        if not is_about_absence:
            yield self._maker.completed(owner, {field.number: self._maker.first_of(field.type) for field in fields})
        yield self._maker.completed(owner, {})

    def _fields_in_conflict(self) -> tuple[list[ProtobufField], list[ProtobufField]]:
        """List the reader's and the writer's fields that an example should show."""
        reader, writer = self._reader.message, self._conflict.writer
        for number in self._numbers:
            reader = _message_at(reader, number)
        assert isinstance(writer, ProtobufMessage)
        names = self._conflict.names
        written = [field for field in writer.by_number.values() if field.name in names]
        numbers = {field.number for field in written}
        read = [field for field in reader.by_number.values() if field.name in names or field.number in numbers]
        if self._conflict.rule is catalog.ONEOF_CONFLICT:
            read = [member for field in read for member in reader.oneofs.get(field.oneof or "", ())]
            written = [writer.by_number[field.number] for field in read if field.number in writer.by_number]
        return read, written

    def _record_around(self, value: WireValue) -> WireMessage:
        for step in reversed(self._steps):
            owner = step.owner
            if isinstance(owner, ProtobufMessage):
                value = self._maker.completed(owner, {owner.numbers_by_name[str(step.key)]: value})
                continue
            assert isinstance(owner, Array | ProtobufMap)
            if isinstance(owner, ProtobufMap) and step.key == MAP_KEY:
                value = {1: value, 2: self._maker.first_of(owner.extras)}
            elif isinstance(owner, ProtobufMap) and step.key is None:
                value = {1: self._maker.first_of(owner.keys), 2: value}
            value = self._maker.list_with(owner, value)
        assert isinstance(value, dict)
        return value

    def _written_fields(self, trip: RoundTrip) -> object:
        written = _place(self._writer.message, trip.written, self._numbers)
        fields = self._fields_in_conflict()[1]
        is_missing = self._conflict.rule is catalog.FIELD_MISSING
        return FOR_PEOPLE.of_fields(written.message.by_number if is_missing else _by_number(fields), written.value)

    def _fields_summary(self, trip: RoundTrip) -> str | None:
        read_fields, written_fields = self._fields_in_conflict()
        place = _place(self._reader.message, trip.read, self._numbers)
        written, read = self._written_fields(trip), FOR_PEOPLE.of_fields(_by_number(read_fields), place.value)
        if self._conflict.rule is catalog.FIELD_MISSING:
            return f"{show_record(written)} fails validation, because it has no {show(self._conflict.names[0])}"
        if self._conflict.rule is catalog.ONEOF_CONFLICT:  # Members may be renamed, so only their presence counts.
            held = FOR_PEOPLE.of_fields(
                _by_number(written_fields), _place(self._writer.message, trip.written, self._numbers)[1]
            )
            is_shown = len(read) < len(held)
        else:
            is_shown = canonical(read) != canonical(written)
        return f"{show_record(written)} is read as {show_record(read)}" if is_shown else None

    def _value_summary(self, trip: RoundTrip, suspect: WireValue) -> str | None:
        *above, number = self._numbers
        owner = _place(self._reader.message, trip.read, above)
        field = owner.message.by_number[number]
        below = self._conflict.below
        written = FOR_PEOPLE.of(self._written_type, suspect) if not (below and is_any(below)) else "some text"
        if number not in owner.value and (field.has_presence or is_any(field.type)):
            return f"{show_record(written)} is lost"
        if is_any(field.type):
            return (
                f"{show_record(written)} is read as {show_record(FOR_PEOPLE.of_fields({number: field}, owner.value))}"
            )
        read_type = field.type.alternatives[0]
        value = owner.value.get(number, zero_of(read_type))
        if isinstance(read_type, Array) and isinstance(value, list) and not isinstance(suspect, list):
            if not value:
                return f"{show_record(written)} is lost"
            if self._conflict.reader is not read_type and not is_any(read_type.items):
                read_type, value = read_type.items.alternatives[0], value[-1]
        read = FOR_PEOPLE.of(read_type, value)
        if canonical(read) != canonical(written) and self._conflict.rule not in _RULES_OF_VALIDATION:
            return f"{show_record(written)} is read as {show_record(read)}"
        if expected := unmet_constraint(read_type, value):
            return f"{show_record(written)} arrives, but the reader expects {expected}"
        return None


def _number_of(step: ValueStep) -> int | None:
    """Return the number of the field that a step enters. A step to an item enters none."""
    if isinstance(step.owner, ProtobufMessage):
        return step.owner.numbers_by_name[str(step.key)]
    if isinstance(step.owner, ProtobufMap):
        return 2 if step.key is None else 1 if step.key == MAP_KEY else None
    return None


def _message_at(message: ProtobufMessage, number: int) -> ProtobufMessage:
    if inner := message_inside(message.by_number[number].type):
        return inner
    raise NoExample


def _place(message: ProtobufMessage, value: WireMessage, numbers: Sequence[int]) -> _Place:
    """Follow field numbers down from a record. Of a list or a map, take the last item."""
    for number in numbers:
        message, inner = _message_at(message, number), value.get(number) or {}
        value = inner[-1] if isinstance(inner, list) else inner
    return _Place(message, value)


def _by_number(fields: Sequence[ProtobufField]) -> dict[int, ProtobufField]:
    return {field.number: field for field in fields}
