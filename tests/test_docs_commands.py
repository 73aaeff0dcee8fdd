"""The commands that the README and the manual show are run, against a real gate and registry."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from compatgate_proxy.cli.serve import configured, serve
from tests.support.docs import PAGES, blocks
from tests.support.gate import Client, Gate
from tests.support.git import commit
from tests.support.kits import run_kit
from tests.support.postgres import free_port
from tests.support.schemas import ROOT
from tests.support.upstream import recording_upstream

MODEL = {"unique_id": "model.shop.stg", "resource_type": "model", "compiled_code": "select id from raw_payments"}
MANIFEST = {"metadata": {"dbt_schema_version": "v12", "project_name": "shop"}, "nodes": {"model.shop.stg": MODEL}}


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    return [
        shlex.split(line, comments=True)
        for line in lines
        if line.startswith(("compatgate ", "python examples/", "pytest "))
    ]


def placed(words, addresses):
    return [re.sub(r"http://127\.0\.0\.1:(\d+)", lambda match: addresses[match[1]], each) for each in words]


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with recording_upstream(tmp_path_factory.mktemp("registry")) as running:
        yield running


@pytest.fixture(scope="module")
def gate(tmp_path_factory, registry):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "target").mkdir()
    commit(folder)
    policy = ("--policy", folder / "examples/policy.yaml")
    with Gate(folder, "--upstream", registry.url, *policy) as running:
        running.file("target/manifest.json", MANIFEST)
        running.send(
            "POST", "/subjects/orders-value/versions", {"schema": (ROOT / "examples/order-v1.avsc").read_text()}
        )
        yield running


@pytest.mark.parametrize("page", [each for each in PAGES[1:] if commands(each)], ids=lambda page: page.name)
def test_manual(page, gate, registry):
    approval = gate.send("DELETE", "/subjects/orders-value").approval
    for program, *words in commands(page):
        if program == "pytest":
            assert "passed" in run_kit(gate.folder / words[0]).stdout
            continue
        words = placed([approval if each == "ID" else each for each in words], {"8081": gate.url, "8085": registry.url})
        if words[0] == "serve":  # it names files and hosts that are not here, so only its options are read
            assert configured(serve.make_context("serve", words[1:]).params)
            continue
        result = gate.cli(*words)
        assert (result.returncode in (0, 1), bool(result.stdout or result.stderr)) == (True, True), result.stderr


def test_readme_from_scan_to_approval(tmp_path, gate, registry):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    scan, init, start, first, rejected, held, check = commands(PAGES[0])
    admin = f"127.0.0.1:{free_port()}"
    addresses = {"8085": registry.url, "9081": f"http://{admin}"}
    own = Gate(tmp_path, *placed(start[2:], addresses), "--admin-listen", admin, COMPATGATE_ADMIN_TOKEN="")

    def producer(words):
        command = [sys.executable, *placed(words[1:], addresses | {"8081": own.url})]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert [gate.cli(*placed(each[1:], addresses), cwd=tmp_path).returncode for each in (scan, init, check)] == [
        0,
        0,
        1,
    ]
    assert "orders-value" in (tmp_path / "scan.html").read_text()
    with own:
        assert producer(first).startswith("Registered as 1.0.0")
        assert "[decimal-rescaled]" in producer(rejected)
        own.change_policy(own.policy_file.read_text().replace("major: allow", "major: approve"))
        link = re.search(r"See (\S+) for", producer(held))[1]
        token = (tmp_path / "data/admin-token").read_text().strip()
        page = Client(link, {"Authorization": f"Bearer {token}"}).send("GET", "").body.decode()
        approval = re.search(r'action="/approvals/(\w+)"', page)[1]
        assert own.cli("approvals", "approve", approval, "--reason", "fine", token=token).returncode == 0
        assert producer(held).startswith("Registered as 2.0.0")
