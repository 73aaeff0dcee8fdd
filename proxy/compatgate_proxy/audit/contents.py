"""What a bundle holds and lacks. The export and the check both work this out here, from the files themselves."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from compatgate_proxy.audit import records
from compatgate_proxy.audit.denials import ChangeAfterDenial, DenialSearch
from compatgate_proxy.audit.reading import read_manifest, read_records
from compatgate_proxy.audit.records import (
    ApprovalRecord,
    BundleError,
    CertificationRecord,
    ConsumerRecord,
    DecisionRecord,
    Evidence,
    GapRecord,
    PolicyRecord,
    ReplayRecord,
    VersionRecord,
)

_CAUSES: dict[str, tuple[Evidence, str]] = {
    "decisions-deleted": ("verdicts", "Retention has deleted decisions that may have belonged here"),
    "decision-absent": ("verdicts", "The decision that admitted the version is not there, as after retention"),
    "version-predates-gate": ("verdicts", "The version is older than the gate, so nothing was decided"),
    "revision-unrecorded": ("policy", "Release 0.1.0 made the decision, and did not record the policy revision"),
    "revision-absent": ("policy", "The policy revision that a decision names is not there"),
    "approval-absent": ("rulings", "The approval that a decision or a version names is not there"),
    "ruling-absent": ("rulings", "The approval was used, but no ruling approves it"),
    "consumers-unrecorded": ("consumers", "The approval has no record of its consumers, as in release 0.1.0"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class BundleRuling:
    subject: str
    approval_id: str
    kind: str
    request: str
    """What was asked for, in words."""
    status: str
    decided_by: str
    teams: tuple[str, ...]
    reason: str
    at: str


@dataclass(frozen=True, slots=True, kw_only=True)
class GapSummary:
    """The gaps that have one cause."""

    evidence: Evidence
    cause: str
    message: str
    count: int
    first: str


@dataclass
class Contents:
    scope: records.BundleScope
    denials: DenialSearch
    decisions: int = 0
    counts: Counter[Evidence] = field(default_factory=Counter)
    rulings: list[BundleRuling] = field(default_factory=list)
    replays: list[tuple[str, ReplayRecord]] = field(default_factory=list)
    """Each with the id of its approval."""
    after_denial: list[ChangeAfterDenial] = field(default_factory=list)
    policy_paths: list[str] = field(default_factory=list)
    gaps: dict[tuple[str, str], None] = field(default_factory=dict)
    """The cause of each gap and what it is about, in the order in which they were found."""

    def gap_records(self) -> Iterator[GapRecord]:
        for cause, about in self.gaps:
            evidence, message = _CAUSES[cause]
            yield GapRecord(evidence=evidence, cause=cause, about=about, message=f"{message}.")

    def gap_summaries(self) -> list[GapSummary]:
        counts = Counter(cause for cause, _ in self.gaps)
        first = dict(reversed(self.gaps))
        return [
            GapSummary(evidence=evidence, cause=cause, message=message, count=counts[cause], first=first[cause])
            for cause, (evidence, message) in _CAUSES.items()
            if counts[cause]
        ]


def read_contents(folder: Path) -> Contents:
    """Read every record, and follow the references between them. Of most decisions, only the id stays in memory."""
    manifest = read_manifest(folder)
    contents = Contents(manifest.scope, DenialSearch(manifest.scope))
    if manifest.decisions_deleted_until:
        contents.gaps["decisions-deleted", f"decisions until {manifest.decisions_deleted_until}"] = None
    revisions = _read_policies(folder, contents)
    approvals = _read_approvals(folder, contents)
    decisions = _read_decisions(folder, contents, revisions, approvals)
    _read_versions(folder, contents, decisions, approvals)
    contents.after_denial = contents.denials.results()
    contents.counts["certifications"] = sum(
        1 for _ in read_records(folder, records.CERTIFICATIONS, CertificationRecord)
    )
    for _ in read_records(folder, records.CONSUMERS, ConsumerRecord):
        pass  # Nothing refers to these, but a malformed one must not go unnoticed.
    return contents


def _read_policies(folder: Path, contents: Contents) -> set[str]:
    ids: set[str] = set()
    for revision in read_records(folder, records.POLICIES, PolicyRecord):
        _refuse_repeat(revision.id in ids, records.POLICIES, revision.id)
        ids.add(revision.id)
        contents.policy_paths += [file.path for file in revision.files]
    contents.counts["policy"] = len(ids)
    return ids


def _read_approvals(folder: Path, contents: Contents) -> dict[str, str]:
    """Return the subject of each approval, by its id."""
    subjects: dict[str, str] = {}
    for approval in read_records(folder, records.APPROVALS, ApprovalRecord):
        _refuse_repeat(approval.id in subjects, records.APPROVALS, approval.id)
        subjects[approval.id] = approval.subject
        contents.denials.add_approval(approval)
        contents.replays += [(approval.id, replay) for replay in approval.replays]
        contents.rulings += [
            BundleRuling(
                subject=approval.subject,
                approval_id=approval.id,
                kind=approval.kind,
                request=approval.description,
                status=ruling.status,
                decided_by=ruling.decided_by,
                teams=tuple(ruling.teams),
                reason=ruling.reason,
                at=ruling.at,
            )
            for ruling in approval.rulings
        ]
        if approval.status == "spent" and not any(ruling.status == "approved" for ruling in approval.rulings):
            contents.gaps["ruling-absent", f"approval {approval.id}"] = None
        if approval.consumers is not None:
            contents.counts["consumers"] += 1
        elif approval.kind == "register":
            contents.gaps["consumers-unrecorded", f"approval {approval.id}"] = None
    contents.counts["rulings"] = len(contents.rulings)
    return subjects


def _read_decisions(folder: Path, contents: Contents, revisions: set[str], approvals: dict[str, str]) -> set[int]:
    ids: set[int] = set()
    for decision in read_records(folder, records.DECISIONS, DecisionRecord):
        _refuse_repeat(decision.id in ids, records.DECISIONS, decision.id)
        ids.add(decision.id)
        contents.denials.add_decision(decision)
        if contents.scope.subject not in (None, decision.subject):
            raise BundleError(f"{records.DECISIONS}: decision {decision.id} is not about the manifest's subject")
        contents.counts["verdicts"] += decision.findings is not None
        if decision.policy_revision is None:
            contents.gaps["revision-unrecorded", f"decision {decision.id}"] = None
        elif decision.policy_revision not in revisions:
            contents.gaps["revision-absent", f"revision {decision.policy_revision}"] = None
        _follow_approval(contents, decision, approvals)
    contents.decisions = len(ids)
    return ids


def _read_versions(folder: Path, contents: Contents, decisions: set[int], approvals: dict[str, str]) -> None:
    for version in read_records(folder, records.VERSIONS, VersionRecord):
        contents.counts["retirement"] += 1
        contents.denials.add_version(version)
        # The other versions are there for their state alone.
        if not contents.scope.has_day_of(version.at):
            continue
        about = f"version {version.version or version.registry_version} of {version.subject}"
        if version.decision_id is None:
            contents.gaps["version-predates-gate", about] = None
        elif version.decision_id not in decisions:
            contents.gaps["decision-absent", about] = None
        _follow_approval(contents, version, approvals)


def _follow_approval(contents: Contents, record: DecisionRecord | VersionRecord, approvals: dict[str, str]) -> None:
    if record.approval_id is not None and approvals.get(record.approval_id) != record.subject:
        contents.gaps["approval-absent", f"approval {record.approval_id}"] = None


def _refuse_repeat(is_repeat: bool, name: str, record_id: object) -> None:
    if is_repeat:
        raise BundleError(f"{name}: two records have the id {record_id}")
