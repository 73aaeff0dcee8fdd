"""Changes that move or restyle definitions, and changes to validation rules that no dimension expresses."""

import re

import pytest

from compatgate_rules import Policy, Schema, check
from compatgate_rules.catalog import RULES
from tests.protobuf.verdict_table import A, B, file, meta, open_enum, p2, p3, validated

POLICY = Policy.from_yaml("{defaults: {declare: never}}")
UNMET, MISMATCH, MISSING = "constraint-unmet", "type-mismatch", "message-missing"
IF_ZERO = " ignore: IGNORE_IF_ZERO_VALUE"
ADDRESS = "message Address { string street = 1; }"
ORDER = "message Order { Address to = 1; }"
CHECKED = "message N { string s = 1 [(buf.validate.field).string.min_len = 1]; }"
ENTRY = "message Entry { string key = 1; int32 value = 2; }"


def breaks(*versions):
    """Name the rules that are broken backward, and those that are broken forward."""
    findings = check(
        versions[-1], versions[:-1], type="PROTOBUF", compatibility="FULL_TRANSITIVE", policy=POLICY
    ).findings
    return tuple(
        " ".join(sorted({each.rule for each in findings if each.direction == direction and RULES[each.rule].is_break}))
        for direction in ("backward", "forward")
    )


def importing(statement, body, imported, package="shop"):
    references = {"other.proto": file(imported, package=package)}
    return Schema(file(f'{statement} "other.proto"; {body}'), "PROTOBUF", references=references)


def events(name, inner):
    return file(f"message {name} {{ message Created {{ {A} }} {inner} }}")


def extended(*scopes):
    extensions = (f"message {name} {{ extend M {{ optional int32 ext = {number}; }} }}" for name, number in scopes)
    return p2("extensions 100 to 199; " + " ".join(extensions))


def required_oneof(name, members, others=""):
    return p3(f"oneof {name} {{ option (buf.validate.oneof).required = true; {members} }} {others}")


# fmt: off
PAIRS = {
    "first message moved to an import": (file(ADDRESS + ORDER), importing("import", ORDER, ADDRESS), "", ""),
    "first message moved and changed": (
        file(ADDRESS + ORDER), importing("import", ORDER, ADDRESS.replace("string", "int32")), MISMATCH, MISMATCH),
    "first message nested": (file(ADDRESS + ORDER), file(f"message Order {{ {ADDRESS} Address to = 1; }}"), "", ""),
    "first message renamed and moved down": (
        file(ADDRESS + ORDER), file((ORDER + ADDRESS).replace("Address", "Place")), "", ""),
    "root passed on": (p3(A, ADDRESS), importing("import public", f"message M {{ {A} }}", ADDRESS), "", ""),
    "root replaced by an unrelated one": (
        file("message Refund { string reason = 1; }"), file("message Parcel { string carrier = 1; }"),
        MISSING, MISSING),
    "root wrapped in an envelope": (file(ADDRESS), file(ORDER + ADDRESS), "", MISSING),
    "grouped message removed": (events("Events", "message Paid {}"), events("Events", ""), MISSING, ""),
    "group of messages renamed": (events("Events", ""), events("Facts", ""), "", ""),
    "unused message changed in a renamed root": (
        file(f"message M {{ {A} message N {{ int32 n = 1; }} }}"),
        file(f"message O {{ {A} message N {{ string n = 1; }} }}"), MISMATCH, MISMATCH),
    "enum values restyled": (open_enum("RED = 0; BLUE = 1;"), open_enum("E_RED = 0; E_BLUE = 1;"), "", ""),
    "enum values restyled and shifted": (
        open_enum("RED = 0; BLUE = 1;"), open_enum("E_UNSPECIFIED = 0; E_RED = 1; E_BLUE = 2;"),
        "enum-renumbered", "enum-renumbered"),
    "fields restyled and swapped": (
        p3("int32 userId = 1; int32 orderId = 2;"), p3("int32 order_id = 1; int32 user_id = 2;"),
        "field-renumbered", "field-renumbered"),
    "field added beside its other style": (
        p2("optional int32 userid = 1;"), p2("optional int32 userid = 1; optional int32 user_id = 2;"), "", ""),
    "extension added beside its namesake": (extended(("X", 101)), extended(("Y", 100), ("X", 101)), "", ""),
    "unit changed as a map becomes entries": (
        p3(f"map<string, int32> f = 1 {meta(unit='g')};"), p3(f"repeated Entry f = 1 {meta(unit='kg')};", ENTRY),
        "meaning-changed", MISMATCH),
    "unit changed on a map's entry": (
        *(p3(f"repeated FEntry f = 1; message FEntry {{ option map_entry = true; string key = 1; "
             f"int32 value = 2 {meta(unit=unit)}; }}") for unit in ("g", "kg")),
        "meaning-changed", "meaning-changed"),
    "date replaced by a look-alike": (
        p3("google.type.Date f = 1;"),
        importing("import", "message M { .google.type.Date\tf = 1; }",
                  "message Date { int32 day = 1; int32 month = 2; int32 year = 3; }", "google.type"),
        MISMATCH, MISMATCH),
    "required oneof renamed": (required_oneof("o", A), required_oneof("p", A), "", ""),
    "member leaves a required oneof": (
        required_oneof("o", A + B), required_oneof("o", A, f"optional {B}"), UNMET, "oneof-conflict"),
    "new field joins a oneof rule": (
        p3(f'option (buf.validate.message).oneof = {{fields: ["a"]}}; {A}'),
        p3(f'option (buf.validate.message).oneof = {{fields: ["a", "b"]}}; {A} '
           "string b = 2 [(buf.validate.field).string.min_len = 1];"), "", ""),
    "old field joins a oneof rule": (
        p3(f'option (buf.validate.message).oneof = {{fields: ["a"]}}; {A}{B}'),
        p3(f'option (buf.validate.message).oneof = {{fields: ["a", "b"]}}; {A}{B}'), UNMET, ""),
    "inner message no longer ignored": (
        p3("N n = 1 [(buf.validate.field).ignore = IGNORE_ALWAYS];", CHECKED), p3("N n = 1;", CHECKED), UNMET, ""),
    "inner message skipped": (
        p3("N n = 1;", CHECKED), p3("N n = 1 [(validate.rules).message.skip = true];", CHECKED), "", UNMET),
    "validation no longer disabled": (
        *(p3(f"{option} int32 a = 1 [(validate.rules).int32.lte = 5];")
          for option in ("option (validate.disabled) = true;", "")), UNMET, ""),
    "required as a length": (
        validated("string", "string: {min_len: 1}"), validated("string", "required: true"), "", ""),
    "ignore under its new name": (
        validated("string", "string: {email: true} ignore: IGNORE_IF_UNPOPULATED"),
        validated("string", "string: {email: true}" + IF_ZERO), "", ""),
    "ignore that does nothing removed": (
        validated("optional int32", "int32: {gt: 0}" + IF_ZERO), validated("optional int32", "int32: {gt: 0}"), "", ""),
    "zero that a rule allows is now missing": (
        validated("int32", 'cel_expression: "this < 3"'), validated("optional int32", "required: true"),
        "field-missing", UNMET),
    "new field that may be empty": (p3(""), validated("string", 'string: {not_in: ["0"]}'), "", ""),
    "new field that must be false": (p3(""), validated("bool", "bool: {const: false}"), "", ""),
    "new field that cannot be empty": (p3(""), validated("bytes", 'bytes: {in: ["0"]}'), "field-missing", ""),
}

