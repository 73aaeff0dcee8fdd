"""The drafts of JSON Schema, and the keywords that count in each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import referencing.jsonschema as specifications
from referencing import Resource, Specification

from compatgate_rules.text.jsontext import Json

JSON_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")

COUNT_KEYWORDS = frozenset({"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"})
BOUND_KEYWORDS = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"})
STRUCTURAL_KEYWORDS = frozenset(
    {"$schema", "$id", "$defs", "definitions", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary"}
)
"""The keywords that only name a schema or hold definitions. They are neither constraints nor annotations."""

_KEYWORDS_4 = frozenset(
    {"$ref", "type", "enum", "multipleOf", "pattern", "format", "uniqueItems", "required", "items", "additionalItems"}
    | {"properties", "patternProperties", "additionalProperties", "dependencies", "allOf", "anyOf", "oneOf", "not"}
    | COUNT_KEYWORDS
    | BOUND_KEYWORDS
)
_KEYWORDS_6 = _KEYWORDS_4 | {"const", "contains", "propertyNames"}
_KEYWORDS_7 = _KEYWORDS_6 | {"if", "then", "else", "contentEncoding", "contentMediaType"}
_KEYWORDS_2019 = (
    (_KEYWORDS_7 - {"dependencies"})
    | {"dependentRequired", "dependentSchemas", "minContains", "maxContains"}
    | {"unevaluatedItems", "unevaluatedProperties", "$recursiveRef"}
)
_KEYWORDS_2020 = (_KEYWORDS_2019 - {"additionalItems", "$recursiveRef"}) | {"prefixItems", "$dynamicRef"}

VALIDATION_KEYWORDS = _KEYWORDS_7 | _KEYWORDS_2019 | _KEYWORDS_2020
"""The keywords that affect which values are valid, in at least one draft."""


class Draft(NamedTuple):
    name: str
    uri: str
    specification: Specification[Json]
    keywords: frozenset[str]
    """The keywords that affect which values are valid in this draft."""
    is_stated: bool = True
    """False for the reading of a schema that names no draft."""

    @property
    def is_2019_or_later(self) -> bool:
        return self.name in ("2019-09", "2020-12")

    @property
    def id_keyword(self) -> str:
        return "id" if self.name == "04" else "$id"

    def effective_keywords(self, schema: dict[str, Json]) -> dict[str, Json]:
        """Return the keywords of a schema that count in this draft, with their values."""
        if "$ref" in schema and self.is_stated and not self.is_2019_or_later:
            return {"$ref": schema["$ref"]}  # The older drafts ignore everything beside a `$ref`.
        return {key: value for key, value in schema.items() if key in self.keywords}


_DRAFTS = {
    draft.name: draft
    for draft in (
        Draft("04", "http://json-schema.org/draft-04/schema#", specifications.DRAFT4, _KEYWORDS_4),
        Draft("06", "http://json-schema.org/draft-06/schema#", specifications.DRAFT6, _KEYWORDS_6),
        Draft("07", "http://json-schema.org/draft-07/schema#", specifications.DRAFT7, _KEYWORDS_7),
        Draft("2019-09", "https://json-schema.org/draft/2019-09/schema", specifications.DRAFT201909, _KEYWORDS_2019),
        Draft("2020-12", "https://json-schema.org/draft/2020-12/schema", specifications.DRAFT202012, _KEYWORDS_2020),
    )
}
DRAFT_7 = _DRAFTS["07"]


def _subschemas_in_any_draft(schema: Json) -> Iterable[Json]:
    found = chain(specifications.DRAFT7.subresources_of(schema), specifications.DRAFT202012.subresources_of(schema))
    return {id(subschema): subschema for subschema in found if isinstance(subschema, dict)}.values()


def _anchors_in_any_draft(_: Specification[Json], schema: Json) -> Iterable[Any]:
    return chain(specifications.DRAFT7.anchors_in(schema), specifications.DRAFT202012.anchors_in(schema))


def _enter_in_any_draft(segments: Sequence[int | str], resolver: Any, subresource: Resource[Json]) -> Any:
    entered = specifications.DRAFT7.maybe_in_subresource(segments, resolver, subresource)
    if entered is resolver:
        return specifications.DRAFT202012.maybe_in_subresource(segments, resolver, subresource)
    return entered


DEFAULT_DRAFT = DRAFT_7._replace(
    specification=Specification(  # type: ignore[call-arg]  # mypy does not see this constructor.
        name="draft 7 and later",
        id_of=specifications.DRAFT7.id_of,
        subresources_of=_subschemas_in_any_draft,
        anchors_in=_anchors_in_any_draft,
        maybe_in_subresource=_enter_in_any_draft,
    ),
    keywords=VALIDATION_KEYWORDS,
    is_stated=False,
)
"""Draft 7 with the keywords of later drafts, because the generators that leave out `$schema` write 2020-12."""
_DRAFT_URI = re.compile(r"https?://json-schema\.org/draft[-/](0[467]|2019-09|2020-12)/(?:hyper-)?schema#?")


def draft_of(schema: Json, default: Draft = DEFAULT_DRAFT) -> Draft:
    """Return the draft that the schema's `$schema` names, or `default` if it names none that we know."""
    uri = schema.get("$schema") if isinstance(schema, dict) else None
    match = _DRAFT_URI.fullmatch(uri) if isinstance(uri, str) else None
    return _DRAFTS[match[1]] if match else default


def objects_with_drafts(value: Json, draft: Draft = DEFAULT_DRAFT) -> Iterator[tuple[dict[str, Json], Draft]]:
    """Yield every JSON object in `value`, with the draft of the nearest `$schema` around it."""
    if isinstance(value, dict):
        draft = draft_of(value, draft)
        yield value, draft
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            if isinstance(child, dict | list):
                yield from objects_with_drafts(child, draft)
