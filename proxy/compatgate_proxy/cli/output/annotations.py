"""Turns the results of `check` into the notes that a CI system shows beside the lines of a file."""

from typing import NamedTuple

from compatgate_proxy.cli.output.results import approval_lines, position_of
from compatgate_proxy.schema_files.positions import FilePosition
from compatgate_proxy.service.standalone.file_results import FileResult, UnreadableFile
from compatgate_rules import Finding
from compatgate_rules.text.wording import printable

_SEVERITIES_BY_ACTION = {"allow": "note", "warn": "warning", "approve": "error", "reject": "error"}


class CiAnnotation(NamedTuple):
    """A finding or an error, as a CI system shows it beside a line of a file."""

    rule: str
    severity: str
    """One of SARIF's levels: note, warning or error."""
    position: FilePosition
    text: str
    finding: Finding | None = None


def annotations_of(result: FileResult) -> list[CiAnnotation]:
    if isinstance(result, UnreadableFile):
        return [CiAnnotation("unreadable", "error", result.position, printable(result.message))]
    annotations = []
    for finding in result.verdict.findings:
        # An approved hold keeps its findings, and they must not fail the build.
        severity = "note" if result.verdict.decision == "allow" else _SEVERITIES_BY_ACTION[finding.action]
        text = "\n".join([_describe(finding), *(approval_lines(result) if finding.action == "approve" else ())])
        annotations.append(CiAnnotation(finding.rule, severity, position_of(finding, result), text, finding))
    return annotations


def _describe(finding: Finding) -> str:
    """Write a finding so that it stands alone, with its path, its example and its fix."""
    lines = [f"{finding.path}: {finding.message}" if finding.path else finding.message]
    if finding.example:
        lines.append(f"Example: {finding.example.summary}")
    lines.append(f"Fix: {finding.fix}")
    return "\n".join(map(printable, lines))
