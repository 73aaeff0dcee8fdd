"""Finds where the values of a JSON text are written. `jsontext.load` must accept the text."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator

from compatgate_rules.text.jsontext import Pointer, strip_comments

# A token is a string, a bracket, a comma or a bare word. Colons and white space are skipped.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{},]|[^\s\[\]{},:"]++')


def json_tokens(text: str) -> Iterator[re.Match[str]]:
    return _TOKEN.finditer(strip_comments(text))


def offsets_in(text: str) -> dict[Pointer, int]:
    """Map the document, each key and each item of a list to its offset. Of two equal keys, the last counts."""
    offsets: dict[Pointer, int] = {}
    # One step for each open bracket: an index in a list, a key in an object, or None while a key is awaited.
    steps: list[str | int | None] = []
    for token in json_tokens(text):
        written = token[0]
        if written in ("]", "}"):
            steps.pop()
        elif written == ",":
            steps[-1] = steps[-1] + 1 if isinstance(steps[-1], int) else None
        else:
            follows_key = bool(steps) and isinstance(steps[-1], str)
            if steps and steps[-1] is None:
                steps[-1] = json.loads(written)
            if not follows_key:
                offsets[tuple(step for step in steps if step is not None)] = token.start()
            if written in ("{", "["):
                steps.append(None if written == "{" else 0)
    return offsets


def lines_in(text: str) -> dict[Pointer, int]:
    """Map the same places to their lines, counted from 1."""
    line_ends = [match.start() for match in re.finditer("\n", text)]
    return {pointer: bisect_left(line_ends, offset) + 1 for pointer, offset in offsets_in(text).items()}
