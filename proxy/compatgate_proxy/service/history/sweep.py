"""The sweep's visit to one subject, which looks for changes that did not pass the gate."""

from compatgate_proxy.ledger import versions
from compatgate_proxy.ledger.versions import SubjectVersions, VersionState
from compatgate_proxy.registry.configuration import configuration_of
from compatgate_proxy.registry.reader import RegistryVersion
from compatgate_proxy.registry.references import ReferenceResolver
from compatgate_proxy.service.history.losses import notice_lost_history
from compatgate_proxy.service.history.reconcile import reconcile
from compatgate_proxy.service.services import Services
from compatgate_rules import Schema
from compatgate_rules.deprecation.marks import may_deprecate
from compatgate_rules.formats import is_supported


async def sweep_subject(services: Services, subject: str) -> None:
    """Reconcile the subject if it differs from the ledger. A subject that does not costs about three calls."""
    reader, ledger = services.background_reader, services.ledger
    configuration = await configuration_of(reader, subject)
    if configuration.alias:
        return
    services.configurations.put(reader, subject, configuration)
    async with ledger.read() as tx:
        in_ledger = await versions.load(tx, subject)
    numbers = await reader.listed_numbers(subject)
    latest = await reader.version(subject, "latest") if numbers else None
    if in_ledger.rows:
        needs_reconciling = _differs(in_ledger, numbers, latest) or _is_unnumbered(in_ledger, latest)
    elif in_ledger.predating is not None:
        if (latest.number if latest else 0) < in_ledger.predating:
            await notice_lost_history(services, reader, subject, in_ledger.predating)
        needs_reconciling = latest is not None and latest.number > in_ledger.predating
    else:
        # A history that predates the gate is numbered when it next changes, under the policy of that day. The
        # exception is one that deprecates a field, because its notice period starts when the gate first sees it.
        if latest and await _may_deprecate(services, subject, latest):
            await _reconcile(services, subject)
        async with ledger.write() as tx:
            await versions.note_predating(tx, subject, latest.number if latest else 0)
        return
    if needs_reconciling:
        await _reconcile(services, subject)


def _differs(in_ledger: SubjectVersions, listed: list[int], latest: RegistryVersion | None) -> bool:
    """Tell from its version numbers and its latest content whether the subject differs from the ledger."""
    digests = {row.number: row.digest for row in in_ledger.in_state(VersionState.LIVE)}
    if latest is None:
        return bool(digests or listed)
    # The registry's list may be capped, so it is only compared with as many rows.
    is_list_equal = listed == sorted(digests)[: len(listed)]
    return not is_list_equal or latest.number != max(digests) or latest.digest != digests[latest.number]


def _is_unnumbered(in_ledger: SubjectVersions, latest: RegistryVersion | None) -> bool:
    """Tell whether the latest version was recorded by a release that could not read its format."""
    if latest is None or not is_supported(latest.type):
        return False
    return any(row.number == latest.number and not row.semver for row in in_ledger.in_state(VersionState.LIVE))


async def _may_deprecate(services: Services, subject: str, version: RegistryVersion) -> bool:
    resolver = ReferenceResolver(services.background_reader, subject, services.config.max_references, strict=False)
    return may_deprecate(Schema(version.text, references=await resolver.texts(version.references)))


async def _reconcile(services: Services, subject: str) -> None:
    # The history is cached first, because under a rate limit that takes long, and producers need the lock.
    await services.histories.live_versions(services.background_reader, subject)
    async with services.ledger.lock(subject):
        await reconcile(services, services.own_reader, subject, wait_for_lag=False)
