"""JSON Schemas in files. A schema refers to another file with `$ref`, by its relative path or by its `$id`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

from compatgate_rules.formats.document_locator import DocumentLocator, DocumentNode, WrittenField
from compatgate_rules.formats.files import AmbiguousReferenceError, FieldLocator, Neighbours, SourceFile
from compatgate_rules.formats.json_schema.base_uri import BASE
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show
from compatgate_rules.text.yamltext import YAML_SUFFIXES

_RECOGNISED_TYPES = ("object", "array", "string", "integer", "number", "boolean")
_TELLTALE_KEYWORDS = frozenset({"enum", "$ref", "$defs", "definitions", "oneOf", "anyOf", "allOf"})
_DATA_KEYWORDS = ("default", "const", "enum", "examples")
"""The keywords that hold values rather than schemas."""
_NESTING_KEYWORDS = ("items", "additionalProperties", "prefixItems", "allOf", "anyOf", "oneOf", "then", "else")
"""The keywords whose schemas add no name to a field's path."""


class JsonSchemaFiles:
    suffixes: tuple[str, ...] = ()
    telltale_texts: tuple[str, ...] = ("json-schema.org", '"properties"', "\ntype: object")

    def recognises(self, document: Json, suffix: str) -> bool:
        if not isinstance(document, dict):
            return False
        describes_properties = _describes_properties(document)
        if isinstance(document.get("$schema"), str):
            # Other files use `$schema` too, to name the schema that they follow.
            is_object_schema = describes_properties and document.get("type") == "object"
            return "json-schema.org" in document["$schema"] or is_object_schema
        types = document["type"] if isinstance(document.get("type"), list) else [document.get("type")]
        has_known_type = any(type_name in _RECOGNISED_TYPES for type_name in types)
        return describes_properties or has_known_type or not _TELLTALE_KEYWORDS.isdisjoint(document)

    def schema_name(self, file: SourceFile) -> str | None:
        title = file.document.get("title") if isinstance(file.document, dict) else None
        return title if isinstance(title, str) else None

    def referenced_files(self, file: SourceFile, neighbours: Neighbours) -> dict[str, SourceFile]:
        files_by_uri: dict[str, SourceFile] = {}
        queue = [(BASE, file)]
        for base_uri, user in queue:
            for ref in _external_refs(user.document, base_uri):
                target = _file_for(ref, user, neighbours)
                if target is None:
                    continue
                if ref.uri not in files_by_uri:
                    files_by_uri[ref.uri] = target
                    queue.append((ref.uri, target))
                elif target.text != files_by_uri[ref.uri].text:
                    both = f"{target.path} and {files_by_uri[ref.uri].path}"
                    raise AmbiguousReferenceError(f"{user.path}: {show(ref.written)} would name both {both}")
        return {uri.removeprefix(BASE): target for uri, target in files_by_uri.items()}

    def reference_subjects(self, file: SourceFile) -> Mapping[str, str] | None:
        return None

    def as_descriptor(self, schema: Schema) -> str | None:
        return None

    def field_locator(self, file: SourceFile, referenced_files: Mapping[str, SourceFile]) -> FieldLocator:
        return _JsonSchemaLocator(file, referenced_files)


def _describes_properties(document: Mapping[str, Json]) -> bool:
    """Tell whether `properties` holds schemas. Configuration and GeoJSON files have that key too."""
    if not isinstance(document.get("properties"), dict):
        return False
    members = document["properties"].values()
    keywords = {"type", "const", *_TELLTALE_KEYWORDS}
    has_keyword = any(isinstance(member, dict) and not keywords.isdisjoint(member) for member in members)
    return has_keyword and all(isinstance(member, dict | bool) for member in members)


class _DocumentRef(NamedTuple):
    """The document that a `$ref` points into."""

    uri: str
    written: str
    """The `$ref` as it is written, without its fragment."""


def _external_refs(document: Json, base_uri: str) -> list[_DocumentRef]:
    """List a schema's references to other documents, except to those that it embeds under an `$id`."""
    refs = []
    embedded_uris = {base_uri}
    queue = [(document, base_uri)]
    for node, uri in queue:
        if isinstance(node, dict):
            with suppress(ValueError):  # Parsing the schema reports a malformed URI.
                if isinstance(node.get("$id"), str):
                    uri = urldefrag(urljoin(uri, node["$id"])).url
                    embedded_uris.add(uri)
                if isinstance(node.get("$ref"), str) and (written := urldefrag(node["$ref"]).url):
                    refs.append(_DocumentRef(urljoin(uri, written), node["$ref"].partition("#")[0]))
        queue += [(child, uri) for child in _possible_subschemas(node)]
    return [ref for ref in refs if ref.uri not in embedded_uris]


def _possible_subschemas(node: Json) -> list[Json]:
    if isinstance(node, dict):
        # An object under a data keyword may be the schema of a property that has this name.
        return [value for key, value in node.items() if key not in _DATA_KEYWORDS or isinstance(value, dict)]
    return node if isinstance(node, list) else []


def _file_for(ref: _DocumentRef, user: SourceFile, neighbours: Neighbours) -> SourceFile | None:
    # People write `file://a.json` and `file:a.json` for a relative path, although neither is a proper URI.
    path = re.sub("^file:(//)?", "", ref.written)
    is_relative = "://" not in path and not path.startswith("/")
    if is_relative and (file := neighbours.beside(user, unquote(path))):
        return file
    for file in neighbours.with_suffix((".json", *YAML_SUFFIXES)):
        if isinstance(file.document, dict) and file.document.get("$id") in (ref.uri, ref.written):
            return file
    return None


class _JsonSchemaLocator(DocumentLocator):
    def fields_of(self, node: DocumentNode) -> Iterator[WrittenField]:
        if isinstance(node.value, dict) and isinstance(node.value.get("properties"), dict):
            properties = node.child("properties")
            for name in properties.value:
                definition = properties.child(name)
                yield WrittenField(name, definition, definition.pointer)

    def nested_schemas(self, node: DocumentNode) -> Iterator[DocumentNode]:
        yield from node.children(_NESTING_KEYWORDS)
        if isinstance(node.value, dict) and isinstance(node.value.get("$ref"), str):
            with suppress(LookupError, TypeError, ValueError):  # The reference leads nowhere.
                yield self._target_of(node.value["$ref"], node.file)

    def _target_of(self, ref: str, origin: SourceFile) -> DocumentNode:
        document_uri, _, fragment = ref.partition("#")
        node = DocumentNode.root_of(self._file_named(document_uri) if document_uri else origin)
        for step in unquote(fragment).split("/")[1:]:
            key = int(step) if isinstance(node.value, list) else step.replace("~1", "/").replace("~0", "~")
            node = node.child(key)
        return node

    def _file_named(self, document_uri: str) -> SourceFile:
        """Find a referenced file by the last segment of its URI, which is the same from every folder."""
        for reference_name, file in (("", self.file), *self.referenced_files.items()):
            if _last_segment(reference_name) == _last_segment(document_uri):
                return file
        raise LookupError(document_uri)


def _last_segment(uri: str) -> str:
    segments = [segment for segment in uri.split("/") if segment not in ("", ".")]
    return segments[-1] if segments else ""
