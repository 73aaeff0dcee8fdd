"""What the docs show is what the product does."""

import re
import subprocess
import sys

import pytest

from compatgate_proxy.cli import main
from compatgate_proxy.cli.serve import serve
from compatgate_proxy.metrics import Metrics
from compatgate_rules import Policy, check
from tests.support.docs import PAGES, blocks
from tests.support.gate import environment, run
from tests.support.schemas import BROKEN, FIRST, PATCHED, ROOT


def test_readme_shows_the_rejection_that_the_demo_prints():
    demo = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True, env=environment()
    )

    assert blocks("README.md", "text")[0] in demo.stdout
    assert re.findall(r"Registered as (\S+\d)", demo.stdout) == ["1.0.0", "1.0.1", "2.0.0"]


def test_rules_page_is_current():
    assert (ROOT / "docs/rules.md").read_text() == run("rules", "--format", "markdown").stdout, "run `make docs`"


def test_policies_load_and_the_first_holds_the_built_in_values():
    built_in, payments = map(Policy.from_yaml, blocks("docs/policy.md", "yaml"))
    example = Policy.from_yaml((ROOT / "examples/policy.yaml").read_text())

    for new, old in ((BROKEN, FIRST), (FIRST, PATCHED), (PATCHED, FIRST)):
        assert check(new, [old], policy=built_in, compatibility="FULL") == check(new, [old], compatibility="FULL")
    for policy in (payments, example):
        assert check(FIRST, policy=policy, subject="payments.cards").compatibility == "FULL_TRANSITIVE"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_policy_loads_and_every_command_is_real(page):
    for text in blocks(page, "yaml"):
        assert not re.match("(version|defaults|subjects):", text) or Policy.from_yaml(text) != Policy()
    for first, second in re.findall(r"`compatgate ([a-z]+) ?([a-z]*)", page.read_text()):
        command = main.get_command(None, first)
        assert command, first
        assert not second or second in getattr(command, "commands", [second])


def test_library_example(capsys):
    exec(blocks("docs/api.md", "python")[0], {})

    assert "[lossy-promotion]" in capsys.readouterr().out


def test_every_metric_is_listed():
    page = (ROOT / "docs/operations.md").read_text()
    names = [
        each.name.removeprefix("compatgate_") for each in Metrics().registry.collect() if "compatgate" in each.name
    ]

    assert names
    assert [name for name in names if not re.search(f"`{name}(_total)?`", page)] == []


def test_operations_page_names_only_real_options():
    options = {name for each in serve.params for name in each.opts} | {"--help"}

    assert set(re.findall(r"--[a-z][a-z-]+", (ROOT / "docs/operations.md").read_text())) <= options


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
