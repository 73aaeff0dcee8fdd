"""Avro decoders, generated schemas with valid values, and damaged payloads."""

import json
from itertools import count
from random import Random
from typing import Any

from compatgate_rules import Schema, formats
from compatgate_rules.formats.decoding import RecordDecoder, RecordReplay
from compatgate_rules.model.types import Type
from tests.rules.avro_build import array, connect, decimal, logical, mapping
from tests.rules.avro_records import encode


def _parsed(source: Any) -> tuple[Schema, Type]:
    schema = source if isinstance(source, Schema) else Schema(json.dumps(source))
    return schema, formats.stored_root(schema)


def decoder_for(source: Any) -> RecordDecoder:
    return formats.FORMATS["AVRO"].record_decoder(*_parsed(source))


def replay_of(writer: Any, reader: Any) -> RecordReplay:
    return decoder_for(writer).replay(*_parsed(reader))


def varint(number: int) -> bytes:
    return encode("long", number)


def sized(raw: bytes) -> bytes:
    return varint(len(raw)) + raw


def _edges(bits: int) -> list[int]:
    powers = [2**shift for shift in range(6, bits - 1, 7)]
    return [0, 1, -1, 2 ** (bits - 1) - 1, -(2 ** (bits - 1)), *powers, *(power - 1 for power in powers)]


_UUID = "123e4567-E89B-12d3-a456-426614174000"
_SCALARS: list[tuple[Any, list[Any]]] = [
    ("null", [None]),
    ("boolean", [True, False]),
    ("int", _edges(32)),
    ("long", _edges(64)),
    ("float", [0.0, 1.5]),
    ("double", [0.0, 0.1, float("inf")]),
    ("string", ["", "a", "a\nb\x00", "order-17", "naïve €", "x" * 63, "x" * 64, "é" * 100]),
    ("string", ["", "ab", "z" * 8200]),
    ("bytes", [b"", b"\xff\xfe\n", b"\x80" * 63, b"a" * 64]),
    (decimal(4, 2), [value.to_bytes(size, signed=True) for value, size in [(1, 1), (9999, 2), (-9999, 2), (5, 3)]]),
    (decimal(2, 0), [b"\x63", b"\x9d"]),
    (logical("bytes", "big-decimal"), [b"\x02\x07\x04"]),
    (logical("string", "uuid"), [_UUID]),
    (logical("int", "date"), _edges(32)),
    (logical("long", "timestamp-micros"), _edges(64)),
    (logical("int", "time-millis"), [0, 64, 85_983_231, 85_983_232, 86_399_999]),
    (logical("long", "time-micros"), [0, 86_399_999_999]),
    ({"type": "int", "connect.type": "int8"}, _edges(8)),
    ({"type": "int", "connect.type": "int16"}, _edges(16)),
    (connect("string", "io.debezium.data.Enum", allowed="a,b"), ["a", "b"]),
    (connect("string", "io.debezium.data.EnumSet", allowed="a,b"), ["", "a,b"]),
    (connect("string", "io.debezium.time.ZonedTimestamp"), ["2024-02-29T10:00:00.5Z"]),
]


