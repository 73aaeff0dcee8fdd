"""Finds the type that a name stands for, by protoc's rules of scope."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from compatgate_rules.formats.protobuf.reading.definitions import EnumDefinition, FileDefinition, MessageDefinition

NamedType: TypeAlias = MessageDefinition | EnumDefinition

ALL_FILES = -1
"""A set of files is an integer with a bit for each, so that a long chain of public imports stays cheap."""


class Symbol(NamedTuple):
    definition: NamedType
    file: FileDefinition


@dataclass(slots=True, eq=False)
class NameScope:
    """A package or a type. Several files may add to one package, and faulty ones may define one type."""

    name: str = ""
    outer: "NameScope | None" = None
    inner: dict[str, "NameScope"] = field(default_factory=dict)
    files: int = 0
    """The files that define this name, as a package or as a type."""
    type_files: int = 0
    symbols: dict[int, Symbol] = field(default_factory=dict)
    """Each file's type of this name, by the position of the file's bit."""

    def enter(self, name: str) -> "NameScope":
        if name not in self.inner:
            self.inner[name] = NameScope(name, self)
        return self.inner[name]

    def outwards(self) -> Iterator["NameScope"]:
        scope: NameScope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def symbol(self, visible: int) -> Symbol | None:
        """Return the type of this name. A file is added after its imports, so its own definition wins."""
        return self.symbols.get((self.type_files & visible).bit_length() - 1)

    def descend(self, parts: list[str], visible: int) -> Symbol | None:
        scope = self
        for part in parts:
            if part not in scope.inner:
                return None
            scope = scope.inner[part]
        return scope.symbol(visible)


class SymbolTable:
    def __init__(self) -> None:
        self.root = NameScope()
        self.bits: dict[FileDefinition, int] = {}
        self._packages: dict[FileDefinition, NameScope] = {}

    def add(self, file: FileDefinition) -> None:
        position = len(self.bits)
        self.bits[file] = bit = 1 << position
        package = self.root
        for part in file.package.split(".") if file.package else ():
            package = package.enter(part)
            package.files |= bit
        self._packages[file] = package
        queue: list[tuple[NameScope, FileDefinition | MessageDefinition]] = [(package, file)]
        for outer, holder in queue:
            definitions: list[NamedType] = [*holder.messages, *holder.enums]
            for definition in definitions:
                scope = outer.enter(definition.name)
                scope.files |= bit
                scope.type_files |= bit
                scope.symbols.setdefault(position, Symbol(definition, file))
                if isinstance(definition, MessageDefinition):
                    queue.append((scope, definition))

    def package_of(self, file: FileDefinition) -> NameScope:
        return self._packages[file]

    def find(self, name: str, scope: NameScope, visible: int) -> Symbol | None:
        """Look a name up. The innermost scope that has the first part of a dotted name must have all of it."""
        first, *rest = name.split(".")
        if not first:
            return self.root.descend(rest, visible)
        for outer in scope.outwards():
            found = outer.inner.get(first)
            if found and (found.files if rest else found.type_files) & visible:
                return found.descend(rest, visible)
        return None

    def find_anywhere(self, name: str, scope: NameScope, visible: int) -> Symbol | None:
        """Look the whole name up in each scope, as the author of a name that `find` misses will have meant it."""
        parts = name.split(".")
        if not parts[0]:
            return self.root.descend(parts[1:], visible)
        return next(filter(None, (outer.descend(parts, visible) for outer in scope.outwards())), None)
