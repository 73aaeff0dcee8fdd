"""The edits that a repair makes to a `.proto` file. Each result is compared as text, and protoc compiles it."""

import pytest

from compatgate_rules import Policy, Schema
from tests.protobuf.gate_schemas import descriptor
from tests.protobuf.repairing import assert_compiles, judge

PROTO2, PROTO3, EDITION = 'syntax = "proto2";\n', 'syntax = "proto3";\n', 'edition = "2023";\n'
META = 'import "confluent/meta.proto";\n'
VALIDATE = 'import "buf/validate/validate.proto";\n'
UNTIL = '{key: "x-deprecated.remove_after", value: "2027-04-30"}'
DECLARING = Policy.from_yaml("defaults: {declare: always}")


def message(body, header=PROTO3):
    return f"{header}message M {{ {body} }}\n"


def enum(values):
    return f"{PROTO3}message M {{ E e = 1; }}\nenum E {{ {values} }}\n"


@pytest.fixture
def repaired():
    def repair(*versions, level="BACKWARD_TRANSITIVE", **options):
        *history, new = versions
        result = judge(new, history, level, **options).repair
        assert result.schema, result.reason
        again = judge(result.schema, history, level, **options)
        assert (again.admitted, again.repair) == (True, None)
        assert_compiles(result.schema)
        return result.schema

    return repair


# Each row has the stored versions, the author's version and the repaired one.
NUMBERS = {
    "removed": ["int32 a = 1; int32 b = 2;", "int32 a = 1;", 'int32 a = 1; reserved 2; reserved "b";'],
    "changed": ["int32 a = 1;", "int32 a = 0x2; reserved 1;", "int32 a = 1;"],
    "changed within a reserved range": [
        "int32 a = 3;",
        "int32 a = 9; reserved 2 to 5;",
        "int32 a = 3; reserved 2, 4 to 5;",
    ],
    "swapped": ["int32 a = 1; int32 b = 2;", "int32 a = 2; int32 b = 1;", "int32 a = 1; int32 b = 2;"],
    "pushed down by a new field": ["int32 a = 1;", "bool n = 1; int32 a = 2;", "bool n = 3; int32 a = 1;"],
    "closed up after a removal": [
        "int32 a = 1; bool b = 2;",
        "bool b = 1;",
        'bool b = 2; reserved 1; reserved "a";',
    ],
    "taken at once for another type": ["int32 a = 1;", "string n = 1;", 'string n = 2; reserved 1; reserved "a";'],
    "reused, beside a number that only an old version had": [
        "int32 a = 1; int32 b = 2; int32 c = 3; reserved 4;",
        "int32 a = 1;",
        "int32 a = 1; int32 n = 2;",
        'int32 a = 1; int32 n = 5; reserved 2; reserved "b";',
    ],
    "reservation dropped": [
        'reserved 2, 9 to max; reserved "b";',
        "bool a = 1;",
        'bool a = 1; reserved 2, 9 to max; reserved "b";',
    ],
    "reserved number taken": [
        "bool a = 1; reserved 2;",
        "bool a = 1; bool n = 2;",
        "bool a = 1; bool n = 3; reserved 2;",
    ],
    "next to the numbers that Protobuf keeps": [
        "bool a = 18999;",
        "int32 n = 18999; bool a = 1;",
        "int32 n = 20000; bool a = 18999;",
    ],
    "two fields into one oneof": [
        "optional bool a = 1; optional bool b = 2;",
        "oneof o { bool a = 1; bool b = 2; }",
        "optional bool a = 1; oneof o { bool b = 2; }",
    ],
}
VALUES = {
    "removed": ["Z = 0; A = -1;", "Z = 0;", 'Z = 0; reserved -1; reserved "A";'],
    "changed": ["Z = 0; A = 1;", "Z = 0; N = 1; A = 2;", "Z = 0; N = 3; A = 1;"],
    "zero pushed down": ["A = 0;", "Z = 0; A = 1;", "A = 0; Z = 2;"],
    "reused": ["Z = 0; A = 1;", "Z = 0;", "Z = 0; N = 1;", 'Z = 0; N = 2; reserved 1; reserved "A";'],
}


@pytest.mark.parametrize("row", NUMBERS.values(), ids=NUMBERS)
def test_numbers_of_fields(repaired, row):
    assert repaired(*map(message, row[:-1])) == message(row[-1])


@pytest.mark.parametrize("row", VALUES.values(), ids=VALUES)
def test_numbers_of_enum_values(repaired, row):
    assert repaired(*map(enum, row[:-1])) == enum(row[-1])


def test_an_edition_reserves_a_name_without_quotes(repaired):
    old, new = message("bool a = 1; bool b = 2;", EDITION), message("bool a = 1;", EDITION)

    assert repaired(old, new) == message("bool a = 1; reserved 2; reserved b;", EDITION)


