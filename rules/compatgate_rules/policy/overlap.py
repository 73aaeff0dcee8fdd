"""Finds what two patterns have in common, so that a policy can be checked without a list of subjects.

A result is a pattern too. Read as a name, it stands for the subjects that only patterns at least as wide match.
"""

import re
from collections.abc import Sequence
from functools import cache

from compatgate_rules import subjects
from compatgate_rules.text.globs import is_pattern, matches, names_context

_ANY_CONTEXT = ".*"


def common_subjects(first: str, second: str) -> str | None:
    """Return a wide pattern, with its context, that both patterns cover. It is None if they share no subject."""
    context, name = map(common_pattern, _context_and_name(first), _context_and_name(second))
    if context is None or name is None:
        return None
    return subjects.scope_of(common_pattern(context, _ANY_CONTEXT) or context) + name


def as_written(pattern: str) -> str:
    """Leave out the context of a result of `common_subjects`, if that is every context."""
    return pattern.removeprefix(subjects.scope_of(_ANY_CONTEXT))


def _context_and_name(pattern: str) -> tuple[str, str]:
    if not names_context(pattern):
        return _ANY_CONTEXT, pattern
    context, colon, name = pattern[1:].partition(":")
    if colon:
        return context, name
    context, star, name = context.partition("*")  # The star covers the colon, as in `:.eu*-value`.
    return context + star, star + name


def common_pattern(first: str, second: str) -> str | None:
    """Return a wide pattern that both patterns cover, or None if no text matches both."""
    if first == second:
        return first
    for narrow, wide in ((first, second), (second, first)):
        if not is_pattern(narrow):
            return narrow if matches(wide, narrow) else None
    for one, other in ((first, second), (first[::-1], second[::-1])):  # Most pairs differ at their start or their end.
        shorter, longer = sorted((_literal_start(one), _literal_start(other)))
        if not longer.startswith(shorter):
            return None

    @cache
    def common(left: int, right: int) -> str | None:
        one, other = first[left : left + 1], second[right : right + 1]
        if not one and not other:
            return ""
        steps = _steps(one, other)
        found = [text + rest for text, a, b in steps if (rest := common(left + a, right + b)) is not None]
        return min(found, key=lambda text: (len(text) - text.count("*"), -text.count("*")), default=None)

    # Filling the cache from the end keeps the recursion shallow.
    for left in reversed(range(len(first) + 1)):
        for right in reversed(range(len(second) + 1)):
            common(left, right)
    result = common(0, 0)
    return result and re.sub(r"\*+", "*", result)


class OverlapIndex:
    """Finds the patterns that may share a name with another, so that a large policy need not try every pair."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._starting_with: dict[str, list[int]] = {}
        self._with_start: dict[str, list[int]] = {}
        for index, start in enumerate(map(_literal_start, patterns)):
            self._with_start.setdefault(start, []).append(index)
            for length in range(len(start) + 1):
                self._starting_with.setdefault(start[:length], []).append(index)

    def candidates(self, pattern: str) -> list[int]:
        """List their indexes, in order. For every other pattern, `common_pattern` gives None."""
        start = _literal_start(pattern)
        shorter = (index for length in range(len(start)) for index in self._with_start.get(start[:length], ()))
        return sorted((*shorter, *self._starting_with.get(start, ())))


def _literal_start(pattern: str) -> str:
    return pattern.partition("*")[0].partition("?")[0]


def _steps(one: str, other: str) -> list[tuple[str, int, int]]:
    """List the ways on from two patterns' next characters: the text that both match, and how far each moves."""
    if one == other == "*":
        return [("*", 1, 0), ("*", 0, 1)]
    if one == "*":
        return [("", 1, 0), (other, 0, 1)] if other else [("", 1, 0)]
    if other == "*":
        return [("", 0, 1), (one, 1, 0)] if one else [("", 0, 1)]
    if one and other and (one == other or "?" in (one, other)):
        return [(other if one == "?" else one, 1, 1)]
    return []
