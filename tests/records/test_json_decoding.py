"""Which records are valid under a JSON Schema, how a fault is worded, and what a proposed schema makes of them."""

import json

import pytest

from compatgate_rules import SchemaError
from tests.records.decoders import decoder_of, found, places, replayed

DRAFT_4, DRAFT_7 = (f"http://json-schema.org/draft-0{number}/schema#" for number in (4, 7))
STRING, INTEGER, NUMBER = ({"type": name} for name in ("string", "integer", "number"))
BACKTRACKS = r"^(a+)+\1$"


def having(**properties):
    return {"type": "object", "properties": properties}


def connect(name, json_type, **parameters):
    return {"type": json_type, "title": name, "connect.parameters": parameters}


def tagged(tag, **properties):
    return {**having(kind={"const": tag}, **properties), "required": ["kind"]}


MONEY = connect("org.apache.kafka.connect.data.Decimal", "number", scale="2", **{"connect.decimal.precision": "4"})


@pytest.mark.parametrize(
    ("payload", "rule", "words"),
    [
        (b"", "undecodable", "ends before"),
        (b'{"a": 1', "undecodable", "ends before"),
        (b"{}{}", "undecodable", "left over"),
        (b"{}\0", "undecodable", "left over"),
        (b"\xef\xbb\xbf{}", "undecodable", "byte order mark"),
        ("{}".encode("utf-16"), "undecodable", "not JSON in UTF-8"),
        ("{}".encode("utf-16-le"), "undecodable", "not JSON in UTF-8"),
        (b'"\xff"', "undecodable", "not JSON in UTF-8"),
        (b'"\\ud800 "', "undecodable", "not JSON in UTF-8"),
        (b"[NaN]", "undecodable", "not JSON in UTF-8"),
        (b"[1,]", "undecodable", "not JSON in UTF-8"),
        (b"[" * 128 + b"]" * 128, "unchecked", "more than 127 levels"),
        (b"[1e-9000]", "unchecked", "exponent"),
        (b"1E+99999999999999999999", "unchecked", "exponent"),
        (b"9" * 1001, "unchecked", "1,000 digits"),
    ],
)
def test_a_record_is_exactly_one_json_value(payload, rule, words):
    [(found_rule, path, message)] = found(decoder_of({}), payload)

    assert (found_rule, path) == (rule, "")
    assert words in message


@pytest.mark.parametrize(
    "payload", [b" {} \r\n", b"null", b"[" * 127 + b"]" * 127, b'["1e9000, ", "\\"1e9000 "]', b'"%s"' % (b"9" * 2000)]
)
def test_what_only_resembles_a_fault_is_valid(payload):
    assert found(decoder_of({}), payload) == []


