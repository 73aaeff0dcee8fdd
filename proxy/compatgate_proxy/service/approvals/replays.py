"""Attaches a replay of records to the approvals of its schema. It changes no verdict and no status."""

from compatgate_proxy import clock, log
from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import approvals, replays
from compatgate_proxy.ledger.approval_types import Approval
from compatgate_proxy.ledger.replays import AttachedReplay
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.monitor_reports import ReplayReport
from compatgate_proxy.service.approvals.owners import describe_reach, subject_owners
from compatgate_proxy.service.approvals.wording import name_teams
from compatgate_proxy.service.services import Services
from compatgate_rules.text.wording import show

_MAX_FROM_ONE_TOKEN = 20
"""Further ones are refused. If they replaced older ones, a good result could be used to hide a bad one."""


async def attach_replay(services: Services, report: ReplayReport, by: TokenHolder) -> list[str]:
    """Return the ids of the approvals that now have the replay."""
    replay = AttachedReplay(reported_by=by.name, at=clock.now(), result=report.result)
    async with services.report_writes, services.ledger.write() as tx:
        found = await approvals.lock_current_of_schema(tx, report.subject, report.fingerprint)
        if not found:
            raise Refusal(
                404,
                404,
                f"No approval of {show(report.subject, 200)} is open for exactly this schema. "
                "Register it, or run `compatgate check --request-approval`, and then attach the replay.",
            )
        for approval in found:
            _require_asked_team(services, approval, by)
            if _is_new(approval, replay):
                await replays.append(tx, approval.id, replay)
    ids = [approval.id for approval in found]
    log.info("replay attached", approvals=ids, subject=report.subject, topic=report.result.topic, by=by.name)
    return ids


def _require_asked_team(services: Services, approval: Approval, by: TokenHolder) -> None:
    sign_offs = approval.asking(subject_owners(services, approval.owners), approval.consumers).sign_offs
    asked = [sign_off.team for sign_off in sign_offs]
    if not any(by.acts_for(team, Role.EDITOR) for team in asked):
        reach = describe_reach(by, Role.EDITOR)
        raise Refusal(403, 403, f"Approval {approval.id} asks {name_teams(asked)}, and {reach}.")


def _is_new(approval: Approval, replay: AttachedReplay) -> bool:
    """Recognise a request that is repeated, and refuse one that is beyond the limit."""
    own = [earlier.result for earlier in approval.replays if earlier.reported_by == replay.reported_by]
    if own[-1:] == [replay.result]:
        return False
    if len(own) >= _MAX_FROM_ONE_TOKEN:
        message = f"Approval {approval.id} has {len(own)} replays from {replay.reported_by}, which is the limit."
        raise Refusal(409, 409, message)
    return True
