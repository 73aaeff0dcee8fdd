"""The commands that the README and the manual show are run against a real gate and registry.

A command that is added to a page needs a row in `EXPECTED`.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from confluent_kafka import Producer
from pydantic import SecretStr

from compatgate_proxy.cli.monitor import monitor
from compatgate_proxy.cli.serve import config_from_options, serve
from tests.owners.teams import Member
from tests.records.commands import encoded, framed
from tests.support.docs import PAGES, code_blocks, shell_commands, without_dates
from tests.support.gate import Client, Gate
from tests.support.git import commit
from tests.support.kits import run_kit
from tests.support.postgres import free_port
from tests.support.schemas import ROOT
from tests.support.upstream import recording_upstream

pytestmark = pytest.mark.integration


class Run(NamedTuple):
    """A command that is run, with its exit status and a regular expression that its output must contain."""

    start: str
    status: int
    output: str
    file: str | None = None
    """The file that holds the output, if the command does not print it."""


class Serve(NamedTuple):
    """A `serve` command. It may name files and hosts that do not exist here, so its options are only parsed."""

    settings: dict[str, Any]
    start: str = "compatgate serve"


class Export(NamedTuple):
    """An `export` of a variable, with the settings that `serve` then has."""

    settings: dict[str, Any]
    start: str = "export "


class Monitor(NamedTuple):
    """A `monitor` command. It would run until it is stopped, so its options are only parsed."""

    options: dict[str, Any]
    start: str = "compatgate monitor"


EXPECTED: dict[str, list[Run | Serve | Export | Monitor]] = {
    "docs/guides/several-environments.md": [
        Run("compatgate publish", 0, r"order-v1\.avsc: already stored \(1\.0\.0"),
    ],
    "docs/reference/publish.md": [
        Run("compatgate publish", 0, r"0 would be registered, 1 already stored"),
    ],
    "docs/guides/approve-a-break.md": [
        Run("compatgate check", 1, r"Ask shop and finance each to run"),
        Run("compatgate approvals approve", 0, r"It still waits for finance"),
        Run("compatgate approvals approve", 0, r"Approved \w+ for orders-value"),
        Run("compatgate publish", 0, r"2\.0\.0"),
        Run("compatgate approvals list", 0, r"pending +delete +orders-value"),
        Run("compatgate approvals show", 0, r"status: +pending[\s\S]*actions\.delete"),
        Run("compatgate approvals deny", 0, r"Denied \w+ for orders-value"),
    ],
    "docs/guides/audit.md": [
        Run("compatgate audit export --subject", 0, r"Wrote the bundle for orders-value"),
        Run("compatgate audit export --subject", 0, r"Wrote the bundle for version 1\.0\.0 of orders-value"),
        Run("compatgate audit export --since", 0, r"Wrote the bundle for all subjects from"),
        Run("compatgate audit verify", 0, r"orders-audit verifies"),
    ],
    "docs/guides/back-up-and-restore.md": [
        Run("compatgate backup", 0, r"Backed up the ledger data/ledger\.db to backups/monday"),
        Run("compatgate restore backups", 0, r"Restored the ledger new-data/ledger\.db"),
        Run("compatgate restore --in-place", 0, r"Every token is revoked"),
    ],
    "docs/guides/change-data-capture.md": [
        Run("compatgate policy init", 0, r"\n  mode: enforce # or alert", file="policy.yaml"),
        Run("compatgate check", 0, r"warn\[decimal-rescaled\] fee[\s\S]*finance\.daily-margin \(owner: finance\)"),
        Run("compatgate doctor", 0, r"warn +policy +`mode: alert` admits breaks, but no alert is sent"),
    ],
    "docs/guides/check-in-ci.md": [
        Run("compatgate check examples/order-v2.avsc", 1, r"\*\*reject\*\* `decimal-rescaled` fee"),
        Run("compatgate check examples --against-git", 0, r"No schema changed"),
    ],
    "docs/guides/check-records.md": [
        Run("compatgate records check", 0, r"version 1: 2 valid records[\s\S]*`baseline: 1` is safe"),
        Run("compatgate policy check", 0, r"policy\.yaml is valid"),
        Run("compatgate records check", 1, r"record-condition-failed[\s\S]*offset 1: .*positive-fee"),
        Run("compatgate tokens create", 0, r"^cg_[\w-]{43}\n$"),
        Monitor({"policy_file": Path("policy.yaml"), "token_file": Path("monitor-token")}),
    ],
    "docs/guides/declare-a-major-version.md": [
        Run("compatgate check", 0, r"allow \(major change, 1\.0\.0 -> 2\.0\.0"),
    ],
    "docs/guides/generated-schemas.md": [
        Run("compatgate check", 1, r'\n\+ +\{"name": "fee_v2"'),
    ],
    "docs/guides/migrate-consumers.md": [
        Run("compatgate consumers matrix", 0, r"finance\.daily-margin .* fee: required-field-removed +breaks +reject"),
        Run("compatgate migrate kit", 0, r'"missing": \[\s*"fee"', file="compatgate-kit/finance_daily_margin/kit.json"),
        Run("pytest compatgate-kit", 1, r"2 failed, 6 passed"),
        Run("compatgate migrate certify", 1, r"finance\.daily-margin +blocked +8"),
        Run("compatgate migrate status", 0, r"finance\.daily-margin +finance +migrated"),
        Run("compatgate migrate retire", 1, r"orders-value: no-go"),
    ],
    "docs/guides/remove-or-rename-a-field.md": [
        Run("compatgate deprecate", 0, r'Receipt \d+: .*"fee" is deprecated'),
        Run("compatgate deprecations", 0, r"orders-value +fee +running .* finance\.daily-margin"),
    ],
    "docs/guides/respond-to-an-alert.md": [
        Run("compatgate doctor", 0, r"ok +policy +examples/policy\.yaml[\s\S]*ok +registry"),
    ],
    "docs/guides/roll-out.md": [
        Run("compatgate scan", 0, r"orders-value +AVRO +BACKWARD +1 +1\.0\.0"),
        Run("compatgate scan", 0, r"<html[\s\S]*1 subject", file="scan.html"),
        Run("compatgate policy init", 0, r"\n  compatibility: BACKWARD", file="policy.yaml"),
        Run("compatgate doctor", 0, r"ok +policy +policy\.yaml[\s\S]*ok +registry"),
        Serve({"observe": True, "upstream": "http://127.0.0.1:8085"}),
    ],
    "docs/guides/schema-rejected.md": [
        Run("compatgate rules", 0, r"id: +decimal-rescaled[\s\S]*fix: +Keep the scale"),
        Run("compatgate check", 0, r'allow \(patch change[\s\S]*Repaired:\n  fee: .*"fee_v2"'),
    ],
    "docs/guides/team-policies.md": [
        Run("compatgate policy check", 0, r"teams/payments\.yaml is valid\."),
        Run("compatgate policy explain", 0, r"compatibility +\S+/teams/payments\.yaml:2 .* FULL_TRANSITIVE"),
    ],
    "docs/guides/set-up-sign-in.md": [
        Export({"public_url": "https://compatgate.example"}),
        Export({"oidc_issuer": "https://login.example/realms/staff"}),
        Export({"oidc_client_secret": SecretStr("the-secret-from-the-provider")}),
        Export({"oidc_grant": ("engineering=viewer", "{team}-leads=approver:{team}")}),
    ],
    "docs/guides/write-a-policy.md": [
        Run("compatgate policy check", 0, r"examples/policy\.yaml is valid"),
        Run("compatgate policy explain", 0, r"compatibility +examples/policy\.yaml:\d+ .* FULL_TRANSITIVE"),
    ],
    "docs/policy.md": [
        Run("compatgate policy schema", 0, r'"notice_days": \{'),
    ],
    "docs/reference/approvals.md": [
        Run("compatgate tokens create", 0, r"^cg_[\w-]{43}\n"),
        Run("compatgate tokens list", 0, r"orders-lead +approver +orders-service"),
        Run("compatgate tokens revoke", 0, r"Revoked orders-lead"),
    ],
    "docs/reference/consumers.md": [
        Run("compatgate consumers list", 0, r"finance\.daily-margin +finance +explicit +policy .* fee, id"),
        Run("compatgate consumers matrix", 0, r"finance\.daily-margin .* fee: decimal-rescaled +breaks +reject"),
    ],
    "docs/reference/events.md": [
        Serve({"kafka_bootstrap": "broker:9093"}),
    ],
    "docs/reference/importing.md": [
        Run("compatgate consumers import", 0, r"raw_payments +model\.shop\.stg .* id\n[\s\S]*Nothing was stored"),
        Run("compatgate consumers import", 0, r"payments-value +model\.shop\.stg .* id\n[\s\S]*Stored 1 consumer"),
        Run("compatgate consumers sources", 0, r"shop +dbt .* 1 +payments-value"),
    ],
    "docs/reference/inspecting.md": [
        Run("compatgate history", 0, r"## 1\.0\.0 \(registry version 1"),
        Run("compatgate describe", 0, r"fee +number +decimal\(9, 2\) +yes"),
        Run("compatgate export", 0, r"apiVersion: v3\.0\.2[\s\S]*name: fee", file="orders.odcs.yaml"),
    ],
    "docs/reference/repairs.md": [
        Run("compatgate check", 1, r"^--- a/examples/order-v2\.avsc\n"),
        Run("compatgate check", 0, r'"replaced_by": "fee_v2"', file="examples/order-v2.avsc"),
    ],
    "docs/reference/settings.md": [
        Serve({"upstream": "https://registry.example:8081"}),
        Export({"upstream_authorization": {"target-sr-cluster": "lsrc-123", "Confluent-Identity-Pool-Id": "pool-abc"}}),
    ],
    "docs/reference/views.md": [
        Run("compatgate migrate ddl", 0, r'\nALTER TABLE "sales"\."orders" ALTER COLUMN "fee" TYPE NUMERIC\(11, 4\)'),
        Run("compatgate migrate views", 0, r'CREATE VIEW "old_orders"[\s\S]*CAST\(t\."fee" AS NUMERIC\(11, 4\)\)'),
    ],
}

NOT_RUN = (
    "make ",
    "pip ",
    "git ",
    "docker ",
    "helm ",
    ".ci/run",
    ".venv/bin/pip ",
    ".venv/bin/pytest ",
    ".venv/bin/python -m ",
)
"""These install, deploy, test or benchmark the project. `test_docs.py` checks the targets and files that they name."""

DBT_MODEL = {"unique_id": "model.shop.stg", "resource_type": "model", "compiled_code": "select id from raw_payments"}
DBT_MANIFEST = {
    "metadata": {"dbt_schema_version": "v12", "project_name": "shop"},
    "nodes": {"model.shop.stg": DBT_MODEL},
}


def commands_to_run(page):
    return [command for command in shell_commands(page) if not shlex.join(command).startswith(NOT_RUN)]


def with_real_urls(arguments, urls_by_port):
    """Replace the manual's addresses with those of the servers that the test started."""
    pattern = re.compile(r"http://127\.0\.0\.1:(\d+)")
    return [pattern.sub(lambda match: urls_by_port[match[1]], argument) for argument in arguments]