@pytest.mark.parametrize(
    ("schema", "valid", "invalid", "words"),
    [
        ({"multipleOf": 0.01}, "0.07 19.99 1e23", "0.075 0.070000000000000000001", '"multipleOf": 0.01'),
        ({"maximum": 2**64}, "18446744073709551616", "18446744073709551617 1e400", '"maximum"'),
        (INTEGER, "1.0 1e3 " + "9" * 40, '1.00000000000000000001 true "1"', '"type": "integer"'),
        ({"$schema": DRAFT_4, "minimum": 0, "exclusiveMinimum": True}, "0.1", "0", '"exclusiveMinimum": 0'),
        ({"const": 1}, "1 1.0", "true 2", '"const": 1'),
        ({**STRING, "nullable": True}, 'null "a"', "1", '"anyOf"'),
        ({**STRING, "format": "date"}, '"2024-02-29"', '"2023-02-29"', '"format": "date"'),
        ({"format": "guid"}, '"123e4567-e89b-12d3-a456-426614174000" 5', '"123"', '"format": "guid"'),
        ({"contentEncoding": "base64"}, '"YQ=="', '"a!"', '"contentEncoding": "base64"'),
        ({**INTEGER, "format": "int32"}, "-2147483648", "2147483648", '"format": "int32"'),
        ({**STRING, "format": "unheard-of"}, '"a"', "1", '"type"'),
        ({"pattern": r"\A\d+\z"}, '"12"', '"12\\n" "١٢"', '"pattern"'),
        ({"pattern": "^(?!x)"}, '"ax" 1', '"xa"', '"pattern": "^(?!x)"'),
        ({"patternProperties": {"^(?!x)": INTEGER}}, '{"x":"a","y":1}', '{"y":"a"}', '"type"'),
        ({"prefixItems": [INTEGER], "items": False}, "[1]", "[1,2]", "allows no value"),
        ({"oneOf": [INTEGER, {"minimum": 2}]}, "1 2.5", "3", "more than one member"),
        ({"not": INTEGER}, "1.5", "1", '"not"'),
        ({"contains": INTEGER, "minContains": 2}, "[1,2]", '[1,"a"]', '"contains"'),
        ({"if": {"minimum": 5}, "then": {"multipleOf": 5}}, "4 10", "6", '"multipleOf"'),
        ({"allOf": [having(a=True)], "unevaluatedProperties": False}, '{"a":1}', '{"b":1}', '"unevaluatedProperties"'),
        ({**INTEGER, "connect.type": "int8"}, "-128 127", "128", '"connect.type": "int8"'),
        ({**STRING, "connect.type": "bytes"}, '"YQ=="', '"é"', '"connect.type": "bytes"'),
        (MONEY, "99.99 -99.990 0", "100 -100 0.001", "Decimal"),
        ({**MONEY, **STRING}, '"Jw8="', '"JxA="', "Decimal"),
        (connect("org.apache.kafka.connect.data.Time", "integer"), "0 86400000", "-1 86400001", "Time"),
        (connect("io.debezium.time.Interval", "string"), '"P0Y-1M3DT4H5M6.78S"', '"P" "3"', "Interval"),
        (
            connect("io.debezium.data.Enum", "string", allowed="a,b"),
            '"a" "__debezium_unavailable_value"',
            '"c"',
            "Enum",
        ),
        (connect("io.debezium.data.EnumSet", "string", allowed="a,b"), '"b,a" ""', '"a,c"', "EnumSet"),
    ],
)
def test_values_are_judged_as_the_gate_reads_the_schema(schema, valid, invalid, words):
    decoder = decoder_of(schema)

    assert [found(decoder, text.encode()) for text in valid.split()] == [[]] * len(valid.split())
    for text in invalid.split():
        [(rule, _, message)] = found(decoder, text.encode())
        assert rule == "value-invalid"
        assert words in message


def test_fields_that_differ_only_in_connect_s_width_are_told_apart():
    decoder = decoder_of(having(**{name: having(n={**INTEGER, "connect.type": name}) for name in ("int8", "int16")}))

    assert places(decoder, b'{"int8": {"n": 200}, "int16": {"n": 200}}') == [("value-invalid", "int8.n")]


def test_references_and_drafts_count_as_in_a_verdict():
    beside_reference = having(id={"$ref": "id.json", "maxLength": 1})
    old, unstated = (
        decoder_of(s, {"id.json": STRING}) for s in ({"$schema": DRAFT_7, **beside_reference}, beside_reference)
    )

    assert places(old, b'{"id": "ab"}') == []
    assert places(old, b'{"id": 1}') == places(unstated, b'{"id": "ab"}') == [("value-invalid", "id")]


@pytest.mark.parametrize(
    ("schema", "words"), [({"$ref": "absent.json"}, "unresolved"), ({"anyOf": [{"$ref": "#"}, STRING]}, "loop")]
)
def test_a_schema_without_a_meaning_gives_no_decoder(schema, words):
    with pytest.raises(SchemaError, match=words):
        decoder_of(schema)


