"""Which Protobuf records are valid, and how a valid one is shown."""

import base64
import json

import pytest
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from tests.protobuf.verdict_table import closed_enum, decimal, edition, file, meta, open_enum, p2, p3, typed, validated
from tests.records.decoders import decoder_of, found, places, replayed

INVALID, UNDECODABLE, UNKNOWN = "value-invalid", "undecodable", "field-unknown"
TIMESTAMP, DURATION = "google.protobuf.Timestamp", "google.protobuf.Duration"
NESTED = file("message A { message B { int32 b = 1; } int32 a = 1; } message C { string c = 1; }")
GROUP = p2("optional group G = 1 { required int32 a = 2; }")
EXTENDED = p2("extensions 10 to 20;", "extend M { optional int32 x = 10; }")
COLOUR = "enum E { NONE = 0; RED = 1; }"


def written(schema, text):
    """Have the runtime write the first message, which is given in Protobuf's text format."""
    message = text_format.Parse(text, decoder_of(schema).condition_input(b"\0"))
    return b"\0" + message.SerializePartialToString()


@pytest.mark.parametrize(
    ("indexes", "name"),
    [("00", "A"), ("0200", "A"), ("0202", "C"), ("040000", "A.B"), ("028200", "C")]
    + [(indexes, None) for indexes in ("", "02", "01", "0201", "0204", "040002", "0280", "feffffff0f", "80" * 20)],
)
def test_the_indexes_name_the_message(indexes, name):
    decoder, payload = decoder_of(NESTED), bytes.fromhex(indexes)

    assert places(decoder, payload) == ([] if name else [("envelope-invalid", "")])
    assert decoder.record_name(payload) == (name and f"shop.{name}")
    assert sorted(decoder.record_names) == ["shop.A", "shop.A.B", "shop.C"]


def test_a_map_may_or_may_not_count_among_the_nested_messages():
    decoder = decoder_of(p3("map<string, string> m = 1; message A { int32 a = 1; } message B { string b = 1; }"))
    number, text = "0801", "0a0161"

    payloads = [
        bytes.fromhex(digits) for digits in ("040000" + number, "040002" + number, "040002" + text, "040004" + text)
    ]

    assert decoder.faults_in_batch(payloads) == {}
    assert [decoder.record_name(payload) for payload in payloads] == [f"shop.M.{name}" for name in "AABB"]


