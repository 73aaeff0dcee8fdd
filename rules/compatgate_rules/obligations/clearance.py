"""What lets an affected consumer through: a view that covers it, or its certification."""

import json
from collections.abc import Collection
from hashlib import sha256

from compatgate_rules import catalog
from compatgate_rules.case import Case
from compatgate_rules.evidence import Consumer, Origin
from compatgate_rules.jsontext import show
from compatgate_rules.model import Type
from compatgate_rules.objection import Objection
from compatgate_rules.obligations.coverage import Cover, admitted
from compatgate_rules.obligations.step import Impact, Step
from compatgate_rules.versions import Pin


def fingerprint(root: Type) -> str:
    """It survives a client's rewriting of the text. Ledgers store it, so a test holds it to its value."""
    return root.whole.hex()


def terms_of(consumer: Consumer, case: Case) -> str:
    """A certification holds only for the reads, the pin and the view that were tested."""
    view = case.settings.view(consumer.via) if consumer.via else None
    served = view and (view.versions, [each.model_dump(mode="json", exclude_none=True) for each in view.mappings])
    terms = (consumer.id, consumer.reads, consumer.pin and consumer.pin.text, consumer.via, served)
    return sha256(json.dumps(terms, sort_keys=True).encode()).hexdigest()


def certified(consumer: Consumer, case: Case, fingerprints: Collection[str]) -> bool | None:
    """Whether its latest result passed. None if there is none."""
    own = [e for e in case.evidence.certifications if e.consumer == consumer.id and e.fingerprint in fingerprints]
    terms = terms_of(consumer, case) if own else None
    return next((each.passed for each in reversed(own) if each.terms == terms), None)


def cleared(impact: Impact, cover: Cover | None, case: Case, step: Step) -> Impact:
    consumer = impact.consumer
    if consumer.origin is Origin.OBSERVED:
        return impact
    is_exceeded = any(each.rule is catalog.CONSUMER_PIN_EXCEEDED for each in impact.objections)
    # Its reads are then an old version's, which the latest cannot show to be safe.
    is_behind = bool(cover and cover.view and not admitted(Pin.of(cover.view.versions), case.history[-1:]))
    is_affected = is_exceeded or (step.is_risky and (bool(impact.harms) or is_behind or not impact.reach.is_complete))
    passed = certified(consumer, case, [fingerprint(step.new)] if step.new else ())
    harms, objections = impact.harms, list(impact.objections)
    if cover and cover.gap is None:
        caveats = cover.caveats if is_affected else ()
        opening = f"{consumer.name} reads it through {show(consumer.via)}"
        harms = ()
        objections = [Objection(catalog.CONSUMER_VIEW_DIFFERS, f"{opening}: {how}.", path) for path, how in caveats]
    elif cover and is_affected:
        words = f"{consumer.name} reads through the view {show(consumer.via)}, but {cover.gap}."
        objections.append(Objection(catalog.CONSUMER_VIEW_GAP, words))
    elif passed:
        harms = ()
    if passed is False:
        objections.append(Objection(catalog.CERTIFICATION_FAILED, f"{consumer.name} failed its tests of this schema."))
    elif passed is None and is_affected and case.settings.require.certification:
        objections.append(Objection(catalog.CERTIFICATION_MISSING, f"{consumer.name} has not certified this schema."))
    return impact._replace(harms=harms, objections=objections, is_affected=is_affected, cover=cover, passed=passed)
