"""Logs what is wrong with a producer's records, without a line for each record."""

import logging
from threading import Lock
from time import monotonic

from compatgate_rules.catalog import Rule
from compatgate_rules.text.wording import printable

INTERVAL_SECONDS = 60.0
_MAX_LINES_PER_INTERVAL = 20

_log = logging.getLogger("compatgate.producer")


class LimitedLog:
    """Writes each warning about one topic once a minute at most. It is safe among threads."""

    def __init__(self, topic: str, part: str) -> None:
        self._place = f"a {part} for {topic}"
        self._lock = Lock()
        self._ends_at = 0.0
        self._written: set[tuple[str, str, str]] = set()
        self._left_out = 0

    def warn(self, rule: Rule, path: str, message: str) -> None:
        with self._lock:
            left_out = 0
            if monotonic() >= self._ends_at:
                self._ends_at = monotonic() + INTERVAL_SECONDS
                self._written.clear()
                left_out, self._left_out = self._left_out, 0
            if (rule.id, path, message) in self._written or len(self._written) >= _MAX_LINES_PER_INTERVAL:
                self._left_out += 1
                return
            self._written.add((rule.id, path, message))
        count = f" {left_out} earlier warnings about this topic were left out." if left_out else ""
        _log.warning("%s%s", printable(f"In {self._place}: {describe(rule, path, message)}"), count)


def describe(rule: Rule, path: str, message: str) -> str:
    return f"{rule.id} at {path}: {message}" if path else f"{rule.id}: {message}"
