"""Whatever is called compatible reads generated messages back equal. protoc and the protobuf runtime decide that."""

import os
from collections import Counter
from random import Random

import pytest
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from compatgate_rules import Policy, check
from compatgate_rules.catalog import RULES
from tests.protobuf.compiler import compile_text
from tests.protobuf.evolution import Evolution, as_text

POLICY = Policy.from_yaml("defaults: {declare: never}")
HISTORIES = int(os.environ.get("COMPATGATE_TEST_HISTORIES", "40"))
EDITS_PER_HISTORY = 10
MESSAGES_PER_PAIR = 12


class Compiled:
    """One version, as protoc compiles it."""

    def __init__(self, types):
        self.types, self.text = types, as_text(types)
        pool = descriptor_pool.DescriptorPool()
        for file in compile_text(self.text):
            pool.Add(file)
        self.root = message_factory.GetMessageClass(pool.FindMessageTypeByName(types[0].name))
        self.identities = {
            (declared.name, member.number): member.identity for declared in types for member in declared.members
        }

    def meaning(self, field, value):
        """Describe a value without names and numbers: members by their identity, and text as its bytes."""
        if field.enum_type:
            return ("enum", self.identities.get((field.enum_type.name, value)), value)
        if field.message_type:
            return value
        return (bytes, value.encode()) if isinstance(value, str) else (type(value), value)

    def fields(self, message, *, by_number):
        name, fields = message.DESCRIPTOR.name, message.DESCRIPTOR.fields
        return {field.number if by_number else self.identities[name, field.number]: field for field in fields}


def random_value(random, field):
    if field.enum_type:
        return random.choice(field.enum_type.values).number
    if field.type == field.TYPE_STRING:
        return random.choice(["", "a", "café"])
    if field.type == field.TYPE_BYTES:
        return random.choice([b"", b"a", b"\xff\xfe"])
    edges = {
        field.CPPTYPE_INT32: [0, 7, -1, 2**31 - 1],
        field.CPPTYPE_INT64: [0, 7, -1, 2**40],
        field.CPPTYPE_UINT32: [0, 7, 2**32 - 1],
        field.CPPTYPE_UINT64: [0, 7, 2**64 - 1],
        field.CPPTYPE_BOOL: [False, True],
    }
    return random.choice(edges.get(field.cpp_type, [0.0, 1.5, 0.1]))


def is_map(field):
    return field.is_repeated and field.message_type and field.message_type.GetOptions().map_entry


def fill(random, message, depth=0):
    message.SetInParent()
    for field in random.sample(list(message.DESCRIPTOR.fields), len(message.DESCRIPTOR.fields)):
        if not field.is_required and (random.random() < 0.2 or (depth > 2 and field.message_type)):
            continue
        held = getattr(message, field.name)
        for _ in range(2 if field.is_repeated else 1):
            if is_map(field):
                key, value = random_value(random, field.message_type.fields[0]), field.message_type.fields[1]
                if value.message_type:
                    fill(random, held[key], depth + 1)
                else:
                    held[key] = random_value(random, value)
            elif field.message_type:
                fill(random, held.add() if field.is_repeated else held, depth + 1)
            elif field.is_repeated:
                held.append(random_value(random, field))
            else:
                setattr(message, field.name, random_value(random, field))
    return message


def values_in(version, message, field):
    """List what a field holds, as pairs of a map's key and a value."""
    held = getattr(message, field.name)
    if is_map(field):
        key, value = field.message_type.fields
        return [(version.meaning(key, name), version.meaning(value, held[name])) for name in sorted(held)]
    if not field.is_repeated:
        held = [held] if not field.has_presence or message.HasField(field.name) else []
    return [(None, version.meaning(field, value)) for value in held]


def is_read_back(writer, written, reader, read):
    names = {message.DESCRIPTOR.name for message in (written, read)}
    if len(names) > 1 and names & {"Timestamp", "Duration"}:
        return False  # A duration that is read as a timestamp has equal fields, and another meaning.
    is_well_known = any(message.DESCRIPTOR.file.package for message in (written, read))
    writer_fields = writer.fields(written, by_number=is_well_known)
    set_fields = {field for field, _ in written.ListFields()}
    reader_fields = reader.fields(read, by_number=is_well_known)
    for identity, field in writer_fields.items():
        # A member that the reader lacks must not look as if nothing was chosen in a oneof that the reader has.
        is_choice = field.containing_oneof and field.containing_oneof.name in read.DESCRIPTOR.oneofs_by_name
        if is_choice and field in set_fields and identity not in reader_fields:
            return False
    for identity, field in reader_fields.items():
        source = writer_fields.get(identity)
        if source is None or (source not in set_fields and (source.has_presence or source.is_repeated)):
            if any(field is other for other, _ in read.ListFields()):
                return False
        elif source not in set_fields:  # An implicit zero is not written, and must still be read as zero.
            if not field.is_repeated and not field.message_type and getattr(read, field.name):
                return False
        elif not are_equal(writer, values_in(writer, written, source), reader, values_in(reader, read, field)):
            return False
    return True


def are_equal(writer, written, reader, read):
    if len(written) != len(read):
        return False
    for (written_key, before), (read_key, after) in zip(written, read, strict=True):
        if hasattr(before, "DESCRIPTOR") and hasattr(after, "DESCRIPTOR"):
            is_equal = is_read_back(writer, before, reader, after)
        elif isinstance(before, tuple) and before[0] == "enum" and before[1] not in reader.identities.values():
            is_equal = after == ("enum", None, before[2])  # An open enum keeps the number of a value that it lacks.
        else:
            is_equal = before == after
        if written_key != read_key or not is_equal:
            return False
    return True


def first_misread(random, writer, reader):
    for _ in range(MESSAGES_PER_PAIR):
        written = fill(random, writer.root())
        try:
            read = reader.root.FromString(written.SerializeToString())
        except DecodeError:
            return written
        if not (read.IsInitialized() and is_read_back(writer, written, reader, read)):
            return written
    return None


@pytest.mark.integration
def test_whatever_is_called_compatible_reads_back_equal():
    outcomes, examples = Counter(), Counter()
    for seed in range(HISTORIES):
        random = Random(seed)
        evolution, direction = Evolution(random), ("BACKWARD", "FORWARD")[seed % 2]
        history = [Compiled(evolution.first_version())]
        for _ in range(EDITS_PER_HISTORY):
            new = Compiled(evolution.next_version(history[-1].types))
            texts = [version.text for version in history]
            if new.text in texts:
                continue

            verdict = check(new.text, texts, policy=POLICY, compatibility=f"{direction}_TRANSITIVE")

            pairs = [(old, new) if direction == "BACKWARD" else (new, old) for old in history]
            misread = next(
                ((pair, found) for pair in pairs if (found := first_misread(random, *pair)) is not None), None
            )
            outcomes[verdict.compatible, misread is None] += 1
            if verdict.compatible:
                assert misread is None, f"seed {seed}\n{misread[0][0].text}\n{misread[0][1].text}\n{misread[1]}"
                history.append(new)
            conflicts = [finding for finding in verdict.findings if RULES[finding.rule].is_break]
            examples.update(finding.example is not None for finding in conflicts[:5])

    print(f"(called compatible, read back equal): {dict(outcomes)}; conflicts with an example: {dict(examples)}")
    assert examples[False] < 0.01 * examples[True]  # An enum with only its zero value has no record to show.
    # Most rejections must be ones that this test can see too, or a gate that rejects everything would pass.
    assert outcomes[False, False] > 10 * outcomes[False, True]
