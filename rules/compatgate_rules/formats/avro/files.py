"""Avro schemas in files. A schema refers to another file by the name of a type that the other file defines."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from compatgate_rules.formats.avro.names import NAMED_KINDS, name_of
from compatgate_rules.formats.avro.shared_types import PRIMITIVES
from compatgate_rules.formats.document_locator import DocumentLocator, DocumentNode, WrittenField
from compatgate_rules.formats.files import AmbiguousReferenceError, FieldLocator, Neighbours, SourceFile
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json, spelling
from compatgate_rules.text.wording import show

_RECOGNISED_TYPES = (*NAMED_KINDS, "map", "array", "string", "boolean")
_SEARCHED_SUFFIXES = (".avsc", ".json")


class AvroFiles:
    suffixes: tuple[str, ...] = (".avsc",)
    telltale_texts: tuple[str, ...] = ('"fields"',)

    def recognises(self, document: Json, suffix: str) -> bool:
        if isinstance(document, list):
            return suffix == ".json" and any(map(_is_null_or_record, document))
        if not isinstance(document, dict) or isinstance(document.get("$schema"), str):
            return False
        types = document["type"] if isinstance(document.get("type"), list) else [document.get("type")]
        return any(type_name in _RECOGNISED_TYPES for type_name in types)

    def schema_name(self, file: SourceFile) -> str | None:
        names = _type_names(DocumentNode.root_of(file))
        return next((name.full_name for name in names if name.definition), None)

    def referenced_files(self, file: SourceFile, neighbours: Neighbours) -> dict[str, SourceFile]:
        files_by_name: dict[str, SourceFile] = {}
        defined_names: set[str] = set()

        def add_files_used_by(user: SourceFile) -> None:
            defined_names.update(_definitions_in(user))
            for name, _ in _type_names(DocumentNode.root_of(user)):
                if name not in defined_names and (definer := _nearest_file_defining(name, user, neighbours)):
                    add_files_used_by(definer)
                    files_by_name[name] = definer  # A file comes after those that it uses, as in a registry.

        add_files_used_by(file)
        return files_by_name

    def reference_subjects(self, file: SourceFile) -> Mapping[str, str] | None:
        return None

    def as_descriptor(self, schema: Schema) -> str | None:
        return None

    def field_locator(self, file: SourceFile, referenced_files: Mapping[str, SourceFile]) -> FieldLocator:
        return _AvroLocator(file, referenced_files)


def _is_null_or_record(branch: Json) -> bool:
    """Tell whether an item of a list shows that the list is a union."""
    type_name = branch.get("type") if isinstance(branch, dict) and "fields" in branch else branch
    return type_name in ("null", "record")


def _nearest_file_defining(name: str, user: SourceFile, neighbours: Neighbours) -> SourceFile | None:
    """Pick the file that defines a type. A file that is about the type wins over one that only embeds it."""

    def rank(file: SourceFile) -> tuple[bool, int]:
        first_name, _ = next(_type_names(DocumentNode.root_of(file)))
        return first_name != name, neighbours.distance(user, file)

    candidates = [file for file in neighbours.with_suffix(_SEARCHED_SUFFIXES) if name in _definitions_in(file)]
    if not candidates:
        return None
    best_rank = min(map(rank, candidates))
    best = [file for file in candidates if rank(file) == best_rank]
    if len({spelling(file.text) for file in best}) > 1:
        raise AmbiguousReferenceError(
            f"{user.path}: both {best[0].path} and {best[1].path} define {show(name)}; "
            "keep each version's files in a folder of their own"
        )
    return best[0]


class _TypeName(NamedTuple):
    full_name: str
    definition: DocumentNode | None
    """The type's definition, or None where the name is only used."""


def _type_names(node: DocumentNode, namespace: str = "") -> Iterator[_TypeName]:
    """Yield each name that a schema defines or uses, in the order of the text. The schema may be invalid."""
    schema = node.value
    if isinstance(schema, str):
        if schema not in PRIMITIVES:
            yield _TypeName(schema if "." in schema or not namespace else f"{namespace}.{schema}", None)
    elif isinstance(schema, dict) and schema.get("type") in NAMED_KINDS:
        yield from _names_in_definition(node, namespace)
    else:
        is_collection = isinstance(schema, dict) and schema.get("type") in ("array", "map")
        for child in node.children(("items", "values") if is_collection else ("type",)):
            yield from _type_names(child, namespace)


def _names_in_definition(node: DocumentNode, namespace: str) -> Iterator[_TypeName]:
    if not isinstance(node.value.get("name"), str):
        return
    name = name_of(node.value["name"], node.value, namespace, [])
    yield _TypeName(name.full, node)
    for field in _field_nodes(node):
        if "type" in field.value:
            yield from _type_names(field.child("type"), name.namespace)


def _definitions_in(file: SourceFile) -> dict[str, DocumentNode]:
    """Map each full name that a file defines to its first definition."""
    definitions: dict[str, DocumentNode] = {}
    for full_name, definition in _type_names(DocumentNode.root_of(file)):
        if definition is not None:
            definitions.setdefault(full_name, definition)
    return definitions


def _field_nodes(node: DocumentNode) -> list[DocumentNode]:
    if not isinstance(node.value, dict) or not isinstance(node.value.get("fields"), list):
        return []
    return [field for field in node.child("fields").items() if isinstance(field.value, dict)]


class _AvroLocator(DocumentLocator):
    def fields_of(self, node: DocumentNode) -> Iterator[WrittenField]:
        for field in _field_nodes(node):
            if isinstance(field.value.get("name"), str):
                yield WrittenField(field.value["name"], field, (*field.pointer, "name"))

    def nested_schemas(self, node: DocumentNode) -> Iterator[DocumentNode]:
        if isinstance(node.value, str) and node.value in self._definitions:
            yield self._definitions[node.value]
        yield from node.children(("type", "items", "values"))

    @cached_property
    def _definitions(self) -> dict[str, DocumentNode]:
        """The named types of all the files, by full name and by name without the namespace."""
        definitions: dict[str, DocumentNode] = {}
        for file in (self.file, *self.referenced_files.values()):
            for full_name, definition in _definitions_in(file).items():
                definitions.setdefault(full_name, definition)
                definitions.setdefault(full_name.rpartition(".")[2], definition)
        return definitions
