"""Text and descriptor of one schema are the same schema. protoc says what the descriptor of a text is."""

import base64
import random
import struct
from contextlib import suppress

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

from compatgate_rules import check
from compatgate_rules.errors import LimitError, SchemaError
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.reading.definitions import MessageDefinition
from compatgate_rules.formats.protobuf.reading.known_options import known_options
from compatgate_rules.formats.protobuf.writing.descriptors import serialize, to_descriptor
from compatgate_rules.formats.protobuf.writing.runtime import message_class
from compatgate_rules.formats.protobuf.writing.text import write_text
from compatgate_rules.schema import Limits
from tests.protobuf.compiler import ProtocError, compile_text, encoded
from tests.protobuf.descriptor_oracle import PROTOBUF, comparable, real_versions, said_by, schema
from tests.protobuf.descriptor_samples import OPTION_FILES, SAMPLES
from tests.protobuf.generated_files import REFERENCES, generated_file
from tests.protobuf.reading_oracle import read

Field = descriptor_pb2.FieldDescriptorProto
samples = pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)


def assert_agrees_with_protoc(text, references):
    *imported, descriptor = compile_text(text, references)
    as_descriptors = {dependency.name: encoded(dependency) for dependency in imported if dependency.name in references}
    from_text, from_descriptor = read(text, references, strict=False), read(encoded(descriptor), as_descriptors)
    stored = PROTOBUF.registry_text(encoded(descriptor)).text
    rewritten = write_text(from_text.file)

    expected = comparable(descriptor, imported)
    assert comparable(to_descriptor(from_text, from_text.file), imported) == expected
    assert comparable(to_descriptor(from_descriptor, from_descriptor.file), imported) == expected
    assert comparable(compile_text(rewritten, references)[-1], imported) == expected
    assert said_by(from_descriptor.file) == said_by(read(serialize(from_text), references).file)
    assert said_by(read(stored, references).file) == said_by(from_descriptor.file)
    assert said_by(read(rewritten, references).file, comments=True) == said_by(from_text.file, comments=True)
    spellings = [schema(text, references), schema(encoded(descriptor), as_descriptors), schema(stored, references)]
    assert len(set(map(PROTOBUF.canonical_text, spellings))) == len(set(map(PROTOBUF.lookup_text, spellings))) == 1
    assert_runtime_agrees(from_text, [*imported, descriptor])
    return from_text, from_descriptor


def assert_runtime_agrees(linked, descriptors):
    def facts(field):
        enum = field.enum_type and (
            field.enum_type.is_closed,
            [(value.name, value.number) for value in field.enum_type.values],
        )
        return (
            (field.name, field.json_name, field.number, field.type, repr(field.default_value), enum),
            (field.is_repeated, field.is_required, field.has_presence, field.is_packed),
            field.message_type and (field.message_type.full_name, field.message_type.GetOptions().map_entry),
        )

    pool = descriptor_pool.DescriptorPool()
    for descriptor in descriptors:
        pool.Add(descriptor)
    for message in (definition for definition in linked.file.types() if isinstance(definition, MessageDefinition)):
        ours, theirs = message_class(linked, message).DESCRIPTOR, pool.FindMessageTypeByName(message.full_name)
        assert list(map(facts, ours.fields)) == list(map(facts, theirs.fields))


def assert_generated_files_agree(seeds):
    accepted = 0
    for text in map(generated_file, seeds):
        try:
            compile_text(text, REFERENCES)
        except ProtocError:
            continue
        accepted += 1
        from_text, from_descriptor = assert_agrees_with_protoc(text, REFERENCES)
        assert said_by(from_text.file) == said_by(from_descriptor.file)
    assert accepted > len(seeds) / 4


@samples
def test_every_kind_of_option_agrees_with_protoc(text):
    assert_agrees_with_protoc(text, OPTION_FILES)


def test_generated_files_agree_with_protoc():
    assert_generated_files_agree(range(30))


@pytest.mark.integration
def test_many_generated_files_agree_with_protoc():
    assert_generated_files_agree(range(30, 130))


@pytest.mark.integration
def test_real_files_agree_with_protoc():
    versions = list(real_versions())
    for label, text, imports in versions:
        from_text, from_descriptor = assert_agrees_with_protoc(text, imports)
        assert said_by(from_text.file) == said_by(from_descriptor.file), label
    assert len(versions) > 100


@samples
def test_a_descriptor_has_the_model_of_its_text(text):
    descriptor = encoded(compile_text(text, OPTION_FILES)[-1])

    options = ParseOptions(True, (), Limits())
    one, other = (PROTOBUF.parse(schema(form, OPTION_FILES), options) for form in (text, descriptor))

    assert (one.root.full_hash, one.properties) == (other.root.full_hash, other.properties)


