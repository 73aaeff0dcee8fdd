"""The report of `check` for people: text for a terminal, and Markdown for a pull request."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

import click

from compatgate_proxy.cli.output.markdown import code_block, markdown_table, markdown_text
from compatgate_proxy.cli.output.repairs import repair_lines, repair_paragraphs
from compatgate_proxy.cli.output.results import (
    ExitStatus,
    approval_lines,
    approval_link,
    decision_of,
    describe_approval,
    exit_status,
    position_of,
    summarise,
)
from compatgate_proxy.schema_files.positions import FilePosition
from compatgate_proxy.service.standalone.file_results import FileCheckReport, FileResult, JudgedFile, UnreadableFile
from compatgate_rules import Change, Finding
from compatgate_rules.text.wording import clip, counted, listing, printable

# The keys are both decisions and actions. Any other is red, or gets a cross.
_COLOURS = {"allow": "green", "warn": "yellow", "unjudged": "yellow", "approve": "magenta", "hold": "magenta"}
_ICONS = {"allow": "✅", "warn": "⚠️", "approve": "✋", "hold": "✋"}
_OUTCOMES = {
    "allow": "allowed",
    "warn": "allowed with warnings",
    "hold": "held for approval",
    "reject": "rejected",
    "unjudged": "not judged",
    "error": "unreadable",
}

_SNIPPET_WIDTH = 110
_SNIPPET_CONTEXT = 20
"""How many characters to show on each side of the position, at least, where a line is too long to show whole."""
_MAX_COMMENT_LENGTH = 60_000  # GitHub refuses a comment of more than 65,536 characters.
_MAX_MARKDOWN_ROWS = 30
_MAX_RECORD_LENGTH = 2_000


def as_text(report: FileCheckReport) -> str:
    blocks = [result_as_text(result, was_to_be_fixed=report.was_to_be_fixed) for result in report.results]
    if len(blocks) != 1:
        blocks.append(_tally(report.results))
    return "\n\n".join(blocks)


def as_repair_summary(report: FileCheckReport) -> str:
    """Say only what goes with a patch: what each edit is for, and which files it leaves refused."""
    blocks = []
    for result in report.results:
        if isinstance(result, UnreadableFile):
            blocks.append(result_as_text(result))
        elif lines := list(repair_lines(result, explains_absence=True)):
            blocks.append("\n".join([_headline(result), *lines]))
    return "\n\n".join([*blocks, _tally(report.results)])


def _headline(result: JudgedFile) -> str:
    return f"{printable(str(result.path))}: {_coloured(result.verdict.decision)} ({summarise(result.verdict)})"


def result_as_text(result: FileResult, *, was_to_be_fixed: bool = False) -> str:
    lines = list(_result_lines(result))
    if isinstance(result, JudgedFile):
        lines += repair_lines(result, explains_absence=was_to_be_fixed)
    return "\n".join(lines)


def _result_lines(result: FileResult) -> Iterator[str]:
    if isinstance(result, UnreadableFile):
        yield f"{_coloured('error')}: {printable(result.message)}"
        yield from _snippet(result.position)
        return
    verdict = result.verdict
    yield _headline(result)
    yield from (f"  {line}" for line in approval_lines(result))
    for finding in verdict.findings:
        yield ""
        yield from _finding_lines(finding, position_of(finding, result))
    if verdict.changes:
        yield "\nChanges:"
    for change in verdict.changes:
        yield printable(f"  {change.bump}  {change.path or '(schema)'}: {change.message} [{change.rule}]")


def _finding_lines(finding: Finding, position: FilePosition) -> Iterator[str]:
    yield f"{printable(str(position))}: {_coloured(finding.action)}[{finding.rule}] {printable(finding.path)}".rstrip()
    is_opening_bracket = position.line_text.strip() in ("{", "[")
    if finding.path or not is_opening_bracket:
        yield from _snippet(position)
    yield f"  {printable(finding.message)}"
    if finding.example:
        yield f"  {click.style('example:', fg='cyan')} {printable(finding.example.summary)}"
    yield f"  {click.style('fix:', fg='cyan')} {printable(finding.fix)}"


def _snippet(position: FilePosition) -> Iterator[str]:
    """Show the line of a position, with a caret under its column."""
    text, offset = position.line_text.replace("\t", " "), position.column - 1
    start = max(0, offset - _SNIPPET_CONTEXT) if len(text) > _SNIPPET_WIDTH else 0
    before, after = printable(text[start:offset]), printable(text[offset:])
    if not before and not after:
        return
    width = max(_SNIPPET_WIDTH, len(before) + _SNIPPET_CONTEXT)
    line_number = str(position.line)
    yield click.style(f"  {line_number} | ", dim=True) + clip(before + after, width)
    yield click.style(f"  {' ' * len(line_number)} | ", dim=True) + " " * len(before) + click.style("^", bold=True)


def _coloured(outcome: str) -> str:
    """Colour a decision or an action. Click removes the colour again unless it writes to a terminal."""
    return click.style(outcome, fg=_COLOURS.get(outcome, "red"), bold=True)


def as_markdown(report: FileCheckReport) -> str:
    notes = list(report.notes[:_MAX_MARKDOWN_ROWS])
    if len(report.notes) > len(notes):
        notes.append(f"and {len(report.notes) - len(notes)} more")
    text = f"## Compatgate\n\n{_tally(report.results)}"
    text += "".join(f"\n\nNote: {markdown_text(clip(note, 500))}" for note in notes)
    failures_first = sorted(report.results, key=lambda result: exit_status(result) is ExitStatus.ADMITTED)
    for index, result in enumerate(failures_first):
        section = "\n\n".join(_result_paragraphs(result))
        if len(text) + len(section) > _MAX_COMMENT_LENGTH:
            return f"{text}\n\n{len(failures_first) - index} more are left out, to keep within the size of a comment."
        text += f"\n\n{section}"
    return text


def _result_paragraphs(result: FileResult) -> Iterator[str]:
    yield f"### {_icon(decision_of(result))} {markdown_text(str(result.path))}: {decision_of(result)}"
    if isinstance(result, UnreadableFile):
        yield markdown_text(result.message)
        return
    verdict = result.verdict
    yield markdown_text(f"{summarise(verdict)}.")
    if result.approval:
        yield markdown_text(describe_approval(result.approval))
        if link := approval_link(result.approval):
            yield f"<{link}>"
    for finding in verdict.findings[:_MAX_MARKDOWN_ROWS]:
        yield from _finding_paragraphs(finding, position_of(finding, result))
    if left_out := verdict.findings[_MAX_MARKDOWN_ROWS:]:
        yield f"There are {len(left_out)} more findings."
    yield from repair_paragraphs(result)
    if verdict.changes:
        rows = [_change_row(change) for change in verdict.changes[:_MAX_MARKDOWN_ROWS]]
        table = markdown_table([["Bump", "Field", "Rule", "Change"], *rows])
        yield _collapsed(_count(len(verdict.changes), "change"), table)


def _finding_paragraphs(finding: Finding, position: FilePosition) -> Iterator[str]:
    place = f"{finding.path} at {position}" if finding.path else str(position)
    yield f"{_icon(finding.action)} **{finding.action}** `{finding.rule}` {markdown_text(place)}"
    items = {"What": finding.message, "Example": finding.example.summary if finding.example else "", "Fix": finding.fix}
    yield "\n".join(f"- **{label}:** {markdown_text(clip(text, 500))}" for label, text in items.items() if text)
    if finding.example:
        record = json.dumps(finding.example.to_dict())
        title = "The whole record" if len(record) <= _MAX_RECORD_LENGTH else "The start of the record"
        yield _collapsed(title, code_block(clip(record, _MAX_RECORD_LENGTH), "json"))


def _change_row(change: Change) -> list[str]:
    return [change.bump, clip(change.path, 100) or "(schema)", change.rule, clip(change.message, 300)]


def _icon(outcome: str) -> str:
    return _ICONS.get(outcome, "❌")


def _collapsed(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _tally(results: Sequence[FileResult]) -> str:
    if not results:
        return "No schema changed."
    counts = sorted(Counter(map(decision_of, results)).items())
    by_decision = listing((f"{count} {_OUTCOMES.get(decision, decision)}" for decision, count in counts), ", ")
    repaired = sum(isinstance(result, JudgedFile) and result.written is not None for result in results)
    repairs = f" {repaired} {counted(repaired, 'was', 'were')} repaired." if repaired else ""
    return f"{_count(len(results), 'schema')} checked: {by_decision}.{repairs}"


def _count(number: int, noun: str) -> str:
    return counted(number, f"1 {noun}", f"{number} {noun}s")
