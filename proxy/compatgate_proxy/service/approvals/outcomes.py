"""What an approval's status does to the write that it is for, and what the producer is then told."""

from dataclasses import replace

from compatgate_proxy.clock import timestamp
from compatgate_proxy.ledger.approval_types import Approval, Status
from compatgate_proxy.ledger.decisions import Decision, Outcome
from compatgate_proxy.service.approvals.wording import on_one_line, whom_to_ask
from compatgate_rules.text.wording import printable


def apply_approval(decision: Decision, approval: Approval, message_if_denied: str) -> Decision:
    """Let the write pass, reject it or keep holding it, as its approval says."""
    if approval.status is Status.APPROVED:
        word, outcome, message = "allow", Outcome.PENDING, decision.message
        given = (f"by {ruling.decided_by}: {on_one_line(ruling.reason)}" for ruling in approval.counted_rulings)
        note = f"Approved {'; '.join(given)}"
    elif approval.status is Status.DENIED:
        word, outcome, message = "reject", Outcome.STOPPED, message_if_denied
        note = f"Approval {approval.id} was denied by {approval.decided_by}: {on_one_line(approval.reason)}"
    else:
        word, outcome, message = "hold", Outcome.STOPPED, decision.message
        deadline_minute = timestamp(approval.expires_at)[: len("2000-01-01T00:00")]
        note = (
            f"To go ahead as it is, ask {whom_to_ask(approval.awaited)} to run "
            f"`compatgate approvals approve {approval.id} --reason REASON` before {deadline_minute}Z, "
            "then send the same request again."
        )
    return replace(
        decision,
        decision="unjudged" if decision.decision == "unjudged" else word,
        outcome=outcome,
        approval_id=approval.id,
        message=f"{message}\n{printable(note)}",
    )
