"""Finds the file, line and column at which a schema's field is written."""

import re
from pathlib import PurePath
from typing import NamedTuple

from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.schema_files.text import SchemaFile, is_yaml
from compatgate_rules import SchemaError
from compatgate_rules.formats import FORMATS
from compatgate_rules.formats.files import FieldLocator, SourceFile, SourceLocation
from compatgate_rules.formats.yaml_schemas import load_yaml_schema
from compatgate_rules.text import json_positions
from compatgate_rules.text.jsontext import Pointer, nearest_position
from compatgate_rules.text.yamltext import YamlPosition

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_NAME = re.compile(rf"{_STRING}(?:\s*:\s*{_STRING})?|[\w$.-]+|.")


class FilePosition(NamedTuple):
    path: PurePath
    line: int = 1
    column: int = 1
    line_text: str = ""

    @property
    def end_column(self) -> int:
        """The column after the name that starts here. A key counts together with a string that is its value."""
        name = _NAME.match(self.line_text, self.column - 1)
        return name.end() + 1 if name else self.column

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class SchemaPositions:
    """The positions of one schema's parts, which may lie in the files that it refers to."""

    def __init__(self, resolved: ResolvedSchema) -> None:
        self._files_by_path = {str(file.path): file for file in (*resolved.siblings.values(), resolved.file)}
        self._siblings = resolved.siblings
        self._whole_schema = SourceLocation(resolved.file.as_source_file())
        self._locator = _locator_for(resolved)
        self._offsets_by_path: dict[PurePath, dict[Pointer, int]] = {}

    def of_field(self, path: str, root: str | None = None) -> FilePosition:
        """Find a field. For one that was removed, find the nearest field above it that is left."""
        return self._position_of(self._locator.locate_field(path, root) if self._locator else self._whole_schema)

    def of_property(self, name: str) -> FilePosition:
        """Find a property of the whole schema, such as `x-semver`."""
        return self._position_of(self._locator.locate_property(name) if self._locator else self._whole_schema)

    def of_error(self, error: SchemaError) -> FilePosition:
        """Find the place that makes the schema invalid, which may be in a file that it refers to."""
        reference, line = error.line_in_reference or ("", 0)
        if reference in self._siblings:
            return self._of_line(self._siblings[reference].as_source_file(), line)
        return self._of_line(self._whole_schema.file, error.line) if error.line else self.of_field(error.path)

    def _of_line(self, file: SourceFile, line: int) -> FilePosition:
        """Find a line of a schema's text, where the file holds that text as it is."""
        lines = file.text.split("\n")
        indent = len(lines[line - 1]) - len(lines[line - 1].lstrip())
        offset = sum(len(earlier) + 1 for earlier in lines[: line - 1]) + indent
        return self._position_of(SourceLocation(file, offset))

    def _position_of(self, location: SourceLocation) -> FilePosition:
        file = self._files_by_path[location.file.path]
        if isinstance(location.at, int):
            # An offset into the schema says nothing about a wrapper that holds the schema as one string.
            offset = location.at if file.source == file.schema.text else 0
        else:
            offset = self._offset_of(location.at, file)
        line_start = file.source.rfind("\n", 0, offset) + 1
        line_text = file.source[line_start:].partition("\n")[0]
        return FilePosition(file.path, file.source.count("\n", 0, offset) + 1, offset - line_start + 1, line_text)

    def _offset_of(self, pointer: Pointer, file: SchemaFile) -> int:
        if file.path not in self._offsets_by_path:
            self._offsets_by_path[file.path] = _offsets_in(file)
        offsets = self._offsets_by_path[file.path]
        is_wrapper = ("schema",) in offsets and ("type",) not in offsets
        # In a registry's wrapper, the schema is one string or lies one level down.
        return nearest_position(offsets, ("schema", *pointer) if is_wrapper else pointer, default=0)


def _locator_for(resolved: ResolvedSchema) -> FieldLocator | None:
    if resolved.schema_type is None or resolved.schema_type not in FORMATS:
        return None
    siblings = {name: file.as_source_file() for name, file in resolved.siblings.items()}
    return FORMATS[resolved.schema_type].files.field_locator(resolved.file.as_source_file(), siblings)


def _offsets_in(file: SchemaFile) -> dict[Pointer, int]:
    """Map the document, each key and each item of a list to the offset at which it starts in the saved text."""
    if file.document is None:
        return {}
    return _yaml_offsets(file.source) if is_yaml(file.path) else json_positions.offsets_in(file.source)


def _yaml_offsets(source: str) -> dict[Pointer, int]:
    positions: dict[Pointer, YamlPosition] = {}
    load_yaml_schema(source, positions.__setitem__)
    return {pointer: position.offset for pointer, position in positions.items()}
