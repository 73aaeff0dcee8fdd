"""The manual's links, examples and lists agree with the product. `test_docs_commands.py` runs its commands."""

import json
import re
import subprocess
import sys

import pytest

from compatgate_proxy.cli import main
from compatgate_proxy.cli.serve import serve
from compatgate_proxy.metrics import Metrics
from compatgate_rules import Policy, check
from tests.support.docs import (
    INDEX,
    PAGES,
    code_blocks,
    heading_anchors,
    local_links,
    read_page,
    shell_commands,
    without_dates,
)
from tests.support.gate import environment, run
from tests.support.schemas import BROKEN, FIRST, PATCHED, ROOT


def test_pages_in_the_root_and_in_subfolders_are_tested():
    assert {"README.md", INDEX, "docs/guides/roll-out.md", "docs/reference/operations.md"} <= set(PAGES)


def test_the_index_links_to_every_page():
    linked = {link.target for link in local_links(INDEX)}

    assert [page for page in PAGES if ROOT / page not in linked] == [INDEX]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    links = local_links(page)

    assert [link for link in links if not link.target.exists()] == []
    assert [link for link in links if link.anchor and link.anchor not in heading_anchors(link.target)] == []


def test_pages_that_released_files_name_stay_in_place():
    """Users have copies of the alert rules and the example policy, and their runbooks link to these headings."""
    anchors = heading_anchors(ROOT / "docs/alerts.md")

    assert "docs/policy.md" in PAGES
    assert {"the-dashboard", "alerts", "writing-your-own-queries", "what-is-tested"} <= set(anchors)


@pytest.mark.integration
def test_readme_shows_the_rejection_that_the_demo_prints():
    demo = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True, env=environment()
    )

    assert without_dates(code_blocks("README.md", "text")[0]) in without_dates(demo.stdout)
    assert 'Your change is now in the new optional field "fee_v2"' in demo.stdout
    assert re.findall(r"Registered as (\S+\d)", demo.stdout) == ["1.0.0", "1.0.1", "1.0.2", "2.0.0"]
    report = demo.stdout.partition("$ compatgate records check")[2]
    assert re.search(r"record-undecodable.*\b42\b", report, re.DOTALL)
    assert re.search(r"magnitude-shifted.*\b250\b", report, re.DOTALL)
    assert demo.returncode == 0


def test_rules_page_is_current():
    assert read_page("docs/rules.md") == run("rules", "--format", "markdown").stdout, "run `make docs`"


def test_policy_page_shows_the_built_in_values():
    built_in = Policy.from_yaml(code_blocks("docs/policy.md", "yaml")[0])

    for new, old in ((BROKEN, FIRST), (FIRST, PATCHED), (PATCHED, FIRST)):
        assert check(new, [old], policy=built_in, compatibility="FULL") == check(new, [old], compatibility="FULL")


def test_example_policies_make_payments_fully_transitive():
    policies = [
        code_blocks("docs/policy.md", "yaml")[1],
        code_blocks("docs/guides/write-a-policy.md", "yaml")[0],
        (ROOT / "examples/policy.yaml").read_text(),
    ]

    for text in policies:
        assert check(FIRST, policy=Policy.from_yaml(text), subject="payments.cards").compatibility == "FULL_TRANSITIVE"


@pytest.mark.parametrize("page", PAGES)
def test_every_policy_loads(page):
    for text in code_blocks(page, "yaml"):
        if re.match("(version|defaults|subjects):", text):
            assert Policy.from_yaml(text) != Policy()


@pytest.mark.parametrize("page", PAGES)
def test_every_command_named_in_the_text_exists(page):
    for name, next_word in re.findall(r"`compatgate ([a-z]+) ?([a-z]*)", read_page(page)):
        command = main.get_command(None, name)
        assert command, name
        if next_word and hasattr(command, "commands"):
            assert next_word in command.commands


@pytest.mark.parametrize("page", PAGES)
def test_every_make_target_exists(page):
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.M)

    assert set(re.findall(r"(?:^|`)make ([a-z-]+)(?:`| +#|$)", read_page(page), re.M)) <= set(targets)


@pytest.mark.parametrize("page", PAGES)
def test_commands_name_only_files_that_exist(page):
    arguments = [argument for command in shell_commands(page) for argument in command]
    paths = [argument for argument in arguments if argument.startswith(("tests/", "deploy/", "helm/", "examples/"))]
    modules = [argument for argument in arguments if argument.startswith(("tests.", "benchmarks."))]
    paths += [module.replace(".", "/") + ".py" for module in modules]

    assert [path for path in paths if not (ROOT / path.partition("::")[0]).exists()] == []


def test_library_example_prints_its_finding(capsys):
    exec(code_blocks("docs/reference/api.md", "python")[0], {})

    assert "[lossy-promotion]" in capsys.readouterr().out


def test_declaration_guide_shows_the_example_file():
    [schema] = code_blocks("docs/guides/declare-a-major-version.md", "json")

    assert schema == (ROOT / "examples/order-without-fee.avsc").read_text()


@pytest.mark.parametrize(("level", "decision"), [("BACKWARD", "allow"), ("FORWARD", "reject"), ("FULL", "reject")])
def test_rename_in_the_guide_passes_only_backward(level, decision):
    renamed_fee = json.loads(code_blocks("docs/guides/remove-or-rename-a-field.md", "json")[1])
    old = json.loads((ROOT / "examples/order-v1.avsc").read_text())
    new = old | {"x-semver": "2.0.0", "fields": [old["fields"][0], renamed_fee]}

    verdict = check(new, [old], compatibility=level)

    assert (verdict.decision, [change.rule for change in verdict.changes]) == (decision, ["field-renamed"])


def test_every_metric_is_listed():
    page = read_page("docs/reference/metrics.md")
    families = Metrics().registry.collect()
    names = [family.name.removeprefix("compatgate_") for family in families if "compatgate" in family.name]

    assert names
    assert [name for name in names if not re.search(f"`{name}(_total)?`", page)] == []


@pytest.mark.parametrize("name", ["settings", "ledger", "operations", "limits"])
def test_pages_about_serve_name_only_real_options(name):
    options = {name for parameter in serve.params for name in parameter.opts} | {"--help"}

    assert set(re.findall(r"--[a-z][a-z-]+", read_page(f"docs/reference/{name}.md"))) <= options
