"""What a topic and a file of records have in common."""

from collections.abc import Callable, Iterator, Sequence
from operator import methodcaller
from typing import Any, NamedTuple, Protocol

from compatgate_rules.records.envelope import RecordHeaders
from compatgate_rules.records.magnitude import RecordPlace

_call_headers = methodcaller("headers")


def readable_headers(message: Any) -> RecordHeaders | None:
    """Return the headers of a Kafka message, or None if the name of one is not UTF-8. Call it once for a message.

    The client then returns a broken list and sets an error as well. Python stops looking for such an error at a plain
    call that it has run a few times, and raises it at some later line. After `methodcaller`, it always looks.
    """
    try:
        return _call_headers(message) or ()
    except (SystemError, UnicodeDecodeError):
        return None


class SourceError(Exception):
    """The records cannot be read. The text is the whole message for the user, and quotes no record."""


class RecordSelection(NamedTuple):
    """The part of a topic to read. The default is all of it."""

    partitions: tuple[int, ...] = ()
    first_offset: int | None = None
    last_offset: int | None = None
    since: int | None = None
    """In milliseconds, like `until`."""
    until: int | None = None
    sample: int | None = None


class SourceBatch(NamedTuple):
    """Some records, as one list for each part. What few records need is read only on request."""

    values: Sequence[bytes | None]
    headers: Sequence[RecordHeaders | None]
    partitions: Sequence[int]
    keys: Callable[[], Sequence[bytes | None]]
    place_of: Callable[[int], RecordPlace]
    with_unreadable_headers: Sequence[int] = ()
    """The positions of the records whose headers the Kafka client could not give."""


class RecordSource(Protocol):
    is_whole_topic: bool
    """Whether it gives every record that the topic had at the start. This is final once all have been read."""
    notes: list[str]
    """What the user should know about what was read."""
    written_by: float
    """A `time.monotonic()` by which all the records so far had been written."""

    def batches(self) -> Iterator[SourceBatch]:
        """Read the records once, each partition's in order, or raise `SourceError`."""
