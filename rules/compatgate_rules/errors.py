"""The library's exceptions. An exception means that no verdict was possible; anything else is a finding."""


class CompatgateError(Exception):
    """The base of every error that the library raises."""


class SchemaError(CompatgateError):
    """A schema is not valid. `path` is the dotted field path, or empty."""

    line: int | None = None
    """The line of the schema's text at which the error is, counted from 1. It is None if that is not known."""
    line_in_reference: tuple[str, int] | None = None
    """The name of the reference that is at fault, and the line of its text, if both are known."""

    def __init__(self, reason: str, path: str = "") -> None:
        super().__init__(reason, path)
        self.reason = reason
        self.path = path

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}" if self.path else self.reason


class LimitError(SchemaError):
    """A schema is larger or deeper than the limits allow."""


class PolicyError(CompatgateError):
    """A policy is not valid. The message has one line for each mistake, which names its line and key."""
