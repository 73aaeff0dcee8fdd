"""What the reader makes of texts that protoc cannot judge, such as those that Confluent's registry stores."""

import math
import re
import subprocess
import sys

import pytest

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading import parser, shared_references
from compatgate_rules.formats.protobuf.reading.definitions import EnumConstant
from compatgate_rules.formats.protobuf.reading.source import looks_like_protobuf
from tests.protobuf.compiler import compile_files, encoded
from tests.protobuf.generated_files import damaged, generated_file
from tests.protobuf.reading_oracle import our_facts, read

PROTO3 = 'syntax = "proto3";\n'


def first_field(text, references=None, **settings):
    return read(text, references, **settings).file.messages[0].fields[0]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("(a).b = 1, (a).c.d = -2.5, (.a).e = X", {"(a)": {"b": 1, "c": {"d": -2.5}, "e": "X"}}),
        ("(a) = 1, (a) = 0x10, (a) = [010]", {"(a)": [1, 16, 8]}),
        ("(a) = { b: [1, 2,] b: 3; c: [] d: [4] }", {"(a)": {"b": [1, 2, 3], "d": 4}}),
        (
            "(a) = { b { c: True } b: < c: false >, d [{}, {}] }",
            {"(a)": {"b": [{"c": True}, {"c": False}], "d": [{}, {}]}},
        ),
        (
            "(a) = { [x.y]: 1.5f [types.example/x.Z] { n: -Infinity } }",
            {"(a)": {"(x.y)": 1.5, "[types.example/x.Z]": {"n": -math.inf}}},
        ),
        (r"""(a) = "\303" '\251', (b) = "\xff" """, {"(a)": "é", "(b)": b"\xff"}),
        ("(a) = 18446744073709551615, (b) = 18446744073709551616", {"(a)": 2**64 - 1, "(b)": 2.0**64}),
        ("option_of_a_later_protoc = true", {"option_of_a_later_protoc": True}),
    ],
)
def test_options_are_plain_values_and_need_no_import(written, expected):
    options = first_field(f"{PROTO3}message M {{ int32 a = 1 [{written}]; }}").options

    assert repr(options) == repr(expected)


def test_a_word_is_told_from_a_string_and_an_enums_default_from_a_keyword():
    field = first_field('message M { optional E a = 1 [(x) = A, (y) = "A", default = true]; enum E { true = 1; } }')

    assert [type(value) for value in (*field.options.values(), field.default)] == [EnumConstant, str, EnumConstant]


def test_a_comment_loses_its_markers_and_keeps_its_lines():
    text = PROTO3 + "// A licence.\n\n/**\n * An order.\n *   Indented.\n */\n"
    text += "message M {\n  /// One.\n  int32 a = 1; // Two.\n}"

    file = read(text).file

    assert [definition.comment for definition in file.definitions()] == ["An order.\n  Indented.", "One.\nTwo."]
    assert file.has_comments
    assert not read(f'{PROTO3}option go_package = "http://a/*";').file.has_comments


def test_a_byte_order_mark_is_skipped():
    assert read("\ufeff// An order.\nmessage M {}").file.messages[0].comment == "An order."


def test_a_map_as_confluent_stores_it_is_a_map():
    entry = "message TagsEntry { option map_entry = true; string key = 1; int32 value = 2; }"

    stored = read(f"{PROTO3}message M {{ repeated .M.TagsEntry tags = 1; {entry} }}")

    assert our_facts(stored.file) == our_facts(read(f"{PROTO3}message M {{ map<string, int32> tags = 1; }}").file)


def test_an_edition_as_confluent_stores_it_is_an_edition():
    stored = """option features = { field_presence: IMPLICIT };
        message M { optional int32 a = 1 [json_name = "a"]; repeated int32 list = 3;
        optional .M m = 2 [features = { message_encoding: DELIMITED }]; }"""

    assert our_facts(read(stored).file) == our_facts(read('edition = "2023";' + stored.replace("optional", "")).file)
    assert not first_field(stored).has_presence
    assert read("option features = {\n};").file.syntax == "editions"
    assert read("message M { optional string features = 1; }").file.syntax == "proto2"


