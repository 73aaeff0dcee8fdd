"""JSON Schema and Protobuf records from real serializers, whole and damaged, against independent readers."""

import json
import os
from collections import Counter
from decimal import Decimal
from random import Random

import jsonschema
import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, struct_pb2, type_pb2
from google.protobuf.message import DecodeError

from tests.protobuf.evolution import Evolution
from tests.protobuf.test_read_back import Compiled, fill, is_read_back
from tests.records.decoders import damaged, decoder_of, output_under_memory_cap, parsed

SEEDS = int(os.environ.get("COMPATGATE_TEST_HISTORIES", "25"))
ORDER = {
    "title": "Order",
    "type": "object",
    "properties": {
        "id": {"type": "string", "pattern": "^[a-z]+-[0-9]+", "maxLength": 8},
        "total": {"type": "number", "minimum": 0, "maximum": 1000},
        "state": {"enum": ["new", "paid", None]},
        "counts": {"type": "object", "additionalProperties": {"type": "integer", "multipleOf": 2}},
        "parts": {"type": "array", "items": {"anyOf": [{"$ref": "#"}, {"type": "boolean"}]}, "maxItems": 2},
    },
    "required": ["id", "total"],
    "additionalProperties": False,
}


def an_order(random, depth=0):
    return {
        "id": random.choice(["a-", "xyz-"]) + str(random.randrange(1000)),
        "total": random.randrange(100_000) / 100,
        "state": random.choice(["new", "paid", None]),
        "counts": {random.choice(["a", "é", '"']): 2 * random.randrange(10**18)},
        "parts": [an_order(random, depth + 1) if depth < 2 else True for _ in range(random.randrange(3))],
    }


def with_damage(random, good):
    """Damage few records in some batches and most in others, since a batch is split only where it has to be."""
    share = random.choice([0.02, 0.7])
    return [damaged(random, payload, random.choice(good)) if random.random() < share else payload for payload in good]


def agreed_faults(decoder, payloads):
    faults = decoder.faults_in_batch(payloads)
    assert faults == {position: each for position, payload in enumerate(payloads) if (each := decoder.faults(payload))}
    return faults


def is_valid_order(payload):
    def number(literal):
        value = Decimal(literal)
        return int(value) if value == value.to_integral_value() else value

    try:
        return jsonschema.Draft7Validator(ORDER).is_valid(json.loads(payload.decode(), parse_float=number))
    except ValueError:
        return False


@pytest.mark.integration
def test_json_records_are_judged_as_another_validator_judges_them():
    decoder, rules = decoder_of(ORDER), Counter()
    for seed in range(SEEDS):
        random = Random(seed)
        good = [json.dumps(an_order(random), ensure_ascii=seed % 2 == 0).encode() for _ in range(100)]
        payloads = with_damage(random, good)

        faults = agreed_faults(decoder, payloads)

        rules.update(of_record[0].rule.id for of_record in faults.values())
        for position, payload in enumerate(payloads):
            if position not in faults or faults[position][0].rule.id != "record-unchecked":
                assert (position not in faults) == is_valid_order(payload), payload
    assert rules["record-undecodable"] > rules["record-value-invalid"] > SEEDS


@pytest.mark.integration
def test_protobuf_records_are_judged_alike_by_both_paths_and_by_the_runtime():
    rules = Counter()
    for seed in range(SEEDS):
        random = Random(seed)
        version = Compiled(Evolution(random).first_version())
        decoder = decoder_of(version.text)
        written = [b"\0" + fill(random, version.root()).SerializeToString() for _ in range(30)]
        # The runtime writes any numbers into a Timestamp or a Duration, and no other fault is possible.
        refused = agreed_faults(decoder, written)
        assert all(
            "years" in fault.message or "nanos" in fault.message
            for of_record in refused.values()
            for fault in of_record
        )
        good = [payload for position, payload in enumerate(written) if position not in refused]
        payloads = with_damage(random, good * 10)

        faults = agreed_faults(decoder, payloads)

        rules.update(of_record[0].rule.id for of_record in faults.values())
        for position, payload in enumerate(payloads):
            found = {fault.rule.id for fault in faults.get(position, ())}
            if payload[:1] == b"\0" and not is_read_exactly(version.root, payload[1:]):
                assert found, (seed, payload)
            if found <= {"record-value-invalid", "record-field-unknown"}:
                json.dumps([decoder.as_json(payload), list(decoder.numbers(payload))], allow_nan=False)
    assert min(rules[f"record-{name}"] for name in ("undecodable", "value-invalid", "field-unknown")) > 10


