"""The search for a field's place that the formats written in JSON share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from compatgate_rules.formats.files import SourceFile, SourceLocation
from compatgate_rules.text.jsontext import Json, Pointer


class DocumentNode(NamedTuple):
    """A value in a file's document, with the way to it."""

    file: SourceFile
    pointer: Pointer
    value: Json

    @classmethod
    def root_of(cls, file: SourceFile) -> "DocumentNode":
        return cls(file, (), file.document)

    def child(self, key: str | int) -> "DocumentNode":
        return DocumentNode(self.file, (*self.pointer, key), self.value[key])

    def items(self) -> Iterator["DocumentNode"]:
        """Yield the items of a list."""
        return map(self.child, range(len(self.value)))

    def children(self, keys: tuple[str, ...]) -> Iterator["DocumentNode"]:
        """Yield every item of a list, or those members of an object that have one of these keys."""
        if isinstance(self.value, list):
            yield from self.items()
        elif isinstance(self.value, dict):
            yield from (self.child(key) for key in keys if key in self.value)


class WrittenField(NamedTuple):
    name: str
    definition: DocumentNode
    name_pointer: Pointer
    """Where the field's name is written, which is the place to show."""


class DocumentLocator(ABC):
    """A `FieldLocator` that follows a path through JSON documents. A format says how its schemas nest."""

    def __init__(self, file: SourceFile, referenced_files: Mapping[str, SourceFile]) -> None:
        self.file = file
        self.referenced_files = referenced_files

    @abstractmethod
    def fields_of(self, node: DocumentNode) -> Iterator[WrittenField]:
        """Yield the fields that a schema declares itself."""

    @abstractmethod
    def nested_schemas(self, node: DocumentNode) -> Iterator[DocumentNode]:
        """Yield the schemas that add no name to a path: items, branches of a union and the targets of references."""

    def locate_field(self, path: str, root: str | None) -> SourceLocation:
        node, location = DocumentNode.root_of(self.file), SourceLocation(self.file)
        while path and (field := self._first_field_of_path(node, path)):
            node, location = field.definition, SourceLocation(field.definition.file, field.name_pointer)
            path = path[len(field.name) + 1 :]
        return location

    def locate_property(self, name: str) -> SourceLocation:
        return SourceLocation(self.file, (name,))

    def _first_field_of_path(self, start: DocumentNode, path: str) -> WrittenField | None:
        """Search breadth first for the field that `path` starts with. A field's name may itself hold dots."""
        queue, visited = [start], {id(start.value)}
        for node in queue:
            for field in self.fields_of(node):
                if path == field.name or path.startswith(f"{field.name}."):
                    return field
            for nested in self.nested_schemas(node):
                if id(nested.value) not in visited:  # Schemas may be recursive.
                    visited.add(id(nested.value))
                    queue.append(nested)
        return None
