"""Dates, which the rules are given and never read. Every replica and every laptop goes by UTC."""

import time
from datetime import UTC, date, datetime


def today() -> date:
    return day_of(time.time())


def day_of(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()
