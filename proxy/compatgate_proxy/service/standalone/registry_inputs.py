"""Builds the input of a check from a schema file and the history that a registry holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import orjson

from compatgate_proxy.registry.configuration import resolve_alias
from compatgate_proxy.registry.direct import MAX_REFERENCES, read_history
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.registry.references import ReferenceResolver, as_stored
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_rules import Schema
from compatgate_rules.check_input import CheckInput
from compatgate_rules.levels import Level


@dataclass(frozen=True, slots=True)
class RegistryInputs:
    build_from_schemas: Callable[[Schema, Sequence[Schema], str], CheckInput]
    """A function that makes an input from a new schema, its history and its subject, as if there were no registry."""
    compatibility: str | None
    """A level to use in place of the registry's."""
    normalize: bool

    async def read(self, reader: RegistryReader, new: ResolvedSchema, subject: str) -> CheckInput:
        subject, configuration = await resolve_alias(reader, subject)
        history = await read_history(reader, subject)
        check_input = self.build_from_schemas(new.schema, [version.schema for version in history], subject)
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
