"""What the gate would have decided about the versions of a subject that was registered without it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from compatgate_rules import catalog
from compatgate_rules.check_input import CheckInput, SchemaCache, StoredVersion
from compatgate_rules.checking.history import replay
from compatgate_rules.errors import SchemaError
from compatgate_rules.evidence import NO_EVIDENCE
from compatgate_rules.formats import FORMATS, is_supported
from compatgate_rules.levels import LEVELS, Action, Level
from compatgate_rules.verdict import Decision, Finding, Verdict, is_break

_SILENT_RULES = {
    catalog.DECIMAL_RESCALED.id,
    catalog.TIME_UNIT_CHANGED.id,
    catalog.TIME_ZONE_CHANGED.id,
    catalog.LOGICAL_TYPE_CHANGED.id,
    catalog.MEANING_CHANGED.id,
    catalog.LOSSY_PROMOTION.id,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class ScannedVersion:
    """The verdict that a stored version would have been given."""

    registry_version: int
    version: str | None
    bump: str
    decision: Decision
    refused: bool
    """Whether it would have been held or rejected."""
    findings: tuple[Finding, ...]

    @property
    def refusing_rules(self) -> list[str]:
        """The ids of the rules that would have held or rejected it, sorted."""
        return sorted({finding.rule for finding in self.findings if Action.of(finding.action) >= Action.APPROVE})


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredBreak:
    """An incompatibility that a stored version introduced."""

    registry_version: int
    silent: bool
    """Whether a registry accepts the change, and a reader can get wrong values from it without any error."""
    rule: str
    path: str
    against: int | None
    """The earlier version that it conflicts with."""
    message: str
    fix: str


@dataclass(frozen=True, slots=True, kw_only=True)
class SubjectScan:
    """The scan of one subject. An alias, or a subject that could not be read, has no versions."""

    subject: str
    versions: tuple[ScannedVersion, ...] = ()
    breaks: tuple[StoredBreak, ...] = ()
    type: str | None = None
    """The schema type of the latest version."""
    generated_by_connect: bool = False
    """Whether a Kafka Connect converter wrote the latest version."""
    registry_level: str | None = None
    compatibility: str | None = None
    """The level that the gate would check: the registry's, raised to the policy's floor."""
    alias_of: str | None = None
    error: str | None = None
    """Why the subject could not be read."""

    @property
    def refused_versions(self) -> list[ScannedVersion]:
        return [version for version in self.versions if version.refused]

    @property
    def silent_breaks(self) -> list[StoredBreak]:
        return [stored_break for stored_break in self.breaks if stored_break.silent]


def scan_history(schema_cache: SchemaCache, check_input: CheckInput) -> SubjectScan:
    """Judge every stored version as if it were being registered after the ones before it."""
    check_input = _without_consumers(check_input)
    level = check_input.level.union(check_input.settings.floor)
    verdicts = _verdicts_by_number(schema_cache, check_input)
    if level == Level():
        # Nothing is checked on NONE, but people still want to know what broke.
        under_backward = _verdicts_by_number(schema_cache, replace(check_input, level=LEVELS["BACKWARD"]))
        breaks = _breaks_in(under_backward, check_input.history)
    else:
        breaks = _breaks_in(verdicts, check_input.history)
    latest = schema_cache.readable(check_input.schema, check_input.settings.meanings)
    return SubjectScan(
        subject=check_input.subject,
        versions=tuple(
            _scan_version(schema_cache, check_input, version, verdicts[version.number])
            for version in check_input.history
        ),
        breaks=breaks,
        type=check_input.schema.type,
        generated_by_connect=latest is not None and latest.generated_by_connect,
        registry_level=str(check_input.level),
        compatibility=str(level),
    )


def _without_consumers(check_input: CheckInput) -> CheckInput:
    """Drop today's consumers and their evidence, which say nothing of the day on which a version was stored."""
    require = check_input.settings.require._replace(sources={}, certification=False)
    settings = replace(check_input.settings, consumers=(), require=require)
    return replace(check_input, settings=settings, evidence=NO_EVIDENCE)


def _verdicts_by_number(schema_cache: SchemaCache, check_input: CheckInput) -> dict[int, Verdict]:
    return {version.number: verdict for version, verdict in replay(check_input, schema_cache, transitive=True)}


def _breaks_in(verdicts: Mapping[int, Verdict], history: Sequence[StoredVersion]) -> tuple[StoredBreak, ...]:
    """List the conflicts that each version introduced, keeping the worst one for each rule and field."""
    breaks: dict[tuple[int, str, str], StoredBreak] = {}
    for version in history:
        number, schema_format = version.number, FORMATS.get(version.schema.type)
        silent_rules = _SILENT_RULES.union(schema_format.silent_rules if schema_format else ())
        for finding in filter(_is_new_conflict, verdicts[number].findings):
            stored_break = StoredBreak(
                registry_version=number,
                silent=finding.rule in silent_rules,
                rule=finding.rule,
                path=finding.path,
                against=finding.against,
                message=finding.message,
                fix=finding.fix,
            )
            breaks.setdefault((number, finding.rule, finding.path), stored_break)
    return tuple(breaks[key] for key in sorted(breaks))


def _is_new_conflict(finding: Finding) -> bool:
    return is_break(finding) and not finding.inherited


def _scan_version(
    schema_cache: SchemaCache, check_input: CheckInput, version: StoredVersion, verdict: Verdict
) -> ScannedVersion:
    if invalid := _find_invalid(schema_cache, check_input, version):
        verdict = replace(verdict, decision="reject", findings=(invalid, *verdict.findings))
    return ScannedVersion(
        registry_version=version.number,
        version=verdict.version,
        bump=verdict.bump,
        decision=verdict.decision,
        refused=not verdict.admitted,
        findings=verdict.findings,
    )


def _find_invalid(schema_cache: SchemaCache, check_input: CheckInput, version: StoredVersion) -> Finding | None:
    """Parse the version strictly, as its registration would have. A replay parses stored versions leniently."""
    if not is_supported(version.schema.type):
        return None
    previous = next((other.schema for other in reversed(check_input.history) if other.number < version.number), None)
    try:
        schema_cache.of_successor(version.schema, previous, check_input.settings.meanings)
    except SchemaError as error:
        rule = catalog.SCHEMA_INVALID
        return Finding(rule=rule.id, path=error.path, action="reject", message=error.reason, fix=rule.fix)
    return None
