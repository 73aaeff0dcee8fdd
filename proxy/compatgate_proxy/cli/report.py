"""A verdict for a terminal."""

import click

from compatgate_rules import Verdict
from compatgate_rules.verdict import printable

_COLOURS = {"allow": "green", "warn": "yellow", "approve": "magenta", "hold": "magenta", "reject": "red"}


def as_text(verdict: Verdict, name: str) -> str:
    numbers = " -> ".join(filter(None, (verdict.previous, verdict.version)))
    bump = (
        f"{verdict.bump} change"
        if verdict.bump != "none"
        else "already stored"
        if verdict.previous
        else "first version"
    )
    facts = [bump, numbers, f"checked under {verdict.compatibility}", "" if verdict.enforced else "observe mode"]
    lines = [f"{printable(name)}: {_word(verdict.decision)} ({', '.join(filter(None, facts))})"]
    for finding in verdict.findings:
        place = printable(f" {finding.path}" if finding.path else "")
        lines += ["", f"{_word(finding.action)}[{finding.rule}]{place}", f"  {printable(finding.message)}"]
        if finding.example:
            lines.append(f"  example: {printable(finding.example.summary)}")
        lines.append(f"  fix: {printable(finding.fix)}")
    if verdict.changes:
        lines += ["", "Changes:"]
        lines += [
            printable(f"  {each.bump}  {each.path or '(schema)'}: {each.message} [{each.rule}]")
            for each in verdict.changes
        ]
    return "\n".join(lines)


def _word(word: str) -> str:
    return click.style(word, fg=_COLOURS.get(word), bold=True)  # click strips it unless it writes to a terminal


def table(rows: list[list[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells
    )
