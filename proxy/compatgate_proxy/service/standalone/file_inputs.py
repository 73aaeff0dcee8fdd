"""Builds the input of a check from a schema file, with a history that comes from other files or from a registry."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Protocol, TypeVar

import orjson

from compatgate_proxy.files import FileError
from compatgate_proxy.registry.configuration import resolve_alias
from compatgate_proxy.registry.direct import MAX_REFERENCES, read_history
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.registry.references import ReferenceResolver, as_stored
from compatgate_proxy.schema_files.siblings import ResolvedSchema, resolve
from compatgate_proxy.schema_files.trees import Disk
from compatgate_rules import Policy, Schema
from compatgate_rules.api import check_input_for, with_types
from compatgate_rules.check_input import CheckInput
from compatgate_rules.evidence import Evidence
from compatgate_rules.levels import Level
from compatgate_rules.subjects import qualify

_T = TypeVar("_T")


class RegistrySession(Protocol):
    """A function that connects to a registry or a gate, runs `work` with the connection, and disconnects."""

    def __call__(self, work: Callable[[RegistryReader], Awaitable[_T]], /) -> _T: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckInputBuilder:
    """Everything that a check needs apart from the new schema and its subject."""

    against: Sequence[Path]
    """The files of the stored versions, oldest first."""
    registry: RegistrySession | None
    """The registry that holds the stored versions, in place of `against`."""
    policy: Policy
    compatibility: str | None
    """A level to use in place of the registry's."""
    schema_type: str | None
    encoding: str
    today: date
    normalize: bool = False
    """Whether the producer asks the registry to normalize its schemas."""

    def build(self, new: ResolvedSchema, subject: str, history: Sequence[ResolvedSchema] | None = None) -> CheckInput:
        """Build an input whose history has no semantic versions yet. `history` takes the place of `against`."""
        if self.registry:
            return self.registry(lambda reader: self._build_from_registry(reader, new, qualify(subject)))
        if history is None:
            history = [resolve(Disk(self.encoding), path, self.schema_type) for path in self.against]
        for version in (new, *history):
            if version.file.references:
                path = version.file.path
                raise FileError(f"{path}: its references name a registry's subjects, so it needs --registry")
        return self._build_from_schemas(new.schema, [version.schema for version in history], subject)

    def _build_from_schemas(self, new: Schema, history: Sequence[Schema], subject: str) -> CheckInput:
        *typed_history, typed_new = with_types([*history, new])
        check_input = check_input_for(typed_new, typed_history, self.policy, subject, self.compatibility)
        return replace(check_input, normalizes=self.normalize, evidence=Evidence(today=self.today))

    async def _build_from_registry(self, reader: RegistryReader, new: ResolvedSchema, subject: str) -> CheckInput:
        subject, configuration = await resolve_alias(reader, subject)
        history = await read_history(reader, subject)
        check_input = self._build_from_schemas(new.schema, [version.schema for version in history], subject)
        schema = check_input.schema
        normalizes = self.normalize or configuration.normalize
        if new.file.references:
            resolver = ReferenceResolver(reader, subject, MAX_REFERENCES, strict=True)
            references = as_stored(await resolver.pinned(new.file.references), normalizes=normalizes)
            schema = replace(schema, references={**await resolver.texts(references), **schema.references})
            other_readings = await resolver.other_readings(references, await reader.version(subject, "latest"))
            check_input = replace(check_input, other_readings=other_readings)
        stored_number = await _stored_number(reader, subject, new, schema.type, normalize=self.normalize)
        schema = next((version.schema for version in history if version.number == stored_number), schema)
        level = Level.of(self.compatibility) if self.compatibility else configuration.level
        check_input = replace(check_input, schema=schema, history=history, level=level, normalizes=False)
        if stored_number is None:
            return replace(check_input, normalizes=normalizes, registry_edits=configuration.registry_edits)
        return check_input


async def _stored_number(
    reader: RegistryReader, subject: str, new: ResolvedSchema, schema_type: str, *, normalize: bool
) -> int | None:
    """Ask which version of the subject is this schema. A registry rewrites what it stores, so only it can tell."""
    if new.siblings:  # A registry cannot see the other files.
        return None
    match = await reader.look_up(
        subject, orjson.dumps(new.registration_body(schema_type)), "?normalize=true" if normalize else ""
    )
    if match is None:
        return None
    version, _ = match
    return version.number
