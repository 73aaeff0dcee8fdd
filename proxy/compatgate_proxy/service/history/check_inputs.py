"""Reads subjects with the gate's own credentials, and turns them into input for the rules.

The admin port uses this, because its callers have a token for the gate and no credentials for the registry.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace

from compatgate_proxy.errors import Forbidden, NotFound, Refusal, Unavailable
from compatgate_proxy.registry.history import HistoryEntry
from compatgate_proxy.registry.reader import Reference
from compatgate_proxy.registry.references import ReferenceResolver, as_stored
from compatgate_proxy.service.history.evidence import gather_evidence
from compatgate_proxy.service.history.reconcile import preview
from compatgate_proxy.service.history.snapshot import RegistrySnapshot, take_snapshot
from compatgate_proxy.service.services import Services
from compatgate_rules import Schema
from compatgate_rules.check_input import CheckInput
from compatgate_rules.formats import guess_type
from compatgate_rules.schema import DEFAULT_TYPE
from compatgate_rules.text.jsontext import Json

_TIMEOUTS_PER_REPORT = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class ProposedSchema:
    """A schema that is not registered yet."""

    text: str
    type: str | None = None
    """The `schemaType`. Without it, the type is guessed from the text, or else taken from the latest version."""
    references: tuple[Reference, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """The texts of references that may not be registered either, by name. They override `references`."""
    properties: Mapping[str, str] = field(default_factory=dict)
    """The `metadata.properties` that it would be registered with."""
    tags: Mapping[str, Json] | None = None
    rule_set: Mapping[str, Json] | None = None


@asynccontextmanager
async def reading_as_gate(services: Services) -> AsyncIterator[None]:
    """Take a turn to read the registry with `services.own_reader`."""
    with _credential_errors_as_503():
        async with _reading_for_a_report(services):
            yield


async def snapshot_as_gate(services: Services, subject: str) -> RegistrySnapshot:
    with _credential_errors_as_503():
        async with _reading_for_a_report(services):
            return await take_snapshot(services, services.own_reader, subject)


async def subjects_as_gate(services: Services) -> list[str]:
    with _credential_errors_as_503():
        async with _reading_for_a_report(services):
            return await services.own_reader.subjects()


async def latest_as_gate(services: Services, subject: str) -> HistoryEntry | None:
    """Read only the subject's latest version, which takes one call unless it has references."""
    reader = services.own_reader
    with _credential_errors_as_503():
        async with _reading_for_a_report(services):
            latest = await reader.version(subject, "latest")
            if latest is None:
                return None
            resolver = ReferenceResolver(reader, subject, services.config.max_references, strict=False)
            return HistoryEntry.of(latest, await resolver.texts(latest.references))


async def stored_check_input(services: Services, subject: str) -> CheckInput:
    """Build the check input whose schema is the subject's latest version. Raise a 404 if there is none."""
    snapshot = await snapshot_as_gate(services, subject)
    if not snapshot.entries:
        raise NotFound("subject", subject)
    return await _check_input(services, snapshot, snapshot.entries[-1].schema)


async def proposed_check_input(services: Services, subject: str, proposed: ProposedSchema) -> CheckInput:
    """Build the check input for a new schema of the subject, which need not have any versions."""
    snapshot = await snapshot_as_gate(services, subject)
    latest_type = snapshot.entries[-1].schema.type if snapshot.entries else DEFAULT_TYPE
    schema_type = proposed.type or guess_type(proposed.text) or latest_type
    resolver = ReferenceResolver(services.own_reader, snapshot.subject, services.config.max_references, strict=True)
    async with _reading_for_a_report(services):
        references = await resolver.pinned(proposed.references)
        texts = await resolver.texts(as_stored(references, normalizes=snapshot.configuration.normalize))
    schema = Schema(
        proposed.text,
        schema_type,
        references={**texts, **proposed.files},
        metadata=proposed.properties,
        tags=proposed.tags,
        rule_set=proposed.rule_set,
    )
    return replace(await _check_input(services, snapshot, schema), registry_edits=snapshot.configuration.registry_edits)


async def _check_input(services: Services, snapshot: RegistrySnapshot, schema: Schema) -> CheckInput:
    state = await preview(services, services.own_reader, snapshot)
    return state.check_input(services, schema, await gather_evidence(services, snapshot))


@asynccontextmanager
async def _reading_for_a_report(services: Services) -> AsyncIterator[None]:
    """Wait for a turn to read the registry. Reports give way to producers, so this also limits how long they wait."""
    seconds = _TIMEOUTS_PER_REPORT * services.config.upstream_timeout
    try:
        async with asyncio.timeout(seconds), services.report_reads:
            yield
    except TimeoutError:
        raise Unavailable(f"the registry is too busy to be read for a report within {seconds:g} s") from None


@contextmanager
def _credential_errors_as_503() -> Iterator[None]:
    """Turn the registry's 401 or 403 into a 503, so that the caller does not take it for a fault of their token."""
    try:
        yield
    except Refusal as refusal:
        if refusal.status in (401, 403) and not isinstance(refusal, Forbidden):
            raise Unavailable("the registry refuses the gate's own credentials (COMPATGATE_UPSTREAM_AUTH)") from None
        raise
