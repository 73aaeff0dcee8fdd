"""What a reader with another schema loses or misreads of one real record. Fields pair as they do in a verdict."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.catalog.records import RECORD_UNREADABLE_BY_PROPOSAL
from compatgate_rules.compare import dimensions
from compatgate_rules.compare.meanings import meaning_changes
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.comparison.compatibility import decodes
from compatgate_rules.formats.protobuf.comparison.oneofs import oneof_faults
from compatgate_rules.formats.protobuf.decoding.columns import are_set, misfits, path_of
from compatgate_rules.formats.protobuf.decoding.lossless import LosslessMessage
from compatgate_rules.formats.protobuf.decoding.message_reader import MessageReader
from compatgate_rules.formats.protobuf.decoding.plan import FieldPlan, MessagePlan
from compatgate_rules.formats.protobuf.decoding.wire_faults import MOST_FAULTS
from compatgate_rules.formats.protobuf.types import (
    ProtobufEnum,
    ProtobufField,
    ProtobufMap,
    ProtobufMessage,
    is_repeated,
    message_inside,
)
from compatgate_rules.formats.protobuf.values.wire_values import WireValue
from compatgate_rules.model.types import Alternative, Array, is_any
from compatgate_rules.text.wording import show

unreadable = partial(RecordFault, RECORD_UNREADABLE_BY_PROPOSAL)


class _Side(NamedTuple):
    """A message as one of the two schemas describes it."""

    plan: MessagePlan
    message: ProtobufMessage


class _FieldPair(NamedTuple):
    """A field of the writer that the reader may not take as it is meant."""

    written: FieldPlan
    read: FieldPlan | None = None
    if_set: str = ""
    """What goes wrong whenever the field is written."""
    if_unset: str = ""
    moved_numbers: frozenset[int] = frozenset()
    """The values of an enum whose names have other numbers for the reader."""
    inner: tuple[_Side, _Side] | None = None


class MessageReplay:
    def __init__(
        self, reader: MessageReader, read: ProtobufMessage, writer: MessageReader, written: ProtobufMessage
    ) -> None:
        self._reader, self._writer = reader, writer
        self._sides = (_Side(reader.plan, read), _Side(writer.plan, written))
        self._pairs: dict[tuple[_Side, _Side], list[_FieldPair]] = {}

    def faults(self, body: bytes) -> list[RecordFault]:
        if self._sides[0].message.structure_hash == self._sides[1].message.structure_hash:
            return []
        read, faults = self._reader.parse_within_limits(body)
        if read is not None:
            faults = list(self._losses(self._sides, read, self._writer.parse(body), ""))
            explained = {fault.path for fault in faults}
            faults += (fault for _, fault in misfits(self._reader.plan, [read]) if fault.path not in explained)
        return [unreadable(fault.path, fault.message) for fault in dict.fromkeys(faults)][:MOST_FAULTS]

    def _losses(
        self, sides: tuple[_Side, _Side], read: LosslessMessage, written: LosslessMessage, owner_path: str
    ) -> Iterator[RecordFault]:
        if sides not in self._pairs:
            self._pairs[sides] = list(_field_pairs(*sides))
        for pair in self._pairs[sides]:
            path = path_of(pair.read or pair.written, owner_path)
            # A map's entry holds even a zero, and a reader drops the whole entry if that has another wire type.
            is_set = sides[1].plan.definition.is_map_entry or are_set(pair.written, [written])[0]
            if problem := pair.if_set if is_set else pair.if_unset:
                yield unreadable(path, problem)
            elif pair.read and not pair.if_set and (is_set or pair.moved_numbers):
                sent, received = _values(pair.written, written), _values(pair.read, read)
                if len(received) < len(sent) and is_set:
                    yield unreadable(path, "A value is lost.")
                elif pair.inner:
                    for one_read, one_written in zip(received, sent, strict=False):
                        yield from self._losses(pair.inner, one_read, one_written, path)
                elif pair.moved_numbers and not pair.moved_numbers.isdisjoint(sent):
                    yield unreadable(path, "The enum's value has another number, so it is read as another value.")
                elif is_set and not all(map(_is_same, received, sent)):
                    yield unreadable(path, "The value is read as another one.")


def _values(field: FieldPlan, message: LosslessMessage) -> list[WireValue]:
    if field.is_repeated:
        return list(getattr(message, field.attribute))
    return [getattr(message, field.attribute)] if not field.has_presence or message.HasField(field.attribute) else []


def _is_same(received: WireValue, sent: WireValue) -> bool:
    """Only an integer can arrive as another value of a related type. Text and bytes arrive unchanged or fail."""
    return not isinstance(sent, int) or bool(sent == received)


def _field_pairs(reader: _Side, writer: _Side) -> Iterator[_FieldPair]:
    unknown_members = {
        fault.field.number
        for fault in oneof_faults(reader.message, writer.message)
        if fault.rule is catalog.ONEOF_MEMBER_UNKNOWN
    }
    for number, written in writer.message.by_number.items():
        plan, read = writer.plan.fields[number], reader.message.by_number.get(number)
        if (new_number := reader.message.numbers_by_name.get(written.name, number)) != number:
            fate = f"lands in {show(read.name)}" if read else "is lost"
            yield _FieldPair(plan, if_set=f"The field now has the number {new_number}, so its value {fate}.")
        elif read and writer.message.numbers_by_name.get(read.name, number) != number:
            yield _FieldPair(plan, if_set=f"The value lands in {show(read.name)}, which has taken the field's number.")
        elif number in unknown_members:
            yield _FieldPair(plan, if_set="The reader's oneof lacks this member, so none is set.")
        elif read and (read.structure_hash != written.structure_hash or read.oneof):
            yield _pair(read, written, reader, plan)


def _pair(read: ProtobufField, written: ProtobufField, reader: _Side, plan: FieldPlan) -> _FieldPair:
    read_plan = reader.plan.fields[read.number]
    pair = _FieldPair(plan, read_plan)
    if not written.has_presence and not plan.is_repeated:
        if read.has_nonzero_default and not read.oneof:
            pair = pair._replace(if_unset="A zero is not written, so it is read as the field's default.")
        elif len(reader.message.oneofs.get(read.oneof or "", ())) > 1:
            pair = pair._replace(if_unset="A zero is not written, so it sets no member of the oneof.")
    if problem := _misreading(read, written):
        return pair._replace(if_set=problem)
    read, written = read.without_rules or read, written.without_rules or written
    read_type, written_type = _one_value(read), _one_value(written)
    if isinstance(read_type, ProtobufEnum) and isinstance(written_type, ProtobufEnum):
        numbers: Mapping[str, int] = read_type.numbers_by_name
        moved = (number for name, number in written_type.numbers if numbers.get(name, number) != number)
        return pair._replace(moved_numbers=frozenset(moved))
    read_message, written_message = message_inside(read.type), message_inside(written.type)
    if read_plan.inner and plan.inner and read_message and written_message:
        return pair._replace(inner=(_Side(read_plan.inner, read_message), _Side(plan.inner, written_message)))
    return pair


def _misreading(read: ProtobufField, written: ProtobufField) -> str:
    """Say why every value of the field is lost or misread, if it is."""
    read_type, written_type = (_one_value(field.without_rules or field) for field in (read, written))
    is_decoded = decodes(read_type, written_type) if read_type and written_type else read_type is written_type
    is_map, was_map = (isinstance(field.type.alternatives[0], ProtobufMap) for field in (read, written))
    if read.is_delimited != written.is_delimited or not is_decoded or (is_map and not was_map):
        return "The field has another type, so its value is lost or misread."
    # A decimal message carries its own scale, so it is misread only if it does not fit.
    is_comparable = read_type and read_type.encoding not in (encodings.CONFLUENT_DECIMAL, encodings.GOOGLE_DECIMAL)
    if read_type and written_type and is_comparable and dimensions.reinterpretation_rule(read_type, written_type):
        return "The field has another logical type, so its value means something else."
    for change in meaning_changes(written.annotations.meaning, read.annotations.meaning):
        if change.rule is catalog.MEANING_CHANGED:
            return f"The value was written with {change.old}, and is read with {change.new}."
    return ""


def _one_value(field: ProtobufField) -> Alternative | None:
    """Return the type of one item of a list, of one entry of a map, or else of the field. Any JSON value has none."""
    value_type = field.type
    if isinstance(whole := value_type.alternatives[0], ProtobufMap):
        value_type = whole.entry
    elif isinstance(whole, Array) and is_repeated(whole):
        value_type = whole.items
    return None if is_any(value_type) else value_type.alternatives[0]
