"""What `mode: alert` adds to a verdict: whether the owner is alerted, about which consumers, and the new baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from compatgate_rules.check_input import CheckInput, SchemaCache
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.checking.judge import Judgement, judge_parsed
from compatgate_rules.evidence import Consumer
from compatgate_rules.levels import Action
from compatgate_rules.policy import Settings
from compatgate_rules.text.jsontext import Json
from compatgate_rules.verdict import Finding, Verdict, is_break


class AffectedConsumer(NamedTuple):
    id: str
    owner: str | None
    rules: tuple[str, ...]
    """The rule ids of the findings about it."""
    paths: tuple[str, ...]
    """The changed fields that it reads. There are none if only its pin or its unknown reads are at issue."""

    def to_dict(self) -> dict[str, Json]:
        return {"id": self.id, "owner": self.owner, "rules": list(self.rules), "paths": list(self.paths)}


class Alert(NamedTuple):
    """Why the owner must hear of an admitted version, and whom else it concerns."""

    rules: tuple[str, ...]
    """The rule ids of the findings that call for the alert, the breaks first. There is at least one."""
    consumers: tuple[AffectedConsumer, ...]

    def to_dict(self) -> dict[str, Json]:
        return {"rules": list(self.rules), "consumers": [consumer.to_dict() for consumer in self.consumers]}


def becomes_baseline(settings: Settings, verdict: Verdict) -> bool:
    """Tell whether the version is a break that `mode: alert` admits, so that later checks start from it."""
    return settings.alerts and verdict.admitted and bool(_reported_breaks(verdict))


def alert_for(check_input: CheckInput, schema_cache: SchemaCache, judgement: Judgement) -> Alert | None:
    """Build the alert for a new version that is a break, or that `mode: enforce` would have held or rejected."""
    verdict = judgement.verdict
    if check_input.settings.mode != "alert" or not verdict.admitted or not verdict.findings:
        return None
    causes = [*_reported_breaks(verdict), *_stopping_if_enforced(check_input, schema_cache, judgement)]
    if not causes:
        return None
    return Alert(tuple(dict.fromkeys(finding.rule for finding in causes)), tuple(_affected_consumers(judgement)))


def _reported_breaks(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.findings if is_break(finding) and Action.of(finding.action) > Action.ALLOW]


def _stopping_if_enforced(check_input: CheckInput, schema_cache: SchemaCache, judgement: Judgement) -> list[Finding]:
    """Judge again under `mode: enforce`, because a verdict does not tell which of its warnings were refusals."""
    enforcing = replace(check_input, settings=check_input.settings.without_alerts())
    # Judging it as a stored schema saves the search for example records.
    verdict = judge_parsed(CheckContext(enforcing, schema_cache, judgement.parsed), is_stored=True).verdict
    return [finding for finding in verdict.findings if Action.of(finding.action) > Action.WARN]


def _affected_consumers(judgement: Judgement) -> Iterator[AffectedConsumer]:
    """Yield each consumer that a warning is about, in the order of their ids."""
    impacts = judgement.review.impacts
    # The violations about a certification do not list their consumer.
    concerned = {violation: (impact.consumer,) for impact in impacts for violation in impact.violations}
    findings_by_id: dict[str, list[Finding]] = {}
    for violation, finding in judgement.findings_by_violation.items():
        if Action.of(finding.action) > Action.ALLOW:
            for consumer in violation.consumers or concerned.get(violation, ()):
                findings_by_id.setdefault(consumer.id, []).append(finding)
    for consumer in sorted((impact.consumer for impact in impacts), key=lambda consumer: consumer.id):
        if findings := findings_by_id.get(consumer.id):
            yield _affected(consumer, findings)


def _affected(consumer: Consumer, findings: Sequence[Finding]) -> AffectedConsumer:
    rules = sorted({finding.rule for finding in findings})
    paths = sorted({finding.path for finding in findings if finding.path})
    return AffectedConsumer(consumer.id, consumer.owner, tuple(rules), tuple(paths))
