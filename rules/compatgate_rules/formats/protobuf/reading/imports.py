"""Gathers the files that a schema needs from its references and the built-in files, and links them."""

import re
from collections.abc import Callable, Container, Mapping
from functools import cache, partial
from threading import RLock

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.reading.built_in import built_in_path_of, built_in_texts, is_built_in
from compatgate_rules.formats.protobuf.reading.definitions import (
    SCALAR_TYPES,
    EnumDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
    TextRange,
)
from compatgate_rules.formats.protobuf.reading.faults import FileFaults
from compatgate_rules.formats.protobuf.reading.linking import FileLinker, linked_schema, name_types
from compatgate_rules.formats.protobuf.reading.options_codec import resolve_options
from compatgate_rules.formats.protobuf.reading.shared_references import (
    ImportSource,
    Sources,
    find_reference,
    keep_reference,
)
from compatgate_rules.formats.protobuf.reading.source import read_file
from compatgate_rules.formats.protobuf.reading.symbols import ALL_FILES, NamedType, NameScope, Symbol, SymbolTable
from compatgate_rules.schema import Limits
from compatgate_rules.text.wording import counted, listing, show, suggestion

_MOST_SHARED_SOURCES = 100
"""Each file in a chain of imports lists all that come after it, so a long chain is not shared."""

_SHARING = RLock()
"""Two threads that both linked a built-in file could each leave its types in other built-in files."""


