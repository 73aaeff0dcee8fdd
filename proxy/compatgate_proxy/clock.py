"""Dates and times, always in UTC so that replicas and laptops agree. The rules read no clock, and are given these.

Every time that is stored in the ledger, or compared with a stored one, must come from `now`. Replicas then agree on
each deadline, however wrong the clocks of their machines are.
"""

import time
from datetime import UTC, date, datetime

_database_offset: float | None = None
"""The database's clock less this process's monotonic clock, which setting the machine's time does not move."""


def now() -> float:
    """Return the seconds since the epoch by PostgreSQL's clock, or by this machine's if no such ledger was read."""
    return time.time() if _database_offset is None else time.monotonic() + _database_offset


def follow_database(reading: float, asked_at: float) -> None:
    """Correct `now` by a reading of the database's clock, which was asked for at that `time.monotonic()`."""
    global _database_offset
    answered_at = time.monotonic()
    # The reading was taken at some moment between the question and the answer. Correcting no more than that proves
    # necessary keeps a slow answer from spoiling what a quick one has shown.
    _database_offset = min(max(now() - answered_at, reading - answered_at), reading - asked_at)


def today() -> date:
    return day_of(now())


def day_of(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()


def timestamp(seconds: float) -> str:
    """Format seconds since the epoch in the form `2025-01-31T09:30:00.000Z`."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def duration_in_words(seconds: float) -> str:
    """Write a length of time in the largest unit of which it has at least two, as in `90 seconds` or `3 hours`."""
    for unit, unit_seconds in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * unit_seconds:
            return f"{int(seconds // unit_seconds):,} {unit}"
    if 0 < seconds < 1:
        return "less than a second"
    return "1 second" if int(seconds) == 1 else f"{max(int(seconds), 0)} seconds"
