"""A file that is being edited, and what it takes over from the stored version: definitions and imports."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.formats.protobuf.editing.options import OptionStatements
from compatgate_rules.formats.protobuf.editing.splices import Snippet, Splices
from compatgate_rules.formats.protobuf.editing.words import range_of, statements_of, words_in
from compatgate_rules.formats.protobuf.reading.built_in import is_built_in
from compatgate_rules.formats.protobuf.reading.definitions import (
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
    TextRange,
    TypeDefinition,
)
from compatgate_rules.formats.protobuf.types import ProtobufFile
from compatgate_rules.text.wording import show


class ParsedText(NamedTuple):
    text: str
    root: ProtobufFile

    @property
    def file(self) -> FileDefinition:
        return self.root.linked.file


class WrittenFile:
    """The statements at the top of a file: its imports and options."""

    def __init__(self, text: str, file: FileDefinition, plan: EditPlan) -> None:
        self._plan = plan
        self.splices = Splices(text)
        self._file = file
        self._statements = list(statements_of(words_in(text)))
        self._new_imports: set[str] = set()
        self.options = OptionStatements(text, self._statements)

    def add_import(self, path: str) -> None:
        if all(imported.path != path for imported in self._file.imports):
            self._new_imports.add(path)
            self._plan.offer(Edit(kinds.ADD_IMPORT, "", detail=show(path)), is_needed=True)

    def result(self) -> str:
        for index, path in enumerate(sorted(self._new_imports)):  # Imports that are sorted stay so.
            snippet = Snippet(f'import "{path}";')
            if later := next((imported for imported in self._file.imports if imported.path > path), None):
                self.splices.insert_before(later.at, snippet)
            else:
                self._add_to_header(snippet, apart=not (self._file.imports or index))
        self.options.write(self.splices, lambda snippet: self._add_to_header(snippet, apart=True))
        return self.splices.result()

    def append(self, snippet: Snippet) -> None:
        if self._statements:
            self.splices.insert_after(range_of(self._statements[-1]), snippet, apart=True)
        else:
            self.splices.insert(0, f"{snippet}\n")

    def _add_to_header(self, snippet: Snippet, *, apart: bool) -> None:
        header = [words for words in self._statements if words[0].text in ("syntax", "edition", "package", "import")]
        if header:
            self.splices.insert_after(range_of(header[-1]), snippet, apart=apart)
        elif self._statements:
            self.splices.insert_before(range_of(self._statements[0]), snippet, apart=True)
        else:
            self.append(snippet)


class Adoption:
    """Gives the new file what a field or a definition of the stored version needs."""

    def __init__(self, new: ParsedText, old: ParsedText, file: WrittenFile) -> None:
        self._new = new
        self._old = old
        self._file = file
        self._present = {definition.local_name: definition for definition in new.file.types()}
        self._stored = {definition.local_name: definition for definition in old.file.types()}
        self._copied: set[tuple[TypeDefinition, TypeDefinition | None]] = set()

    def adopt_type_of(self, field: FieldDefinition, holder: TypeDefinition | None = None) -> None:
        """`holder` is the new file's message that gets the field. It may have another name than the stored one."""
        target = field.target
        if isinstance(target, MessageDefinition) and target.is_map_entry:
            for part in target.fields:
                self.adopt_type_of(part, holder)
        elif target and holder and self._is_nested_beside(target, field):
            if f"{holder.local_name}.{target.name}" not in self._present:
                self._copy(target, holder)
        elif target and self._stored.get(target.local_name) is target:
            self.adopt_definition(target)
        elif target:
            self._import(path for path, file in self._old.root.linked.imports.items() if target in file.types())

    def adopt_options_in(self, text: str) -> None:
        """Import the files that define the custom options in a copied text."""
        imports = self._old.root.linked.imports.items()
        self._import(path for path, file in imports if file.extensions and f"({file.package}." in text)

    def adopt_definition(self, definition: TypeDefinition) -> None:
        """Copy a message or an enum that the new file lacks, together with the one that it is nested in."""
        parent_name = definition.local_name.rpartition(".")[0]
        if definition.local_name in self._present or self._is_imported(definition):
            return
        if parent_name and parent_name not in self._present:
            self.adopt_definition(self._stored[parent_name])
        else:
            self._copy(definition, self._present.get(parent_name))

    def _is_nested_beside(self, target: TypeDefinition, field: FieldDefinition) -> bool:
        """Tell whether a field names a type of its own message by the short name, which then works in any message."""
        parent = self._stored.get(target.local_name.rpartition(".")[0])
        return field.type_name == target.name and isinstance(parent, MessageDefinition) and field in parent.fields

    def _copy(self, definition: TypeDefinition, parent: TypeDefinition | None) -> None:
        if (definition, parent) in self._copied:
            return
        self._copied.add((definition, parent))
        snippet = Splices(self._old.text).snippet(definition.at)
        if parent:
            self._file.splices.insert_last(parent.at, snippet)
        else:
            self._insert_top_level(definition, snippet)
        self.adopt_options_in(snippet.statement)
        for field in _fields_within(definition):
            self.adopt_type_of(field)

    def _insert_top_level(self, definition: TypeDefinition, snippet: Snippet) -> None:
        """Put it where it stood, because a record names its message by that position."""
        stored = sorted((*self._old.file.messages, *self._old.file.enums), key=lambda other: other.at)
        earlier = reversed(stored[: stored.index(definition)])
        places: Iterator[TextRange] = (self._present[other.name].at for other in earlier if other.name in self._present)
        if before := next(places, None):
            self._file.splices.insert_after(before, snippet, apart=True)
        elif self._present and definition in self._old.file.messages[:1]:
            self._file.splices.insert_before(min(other.at for other in self._present.values()), snippet, apart=True)
        else:
            self._file.append(snippet)

    def _is_imported(self, definition: TypeDefinition) -> bool:
        files = self._new.root.linked.imports.values()
        return any(other.full_name == definition.full_name for file in files for other in file.types())

    def _import(self, paths: Iterable[str]) -> None:
        """A repair adds no references, so it can import only a file that needs none."""
        for path in filter(is_built_in, paths):
            self._file.add_import(path)


def _fields_within(definition: TypeDefinition) -> Iterator[FieldDefinition]:
    if isinstance(definition, MessageDefinition):
        yield from definition.fields
        for nested in definition.messages:
            yield from _fields_within(nested)
