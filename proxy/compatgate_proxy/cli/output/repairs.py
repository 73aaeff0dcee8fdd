"""What `check` says about the repair of a file."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

import click

from compatgate_proxy.cli.output.markdown import code_block, markdown_text
from compatgate_proxy.service.standalone.file_results import JudgedFile
from compatgate_rules import RepairStep
from compatgate_rules.text.diffs import patch
from compatgate_rules.text.wording import clip, printable

_BY_HAND = "These edits were NOT made. The change needs them in any case, so make them yourself first:"
_MAX_DIFF_LENGTH = 12_000
_MAX_MARKDOWN_STEPS = 30


def repository_path(path: PurePath) -> str:
    """Return the path from the working folder. CI runs in the repository's root, and finds a file only from there."""
    return PurePath(os.path.relpath(path)).as_posix()


def diff_of(result: JudgedFile) -> str:
    edit = result.edit
    return patch(edit.old_source, edit.new_source, printable(repository_path(result.path))) if edit else ""


def printable_diff(diff: str) -> str:
    """Escape the control characters other than tabs, which indent many files."""
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in diff.split("\n"))


def repair_lines(result: JudgedFile, *, explains_absence: bool) -> Iterator[str]:
    """Say what was or would be edited. `explains_absence` also says why nothing can be."""
    repair = result.verdict.repair
    if result.written:
        yield f"\n{click.style('Repaired:', fg='green', bold=True)}"
        yield from _step_lines(result.written.steps)
    if repair and repair.schema is not None:
        yield "\n`compatgate check --fix` would make these edits:"
        yield from _step_lines(repair.steps)
    elif repair and explains_absence:
        yield f"\n{click.style('Not repaired:', fg='red', bold=True)} {printable(repair.reason or '')}"
        if repair.steps:
            yield _BY_HAND
            yield from _step_lines(repair.steps)


def _step_lines(steps: Iterable[RepairStep]) -> Iterator[str]:
    for step in steps:
        yield printable(f"  {step.path or '(schema)'}: {step.message}")
        if step.instruction:
            yield f"    {click.style('your code:', fg='cyan')} {printable(step.instruction)}"


def repair_paragraphs(result: JudgedFile) -> Iterator[str]:
    repair = result.verdict.repair
    if result.written:
        yield "**These edits were made:**"
        yield _step_list(result.written.steps)
    if repair and repair.schema is not None:
        yield "**`compatgate check --fix` gets this admitted with these edits:**"
        yield _step_list(repair.steps)
        diff = printable_diff(diff_of(result)).rstrip("\n")
        yield (
            code_block(diff, "diff") if len(diff) <= _MAX_DIFF_LENGTH else "The diff is too long to show; use `--diff`."
        )
    elif repair and result.verdict.decision == "reject":
        yield f"**This file is not repaired.** {markdown_text(clip(repair.reason or '', 1000))}"
        if repair.steps:
            yield _BY_HAND
            yield _step_list(repair.steps)


def _step_list(steps: tuple[RepairStep, ...]) -> str:
    items = [
        markdown_text(clip(f"{step.path or '(schema)'}: {step.message} {step.instruction}".rstrip(), 500))
        for step in steps[:_MAX_MARKDOWN_STEPS]
    ]
    if left_out := len(steps) - len(items):
        items.append(f"and {left_out} more")
    return "\n".join(f"- {item}" for item in items)
