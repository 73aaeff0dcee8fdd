"""How many rejected Protobuf changes a repair gets admitted. protoc compiles every repair."""

import json
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from compatgate_rules import Policy, Schema
from tests.protobuf.evolution import Evolution, as_text
from tests.protobuf.repairing import as_schema, assert_compiles, judge, repair_confirming_renames
from tests.support.schemas import shared

pytestmark = pytest.mark.integration

UNDECLARED = Policy.from_yaml("defaults: {declare: never}")


def labelled_cases():
    for case in map(json.loads, shared("cases", "protobuf.jsonl").read_text().splitlines()):
        yield case["new"], case.get("history") or [case["old"]], case.get("mode", "BACKWARD"), {}


def history_steps():
    for path in sorted(shared("corpus", "protobuf").glob("*.jsonl")):
        for subject in map(json.loads, path.read_text().splitlines()):
            versions = (
                Schema(version["schema"], "PROTOBUF", references=version.get("imports") or {})
                for version in subject["versions"]
            )
            for old, new in pairwise(versions):
                yield new, [old], "BACKWARD", {}


def random_edits():
    for seed in range(8):
        evolution = Evolution(Random(seed))
        types = evolution.first_version()
        history, level = [as_text(types)], ("BACKWARD", "FULL", "BACKWARD_TRANSITIVE", "FULL_TRANSITIVE")[seed % 4]
        for _ in range(6):
            edited = evolution.next_version(types)
            yield as_text(edited), list(history), level, {"policy": UNDECLARED}
            if judge(as_text(edited), history, level, policy=UNDECLARED).admitted:
                types = edited
                history.append(as_text(edited))


def outcomes(new, history, level, options):
    verdict = judge(new, history, level, **options)
    if verdict.decision != "reject":
        return
    yield "rejected"
    repair, renames = repair_confirming_renames(new, history, level, **options)
    if repair.schema is None:
        return
    repaired = replace(as_schema(new), text=repair.schema)
    again = judge(repaired, history, level, renames=renames, **options)
    assert (again.admitted, again.repair, again.version) == (True, None, repair.version), repair.schema
    assert_compiles(repaired)
    yield "admitted"
    if renames:
        yield "needed --rename"
    if again.bump == "none":
        yield "equal to a stored version"


@pytest.mark.parametrize(("changes", "share"), [(labelled_cases, 0.9), (history_steps, 0.7), (random_edits, 0.9)])
def test_most_rejections_are_admitted_after_the_repair(changes, share):
    counts = Counter(outcome for change in changes() for outcome in outcomes(*change))

    print(dict(counts))
    assert counts["admitted"] >= share * counts["rejected"] > 0
