"""Message classes, and descriptors for clients, also for the schemas that only Confluent's registry accepts."""

import base64

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, timestamp_pb2
from google.protobuf.message import DecodeError

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.writing.descriptors import serialize
from compatgate_rules.formats.protobuf.writing.runtime import message_class
from tests.protobuf.reading_oracle import read

PROTO3 = 'syntax = "proto3"; '


def class_of(text, references=None):
    linked = read(text, references, strict=False)
    return message_class(linked, linked.file.messages[0])


CLIENTS_LOAD = {
    "entry written out": (
        "message M { repeated Pair a = 1; message Pair { option map_entry = true; string key = 1; int32 value = 2; } }",
        "0a050a016b1007",
        {"a": {"k": 7}},
    ),
    "options without imports": (
        "message M { int32 a = 1 [(confluent.field_meta).doc = 'A.', (x.y) = 1]; }",
        "0807",
        {"a": 7},
    ),
    "type without its import": (
        "message M { google.protobuf.Timestamp a = 1; }",
        "0a020801",
        {"a": "1970-01-01T00:00:01Z"},
    ),
    "imports that nothing supplies": (
        'import "a.proto"; import "a.proto"; message M { int32 a = 1; }',
        "0807",
        {"a": 7},
    ),
    "empty oneof": ("message M { oneof o {} optional int32 a = 1; oneof p { M b = 2; } }", "0800", {"a": 0}),
    "default": ("message M { int32 a = 1 [default = 3]; }", "0803", {"a": 3}),
    "undeclared alias": ("message M { E a = 1; } enum E { Z = 0; A = 1; B = 1; }", "0801", {"a": "A"}),
}
ONLY_WE_LOAD = {
    "reserved number": ("message M { reserved 1; reserved 'a'; int32 a = 1; }", "0807", {"a": 7}),
    "hyphens": ("package a-b; message M-1 { E-1 a-b = 1; } enum E-1 { Z = 0; A-1 = 1; }", "0801", {"a_b": "A_1"}),
    "JSON names clash": ("message M { int32 a_b = 1; int32 aB = 2; }", "08011002", {"a_b": 1, "aB": 2}),
    "name repeated": ("message M { int32 a = 1; int32 a = 2; oneof a { M b = 3; } }", "08011002", {"a": 1, "a_2": 2}),
    "enum without zero": ("message M { E a = 1; } enum E { A = 1; }", "0801", {"a": "A"}),
    "enums share a name": (
        "message M { F a = 1; } enum E { Z = 0; A = 1; } enum F { Z = 0; A = 2; }",
        "0802",
        {"a": "A"},
    ),
    "required": ("message M { required int32 a = 1; }", "0800", {"a": 0}),
    "packed string": ("message M { repeated string a = 1 [packed = true]; }", "0a016b", {"a": ["k"]}),
    "entry that is no map": ("message M { option map_entry = true; M a = 3; }", "1a00", {"a": {}}),
    "entry used once": (
        "message M { Pair a = 1; message Pair { option map_entry = true; string key = 1; int32 value = 2; } }",
        "0a050a016b1007",
        {"a": {"key": "k", "value": 7}},
    ),
}


@pytest.mark.parametrize("name", [*CLIENTS_LOAD, *ONLY_WE_LOAD])
def test_a_stored_schema_reads_and_writes_records(name):
    text, data, record = (CLIENTS_LOAD | ONLY_WE_LOAD)[name]

    message = class_of(PROTO3 + text).FromString(bytes.fromhex(data))

    assert json_format.MessageToDict(message, preserving_proto_field_name=True) == record
    assert message.SerializeToString().hex() == data


@pytest.mark.parametrize("name", CLIENTS_LOAD)
def test_a_client_loads_the_serialized_form(name):
    pool = descriptor_pool.DescriptorPool()
    for file in (timestamp_pb2, descriptor_pb2):
        pool.AddSerializedFile(file.DESCRIPTOR.serialized_pb)

    file = pool.AddSerializedFile(base64.b64decode(serialize(read(PROTO3 + CLIENTS_LOAD[name][0], strict=False))))

    assert file.message_types_by_name["M"].fields_by_number[1].name == "a"


@pytest.mark.parametrize(
    ("text", "checks"),
    [
        ("message M { optional string a = 1; }", False),
        (PROTO3 + "message M { string a = 1; }", True),
        ('edition = "2023"; message M { string a = 1; }', True),
        ('edition = "2023"; message M { string a = 1 [features.utf8_validation = NONE]; }', False),
        ('edition = "2023"; option features.utf8_validation = NONE; message M { string a = 1; }', False),
    ],
)
def test_strings_are_checked_as_the_syntax_says(text, checks):
    if checks:
        with pytest.raises(DecodeError):
            class_of(text).FromString(b"\x0a\x01\xff")
    else:
        assert class_of(text).FromString(b"\x0a\x01\xff").HasField("a")


def test_extensions_of_references_are_read():
    references = {"a.proto": "package a; message A { extensions 5; } extend A { optional sint32 e = 5; }"}

    message = class_of('import "a.proto"; message M { optional a.A a = 1; }', references).FromString(
        b"\x0a\x02\x28\x03"
    )

    assert json_format.MessageToDict(message) == {"a": {"[a.e]": -2}}


def test_each_schema_has_its_own_classes():
    old, new = (read(f"{PROTO3} message M {{ {kind} a = 1; }}") for kind in ("int32", "sint32"))
    old_class, new_class = (message_class(linked, linked.file.messages[0]) for linked in (old, new))

    assert new_class.FromString(old_class(a=7).SerializeToString()).a == -4
    assert message_class(old, old.file.messages[0]) is old_class


@pytest.mark.parametrize("fields", ["int32 a = 1; string b = 1;", "int32 a = 0;"])
def test_a_schema_without_a_clear_meaning_is_refused(fields):
    with pytest.raises(SchemaError, match=r"the protobuf runtime cannot load it: .*number"):
        class_of(f"{PROTO3} message M {{ {fields} }}")
