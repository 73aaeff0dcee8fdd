"""Handles a write that is not a registration: decides, records, forwards, and records the outcome."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from compatgate_proxy.errors import Unavailable
from compatgate_proxy.ledger import Transaction, approvals, decisions
from compatgate_proxy.ledger.approval_types import ApprovalRequest, Binding
from compatgate_proxy.ledger.decisions import DecisionKind, Outcome
from compatgate_proxy.registry.client import NotSent, Reply
from compatgate_proxy.service.approvals.owners import subject_owners
from compatgate_proxy.service.caller import Caller, ForwardedWrite
from compatgate_proxy.service.decisions import PolicyRuling, RecordedDecision, decide
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.services import Services
from compatgate_rules.consumers.effects import ConsumerEffect
from compatgate_rules.levels import Action
from compatgate_rules.text.wording import printable
from compatgate_rules.verdict import HEADLINES

_NO_BINDING = Binding(digest=digest_of(None))


@dataclass(frozen=True, slots=True, kw_only=True)
class RegistryWrite:
    """A delete, a change of settings or another write, with what the policy says about it."""

    subject: str
    kind: DecisionKind
    target: str
    """The path and query to forward to."""
    body: bytes | None = None
    description: str
    """A noun phrase that completes "Compatgate rejects …"."""
    explanation: str = ""
    """The sentences that say why the action is more than `allow`."""
    action: Action = Action.ALLOW
    enforced: bool
    owner: str | None = None
    other_subjects: Sequence[str] = ()
    """Further subjects whose owners must sign off."""
    consumers: Sequence[ConsumerEffect] = ()
    against: int | None = None
    """The registry's number of the subject's latest version."""
    arguments: object = None
    """What is asked for, however the client spelt it. An approval covers only equal arguments."""
    binding: Binding = _NO_BINDING
    on_commit: Callable[[Transaction], Awaitable[None]] | None = None
    """Runs in the transaction that records the registry's success."""

    def message_for(self, outcome: Action) -> str:
        headline = f"Compatgate {HEADLINES[outcome]} {self.description}."
        return printable(f"{headline} {self.explanation}" if self.action > Action.ALLOW else headline)


async def decide_and_forward(services: Services, caller: Caller, write: RegistryWrite) -> ForwardedWrite:
    """Forward the write if the policy and any approval let it pass, or else raise a 409."""
    request = ApprovalRequest(
        subject=write.subject,
        kind=write.kind,
        digest=digest_of(write.kind, caller.method, write.arguments),
        binding=write.binding,
        principals=caller.principals,
        owner=write.owner,
        owners=subject_owners(services, [write.subject, *write.other_subjects]),
        consumers=write.consumers,
        against=write.against,
        message=write.message_for(write.action),
    )
    ruling = PolicyRuling(request, write.action, write.enforced, write.message_for(Action.REJECT))
    async with services.ledger.write() as tx:
        recorded = await decide(services, tx, ruling)
    if not recorded.may_forward:
        services.recorder.announce(recorded.decision, recorded.id)
        raise recorded.refusal()
    outcome = Outcome.UNKNOWN
    try:
        reply = await caller.forward(write.target, write.body)
        outcome = outcome_of(reply)
    except NotSent:
        outcome = Outcome.FAILED
        raise
    finally:
        await _record_outcome(services, write, recorded, outcome)
    return ForwardedWrite(reply, recorded.headers)


def outcome_of(reply: Reply) -> Outcome:
    if reply.status < 300:
        return Outcome.COMMITTED
    return Outcome.REGISTRY_REFUSED if reply.status < 500 else Outcome.UNKNOWN


async def _record_outcome(
    services: Services, write: RegistryWrite, recorded: RecordedDecision, outcome: Outcome
) -> None:
    with suppress(Unavailable):  # The client gets the registry's answer even if the ledger has just gone down.
        async with services.ledger.write() as tx:
            await decisions.conclude(tx, recorded.id, outcome)
            if outcome is Outcome.COMMITTED:
                await approvals.spend(tx, recorded.decision.approval_id)
                if write.on_commit:
                    await write.on_commit(tx)
    services.recorder.announce(replace(recorded.decision, outcome=outcome), recorded.id)
