"""Reads the primitives of Avro's binary encoding, and refuses what no writer produces."""

from compatgate_rules.catalog import Rule
from compatgate_rules.catalog.records import RECORD_UNCHECKED, RECORD_UNDECODABLE
from compatgate_rules.formats.decoding import RecordFault

MOST_DEPTH = 200
"""How deeply records, arrays and maps may be nested. Python's stack must hold a walk of such a value."""
MOST_EMPTY_VALUES = 100_000
"""How many values that take no bytes a record may hold beyond one for each byte. Its size does not bound them."""
_MOST_FAULTS = 10_000
"""In a recursive type each fault may have a long path of its own."""
_LARGEST_COUNT = 2**31 - 9  # This is the largest array that Java allocates.


class DecodingStopped(Exception):
    """The rest of a record cannot be read."""

    def __init__(self, fault: RecordFault) -> None:
        self.fault = fault


class Cursor:
    """A position in one payload, with the faults that were found before it."""

    __slots__ = ("_depth", "_empty_values_left", "data", "names", "position", "value_faults")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0
        self.names: list[str] = []
        """The names of the fields that are being read, the outermost first."""
        self.value_faults: dict[RecordFault, None] = {}
        """Each fault once, however many items of an array have it."""
        self._depth = 0
        self._empty_values_left = MOST_EMPTY_VALUES + len(data)

    def undecodable(self, message: str) -> DecodingStopped:
        return DecodingStopped(self._fault(RECORD_UNDECODABLE, message))

    def report_value(self, rule: Rule, message: str) -> None:
        self.value_faults[self._fault(rule, message)] = None
        if len(self.value_faults) > _MOST_FAULTS:
            raise DecodingStopped(
                RecordFault(RECORD_UNCHECKED, "", f"The record has more than {_MOST_FAULTS:,} faults.")
            )

    def _fault(self, rule: Rule, message: str) -> RecordFault:
        return RecordFault(rule, ".".join(self.names), message)

    def integer(self, bits: int) -> int:
        """Read a zigzag varint. One that is padded within its type's size is accepted, as it is by every reader."""
        data, position = self.data, self.position
        try:
            byte = data[position]
            unsigned, shift = byte & 0x7F, 7
            while byte > 0x7F:
                if shift >= bits:
                    raise self.undecodable(f"A number takes more bytes than one of {bits} bits can.")
                position += 1
                byte = data[position]
                unsigned |= (byte & 0x7F) << shift
                shift += 7
        except IndexError:
            raise self._truncated() from None
        if unsigned >> bits:
            raise self.undecodable(f"A number does not fit in {bits} bits.")
        self.position = position + 1
        return (unsigned >> 1) ^ -(unsigned & 1)

    def take(self, size: int) -> bytes:
        start = self.position
        if start + size > len(self.data):
            raise self._truncated()
        self.position += size
        return self.data[start : start + size]

    def _truncated(self) -> DecodingStopped:
        return self.undecodable("The record ends before this value does.")

    def length(self) -> int:
        length = self.integer(64)
        if length < 0:
            raise self.undecodable("A length is negative.")
        if length > len(self.data) - self.position:
            raise self.undecodable("A length is greater than the rest of the record.")
        return length

    def sized_bytes(self) -> bytes:
        return self.take(self.length())

    def text(self) -> str:
        try:
            return self.sized_bytes().decode()
        except UnicodeDecodeError:
            raise self.undecodable("A string is not valid UTF-8.") from None

    def block(self, *, items_take_bytes: bool) -> tuple[int, int | None]:
        """Start a block of an array or a map. Return its count of items, and where it ends if it says so."""
        count, end = self.integer(64), None
        if count < 0:
            count, size = -count, self.length()
            end = self.position + size
        if count > (len(self.data) - self.position if items_take_bytes else _LARGEST_COUNT):
            raise self.undecodable("A block claims more items than the record can hold.")
        if not items_take_bytes and count > self._empty_values_left:
            raise self._too_many_empty_values()
        return count, end

    def end_block(self, end: int | None) -> None:
        # A reader that skips the field trusts the size, and one that reads it does not, so the two would disagree.
        if end is not None and end != self.position:
            raise self.undecodable("A block's items do not have the size that it states.")

    def count_empty_value(self) -> None:
        self._empty_values_left -= 1
        if self._empty_values_left < 0:
            raise self._too_many_empty_values()

    def _too_many_empty_values(self) -> DecodingStopped:
        message = f"The record holds more than {MOST_EMPTY_VALUES:,} values that take no bytes."
        return DecodingStopped(self._fault(RECORD_UNCHECKED, message))

    def descend(self) -> None:
        self._depth += 1
        if self._depth > MOST_DEPTH:
            message = f"The value is nested more than {MOST_DEPTH} levels deep."
            raise DecodingStopped(RecordFault(RECORD_UNCHECKED, "".join(self.names[:1]), message))

    def ascend(self) -> None:
        self._depth -= 1
