"""The report of `check` for CI systems: GitHub's workflow commands and JUnit XML."""

from xml.etree import ElementTree

from compatgate_proxy.cli.output.annotations import CiAnnotation, annotations_of
from compatgate_proxy.cli.output.repairs import repository_path
from compatgate_proxy.cli.output.results import ExitStatus, exit_status, summarise
from compatgate_proxy.service.standalone.file_results import FileCheckReport, FileResult, JudgedFile
from compatgate_rules.text.wording import printable

_GITHUB_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY_ESCAPES = _GITHUB_MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def as_github(report: FileCheckReport) -> str:
    commands = [_github_command("notice", note, title="Compatgate") for note in report.notes]
    for result in report.results:
        commands += map(_github_annotation, annotations_of(result))
        if isinstance(result, JudgedFile):
            file = repository_path(result.path)
            commands.append(_github_command("notice", _headline(result), file=file, title="Compatgate"))
    return "\n".join(commands)


def _github_annotation(annotation: CiAnnotation) -> str:
    position = annotation.position
    return _github_command(
        "notice" if annotation.severity == "note" else annotation.severity,
        annotation.text,
        file=repository_path(position.path),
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
    status, annotations = exit_status(result), annotations_of(result)
    details = "\n\n".join(
        f"{printable(str(position.path))}:{position.line}: [{rule}] {text}"
        for rule, _, position, text, _ in annotations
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


def _headline(result: JudgedFile) -> str:
    return f"{result.verdict.decision} ({summarise(result.verdict)})"
