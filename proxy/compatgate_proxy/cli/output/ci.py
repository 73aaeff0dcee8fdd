"""The report of `check` for CI systems: GitHub's workflow commands, JUnit XML and SARIF 2.1.0."""

import json
import os
from importlib.metadata import version
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from compatgate_proxy.cli.output.results import ExitStatus, approval_lines, exit_status, position_of, summarise
from compatgate_proxy.schema_files.positions import FilePosition
from compatgate_proxy.service.standalone.check_files import FileCheckReport, FileResult, JudgedFile, UnreadableFile
from compatgate_rules import Finding
from compatgate_rules.catalog import RULES
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import printable

_SEVERITIES_BY_ACTION = {"allow": "note", "warn": "warning", "approve": "error", "reject": "error"}
_GITHUB_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY_ESCAPES = _GITHUB_MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
# In SARIF, brackets would make a link, and braces a placeholder.
_SARIF_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


class _CiAnnotation(NamedTuple):
    """A finding or an error, as a CI system shows it beside a line of a file."""

    rule: str
    severity: str
    """One of SARIF's levels: note, warning or error."""
    position: FilePosition
    text: str


def as_github(report: FileCheckReport) -> str:
    commands = [_github_command("notice", note, title="Compatgate") for note in report.notes]
    for result in report.results:
        commands += map(_github_annotation, _annotations_of(result))
        if isinstance(result, JudgedFile):
            file = _repository_path(result.path)
            commands.append(_github_command("notice", _headline(result), file=file, title="Compatgate"))
    return "\n".join(commands)


def _github_annotation(annotation: _CiAnnotation) -> str:
    position = annotation.position
    return _github_command(
        "notice" if annotation.severity == "note" else annotation.severity,
        annotation.text,
        file=_repository_path(position.path),
        line=position.line,
        col=position.column,
        title=annotation.rule,
    )


def _github_command(name: str, message: str, **properties: str | int) -> str:
    settings = ",".join(f"{key}={str(value).translate(_GITHUB_PROPERTY_ESCAPES)}" for key, value in properties.items())
    return f"::{name} {settings}::{message.translate(_GITHUB_MESSAGE_ESCAPES)}"


def as_junit(report: FileCheckReport) -> str:
    """Write one test case for each file."""
    statuses = [exit_status(result) for result in report.results]
    counts = {
        "tests": str(len(statuses)),
        "failures": str(statuses.count(ExitStatus.HELD_OR_REJECTED)),
        "errors": str(statuses.count(ExitStatus.NOT_JUDGED)),
    }
    root = ElementTree.Element("testsuites", counts, name="compatgate")
    suite = ElementTree.SubElement(root, "testsuite", counts, name="compatgate")
    for result in report.results:
        case = ElementTree.SubElement(suite, "testcase", classname="compatgate", name=printable(str(result.path)))
        case.append(_junit_outcome(result))
    if report.notes:
        ElementTree.SubElement(suite, "system-err").text = "\n".join(report.notes)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root).decode()}'


def _junit_outcome(result: FileResult) -> ElementTree.Element:
    status, annotations = exit_status(result), _annotations_of(result)
    details = "\n\n".join(
        f"{printable(str(position.path))}:{position.line}: [{rule}] {text}" for rule, _, position, text in annotations
    )
    if isinstance(result, JudgedFile) and status is ExitStatus.ADMITTED:
        element = ElementTree.Element("system-out")
        details = f"{_headline(result)}\n\n{details}".strip()
    elif isinstance(result, JudgedFile) and not annotations:
        element = ElementTree.Element("error", type="unjudged", message=summarise(result.verdict))
    else:
        tag = "failure" if status is ExitStatus.HELD_OR_REJECTED else "error"
        worst = annotations[0]
        element = ElementTree.Element(tag, type=worst.rule, message=worst.text.partition("\n")[0])
    element.text = details
    return element


def as_sarif(report: FileCheckReport) -> str:
    annotations = [annotation for result in report.results for annotation in _annotations_of(result)]
    rule_ids = sorted({annotation.rule for annotation in annotations})
    driver = {"name": "Compatgate", "version": version("compatgate"), "rules": list(map(_sarif_rule, rule_ids))}
    invocation = {
        "executionSuccessful": all(isinstance(result, JudgedFile) for result in report.results),
        "toolExecutionNotifications": [{"level": "note", "message": _sarif_message(note)} for note in report.notes],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(annotation, rule_ids.index(annotation.rule)) for annotation in annotations],
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _sarif_rule(rule_id: str) -> Json:
    rule = RULES.get(rule_id)
    if rule is None:  # "unreadable" is no rule, and a newer gate may name a rule that this release lacks.
        return {"id": rule_id}
    return {"id": rule_id, "shortDescription": {"text": rule.summary}, "help": {"text": rule.fix}}


def _sarif_result(annotation: _CiAnnotation, rule_index: int) -> Json:
    position = annotation.position
    location = {
        "artifactLocation": {"uri": quote(os.fsencode(_repository_path(position.path)))},
        "region": {"startLine": position.line, "startColumn": position.column},
    }
    return {
        "ruleId": annotation.rule,
        "ruleIndex": rule_index,
        "level": annotation.severity,
        "message": _sarif_message(annotation.text),
        "locations": [{"physicalLocation": location}],
    }


def _sarif_message(text: str) -> Json:
    return {"text": text.translate(_SARIF_ESCAPES)}


def _annotations_of(result: FileResult) -> list[_CiAnnotation]:
    if isinstance(result, UnreadableFile):
        return [_CiAnnotation("unreadable", "error", result.position, printable(result.message))]
    annotations = []
    for finding in result.verdict.findings:
        # An approved hold keeps its findings, and they must not fail the build.
        severity = "note" if result.verdict.decision == "allow" else _SEVERITIES_BY_ACTION[finding.action]
        text = "\n".join([_describe(finding), *(approval_lines(result) if finding.action == "approve" else ())])
        annotations.append(_CiAnnotation(finding.rule, severity, position_of(finding, result), text))
    return annotations


def _describe(finding: Finding) -> str:
    """Write a finding so that it stands alone, with its path, its example and its fix."""
    lines = [f"{finding.path}: {finding.message}" if finding.path else finding.message]
    if finding.example:
        lines.append(f"Example: {finding.example.summary}")
    lines.append(f"Fix: {finding.fix}")
    return "\n".join(map(printable, lines))


def _headline(result: JudgedFile) -> str:
    return f"{result.verdict.decision} ({summarise(result.verdict)})"


def _repository_path(path: PurePath) -> str:
    """Return the path from the working folder. CI runs in the repository's root, and finds a file only from there."""
    return PurePath(os.path.relpath(path)).as_posix()
