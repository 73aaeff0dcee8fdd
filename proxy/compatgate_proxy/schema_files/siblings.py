"""Reads a schema file together with the files that it refers to."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.import_roots import NO_IMPORT_ROOTS, ImportRoots
from compatgate_proxy.schema_files.text import JSON_SUFFIXES, SchemaFile
from compatgate_proxy.schema_files.trees import Tree
from compatgate_rules import Schema
from compatgate_rules.formats import FORMATS, guess_type
from compatgate_rules.formats.files import AmbiguousReferenceError, SourceFile
from compatgate_rules.schema import DEFAULT_TYPE
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import listing, show


class ResolvedSchema(NamedTuple):
    """A schema file with every file that it refers to, also indirectly."""

    file: SchemaFile
    schema_type: str | None
    """The type that was stated or could be guessed. It is None for a text that reads in several formats."""
    siblings: dict[str, SchemaFile]
    """The files that it refers to, by reference name."""

    @property
    def schema(self) -> Schema:
        return replace(self.file.schema, references={name: file.schema.text for name, file in self.siblings.items()})

    def reference_subjects(self) -> Mapping[str, str] | None:
        """List the references that Confluent's serializers send with the schema, if they choose their subjects."""
        schema_format = FORMATS.get(self.schema_type or "")
        return schema_format.files.reference_subjects(self.file.as_source_file()) if schema_format else None

    def missing_imports(self) -> str | None:
        """Say in a sentence which imports have no file, if any."""
        if self.file.references:
            return None
        importers = (self._replace(file=file) for file in (self.file, *self.siblings.values()))
        names = {name: None for importer in importers for name in importer.reference_subjects() or ()}
        missing = [show(name) for name in names if name not in self.siblings]
        if not missing:
            return None
        return f"No file was found for {listing(missing, ', ')}; name the root folder of the import with --import-path"

    def registration_body(self, schema_type: str | None = None) -> dict[str, Json]:
        """Build the JSON body that would register the schema. Only a gate's checks accept its key `files`."""
        schema = self.schema
        body: dict[str, Json] = {"schema": schema.text, "schemaType": schema_type or self.schema_type or DEFAULT_TYPE}
        if self.file.references:
            body["references"] = [reference.model_dump() for reference in self.file.references]
        body |= self.file.contract_keys()
        if schema.references:
            body["files"] = schema.references
        return body


def resolve(
    tree: Tree,
    path: Path,
    schema_type: str | None,
    search_folders: Sequence[Path] = (),
    import_roots: ImportRoots = NO_IMPORT_ROOTS,
) -> ResolvedSchema:
    """Read a schema, and find what it refers to in and below `search_folders`, or else the file's own folder."""
    file = tree.schema_file(path, schema_type)
    schema_type = file.schema.type or guess_type(file.schema.text)
    if file.references or schema_type is None or schema_type not in FORMATS:
        return ResolvedSchema(file, schema_type, {})
    neighbours = _TreeNeighbours(tree, search_folders or [path.parent], import_roots, schema_type)
    try:
        referenced = FORMATS[schema_type].files.referenced_files(file.as_source_file(), neighbours)
    except AmbiguousReferenceError as error:
        raise FileError(str(error)) from None
    siblings = {name: neighbours.files_read[source.path] for name, source in referenced.items()}
    return ResolvedSchema(file, schema_type, siblings)


class _TreeNeighbours:
    """The `Neighbours` through which a format looks at the files of a tree."""

    def __init__(self, tree: Tree, search_folders: Sequence[Path], import_roots: ImportRoots, schema_type: str) -> None:
        self._import_roots = import_roots
        self._tree = tree
        self._search_folders = search_folders
        self._schema_type = schema_type
        self.files_read: dict[str, SchemaFile] = {}
        """Every file that the format has been handed, by path."""

    def beside(self, origin: SourceFile, relative_path: str) -> SourceFile | None:
        path = Path(os.path.normpath(Path(origin.path).parent / relative_path))
        candidates = [path]
        if path.name and FORMATS[self._schema_type].is_written_in_json:
            # A reference may name the published JSON file while the repository keeps it as YAML, or omit the suffix.
            candidates += [path.with_suffix(suffix) for suffix in JSON_SUFFIXES]
        for candidate in candidates:
            if self._tree.has(candidate):
                return self._read(candidate, self._schema_type)
        return None

    def below_root(self, origin: SourceFile, path: str) -> SourceFile | None:
        for tree in self._tree.trees_for_imports():
            if found := self._import_roots.find(tree, Path(origin.path), path, self._search_folders):
                return self._read(found, self._schema_type, tree)
        return None

    def with_suffix(self, suffixes: tuple[str, ...]) -> Iterator[SourceFile]:
        # The folders may overlap.
        paths = dict.fromkeys(path for folder in self._search_folders for path in self._tree.candidates_in(folder))
        for path in paths:
            if path.suffix.lower() in suffixes:
                try:
                    yield self._read(path, None)
                except FileError:
                    continue  # If this was the file sought, the schema fails for its missing reference.

    def distance(self, origin: SourceFile, other: SourceFile) -> int:
        steps = Path(os.path.relpath(Path(other.path).parent, Path(origin.path).parent)).parts
        if not steps:
            return 0
        # All subfolders are equally near, and each step up is farther than any of them.
        return 1 + steps.count("..")

    def _read(self, path: Path, schema_type: str | None, tree: Tree | None = None) -> SourceFile:
        file = (tree or self._tree).schema_file(path, schema_type)
        self.files_read[str(path)] = file
        return file.as_source_file()
