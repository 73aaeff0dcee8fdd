"""Finds out whether a subject already holds a schema.

A registry's own lookup misses a version that the gate has annotated, or into which the registry has written metadata
or tags. The gate picks such a version from the history, and repeats the lookup with what was added. So every answer
is the registry's, given for the caller's own credentials.

This needs no ledger, lock or check, because restarted producers must keep working whatever else is down.
"""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from compatgate_proxy.errors import Refusal
from compatgate_proxy.registry.client import Reply
from compatgate_proxy.registry.configuration import configuration_of
from compatgate_proxy.registry.history import HistoryEntry
from compatgate_proxy.registry.reader import RegistryVersion
from compatgate_proxy.registry.references import ReferenceResolver
from compatgate_proxy.service.caller import Caller
from compatgate_proxy.service.history.snapshot import RegistrySnapshot, remembered_snapshot, take_snapshot
from compatgate_proxy.service.registration import metadata
from compatgate_proxy.service.registration.annotations import is_annotated
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_proxy.service.registration.matching import CandidateVersion, find_candidates, with_tags_of
from compatgate_proxy.service.services import Services
from compatgate_rules.text.jsontext import Json


class KnownSchema(NamedTuple):
    """The version that already holds a schema, with the registry's reply to the lookup."""

    version: RegistryVersion
    reply: Reply


# Registrations


async def find_exact(
    caller: Caller, subject: str, body: RegistrationBody, rewritten: bytes | None = None
) -> KnownSchema | None:
    """Ask the registry which version registering `body` would return. If given, `rewritten` is sent as the body."""
    if body.always_makes_version:
        return None
    known = await _ask_registry(caller, subject, rewritten or body.raw, _lookup_query(caller))
    if known is None:
        return None
    version = known.version
    if body.version == -1 and [version.number] != (await caller.reader.numbers(subject))[-1:]:
        return None  # Version -1 asks for the schema to be the latest version.
    if body.id is not None and (body.id != version.id or body.version not in (None, version.number)):
        return None  # This is an import of the same text under another id or number.
    return known


async def find_in_snapshot(
    caller: Caller, snapshot: RegistrySnapshot, body: RegistrationBody, *, has_missed: bool = False
) -> KnownSchema | None:
    """Find the version that registering `body` would return.

    Unless a version has its schema, this is one call, or none if the registry `has_missed` the body as it was sent.
    """
    return await _RegistrationSearch(caller, snapshot, body, has_missed=has_missed).run()


async def find_in_remembered(
    services: Services, caller: Caller, remembered: RegistrySnapshot, body: RegistrationBody
) -> KnownSchema | None:
    """Do as `find_in_snapshot`, and then read again whatever the result rests on and may have changed."""
    reader, subject = caller.reader, remembered.subject
    search = _RegistrationSearch(caller, remembered, body)
    known = await search.run()
    if known is None:
        return None
    if body.propagates_tags and await reader.version(subject, "latest") != remembered.latest:
        return await find_in_snapshot(caller, await take_snapshot(services, reader, subject), body)
    if search.relied_on_configuration or services.configurations.is_outdated(reader, subject):
        with suppress(Refusal):  # A producer that may not read the configuration still gets its id.
            configuration = await configuration_of(reader, subject)
            services.configurations.mark_current(reader, subject)
            if configuration != remembered.configuration and not configuration.alias:
                services.configurations.put(reader, subject, configuration)
                return await find_in_snapshot(caller, remembered._replace(configuration=configuration), body)
    return known


async def find_with_earlier_settings(
    services: Services, caller: Caller, subject: str, body: RegistrationBody
) -> KnownSchema | None:
    """Find the version that a producer had before the registry's metadata settings changed."""
    snapshot = remembered_snapshot(services, caller.reader, subject)
    if snapshot is None or not metadata.is_configured(snapshot.configuration):
        return None
    for candidate in await _candidates(snapshot.entries, body, propagates_tags=body.propagates_tags):
        is_producers = metadata.may_stem_from(candidate.version.metadata, body.metadata, snapshot.configuration)
        if is_producers and (known := await find_exact(caller, subject, body, body.as_stored(*candidate))):
            return known
    return None


def note_configuration_change(
    services: Services, caller: Caller, scope: str | None, document: Mapping[str, Json] | None
) -> None:
    """Have the next known schema of each subject that a PUT or a DELETE may affect check the metadata settings."""
    if document is None or document.keys() & {"defaultMetadata", "overrideMetadata"}:
        services.configurations.mark_outdated(caller.reader, scope)


