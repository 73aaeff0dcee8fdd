"""The shared cases and real schema histories, through a running gate."""

import json
import subprocess
import sys
from collections import Counter
from urllib.parse import quote

import pytest

from tests.support.gate import Gate
from tests.support.schemas import shared

pytestmark = pytest.mark.integration


def test_every_labelled_case_is_right_and_rejections_carry_examples(tmp_path):
    files = [*sorted(shared("cases").glob("*.jsonl")), *sorted(shared("corpus", "pairs").glob("*.jsonl"))]
    with Gate(tmp_path, "--policy", shared("cases", "scoring-policy.yaml")) as gate:
        command = [sys.executable, "-B", shared("tools", "score.py"), gate.url, *files]
        scored = subprocess.run(command, capture_output=True, text=True, timeout=600)
        rejections = gate.admin.get("/api/v1/decisions?decision=reject&limit=1000")["items"]

    assert scored.returncode == 0, scored.stdout + scored.stderr
    unproven = [
        [finding["rule"] for finding in decision["findings"]]
        for decision in rejections
        if not any("example" in finding for finding in decision["findings"])
    ]
    print(scored.stdout, f"{len(unproven)} of {len(rejections)} rejections have no checked example: {unproven}", sep="")
    assert len(unproven) < 0.05 * len(rejections)


def test_real_histories_register_in_observe_mode_and_survive_a_restart(tmp_path):
    files = sorted(shared("corpus", "histories").glob("*.jsonl"))
    histories = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    with Gate(tmp_path, "--observe") as gate:
        answers = [
            (
                history["subject"],
                version["schema"],
                gate.register(history["subject"], version["schema"], schemaType=history["type"]),
            )
            for history in histories
            for version in history["versions"]
        ]
        numbers = {history["subject"]: gate.numbers(history["subject"]) for history in histories}
        decisions = gate.admin.get("/api/v1/decisions?limit=1000")["items"]

        gate.restart()

        assert Counter(answer.status for _, _, answer in answers) == {200: 589}
        for subject, schema, answer in answers:
            stored = gate.get(f"/subjects/{quote(subject, safe='')}/versions/{answer.json['version']}")
            assert (stored["id"], json.loads(stored["schema"])) == (answer.json["id"], schema)
        assert {subject: gate.numbers(subject) for subject in numbers} == numbers

    counts = Counter(decision["decision"] for decision in decisions)
    rules = Counter(
        rule for decision in decisions for rule in {item["rule"] for item in decision["changes"] + decision["findings"]}
    )
    print(
        counts,
        Counter(decision["bump"] for decision in decisions if decision["decision"] != "unjudged"),
        rules.most_common(10),
    )
    # Six versions repeat an earlier one. Two subjects begin with invalid Avro, and their later versions inherit it.
    assert (counts.total() - counts["unjudged"], counts["unjudged"]) == (581, 2)
