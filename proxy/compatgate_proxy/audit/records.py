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
    kind: str
    at: str
    outcome: str
    policy_revision: str | None
    approval_id: str | None
    findings: list[Any] | None = None
    """Only a decision with a verdict has this key."""
    changes: list[Any] | None = None


class RulingRecord(Record):
    status: Literal["approved", "denied"]
    decided_by: str
    teams: list[str]
    reason: str
    at: str


class VerdictRecord(Record):
    version: str | None = None
    changes: list[Any] = []


class DeleteTargetRecord(Record):
    registry_version: int | None
    """None stands for the whole subject."""
    permanent: bool


class ReplayResultRecord(Record):
    topic: str
    range: str
    replayed: int
    failed: int


class ReplayRecord(Record):
    reported_by: str
    at: str
    result: ReplayResultRecord


class ApprovalRecord(Record):
    id: str
    subject: str
    kind: str
    status: str
    request: str
    verdict: VerdictRecord | None
    rulings: list[RulingRecord]
    replays: list[ReplayRecord] = []
    consumers: Any = None
    deletes: DeleteTargetRecord | None = None

    @property
    def description(self) -> str:
        """Say what was asked for."""
        if self.kind == "register":
            version = self.verdict.version if self.verdict else None
            return f"the registration of version {version}" if version else "the registration of a new version"
        if self.deletes:
            number = self.deletes.registry_version
            target = "the whole subject" if number is None else f"registry version {number}"
            return f"the {'permanent ' if self.deletes.permanent else ''}delete of {target}"
        known = {"delete": "a delete", "config": "a change of configuration", "mode": "a change of mode"}
        return known.get(self.kind, "another write to the registry")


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
    request: str | None = None


class CertificationRecord(Record):
    subject: str
    consumer: str
    passed: bool


class ConsumerRecord(Record):
    subject: str
    id: str


class GapRecord(Record):
    """Something that a bundle lacks. `cause` and `about` identify it, and `message` is only for people."""

    evidence: Evidence
    cause: str
    about: str
    message: str
