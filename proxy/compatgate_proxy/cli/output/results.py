"""What every format of `check` says about one file's result."""

from enum import IntEnum

from compatgate_proxy.schema_files.positions import FilePosition
from compatgate_proxy.service.approvals.links import is_safe_link
from compatgate_proxy.service.approvals.wording import on_one_line, whom_to_ask
from compatgate_proxy.service.standalone.approval_notices import ApprovalNotice
from compatgate_proxy.service.standalone.file_results import FileResult, JudgedFile, UnreadableFile
from compatgate_rules import Finding, Verdict
from compatgate_rules.text.wording import listing, printable

_PROPERTIES_BY_RULE_PREFIX = {"promise-": "x-contract", "owner-": "x-contract", "version-": "x-semver"}
"""The top-level property at which to show a finding that is about no field. A gate of release 0.1.0 does not name
the version's property."""


class ExitStatus(IntEnum):
    ADMITTED = 0
    HELD_OR_REJECTED = 1
    NOT_JUDGED = 2


def exit_status(result: FileResult) -> ExitStatus:
    if isinstance(result, UnreadableFile):
        return ExitStatus.NOT_JUDGED
    verdict = result.verdict
    if _has_blocking_finding(verdict) and not _is_approved(verdict):
        return ExitStatus.HELD_OR_REJECTED
    return ExitStatus.NOT_JUDGED if verdict.decision == "unjudged" else ExitStatus.ADMITTED


def decision_of(result: FileResult) -> str:
    return "error" if isinstance(result, UnreadableFile) else result.verdict.decision


def summarise(verdict: Verdict) -> str:
    """Put a verdict in a few words, such as "major change, 1.0.0 -> 2.0.0, checked under BACKWARD"."""
    if verdict.bump == "none":
        facts = ["already stored" if verdict.previous else "first version", verdict.version]
    else:
        facts = [f"{verdict.bump} change", " -> ".join(filter(None, (verdict.previous, verdict.version)))]
    if _is_approved(verdict):
        facts.append("approved")
    facts.append(f"checked under {verdict.compatibility}")
    if not verdict.enforced:
        facts.append("observe mode")
    if verdict.subject:
        facts.append(f"subject {printable(verdict.subject)}")
    return ", ".join(filter(None, facts))


def describe_approval(approval: ApprovalNotice) -> str:
    """Say where an approval stands, and what comes next. The sentences do not include its link."""
    deadline = f"{approval.expires_at[: len('2000-01-01T00:00')]}Z"
    reason = on_one_line(approval.reason)
    if approval.status == "approved":
        names = listing(approval.approved_by, ", ", len(approval.approved_by)) or approval.decided_by
        text = f"was approved by {names}, for a registration before {deadline}: {reason}"
    elif approval.status == "denied":
        text = f"was denied by {approval.decided_by}: {reason}"
    else:
        command = f"compatgate approvals approve {approval.id} --reason REASON"
        approvers = whom_to_ask(approval.awaited)
        text = f"is {approval.status}. Ask {approvers} to run `{command}` before {deadline}, then check again."
    return printable(f"Approval {approval.id} {text}")


def approval_link(approval: ApprovalNotice) -> str | None:
    return approval.url if approval.url and is_safe_link(approval.url) else None


def approval_lines(result: JudgedFile) -> list[str]:
    """Describe the file's approval, if it has one, with the link on a line of its own."""
    if result.approval is None:
        return []
    link = approval_link(result.approval)
    return [describe_approval(result.approval), *([link] if link else [])]


def position_of(finding: Finding, result: JudgedFile) -> FilePosition:
    if finding.version_property:
        return result.positions.of_property(finding.version_property)
    if not finding.path:
        for rule_prefix, property_name in _PROPERTIES_BY_RULE_PREFIX.items():
            if finding.rule.startswith(rule_prefix):
                return result.positions.of_property(property_name)
    return result.positions.of_field(finding.path, finding.root)


def _has_blocking_finding(verdict: Verdict) -> bool:
    return any(finding.action in ("approve", "reject") for finding in verdict.findings)


def _is_approved(verdict: Verdict) -> bool:
    """Recognise a hold that has been approved. It is allowed, but keeps its findings."""
    return verdict.decision == "allow" and _has_blocking_finding(verdict)
