"""Each kind of edit that repairs an Avro schema."""

import json

import pytest

from tests.rules.avro_build import array, decimal, enum, field, fixed, holding, logical, mapping, record, referring
from tests.rules.repair_build import (
    assert_repaired,
    deprecated,
    kept,
    made_optional,
    optional,
    repair_of,
    succeeded,
)

ID = field("id", "long")
MILLIS, MICROS = logical("long", "timestamp-millis"), logical("long", "timestamp-micros")
ADDRESS = record(field("zip", "string"), name="Address")


@pytest.mark.parametrize(
    ("level", "old", "new", "expected", "steps"),
    [
        pytest.param(
            "BACKWARD",
            record(ID),
            record(ID, field("note", "string", doc="Why."), field("rank", "int", default=1), doc="An order."),
            record(ID, optional("note", "string") | {"doc": "Why."}, field("rank", "int", default=1), doc="An order."),
            [made_optional("note")],
            id="new-field-among-harmless-edits",
        ),
        pytest.param(
            "BACKWARD",
            record(ID),
            record(ID, field("note", ["string", "null"])),
            record(ID, optional("note", "string")),
            [made_optional("note")],
            id="nullable-field-without-a-default",
        ),
        pytest.param(
            "FULL",
            record(field("fax", "string"), ID),
            record(ID),
            record(deprecated(field("fax", "string")), ID),
            [kept("fax")],
            id="removed-field",
        ),
        pytest.param(
            "BACKWARD",
            holding(enum("ABC")),
            holding(enum("ACD")),
            holding(enum("ABCD")),
            ['v: Kept "B" among the allowed values.'],
            id="removed-symbol",
        ),
        pytest.param(
            "FORWARD",
            holding(enum("AB")),
            holding(enum("CD")),
            holding(enum("AB")),
            ['v: Took "C" and "D" out of the allowed values.', 'v: Kept "A" and "B" among the allowed values.'],
            id="an-enum-is-never-emptied",
        ),
        pytest.param(
            "FORWARD",
            holding("int"),
            holding(mapping(["string", "bytes"])),
            record(deprecated(field("v", "int"), "v_v2"), optional("v_v2", mapping(["string", "bytes"]))),
            [succeeded("v", "v_v2")],
            id="other-type",
        ),
        pytest.param(
            "FORWARD",
            array("int"),
            array(["string", "boolean"]),
            array("int"),
            [
                "Took string out of the allowed types.",
                "Took boolean out of the allowed types.",
                "Kept int among the allowed types.",
            ],
            id="a-union-is-never-emptied",
        ),
        pytest.param(
            "BACKWARD",
            holding(["int", "string"]),
            holding("string", default="x"),
            holding(["string", "int"], default="x"),
            ["v: Kept int among the allowed types."],
            id="the-branch-of-the-default-stays-first",
        ),
        pytest.param(
            "BACKWARD",
            holding("long"),
            holding("int", doc="Small."),
            holding("long", doc="Small."),
            ["v: Went back to the type long."],
            id="narrowed-type",
        ),
        pytest.param(
            "BACKWARD",
            holding(decimal(9, 2)),
            holding(decimal(9, 4)),
            record(deprecated(field("v", decimal(9, 2)), "v_v2"), optional("v_v2", decimal(9, 4))),
            [succeeded("v", "v_v2")],
            id="rescaled-decimal",
        ),
        pytest.param(
            "BACKWARD",
            record(field("paidAt", MILLIS)),
            record(field("paidAt", MICROS, default=0)),
            record(deprecated(field("paidAt", MILLIS), "paidAtV2"), optional("paidAtV2", MICROS)),
            [succeeded("paidAt", "paidAtV2")],
            id="time-unit-in-camel-case",
        ),
        pytest.param(
            "BACKWARD",
            record(field("mass_v2", "int", unit="kg")),
            record(field("mass_v2", "int", unit="g")),
            record(
                deprecated(field("mass_v2", "int", unit="kg"), "mass_v3"), optional("mass_v3", "int") | {"unit": "g"}
            ),
            [succeeded("mass_v2", "mass_v3")],
            id="unit-of-a-numbered-field",
        ),
        pytest.param(
            "BACKWARD",
            holding(fixed(8)),
            holding(fixed(16)),
            record(deprecated(field("v", fixed(8)), "v_v2"), optional("v_v2", fixed(16, "HashV2"))),
            [
                succeeded("v", "v_v2"),
                'v: Named your changed type "HashV2", because the field that was kept needs "Hash" as it was.',
            ],
            id="resized-fixed",
        ),
        pytest.param(
            "BACKWARD",
            record(ID),
            record(ID, name="Sale"),
            {"type": "record", "name": "Sale", "aliases": ["Order"], "fields": [ID]},
            ['Gave the renamed type its old name, "Order", as an alias.'],
            id="renamed-type",
        ),
        pytest.param(
            "FULL",
            record(field("a", "int", default=0)),
            record(optional("b", "string"), name="Sale"),
            record(optional("b", "string")),
            ['Went back to the type name "Order".'],
            id="renamed-root-with-other-fields",
        ),
        pytest.param(
            "FULL",
            record(field("home", ADDRESS), field("work", "Address")),
            record(field("work", ADDRESS)),
            record(deprecated(field("home", ADDRESS)), field("work", "Address")),
            [kept("home")],
            id="a-definition-moves-to-its-first-use",
        ),
        pytest.param(
            "BACKWARD",
            record(optional("next", "Order")),
            record(optional("next", "Order"), ID),
            record(optional("next", "Order"), optional("id", "long")),
            [made_optional("id")],
            id="recursive-type",
        ),
        pytest.param(
            "FULL",
            record(field("a", "int", aliases=5), ID),
            record(field("a", "int", aliases=5), field("note", "string")),
            record(field("a", "int", aliases=5), deprecated(ID), optional("note", "string")),
            [made_optional("note"), kept("id")],
            id="inherited-aliases-of-the-wrong-shape",
        ),
    ],
)
def test_the_edit_is_exact(level, old, new, expected, steps):
    assert_repaired(repair_of(old, new, level=level), expected, *steps)


