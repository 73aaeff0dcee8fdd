"""JSON Schema behind the `RecordDecoder` protocol."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence

from compatgate_rules.catalog.records import RECORD_UNREADABLE_BY_PROPOSAL
from compatgate_rules.formats.decoding import RecordFault, RecordReplay
from compatgate_rules.formats.json_schema.cost import cost_of
from compatgate_rules.formats.json_schema.decoding.amounts import AmountFinder
from compatgate_rules.formats.json_schema.decoding.validator import JsonRecordValidator
from compatgate_rules.formats.json_schema.types import source_of
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json


class JsonRecordDecoder:
    """A record is valid if validators that honour `nullable` accept it, or if those that ignore it do."""

    unchecked_parts: Sequence[RecordFault] = ()

    def __init__(self, schema: Schema, root: Type) -> None:
        self._validators = _validators_of(root)
        self._amounts = AmountFinder((root,), {})
        document = json.loads(schema.text)
        title = document.get("title") if isinstance(document, dict) else None
        self._title = title if isinstance(title, str) and title else None

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        honouring, ignoring = self._validators
        faults = honouring.faults(payload)
        return () if faults and ignoring is not honouring and ignoring.accepts(payload) else faults

    def faults_in_batch(self, payloads: Sequence[bytes]) -> Mapping[int, Sequence[RecordFault]]:
        accepts = self._validators[0].accepts
        suspects = [position for position, payload in enumerate(payloads) if not accepts(payload)]
        return {position: faults for position in suspects if (faults := self.faults(payloads[position]))}

    @property
    def record_names(self) -> Sequence[str]:
        return (self._title,) if self._title else ()

    def record_name(self, payload: bytes) -> str | None:
        return self._title

    def numbers(self, payload: bytes) -> Iterable[tuple[str, float]]:
        amounts: list[tuple[str, float]] = []
        self._amounts.collect(json.loads(payload.decode()), "", amounts)
        return amounts

    def condition_input(self, payload: bytes) -> object:
        return json.loads(payload.decode())

    def as_json(self, payload: bytes) -> Json:
        return json.loads(payload.decode(), parse_float=_double_or_text)

    def replay(self, proposed: Schema, proposed_root: Type) -> RecordReplay:
        return _JsonReplay(zip(_validators_of(proposed_root), self._validators, strict=True))


class _JsonReplay:
    """As in a verdict, the reader must accept a record for each kind of validator under which the writer does."""

    def __init__(self, readers_and_writers: Iterable[tuple[JsonRecordValidator, JsonRecordValidator]]) -> None:
        self._pairs = list(dict.fromkeys(readers_and_writers))

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        for reader, writer in self._pairs:
            if not reader.accepts(payload) and (len(self._pairs) == 1 or writer.accepts(payload)):
                return [fault._replace(rule=RECORD_UNREADABLE_BY_PROPOSAL) for fault in reader.faults(payload)]
        return ()


def _validators_of(root: Type) -> tuple[JsonRecordValidator, JsonRecordValidator]:
    """Make a validator that honours `nullable`, and one that ignores it. They are one if the schema lacks it."""
    source = source_of(root)
    honouring = JsonRecordValidator(source, honours_nullable=True)
    uses_nullable = cost_of(source).uses_nullable
    return honouring, JsonRecordValidator(source, honours_nullable=False) if uses_nullable else honouring


def _double_or_text(literal: str) -> float | str:
    number = float(literal)
    return number if math.isfinite(number) else literal
