"""Takes a monitor's report. It calls no registry, uses no check worker and takes no subject's lock."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compatgate_proxy import clock
from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import Transaction, notifications, topic_reports
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.ledger.topic_reports import StoredSummary
from compatgate_proxy.monitor_reports import MonitorReport, TopicSummary, TopicWarning
from compatgate_proxy.service.approvals.owners import require_team
from compatgate_proxy.service.monitoring import episodes
from compatgate_proxy.service.services import Services
from compatgate_rules import subjects
from compatgate_rules.policy import record_settings_for

_MAX_TOPICS = 20_000


@dataclass(frozen=True, slots=True)
class RefusedTopic:
    topic: str
    reason: str


@dataclass(frozen=True, slots=True)
class ReportReceipt:
    """What became of a report's topics. Those that are neither stored nor refused were repeats."""

    stored: list[str]
    refused: list[RefusedTopic]


class _OwnedSummary(NamedTuple):
    summary: TopicSummary
    owner: str | None
    as_json: str


async def take_report(services: Services, report: MonitorReport, by: TokenHolder) -> ReportReceipt:
    permitted: dict[str, _OwnedSummary] = {}
    refused: list[RefusedTopic] = []
    for owned in await in_report_thread(_with_owners, services, report):
        try:
            require_team(by, Role.REPORTER, owned.owner, "The topic")
            permitted[owned.summary.subject] = owned
        except Refusal as refusal:
            refused.append(RefusedTopic(owned.summary.topic, refusal.message))
    # However many monitors report at once, a registration then waits for the few statements of one report at most.
    async with services.report_writes, services.ledger.write() as tx:
        earlier = await topic_reports.lock_topics(tx, list(permitted), _MAX_TOPICS)
        now = clock.now()
        rows = [
            StoredSummary(subject, report.monitor, report.sequence, by.name, now, permitted[subject].as_json)
            for subject in earlier
        ]
        current = {}
        for subject in await topic_reports.store_summaries(tx, rows):
            current[subject], begun = episodes.advance(earlier[subject], permitted[subject].summary, now)
            if begun:
                await _queue_notice(tx, permitted[subject], begun, now)
        await topic_reports.store_episodes(tx, current)
    no_room = f"The gate keeps at most {_MAX_TOPICS:,} topics."
    refused += (
        RefusedTopic(permitted[subject].summary.topic, no_room) for subject in permitted.keys() - earlier.keys()
    )
    return ReportReceipt([permitted[subject].summary.topic for subject in current], refused)


def _with_owners(services: Services, report: MonitorReport) -> list[_OwnedSummary]:
    """The owner comes from the gate's policy, and never from the report."""
    owned = []
    for summary in report.topics:
        context, _ = subjects.split(summary.subject)
        owner = record_settings_for(services.policy.policy, summary.topic, context=context).owner
        owned.append(_OwnedSummary(summary, owner or None, summary.model_dump_json()))
    return owned


async def _queue_notice(tx: Transaction, owned: _OwnedSummary, begun: Sequence[TopicWarning], now: float) -> None:
    occasion = {
        "topic": owned.summary.topic,
        "subject": _subject_with_a_page(owned.summary),
        "owner": owned.owner,
        "at": now,
        "problems": [problem.model_dump() for problem in begun],
    }
    await notifications.note_record_problems(tx, owned.summary.subject, occasion)


def _subject_with_a_page(summary: TopicSummary) -> str:
    """Under a record name strategy, no `<topic>-value` is registered."""
    seen = [version.subject for version in summary.versions if not version.subject.endswith("-key")]
    return summary.subject if summary.subject in seen or not seen else seen[0]
