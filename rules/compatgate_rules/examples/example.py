"""What an example is, and the budget that keeps the search for one short and deterministic."""

from dataclasses import dataclass

from compatgate_rules.jsontext import Json


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    """A whole record of the writer, and either what the reader makes of it or the reader's error."""

    written: Json
    read: Json = None
    error: str | None = None
    summary: str
    """The same in a few words, about the one value that matters."""

    def to_dict(self) -> dict[str, Json]:
        outcome = {"read": self.read} if self.error is None else {"error": self.error}
        return {"written": self.written, **outcome}


class NoExample(Exception):
    """The search has run out of steps or of ideas."""


class Budget:
    def __init__(self, steps: int) -> None:
        self._left = steps

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise NoExample
