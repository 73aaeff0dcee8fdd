"""Binds an approval to the situation in which it was asked for.

An approval holds only while the subject's versions, and what the approver was warned of, stay the same. Ledgers store
a digest of those facts. It is made of ids and values and never of messages, and its lists are sorted, so that a
release can reword or reorder findings without voiding approvals.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from compatgate_proxy.ledger.approval_types import Binding
from compatgate_proxy.registry.reader import RegistryVersion
from compatgate_proxy.service.approvals import bindings_0_1
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.history.snapshot import RegistrySnapshot
from compatgate_proxy.service.writes.delete_terms import DeleteTerms
from compatgate_proxy.workers.jobs import CheckResult, ConsumerFinding
from compatgate_rules import Finding, catalog
from compatgate_rules.evidence import Consumer
from compatgate_rules.levels import Action
from compatgate_rules.migration.holds import ConsumerHold, ViewHold

_TRANSIENT_RULES = (catalog.CONSUMER_OBSERVED.id, catalog.DEPRECATION_OVERDUE.id)
"""These findings come and go with pods and with the date. While they only warn, they do not void an approval."""

_LINT_RULES = (
    catalog.ALIAS_TAKEN.id,
    catalog.BRANCH_SHADOWED.id,
    catalog.DEFAULT_UNUSABLE.id,
    catalog.FAULT_INHERITED.id,
    catalog.KEYWORD_IGNORED.id,
    catalog.KEYWORD_MALFORMED.id,
    catalog.KEYWORD_MISSPELT.id,
    catalog.LOGICAL_TYPE_IGNORED.id,
    catalog.LOGICAL_TYPE_MISPLACED.id,
    catalog.NORMALIZATION_ALTERS.id,
)
"""These come and go with a client's spelling, because an inlined type is linted and a referenced one is not.

The approval already covers the schema that they are about. So while they only warn, they do not void it either.
"""


def for_registration(latest: RegistryVersion | None, result: CheckResult) -> Binding:
    """Bind to the latest version, the new semantic version, the findings, and the consumers that they are about."""
    latest_content = (latest.number, latest.digest) if latest else None
    version = result.verdict.version
    findings = [finding for finding in result.verdict.findings if not _only_warns(finding, _TRANSIENT_RULES)]
    # Breaking one consumer is not breaking another. But the names of observed clients change with every restart.
    consumer_findings = [
        consumer_finding
        for consumer_finding in result.consumer_findings
        if consumer_finding.finding.rule != catalog.CONSUMER_OBSERVED.id
    ]
    digest = digest_of(
        latest_content,
        version,
        _in_any_order(_finding_facts(finding) for finding in findings if not _only_warns(finding, _LINT_RULES)),
        _in_any_order(_consumer_findings_facts(consumer_findings)),
    )
    situation = bindings_0_1.RegistrationSituation(latest_content, version, findings, consumer_findings)
    return Binding(digest=digest, old_digest_for=partial(bindings_0_1.registration_digest, situation))


def for_delete(snapshot: RegistrySnapshot, stored_numbers: Sequence[int], terms: DeleteTerms) -> Binding:
    """Bind to the live and soft-deleted versions, and to the pins, views and consumers that the delete affects."""
    digest = digest_of(
        snapshot.version_digests,
        stored_numbers,
        _in_any_order(_hold_facts(hold) for hold in terms.holds),
        terms.cites_delete_action,
        _in_any_order((consumer.id, consumer.owner) for consumer in terms.abandoned_consumers),
    )
    return Binding(digest=digest, old_digest_for=lambda _: bindings_0_1.delete_digest(snapshot, stored_numbers, terms))


def _only_warns(finding: Finding, rules: Sequence[str]) -> bool:
    return finding.rule in rules and Action.of(finding.action) <= Action.WARN


def _in_any_order(facts: Iterable[object]) -> list[str]:
    return sorted(map(digest_of, facts))


def _finding_facts(finding: Finding) -> object:
    return finding.rule, finding.path, finding.action, finding.against, finding.direction


def _consumer_findings_facts(consumer_findings: Sequence[ConsumerFinding]) -> Iterator[object]:
    # Hundreds of consumers may each read hundreds of changed fields, so a consumer is hashed only once.
    consumers = {id(consumer): consumer for finding in consumer_findings for consumer in finding.consumers}
    digests = {key: digest_of(_consumer_facts(consumer)) for key, consumer in consumers.items()}
    for finding, readers, change, cause in consumer_findings:
        yield _finding_facts(finding), change, cause, sorted(digests[id(reader)] for reader in readers)


def _consumer_facts(consumer: Consumer) -> object:
    pinned_range = (str(consumer.pin.least), str(consumer.pin.below)) if consumer.pin else None
    return consumer.id, consumer.owner, pinned_range, consumer.via


def _hold_facts(hold: ConsumerHold | ViewHold) -> object:
    if isinstance(hold, ViewHold):
        return hold.view, hold.versions
    return hold.consumer.id, hold.consumer.owner, hold.version_range, hold.view, hold.versions
