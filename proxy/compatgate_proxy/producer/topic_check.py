"""Checks what one serializer writes to one topic."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Any, NamedTuple

from confluent_kafka.serialization import SerializationContext

from compatgate_proxy.producer import serializing
from compatgate_proxy.producer.log_limit import LimitedLog
from compatgate_proxy.producer.schemas import LookupRefused, SchemaLookup
from compatgate_proxy.producer.serializing import Serialized
from compatgate_rules import Schema, SchemaError, catalog
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.levels import Action
from compatgate_rules.records.checker import RecordChecker, RecordFinding, unusable_schema_fault
from compatgate_rules.records.coercion import ValueFitter
from compatgate_rules.records.envelope import RecordBatch, SchemaId
from compatgate_rules.records.writer_schemas import UsableSchema, WriterSchema

_SENT_UNCHECKED = "The registry does not answer, so records are sent unchecked until it does."
_REGISTRY_IS_DOWN = RecordFault(
    catalog.RECORD_UNCHECKED, "", "The registry does not answer, and the client has no copy of the schema."
)


class CheckedValue(NamedTuple):
    serialized: Serialized
    findings: Sequence[RecordFinding] = ()
    needs_json: bool = False
    """Whether no bytes show the value, because the serializer refused it or silently changed it."""
    as_json: bytes | None = None
    """Such a value for a quarantine topic, unless it cannot or must not be written in plain."""


class _Writer(NamedTuple):
    """What is known of one schema id. Without a `fitter`, no record of it can be checked."""

    answer: Schema | LookupRefused | None
    fitter: ValueFitter | None = None
    faults: Sequence[RecordFault] = ()
    """What every record has."""
    encrypts: bool = False
    """Whether its `ruleSet` may encrypt or mask a part of a record."""


class TopicCheck:
    """Serializes and checks the values of one topic, or its keys. It is safe among threads."""

    def __init__(self, serializer: Any, client: Any, checker: RecordChecker) -> None:
        self.records = checker.settings.records
        self.topic = checker.subjects.topic
        self.part = checker.part
        self.log = LimitedLog(self.topic, self.part)
        self._serializer, self._client, self._checker = serializer, client, checker
        # The other modes keep a producer running, and an outage must not fill the quarantine topic with good records.
        self._refuses_unchecked = self.records.mode in ("strict", "coerce")
        self._lock = Lock()
        self._lookups: dict[SchemaId, SchemaLookup] = {}
        self._writers: dict[SchemaId, _Writer] = {}

    def check(self, value: object, context: SerializationContext) -> CheckedValue:
        serialized = serializing.serialize(self._serializer, value, context)
        batch = self._checker.split([serialized.data], [serialized.headers])
        schema_id = (
            serializing.last_schema_id(self._serializer) if serialized.refusal else next(iter(batch.groups), None)
        )
        writer = _Writer(None) if schema_id is None else self._writer(schema_id)
        faults = writer.faults
        if writer.fitter and serializing.writes_as_given(self._serializer, value):
            fitted = writer.fitter.fit(value)
            faults = fitted.faults
            if fitted.value is not value:
                serialized = serializing.serialize(self._serializer, fitted.value, context)
                batch = self._checker.split([serialized.data], [serialized.headers])
        if serialized.refusal:
            return self._refused(value, serialized, faults, writer)
        in_bytes = self._findings_in(batch)
        if not faults:
            return CheckedValue(serialized, in_bytes)
        reported = {(finding.rule, finding.path) for finding in in_bytes}
        findings = self._findings([fault for fault in faults if (fault.rule, fault.path) not in reported])
        if writer.fitter and any(finding.makes_invalid for finding in findings):
            return CheckedValue(serialized, [*findings, *in_bytes], True, self._as_json(value, writer))
        return CheckedValue(serialized, [*findings, *in_bytes])

    def _refused(
        self, value: object, serialized: Serialized, faults: Sequence[RecordFault], writer: _Writer
    ) -> CheckedValue:
        message = f"The serializer refused the {self.part} with {type(serialized.refusal).__name__}."
        if not faults or not writer.fitter:  # Only a fitter's faults say what is wrong with the value.
            faults = [RecordFault(catalog.RECORD_VALUE_INVALID, "", message), *faults]
        # No action of the policy can admit a record that has no bytes.
        findings = [RecordFinding(*fault, Action.REJECT) for fault in faults]
        return CheckedValue(serialized, findings, True, self._as_json(value, writer))

    def _as_json(self, value: object, writer: _Writer) -> bytes | None:
        may_be_secret = writer.encrypts if writer.fitter else serializing.runs_rules(self._serializer)
        if self.records.mode != "quarantine" or may_be_secret:
            return None
        try:
            return json.dumps(value, default=_plain).encode()
        except (TypeError, ValueError, RecursionError):
            return None

    def _findings_in(self, batch: RecordBatch) -> list[RecordFinding]:
        writers = {schema_id: self._writer(schema_id) for schema_id in batch.groups}
        if not all(writer.fitter for writer in writers.values()):
            return []
        with self._lock:
            for schema_id in self._checker.unresolved(batch):
                self._tell_checker(schema_id, writers[schema_id].answer)
            return self._checker.check(batch).findings.get(0, [])

    def _findings(self, faults: Sequence[RecordFault]) -> list[RecordFinding]:
        with self._lock:
            return [finding for fault in faults if (finding := self._checker.finding(fault))]

    def _writer(self, schema_id: SchemaId) -> _Writer:
        lookup = self._lookups.get(schema_id) or self._lookups.setdefault(
            schema_id, SchemaLookup(self._client, schema_id, self._checker.subjects.subject)
        )
        answer = lookup.result()
        if answer is None and not self._refuses_unchecked:
            self.log.warn(catalog.RECORD_UNCHECKED, "", _SENT_UNCHECKED)
        writer = self._writers.get(schema_id)
        if writer is None or writer.answer is not answer:
            with self._lock:
                writer = self._writers[schema_id] = self._prepare(schema_id, answer)
        return writer

    def _prepare(self, schema_id: SchemaId, answer: Schema | LookupRefused | None) -> _Writer:
        if answer is None:
            return _Writer(None, faults=[_REGISTRY_IS_DOWN] if self._refuses_unchecked else [])
        if isinstance(answer, LookupRefused):
            message = f"The registry answered {answer.status} when it was asked for the schema {schema_id}."
            return _Writer(answer, faults=[RecordFault(catalog.RECORD_UNCHECKED, "", message)])
        try:
            usable = UsableSchema(answer, self._checker.settings)
        except SchemaError as error:
            return _Writer(answer, faults=[unusable_schema_fault(schema_id, error)])
        self._tell_checker(schema_id, answer)
        converts = self.records.mode == "coerce"
        fitter = ValueFitter(usable.root, converts=converts, variants_field=self.records.variants_field)
        if self.records.variants_field and not fitter.keeps_variants:
            message = f"The schema {schema_id} has no such map of strings, so no variants are kept."
            self.log.warn(catalog.RECORD_VALUE_INVALID, self.records.variants_field, message)
        rules = usable.write_rules
        encrypts = rules.encodes_payload or any(rule.is_transform for rule in rules.domain_rules)
        return _Writer(answer, fitter, encrypts=encrypts)

    def _tell_checker(self, schema_id: SchemaId, schema: object) -> None:
        assert isinstance(schema, Schema)
        # The serializer had the id from the registry for its subject, so the schema is not foreign to the topic.
        self._checker.learn(schema_id, WriterSchema(schema, {self._checker.subjects.subject: 0}))


def _plain(value: object) -> object:
    """Give JSON something for a value that it does not know."""
    if isinstance(value, bytes | bytearray):
        return b64encode(value).decode()
    if isinstance(value, Mapping):
        return dict(value)
    return vars(value) if type(value).__str__ is object.__str__ and hasattr(value, "__dict__") else str(value)
