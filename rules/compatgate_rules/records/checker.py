"""The one check of a topic's records, which `records check`, the monitor and the producer's wrapper share.

    batch = checker.split(values, headers)
    for schema_id in checker.unresolved(batch):
        checker.learn(schema_id, what_the_registry_says)
    checked = checker.check(batch)

`compatgate_proxy.records.writer_lookup` does the middle step with care for a registry that lags.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from compatgate_rules import catalog
from compatgate_rules.catalog import Rule
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.levels import Action
from compatgate_rules.policy import Policy, Settings, record_settings_for
from compatgate_rules.policy.topics import subjects_of_topic
from compatgate_rules.records.envelope import PayloadGroup, RecordBatch, RecordHeaders, SchemaId, split_envelopes
from compatgate_rules.records.writer_schemas import (
    Membership,
    NoSchema,
    SubjectVersion,
    TopicSubjects,
    UsableSchema,
    WriterSchema,
)
from compatgate_rules.subjects import DEFAULT_CONTEXT
from compatgate_rules.text.globs import PathMatcher

_MAX_KEPT_SCHEMAS = 256
# An id is not quoted, because in a record that was not written by a serializer it is a part of the value.
_FAULTS_WITHOUT_SCHEMA = {
    NoSchema.UNKNOWN: RecordFault(
        catalog.RECORD_SCHEMA_UNKNOWN, "", "The registry has no schema with the record's id or GUID."
    ),
    NoSchema.NOT_ASKED: RecordFault(
        catalog.RECORD_UNCHECKED, "", "The record's schema was not looked up, because too many ids are unknown."
    ),
}


class RecordFinding(NamedTuple):
    """A fault of one record, with the policy's action for it. A fault that the policy allows is no finding."""

    rule: Rule
    path: str
    message: str
    action: Action

    @property
    def makes_invalid(self) -> bool:
        return self.action > Action.WARN


class CheckedGroup(NamedTuple):
    """The records of a batch that were decoded with one version."""

    version: SubjectVersion | None
    """None if the schema is foreign to the topic, and the policy lets that pass."""
    writer: UsableSchema
    positions: Sequence[int]
    payloads: Sequence[bytes]


class CheckedBatch(NamedTuple):
    findings: dict[int, list[RecordFinding]]
    """The findings of each record that has any, by its position."""
    invalid: set[int]
    """The positions of the records that are invalid."""
    faulty: set[int]
    """The positions of the records in `groups` in which the decoder found a fault, even an allowed one.

    An unknown field does not count, because every consumer can read such a record.
    """
    groups: list[CheckedGroup]
    skipped: list[SchemaId]
    """The ids that the registry has, or may have, but with which no record could be checked."""
    undecoded: set[int]
    """Those of `faulty` whose bytes do not decode."""


class _Known(NamedTuple):
    writer: UsableSchema
    membership: Membership


