"""Finds the stored test result that applies to a consumer and a schema."""

import json
from collections.abc import Collection
from hashlib import sha256

from compatgate_rules.check_input import CheckInput
from compatgate_rules.evidence import Consumer


def terms_of(consumer: Consumer, check_input: CheckInput) -> str:
    """Digest a consumer's reads, pin and view, since a certification holds only for those that were tested.

    Ledgers and kits store the digest, so what goes into it must not change.
    """
    view = check_input.settings.view(consumer.via) if consumer.via else None
    view_terms = None
    if view:
        mappings = [mapping.model_dump(mode="json", exclude_none=True) for mapping in view.mappings]
        view_terms = (view.versions, mappings, *filter(None, [view.message]))
    pin = consumer.pin.text if consumer.pin else None
    terms = (consumer.id, consumer.reads, pin, consumer.via, view_terms)
    return sha256(json.dumps(terms, sort_keys=True).encode()).hexdigest()


def passed_tests(consumer: Consumer, check_input: CheckInput, fingerprints: Collection[str]) -> bool | None:
    """Tell whether the consumer's newest result under any of these fingerprints is a pass. None means it has none."""
    results = [
        result
        for result in check_input.evidence.certifications
        if result.consumer == consumer.id and result.fingerprint in fingerprints
    ]
    if not results:
        return None
    terms = terms_of(consumer, check_input)
    return next((result.passed for result in reversed(results) if result.terms == terms), None)
