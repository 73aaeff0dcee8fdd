"""Each consumer against each change: what it means for them, and what its owner must do."""

from collections.abc import Iterator

from compatgate_rules import catalog
from compatgate_rules.case import Case, Translations
from compatgate_rules.evidence import Origin
from compatgate_rules.jsontext import Json
from compatgate_rules.judge import Judgement
from compatgate_rules.known import as_proposed
from compatgate_rules.objection import upheld
from compatgate_rules.obligations.impact import harm
from compatgate_rules.obligations.inventory import SILENCE
from compatgate_rules.obligations.step import Impact

_MOST_CHANGES = 100
_EFFECTS = {
    catalog.CONSUMER_FIELD_AFFECTED: ("breaks", "Stop reading it, read through a view, or adapt and certify."),
    catalog.CONSUMER_PIN_EXCEEDED: ("outside its pin", "Test against the new version, then widen the pin."),
    catalog.CONSUMER_PIN_BEHIND: ("outside its pin", "Move to the current version, then widen the pin."),
    catalog.CONSUMER_PIN_AHEAD: ("before its pin", "Nothing."),
    catalog.CONSUMER_READS_UNKNOWN: ("unknown", "State its reads."),
    catalog.CONSUMER_OBSERVED: ("unknown", "Find its owner, and state its reads."),
    catalog.CONSUMER_PATH_UNKNOWN: ("unknown", "Correct its reads."),
    catalog.CONSUMER_VIEW_GAP: ("not covered", "Have the view mended, or move off it."),
    catalog.CONSUMER_VIEW_DIFFERS: ("covered, with other values", "Check that it can take them."),
    catalog.CERTIFICATION_MISSING: ("not certified", "Run the kit's tests, and certify."),
    catalog.CERTIFICATION_FAILED: ("failed its tests", "Mend what failed, and certify again."),
}
_OF_EVERY_CHANGE = (catalog.CONSUMER_READS_UNKNOWN, catalog.CONSUMER_OBSERVED)


def matrix(translations: Translations, case: Case) -> dict[str, Json]:
    judgement = Judgement(as_proposed(case), translations)
    verdict = judgement.verdict()
    gaps = [each.message for each in verdict.findings if each.rule.startswith("source-")]
    if len(judgement.risks) > _MOST_CHANGES:
        gaps.append(f"At most {_MOST_CHANGES} changes are listed for each consumer.")
    is_observed = any(each.consumer.origin is Origin.OBSERVED for each in judgement.review.impacts)
    return {
        **{key: getattr(verdict, key) for key in ("subject", "decision", "bump", "previous", "version")},
        "rows": [row for impact in judgement.review.impacts for row in _rows(judgement, impact)],
        "notes": [*gaps, *[SILENCE] * (is_observed or bool(case.evidence.first_sight))],
    }


def _rows(judgement: Judgement, impact: Impact) -> Iterator[dict[str, Json]]:
    consumer = impact.consumer
    who = {"consumer": consumer.id, "owner": consumer.owner, "confidence": str(consumer.confidence)}
    who["source"] = consumer.source
    harms = (harm(each, [consumer]) for each in impact.harms[:_MOST_CHANGES])
    ruled = upheld([*impact.objections, *harms], judgement.settings)
    for objection, finding in ruled.items():
        effect, task = _EFFECTS[objection.rule]
        changes = [(objection.path, objection.change)]
        if objection.rule in _OF_EVERY_CHANGE:
            changes = [(each.path, each.rule) for each in judgement.risks[:_MOST_CHANGES]] or changes
        for path, change in changes:
            outcome = {"effect": effect, "rule": finding.rule, "action": finding.action, "message": finding.message}
            yield who | {"path": path, "change": change} | outcome | {"task": task}
    if not ruled:
        effect, task = "certified" if impact.passed else "none", "Nothing."
        if impact.is_affected and impact.cover and impact.cover.view:
            effect, task = "covered by a view", f"Move off {consumer.via} by {impact.cover.view.until}."
        cleared = {"effect": effect, "rule": None, "action": "allow", "message": None, "task": task}
        yield who | {"path": "", "change": None} | cleared
