"""The verdict, the size and the example of each kind of change to a Protobuf schema."""

import json

import pytest

from compatgate_rules import Policy, check
from compatgate_rules.catalog import RULES
from tests.protobuf.verdict_table import ROWS, A, B, N, file, open_enum, p2, p3, validated
from tests.support.schemas import shared

POLICY = Policy.from_yaml("{defaults: {declare: never}, subjects: [{match: api, scale: api}]}")
LEVELS = ["NONE", *(f"{name}{reach}" for name in ("BACKWARD", "FORWARD", "FULL") for reach in ("", "_TRANSITIVE"))]
rows = pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)


def judge(*versions, level="BACKWARD", subject="orders"):
    return check(versions[-1], versions[:-1], type="PROTOBUF", compatibility=level, policy=POLICY, subject=subject)


def breaks(verdict):
    return [(finding.rule, finding.path) for finding in verdict.findings if RULES[finding.rule].is_break]


@rows
def test_changes_and_their_size(row):
    verdicts = [judge(row.old, row.new, level="NONE", subject=scale) for scale in ("consumer", "api")]

    assert sorted({change.rule for change in verdicts[0].changes}) == row.changes.split()
    assert "/".join(dict.fromkeys(verdict.bump for verdict in verdicts)) == row.bumps


@rows
@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_conflict_and_its_example(row, direction):
    rule, _, summary = getattr(row, direction).partition(": ")

    verdict = judge(row.old, row.new, level=direction.upper())

    worst = next((finding for finding in verdict.findings if finding.direction), None)
    assert (worst.rule if worst else "") == rule
    assert verdict.compatible == (not rule or not RULES[rule].is_break)
    if worst:
        assert (worst.example.summary[: len(summary) or None] if worst.example else "") == summary


@rows
def test_undoing_a_change_swaps_its_directions(row):
    assert judge(row.new, row.old).compatible == judge(row.old, row.new, level="FORWARD").compatible
    assert judge(row.new, row.old, level="FORWARD").compatible == judge(row.old, row.new).compatible


@pytest.mark.parametrize("level", LEVELS)
def test_a_reused_number_is_caught_at_the_transitive_levels(level):
    verdict = judge(p3(A + B), p3(A), p3(A + "int32 points = 2;"), level=level)

    assert {rule for rule, _ in breaks(verdict)} == ({"number-reused"} if "TRANSITIVE" in level else set())


@pytest.mark.parametrize(
    ("versions", "summary"),
    [
        ([p3(A + B), p3(A), p3(A + "int32 c = 2;")], '{"b": 7} is read as {"c": 7}'),
        ([open_enum("X = 0; Y = 1;"), open_enum("X = 0;"), open_enum("X = 0; Z = 1;")], '"Y" is read as "Z"'),
        (  # The message that holds the number is renamed on the way.
            [p3("N n = 1;", N), p3("O n = 1;", "message O {}"), p3("P n = 1;", "message P { int32 z = 1; }")],
            '{"a": 7} is read as {"z": 7}',
        ),
        (  # A rename before the gap does not hide it.
            [p3(A + B), p3(A + "int32 c = 2;"), p3(A), p3(A + "int32 d = 2;")],
            '{"c": 7} is read as {"d": 7}',
        ),
    ],
)
def test_a_reused_number_has_an_example(versions, summary):
    finding = judge(*versions, level="BACKWARD_TRANSITIVE").findings[0]

    assert (finding.rule, finding.example.summary) == ("number-reused", summary)


@pytest.mark.parametrize(
    "versions",
    [
        [p3(A + B), p3(A + "int32 c = 2;"), p3(A + "int32 d = 2;")],
        [p3(A + B), p3(A), p3(A + B)],
        [p3(A + B), p3(A), p3(A + B), p3(A + "int32 c = 2;")],
    ],
)
def test_a_rename_or_a_field_that_returns_is_no_reuse(versions):
    assert judge(*versions, level="FULL_TRANSITIVE").compatible


def test_a_stored_renumbering_stays_inherited_when_the_message_in_that_field_grows():
    grown = f"message N {{ {A} {B} }}"

    verdict = judge(p3("N n = 1;", N), p3("N n = 2;", N), p3("N n = 2;", grown), level="BACKWARD_TRANSITIVE")

    assert [(finding.rule, finding.inherited) for finding in verdict.findings] == [("field-renumbered", True)]


def test_an_example_is_a_whole_record_with_its_required_fields():
    def nested(leaf):
        inner = f"message Line {{ required string sku = 1; optional {leaf} grams = 2; }}"
        return p2(
            "required int32 id = 1; map<string, Box> boxes = 2;", f"message Box {{ repeated Line lines = 1; }} {inner}"
        )

    [finding] = judge(nested("int64"), nested("int32")).findings

    def record(grams):
        return {"id": 7, "boxes": {"some text": {"lines": [{"sku": "some text", "grams": grams}]}}}

    assert finding.path == "boxes.lines.grams"
    assert (finding.example.written, finding.example.read) == (record(4294967301), record(5))


def test_a_break_in_a_recursive_message_is_reported_once():
    verdict = judge(p3("int64 a = 1; repeated M children = 2;"), p3("int32 a = 1; repeated M children = 2;"))

    assert breaks(verdict) == [("range-exceeded", "a")]


def test_a_break_in_an_extension_is_caught():
    def extended(field_type):
        return p2("extensions 100 to 199;", f"extend M {{ optional {field_type} weight = 100; }}")

    [finding] = judge(extended("int32"), extended("sint32")).findings

    assert (finding.path, finding.example.summary) == ("weight", "7 is read as -4")


def test_a_file_of_enums_is_judged_for_the_files_that_import_it():
    verdict = judge(file("enum E { X = 0; Y = 1; }"), file("enum E { X = 0; Y = 2; }"))

    assert breaks(verdict) == [("enum-renumbered", "")]


def test_rules_that_a_registry_dropped_are_not_taken_for_new_ones():
    stored = p3("int32 f = 1;").replace("message", 'import "buf/validate/validate.proto";\nmessage')

    verdict = judge(stored, validated("int32", "int32: {gte: 1}"))

    assert (verdict.compatible, [finding.rule for finding in verdict.findings]) == (True, ["constraint-unverified"])
    assert not judge(p3("int32 f = 1;"), validated("int32", "int32: {gte: 1}")).compatible


def test_every_rejected_case_has_an_example_unless_no_record_can_show_it():
    cases = map(json.loads, shared("cases", "protobuf.jsonl").read_text().splitlines())
    for case in (case for case in cases if case.get("expect") == "incompatible" and isinstance(case["new"], str)):
        verdict = judge(*case["history"], case["new"], level=case["mode"])

        conflicts = [finding for finding in verdict.findings if RULES[finding.rule].is_break]
        assert conflicts, case["id"]
        assert all(finding.example or finding.rule == "meaning-changed" for finding in conflicts), case["id"]
