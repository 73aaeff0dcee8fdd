"""Which texts are one schema, what `normalize` stores, and inline tags."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from compatgate_rules.errors import SchemaError
from compatgate_rules.fingerprint import fingerprint
from compatgate_rules.formats.tags import TagEdit
from tests.protobuf.descriptor_oracle import PROTOBUF, said_by, schema
from tests.protobuf.descriptor_samples import OPTION_FILES, SAMPLES
from tests.protobuf.reading_oracle import read


def proto2(body):
    return f'syntax = "proto2"; package shop; message M {{ {body} }}'


def proto3(body):
    return f'syntax = "proto3"; package shop; message M {{ {body} }}'


def field_with(options):
    return proto3(f"float a = 1 [{options}];")


SAME = {
    "comments": (proto3("int32 a = 1;"), proto3("/* Grams. */ int32   a=1 ;")),
    "qualified name": (proto3("M a = 1;"), proto3(".shop.M a = 1;")),
    "usual JSON name": (proto3("int32 a_b = 1;"), proto3('int32 a_b = 1 [json_name = "aB"];')),
    "map as entry": (
        proto2("map<string, M> a = 1; message N {}"),
        proto2(
            "repeated AEntry a = 1; message N {} message AEntry { option map_entry = true;"
            " optional string key = 1; optional .shop.M value = 2; }"
        ),
    ),
    "oneof last": (proto3("oneof o { M a = 1; } M b = 2;"), proto3("M b = 2; oneof o { M a = 1; }")),
    "reserved split": (proto3('reserved 1 to 3; reserved "a", "b";'), proto3('reserved "b", "a"; reserved 3, 1, 2;')),
    "no syntax": (proto2(""), "package shop; message M {}"),
    "built-in import": (
        proto3("google.protobuf.Timestamp a = 1;"),
        proto3("google.protobuf.Timestamp a = 1;") + 'import "google/protobuf/timestamp.proto";',
    ),
    "default in hex": (
        proto2("optional int32 a = 1 [default = 16];"),
        proto2("optional int32 a = 1 [default = 0x10];"),
    ),
    "option by path": (
        field_with("(buf.validate.field).float.gt = 1, (buf.validate.field).float.lt = 2.5, deprecated = true"),
        field_with("deprecated = true, (buf.validate.field) = { float { lt: 25e-1 gt: 1.0 } }"),
    ),
    "params reordered": (
        field_with('(confluent.field_meta) = { params: [{ key: "a", value: "1" }, { key: "b", value: "2" }] }'),
        field_with('(confluent.field_meta) = { params { value: "2" key: "b" } params { key: "a" value: "1" } }'),
    ),
}
REORDERED = {
    "fields": (proto3("M a = 1; M b = 2;"), proto3("M b = 2; M a = 1;")),
    "enum values": (proto3("enum E { Z = 0; A = 1; B = 2; }"), proto3("enum E { Z = 0; B = 2; A = 1; }")),
}
DIFFERENT = {
    "number": (proto3("M a = 1;"), proto3("M a = 2;")),
    "name": (proto3("M a = 1;"), proto3("M b = 1;")),
    "encoding": (proto3("int32 a = 1;"), proto3("sint32 a = 1;")),
    "presence": (proto3("int32 a = 1;"), proto3("optional int32 a = 1;")),
    "required": (proto2("required M a = 1;"), proto2("optional M a = 1;")),
    "syntax": (proto2("repeated string a = 1;"), proto3("repeated string a = 1;")),
    "oneof": (proto3("oneof o { M a = 1; M b = 2; }"), proto3("oneof o { M a = 1; } M b = 2;")),
    "group": (proto2("optional group G = 1 {}"), proto2("optional G g = 1; message G {}")),
    "order of messages": (proto3("message A {} message B {}"), proto3("message B {} message A {}")),
    "enum's default": (proto2("enum E { A = 1; B = 2; }"), proto2("enum E { B = 2; A = 1; }")),
    "first alias": (proto2("enum E { A = 1; B = 1; }"), proto2("enum E { B = 1; A = 1; }")),
    "space in a default": (
        proto2('optional string a = 1 [default = "a b"];'),
        proto2('optional string a = 1 [default = "ab"];'),
    ),
    "reservation": (proto3("reserved 1, 3;"), proto3("reserved 1 to 3;")),
    "map or list": (
        proto3("map<bool, M> a = 1;"),
        proto3("repeated AEntry a = 1; message AEntry { bool key = 1; M value = 2; }"),
    ),
    "rule": (field_with("(buf.validate.field).float.gt = 1"), field_with("(buf.validate.field).float.gt = 2")),
    "rule dropped": (field_with("(buf.validate.field).float.gt = 0"), proto3("float a = 1;")),
    "undeclared option": (field_with("(unit) = GRAMS"), field_with('(unit) = "GRAMS"')),
    "tag": (field_with('(confluent.field_meta).tags = "PII"'), proto3("float a = 1;")),
}


@pytest.mark.parametrize("name", [*SAME, *REORDERED, *DIFFERENT])
def test_only_the_meaning_counts(name):
    one, other = map(schema, (SAME | REORDERED | DIFFERENT)[name])

    assert (PROTOBUF.canonical_text(one) == PROTOBUF.canonical_text(other)) == (name not in DIFFERENT)
    assert (PROTOBUF.lookup_text(one) == PROTOBUF.lookup_text(other)) == (name in SAME)
    assert PROTOBUF.registry_key(one) != PROTOBUF.registry_key(other)


def test_references_count_as_far_as_a_record_can_hold_their_types():
    def with_reference(used="int32 b = 1;", unused="", extension=""):
        references = {
            "a.proto": f'import "b.proto"; message A {{ optional B b = 1; }} message Unused {{ {unused} }} {extension}',
            "b.proto": f"message B {{ optional {used} extensions 9; }}",
        }
        return fingerprint(schema('import "a.proto"; message M { optional A a = 1; }', references))

    assert with_reference() == with_reference(unused="optional int32 c = 1;")
    assert with_reference() != with_reference(used="int64 b = 1;")
    assert with_reference() != with_reference(extension="extend B { optional int32 e = 9; }")


def test_a_registry_surely_takes_only_another_layout_for_the_same_schema():
    def key(body):
        return PROTOBUF.registry_key(schema(proto3(body)))

    assert key("int32 a = 1; // Grams.\n") == key("\r\n\tint32 a=1;   // Grams.\r\n")
    assert key("// Grams.\nint32 a = 1;\n") != key("// Grams. int32 a = 1;\n")
    assert len({key("M a = 1;"), key("M  a = 1;"), key("M a = 2;")}) == 2


@pytest.mark.parametrize(
    ("written", "stored", "warning"),
    [
        ("oneof o { M c = 4; M a = 1; } optional M d = 3; optional M b = 2;",
         "optional M b = 2; optional M d = 3; oneof o { M a = 1; M c = 4; }", None),
        ("map<bool, M> a = 1; message N {}", "message N {} map<bool, M> a = 1;", None),
        ("enum E { B = 2; A = 1; }", "enum E { A = 1; B = 2; }", 'puts "A" first in the enum "E"'),
        ("enum E { B = 1; A = 1; }", "enum E { A = 1; B = 1; }", 'the alias "A" before "B"'),
        ("optional double a = 1 [default = 0.0126];", "optional double a = 1 [default = 0.013];", "0.0126 to 0.013"),
        ("optional M a = 1 [(b).c = 1e-9];", "optional M a = 1 [(b).c = 0.0];", 'in an option of "a"'),
    ],
)  # fmt: skip
def test_normalizing_sorts_and_rounds(written, stored, warning):
    text, warnings = PROTOBUF.normalize(schema(proto2(written)))

    assert said_by(read(text, strict=False).file) == said_by(read(proto2(stored), strict=False).file)
    assert [warning in found.message for found in warnings] == ([True] if warning else [])
    assert PROTOBUF.normalize(schema(text)) == (text, ())


def test_what_confluent_stores_is_the_schema_that_was_sent():
    """The file holds what Confluent Schema Registry 8.3.1 stored for the samples, sent as text and as descriptors."""
    rows = list(map(json.loads, Path(__file__).with_name("stored_by_confluent.jsonl").read_text().splitlines()))
    for row in rows:
        sent, stored = schema(SAMPLES[row["sample"]]), schema(row["stored"])
        expected = schema(PROTOBUF.normalize(sent).text) if row["normalize"] else sent

        assert PROTOBUF.lookup_text(stored) == PROTOBUF.lookup_text(expected), row
        assert PROTOBUF.canonical_text(stored) == PROTOBUF.canonical_text(expected), row
    assert len(rows) == 12


def test_normalizing_keeps_comments_and_a_text_that_is_in_order():
    in_order = proto3("M a = 1;   M b = 2;")

    assert PROTOBUF.normalize(schema(in_order)).text == in_order
    assert "// Grams.\n  M b = 2;" in PROTOBUF.normalize(schema(proto3("M b = 2; // Grams.\nM a = 1;"))).text


def tagged(tags):
    return f"[(confluent.field_meta) = {{ doc: 'A.' tags: {tags} }}]"


def assert_same(text, expected):
    assert PROTOBUF.canonical_text(schema(text)) == PROTOBUF.canonical_text(schema(expected))


def test_tags_are_added_and_removed_by_path():
    text = proto3(f"M a = 1 {tagged(['PII', 'EU'])}; message N {{ oneof o {{ M b = 1; M c = 2; }} }}")
    edits = [
        TagEdit("M.a", ["EU", "NEW"], removes=False),
        TagEdit("M.a", ["PII"], removes=True),
        TagEdit(".M.N", ["N"], removes=False),
        TagEdit("M.N.o.b", ["B"], removes=False),
        TagEdit("M.N.c", ["C"], removes=False),
        TagEdit("M.N.c", ["C"], removes=True),
    ]
    nested = (
        "option (confluent.message_meta).tags = 'N'; oneof o { M b = 1 [(confluent.field_meta).tags = 'B']; M c = 2; }"
    )

    assert_same(
        PROTOBUF.with_tag_edits(text, edits), proto3(f"M a = 1 {tagged(['EU', 'NEW'])}; message N {{ {nested} }}")
    )
    assert PROTOBUF.with_tag_edits(text, [TagEdit("M.z", ["PII"], removes=False)]) == text


def test_tags_are_copied_from_the_previous_version():
    previous = proto3(f"M a = 1 {tagged(['PII'])};")

    copied = PROTOBUF.with_tags_of(proto3(f"M a = 1 {tagged(['EU'])}; M b = 2;"), previous)

    assert_same(copied, proto3(f"M a = 1 {tagged(['EU', 'PII'])}; M b = 2;"))
    assert PROTOBUF.with_tags_of(previous, previous) == previous
    with pytest.raises(SchemaError, match=r'has tags on "M\.a"'):
        PROTOBUF.with_tags_of(proto3("M b = 2;"), previous)


STORED_FINGERPRINTS = {
    "standard": "cdf6a9eff7984d57 a19fd03119a7902a",
    "meta": "9f4fcd97c5c11b19 9f4fcd97c5c11b19",
    "validated": "178b7a463fb753fb 178b7a463fb753fb",
    "custom": "10f8081797f50f7c 10f8081797f50f7c",
    "edition": "1c31cff62e8c6c5f 3b79b68feca77b3e",
    "groups": "7a62a84666dfaeb6 7a62a84666dfaeb6",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_what_is_stored_never_changes(name):
    sample = schema(SAMPLES[name], OPTION_FILES)
    hashes = [
        sha256(text.encode()).hexdigest()[:16]
        for text in (PROTOBUF.canonical_text(sample), PROTOBUF.lookup_text(sample))
    ]

    assert " ".join(hashes) == STORED_FINGERPRINTS[name]
