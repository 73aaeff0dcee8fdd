"""The consumer matrix: what each change of a new schema means for each consumer, and what its owner must do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from compatgate_rules import catalog
from compatgate_rules.check_input import CheckInput, SchemaCache
from compatgate_rules.checking.already_stored import as_proposed
from compatgate_rules.checking.judge import Judgement, judge_in_full
from compatgate_rules.consumers.effects import CERTIFIED, COVERED, NO_EFFECT, ConsumerEffect
from compatgate_rules.consumers.impact import ConsumerImpact, field_affected
from compatgate_rules.consumers.inventory import UNOBSERVED_READERS_NOTE
from compatgate_rules.consumers.json_fields import ActionField, BumpField
from compatgate_rules.consumers.reads import ReadResolver
from compatgate_rules.evidence import Confidence, Origin
from compatgate_rules.levels import Action, Bump
from compatgate_rules.policy import Settings
from compatgate_rules.policy.violations import Violation, findings_for
from compatgate_rules.verdict import Decision, Finding

_MAX_CHANGES = 100
_EFFECTS_AND_TASKS = {
    catalog.CONSUMER_FIELD_AFFECTED: ("breaks", "Stop reading it, read through a view, or adapt and certify."),
    catalog.CONSUMER_FIELD_WIDENED: ("may get new values", "Move to the new version before producers write them."),
    catalog.CONSUMER_PIN_EXCEEDED: ("outside its pin", "Test against the new version, then widen the pin."),
    catalog.CONSUMER_PIN_BEHIND: ("outside its pin", "Move to the current version, then widen the pin."),
    catalog.CONSUMER_PIN_AHEAD: ("before its pin", "Nothing."),
    catalog.CONSUMER_READS_UNKNOWN: ("unknown", "State its reads."),
    catalog.CONSUMER_OBSERVED: ("unknown", "Find its owner, and state its reads."),
    catalog.CONSUMER_PATH_UNKNOWN: ("unknown", "Correct its reads."),
    catalog.CONSUMER_VIEW_GAP: ("not covered", "Have the view fixed, or move off it."),
    catalog.CONSUMER_VIEW_DIFFERS: ("covered, with other values", "Check that it can handle those values."),
    catalog.CERTIFICATION_MISSING: ("not certified", "Run the kit's tests, and certify."),
    catalog.CERTIFICATION_FAILED: ("failed its tests", "Fix what failed, and certify again."),
}
_UNKNOWN_READS_RULES = (catalog.CONSUMER_READS_UNKNOWN, catalog.CONSUMER_OBSERVED)
_SOURCE_RULE_IDS = (catalog.SOURCE_MISSING.id, catalog.SOURCE_STALE.id)


@dataclass(frozen=True, slots=True, kw_only=True)
class MatrixRow:
    """The effect on one consumer of one change, or of the whole version if `change` is null."""

    consumer: str
    owner: str | None
    confidence: Confidence
    source: str
    path: str
    change: str | None
    """The rule id of the change."""
    effect: str
    rule: str | None
    """The rule id of the finding, or None if nothing is wrong."""
    action: ActionField
    message: str | None
    task: str
    """What the consumer's owner must do."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ConsumerMatrix:
    """The verdict on a new schema, with at least one row for each consumer."""

    subject: str
    decision: Decision
    bump: BumpField
    previous: str | None
    version: str | None
    rows: tuple[MatrixRow, ...]
    notes: tuple[str, ...]
    """The reasons why the rows may be incomplete."""


def consumer_matrix(schema_cache: SchemaCache, check_input: CheckInput) -> ConsumerMatrix:
    judgement = judge_in_full(as_proposed(check_input), schema_cache)
    verdict, impacts = judgement.verdict, judgement.review.impacts
    return ConsumerMatrix(
        subject=verdict.subject,
        decision=verdict.decision,
        bump=Bump.of(verdict.bump),
        previous=verdict.previous,
        version=verdict.version,
        rows=tuple(row for impact in impacts for row in _rows(impact, judgement, check_input.settings)),
        notes=tuple(_notes(judgement, check_input)),
    )


def consumer_effects(judgement: Judgement, settings: Settings) -> tuple[ConsumerEffect, ...]:
    """Condense the matrix to one entry for each consumer, and say whose teams must sign off."""
    widens = _widens(judgement)
    conflicts = [
        finding
        for finding in judgement.verdict.findings
        if finding.direction and Action.of(finding.action) is Action.APPROVE
    ]
    resolver = ReadResolver(judgement.parsed.root if judgement.parsed else None)
    effects = []
    for impact in judgement.review.impacts:
        effect = _effect_on(impact, settings, widens=widens)
        if conflicts and not effect.needs_sign_off and (paths := _conflicts_read(impact, conflicts, resolver)):
            paths = sorted({*effect.paths, *paths} - {""})[:_MAX_CHANGES]
            effect = ConsumerEffect.on(impact.consumer, "may break", tuple(paths), needs_sign_off=True)
        effects.append(effect)
    return tuple(effects)


