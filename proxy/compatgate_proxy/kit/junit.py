"""Test results from a JUnit XML file."""

import re
from pathlib import Path
from xml.etree import ElementTree

from compatgate_proxy.files import FileError, read_text
from compatgate_rules.migration.results import Result


def read_results(path: Path) -> list[Result]:
    # The text is decoded already, and a declaration may name another encoding than an editor saved it in.
    text = re.sub(r"^\s*<\?xml[^>]*>", "", read_text(path))
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise FileError(f"{path}: not XML ({error}); make it with pytest --junitxml") from None
    if not (cases := root.findall(".//{*}testcase")):
        raise FileError(f"{path}: it holds no test case")
    return [Result(each.get("name", "").strip(), each.get("classname", "").strip(), _outcome(each)) for each in cases]


def _outcome(case: ElementTree.Element) -> str:
    tags = {each.tag.rpartition("}")[2] for each in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
