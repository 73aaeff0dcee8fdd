"""Predicts what a registration would come to. A dry run takes no lock and writes nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import approvals
from compatgate_proxy.ledger.approval_types import Approval, ApprovalRequest, Status
from compatgate_proxy.registry.configuration import resolve_alias
from compatgate_proxy.service.caller import Caller
from compatgate_proxy.service.history.evidence import gather_evidence
from compatgate_proxy.service.history.reconcile import preview
from compatgate_proxy.service.history.snapshot import take_snapshot
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_proxy.service.registration.lookup import KnownSchema
from compatgate_proxy.service.registration.proposal import (
    JudgedProposal,
    Proposal,
    check_input_for,
    find_or_propose,
    judge,
    propose,
)
from compatgate_proxy.service.services import Services
from compatgate_rules import Schema, Verdict
from compatgate_rules.check_input import CheckInput
from compatgate_rules.checking.already_stored import judge_unless_known, verdict_on_known
from compatgate_rules.levels import Action
from compatgate_rules.text.wording import show
from compatgate_rules.verdict import DECISIONS, action_of, is_conflict


class Prediction(NamedTuple):
    verdict: Verdict
    """What the policy says. An approval does not change it."""
    check_input: CheckInput | None = None
    """What the verdict rests on, unless the registry has the schema already."""
    held: ApprovalRequest | None = None
    """The registration as an approval would cover it, if it needs one."""
    approval: Approval | None = None
    """The pending, approved or denied approval that the registration would meet."""


async def check(
    services: Services, caller: Caller, subject: str, body: RegistrationBody, files: Mapping[str, str] | None
) -> Prediction:
    """Predict a registration. `files` are references that, in a pull request, may not be registered yet."""
    if files is not None:
        return await _check_with_files(services, caller, subject, body, files)
    proposal = await find_or_propose(services, caller, subject, body)
    if isinstance(proposal, Proposal):
        return await _predict(services, await _judge_unlocked(services, caller, proposal))
    state = await preview(services, caller.reader, await take_snapshot(services, caller.reader, subject))
    row = state.live_rows.get(proposal.version.number)
    return Prediction(verdict_on_known(state.check_input(services, Schema(body.text)), row.semver if row else None))


async def _check_with_files(
    services: Services, caller: Caller, subject: str, body: RegistrationBody, files: Mapping[str, str]
) -> Prediction:
    snapshot = await take_snapshot(services, caller.reader, subject)
    proposal = (await propose(services, caller, snapshot, body)).with_files(files)
    state = await preview(services, caller.reader, snapshot)
    check_input = check_input_for(services, caller, state, proposal, await gather_evidence(services, snapshot))
    # A registry cannot look up a schema that refers to files, so the rules have to recognise a stored one.
    verdict = await services.workers.run(judge_unless_known, check_input, has_siblings=True)
    if not _needs_approval(verdict):
        return Prediction(verdict, check_input)
    return await _predict(services, await judge(services, caller, proposal, state))


async def is_left_to_registry(services: Services, caller: Caller, subject: str) -> bool:
    """Tell whether the registry alone answers a compatibility request, as an external one does in observe mode."""
    if services.upstream.is_embedded:
        return False
    if not services.policy.enforces_anything:
        return True
    target, _ = await resolve_alias(caller.reader, subject)
    return not services.policy.for_subject(target).enforced


async def objections_to_registering(
    services: Services, caller: Caller, subject: str, body: RegistrationBody
) -> list[str]:
    """List the reasons for which the gate, or else the registry, would refuse to register the schema."""
    proposal = await find_or_propose(services, caller, subject, body)
    if isinstance(proposal, KnownSchema):
        return []
    prediction = await _predict(services, await _judge_unlocked(services, caller, proposal))
    verdict, approval = prediction.verdict, prediction.approval
    if not verdict.admitted and not (approval and approval.status is Status.APPROVED):
        return [verdict.message]
    return await _registry_objections(services, caller, proposal, None) if proposal.snapshot.entries else []


async def conflicts_with_version(
    services: Services, caller: Caller, subject: str, body: RegistrationBody, version: str
) -> list[str]:
    """List the reasons for which the schema is not compatible with one version.

    Only conflicts count here. The other findings, such as a missing version number, concern the latest version only.
    """
    snapshot = await take_snapshot(services, caller.reader, subject)
    entries = [entry for entry in snapshot.entries if str(entry.version.number) == version]
    if not entries:
        # On this route, Confluent's registry reports a missing subject as a missing version too.
        raise Refusal(404, 40402, f"Version {version} of {show(snapshot.subject)} not found.")
    state = await preview(services, caller.reader, snapshot)
    proposal = await propose(services, caller, snapshot, body)
    judged = await judge(services, caller, proposal, state._replace(snapshot=snapshot._replace(entries=entries)))
    verdict = _with_conflicts_only(judged.result.verdict)
    return await _registry_objections(services, caller, proposal, version) if verdict.admitted else [verdict.message]


async def _judge_unlocked(services: Services, caller: Caller, proposal: Proposal) -> JudgedProposal:
    return await judge(services, caller, proposal, await preview(services, caller.reader, proposal.snapshot))


async def _predict(services: Services, judged: JudgedProposal) -> Prediction:
    verdict, request = judged.result.verdict, judged.approval_request
    if not _needs_approval(verdict):
        return Prediction(verdict, judged.check_input)
    async with services.ledger.read() as tx:
        return Prediction(verdict, judged.check_input, request, await approvals.find(tx, request))


def _needs_approval(verdict: Verdict) -> bool:
    return verdict.enforced and action_of(verdict) is Action.APPROVE


def _with_conflicts_only(verdict: Verdict) -> Verdict:
    verdict = replace(verdict, findings=tuple(finding for finding in verdict.findings if is_conflict(finding)))
    return replace(verdict, decision=DECISIONS[action_of(verdict)])


async def _registry_objections(
    services: Services, caller: Caller, proposal: Proposal, version: str | None
) -> list[str]:
    """Ask the registry's own check, which a registration must pass too. The embedded registry has none."""
    if services.upstream.is_embedded:
        return []
    query = "&normalize=true" if caller.wants_normalization else ""
    reply = await caller.reader.compatibility(proposal.subject, proposal.body.raw, version, query)
    if 400 <= reply.status < 500:
        raise Refusal(reply.status, *reply.error())
    answer = reply.json()
    if reply.status != 200 or not isinstance(answer, dict) or not isinstance(answer.get("is_compatible"), bool):
        raise services.upstream.unusable(reply)
    if answer["is_compatible"]:
        return []
    return ["The registry's own compatibility check refuses this schema.", *map(str, answer.get("messages") or ())]
