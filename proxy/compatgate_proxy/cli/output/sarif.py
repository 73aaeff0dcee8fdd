"""The report of `check` as SARIF 2.1.0, which code scanning tools read."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import PurePath
from typing import TYPE_CHECKING
from urllib.parse import quote

from compatgate_proxy.cli.output.annotations import CiAnnotation, annotations_of
from compatgate_proxy.cli.output.repairs import repository_path
from compatgate_proxy.service.standalone.file_results import FileCheckReport, FileEdit, FileResult, JudgedFile
from compatgate_rules.catalog import RULES
from compatgate_rules.deferred import deferred
from compatgate_rules.text.diffs import Replacement, lines_of, replacements
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import printable

if TYPE_CHECKING:
    from importlib import metadata
else:  # It is slow to import, and no other output needs it.
    metadata = deferred("importlib.metadata")

# In SARIF, brackets would make a link, and braces a placeholder.
_SARIF_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_DESCRIPTIONS_OF_OTHER_IDS = {"unreadable": "The file cannot be read as a schema, so it was not judged."}


def as_sarif(report: FileCheckReport) -> str:
    annotations_by_file = [(result, annotations_of(result)) for result in report.results]
    rule_ids = sorted({annotation.rule for _, annotations in annotations_by_file for annotation in annotations})
    driver = {"name": "Compatgate", "version": metadata.version("compatgate"), "rules": list(map(_rule, rule_ids))}
    invocation = {
        "executionSuccessful": all(isinstance(result, JudgedFile) for result in report.results),
        "toolExecutionNotifications": [{"level": "note", "message": _message(note)} for note in report.notes],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [entry for result, found in annotations_by_file for entry in _results(result, found, rule_ids)],
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule_id: str) -> Json:
    if rule := RULES.get(rule_id):
        short, full, advice = rule.description, rule.summary, rule.fix
    else:  # A newer gate may name a rule that this release lacks.
        short = full = _DESCRIPTIONS_OF_OTHER_IDS.get(rule_id, f"The gate reported its rule {rule_id}.")
        advice = "The message of each result says what is wrong."
    return {
        "id": rule_id,
        "shortDescription": {"text": short},
        "fullDescription": {"text": full},
        "help": {"text": advice},
    }


def _results(result: FileResult, annotations: Sequence[CiAnnotation], rule_ids: list[str]) -> Iterator[Json]:
    occurrences: Counter[str] = Counter()
    for index, annotation in enumerate(annotations):
        position, identity = annotation.position, _identity(result, annotation)
        occurrences[identity] += 1
        region = {
            "startLine": position.line,
            "startColumn": position.column,
            "endLine": position.line,
            "endColumn": position.end_column,
        }
        entry = {
            "ruleId": annotation.rule,
            "ruleIndex": rule_ids.index(annotation.rule),
            "level": annotation.severity,
            "message": _message(annotation.text),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(position.path), "region": region}}],
            "partialFingerprints": {"compatgateFinding/v1": f"{identity}:{occurrences[identity]}"},
        }
        # One repair resolves all of a file's findings, and a tool that applied it once for each would spoil the file.
        if index == 0 and isinstance(result, JudgedFile) and result.edit:
            entry["fixes"] = [_fix(result.path, result.edit)]
        yield entry


def _identity(result: FileResult, annotation: CiAnnotation) -> str:
    """Identify a finding without its line and its wording, so that a tool can follow it from commit to commit."""
    finding = annotation.finding
    place = (finding.path, finding.direction) if finding else ()
    return sha256(json.dumps([repository_path(result.path), annotation.rule, *place]).encode()).hexdigest()[:32]


def _fix(path: PurePath, edit: FileEdit) -> Json:
    steps = (f"{step.path}: {step.message}" if step.path else step.message for step in edit.repair.steps)
    old_lines = lines_of(edit.old_source)
    changes = [_replacement(change, old_lines) for change in replacements(edit.old_source, edit.new_source)]
    return {
        "description": _message("\n".join(map(printable, steps))),
        "artifactChanges": [{"artifactLocation": _artifact(path), "replacements": changes}],
    }


def _replacement(change: Replacement, old_lines: Sequence[str]) -> Json:
    region = {"startLine": change.start + 1, "startColumn": 1, "endLine": change.end + 1, "endColumn": 1}
    if change.end == len(old_lines) and not old_lines[-1].endswith("\n"):  # No line follows the last one.
        region |= {"endLine": change.end, "endColumn": len(old_lines[-1]) + 1}
    return {"deletedRegion": region, "insertedContent": {"text": change.text}}


def _artifact(path: PurePath) -> Json:
    return {"uri": quote(os.fsencode(repository_path(path)))}


def _message(text: str) -> Json:
    return {"text": text.translate(_SARIF_ESCAPES)}