def test_a_fault_names_the_field_and_the_keyword_and_nothing_of_the_record():
    line = {**having(price={"$ref": "#/$defs/price"}, sku={"$ref": "#/$defs/sku"}), "additionalProperties": False}
    schema = {
        **having(
            by_shop={"additionalProperties": {"items": line}, "propertyNames": {"maxLength": 3}},
            payment={"oneOf": [{"type": "null"}, tagged("card", last4=INTEGER), tagged("cash", last4=STRING)]},
        ),
        "required": ["id"],
        "$defs": {"price": {"maximum": 5}, "sku": {"enum": ["a", "b"]}},
    }
    record = {
        "by_shop": {"SECRET": [{"sku": "a"}, {"price": 77, "sku": "SECRET", "SECRET": 1}]},
        "payment": {"kind": "card", "last4": "SECRET"},
    }

    assert sorted(fault[1:] for fault in found(decoder_of(schema), json.dumps(record).encode())) == [
        ("by_shop", 'The value does not meet "additionalProperties": false.'),
        ("by_shop", 'The value does not meet "propertyNames".'),
        ("by_shop.price", 'The value does not meet "maximum": 5.'),
        ("by_shop.sku", 'The value does not meet "enum": ["a", "b"].'),
        ("id", 'The field is "required", but is missing.'),
        ("payment.last4", 'The value does not meet "type": "integer".'),
    ]


@pytest.mark.parametrize(
    ("schema", "record"),
    [
        ({"pattern": BACKTRACKS}, "a" * 50 + "!"),
        ({"not": {"pattern": BACKTRACKS}}, "a" * 50 + "!"),
        ({"patternProperties": {BACKTRACKS: False}}, {"a" * 50 + "!": 1}),
        ({"pattern": "(?=.*x)y"}, "a" * 10_001),
        ({"pattern": r"\p{InGreek}("}, "a"),
    ],
    ids=range(5),
)
def test_a_pattern_that_cannot_finish_is_never_a_pass(schema, record):
    assert places(decoder_of(schema), json.dumps(record).encode()) == [("unchecked", "")]


def test_a_pattern_without_backtracking_takes_any_string():
    assert places(decoder_of({"pattern": "^(a+)+$"}), b'"%s!"' % (b"a" * 100_000)) == [("value-invalid", "")]


def test_a_recursive_union_is_explained_at_any_depth():
    union = {"anyOf": [{"type": "array", "items": {"$ref": "#"}, "maxItems": most} for most in (1, 2)]}

    assert places(decoder_of(union), b"[" * 120 + b"1" + b"]" * 120) == [("value-invalid", "")]


def test_amounts_leave_out_dates_enums_and_undeclared_names():
    schema = having(
        lines={"items": having(price={"anyOf": [NUMBER, {"type": "null"}]})},
        by_shop={"type": "object", "additionalProperties": INTEGER},
        at=connect("org.apache.kafka.connect.data.Timestamp", "integer"),
        level={"enum": [1, 2]},
        flag={"type": ["boolean", "integer"]},
        huge=NUMBER,
    )
    record = b"""{"lines": [{"price": 1.5}, {"price": null}], "by_shop": {"SECRET": 3}, "at": 9, "level": 1,
        "flag": true, "huge": 1e400, "SECRET": 8}"""

    assert list(decoder_of(schema).numbers(record)) == [("lines.price", 1.5), ("by_shop", 3.0)]


def test_a_record_is_shown_and_named():
    titled, untitled = decoder_of({"title": "shop.Order"}), decoder_of(True)

    assert titled.as_json(b"[1e400, 18446744073709551617]") == ["1e400", 2**64 + 1]
    assert titled.condition_input(b'{"a": [1, 1.5]}') == {"a": [1, 1.5]}
    assert (list(titled.record_names), titled.record_name(b"{}")) == (["shop.Order"], "shop.Order")
    assert (list(untitled.record_names), untitled.record_name(b"{}")) == ([], None)


def test_replay_finds_only_the_records_that_the_proposal_refuses():
    old, new = having(n=INTEGER), having(n={**INTEGER, "maximum": 9})

    assert replayed(old, new, b'{"n": 9}') == []
    assert replayed(old, new, b'{"n": 10}') == [("n", 'The value does not meet "maximum": 9.')]


def test_replay_holds_for_validators_that_ignore_nullable():
    nullable, with_null = {**STRING, "nullable": True}, {"type": ["string", "null"]}

    assert replayed(nullable, nullable, b"null") == replayed(nullable, with_null, b"null") == []
    assert len(replayed(with_null, nullable, b"null")) == len(replayed(nullable, STRING, b"null")) == 1