LOOSENED = [
    ("string", "string: {max_bytes: 10}", "string: {max_bytes: 20}"),
    ("string", "string: {min_bytes: 10}", "string: {min_bytes: 2}"),
    ("string", 'string: {not_in: ["a", "b"]}', 'string: {not_in: ["a"]}'),
    ("string", 'string: {prefix: "ab"}', 'string: {prefix: "a"}'),
    ("string", 'string: {suffix: "ab"}', 'string: {suffix: "b"}'),
    ("string", "string: {ipv4: true}", "string: {ip: true}"),
    ("string", "string: {email: true}", "string: {email: true}" + IF_ZERO),
    ("string", "string: {max_len: 5}" + IF_ZERO, "string: {max_len: 9}" + IF_ZERO),
    ("string", "string: {well_known_regex: KNOWN_REGEX_HTTP_HEADER_NAME}",
     "string: {well_known_regex: KNOWN_REGEX_HTTP_HEADER_NAME, strict: false}"),
    ("float", "float: {const: 1}", "float: {in: [1, 2]}"),
    ("int32", 'cel_expression: ["this > 1", "this > 2"]', 'cel_expression: ["this > 1"]'),
    ("google.protobuf.Duration", "duration: {lt: {seconds: 10}}", "duration: {lte: {seconds: 10}}"),
    ("google.protobuf.Duration", "duration: {lte: {seconds: 10}}", "duration: {lt: {seconds: 10, nanos: 1}}"),
    ("google.protobuf.Timestamp", "timestamp: {gt: {seconds: 10}}", "timestamp: {gt: {seconds: 5}}"),
]
# fmt: on


@pytest.mark.parametrize("name", PAIRS)
def test_what_a_change_breaks_in_each_direction(name):
    old, new, backward, forward = PAIRS[name]

    assert breaks(old, new) == (backward, forward)


@pytest.mark.parametrize(("field_type", "tight", "loose"), LOOSENED)
def test_a_loosened_rule_is_backward_compatible_and_minor(field_type, tight, loose):
    old, new = validated(field_type, tight), validated(field_type, loose)

    assert (breaks(old, new), breaks(new, old)) == (("", UNMET), (UNMET, ""))
    assert check(new, [old], type="PROTOBUF", policy=POLICY).bump == "minor"


def test_a_repair_gives_restyled_values_their_old_numbers():
    old, new, *_ = PAIRS["enum values restyled and shifted"]

    repair = check(new, [old], type="PROTOBUF", policy=POLICY, fix=True).repair

    assert re.findall(r"(E_\w+) = (\d)", repair.schema) == [("E_RED", "0"), ("E_UNSPECIFIED", "3"), ("E_BLUE", "1")]


def test_an_enum_rule_may_allow_further_values():
    old, new = (
        p3(f"E f = 1 [(buf.validate.field).enum = {{in: {numbers}}}];", "enum E { X = 0; Y = 1; Z = 2; }")
        for numbers in ([1], [1, 2])
    )

    assert breaks(old, new) == ("", UNMET)


def test_bounds_that_exclude_a_range_do_not_imply_one_of_them():
    outside = validated("google.protobuf.Duration", "duration: {gt: {seconds: 10}, lt: {seconds: 5}}")

    assert breaks(outside, validated("google.protobuf.Duration", "duration: {gt: {seconds: 10}}"))[0] == UNMET


def test_a_number_is_reused_in_a_second_root_that_has_three_names():
    versions = (
        p3(A + B, f"message {name} {{ {A} {field} }}") for name, field in (("X", B), ("Y", ""), ("Z", "int32 c = 2;"))
    )

    assert breaks(*versions) == ("number-reused", "number-reused")
