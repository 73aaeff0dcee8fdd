"""Laws that hold for any edit of a JSON or YAML text."""

import copy
import io
import json
import re
from random import Random
from typing import Any

from ruamel.yaml import YAML

from compatgate_rules.formats.yaml_schemas import load_yaml_schema
from compatgate_rules.text.rewrite import rewrite_json, rewrite_yaml
from tests.rules.avro_damage import nested_values

_KEYS = ("a", "b", "type", "no", "x y", "a:b", "é", "#", "//", "", "1")
_SCALARS = (
    None,
    True,
    0,
    -1,
    2.5,
    1e30,
    "",
    "a",
    "null",
    "1.10",
    "a, b",
    "# c",
    "/* c */",
    "😀",
    'a"\\',
    "a\nb",
    "- a",
)


def json_keeps_its_comments(random: Random) -> None:
    old = _document(random)
    style = random.choice([{"indent": 2}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
    lines = json.dumps(old, ensure_ascii=random.random() < 0.5, **style).split("\n")
    comments = ("", " // c{}, ]", " /* c{}, */")
    text = "\n".join(line + random.choice(comments).format(number) for number, line in enumerate(lines))
    new, only_adds = _edited(random, old)

    edited = rewrite_json(text, new)

    assert json.loads(re.sub(r" ?(// c\d+, \]|/\* c\d+, \*/)", "", edited)) == new
    assert not only_adds or _is_subsequence(text, edited), (text, edited)


def yaml_keeps_its_comments(random: Random) -> None:
    old, yaml, stream = _document(random), YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = random.choice([False, False, None, True]), 10_000
    yaml.indent(**random.choice([{}, {"mapping": 4}, {"sequence": 4, "offset": 2}]))
    yaml.dump(old, stream)
    lines = stream.getvalue().splitlines()
    text = "".join(line + random.choice(["", f" # c{number}"]) + "\n" for number, line in enumerate(lines))
    old = load_yaml_schema(text)  # A comment may have landed inside a string of several lines.
    new, only_adds = _edited(random, old)

    edited = rewrite_yaml(text, new, load_yaml_schema)

    assert load_yaml_schema(edited) == new
    assert not only_adds or _is_subsequence(text, edited), (text, edited)


def _document(random: Random) -> dict[str, Any]:
    return {"root": _value(random, 3), "other": _value(random, 2)}


def _value(random: Random, depth: int) -> Any:
    size = random.randint(1, 3)
    match random.choice(["scalar", "list", "object", "object"] if depth else ["scalar"]):
        case "list":
            return [_value(random, depth - 1) for _ in range(size)]
        case "object":
            return {key: _value(random, depth - 1) for key in random.sample(_KEYS[:-2], size)}
    return random.choice(_SCALARS)


def _edited(random: Random, old: Any) -> tuple[Any, bool]:
    """Edit a copy of a document in a few places, and tell whether the edits only add keys."""
    new = copy.deepcopy(old)
    edits = random.choices(["add key", "add key", "insert", "remove", "replace", "wrap", "unwrap", "rename"], k=2)
    for edit in edits:
        container = random.choice([value for value in nested_values(new) if isinstance(value, dict | list) and value])
        is_object = isinstance(container, dict)
        key = random.choice(list(container) if is_object else range(len(container)))
        match edit:
            case "add key" if is_object:
                container.setdefault(random.choice(_KEYS), _value(random, 2))
            case "insert" if not is_object:
                container.insert(key, _value(random, 2))
            case "remove" if container is not new:
                del container[key]
            case "replace":
                container[key] = _value(random, 2)
            case "wrap":
                container[key] = ["null", container[key]]
            case "unwrap" if isinstance(container[key], list) and container[key]:
                container[key] = random.choice(container[key])
            case "rename" if is_object:
                container[random.choice(_KEYS)] = container.pop(key)
    return new, set(edits) == {"add key"}


def _is_subsequence(text: str, longer: str) -> bool:
    characters = iter(longer)
    return all(character in characters for character in text)
