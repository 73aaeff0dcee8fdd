"""Ledgers and kits hold fingerprints, so the values in `fingerprints.jsonl` are never edited.

If a change to a parser makes a value of 0.1.0 fail, certifications of such schemas would stop counting. Keep the old
reading behind `ParseOptions.as_release_0_1`.
"""

import json
from pathlib import Path

import pytest

from compatgate_rules import Schema
from compatgate_rules.check_input import SchemaCache
from compatgate_rules.fingerprint import fingerprint

RECORDED = [json.loads(line) for line in Path(__file__).with_name("fingerprints.jsonl").read_text().splitlines()]

MONEY = {"type": "record", "name": "Money", "namespace": "shop", "fields": [{"name": "cents", "type": "long"}]}
TEXT, NUMBER = {"type": "string"}, {"type": "number"}
TWO_REFERENCES = {"$id": "https://example.com/order.json", "items": [{"$ref": "a.json"}, {"$ref": "b.json#"}]}


def avro(document, **references):
    return Schema(json.dumps(document), references={name: json.dumps(text) for name, text in references.items()})


def json_schema(document, references=None):
    texts = {name: json.dumps(text) for name, text in (references or {}).items()}
    return Schema(json.dumps(document), "JSON", references=texts)


def order(field_type, **field_keys):
    return {"type": "record", "name": "shop.Order", "fields": [{"name": "price", "type": field_type, **field_keys}]}


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda recorded: recorded["id"])
def test_a_fingerprint_keeps_its_value_and_earlier_ones_are_recognised(recorded):
    schema = Schema(json.dumps(recorded["schema"]), recorded["type"])

    recognised = SchemaCache().fingerprints(schema, ())

    assert fingerprint(schema) == recorded["0.2.0"]
    assert recognised >= {recorded["0.2.0"], *recorded["0.1.0"].values()}


def test_the_fingerprint_of_a_format_that_0_1_could_not_read_is_recognised():
    schema = Schema("message Order {\n}", "PROTOBUF")
    stored_by_0_1 = "b497664475b92842f7c3c6ca52beba83c36dc82fbd4e76bf0f89e765dc3e9302"

    assert stored_by_0_1 in SchemaCache().fingerprints(schema, ())


@pytest.mark.parametrize(
    ("written", "rewritten"),
    [
        pytest.param(
            Schema('{"type": "enum", /* why */\n "name": "E", "symbols": ["A"]}'),
            Schema('{"name":"E","symbols":["A"],"type":"enum"}'),
            id="white-space-comments-and-key-order",
        ),
        pytest.param(
            avro(order("int")), avro(order("int") | {"name": "Order", "namespace": "shop"}), id="a-dotted-name"
        ),
        pytest.param(
            avro(order(MONEY)),
            avro(order({key: value for key, value in MONEY.items() if key != "namespace"})),
            id="an-inherited-namespace",
        ),
        pytest.param(avro(order("Money"), money=MONEY), avro(order(MONEY)), id="an-inlined-reference"),
        pytest.param(avro(order("shop.Money"), a=MONEY), avro(order("Money"), b=MONEY), id="a-reference-by-any-name"),
        pytest.param(avro(order({"type": "int"})), avro(order("int")), id="a-wrapped-primitive"),
        pytest.param(avro(order("int", order="ascending", aliases=[], doc=None)), avro(order("int")), id="empty-keys"),
        pytest.param(avro(order("double", default=1)), avro(order("double", default=1.0)), id="a-whole-number"),
        pytest.param(
            avro(MONEY | {"aliases": ["Cash", "Amount"]}),
            avro(MONEY | {"aliases": ["shop.Amount", "shop.Cash"]}),
            id="aliases-in-full",
        ),
        pytest.param(
            json_schema({"type": ["object", "null"], "required": ["b", "a"]}),
            json_schema({"required": ["a", "b"], "type": ["null", "object"]}),
            id="lists-that-are-sets",
        ),
        pytest.param(
            json_schema(TWO_REFERENCES, {"a.json": TEXT, "b.json": NUMBER}),
            json_schema(TWO_REFERENCES, {"https://example.com/b.json": NUMBER, "https://example.com/a.json": TEXT}),
            id="references-by-uri",
        ),
    ],
)
def test_a_fingerprint_survives_rewriting(written, rewritten):
    assert fingerprint(written) == fingerprint(rewritten)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        pytest.param(avro(order("int")), avro(order("long")), id="a-type"),
        pytest.param(avro(order("int")), avro(order("int", doc="In cents.")), id="documentation"),
        pytest.param(avro(order("int")), avro(order("int", default=0)), id="a-default"),
        pytest.param(avro(order("int", unit="g")), avro(order("int", unit="kg")), id="a-custom-property"),
        pytest.param(
            avro(order({"type": "Money", "currency": "EUR"}), money=MONEY),
            avro(order({"type": "Money", "currency": "GBP"}), money=MONEY),
            id="a-property-where-a-named-type-is-used",
        ),
        pytest.param(
            avro(order("Money"), money=MONEY),
            avro(order("Money"), money=MONEY | {"fields": []}),
            id="the-content-of-a-reference",
        ),
        pytest.param(avro(TEXT), json_schema(TEXT), id="the-format"),
        pytest.param(
            json_schema(TWO_REFERENCES, {"a.json": TEXT, "b.json": NUMBER}),
            json_schema(TWO_REFERENCES, {"a.json": NUMBER, "b.json": TEXT}),
            id="swapped-references",
        ),
        pytest.param(
            json_schema({"$ref": "urn:inner"}, {"a.json": {"definitions": {"a": {"$id": "urn:inner", **TEXT}}}}),
            json_schema({"$ref": "urn:inner"}, {"a.json": {"definitions": {"a": {"$id": "urn:inner", **NUMBER}}}}),
            id="a-target-inside-a-reference",
        ),
        pytest.param(
            json_schema({"const": {"type": [1, 2]}}), json_schema({"const": {"type": [2, 1]}}), id="a-list-in-a-value"
        ),
    ],
)
def test_a_fingerprint_tells_schemas_apart(one, other):
    assert fingerprint(one) != fingerprint(other)
