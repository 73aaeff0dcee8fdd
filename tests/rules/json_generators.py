"""Random JSON Schemas, edits and values. Names and numbers come from small pools, so that they collide often.

Schemas are made in 2020-12's words. Everything is drawn from one `Random`, so a seed or a fuzzer can drive it.
"""

import copy
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from tests.rules.json_builders import DRAFTS

NAMES = ["a", "b", "c", "ab"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 2.5, "", "a", "b", "ab", "abc", "b1", "7", "2024-01-31"]
PATTERNS = ["^a", "b$", "^[ab]+$", "^[a-z0-9]*$", r"\d", "^b", "^(?!a)"]
KINDS = ["null", "boolean", "integer", "number", "string", "array", "object"]
DEFINITIONS = ["x", "y"]
_ONE = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_ONE += ("unevaluatedProperties", "unevaluatedItems")
_MANY = ("allOf", "anyOf", "oneOf", "prefixItems")
_NAMED = ("properties", "patternProperties", "dependentSchemas", "$defs")
_SINCE_2019 = {"unevaluatedProperties", "unevaluatedItems", "minContains", "maxContains"}
_BY_KIND = {
    "string": ["minLength", "maxLength", "pattern", "format", "enum"],
    "integer": ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "enum"],
    "array": ["items", "items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains", "unevaluatedItems"],
    "object": [
        *("required", "required", "required", "additionalProperties", "additionalProperties", "patternProperties"),
        *("minProperties", "maxProperties", "propertyNames", "dependentRequired", "dependentSchemas"),
        *("unevaluatedProperties", "if", "oneOf", "anyOf", "allOf"),
    ],
}
_BY_KIND["number"] = _BY_KIND["integer"]
_ANY_KIND = ["allOf", "anyOf", "anyOf", "oneOf", "oneOf", "not", "if", "enum", "const", "type"]


def document(random: Random) -> dict[str, Any]:
    root = _schema(random, random.choice([1, 2, 2, 3]), "object" if random.random() < 0.5 else None)
    definitions = {name: _schema(random, 1) for name in DEFINITIONS}
    return {"$schema": DRAFTS["2020"], **root, "$defs": definitions}


def edited(random: Random, original: dict[str, Any]) -> dict[str, Any]:
    result = copy.deepcopy(original)
    for _ in range(random.choice([1, 1, 1, 2])):
        unused = {"$defs"} if "$ref" not in repr(result) else set()
        node = random.choice(list(subschemas(result, unused)))
        keys = [key for key in node if key not in ("$schema", "$defs")]
        key = random.choice(keys) if keys else None
        roll = random.random()
        if key is None or roll < 0.3:
            node |= _keyword(random, random.choice(_keywords_for(node.get("type"))), 1, node.get("type"))
        elif roll < 0.5:
            del node[key]
        elif key in _NAMED and node[key] and roll < 0.7:
            del node[key][random.choice(list(node[key]))]
        elif key == "properties":
            node[key][random.choice(NAMES)] = _part(random, 1)
        elif key in ("anyOf", "oneOf") and roll < 0.6:
            node["oneOf" if key == "anyOf" else "anyOf"] = node.pop(key)
        elif key in _MANY:
            node[key] = node[key][1:] if len(node[key]) > 1 and roll < 0.8 else [*node[key], _schema(random, 1)]
        elif key != "$ref":
            node |= _keyword(random, key, 1, None)
    return result


def subschemas(node: Any, without: set[str] | frozenset[str] = frozenset()) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
        for key in [key for key in node if key not in without]:
            members = [node[key]] if key in _ONE else node[key] if key in _MANY else []
            for member in node[key].values() if key in _NAMED else members:
                yield from subschemas(member)


def value(random: Random, node: Any, root: dict[str, Any], depth: int = 3) -> Any:
    """A value that is fairly likely to be valid. The caller checks."""
    node = dict(node) if isinstance(node, dict) and random.random() < 0.95 else {}
    options = [each for key in ("allOf", "anyOf", "oneOf") for each in node.get(key, ())]
    options += [root["$defs"][node["$ref"].rpartition("/")[2]]] if "$ref" in node else []
    if options and isinstance(option := random.choice(options), dict):
        node = node | option | {"properties": node.get("properties", {}) | option.get("properties", {})}
    if "const" in node or "enum" in node:
        return node["const"] if "const" in node else random.choice(node["enum"])
    kinds = node.get("type", KINDS)
    kind = kinds if isinstance(kinds, str) else random.choice(kinds)
    if kind == "object":
        names = [name for name in [*NAMES, "z"] if name in node.get("required", ()) or random.random() < 0.3]
        parts = node.get("properties", {})
        return {
            n: value(random, parts.get(n, node.get("additionalProperties")), root, depth - 1) for n in names if depth
        }
    if kind == "array":
        parts = [*node.get("prefixItems", ()), *[node.get("items")] * 4]
        return [value(random, part, root, depth - 1) for part in parts[: random.randrange(5) if depth else 0]]
    types = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,), "null": (type(None),)}
    return random.choice([each for each in SCALARS if type(each) in types[kind]])


def shuffled(random: Random, original: dict[str, Any]) -> dict[str, Any]:
    def shuffle(node: dict[str, Any]) -> None:
        for key in random.sample(list(node), len(node)):
            member = node[key] = node.pop(key)
            if key in ("allOf", "anyOf", "oneOf", "required", "enum"):
                random.shuffle(member)
            elif key in _NAMED:
                node[key] = dict(random.sample(list(member.items()), len(member)))

    return _rewritten(original, shuffle)


