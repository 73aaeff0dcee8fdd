"""The library's front door: the gate's verdict on schemas that the caller holds."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import TypeAlias

from compatgate_rules import jsontext
from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.errors import SchemaError
from compatgate_rules.evidence import Evidence
from compatgate_rules.jsontext import Json
from compatgate_rules.judge import judge, numbered
from compatgate_rules.levels import LEVELS, Bump, Level
from compatgate_rules.policy import Policy, settings_for
from compatgate_rules.schema import AVRO, JSON, Schema
from compatgate_rules.subjects import qualify
from compatgate_rules.verdict import Verdict
from compatgate_rules.versions import highest

SchemaLike: TypeAlias = Schema | str | Mapping[str, Json] | list[Json] | bool
_AVRO_TYPES = ("record", "error", "enum", "fixed", "map", "int", "long", "float", "double", "bytes")


def check(
    new: SchemaLike,
    against: Iterable[SchemaLike] = (),
    *,
    policy: Policy | None = None,
    subject: str = "",
    compatibility: str | None = None,
    type: str | None = None,
    today: date | None = None,
) -> Verdict:
    """Judge `new` as the gate would if the subject held `against`, oldest first.

    `compatibility` stands for the registry's level, and the policy's is a floor under it. With neither (a floor
    of NONE is no floor) the level is BACKWARD. `type` is AVRO or JSON; without it, the schemas are looked at.
    Without `today`, no deprecation window has ended.
    """
    if isinstance(against, str | Mapping | Schema):
        raise TypeError("`against` takes a list of schemas, oldest first")
    return judge_unless_known(case_of(new, against, policy, subject, compatibility, type, today), Translations())


def case_of(
    new: SchemaLike,
    against: Iterable[SchemaLike],
    policy: Policy | None,
    subject: str,
    compatibility: str | None = None,
    type: str | None = None,
    today: date | None = None,
) -> Case:
    subject = qualify(subject)
    settings = settings_for(policy or Policy(), subject)
    *stored, schema = _as_schemas([*against, new], type)
    unstated = LEVELS["BACKWARD"] if settings.floor == Level() else Level()
    level = Level.of(compatibility) if compatibility else unstated
    history = [Stored(each, index) for index, each in enumerate(stored, 1)]
    evidence = Evidence(today=today)
    return Case(subject=subject, schema=schema, history=history, settings=settings, level=level, evidence=evidence)


def judge_unless_known(case: Case, translations: Translations) -> Verdict:
    """A registry answers a schema that it already holds without any check, so the gate does too."""
    case = numbered(case, translations)
    known = stored_as(case) or _stored_inline(case, translations)
    return verdict_on_known(case, known.semver) if known else judge(case, translations)


def stored_as(case: Case) -> Stored | None:
    content = content_of(case.schema)
    return next((each for each in reversed(case.history) if content_of(each.schema) == content), None)


def _stored_inline(case: Case, translations: Translations) -> Stored | None:
    """A client sends the types of sibling files inside the schema, and the latest version may be just that."""
    latest = case.history[-1] if case.history and case.schema.references else None
    if latest is None or latest.schema.references or latest.schema.metadata != case.schema.metadata:
        return None
    old, new = (translations.root_of(each, case.settings.meanings) for each in (latest.schema, case.schema))
    return latest if old and new and old.whole == new.whole else None


def as_proposed(case: Case) -> Case:
    """If the schema is stored already, the case as it was just before."""
    if (known := stored_as(case)) is None:
        return case
    history = [each for each in case.history if each.number < known.number]
    return replace(case, history=history, highest=highest(*(each.semver for each in history)))


def verdict_on_known(case: Case, version: str | None) -> Verdict:
    return Verdict(
        subject=case.subject,
        decision="allow",
        enforced=case.settings.enforced,
        compatibility=str(case.level.union(case.settings.floor)),
        compatible=True,
        bump=str(Bump.NONE),
        previous=case.history[-1].semver if case.history else None,
        version=version,
    )


def content_of(schema: Schema) -> tuple[object, ...]:
    return (
        schema.type,
        jsontext.spelling(schema.text),
        sorted(map(jsontext.spelling, schema.references.values())),
        dict(schema.metadata),
    )


def guess_type(text: str) -> str | None:
    """None for a schema such as `{"type": "string"}`, which reads as either."""
    try:
        document = jsontext.load(text, comments=True, strict=False)
    except SchemaError:
        return None
    while isinstance(document, dict):
        kind = document.get("type")
        if "$schema" not in document and (kind in _AVRO_TYPES or "logicalType" in document or "fields" in document):
            return AVRO
        if kind not in ("array", "string", "boolean", "null") or document.keys() - {"type", "items", "doc"}:
            return JSON
        if "items" not in document:
            return AVRO if "doc" in document else JSON if kind == "array" else None
        document = document["items"]
    return JSON if isinstance(document, bool) else AVRO


def _as_schemas(sources: list[SchemaLike], schema_type: str | None) -> list[Schema]:
    if schema_type is not None and (schema_type := schema_type.upper()) not in (AVRO, JSON):
        raise ValueError(f"{schema_type!r} is not a schema type; use AVRO or JSON")
    schemas = [
        each if isinstance(each, Schema) else Schema(each if isinstance(each, str) else json.dumps(each), "")
        for each in sources
    ]
    types = [each.type or schema_type or guess_type(each.text) for each in schemas]
    common = next(filter(None, reversed(types)), AVRO)
    return [replace(each, type=own or common) for each, own in zip(schemas, types, strict=True)]
