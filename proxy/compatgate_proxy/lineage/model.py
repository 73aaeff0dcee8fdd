"""What every kind of file is turned into."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from compatgate_rules.evidence import Confidence

_BEST_FIRST = list(Confidence)


class LineageError(Exception):
    """The files cannot be imported. The text names the cause."""


@dataclass(frozen=True, slots=True)
class Usage:
    columns: frozenset[str] = frozenset()
    confidence: Confidence = Confidence.TABLE_ONLY

    def __or__(self, other: "Usage") -> "Usage":
        """Both uses together, which are only as certain as the weaker."""
        columns = self.columns | other.columns
        weaker = max(self.confidence, other.confidence, key=_BEST_FIRST.index)
        return Usage(columns, Confidence.INFERRED if columns and weaker is Confidence.TABLE_ONLY else weaker)

    def confirmed_by(self, other: "Usage") -> "Usage":
        """Two accounts of one use, which is as certain as the better."""
        return Usage(self.columns | other.columns, min(self.confidence, other.confidence, key=_BEST_FIRST.index))


UNKNOWN = Usage()


@dataclass(frozen=True, slots=True)
class Reading:
    consumer: str
    table: str
    usage: Usage = UNKNOWN
    owner: str | None = None
    pin: str | None = None
    via: str | None = None
    subject: str | None = None
    """Where the file names the subject itself."""
    guessed: bool = False
    """`table` is only a word in code that we could not parse."""


@dataclass(slots=True)
class Lineage:
    name: str | None = None
    """What the files call themselves."""
    tables: dict[str, set[str]] = field(default_factory=dict)
    """Tables that exist, read or not, each with its other names."""
    readings: list[Reading] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def know(self, table: str, aliases: Iterable[str] = ()) -> None:
        self.tables.setdefault(table, set()).update(filter(None, aliases))
