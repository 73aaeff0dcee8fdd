"""The operations on what monitors and `records check` have found in the records of topics."""

from dataclasses import dataclass

from pydantic import ConfigDict

from compatgate_proxy.admin.api.operations import Context, operation
from compatgate_proxy.admin.api.params import Params, SubjectParams
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.monitor_reports import MonitorReport, ReplayReport
from compatgate_proxy.service.approvals import replays
from compatgate_proxy.service.monitoring.intake import ReportReceipt, take_report
from compatgate_proxy.service.monitoring.reported_topic import ReportedTopic, reported_topic


class MonitorReportParams(MonitorReport, Params):
    model_config = ConfigDict(extra="forbid")


class ReplayParams(ReplayReport, Params):
    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True, slots=True)
class ReplayReceipt:
    """The ids of the approvals that have the replay."""

    approvals: list[str]


@operation("POST", "/record-reports", Role.REPORTER)
async def report_records(context: Context, params: MonitorReportParams) -> ReportReceipt:
    """Store a monitor's summaries of its topics, and notify their owners of new problems."""
    return await take_report(context.services, params, context.holder)


@operation("GET", "/subjects/{subject}/records", Role.VIEWER)
async def get_records(context: Context, params: SubjectParams) -> ReportedTopic:
    """Get what monitors last reported of the subject's topic, and whether that is current."""
    return await reported_topic(context.services, params.subject)


@operation("POST", "/replays", Role.EDITOR, status=201)
async def attach_replay(context: Context, params: ReplayParams) -> ReplayReceipt:
    """Show a replay of records to those who decide on exactly this schema. It changes no verdict or status."""
    return ReplayReceipt(await replays.attach_replay(context.services, params, context.holder))