def affected_by_rollback(schema_cache: SchemaCache, check_input: CheckInput) -> frozenset[str] | None:
    """Name the consumers whose fields change if the stored `schema` becomes the latest version again.

    Return None if one of the two versions cannot be read.
    """
    judgement = judge_in_full(check_input, schema_cache, is_stored=True)
    if not (judgement.parsed and schema_cache.readable(check_input.history[-1].schema, check_input.settings.meanings)):
        return None
    return frozenset(
        impact.consumer.id for impact in judgement.review.impacts if impact.is_affected or impact.widening_changes
    )


def _conflicts_read(impact: ConsumerImpact, conflicts: Sequence[Finding], resolver: ReadResolver) -> list[str]:
    """List the paths at which a consumer may meet one of these conflicts, unless something protects it."""
    if impact.consumer.origin is Origin.OBSERVED or impact.passed_tests:
        return []
    # A conflict in a shared type is reported at one path only, but its new values arrive at all of them.
    stops_old_readers = any(conflict.direction == "forward" for conflict in conflicts)
    paths = [change.path for change in impact.widening_changes] if stops_old_readers else []
    if impact.is_affected and impact.coverage and impact.coverage.gap is None:
        return paths
    # The impact has the reads as they are written if the conflict is only with a version before the latest.
    reads = resolver.resolve(impact.consumer)
    return paths + [
        conflict.path
        for conflict in conflicts
        if impact.reads.may_include(conflict.path) or reads.includes(conflict.path)
    ]


def _effect_on(impact: ConsumerImpact, settings: Settings, *, widens: bool) -> ConsumerEffect:
    consumer, findings = impact.consumer, _findings(impact, settings, limit=None)
    if not findings:
        return ConsumerEffect.on(consumer, _all_clear_row(impact, widens=widens).effect)
    # A rule that rejects by default means that the consumer may break, whatever the policy does about that.
    is_at_stake = any(
        max(violation.rule.action, Action.of(finding.action)) >= Action.APPROVE
        for violation, finding in findings.items()
    )
    return ConsumerEffect.on(
        consumer,
        ", ".join(sorted({_EFFECTS_AND_TASKS[violation.rule][0] for violation in findings})),
        tuple(sorted({violation.path for violation in findings if violation.path})[:_MAX_CHANGES]),
        needs_sign_off=is_at_stake and consumer.origin is not Origin.OBSERVED,
    )


def _findings(impact: ConsumerImpact, settings: Settings, limit: int | None) -> dict[Violation, Finding]:
    changes = [*impact.breaking_changes, *impact.widening_changes]
    field_violations = [field_affected(change, [impact.consumer]) for change in changes[:limit]]
    return findings_for([*impact.violations, *field_violations], settings)


def _rows(impact: ConsumerImpact, judgement: Judgement, settings: Settings) -> Iterator[MatrixRow]:
    findings = _findings(impact, settings, _MAX_CHANGES)
    all_clear = _all_clear_row(impact, widens=_widens(judgement))
    if not findings:
        yield all_clear
    for violation, finding in findings.items():
        effect, task = _EFFECTS_AND_TASKS[violation.rule]
        action = Action.of(finding.action)
        row = replace(all_clear, effect=effect, rule=finding.rule, action=action, message=finding.message, task=task)
        for path, change in _changes_behind(violation, judgement):
            yield replace(row, path=path, change=change)


def _widens(judgement: Judgement) -> bool:
    return any(catalog.RULES[change.rule].allows_new_values for change in judgement.verdict.changes)


def _all_clear_row(impact: ConsumerImpact, *, widens: bool) -> MatrixRow:
    """Build the row of a consumer that has no finding."""
    consumer = impact.consumer
    if impact.is_affected and impact.coverage and impact.coverage.view:
        effect, task = COVERED, f"Move off {consumer.via} by {impact.coverage.view.until}."
    elif impact.passed_tests:
        effect, task = CERTIFIED, "Nothing."
    elif widens and not impact.reads.is_complete:
        effect, task = "unknown", "State its reads, and check whether it reads a field that gains values."
    else:
        effect, task = NO_EFFECT, "Nothing."
    return MatrixRow(
        consumer=consumer.id,
        owner=consumer.owner,
        confidence=consumer.confidence,
        source=consumer.source,
        path="",
        change=None,
        effect=effect,
        rule=None,
        action=Action.ALLOW,
        message=None,
        task=task,
    )


def _changes_behind(violation: Violation, judgement: Judgement) -> list[tuple[str, str | None]]:
    """List the path and the rule id of each change that a violation is about. Unknown reads may meet any risky one."""
    if violation.rule in _UNKNOWN_READS_RULES and judgement.risky_changes:
        return [(change.path, change.rule) for change in judgement.risky_changes[:_MAX_CHANGES]]
    return [(violation.path, violation.change)]


def _notes(judgement: Judgement, check_input: CheckInput) -> Iterator[str]:
    yield from (finding.message for finding in judgement.verdict.findings if finding.rule in _SOURCE_RULE_IDS)
    if len(judgement.risky_changes) > _MAX_CHANGES or any(
        len(impact.breaking_changes) + len(impact.widening_changes) > _MAX_CHANGES
        for impact in judgement.review.impacts
    ):
        yield f"At most {_MAX_CHANGES} changes are listed for each consumer."
    is_on_gate = check_input.evidence.first_sight is not None
    if is_on_gate or any(impact.consumer.origin is Origin.OBSERVED for impact in judgement.review.impacts):
        yield UNOBSERVED_READERS_NOTE
