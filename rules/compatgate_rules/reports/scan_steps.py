"""What to do about a scan's results, the most urgent first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from compatgate_rules import catalog
from compatgate_rules.reports.scan import StoredBreak, SubjectScan
from compatgate_rules.text.wording import counted
from compatgate_rules.verdict import Finding


class NextCommand(Enum):
    """What to run for a step. The caller knows the addresses and files that go in the command."""

    SCAN_AGAIN = auto()
    HISTORY = auto()
    POLICY_INIT = auto()
    OBSERVE = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class ScanStep:
    subject: str | None = None
    """None for a step about the whole registry."""
    problem: str
    fix: str
    command: NextCommand


def next_steps(scans: Sequence[SubjectScan]) -> list[ScanStep]:
    """Rank the subjects that need attention, with one step for each, and end with the steps of the roll-out."""
    ranked = sorted(scans, key=_urgency, reverse=True)
    return [*filter(None, map(_step_for, ranked)), *_roll_out(scans)]


def _urgency(scan: SubjectScan) -> tuple[bool, bool, bool, bool, int]:
    """Wrong values go unnoticed, so they come before errors. A break in the latest version can still be undone."""
    worst = _worst_break(scan)
    is_in_latest = worst is not None and worst.registry_version == scan.versions[-1].registry_version
    return bool(scan.error), bool(scan.silent_breaks), bool(worst), is_in_latest, len(scan.breaks)


def _worst_break(scan: SubjectScan) -> StoredBreak | None:
    return max(scan.breaks, key=lambda stored: (stored.silent, stored.registry_version), default=None)


def _step_for(scan: SubjectScan) -> ScanStep | None:
    if scan.error:
        problem = f"It could not be read, so it may hide breaks: {scan.error}"
        fix = "Check the registry and the credentials, and scan it again."
        return ScanStep(subject=scan.subject, problem=problem, fix=fix, command=NextCommand.SCAN_AGAIN)
    if worst := _worst_break(scan):
        what = "a silent break, which gives readers wrong values" if worst.silent else "a break"
        others = len(scan.breaks) - 1
        more = counted(others, " It has 1 more break.", f" It has {others} more breaks.") if others else ""
        problem = f"Version {worst.registry_version} stored {what}. {_at(worst.path)}{worst.message}{more}"
        fix = f"Check the consumers that read records from both sides of it. To avoid such a break: {worst.fix}"
        return ScanStep(subject=scan.subject, problem=problem, fix=fix, command=NextCommand.HISTORY)
    if refusal := _refusal_of_latest(scan):
        problem = f"Its latest version would have been stopped. {_at(refusal.path)}{refusal.message}"
        return ScanStep(subject=scan.subject, problem=problem, fix=refusal.fix, command=NextCommand.HISTORY)
    return None


def _refusal_of_latest(scan: SubjectScan) -> Finding | None:
    """Find what would have stopped the latest version, other than a version that nobody had reason to declare."""
    if not scan.versions:
        return None
    rules = set(scan.versions[-1].refusing_rules) - {catalog.VERSION_UNDECLARED.id}
    return next((finding for finding in scan.versions[-1].findings if finding.rule in rules), None)


def _at(path: str) -> str:
    return f"{path}: " if path else ""


def _roll_out(scans: Sequence[SubjectScan]) -> Iterator[ScanStep]:
    if unchecked := sum(scan.compatibility == "NONE" for scan in scans):
        subjects = counted(unchecked, "1 subject", f"{unchecked} subjects")
        yield ScanStep(
            problem=f"Neither the registry nor the policy checks the compatibility of {subjects}.",
            fix="Set `compatibility` for them in the policy. The command drafts one from the registry's levels.",
            command=NextCommand.POLICY_INIT,
        )
    yield ScanStep(
        problem="A scan shows only what is stored already.",
        fix="Put the gate in front of the registry in observe mode, in which it records new changes and refuses none.",
        command=NextCommand.OBSERVE,
    )
