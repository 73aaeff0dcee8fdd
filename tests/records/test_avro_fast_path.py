"""The fast and the plain path agree on generated schemas. `COMPATGATE_TEST_SCHEMAS` sets how many there are."""

import ast
import json
import os
import re
from collections import Counter
from random import Random

import pytest

from compatgate_rules import Schema, formats
from compatgate_rules.formats.avro.decoding.fast_path import generated_source
from compatgate_rules.formats.avro.decoding.layout import layout_of
from tests.records.avro_payloads import RandomSchema, damaged, decoder_for, sized, varint
from tests.rules.avro_build import array, field, holding, logical, record

SCHEMAS = int(os.environ.get("COMPATGATE_TEST_SCHEMAS", "40"))


def one_by_one(decoder, payloads):
    return {index: faults for index, payload in enumerate(payloads) if (faults := decoder.faults(payload))}


def test_both_paths_accept_what_fastavro_writes_and_find_the_same_faults():
    rules = Counter()
    for seed in range(SCHEMAS):
        random = Random(seed)
        schema = RandomSchema(random)
        decoder = decoder_for(schema.source)
        valid = [schema.payload() for _ in range(8)]
        batch = [payload for good in valid for payload in (good, *damaged(good, random.choice(valid), random))]

        found = decoder.faults_in_batch(batch)

        assert found == one_by_one(decoder, batch), seed
        assert not [index for index in found if batch[index] in valid], seed
        for payload in batch[::5]:  # Showing a record never raises, whatever it holds.
            json.dumps([decoder.as_json(payload), list(decoder.numbers(payload))], allow_nan=False)
            decoder.condition_input(payload)
        rules.update(fault.rule.id for faults in found.values() for fault in faults)
    assert rules["record-undecodable"] > 20 * SCHEMAS
    assert rules["record-value-invalid"] > SCHEMAS // 4


def test_a_truncated_record_does_not_swallow_the_next_one():
    decoder = decoder_for(record(field("name", "string"), field("count", "int")))
    whole = sized(b"abcdef") + varint(7)

    found = decoder.faults_in_batch([whole, whole[:3], whole[3:] + whole, whole])

    assert {index: faults[0].rule.id for index, faults in found.items()} == dict.fromkeys((1, 2), "record-undecodable")


@pytest.mark.parametrize(
    ("type_", "limit"),
    [
        ({"type": "int", "connect.type": "int8"}, 2**7),
        ({"type": "int", "connect.type": "int16"}, 2**15),
        ("int", 2**31),
        (logical("int", "time-millis"), 86_400_000),
        (logical("long", "time-micros"), 86_400_000_000),
        ({"type": "enum", "name": "E", "symbols": [f"S{index}" for index in range(64)]}, 64),
    ],
)
def test_the_ends_of_a_range_are_the_same_beside_other_fields(type_, limit):
    decoder = decoder_for(record(field("a", "boolean"), field("b", type_)))
    numbers = [sign * (limit + step) for sign in (1, -1) for step in (-1, 0, 1)] + [0, -1]
    batch = [b"\x01" + varint(number) for number in numbers]

    found = decoder.faults_in_batch(batch)

    assert found == one_by_one(decoder, batch)
    assert (0 in found, 1 in found, 5 in found) == (False, True, True)


def test_text_from_a_stored_schema_is_never_run(tmp_path):
    name = f"x\"'\nopen({str(tmp_path / 'ran')!r}, 'w')\n#"
    symbols = {"type": "enum", "name": "E", "symbols": [name]}
    decoder = decoder_for(record(field(name, symbols), field("b", array("int")), name=name))

    found = decoder.faults_in_batch([b"\x00\x00", b"\x02\x00"])

    assert {index: faults[0].path for index, faults in found.items()} == {1: name}
    assert not list(tmp_path.iterdir())


def test_the_generated_source_has_no_text_and_no_name_of_its_schema():
    own_names = re.compile(
        r"[dpvnbm_]|(skip|constant|branches)_\d+|[a-z]+_at|[A-Z_]+|[A-Z]\w+(Error|Iteration)"
        r"|payloads|suspects|spare|depth|index|count|end|skip|len|iter|next|range|enumerate"
    )
    for seed in range(SCHEMAS):
        root = formats.stored_root(Schema(json.dumps(RandomSchema(Random(seed)).source)))

        nodes = list(ast.walk(ast.parse(generated_source(layout_of(root, is_root=True)))))

        assert {type(node.value) for node in nodes if isinstance(node, ast.Constant)} <= {int, type(None)}, seed
        assert [node.id for node in nodes if isinstance(node, ast.Name) and not own_names.fullmatch(node.id)] == []


def test_a_deep_schema_is_checked():
    type_ = "int"
    for _ in range(60):
        type_ = ["null", array(type_)]
    payload = b"\x02\x02" * 60 + varint(5) + b"\x00" * 60

    assert list(decoder_for(holding(type_)).faults_in_batch([payload, payload[:-1]])) == [1]


@pytest.mark.integration
@pytest.mark.parametrize("width", [300, 6000])
def test_a_schema_too_wide_for_patterns_or_for_generated_code_is_checked(width):
    decoder = decoder_for(record(*(field(f"f{index}", ["string", "long"]) for index in range(width))))
    payload = b"\x00\x02a" * width

    found = decoder.faults_in_batch([payload, payload[:-1] + b"\xff"])

    assert {index: faults[0].path for index, faults in found.items()} == {1: f"f{width - 1}"}
