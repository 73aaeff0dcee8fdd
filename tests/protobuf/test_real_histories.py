"""Real Protobuf histories, through a running gate."""

import json
from collections import Counter

import pytest

from tests.protobuf.gate_schemas import ask
from tests.support.gate import Gate
from tests.support.schemas import shared

pytestmark = pytest.mark.integration


def register(gate, subject, text, imports):
    """Register a text after the files that it imports, each under a subject that is named after its path."""
    references = []
    for path in (path for path in imports if f'import "{path}"' in text):
        imported = path.replace("/", ".")
        version = register(gate, imported, imports[path], imports)["version"]
        references.append({"name": path, "subject": imported, "version": version})
    return ask(gate, f"/subjects/{subject}/versions", text, references=references)


def test_every_real_version_gets_a_verdict(tmp_path):
    files = sorted(shared("corpus", "protobuf").glob("*.jsonl"))
    histories = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    with Gate(tmp_path, "--observe") as gate:
        stored = [
            (history["subject"], register(gate, history["subject"], version["schema"], version.get("imports", {})))
            for history in histories
            for version in history["versions"]
        ]
        subjects = {subject for subject, _ in stored}
        decisions = [
            item for item in gate.admin.get("/api/v1/decisions?limit=1000")["items"] if item["subject"] in subjects
        ]

    print(Counter((decision["decision"], decision["bump"]) for decision in decisions))
    assert len(stored) == 119
    # A version that only changes white space is the one before it again, and needs no decision.
    assert len(decisions) == len({(subject, answer["version"]) for subject, answer in stored})
    assert {decision["decision"] for decision in decisions} == {"allow", "warn", "reject"}
    rejections = [decision["findings"] for decision in decisions if decision["decision"] == "reject"]
    assert all(any("example" in finding for finding in findings) for findings in rejections)
