"""Checks the values and keys of one topic's records, and asks the registry what that needs."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from compatgate_proxy.monitor.partitions import SourceRecord
from compatgate_proxy.monitor.status import MonitorPlan
from compatgate_proxy.records.registered import read_real_name
from compatgate_proxy.records.writer_lookup import WriterLookup
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_rules.records.checker import CheckedBatch, RecordChecker, RecordFinding
from compatgate_rules.records.envelope import UNREADABLE_HEADERS, RecordBatch, RecordHeaders

_KEY_SUBJECT_SECONDS = 60


class CheckedRecords(NamedTuple):
    values: CheckedBatch
    keys: CheckedBatch
    invalid: set[int]
    """The positions of the records whose value or key is invalid."""

    def findings_at(self, position: int) -> list[RecordFinding]:
        return [*self.values.findings.get(position, ()), *self.keys.findings.get(position, ())]


class BatchCheck:
    """Works on one batch at a time: `begin`, then `ask_registry` if that is needed, then `finish`.

    `ask_registry` runs on the event loop and the others on the consumer's thread, but never two at once.
    """

    def __init__(self, plan: MonitorPlan, topic: str) -> None:
        self.value_checker = RecordChecker.for_topic(plan.policy, topic, context=plan.context)
        self._key_checker = RecordChecker.for_topic(plan.policy, topic, is_key=True, context=plan.context)
        self._value_lookup = WriterLookup(self.value_checker)
        self._key_lookup = WriterLookup(self._key_checker)
        self._has_key_subject = False
        self._key_subject_read_at = float("-inf")
        self._records: Sequence[SourceRecord] = ()
        self._values = self._keys = RecordBatch({}, {})

    def begin(self, records: Sequence[SourceRecord]) -> bool:
        """Take a batch, and tell whether the registry must be asked before it can be checked."""
        self._records = records
        self._values = self.value_checker.split([record.value for record in records], self._headers())
        self._split_keys()
        return bool(
            self._is_key_subject_stale()
            or self.value_checker.unresolved(self._values)
            or self._key_checker.unresolved(self._keys)
        )

    async def ask_registry(self, reader: RegistryReader, written_by: float) -> None:
        """Raise `Refusal` if the registry gives no usable answer. `written_by` is a `time.monotonic()`."""
        if self._is_key_subject_stale():
            self._has_key_subject = await read_real_name(reader, self._key_checker.subjects.subject) is not None
            self._key_subject_read_at = time.monotonic()
            self._split_keys()
        await self._value_lookup.resolve(reader, self._values, written_by)
        await self._key_lookup.resolve(reader, self._keys, written_by)

    def finish(self) -> CheckedRecords:
        values, keys = self.value_checker.check(self._values), self._key_checker.check(self._keys)
        unreadable = [position for position, record in enumerate(self._records) if record.headers is None]
        self.value_checker.add_fault(values, unreadable, UNREADABLE_HEADERS)
        self._records = ()
        self._values = self._keys = RecordBatch({}, {})
        return CheckedRecords(values, keys, values.invalid | keys.invalid)

    def _is_key_subject_stale(self) -> bool:
        return time.monotonic() > self._key_subject_read_at + _KEY_SUBJECT_SECONDS

    def _split_keys(self) -> None:
        """Most keys are plain text or numbers, so keys are checked only if the registry has a subject for them."""
        if self._has_key_subject:
            self._keys = self._key_checker.split([record.key for record in self._records], self._headers())
        else:
            self._keys = RecordBatch({}, {})

    def _headers(self) -> list[RecordHeaders | None]:
        return [record.headers for record in self._records]
