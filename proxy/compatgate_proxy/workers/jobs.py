"""The jobs that the gate runs in a worker. Each takes the schema cache of that worker as its first argument."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from compatgate_rules import Finding, Schema, SchemaError, Verdict
from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.admitted_breaks import AdmittedBreak, admitted_break
from compatgate_rules.checking.alerts import Alert, alert_for, becomes_baseline
from compatgate_rules.checking.alterations import find_alterations
from compatgate_rules.checking.approved_breaks import is_baseline_once_approved
from compatgate_rules.checking.history import replay, replay_in_full
from compatgate_rules.checking.judge import judge_in_full
from compatgate_rules.consumers.effects import ConsumerEffect
from compatgate_rules.evidence import Consumer, Deprecation
from compatgate_rules.fingerprint import fingerprint, fingerprint_without_hints
from compatgate_rules.formats import FORMATS, guess_type, lasting_part
from compatgate_rules.formats.base import ParsedSchema
from compatgate_rules.levels import Action
from compatgate_rules.repair.repairer import with_repair
from compatgate_rules.reports.consumer_matrix import consumer_effects
from compatgate_rules.schema import DEFAULT_TYPE
from compatgate_rules.verdict import action_of


class ConsumerFinding(NamedTuple):
    """A finding of a verdict, with the consumers that it is about."""

    finding: Finding
    consumers: tuple[Consumer, ...]
    change: str | None
    """The rule of the change that affects them, if the finding is about a single change."""
    cause: tuple[str, ...] = ()
    """What else the finding says about them, without its wording."""


class CheckResult(NamedTuple):
    """A verdict on a new schema, with what the ledger needs in order to record it."""

    verdict: Verdict
    fingerprint: str
    """The fingerprint of what any registry keeps of the schema, by which an intent finds its version."""
    deprecations: tuple[Deprecation, ...]
    """The deprecations that would be in force with the new version."""
    consumer_findings: tuple[ConsumerFinding, ...] = ()
    alert: Alert | None = None
    """What the owner is told once the version is stored."""
    is_baseline: bool = False
    """Whether the version becomes the baseline without an approval."""
    identity: tuple[str, str] | None = None
    """What an approval covers of the schema, if a format reads it. See `_identity`."""
    held_fingerprint: str | None = None
    """The fingerprint of a held schema as it was sent, which `records check` can compute from the schema's file."""
    admitted_break: AdmittedBreak | None = None
    """What teams are told if the version is stored, unless they approved it."""
    consumers: tuple[ConsumerEffect, ...] = ()
    """What the schema does to each consumer, if the policy holds it."""
    is_baseline_once_approved: bool = False


class NumberedVersion(NamedTuple):
    """What replaying found out about a stored version."""

    verdict: Verdict
    deprecations: tuple[Deprecation, ...]
    admitted_break: AdmittedBreak | None


def judge_schema(schema_cache: SchemaCache, check_input: CheckInput) -> CheckResult:
    """Judge a new schema, or raise `SchemaError` if it is not valid."""
    try:
        judgement = judge_in_full(check_input, schema_cache)
    except SchemaError as error:
        # A subclass, such as an exceeded limit, has nothing to do with the schema's type.
        if type(error) is SchemaError and (hint := _missing_type_hint(check_input.schema)):
            raise SchemaError(f"{error}. {hint}") from None
        raise
    consumer_findings = tuple(
        ConsumerFinding(finding, violation.consumers, violation.change, violation.cause)
        for violation, finding in judgement.findings_by_violation.items()
        if violation.consumers and Action.of(finding.action) > Action.ALLOW
    )
    alert = alert_for(check_input, schema_cache, judgement)
    is_held = action_of(judgement.verdict) is Action.APPROVE
    return CheckResult(
        judgement.verdict,
        fingerprint(lasting_part(check_input.schema_to_store)),
        judgement.review.deprecations,
        consumer_findings,
        alert=alert,
        admitted_break=admitted_break(judgement, alert),
        is_baseline=becomes_baseline(check_input.settings, judgement.verdict),
        identity=_identity(check_input.schema_to_store, judgement.parsed) if judgement.parsed else None,
        held_fingerprint=fingerprint_without_hints(check_input.schema) if is_held and judgement.parsed else None,
        consumers=consumer_effects(judgement, check_input.settings) if is_held else (),
        is_baseline_once_approved=is_held and is_baseline_once_approved(check_input, schema_cache, judgement),
    )


def _identity(schema: Schema, parsed: ParsedSchema) -> tuple[str, str]:
    """Hash a schema apart from its client's spelling and hints, and hash the types that were judged.

    Two references may claim one `$id`, and the fingerprint may then follow another of them than the check did. The
    second hash may change with a release. Only the spelling that was held then still fits its approval.
    """
    return fingerprint_without_hints(schema), parsed.root.structure_hash.hex()


def repair_schema(
    schema_cache: SchemaCache, check_input: CheckInput, verdict: Verdict, renames: Mapping[str, str]
) -> Verdict:
    return with_repair(verdict, check_input, schema_cache, renames)


def number_unjudged(schema_cache: SchemaCache, check_input: CheckInput) -> CheckResult:
    """Give a schema that cannot be judged the semantic version that it would get as a stored version."""
    next_number = check_input.history[-1].number + 1 if check_input.history else 1
    history = [*check_input.history, StoredVersion(check_input.schema, next_number)]
    *_, (stored, verdict) = replay(replace(check_input, history=history), schema_cache)
    unjudged = replace(verdict, decision="unjudged", compatible=None, changes=(), findings=())
    return CheckResult(unjudged, fingerprint(lasting_part(check_input.schema)), stored.deprecations)


def number_versions(
    schema_cache: SchemaCache, check_input: CheckInput, *, transitive: bool
) -> dict[int, NumberedVersion]:
    """Number the stored versions that have no semantic version yet. The result is keyed by the registry's number."""
    return {
        stored.number: NumberedVersion(judgement.verdict, stored.deprecations, admitted_break(judgement))
        for stored, judgement in replay_in_full(check_input, schema_cache, transitive=transitive)
    }


def possible_fingerprints(
    schema_cache: SchemaCache, schemas: Sequence[Schema], meanings: tuple[str, ...]
) -> list[frozenset[str]]:
    """List, for each schema, the fingerprints that an intent for it may hold, whichever release wrote the intent."""
    return [schema_cache.fingerprints(schema, meanings) | {fingerprint(lasting_part(schema))} for schema in schemas]


def alterations(schema_cache: SchemaCache, check_input: CheckInput, stored: Schema) -> list[str]:
    """Describe how the schema that the registry has stored differs in meaning from the one that was judged."""
    return find_alterations(schema_cache, check_input.schema_to_store, stored, check_input.settings)


def _missing_type_hint(schema: Schema) -> str | None:
    """Advise a producer whose schema was read as the default type, but looks like another."""
    if schema.type != DEFAULT_TYPE:
        return None
    likely_type = guess_type(schema.text)
    if likely_type is None or likely_type == DEFAULT_TYPE:
        return None
    read_as, looks_like = FORMATS[DEFAULT_TYPE].title, FORMATS[likely_type].title
    return f'It was read as {read_as}: if it is {looks_like}, send "schemaType": "{likely_type}"'
