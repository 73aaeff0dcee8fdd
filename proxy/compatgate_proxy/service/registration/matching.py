"""Picks the stored versions that have a body's schema, without asking the registry or waiting for a check process.

A match is only a candidate, which the registry must still confirm.
"""

from collections.abc import Sequence
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached

from compatgate_proxy.registry.history import HistoryEntry
from compatgate_proxy.registry.reader import Reference, RegistryVersion
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_rules import Schema, SchemaError
from compatgate_rules.fingerprint import fingerprint
from compatgate_rules.formats import FORMATS, is_supported, lasting_part, normalized


class CandidateVersion(NamedTuple):
    version: RegistryVersion
    text: str
    """The body's schema with any propagated tags, which is the text by which the registry finds the version."""


def find_candidates(
    entries: Sequence[HistoryEntry], body: RegistrationBody, *, propagates_tags: bool = False
) -> list[CandidateVersion]:
    """List the versions with the body's schema, the best first. This parses schemas, so it belongs in a thread."""
    comparable = [
        entry
        for entry in reversed(entries)
        if entry.version.type == body.type and _may_be_same(body.references, entry.version.references)
    ]
    text = with_tags_of(body, entries[-1].version) if propagates_tags and entries else body.text
    candidates = [CandidateVersion(entry.version, text) for entry in comparable if _has_text(entry, body, text)]
    if candidates or not propagates_tags:
        return candidates
    # An older producer keeps its version, although later versions have more tags.
    tagged = ((entry, with_tags_of(body, entry.version)) for entry in comparable)
    return [CandidateVersion(entry.version, text) for entry, text in tagged if _has_text(entry, body, text)]


def with_tags_of(body: RegistrationBody, version: RegistryVersion) -> str:
    """Return the body's schema with the version's tags, or unchanged if they do not fit it."""
    if is_supported(body.type) and version.type == body.type:
        with suppress(SchemaError, RecursionError):
            return FORMATS[body.type].with_tags_of(body.text, version.text)
    return body.text


def _may_be_same(sent: Sequence[Reference], stored: Sequence[Reference]) -> bool:
    """A body without references may have them inlined. A subject can be spelled in several ways, so it is ignored."""
    if not sent:
        return True
    names_and_versions = {(reference.name, version) for reference in stored for version in (reference.version, -1)}
    has_same_names = {reference.name for reference in sent} == {reference.name for reference in stored}
    return has_same_names and all((reference.name, reference.version) in names_and_versions for reference in sent)


def _has_text(entry: HistoryEntry, body: RegistrationBody, text: str) -> bool:
    references = entry.schema.references if body.references else {}
    return _content_key(Schema(text, body.type, references=references)) == _content_key(entry.schema)


def _cache_key(schema: Schema) -> int:
    """The cache keeps no texts. Python's hash of a string has a secret key, so a client cannot choose a collision."""
    return hash((schema.type, schema.text, *schema.references.items()))


@cached(LRUCache(maxsize=100_000), key=_cache_key, lock=Lock())
def _content_key(schema: Schema) -> str:
    """Return a key that is equal wherever a registry may take two schemas for one, with or without `normalize`."""
    return fingerprint(lasting_part(normalized(schema)))
