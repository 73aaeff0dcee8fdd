"""Reads the deprecation marks that a schema puts on its fields."""

import re

from compatgate_rules.model.paths import all_fields
from compatgate_rules.model.promises import DeprecationNotice, deprecation_notice
from compatgate_rules.model.types import Field, Type
from compatgate_rules.schema import Schema

_BASE64 = re.compile(r"[\w+/=\s-]+")
"""A text that may be an encoded schema, such as a Protobuf descriptor, in which no word can be seen."""


def may_deprecate(schema: Schema) -> bool:
    """Tell quickly, without parsing, whether a schema could have a deprecation mark."""
    texts = (schema.text, *schema.references.values())
    return any("deprecated" in text or _BASE64.fullmatch(text) for text in texts)


def notices_in(schema: Schema, root: Type) -> dict[str, DeprecationNotice]:
    """Collect a schema's deprecation notices by path."""
    if not may_deprecate(schema):
        return {}
    return {path: notice for path, field in all_fields(root) if (notice := notice_on(field))}


def notice_on(field: Field) -> DeprecationNotice | None:
    """Read the mark on a field or on its type. A mark on one of several union branches does not count."""
    candidates = [field.annotations, field.type.annotations]
    if len(field.type.alternatives) == 1:
        candidates.append(field.type.alternatives[0].annotations)
    for annotations in candidates:
        if notice := deprecation_notice(annotations):
            return notice
    return None
