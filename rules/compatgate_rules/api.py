"""The library's public function: the gate's verdict on schemas that the caller holds."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import TypeAlias

from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.already_stored import judge_unless_known
from compatgate_rules.evidence import Evidence
from compatgate_rules.formats import FORMATS, guess_type
from compatgate_rules.levels import LEVELS, Level
from compatgate_rules.policy import Policy, settings_for
from compatgate_rules.repair.repairer import with_repair
from compatgate_rules.schema import DEFAULT_TYPE, Schema
from compatgate_rules.subjects import qualify
from compatgate_rules.text.jsontext import Json
from compatgate_rules.verdict import Verdict

SchemaLike: TypeAlias = Schema | str | Mapping[str, Json] | list[Json] | bool


def check(  # noqa: PLR0913 (these parameters are public)
    new: SchemaLike,
    against: Iterable[SchemaLike] = (),
    *,
    policy: Policy | None = None,
    subject: str = "",
    compatibility: str | None = None,
    type: str | None = None,
    today: date | None = None,
    fix: bool = False,
    renames: Mapping[str, str] | None = None,
) -> Verdict:
    """Judge `new` as the gate would if the subject held the versions in `against`, oldest first.

    `compatibility` stands for the registry's level, and the policy's level is a floor under it. If neither is set, or
    the floor is only NONE, the level is BACKWARD. `type` is the `schemaType`; without it, the type is told from the
    schemas. Without `today`, no deprecation window counts as ended.

    With `fix`, the verdict on a schema that is not admitted has a `repair`. `renames` tells the repair the new name of
    each renamed field, by its old path.
    """
    if isinstance(against, str | Mapping | Schema):
        raise TypeError("`against` takes a list of schemas, oldest first")
    *history, schema = with_types([*against, new], type)
    check_input = check_input_for(schema, history, policy, subject, compatibility)
    check_input, schema_cache = replace(check_input, evidence=Evidence(today=today)), SchemaCache()
    verdict = judge_unless_known(schema_cache, check_input)
    return with_repair(verdict, check_input, schema_cache, renames or {}) if fix or renames else verdict


def check_input_for(
    new: Schema, history: Sequence[Schema], policy: Policy | None, subject: str, compatibility: str | None = None
) -> CheckInput:
    """Make the input of a check from schemas that are in no registry. Their types must be set."""
    subject = qualify(subject)
    settings = settings_for(policy or Policy(), subject)
    default_level = LEVELS["BACKWARD"] if settings.floor == Level() else Level()
    level = Level.of(compatibility) if compatibility else default_level
    versions = [StoredVersion(schema, number) for number, schema in enumerate(history, 1)]
    return CheckInput(subject=subject, schema=new, history=versions, settings=settings, level=level)


def with_types(sources: Sequence[SchemaLike], schema_type: str | None = None) -> list[Schema]:
    """Turn the versions of one subject into `Schema`s that each have a type.

    A version whose text fits several formats takes the type of the newest version whose type is known.
    """
    if schema_type is not None:
        schema_type = schema_type.upper()
        if schema_type not in FORMATS:
            raise ValueError(f"{schema_type!r} is not a schema type; use {' or '.join(FORMATS)}")
    schemas = [_as_schema(source) for source in sources]
    known_types = [schema.type or schema_type or guess_type(schema.text) for schema in schemas]
    newest_known = next(filter(None, reversed(known_types)), DEFAULT_TYPE)
    return [replace(schema, type=known or newest_known) for schema, known in zip(schemas, known_types, strict=True)]


def _as_schema(source: SchemaLike) -> Schema:
    if isinstance(source, Schema):
        return source
    return Schema(source if isinstance(source, str) else json.dumps(source), type="")
