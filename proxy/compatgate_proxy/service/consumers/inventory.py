"""Imports, lists and forgets consumers."""

from collections.abc import Iterable
from dataclasses import asdict

from compatgate_proxy import log
from compatgate_proxy.errors import NotFound, Refusal
from compatgate_proxy.ledger import consumers
from compatgate_proxy.ledger.tokens import TokenHolder
from compatgate_proxy.service.consumers import import_scope
from compatgate_proxy.service.history.check_inputs import snapshot_as_gate, subjects_as_gate
from compatgate_proxy.service.history.evidence import gather_evidence
from compatgate_proxy.service.services import Services
from compatgate_rules.consumers.imports import ConsumerImport, ImportedSource, ImportResult
from compatgate_rules.consumers.inventory import merge_consumers
from compatgate_rules.evidence import OWN_SOURCES, Consumer
from compatgate_rules.text.wording import show

_IMPORTS_LOCK = ":imports:"
"""Imports take turns, so that none replaces a consumer that arrived after its editor's teams were checked."""


async def list_sources(services: Services) -> list[ImportedSource]:
    async with services.ledger.read() as tx:
        return await consumers.list_sources(tx)


async def import_source(services: Services, source: ConsumerImport, by: TokenHolder) -> ImportResult:
    """Store a source's consumers in place of those that it had."""
    if source.name in OWN_SOURCES:
        raise Refusal(422, 422, f"The name {show(source.name)} is taken by one of the gate's own sources.")
    async with services.ledger.lock(_IMPORTS_LOCK):
        source = await import_scope.within_reach(services, source, by)
        async with services.ledger.write() as tx:
            replaced = await consumers.replace_source(tx, source, by.name)
            stored = next(listed for listed in await consumers.list_sources(tx) if listed.name == source.name)
    services.rejections.forget()
    log.info("consumers imported", source=source.name, consumers=len(source.consumers), replaced=replaced, by=by.name)
    unknown_subjects = await _unknown_subjects(services, stored.subjects)
    return ImportResult(**asdict(stored), replaced=replaced, unknown_subjects=unknown_subjects)


async def remove_source(services: Services, name: str, by: TokenHolder) -> None:
    async with services.ledger.lock(_IMPORTS_LOCK):
        await import_scope.require_removable(services, name, by)
        async with services.ledger.write() as tx:
            if not await consumers.remove_source(tx, name):
                raise NotFound("source", name)
    services.rejections.forget()
    log.info("source removed", source=name, by=by.name)


async def list_consumers(services: Services, subject: str) -> list[Consumer]:
    """List a subject's declared, imported and observed consumers, one for each id."""
    snapshot = await snapshot_as_gate(services, subject)
    declared = services.policy.for_subject(snapshot.subject).consumers
    evidence = await gather_evidence(services, snapshot)
    return merge_consumers([*declared, *evidence.consumers])


async def _unknown_subjects(services: Services, subjects: Iterable[str]) -> tuple[str, ...]:
    """Find the subjects that the registry lacks, such as `orders` written in place of `orders-value`."""
    try:
        registered = await subjects_as_gate(services)
    except Refusal:  # this is only a hint, and must not fail an import that is already stored
        return ()
    return tuple(sorted(set(subjects) - set(registered)))