@pytest.mark.parametrize("name", ["meta", "validated"])
def test_known_options_need_no_files(name):
    *imported, descriptor = compile_text(SAMPLES[name], OPTION_FILES)

    written = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(serialize(read(SAMPLES[name]))))

    assert comparable(written, imported, with_imports=False) == comparable(descriptor, imported, with_imports=False)
    assert PROTOBUF.canonical_text(schema(encoded(descriptor))) == PROTOBUF.canonical_text(schema(SAMPLES[name]))


def test_the_standard_options_are_those_of_the_library():
    messages = [message for name, message in known_options().messages.items() if name.endswith("Options")]
    checked = 0
    queue = [(message, descriptor_pb2.DESCRIPTOR.message_types_by_name[message.name]) for message in messages]
    for ours, theirs in queue:
        for field in (field for field in ours.fields if field.name != "php_generic_services"):  # It was removed.
            other = theirs.fields_by_name[field.name]
            assert (field.number, field.label == "repeated") == (other.number, other.is_repeated)
            checked += 1
            if isinstance(field.target, MessageDefinition):
                queue.append((field.target, other.message_type))
            elif field.target:
                assert all(
                    other.enum_type.values_by_name[value.name].number == value.number for value in field.target.values
                )
            else:
                assert Field.Type.Name(other.type) == f"TYPE_{field.type_name.upper()}"
    assert checked > 50


def test_options_without_their_file_keep_their_bytes():
    *imported, descriptor = compile_text(SAMPLES["custom"], OPTION_FILES)

    stored = PROTOBUF.registry_text(encoded(descriptor)).text
    linked = read(stored)

    assert "(unknown_field_50001)" in stored
    assert comparable(to_descriptor(linked, linked.file), imported, with_imports=False) == comparable(
        descriptor, imported, with_imports=False
    )


def test_the_deepest_schema_that_is_rewritten_fits_on_the_stack():
    groups = "".join(f"extend .M {{ optional group G = {number} {{" for number in range(1, 100))
    text = f"message M {{ extensions 1 to max; {groups} option (a) = {'{a ' * 98}{{}}{'}' * 98}; {'}}' * 99} }}"

    assert PROTOBUF.canonical_text(schema(write_text(read(text).file))) == PROTOBUF.canonical_text(schema(text))


def test_a_rule_of_the_users_own_is_named_through_the_references():
    text = """import "buf/validate/validate.proto"; package shop;
        extend buf.validate.StringRules { optional bool is_sku = 1001; }
        message M { optional string sku = 1 [(buf.validate.field).string.(is_sku) = true]; }"""
    descriptor = encoded(compile_text(text, OPTION_FILES)[-1])

    options = [read(form, OPTION_FILES).file.messages[0].fields[0].options for form in (text, descriptor)]

    assert options == [{"(buf.validate.field)": {"string": {"(shop.is_sku)": True}}}] * 2


def test_an_own_option_may_have_the_number_of_a_known_one():
    text = """import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions { optional string note = 1071; }
        message M { optional int32 a = 1 [(note) = "not a rule"]; }"""

    linked = read(encoded(compile_text(text, {})[-1]))

    assert linked.file.messages[0].fields[0].options == {"(note)": "not a rule"}


def test_what_protoc_leaves_out_of_generated_code_does_not_count():
    text = """edition = "2024"; import "acme/options.proto"; option features.enforce_naming_style = STYLE_LEGACY;
        message lower { int32 Upper = 1 [(acme.draft) = "x"]; }"""
    descriptor = schema(encoded(compile_text(text, OPTION_FILES)[-1]), OPTION_FILES)

    assert PROTOBUF.canonical_text(descriptor) == PROTOBUF.canonical_text(schema(text, OPTION_FILES))
    assert check(descriptor).compatible


def test_options_that_nothing_declares_survive_a_descriptor():
    text = """message M { optional int32 a = 1 [
        (a) = -1, (b) = 1.5, (c) = "\\377", (d) = WORD, (e) = true, (f) = 1, (f) = 2,
        (g) = { h: [1, 2] [i.j] { k: "}" } }
    ]; }"""

    assert said_by(read(serialize(read(text))).file) == said_by(read(text).file)


def test_an_entry_is_written_out_where_it_counts_among_the_indexes_of_messages():
    def stored(body):
        return PROTOBUF.registry_text(encoded(compile_text(f"message M {{ {body} }}", {})[-1])).text

    assert "map<string, int32> m = 1;" in stored("message In {} map<string, int32> m = 1;")
    assert "option map_entry = true;" in stored("map<string, int32> m = 1; message In {}")


