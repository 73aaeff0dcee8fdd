"""A schema that a client proposes for a subject, and the verdict on it. Registrations and dry runs share this."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from compatgate_proxy.clock import today
from compatgate_proxy.errors import Forbidden, Invalid, Unavailable
from compatgate_proxy.ledger.approval_types import ApprovalRequest
from compatgate_proxy.ledger.decisions import DecisionKind
from compatgate_proxy.registry.reader import Reference, RegistryVersion, properties_of, tags_of
from compatgate_proxy.registry.references import ReferenceResolver, as_stored
from compatgate_proxy.service.approvals import bindings
from compatgate_proxy.service.approvals.contents import content_digest
from compatgate_proxy.service.caller import Caller
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.history.evidence import gather_evidence
from compatgate_proxy.service.history.reconcile import SubjectState
from compatgate_proxy.service.history.snapshot import RegistrySnapshot, take_snapshot
from compatgate_proxy.service.registration import lookup
from compatgate_proxy.service.registration.annotations import metadata_to_forward
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_proxy.service.registration.lookup import KnownSchema
from compatgate_proxy.service.registration.matching import with_tags_of
from compatgate_proxy.service.services import Services
from compatgate_proxy.workers import jobs
from compatgate_proxy.workers.jobs import CheckResult
from compatgate_rules import Schema
from compatgate_rules.check_input import CheckInput, OtherReading, RegistryEdits
from compatgate_rules.evidence import Evidence
from compatgate_rules.formats import normalized
from compatgate_rules.schema import DEFAULT_TYPE


class Proposal(NamedTuple):
    """A schema that the subject does not hold yet, with its references resolved."""

    snapshot: RegistrySnapshot
    """The subject for which the other fields were worked out. It may be out of date until the subject is locked."""
    body: RegistrationBody
    schema: Schema
    references: tuple[Reference, ...]
    """The body's references, with each version -1 replaced by the number that it stood for."""
    digest: str
    """The digest of the body and of the texts that it refers to."""
    other_readings: tuple[OtherReading, ...]

    @property
    def subject(self) -> str:
        return self.snapshot.subject

    def with_files(self, files: Mapping[str, str]) -> "Proposal":
        """Add references that are only files so far, by name. Such a proposal can be judged, but not forwarded."""
        return self._replace(
            schema=replace(self.schema, references={**self.schema.references, **files}),
            digest=digest_of(self.digest, "files", list(files.items())) if files else self.digest,
            other_readings=tuple(
                reading._replace(references={**reading.references, **files}) for reading in self.other_readings
            ),
        )

    def body_to_forward(
        self, latest: RegistryVersion | None, annotations: Mapping[str, str | None] | None = None
    ) -> bytes:
        """Build the body that makes the registry store exactly what was judged."""
        body = self.body
        replacements: dict[str, object] = {}
        if body.id is None:  # An import's id stands for its metadata too, perhaps under several subjects.
            replacements["metadata"] = metadata_to_forward(body.metadata, latest, annotations)
        if self.references != body.references:
            replacements["references"] = [reference.model_dump() for reference in self.references]
        if body.type == DEFAULT_TYPE and '"$schema"' in body.text:
            replacements["schemaType"] = DEFAULT_TYPE  # Unless it is told, Apicurio takes this for JSON Schema.
        return body.rewritten(**replacements)


class JudgedProposal(NamedTuple):
    result: CheckResult
    approval_request: ApprovalRequest
    """The registration as an approval would cover it, should it need one."""
    check_input: CheckInput


async def find_or_propose(
    services: Services, caller: Caller, subject: str, body: RegistrationBody, remembered: RegistrySnapshot | None = None
) -> KnownSchema | Proposal:
    """Find the version that already holds the schema, or else prepare the schema for judging.

    A caller that reads the subject again before it judges can save calls by passing the snapshot that it remembers.
    """
    try:
        known = await _find_without_snapshot(services, caller, subject, body, remembered)
    except Unavailable:
        if body.references:  # Confluent answers 500 if a reference is missing. Resolving them raises a clearer error.
            await _strict_resolver(services, caller, subject).pinned(body.references)
        raise
    if known:
        return known
    # Without annotations or tags a miss is nearly always final, so it counts even if the registry fails from here on.
    caller.is_schema_missing = not (services.policy.for_subject(subject).annotate_metadata or body.propagates_tags)
    if remembered:
        return await propose(services, caller, remembered, body)
    snapshot = await take_snapshot(services, caller.reader, subject)
    is_first_lookup = snapshot.subject != subject or body.propagates_tags
    known = await lookup.find_in_snapshot(caller, snapshot, body, has_missed=not is_first_lookup)
    return known or await propose(services, caller, snapshot, body)


async def _find_without_snapshot(
    services: Services, caller: Caller, subject: str, body: RegistrationBody, remembered: RegistrySnapshot | None
) -> KnownSchema | None:
    if remembered:
        return await lookup.find_in_remembered(services, caller, remembered, body)
    # Which version a schema with propagated tags is depends on the latest version.
    return None if body.propagates_tags else await lookup.find_exact(caller, subject, body)


