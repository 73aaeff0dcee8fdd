"""Each kind of change to a Protobuf schema, with its verdict in both directions and its size."""

from typing import NamedTuple

from tests.protobuf.proto_text import proto as file


def p3(fields: str, after: str = "") -> str:
    return file(f"message M {{ {fields} }} {after}")


def p2(fields: str, after: str = "") -> str:
    return file(f"message M {{ {fields} }} {after}", "proto2")


def edition(fields: str, after: str = "") -> str:
    return file(f"message M {{ {fields} }} {after}", "editions")


def meta(**params: object) -> str:
    listed = ", ".join(f'{{key: "{key}", value: "{value}"}}' for key, value in params.items())
    return f"[(confluent.field_meta) = {{params: [{listed}]}}]"


def decimal(precision: int, scale: int) -> str:
    return p3(f"confluent.type.Decimal f = 1 {meta(precision=precision, scale=scale)};")


def validated(field_type: str, rules: str) -> str:
    return p3(f"{field_type} f = 1 [(buf.validate.field) = {{{rules}}}];")


def open_enum(values: str) -> str:
    return p3("E f = 1;", f"enum E {{ {values} }}")


def closed_enum(values: str) -> str:
    return p2("optional E f = 1;", f"enum E {{ {values} }}")


def typed(field_type: str) -> str:
    return p3(f"{field_type} f = 1;", "message N { int32 a = 1; }" if field_type.endswith(("N", "N>")) else "")


class Row(NamedTuple):
    name: str
    old: str
    new: str
    changes: str
    """The ids of the changes."""
    bumps: str
    """The bump on the consumer scale and, if it differs, on the api scale."""
    backward: str = ""
    """The conflict that the new schema has as a reader, and after a colon what its example shows."""
    forward: str = ""


A, B = "int32 a = 1;", "int32 b = 2;"
N = "message N { int32 a = 1; }"
TIMESTAMP = "google.protobuf.Timestamp"
CLOSED = "option features.enum_type = CLOSED;"
LOST = "type-mismatch: 7 is read as 0"

