"""The three ordered vocabularies of a verdict: compatibility levels, bumps and actions."""

from enum import IntEnum, StrEnum
from typing import NamedTuple, Self


class _Word(IntEnum):
    def __str__(self) -> str:
        return self.name.lower()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    @classmethod
    def of(cls, word: str) -> Self:
        return cls[word.upper()]


class Bump(_Word):
    NONE = 0
    PATCH = 1
    MINOR = 2
    MAJOR = 3


class Action(_Word):
    ALLOW = 0
    WARN = 1
    APPROVE = 2
    REJECT = 3


class Direction(StrEnum):
    BACKWARD = "backward"
    """The new schema reads."""
    FORWARD = "forward"
    """The new schema writes."""


class Reach(IntEnum):
    NOTHING = 0
    LATEST = 1
    ALL = 2


class Level(NamedTuple):
    """How far back each direction is checked."""

    backward: Reach = Reach.NOTHING
    forward: Reach = Reach.NOTHING

    @classmethod
    def of(cls, name: str) -> "Level":
        try:
            levels = [LEVELS[part] for part in name.strip().upper().split("+")]
        except KeyError:
            raise ValueError(f"{name!r} is not a compatibility level; use one of {', '.join(LEVELS)}") from None
        return levels[0].union(levels[-1])

    def union(self, other: "Level") -> "Level":
        return Level(max(self.backward, other.backward), max(self.forward, other.forward))

    def intersection(self, other: "Level") -> "Level":
        return Level(min(self.backward, other.backward), min(self.forward, other.forward))

    def includes(self, other: "Level") -> bool:
        return self.union(other) == self

    def latest_only(self) -> "Level":
        return self.intersection(LEVELS["FULL"])

    def directions(self, reach: Reach) -> list[Direction]:
        return [direction for direction, own in zip(Direction, self, strict=True) if own >= reach]

    def __str__(self) -> str:
        # The union of two levels may have no name of its own.
        names = {level: name for name, level in LEVELS.items()}
        return names.get(self) or f"{Level(backward=self.backward)}+{Level(forward=self.forward)}"


LEVELS = {
    "NONE": Level(),
    "BACKWARD": Level(backward=Reach.LATEST),
    "BACKWARD_TRANSITIVE": Level(backward=Reach.ALL),
    "FORWARD": Level(forward=Reach.LATEST),
    "FORWARD_TRANSITIVE": Level(forward=Reach.ALL),
    "FULL": Level(Reach.LATEST, Reach.LATEST),
    "FULL_TRANSITIVE": Level(Reach.ALL, Reach.ALL),
}
