"""Finds the stored schema that a client means, however it is spelt.

Java clients rewrite a schema before they send it: they split dotted names, drop repeated namespaces and inline
references. Others send a compiled form. So besides the fingerprint of its text, every schema has a lookup key, which
all such spellings share.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from sqlite3 import Connection

from compatgate_proxy.registry.embedded import content, versions
from compatgate_proxy.registry.embedded.bodies import ReferenceBody
from compatgate_proxy.registry.embedded.content import Content
from compatgate_proxy.registry.embedded.names import Subject
from compatgate_proxy.registry.embedded.versions import DeletionFilter, EmbeddedVersion
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats import FORMATS
from compatgate_rules.schema import Schema


def versions_holding(
    db: Connection, subject: Subject, wanted: Content, among: DeletionFilter, *, normalize: bool
) -> Iterator[EmbeddedVersion]:
    """Yield the versions that hold a schema, best first. Those with the same text go before other spellings."""
    if normalize:
        # Format 1 stored a text as it was sent even with `normalize`, and its producers must keep their ids.
        yield from _matches(versions.from_format_1(db, subject, wanted.fingerprint, among), wanted, normalize=True)
        wanted = normalized(db, subject.context, wanted)
    yield from _matches(versions.with_fingerprint(db, subject, wanted.fingerprint, among), wanted, normalize=normalize)
    if versions.subject_exists(db, subject, among):
        key = lookup_key(db, subject.context, wanted)
        spellings = versions.with_lookup_key(db, subject, key, among)
        with_same_comments = (version for version in spellings if content.comments_agree(wanted, version.content))
        yield from _matches(with_same_comments, wanted, normalize=normalize)


def ids_of(db: Connection, context: str, wanted: Content) -> Iterator[int]:
    """Yield the ids that a schema has in the context, beginning with those that have the same text."""
    yield from (schema_id for id_context, schema_id in versions.ids_of_guid(db, wanted.guid) if id_context == context)
    key = lookup_key(db, context, wanted)
    for schema_id, stored in versions.schemas_with_lookup_key(db, context, key):
        # An id has one text, so a schema with comments would lose them under the id of a text with others or none.
        keeps_comments = not wanted.comments or wanted.comments == stored.comments
        if keeps_comments and replace(stored, fingerprint=wanted.fingerprint).guid == wanted.guid:
            yield schema_id


def normalized(db: Connection, context: str, schema: Content) -> Content:
    """Return what a registration with `normalize` stores."""
    return content.normalized(schema, _reference_texts(db, context, schema.references))


def in_format(db: Connection, context: str, schema: Content, requested: str) -> str:
    """Write a stored schema as a request's `format` parameter asks."""
    if not requested:
        return schema.text
    return content.in_format(schema, _reference_texts(db, context, schema.references), requested)


def lookup_key(db: Connection, context: str, schema: Content) -> bytes:
    """Hash what all the spellings of a schema share. The hash is stored, so a change to it needs a migration."""
    return _hash_spelling(schema.type, schema.text, tuple(_reference_texts(db, context, schema.references).items()))


def compute_missing_keys(db: Connection) -> None:
    """Give a lookup key to every schema that lacks one, as those of an older format do."""
    for context, schema_id in versions.ids_without_lookup_key(db):
        if schema := versions.schema_by_id(db, context, schema_id):
            versions.set_lookup_key(db, context, schema_id, lookup_key(db, context, schema))


@lru_cache(maxsize=4)  # One registration asks about the same schema several times.
def _hash_spelling(schema_type: str, text: str, references: tuple[tuple[str, str], ...]) -> bytes:
    try:
        spelling = FORMATS[schema_type].lookup_text(Schema(text, schema_type, references=dict(references)))
    except (SchemaError, RecursionError):
        spelling = text  # A schema that cannot be followed is found by its text alone.
    return hashlib.sha256(f"{schema_type}:{spelling}".encode()).digest()


def _reference_texts(db: Connection, context: str, references: Iterable[ReferenceBody]) -> dict[str, str]:
    """Read the texts of the direct and indirect references by name, each after those that it depends on.

    Where a name occurs twice, the first that a depth-first walk meets counts, as it does in Confluent's registry.
    """
    texts: dict[str, str] = {}
    seen_names = set()
    unfinished: list[tuple[str, EmbeddedVersion]] = []
    unvisited = [iter(references)]
    while unvisited:
        reference = next(unvisited[-1], None)
        if reference is None:
            unvisited.pop()
            if unfinished:
                name, version = unfinished.pop()
                texts[name] = version.content.text
        elif reference.name not in seen_names:
            seen_names.add(reference.name)
            subject = Subject.parse(reference.subject, unfinished[-1][1].subject.context if unfinished else context)
            if target := versions.find(db, subject, reference.version, DeletionFilter.ANY):
                unfinished.append((reference.name, target))
                unvisited.append(iter(target.content.references))
    return texts


def _matches(candidates: Iterable[EmbeddedVersion], wanted: Content, *, normalize: bool) -> Iterator[EmbeddedVersion]:
    """Choose among versions that spell the wanted schema, by their references, metadata and rules.

    Those that have the same ones come first. Next are those that have references which the client has inlined, or that
    only add or lack `confluent:version`.
    """
    if normalize:
        wanted = wanted.with_sorted_references()
    wanted_guid = wanted.guid
    wants_version_property = wanted.metadata.version_property is not None
    near_matches = []
    for candidate in candidates:
        stored = replace(candidate.content, fingerprint=wanted.fingerprint)
        if normalize:
            stored = stored.with_sorted_references()
        if stored.guid == wanted_guid:
            yield candidate
            continue
        if not wanted.references:
            stored = replace(stored, references=())
        if (stored.metadata.version_property is not None) != wants_version_property:
            stored = stored.with_version_property(candidate.number if wants_version_property else None)
        if stored.guid == wanted_guid:
            near_matches.append(candidate)
    yield from near_matches
