"""Short spellings for JSON Schemas in tables, and for what a verdict says about them."""

from typing import Any

from compatgate_rules import Policy, Verdict, check

DRAFTS = {
    "4": "http://json-schema.org/draft-04/schema#",
    "6": "http://json-schema.org/draft-06/schema#",
    "7": "http://json-schema.org/draft-07/schema#",
    "2019": "https://json-schema.org/draft/2019-09/schema",
    "2020": "https://json-schema.org/draft/2020-12/schema",
}
POLICY = Policy.from_yaml("""
version: 1
defaults: {declare: never}
subjects:
  - {match: strict, open_objects: strict}
  - {match: api, scale: api}
""")
STRING, INTEGER, NUMBER, BOOLEAN, NULL = ({"type": each} for each in ("string", "integer", "number", "boolean", "null"))


def obj(properties: dict[str, Any], *required: str, **keywords: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {}) | keywords


def closed(properties: dict[str, Any], *required: str, **keywords: Any) -> dict[str, Any]:
    return obj(properties, *required, additionalProperties=False, **keywords)


def array(items: Any, **keywords: Any) -> dict[str, Any]:
    return {"type": "array", "items": items} | keywords


def ref(name: object) -> dict[str, Any]:
    return {"$ref": f"#/definitions/{name}"}


def draft(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"$schema": DRAFTS[name]} | schema


def event(tag: str, **properties: Any) -> dict[str, Any]:
    return obj({"kind": {"const": tag}} | properties, "kind")


def when(tag: str, then: Any) -> dict[str, Any]:
    return {"if": {"properties": {"kind": {"const": tag}}, "required": ["kind"]}, "then": then}


def judge(old: Any, new: Any, level: str = "FULL", subject: str = "declared") -> Verdict:
    return check(new, [old], policy=POLICY, subject=subject, compatibility=level, type="JSON")


def conflicts(verdict: Verdict, direction: str) -> list[str]:
    found = (each for each in verdict.findings if each.direction == direction)
    return sorted({f"{each.rule} {each.path}".strip() for each in found})


def changes(verdict: Verdict) -> list[str]:
    return sorted({f"{each.rule} {each.path}".strip() for each in verdict.changes})
