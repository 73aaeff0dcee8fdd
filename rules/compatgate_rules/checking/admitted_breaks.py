"""Says what a version breaks and for whom, for the case that it reaches the registry without an approval."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.checking.alerts import Alert
from compatgate_rules.checking.judge import Judgement
from compatgate_rules.consumers.impact import ConsumerImpact
from compatgate_rules.evidence import Origin
from compatgate_rules.levels import Action
from compatgate_rules.text.jsontext import Json
from compatgate_rules.verdict import Finding, is_break

_BREAKS_A_CONSUMER = (catalog.CONSUMER_FIELD_AFFECTED.id, catalog.CONSUMER_PIN_EXCEEDED.id)
_MAX_FINDINGS = 10


class BrokenConsumer(NamedTuple):
    id: str
    owner: str | None
    paths: tuple[str, ...]
    """The changed fields that it reads. There are none if only its pin or its unknown reads are at issue."""


class AdmittedBreak(NamedTuple):
    findings: tuple[Finding, ...]
    """The worst of the findings that make the version a break. There is at least one."""
    consumers: tuple[BrokenConsumer, ...]

    def to_dict(self) -> dict[str, Json]:
        return {
            "findings": [{"path": found.path, "rule": found.rule, "message": found.message} for found in self.findings],
            "consumers": [consumer._asdict() for consumer in self.consumers],
        }


def admitted_break(judgement: Judgement, alert: Alert | None = None) -> AdmittedBreak | None:
    """Describe the version's own breaks that the policy does not simply allow, or whatever `mode: alert` reports."""
    alerted = alert.rules if alert else ()
    causes = [finding for finding in judgement.verdict.findings if finding.rule in alerted or _is_new_break(finding)]
    if not causes:
        return None
    consumers = _broken_consumers(judgement.review.impacts, {finding.path for finding in causes})
    return AdmittedBreak(tuple(causes[:_MAX_FINDINGS]), tuple(consumers))


def _is_new_break(finding: Finding) -> bool:
    is_reported = Action.of(finding.action) > Action.ALLOW
    return is_reported and not finding.inherited and (is_break(finding) or finding.rule in _BREAKS_A_CONSUMER)


def _broken_consumers(impacts: Collection[ConsumerImpact], broken_paths: Collection[str]) -> Iterator[BrokenConsumer]:
    for impact in impacts:
        if impact.consumer.origin is Origin.OBSERVED:
            continue
        paths = {change.path for change in impact.breaking_changes}
        # A new value, such as an enum's symbol, breaks those who still read with the old schema.
        paths |= {change.path for change in impact.widening_changes if change.path in broken_paths}
        is_protected = impact.passed_tests or (impact.coverage is not None and impact.coverage.gap is None)
        if paths or (impact.is_affected and not is_protected):
            for owner in impact.consumer.disputed_owners or (impact.consumer.owner,):
                yield BrokenConsumer(impact.consumer.id, owner, tuple(sorted(paths)))
