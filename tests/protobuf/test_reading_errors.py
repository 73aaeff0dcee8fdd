"""What is wrong with a Protobuf schema is said in a sentence with its position, and no text can do worse than that."""

import re

import pytest

from compatgate_rules import Schema, check
from compatgate_rules.errors import LimitError, SchemaError
from tests.protobuf.generated_files import REFERENCES, damaged, generated_file
from tests.protobuf.reading_oracle import read

PROTO3 = 'syntax = "proto3";\n'
EDITION = 'edition = "2023";\n'


def assert_refused_at_the_mark(marked, reason, references=None, *, strict):
    """`marked` has a ^ where the error must point."""
    lines = marked[: marked.index("^")].split("\n")
    position = f", at line {len(lines)}, column {len(lines[-1]) + 1}"

    with pytest.raises(SchemaError, match=f"{re.escape(reason)}.*{position}$") as raised:
        read(marked.replace("^", ""), references, strict=strict)

    assert raised.value.line == len(lines)


@pytest.mark.parametrize(
    ("marked", "reason"),
    [
        ('syntax = ^"proto4";', 'must be "proto2" or "proto3", not "proto4"'),
        ('syntax = ^"proto\u20283";', r'not "proto\u20283"'),
        ('edition = ^"2030";', 'must be "2023" or "2024"'),
        ('package a;\n^syntax = "proto3";', "must be the first statement"),
        ("package a;\r\n^package b;", "names its package twice"),
        ("message M {\n  int32 a = 1\n^}", 'expected ";" but found "}"'),
        ("message M {}\n^message N {\n  int32 a = 1;\n", 'ends before the "}"'),
        ("message M {\n  int32 a =^\n\n", "expected a field's number but the text ends"),
        ("message M {}\n  ^/* Open", "a comment is never closed"),
        ('import ^"a.proto;\n";', "not closed on its line"),
        (r'import ^"a\d";', r"invalid escape \d"),
        ("message M { int32 a = ^2147483648; }", "fits in 32 bits"),
        ("message M { int32 a = ^09; }", 'expected a number but found "09"'),
        ("option (a) = ^0x10000000000000000;", "does not fit in 64 bits"),
        ("message M { int32 gr^öße = 1; }", 'found "ö"'),
        ("message M { oneof o { ^repeated int32 a = 1; } }", 'oneof cannot be "repeated"'),
        ("message M { ^repeated map<int32, int32> a = 1; }", 'a map cannot be "repeated"'),
        ("message M { map<int32, map^<int32, int32>> a = 1; }", "values cannot be maps"),
        ("message M { int32 a = 1 [default = 1, ^default = 2]; }", '"default" twice'),
        ("^export message M {}", "needs edition 2024"),
        ("message M {\n  ^Strng a = 1;\n}", 'the type "Strng" is not defined (did you mean "string"?)'),
        ("message M {\n  ^map<int32, Gone> a = 1;\n}", 'the type "Gone" is not defined'),
        ('import "gone.proto"; message M { ^Gone a = 1; }', 'no reference supplies the import "gone.proto"'),
        ("enum E { A = 0; } service S { ^rpc Call(E) returns (E); }", "only a message can be"),
    ],
)
def test_not_even_a_stored_version_can_have_this(marked, reason):
    assert_refused_at_the_mark(marked, reason, REFERENCES, strict=False)


FAULTS = [
    (PROTO3 + "message M { int32 a = 1; ^int32 b = 1; }", 'the field "M.b" has the number 1, as "a" does'),
    (PROTO3 + "message M { reserved 1 to 3; ^int32 a = 2; }", "has the reserved number 2"),
    (PROTO3 + 'message M { reserved "a"; ^int32 a = 2; }', "has a reserved name"),
    (PROTO3 + "^message M { reserved 1 to 3, 3; }", "both 1 to 3 and 3, which overlap"),
    (PROTO3 + "message M { ^int32 a = 0; }", "not between 1 and 536870911"),
    (PROTO3 + "message M { ^int32 a = 19000; }", "keeps 19000 to 19999"),
    (PROTO3 + "message M { int32 a = 1; ^int32 a = 2; }", "the same name as another field"),
    (PROTO3 + "message M { ^int32 a-b = 1; }", "only letters, digits and _"),
    (PROTO3 + "^message 2fa {}", "no digit first"),
    (PROTO3 + "^package my-shop;", 'each part of the package "my-shop"'),
    (PROTO3 + "message M { ^oneof o {} }", 'the oneof "M.o" has no fields'),
    (PROTO3 + "message M { int32 a_b = 1; ^int32 aB = 2; }", 'is called "aB" in JSON, as "a_b" is'),
    (PROTO3 + "message M { ^int32 a = 1 [default = 1]; }", "a default, which proto3 does not allow"),
    (PROTO3 + "message M { ^required int32 a = 1; }", "which proto3 does not allow"),
    (PROTO3 + "message M { ^map<float, int32> a = 1; }", "keys must be integers, booleans or strings"),
    (PROTO3 + "message M { ^int32 a = 1 [deprecatd = true]; }", 'did you mean "deprecated"?'),
    (PROTO3 + "enum E { ^A = 1; }", "must have the number 0"),
    (PROTO3 + "enum E { A = 0; ^B = 0; }", "allow_alias"),
    (PROTO3 + "enum E { A = 0; } enum F { ^A = 0; }", "share the scope"),
    (PROTO3 + "^option features.enum_type = OPEN;", "need an edition"),
    (
        PROTO3 + 'import "open.proto"; message M { ^a.Hidden h = 1; }',
        'defined in "hidden.proto", which needs a plain import',
    ),
    (PROTO3 + 'import "open.proto"; message M { ^a.b.Closed c = 1; }', "closed enum"),
    (PROTO3 + 'import "open.proto"; message M { message a {} ^a.Far f = 1; }', 'so write ".a.Far"'),
    (PROTO3 + 'package a; import "open.proto"; ^message Far {}', '"open.proto" defines too'),
    (PROTO3 + 'import "new.proto"; message M { ^Top.In a = 1; }', "does not export"),
    (PROTO3 + "message M { ^a.Far f = 1; }", 'defined in "open.proto", which needs a plain import'),
    (PROTO3 + '^import option "new.proto";', "needs edition 2024"),
    ("message M { ^int32 a = 1; }", "a file is proto2 unless"),
    ("message M { ^optional uint32 a = 1 [default = -1]; }", "not a valid uint32"),
    (EDITION + "^option features.field_presense = IMPLICIT;", 'did you mean "field_presence"?'),
    (EDITION + "^message M { option features.field_presence = IMPLICIT; }", "cannot have the feature"),
]