@pytest.mark.parametrize(
    ("schema", "body", "expected"),
    [
        (typed("int32"), "", None),
        (typed("int32"), "0800 0801", None),
        (typed("int32"), "08ffffffffffffffffff01", None),
        (typed("int32"), "088580808010", (INVALID, "f")),
        (typed("uint32"), "08ffffffff0f", None),
        (typed("uint32"), "08ffffffffffffffffff01", (INVALID, "f")),
        (typed("sint32"), "088080808010", (INVALID, "f")),
        (typed("bool"), "0802", (INVALID, "f")),
        (typed("map<int32, N>"), "0a06088580808010", (INVALID, "f")),
        (typed("int32"), "0880", (UNDECODABLE, "f")),
        (typed("int32"), "0801 00", (UNDECODABLE, "")),
        (typed("int32"), "0801 0c", (UNDECODABLE, "")),
        (typed("int32"), "0a0101", (UNDECODABLE, "f")),
        (typed("int32"), "0801 1001", (UNKNOWN, "")),
        (typed("int32"), "13 0801 14", (UNKNOWN, "")),
        (typed("N"), "0a02 1001", (UNKNOWN, "f")),
        (typed("N"), "0a05 0d00000000", (UNDECODABLE, "f.a")),
        (typed("map<string, N>"), "0a07 0a0161 12021001", (UNKNOWN, "f")),
        (typed(TIMESTAMP), "0a02 1801", (UNKNOWN, "f")),
        (typed(TIMESTAMP), "0a06 108580808010", (INVALID, "f")),
        (typed("repeated int32"), "0801 0a020102", None),
        (typed("repeated fixed32"), "0a03000000", (UNDECODABLE, "f")),
        (typed("string"), "0a01ff", (UNDECODABLE, "f")),
        (typed("bytes"), "0affffffff07", (UNDECODABLE, "f")),
        (p2("optional string f = 1;"), "0a01ff", (UNDECODABLE, "f")),
        (open_enum("A = 0;"), "0807", None),
        (closed_enum("A = 1;"), "", None),
        (closed_enum("A = 1;"), "0807", (UNKNOWN, "f")),
        (p2("required int32 f = 1;"), "", (INVALID, "f")),
        (GROUP, "0b 1001 0c", None),
        (GROUP, "0b 0c", (INVALID, "g.a")),
        (GROUP, "0b 1001", (UNDECODABLE, "g")),
        (EXTENDED, "5001", None),
        (EXTENDED, "5801", (UNKNOWN, "")),
        (edition("int32 f = 1 [features.field_presence = LEGACY_REQUIRED];"), "", (INVALID, "f")),
        (p3("int32 HasField = 1; int32 from = 2; int32 DESCRIPTOR = 3;"), "0801 1001", None),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_the_bytes_must_fit_the_schema_exactly(schema, body, expected):
    assert places(decoder_of(schema), bytes.fromhex("00" + body)) == ([expected] if expected else [])


@pytest.mark.parametrize(("depth", "expected"), [(100, []), (101, [("unchecked", "")])])
def test_nesting_is_limited_as_in_the_runtimes(depth, expected):
    decoder = decoder_of(edition("M m = 1 [features.message_encoding = DELIMITED]; bool b = 2;"))

    assert places(decoder, b"\0" + b"\x0b" * depth + b"\x0c" * depth) == expected


def test_unknown_fields_hide_no_other_fault():
    decoder = decoder_of(p3("bool a = 1; int32 b = 2;"))

    assert places(decoder, bytes.fromhex("00 1801 1200 0802")) == [(UNKNOWN, ""), (UNDECODABLE, "b"), (INVALID, "a")]


def each(*values):
    return [f"f {{{value}}}" for value in values]


def amounts(*pairs):
    return each(*(f'value: "{unscaled}" scale: {scale}' for unscaled, scale in pairs))


def texts(*values):
    return [f'f: "{value}"' for value in values]


def numbers(*values):
    return [f"f: {value}" for value in values]


def pattern(text):
    return validated("string", f"string: {{pattern: {json.dumps(text)}}}")


VALUES = [
    (typed(TIMESTAMP), each("", "seconds: 253402300799"), each("seconds: 1700000000000", "nanos: -1")),
    (typed(DURATION), each("seconds: -1 nanos: -1"), each("seconds: 1 nanos: -1", "seconds: 315576000001")),
    (
        p3("google.type.Date f = 1;"),
        each("year: 2024 month: 2 day: 29", "month: 2 day: 29", "year: 2024"),
        each("year: 2100 month: 2 day: 29", "year: 2024 day: 1", "month: 13", "year: -1"),
    ),
    (typed("google.type.TimeOfDay"), each("hours: 24", "seconds: 60"), each("hours: 24 nanos: 1", "minutes: 60")),
    (
        decimal(4, 2),
        amounts((r"\x27\x0f", 2), (r"\xd8\xf1", 2), (r"\x63", 0), (r"\x0a", 3), ("", 9)),
        amounts((r"\x27\x10", 2), (r"\x64", 0), (r"\x01", 3), (r"\x01", 2**31 - 1), (r"\x01", -(2**31))),
    ),
    (
        p3(f"google.type.Decimal f = 1 {meta(precision=4, scale=2)};").replace(
            "message", 'import "google/type/decimal.proto"; message'
        ),
        each(*(f'value: "{text}"' for text in ("", "-99.990", ".5", "1e1", "0e99"))),
        each(*(f'value: "{text}"' for text in ("100", "0.001", "1e2", "NaN", "1,5", "."))),
    ),
    (p3(f"int32 f = 1 {meta(**{'connect.type': 'int8'})};"), numbers(-128, 127), numbers(128)),
    (
        p3(f"string f = 1 {meta(**{'connect.name': 'io.debezium.time.ZonedTimestamp'})};"),
        texts("", "2024-02-29T10:00:00Z"),
        texts("2023-02-29T10:00:00Z"),
    ),
    (validated("int32", "int32: {gt: 0, lte: 5}"), numbers(1, 5), numbers(0, 6)),
    (validated("int32", "int32: {gt: 5, lt: 0}"), numbers(-1, 6), numbers(0, 5)),
    (validated("int32", "int32: {not_in: [1, 2]}"), numbers(0, 3), numbers(2)),
    (validated("int32", "int32: {gt: 5}, ignore: IGNORE_IF_ZERO_VALUE"), numbers(0, 6), numbers(5)),
    (validated("optional int32", "int32: {gt: 5}, ignore: IGNORE_IF_ZERO_VALUE"), [""], numbers(0)),
    (validated("int32", "required: true"), numbers(1), numbers(0)),
    (validated("optional int32", "required: true"), numbers(0), [""]),
    (validated("float", "float: {lte: 0.1}"), numbers(0.1), numbers(0.1001, "nan")),
    (validated("double", "double: {finite: true}"), numbers(1e308), numbers("inf", "nan")),
    (validated("google.protobuf.Int32Value", "int32: {gt: 0}"), ["", *each("value: 1")], each("")),
    (validated(TIMESTAMP, "timestamp: {gt: {seconds: 5}}"), ["", *each("seconds: 5 nanos: 1")], each("seconds: 5")),
    (validated("string", "string: {min_len: 1, max_len: 2}"), texts("éé"), texts("", "abc")),
    (validated("string", 'string: {max_bytes: 3, prefix: "a"}'), texts("aé"), texts("aéé", "b")),
    (pattern(r"^\d+$"), texts("12"), texts(r"12\n", "١٢")),
    (pattern(r"^a.\S$"), texts(r"a\r\v"), texts(r"a\nb", "ab ")),
    (pattern(r"^(?s:.)[[:alpha:]&]\Q.)\E$"), texts(r"\n&.)", "ab.)"), texts("a:.)", "abc)")),
    (pattern(r"^[\w-.]{,2}$"), texts("-{,2}", ".{,2}"), texts("a")),
    (validated("double", "required: true"), numbers("-0.0"), numbers(0)),
    (validated("string", 'string: {in: ["a", "b"]}'), texts("a"), texts("", "c")),
    (validated("string", "string: {email: true}"), texts("a.b+c@d"), texts("a", "a@b.", "A <a@b>")),
    (validated("string", "string: {hostname: true}"), texts("a-1.example."), texts("-a", "a.1", "a" * 64)),
    (validated("string", "string: {ipv4: true}"), texts("192.0.2.1"), texts("192.0.2.01", "::1")),
    (validated("string", "string: {ipv6: true}"), texts("2001:db8::1%en0"), texts("192.0.2.1", "::1%")),
    (validated("string", "string: {uri: true}"), texts("urn:a:b"), texts("/a", "a:b c")),
    (validated("string", "string: {uuid: true}"), texts("0" * 8 + "-000A" * 4 + "0" * 8), texts("", "0" * 32)),
    (validated("bytes", "bytes: {len: 2}"), texts("é"), texts("a")),
    (validated("E", "enum: {defined_only: true, not_in: [0]}") + COLOUR, numbers(1), numbers(0, 2)),
    (
        validated("repeated int32", "repeated: {min_items: 1, unique: true, items: {int32: {lt: 5}}}"),
        numbers([1, 2]),
        numbers([], [1, 1], [1, 5]),
    ),
    (
        validated("map<string, int32>", "map: {max_pairs: 1, keys: {string: {len: 1}}, values: {int32: {gt: 0}}}"),
        ["", *each('key: "a" value: 1')],
        [*each('key: "SECRET" value: 1', 'key: "a"'), 'f {key: "a" value: 1} f {key: "b" value: 1}'],
    ),
    (p3("int32 f = 1 [(validate.rules).int32 = {gt: 5, ignore_empty: true}];"), numbers(0, 6), numbers(5)),
]


@pytest.mark.parametrize(("schema", "valid", "invalid"), VALUES, ids=range(len(VALUES)))
def test_values_must_fit_their_logical_type_and_their_rules(schema, valid, invalid):
    decoder = decoder_of(schema)
    payloads = [written(schema, text) for text in (*valid, *invalid)]

    faults = decoder.faults_in_batch(payloads)

    assert list(faults) == list(range(len(valid), len(payloads)))
    assert {(fault.rule.id, fault.path) for of_record in faults.values() for fault in of_record} == {
        (f"record-{INVALID}", "f")
    }
    assert "SECRET" not in str(faults)
    assert not decoder.unchecked_parts
    assert all(isinstance(decoder.as_json(payload), dict) for payload in payloads)


def test_rules_on_several_fields():
    rule = 'option (buf.validate.message).oneof = {fields: ["c", "d"]};'
    choice = "oneof o { option (buf.validate.oneof).required = true; int32 a = 1; int32 b = 2; }"
    schema = p3(f"{rule} {choice} int32 c = 3 [(buf.validate.field).int32.gt = 5]; int32 d = 4;")
    decoder = decoder_of(schema)

    assert found(decoder, written(schema, "a: 0 d: 1")) == []
    assert [message for _, _, message in found(decoder, written(schema, "c: 6 d: 1"))] == [
        'The schema expects at most one of "c" and "d".',
        'The schema expects exactly one of "a" and "b".',
    ]


def test_an_ignored_field_is_not_validated_inside():
    inner = "message N { int32 a = 1 [(buf.validate.field).int32.gt = 0]; }"
    schema = p3("N f = 1 [(buf.validate.field).ignore = IGNORE_ALWAYS]; N g = 2;", inner)

    assert places(decoder_of(schema), written(schema, "f {} g {}")) == [(INVALID, "g.a")]


def test_rules_that_are_not_evaluated_are_named():
    schema = p3(
        f"""{TIMESTAMP} at = 1 [(buf.validate.field).timestamp.lt_now = true];
        string s = 2 [(buf.validate.field).string.pattern = "(?=a)"];
        option (buf.validate.message).cel = {{id: "x", expression: "this.s != ''"}};"""
    )

    [fault] = decoder_of(schema).unchecked_parts

    assert fault.rule.id == "record-partly-checked"
    assert fault.message.endswith("not evaluated: lt_now on M.at, pattern on M.s and cel on M.")


def test_a_descriptor_with_a_reference_is_read_like_text():
    descriptor = FileDescriptorProto(name="m.proto", syntax="proto3", dependency=["n.proto"])
    descriptor.message_type.add(name="M").field.add(name="n", number=1, label=1, type=11, type_name=".shop.N")
    text = base64.b64encode(descriptor.SerializeToString()).decode()

    decoder = decoder_of(text, {"n.proto": file("message N { bool a = 1; }")})

    assert places(decoder, bytes.fromhex("00 0a020802")) == [(INVALID, "n.a")]


def test_a_float_that_is_no_number_is_shown_and_is_no_amount():
    decoder, payload = decoder_of(typed("float")), bytes.fromhex("00 0d0100c0ff")

    assert (decoder.as_json(payload), decoder.numbers(payload)) == ({"f": "NaN"}, [])


def test_a_record_is_shown_and_its_amounts_are_listed():
    fields = f"""repeated N lines = 1; map<int32, double> by_shop = 2; {TIMESTAMP} at = 3; E e = 4; bool b = 5;
        confluent.type.Decimal total = 6; google.protobuf.Int64Value count = 7;"""
    schema = p3(fields, f"message N {{ int32 a = 1; }} {COLOUR}")
    text = r"""lines {a: 2} lines {a: 3} by_shop {key: 77 value: 1.5} at {seconds: 60} e: RED b: true
        total {value: "\x04\xd2" scale: 2} count {value: 9}"""
    decoder, payload = decoder_of(schema), written(schema, text)

    assert list(decoder.numbers(payload)) == [
        *(("lines.a", 2), ("lines.a", 3), ("by_shop", 1.5), ("total", 12.34), ("count", 9))
    ]
    assert decoder.as_json(payload) == {
        **{"lines": [{"a": 2}, {"a": 3}], "by_shop": {"77": 1.5}, "at": "1970-01-01T00:01:00Z"},
        **{"e": "RED", "b": True, "total": "12.34", "count": 9},
    }
    assert decoder.condition_input(payload).lines[1].a == 3


ONEOF = "oneof o { int32 a = 1; int32 b = 2; }"
REPLAYS = [
    (p3("int32 f = 1; int32 gone = 2;"), p3("int64 renamed = 1;"), "f: -1 gone: 2", None, ""),
    (typed("int64"), typed("int32"), "f: 5", "f: 4294967301", "fits int32"),
    (typed("int64"), typed("uint64"), "f: 5", "f: -5", "read as another"),
    (typed("google.protobuf.Int64Value"), typed("google.protobuf.UInt64Value"), "f {}", "f {value: -1}", "another"),
    (typed("int32"), typed("sint32"), "f: 0", "f: 7", "another type"),
    (typed(TIMESTAMP), typed(DURATION), "", "f {}", "another type"),
    (typed("bytes"), typed("string"), 'f: "a"', r'f: "\xff"', "not UTF-8"),
    (typed("repeated string"), typed("string"), 'f: "a"', 'f: ["a", "b"]', "is lost"),
    (typed("map<string, int64>"), typed("map<string, int32>"), "f {value: 1}", "f {value: 4294967301}", "fits int32"),
    (typed("map<string, int64>"), typed("map<string, string>"), "", 'f {key: "a"}', "another type"),
    (typed("int32"), p3("int32 f = 2;"), "", "f: 1", "number 2, so its value is lost"),
    (p3("int32 f = 1; int32 g = 2;"), p3("int32 g = 1;"), "", "f: 1", 'lands in "g"'),
    (p3("optional int32 a = 1; optional int32 f = 2;"), p3(ONEOF.replace("b", "f")), "f: 1", None, ""),
    (p3("optional int32 f = 1; optional int32 b = 2;"), p3(ONEOF.replace("a =", "f =")), "f: 1", "f: 1 b: 2", "lost"),
    (p3(ONEOF.replace("b", "f")), p3("oneof o { int32 a = 1; }"), "a: 1", "f: 1", "lacks this member"),
    (typed("int32"), p2("optional int32 f = 1 [default = 5];"), "f: 1", "", "default"),
    (p2("optional int32 f = 1;"), p2("required int32 f = 1;"), "f: 0", "", "required"),
    (open_enum("Z = 0; A = 1; B = 2;"), open_enum("Z = 0; C = 1; B = 3;"), "f: A", "f: B", "another number"),
    (closed_enum("A = 1; B = 2;"), closed_enum("A = 1;"), "f: A", "f: B", "closed enum"),
    (typed("int32"), validated("int32", "int32: {lt: 5}"), "f: 4", "f: 5", "maximum 4"),
    (decimal(4, 2), decimal(3, 1), *amounts((r"\x0a", 2), (r"\x0b", 2)), "decimal(3, 1)"),
    (p3(f"int32 f = 1 {meta(unit='g')};"), p3(f"int32 f = 1 {meta(unit='kg')};"), "", "f: 1", 'with unit "kg"'),
]


@pytest.mark.parametrize(("old", "new", "readable", "unreadable", "words"), REPLAYS, ids=range(len(REPLAYS)))
def test_replay_finds_only_the_records_that_are_lost_or_misread(old, new, readable, unreadable, words):
    assert replayed(old, new, written(old, readable)) == []
    if unreadable is not None:
        [(path, message)] = replayed(old, new, written(old, unreadable))
        assert path == "f"
        assert words in message


def test_replay_pairs_messages_by_name_and_not_by_position():
    reordered = file("message C { string c = 1; } message A { int32 a = 1; }")

    assert replayed(NESTED, reordered, bytes.fromhex("00 0801")) == []
    assert replayed(NESTED, reordered, bytes.fromhex("040000")) == [("", 'The proposed schema has no message "A.B".')]
