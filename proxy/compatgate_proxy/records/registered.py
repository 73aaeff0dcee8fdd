"""Reads from the registry what a schema id stands for. Only the registry's own 404 is taken to mean "no"."""

from typing import NamedTuple
from urllib.parse import quote
from uuid import UUID

from pydantic import BaseModel, Field, TypeAdapter

from compatgate_proxy.concurrent import map_concurrently
from compatgate_proxy.errors import Refusal
from compatgate_proxy.own_reads import CHECK_PARAMETER, CHECK_VALUE
from compatgate_proxy.registry.direct import MAX_REFERENCES
from compatgate_proxy.registry.history import HistoryEntry
from compatgate_proxy.registry.reader import RegistryReader, RegistryVersion
from compatgate_proxy.registry.references import ReferenceResolver
from compatgate_rules import subjects
from compatgate_rules.records.envelope import SchemaId
from compatgate_rules.records.writer_schemas import NoSchema, WriterSchema

_SCHEMAS_PER_PAGE = 500


class _SchemaById(RegistryVersion):
    """Not every registry repeats the id in its answer, or names a version."""

    number: int = Field(0, alias="version")
    id: int = 0


class _SchemaUse(BaseModel):
    subject: str
    version: int


class _IdInContext(BaseModel):
    context: str
    id: int


class _ListedSchema(BaseModel):
    subject: str
    version: int
    id: int
    guid: UUID | None = None


class SchemaIndex(NamedTuple):
    """The ids and GUIDs that are worth asking about."""

    ids: frozenset[SchemaId]
    is_complete: bool
    """Whether the registry has no others."""


_SCHEMA = TypeAdapter(_SchemaById)
_USES = TypeAdapter(list[_SchemaUse])
_IDS = TypeAdapter(list[_IdInContext])
_LISTED = TypeAdapter(list[_ListedSchema])


async def read_writer_schema(reader: RegistryReader, subject: str, schema_id: SchemaId) -> WriterSchema | NoSchema:
    """Read a schema as a deserializer does. Ids repeat across contexts, and `subject` chooses among them."""
    if isinstance(schema_id, UUID):
        stored = await reader.get(f"/schemas/guids/{schema_id}", _SCHEMA)
        ids = (await reader.get(f"/schemas/guids/{schema_id}/ids", _IDS) or []) if stored else []
        places = [(found.id, subjects.scope_of(found.context)) for found in ids]
    else:
        # In a context, Confluent's registry finds an id by a subject only if that very subject has it.
        for scope in (subject, subjects.join(subjects.context_of(subject), "")):
            target = f"/schemas/ids/{schema_id}?{CHECK_PARAMETER}={CHECK_VALUE}&{_subject_query(scope)}"
            if stored := await reader.get(target, _SCHEMA):
                break
        places = [(schema_id, scope)]
    if stored is None:
        return NoSchema.UNKNOWN
    versions: dict[str, int] = {}
    for number, scope in places:
        uses = await reader.get(f"/schemas/ids/{number}/versions?deleted=true&{_subject_query(scope)}", _USES)
        versions |= {use.subject: use.version for use in sorted(uses or [], key=lambda use: use.version)}
    resolver = ReferenceResolver(reader, next(iter(versions), subject), MAX_REFERENCES, strict=False)
    return WriterSchema(HistoryEntry.of(stored, await resolver.texts(stored.references)).schema, versions)


def _subject_query(scope: str) -> str:
    return f"subject={quote(scope, safe='')}" if scope else ""


async def read_real_name(reader: RegistryReader, subject: str) -> str | None:
    """Return the subject that answers to this name, which may be an alias, or None if none does."""
    numbers = await reader.listed_numbers(subject, deleted=True)
    version = await reader.version(subject, numbers[-1], deleted=True) if numbers else None
    return (version.subject or subject) if version else None


async def read_index(reader: RegistryReader, subject: str) -> SchemaIndex:
    """List the ids of the whole registry, or those of one subject if the registry cannot or will not list all."""
    try:
        # A registry without contexts takes the wildcard as a plain prefix.
        listed = await _list_schemas(reader, "&subjectPrefix=%3A*%3A") or await _list_schemas(reader, "")
    except Refusal as refusal:
        if refusal.status not in (403, 405):
            raise
        listed = set()
    numbers = await reader.numbers(subject, deleted=True)
    versions = await map_concurrently(numbers, lambda number: reader.version(subject, number, deleted=True))
    return SchemaIndex(frozenset(listed | {version.id for version in versions if version}), bool(listed))


async def _list_schemas(reader: RegistryReader, query: str) -> set[SchemaId]:
    ids: set[SchemaId] = set()
    seen: set[tuple[str, int]] = set()
    while True:
        target = f"/schemas?deleted=true&offset={len(seen)}&limit={_SCHEMAS_PER_PAGE}{query}"
        page = await reader.get(target, _LISTED) or []
        versions = {(schema.subject, schema.version) for schema in page}
        if versions <= seen:  # The list has ended, or the registry ignores the offset.
            break
        seen |= versions
        ids |= {schema.id for schema in page} | {schema.guid for schema in page if schema.guid}
    return ids
