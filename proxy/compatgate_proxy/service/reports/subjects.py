"""Browsing subjects: searching for them, and gathering all that the gate knows of one."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from compatgate_proxy.concurrent import in_report_thread, map_concurrently
from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import versions
from compatgate_proxy.ledger.decision_lists import DecisionFilter
from compatgate_proxy.ledger.decisions import DecisionRow
from compatgate_proxy.service.history.check_inputs import latest_as_gate, snapshot_as_gate, subjects_as_gate
from compatgate_proxy.service.history.reconcile import preview
from compatgate_proxy.service.reports.decision_log import list_by_last_attempt
from compatgate_proxy.service.reports.version_history import recorded_changelog
from compatgate_proxy.service.services import Services
from compatgate_rules import Policy
from compatgate_rules.check_input import CheckInput
from compatgate_rules.consumers.inventory import ConsumerListing, consumers_of
from compatgate_rules.deprecation.due import DueDeprecation, due_deprecations
from compatgate_rules.levels import Level
from compatgate_rules.migration.status import MigrationStatus, migration_status
from compatgate_rules.policy import Settings
from compatgate_rules.policy.explain import ExplainedValue, explain
from compatgate_rules.policy.load import owner_for
from compatgate_rules.reports.changelog import ChangelogEntry

_LATEST_DECISIONS = 5
_NUMBERING_SECONDS = 5
"""How long a page of subjects may start to number histories that the ledger lacks."""
_READING_SECONDS = 10


@dataclass(frozen=True, slots=True)
class SubjectSummary:
    name: str
    version: str | None
    """The latest semantic version, else the registry's number as in `version 3`, or None if that cannot be read."""
    settings: Settings


@dataclass(frozen=True, slots=True, kw_only=True)
class SubjectDetails:
    settings: Settings
    level: Level
    """The level that the gate checks: the registry's, raised to the policy's floor."""
    changelog: list[ChangelogEntry]
    consumers: list[ConsumerListing]
    migration: MigrationStatus | None
    """Where the consumers stand with the latest version, if there are any."""
    deprecations: list[DueDeprecation]
    latest_decisions: Sequence[DecisionRow]
    policy: list[ExplainedValue]


async def search_subjects(services: Services, query: str) -> list[str]:
    """List the subjects whose name or owner contains the query, ignoring case."""
    subjects = await subjects_as_gate(services)
    query = query.strip().casefold()
    if not query:
        return subjects
    return await in_report_thread(_matching, subjects, query, services.policy.policy)


async def summarize_subjects(services: Services, subjects: Sequence[str]) -> list[SubjectSummary]:
    async with services.ledger.read() as tx:
        latest = await versions.latest_semvers(tx, subjects)
    unnumbered = await _versions_from_registry(services, [subject for subject in subjects if not latest.get(subject)])
    return [
        SubjectSummary(subject, latest.get(subject) or unnumbered.get(subject), services.policy.for_subject(subject))
        for subject in subjects
    ]


async def _versions_from_registry(services: Services, subjects: Sequence[str]) -> dict[str, str]:
    """Number subjects as the gate will at their next change. Those that take too long keep the registry's number."""
    found: dict[str, str] = {}
    deadline = time.monotonic() + _NUMBERING_SECONDS

    async def read(subject: str) -> None:
        # One subject that cannot be read must not hide the list.
        with suppress(Refusal):
            if time.monotonic() > deadline:
                if entry := await latest_as_gate(services, subject):
                    found[subject] = f"version {entry.version.number}"
                return
            snapshot = await snapshot_as_gate(services, subject)
            if latest := snapshot.latest:
                found[subject] = f"version {latest.number}"
                row = (await preview(services, services.own_reader, snapshot)).live_rows.get(latest.number)
                if row and row.semver:
                    found[subject] = row.semver

    with suppress(TimeoutError):
        async with asyncio.timeout(_READING_SECONDS):
            await map_concurrently(subjects, read)
    return found


async def subject_details(services: Services, check_input: CheckInput) -> SubjectDetails:
    workers = services.workers
    consumers = consumers_of(check_input)
    has_deprecations = bool(check_input.history[-1].deprecations)
    decisions = await list_by_last_attempt(services, DecisionFilter(subject=check_input.subject), _LATEST_DECISIONS)
    return SubjectDetails(
        settings=check_input.settings,
        level=check_input.level.union(check_input.settings.floor),
        changelog=await recorded_changelog(services, check_input),
        consumers=[ConsumerListing.of(consumer) for consumer in consumers],
        migration=await workers.run(migration_status, check_input) if consumers else None,
        deprecations=await workers.run(due_deprecations, check_input) if has_deprecations else [],
        latest_decisions=decisions.items,
        policy=_effective_policy(services, check_input.subject),
    )


def _matching(subjects: list[str], query: str, policy: Policy) -> list[str]:
    return [
        subject
        for subject in subjects
        if query in subject.casefold() or query in (owner_for(policy, subject) or "").casefold()
    ]


def _effective_policy(services: Services, subject: str) -> list[ExplainedValue]:
    values = explain(services.policy.policy, subject)
    if not services.config.observe:
        return values
    observe_flag = ExplainedValue("mode", "observe", line=None, section="--observe")
    return [observe_flag, *(value for value in values if value.key != "mode")]
