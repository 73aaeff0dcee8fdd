"""Which stored Avro records a reader with a proposed schema would fail on, or would read differently."""

import os
from collections import Counter
from random import Random

import pytest

from tests.records.avro_payloads import replay_of
from tests.rules.avro_author import Author
from tests.rules.avro_build import (
    array,
    connect,
    decimal,
    enum,
    field,
    fixed,
    holding,
    judged,
    logical,
    mapping,
    record,
)
from tests.rules.avro_drafts import spell
from tests.rules.avro_records import encode, value_of

PAIRS = int(os.environ.get("COMPATGATE_TEST_SCHEMAS", "120"))
A_UUID = "123e4567-e89b-12d3-a456-426614174000"
CARD, CASH = record(field("last4", "int"), name="Card"), record(name="Cash")


def failing_paths(writer, reader, value):
    faults = replay_of(writer, reader).faults(encode(writer, value))
    assert {fault.rule.id for fault in faults} <= {"record-unreadable-by-proposal"}
    return [fault.path for fault in faults]


@pytest.mark.parametrize(
    ("writer", "reader", "unharmed", "harmed"),
    [
        ("int", "long", [2**31 - 1], []),
        ("long", "int", [], [0, 1]),  # Readers refuse this whatever the value.
        ("int", "float", [2**24, -5], [2**24 + 1]),
        ("long", "double", [2**53, 2**62], [2**53 + 1, 2**63 - 1]),
        ("float", "double", [0.1], []),
        ("bytes", "string", ["é".encode()], [b"\xff"]),
        ("string", "bytes", ["é"], []),
        ("string", logical("string", "uuid"), [A_UUID], ["x"]),
        ("bytes", logical("string", "uuid"), [A_UUID.encode()], [b"x", b"\xff"]),
        ("string", connect("string", "io.debezium.data.Enum", allowed="a"), ["a"], ["b"]),
        ("int", {"type": "int", "connect.type": "int8"}, [127], [128]),
        (["null", "int"], "int", [1], [None]),
        (["int", "string"], ["null", "long"], [1], ["a"]),
        ("int", ["float", "int"], [2**24 + 1], []),
        ("int", ["float", "long"], [1], [2**24 + 1]),
        ([CARD, CASH], [CARD], [("Card", {"last4": 1})], [("Cash", {})]),
        (CARD, {**CARD, "name": "Plastic", "aliases": ["Card"]}, [{"last4": 1}], []),
        (CARD, {**CARD, "name": "Plastic"}, [], [{"last4": 1}]),
        (enum("ABC"), enum("CA"), ["A", "C"], ["B"]),
        (enum("ABC"), enum("AC", default="A"), ["A"], ["B"]),
        (fixed(1), fixed(2), [], [b"a"]),
        (decimal(4, 2), decimal(6, 4), [b"\x00"], [b"\x01"]),
        (decimal(4, 2), decimal(2, 2), [b"\x63"], [b"\x64", b"\x01\x00"]),
        (logical("long", "timestamp-millis"), logical("long", "timestamp-micros"), [0], [1]),
        (logical("long", "timestamp-millis"), logical("long", "local-timestamp-millis"), [], [0]),
        (logical("long", "timestamp-millis"), "long", [], [0]),
        (array("long"), array("int"), [[]], [[1, 2]]),
        (mapping(["null", "int"]), mapping("int"), [{"a": 1}], [{"a": 1, "b": None}]),
        (array("int", unit="g"), array({"type": "int", "unit": "g"}), [[1]], []),
        (array("int", unit="g"), array("int", unit="kg"), [[]], [[1]]),
        ("int", {"type": "int", "unit": "kg"}, [1], []),
    ],
)
def test_only_the_values_that_fail_or_change_are_reported(writer, reader, unharmed, harmed):
    found = [failing_paths(holding(writer), holding(reader), {"v": value}) for value in unharmed + harmed]

    assert found == [[]] * len(unharmed) + [["v"]] * len(harmed)


def test_fields_are_matched_by_name_and_alias_and_filled_from_defaults():
    writer = record(field("dropped", "string"), field("a", "int"), field("b", ["null", "int"]))
    reader = record(field("renamed", "int", aliases=["b"]), field("added", "int", default=0), field("a", "long"))

    assert failing_paths(writer, reader, {"dropped": "x", "a": 1, "b": 2}) == []
    assert failing_paths(writer, reader, {"dropped": "x", "a": 1, "b": None}) == ["renamed"]


def test_a_new_required_field_fails_only_the_records_that_hold_its_owner():
    wider = {**CARD, "fields": [*CARD["fields"], field("issuer", "string")]}
    writer, reader = holding(["null", CARD]), holding(["null", wider])

    assert [failing_paths(writer, reader, {"v": value}) for value in (None, {"last4": 1})] == [[], ["v.issuer"]]


def test_an_ambiguous_alias_fails():
    writer = record(field("a", "int"), field("b", "int"))

    assert failing_paths(writer, record(field("a", "int", aliases=["b"])), {"a": 1, "b": 2}) == ["a"]


def test_a_fields_own_unit_counts_but_a_logical_type_that_is_moved_into_place_does_not():
    pence, pounds = (holding(["null", "long"], unit=unit) for unit in ("pence", "pounds"))
    misplaced = holding(["long", "null"], logicalType="timestamp-millis")
    corrected = holding(["null", logical("long", "timestamp-millis")])

    assert [failing_paths(pence, pounds, {"v": value}) for value in (None, 5)] == [[], ["v"]]
    assert failing_paths(misplaced, corrected, {"v": 5}) == failing_paths(corrected, misplaced, {"v": 5}) == []


def test_a_recursive_record_is_resolved_at_every_level():
    writer, reader = (
        record(field("stage", enum(symbols)), field("next", ["null", "Order"])) for symbols in ("AB", "A")
    )

    assert failing_paths(writer, reader, {"stage": "A", "next": {"stage": "B", "next": None}}) == ["next.stage"]


def test_no_record_fails_where_the_gate_finds_no_conflict():
    outcomes = Counter()
    for seed in range(PAIRS):
        random = Random(seed)
        old, new = Author(random, contentious=False).history(edits=1)
        writer, reader = spell(old), spell(new)
        replay = replay_of(writer, reader)
        payloads = [encode(writer, value_of(old, old.root, random)) for _ in range(4)]

        fails = any(replay.faults(payload) for payload in payloads)

        verdict = judged(writer, reader)
        has_conflict = any(finding.direction for finding in verdict.findings)
        assert has_conflict or not fails, seed
        outcomes[fails] += 1
    assert min(outcomes[True], outcomes[False]) > PAIRS / 10
