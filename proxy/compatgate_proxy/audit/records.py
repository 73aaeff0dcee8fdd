"""The files of a bundle, and the keys of their records that a check relies on.

This is a stored format. A later release may add files and keys, and must still read every earlier `FORMAT`.
"""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, StringConstraints

FORMAT = 1
CHECKSUMS = "SHA256SUMS"
MANIFEST = "manifest.json"
README = "README.txt"
DECISIONS = "decisions.jsonl"
APPROVALS = "approvals.jsonl"
POLICIES = "policies.jsonl"
VERSIONS = "versions.jsonl"
CERTIFICATIONS = "certifications.jsonl"
CONSUMERS = "consumers.jsonl"
GAPS = "missing.jsonl"

Evidence = Literal["verdicts", "policy", "rulings", "consumers", "certifications", "retirement"]
EVIDENCE: tuple[Evidence, ...] = get_args(Evidence)


class BundleError(Exception):
    """A bundle cannot be written or read. The message names the file and the cause."""


class Record(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)


class BundleScope(Record):
    subject: str | None
    version: str | None
    since: str | None
    until: str | None

    @property
    def has_period(self) -> bool:
        return bool(self.since or self.until)

    def has_day_of(self, timestamp: str) -> bool:
        day, _, _ = timestamp.partition("T")
        return (self.since or day) <= day <= (self.until or day)

    def __str__(self) -> str:
        subjects = f"version {self.version} of {self.subject}" if self.version else self.subject or "all subjects"
        period = [f"{word} {day}" for word, day in (("from", self.since), ("to", self.until)) if day]
        return " ".join([subjects, *period])


class Manifest(Record):
    format: int
    scope: BundleScope
    decisions_deleted_until: str | None


class DecisionRecord(Record):
    id: int
    subject: str
    outcome: str
    policy_revision: str | None
    approval_id: str | None
    findings: list[Any] | None = None
    """Only a decision with a verdict has this key."""


class RulingRecord(Record):
    status: Literal["approved", "denied"]
    decided_by: str
    teams: list[str]
    reason: str
    at: str


class ApprovalRecord(Record):
    id: str
    subject: str
    kind: str
    status: str
    rulings: list[RulingRecord]
    consumers: Any = None


class PolicyFileRecord(Record):
    name: str
    path: str


class PolicyRecord(Record):
    id: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{1,64}$")]
    files: list[PolicyFileRecord]


class VersionRecord(Record):
    subject: str
    version: str | None
    registry_version: int | None
    decision_id: int | None
    approval_id: str | None
    at: str
    state: str


class CertificationRecord(Record):
    subject: str
    consumer: str
    passed: bool


class ConsumerRecord(Record):
    subject: str
    id: str


class Gap(Record):
    """Something that a bundle lacks. `cause` and `about` identify it, and `message` is only for people."""

    evidence: Evidence
    cause: str
    about: str
    message: str