def test_a_default_that_only_an_older_version_needs_is_kept():
    versions = record(ID), record(ID, field("n", "int", default=1)), record(ID, field("n", "int"), doc="New.")

    repair = repair_of(*versions, level="BACKWARD_TRANSITIVE")

    assert_repaired(repair, record(ID, field("n", "int", default=1), doc="New."), 'n: Kept "default": 1.')


def test_a_name_that_an_older_version_used_for_other_values_is_avoided():
    repair = repair_of(holding("int", default=0), record(), holding("string", default=""), level="BACKWARD_TRANSITIVE")

    step = 'v: Named the field "v_v2", because an older version used "v" for other values.'
    assert_repaired(repair, record(optional("v_v2", "string")), step)


def test_going_back_to_an_old_version_does_not_get_around_a_stored_break():
    first = record(field("v", enum("AB")))
    renamed = record(field("v", enum("AB")), name="Sale", aliases=["Order"])
    new = record(field("v", enum("A")), optional("note", "string"), name="Sale", aliases=["Order"])

    repair = repair_of(first, renamed, new, level="FULL_TRANSITIVE")

    assert repair.schema is None
    assert "name-mismatch" in repair.reason


def test_a_kept_field_keeps_every_digit_of_its_default():
    old = json.dumps(holding("double", default=0.5)).replace("0.5", "0.12345678901234567890")

    repair = repair_of(old, record(), policy="declare: never, require: {deprecation: true}")

    assert '"default": 0.12345678901234567890,' in repair.schema


def test_a_break_in_a_referenced_schema_is_left_to_that_schema():
    old = referring(holding("Address"), address=ADDRESS)
    new = referring(holding("Address"), address=record(*ADDRESS["fields"], ID, name="Address"))

    assert repair_of(old, new).reason == (
        "No edit to this schema resolves field-missing at v.id. "
        "A type that a referenced schema defines must be repaired there."
    )


def test_a_schema_that_connect_made_is_not_repaired():
    made_by_connect = {"connect.name": "shop.Order"}

    repair = repair_of(record(**made_by_connect), record(ID, **made_by_connect))

    assert repair.reason == "Kafka Connect generates this schema, so an edit to it would not reach the producer."
