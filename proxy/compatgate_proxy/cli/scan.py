"""`compatgate scan`: what the gate would have done, had it always been there."""

import json
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from compatgate_proxy import clock, pages
from compatgate_proxy.cli import remote
from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.inputs import failing_on_bad_input
from compatgate_proxy.cli.options import (
    encoding_option,
    format_option,
    output_option,
    policy_option,
    registry_option,
    write_output,
)
from compatgate_proxy.cli.output.report import Report
from compatgate_proxy.files import read_policy
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.serialize import to_json
from compatgate_proxy.service.standalone.scan import scan_registry
from compatgate_rules import Policy
from compatgate_rules.catalog import RULES
from compatgate_rules.reports.scan import SubjectScan
from compatgate_rules.reports.scan_steps import NextCommand, ScanStep, next_steps
from compatgate_rules.reports.scan_summary import ScanSummary, summarize
from compatgate_rules.text.wording import show

_MAX_ROWS = 15
"""How many silent breaks, and how many rules, the terminal shows."""
_MAX_SUBJECT_STEPS = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class ScanReport:
    registry: str
    policy: str | None
    """The name of the policy file, or None for the built-in policy."""
    date: date
    summary: ScanSummary
    subjects: Sequence[SubjectScan]


@click.command()
@registry_option(required=True)
@policy_option
@encoding_option
@click.option("--subject", "patterns", metavar="PATTERN", multiple=True, help="Only these subjects. Repeatable.")
@format_option("table", "text", "json", "html")
@output_option
def scan(
    registry: str, policy_file: Path | None, encoding: str, patterns: tuple[str, ...], style: str, output: Path | None
) -> None:
    """Replay every subject's history under a policy. Nothing is written to the registry.

    Exit status: 0 whatever it finds, or 2 if a subject could not be read.
    """
    with failing_on_bad_input(policy_file):
        policy = read_policy(policy_file, encoding)
    scans = remote.read(registry, lambda reader: scan_with_progress_bar(reader, policy, patterns))
    if patterns and not scans:
        raise Failure(f"no subject matches {' or '.join(map(show, patterns))}")
    report = ScanReport(
        registry=remote.without_credentials(registry),
        policy=policy_file.name if policy_file else None,
        date=clock.today(),
        summary=summarize(scans),
        subjects=scans,
    )
    write_output(_render(report, style, policy_file), output)
    sys.exit(2 if report.summary.errors else 0)


async def scan_with_progress_bar(
    reader: RegistryReader, policy: Policy, patterns: Sequence[str] = ()
) -> list[SubjectScan]:
    """Scan the registry, and show how far the scan is if the standard error is a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Replaying", total=None)

        def show_progress(done: int, total: int) -> None:
            progress.update(task, completed=done, total=total)

        return await scan_registry(reader, policy, patterns, show_progress)


def _render(report: ScanReport, style: str, policy_file: Path | None) -> str:
    if style == "json":
        return json.dumps(to_json(report), indent=2)
    steps = [(step, _command_for(step, report.registry, policy_file)) for step in _first_steps(report.subjects)]
    if style == "html":
        positions = {subject_scan.subject: position for position, subject_scan in enumerate(report.subjects, 1)}
        variables = {"report": report, "steps": steps, "positions": positions, "rules": RULES}
        return pages.render("scan.html", stylesheet=pages.STYLESHEET, **variables)
    return _as_tables(report.subjects, report.summary, steps)


def _first_steps(scans: Sequence[SubjectScan]) -> list[ScanStep]:
    steps = next_steps(scans)
    return [step for step in steps if step.subject][:_MAX_SUBJECT_STEPS] + [step for step in steps if not step.subject]


def _command_for(step: ScanStep, registry: str, policy_file: Path | None) -> str:
    policy = ["--policy", str(policy_file)] if policy_file else []
    subject = step.subject or ""
    # Without the two dashes, a name that starts with one would be read as an option.
    subject_argument = ["--", subject] if subject.startswith("-") else [subject]
    arguments = {
        NextCommand.SCAN_AGAIN: ["scan", "--registry", registry, *policy, f"--subject={subject}"],
        NextCommand.HISTORY: ["history", "--registry", registry, *policy, *subject_argument],
        NextCommand.POLICY_INIT: ["policy", "init", "--registry", registry],
        NextCommand.OBSERVE: ["serve", "--upstream", registry, *policy, "--observe"],
    }
    return shlex.join(["compatgate", *arguments[step.command]])


def _as_tables(scans: Sequence[SubjectScan], summary: ScanSummary, steps: Sequence[tuple[ScanStep, str]]) -> str:
    report = Report("text")
    header = ["Subject", "Type", "Level", "Versions", "Would be", "Refused", "Breaks", "Mostly"]
    report.table(header, [_subject_row(subject_scan) for subject_scan in scans])
    if summary.silent_breaks:
        report.title("Silent breaks already stored: a reader can get wrong values, and no error")
        rows = [
            [subject_scan.subject, silent_break.registry_version, silent_break.path, silent_break.rule]
            for subject_scan in scans
            for silent_break in subject_scan.silent_breaks
        ]
        report.table(["Subject", "Version", "Field", "Rule"], rows[:_MAX_ROWS])
        if rows[_MAX_ROWS:]:
            report.line(f"The HTML and JSON reports have the other {len(rows) - _MAX_ROWS}.")
    report.table(["Refused by", "Versions"], [[refusal.rule, refusal.count] for refusal in summary.rules[:_MAX_ROWS]])
    unreadable = [subject_scan for subject_scan in scans if subject_scan.error]
    report.items(f"{subject_scan.subject} could not be read: {subject_scan.error}" for subject_scan in unreadable)
    report.items(_describe_totals(summary))
    report.title("What to do first")
    for number, (step, command) in enumerate(steps, 1):
        report.line(f"{number}. {step.subject}: {step.problem}" if step.subject else f"{number}. {step.problem}")
        report.items([f"Fix: {step.fix}", f"Next: {command}"])
    return report.text


def _describe_totals(summary: ScanSummary) -> list[str]:
    return [
        f"{summary.subjects} subjects have {summary.versions} versions. {summary.unjudged} cannot be judged.",
        f"{summary.refused} versions would have been held or rejected, "
        f"{summary.refused_only_as_undeclared} of them only for not declaring their version.",
        f"{summary.breaks} breaks are stored in {summary.subjects_with_breaks} subjects. "
        f"{summary.silent_breaks} are silent.",
        f"{summary.subjects_on_none} subjects are on NONE in the registry.",
        "To see every finding, add --format html --output scan.html",
    ]


def _subject_row(subject_scan: SubjectScan) -> list[object]:
    return [
        subject_scan.subject,
        subject_scan.type,
        subject_scan.compatibility or subject_scan.registry_level,
        len(subject_scan.versions),
        subject_scan.versions[-1].version if subject_scan.versions else None,
        len(subject_scan.refused_versions),
        len(subject_scan.breaks),
        _remark(subject_scan),
    ]


def _remark(subject_scan: SubjectScan) -> str | None:
    """Say why the subject was not replayed, or else name the rule that refused most of its versions."""
    if subject_scan.error:
        return "unreadable"
    if subject_scan.alias_of:
        return f"alias of {subject_scan.alias_of}"
    rules = sorted(rule for version in subject_scan.refused_versions for rule in version.refusing_rules)
    return max(rules, key=rules.count, default=None)
