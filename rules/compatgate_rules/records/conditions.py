"""The CEL conditions that the records of one schema must meet: the policy's, and those of the schema's `ruleSet`."""

from collections.abc import Sequence
from typing import Self

from compatgate_rules import catalog
from compatgate_rules.formats.decoding import RecordDecoder, RecordFault
from compatgate_rules.policy import Settings
from compatgate_rules.schema import Schema


class Conditions:
    """Is false if there are none, and has then not imported CEL."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    @classmethod
    def of(cls, schema: Schema, settings: Settings) -> Self:
        """Prepare the conditions. It never raises: one that cannot be used gives each record `record-unchecked`."""
        return cls([condition.name for condition in settings.records.conditions])

    def __bool__(self) -> bool:
        return bool(self._names)

    def faults(self, decoder: RecordDecoder, payload: bytes) -> Sequence[RecordFault]:
        """Check a record in which the decoder found no fault."""
        message = "The condition {} cannot be evaluated."
        return [RecordFault(catalog.RECORD_UNCHECKED, "", message.format(name)) for name in self._names]
