"""A serializer that checks the bytes which one of confluent-kafka's has made."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import iscoroutinefunction
from os import PathLike
from pathlib import Path
from typing import Any

from confluent_kafka.serialization import MessageField, SerializationContext, SerializationError, Serializer

from compatgate_proxy.files import DEFAULT_ENCODING, FileError, read_policy
from compatgate_proxy.producer import serializing
from compatgate_proxy.producer.arguments import record_arguments
from compatgate_proxy.producer.log_limit import describe
from compatgate_proxy.producer.topic_check import CheckedValue, TopicCheck
from compatgate_rules import CompatgateError, Finding, Policy, PolicyError, subjects
from compatgate_rules.policy import record_settings_for
from compatgate_rules.records.checker import RecordChecker
from compatgate_rules.text.wording import listing, printable


class InvalidRecordError(CompatgateError, SerializationError):
    """A record was not sent. Neither the text nor the `findings` hold any of its values."""

    findings: Sequence[Finding] = ()
    serializer_error: Exception | None = None
    """The serializer's own error, if it refused the value. Its text may quote the value."""


class CheckedSerializer:
    """Takes the place of an Avro, JSON or Protobuf serializer. It is safe among threads."""

    def __init__(  # noqa: PLR0913 (these are the keys of the policy's section)
        self,
        serializer: Serializer,
        registry: Any,
        *,
        policy: Policy | str | PathLike[str] | None = None,
        mode: str | None = None,
        conditions: Mapping[str, str] | None = None,
        quarantine_topic: str | None = None,
        variants_field: str | None = None,
        context: str = subjects.DEFAULT_CONTEXT,
    ) -> None:
        """`registry` is the serializer's `SchemaRegistryClient`. Raise `PolicyError` for a setting that is wrong."""
        if not callable(serializer) or not hasattr(registry, "get_schema") or iscoroutinefunction(registry.get_schema):
            raise TypeError("pass a serializer and its SchemaRegistryClient; the asynchronous ones are not supported")
        self._serializer, self._registry = serializer, registry
        self._context = subjects.parse_context(context) or context
        self._arguments = record_arguments(
            conditions or {}, mode=mode, quarantine_topic=quarantine_topic, variants_field=variants_field
        )
        try:
            self._policy = (
                policy
                if isinstance(policy, Policy)
                else read_policy(None if policy is None else Path(policy), DEFAULT_ENCODING)
            )
        except FileError as error:
            raise PolicyError(str(error)) from None
        self._topics: dict[tuple[str, bool], TopicCheck] = {}

    def __call__(self, obj: object, ctx: SerializationContext | None = None) -> bytes | None:
        """Return the bytes to send, or raise `InvalidRecordError`."""
        if ctx is None:
            raise TypeError("a record is checked by its topic, so pass a SerializationContext")
        checked, _ = self._outcome(obj, ctx, can_divert=False)
        serializing.add_new_headers(checked.serialized, ctx)
        return checked.serialized.data

    def __getattr__(self, name: str) -> Any:
        """Pass on what a producer offers its serializers, such as `set_cluster_id_resolver` and `close`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._serializer, name)

    def _outcome(
        self, value: object, ctx: SerializationContext, *, can_divert: bool
    ) -> tuple[CheckedValue, str | None]:
        """Check a value, and name the quarantine topic if it must go there. Raise if it must go nowhere."""
        check = self._check_for(ctx.topic, ctx.field == MessageField.KEY)
        checked = check.check(value, ctx)
        if not checked.findings:
            return checked, None
        mode, quarantine_topic, note = check.records.mode, None, ""
        is_invalid = any(finding.makes_invalid for finding in checked.findings)
        if is_invalid and mode == "quarantine":
            if not can_divert:
                note = " Only a CheckedProducer can divert it to the quarantine topic."
            elif checked.needs_json and checked.as_json is None:
                note = " It was not quarantined, because it cannot or must not be written as plain JSON."
            else:
                quarantine_topic = check.records.quarantine_topic_of(ctx.topic)
        if is_invalid and not quarantine_topic and (mode != "warn" or checked.serialized.refusal):
            raise _error(check, checked, note)
        for finding in checked.findings:
            check.log.warn(finding.rule, finding.path, finding.message)
        return checked, quarantine_topic

    def _check_for(self, topic: str, is_key: bool) -> TopicCheck:
        if (topic, is_key) not in self._topics:
            settings = record_settings_for(self._policy, topic, is_key=is_key, context=self._context)
            records = self._arguments.over(settings.records)
            if records.quarantine_topic_of(topic) == topic:
                raise PolicyError(f"quarantine_topic: {topic} is the topic that the records are for; name another")
            subject = subjects.join(self._context, f"{topic}-{'key' if is_key else 'value'}")
            checker = RecordChecker(topic, replace(settings, records=records), is_key=is_key, subject=subject)
            self._topics.setdefault((topic, is_key), TopicCheck(self._serializer, self._registry, checker))
        return self._topics[topic, is_key]


def _error(check: TopicCheck, checked: CheckedValue, note: str) -> InvalidRecordError:
    reasons = [finding for finding in checked.findings if finding.makes_invalid]
    faults = [describe(reason.rule, reason.path, reason.message) for reason in reasons]
    error = InvalidRecordError(printable(f"A {check.part} for {check.topic} is invalid. {listing(faults, ' ')}{note}"))
    error.findings = tuple(
        Finding(
            rule=finding.rule.id,
            path=finding.path,
            action=str(finding.action),
            message=finding.message,
            fix=finding.rule.fix,
        )
        for finding in checked.findings
    )
    error.serializer_error = checked.serialized.refusal
    return error
