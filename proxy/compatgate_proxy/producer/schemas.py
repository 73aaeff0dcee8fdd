"""Fetches each schema once through the application's own registry client, without making a producer wait for long."""

from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from threading import Lock, Thread
from time import monotonic
from typing import Any, NamedTuple
from uuid import UUID

from compatgate_proxy.producer.serializing import marking_its_reads
from compatgate_rules import Schema, subjects
from compatgate_rules.records.envelope import SchemaId
from compatgate_rules.schema import DEFAULT_TYPE

WAIT_SECONDS = 2.0
"""How long the first record of a schema waits for the registry, and then again for the client's own copy."""
RETRY_SECONDS = 30.0
_RETRY_SECONDS_IN_OUTAGE = 1.0
"""The wait while no copy of the schema is at hand, since records are then refused or go unchecked."""
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class LookupRefused(NamedTuple):
    """The registry works, but does not give this client the schema."""

    status: int


class SchemaLookup:
    """The search for one schema. It is safe among threads.

    The registry's copy is preferred, because only that surely has the `ruleSet`. While the registry fails, the copy
    that the client kept when the serializer registered the schema takes its place.
    """

    def __init__(self, client: Any, schema_id: SchemaId, subject: str) -> None:
        self._client, self._schema_id, self._subject = client, schema_id, subject
        self._lock = Lock()
        self._from_registry: Schema | None = None
        self._from_client: Schema | None = None
        self._refusal: LookupRefused | None = None
        self._attempt: Thread | None = None
        self._asked_at = 0.0

    def result(self) -> Schema | LookupRefused | None:
        """Return None while the registry is down and the client has no copy. Only the first call waits."""
        if self._from_registry:
            return self._from_registry
        with self._lock:
            if self._attempt is None:
                self._ask_again().join(WAIT_SECONDS)
                if not self._from_registry:
                    _started(self._ask_client).join(WAIT_SECONDS)
            elif not self._attempt.is_alive():
                pause = RETRY_SECONDS if self._from_client or self._refusal else _RETRY_SECONDS_IN_OUTAGE
                if monotonic() >= self._asked_at + pause:
                    self._ask_again()
        return self._from_registry or self._from_client or self._refusal

    def _ask_again(self) -> Thread:
        self._asked_at = monotonic()
        self._attempt = _started(self._ask_registry)
        return self._attempt

    def _ask_registry(self) -> None:
        # The client keeps schemas by subject and id, so a question without the subject goes to the registry.
        context = subjects.context_of(self._subject)
        try:
            self._from_registry = self._fetch(
                None if context == subjects.DEFAULT_CONTEXT else subjects.scope_of(context)
            )
        except Exception as error:  # The client passes on the errors of its HTTP and authentication libraries.
            status = getattr(error, "http_status_code", None)
            self._refusal = LookupRefused(status) if status in _REFUSALS else None

    def _ask_client(self) -> None:
        with suppress(Exception):
            self._from_client = self._fetch(self._subject)

    def _fetch(self, subject: str | None) -> Schema:
        if isinstance(self._schema_id, UUID):
            stored = self._client.get_schema_by_guid(str(self._schema_id))
        else:
            stored = marking_its_reads(self._client).get_schema(self._schema_id, subject)
        texts: dict[str, str] = {}
        references = list(stored.references or ())
        for reference in references:  # The list grows by the references of each reference.
            if reference.name not in texts:
                referenced = self._client.get_version(reference.subject, reference.version, True).schema
                texts[reference.name] = referenced.schema_str
                references += referenced.references or ()
        body = stored.to_dict()
        tags = (body.get("metadata") or {}).get("tags")
        schema_type = stored.schema_type or DEFAULT_TYPE
        return Schema(stored.schema_str, schema_type, references=texts, tags=tags, rule_set=body.get("ruleSet"))


def _started(work: Callable[[], None]) -> Thread:
    thread = Thread(target=work, name="compatgate-schema-lookup", daemon=True)
    thread.start()
    return thread
