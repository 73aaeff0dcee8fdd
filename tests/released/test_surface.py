"""Programs rely on the names in `surface.txt`. Add a line for a new one, and take none away."""

import inspect
import json
from dataclasses import fields
from pathlib import Path

import click
import yaml

import compatgate_rules
from compatgate_proxy import producer
from compatgate_proxy.cli import main
from compatgate_proxy.config import Config
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.monitor.metrics import MonitorMetrics
from compatgate_proxy.monitor.partitions import StopReason
from compatgate_rules import catalog
from compatgate_rules.levels import Action
from compatgate_rules.records import quarantine
from compatgate_rules.records.checker import RecordFinding
from tests.records.commands import doubles_schema, framed_doubles, register, write_records
from tests.support.gate import Gate
from tests.support.schemas import BROKEN, FIRST, ROOT

POLICY = "subjects: [{match: s, consumers: [{id: a, pin: 1.x, reads: [fee]}]}]"
KEYS_OF_DATA = ("written", "read", "record", "value", "baselines")
"""The keys inside these are the user's own names."""


def commands(command, name):
    yield name
    for parameter in command.params:
        choices = [f" {word}" for word in getattr(parameter.type, "choices", ())]
        if isinstance(parameter, click.Option):
            yield from (
                f"{name} {flag}{word}" for flag in parameter.opts + parameter.secondary_opts for word in ("", *choices)
            )
        else:
            yield f"{name} {parameter.name.upper()}"
    if isinstance(command, click.Group):
        for word in command.list_commands(None):
            yield from commands(command.get_command(None, word), f"{name} {word}")


def variables(command):
    yield from (parameter.envvar for parameter in command.params if parameter.envvar)
    for word in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from variables(command.get_command(None, word))


def keys_of(value, path=""):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from () if key.isdigit() else [f"{path}{key}"]  # A number as a key is a version.
        yield from () if key in KEYS_OF_DATA else keys_of(inner, f"{path}{key}.")
    for inner in value if isinstance(value, list) else ():
        yield from keys_of(inner, path)


def records_file(gate):
    """Write a record without an envelope, and then records whose unit changes."""
    schema_id = register(gate, "s-value", json.loads(doubles_schema(["amount"])))
    amounts = [(100 + index % 7) * (1 if index < 100 else 100) for index in range(200)]
    values = [b"\0", *(framed_doubles(schema_id, [amount]) for amount in amounts)]
    return write_records(gate.folder / "records.jsonl", values)


def outputs(gate):
    """Of the commands that do not just print the admin API's answer."""
    files = f"{gate.file('new.avsc', BROKEN)} --against {gate.file('old.avsc', FIRST)} --policy policy.yaml --subject s"
    registry, table = f"--registry {gate.url}", "--table t --dialect duckdb"
    runs = {
        "check": files,
        "describe": "new.avsc",
        "doctor": f"--upstream {gate.url} --data-dir data",
        "history": f"stored {registry}",
        "migrate ddl": f"{files} {table}",
        "migrate kit": files,
        "migrate views": f"old.avsc --against new.avsc {table} --view v",
        "policy explain": "s",
        "records check": f"--topic s {registry} --file {records_file(gate)} --schema old.avsc --show-values",
        "rules": "",
        "scan": registry,
    }
    for name, options in runs.items():
        yield from (f"{name} {key}" for key in keys_of(gate.cli_json(*name.split(), *options.split())))
    for file in ("kit.json", "records.json"):
        yield from (
            f"{file} {key}" for key in keys_of(json.loads((gate.folder / "compatgate-kit/a" / file).read_text()))
        )


def bodies(api):
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            name = f"{method.upper()} {path}"
            yield from (
                f"{name} ?{parameter['name']}"
                for parameter in route.get("parameters", ())
                if parameter["in"] == "query"
            )
            answers = [response for status, response in route["responses"].items() if status.startswith("2")]
            for mark, parts in ((">", [route.get("requestBody", {})]), ("<", answers)):
                for content in (content for part in parts for content in part.get("content", {}).values()):
                    keys = schema_keys(content["schema"], api["components"]["schemas"], "")
                    yield from (f"{name} {mark} {key}" for key in keys)


def schema_keys(node, definitions, path):
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    for key, inner in node.get("properties", {}).items():
        yield f"{path}{key}"
        yield from schema_keys(inner, definitions, f"{path}{key}.")
    for inner in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from schema_keys(inner, definitions, path)


def library():
    yield from compatgate_rules.__all__
    for public in (compatgate_rules.check, compatgate_rules.Schema):
        yield from (f"{public.__name__}({name})" for name in inspect.signature(public).parameters)
    for public in (
        compatgate_rules.Verdict,
        compatgate_rules.Change,
        compatgate_rules.Finding,
        compatgate_rules.Example,
        compatgate_rules.Repair,
        compatgate_rules.RepairStep,
    ):
        yield from (f"{public.__name__}.{field.name}" for field in fields(public))


def producer_library():
    yield from producer.__all__
    yield from (f"CheckedSerializer({name})" for name in inspect.signature(producer.CheckedSerializer).parameters)
    yield from (f"InvalidRecordError.{name}" for name in producer.InvalidRecordError.__annotations__)


def quarantine_names():
    finding = RecordFinding(catalog.RECORD_UNDECODABLE, "", "", Action.REJECT)
    headers = dict(quarantine.quarantine_headers([finding], "orders", 0, 0))
    yield from (*headers, quarantine.UNSERIALIZED_HEADER)
    yield from keys_of(json.loads(headers[quarantine.FAULTS_HEADER]), f"{quarantine.FAULTS_HEADER} ")


def surface(gate):
    policy = json.loads(gate.cli("policy", "schema").stdout)
    api = gate.admin.get("/api/v1/openapi.json")
    # The manual excepts these routes from the promise. The bundle that is made from them is what stays stable.
    api["paths"] = {path: methods for path, methods in api["paths"].items() if not path.startswith("/api/v1/audit/")}
    rules = {rule["id"] for rule in gate.cli_json("rules")}
    metrics = [*Metrics().registry.collect(), *MonitorMetrics().registry.collect()]
    kinds = {
        "action": yaml.safe_load((ROOT / "action.yml").read_text())["inputs"],
        "body": bodies(api),
        "command": commands(main, "compatgate"),
        "library": library(),
        "metric": [metric.name for metric in metrics if metric.name.startswith("compatgate")],
        "output": outputs(gate),
        "policy": [key for key in schema_keys(policy, policy["$defs"], "") if key.split(".")[-1] not in rules],
        "producer": producer_library(),
        "quarantine-header": quarantine_names(),
        "route": [f"{method.upper()} {path}" for path, methods in api["paths"].items() for method in methods],
        "rule": rules,
        "setting": [*(f"COMPATGATE_{name.upper()}" for name in Config.model_fields), *variables(main)],
        "stop-reason": [reason.value for reason in StopReason],
    }
    return {f"{kind} {name}" for kind, names in kinds.items() for name in names}


def test_no_public_name_goes_and_none_comes_unnoticed(tmp_path):
    listed = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    with Gate(tmp_path, policy=POLICY) as gate:
        gate.set_level("stored", "NONE")
        gate.load("stored", FIRST, BROKEN | {"x-semver": "2.0.0"})
        today = surface(gate)

    assert sorted(listed - today) == [], "these were released, and must keep working"
    assert sorted(today - listed) == [], "add these to surface.txt, if they are meant to stay for good"
