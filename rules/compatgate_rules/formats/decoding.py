"""What a format provides so that records can be checked against their schema.

A *payload* is what follows the schema id in a record. In Protobuf it begins with the message's indexes.

Invariant: no fault's message or path holds any part of a record, not even a map's key, because records are private.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from compatgate_rules.catalog import Rule
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json


class RecordFault(NamedTuple):
    """One thing that is wrong with one record."""

    rule: Rule
    path: str
    """The field's dotted names, as in a verdict. It is empty if the fault is in the record as a whole."""
    message: str
    """Whole sentences."""


class RecordReplay(Protocol):
    """Reads the records of one stored schema as a consumer with a proposed schema would."""

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        """Say where that consumer would fail on a valid record, or would get another value."""


class RecordDecoder(Protocol):
    """Checks the records that were written with one schema.

    No payload makes `faults`, `faults_in_batch` or `record_name` raise, or use memory without bound. The other methods
    take only a payload that decodes.
    """

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        """Check one record in the plain way: it must decode with nothing left over, and its values must fit."""

    def faults_in_batch(self, payloads: Sequence[bytes]) -> Mapping[int, Sequence[RecordFault]]:
        """Give what `faults` would, by the positions of the records that have any, but faster.

        Each format picks out the *suspects*, which include every record with a fault, and calls `faults` on those.
        """

    @property
    def unchecked_parts(self) -> Sequence[RecordFault]:
        """Warnings that hold for every record, about what the schema asks for and `faults` does not check."""

    @property
    def record_names(self) -> Sequence[str]:
        """The full names that the record name strategies can give this schema's records."""

    def record_name(self, payload: bytes) -> str | None:
        """Return the one of `record_names` that this record has, if it has one."""

    def numbers(self, payload: bytes) -> Iterable[tuple[str, float]]:
        """List the amounts in a record that decodes, with their paths. Dates and enums are no amounts."""

    def condition_input(self, payload: bytes) -> object:
        """Return a record that decodes as Confluent's clients give it to a CEL rule, under the name `message`."""

    def as_json(self, payload: bytes) -> Json:
        """Show a record that decodes, for a user who has asked to see values."""

    def replay(self, proposed: Schema, proposed_root: Type) -> RecordReplay:
        """Prepare to read these records with another schema of the same format."""