# fmt: off
ROWS = [
    Row("field added", p3(A), p3(A + B), "optional-field-added", "patch/minor"),
    Row("removed and reserved", p3(A + B), p3(A + "reserved 2;"), "optional-field-removed", "major"),
    Row("removed", p3(A + B), p3(A), "number-not-reserved optional-field-removed", "major"),
    Row("reservation dropped", p3(A + "reserved 2 to 9;"), p3(A + "reserved 2 to 4;"), "reservation-dropped", "patch"),
    Row("field renamed", p3(A), p3("int32 z = 1;"), "field-renamed", "major"),
    Row("JSON name changed", p3(A), p3('int32 a = 1 [json_name = "z"];'), "field-renamed", "major"),
    Row("enum value renamed", open_enum("X = 0; Y = 1;"), open_enum("X = 0; Z = 1;"), "enum-value-renamed", "major"),
    Row("renumbered", p3(A), p3("int32 a = 2;"), "field-renumbered", "major",
        'field-renumbered: {"a": 7} is read as {"a": 0}', 'field-renumbered: {"a": 7} is read as {"a": 0}'),
    Row("numbers swapped", p3(A + B), p3("int32 a = 2; int32 b = 1;"), "field-renumbered", "major",
        'field-renumbered: {"a": 7} is read as {"a": 0, "b": 7}',
        'field-renumbered: {"a": 7} is read as {"a": 0, "b": 7}'),
    Row("int32 to int64", typed("int32"), typed("int64"), "type-widened", "patch/minor",
        forward="range-exceeded: 4294967301 is read as 5"),
    Row("uint32 to int64", typed("uint32"), typed("int64"), "type-widened", "patch/minor",
        forward="range-exceeded: -1 is read as 4294967295"),
    Row("sint32 to sint64", typed("sint32"), typed("sint64"), "type-widened", "patch/minor",
        forward="range-exceeded: 4294967301 is read as 5"),
    Row("signedness", typed("int32"), typed("uint32"), "type-narrowed", "major",
        "range-exceeded: -1 is read as 4294967295", "range-exceeded: 4294967295 is read as -1"),
    Row("zigzag", typed("int32"), typed("sint32"), "type-changed", "major",
        "type-mismatch: 7 is read as -4", "type-mismatch: 7 is read as 14"),
    Row("varint to fixed", typed("int32"), typed("sfixed32"), "type-changed", "major", LOST, LOST),
    Row("float to double", typed("float"), typed("double"), "type-changed", "major",
        "type-mismatch: 1.5 is read as 0.0", "type-mismatch: 1.5 is read as 0.0"),
    Row("fixed64 to double", typed("fixed64"), typed("double"), "type-changed", "major",
        "type-mismatch: 7 is read as 3.5e-323", "type-mismatch: 1.5 is read as 4609434218613702656"),
    Row("integer to bool", typed("int32"), typed("bool"), "type-changed", "major",
        "type-mismatch: 7 is read as true", "type-mismatch: true is read as 1"),
    Row("integer to enum", typed("int32"), open_enum("X = 0; Y = 1;"), "type-changed", "major",
        'type-mismatch: 0 is read as "X"', 'type-mismatch: "Y" is read as 1'),
    Row("string to bytes", typed("string"), typed("bytes"), "type-changed", "major",
        forward='lossy-promotion: "//4=" fails'),
    Row("singular to repeated", typed("string"), typed("repeated string"), "type-changed", "major",
        forward='type-mismatch: ["some text", ""] is read as ""'),
    Row("number to packed list", typed("int32"), typed("repeated int32"), "type-changed", "major",
        forward="type-mismatch: [7, -1] is read as 0"),
    Row("singular to a narrower list", typed("int64"), typed("repeated int32"), "type-changed", "major",
        "range-exceeded: 4294967301 is read as 5", "type-mismatch: [7, -1] is read as 0"),
    Row("packing", typed("repeated int32"), p3("repeated int32 f = 1 [packed = false];"), "metadata-changed", "patch"),
    Row("map to entries", typed("map<string, int32>"),
        p3("repeated E f = 1;", "message E { string key = 1; int32 value = 2; }"), "type-changed", "major",
        forward="type-mismatch: ["),
    Row("map key widened", typed("map<int32, N>"), typed("map<int64, N>"), "type-widened", "patch/minor",
        forward="range-exceeded: 4294967301 is read as 5"),
    Row("map value changed", typed("map<string, int32>"), typed("map<string, sint32>"), "type-changed", "major",
        "type-mismatch: 7 is read as -4", "type-mismatch: 7 is read as 14"),
    Row("optional added", typed("int32"), typed("optional int32"), "null-allowed", "minor",
        'presence-differs: {"f": 0} is read as {}', 'presence-differs: {} is read as {"f": 0}'),
    Row("optional removed", typed("optional int32"), typed("int32"), "null-removed", "major",
        'presence-differs: {} is read as {"f": 0}', 'presence-differs: {"f": 0} is read as {}'),
    Row("required added", p2("optional " + A), p2(f"optional {A} required {B}"), "required-field-added", "minor/major",
        'field-missing: {} fails: the required field "b" is missing'),
    Row("made required", p2("optional " + A), p2("required " + A), "field-made-required", "major",
        'field-missing: {} fails: the required field "a" is missing'),
    Row("default changed", p2("optional int32 f = 1 [default = 1];"), p2("optional int32 f = 1 [default = 2];"),
        "default-changed", "minor"),
    Row("default for an implicit zero", typed("int32"), p2("optional int32 f = 1 [default = 3];"),
        "default-changed null-allowed", "minor", 'default-replaces-zero: {"f": 0} is read as {"f": 3}',
        'presence-differs: {"f": 3} is read as {"f": 0}'),
    Row("oneof member added", p3(f"oneof o {{ {A} }}"), p3(f"oneof o {{ {A} {B} }}"), "branch-added", "minor",
        forward='oneof-member-unknown: {"b": 7} is read as {}'),
    Row("fields into a oneof", p3(f"optional {A} optional {B}"), p3(f"oneof o {{ {A} {B} }}"), "oneof-changed", "major",
        'oneof-conflict: {"a": 7, "b": 7} is read as {"b": 7}'),
    Row("optional field joins new members", p3("optional " + A), p3(f"oneof o {{ {A} {B} }}"), "branch-added", "minor"),
    Row("implicit field joins new members", p3(A), p3(f"oneof o {{ {A} {B} }}"),
        "branch-added null-allowed oneof-changed", "major", 'oneof-conflict: {"a": 0} is read as {}',
        'presence-differs: {} is read as {"a": 0}'),
    Row("oneof renamed", p3(f"oneof o {{ {A} }}"), p3(f"oneof p {{ {A} }}"), "oneof-changed", "major"),
    Row("open enum value added", open_enum("X = 0;"), open_enum("X = 0; Y = 1;"), "enum-value-added", "minor",
        forward='enum-value-unknown: "Y" is read as 1'),
    Row("closed enum value added", closed_enum("X = 0;"), closed_enum("X = 0; Y = 1;"), "enum-value-added", "minor",
        forward='value-refused: "Y" is lost'),
    Row("enum renumbered", open_enum("X = 0; Y = 1;"), open_enum("Y = 0; X = 1;"), "enum-renumbered", "major",
        'enum-renumbered: "Y" is read as "X"', 'enum-renumbered: "X" is read as "Y"'),
    Row("enum closed", edition("E f = 1;", "enum E { X = 0; }"), edition("E f = 1;", f"enum E {{ {CLOSED} X = 0; }}"),
        "constraint-tightened", "major"),
    Row("package changed", p3(A), file(f"message M {{ {A} }}", package="store"), "namespace-changed", "minor"),
    Row("field's message renamed", typed("N"), p3("O f = 1;", f"message O {{ {A} }}"), "type-renamed", "major"),
    Row("field's message moved", typed("N"), p3(f"N f = 1; {N}"), "type-renamed", "major"),
    Row("root renamed", p3(A), file(f"message O {{ {A} }}"), "message-renamed", "major"),
    Row("root removed", p3(A, N), p3(A), "branch-removed", "major",
        'message-missing: {"a": 7} fails: the reader\'s schema has no message "N"'),
    Row("messages reordered", p3(A, N), file(f"{N} message M {{ {A} }}"), "messages-reordered", "patch"),
    Row("timestamp to duration", typed(TIMESTAMP), typed("google.protobuf.Duration"), "type-changed", "major",
        'type-mismatch: "2023-11-14T22:13:20Z" is read as "1700000000s"',
        'type-mismatch: "90s" is read as "1970-01-01T00:01:30Z"'),
    Row("date to time of day", typed("google.type.Date"), typed("google.type.TimeOfDay"), "type-changed", "major",
        'type-mismatch: "2024-01-31" is read as "2024:01:31"', 'type-mismatch: "12:30:00" is read as "0012-30-00"'),
    Row("scalar to wrapper", typed("int32"), typed("google.protobuf.Int32Value"), "type-changed", "major",
        "type-mismatch: 7 is lost", LOST),
    Row("scalar to timestamp", typed("int64"), typed(TIMESTAMP), "type-changed", "major",
        "type-mismatch: 7 is lost", 'type-mismatch: "2023-11-14T22:13:20Z" is read as 0'),
    Row("scalar to any JSON value", typed("int32"), typed("google.protobuf.Value"), "type-changed", "major",
        "type-mismatch: 7 is lost", 'type-mismatch: "some text" is read as 0'),
    Row("delimited", edition("N f = 1;", N), edition("N f = 1 [features.message_encoding = DELIMITED];", N),
        "type-changed", "major",
        'type-mismatch: {"f": {"a": 7}} is read as {}', 'type-mismatch: {"f": {"a": 7}} is read as {}'),
    Row("wrapper widened", typed("google.protobuf.Int32Value"), typed("google.protobuf.Int64Value"),
        "type-widened", "patch/minor", forward="range-exceeded: 4294967301 is read as 5"),
    Row("decimal widened", decimal(4, 2), decimal(6, 2), "decimal-widened", "patch/minor",
        forward='range-exceeded: "9999.99" arrives, but the reader expects decimal(4, 2)'),
    Row("decimal rescaled", decimal(9, 2), decimal(9, 3), "decimal-rescaled", "major",
        'decimal-rescaled: "12.34" arrives', 'decimal-rescaled: "1.234" arrives'),
    Row("unit changed", p3(f"int32 f = 1 {meta(unit='g')};"), p3(f"int32 f = 1 {meta(unit='kg')};"),
        "meaning-changed", "major", "meaning-changed", "meaning-changed"),
    Row("bound tightened", validated("int32", "int32: {lte: 100}"), validated("int32", "int32: {lte: 50}"),
        "constraint-tightened", "major", "constraint-unmet: 100 arrives, but the reader expects maximum 50"),
    Row("pattern tightened", validated("string", 'string: {pattern: "^[a-z]*$"}'),
        validated("string", 'string: {pattern: "^[a-c]*$"}'), "constraint-tightened", "major", 'constraint-unmet: "'),
    Row("list limited", validated("repeated int32", "repeated: {max_items: 3}"),
        validated("repeated int32", "repeated: {max_items: 1}"), "constraint-tightened", "major",
        "constraint-unmet: [7, -1] arrives, but the reader expects at most 1 item"),
    Row("CEL rule added", validated("int32", "int32: {lte: 9}"),
        validated("int32", 'int32: {lte: 9} cel: {expression: "this != 3"}'),
        "constraint-tightened field-made-required", "major", "constraint-unmet"),
    Row("deprecated", p3(A), p3("int32 a = 1 [deprecated = true];"), "field-deprecated", "patch"),
    Row("service removed", p3(A, "service S { rpc Get(M) returns (M); }"), p3(A), "metadata-changed", "patch"),
]
# fmt: on
