"""The figures on the console's first page. They come from the ledger alone, so the registry may be down."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from compatgate_proxy.clock import today
from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.ledger import approvals, decision_counts, decision_lists, live_subjects
from compatgate_proxy.ledger.approval_types import Approval, Status
from compatgate_proxy.ledger.decision_counts import Objections
from compatgate_proxy.ledger.decision_lists import DecisionFilter
from compatgate_proxy.ledger.decisions import DecisionRow
from compatgate_proxy.ledger.write_results import WriteResult
from compatgate_proxy.service.reports.open_windows import open_windows
from compatgate_proxy.service.services import Services
from compatgate_rules.deprecation.due import DueDeprecation, describe_window
from compatgate_rules.deprecation.windows import Window

_LIST_LENGTH = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """What the gate did in a period, and what waits for people. Each list holds only its first few items."""

    write_counts: Mapping[tuple[int, WriteResult], int]
    """The number of writes, by the index of their interval and by what happened to them."""
    objections_by_rule: list[Objections]
    objections_by_subject: list[Objections]
    recent_rejections: list[DecisionRow]
    live_subjects: set[str]
    """Those subjects of the recent rejections that exist."""
    pending_approvals: list[Approval]
    pending_count: int
    next_deprecations: list[DueDeprecation]
    """The deprecations with the earliest end dates."""
    overdue_count: int


async def load_overview(services: Services, start: float, interval_seconds: int, intervals: int) -> Overview:
    deprecations = await in_report_thread(_dated_deprecations, await open_windows(services))
    async with services.ledger.read() as tx:
        rejected = DecisionFilter(since=start, result=WriteResult.REJECTED)
        rejections = await decision_lists.last_attempted(tx, _LIST_LENGTH, None, rejected)
        return Overview(
            write_counts=await decision_counts.over_time(tx, start, interval_seconds, intervals),
            objections_by_rule=await decision_counts.most_objections(tx, "rule", start, _LIST_LENGTH),
            objections_by_subject=await decision_counts.most_objections(tx, "subject", start, _LIST_LENGTH),
            recent_rejections=rejections,
            live_subjects=await live_subjects.among(tx, (row.subject for row in rejections)),
            pending_approvals=await approvals.page(tx, _LIST_LENGTH, after=None, status=Status.PENDING, subject=None),
            pending_count=await approvals.count_waiting(tx),
            next_deprecations=deprecations[:_LIST_LENGTH],
            overdue_count=sum(deprecation.status == "overdue" for deprecation in deprecations),
        )


def _dated_deprecations(windows: list[tuple[str, Window]]) -> list[DueDeprecation]:
    """List the deprecations of all subjects that have an end date, the earliest first."""
    deprecations = [describe_window(subject, window, today()) for subject, window in windows if window.is_dated]
    return sorted(deprecations, key=lambda deprecation: deprecation.ends or date.max)
