"""Confluent's inline tags, such as PII, which the formats keep among their custom properties."""

import json

from compatgate_rules.model.types import Annotations
from compatgate_rules.text.jsontext import canonical

TAGS = "confluent:tags"


def tags_in(annotations: Annotations) -> frozenset[str]:
    """List the tags. Clients ignore the property unless it is a list."""
    written = next((json.loads(value) for key, value in annotations.properties if key == TAGS), None)
    tags = written if isinstance(written, list) else ()
    return frozenset(tag if isinstance(tag, str) else canonical(tag) for tag in tags)
