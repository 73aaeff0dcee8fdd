"""A schema that its subject already holds."""

from dataclasses import replace

from compatgate_rules import jsontext
from compatgate_rules.case import Case, Stored, Translations
from compatgate_rules.judge import judge, numbered
from compatgate_rules.levels import Bump
from compatgate_rules.schema import AVRO, Schema
from compatgate_rules.verdict import Verdict
from compatgate_rules.versions import highest


def judge_unless_known(translations: Translations, case: Case, *, has_siblings: bool = False) -> Verdict:
    """A registry answers a schema that it already holds without any check, so the gate does too."""
    case = numbered(case, translations)
    known = stored_as(case) or (_stored_otherwise(case, translations) if has_siblings else None)
    return verdict_on_known(case, known.semver) if known else judge(case, translations)


def stored_as(case: Case) -> Stored | None:
    content = content_of(case.schema)
    return next((each for each in reversed(case.history) if content_of(each.schema) == content), None)


def _stored_otherwise(case: Case, translations: Translations) -> Stored | None:
    """A client sends sibling files inside the schema, or under other names, and the latest may be just that."""
    latest = case.history[-1] if case.history else None
    if latest is None or latest.schema.metadata != case.schema.metadata:
        return None
    if latest.schema.references and _texts(latest.schema) != _texts(case.schema):
        return None
    old, new = (translations.root_of(each, case.settings.meanings) for each in (latest.schema, case.schema))
    return latest if old and new and old.whole == new.whole else None


def as_proposed(case: Case) -> Case:
    """If the schema is stored already, the case as it was just before."""
    if (known := stored_as(case)) is None:
        return case
    history = [each for each in case.history if each.number < known.number]
    return replace(case, history=history, highest=highest(*(each.semver for each in history)), version=known.semver)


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
    named = {name: jsontext.spelling(text) for name, text in schema.references.items()}
    # An Avro type carries its own name, but a JSON Schema is whatever its reference's name makes it.
    references = sorted(named.values()) if schema.type == AVRO else named
    return schema.type, jsontext.spelling(schema.text), references, dict(schema.metadata)


def _texts(schema: Schema) -> list[object]:
    return [jsontext.spelling(schema.text), *sorted(map(jsontext.spelling, schema.references.values()))]
