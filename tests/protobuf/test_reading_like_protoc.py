"""The reader accepts what protoc accepts, and finds the same definitions, comments and positions in it."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from confluent_kafka.schema_registry.confluent import meta_pb2
from confluent_kafka.schema_registry.confluent.type import decimal_pb2, variant_pb2
from confluent_kafka.schema_registry.confluent.types import decimal_pb2 as former_decimal_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading.built_in import built_in_texts, is_built_in
from tests.protobuf.compiler import INCLUDES, ProtocError, compile_files
from tests.protobuf.generated_files import REFERENCES, damaged, generated_file
from tests.protobuf.reading_oracle import our_facts, protoc_facts, read
from tests.support.schemas import shared

LET_PASS = re.compile(
    r'Option ".*" unknown|Value must be identifier for enum-valued option'  # Options are plain values.
    r'|"\.?(google|confluent)\..*" (is not defined|seems to be defined)'  # A built-in type needs no import.
    r"|Expected string"  # Confluent's libraries write a default of bytes without quotes.
    r"|File not found|was listed twice"
    r"|Features are only valid under editions"  # This is how Confluent's registry stores an edition.
    r'|"/\*" inside block comment|End-of-file inside block comment|Invalid control characters'
    r"|Reserved names must be|Expected enum value|Expected field"  # Reserved names may have either spelling.
    r'|Expected type name|Expected "required"'  # An `extend` may be empty, and a oneof may have a stray semicolon.
)
"""What protoc says about the texts that we accept on purpose."""


def compare(text, references):
    """Assert that both readers agree, and say what they did."""
    try:
        descriptors = compile_files({**references, "main.proto": text}, "main.proto", comments=True)
    except ProtocError as refusal:
        try:
            read(text, references)
        except SchemaError:
            return "refused"
        reason = str(refusal)
    else:
        assert our_facts(read(text, references).file, text) == protoc_facts(descriptors, text), text
        return "equal"
    assert LET_PASS.search(reason), f"{reason}\n{text}"
    return "let pass"


@pytest.mark.parametrize("seeds", [range(200), pytest.param(range(200, 1700), marks=pytest.mark.integration)])
def test_generated_files(seeds):
    outcomes = Counter(compare(generated_file(seed), REFERENCES) for seed in seeds)

    assert outcomes["equal"] > len(seeds) / 2
    assert outcomes["refused"] > len(seeds) / 4
    assert outcomes["let pass"] < len(seeds) / 50


@pytest.mark.integration
def test_damaged_files():
    outcomes = Counter(compare(damaged(generated_file(seed), seed), REFERENCES) for seed in range(2000))

    assert outcomes["equal"] > 200
    assert outcomes["let pass"] < 60


@pytest.mark.integration
def test_real_histories():
    paths = sorted(shared("corpus", "protobuf").glob("*.jsonl"))
    versions = [
        version for path in paths for line in path.read_bytes().splitlines() for version in json.loads(line)["versions"]
    ]

    outcomes = Counter(compare(version["schema"], version.get("imports", {})) for version in versions)

    assert outcomes == {"equal": len(versions)}


def test_the_schemas_in_confluents_own_tests():
    pairs = map(json.loads, shared("corpus", "pairs", "confluent-protobuf.jsonl").read_bytes().splitlines())
    schemas = [(pair[side], pair.get(f"{side}_imports", {})) for pair in pairs for side in ("old", "new")]

    outcomes = Counter(compare(*schema) for schema in schemas)

    assert outcomes["equal"] > 90
    assert all(read(*schema, strict=False).file for schema in schemas)


def assert_built_in_like(descriptors):
    """The built-in files leave out reservations and deprecations, and join adjacent ranges of extension numbers."""
    original = descriptors[-1]
    holders = [*original.message_type, *original.enum_type, *original.extension]
    for holder in holders:
        for name in ("reserved_range", "reserved_name"):
            if hasattr(holder, name):
                holder.ClearField(name)
        holder.options.deprecated = False
        for name in ("nested_type", "enum_type", "field", "value"):
            holders += getattr(holder, name, ())
        ranges = getattr(holder, "extension_range", [])
        ranges.sort(key=lambda numbers: numbers.start)
        for index in reversed(range(1, len(ranges))):
            if ranges[index - 1].end == ranges[index].start:
                ranges[index - 1].end = ranges.pop(index).end

    assert our_facts(read(f'import "{original.name}";').imports[original.name]) == protoc_facts(descriptors)


def test_the_built_in_files_are_those_that_google_ships():
    folders = [(Path(INCLUDES[0]), "google/protobuf"), (Path(INCLUDES[1]), "google/type")]
    paths = [path.relative_to(root).as_posix() for root, folder in folders for path in (root / folder).rglob("*.proto")]

    assert set(paths) == {path for path in built_in_texts() if path.startswith("google/")}
    for path in paths:
        assert_built_in_like(compile_files({}, path))


@pytest.mark.parametrize("module", [meta_pb2, decimal_pb2, variant_pb2, former_decimal_pb2])
def test_the_built_in_files_are_those_that_confluent_ships(module):
    files = [*module.DESCRIPTOR.dependencies, module.DESCRIPTOR]

    assert is_built_in(module.DESCRIPTOR.name)
    assert_built_in_like([FileDescriptorProto.FromString(file.serialized_pb) for file in files])
