"""`compatgate check` and `compatgate rules`."""

import json

import pytest

from tests.support.schemas import BROKEN, FIRST, PATCHED, apart_from_layout, order

CLOSED = {"type": "object", "properties": {"a": {"type": "string"}}, "additionalProperties": False}


def test_rejection_in_text(cli):
    result = cli("check new.avsc --against old.avsc", new_avsc=BROKEN, old_avsc=FIRST)

    assert result.exit_code == 1
    assert result.stdout.startswith("new.avsc: reject (major change, 1.0.0 -> 2.0.0, checked under BACKWARD)\n")
    for part in ("reject[decimal-rescaled] fee", 'example: "12.34" is read as "0.1234"', "fix: Keep the scale"):
        assert part in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("options", "status", "level"),
    [
        ("", 0, "BACKWARD"),
        ("--compatibility none", 0, "NONE"),
        ("--compatibility full", 1, "FULL"),
        ("--policy p.yaml", 0, "BACKWARD"),
        ("--policy p.yaml --subject orders", 1, "FORWARD"),
        ("--policy p.yaml --subject orders --compatibility BACKWARD", 1, "FULL"),
    ],
)
def test_where_the_level_comes_from(cli, options, status, level):
    files = {
        "new": order(declares="2.0.0"),
        "old": FIRST,
        "p_yaml": "{defaults: {compatibility: NONE}, subjects: [{match: orders, compatibility: FORWARD}]}",
    }

    result = cli(f"check new --against old --format json {options}", **files)

    assert (result.exit_code, json.loads(result.stdout)["compatibility"]) == (status, level)


def test_a_held_schema_exits_with_status_1(cli):
    policy = "defaults: {actions: {patch: approve}}"

    result = cli("check new --against old --policy p", new=PATCHED, old=FIRST, p=policy)

    assert (result.exit_code, "hold" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    "saved_as",
    [
        pytest.param(lambda text: text.encode("utf-8-sig"), id="bom"),
        pytest.param(lambda text: text.encode("utf-16"), id="utf-16"),
        pytest.param(lambda text: text.replace("\n", "\r\n"), id="crlf"),
        pytest.param(lambda text: f"// an order\n/* really */ {text}", id="comments"),
        pytest.param(lambda text: {"subject": "a", "version": 1, "schema": text}, id="registry-wrapper"),
    ],
)
def test_files_as_people_save_them(cli, saved_as):
    clean = cli("check new --against old --format json", new=BROKEN, old=FIRST)

    saved = cli(
        "check new --against old --format json",
        new=saved_as(json.dumps(BROKEN, indent=2)),
        old=saved_as(json.dumps(FIRST)),
    )

    assert (saved.exit_code, apart_from_layout(saved.stdout)) == (1, apart_from_layout(clean.stdout))


@pytest.mark.parametrize(
    ("options", "new", "old", "rule"),
    [
        ("", CLOSED | {"properties": {}}, CLOSED, "field-refused"),
        ("", {"type": "string", "maxLength": 3}, {"type": "string"}, "constraint-unmet"),
        ("", {"type": "int"}, {"type": "string"}, "type-mismatch"),
        ("", CLOSED, FIRST, "schema-type-changed"),
        ("--type json", {"type": "string"}, {"type": "boolean"}, "type-mismatch"),
    ],
)
def test_schema_type_is_seen_in_the_text(cli, options, new, old, rule):
    result = cli(f"check new --against old --format json {options}", new=new, old=old)

    assert json.loads(result.stdout)["findings"][0]["rule"] == rule


@pytest.mark.parametrize(
    ("command", "files", "cause"),
    [
        ("check nowhere.avsc", {}, "nowhere.avsc: No such file"),
        ("check .", {}, "no Avro, JSON Schema or Protobuf file"),
        ("check new", {"new": ""}, "new: the file is empty"),
        ("check new", {"new": '{\n  "type": "record",\n  name: "A"}'}, "line 3"),
        ("check new", {"new": b'{"doc": "caf\xe9"}'}, "UTF-8"),
        ("check new", {"new": order({"name": "n", "type": "string", "default": 1})}, "new:10:7: n: the default 1"),
        ("check new --against old", {"new": FIRST, "old": "<html>"}, "old: not JSON"),
        ("check new --policy p", {"new": FIRST, "p": "defaults:\n  mdoe: observe"}, "p: line 2: defaults.mdoe"),
        ("rules decimal-rescale", {}, 'did you mean "decimal-rescaled"'),
    ],
)
def test_could_not_judge_is_status_2_with_the_cause(cli, command, files, cause):
    result = cli(command, **files)

    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_rules_lists_every_rule_and_explains_one(cli):
    listed = json.loads(cli("rules --format json").stdout)

    rule_ids = [rule["id"] for rule in listed]
    assert "decimal-rescaled" in rule_ids
    assert [line.split()[0] for line in cli("rules").stdout.splitlines()[1:]] == rule_ids
    assert "Keep the scale" in cli("rules decimal-rescaled").stdout


@pytest.mark.parametrize(
    ("keys", "status", "words"),
    [
        ({"ruleSet": {}}, 1, "data-rule-removed"),
        ({"metadata": {"properties": {"team": "orders"}}}, 1, "tag-removed"),
        ({}, 0, "patch change"),
        ({"ruleSet": []}, 2, "must be objects"),
    ],
)
def test_the_rules_and_tags_in_a_registration_body_are_compared(cli, keys, status, words):
    contract = {"ruleSet": {"domainRules": [{"name": "check"}]}, "metadata": {"tags": {"Order.id": ["PII"]}}}
    old, new = {"schema": json.dumps(FIRST), **contract}, {"schema": json.dumps(PATCHED), **keys}

    result = cli("check new.json --against old.json", new_json=new, old_json=old)

    assert (result.exit_code, words in result.output) == (status, True)
