"""What commands need of a format to work on schema files.

The rules do no I/O. The caller reads the files and hands them over as `SourceFile`s, and a format asks for further
files through `Neighbours`.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from compatgate_rules.errors import CompatgateError
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json, Pointer


class SourceFile(NamedTuple):
    """A schema file, as a format sees it."""

    path: str
    """The path as messages print it, with `/` between its parts. It identifies the file."""
    text: str
    """The schema as a client would send it. That is JSON even if the file was saved as YAML."""
    document: Json
    """The parsed text, or None in a format that is not written in JSON."""


class SourceLocation(NamedTuple):
    """The place in a file where something is written."""

    file: SourceFile
    at: Pointer | int = ()
    """A pointer into the file's document or, in a format that is not written in JSON, an offset into its text."""


class AmbiguousReferenceError(CompatgateError):
    """A reference could mean two different files. The message starts with the path of the file that has it."""


class Neighbours(Protocol):
    """The files among which a schema's references are looked for."""

    def beside(self, origin: SourceFile, relative_path: str) -> SourceFile | None:
        """Read the file at a path from the folder of `origin`, if there is one."""

    def below_root(self, origin: SourceFile, path: str) -> SourceFile | None:
        """Read the file at a path from a root folder, such as a folder above `origin`, if there is one.

        Raise `AmbiguousReferenceError` if the path leads to different files from roots of which none comes first.
        """

    def with_suffix(self, suffixes: tuple[str, ...]) -> Iterable[SourceFile]:
        """Read every file with one of these suffixes in the folders that are searched, skipping broken files."""

    def distance(self, origin: SourceFile, other: SourceFile) -> int:
        """Rank how far `other` lies from `origin`. The same folder is nearest, then a subfolder, then a parent."""


class FieldLocator(Protocol):
    """A finder of the places where the parts of one schema are written."""

    def locate_field(self, path: str, root: str | None) -> SourceLocation:
        """Find a field by its dotted path. If the schema lacks it, find the nearest field above it.

        `root` names the top-level type at which the path starts, in a format whose schemas may have several.
        """

    def locate_property(self, name: str) -> SourceLocation:
        """Find a property of the whole schema, such as `x-semver`."""


class FileSupport(Protocol):
    """How one format's schemas are kept in files."""

    suffixes: tuple[str, ...]
    """The file suffixes that belong to this format alone."""
    telltale_texts: tuple[str, ...]
    """Texts that show that a JSON or YAML file was meant as such a schema, even though it does not parse."""

    def recognises(self, document: Json, suffix: str) -> bool:
        """Tell whether the content of a JSON or YAML file is a schema in this format, rather than other data."""

    def schema_name(self, file: SourceFile) -> str | None:
        """Return the name that `{name}` stands for in a subject pattern, if the schema has one."""

    def referenced_files(self, file: SourceFile, neighbours: Neighbours) -> dict[str, SourceFile]:
        """Find the files that a schema refers to, also indirectly, by reference name.

        A reference that no file answers is left out, so that parsing the schema reports it.
        """

    def reference_subjects(self, file: SourceFile) -> Mapping[str, str] | None:
        """List the references that Confluent's serializers send with the schema: each one's subject, by its name.

        Return None if they choose no subjects in this format. Even an indirect reference is then listed.
        """

    def as_descriptor(self, schema: Schema) -> str | None:
        """Compile a valid schema into what generated code holds and sends. Return None if that is the text itself."""

    def field_locator(self, file: SourceFile, referenced_files: Mapping[str, SourceFile]) -> FieldLocator:
        """Make a locator for a schema and the files that `referenced_files` found for it."""
