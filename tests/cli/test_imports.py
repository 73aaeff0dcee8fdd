"""A local check is quick because of what it does not import, and a server imports all of that as it starts.

Neither imports the checks of records.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compatgate_rules import Policy
from compatgate_rules.policy import policy_fingerprint, settings_for
from tests.support.gate import Gate

EXAMPLES = Path(__file__).parents[2] / "examples"

NEVER_NEEDED = {"aiohttp", "asyncio", "prometheus_client", "pydantic_settings", "rich", "sqlalchemy", "ssl"}
FOR_AVRO = {"fastavro"}
FOR_JSON_SCHEMA = {"jsonschema_rs", "referencing", "compatgate_rules.compare.regex"}
FOR_A_POLICY = {"pydantic", "ruamel.yaml", "importlib.metadata"}
FOR_VIEWS = {"compatgate_rules.sql"}
DEFERRED = FOR_AVRO | FOR_JSON_SCHEMA | FOR_A_POLICY | FOR_VIEWS
FOR_RECORDS = re.compile(
    r"cel_expr_python|compatgate_rules\.(records|formats\.\w+\.decoding)|compatgate_proxy\.(records|monitor|producer)"
)

LIST_MODULES_AFTER_COMMAND = """
import sys
from compatgate_proxy.cli import main
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""


@pytest.fixture
def files(save, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    save(
        {
            "old.json": {"type": "object", "properties": {"id": {"type": "integer"}}},
            "new.json": {"type": "object", "properties": {"id": {"type": "string"}}},
            "reworded.avsc": (EXAMPLES / "order-v1.avsc").read_text().replace('"fields"', '"note": "New", "fields"', 1),
            "order.avsc": (EXAMPLES / "order-v1.avsc").read_text(),
        }
    )
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in ("init -q", "add order.avsc", "commit -qm Start"):
        subprocess.run([*git, *arguments.split()], check=True)
    shutil.copy("order-v2.avsc", "order.avsc")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("arguments", "decision", "needed"),
    [
        ("order-v2.avsc --against order-v1.avsc", "reject", FOR_AVRO),
        ("reworded.avsc --against order-v1.avsc", "allow", set()),
        ("new.json --against old.json", "reject", FOR_JSON_SCHEMA),
        ("order.avsc --against-git HEAD", "reject", FOR_AVRO),
        ("order-v2.avsc --against order-v1.avsc --policy policy.yaml", "reject", FOR_AVRO | FOR_A_POLICY),
    ],
)
def test_a_local_check_imports_only_what_it_needs(arguments, decision, needed):
    command = [sys.executable, "-c", LIST_MODULES_AFTER_COMMAND, "check", *arguments.split()]

    process = subprocess.run(command, capture_output=True, text=True)

    modules = set(process.stderr.split())
    assert process.stdout.startswith(f"{arguments.split()[0]}: {decision}")
    assert "compatgate_rules" in modules
    assert modules & (NEVER_NEEDED | DEFERRED) <= needed
    assert not any(map(FOR_RECORDS.fullmatch, modules))


def imported_in(verbose_output):
    return set(re.findall(r"^import '([\w.]+)'", verbose_output, re.MULTILINE))


def test_a_worker_imports_everything_before_its_first_job():
    command = [sys.executable, "-v", "-m", "compatgate_proxy.workers", "100", "100", "1024"]

    process = subprocess.run(command, input="", capture_output=True, text=True, check=True)

    assert imported_in(process.stderr) >= DEFERRED
    assert not any(map(FOR_RECORDS.fullmatch, imported_in(process.stderr)))


def test_the_gate_imports_everything_before_its_first_request(tmp_path):
    with Gate(tmp_path, command=[sys.executable, "-v", "-m", "compatgate_proxy"]) as gate:
        modules = imported_in(gate.log_file.read_text())

    assert modules >= DEFERRED
    assert not any(map(FOR_RECORDS.fullmatch, modules))


def test_the_built_in_policy_is_that_of_a_file_that_says_nothing():
    built_in, empty = Policy(), Policy.from_yaml("version: 1")

    assert built_in == empty != Policy.from_yaml("defaults: {mode: observe}")
    assert settings_for(built_in, "orders") == settings_for(empty, "orders")
    assert policy_fingerprint(built_in) == policy_fingerprint(empty)
