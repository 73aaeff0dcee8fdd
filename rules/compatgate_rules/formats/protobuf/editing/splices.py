"""Collects changes to a text, and lays out new statements like those around them."""

import re
from typing import NamedTuple

from compatgate_rules.formats.protobuf.reading.definitions import TextRange

_REST_OF_LINE = re.compile(r"([ \t]*(?://[^\r\n]*|/\*(?:(?!\*/)[^\n])*\*/[ \t]*)?)(?:\r?\n|\Z)")
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r"^([ \t]+)\w", re.MULTILINE)


class Snippet(NamedTuple):
    """A statement with its comments. It has no indentation of its own, and its lines end in a line feed."""

    statement: str
    comments_above: str = ""
    comment_after: str = ""

    def __str__(self) -> str:
        return self.comments_above + self.statement + self.comment_after


class Splices:
    """Changes to one text. Every offset is into that text as it was."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._splices: list[tuple[int, int, str]] = []

    def replace(self, at: TextRange, replacement: str) -> None:
        if self.text[at.start : at.end] != replacement:
            self._splices.append((at.start, at.end, replacement))

    def insert(self, offset: int, addition: str) -> None:
        self._splices.append((offset, offset, addition))

    def remove_statement(self, at: TextRange, *, with_gap: bool = False) -> None:
        """Take out a statement. If it has its lines to itself, they go too, with its comments.

        `with_gap` also takes out the empty line above it.
        """
        rest = _REST_OF_LINE.match(self.text, at.end)
        if rest and self.starts_line(at.start):
            start = self._start_of_comments(at.start)
            above = self._line_start(max(start - 1, 0))
            has_gap = with_gap and self.text[above:start].isspace()
            self.replace(TextRange(above if has_gap else start, rest.end()), "")
        elif self.starts_line(at.start):
            self.replace(TextRange(at.start, at.end + len(self._spaces_at(at.end))), "")
        else:
            self.replace(TextRange(at.start - (self.text[at.start - 1] == " "), at.end), "")

    def insert_after(self, at: TextRange, snippet: Snippet, *, apart: bool = False) -> None:
        """Add a statement after another. With `apart`, an empty line lies between them."""
        rest = _REST_OF_LINE.match(self.text, at.end)
        if rest is None:
            self.insert(at.end, f" {snippet.statement}")
            return
        line_end = "" if rest[0].endswith("\n") else "\n"
        self.insert(rest.end(), line_end + "\n" * apart + indented(str(snippet), self.indent_at(at.start)) + "\n")

    def insert_before(self, at: TextRange, snippet: Snippet, *, apart: bool = False) -> None:
        if self.starts_line(at.start):
            lines = indented(str(snippet), self.indent_at(at.start)) + "\n" * (1 + apart)
            self.insert(self._start_of_comments(at.start), lines)
        else:
            self.insert(at.start, f"{snippet.statement} ")

    def insert_last(self, at: TextRange, snippet: Snippet) -> None:
        """Add a statement at the end of a definition's braces."""
        brace = at.end - 1
        if self.starts_line(brace):
            self.insert(
                self._line_start(brace), indented(str(snippet), self.indent_at(brace) + indent_step(self.text)) + "\n"
            )
        else:
            self.insert(brace, f"{'' if self.text[brace - 1] == ' ' else ' '}{snippet.statement} ")

    def snippet(self, at: TextRange) -> Snippet:
        """Copy a statement, with the changes that have been made inside it."""
        rest = _REST_OF_LINE.match(self.text, at.end)
        above = ""
        if self.starts_line(at.start):
            above = self.text[self._start_of_comments(at.start) : self._line_start(at.start)]
        indent = re.compile(f"^{self.indent_at(at.start)}", re.MULTILINE)
        parts = (self._spliced(at), above, rest[1].rstrip() if rest else "")
        statement, above, after = (part.replace("\r\n", "\n") for part in parts)
        return Snippet(indent.sub("", statement), indent.sub("", above), after)

    def result(self) -> str:
        return self._spliced(TextRange(0, len(self.text)))

    def indent_at(self, offset: int) -> str:
        return self._spaces_at(self._line_start(offset))

    def starts_line(self, offset: int) -> bool:
        return not self.text[self._line_start(offset) : offset].strip()

    def _spliced(self, at: TextRange) -> str:
        parts: list[str] = []
        position = at.start
        line_end = "\r\n" if "\r\n" in self.text else "\n"
        for start, end, replacement in sorted(self._splices, key=lambda splice: splice[:2]):
            if start >= position:  # A change inside a statement that is taken out has no effect.
                parts += (self.text[position:start], re.sub(r"\r?\n", line_end, replacement))
                position = end
        return "".join(parts) + self.text[position : at.end]

    def _spaces_at(self, offset: int) -> str:
        spaces = _INDENT.match(self.text, offset)
        return spaces[0] if spaces else ""

    def _line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def _start_of_comments(self, offset: int) -> int:
        """Find the first of the comment lines that stand directly above a line."""
        start = self._line_start(offset)
        while start:
            above = self._line_start(start - 1)
            line = self.text[above:start].strip()
            if line.endswith("*/") and not line.startswith("//"):
                opening = self.text.rfind("/*", 0, start)
                if opening < 0 or not self.starts_line(opening):
                    break
                above = self._line_start(opening)
            elif not line.startswith("//") or "*/" in line:
                break
            start = above
        return start


def indent_step(text: str) -> str:
    """Find one level of a text's indentation."""
    first = _FIRST_INDENT.search(text)
    return first[1] if first else "  "


def indented(lines: str, indent: str) -> str:
    return "\n".join(indent + line if line else line for line in lines.split("\n"))
