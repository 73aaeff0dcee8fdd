"""A schema proposed for a subject, and the verdict on it. Registrations and dry runs share this."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from compatgate_proxy.clock import today
from compatgate_proxy.errors import Forbidden, Invalid, Refusal, Unavailable
from compatgate_proxy.gate import jobs, known, stamps
from compatgate_proxy.gate.bodies import Registration
from compatgate_proxy.gate.bookkeeping import Standing
from compatgate_proxy.gate.call import Call
from compatgate_proxy.gate.evidence import gather
from compatgate_proxy.gate.passage import digest_of
from compatgate_proxy.gate.services import Services
from compatgate_proxy.gate.survey import Survey, survey
from compatgate_proxy.ledger import approvals
from compatgate_proxy.registry.history import References
from compatgate_proxy.registry.reader import Reference, Version, properties_of
from compatgate_rules import Schema, Verdict
from compatgate_rules.case import Case
from compatgate_rules.catalog import CONSUMER_OBSERVED, DEPRECATION_OVERDUE, RULES
from compatgate_rules.evidence import Deprecation, Evidence
from compatgate_rules.levels import Action
from compatgate_rules.schema import AVRO

_NAMING = {rule for rule in RULES if rule.startswith("consumer-")} - {CONSUMER_OBSERVED.id}
_PASSING = (CONSUMER_OBSERVED.id, DEPRECATION_OVERDUE.id)


class Proposal(NamedTuple):
    survey: Survey
    body: Registration
    schema: Schema
    references: tuple[Reference, ...]
    """Pinned."""
    digest: str

    def to_forward(self, latest: Version | None, stamp: Mapping[str, str | None] | None = None) -> bytes:
        """The body that makes the registry store what was judged."""
        body = self.body
        keys: dict[str, object] = {"metadata": stamps.to_forward(body.metadata, latest, stamp)}
        if self.references != body.references:
            keys["references"] = [each.model_dump() for each in self.references]
        if body.type == AVRO and '"$schema"' in body.text:
            keys["schemaType"] = AVRO  # Apicurio would guess JSON Schema
        return body.rewritten(**keys)


class Judged(NamedTuple):
    verdict: Verdict
    fingerprint: str
    deprecations: tuple[Deprecation, ...]
    request: approvals.Request


async def propose(services: Services, call: Call, subject: str, body: Registration) -> Proposal | known.Known:
    try:
        found = await known.by_lookup(call, subject, body)
    except Unavailable:
        if body.references:  # Confluent answers 500 to a lookup with a missing reference
            await References(call.reader, subject, services.config.max_references, strict=True).pinned(body.references)
        raise
    if found:
        return found
    seen = await survey(services, call.reader, subject)
    if seen.subject != subject:
        found = await known.by_lookup(call, seen.subject, body)
    return (
        found or await known.behind_metadata(services, call, seen, body) or await resolved(services, call, seen, body)
    )


async def resolved(services: Services, call: Call, seen: Survey, body: Registration) -> Proposal:
    resolver = References(call.reader, seen.subject, services.config.max_references, strict=True)
    references = await resolver.pinned(body.references)
    texts = await resolver.texts(references)
    schema = Schema(body.text, body.type, references=texts, metadata=properties_of(body.metadata))
    return Proposal(seen, body, schema, references, digest_of(body.digest, texts))


async def judge(services: Services, call: Call, proposal: Proposal, standing: Standing) -> Judged:
    case = standing.case(services, proposal.schema, await gather(services, standing.survey))
    latest = standing.survey.entries[-1].version if standing.survey.entries else None
    body = proposal.body
    if latest and body.id is not None and body.version is not None and 0 < body.version <= latest.number:
        reason = f"an import as version {body.version} would replace or precede stored versions. Import in order."
        raise Forbidden(reason)
    with services.metrics.check_duration.time():
        result = await services.workers.run(jobs.verdict, case)
    return _judged(call, proposal, standing, case, result)


async def judge_as_stored(
    services: Services, call: Call, proposal: Proposal, standing: Standing, refusal: Refusal
) -> Judged:
    """Observe mode forwards an invalid schema. If the registry takes it, it needs a number like any stored one."""
    if not isinstance(refusal, Invalid):
        raise refusal
    case = standing.case(services, proposal.schema, Evidence(first_sight=today()))
    judged = _judged(call, proposal, standing, case, await services.workers.run(jobs.unjudged, case))
    return judged._replace(request=replace(judged.request, message=refusal.message))


def _judged(call: Call, proposal: Proposal, standing: Standing, case: Case, result: jobs.Result) -> Judged:
    latest = standing.survey.entries[-1].version if standing.survey.entries else None
    verdict = result.verdict
    request = approvals.Request(
        subject=case.subject,
        kind="register",
        request=proposal.digest,
        binding=digest_of(latest and (latest.number, latest.digest), verdict.version, _agreed_to(verdict)),
        principals=call.principals,
        owner=case.settings.owner,
        against=latest.number if latest else None,
        message=verdict.message,
        verdict=verdict,
    )
    return Judged(*result, request)


def _agreed_to(verdict: Verdict) -> list[object]:
    """What an approval covers. Breaking one consumer is not breaking another, but a mere warning may come and go."""
    return [
        (each.rule, each.path, each.action, each.against, each.direction, each.rule in _NAMING and each.message)
        for each in verdict.findings
        if each.rule not in _PASSING or Action.of(each.action) > Action.WARN
    ]
