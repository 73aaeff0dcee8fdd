"""What a schema format provides. Code outside this package reaches a format only through these protocols."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from compatgate_rules.catalog import Rule
from compatgate_rules.compare.compatibility import CompatibilityChecker
from compatgate_rules.compare.graph import TypePair
from compatgate_rules.compare.locate import LocatedDifference
from compatgate_rules.formats.editing.plan import SchemaEditor
from compatgate_rules.formats.files import FileSupport
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.tags import TagEdit
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json
from compatgate_rules.verdict import Example

if TYPE_CHECKING:
    from compatgate_rules.formats.decoding import RecordDecoder


class LintWarning(NamedTuple):
    """Something in a schema that is legal, but that its author almost surely did not mean."""

    rule: Rule
    path: str
    message: str
    """One whole sentence."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ParsedSchema:
    """A schema in the logical model."""

    root: Type
    properties: Mapping[str, Json]
    """The schema's top-level properties, among which a version may be declared."""
    can_declare: bool
    """Whether the producer has a place to declare a version. A schema that Kafka Connect generates has none."""
    lint_warnings: tuple[LintWarning, ...] = ()
    generated_by_connect: bool = False
    """Whether a Kafka Connect converter wrote the schema, so that nobody can edit it."""


class Normalized(NamedTuple):
    """A schema as a registry stores it with `normalize`, apart from its spelling."""

    text: str
    """The text that was given, if normalizing changes nothing but the spelling."""
    warnings: tuple[LintWarning, ...] = ()
    """The changes that its author should know of."""


class CompareOptions(NamedTuple):
    """The settings of the policy that affect a comparison."""

    version_property: str
    declared_objects: bool
    """Whether a writer is taken to send only the properties that it declares (`open_objects: declared`)."""


class RegistryText(NamedTuple):
    """A schema's text as the embedded registry keeps it."""

    text: str
    """What the registry stores and returns."""
    identity: str
    """Equal for the texts that get the same id. A hash of it is stored, so a change needs a migration."""
    comments: tuple[str, ...] = ()
    """Its comments, if some clients send the schema without them. They tell two texts apart only if both have some."""
    is_compiled: bool = False
    """Whether the client sent a compiled form, and so may be unable to read `text`."""


class FormatFix(NamedTuple):
    """What a finding advises in the place of its rule's `fix` and `forward_fix`."""

    fix: str
    forward_fix: str | None = None
    """Without it, the rule's `forward_fix` stands. If the rule has none either, `fix` serves both directions."""


class Comparer(Protocol):
    """Compares the schemas of one format. It serves one verdict, and may remember what it has worked out."""

    def find_changes(self, old: Type, new: Type) -> TypePair:
        """List what changed, usually with `compare.changes.ChangeFinder`."""

    def compatibility_checker(self, *, reader_is_new: bool) -> CompatibilityChecker:
        """Make a checker for one direction. It is used for every stored version."""

    def find_example(self, reader: Type, writer: Type, conflict: LocatedDifference) -> Example | None:
        """Make a record that shows the conflict, and check it by execution. Return None if none can be made."""


class Format(Protocol):
    """Everything that differs from one schema format to another."""

    name: str
    """The registry's `schemaType`."""
    title: str
    """The name that messages use."""
    is_written_in_json: bool
    has_open_objects: bool
    """Whether an object may hold properties that it does not declare. Registries refuse most changes to these."""
    aliases_carry_values: bool
    """Whether a reader finds the stored values of a renamed field through its alias."""
    was_unsupported: bool
    """Whether an earlier release passed this format unjudged, so that an upgrade must not surprise its users.

    A policy that stopped it with `actions.unsupported` still does, and `declare: major` asks a subject for
    declarations only after its first. Its files leave a subject to a namesake in another format, and what that release
    stored about it has no fingerprint of the model.
    """
    silent_rules: frozenset[str]
    """The ids of the conflicts that give readers wrong values without an error in this format, but not in all."""
    fixes: Mapping[str, FormatFix]
    """Advice in the format's own keywords, by rule id. Where it has none, the catalogue's advice stands."""
    files: FileSupport

    @property
    def editor(self) -> SchemaEditor | None:
        """Without an editor, no schema of this format is repaired."""

    def recognises(self, text: str) -> bool:
        """Tell whether a text could be a schema of this format, where nothing states its type."""

    def parse(self, schema: Schema, options: ParseOptions) -> ParsedSchema:
        """Read the schema into the logical model, or raise `SchemaError`."""

    def comparer(self, options: CompareOptions) -> Comparer: ...

    def sample_records(self, root: Type) -> dict[str, Json]:
        """Make valid records, by name, for a consumer to test with."""

    def record_decoder(self, schema: Schema, root: Type) -> "RecordDecoder":
        """Prepare to check the records of a schema that was parsed to `root`, or raise `SchemaError`."""

    def how_to_declare(self, key: str, version: str) -> str:
        """Say in one sentence what to write in a schema in order to declare its version under this key."""

    def canonical_text(self, schema: Schema) -> str:
        """Write one text for all the ways in which clients and registries spell the schema and its references.

        Its hash is the stored fingerprint, so the result must never change. Raise `SchemaError` if it cannot be read.
        """

    def without_client_hints(self, text: str) -> str:
        """Drop what a client adds to a schema for its own code generator. An approval holds with and without it."""

    def lasting_text(self, text: str) -> str:
        """Drop what a registry may lose as it stores a schema, or raise `SchemaError` if the text cannot be read.

        The gate recognises by the rest which stored version a registration may have made.
        """

    def normalize(self, schema: Schema) -> Normalized:
        """Work out what Confluent's registry stores with `normalize`. Raise `SchemaError` if that would fail."""

    def registry_key(self, schema: Schema) -> Hashable:
        """Return a key that is equal where a registry surely takes two schemas for one, as far as their texts go."""

    def registry_text(self, text: str) -> RegistryText:
        """Prepare a text for the embedded registry, or raise `SchemaError` if a registry could not read it."""

    def lookup_text(self, schema: Schema) -> str:
        """Write one text for all the spellings by which Confluent's registry finds the schema.

        The embedded registry stores its hash, so a change needs a migration.
        """

    def in_format(self, schema: Schema, requested: str) -> str:
        """Write a stored schema as a request's `format` parameter asks, or raise `SchemaError`.

        Return its text for a value that the format does not know.
        """

    def with_tag_edits(self, text: str, edits: Sequence[TagEdit]) -> str:
        """Add and remove inline tags as a registry does on request."""

    def with_tags_of(self, text: str, previous_text: str) -> str:
        """Copy a previous version's inline tags into a text. Raise `SchemaError` if a tagged part is gone."""
