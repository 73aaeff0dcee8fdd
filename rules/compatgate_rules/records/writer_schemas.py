"""The schemas that records name, and whether a topic's records may be written with them."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from compatgate_rules import catalog, formats, subjects
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.decoding import RecordDecoder, RecordFault
from compatgate_rules.policy import Settings
from compatgate_rules.records.conditions import Conditions
from compatgate_rules.records.rule_sets import WriteRules
from compatgate_rules.schema import Schema
from compatgate_rules.text.globs import matches
from compatgate_rules.text.wording import show


class WriterSchema(NamedTuple):
    """What the registry holds under a schema id."""

    schema: Schema
    versions: Mapping[str, int]
    """Its version number under each subject that has it, even soft-deleted, and under aliases of those subjects."""


class NoSchema(Enum):
    """Why there is no schema for an id."""

    UNKNOWN = auto()
    """The registry has none."""
    NOT_ASKED = auto()
    """The records name too many unknown ids to ask about each, and the registry cannot list those that it has."""


class SubjectVersion(NamedTuple):
    subject: str
    """The subject's name, without a context."""
    number: int


class TopicSubjects(NamedTuple):
    """The subjects that the three naming strategies give a topic's values, or its keys."""

    topic: str
    subject: str
    """The one that `TopicNameStrategy` gives. It may be in a context."""
    patterns: Sequence[str] = ()
    """Further subjects that the policy gives the topic."""

    @property
    def name(self) -> str:
        return subjects.split(self.subject)[1]

    def for_record(self, record_name: str) -> tuple[str, str]:
        """Name those of `TopicRecordNameStrategy` and `RecordNameStrategy`."""
        return f"{self.topic}-{record_name}", record_name


class UsableSchema:
    """A writer's schema, ready to check a topic's records."""

    def __init__(self, schema: Schema, settings: Settings) -> None:
        """Raise `SchemaError` if no record can be checked with it."""
        if not formats.is_supported(schema.type):
            raise SchemaError(f"its type {show(schema.type)} is not supported")
        self.schema = schema
        self.root = formats.stored_root(schema, settings.meanings)
        self.decoder: RecordDecoder = formats.FORMATS[schema.type].record_decoder(schema, self.root)
        self.write_rules = WriteRules(schema, self.root)
        self.conditions = Conditions(settings, self.write_rules)


class Membership:
    """Tells under which of a topic's subjects a record's schema is registered."""

    def __init__(self, topic: TopicSubjects, versions: Mapping[str, int], decoder: RecordDecoder) -> None:
        # A GUID is the same in every context, and the version number in the topic's own context wins.
        context = subjects.context_of(topic.subject)
        own_context_last = sorted(versions, key=lambda subject: subjects.context_of(subject) == context)
        numbers = {subjects.split(subject)[1]: versions[subject] for subject in own_context_last}
        patterns = [subjects.split(pattern)[1] for pattern in topic.patterns]
        own = [name for name in sorted(numbers) if any(matches(pattern, name) for pattern in patterns)]
        own = [topic.name] if topic.name in numbers else own
        self._decoder = decoder
        self._by_record_name = {
            record_name: next(
                (SubjectVersion(name, numbers[name]) for name in topic.for_record(record_name) if name in numbers),
                None,
            )
            for record_name in decoder.record_names
        }
        found = {SubjectVersion(own[0], numbers[own[0]])} if own else set(self._by_record_name.values())
        self.depends_on_record = len(found) > 1
        """Whether records differ, as when only some messages of a Protobuf file have a subject."""
        self.version = next(iter(found)) if len(found) == 1 else None
        """The version of every record, unless that depends on the record or the schema is foreign."""
        registered = ", ".join(map(show, sorted(versions)[:3])) or "no subject"
        message = (
            f"The schema is registered under {registered}. "
            f"It belongs neither to {show(topic.name)} nor to a subject that is named after the record."
        )
        self.fault = RecordFault(catalog.RECORD_SCHEMA_FOREIGN, "", message)

    def version_of(self, payload: bytes) -> SubjectVersion | None:
        if not self.depends_on_record:
            return self.version
        return self._by_record_name.get(self._decoder.record_name(payload) or "")
