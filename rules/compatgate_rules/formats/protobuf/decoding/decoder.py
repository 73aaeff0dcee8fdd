"""Protobuf behind the `RecordDecoder` protocol."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import itemgetter
from typing import NamedTuple

from compatgate_rules.catalog.records import RECORD_ENVELOPE_INVALID, RECORD_PARTLY_CHECKED
from compatgate_rules.formats.decoding import RecordFault, RecordReplay
from compatgate_rules.formats.protobuf.decoding.amounts import amounts_in
from compatgate_rules.formats.protobuf.decoding.indexes import messages_at, read_indexes
from compatgate_rules.formats.protobuf.decoding.lossless import LosslessClasses
from compatgate_rules.formats.protobuf.decoding.message_reader import MessageReader
from compatgate_rules.formats.protobuf.decoding.plan import Planner
from compatgate_rules.formats.protobuf.decoding.replay import MessageReplay, unreadable
from compatgate_rules.formats.protobuf.reading.definitions import MessageDefinition
from compatgate_rules.formats.protobuf.roots import defining_file, pair_roots
from compatgate_rules.formats.protobuf.types import ProtobufFile, ProtobufMessage
from compatgate_rules.formats.protobuf.values.round_trip import wire_message
from compatgate_rules.formats.protobuf.values.wire_values import FOR_PEOPLE
from compatgate_rules.formats.protobuf.writing.runtime import message_class
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import listing, show

_MALFORMED = RecordFault(RECORD_ENVELOPE_INVALID, "", "The record's message indexes are missing or malformed.")
_OUT_OF_RANGE = RecordFault(RECORD_ENVELOPE_INVALID, "", "The record's message indexes name no message of its schema.")


class _MessageBytes(NamedTuple):
    definition: MessageDefinition
    body: bytes


class ProtobufRecordDecoder:
    def __init__(self, root: Type) -> None:
        assert isinstance(root, ProtobufFile)
        self._root = root
        self._file = defining_file(root.linked)
        self._messages = {
            definition: message
            for definition in self._file.types()
            if isinstance(definition, MessageDefinition)
            and isinstance(message := root.definitions.get(definition.local_name), ProtobufMessage)
        }
        self._classes = LosslessClasses(root.linked, self._messages)
        planner = Planner(self._classes)
        self._plans = planner.plan(self._messages)
        self._readers: dict[MessageDefinition, MessageReader] = {}
        self._candidates: dict[tuple[int, ...], list[MessageDefinition]] = {}
        self.unchecked_parts: Sequence[RecordFault] = ()
        if planner.unevaluated:
            text = f"These validation rules of the schema are not evaluated: {listing(planner.unevaluated, ', ')}."
            self.unchecked_parts = [RecordFault(RECORD_PARTLY_CHECKED, "", text)]
        if self._messages:  # A schema that the runtime refuses must fail now, and not on some record.
            message_class(root.linked, next(iter(self._messages)))

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        record = self._record(payload)
        return [record] if isinstance(record, RecordFault) else self._reader(record.definition).faults(record.body)

    def faults_in_batch(self, payloads: Sequence[bytes]) -> Mapping[int, Sequence[RecordFault]]:
        suspects = sorted(self._suspects(payloads))
        return {position: faults for position in suspects if (faults := self.faults(payloads[position]))}

    @property
    def record_names(self) -> Sequence[str]:
        return [definition.full_name for definition in self._messages]

    def record_name(self, payload: bytes) -> str | None:
        record = self._record(payload)
        return None if isinstance(record, RecordFault) else record.definition.full_name

    def numbers(self, payload: bytes) -> Iterable[tuple[str, float]]:
        definition, body = self._decoding_record(payload)
        return list(amounts_in(self._plans[definition], self._reader(definition).parse(body)))

    def condition_input(self, payload: bytes) -> object:
        definition, body = self._decoding_record(payload)
        return message_class(self._root.linked, definition).FromString(body)

    def as_json(self, payload: bytes) -> Json:
        definition, body = self._decoding_record(payload)
        parsed = message_class(self._root.linked, definition).FromString(body)
        return FOR_PEOPLE.of(self._messages[definition], wire_message(parsed))

    def replay(self, proposed: Schema, proposed_root: Type) -> RecordReplay:
        return _ProtobufReplay(ProtobufRecordDecoder(proposed_root), self)

    def _reader(self, definition: MessageDefinition) -> MessageReader:
        if definition not in self._readers:
            self._readers[definition] = MessageReader(self._classes, self._plans[definition])
        return self._readers[definition]

    def _messages_at(self, path: tuple[int, ...]) -> list[MessageDefinition]:
        if path not in self._candidates and (found := messages_at(self._file, path)):
            self._candidates[path] = found
        return self._candidates.get(path, [])

    def _record(self, payload: bytes) -> _MessageBytes | RecordFault:
        """Find the message that a record names. Of two that it may name, take the one under which it is valid."""
        if (indexes := read_indexes(payload)) is None:
            return _MALFORMED
        candidates, body = self._messages_at(indexes.path), payload[indexes.size :]
        if len(candidates) > 1:
            candidates = sorted(candidates, key=lambda candidate: bool(self._reader(candidate).faults(body)))
        return _MessageBytes(candidates[0], body) if candidates else _OUT_OF_RANGE

    def _decoding_record(self, payload: bytes) -> _MessageBytes:
        record = self._record(payload)
        assert isinstance(record, _MessageBytes)
        return record

    def _suspects(self, payloads: Sequence[bytes]) -> Iterator[int]:
        for prefix, positions in _by_indexes(payloads).items():
            indexes = read_indexes(prefix)
            if not (indexes and (candidates := self._messages_at(indexes.path))):
                yield from positions
                continue
            bodies = list(map(itemgetter(slice(len(prefix), None)), map(payloads.__getitem__, positions)))
            yield from (positions[index] for index in self._reader(candidates[0]).suspects(bodies))


def _by_indexes(payloads: Sequence[bytes]) -> Mapping[bytes, Sequence[int]]:
    """Group the positions of the records by the bytes of their indexes, which are empty if they are malformed."""

    def prefix_of(payload: bytes) -> bytes:
        indexes = read_indexes(payload)
        return payload[: indexes.size] if indexes else b""

    usual = prefix_of(payloads[0]) if payloads else b""
    if usual and all(map(bytes.startswith, payloads, repeat(usual))):
        return {usual: range(len(payloads))}
    groups: dict[bytes, list[int]] = {}
    for position, payload in enumerate(payloads):
        groups.setdefault(usual if usual and payload.startswith(usual) else prefix_of(payload), []).append(position)
    return groups


class _ProtobufReplay:
    def __init__(self, reader: ProtobufRecordDecoder, writer: ProtobufRecordDecoder) -> None:
        self._reader, self._writer = reader, writer
        self._replays: dict[MessageDefinition, MessageReplay | None] = {}

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        definition, body = self._writer._decoding_record(payload)
        if definition not in self._replays:
            self._replays[definition] = self._replay_of(definition)
        if replay := self._replays[definition]:
            return replay.faults(body)
        return [unreadable("", f"The proposed schema has no message {show(definition.local_name)}.")]

    def _replay_of(self, definition: MessageDefinition) -> MessageReplay | None:
        reader, writer = self._reader, self._writer
        written = writer._messages[definition]
        paired = dict(pair_roots(writer._root, reader._root).pairs)
        read = paired.get(written) or reader._root.definitions.get(definition.local_name)
        for read_definition, message in reader._messages.items():
            if message is read:
                return MessageReplay(reader._reader(read_definition), message, writer._reader(definition), written)
        return None
