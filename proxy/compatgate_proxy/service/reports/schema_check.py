"""Predicts a registration for someone on the admin port, by the dry run that the registry port uses."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from compatgate_proxy.errors import Invalid
from compatgate_proxy.ledger.approval_types import Approval, Status
from compatgate_proxy.registry.reader import RegistryReader, RegistryVersion
from compatgate_proxy.service.history.check_inputs import reading_as_gate
from compatgate_proxy.service.registration import dry_run
from compatgate_proxy.service.registration.annotations import without_annotations
from compatgate_proxy.service.registration.parsing import parse_registration
from compatgate_proxy.service.registration.repairs import with_repair
from compatgate_proxy.service.services import Services
from compatgate_rules import Verdict
from compatgate_rules.levels import Action
from compatgate_rules.text.jsontext import Json
from compatgate_rules.verdict import action_of


class SchemaCheck(NamedTuple):
    """What would happen if a schema were registered now."""

    verdict: Verdict
    action: Action
    """What the gate would do if it enforced the policy, after any approval or denial."""
    approval: Approval | None
    is_stored: bool
    """Whether the subject has the schema already."""
    has_versions: bool
    """Whether the subject has any version."""
    registry_objections: list[str]
    """Why the registry's own check would refuse what the gate admits."""
    body: Mapping[str, Json]
    """The body of the registration that was judged."""

    @property
    def decision(self) -> str:
        """The word that the registration would be answered with."""
        if self.verdict.decision == "unjudged" or self.approval is None:
            return self.verdict.decision
        return {Action.ALLOW: "allow", Action.APPROVE: "hold", Action.REJECT: "reject"}[self.action]


@dataclass
class _GateAsCaller:
    """A `Caller` with the gate's own credentials, because people on the admin port have none for the registry."""

    reader: RegistryReader
    method: str = "POST"
    query: str = ""
    is_forwarded: bool = False
    is_schema_missing: bool = False
    principals: tuple[str, ...] = ()
    principal: str | None = None
    wants_normalization: bool = False

    async def forward(self, target: str, body: bytes | None = None) -> NoReturn:
        raise RuntimeError("a dry run must not write with the gate's credentials")


def keys_beside_schema(version: RegistryVersion) -> dict[str, Json]:
    """Give the references, metadata and rule set that a producer would send to register this version again."""
    keys = {
        "references": [reference.model_dump() for reference in version.references],
        "metadata": without_annotations(version.metadata),
        "ruleSet": version.rule_set,
    }
    return {key: value for key, value in keys.items() if value}


async def check_schema(
    services: Services,
    subject: str,
    body: Mapping[str, Json],
    renames: Mapping[str, str],
    latest: RegistryVersion | None,
) -> SchemaCheck:
    """Predict the registration of `body`. If it needs references and states none, it gets those of `latest`."""
    try:
        return await _check(services, subject, body, renames)
    except Invalid:
        if "references" in body or latest is None or not latest.references:
            raise
    return await _check(services, subject, {**body, "references": keys_beside_schema(latest)["references"]}, renames)


async def _check(services: Services, subject: str, sent: Mapping[str, Json], renames: Mapping[str, str]) -> SchemaCheck:
    caller, body = _GateAsCaller(services.own_reader), parse_registration(json.dumps(sent).encode())
    async with reading_as_gate(services):
        prediction = await dry_run.check(services, caller, subject, body, files=None)
        verdict, check_input, approval = prediction.verdict, prediction.check_input, prediction.approval
        action = _action_after(approval) if approval else action_of(verdict)
        objections = []
        if check_input and action < Action.APPROVE and not services.upstream.is_embedded:
            objections = await dry_run.objections_to_registering(services, caller, subject, body)
    if check_input and (renames or action >= Action.APPROVE):
        verdict = await with_repair(services, verdict, check_input, renames)
    is_stored, has_versions = check_input is None, check_input is None or bool(check_input.history)
    return SchemaCheck(verdict, action, approval, is_stored, has_versions, objections, sent)


def _action_after(approval: Approval) -> Action:
    return {Status.APPROVED: Action.ALLOW, Status.DENIED: Action.REJECT}.get(approval.status, Action.APPROVE)
