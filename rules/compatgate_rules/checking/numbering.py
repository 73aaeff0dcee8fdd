"""The semantic version that a schema gets, and whether its producer declared it as the policy asks."""

from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.formats import FORMATS, was_unsupported
from compatgate_rules.formats.base import ParsedSchema
from compatgate_rules.levels import Bump
from compatgate_rules.policy.violations import Violation
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json, canonical
from compatgate_rules.text.wording import show
from compatgate_rules.versions import FIRST, SemVer, bumped, parse_declared


class Numbering(NamedTuple):
    version: SemVer
    violation: Violation | None = None
    """What is wrong with the producer's declaration, if anything."""


def assign_version(context: CheckContext, bump: Bump, causes: str) -> Numbering:
    """Number the new schema. `causes` is the sentences that say why the bump is what it is."""
    check_input, settings = context.input, context.settings
    if check_input.version:
        return Numbering(SemVer.parse(check_input.version))
    highest = SemVer.parse(check_input.highest) if check_input.highest else None
    least = bumped(highest, bump) if highest else FIRST
    if settings.declare == "never":
        return Numbering(least)

    key = settings.version_property
    declared = _declarations(check_input.schema, context.new, key)
    fresh = _without_stale(context, declared)
    if not fresh:
        return Numbering(least, _undeclared(context, bump, least, causes, stale=declared))

    versions = {parse_declared(value) for value in fresh}
    version = versions.pop() if len(versions) == 1 else None
    if version is None:
        message = f"{key} is {' and '.join(map(show, fresh))}, not one MAJOR.MINOR.PATCH version."
        return Numbering(least, Violation(catalog.VERSION_INVALID, message, fix=_how_to_declare(context, least)))
    if highest and version < least:
        message = _sentences(f"{key} is {version}, but a {bump} change after {highest} needs at least {least}.", causes)
        return Numbering(least, Violation(catalog.VERSION_TOO_LOW, message, fix=_how_to_declare(context, least)))
    return Numbering(version)


def _undeclared(context: CheckContext, bump: Bump, least: SemVer, causes: str, stale: list[Json]) -> Violation | None:
    """Object to a missing declaration, if the policy asks for one."""
    if context.latest is None or (context.settings.declare == "major" and bump is not Bump.MAJOR):
        return None
    if context.new is None or not context.new.can_declare:
        message = f"This schema has no place to declare a version, so the gate numbers this {bump} change {least}."
        return Violation(catalog.VERSION_ASSIGNED, _sentences(message, causes))
    is_optional = context.settings.declare == "major" and was_unsupported(context.input.schema.type)
    if is_optional and not _last_declarations(context):
        message = f"This subject has never declared a version, so the gate numbers this {bump} change {least}."
        fix = f"{_how_to_declare(context, least)} From then on, every major change must be declared."
        return Violation(catalog.VERSION_ASSIGNED, _sentences(message, causes), fix=fix)
    key = context.settings.version_property
    message = _sentences(f"This is a {bump} change, and the policy asks you to declare it as {least}.", causes)
    if stale:
        message += f" The schema's {key} of {show(stale[0])} repeats an earlier declaration, so it counts as none."
    return Violation(catalog.VERSION_UNDECLARED, message, fix=_how_to_declare(context, least))


def _declarations(schema: Schema, parsed: ParsedSchema | None, key: str) -> list[Json]:
    """List what the schema's own properties and the registration's metadata declare."""
    places = (parsed.properties if parsed else {}, schema.metadata)
    return [place[key] for place in places if place.get(key) is not None]


def _without_stale(context: CheckContext, declared: list[Json]) -> list[Json]:
    """Leave out the declarations that only repeat those of the last version that had any."""
    if not declared:
        return []
    stale = set(map(_normalised, _last_declarations(context)))
    return [value for value in declared if _normalised(value) not in stale]


def _last_declarations(context: CheckContext) -> list[Json]:
    """List the declarations of the last version that had any."""
    for version in reversed(context.input.history):
        if declared := _declarations(version.schema, context.readable(version), context.settings.version_property):
            return declared
    return []


def _normalised(declaration: Json) -> str:
    return str(parse_declared(declaration) or canonical(declaration))


def _how_to_declare(context: CheckContext, version: SemVer) -> str:
    in_schema = FORMATS[context.input.schema.type].how_to_declare(context.settings.version_property, str(version))
    return f"{in_schema} If your generator cannot write that, send it in the registration's metadata.properties."


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
