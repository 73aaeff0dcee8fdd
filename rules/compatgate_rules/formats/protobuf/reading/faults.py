"""Reports what is wrong with one file, and says where."""

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.reading.definitions import NOWHERE, TextRange
from compatgate_rules.formats.protobuf.reading.positions import TextLines
from compatgate_rules.text.wording import printable, show


class FileFaults:
    """A `reference` is a stored version, so its faults are let pass, and its errors name it."""

    def __init__(self, text: str, options: ParseOptions, reference: str | None = None) -> None:
        self._lines = TextLines(text)
        self._options = options
        self._reference = reference
        self.is_own_file = reference is None
        self.strict = options.strict and self.is_own_file

    def refuse(self, reason: str, at: TextRange) -> None:
        """Report what only a stored version may have. The fault keeps its identity when it moves to another line."""
        if self.strict:
            reason = printable(reason)
            located, line = (reason, None) if at == NOWHERE else self._lines.locate(reason, at.start)
            self._options.refuse(located, identity=reason, line=line)

    def error(self, reason: str, at: TextRange, kind: type[SchemaError] = SchemaError) -> SchemaError:
        """Make the error for something that not even a stored version can be read with."""
        reason = printable(reason)
        return self.attributed(kind(reason) if at == NOWHERE else self._lines.error(reason, at.start, kind))

    def attributed(self, error: SchemaError) -> SchemaError:
        if self._reference is None:
            return error
        attributed = type(error)(f"the reference {printable(show(self._reference))} is unreadable: {error}")
        attributed.line_in_reference = (self._reference, error.line) if error.line else None
        return attributed
