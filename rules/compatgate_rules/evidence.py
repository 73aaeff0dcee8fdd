"""What is known about a subject besides its schemas and its policy: its consumers, its deprecations, and the date."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from compatgate_rules.versions import Pin

EVERY_FIELD = "*"
"""The read of a consumer that reads the whole record."""

POLICY = "policy"
"""The source of the consumers that the policy declares."""
KAFKA = "kafka"
"""The source of the consumer groups that were observed on a topic."""
FETCHES = "fetches"
"""The source of the clients that were observed fetching a schema by its id."""
OWN_SOURCES = (POLICY, KAFKA, FETCHES)
"""The names of the gate's own sources, which no import may take."""


class Confidence(StrEnum):
    """How far a consumer's list of reads can be trusted, from the most to the least."""

    EXPLICIT = "explicit"
    """A person or a contract states the reads."""
    PARSED = "parsed"
    """The reads were worked out from code or from column lineage, and are complete."""
    INFERRED = "inferred"
    """The reads are a guess, and there may be more."""
    TABLE_ONLY = "table_only"
    """The consumer reads the subject, but nothing says which fields."""


class Origin(StrEnum):
    """How a consumer became known, from the most to the least authoritative."""

    DECLARED = "declared"
    IMPORTED = "imported"
    OBSERVED = "observed"


class Consumer(NamedTuple):
    """What one source says about one consumer. Several sources may describe the same id."""

    id: str
    owner: str | None = None
    pin: Pin | None = None
    reads: tuple[str, ...] | None = None
    """The paths that it reads, or None if they are unknown."""
    via: str | None = None
    """The view through which it reads."""
    confidence: Confidence = Confidence.TABLE_ONLY
    origin: Origin = Origin.DECLARED
    source: str = POLICY
    seen: str | None = None
    """The time at which it was last imported or observed. No verdict depends on it."""
    why_no_view: str | None = None
    """For a merged consumer that has no `via` although one of its entries has, a sentence that gives the cause."""
    disputed_owners: tuple[str, ...] = ()
    """For a merged consumer, the owners that its imports name, if they disagree and the policy names none."""

    @property
    def team(self) -> str | None:
        """The team that signs off and certifies. Unlike `owner`, it never depends on the names of the sources."""
        return None if self.disputed_owners else self.owner

    @property
    def name(self) -> str:
        """The consumer as messages name it."""
        return f"{self.id} (owner: {self.owner})" if self.owner else self.id


class Source(NamedTuple):
    """An import that covers the subject, even if it found no consumer of it."""

    name: str
    imported: date


class Presence(StrEnum):
    """The state of a deprecated path in one version."""

    FIELD = "field"
    """The path names a field."""
    ALIAS = "alias"
    """The field was renamed, and the path is one of its aliases."""
    WITHDRAWN = "withdrawn"
    """The deprecation was taken back, but the path must still stay until the date that was announced."""


class Deprecation(NamedTuple):
    """One announcement that a field will be removed, made in a schema or with `compatgate deprecate`."""

    path: str
    since: date | None
    """The day on which a gate first saw the announcement."""
    remove_after: date | None
    replaced_by: str | None = None
    receipt: int | None = None
    """The id of the decision that recorded `compatgate deprecate`, or None if the schema makes the announcement."""
    presence: Presence = Presence.FIELD


class Certification(NamedTuple):
    """The result of one consumer's tests against one schema."""

    consumer: str
    fingerprint: str
    """The fingerprint of the schema that was tested."""
    terms: str
    """A digest of the consumer's reads, pin and view as they were tested."""
    passed: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """Everything that the clock and the ledger contribute to a verdict."""

    today: date | None = None
    """The current date. Without it, no deprecation window has ended and no notice period can be measured."""
    first_sight: date | None = None
    """The start date to record for a deprecation that is found in a stored version. Only a gate sets it."""
    consumers: tuple[Consumer, ...] = ()
    sources: tuple[Source, ...] = ()
    certifications: tuple[Certification, ...] = ()
    """The subject's certifications, oldest first."""


NO_EVIDENCE = Evidence()
