"""Random slips in a valid Avro schema. Most make it invalid, and some only look as if they did."""

import copy
import json
from random import Random
from typing import Any

_NAMES = ("", "a", "b", "T0", "T1", "shop.T0", "shop.T1", "bank.T2", ".T1", "int", "shop.int", "record", "array", "map")
_ODD_NAMES = ("a-b", "1a", "a b", "a\n", "é", "a²", "Ⅷ", "a٣", "\U0001d49c", "_", "a.", "a..b", ".", "a-b.c", "$a")
_NUMBERS = (0, -1, 1, 12, 16, 1.5, 2.0, 2**31, 2**63, -(2**31) - 1, "1", "1.5", "NaN", "-Infinity", "inf", "1_0", "1f")
_ANYTHING = (None, True, [], {}, [None], ["a"], [1], {"a": 1}, {"a": "NaN"}, ["NaN"], "A", "Z", *_NUMBERS)
_TYPES = (
    *_NAMES,
    *("null", "double", "float", "error", "enum", "fixed", "union", "integer", ["double"], ["null", "double"]),
    *([], ["int", "int"], [["int"]], ["null", {"type": "null"}], {"type": "T0"}, {"type": {"type": "int"}}),
    {"type": "array", "items": "double"},
    {"type": "map", "values": "float"},
    {"type": "fixed", "name": "T1", "namespace": "", "size": 1},
    {"type": "enum", "name": "T1", "symbols": []},
    ["int", {"type": "int", "logicalType": "date"}],
    [{"type": "array", "items": "int"}, {"type": "array", "items": "long"}],
)
_VALUES: dict[str, tuple] = {
    "name": _NAMES + _ODD_NAMES,
    "namespace": ("", "", "", *_NAMES, *_ODD_NAMES),
    "aliases": tuple([name] for name in _NAMES + _ODD_NAMES),
    "symbols": (["A", "A"], *(["A", name] for name in _ODD_NAMES)),
    "order": ("ascending", "DESCENDING", "ignore", "up"),
    "logicalType": ("decimal", "uuid", "duration", "date", "timestamp-nanos", "big-decimal", "money"),
    "connect.name": ("org.apache.kafka.connect.data.Decimal", "io.debezium.time.Date", "io.debezium.data.Enum"),
    "connect.type": ("int8", "float32", "bytes"),
    "connect.parameters": ({"scale": "2"}, {"scale": "-2"}, {"allowed": "A,B"}, {"connect.decimal.precision": "0"}),
    **dict.fromkeys(("type", "items", "values"), _TYPES),
    **dict.fromkeys(("size", "precision", "scale"), _NUMBERS),
    **dict.fromkeys(("default", "doc", "fields", "unit", "x-key", "field-id", "x-semver"), _ANYTHING),
}
_KEYS = (*_VALUES, *["type", "default", "name", "aliases"] * 4)


def damage(random: Random, schema: Any) -> str:
    """The text of `schema` with a slip or two."""
    schema = copy.deepcopy(schema)
    for _ in range(random.choice((1, 1, 2, 3))):
        if parts := _containers(schema):
            _damage(random, random.choice(parts))
    text = json.dumps(schema)
    if random.randrange(10):
        return text
    at = random.choice((0, 1, len(text), random.randrange(len(text))))
    return text[:at] + random.choice(("/* c */", "// c\n", "/*", "#", ",", " ", "}", '"doc":"",', "\ufeff")) + text[at:]


def _damage(random: Random, part: dict | list) -> None:
    if not part:
        return
    if isinstance(part, list):
        part.append(copy.deepcopy(random.choice(random.choice((part, _TYPES)))))
    elif random.randrange(8) == 0:
        del part[random.choice(list(part))]
    else:
        key = random.choice(_KEYS)
        part[key] = copy.deepcopy(random.choice(_VALUES[key] if random.randrange(8) else _ANYTHING))


def _containers(schema: Any) -> list[dict | list]:
    found = [schema] if isinstance(schema, dict | list) else []
    for part in found:
        found += [each for each in (part.values() if isinstance(part, dict) else part) if isinstance(each, dict | list)]
    return found