def test_a_field_that_returns_to_its_reserved_number_is_left_alone():
    first, second = message("bool a = 1; bool b = 2;"), message('bool a = 1; reserved 2; reserved "b";')

    verdict = judge(first.replace("}", "bool c = 3; }"), [first, second], "BACKWARD")

    assert (verdict.decision, verdict.repair) == ("warn", None)


@pytest.mark.parametrize(
    ("header", "required", "optional"),
    [
        (PROTO2, "required int32 n = 1;", "optional int32 n = 1;"),
        (EDITION, "int32 n = 1 [features.field_presence = LEGACY_REQUIRED];", "int32 n = 1;"),
        (PROTO3 + VALIDATE, "int32 n = 1 [(buf.validate.field).required = true];", "optional int32 n = 1;"),
        (
            PROTO3 + VALIDATE,
            "string n = 1 [(buf.validate.field) = {required: true, string: {min_len: 1}}];",
            "optional string n = 1 [(buf.validate.field) = {string: {min_len: 1}}];",
        ),
    ],
)
def test_a_new_required_field_becomes_optional(repaired, header, required, optional):
    assert repaired(message("", header), message(required, header)) == message(optional, header)


OLD = """\
// Parcels.
syntax = "proto3";

message Parcel {
    string id = 1;
    float weight = 2;  // In grams.

    oneof payment {
        string card = 3;
        // Paid at the door.
        Cash cash = 4;
    }
}

/* Coins and notes. */
message Cash {
    int64 cents = 1;
}
"""
NEW = """\
// Parcels.
syntax = "proto3";

message Parcel {
    reserved 4, 7;  // Not for "reuse; }"
    string id = 1;
    // Scales are better now.
    double  weight  =  2 [json_name = "w"];  /* In grams. */

    oneof payment {
        string card = 3;
    }
}
"""
REPAIRED = f"""\
// Parcels.
syntax = "proto3";

import "confluent/meta.proto";

message Parcel {{
    reserved 7;  // Not for "reuse; }}"
    string id = 1;
    float weight = 2 [
        deprecated = true,
        (confluent.field_meta) = {{params: [
            {UNTIL},
            {{key: "x-deprecated.replaced_by", value: "weight_v2"}}
        ]}}
    ];  // In grams.
    // Scales are better now.
    optional double  weight_v2  =  5;  /* In grams. */

    oneof payment {{
        string card = 3;
        // Paid at the door.
        Cash cash = 4 [
            deprecated = true,
            (confluent.field_meta) = {{params: [{UNTIL}]}}
        ];
    }}
}}

/* Coins and notes. */
message Cash {{
    int64 cents = 1;
}}
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_comments_layout_and_line_ends_stay(repaired, line_end):
    assert repaired(OLD, NEW.replace("\n", line_end)) == REPAIRED.replace("\n", line_end)


def test_the_new_form_of_a_oneof_member_leaves_the_oneof(repaired):
    text = repaired(message("oneof o { float a = 1; bool b = 2; }"), message("oneof o { double a = 1; bool b = 2; }"))

    assert text.endswith("bool b = 2; } optional double a_v2 = 3; }\n")


def test_a_kept_field_brings_its_nested_type_into_a_renamed_message(repaired):
    old = f"{PROTO2}message M {{ optional A a = 1; }} message A {{ message In {{}} required In x = 1; }}"
    new = f"{PROTO2}message M {{ optional B a = 1; }} message B {{ }}"

    text = repaired(old, new, level="FORWARD")

    assert ("message In {}" in text, "message A" in text) == (True, False)


def test_a_map_that_a_registry_wrote_as_entries_is_kept_as_a_map(repaired):
    entry = "message CEntry { option map_entry = true; string key = 1; float value = 2; }"

    text = repaired(message(f"repeated .M.CEntry c = 1; {entry}"), message("map<string, double> c = 1;"))

    assert ("map<string, float> c = 1 [" in text, "map<string, double> c_v2 = 2;" in text) == (True, True)


def test_a_field_is_kept_from_another_syntax(repaired):
    text = repaired(message("optional float a = 1 [default = 1];", PROTO2), message("double a = 1;"))

    assert ("optional float a = 1 [" in text, "default" in text) == (True, False)


def test_a_reused_number_in_a_renamed_enum_that_two_fields_share(repaired):
    def shared(name, values):
        return f"{PROTO3}message M {{ {name} a = 1; {name} b = 2; }}\nenum {name} {{ Z = 0; {values}}}\n"

    text = repaired(shared("E", "OLD = 1; "), shared("F", ""), shared("F", "NEW = 1; "))

    assert text == shared("F", 'NEW = 2; reserved 1; reserved "OLD"; ')


def test_only_the_message_at_fault_is_edited(repaired):
    def both(first, second):
        return f"{PROTO3}message A {{ {first} id = 1; }}\nmessage B {{ {second} id = 1; }}\n"

    assert repaired(both("int32", "int64"), both("int64", "int32")) == both("int64", "int64")


def test_a_removed_message_returns_to_its_index(repaired):
    first, second = "message A { bool a = 1; }\n", "message B { bool b = 1; }\n"

    assert repaired(PROTO3 + first + second, PROTO3 + second) == f"{PROTO3}{first}\n{second}"


def test_a_withdrawn_member_takes_its_new_message_along(repaired):
    old = message("oneof o { bool a = 1; }")
    new = message("oneof o { bool a = 1; N n = 2; } bool other = 3;") + "\n// New.\nmessage N {}\n"

    assert repaired(old, new, level="FULL") == message("oneof o { bool a = 1; } bool other = 3;")


def test_a_confirmed_rename_gets_the_old_number(repaired):
    old, new = message("string note = 1;"), message("string remark = 2; reserved 1;")

    assert repaired(old, new, renames={"note": "remark"}) == message("string remark = 1;")


def test_a_rename_that_the_policy_rejects_keeps_both_names(repaired):
    policy = Policy.from_yaml("defaults: {actions: {major: reject}}")

    text = repaired(message("string note = 1;"), message("string remark = 1;"), policy=policy)

    assert ("string note = 1 [" in text, "optional string remark = 2;" in text) == (True, True)


def test_a_deprecation_that_ends_too_soon_gets_a_later_date(repaired):
    marked = message(f"bool a = 1 [(confluent.field_meta) = {{params: [{UNTIL}]}}];", PROTO3 + META)
    policy = Policy.from_yaml("defaults: {rules: {deprecation-notice-short: reject}}")

    assert repaired(message("bool a = 1;"), marked.replace("04-30", "01-11"), policy=policy) == marked


SEMVER = '{key: "x-semver", value: "1.0.1"}'
FIRST = message("")


@pytest.mark.parametrize(
    ("written", "declared"),
    [
        ('= {doc: "d"}', f'= {{doc: "d", params: [{SEMVER}]}}'),
        ("= {}", f"= {{params: [{SEMVER}]}}"),
        ('= {params: [{key: "k", value: "v"}]}', f'= {{params: [{{key: "k", value: "v"}}, {SEMVER}]}}'),
        ('= {params {key: "k" value: "v"}}', f'= {{params {{key: "k" value: "v"}}, params: {SEMVER}}}'),
        ("= {params: {value: 'one' key: 'x-semver'}}", "= {params: {value: \"1.0.1\" key: 'x-semver'}}"),
        ('.doc = "d"', f'.doc = "d";\noption (confluent.file_meta).params = {SEMVER}'),
    ],
)
def test_the_version_joins_the_other_file_meta(repaired, written, declared):
    def with_meta(value):
        return message("bool a = 1;", f"{PROTO3}{META}option (confluent.file_meta){value};\n")

    assert repaired(FIRST, with_meta(written), policy=DECLARING) == with_meta(declared)


def test_the_version_is_declared_with_its_import(repaired):
    imports = 'import "google/protobuf/empty.proto";\n'
    new = message("google.protobuf.Empty e = 1;", PROTO3 + imports)

    text = repaired(FIRST, new, policy=DECLARING)

    assert text.startswith(f"{PROTO3}{META}{imports}\noption (confluent.file_meta) = {{params: [{SEMVER}]}};\nmessage")
    assert judge(new, [FIRST], "NONE", policy=DECLARING).repair.steps[0].message == 'Imported "confluent/meta.proto".'


def test_a_field_is_kept_from_a_stored_descriptor(repaired):
    new = f"{PROTO3}package shop;\nmessage Parcel {{ string id = 1; double weight = 2; }}"

    assert "float weight = 2 [" in repaired(descriptor(("weight", 2, "float")), new)


def test_a_descriptor_is_not_repaired():
    old, renumbered, shrunk = descriptor(("weight", 2, "float")), descriptor(("weight", 3, "float")), descriptor()

    assert "repair the .proto file" in judge(renumbered, [old], "BACKWARD").repair.reason
    assert judge(shrunk, [old], "BACKWARD").repair is None


def test_an_imported_type_is_not_edited():
    def order(cents):
        money = f"{PROTO3}message Money {{ {cents} cents = 1; }}"
        return Schema(message("Money m = 1;", f'{PROTO3}import "m.proto";'), "PROTOBUF", references={"m.proto": money})

    assert "must be repaired there" in judge(order("int32"), [order("int64")], "BACKWARD").repair.reason
