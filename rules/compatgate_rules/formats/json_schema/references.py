"""Finds the target of a `$ref` in a schema and in the references that came with it. Nothing is ever fetched."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias
from urllib.parse import urljoin

from referencing import Registry, Specification
from referencing.exceptions import Unresolvable
from referencing.jsonschema import lookup_recursive_ref

from compatgate_rules.formats.json_schema.base_uri import BASE
from compatgate_rules.formats.json_schema.drafts import Draft, draft_of, objects_with_drafts
from compatgate_rules.text.jsontext import Json

if TYPE_CHECKING:
    from referencing._core import Resolver

UriResolver: TypeAlias = "Resolver[Json]"
"""Resolves references against the base URI that applies at one place in a document."""

REFERENCE_KEYWORDS = ("$ref", "$dynamicRef", "$recursiveRef")


class ReferenceTarget(NamedTuple):
    schema: Json
    resolver: UriResolver
    id_is_applied: bool
    """Whether the resolver's base URI already reflects the target's own `$id`."""


class DocumentSet:
    """A schema's document, and the documents of its references."""

    def __init__(self, document: Json, references: Mapping[str, Json], default_draft: Draft) -> None:
        self._reference_names = references.keys()
        self._drafts_by_object_id: dict[int, Draft] = {}
        self._has_dynamic_references = False
        for root in (document, *references.values()):
            for schema, draft in objects_with_drafts(root, default_draft):
                self._drafts_by_object_id[id(schema)] = draft
                self._has_dynamic_references |= "$dynamicRef" in schema or "$recursiveRef" in schema

        registry = _with_document(Registry(), BASE, document, default_draft)
        for name, referenced in references.items():
            registry = _with_document(registry, _absolute_uri(name), referenced, default_draft)
        self.root_resolver: UriResolver = registry.resolver(BASE)

    def draft_at(self, schema: dict[str, Json]) -> Draft:
        """Return the draft that applies to an object in one of the documents."""
        return self._drafts_by_object_id[id(schema)]

    def dynamic_scope(self, resolver: UriResolver) -> tuple[str, ...]:
        """List the resources entered so far, the outermost first. A dynamic reference's target depends on them."""
        if not self._has_dynamic_references:
            return ()
        innermost_first = [uri for uri, _ in resolver.dynamic_scope()]
        return tuple(dict.fromkeys(reversed(innermost_first)))

    def resolve(self, keyword: str, reference: Json, resolver: UriResolver) -> ReferenceTarget | None:
        """Find the schema that a reference keyword points to. Return None if there is none."""
        if not isinstance(reference, str):
            return None
        name, _, fragment = reference.partition("#")
        is_whole_reference = self._is_reference_name(name) and not fragment
        for uri in self._uris_to_try(reference):
            try:
                target = lookup_recursive_ref(resolver) if keyword == "$recursiveRef" else resolver.lookup(uri)
            except (Unresolvable, AttributeError, KeyError, TypeError, ValueError):
                continue
            if isinstance(target.contents, dict | bool):
                return ReferenceTarget(target.contents, target.resolver, id_is_applied=not is_whole_reference)
        return None

    def _uris_to_try(self, reference: str) -> list[str]:
        name, hash_sign, fragment = reference.partition("#")
        uris = []
        if self._is_reference_name(name):
            # Registries match a reference's name literally, whatever base URI an `$id` has set.
            uris.append(_absolute_uri(name) + hash_sign + fragment)
        uris.append(reference)
        if name:
            uris.append(_absolute_uri(reference))
        return uris

    def _is_reference_name(self, name: str) -> bool:
        return bool(name) and name in self._reference_names


def _with_document(registry: Registry[Json], uri: str, document: Json, default_draft: Draft) -> Registry[Json]:
    registry = registry.with_resource(uri, draft_of(document, default_draft).specification.create_resource(document))
    try:
        return registry.crawl()
    except (AttributeError, TypeError, ValueError):
        # The library cannot index the ids of a document with a malformed keyword. JSON pointers work without them.
        opaque: Specification[Json] = Specification.OPAQUE
        registry = registry.with_resource(uri, opaque.create_resource(document))
        return registry.crawl()


def _absolute_uri(name: str) -> str:
    try:
        return urljoin(BASE, name).removesuffix("#")
    except ValueError:
        return name
