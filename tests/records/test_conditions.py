"""CEL conditions, from the policy and from a schema's `ruleSet`, on real records of each format."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from io import BytesIO

import fastavro
import pytest
from google.protobuf import type_pb2

from compatgate_rules import Policy, Schema
from compatgate_rules.records.checker import RecordChecker
from compatgate_rules.records.writer_schemas import WriterSchema

SECRET = "hunter2"
FAILED, UNCHECKED, PARTLY = "record-condition-failed", "record-unchecked", "record-partly-checked"
LINE = {"type": "record", "name": "Line", "fields": [{"name": "count", "type": "int"}]}
ORDER = {
    "type": "record",
    "name": "Order",
    "namespace": "shop",
    "fields": [
        {"name": "amount", "type": "long"},
        {"name": "email", "type": "string", "confluent:tags": ["PII"]},
        {"name": "note", "type": ["null", "string"]},
        {"name": "raw", "type": "bytes"},
        {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "lines", "type": {"type": "array", "items": LINE}},
        {"name": "counts", "type": {"type": "array", "items": "int"}},
        {"name": "id", "type": {"type": "string", "logicalType": "uuid"}, "confluent:tags": ["KEY"]},
    ],
}
GOOD = {
    "amount": 5,
    "email": "a@example.com",
    "note": None,
    "raw": b"a\0b",
    "fee": Decimal("1.25"),
    "at": datetime(2027, 1, 1, tzinfo=UTC),
    "lines": [{"count": 1}],
    "counts": [-1],
    "id": "12345678-1234-1234-1234-123456789abc",
}


def findings(schema, payload, expression=None):
    section = {"conditions": [{"name": "c", "cel": expression}]} if expression else {}
    checker = RecordChecker.for_topic(Policy.from_yaml(json.dumps({"defaults": {"records": section}})), "t")
    checker.learn(1, WriterSchema(schema, {"t-value": 1}))
    found = checker.check(checker.split([b"\0\0\0\0\1" + payload])).findings.get(0, [])
    assert SECRET not in repr(found)
    return [(finding.rule.id, finding.path) for finding in found]


def avro(expression=None, *, rules=(), tags=None, rule_set=None, **values):
    payload = BytesIO()
    fastavro.schemaless_writer(payload, ORDER, GOOD | values)
    schema = Schema(json.dumps(ORDER), tags=tags, rule_set={"domainRules": list(rules), **(rule_set or {})})
    return findings(schema, payload.getvalue(), expression)


def rule(expr, type="CEL", **settings):
    return {"name": expr, "kind": "CONDITION", "mode": "WRITE", "type": type, "expr": expr, **settings}


def encrypt(*tags, type="ENCRYPT"):
    return {"name": "encrypt", "kind": "TRANSFORM", "mode": "WRITEREAD", "type": type, "tags": list(tags)}


@pytest.mark.parametrize(
    ("expression", "bad"),
    [
        ("message.amount > 0", {"amount": 0}),
        ("message.email.isEmail()", {"email": f"a@example.com\0{SECRET}"}),
        ("message.email != 'a;b'", {"email": "a;b"}),
        ("message.note == null", {"note": SECRET}),
        ("size(message.raw) == 3", {"raw": b"a"}),
        ("message.fee <= 1.25", {"fee": Decimal("1.26")}),
        ("message.at > timestamp('2026-01-01T00:00:00Z')", {"at": datetime(2020, 1, 1, tzinfo=UTC)}),
        ("message.lines.all(line, line.count > 0)", {"lines": [{"count": 1}, {"count": 0}]}),
        ("message['amount'] > 0 && size(message) == 9", {"amount": 0}),
    ],
)
def test_a_condition_tells_good_from_bad(expression, bad):
    assert avro(expression) == []
    assert avro(expression, **bad) == [(FAILED, "")]


@pytest.mark.parametrize(
    "expression",
    [
        "message.amount >",
        "unknown(message)",
        "1 + 1",
        "message.amount",
        "message.missing == 1",
        "message.note.size() > 0",
        "int(message.email) > 0",
        "message[message.email] == 1",
        "message.counts.all(a, message.counts.all(b, a == b))",
        "true" + " " * 10_000 + "&& true",
    ],
    ids=lambda expression: expression[:30],
)
def test_what_cannot_be_evaluated_is_no_pass_and_quotes_no_value(expression):
    assert avro(expression, email=SECRET, counts=[1] * 200) == [(UNCHECKED, "")]


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        ("isEmail", "a.b+c@example.co.uk", "a@@example.com"),
        ("isHostname", "a-1.example.com", "a_b.example.com"),
        ("isIpv4", "192.0.2.1", "192.0.2.256"),
        ("isIpv6", "2001:db8::1", "192.0.2.1"),
        ("isUri", "https://example.com", "/relative"),
        ("isUriRef", "../a?b#c", "a b"),
        ("isUuid", GOOD["id"], "12345678"),
    ],
)
def test_confluents_functions(function, good, bad):
    assert avro(f"message.email.{function}() && {function}(message.email)", email=good) == []
    assert avro(f"message.email.{function}()", email=bad) == [(FAILED, "")]


@pytest.mark.parametrize(
    ("settings", "applies"),
    [
        ({}, True),
        ({"mode": "WRITEREAD", "onFailure": "ERROR,NONE"}, True),
        ({"onFailure": "DLQ"}, True),
        ({"expr": "message.amount == 5 ; false"}, True),
        ({"expr": " ; false"}, True),
        ({"expr": "message.email == ';'", "params": {"cel.ignore.guard.separator": "true"}}, True),
        ({"expr": "message.amount == 6 ; false"}, False),
        ({"mode": "READ"}, False),
        ({"disabled": True}, False),
        ({"onFailure": "NONE"}, False),
        ({"mode": "WRITEREAD", "onFailure": "NONE,ERROR"}, False),
        ({"kind": "TRANSFORM"}, False),
    ],
)
def test_which_rules_apply_on_write(settings, applies):
    assert avro(rules=[rule("false") | settings]) == ([(FAILED, "")] if applies else [])


@pytest.mark.parametrize(
    "expression",
    [
        "message.at < now",
        "decimals.gt(decimal(message.fee), decimal('0'))",
        "variants.isNull(message.note)",
        "timestamp(message.amount, 3) < message.at",
    ],
)
def test_a_rule_that_only_confluents_clients_can_run_condemns_no_record(expression):
    rules = [rule(expression), rule("message.amount > 0")]

    assert avro(rules=rules) == [(PARTLY, "")]
    assert avro(rules=rules, amount=0) == [(PARTLY, ""), (FAILED, "")]
    assert avro(expression) == avro(rules=[rule(f"nowhere || {expression}")]) == [(UNCHECKED, "")]


def test_enable_at():
    assert avro(rules=[rule("false")], rule_set={"enableAt": "NONE"}) == []
    assert avro(rules=[rule("false")], rule_set={"enableAt": "GATEWAY"}) == [(FAILED, "")]


@pytest.mark.parametrize(
    ("expression", "settings", "paths"),
    [
        ("false", {}, ["amount", "email", "note", "raw", "fee", "at", "lines.count", "id"]),
        ("false", {"tags": ["PII"]}, ["email"]),
        ("false", {"tags": ["MONEY"]}, ["amount"]),
        ("'PII' in tags ; value.startsWith('b')", {}, ["email"]),
        ("typeName == 'INT' ; value > 1", {}, ["lines.count"]),
        ("typeName == 'NULL' ; value != null", {}, ["note"]),
        ("typeName == 'BYTES' ; false", {}, ["raw", "fee"]),
        ("fullName == 'shop.Line.count' ; message.count == 2", {}, ["lines.count"]),
        ("name == 'amount' ; value == 5", {}, []),
    ],
)
def test_a_field_rule_on_avro(expression, settings, paths):
    found = avro(rules=[rule(expression, "CEL_FIELD", **settings)], tags={"**.amo*": ["MONEY"], "*.fee": ["MONEY"]})

    assert found == [(FAILED, path) for path in paths]


def json_findings(record, *rules, expression=None):
    customer = {"type": "object", "properties": {"ssn": {"type": "string", "maxLength": 9, "confluent:tags": ["PII"]}}}
    properties = {
        "count": {"type": "integer", "maximum": 9},
        "note": {"type": ["null", "string"]},
        "customer": customer,
    }
    text = json.dumps({"type": "object", "title": "Order", "properties": properties})
    return findings(Schema(text, "JSON", rule_set={"domainRules": rules}), json.dumps(record).encode(), expression)


def test_conditions_on_json():
    record = {"count": 1, "note": None, "customer": {"ssn": "1"}, "large": 10**30, "odd\0key": 1}

    assert json_findings(record, expression="message.count == 1 && message.large > 0") == []
    assert json_findings(record, expression="'odd' in message") == [(UNCHECKED, "")]
    assert json_findings(record, rule("false", "CEL_FIELD")) == [(FAILED, "count"), (FAILED, "customer.ssn")]
    assert json_findings(record, rule("fullName == '$.customer.ssn' && tags == ['PII']; false", "CEL_FIELD")) == [
        (FAILED, "customer.ssn")
    ]


def test_a_deeply_nested_record_does_not_crash_the_library():
    record = json.loads('{"a":' * 120 + "1" + "}" * 120)

    assert json_findings(record, expression="has(message.a)") == [(UNCHECKED, "")]


def test_conditions_on_protobuf():
    # This has the field numbers of google.protobuf.Enum, whose class can therefore write its records.
    text = """syntax = "proto3"; package shop; import "confluent/meta.proto";
        message Order { string name = 1 [(confluent.field_meta).tags = "PII"]; repeated Line lines = 2;
                        optional string edition = 6; map<string, Line> by_name = 7; oneof payer { string card = 8; } }
        message Line { string name = 1; int32 count = 2; }"""
    order = b"\0" + type_pb2.Enum(name="a\0b", enumvalue=[{"name": "x", "number": 0}]).SerializeToString()
    line = b"\2\2" + type_pb2.EnumValue(name="x", number=3).SerializeToString()

    def check(payload, *rules, expression=None):
        return findings(Schema(text, "PROTOBUF", rule_set={"domainRules": rules}), payload, expression)

    assert check(order, expression="size(message.name) == 3 && !has(message.edition)") == []
    assert check(order, expression="message.lines.all(line, line.count > 0)") == [(FAILED, "")]
    assert check(order, rule("size(value) == 3", "CEL_FIELD", tags=["PII"])) == []
    assert check(order, rule("false", "CEL_FIELD")) == [
        (FAILED, "name"),
        (FAILED, "lines.name"),
        (FAILED, "lines.count"),
    ]
    assert check(line, rule("fullName == 'shop.Line.count' ; value > 3", "CEL_FIELD")) == [(FAILED, "count")]


def test_an_encrypted_field_is_not_condemned_and_the_others_are_still_checked():
    rules = [rule("message.email.isEmail()"), rule("message.amount > 0"), encrypt("PII", "KEY")]

    assert avro(rules=rules, email="AQID", id="AQID") == [(PARTLY, "id"), (PARTLY, "")]
    assert avro(rules=rules, email="AQID", amount=0) == [(PARTLY, ""), (FAILED, "")]
    assert avro("message.email.isEmail()", rules=[encrypt("PII")], email="AQID") == [(PARTLY, "")]
    assert avro(rules=[encrypt("PII")], id="AQID") == [("record-value-invalid", "id")]
    assert json_findings({"count": 10, "customer": {"ssn": "x" * 40}}, encrypt("PII")) == [
        ("record-value-invalid", "count"),
        (PARTLY, "customer.ssn"),
    ]


def test_a_condition_is_skipped_only_if_a_later_transform_changes_its_field():
    mask = rule("'***'", "CEL_FIELD", kind="TRANSFORM", tags=["PII"])
    condition = rule("name == 'email' ; value.isEmail()", "CEL_FIELD")

    assert avro(rules=[condition, mask], email="***") == [(PARTLY, "email")]
    assert avro(rules=[mask, condition], email="***") == [(FAILED, "email")]


def test_of_an_encrypted_payload_only_the_envelope_is_checked():
    schema = Schema(json.dumps(ORDER), rule_set={"encodingRules": [encrypt(type="ENCRYPT_PAYLOAD")]})

    assert findings(schema, b"\xff" * 30, "message.amount > 0") == [(PARTLY, "")]


def test_a_condition_of_another_type_is_reported():
    assert avro(rules=[rule("amount > 0", "JSONATA")]) == [(PARTLY, "")]
