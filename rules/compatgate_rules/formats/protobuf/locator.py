"""Finds where the parts of a Protobuf schema are written, in its own file or in one that it imports."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.files import SourceFile, SourceLocation
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.reading.definitions import (
    Definition,
    FieldDefinition,
    LinkedSchema,
    MessageDefinition,
    TypeDefinition,
)
from compatgate_rules.formats.protobuf.reading.loader import load
from compatgate_rules.formats.protobuf.roots import defining_file, find_roots
from compatgate_rules.schema import Limits, Schema


class ProtobufLocator:
    def __init__(self, file: SourceFile, referenced_files: Mapping[str, SourceFile]) -> None:
        self._file = file
        self._referenced_files = referenced_files

    def locate_field(self, path: str, root: str | None) -> SourceLocation:
        """A removed field is shown at the message that held it. Without a `root`, the path decides."""
        if self._linked is None:
            return SourceLocation(self._file, 0)
        file, names = defining_file(self._linked), path.split(".") if path else []
        starts: list[TypeDefinition] = [definition for definition in file.types() if definition.local_name == root]
        if not starts and names:
            roots, unused = find_roots(file, self._linked)
            starts = [*roots, *unused]
        route = max((self._route(start, names) for start in starts), key=len, default=[])
        written = next((definition for definition in reversed(route) if definition in self._files), None)
        return self._location_of(written) if written else SourceLocation(self._file, 0)

    def locate_property(self, name: str) -> SourceLocation:
        param = re.search(rf"""key\s*:\s*(["']{re.escape(name)}[.'"])""", self._file.text)
        return SourceLocation(self._file, param.start(1) if param else 0)

    def _route(self, start: TypeDefinition, names: Sequence[str]) -> list[Definition]:
        """List the messages and fields along a path, as far as the schema has them."""
        route: list[Definition] = [start]
        for index, name in enumerate(names):
            field = next((field for field in self._fields_of(route[-1]) if field.name == name), None)
            if field is None:
                break
            route.append(field)
            target = field.target
            if isinstance(target, MessageDefinition) and target.is_map_entry:
                target = next((part.target for part in target.fields if part.name == "value"), None)
            if target and index + 1 < len(names):
                route.append(target)
        return route

    def _fields_of(self, definition: Definition) -> Sequence[FieldDefinition]:
        if self._linked is None or not isinstance(definition, MessageDefinition):
            return ()
        return (*definition.fields, *self._linked.extensions.get(definition, ()))

    def _location_of(self, definition: Definition) -> SourceLocation:
        """Point at the definition's name, which an editor then underlines."""
        file = self._files[definition]
        name = re.compile(rf"\b{re.escape(definition.name)}\s*[={{]").search(file.text, *definition.at)
        return SourceLocation(file, name.start() if name else definition.at.start)

    @cached_property
    def _linked(self) -> LinkedSchema | None:
        references = {name: file.text for name, file in self._referenced_files.items()}
        try:
            return load(Schema(self._file.text, "PROTOBUF", references=references), ParseOptions(False, (), Limits()))
        except SchemaError:
            return None

    @cached_property
    def _files(self) -> dict[Definition, SourceFile]:
        """The file in which each definition is written. The built-in files have no place to show."""
        assert self._linked is not None
        sources = {self._linked.file: self._file}
        for path, imported in self._linked.imports.items():
            if path in self._referenced_files:
                sources[imported] = self._referenced_files[path]
        return {definition: source for file, source in sources.items() for definition in file.definitions()}