def example_schema(name):
    return json.loads((ROOT / "examples" / name).read_text())


@pytest.fixture
def registry(tmp_path_factory):
    with recording_upstream(tmp_path_factory.mktemp("registry")) as upstream:
        yield upstream


@pytest.fixture
def gate(tmp_path, registry):
    """Start a gate under the example policy, with the first version of `orders-value`.

    Each page gets its own gate, because commands such as `deprecate` change what later commands print.
    """
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "target").mkdir()
    commit(tmp_path)
    with Gate(tmp_path, "--upstream", registry.url, "--policy", tmp_path / "examples/policy.yaml") as running:
        running.file("target/manifest.json", DBT_MANIFEST)
        running.load("orders-value", example_schema("order-v1.avsc"))
        yield running


def run_command(command, gate, registry):
    program, *arguments = with_real_urls(command, {"8081": gate.url, "8085": registry.url})
    if program == "pytest":
        return run_kit(gate.folder / arguments[0])
    return gate.cli(*arguments)


@pytest.mark.parametrize("page", sorted({*PAGES, *EXPECTED} - {"README.md"}))
def test_every_command_has_an_expectation(page):
    commands = [shlex.join(command) for command in commands_to_run(page)]
    starts = [expected.start for expected in EXPECTED.get(page, [])]

    assert len(commands) == len(starts), f"EXPECTED needs one row for each of {commands}"
    for command, start in zip(commands, starts, strict=True):
        assert command.startswith(start)