def with_field(**field):
    message = {"name": "M", "field": [{"name": "a", "number": 1, "type": Field.TYPE_INT32} | field]}
    return encoded(descriptor_pb2.FileDescriptorProto(message_type=[message]))


def with_file(**file):
    return encoded(descriptor_pb2.FileDescriptorProto(**{"name": "a.proto"} | file))


@pytest.mark.parametrize(
    ("descriptor", "reason"),
    [
        (with_field()[:-4], "malformed, cut off"),
        ("oAYB", "defines nothing"),
        (with_field(name="a = 1; } message N {"), "invalid name"),
        (with_field(name=""), "lacks a name"),
        (with_field(type=None), "either a scalar type or the name of a type"),
        (with_field(type_name=".M"), "either a scalar type or the name of a type"),
        (with_field(type=Field.TYPE_MESSAGE, type_name=".N"), '".N" is not defined'),
        (with_field(oneof_index=3), "a oneof that its message does not have"),
        (with_field(default_value="1.5"), "not a valid int32"),
        (with_field(default_value="9" * 400), "not a valid int32"),
        (with_field(type=Field.TYPE_BYTES, default_value="\\q"), "not a valid bytes"),
        (with_field(type=Field.TYPE_GROUP, type_name=".M"), "group"),
        (with_field(options={"uninterpreted_option": [{"aggregate_value": "{"}]}), "uninterpreted option"),
        (with_file(syntax="proto4"), "unknown syntax"),
        (with_file(syntax="editions", edition=descriptor_pb2.EDITION_MAX), "edition is not one of"),
        (with_file(public_dependency=[0]), "an import that it does not have"),
        (with_file(message_type=[{"name": "M", "reserved_range": [{"start": 5, "end": 5}]}]), "ends before its start"),
        (with_field(type=Field.TYPE_MESSAGE, type_name="option"), "begins with a keyword"),
        (with_file(enum_type=[{"name": "E", "value": [{"name": "reserved"}]}]), "whose name is a keyword"),
        ("CgH/", "not UTF-8"),
    ],
)
def test_a_faulty_descriptor_is_refused_with_its_cause(descriptor, reason):
    with pytest.raises(SchemaError, match=reason):
        read(descriptor, strict=False)


def length_delimited(tag, payload):
    return tag + bytes([len(payload) & 127 | 128, len(payload) >> 7 & 127 | 128, len(payload) >> 14]) + payload


def test_nesting_is_capped():
    def nested(depth):
        message = b"\x0a\x01M"
        for _ in range(depth - 1):
            message = b"\x0a\x01M" + length_delimited(b"\x1a", message)
        return base64.b64encode(length_delimited(b"\x22", message)).decode()

    rules = b""
    for _ in range(2000):  # protovalidate's `repeated.items` holds a field's rules again.
        rules = length_delimited(b"\x92\x01", length_delimited(b"\x22", rules))
    options = descriptor_pb2.FieldOptions.FromString(length_delimited(b"\xba\x48", rules))

    assert len(list(read(nested(5), max_depth=5).file.types())) == 5
    with pytest.raises(LimitError, match="max-depth"):
        read(nested(6), max_depth=5)
    with pytest.raises(SchemaError, match="nested"):
        read(nested(5000))
    with pytest.raises(LimitError, match="nested"):
        read(with_field(options=options))


def assert_mutants_are_read_or_refused(seeds):
    originals = [compile_text(text, OPTION_FILES)[-1].SerializeToString() for text in SAMPLES.values()]
    references = {"acme/options.proto": OPTION_FILES["acme/options.proto"]}
    accepted = 0
    for rng in map(random.Random, seeds):
        data = bytearray(rng.choice(originals))
        for _ in range(rng.choice([1, 1, 2, 4])):
            at = rng.randrange(len(data))
            changes = [[rng.randrange(256)], [rng.randrange(20)], [data[at] ^ 1 << rng.randrange(8)]]
            data[at : at + 1] = rng.choice([*changes * 5, [], struct.pack("<q", -1)])
        mutant = base64.b64encode(data).decode()
        try:
            canonical = PROTOBUF.canonical_text(schema(mutant, references))
        except SchemaError:
            continue
        accepted += 1
        assert PROTOBUF.canonical_text(schema(PROTOBUF.registry_text(mutant).text, references)) == canonical
        linked = read(mutant, references, strict=False)
        with suppress(SchemaError):
            serialize(linked)
            for message in linked.file.messages:
                message_class(linked, message)
        with suppress(SchemaError):
            check(schema(mutant, references))
    assert accepted > len(seeds) / 20


def test_mutated_descriptors_are_read_or_refused():
    assert_mutants_are_read_or_refused(range(300))


@pytest.mark.integration
def test_many_mutated_descriptors_are_read_or_refused():
    assert_mutants_are_read_or_refused(range(300, 1800))