def test_a_stored_enum_without_a_syntax_is_open_if_a_field_needs_that():
    stored = {"e.proto": "enum E { ZERO = 0; }"}
    user = 'import "e.proto"; message M { optional E e = 1; }'

    assert first_field(PROTO3 + user, stored).target.is_open
    assert not first_field(user, stored).target.is_open
    with pytest.raises(SchemaError, match="cannot use the closed enum"):
        read(PROTO3 + user, {"e.proto": 'syntax = "proto2";' + stored["e.proto"]})


def test_a_default_of_bytes_may_lack_its_quotes_as_confluent_writes_it():
    assert first_field("message M { optional bytes a = 1 [default = 007]; }").default == "007"


def test_fields_with_the_same_options_do_not_share_them():
    text = PROTO3 + "message M { int32 a = 1 [(x) = { list: [{ n: 1 }, { n: 2 }] }]; }"

    first_field(text).options["(x)"]["list"][0]["n"] = 3

    assert first_field(text).options == {"(x)": {"list": [{"n": 1}, {"n": 2}]}}


def test_imports_may_be_repeated_or_missing_and_unimported_references_are_not_read():
    text = f'{PROTO3}import "a.proto"; import "a.proto"; import "gone.proto"; message M {{ A a = 1; }}'

    assert list(read(text, {"a.proto": "message A {}", "other.proto": "not a schema"}).imports) == ["a.proto"]


@pytest.mark.parametrize(
    ("imports", "type_name", "paths"),
    [
        ("", "google.type.Interval", ["google/protobuf/timestamp.proto", "google/type/interval.proto"]),
        (
            "",
            ".google.protobuf.Field.Kind",
            [f"google/protobuf/{name}.proto" for name in ("any", "source_context", "type")],
        ),
        ("", "confluent.type.Decimal", ["confluent/type/decimal.proto"]),
        (
            'import "confluent/types/decimal.proto";',
            "confluent.type.Decimal",
            ["confluent/type/decimal.proto", "confluent/types/decimal.proto"],
        ),
    ],
)
def test_a_built_in_type_needs_no_reference_and_no_import(imports, type_name, paths):
    linked = read(f"{PROTO3}{imports} message M {{ {type_name} a = 1; }}")

    assert linked.file.messages[0].fields[0].target.full_name == type_name.lstrip(".")
    assert list(linked.imports) == paths


def test_a_file_follows_a_built_in_file_that_it_uses_without_an_import():
    references = {"a.proto": "message A { optional google.protobuf.Empty e = 1; }"}

    linked = read('import "a.proto"; import "google/protobuf/empty.proto";', references)

    assert list(linked.imports) == ["google/protobuf/empty.proto", "a.proto"]


def test_a_reference_replaces_a_built_in_file_for_its_own_schema_only():
    text = f'{PROTO3}import "google/type/interval.proto"; message M {{ google.type.Interval a = 1; }}'
    own = {
        "google/protobuf/timestamp.proto": f"{PROTO3}package google.protobuf; message Timestamp {{ string iso = 1; }}"
    }

    starts = [first_field(text, references).target.fields[0].target for references in ({}, own, {})]

    assert [start.fields[0].name for start in starts] == ["seconds", "iso", "seconds"]


def test_a_reference_is_shared_between_schemas_only_while_all_that_it_imports_is_the_same():
    text = PROTO3 + 'import "outer.proto"; message M { Outer a = 1; }'
    outer = {"outer.proto": PROTO3 + 'import "inner.proto"; import "more.proto"; message Outer { Inner a = 1; }'}
    narrow, wide = ({"inner.proto": PROTO3 + f"message Inner {{ int{bits} a = 1; }}"} for bits in (32, 64))

    first, second, third = (first_field(text, outer | inner).target for inner in (narrow, narrow, wide))

    assert first is second
    assert [message.fields[0].target.fields[0].type_name for message in (first, third)] == ["int32", "int64"]
    assert "more.proto" in read(text, outer | wide | {"more.proto": PROTO3}).imports
    with pytest.raises(SchemaError, match="no reference supplies"):
        read(text, outer)


