"""Patterns for subjects and field paths: `*` is any text, dots included, and `?` one character."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from compatgate_rules import subjects


def matches_subject(pattern: str, subject: str) -> bool:
    """A pattern without a context matches in every context."""
    context, name = subjects.split(subject)
    return fnmatchcase(f":{context}:{name}" if pattern.startswith((":.", ":*")) else name, pattern.replace("[", "[[]"))


class Place(NamedTuple):
    """How far each pattern has got along a path. Paths with equal places match the same patterns from here on."""

    positions: frozenset[tuple[int, int]]
    at_root: bool = False


class PathMatcher:
    """Matches paths one name at a time, so that a shared type's 2^n paths need not be listed."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = patterns
        self.root = Place(self._close((index, 0) for index in range(len(patterns))), at_root=bool(patterns))
        self._steps: dict[tuple[Place, str], Place] = {}

    def step(self, place: Place, name: str) -> Place:
        if not place.positions:
            return place
        if (place, name) not in self._steps:
            positions = place.positions
            for character in name if place.at_root else f".{name}":
                positions = self._close(
                    (index, at + (wanted != "*"))
                    for index, at in positions
                    if (wanted := self.patterns[index][at : at + 1]) in ("*", "?", character)
                )
            self._steps[place, name] = Place(positions)
        return self._steps[place, name]

    def at(self, path: str) -> Place:
        return self.step(self.root, path) if path else self.root

    def matched(self, place: Place) -> list[int]:
        """The indexes of the patterns that match the path so far."""
        return sorted(index for index, at in place.positions if at == len(self.patterns[index]))

    def _close(self, positions: Iterable[tuple[int, int]]) -> frozenset[tuple[int, int]]:
        closed = set()
        for index, at in positions:
            closed.add((index, at))
            while self.patterns[index][at : at + 1] == "*":
                at += 1
                closed.add((index, at))
        return frozenset(closed)
