"""Everything that a verdict depends on. The same input always gets the same verdict."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from cachetools import LRUCache

from compatgate_rules.data_contract import DataContract, data_contract_after
from compatgate_rules.errors import LimitError, SchemaError
from compatgate_rules.evidence import NO_EVIDENCE, Deprecation, Evidence
from compatgate_rules.fingerprint import recognised_fingerprints
from compatgate_rules.formats import FORMATS, is_supported, normalized, parse
from compatgate_rules.formats.base import ParsedSchema
from compatgate_rules.formats.inherited_faults import parse_successor
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.tags import TagEdit
from compatgate_rules.levels import Level
from compatgate_rules.model.types import Type
from compatgate_rules.policy import Settings
from compatgate_rules.schema import Limits, Schema

_DEFAULT_LIMITS = Limits()
_OVERHEAD_PER_SCHEMA = 500


class StoredVersion(NamedTuple):
    """A live version of a subject."""

    schema: Schema
    number: int
    """The registry's version number."""
    semver: str | None = None
    """The semantic version, once the gate has given it one."""
    deprecations: tuple[Deprecation, ...] = ()
    """The deprecations that are in force in this version. They are worked out together with `semver`."""
    is_settled: bool = False
    """Whether it is too late to give it a semantic version if it has none, because a later version has one."""


class OtherReading(NamedTuple):
    """The new schema's references as some clients resolve them, where they lead to two versions of one name."""

    used_by_registry: str
    used_instead: str
    """These two describe the references for a message."""
    references: Mapping[str, str]


class RegistryEdits(NamedTuple):
    """What the registry does to the tags and the data rules of a new schema, as it stores it."""

    defaults: DataContract = DataContract()
    overrides: DataContract = DataContract()
    """These two come from its configuration, and the next two from the request."""
    tag_edits: Sequence[TagEdit] = ()
    propagates_tags: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckInput:
    """A new schema, with all that is known of its subject."""

    subject: str
    schema: Schema
    history: Sequence[StoredVersion]
    """The live versions, oldest first."""
    settings: Settings
    level: Level
    """The registry's own compatibility level for the subject."""
    normalizes: bool = False
    """Whether the registry will normalize the new schema, because the client or its configuration says so."""
    registry_edits: RegistryEdits = RegistryEdits()  # noqa: RUF009 (immutable)
    other_readings: Sequence[OtherReading] = ()
    highest: str | None = None
    """The highest semantic version ever issued, even if that version has since been deleted."""
    baseline: int = 0
    """The registry's number of the latest incompatible version that was approved, or that `mode: alert` admitted."""
    version: str | None = None
    """The schema's semantic version, if it is stored already."""
    evidence: Evidence = NO_EVIDENCE

    @property
    def schema_to_store(self) -> Schema:
        schema = self.schema_with_tags
        return normalized(schema) if self.normalizes else schema

    @property
    def schema_with_tags(self) -> Schema:
        """The schema with the inline tags that the registry gives it. Edits that it would refuse are left out."""
        schema, edits = self.schema, self.registry_edits
        if not is_supported(schema.type):
            return schema
        schema_format, text = FORMATS[schema.type], schema.text
        with suppress(SchemaError):
            if edits.tag_edits:
                text = schema_format.with_tag_edits(text, edits.tag_edits)
            if edits.propagates_tags and self.history:
                text = schema_format.with_tags_of(text, self.history[-1].schema.text)
        return replace(schema, text=text)

    @property
    def data_contract(self) -> DataContract:
        """The tags and rules that the registry will store beside the schema."""
        own = data_contract_after([*(version.schema for version in self.history), self.schema])
        return self.registry_edits.defaults.overridden_by(own).overridden_by(self.registry_edits.overrides)

    @property
    def effective_level(self) -> Level:
        """The level that is checked: the registry's own, and the policy's floor under it."""
        return self.level.union(self.settings.floor)

    @property
    def earlier_versions(self) -> list[StoredVersion]:
        """The versions before the latest that a transitive check covers, oldest first."""
        baseline = max(self.baseline, self.settings.baseline)
        return [version for version in self.history[:-1] if version.number >= baseline]


class SchemaCache:
    """Parses schemas and keeps the most recent ones, up to a total number of characters of their text."""

    def __init__(self, limits: Limits = _DEFAULT_LIMITS, characters: int = 8_000_000) -> None:
        self._limits = limits
        self._entries: LRUCache[Hashable, tuple[ParsedSchema, int]] = LRUCache(characters, lambda entry: entry[1])

    def empty_copy(self) -> "SchemaCache":
        return SchemaCache(self._limits, int(self._entries.maxsize))

    def of(self, schema: Schema, meanings: tuple[str, ...], *, strict: bool) -> ParsedSchema:
        """Parse a schema of a supported type, or raise `SchemaError`."""
        key = (schema.type, schema.text, tuple(schema.references.items()), meanings, strict)
        if key in self._entries:
            return self._entries[key][0]
        parsed = parse(schema, ParseOptions(strict, meanings, self._limits))
        size = _OVERHEAD_PER_SCHEMA + len(schema.text) + sum(map(len, schema.references.values()))
        if size <= self._entries.maxsize:
            self._entries[key] = parsed, size
        return parsed

    def of_new(self, check_input: CheckInput) -> ParsedSchema:
        """Parse the new schema as the registry will store it, or raise `SchemaError` if it is not valid."""
        schema, meanings = check_input.schema, check_input.settings.meanings
        latest = check_input.history[-1].schema if check_input.history else None
        as_sent = self.of_successor(schema, latest, meanings)
        if (with_tags := check_input.schema_with_tags) != schema:
            schema = with_tags
            as_sent = replace(self.of(schema, meanings, strict=False), lint_warnings=as_sent.lint_warnings)
        if not check_input.normalizes:
            return as_sent
        text, warnings = FORMATS[schema.type].normalize(schema)
        as_stored = self.of_successor(replace(schema, text=text), latest, meanings)
        return replace(as_stored, lint_warnings=(*warnings, *as_stored.lint_warnings))

    def of_successor(self, schema: Schema, latest: Schema | None, meanings: tuple[str, ...]) -> ParsedSchema:
        """Parse a schema strictly, except that a fault which the version before it has too is only a warning."""
        try:
            return self.of(schema, meanings, strict=True)
        except SchemaError as error:
            if latest is None or latest.type != schema.type or isinstance(error, LimitError):
                raise
            return parse_successor(schema, latest, error, meanings, self._limits)

    def of_stored(self, schema: Schema, meanings: tuple[str, ...]) -> ParsedSchema | SchemaError | None:
        """Parse a stored schema leniently. Return the error if that fails, and None if no format reads its type."""
        if not is_supported(schema.type):
            return None
        try:
            return self.of(schema, meanings, strict=False)
        except SchemaError as error:
            return error

    def readable(self, schema: Schema, meanings: tuple[str, ...]) -> ParsedSchema | None:
        """Parse a stored schema leniently. Return None if it cannot be read, for whatever reason."""
        parsed = self.of_stored(schema, meanings)
        return parsed if isinstance(parsed, ParsedSchema) else None

    def fingerprints(self, schema: Schema, meanings: tuple[str, ...]) -> frozenset[str]:
        """List every fingerprint that this or an earlier release may have stored for the schema."""
        return recognised_fingerprints(schema, meanings, self._limits)

    def root_of(self, schema: Schema, meanings: tuple[str, ...]) -> Type | None:
        """Return the type of a stored schema, or None if it cannot be read."""
        parsed = self.readable(schema, meanings)
        return parsed.root if parsed else None
