"""Finds where the parts of a Protobuf schema are written, in its own file or in one that it imports."""

from collections.abc import Mapping
from functools import cached_property

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.files import SourceFile, SourceLocation
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.reading.definitions import Definition, LinkedSchema, MessageDefinition
from compatgate_rules.formats.protobuf.reading.loader import load
from compatgate_rules.formats.protobuf.roots import defining_file, find_roots
from compatgate_rules.schema import Limits, Schema


class ProtobufLocator:
    def __init__(self, file: SourceFile, referenced_files: Mapping[str, SourceFile]) -> None:
        self._file = file
        self._referenced_files = referenced_files

    def locate_field(self, path: str) -> SourceLocation:
        location = SourceLocation(self._file, 0)
        if self._linked is None:
            return location
        roots, unused = find_roots(defining_file(self._linked), self._linked)
        messages = [message for message in (*roots, *unused) if isinstance(message, MessageDefinition)]
        for name in path.split("."):
            field = next((field for message in messages for field in message.fields if field.name == name), None)
            if field is None or field not in self._files:
                break
            location = SourceLocation(self._files[field], field.at.start)
            messages = [field.target] if isinstance(field.target, MessageDefinition) else []
        return location

    def locate_property(self, name: str) -> SourceLocation:
        return SourceLocation(self._file, max(self._file.text.find(f'"{name}'), 0))

    @cached_property
    def _linked(self) -> LinkedSchema | None:
        references = {name: file.text for name, file in self._referenced_files.items()}
        try:
            return load(Schema(self._file.text, "PROTOBUF", references=references), ParseOptions(False, (), Limits()))
        except SchemaError:
            return None

    @cached_property
    def _files(self) -> dict[Definition, SourceFile]:
        """The file in which each field is written. The built-in files have no place to show."""
        assert self._linked is not None
        sources = {self._linked.file: self._file}
        for path, imported in self._linked.imports.items():
            if path in self._referenced_files:
                sources[imported] = self._referenced_files[path]
        return {
            field: source
            for file, source in sources.items()
            for message in file.types()
            if isinstance(message, MessageDefinition)
            for field in message.fields
        }
