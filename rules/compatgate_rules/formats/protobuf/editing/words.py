"""Finds the words and statements in a part of a text that the parser has accepted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compatgate_rules.formats.protobuf.reading.definitions import TextRange
from compatgate_rules.formats.protobuf.reading.tokens import Tokens

_NESTING = {"{": 1, "[": 1, "}": -1, "]": -1}


class Word(NamedTuple):
    """A name, a number, a quoted string or a punctuation mark."""

    text: str
    start: int
    end: int


def words_in(text: str, at: TextRange | None = None) -> list[Word]:
    tokens, words = Tokens(text), []
    if at:
        tokens.continue_at(at.start)
    while tokens.kind != "end" and not (at and tokens.start >= at.end):
        words.append(Word(tokens.token, tokens.start, tokens.end))
        tokens.take()
    return words


def range_of(words: Sequence[Word]) -> TextRange:
    return TextRange(words[0].start, words[-1].end)


def index_of(words: Sequence[Word], *texts: str, start: int = 0) -> int:
    """Find the first of these words from `start` on. Return the number of words if there is none."""
    return next((index for index in range(start, len(words)) if words[index].text in texts), len(words))


def with_depths(words: Sequence[Word]) -> Iterator[tuple[Word, int]]:
    """Yield each word with the number of brackets and braces that are open after it."""
    depth = 0
    for word in words:
        depth += _NESTING.get(word.text, 0)
        yield word, depth


def items_of(words: Sequence[Word]) -> list[list[Word]]:
    """Split a list at its own commas."""
    items: list[list[Word]] = [[]]
    for word, depth in with_depths(words):
        if word.text == "," and not depth:
            items.append([])
        else:
            items[-1].append(word)
    return [item for item in items if item]


def statements_of(words: Sequence[Word]) -> Iterator[list[Word]]:
    """Split a file, or what is between the braces of a definition, into its statements."""
    statement: list[Word] = []
    for word, depth in with_depths(words):
        statement.append(word)
        # An option's value may be in braces, and its semicolon follows them.
        if not depth and (word.text == ";" or (word.text == "}" and statement[0].text != "option")):
            yield statement
            statement = []
