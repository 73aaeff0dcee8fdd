"""Splits `.proto` text into tokens, one at a time, so that the parser can also match whole lines by itself."""

import re

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading.positions import TextLines
from compatgate_rules.text.wording import show

GAP = r"\s*+(?:(?://[^\n]*+|/\*(?s:.*?)\*/)\s*+)*+"
"""The white space and comments between two tokens."""

STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
# Confluent's registry stores names with hyphens, so a word may have them. Validation refuses them in a new schema.
_TOKEN = re.compile(
    rf"{GAP}(?:(?P<word>[A-Za-z_][\w-]*+)|(?P<number>\.?\d(?:[\w.]|(?<=[\d.][eE])[+-])*+)|(?P<string>{STRING})"
    r"""|(?P<unclosed>["']|/\*)|(?P<symbol>.)|(?P<end>\Z))""",
    re.ASCII,
)
_UP_TO_COMMENT = re.compile(rf"""(?:[^"'/]++|{STRING}|/(?![/*]))*+/""")


class Tokens:
    """A cursor on the next token. `kind` is "word", "number", "string", "symbol" or "end"."""

    __slots__ = ("end", "kind", "previous_end", "start", "text", "token")

    def __init__(self, text: str) -> None:
        self.text = text
        self.token = self.kind = ""
        self.start = self.end = self.previous_end = 0
        self.continue_at(1 if text.startswith("\ufeff") else 0)

    def continue_at(self, offset: int) -> None:
        self.end = offset
        self.take()

    def take(self) -> str:
        """Return the token, and move to the one after it."""
        taken = self.token
        match = _TOKEN.match(self.text, self.end)
        assert match is not None  # Its last two alternatives match anything.
        self.kind = kind = match.lastgroup or ""
        self.previous_end = self.end
        self.start, self.end = match.span(kind)
        self.token = match[kind]
        if kind == "unclosed":
            raise self.error(
                "a comment is never closed" if self.token == "/*" else "a string is not closed on its line"
            )
        return taken

    def peek(self) -> str:
        """Return the token after this one."""
        match = _TOKEN.match(self.text, self.end)
        return match[match.lastgroup or 0] if match else ""

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.take()
        return True

    def expect(self, token: str) -> None:
        if self.token != token:
            raise self.unexpected(f'"{token}"')
        self.take()

    def word(self, expected: str) -> str:
        if self.kind != "word":
            raise self.unexpected(expected)
        return self.take()

    def name(self, expected: str) -> str:
        """Read the name of a definition. As with a hyphen, a stored version may start one with a digit."""
        if self.kind == "number" and self.token.replace("_", "").isalnum() and not self.token.isdigit():
            return self.take()
        return self.word(expected)

    def dotted_name(self, expected: str) -> str:
        """Read a name such as `.shop.Order`."""
        parts = [""] if self.accept(".") else []
        parts.append(self.name(expected))
        while self.accept("."):
            parts.append(self.name("a name after the dot"))
        return ".".join(parts)

    def has_comments(self) -> bool:
        return _UP_TO_COMMENT.match(self.text) is not None

    def unexpected(self, expected: str) -> SchemaError:
        if self.kind == "end":
            return self.error(f"expected {expected} but the text ends", self.previous_end)
        found = f"the string {show(self.token[1:-1], 40)}" if self.kind == "string" else show(self.token, 40)
        return self.error(f"expected {expected} but found {found}")

    def error(self, reason: str, offset: int | None = None, kind: type[SchemaError] = SchemaError) -> SchemaError:
        return TextLines(self.text).error(reason, self.start if offset is None else offset, kind)
