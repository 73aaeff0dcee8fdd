"""Which Avro records are valid, and how a valid one is shown."""

import json
import struct
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import pytest

from compatgate_rules import SchemaError
from tests.records.avro_payloads import decoder_for, sized, varint
from tests.rules.avro_build import (
    array,
    connect,
    decimal,
    enum,
    field,
    fixed,
    holding,
    logical,
    mapping,
    record,
    referring,
)
from tests.rules.avro_records import encode
from tests.support.require import import_or_missing
from tests.support.schemas import ROOT

A_UUID = "123e4567-e89b-12d3-a456-426614174000"
LIST = record(field("next", ["null", "Order"]))


def faults(schema, payload):
    """List the rules and paths, which both paths must agree on."""
    decoder = decoder_for(schema)
    found = decoder.faults(payload)
    assert decoder.faults_in_batch([payload]) == ({0: found} if found else {})
    return [(fault.rule.id, fault.path) for fault in found]


def debezium(name, base="string", **parameters):
    return connect(base, f"io.debezium.{name}", **parameters)


def digits(unscaled):
    return unscaled.to_bytes(unscaled.bit_length() // 8 + 1, signed=True)


@pytest.mark.parametrize(
    ("type_", "payload", "reason"),
    [
        ("int", b"", "ends before"),
        ("long", b"\x80", "ends before"),
        ("double", bytes(7), "ends before"),
        (fixed(4), b"abc", "ends before"),
        ("int", varint(2**31), "does not fit in 32 bits"),
        ("int", b"\x80" * 5 + b"\x00", "more bytes"),
        ("long", b"\xff" * 9 + b"\x02", "does not fit in 64 bits"),
        ("long", b"\x80" * 10 + b"\x00", "more bytes"),
        ("boolean", b"\x02", "neither 0 nor 1"),
        (["null", "int"], varint(2), "union's index"),
        (["int", "null"], varint(-1), "union's index"),
        ([], b"\x00", "union's index"),
        (enum("AB"), varint(2), "enum's index"),
        (enum("AB", default="A"), varint(-1), "enum's index"),
        ("string", varint(-1), "negative"),
        ("bytes", varint(2) + b"a", "greater than the rest"),
        ("string", sized(b"\xff"), "UTF-8"),
        ("string", sized(b"\xed\xa0\x80"), "UTF-8"),
        (mapping("int"), b"\x02" + sized(b"\xc3") + b"\x00\x00", "UTF-8"),
        (array("int"), b"\x02\x00", "ends before"),
        (array("int"), varint(9) + b"\x00\x00", "more items"),
        (array("null"), varint(2**31) + b"\x00", "more items"),
        (array("int"), varint(-1) + varint(2) + b"\x02\x00", "size that it states"),
        (array("int"), varint(-1) + varint(-1) + b"\x02\x00", "negative"),
    ],
)
def test_bytes_that_do_not_decode(type_, payload, reason):
    assert faults(holding(type_), payload) == [("record-undecodable", "v")]
    assert reason in decoder_for(holding(type_)).faults(payload)[0].message


@pytest.mark.parametrize(
    ("type_", "payload", "value"),
    [
        ("int", b"\x82\x80\x00", 1),
        (["int", "null"], b"\x02", None),
        (["int"], b"\x00\x04", 2),
        (array("int"), varint(-2) + varint(2) + b"\x02\x04" + b"\x02\x06\x00", [1, 2, 3]),
        (array("null"), varint(100) + b"\x00", [None] * 100),
        (mapping("int"), b"\x04\x02k\x02\x02k\x04\x00", {"k": 2}),
        ("double", struct.pack("<d", float("nan")), "NaN"),
        (decimal(4, 2), sized(digits(-9999)), "-99.99"),
        (decimal(40, 1), sized(digits(10**40 - 1)), "9" * 39 + ".9"),
        (logical("bytes", "big-decimal"), sized(sized(digits(125)) + varint(2)), "1.25"),
        (fixed(16, logicalType="uuid"), UUID(A_UUID).bytes, A_UUID),
        (logical("long", "timestamp-millis"), varint(1500), "1970-01-01T00:00:01.500Z"),
        (debezium("time.MicroTime", "long"), varint(-1), -1),
        ("bytes", sized(b"\xff"), "ÿ"),
    ],
)
def test_unusual_records_that_are_valid(type_, payload, value):
    assert faults(holding(type_), payload) == []
    assert decoder_for(holding(type_)).as_json(payload) == {"v": value}


@pytest.mark.parametrize(
    ("type_", "valid", "invalid"),
    [
        (decimal(4, 2), [digits(9999), b"\x00\x00\x00\x01"], [digits(10_000), digits(-10_000), b""]),
        (decimal(2**31 - 1, 0), [b"\x7f" * 100], [b""]),
        (fixed(2, logicalType="decimal", precision=3), [digits(999)], [digits(1000)]),
        (logical("bytes", "decimal", precision=1, scale=2), [digits(1000)], []),  # Readers ignore an invalid type.
        (connect("bytes", "org.apache.kafka.connect.data.Decimal", scale="2"), [b"\x7f" * 70], [b""]),
        (logical("bytes", "big-decimal"), [b"\x02\x01\x00"], [b"\x02\x01", b"\x00\x00", b"\x02\x01\x00\x00"]),
        (logical("string", "uuid"), [A_UUID, A_UUID.upper()], ["", A_UUID.replace("-", ""), f"{A_UUID}\n"]),
        (logical("int", "time-millis"), [0, 86_399_999], [-1, 86_400_000]),
        (connect("int", "org.apache.kafka.connect.data.Time"), [86_400_000], [86_400_001]),
        (debezium("time.MicroTime", "long"), [-3_020_399_000_000, 3_020_399_000_000], []),
        (logical("long", "timestamp-micros"), [2**63 - 1, -(2**63)], []),
        ({"type": "int", "connect.type": "int8"}, [-128, 127], [-129, 128]),
        (debezium("data.Uuid"), [A_UUID, ""], ["x"]),
        (debezium("data.Enum", allowed="a,b\\,c"), ["a", "b,c", "b\\,c", ""], ["b", "A"]),
        (debezium("data.EnumSet", allowed="a,b"), ["", "b", "a,b"], ["c", "a,c", "a,"]),
        (debezium("data.Bits", "bytes", length="9"), [b"\xff\x01"], [b"\x00\x00\x01"]),
        (
            debezium("time.ZonedTimestamp"),
            ["2024-02-29T23:59:59.123456Z", "+10000-01-01T00:00+02:00", "-infinity", "__debezium_unavailable_value"],
            ["2023-02-29T00:00:00Z", "2024-01-01T00:00:00", "2024-01-01 00:00:00Z", "2024-13-01T00:00:00Z"],
        ),
        (debezium("time.ZonedTime"), ["10:15:30.5Z", "24:00:00Z"], ["25:00:00Z", "10:15:30"]),
        (debezium("time.IsoDate"), ["2019-11-05Z"], ["2019-11-31Z", "5 November"]),
        (debezium("time.Interval"), ["P1Y2M3DT4H5M6.78S", "P-1Y0M0DT0H0M-6.5S"], ["P", "PT", "1 day"]),
    ],
)
def test_values_must_fit_their_logical_type(type_, valid, invalid):
    schema = record(field("first", "int"), field("v", type_))
    carrier = {key: type_[key] for key in ("type", "name", "size") if key in type_}

    found = [faults(schema, b"\x00" + encode(carrier, value)) for value in valid + invalid]

    assert found == [[]] * len(valid) + [[("record-value-invalid", "v")]] * len(invalid)


def test_each_fault_is_given_once_with_its_path_and_without_keys_or_values():
    line = record(field("id", logical("string", "uuid")), name="Line")
    schema = record(field("lines", mapping(array(["null", line]))), field("at", logical("int", "time-millis")))
    payload = encode(schema, {"lines": {"secret": [{"id": "secret 1"}, None, {"id": "secret 2"}]}, "at": -1})

    assert faults(schema, payload) == [("record-value-invalid", "lines.id"), ("record-value-invalid", "at")]
    assert "secret" not in repr(decoder_for(schema).faults(payload))
    assert faults(schema, payload + b"\x00") == [("record-undecodable", "")]


def test_a_record_beyond_a_limit_is_unchecked():
    deepest = b"\x02" * 199 + b"\x00"

    assert faults(LIST, deepest) == []
    assert json.dumps(decoder_for(LIST).as_json(deepest)).count("next") == 200
    assert faults(LIST, b"\x02" + deepest) == [("record-unchecked", "next")]
    assert faults(record(field("self", "Order")), b"") == [("record-unchecked", "self")]
    assert faults(holding(array("null")), varint(200_000) + b"\x00") == [("record-unchecked", "v")]


@pytest.mark.integration
def test_huge_claims_are_refused_under_a_memory_cap():
    program = """
import resource
from tests.records.avro_payloads import decoder_for, varint
from tests.rules.avro_build import array, field, fixed, holding, mapping, record

empty = record(name="E0")
for level in range(1, 60):
    empty = record(field("a", empty), field("b", empty["name"]), name=f"E{level}")
types = ["string", "bytes", array("double"), array("null"), array(array("null")), mapping("null"), array(fixed(0))]
decoders = [decoder_for(holding(type_)) for type_ in [*types, fixed(2**31 - 9), empty]]
claims = [varint(count) * times + bytes(9) for count in (2**30, 2**62, -(2**30)) for times in (1, 2)]
claims.append(varint(90_000) * 1000)
resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20, 400 * 2**20))
print(sum(len(decoder.faults_in_batch(claims)) for decoder in decoders), "of", len(decoders) * len(claims))
"""

    result = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, timeout=120)

    assert result.stdout == "63 of 63\n", result.stderr


