"""Reads a topic's records as a consumer with a proposed schema would. The result is evidence, never a verdict."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from compatgate_rules import catalog
from compatgate_rules.formats import FORMATS
from compatgate_rules.formats.decoding import RecordFault, RecordReplay
from compatgate_rules.model.types import Type
from compatgate_rules.records.checker import CheckedBatch, CheckedGroup
from compatgate_rules.records.writer_schemas import TopicSubjects, UsableSchema
from compatgate_rules.schema import Schema


class _OtherFormat:
    def __init__(self, written: str, proposed: str) -> None:
        message = f"The record is in {FORMATS[written].title}, and the proposed schema in {FORMATS[proposed].title}."
        self._faults = [RecordFault(catalog.RECORD_UNREADABLE_BY_PROPOSAL, "", message)]

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        return self._faults


class ProposalReplay:
    """Replays the records that fit their own schema.

    Under a record name strategy, a topic has several subjects, and only those of the proposal's record names count.
    """

    def __init__(self, schema: Schema, root: Type, topic: TopicSubjects) -> None:
        self.schema = schema
        self.replayed = 0
        self.failed = 0
        self._root = root
        self._subject_name = topic.name
        self._record_names = set(FORMATS[schema.type].record_decoder(schema, root).record_names)
        self._replays: WeakKeyDictionary[UsableSchema, RecordReplay] = WeakKeyDictionary()

    def faults(self, checked: CheckedBatch) -> Iterator[tuple[int, Sequence[RecordFault]]]:
        """Count a batch, and give the position and the faults of each record that would fail."""
        for group in filter(self._is_concerned, checked.groups):
            faults_of = self._replay_for(group.writer).faults
            for position, payload in zip(group.positions, group.payloads, strict=True):
                if position not in checked.faulty:
                    self.replayed += 1
                    if faults := faults_of(payload):
                        self.failed += 1
                        yield position, faults

    def _is_concerned(self, group: CheckedGroup) -> bool:
        if group.version is None or group.version.subject == self._subject_name:
            return True
        return not self._record_names.isdisjoint(group.writer.decoder.record_names)

    def _replay_for(self, writer: UsableSchema) -> RecordReplay:
        if writer not in self._replays:
            if writer.schema.type == self.schema.type:
                self._replays[writer] = writer.decoder.replay(self.schema, self._root)
            else:
                self._replays[writer] = _OtherFormat(writer.schema.type, self.schema.type)
        return self._replays[writer]
