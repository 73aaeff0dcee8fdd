"""Editing a JSON or YAML text in place."""

import json
from random import Random

import pytest

from compatgate_rules.formats.yaml_schemas import load_yaml_schema
from compatgate_rules.text import jsontext
from compatgate_rules.text.rewrite import RewriteError, rewrite_json, rewrite_yaml
from tests.rules import rewrite_laws

NUMBERS = '"a": 1.10, "b": 1e3, "c": 0.12345678901234567890123, "d": "\\u00e9\\/"'

# Each text is edited to hold the document of the expected text, and must then be that text.
JSON_EDITS = {
    "spellings": (f"{{{NUMBERS}}}", f'{{{NUMBERS}, "z": 1}}'),
    "compact": ('{"a":[1,2]}', '{"a":[1,2,3],"z":{"y":1}}'),
    "padded": ('{"a": { "x": 1 }}', '{"a": { "x": 1 }, "z": { "y": 1 }}'),
    "tabs": (
        '{\n\t"a": {\n\t\t"x": 1\n\t}\n}\n',
        '{\n\t"a": {\n\t\t"x": 1\n\t},\n\t"z": {\n\t\t"y": "\\u00e9"\n\t}\n}\n',
    ),
    "windows": ('{\r\n  "a": 1\r\n}', '{\r\n  "a": 1,\r\n  "z": 1\r\n}'),
    "comma-before-a-comment": ('{\n  "a": 1 // c\n}', '{\n  "a": 1, // c\n  "z": 1\n}'),
    "last-removed": ('{\n  "a": 1, // c\n  // about b\n  "b": 2\n}', '{\n  "a": 1 // c\n}'),
    "first-removed-in-a-line": ('{ "a": 1, /* about b */ "b": 2 }', '{ /* about b */ "b": 2 }'),
    "middle-removed-in-a-line": ('{"a": 1 /* about a */, "b": 2, "c": 3}', '{"a": 1 /* about a */, "c": 3}'),
    "bracket-after-a-comment": ("[1, // c\n 2]", "[1 // c\n]"),
    "renamed-key": (f'{{\n  // c\n  "old": {{{NUMBERS}}}\n}}', f'{{\n  // c\n  "new": {{{NUMBERS}}}\n}}'),
    "becomes-a-branch": ('{"t": {"m": 1.10 /* c */}}', '{"t": ["null", {"m": 1.10 /* c */}]}'),
    "only-branch": ('{"t": [\n  "null",\n  {\n    "m": 1.10 // c\n  }\n]}', '{"t": {\n  "m": 1.10 // c\n}}'),
}
YAML_EDITS = {
    "block-scalar": ("a: 1.10 # c\nb: |\n  x\n  # y\n", "a: 1.10 # c\nb: |\n  x\n  # y\nz: 1\n"),
    "folded-scalar": ("b: >-\n  x\n  y\n\n# end\n", "b: >-\n  x\n  y\nz: 1\n\n# end\n"),
    "value-left-out": ("a:\n  b:\nc: 2\n", "a:\n  b:\n  z: 1\nc: 2\n"),
    "unindented-list": ("r:\n- a\n- b # c\nx: 1\n", "r:\n- z\n- a\n- b # c\nx: 1\n"),
    "flow": ("a: {k: 1}\nb: [x, w]\n", "a: {k: 1, z: two words}\nb: [x]\n"),
    "object-without-braces": ("a: [k: 1, w]\n", "a: [{k: 2}, w]\n"),
    "quotes": ("a: 1\n", 'a: 1\nb: "no"\nc: "2027-01-01"\nd: "a: b"\ne: "\\U0001f600"\n'),
    "anchor-untouched": ("a: &x\n  k: 1\nb: *x\n", "a: &x\n  k: 1\nb: *x\nz: 1\n"),
    "alias-written-out": ("a: &x\n  k: 1\nb: *x\n", "a: &x\n  k: 1\nb:\n  k: 1\n  z: 1\n"),
    "merge": ("a: &x\n  k: 1\nb:\n  <<: *x\n  j: 1\n", "a: &x\n  k: 1\nb:\n  <<: *x\n  j: 1\n  z: 1\n"),
    "optional-field": (
        "- name: a # c\n  type: int # d\n",
        '- name: a # c\n  type: ["null", int] # d\n  default: null\n',
    ),
    "renamed-key": ("p:\n  a: # c\n    m: 1.10 # d\n", "p:\n  b: # c\n    m: 1.10 # d\n"),
    "becomes-a-branch": ("t:\n  k: v # c\n  m: 1.10\n", 't:\n  - "null"\n  - k: v # c\n    m: 1.10\n'),
    "only-branch": ('t:\n- "null"\n- k: v # c\n  m: 1.10\n', "t:\n  k: v # c\n  m: 1.10\n"),
}


@pytest.mark.parametrize(("text", "expected"), JSON_EDITS.values(), ids=JSON_EDITS)
def test_json_keeps_its_layout(text, expected):
    assert rewrite_json(text, jsontext.load(expected, comments=True)) == expected


@pytest.mark.parametrize(("text", "expected"), YAML_EDITS.values(), ids=YAML_EDITS)
def test_yaml_keeps_its_layout(text, expected):
    assert rewrite_yaml(text, load_yaml_schema(expected), load_yaml_schema) == expected


def test_true_is_not_taken_for_one():
    assert rewrite_json('{"a": [1]}', {"a": [True]}) == '{"a": [true]}'


@pytest.mark.parametrize(
    ("text", "document"),
    [
        pytest.param("a: &x\n  k: 1\nb: *x\n", {"a": {"k": 2}, "b": {"k": 1}}, id="anchor-with-another-use"),
        pytest.param("a: &x\n  k: 1\nb:\n  <<: *x\n  j: 1\n", {"a": {"k": 1}, "b": {"j": 1}}, id="merged-key-removed"),
        pytest.param("a: |+\n  x\n\n", {"a": "x\n\n", "z": 1}, id="blank-lines-of-a-scalar"),
    ],
)
def test_an_edit_that_would_change_something_else_is_refused(text, document):
    with pytest.raises(RewriteError, match="another part of the text"):
        rewrite_yaml(text, document, load_yaml_schema)


def test_the_deepest_document_that_is_read_can_be_edited():
    text = '{"a": ' * 190 + "1" + "}" * 190
    expected = text.replace("1", "2")

    assert rewrite_json(text, json.loads(expected)) == expected


@pytest.mark.parametrize(
    ("law", "examples"), [(rewrite_laws.json_keeps_its_comments, 300), (rewrite_laws.yaml_keeps_its_comments, 60)]
)
def test_the_law_holds_for_random_edits(law, examples):
    for seed in range(examples):
        law(Random(seed))
