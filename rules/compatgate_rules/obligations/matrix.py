"""Each consumer against each change: what it means for them, and what its owner must do."""

from collections.abc import Iterator

from compatgate_rules import catalog
from compatgate_rules.api import as_proposed
from compatgate_rules.case import Case, Translations
from compatgate_rules.evidence import Origin
from compatgate_rules.jsontext import Json
from compatgate_rules.judge import Judgement
from compatgate_rules.objection import upheld
from compatgate_rules.obligations.impact import Impact, harm
from compatgate_rules.obligations.inventory import SILENCE

_MOST_CHANGES = 100
_MOVE = "Stop reading it, or adapt and certify."
_EFFECTS = {
    catalog.CONSUMER_FIELD_AFFECTED: ("breaks", _MOVE),
    catalog.CONSUMER_PIN_EXCEEDED: ("outside its pin", "Test against the new version, then widen the pin."),
    catalog.CONSUMER_PIN_BEHIND: ("outside its pin", "Move to the current version, then widen the pin."),
    catalog.CONSUMER_PIN_AHEAD: ("before its pin", "Nothing."),
    catalog.CONSUMER_READS_UNKNOWN: ("unknown", "State its reads."),
    catalog.CONSUMER_OBSERVED: ("unknown", "Find its owner, and state its reads."),
    catalog.CONSUMER_PATH_UNKNOWN: ("unknown", "Correct its reads."),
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
        nothing = {"effect": "none", "rule": None, "action": "allow", "message": None, "task": "Nothing."}
        yield who | {"path": "", "change": None} | nothing
