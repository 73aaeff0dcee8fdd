"""Reads and validates the schema files of one run of `check`, from the disk or from a git revision."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.import_roots import ImportRoots
from compatgate_proxy.schema_files.siblings import ResolvedSchema, resolve
from compatgate_proxy.schema_files.text import SchemaFile
from compatgate_proxy.schema_files.trees import Tree
from compatgate_rules import SchemaError
from compatgate_rules.check_input import SchemaCache
from compatgate_rules.formats import is_supported
from compatgate_rules.schema import DEFAULT_TYPE


class SchemaReader:
    """A reader that treats every tree alike, so that a file and its earlier versions can be compared."""

    def __init__(self, schema_type: str | None, search_folders: Sequence[Path], import_roots: ImportRoots) -> None:
        """References are looked for in and below `search_folders`."""
        self._schema_type = schema_type
        self._search_folders = search_folders
        self._import_roots = import_roots
        self._resolved: dict[tuple[Tree, Path], ResolvedSchema] = {}
        self.schema_cache = SchemaCache()

    def read_alone(self, tree: Tree, path: Path) -> SchemaFile:
        """Read a schema without looking for the files that it refers to."""
        return tree.schema_file(path, self._schema_type)

    def read(self, tree: Tree, path: Path) -> ResolvedSchema:
        """Read a schema with the files that it refers to."""
        if (tree, path) not in self._resolved:
            resolved = resolve(tree, path, self._schema_type, self._search_folders, self._import_roots)
            self._resolved[tree, path] = resolved
        return self._resolved[tree, path]

    def validate(self, resolved: ResolvedSchema) -> None:
        """Raise `SchemaError` if the schema cannot be read even as leniently as a stored version is."""
        schema = replace(resolved.schema, type=resolved.schema_type or DEFAULT_TYPE)
        if is_supported(schema.type) and not resolved.file.references:
            self.schema_cache.of(schema, (), strict=False)

    def is_valid(self, tree: Tree, path: Path) -> bool:
        try:
            self.validate(self.read(tree, path))
        except (FileError, SchemaError):
            return False
        return True
