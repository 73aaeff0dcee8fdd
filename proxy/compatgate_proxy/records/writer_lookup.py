"""Tells a `RecordChecker` about the schemas that its records name.

A producer registers a schema before it writes with it, but a follower of the registry can lag. So an answer that
condemns a record counts only if it was given `lag_seconds` after the record was written. That holds for an id that was
in doubt before too, since it may have been registered just now.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cachetools import TTLCache

from compatgate_proxy.concurrent import map_concurrently
from compatgate_proxy.records.registered import SchemaIndex, read_index, read_real_name, read_writer_schema
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_rules import subjects
from compatgate_rules.records.checker import RecordChecker
from compatgate_rules.records.envelope import RecordBatch, SchemaId
from compatgate_rules.records.writer_schemas import NoSchema, WriterSchema

LAG_SECONDS = 5.0
_MAX_DOUBTS = 100
"""With more ids in doubt than this, one list of the registry's ids takes the place of a question about each."""
_REMEMBER_DOUBT_SECONDS = 600
_QUESTIONS_PER_LAG = 5
_MAX_UNLISTED_QUESTIONS = 10


class _Doubt(NamedTuple):
    """An answer that would condemn a record."""

    answer: WriterSchema | NoSchema
    asked_at: float


class WriterLookup:
    """Serves one checker. Its memory is bounded, whatever ids the records name."""

    def __init__(self, checker: RecordChecker, *, lag_seconds: float = LAG_SECONDS) -> None:
        self._checker = checker
        self._lag_seconds = lag_seconds
        self._doubts: TTLCache[SchemaId, _Doubt] = TTLCache(10 * _MAX_DOUBTS, _REMEMBER_DOUBT_SECONDS)
        self._index = SchemaIndex(frozenset(), is_complete=False)
        self._indexed_at = float("-inf")

    async def resolve(self, reader: RegistryReader, batch: RecordBatch, read_at: float | None = None) -> None:
        """Prepare the checker for `check(batch)`. This takes up to `lag_seconds` if an id is unknown or foreign.

        `read_at` is a `time.monotonic()` by which all the records had been written, and is now by default.
        If the registry fails or refuses, this raises `Refusal`. Nothing is condemned then, and it can be called again.
        """
        read_at = time.monotonic() if read_at is None else read_at
        pending = self._checker.unresolved(batch)
        if pending and len(self._doubts.keys() | pending) > _MAX_DOUBTS:
            pending = await self._worth_asking(reader, batch, pending, read_at)
        while pending := self._without_settled(pending, read_at):
            asked = [self._doubts[schema_id].asked_at for schema_id in pending if schema_id in self._doubts]
            if asked:
                await _sleep_until(max(asked) + self._lag_seconds / _QUESTIONS_PER_LAG)
            pending = await self._ask(reader, batch, pending)

    def _without_settled(self, pending: Sequence[SchemaId], read_at: float) -> list[SchemaId]:
        unsettled = []
        for schema_id in pending:
            doubt = self._doubts.get(schema_id)
            if doubt and doubt.asked_at >= read_at + self._lag_seconds:
                self._checker.learn(schema_id, doubt.answer)
            else:
                unsettled.append(schema_id)
        return unsettled

    async def _ask(self, reader: RegistryReader, batch: RecordBatch, schema_ids: Sequence[SchemaId]) -> list[SchemaId]:
        """Ask about each id, and return those that are still in doubt."""
        asked_at = time.monotonic()

        async def ask(schema_id: SchemaId) -> WriterSchema | NoSchema | None:
            own_records = RecordBatch({schema_id: batch.groups[schema_id]}, {})
            answer = await read_writer_schema(reader, self._checker.subjects.subject, schema_id)
            self._checker.learn(schema_id, answer)
            if isinstance(answer, WriterSchema) and self._checker.unresolved(own_records):
                answer = await self._with_aliases(reader, schema_id, answer)
                self._checker.learn(schema_id, answer)
            return answer if self._checker.unresolved(own_records) else None

        in_doubt = []
        for schema_id, answer in zip(schema_ids, await map_concurrently(schema_ids, ask), strict=True):
            self._doubts.pop(schema_id, None)
            if answer is not None:
                self._doubts[schema_id] = _Doubt(answer, asked_at)
                in_doubt.append(schema_id)
        return in_doubt

    async def _with_aliases(self, reader: RegistryReader, schema_id: SchemaId, answer: WriterSchema) -> WriterSchema:
        """Add those of the topic's subjects that are aliases of a subject which has the schema."""
        own = self._checker.subjects.subject
        versions = dict(answer.versions)
        for name in (own, *self._checker.record_subjects(schema_id)):
            real_name = await read_real_name(reader, subjects.qualify(name, subjects.context_of(own)))
            if real_name and real_name in answer.versions:
                versions[name] = answer.versions[real_name]
        return answer._replace(versions=versions)

    async def _worth_asking(
        self, reader: RegistryReader, batch: RecordBatch, ids: Sequence[SchemaId], read_at: float
    ) -> list[SchemaId]:
        """Return the ids that the registry lists, and tell the checker that the others have no schema.

        If the registry's list is incomplete, the most frequent ids are returned too, since random bytes seldom repeat.
        """
        if self._indexed_at < read_at + self._lag_seconds and not self._index.ids.issuperset(ids):
            await _sleep_until(read_at + self._lag_seconds)
            asked_at = time.monotonic()
            self._index = await read_index(reader, self._checker.subjects.subject)
            self._indexed_at = asked_at
        chosen = set(self._index.ids.intersection(ids))
        if not self._index.is_complete:
            counts = Counter({schema_id: len(batch.groups[schema_id].positions) for schema_id in ids})
            chosen.update(schema_id for schema_id, _ in counts.most_common(_MAX_UNLISTED_QUESTIONS))
        for schema_id in set(ids) - chosen:
            self._checker.learn(schema_id, NoSchema.UNKNOWN if self._index.is_complete else NoSchema.NOT_ASKED)
        return list(chosen)


async def _sleep_until(moment: float) -> None:
    await asyncio.sleep(moment - time.monotonic() + 0.01)  # An event loop's timers can be early by a millisecond.
