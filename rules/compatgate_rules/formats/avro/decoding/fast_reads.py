"""The tables and the functions that the code of `fast_path` uses.

They do what `Cursor` does, but without an object or a message. They raise `ValueError` or `IndexError` for bad bytes.
A length is a zigzag varint, so one from 0 to 63 is a single even byte below 128.
"""

SIZE = tuple(1 + byte // 2 if byte < 128 and byte % 2 == 0 else 0 for byte in range(256))
"""For a length of one byte, the size of the whole value with that byte. For any other byte, it is 0."""
PART_OF_SIZE = tuple(2 + (byte - 128) // 2 if byte >= 128 and byte % 2 == 0 else 0 for byte in range(256))
"""For the first byte of a length of two, the size of the whole value, less 64 times the second byte. Else it is 0."""


def integer_at(data: bytes, position: int, bits: int) -> tuple[int, int]:
    """Return a varint and the position after it."""
    unsigned = shift = 0
    while (byte := data[position]) > 0x7F:
        unsigned |= (byte & 0x7F) << shift
        shift += 7
        position += 1
        if shift >= bits:
            raise ValueError
    unsigned |= byte << shift
    if unsigned >> bits:
        raise ValueError
    return (unsigned >> 1) ^ -(unsigned & 1), position + 1


def bytes_at(data: bytes, position: int) -> tuple[bytes, int]:
    """Return the bytes that follow a length, and the position after them."""
    length, start = integer_at(data, position, 64)
    if not 0 <= length <= len(data) - start:
        raise ValueError
    return data[start : start + length], start + length


def index_at(data: bytes, position: int) -> tuple[int, int]:
    """Return the index of a branch or a symbol, and the position after it. Python would accept a negative one."""
    index, position = integer_at(data, position, 32)
    if index < 0:
        raise ValueError
    return index, position


def block_at(data: bytes, position: int) -> tuple[int, int, int]:
    """Return a block's count, the position of its first item, and its end, which is 0 if it states none."""
    count, position = integer_at(data, position, 64)
    end = 0
    if count < 0:
        size, position = integer_at(data, position, 64)
        if size < 0:
            raise ValueError
        count, end = -count, position + size
    if count > len(data) - position:
        raise ValueError
    return count, position, end
