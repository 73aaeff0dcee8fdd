"""Which values a producer's wrapper converts, refuses, or moves to the map of variants."""

import json
from copy import deepcopy
from decimal import Decimal

import pytest

from compatgate_rules import Schema, formats
from compatgate_rules.records.coercion import ValueFitter

DECIMAL = {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}
REFUSED = object()


def record(name="R", /, **types):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": value} for key, value in types.items()]}


def fit(schema, value, type="AVRO", *, converts=True, **options):
    root = formats.stored_root(Schema(json.dumps(schema), type))
    before = deepcopy(value)
    fitted = ValueFitter(root, converts=converts, **options).fit(value)
    assert repr(value) == repr(before)
    return fitted.value, [fault.path for fault in fitted.faults]


CASES = [
    *[("int", given, 12) for given in ("12", 12.0, 12)],
    ("int", "-7", -7),
    *[
        ("int", given, REFUSED)
        for given in ("012", "+12", " 12", "12\n", "1_2", "١٢", "-0", "", "1e1", 12.5, True, None)
    ],
    ("int", "2147483648", REFUSED),
    ("long", "2147483648", 2147483648),
    *[("long", given, REFUSED) for given in (1e17, float("inf"), float("nan"), "9" * 5000)],
    ("double", "12.50", 12.5),
    ("double", "0.1", 0.1),
    ("double", 3, 3),
    *[("double", given, REFUSED) for given in ("0.12345678901234567890", 2**53 + 1, 10**400, "NaN", True)],
    ("float", "0.5", 0.5),
    ("float", 0.1, 0.1),
    *[("float", given, REFUSED) for given in ("0.1", 2**24 + 1, 1e300, -3.5e38)],
    *[("float", given, given) for given in (3.4028235e38, float("inf"))],
    ("double", 1e300, 1e300),
    ("boolean", "false", False),
    *[("boolean", given, REFUSED) for given in (1, "False", "yes", None)],
    ("string", 12, "12"),
    *[("string", given, REFUSED) for given in (True, b"a", [], {})],
    *[(DECIMAL, given, Decimal("12.50")) for given in ("12.5", 12.5, "12.500")],
    *[(DECIMAL, given, REFUSED) for given in ("1.234", 0.1 + 0.2, 100)],
    (["null", "int"], "12", 12),
    (["int", "string"], "12", "12"),
    (["int", "double"], 12.0, 12.0),
    ({"type": "array", "items": "int"}, ["1", 2], [1, 2]),
    ({"type": "array", "items": "string"}, "ab", REFUSED),
    ({"type": "map", "values": "int"}, {"k": "1"}, {"k": 1}),
    ({"type": "map", "values": "int"}, {"private key": "x"}, REFUSED),
    ([record("A", a="string"), record("B", b="int")], {"b": "1"}, {"b": 1}),
    ([record("A", a="int"), record("B", a="string")], {"a": "1"}, {"a": "1"}),
]


def test_only_conversions_that_lose_nothing_are_made():
    for avro_type, given, expected in CASES:
        value, paths = fit(record(x=avro_type), {"x": given})

        if expected is REFUSED:
            assert paths == ["x"], (avro_type, given)
        else:
            assert (repr(value), paths) == (repr({"x": expected}), []), (avro_type, given)


def test_json_schema_is_coerced_by_the_same_model():
    cat = {"type": "object", "properties": {"kind": {"const": "cat"}, "size": {"type": "string"}}}
    dog = {"type": "object", "properties": {"kind": {"const": "dog"}, "size": {"type": "integer"}}}
    schema = {
        "type": "object",
        "properties": {"pet": {"oneOf": [cat, dog]}, "n": {"type": "number"}},
        "required": ["n"],
    }

    assert fit(schema, {"pet": {"kind": "dog", "size": "3"}, "n": "1.5", "free": "1"}, "JSON") == (
        {"pet": {"kind": "dog", "size": 3}, "n": 1.5, "free": "1"},
        [],
    )
    assert fit(schema, {}, "JSON") == ({}, ["n"])


def test_nothing_is_converted_in_the_other_modes():
    assert fit(record(a="int", b="boolean"), {"a": "1", "b": "false"}, converts=False)[1] == ["a", "b"]


VARIANTS = record(
    age=["null", "int"],
    id="int",
    lines={"type": "array", "items": record("Line", count=["null", "int"])},
    extra=["null", {"type": "map", "values": "string"}],
)


def test_a_value_of_the_wrong_type_becomes_a_variant():
    given = {"age": "12", "id": 1, "lines": [{"count": 1}, {"count": "many"}], "extra": {"own": "kept"}}

    assert fit(VARIANTS, given, variants_field="extra") == (
        {
            "age": 12,
            "id": 1,
            "lines": [{"count": 1}, {"count": None}],
            "extra": {"own": "kept", "lines[1].count": '"many"'},
        },
        [],
    )


@pytest.mark.parametrize(
    ("given", "variants_field", "path"),
    [
        ({"id": "x"}, "extra", "id"),
        ({"age": "x", "extra": {"age": "taken"}}, "extra", "age"),
        ({"age": b"not JSON"}, "extra", "age"),
        ({"age": "x"}, "lines", "age"),
    ],
)
def test_no_value_is_lost_for_the_sake_of_a_variant(given, variants_field, path):
    value = {"id": 1, "lines": [], **given}

    assert fit(VARIANTS, value, variants_field=variants_field) == (value, [path])


def test_a_recursive_union_and_a_cycle_end():
    node = record("A", next=["null", "A", record("B", next=["null", "A", "B"])])
    deep = None
    for _ in range(40):
        deep = {"next": deep}
    cycle = {}
    cycle["next"] = cycle

    assert fit(node, deep)[1] == []
    assert fit(node, cycle)[1] == [""]