def test_a_shared_reference_uses_the_same_copy_of_a_file_as_its_schema():
    references = {"in": PROTO3 + "message In {}", "out": PROTO3 + 'import "in"; message Out { In a = 1; }'}
    read('import "out";', references, max_depth=7)
    shared_references._CACHE.pop(("in", references["in"], 7))

    imports = read('import "in"; import "out";', references, max_depth=7).imports

    assert imports["out"].messages[0].fields[0].target is imports["in"].messages[0]


def test_extensions_are_gathered_from_every_file():
    references = {"a.proto": "message A { extensions 1 to 9; } extend A { optional int32 theirs = 1; }"}

    linked = read('import "a.proto"; message M { extend A { optional int32 ours = 2; } }', references)

    assert {message.name: [field.name for field in fields] for message, fields in linked.extensions.items()} == {
        "A": ["theirs", "ours"]
    }


def test_an_option_import_supplies_options_and_no_types():
    references = {"a.proto": "message A {}"}

    assert read('edition = "2024"; import option "a.proto";', references).file.imports[0].modifier == "option"
    with pytest.raises(SchemaError, match=r'"a\.proto", which needs a plain import'):
        read('edition = "2024"; import option "a.proto"; message M { A a = 1; }', references)


def test_a_descriptor_is_linked_like_its_text_and_may_be_a_reference():
    texts = {
        "a.proto": f"{PROTO3}message A {{ repeated int32 n = 1; }}",
        "main.proto": f'{PROTO3}import "a.proto"; message M {{ A a = 1; }}',
    }
    imported, main = map(encoded, compile_files(texts, "main.proto", comments=True))

    linked = read(main, {"a.proto": imported})

    assert our_facts(linked.file) == our_facts(read(texts["main.proto"], texts).file)
    assert linked.imports["a.proto"].messages[0].fields[0].is_packed
    assert looks_like_protobuf(main)


@pytest.mark.parametrize(
    "text", ['// Hi.\nsyntax = "proto3";', "\ufeffmessage M { broken", "package a.b;", "import public 'a';"]
)
def test_a_proto_file_is_recognised(text):
    assert looks_like_protobuf(text)


@pytest.mark.parametrize("text", ["", "string", "message", "type: record", '{"type": "int"}', "// Hi.", "import os"])
def test_other_text_is_not_recognised(text):
    assert not looks_like_protobuf(text)


def outcome(text):
    try:
        return repr(parser.parse_text(text, 200))
    except SchemaError as error:
        return str(error)


def test_plain_fields_are_read_as_the_general_parser_reads_them(monkeypatch):
    lines = [
        "optional optional a = 1;",
        "message a = 1;",
        "group G = 1;",
        "option a = 1;",
        "reserved a = 1;",
        "map a = 1;",
    ]
    lines += [
        "a.b-c d = 1;",
        "int32 a = 01;",
        "int32 a = 9999999999;",
        "oneof o { repeated int32 a = 1; }",
        "enum.A a = 1;",
    ]
    lines += ["optional .A a = 1;", 'int32 a_b = 1 [json_name = "aB"];', 'int32 a_b = 1 [json_name = "a_b"];']
    lines += ["int32 a = 1 [a = 1] [b = 2];", 'int32 a = 1 [(a) = { b: "];"; c: 1 }];', "int32 a = 1 [a = /* ]; */ 1];"]
    lines += ["float a = 1 [default = 1];", "int32 a = 1 [default = 1];", "E a = 1 [default = inf];", "int32 a = 1 [];"]
    texts = [f"message M {{ int32 first = 5; {line} // A comment.\n}}" for line in lines]
    texts += [text for seed in range(150) for text in (generated_file(seed), damaged(generated_file(seed), seed))]
    quickly = list(map(outcome, texts))
    assert sum(bool(parser._PLAIN_FIELD.search(text)) for text in texts) > 150

    monkeypatch.setattr(parser, "_PLAIN_FIELD", re.compile("(?!)"))

    assert list(map(outcome, texts)) == quickly


def test_reading_text_does_not_import_the_protobuf_library():
    program = """
import sys
from compatgate_rules import Schema, check
text = '''syntax = "proto3"; import "confluent/meta.proto";
message M { google.type.Date a = 1 [(confluent.field_meta).doc = "A day.", (other) = 1]; }'''
check(Schema(text, "PROTOBUF"))
print([name for name in sys.modules if name.startswith("google.protobuf")])
"""

    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"
