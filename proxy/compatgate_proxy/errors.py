"""How a request or a start fails."""

from collections.abc import Mapping


class StartError(Exception):
    """The server cannot start. The text is the whole message for the operator."""


class Refusal(Exception):
    """Ends a request with the registry's kind of error. Of all its parts, people see only `message`."""

    def __init__(self, status: int, code: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.headers = dict(headers or {})

    def copy(self) -> "Refusal":
        return Refusal(self.status, self.code, self.message, self.headers)


class Recorded(Refusal):
    """Its decision is in the ledger already."""

    @classmethod
    def of(cls, refusal: Refusal) -> "Recorded":
        return cls(refusal.status, refusal.code, refusal.message, refusal.headers)


class Unavailable(Refusal):
    """Something that the gate needs is down. Confluent's clients retry a 503."""

    def __init__(self, reason: str) -> None:
        super().__init__(503, 50301, f"Compatgate cannot answer now: {reason}. Try again.", {"Retry-After": "1"})
        self.reason = reason


class OwnFault(Unavailable):
    def __init__(self) -> None:
        super().__init__("it met a fault of its own, and its log has the details")


class Overloaded(Unavailable):
    def __init__(self) -> None:
        super().__init__("it is overloaded")


class Invalid(Refusal):
    def __init__(self, reason: str) -> None:
        super().__init__(422, 42201, f"Invalid schema: {reason}")


class Forbidden(Refusal):
    def __init__(self, reason: str) -> None:
        super().__init__(403, 403, f"Compatgate refuses this request: {reason}")


class Ambiguous(Forbidden):
    """We cannot tell which subject a request means, so one subject's observe mode cannot let it through."""
