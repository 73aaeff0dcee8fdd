"""The lines in which two texts differ."""

import re
from difflib import SequenceMatcher, unified_diff
from typing import NamedTuple

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NO_FINAL_LINE_FEED = "\n\\ No newline at end of file\n"


class Replacement(NamedTuple):
    """The lines from `start` up to `end`, counted from 0, and the text that takes their place."""

    start: int
    end: int
    text: str


def lines_of(text: str) -> list[str]:
    """Split a text after each line feed. `str.splitlines` would also split at characters that a string may hold."""
    return _LINE.findall(text)


def replacements(old: str, new: str) -> list[Replacement]:
    new_lines = lines_of(new)
    opcodes = SequenceMatcher(None, lines_of(old), new_lines).get_opcodes()
    return [
        Replacement(start, end, "".join(new_lines[new_start:new_end]))
        for tag, start, end, new_start, new_end in opcodes
        if tag != "equal"
    ]


def patch(old: str, new: str, name: str) -> str:
    """Write a unified diff that `git apply` takes."""
    lines = unified_diff(lines_of(old), lines_of(new), f"a/{name}", f"b/{name}")
    return "".join(line if line.endswith("\n") else line + _NO_FINAL_LINE_FEED for line in lines)