class FileSet:
    """A reference is read only if a file imports it, or if it may define a type that is otherwise missing."""

    def __init__(self, references: Mapping[str, str], options: ParseOptions) -> None:
        self._symbols = SymbolTable()
        self._by_path: dict[str, FileDefinition] = {}
        self._references = references
        self._options = options
        self._unlinked: dict[FileDefinition, FileFaults] = {}
        self._needs: dict[FileDefinition, list[FileDefinition]] = {}
        self._visible: dict[FileDefinition, int] = {}
        self._exports: dict[FileDefinition, int] = {}
        self._resolved: dict[tuple[FileDefinition, NameScope, str], NamedType] = {}
        self._adopted: set[FileDefinition] = set()
        self._lacking_imports: set[FileDefinition] = set()
        self._replaces_built_in = any(map(is_built_in, references))

    def link(self, file: FileDefinition, faults: FileFaults) -> LinkedSchema:
        """Link a file and all that it needs."""
        self._register(file, faults)
        self._include(file)
        return linked_schema(_in_dependency_order(file, self._needs.__getitem__, ()))

    def share_references(self, linked: LinkedSchema) -> list[FileDefinition]:
        """Finish the references that do not depend on this schema, and keep them for others. Return the rest."""
        max_depth = self._options.limits.max_depth
        known: dict[str, Sources] = {}
        unshared = []
        for path, file in linked.imports.items():
            if sources := self._sources_of(file, known):
                known[path] = sources
            if path not in self._references or file in self._adopted:
                continue
            if sources:
                files = [source.file for source in sources.values() if source.file]
                resolve_options(linked_schema(files), [file], max_depth)
                keep_reference(path, self._references[path], max_depth, sources)
            else:
                unshared.append(file)
        return unshared

    def _sources_of(self, file: FileDefinition, known: dict[str, Sources]) -> Sources | None:
        """List all that decides how a file is read. Return None if other files may have a part in that."""
        has_undecided_enum = any(isinstance(named, EnumDefinition) and named.may_be_open for named in file.types())
        if has_undecided_enum or file in self._lacking_imports:
            return None
        sources: Sources = {}
        for path in dict.fromkeys(imported.path for imported in file.imports):
            sources |= known.get(path, {}) if path in self._by_path else {path: ImportSource(None, None)}
            if path not in sources or len(sources) >= _MOST_SHARED_SOURCES:
                return None
        return sources | {file.name: ImportSource(self._references.get(file.name), file)}

    def _count_fields(self, file: FileDefinition) -> None:
        messages = [definition for definition in file.types() if isinstance(definition, MessageDefinition)]
        in_messages = sum(len(message.fields) + len(message.extensions) for message in messages)
        self._options.count(len(file.extensions) + in_messages)

    def _register(self, file: FileDefinition, faults: FileFaults) -> None:
        self._count_fields(file)
        name_types(file, faults)
        self._unlinked[file] = faults

    def _include(self, start: FileDefinition) -> None:
        files = _in_dependency_order(start, self._read_imports, self._symbols.bits)
        for file in files:
            self._symbols.add(file)
            self._exports[file] = self._visible_through(file, ("public",))
        for file in files:
            if faults := self._unlinked.pop(file, None):
                self._visible[file] = self._visible_through(file, ("", "public", "weak"))
                resolve = partial(self._resolve, file, faults)
                FileLinker(file, faults, resolve).link(self._symbols.package_of(file))

    def _visible_through(self, file: FileDefinition, modifiers: tuple[str, ...]) -> int:
        visible = self._symbols.bits[file]
        for path, modifier, _ in file.imports:
            if modifier in modifiers and path in self._by_path:
                visible |= self._exports.get(self._by_path[path], 0)
        return visible

    def _read_imports(self, file: FileDefinition) -> list[FileDefinition]:
        self._needs[file] = [found for imported in file.imports if (found := self._read(imported.path))]
        return self._needs[file]

    def _read(self, path: str) -> FileDefinition | None:
        if path in self._by_path:
            return self._by_path[path]
        if path in self._references:
            if sources := find_reference(path, self._options.limits.max_depth, self._references, self._by_path):
                self._adopt(sources)
                return self._by_path[path]
            file = self._read_text(path, self._references[path])
        elif is_built_in(path):
            with _SHARING:
                file = shared_built_in(path)
            if file.imports and self._replaces_built_in:  # The shared one is linked to the files that are replaced.
                file = self._read_text(path, built_in_texts()[path])
        else:
            return None
        self._by_path[path] = file
        return file

    def _adopt(self, sources: Sources) -> None:
        for path, (reference_text, file) in sources.items():
            if file and path not in self._by_path:
                self._by_path[path] = file
                self._adopted.add(file)
                if reference_text is not None:
                    self._count_fields(file)

    def _read_text(self, path: str, text: str) -> FileDefinition:
        faults = FileFaults(text, self._options, path)
        try:
            file = read_file(text, self._options.limits.max_depth)
        except SchemaError as error:
            raise faults.attributed(error) from None
        file.name = path
        self._register(file, faults)
        return file

    def _resolve(
        self, file: FileDefinition, faults: FileFaults, name: str, scope: NameScope, at: TextRange
    ) -> NamedType:
        if target := self._resolved.get((file, scope, name)):
            return target
        visible = self._visible[file]
        symbol = self._symbols.find(name, scope, visible)
        if symbol is None:
            symbol = self._unimported_built_in(name) or self._misnamed(name, scope, visible, faults, at)
            if symbol is None and faults.is_own_file and self._include_unimported(name):
                symbol = self._misnamed(name, scope, visible, faults, at)
            if symbol is None:
                raise faults.error(f"the type {show(name)} is not defined{self._cause(file, name)}", at)
            self._needs[file].append(symbol.file)
            self._lacking_imports.add(file)
        self._resolved[file, scope, name] = symbol.definition
        return symbol.definition

    def _unimported_built_in(self, name: str) -> Symbol | None:
        """Find a built-in type, which Confluent's registry lets a schema use without importing it."""
        full_name = name.removeprefix(".")
        path = built_in_path_of(full_name)
        file = self._read(path) if path else None
        if file is None:
            return None
        self._include(file)
        return self._symbols.root.descend(full_name.split("."), self._exports[file])

    def _include_unimported(self, name: str) -> bool:
        """Read the other references that may define a type. Confluent's registry drops a descriptor's weak imports."""
        definition = re.compile(rf"\b(?:message|enum)\s++{re.escape(name.rpartition('.')[2][:200])}\b")
        paths = [
            path for path, text in self._references.items() if path not in self._by_path and definition.search(text)
        ]
        for file in filter(None, map(self._read, paths)):
            self._include(file)
        return bool(paths)

    def _misnamed(self, name: str, scope: NameScope, visible: int, faults: FileFaults, at: TextRange) -> Symbol | None:
        """Find a type that protoc would not find, for the sake of stored versions."""
        if symbol := self._symbols.find_anywhere(name, scope, visible):
            full_name = show(f".{symbol.definition.full_name}")
            faults.refuse(f"the first part of {show(name)} also names an inner scope, so write {full_name}", at)
        elif symbol := self._symbols.find_anywhere(name, scope, ALL_FILES):
            home = show(symbol.file.name)
            faults.refuse(f"the type {show(name)} is defined in {home}, which needs a plain import of its own", at)
        return symbol

    def _cause(self, file: FileDefinition, name: str) -> str:
        """Say why a type may be missing."""
        public = [imported for other in self._needs for imported in other.imports if imported.modifier == "public"]
        paths = dict.fromkeys(imported.path for imported in (*file.imports, *public))
        if missing := [show(path) for path in paths if path not in self._by_path]:
            noun = counted(len(missing), "import", "imports")
            return f", and no reference supplies the {noun} {listing(missing, ', ')}"
        names = (named.full_name if "." in name else named.name for other in self._needs for named in other.types())
        hint = suggestion(name, [*SCALAR_TYPES, *names]) if len(name) < 100 else ""
        return f" ({hint.removeprefix('; ')})" if hint else ""


@cache
def shared_built_in(path: str) -> FileDefinition:
    options = ParseOptions(False, (), Limits())
    text = built_in_texts()[path]
    file = read_file(text, options.limits.max_depth)
    file.name = path
    FileSet({}, options).link(file, FileFaults(text, options, path))
    return file


def _in_dependency_order(
    start: FileDefinition, needs: Callable[[FileDefinition], list[FileDefinition]], done: Container[FileDefinition]
) -> list[FileDefinition]:
    """List the files that `start` leads to and that are not `done`. It does not recurse, since chains can be long."""
    if start in done:
        return []
    ordered, seen = [], {start}
    stack = [(start, iter(needs(start)))]
    while stack:
        file, remaining = stack[-1]
        needed = next((other for other in remaining if other not in seen and other not in done), None)
        if needed is None:
            ordered.append(file)
            stack.pop()
        else:
            seen.add(needed)
            stack.append((needed, iter(needs(needed))))
    return ordered