class RandomSchema:
    """A schema with a way to make its values, in the form that fastavro writes."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._names = count()
        self._values: dict[int, list[Any]] = {}
        self._named: dict[str, dict] = {}
        self.source = self._record(0) if random.random() < 0.8 else self._type(0)
        if isinstance(self.source, dict) and self.source["type"] == "bytes":  # fastavro would not write it raw.
            self.source = array(self.source)

    def payload(self) -> bytes:
        return encode(self.source, self._value(self.source, 0))

    def _type(self, depth: int) -> Any:
        if self._random.random() < 0.25:
            members = [self._branch(depth) for _ in range(self._random.choice([1, 1, 1, 2, 7]))]
            first_of_kind: dict[str, Any] = {}
            for member in members:
                first_of_kind.setdefault(member.get("name", member["type"]), member)
            branches = [member for member in members if any(member is kept for kept in first_of_kind.values())]
            if "null" not in first_of_kind:
                branches.insert(self._random.randint(0, len(branches)), "null")
            return branches
        return self._branch(depth, in_union=False)

    def _branch(self, depth: int, *, in_union: bool = True) -> dict:
        kind = self._random.randrange(14 if depth < 3 else 11)
        if kind == 9:
            symbols = [f"S{index}" for index in range(self._random.choice([1, 3, 70]))]
            return self._with_values({"type": "enum", "name": self._name(), "symbols": symbols}, symbols)
        if kind == 10:
            size = self._random.choice([0, 2, 16])
            properties = {"logicalType": "decimal", "precision": 3} if size == 2 else {}
            source = {"type": "fixed", "name": self._name(), "size": size, **properties}
            return self._with_values(source, [b"\x01" * size])
        if kind == 11:
            return self._record(depth + 1)
        if kind > 11:
            # A union may drop a second array or map, and with it any names that it defines, so none is used again.
            return (array if kind == 12 else mapping)(self._type(depth + 1))
        source, values = self._random.choice(_SCALARS)
        return self._with_values({"type": source} if isinstance(source, str) else dict(source), values)

    def _record(self, depth: int) -> dict:
        name = self._name()
        types = [self._type(depth) for _ in range(self._random.randrange(4 if depth else 9))]
        if self._random.random() < 0.15:
            types.append(["null", name])
        fields = [{"name": f"f{index}", "type": member} for index, member in enumerate(types)]
        self._named[name] = {"type": "record", "name": name, "fields": fields}
        return self._named[name]

    def _name(self) -> str:
        return f"T{next(self._names)}"

    def _with_values(self, source: dict, values: list[Any]) -> dict:
        source["x-values"] = len(self._values)
        self._values[source["x-values"]] = values
        return source

    def _value(self, source: Any, depth: int) -> Any:
        if source == "null":
            return None
        if isinstance(source, list):
            branch = "null" if depth > 6 and "null" in source else self._random.choice(source)
            branch = self._named.get(branch, branch) if isinstance(branch, str) else branch
            value = self._value(branch, depth + 1)
            return value if value is None else (branch.get("name", branch["type"]), value)
        if source["type"] == "record":
            return {field["name"]: self._value(field["type"], depth + 1) for field in source["fields"]}
        if source["type"] in ("array", "map"):
            size = self._random.choice([0, 1, 2, 3, 3, 65 if depth < 2 else 1])
            items = [self._value(source.get("items", source.get("values")), depth + 1) for _ in range(size)]
            return items if source["type"] == "array" else {f"k{index}é": item for index, item in enumerate(items)}
        return self._random.choice(self._values[source["x-values"]])


_TELLING_BYTES = [0, 1, 2, 3, 4, 0x0F, 0x10, 0x7E, 0x7F, 0x80, 0x81, 0xC3, 0xFE, 0xFF]


def damaged(payload: bytes, other: bytes, random: Random) -> list[bytes]:
    """Damage a payload in each way once. A few results are still valid."""
    cut = random.randint(0, len(payload))
    before, after = payload[:cut], payload[cut + 1 :]
    byte = payload[cut] if cut < len(payload) else 0
    return [
        before,
        payload[cut:] + other,  # In one stream of bytes, its surplus would complete the truncated record before it.
        before + other[random.randint(0, len(other)) :],
        payload + random.choice([b"\x00", b"\x80", other]),
        before + after,
        before + bytes([byte ^ 1 << random.randrange(8)]) + after,
        before + bytes([random.choice(_TELLING_BYTES)]) + after,
        before + bytes([byte | 0x80]) + b"\x80" * random.choice([0, 3, 4, 8, 9]) + b"\x00" + after,
        before + varint(random.choice([-2, 2**31 - 1, 2**31, 2**62, -(2**63)])) + after,
        before + varint(-(byte // 2)) + varint(random.randrange(12)) + after,  # This may give a block a size.
    ]
