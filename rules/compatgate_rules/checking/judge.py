"""The one judgement that the gate, the command line and dry runs all make."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from compatgate_rules import catalog
from compatgate_rules.check_input import CheckInput, OtherReading, SchemaCache
from compatgate_rules.checking.advice import may_be_repaired, with_advice
from compatgate_rules.checking.changes import change_findings, describe_change, find_changes
from compatgate_rules.checking.conflicts import Conflict, find_conflicts, with_example
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.checking.numbering import assign_version
from compatgate_rules.checking.review import Review, review
from compatgate_rules.compare.graph import TypePair
from compatgate_rules.compare.locate import LocatedDifference
from compatgate_rules.consumers.step import VersionStep, affects_readers
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats import FORMATS, is_supported, was_unsupported
from compatgate_rules.formats.base import ParsedSchema
from compatgate_rules.levels import Action, Bump
from compatgate_rules.model.paths import is_within
from compatgate_rules.policy import Settings
from compatgate_rules.policy.actions import DifferenceAction
from compatgate_rules.policy.violations import Violation, findings_for
from compatgate_rules.verdict import DECISIONS, Change, Decision, Finding, Verdict, is_conflict
from compatgate_rules.versions import SemVer, bumped

_FINDINGS_WITH_EXAMPLES = 10
_CAUSES_NAMED = 3


@dataclass(frozen=True, slots=True)
class Judgement:
    """A verdict, with what it rests on."""

    verdict: Verdict
    parsed: ParsedSchema | None
    """The new schema, unless it cannot be read."""
    review: Review
    risky_changes: Sequence[Change]
    """The changes that are major, or that affect readers."""
    findings_by_violation: Mapping[Violation, Finding]
    """The finding that each violation became. Those that the policy allows are not in the verdict."""


def judge(check_input: CheckInput, schema_cache: SchemaCache) -> Verdict:
    """Judge a new schema, or raise `SchemaError` if it is invalid. The history must be numbered."""
    return judge_in_full(check_input, schema_cache).verdict


def judge_in_full(check_input: CheckInput, schema_cache: SchemaCache, *, is_stored: bool = False) -> Judgement:
    """Judge a schema. One that `is_stored` already is read leniently, and its conflicts get no examples."""
    schema, meanings = check_input.schema, check_input.settings.meanings
    if is_stored or not is_supported(schema.type):
        new = schema_cache.readable(schema, meanings)
    else:
        new = schema_cache.of_new(check_input)
    judgement = judge_parsed(CheckContext(check_input, schema_cache, new), is_stored=is_stored)
    if new and not is_stored and judgement.verdict.decision != "reject":
        for reading in check_input.other_readings:
            _refuse_hidden_break(check_input, schema_cache, reading, judgement.verdict)
    return judgement


def _refuse_hidden_break(
    check_input: CheckInput, schema_cache: SchemaCache, reading: OtherReading, verdict: Verdict
) -> None:
    """Raise `SchemaError` if the schema has a further break for the clients that resolve its references this way."""
    other_schema = replace(check_input.schema, references=reading.references)
    # No finding reports this break, so alert mode would admit it without an alert.
    other_input = replace(check_input, schema=other_schema, settings=check_input.settings.without_alerts())
    parsed = schema_cache.readable(other_input.schema_to_store, check_input.settings.meanings)
    if parsed is None:  # Such a client cannot load the schema, so it writes nothing with it.
        return
    reported = {(finding.rule, finding.path) for finding in verdict.findings}
    for conflict in find_conflicts(CheckContext(other_input, schema_cache, parsed), states_new_meaning=True):
        finding = conflict.finding
        if (
            conflict.is_break
            and Action.of(finding.action) > Action.WARN
            and (finding.rule, finding.path) not in reported
        ):
            raise SchemaError(
                f"its references lead to both {reading.used_by_registry} and {reading.used_instead}. The registry uses "
                f"the first, but some clients use the second, which is a break ({finding.rule}). Refer to one version",
                finding.path,
            )


def judge_parsed(context: CheckContext, *, is_stored: bool, examples: int = _FINDINGS_WITH_EXAMPLES) -> Judgement:
    """Do the work of `judge_in_full`, for a schema that has been parsed already."""
    settings = context.settings
    is_known_format = is_supported(context.input.schema.type)

    # What changed, and is it compatible?
    graph, changes, states_new_meaning = find_changes(context)
    conflicts = find_conflicts(context, states_new_meaning=states_new_meaning)
    breaks = [conflict.finding for conflict in conflicts if conflict.is_break]

    # How big is it?
    bump = _bump(context, changes, breaks)
    violations = list(_warnings(context))
    version = None
    if is_known_format:
        version, declaration_fault = assign_version(context, bump, _causes(settings, changes, breaks, bump))
        violations += _declaration_violations(context, declaration_fault, changes, breaks)

    # Whom does it affect, and did they have notice?
    risky_changes = [describe_change(change, settings) for change in changes if _is_risky(change, settings)]
    reviewed = Review()
    if is_known_format or changes:
        step = _version_step(context, graph, changes, version, is_risky=bump is Bump.MAJOR or bool(risky_changes))
        reviewed = review(context.input, step, is_stored=is_stored)
        changes = [reviewed.waive_approval(change) for change in changes]

    # What does the policy do about it?
    findings_by_violation = findings_for([*violations, *reviewed.violations], settings)
    findings = [
        *_conflict_findings(context, conflicts, examples=0 if is_stored else examples),
        *change_findings(context, changes, breaks),
        *(finding for finding in findings_by_violation.values() if Action.of(finding.action) > Action.ALLOW),
    ]
    findings = with_advice(context, sorted(findings, key=_worst_first), changes)

    verdict = Verdict(
        subject=context.input.subject,
        decision=_decision(findings, breaks, is_known_format=is_known_format),
        enforced=settings.enforced,
        compatibility=str(context.input.effective_level),
        compatible=_compatible(breaks, is_known_format=is_known_format),
        bump=str(bump),
        previous=context.latest.semver if context.latest else None,
        version=None if version is None else str(version),
        changes=tuple(sorted((describe_change(change, settings) for change in changes), key=_biggest_first)),
        findings=tuple(findings),
        may_be_repaired=may_be_repaired(context, findings),
    )
    return Judgement(verdict, context.new, reviewed, risky_changes, findings_by_violation)


def _decision(findings: Sequence[Finding], breaks: Sequence[Finding], *, is_known_format: bool) -> Decision:
    # Of a format that the gate cannot read, it can only tell that a change of the schema type is a break.
    if not is_known_format and not _has_new_break(breaks):
        return "unjudged"
    return DECISIONS[max((Action.of(finding.action) for finding in findings), default=Action.ALLOW)]


def _compatible(breaks: Sequence[Finding], *, is_known_format: bool) -> bool | None:
    if breaks:
        return False
    return True if is_known_format else None


def _bump(context: CheckContext, changes: Sequence[DifferenceAction], breaks: Sequence[Finding]) -> Bump:
    follows_deleted_versions = context.latest is None and context.input.highest is not None
    if _has_new_break(breaks) or follows_deleted_versions:
        return Bump.MAJOR
    return max((context.settings.bump(change.rule) for change in changes), default=Bump.NONE)


def _has_new_break(breaks: Sequence[Finding]) -> bool:
    return any(not conflict.inherited for conflict in breaks)


def _is_risky(change: DifferenceAction, settings: Settings) -> bool:
    return affects_readers(change.located.difference) or settings.bump(change.rule) is Bump.MAJOR


def _warnings(context: CheckContext) -> Iterator[Violation]:
    """Yield what can be said of the new schema without comparing it."""
    schema_type = context.input.schema.type
    if not is_supported(schema_type):
        message = f"The gate cannot read {schema_type} schemas, so the policy's actions.unsupported decides."
        yield Violation(catalog.UNSUPPORTED_TYPE, message, kind="unsupported")
    elif (
        was_unsupported(schema_type) and context.settings.action(catalog.UNSUPPORTED_TYPE, "unsupported") > Action.WARN
    ):
        yield _still_stopped(FORMATS[schema_type].title)
    if context.new:
        for rule, path, message in context.new.lint_warnings:
            yield Violation(rule, f"{message} {rule.consequence}".rstrip(), path)
    if context.latest and context.input.subject.endswith("-key"):
        rule = catalog.KEY_SUBJECT_CHANGED
        yield Violation(rule, f"This is a new version of a key schema. {rule.consequence}")


def _still_stopped(format_title: str) -> Violation:
    message = (
        f"The policy's actions.unsupported stops {format_title} schemas. Earlier releases could not read them, "
        "and an upgrade does not admit what the policy kept out."
    )
    fix = (
        f"The gate judges {format_title} now. Ask the platform team to set `actions: {{unsupported: warn}}` for this "
        "subject, and to remove any entry for `unsupported-type` under `rules`."
    )
    return Violation(catalog.UNSUPPORTED_TYPE, message, fix=fix, kind="unsupported")


def _causes(settings: Settings, changes: Sequence[DifferenceAction], breaks: Sequence[Finding], bump: Bump) -> str:
    """Say, in a few sentences, which changes make the bump what it is."""
    causes = {_change_cause(change.located) for change in changes if settings.bump(change.rule) is bump}
    if not causes:
        new_breaks = [conflict for conflict in breaks if not conflict.inherited]
        causes = {_cause("At", conflict.path, "The schema is incompatible", conflict.rule) for conflict in new_breaks}
    sentences = sorted(causes)[:_CAUSES_NAMED]
    if len(causes) > _CAUSES_NAMED:
        sentences.append(f"The verdict lists {len(causes) - _CAUSES_NAMED} more.")
    return " ".join(sentences)


def _change_cause(change: LocatedDifference) -> str:
    difference = change.difference
    if difference.text_names_field:
        return _cause("In", ".".join(change.visit.path), difference.text, difference.rule.id)
    return _cause("At", change.path, difference.text, difference.rule.id)


def _cause(preposition: str, path: str, sentence: str, rule_id: str) -> str:
    if path:
        sentence = f"{preposition} {path}, {sentence[0].lower()}{sentence[1:]}"
    return f"{sentence} ({rule_id})."


def _declaration_violations(
    context: CheckContext, fault: Violation | None, changes: Sequence[DifferenceAction], breaks: Sequence[Finding]
) -> list[Violation]:
    """Report a fault in the declared version, without giving the idea that a major version lets a break through."""
    actions = {Action.of(conflict.action) for conflict in breaks}
    reminder = ""
    if Action.REJECT in actions:
        fault, reminder = _fault_after_fixes(context, changes, breaks), " That alone does not resolve the conflicts."
    elif Action.APPROVE in actions:
        reminder = " The conflict will still need an approval."
    return [fault._replace(fix=(fault.fix or fault.rule.fix) + reminder)] if fault else []


def _fault_after_fixes(
    context: CheckContext, changes: Sequence[DifferenceAction], breaks: Sequence[Finding]
) -> Violation | None:
    """Find the fault that the declaration would still have once the producer has resolved the rejected breaks."""
    rejected = [conflict for conflict in breaks if Action.of(conflict.action) is Action.REJECT]
    if context.new is None or not context.new.can_declare or any(conflict.inherited for conflict in rejected):
        return None
    remaining = [change for change in changes if not _is_resolved_with(change.located, rejected)]
    # Resolving a break may add a field or a default, which is a minor change at most.
    bump = max([Bump.MINOR, *(context.settings.bump(change.rule) for change in remaining)])
    fault = assign_version(context, bump, _causes(context.settings, remaining, (), bump)).violation
    return None if fault and fault.rule is catalog.VERSION_ASSIGNED else fault  # A rejected schema gets no number.


def _is_resolved_with(change: LocatedDifference, conflicts: Sequence[Finding]) -> bool:
    # Of a rename's two names, the old one counts: resolving a conflict at the new one leaves the old one removed.
    path = ".".join((*change.visit.path, *change.difference.names[:1]))
    return change.difference.rule.is_break or any(
        is_within(path, conflict.path) or is_within(conflict.path, path) for conflict in conflicts
    )


def _version_step(
    context: CheckContext,
    graph: TypePair,
    changes: Sequence[DifferenceAction],
    version: SemVer | None,
    *,
    is_risky: bool,
) -> VersionStep:
    check_input = context.input
    if version is None and check_input.highest:  # A schema type that gets no number is still beyond every pin.
        version = bumped(SemVer.parse(check_input.highest), Bump.MAJOR)
    new = context.new.root if context.new else None
    return VersionStep(
        old=context.root_of(context.latest) if context.latest else None,
        new=new,
        graph=graph,
        version=version,
        is_risky=is_risky,
        widens=any(change.rule.allows_new_values for change in changes),
        root_of=context.root_of,
        fingerprints=cache(partial(context.schema_cache.fingerprints, check_input.schema, context.settings.meanings)),
    )


def _conflict_findings(context: CheckContext, conflicts: Sequence[Conflict], examples: int) -> list[Finding]:
    """List the conflicts' findings. Only the worst few get an example, since each takes a search."""
    ranked = sorted(conflicts, key=lambda conflict: _worst_first(conflict.finding))
    with_examples = [with_example(context, conflict) for conflict in ranked[:examples]]
    return with_examples + [conflict.finding for conflict in ranked[examples:]]


def _worst_first(finding: Finding) -> tuple[object, ...]:
    severity = (-Action.of(finding.action), finding.inherited, not is_conflict(finding))
    return *severity, finding.path, finding.rule, finding.direction or "", finding.message


def _biggest_first(change: Change) -> tuple[object, ...]:
    return -Bump.of(change.bump), change.path, change.rule, change.message
