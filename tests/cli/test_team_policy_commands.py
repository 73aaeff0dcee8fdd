"""The commands, given a root policy that includes teams' files."""

import json
from pathlib import Path

import jsonschema
import pytest

from tests.support.schemas import FIRST, PATCHED

ROOT = """\
subjects:
  - {match: "pay.*", owner: pay, include: teams/pay.yaml}
  - {match: "shop.*", owner: shop, include: teams/shop.yaml}
"""
PAY = "defaults:\n  actions: {patch: reject}\nsubjects:\n  - {match: 'shop.*', declare: always}\n"


@pytest.fixture
def teams(cli):
    """Write the policy in another folder than the current one, and provide the folder of the teams' files."""
    Path("conf/teams").mkdir(parents=True)
    for name, text in {"policy.yaml": ROOT, "teams/pay.yaml": PAY, "teams/shop.yaml": "version: 1"}.items():
        Path("conf", name).write_text(text)
    return Path("conf/teams")


def test_check_judges_by_the_teams_file(cli, teams):
    command = "check new.avsc --against old.avsc --policy conf/policy.yaml --subject"

    assert cli(f"{command} pay.cards", new_avsc=PATCHED, old_avsc=FIRST).exit_code == 1
    assert cli(f"{command} shop.carts").exit_code == 0


def test_explain_and_warnings_name_the_file_and_line(cli, teams):
    command = "policy explain pay.cards --policy conf/policy.yaml"
    places = {row["key"]: (row["file"], row["line"]) for row in json.loads(cli(f"{command} --format json").stdout)}

    assert places["actions.patch"] == ("conf/teams/pay.yaml", 2)
    assert (places["owner"], places["mode"]) == (("conf/policy.yaml", 2), (None, None))
    assert "conf/teams/pay.yaml:2 (defaults)" in cli(command).stdout
    assert "conf/teams/pay.yaml:4: warning: this section has no effect" in cli("policy check conf/policy.yaml").stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"defaults:\n  mode: observe", 'conf/teams/shop.yaml: line 2: defaults.mode: for "shop.*", observe is looser'),
        (b"defaults:\n  mdoe: observe", "conf/teams/shop.yaml: line 2: defaults.mdoe: unknown key"),
        (b"", "conf/teams/shop.yaml: line 1: the policy is empty"),
        (b"# caf\xe9", "conf/teams/shop.yaml: line 1: not utf-8 text"),
        (None, "conf/policy.yaml: line 3: cannot include conf/teams/shop.yaml: No such file"),
    ],
)
def test_a_teams_fault_fails_the_policy_but_not_another_teams_check(cli, teams, content, message):
    (teams / "shop.yaml").unlink()
    if content is not None:
        (teams / "shop.yaml").write_bytes(content)

    whole = cli("policy check conf/policy.yaml")
    assert (whole.exit_code, message in whole.stderr) == (2, True), whole.stderr
    assert cli("policy check conf/teams/shop.yaml --root conf/policy.yaml").exit_code == 2
    other = cli("policy check conf/teams/pay.yaml --root conf/policy.yaml")
    assert other.stdout.endswith("conf/teams/pay.yaml is valid, with 1 to look at.\n")


def test_a_file_that_the_root_does_not_include(cli, teams):
    result = cli("policy check stray.yaml --root conf/policy.yaml", stray_yaml="version: 1")

    assert (result.exit_code, "does not include stray.yaml" in result.stderr) == (2, True)


def test_each_kind_of_file_has_a_schema(cli):
    root, team = (
        jsonschema.Draft202012Validator(json.loads(cli(f"policy schema {flag}").stdout)) for flag in ("", "--team")
    )

    assert team.is_valid(
        {"subjects": [{"match": "a", "require": {"owner": True}, "consumers": [{"id": "a", "owner": "b"}]}]}
    )
    for keys in ({"owner": "a"}, {"include": "a.yaml", "may_loosen": ["mode"]}):
        document = {"subjects": [{"match": "a", **keys}]}
        assert (root.is_valid(document), team.is_valid(document)) == (True, False)
