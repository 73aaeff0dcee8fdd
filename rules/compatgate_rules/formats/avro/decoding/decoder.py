"""Avro behind the `RecordDecoder` protocol.

`layout` reads a record in the plain way, and is the only source of faults. `fast_path` only spares most valid records
that work, so the two cannot word a fault differently.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from compatgate_rules.deferred import deferred
from compatgate_rules.formats.avro.decoding.cursor import Cursor, DecodingStopped
from compatgate_rules.formats.avro.decoding.fast_path import FindSuspects, suspect_finder
from compatgate_rules.formats.avro.decoding.layout import NULL, BranchLayout, Layout, UnionLayout, layout_of
from compatgate_rules.formats.avro.decoding.presentation import add_amounts, converted, scalar_as_json
from compatgate_rules.formats.avro.decoding.replay import AvroReplay
from compatgate_rules.formats.decoding import RecordFault, RecordReplay
from compatgate_rules.model.types import Type, physical
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json

if TYPE_CHECKING:
    from compatgate_rules.formats.avro.decoding import condition_values
else:  # It brings in protobuf, whose timestamps are the only ones that CEL takes.
    condition_values = deferred("compatgate_rules.formats.avro.decoding.condition_values", in_servers=False)


class AvroRecordDecoder:
    unchecked_parts: Sequence[RecordFault] = ()

    def __init__(self, root: Type) -> None:
        self._layout = layout_of(root, is_root=True)
        self._root = root

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        try:
            cursor, _ = self._read(payload)
        except DecodingStopped as stopped:
            # The values before such a fault were probably misread, so their own faults would only mislead.
            return (stopped.fault,)
        return tuple(cursor.value_faults)

    def faults_in_batch(self, payloads: Sequence[bytes]) -> Mapping[int, Sequence[RecordFault]]:
        return {index: faults for index in self._find_suspects(payloads) if (faults := self.faults(payloads[index]))}

    @cached_property
    def _find_suspects(self) -> FindSuspects:
        return suspect_finder(self._layout)

    @property
    def record_names(self) -> Sequence[str]:
        branches = self._layout.branches if isinstance(self._layout, UnionLayout) else (self._layout,)
        return [name for branch in branches if (name := _name_of(branch))]

    def record_name(self, payload: bytes) -> str | None:
        if not isinstance(self._layout, UnionLayout):
            return _name_of(self._layout)
        try:
            return _name_of(self._layout.read_branch(Cursor(payload)))
        except DecodingStopped:
            return None

    def numbers(self, payload: bytes) -> Iterable[tuple[str, float]]:
        found: list[tuple[str, float]] = []
        add_amounts(found, "", *self._value(payload))
        return found

    def condition_input(self, payload: bytes) -> object:
        return converted(*self._value(payload), condition_values.scalar_for_condition)

    def as_json(self, payload: bytes) -> Json:
        return converted(*self._value(payload), scalar_as_json)

    def replay(self, proposed: Schema, proposed_root: Type) -> RecordReplay:
        return AvroReplay(self._layout, self._root, proposed_root)

    def _value(self, payload: bytes) -> tuple[Layout, Any]:
        try:
            return self._layout, self._read(payload)[1]
        except DecodingStopped:
            return NULL, None

    def _read(self, payload: bytes) -> tuple[Cursor, Any]:
        cursor = Cursor(payload)
        value = self._layout.read(cursor)
        if cursor.position < len(payload):
            raise cursor.undecodable("Bytes are left over after the record's last value.")
        return cursor, value


def _name_of(branch: BranchLayout) -> str | None:
    if branch.alternative is None:
        return None
    name = physical(branch.alternative).name
    return name.full if name else branch.alternative.encoding.name  # confluent-kafka names these after their type.
