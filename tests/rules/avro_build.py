"""Short spellings of Avro schemas, and of what a verdict says about them."""

import json
from typing import Any

from compatgate_rules import Policy, Schema, Verdict, check

UNDECLARED = Policy.from_yaml("defaults: {declare: never}")


def field(name: str, type_: Any, **more: Any) -> dict:
    return {"name": name, "type": type_, **more}


def record(*fields: dict, name: str = "Order", **more: Any) -> dict:
    return {"type": "record", "name": name, "fields": list(fields), **more}


def holding(type_: Any, **more: Any) -> dict:
    """A record with the one field `v`."""
    return record(field("v", type_, **more))


def enum(symbols: str, name: str = "Stage", **more: Any) -> dict:
    return {"type": "enum", "name": name, "symbols": list(symbols), **more}


def fixed(size: int, name: str = "Hash", **more: Any) -> dict:
    return {"type": "fixed", "name": name, "size": size, **more}


def array(items: Any, **more: Any) -> dict:
    return {"type": "array", "items": items, **more}


def mapping(values: Any, **more: Any) -> dict:
    return {"type": "map", "values": values, **more}


def logical(base: str, name: str, **more: Any) -> dict:
    return {"type": base, "logicalType": name, **more}


def decimal(precision: int, scale: int) -> dict:
    return logical("bytes", "decimal", precision=precision, scale=scale)


def connect(base: str, name: str, **parameters: str) -> dict:
    return {"type": base, "connect.name": name} | ({"connect.parameters": parameters} if parameters else {})


def referring(schema: Any, **references: Any) -> Schema:
    return Schema(json.dumps(schema), references={name: json.dumps(each) for name, each in references.items()})


def judged(
    *versions: Any, level: str = "BACKWARD", policy: Policy | str | None = UNDECLARED, subject: str = ""
) -> Verdict:
    """The verdict on the last of `versions`. A `policy` in text is added to the defaults."""
    if isinstance(policy, str):
        policy = Policy.from_yaml(f"defaults: {{declare: never, {policy}}}")
    *history, new = (each if isinstance(each, Schema) else Schema(json.dumps(each)) for each in versions)
    return check(new, history, policy=policy, subject=subject, compatibility=level)


def conflicts(verdict: Verdict) -> list[str]:
    return sorted(f"{each.direction} {each.rule} {each.path}".strip() for each in verdict.findings if each.direction)


def warnings(verdict: Verdict) -> list[str]:
    return sorted(f"{each.rule} {each.path}".strip() for each in verdict.findings if not each.direction)


def changes(verdict: Verdict) -> list[str]:
    return sorted(f"{each.rule} {each.path}".strip() for each in verdict.changes)
