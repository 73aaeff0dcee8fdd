"""Walks a record's bytes to say where they do not fit its message. The runtime says only that they do not."""

from collections.abc import Mapping
from typing import NamedTuple

from compatgate_rules.catalog import Rule
from compatgate_rules.catalog.records import RECORD_FIELD_UNKNOWN, RECORD_UNCHECKED, RECORD_UNDECODABLE
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.formats.protobuf.decoding.lossless import adds_path_segments
from compatgate_rules.formats.protobuf.reading.definitions import (
    LARGEST_FIELD_NUMBER,
    FieldDefinition,
    MessageDefinition,
)
from compatgate_rules.formats.protobuf.reading.wire import FIXED_SIZES, WireType, wire_type_of_field
from compatgate_rules.model.paths import join

DEEPEST_RECORD = 100
"""The limit of the runtimes for Python, Java and C++."""
MOST_FAULTS = 10
MOST_MEMORY = 64 << 20
"""How many bytes the messages in one record may take once they are parsed."""

_CUT_OFF = "A value is cut off, or claims more bytes than there are."
_NO_FIELD = "The record holds bytes that are not a field."


def parsed_size(field_count: int) -> int:
    """Estimate the memory of a parsed message. Two bytes make an empty one, which has room for every field."""
    return 200 + 16 * field_count


class _Stop(Exception):
    """The walk cannot go on. Its last fault says why."""


class _OpenMessage(NamedTuple):
    message: MessageDefinition | None
    """None for a group that the schema lacks."""
    path: str
    end: int
    group_number: int = 0


class WireWalk:
    """One pass over one record."""

    def __init__(self, fields: Mapping[MessageDefinition, Mapping[int, FieldDefinition]], body: bytes) -> None:
        self._fields = fields
        self._body = body
        self._position = 0
        self._memory = 0
        self._open: list[_OpenMessage] = []
        self._faults: dict[RecordFault, None] = {}
        self.reached_end = False

    def faults(self, message: MessageDefinition) -> list[RecordFault]:
        self._open.append(_OpenMessage(message, "", len(self._body)))
        try:
            while self._open:
                self._step(self._open[-1])
        except _Stop as stop:
            return [stop.args[0]]  # What came before may be a mere consequence of this.
        self.reached_end = True
        return list(self._faults)

    def _step(self, owner: _OpenMessage) -> None:
        if self._position == owner.end:
            if owner.group_number:
                raise _stop(owner.path, _CUT_OFF)
            self._open.pop()
            return
        number, wire_type = divmod(self._varint(owner.end, owner.path), 8)
        if wire_type == WireType.END_GROUP and number == owner.group_number != 0:
            self._open.pop()
            return
        if not 0 < number <= LARGEST_FIELD_NUMBER or wire_type == WireType.END_GROUP or wire_type > WireType.FIXED32:
            raise _stop(owner.path, _NO_FIELD)
        field, path = self._field_of(owner, number, wire_type)
        inner = field.target if field and isinstance(field.target, MessageDefinition) else None
        if wire_type == WireType.START_GROUP:
            self._enter(_OpenMessage(inner, path, owner.end, number))
        elif wire_type != WireType.LENGTH:
            self._skip(wire_type, owner.end, path)
        elif (end := self._varint(owner.end, path) + self._position) > owner.end:
            raise _stop(path, _CUT_OFF)
        elif inner:
            self._enter(_OpenMessage(inner, path, end))
        else:
            if field:
                self._check_contents(field, end, path)
            self._position = end

    def _field_of(self, owner: _OpenMessage, number: int, wire_type: int) -> tuple[FieldDefinition | None, str]:
        """Return the field that reads this value, if any does, and its path."""
        if owner.message is None:
            return None, owner.path
        field = self._fields[owner.message].get(number)
        if field is None:
            self._note(RECORD_FIELD_UNKNOWN, owner.path, "The message holds a field that its schema does not declare.")
            return None, owner.path
        path = join(owner.path, field.name) if adds_path_segments(owner.message) else owner.path
        may_be_packed = field.label == "repeated" and not isinstance(field.target, MessageDefinition)
        if wire_type == wire_type_of_field(field) or (may_be_packed and wire_type == WireType.LENGTH):
            return field, path
        self._note(RECORD_UNDECODABLE, path, "The field is written with another wire type than its schema gives it.")
        return None, path

    def _enter(self, inner: _OpenMessage) -> None:
        if len(self._open) > DEEPEST_RECORD:
            raise _stop("", f"The record is nested more than {DEEPEST_RECORD} levels deep.", RECORD_UNCHECKED)
        self._memory += parsed_size(len(self._fields[inner.message])) if inner.message else 0
        if self._memory > MOST_MEMORY:
            message = f"The record holds so many messages that they would take more than {MOST_MEMORY >> 20} MiB."
            raise _stop("", message, RECORD_UNCHECKED)
        self._open.append(inner)

    def _check_contents(self, field: FieldDefinition, end: int, path: str) -> None:
        if (item_type := wire_type_of_field(field)) != WireType.LENGTH:
            while self._position < end:
                self._skip(item_type, end, path)
        elif field.type_name == "string":
            try:
                self._body[self._position : end].decode()
            except UnicodeDecodeError:
                raise _stop(path, "The string is not UTF-8.") from None

    def _skip(self, wire_type: int, end: int, path: str) -> None:
        if wire_type == WireType.VARINT:
            self._varint(end, path)
        elif self._position + FIXED_SIZES[wire_type] > end:
            raise _stop(path, _CUT_OFF)
        else:
            self._position += FIXED_SIZES[wire_type]

    def _varint(self, end: int, path: str) -> int:
        number = 0
        for shift in range(0, 70, 7):
            if self._position == end:
                raise _stop(path, _CUT_OFF)
            byte = self._body[self._position]
            self._position += 1
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise _stop(path, "A number is longer than ten bytes.")

    def _note(self, rule: Rule, path: str, message: str) -> None:
        # A policy may allow unknown fields, so many of those must not crowd out a fault of another rule.
        if sum(fault.rule is rule for fault in self._faults) < MOST_FAULTS:
            self._faults[RecordFault(rule, path, message)] = None


def _stop(path: str, message: str, rule: Rule = RECORD_UNDECODABLE) -> _Stop:
    return _Stop(RecordFault(rule, path, message))
