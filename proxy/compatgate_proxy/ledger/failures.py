"""Whatever a database or its driver raises becomes one retriable error."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import SQLAlchemyError

from compatgate_proxy import log
from compatgate_proxy.errors import Unavailable

_REST_SECONDS = 3
_LOG_SECONDS = 30


class LedgerDown(Unavailable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"its ledger is unavailable ({cause})")
        self.cause = cause


class Failures:
    def __init__(self) -> None:
        self._resting_until = 0.0
        self._logged: tuple[str, float] = ("", 0)

    def refuse_while_hanging(self) -> None:
        """A database that has just hung would hold up every request, also in observe mode, for its whole time-out."""
        if time.monotonic() < self._resting_until:
            raise LedgerDown("it does not answer")

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            is_drivers = type(error).__module__.startswith("asyncpg")
            if not is_drivers and not isinstance(error, SQLAlchemyError | OSError | sqlite3.Error):
                raise
            cause, now = getattr(error, "orig", None) or error, time.monotonic()
            if isinstance(cause, TimeoutError):
                self._resting_until = now + _REST_SECONDS
            text = f"{type(cause).__name__}: {cause}"[:500]
            if text != self._logged[0] or now > self._logged[1] + _LOG_SECONDS:
                self._logged = text, now
                log.warning("ledger failed", error=text)
            # Producers are told the kind of failure, not the database's address.
            raise LedgerDown(str(cause) if isinstance(cause, sqlite3.Error) else type(cause).__name__) from None
