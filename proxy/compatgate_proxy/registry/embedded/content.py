"""What an id stands for, and when two schemas are the same.

Fingerprints and GUIDs are stored, so a change to how either is computed needs a migration.
"""

import hashlib
import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from compatgate_proxy.registry.embedded.bodies import Metadata, ReferenceBody, RuleSet
from compatgate_proxy.registry.embedded.errors import ApiError, ErrorCode
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats import FORMATS, SCHEMA_TYPES
from compatgate_rules.formats.base import RegistryText
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show


@dataclass(frozen=True, slots=True)
class Content:
    type: str
    text: str
    fingerprint: bytes
    references: tuple[ReferenceBody, ...]
    metadata: Metadata
    rule_set: RuleSet

    @property
    def comments(self) -> tuple[str, ...]:
        return _prepared(self.type, self.text).comments

    @property
    def guid(self) -> str:
        parts = [
            self.fingerprint.hex(),
            [r.to_json() for r in self.references],
            self.metadata.to_json(),
            self.rule_set.to_json(),
        ]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()
        return str(uuid.UUID(bytes=digest[:16]))

    def with_sorted_references(self) -> Self:
        """Give the references one order, for comparing."""
        references = sorted(set(self.references), key=lambda r: (r.name, r.subject, r.version))
        return replace(self, references=tuple(references))

    def with_version_property(self, version: int | None) -> Self:
        return replace(self, metadata=self.metadata.with_version_property(version))

    def to_json(self) -> Json:
        optional = {
            "references": [reference.to_json() for reference in self.references],
            "metadata": self.metadata.to_json(),
            "ruleSet": self.rule_set.to_json(),
        }
        present = {key: value for key, value in optional.items() if value}
        return {"guid": self.guid, "schemaType": self.type, **present, "schema": self.text}


def normalized(schema: Content, reference_texts: Mapping[str, str]) -> Content:
    """Change what Confluent's normalization changes, apart from the spelling, which never counts here."""
    with _refusing_invalid(schema.type):
        result = FORMATS[schema.type].normalize(Schema(schema.text, schema.type, references=reference_texts))
    schema = _with_text(schema, result.text)
    references = sorted(dict.fromkeys(schema.references), key=lambda reference: (reference.subject, reference.version))
    return replace(schema, references=tuple(references))


def in_format(schema: Content, reference_texts: Mapping[str, str], requested: str) -> str:
    with _refusing_invalid(schema.type):
        return FORMATS[schema.type].in_format(Schema(schema.text, schema.type, references=reference_texts), requested)


def comments_agree(sent: Content, stored: Content) -> bool:
    """Comments tell two spellings of a schema apart only if both have some, since some clients cannot send any."""
    return not sent.comments or stored.comments in ((), sent.comments)


def is_compiled(schema_type: str, text: str) -> bool:
    """Tell whether a text that `read` has accepted is a compiled form of its schema."""
    return _prepared(schema_type, text).is_compiled


@lru_cache(maxsize=4)  # One request asks about the same text several times.
def _prepared(schema_type: str, text: str) -> RegistryText:
    return FORMATS[schema_type].registry_text(text)


def with_tags_of(schema: Content, previous: Content) -> Content:
    """Copy the inline tags of a previous version into the schema's text."""
    if schema.type != previous.type:
        return schema
    with _refusing_invalid(schema.type):
        return _with_text(schema, FORMATS[schema.type].with_tags_of(schema.text, previous.text))


def _with_text(schema: Content, text: str) -> Content:
    if text == schema.text:
        return schema
    return replace(read(schema.type, text, schema.references), metadata=schema.metadata, rule_set=schema.rule_set)


@contextmanager
def _refusing_invalid(schema_type: str) -> Iterator[None]:
    try:
        yield
    except SchemaError as error:
        raise ApiError(ErrorCode.INVALID_SCHEMA, f"Invalid {schema_type} schema: {error}") from None
    except RecursionError:
        raise ApiError(ErrorCode.INVALID_SCHEMA, f"Invalid {schema_type} schema: it is nested too deeply") from None


def read(schema_type: str, text: str, references: tuple[ReferenceBody, ...]) -> Content:
    """Make the content of a schema that a client sent. It has no metadata or rules yet."""
    if schema_type not in SCHEMA_TYPES:
        raise ApiError(
            ErrorCode.INVALID_SCHEMA, f"Invalid schema type {show(schema_type)}: use {', '.join(SCHEMA_TYPES)}"
        )
    with _refusing_invalid(schema_type):
        text, identity, _, _ = _prepared(schema_type, text)
    fingerprint = hashlib.sha256(f"{schema_type}:{identity}".encode()).digest()
    return Content(schema_type, text, fingerprint, references, Metadata(), RuleSet())