def test_a_schema_of_only_bytes_is_written_raw():
    assert faults("bytes", b"\xffnot prefixed") == faults({"type": "bytes"}, b"") == []
    assert decoder_for(decimal(4, 2)).as_json(digits(1234)) == "12.34"
    assert faults(["bytes"], b"\x00\xffnot prefixed") == faults("string", b"\x7fraw") == [("record-undecodable", "")]


def test_a_union_of_references_names_each_record():
    paid, sent = record(field("sum", "int"), name="shop.Paid"), record(field("via", "shop.Paid"), name="shop.Sent")
    schema = referring(["shop.Sent", "null", "shop.Paid"], paid=paid, sent=sent)
    decoder = decoder_for(schema)

    assert list(decoder.record_names) == ["shop.Sent", "shop.Paid"]
    assert [decoder.record_name(payload) for payload in (b"\x04\x00", b"\x02", b"\x06", b"")] == [
        "shop.Paid",
        *[None] * 3,
    ]
    assert faults(schema, b"\x00") == [("record-undecodable", "via.sum")]


def test_a_stored_schema_is_read_as_it_is_written_even_if_it_repeats_itself():
    schema = record(field("a", "int", default="wrong"), field("a", "string"), field("b-c", ["int", "int", enum("XXY")]))

    assert decoder_for(schema).as_json(b"\x02" + sized(b"x") + b"\x04\x04") == {"a": "x", "b-c": "Y"}
    with pytest.raises(SchemaError, match="another union"):
        decoder_for(holding(["null", ["int", "string"]]))


