"""Asks for repairs, and summarises them."""

import json
from datetime import date
from typing import Any

from compatgate_rules import Policy, check
from compatgate_rules.verdict import Repair

TODAY = date(2027, 1, 1)
END = "2027-04-30"
"""The end that a repair gives a deprecation on that day, with the default notice."""


def repair_of(*versions: Any, level: str = "BACKWARD", policy: str = "declare: never", **options: Any) -> Repair | None:
    """Repair the last of `versions`. A repaired schema must be admitted, and need no second repair."""
    *history, new = versions
    settings = Policy.from_yaml(f"subjects: [{{match: orders, {policy}}}]")
    options = {"today": TODAY, "fix": True, "compatibility": level, "policy": settings, "subject": "orders"} | options
    repair = check(new, history, **options).repair
    if repair and repair.schema:
        again = check(repair.schema, history, **options)
        assert again.admitted
        assert again.repair is None
    return repair


def assert_repaired(repair: Repair, schema: Any, *steps: str) -> None:
    """Compare the schema, with the order of its keys, and the steps, each as "PATH: MESSAGE"."""
    assert repair.reason is None
    assert repair.schema == json.dumps(schema)
    assert [f"{step.path}: {step.message}".removeprefix(": ") for step in repair.steps] == list(steps)


def deprecated(member: dict, successor: str | None = None, end: str | None = END) -> dict:
    mark = {"remove_after": end, "replaced_by": successor}
    return member | {"x-deprecated": {key: value for key, value in mark.items() if value}}


def kept(path: str) -> str:
    return f"{path}: Kept the removed field, and deprecated it until {END}."


def made_optional(path: str) -> str:
    return f"{path}: Made the field optional."


def succeeded(path: str, successor: str) -> str:
    return (
        f"{path}: Kept the field as it was and deprecated it until {END}. "
        f'Your change is now in the new optional field "{successor}".'
    )


def kept_both(path: str, successor: str) -> str:
    return f'{path}: Kept the field and deprecated it until {END}, and made its replacement "{successor}" optional.'


def optional(name: str, type_: Any) -> dict:
    """Build an Avro field as a repair makes it optional."""
    return {"name": name, "type": ["null", type_], "default": None}