class _RegistrationSearch:
    """One search for the version that a registration would return."""

    def __init__(
        self, caller: Caller, snapshot: RegistrySnapshot, body: RegistrationBody, *, has_missed: bool = False
    ) -> None:
        self.relied_on_configuration = False
        """Whether the gate, and not the registry, decided that the configuration leaves the version as it is."""
        self._caller = caller
        self._snapshot = snapshot
        self._body = body
        self._has_missed = has_missed
        self._is_configured = metadata.is_configured(snapshot.configuration) and body.id is None

    async def run(self) -> KnownSchema | None:
        body, entries = self._body, self._snapshot.entries
        if body.always_makes_version:
            return None
        has_additions = body.propagates_tags or any(version.metadata or version.rule_set for version, _ in entries)
        candidates = await _candidates(entries, body, propagates_tags=body.propagates_tags) if has_additions else []
        # The registry applies its current configuration, so its own lookup comes first wherever it can succeed.
        asks_first = len(candidates) == 1 and self._registry_can_find(candidates[0].version)
        if asks_first and (known := await self._as_sent()):
            return known
        for candidate in candidates:
            if self._has_expected_metadata(candidate.version) and (known := await self._confirm(candidate)):
                self.relied_on_configuration = self._is_configured or asks_first
                return known
        return None if asks_first else await self._as_sent()

    def _registry_can_find(self, version: RegistryVersion) -> bool:
        """A body without metadata inherits that of the latest version, annotations included."""
        if self._body.propagates_tags:
            return False
        return not is_annotated(version.metadata) or (self._body.metadata is None and self._is_latest(version))

    async def _confirm(self, candidate: CandidateVersion) -> KnownSchema | None:
        return await find_exact(self._caller, self._snapshot.subject, self._body, self._body.as_stored(*candidate))

    async def _as_sent(self) -> KnownSchema | None:
        if self._has_missed:
            return None
        body, latest = self._body, self._snapshot.latest
        text = await asyncio.to_thread(with_tags_of, body, latest) if body.propagates_tags and latest else body.text
        known = await find_exact(self._caller, self._snapshot.subject, body, body.rewritten(schema=text))
        # A lookup finds a version that has no metadata, even where a registration would now add some.
        if known and self._is_configured and not self._has_expected_metadata(known.version):
            return None
        return known

    def _has_expected_metadata(self, version: RegistryVersion) -> bool:
        sent, configuration, latest = self._body.metadata, self._snapshot.configuration, self._snapshot.latest
        # New settings make a new version of the latest schema only. An older one may no longer be compatible.
        if self._is_configured and not self._is_latest(version):
            return metadata.may_stem_from(version.metadata, sent, configuration)
        if sent is None:
            inherits_from = version if is_annotated(version.metadata) or self._is_latest(version) else latest
            sent = inherits_from.metadata if inherits_from else None
        expected = metadata.merged(sent, configuration) if self._is_configured else metadata.plain(sent)
        return metadata.plain(version.metadata) == expected

    def _is_latest(self, version: RegistryVersion) -> bool:
        latest = self._snapshot.latest
        return latest is None or version.number >= latest.number


# Clients' own lookups


def remembered_annotated(services: Services, caller: Caller, subject: str) -> RegistrySnapshot | None:
    """Return what this replica remembers of the subject, if that includes an annotated version."""
    snapshot = remembered_snapshot(services, caller.reader, subject)
    return snapshot if snapshot and any(is_annotated(version.metadata) for version, _ in snapshot.entries) else None


async def find_annotated(caller: Caller, snapshot: RegistrySnapshot, body: RegistrationBody) -> KnownSchema | None:
    """Answer a lookup from the annotated versions. This makes no call unless one of them has the schema."""
    annotated = [entry for entry in snapshot.entries if is_annotated(entry.version.metadata)]
    for candidate in await _candidates(annotated, body):
        is_producers = metadata.may_stem_from(candidate.version.metadata, body.metadata, snapshot.configuration)
        rewritten = body.as_stored(*candidate)
        if is_producers and (known := await _ask_registry(caller, snapshot.subject, rewritten, caller.query)):
            return known
    return None


async def find_after_miss(
    services: Services, caller: Caller, subject: str, body: RegistrationBody, *, with_deleted: bool
) -> KnownSchema | None:
    """Search the annotated versions after the registry has not found the schema under the subject."""
    try:
        snapshot = await take_snapshot(services, caller.reader, subject)
        known = await find_annotated(caller, snapshot, body)
        return await _find_deleted(services, caller, snapshot, body) if with_deleted and not known else known
    except Refusal as refusal:
        # A producer takes a 404 as final. Where annotations are in use it may be wrong, so the producer must retry.
        if refusal.status in (429, 503) and services.policy.for_subject(subject).annotate_metadata:
            raise
        return None


async def _find_deleted(
    services: Services, caller: Caller, snapshot: RegistrySnapshot, body: RegistrationBody
) -> KnownSchema | None:
    """Search the soft-deleted versions, the newest first. No cache holds them."""
    reader, subject = caller.reader, snapshot.subject
    resolver = ReferenceResolver(reader, subject, services.config.max_references, strict=False)
    live_numbers = {version.number for version, _ in snapshot.entries}
    for number in sorted(set(await reader.numbers(subject, deleted=True)) - live_numbers, reverse=True):
        version = await reader.version(subject, number, deleted=True)
        if version and is_annotated(version.metadata):
            entry = HistoryEntry.of(version, await resolver.texts(version.references))
            if known := await find_annotated(caller, snapshot._replace(entries=[entry]), body):
                return known
    return None


async def _candidates(
    entries: Sequence[HistoryEntry], body: RegistrationBody, *, propagates_tags: bool = False
) -> list[CandidateVersion]:
    return await asyncio.to_thread(find_candidates, entries, body, propagates_tags=propagates_tags) if entries else []


def _lookup_query(caller: Caller) -> str:
    """Keep those parameters of a registration that decide which version is found, and how its schema is written."""
    parameters = [("normalize", "true")] if caller.wants_normalization else []
    parameters += [(name, value) for name, value in parse_qsl(caller.query.removeprefix("?")) if name == "format"]
    return f"?{urlencode(parameters)}" if parameters else ""


async def _ask_registry(caller: Caller, subject: str, body: bytes, query: str) -> KnownSchema | None:
    match = await caller.reader.look_up(subject, body, query)
    return KnownSchema(*match) if match and match[0].is_of(subject) else None