async def propose(services: Services, caller: Caller, snapshot: RegistrySnapshot, body: RegistrationBody) -> Proposal:
    """Resolve the body's references, or raise `Invalid` if one is missing."""
    resolver = _strict_resolver(services, caller, snapshot.subject)
    references = await resolver.pinned(body.references)
    normalizes = caller.wants_normalization or snapshot.configuration.normalize
    stored_references = as_stored(references, normalizes=normalizes)
    texts = await resolver.texts(stored_references)
    schema = Schema(
        body.text,
        body.type,
        references=texts,
        metadata=properties_of(body.metadata),
        tags=tags_of(body.metadata),
        rule_set=body.document.get("ruleSet"),
    )
    digest = digest_of(body.digest, texts)
    # With and without `normalize`, one body can be two schemas. Neither may pass for a repeat of the other.
    if normalizes and await asyncio.to_thread(normalized, schema) != schema:
        digest = digest_of(digest, "normalized")
    if snapshot.latest and (choices := await _inheritance_choices(body, snapshot.latest)):
        digest = digest_of(digest, choices)
    other_readings = await resolver.other_readings(stored_references, snapshot.latest)
    return Proposal(snapshot, body, schema, references, digest, other_readings)


async def updated_for(services: Services, caller: Caller, proposal: Proposal, snapshot: RegistrySnapshot) -> Proposal:
    """Propose the schema again if what `propose` read of the subject has changed, so that no verdict rests on that."""
    earlier = proposal.snapshot
    if earlier.latest == snapshot.latest and earlier.configuration.normalize == snapshot.configuration.normalize:
        return proposal._replace(snapshot=snapshot)
    return await propose(services, caller, snapshot, proposal.body)


def check_input_for(
    services: Services, caller: Caller, state: SubjectState, proposal: Proposal, evidence: Evidence
) -> CheckInput:
    """Build the input for judging what the registry will store for this caller."""
    check_input = state.check_input(services, proposal.schema, evidence)
    normalizes = check_input.normalizes or caller.wants_normalization
    body = proposal.body
    edits = state.snapshot.configuration.registry_edits
    edits = edits._replace(tag_edits=body.tag_edits, propagates_tags=body.propagates_tags)
    if body.id is not None:  # An import is stored as it is sent, and inherits nothing.
        schema = replace(proposal.schema, tags=proposal.schema.tags or {}, rule_set=proposal.schema.rule_set or {})
        check_input, edits = replace(check_input, schema=schema), RegistryEdits(tag_edits=body.tag_edits)
    return replace(check_input, normalizes=normalizes, registry_edits=edits, other_readings=proposal.other_readings)


async def judge(services: Services, caller: Caller, proposal: Proposal, state: SubjectState) -> JudgedProposal:
    """Judge the proposal in a worker. Raise `Invalid` or `CheckFailed` if there can be no verdict."""
    check_input = check_input_for(services, caller, state, proposal, await gather_evidence(services, state.snapshot))
    _refuse_import_out_of_order(proposal.body, state.snapshot.latest)
    with services.metrics.check_duration.time():
        result = await services.workers.run(jobs.judge_schema, check_input)
    return JudgedProposal(result, _approval_request(caller, proposal, state, check_input, result), check_input)


async def assign_version_to_invalid(
    services: Services, caller: Caller, proposal: Proposal, state: SubjectState, fault: Invalid
) -> JudgedProposal:
    """Give an invalid schema a semantic version. Observe mode forwards it, and the registry may accept it."""
    check_input = state.check_input(services, proposal.schema, Evidence(first_sight=today()))
    result = await services.workers.run(jobs.number_unjudged, check_input)
    request = _approval_request(caller, proposal, state, check_input, result)
    return JudgedProposal(result, replace(request, message=fault.message), check_input)


async def _inheritance_choices(body: RegistrationBody, latest: RegistryVersion) -> list[str]:
    """Name what the body's digest leaves out, although it decides which tags and rules this version inherits."""
    choices = {
        "empty metadata": body.metadata == {} and tags_of(latest.metadata),
        "empty ruleSet": body.document.get("ruleSet") == {} and latest.rule_set,
        "propagated tags": body.propagates_tags and await asyncio.to_thread(with_tags_of, body, latest) != body.text,
    }
    return [name for name, is_made in choices.items() if is_made]


def _strict_resolver(services: Services, caller: Caller, subject: str) -> ReferenceResolver:
    return ReferenceResolver(caller.reader, subject, services.config.max_references, strict=True)


def _refuse_import_out_of_order(body: RegistrationBody, latest: RegistryVersion | None) -> None:
    if latest and body.id is not None and body.version is not None and 0 < body.version <= latest.number:
        raise Forbidden(
            f"an import as version {body.version} would replace or precede stored versions. Import in order."
        )


def _approval_request(
    caller: Caller, proposal: Proposal, state: SubjectState, check_input: CheckInput, result: CheckResult
) -> ApprovalRequest:
    latest = state.snapshot.latest
    return ApprovalRequest(
        subject=check_input.subject,
        kind=DecisionKind.REGISTER,
        digest=proposal.digest,
        content=content_digest(proposal.body, result, check_input.data_contract, latest),
        fingerprint=result.held_fingerprint,
        binding=bindings.for_registration(latest, result),
        principals=caller.principals,
        owner=check_input.settings.owner,
        owners={check_input.subject: check_input.settings.owner or None},
        consumers=result.consumers,
        against=latest.number if latest else None,
        message=result.verdict.message,
        verdict=result.verdict,
    )