@pytest.mark.parametrize(("marked", "reason"), FAULTS)
def test_only_a_stored_version_can_have_this(marked, reason):
    assert_refused_at_the_mark(marked, reason, REFERENCES, strict=True)

    text = marked.replace("^", "")
    assert read(text, REFERENCES, strict=False).file


def test_a_reference_is_a_stored_version():
    references = {"stored.proto": PROTO3 + "message M { int32 a-b = 0; oneof o {} }"}

    assert list(read('import "stored.proto";', references).imports) == ["stored.proto"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "it is empty"),
        ("// A comment.\n", "has only comments"),
        ("syntax", "not .proto text, so it was read as a desc"),
    ],
)
def test_a_text_without_a_statement_is_refused(text, reason):
    with pytest.raises(SchemaError, match=reason):
        read(text)


def test_a_fault_of_the_latest_version_only_warns_wherever_it_has_moved():
    old = Schema(PROTO3 + "message M { int32 a-b = 1; }", "PROTOBUF")
    new = PROTO3 + "message M {\n  int32 c = 2;\n  int32 a-b = 1;\n}"

    inherited = check(Schema(new, "PROTOBUF"), [old])

    assert "fault-inherited" in [finding.rule for finding in inherited.findings]
    with pytest.raises(SchemaError, match=r'"M\.c-d" may hold only'):
        check(Schema(new.replace("c = 2", "c-d = 2"), "PROTOBUF"), [old])


@pytest.mark.parametrize("broken", ["\nmessage {", "\nmessage A { optional Gone g = 1; }"])
def test_an_error_in_a_reference_names_it_and_its_line(broken):
    with pytest.raises(SchemaError, match=r'^the reference "b\.proto" is unreadable: .*, at line 2,') as raised:
        read('import "a.proto";', {"a.proto": 'import "b.proto";', "b.proto": broken})

    assert (raised.value.line, raised.value.line_in_reference) == (None, ("b.proto", 2))


def test_references_that_import_each_other_are_refused_in_a_new_schema_only():
    references = {
        "a": 'import "b"; message A { optional B b = 1; }',
        "b": 'import "a"; message B { optional A a = 1; }',
    }

    with pytest.raises(SchemaError, match='a cycle: "b" imports "a"'):
        read('import "a";', references)
    assert read('import "a";', references, strict=False).imports["b"].messages[0].fields[0].target.name == "A"


def nested(opening, depth):
    return opening * depth + "}" * depth


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (nested("message M {", 201), "more than 200 levels deep"),
        ("message M {" + nested("optional group G = 1 {", 5000) + "}", "more than 200 levels deep"),
        ("option (a) = " + "{ a " * 5000, "option is nested more than 100"),
        ("option (a)" + ".a" * 5000 + " = 1;", "option is nested more than 100"),
        ("package a" + ".a" * 5000 + ";", "more than 101 parts"),
        (f"message M {{ optional int32 {'a' * 5000} = 1; }}", "longer than 2000 characters"),
        (nested(f"message {'M' * 100} {{", 30), "longer than 2000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_limits_hold_for_stored_versions_too(text, reason):
    with pytest.raises(LimitError, match=reason):
        read(text, strict=False)


def test_the_fields_of_references_count_and_those_of_built_in_files_do_not():
    text = PROTO3 + 'import "a"; import "confluent/meta.proto"; message M { int32 a = 1; int32 b = 2; }'
    references = {"a": PROTO3 + "message A { int32 a = 1; }"}

    assert len(read(text, references, max_fields=3).imports) == 3
    with pytest.raises(LimitError, match="more than 2 fields"):
        read(text, references, max_fields=2)


def test_deep_nesting_and_long_chains_of_imports_need_no_recursion():
    chain = {str(number): f'import public "{number + 1}";' for number in range(1500)} | {"1500": "message Last {}"}

    assert len(list(read(nested("message M {", 990), max_depth=1000).file.types())) == 990
    assert len(read('import "0"; message M { optional Last a = 1; }', chain).imports) == 1501


@pytest.mark.parametrize("seeds", [range(400), pytest.param(range(400, 4000), marks=pytest.mark.integration)])
def test_damaged_text_is_read_or_refused_in_printable_words(seeds):
    errors = []
    for seed in seeds:
        text = damaged(generated_file(seed), seed)
        try:
            read(text, REFERENCES, strict=seed % 2 == 0)
        except SchemaError as error:
            errors.append(error)

    assert 0 < len(errors) < len(seeds)
    assert [error for error in errors if not (error.line and str(error).isprintable() and len(str(error)) < 500)] == []