class RecordChecker:
    """Checks the values of one topic, or its keys. It is not safe among threads."""

    def __init__(
        self,
        topic: str,
        settings: Settings,
        *,
        is_key: bool = False,
        subject: str | None = None,
        other_subjects: Sequence[str] = (),
    ) -> None:
        """`subject` takes the place of `<topic>-value` or `<topic>-key`. `other_subjects` may be patterns."""
        self.part = "key" if is_key else "value"
        self.subjects = TopicSubjects(topic, subject or f"{topic}-{self.part}", other_subjects)
        self.is_key = is_key
        self.settings = settings
        self._field_patterns = PathMatcher(settings.field_patterns)
        self._known: dict[SchemaId, _Known] = {}
        """In the order of their last use."""
        self._unusable: dict[SchemaId, RecordFault] = {}
        """These last for one batch, because the registry may have a better answer for the next."""

    @classmethod
    def for_topic(cls, policy: Policy, topic: str, *, is_key: bool = False, context: str = DEFAULT_CONTEXT) -> Self:
        """Make a checker with the settings and the subjects that a policy gives the topic."""
        subject, *others = subjects_of_topic(policy, topic, is_key=is_key, context=context)
        settings = record_settings_for(policy, topic, is_key=is_key, context=context)
        return cls(topic, settings, is_key=is_key, subject=subject, other_subjects=others)

    def split(self, records: Sequence[bytes | None], headers: Sequence[RecordHeaders | None] = ()) -> RecordBatch:
        """Take the envelopes off the values or keys. `headers` is empty, or has an item for each record."""
        return split_envelopes(records, headers, is_key=self.is_key)

    def unresolved(self, batch: RecordBatch) -> list[SchemaId]:
        """List the ids that have not been learnt, and those for which what was learnt would condemn a record.

        So an unknown or foreign id is listed even after `learn`, and for every batch.
        """
        return [schema_id for schema_id, group in batch.groups.items() if not self._admits(schema_id, group)]

    def learn(self, schema_id: SchemaId, answer: WriterSchema | NoSchema) -> None:
        """Take note of the registry's answer. Never pass `NoSchema` for a registry that has failed to answer."""
        earlier = self._known.pop(schema_id, None)
        self._unusable.pop(schema_id, None)
        if isinstance(answer, NoSchema):
            self._unusable[schema_id] = _FAULTS_WITHOUT_SCHEMA[answer]
            return
        try:
            is_same = earlier is not None and earlier.writer.schema == answer.schema
            writer = earlier.writer if earlier and is_same else UsableSchema(answer.schema, self.settings)
        except SchemaError as error:
            self._unusable[schema_id] = unusable_schema_fault(schema_id, error)
        else:
            self._known[schema_id] = _Known(writer, Membership(self.subjects, answer.versions, writer.decoder))

    def record_subjects(self, schema_id: SchemaId) -> list[str]:
        """List the subjects that the record name strategies could give a schema that has been learnt."""
        record_names = self._known[schema_id].writer.decoder.record_names if schema_id in self._known else ()
        return [subject for name in record_names for subject in self.subjects.for_record(name)]

    def check(self, batch: RecordBatch) -> CheckedBatch:
        """Check a batch. Raise `KeyError` if `learn` has not been called for one of its unresolved ids."""
        checked = CheckedBatch({}, set(), set(), [], [], set())
        for position, fault in batch.unnamed.items():
            self._add(checked, position, [fault])
        for schema_id, group in batch.groups.items():
            if schema_id in self._unusable:
                if self._unusable[schema_id].rule is catalog.RECORD_UNCHECKED:
                    checked.skipped.append(schema_id)
                for position in group.positions:
                    self._add(checked, position, [self._unusable[schema_id]])
            else:
                known = self._known[schema_id] = self._known.pop(schema_id)
                for version, members in _by_version(known.membership, group):
                    self._check_group(checked, known, CheckedGroup(version, known.writer, *members))
        self._unusable.clear()
        for schema_id in list(self._known)[: -max(_MAX_KEPT_SCHEMAS, len(batch.groups))]:
            del self._known[schema_id]
        return checked

    def add_fault(self, checked: CheckedBatch, positions: Iterable[int], fault: RecordFault) -> None:
        """Give some records of a batch a fault that was found in reading them."""
        for position in positions:
            self._add(checked, position, [fault])

    def finding(self, fault: RecordFault) -> RecordFinding | None:
        """Give a fault the policy's action, or return None if the policy allows it."""
        matched = self._field_patterns.matched(self._field_patterns.at(fault.path)) if self.settings.fields else ()
        action = self.settings.action(fault.rule, None, matched)
        return None if action is Action.ALLOW else RecordFinding(*fault, action)

    def _admits(self, schema_id: SchemaId, group: PayloadGroup) -> bool:
        known = self._known.get(schema_id)
        return known is not None and all(version for version, _ in _by_version(known.membership, group))

    def _check_group(self, checked: CheckedBatch, known: _Known, group: CheckedGroup) -> None:
        decoder, conditions = group.writer.decoder, group.writer.conditions
        if group.version is None:
            self._add_foreign(checked, known, group)
            group = _without(group, checked.invalid)
            if not group.positions:
                return
        checked.groups.append(group)
        for index, faults in group.writer.write_rules.decoder_faults(decoder, group.payloads).items():
            self._add(checked, group.positions[index], map(group.writer.write_rules.excused, faults))
            rules = {fault.rule.id for fault in faults} - {catalog.RECORD_FIELD_UNKNOWN.id}
            if rules:
                checked.faulty.add(group.positions[index])
            if rules - {catalog.RECORD_VALUE_INVALID.id}:
                checked.undecoded.add(group.positions[index])
        for position in group.positions if decoder.unchecked_parts else ():
            self._add(checked, position, decoder.unchecked_parts)
        if conditions:
            for position, payload in zip(group.positions, group.payloads, strict=True):
                if position not in checked.undecoded and position not in checked.invalid:
                    self._add(checked, position, conditions.faults(decoder, payload))

    def _add_foreign(self, checked: CheckedBatch, known: _Known, group: CheckedGroup) -> None:
        decoder = group.writer.decoder
        for position, payload in zip(group.positions, group.payloads, strict=True):
            # A record that names no message has no subject either, and the decoder says so more exactly.
            is_nameless = known.membership.depends_on_record and decoder.record_name(payload) is None
            self._add(checked, position, (is_nameless and decoder.faults(payload)) or [known.membership.fault])

    def _add(self, checked: CheckedBatch, position: int, faults: Iterable[RecordFault]) -> None:
        for fault in faults:
            if finding := self.finding(fault):
                checked.findings.setdefault(position, []).append(finding)
                if finding.makes_invalid:
                    checked.invalid.add(position)


def unusable_schema_fault(schema_id: SchemaId, error: SchemaError) -> RecordFault:
    message = f"The schema {schema_id} cannot be used: {str(error).rstrip('.')}."
    return RecordFault(catalog.RECORD_UNCHECKED, "", message)


def _by_version(membership: Membership, group: PayloadGroup) -> Iterator[tuple[SubjectVersion | None, PayloadGroup]]:
    if not membership.depends_on_record:
        yield membership.version, group
        return
    members: dict[SubjectVersion | None, tuple[list[int], list[bytes]]] = {}
    for position, payload in zip(*group, strict=True):
        positions, payloads = members.setdefault(membership.version_of(payload), ([], []))
        positions.append(position)
        payloads.append(payload)
    for version, member in members.items():
        yield version, PayloadGroup(*member)


def _without(group: CheckedGroup, positions: set[int]) -> CheckedGroup:
    kept = [index for index, position in enumerate(group.positions) if position not in positions]
    return group._replace(
        positions=[group.positions[index] for index in kept], payloads=[group.payloads[index] for index in kept]
    )
