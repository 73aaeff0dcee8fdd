"""Dates and times. The rules are given them, and read no clock. Every replica and every laptop goes by UTC."""

import time
from datetime import UTC, date, datetime


def today() -> date:
    return day_of(time.time())


def day_of(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
