"""How many of the rejections in the labelled cases and in real histories a repair gets admitted."""

import json
import re
import shlex
from collections import Counter
from datetime import date
from itertools import pairwise

import pytest

from compatgate_rules import Schema, SchemaError, check
from tests.support.schemas import shared

pytestmark = pytest.mark.integration


def as_schema(value, schema_type):
    is_text = isinstance(value, str) and value.lstrip().startswith(("{", "[", '"'))
    return Schema(value if is_text else json.dumps(value, indent=2), schema_type)


def labelled_cases():
    for name in ("compatibility", "generated", "bumps"):
        for case in map(json.loads, shared("cases", f"{name}.jsonl").read_text().splitlines()):
            *history, new = (
                as_schema(value, case["type"]) for value in (*case.get("history", [case.get("old")]), case["new"])
            )
            yield new, history, case.get("mode", "BACKWARD")


def history_steps(level):
    for path in sorted(shared("corpus", "histories").glob("*.jsonl")):
        for subject in map(json.loads, path.read_text().splitlines()):
            for old, new in pairwise(as_schema(version["schema"], subject["type"]) for version in subject["versions"]):
                yield new, [old], level


def outcomes(new, history, level):
    """Repair a schema as a producer would who confirms each rename that the repair asks about."""
    options = {"compatibility": level, "today": date(2027, 1, 10), "fix": True}
    try:
        verdict = check(new, history, **options)
    except SchemaError:
        return
    if verdict.decision != "reject":
        return
    yield "rejected"
    renames, repair = {}, verdict.repair
    while questions := re.findall(r"add `--rename ([^`]*)`;", repair.reason or ""):
        renames |= dict(shlex.split(question)[0].split("=") for question in questions)
        repair = check(new, history, renames=renames, **options).repair
    if repair.schema is None:
        return
    again = check(Schema(repair.schema, new.type), history, renames=renames, **options)
    assert (again.admitted, again.repair, again.version) == (True, None, repair.version)
    yield "admitted"
    if renames:
        yield "needed --rename"
    if again.bump == "none":
        yield "equal to a stored version"


@pytest.mark.parametrize(
    "changes",
    [labelled_cases, lambda: history_steps("BACKWARD"), lambda: history_steps("FULL")],
    ids=["cases", "histories-backward", "histories-full"],
)
def test_nine_rejections_in_ten_are_admitted_after_the_repair(changes):
    counts = Counter(outcome for change in changes() for outcome in outcomes(*change))

    print(dict(counts))
    assert counts["admitted"] >= 0.9 * counts["rejected"] > 0