SIGN_OFF_GUIDE = "docs/guides/approve-a-break.md"


def test_sign_off_guide_from_request_to_registration(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    [policy] = code_blocks(SIGN_OFF_GUIDE, "yaml")
    with Gate(tmp_path, policy=policy) as gate:
        gate.load("orders-value", example_schema("order-v1.avsc"))
        shop, finance = (Member(gate, f"{team}-lead", team).token for team in ("shop", "finance"))
        tokens = [shop, shop, finance, shop, finance, finance, finance]
        for command, expected, token in zip(
            commands_to_run(SIGN_OFF_GUIDE), EXPECTED[SIGN_OFF_GUIDE], tokens, strict=True
        ):
            if expected.start == "compatgate approvals list":
                gate.send("DELETE", "/subjects/orders-value")
            pending = gate.cli_json("approvals", "list")
            arguments = [pending[0]["id"] if word == "ID" else word for word in command[1:]]
            result = gate.cli(*with_real_urls(arguments, {"8081": gate.url}), token=token)
            assert result.returncode == expected.status, (command, result.stdout, result.stderr)
            assert re.search(expected.output, result.stdout), (command, result.stdout)


RECORDS_GUIDE = "docs/guides/check-records.md"


def test_records_guide_from_a_first_check_to_the_monitors_options(tmp_path):
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = producer.list_topics(timeout=30).brokers.values()
    schema = example_schema("order-v1.avsc")
    *commands, start_monitor = commands_to_run(RECORDS_GUIDE)
    *runs, expected_monitor = EXPECTED[RECORDS_GUIDE]
    with Gate(tmp_path, policy=code_blocks(RECORDS_GUIDE, "yaml")[0]) as gate:
        schema_id = gate.register("orders-value", schema).json["id"]
        for fee in ("12.34", "-1.00"):
            producer.produce("orders", framed(schema_id, encoded(schema, id="A-1", fee=Decimal(fee))), partition=0)
        assert producer.flush(30) == 0
        for command, expected in zip(commands, runs, strict=True):
            arguments = [f"{broker.host}:{broker.port}" if word == "127.0.0.1:9092" else word for word in command[1:]]
            result = gate.cli(*with_real_urls(arguments, {"8081": gate.url}))
            assert result.returncode == expected.status, (command, result.stdout, result.stderr)
            assert re.search(expected.output, result.stdout), (command, result.stdout)
        gate.file("monitor-token", result.stdout)
    producer.close()

    with chdir(tmp_path):
        options = monitor.make_context("monitor", start_monitor[2:]).params
    assert {name: options[name] for name in expected_monitor.options} == expected_monitor.options


@pytest.mark.parametrize(
    "page",
    [
        page
        for page, rows in EXPECTED.items()
        if page not in (SIGN_OFF_GUIDE, RECORDS_GUIDE) and any(type(row) is Run for row in rows)
    ],
)
def test_commands_give_the_expected_status_and_output(page, gate, registry):
    for command, expected in zip(commands_to_run(page), EXPECTED[page], strict=True):
        if isinstance(expected, Run):
            result = run_command(command, gate, registry)
            assert result.returncode == expected.status, (command, result.stdout, result.stderr)
            output = (gate.folder / expected.file).read_text() if expected.file else result.stdout
            assert re.search(expected.output, output), (command, output)


@pytest.mark.parametrize("page", [page for page, rows in EXPECTED.items() if any(type(row) is Serve for row in rows)])
def test_serve_commands_give_the_expected_settings(page):
    for command, expected in zip(commands_to_run(page), EXPECTED[page], strict=True):
        if isinstance(expected, Serve):
            config = config_from_options(serve.make_context("serve", command[2:]).params)
            assert config.model_dump(include=set(expected.settings)) == expected.settings


@pytest.mark.parametrize("page", [page for page, rows in EXPECTED.items() if any(type(row) is Export for row in rows)])
def test_exported_variables_give_the_expected_settings(page, monkeypatch):
    for command, expected in zip(commands_to_run(page), EXPECTED[page], strict=True):
        if isinstance(expected, Export):
            monkeypatch.setenv(*command[1].split("=", 1))
            config = config_from_options({})
            assert {name: getattr(config, name) for name in expected.settings} == expected.settings


def test_quoted_messages_are_what_a_producer_gets(gate):
    first, without_fee = example_schema("order-v1.avsc"), example_schema("order-without-fee.avsc")
    undeclared = first | {"fields": without_fee["fields"]}
    gate.load("unread-value", first)
    messages = {
        "docs/guides/schema-rejected.md": gate.register("orders-value", example_schema("order-v2.avsc")).message,
        "docs/guides/declare-a-major-version.md": gate.register("unread-value", undeclared).message,
        "docs/reference/consumers.md": gate.register("orders-value", without_fee).message,
    }

    for page, message in messages.items():
        [quote] = code_blocks(page, "text")
        assert without_dates(quote.strip()) in without_dates(message)


def test_readme_from_scan_to_approval(tmp_path_factory, gate, registry):
    scan, init, start, register_first, register_rescaled, register_without_fee, check = commands_to_run("README.md")
    folder = tmp_path_factory.mktemp("readme")
    shutil.copytree(ROOT / "examples", folder / "examples")
    admin_address = f"127.0.0.1:{free_port()}"
    urls_by_port = {"8085": registry.url, "9081": f"http://{admin_address}"}
    serve_options = with_real_urls(start[2:], urls_by_port)
    readme_gate = Gate(folder, *serve_options, "--admin-listen", admin_address, COMPATGATE_ADMIN_TOKEN="")

    def run_compatgate(command):
        return gate.cli(*with_real_urls(command[1:], urls_by_port), cwd=folder)

    def run_producer(command, expected_status):
        arguments = with_real_urls(command[1:], {"8081": readme_gate.url})
        result = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
        assert result.returncode == expected_status, result.stdout + result.stderr
        return result.stdout

    assert run_compatgate(scan).returncode == 0
    assert "orders-value" in (folder / "scan.html").read_text()
    assert run_compatgate(init).returncode == 0
    assert "major: allow" in readme_gate.policy_file.read_text()

    with readme_gate:
        assert run_producer(register_first, 0).startswith("Registered as 1.0.0")
        assert "[decimal-rescaled]" in run_producer(register_rescaled, 1)

        readme_gate.change_policy(readme_gate.policy_file.read_text().replace("major: allow", "major: approve"))
        link = re.search(r"See (\S+) for", run_producer(register_without_fee, 1))[1]
        token = (folder / "data/admin-token").read_text().strip()
        decision_page = Client(link, {"Authorization": f"Bearer {token}"}).send("GET", "").body.decode()
        approval_id = re.search(r'action="/approvals/(\w+)"', decision_page)[1]
        assert readme_gate.cli("approvals", "approve", approval_id, "--reason", "fine", token=token).returncode == 0
        assert run_producer(register_without_fee, 0).startswith("Registered as 2.0.0")

    checked = run_compatgate(check)
    assert checked.returncode == 1
    assert "reject[decimal-rescaled] fee" in checked.stdout