ORDER = record(
    field("total", decimal(6, 2)),
    field("lines", array(record(field("weight", ["null", "double"]), name="Line"))),
    field("counts", mapping("long")),
    field("at", logical("long", "timestamp-micros")),
    field("until", logical("long", "timestamp-millis")),
    field("day", logical("int", "date")),
    field("id", logical("string", "uuid")),
    field("stage", enum("AB")),
    field("paid", "boolean"),
)
AN_ORDER = {
    "total": Decimal("12.50"),
    "lines": [{"weight": 1.5}, {"weight": None}, {"weight": float("nan")}],
    "counts": {"secret": 3},
    "at": datetime(1969, 12, 31, 23, 59, 59, 250, UTC),
    "until": 2**63 - 1,
    "day": 19_000,
    "id": A_UUID.upper(),
    "stage": "B",
    "paid": True,
}


def test_only_finite_amounts_are_numbers():
    found = decoder_for(ORDER).numbers(encode(ORDER, AN_ORDER))

    assert list(found) == [("total", 12.5), ("lines.weight", 1.5), ("counts", 3.0)]


def test_a_condition_can_use_decimals_timestamps_and_enums():
    cel = import_or_missing("cel_expr_python.cel")
    message = decoder_for(ORDER).condition_input(encode(ORDER, AN_ORDER))
    environment = cel.NewEnv(variables={"message": cel.Type.DYN})
    expressions = [
        "message.total > 12 && message.total == 12.5",
        "message.lines[1].weight == null && message.counts['secret'] == 3",
        "message.at == timestamp('1969-12-31T23:59:59.000250Z')",
        "message.until > timestamp('9999-01-01T00:00:00Z')",
        f"message.day == 19000 && message.id == '{A_UUID}' && message.stage == 'B' && message.paid",
    ]

    results = {text: environment.compile(text).eval(data={"message": message}).value() for text in expressions}

    assert results == dict.fromkeys(expressions, True)


@pytest.mark.integration
def test_a_recursive_record_cannot_have_paths_without_end():
    child = ["null", "Order"]
    tree = record(field("size", {"type": "int", "connect.type": "int8"}), field("left", child), field("right", child))
    payload = varint(128) + b"\x00\x00"
    for _ in range(13):
        payload = varint(128) + (b"\x02" + payload) * 2
    valid = payload.replace(varint(128), varint(1))

    assert faults(tree, payload) == [("record-unchecked", "")]
    assert faults(tree, valid) == []
    assert len(list(decoder_for(tree).numbers(valid))) == 10_000
