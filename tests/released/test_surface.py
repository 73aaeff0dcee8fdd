"""Programs rely on the names in `surface.txt`. Add a line for a new one, and take none away."""

import inspect
import json
from dataclasses import fields
from pathlib import Path

import click
import yaml

import compatgate_rules
from compatgate_proxy.cli import main
from compatgate_proxy.config import Config
from compatgate_proxy.metrics import Metrics
from tests.support.gate import Gate
from tests.support.schemas import ROOT


def commands(command, name):
    yield name
    for each in command.params:
        choices = [f" {word}" for word in getattr(each.type, "choices", ())]
        if isinstance(each, click.Option):
            yield from (f"{name} {flag}{word}" for flag in each.opts + each.secondary_opts for word in ("", *choices))
    if isinstance(command, click.Group):
        for word in command.list_commands(None):
            yield from commands(command.get_command(None, word), f"{name} {word}")


def policy_keys(node, definitions, path):
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    for key, inner in node.get("properties", {}).items():
        yield f"{path}{key}"
        yield from policy_keys(inner, definitions, f"{path}{key}.")
    for inner in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from policy_keys(inner, definitions, path)


def library():
    yield from compatgate_rules.__all__
    for each in (compatgate_rules.check, compatgate_rules.Schema):
        yield from (f"{each.__name__}({name})" for name in inspect.signature(each).parameters)
    for each in (compatgate_rules.Verdict, compatgate_rules.Change, compatgate_rules.Finding):
        yield from (f"{each.__name__}.{field.name}" for field in fields(each))


def surface(gate):
    policy = json.loads(gate.cli("policy", "schema").stdout)
    routes = gate.admin.get("/api/v1/openapi.json")["paths"]
    rules = {each["id"] for each in gate.cli_json("rules")}
    kinds = {
        "action": yaml.safe_load((ROOT / "action.yml").read_text())["inputs"],
        "command": commands(main, "compatgate"),
        "library": library(),
        "metric": [each.name for each in Metrics().registry.collect() if each.name.startswith("compatgate")],
        "policy": [each for each in policy_keys(policy, policy["$defs"], "") if each.split(".")[-1] not in rules],
        "route": [f"{method.upper()} {path}" for path, methods in routes.items() for method in methods],
        "rule": rules,
        "setting": [f"COMPATGATE_{name.upper()}" for name in Config.model_fields],
    }
    return {f"{kind} {name}" for kind, names in kinds.items() for name in names}


def test_no_public_name_goes_and_none_comes_unnoticed(tmp_path):
    listed = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    with Gate(tmp_path) as gate:
        today = surface(gate)

    assert sorted(listed - today) == [], "these were released, and must keep working"
    assert sorted(today - listed) == [], "add these to surface.txt, if they are meant to stay for good"
