"""A schema that its subject already holds. A registry answers with its id and checks nothing, so the gate does too."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.history import number_history
from compatgate_rules.checking.judge import judge
from compatgate_rules.data_contract import data_contract_after
from compatgate_rules.errors import SchemaError
from compatgate_rules.fingerprint import fingerprint
from compatgate_rules.formats import FORMATS
from compatgate_rules.levels import Bump
from compatgate_rules.schema import Schema
from compatgate_rules.text import jsontext
from compatgate_rules.verdict import Verdict
from compatgate_rules.versions import highest


def judge_unless_known(schema_cache: SchemaCache, check_input: CheckInput, *, has_siblings: bool = False) -> Verdict:
    """Number the history, and judge the schema if it is new. `has_siblings` says that its references are files."""
    check_input = number_history(check_input, schema_cache)
    stored = stored_as(check_input)
    if stored is None and has_siblings:
        stored = _latest_if_same_as_files(check_input, schema_cache)
    return verdict_on_known(check_input, stored.semver) if stored else judge(check_input, schema_cache)


def stored_as(check_input: CheckInput) -> StoredVersion | None:
    """Find the newest version that a registry would take the schema for."""
    wanted = registry_identity(check_input.schema_to_store)
    versions = reversed(check_input.history)
    matches = (version for version in versions if registry_identity(version.schema) == wanted)
    return next((version for version in matches if _has_same_data_contract(check_input, version)), None)


def _has_same_data_contract(check_input: CheckInput, version: StoredVersion) -> bool:
    """A registry looks a schema up as it was sent, and then again with what it inherits."""
    stored = data_contract_after([other.schema for other in check_input.history if other.number <= version.number])
    return any(map(stored.is_same_as, (data_contract_after([check_input.schema]), check_input.data_contract)))


def as_proposed(check_input: CheckInput) -> CheckInput:
    """If the schema is stored already, return the input as it was just before that registration."""
    stored = stored_as(check_input)
    if stored is None:
        return check_input
    history = [version for version in check_input.history if version.number < stored.number]
    highest_then = highest(*(version.semver for version in history))
    return replace(check_input, history=history, highest=highest_then, version=stored.semver)


def verdict_on_known(check_input: CheckInput, version: str | None) -> Verdict:
    return Verdict(
        subject=check_input.subject,
        decision="allow",
        enforced=check_input.settings.enforced,
        compatibility=str(check_input.effective_level),
        compatible=True,
        bump=str(Bump.NONE),
        previous=check_input.history[-1].semver if check_input.history else None,
        version=version,
    )


def registry_identity(schema: Schema) -> tuple[object, ...]:
    """Return a value that is equal for the schemas that a registry surely takes for one."""
    texts: Hashable
    if schema.type in FORMATS:
        texts = FORMATS[schema.type].registry_key(schema)
    else:
        texts = (jsontext.spelling(schema.text), *sorted(schema.references.items()))
    return schema.type, texts, dict(schema.metadata)


def _latest_if_same_as_files(check_input: CheckInput, schema_cache: SchemaCache) -> StoredVersion | None:
    """Recognise the latest version although a client sent its sibling files inlined, or under other names."""
    schema = check_input.schema_to_store
    latest = check_input.history[-1] if check_input.history else None
    if latest is None or latest.schema.metadata != schema.metadata or not _has_same_data_contract(check_input, latest):
        return None
    if not _has_same_texts(latest.schema, schema):
        return None
    old = schema_cache.root_of(latest.schema, check_input.settings.meanings)
    new = schema_cache.root_of(schema, check_input.settings.meanings)
    if old is None or new is None:
        return None
    return latest if old.full_hash == new.full_hash or _has_only_lost_comments(latest.schema, schema) else None


def _has_only_lost_comments(stored: Schema, schema: Schema) -> bool:
    """Tell whether the stored version is the schema without comments that its client or its registry dropped."""
    if stored.type != schema.type:
        return False
    schema_format = FORMATS[schema.type]
    shared_names = stored.references.keys() & schema.references.keys()
    pairs = [(stored.text, schema.text), *((stored.references[name], schema.references[name]) for name in shared_names)]
    with suppress(SchemaError):
        comments = [[schema_format.registry_text(text).comments for text in pair] for pair in pairs]
        stored_where_different = [old for old, new in comments if old != new]
        if stored_where_different and not any(stored_where_different):
            return schema_format.lookup_text(stored) == schema_format.lookup_text(schema)
    return False


def _has_same_texts(stored: Schema, schema: Schema) -> bool:
    """Compare two schemas apart from the names of their references, inlining, and a registry's own spelling."""
    return _texts_without_names(stored) == _texts_without_names(schema) or fingerprint(stored) == fingerprint(schema)


def _texts_without_names(schema: Schema) -> list[bytes]:
    return [jsontext.spelling(schema.text), *sorted(map(jsontext.spelling, schema.references.values()))]
