"""Finds the versions and deletes that were stored while a denial on their subject stood."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compatgate_proxy.audit.records import ApprovalRecord, BundleScope, DecisionRecord, RulingRecord, VersionRecord

_ALL_TEAMS = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangeAfterDenial:
    """A stored change with one standing denial: of that same change if there is one, and otherwise the latest."""

    subject: str
    change: str
    at: str
    is_denied_request: bool
    approval_id: str
    denied_request: str
    denied_by: str
    denied_at: str


class _Denial(NamedTuple):
    approval: ApprovalRecord
    ruling: RulingRecord


class DenialSearch:
    """Is given the approvals first, and then keeps only the records of subjects that have a denial."""

    def __init__(self, scope: BundleScope) -> None:
        self._scope = scope
        self._approvals: dict[str, list[ApprovalRecord]] = defaultdict(list)
        self._denied_subjects: set[str] = set()
        self._stored: dict[int, DecisionRecord] = {}
        self._versions: dict[str, list[VersionRecord]] = defaultdict(list)

    def add_approval(self, approval: ApprovalRecord) -> None:
        self._approvals[approval.subject].append(approval)
        if any(ruling.status == "denied" for ruling in approval.rulings):
            self._denied_subjects.add(approval.subject)

    def add_decision(self, decision: DecisionRecord) -> None:
        if decision.subject in self._denied_subjects and decision.outcome != "stopped":
            self._stored[decision.id] = decision

    def add_version(self, version: VersionRecord) -> None:
        if version.subject in self._denied_subjects and version.state != "pending":
            self._versions[version.subject].append(version)

    def results(self) -> list[ChangeAfterDenial]:
        return sorted([*self._of_versions(), *self._of_deletes()], key=lambda found: (found.at, found.subject))

    def _of_versions(self) -> Iterator[ChangeAfterDenial]:
        for subject, versions in self._versions.items():
            for version in versions:
                if self._scope.has_day_of(version.at):
                    same = [other for other in self._approvals[subject] if self._asks_for_version(other, version)]
                    change = f"version {version.version or version.registry_version}"
                    yield from self._call_out(subject, change, version.at, same)

    def _of_deletes(self) -> Iterator[ChangeAfterDenial]:
        for decision in self._stored.values():
            if decision.kind == "delete" and decision.outcome == "committed":
                same = [other for other in self._approvals[decision.subject] if self._asks_for_delete(other, decision)]
                yield from self._call_out(decision.subject, f"the delete of decision {decision.id}", decision.at, same)

    def _asks_for_version(self, approval: ApprovalRecord, version: VersionRecord) -> bool:
        if approval.id == version.approval_id or approval.request == version.request:
            return True
        # Another spelling has another digest, and a version that bypassed the gate has none.
        decision = self._stored.get(version.decision_id or 0)
        return bool(decision and decision.changes and approval.verdict and decision.changes == approval.verdict.changes)

    def _asks_for_delete(self, approval: ApprovalRecord, decision: DecisionRecord) -> bool:
        if decision.approval_id is not None:
            own = (other for other in self._approvals[decision.subject] if other.id == decision.approval_id)
            return any(other.request == approval.request for other in own)
        # The decision does not name the versions that went, so it counts if those that were asked for are gone.
        states = {
            version.state
            for version in self._versions[decision.subject]
            if approval.deletes
            and approval.deletes.registry_version in (None, version.registry_version)
            and version.at <= decision.at
        }
        return states == {"deleted"}

    def _call_out(self, subject: str, change: str, at: str, same: list[ApprovalRecord]) -> Iterator[ChangeAfterDenial]:
        """`same` has the approvals that asked for this very change."""
        same_ids = {approval.id for approval in same}
        others: dict[str, list[ApprovalRecord]] = defaultdict(list)
        for approval in self._approvals[subject]:
            if approval.id not in same_ids:
                others[approval.request].append(approval)
        of_same = _standing(same, at)
        if denials := of_same or [denial for group in others.values() for denial in _standing(group, at)]:
            approval, ruling = max(denials, key=lambda denial: denial.ruling.at)
            yield ChangeAfterDenial(
                subject=subject,
                change=change,
                at=at,
                is_denied_request=bool(of_same),
                approval_id=approval.id,
                denied_request=approval.description,
                denied_by=ruling.decided_by,
                denied_at=ruling.at,
            )


def _standing(approvals: Sequence[ApprovalRecord], at: str) -> list[_Denial]:
    """List the denials of one request that nobody had lifted by then.

    The approvals' status would not tell, because a change of owners can drop a team together with its denial.
    """
    by_team: dict[str, _Denial] = {}
    ruled = [(approval, ruling) for approval in approvals for ruling in approval.rulings if ruling.at <= at]
    for approval, ruling in sorted(ruled, key=lambda pair: pair[1].at):
        if ruling.status == "denied":
            by_team |= dict.fromkeys(ruling.teams or [_ALL_TEAMS], _Denial(approval, ruling))
        else:
            by_team = {team: denial for team, denial in by_team.items() if ruling.teams and team not in ruling.teams}
    return list(by_team.values())
