"""Turns offsets into the lines and columns that errors name."""

import re
from bisect import bisect_right
from functools import cached_property

from compatgate_rules.errors import SchemaError
from compatgate_rules.text.wording import printable


class TextLines:
    """Finds where the lines of a text start when it is first asked, since most texts have no error."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self._text))]

    def locate(self, reason: str, offset: int) -> tuple[str, int]:
        """Return the reason with its line and column, and the line. Both are counted from 1."""
        line = bisect_right(self._starts, offset)
        return f"{printable(reason)}, at line {line}, column {offset - self._starts[line - 1] + 1}", line

    def error(self, reason: str, offset: int, kind: type[SchemaError] = SchemaError) -> SchemaError:
        located, line = self.locate(reason, offset)
        error = kind(located)
        error.line = line
        return error
