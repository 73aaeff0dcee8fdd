"""`compatgate check` on folders, git revisions and files that refer to each other."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.gate import COMMAND
from tests.support.git import commit, git
from tests.support.schemas import BROKEN, FIRST, PATCHED, apart_from_layout, fee, optional, order

USES_MONEY = order({"name": "price", "type": "Money"}, namespace="shop")


def money(scale):
    return {"type": "record", "name": "Money", "namespace": "shop", "fields": [fee(scale)]}


def decisions(result):
    return {entry["file"]: entry.get("decision", "error") for entry in json.loads(result.stdout)}


def test_a_folder_against_git(cli, save):
    others = {"package.json": {"type": "module"}, "chart.yaml": "a: {{ b }", "node_modules/x.avsc": "{"}
    save({"s/same.avsc": FIRST, "s/patched.avsc": FIRST, "s/deep/broken.avsc": FIRST, "s/gone.avsc": money(1)})
    commit()
    save({"s/patched.avsc": PATCHED, "s/deep/broken.avsc": BROKEN, "s/new.avsc": order(), **others})
    git("rm", "-q", "s/gone.avsc")

    result = cli("check . --against-git HEAD --format json")

    assert decisions(result) == {"s/deep/broken.avsc": "reject", "s/new.avsc": "allow", "s/patched.avsc": "allow"}
    assert (result.exit_code, "s/gone.avsc is gone" in result.stderr) == (1, True)
    commit()
    assert cli("check s --against-git HEAD").stdout == "No schema changed.\n"


def test_a_moved_file_keeps_its_history(cli, save):
    many = [optional(f"field{n}") for n in range(20)]
    save({"a/order.avsc": order(*many, fee(2))})
    commit()
    git("mv", "a", "b")
    save({"b/order.avsc": order(*many, fee(4))})

    assert decisions(cli("check . --against-git HEAD --format json")) == {"b/order.avsc": "reject"}


@pytest.mark.parametrize(
    ("after", "subject", "expected"),
    [
        pytest.param(
            {"b/o.json": '{"type":"object","properties":{"n":{"type":"string"}}}'}, "{stem}-value", 1, id="moved"
        ),
        pytest.param({"a/o.yaml": "type: object\nproperties: {n: {type: string}}"}, "{stem}-value", 1, id="now-yaml"),
        pytest.param({"a/o-v2.json": {"type": "string", "title": "t"}}, "{stem}-value", 0, id="a-new-subject"),
        pytest.param({"a/o.json": ""}, "{stem}", 2, id="emptied"),
        pytest.param({"a/o.json": {"type": "objcet"}}, "{stem}", 2, id="misspelt"),
        pytest.param(
            {"a/o.json": {"type": "object"}, "b/o.json": {"type": "object"}}, "{stem}", 2, id="two-of-one-subject"
        ),
        pytest.param({"a/o.json": {"type": "object"}}, "{nme}", 2, id="unknown-placeholder"),
    ],
)
def test_history_goes_by_the_subject(cli, save, after, subject, expected):
    save({"a/o.json": {"type": "object", "properties": {"n": {"type": "integer"}}}})
    commit()
    Path("a/o.json").unlink()
    save(after)

    assert cli(f"check . --against-git HEAD --subject {subject}").exit_code == expected


@pytest.mark.parametrize(
    "arguments", ["t", "t/orders.avsc", "t/orders.avsc --subject orders-value", "t --subject {name}"]
)
def test_a_file_that_is_rewritten_as_it_moves_into_the_folder_keeps_its_history(cli, save, tmp_path, arguments):
    save({"s/orders.avsc": json.dumps(FIRST), "s/another.avsc": money(2)})
    commit()
    shutil.rmtree(tmp_path / "s")
    save({"t/orders.avsc": BROKEN})

    assert "reject[decimal-rescaled]" in cli(f"check {arguments} --against-git HEAD").stdout


@pytest.mark.parametrize("subject", ["", "--subject orders-value"])
def test_a_new_file_does_not_inherit_from_an_unrelated_deleted_one(cli, save, tmp_path, subject):
    save({"s/another.json": {"type": "boolean"}, "s/orders.avsc": {"type": "fixed", "name": "Other", "size": 1}})
    commit()
    shutil.rmtree(tmp_path / "s")
    save({"t/orders.avsc": BROKEN})

    assert "allow (first version" in cli(f"check t/orders.avsc --against-git HEAD {subject}").stdout


def test_two_files_of_one_name_are_said_not_to_be_compared(cli, save):
    save({"v1/orders.avsc": FIRST})
    commit()
    save({"v2/orders.avsc": BROKEN})

    assert "v2/orders.avsc is not compared with v1/orders.avsc" in cli("check . --against-git HEAD").stderr


@pytest.mark.parametrize("head", [{}, {"$schema": "https://example.com/meta", "type": "object"}])
def test_a_schema_is_known_by_its_properties(cli, save, head):
    for id_type in ("string", "integer"):
        commit()
        save({"o.json": head | {"properties": {"id": {"type": id_type}, "state": {"enum": ["a"]}, "any": {}}}})

    assert decisions(cli("check . --against-git HEAD --format json")) == {"o.json": "reject"}


def test_two_referenced_files_that_swap_their_contents_are_a_change(cli, save):
    save({"o.json": {"type": "object", "properties": {"a": {"$ref": "a.json"}, "b": {"$ref": "b.json"}}}})
    save({"a.json": {"type": "string"}, "b.json": {"type": "integer"}})
    commit()
    save({"b.json": {"type": "string"}, "a.json": {"type": "integer"}})

    assert decisions(cli("check . --against-git HEAD --format json"))["o.json"] == "reject"
    assert cli("check o.json --against-git HEAD").exit_code == 1


def test_other_data_and_ignored_files_are_skipped_but_a_union_is_checked(cli, save):
    save({"union.json": ["null", "string"], "o.avsc": USES_MONEY, "m.avsc": money(2), ".gitignore": "build/"})
    commit()
    feature = {"type": "Feature", "properties": {"name": "x"}}
    others = {"map.json": feature, "app.yaml": "properties: {retries: 3}", "k8s.yaml": "a: 1\n---\nproperties: {}"}
    others["event.json"] = {"type": "track", "properties": {"total": 12, "payment": {"type": "card"}}}
    save({"union.json": ["null", "boolean"], "build/m.avsc": money(4), **others})

    assert decisions(cli("check . --against-git HEAD --format json")) == {"union.json": "reject"}


@pytest.mark.parametrize("arguments", ["events/order.avsc", "events", "events common"])
def test_a_named_type_is_found_anywhere_in_the_repository(cli, save, arguments):
    save({"events/order.avsc": USES_MONEY, "common/money.avsc": money(2)})
    commit()
    save({"common/money.avsc": money(4)})

    assert "events/order.avsc: reject" in cli(f"check {arguments} --against-git HEAD").stdout


def test_a_repair_is_compared_with_the_last_valid_version(cli, save):
    for version in (FIRST, "{ torn"):
        save({"o.avsc": version})
        commit()

    assert cli("check . --against-git HEAD").stdout == "No schema changed.\n"
    assert [cli("check . --against-git HEAD", o_avsc=repair).exit_code for repair in (PATCHED, BROKEN)] == [0, 1]


def test_a_link_that_points_to_another_file_is_a_change(cli, save, tmp_path):
    save({"v1.avsc": FIRST, "v2.avsc": BROKEN})
    (tmp_path / "latest.avsc").symlink_to("v1.avsc")
    commit()
    (tmp_path / "latest.avsc").unlink()
    (tmp_path / "latest.avsc").symlink_to("v2.avsc")

    assert decisions(cli("check . --against-git HEAD --format json")) == {"latest.avsc": "reject"}


def test_several_revisions_are_a_history_and_each_file_has_its_subject(cli, save):
    policy = "subjects: [{match: orders-value, compatibility: BACKWARD_TRANSITIVE, declare: never}]"
    for version in (order(optional("n", "int")), order(), order()):
        save({"orders.avsc": version, "policy.yaml": policy})
        commit()
    save({"orders.avsc": order(optional("n"))})
    options = "--policy policy.yaml --subject {stem}-value --format json"

    assert cli(f"check orders.avsc --against-git HEAD {options}").exit_code == 0
    verdict = json.loads(cli(f"check orders.avsc --against-git HEAD~2 --against-git HEAD {options}").stdout)
    assert (verdict["subject"], verdict["decision"], verdict["findings"][0]["against"]) == ("orders-value", "reject", 1)


def test_a_changed_named_type_breaks_the_file_that_uses_it(cli, save):
    save({"events/order.avsc": USES_MONEY, "common/money.avsc": money(2)})
    commit()
    save({"common/money.avsc": money(4)})

    result = cli("check . --against-git HEAD")

    assert "events/order.avsc: reject" in result.stdout
    assert "common/money.avsc:7:7: reject[decimal-rescaled] price.fee" in result.stdout


@pytest.mark.parametrize(
    ("ref", "id_keyword"),
    [("common/money.json", {}), ("common/money.json#/properties/n", {"$id": "https://example.com/a/order.json"})],
)
def test_json_schema_refers_to_files_also_in_yaml(cli, save, ref, id_keyword):
    for side, amount_type in (("old", "number"), ("new", "integer")):
        save(
            {
                f"{side}/order.json": {**id_keyword, "type": "object", "properties": {"price": {"$ref": ref}}},
                f"{side}/common/money.json": {"properties": {"n": {"$ref": "amount.yaml"}}},
                f"{side}/common/amount.yaml": f"type: {amount_type}\n",
            }
        )

    verdict = json.loads(cli("check new/order.json --against old/order.json --format json").stdout)

    assert (verdict["decision"], verdict["findings"][0]["path"]) == ("reject", "price" if id_keyword else "price.n")


def test_json_schema_in_yaml_gives_the_json_files_verdict(cli):
    new = "type: object\nx-semver: 2.0.0\nproperties:\n  on:\n    enum: [no, 2024-01-31, 1]\n  200: {maxLength: 3}\n"
    properties = {"on": {"enum": ["no", "2024-01-31", 1]}, "200": {"maxLength": 3}}
    old = {"type": "object", "properties": {"on": {"enum": ["no", "yes"]}, "200": {}}}
    files = {"a_yaml": new, "a_json": {"type": "object", "x-semver": "2.0.0", "properties": properties}, "old": old}

    as_yaml = cli("check a.yaml --against old --format json", **files)
    as_json = cli("check a.json --against old --format json", **files)

    assert (as_yaml.exit_code, apart_from_layout(as_yaml.stdout)) == (1, apart_from_layout(as_json.stdout))
    assert "a.yaml:4:3: reject[value-refused] on" in cli("check a.yaml --against old").stdout


def test_an_unquoted_version_in_yaml_is_quoted_back_as_it_was_typed(cli):
    assert 'x-semver is "1.10"' in cli("check a.yaml", a_yaml="type: object\nx-semver: 1.10\n").stdout


@pytest.mark.parametrize(
    ("command", "files", "cause"),
    [
        ("check o.avsc", {"o.avsc": USES_MONEY}, 'o.avsc:10:7: price: the type "Money" is not defined'),
        ("check o.avsc", {"o.avsc": USES_MONEY, "a.avsc": money(2), "b.avsc": money(4)}, "both a.avsc and b.avsc"),
        ("check o.avsc --against o.avsc", {"o.avsc": USES_MONEY}, "is not defined"),
        ("check o.json", {"o.json": "type: object\n"}, "must end in .yaml"),
        ("check o.yaml", {"o.yaml": "type: object\ntype: string\n"}, "line 2"),
        ("check o.yaml", {"o.yaml": "a: &a [*a]\n"}, "contains itself"),
        ("check o", {"o": {"schema": "{}", "references": [{"name": "a", "subject": "a", "version": 1}]}}, "--registry"),
        ("check o.avsc --against-git HEAD", {"o.avsc": FIRST}, "not a git repository"),
        ("check . --against o.avsc", {"o.avsc": FIRST}, "--against goes with one file"),
        ("check o.avsc --registry localhost --subject s", {"o.avsc": FIRST}, "takes a URL"),
    ],
)
def test_mistakes_are_named(cli, save, command, files, cause):
    save(files)

    result = cli(command)

    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("files", "line"),
    [
        pytest.param({"o.json": '{\n"type": "object",\n,}'}, 3, id="json"),
        pytest.param({"o.yaml": "type: object\ntype: string\n"}, 2, id="yaml"),
        pytest.param({"o.json": b'{\n"title": "caf\xe9"}'}, 2, id="encoding"),
        pytest.param({"o.json": {"$ref": "part.json"}, "part.json": "{\n\n,}"}, 1, id="in-another-file"),
    ],
)
def test_an_unreadable_file_is_annotated_at_its_own_faulty_line(cli, save, files, line):
    save(files)
    name = next(iter(files))

    assert cli(f"check {name} --format github").stdout.startswith(f"::error file={name},line={line},col=1,")


def test_an_unknown_revision_or_a_broken_file_is_never_a_pass(cli, save):
    save({"good.avsc": FIRST, "bad.json": {"type": "object", "properties": {}}})
    commit()
    save({"good.avsc": PATCHED, "bad.json": '{"type": "object", "properties": {'})

    result = cli("check . --against-git HEAD --format json")

    assert (result.exit_code, decisions(result)) == (2, {"bad.json": "error", "good.avsc": "allow"})
    assert "git has no revision main~9" in cli("check . --against-git main~9").stderr


def test_the_version_to_declare_is_named_and_colour_is_for_terminals(cli, save, tmp_path):
    result = cli("check new.avsc --against old.avsc", new_avsc=FIRST, old_avsc=PATCHED)
    leader, follower = pty.openpty()
    subprocess.run([*COMMAND, "check", "new.avsc", "--against", "old.avsc"], stdout=follower, cwd=tmp_path)
    os.close(follower)

    assert 'fix: Set "x-semver": "2.0.0"' in result.stdout
    assert ("\x1b[" in result.stdout, b"\x1b[31m" in os.read(leader, 10_000)) == (False, True)
    os.close(leader)


def test_today_decides_a_window(cli):
    files = {
        "old": order(optional("a") | {"x-deprecated": {"remove_after": "2030-01-01"}}),
        "new": order(declares="2.0.0"),
    }

    statuses = [
        cli(f"check new --against old --today {day}", **files).exit_code for day in ("2030-01-01", "2030-01-02")
    ]

    assert statuses == [1, 0]


def test_a_schema_file_that_cannot_be_judged_is_reported(cli, save, tmp_path):
    name, text, explanation = "order.avdl", "protocol Shop { record Order { int id; } }", "idl2schemata"
    save({f"s/{name}": text, "s/order.avsc": FIRST})
    commit(tmp_path)
    assert cli("check s --against-git HEAD").stdout == "No schema changed.\n"

    save({"s/order.avsc": PATCHED})
    assert cli("check s --against-git HEAD --subject '{stem}-value'").exit_code == 0

    save({"s/order.avsc": FIRST, f"s/{name}": text.replace("id", "key")})
    changed = cli("check s --against-git HEAD")
    assert (changed.exit_code, f"s/{name}" in changed.stdout, explanation in changed.stdout) == (2, True, True)

    without_git = cli("check s")
    assert (without_git.exit_code, f"s/{name} is not judged" in without_git.stderr) == (0, True)

    (tmp_path / "s/order.avsc").unlink()
    assert cli("check s").exit_code == 2


@pytest.mark.parametrize("ref", ["file://Id.json", "file:Id.json", "file://./Id.json", "file://../old/Id.json"])
def test_a_relative_file_uri_names_a_sibling(cli, save, ref):
    for folder, id_type in (("old", "string"), ("new", "integer")):
        schema = {"type": "object", "properties": {"id": {"$ref": f"{ref.replace('old', folder)}#/definitions/Id"}}}
        save({f"{folder}/order.json": schema, f"{folder}/Id.json": {"definitions": {"Id": {"type": id_type}}}})

    verdict = json.loads(cli("check new/order.json --against old/order.json --format json").stdout)

    assert (verdict["compatible"], verdict["findings"][0]["path"]) == (False, "id")


@pytest.mark.parametrize(
    ("member", "fault", "path"),
    [
        ('"type": "number"', "appears twice", "type"),
        ('"maximum": NaN', "NaN is not a number", "maximum"),
        ('"enum": [1, -Infinity]', "-Infinity is not a number", "enum[1]"),
        ('"title": "\\ud800"', "half of a surrogate pair", "title"),
    ],
)
def test_a_fault_of_the_json_text_has_its_line_and_path(cli, member, fault, path):
    text = f'{{"type": "object", "properties": {{\n "a": {{"type": "number",\n  {member}\n}}}}}}'

    message = cli("check s.json", s_json=text).stderr

    assert fault in message
    assert f"at properties.a.{path} (line 3)" in message
    assert "line=3,col=3" in cli("check s.json --format github").stdout