@pytest.mark.integration
def test_what_confluent_s_serializers_write_is_valid():
    client = SchemaRegistryClient.new_client({"url": "mock://"})
    described = descriptor_pb2.FileDescriptorProto.FromString(descriptor_pb2.DESCRIPTOR.serialized_pb)
    anything = struct_pb2.Struct()
    anything.update({"a": [1, None, {"b": "é"}], "c": True})
    nested = descriptor_pb2.SourceCodeInfo.Location(path=[1, -1])
    messages = [described, described.message_type[1], nested, anything, type_pb2.Field(kind=9), type_pb2.Option()]
    serializers = [
        (message, ProtobufSerializer(type(message), client), message.DESCRIPTOR.full_name) for message in messages
    ]
    for_orders = JSONSerializer(json.dumps(ORDER), client)
    serializers += [(an_order(Random(seed)), for_orders, "Order") for seed in range(5)]

    for topic, (value, serializer, name) in enumerate(serializers):
        record = serializer(value, SerializationContext(str(topic), MessageField.VALUE))

        stored = client.get_schema(int.from_bytes(record[1:5]))
        decoder = decoder_of(stored.schema_str if stored.schema_type == "PROTOBUF" else json.loads(stored.schema_str))
        assert agreed_faults(decoder, [record[5:]]) == {}
        assert decoder.record_name(record[5:]) == name


def is_read_exactly(message_class, body):
    try:
        message = message_class.FromString(body)
    except DecodeError:
        return False
    whole = message.SerializePartialToString(deterministic=True)
    message.DiscardUnknownFields()
    return message.IsInitialized() and whole == message.SerializePartialToString(deterministic=True)


@pytest.mark.integration
def test_replay_finds_every_record_that_the_runtime_does_not_read_back():
    outcomes = Counter()
    for seed in range(SEEDS * 4):
        random = Random(seed)
        evolution = Evolution(random)
        old = Compiled(evolution.first_version())
        new = Compiled(evolution.next_version(old.types))
        decoder = decoder_of(old.text)
        replay = decoder.replay(*parsed(new.text))
        for written in (fill(random, old.root()) for _ in range(12)):
            body = written.SerializeToString()
            if decoder.faults(b"\0" + body):
                continue
            try:
                read = new.root.FromString(body)
                is_intact = read.IsInitialized() and is_read_back(old, written, new, read)
            except DecodeError:
                is_intact = False

            faults = replay.faults(b"\0" + body)

            assert faults or is_intact, (seed, old.text, new.text, written)
            outcomes[is_intact, faults[0].message if faults else ""] += 1
    doubted = sum(count for (is_intact, message), count in outcomes.items() if is_intact and message)
    assert outcomes[True, ""] > 10 * doubted
    assert outcomes.total() - outcomes[True, ""] - doubted > SEEDS


@pytest.mark.integration
def test_huge_claims_and_deep_nesting_are_refused_under_a_memory_cap():
    setup = r"""
wide = "".join(f"string f{number} = {number};" for number in range(3, 1000))
proto = decoder_of('syntax = "proto3"; message M { repeated M m = 1; repeated int64 n = 2; %s }' % wide)
json = decoder_of({"items": {"$ref": "#"}, "type": "array"})
cases = [(proto, b"\0" + tag + b"\xff" * size + b"\x07") for tag in (b"\x0a", b"\x12", b"\x1a") for size in (4, 8)]
cases += [(proto, b"\xfe\xff\xff\xff\x07"), (proto, b"\0" + b"\x0a\0" * 500_000), (proto, b"\0" + b"\x0b" * 10**6)]
cases += [(json, b"[" * 10**6), (json, b"[" + b"1," * 500_000 + b"1]"), (json, b"[1e999999999]")]
"""

    output = output_under_memory_cap(setup, "*(places(*case)[0][0] for case in cases)")

    assert output.split() == [
        *["undecodable"] * 6,
        *("envelope-invalid", "unchecked", "unchecked", "unchecked", "value-invalid", "unchecked"),
    ]