def with_definitions_moved(random: Random, original: dict[str, Any]) -> dict[str, Any]:
    moved: dict[str, Any] = {}

    def move(node: dict[str, Any]) -> None:
        for name, member in node.get("properties", {}).items():
            if random.random() < 0.5:
                node["properties"][name] = {"$ref": f"#/$defs/moved{len(moved)}"}
                moved[f"moved{len(moved)}"] = member

    result = _rewritten(original, move)
    return result | {"$defs": result["$defs"] | moved}


def in_older_draft(original: dict[str, Any], name: str) -> dict[str, Any]:
    """The same schema in draft 7 or 2019-09, or as it was if that draft cannot say it."""

    def respell(node: dict[str, Any]) -> None:
        if "prefixItems" in node:
            if "items" in node:
                node["additionalItems"] = node.pop("items")
            node["items"] = node.pop("prefixItems")
        if name == "7":
            for key in ("dependentRequired", "dependentSchemas"):
                if key in node:
                    node["allOf"] = [*node.get("allOf", ()), {"dependencies": node.pop(key)}]
            if "$ref" in node:
                node["allOf"] = [*node.get("allOf", ()), {"$ref": node.pop("$ref")}]

    used = {key for node in subschemas(original) for key in node}
    if (name == "7" and used & _SINCE_2019) or {"contains", "unevaluatedItems"} <= used:
        return original
    return _rewritten(original, respell) | {"$schema": DRAFTS[name]}


def _rewritten(original: dict[str, Any], change: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    result = copy.deepcopy(original)
    for node in list(subschemas(result)):
        change(node)
    return result


def _keywords_for(kind: Any) -> list[str]:
    return _BY_KIND.get(kind, []) * 3 + _ANY_KIND if isinstance(kind, str) else _ANY_KIND + _BY_KIND["object"][:6]


def _schema(random: Random, depth: int, kind: str | None = None) -> dict[str, Any]:
    kind = kind or random.choice([*KINDS, "string", "integer", None, *["object", "array", None] * (depth > 0)])
    node: dict[str, Any] = {"type": kind} if kind else {}
    if kind == "object" and depth > 0:
        node |= _keyword(random, "properties", depth, kind)
    for _ in range(random.choice([0, 1, 1, 2]) + (kind is None)):
        key = random.choice(_keywords_for(kind))
        if depth > 0 or key not in (*_ONE, *_MANY, *_NAMED):
            node |= _keyword(random, key, depth, kind)
    return node


def _part(random: Random, depth: int) -> Any:
    """The schema of a property or an item: the only place for a `$ref`, so that every loop goes into the value."""
    roll = random.random()
    if roll < 0.08:
        return random.random() < 0.4
    return {"$ref": f"#/$defs/{random.choice(DEFINITIONS)}"} if roll < 0.2 else _schema(random, depth - 1)


def _keyword(random: Random, key: str, depth: int, kind: Any) -> dict[str, Any]:
    def some(pool: list[Any], most: int) -> list[Any]:
        return random.sample(pool, random.randint(1, most))

    def same_value() -> dict[str, Any]:
        if kind == "object" and random.random() < 0.4:
            return {"properties": {"a": {"const": random.choice("ab")}}} | _keyword(random, "required", 0, kind)
        return _schema(random, depth - (kind != "object" or random.random() < 0.7), kind if kind in KINDS else None)

    match key:
        case "type":
            return {key: some(KINDS, 3)}
        case "enum":
            fitting = {"string": SCALARS[12:], "integer": SCALARS[3:12], "number": SCALARS[3:12]}
            return {key: some(fitting.get(str(kind), [*SCALARS, {"a": 1}, [1]]), 4)}
        case "const":
            return {key: random.choice(SCALARS)}
        case "pattern":
            return {key: random.choice(PATTERNS)}
        case "format":
            return {key: random.choice(["date", "ipv4"])}
        case "multipleOf":
            return {key: random.choice([1, 2, 3, 0.5])}
        case "uniqueItems":
            return {key: True}
        case "required":
            return {key: some(NAMES, 2)}
        case "dependentRequired":
            return {key: {random.choice(NAMES): some(NAMES, 2)}}
        case "dependentSchemas":
            return {key: {random.choice(NAMES): same_value()}}
        case "properties" | "patternProperties":
            return {key: {name: _part(random, depth) for name in some(NAMES if key == "properties" else PATTERNS, 2)}}
        case "propertyNames":
            return {key: random.choice([{"enum": some(NAMES, 3)}, {"maxLength": 1}, {"pattern": "^a"}])}
        case "additionalProperties" | "unevaluatedProperties" | "unevaluatedItems":
            return {key: random.random() < 0.4 and _part(random, depth)}
        case "contains":
            counts = random.choice([{}, {}, {"minContains": random.randrange(3)}, {"maxContains": 1}])
            return {key: _part(random, depth)} | counts
        case "items":
            return {key: _part(random, depth)}
        case "prefixItems":
            return {key: [_part(random, depth) for _ in range(random.randint(1, 2))]}
        case "allOf" | "anyOf" | "oneOf":
            return {key: [same_value() for _ in range(random.randint(1, 3))]}
        case "if":
            return {each: same_value() for each in ("if", *some(["then", "else"], 2))}
        case "not" | "then" | "else":
            return {key: same_value()}
    return {key: random.randrange(4)}
