"""The formats in which `check` prints its report.

`check` prints the notes on standard error. The formats for CI repeat them, because their readers do not see that.
"""

import json
from collections.abc import Callable

from compatgate_proxy.cli.output.ci import as_github, as_junit
from compatgate_proxy.cli.output.sarif import as_sarif
from compatgate_proxy.cli.output.text import as_markdown, as_text
from compatgate_proxy.service.standalone.file_results import FileCheckReport, FileResult, UnreadableFile
from compatgate_rules.text.jsontext import Json


def as_json(report: FileCheckReport) -> str:
    """Write a single file's verdict by itself, and otherwise a list with an entry for each file."""
    if report.is_single_file:
        return json.dumps(_outcome_as_json(report.results[0]), indent=2)
    return json.dumps([{"file": str(result.path), **_outcome_as_json(result)} for result in report.results], indent=2)


def _outcome_as_json(result: FileResult) -> dict[str, Json]:
    if isinstance(result, UnreadableFile):
        return {"error": result.message}
    written = {"repaired": [step.to_dict() for step in result.written.steps]} if result.written else {}
    return result.verdict.to_dict() | written


RENDERERS: dict[str, Callable[[FileCheckReport], str]] = {
    "text": as_text,
    "json": as_json,
    "markdown": as_markdown,
    "github": as_github,
    "junit": as_junit,
    "sarif": as_sarif,
}
