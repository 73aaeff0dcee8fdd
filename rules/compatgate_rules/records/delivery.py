"""The rules about a topic as time passes: `cadence-missed`, `records-late` and `invalid-records-rose`.

All times are seconds since the epoch, and the caller supplies them.
"""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from math import sqrt
from typing import NamedTuple, Self

from compatgate_rules import catalog
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.model import promises
from compatgate_rules.model.types import Type
from compatgate_rules.text.jsontext import Json

_REALTIME_SECONDS = 60.0
"""What a promise of no delay at all is held to, since no producer could keep it to the letter."""
_UNITS_PER_SECOND = (1, 10**3, 10**6, 10**9)
_LONGEST_DATE = len("2025-01-31")
_DAY = 86_400
_RECENT_MINUTES = 5
_BASELINE_MINUTES = 24 * 60


class Promises(NamedTuple):
    """The durations in a schema's `x-contract`, in seconds. One that is absent or unreadable is None."""

    cadence: float | None
    allowed_lateness: float | None

    @classmethod
    def of(cls, root: Type) -> Self:
        contract = promises.contract_of(root)
        durations = (promises.seconds(contract.get(key)) for key in promises.TIMINGS)
        return cls(*(None if duration is None else float(duration) or _REALTIME_SECONDS for duration in durations))


def arrival_time(timestamp: float, absent_at: float | None, present_at: float) -> float:
    """Estimate when a record arrived that was absent at one time, if that is known, and present at a later one.

    A producer can give a record any timestamp. If that cannot be its arrival, the latest possible time stands in, so
    that a silence is never overstated.
    """
    return timestamp if (absent_at or 0) < timestamp <= present_at else present_at


def cadence_fault(silence: float, cadence: float) -> RecordFault | None:
    if silence <= cadence:
        return None
    message = f"No record has arrived for {_duration(silence)}, but the promised cadence is {_duration(cadence)}."
    return RecordFault(catalog.CADENCE_MISSED, "", message)


def lateness_fault(path: str, allowed_lateness: float, partition: int, offset: int) -> RecordFault:
    """The message does not say how late the record is, because that would give away its event time."""
    message = (
        f"The record at offset {offset} of partition {partition} arrived later than the "
        f"{_duration(allowed_lateness)} that are allowed."
    )
    return RecordFault(catalog.RECORDS_LATE, path, message)


def event_time(record: Json, path: str, near: float) -> float | None:
    """Read the time in a record's field, or return None if the field is absent or holds no time.

    Text is read as ISO 8601, in UTC unless it names a zone. A number counts seconds, milliseconds, microseconds or
    nanoseconds since the epoch, whichever brings it closest to `near`.
    """
    value = _value_at(record, path)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    with suppress(ValueError, OverflowError):
        number = float(value)  # Protobuf's JSON has 64-bit integers as text.
        times = [number / units for units in _UNITS_PER_SECOND if near / 10 < number / units < near * 10]
        return times[0] if times else None
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(value).upper())
        # An event on a date may have happened at the very end of that day.
        rest_of_day = _DAY if len(str(value)) <= _LONGEST_DATE else 0
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + rest_of_day
    return None


def _value_at(record: Json, path: str) -> Json:
    """Follow a path through objects. A field's name may itself contain dots."""
    if not isinstance(record, dict):
        return None
    if path in record:
        return record[path]
    inner = (_value_at(record.get(path[:dot]), path[dot + 1 :]) for dot, letter in enumerate(path) if letter == ".")
    return next((value for value in inner if value is not None), None)


@dataclass(slots=True)
class _Minute:
    number: int
    records: int = 0
    invalid: int = 0


class InvalidShareWatch:
    """Compares the share of invalid records in the last five minutes with that in the day before."""

    def __init__(self) -> None:
        self._minutes: deque[_Minute] = deque(maxlen=_BASELINE_MINUTES)

    def observe(self, now: float, records: int, invalid: int) -> None:
        if not self._minutes or self._minutes[-1].number < now // 60:
            self._minutes.append(_Minute(int(now // 60)))
        self._minutes[-1].records += records
        self._minutes[-1].invalid += invalid

    def fault(self, now: float) -> RecordFault | None:
        """Report a rise. With no earlier records to compare with, the earlier share is taken to be none."""
        first_recent = now // 60 - _RECENT_MINUTES + 1
        records, invalid = self._totals(first_recent, float("inf"))
        if not invalid or (invalid < 5 and invalid < records / 100):
            return None
        earlier_records, earlier_invalid = self._totals(first_recent - _BASELINE_MINUTES, first_recent)
        earlier_share = earlier_invalid / earlier_records if earlier_records else 0
        # The share must double, or that of valid records halve, and by four standard deviations more than chance.
        least_share = min(2 * earlier_share, (1 + earlier_share) / 2)
        by_chance = records * earlier_share + 4 * sqrt(records * earlier_share * (1 - earlier_share))
        if invalid < records * least_share or invalid <= by_chance:
            return None
        earlier = f", against {earlier_share:.2%} before" if earlier_records else ""
        message = (
            f"In the last {_RECENT_MINUTES} minutes, {invalid:,} of {records:,} records "
            f"failed the check ({invalid / records:.2%}{earlier})."
        )
        return RecordFault(catalog.INVALID_RECORDS_ROSE, "", message)

    def _totals(self, first: float, end: float) -> tuple[int, int]:
        records = invalid = 0
        for minute in reversed(self._minutes):
            if minute.number < first:
                break
            if minute.number < end:
                records += minute.records
                invalid += minute.invalid
        return records, invalid


def _duration(seconds: float) -> str:
    unit, length = next(
        ((unit, length) for unit, length in (("day", _DAY), ("hour", 3600), ("minute", 60)) if seconds >= 2 * length),
        ("second", 1),
    )
    amount = f"{seconds / length:.1f}".removesuffix(".0")
    return f"{amount} {unit}" if amount == "1" else f"{amount} {unit}s"
