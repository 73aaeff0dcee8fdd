"""What is known of a subject besides its schemas and its policy: who reads it, what was promised, and the date."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from compatgate_rules.versions import Pin

EVERY_FIELD = "*"
OWN_SOURCES = POLICY, KAFKA, FETCHES = "policy", "kafka", "fetches"
"""No import may take these names."""


class Confidence(StrEnum):
    """The best first."""

    EXPLICIT = "explicit"
    """A person or a contract states the reads."""
    PARSED = "parsed"
    """They were worked out from code or column lineage, and are complete."""
    INFERRED = "inferred"
    """They are a guess, and there may be more."""
    TABLE_ONLY = "table_only"
    """It reads the subject, but nothing says which fields."""


class Origin(StrEnum):
    DECLARED = "declared"
    IMPORTED = "imported"
    OBSERVED = "observed"


class Consumer(NamedTuple):
    """One piece of evidence. Several sources may speak of one id."""

    id: str
    owner: str | None = None
    pin: Pin | None = None
    reads: tuple[str, ...] | None = None
    """None where nobody has said."""
    via: str | None = None
    """The view through which it reads."""
    confidence: Confidence = Confidence.TABLE_ONLY
    origin: Origin = Origin.DECLARED
    source: str = POLICY
    seen: str | None = None
    """When it was last imported or observed. For display only."""

    @property
    def name(self) -> str:
        return f"{self.id} (owner: {self.owner})" if self.owner else self.id


class Source(NamedTuple):
    """An import that covers the subject, even if it found no consumer of it."""

    name: str
    imported: date


class Presence(StrEnum):
    FIELD = "field"
    ALIAS = "alias"
    """The field was renamed, and its old name lives on."""
    WITHDRAWN = "withdrawn"


class Deprecation(NamedTuple):
    path: str
    since: date | None
    """When a gate first saw it."""
    remove_after: date | None
    replaced_by: str | None = None
    receipt: int | None = None
    """None if the schema states it."""
    presence: Presence = Presence.FIELD


class Certification(NamedTuple):
    consumer: str
    fingerprint: str
    """Of the schema that was tested."""
    terms: str
    """A digest of the consumer's reads, pin and view as they were tested."""
    passed: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    today: date | None = None
    """Without it no window has ended, and no notice can be measured."""
    first_sight: date | None = None
    """The date to note on a deprecation that a stored version turns out to hold. Only a gate has one."""
    consumers: tuple[Consumer, ...] = ()
    sources: tuple[Source, ...] = ()
    certifications: tuple[Certification, ...] = ()


NO_EVIDENCE = Evidence()
