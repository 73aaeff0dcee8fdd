"""The message indexes at the start of a payload: a count, and then a path through the nested messages of the file."""

from typing import NamedTuple

from compatgate_rules.formats.protobuf.reading.definitions import FileDefinition, MessageDefinition

_LONGEST_PATH = 100
_LONGEST_VARINT = 5


class MessageIndexes(NamedTuple):
    path: tuple[int, ...]
    size: int
    """How many bytes they take."""


def read_indexes(payload: bytes) -> MessageIndexes | None:
    """Return None if they are cut off or negative. A lone zero stands for the first message."""
    numbers: list[int] = []
    number = shift = 0
    for position, byte in enumerate(payload):
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte >= 0x80:
            if shift == 7 * _LONGEST_VARINT:
                return None
            continue
        numbers.append(number >> 1)
        if number & 1 or numbers[0] > _LONGEST_PATH:  # The numbers are zigzag varints, so an odd one is negative.
            return None
        if len(numbers) > numbers[0]:
            return MessageIndexes(tuple(numbers[1:]) or (0,), position + 1)
        number = shift = 0
    return None


def messages_at(file: FileDefinition, path: tuple[int, ...]) -> list[MessageDefinition]:
    """List the messages that a path may name. Clients disagree on whether a map counts as a nested message."""
    found = (_message_at(file, path, counts_maps=counts_maps) for counts_maps in (True, False))
    return list(dict.fromkeys(message for message in found if message and not message.is_map_entry))


def _message_at(file: FileDefinition, path: tuple[int, ...], *, counts_maps: bool) -> MessageDefinition | None:
    message, messages = None, file.messages
    for index in path:
        if index >= len(messages):
            return None
        message = messages[index]
        messages = [nested for nested in message.messages if counts_maps or not nested.is_map_entry]
    return message
