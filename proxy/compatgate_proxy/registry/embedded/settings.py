"""Configuration and mode. Each is looked up by scope, and the first whole record wins: keys are never inherited."""

import json
from enum import StrEnum
from sqlite3 import Connection
from typing import Literal

from compatgate_proxy.registry.embedded.bodies import Config
from compatgate_proxy.registry.embedded.errors import ApiError, Code
from compatgate_proxy.registry.embedded.names import GLOBAL_CONTEXT, Subject
from compatgate_rules.subjects import DEFAULT_CONTEXT

DEFAULT_LEVEL = "BACKWARD"

TOP = Subject(DEFAULT_CONTEXT, "")
_GLOBAL = Subject(GLOBAL_CONTEXT, "")

_Kind = Literal["config", "mode"]


class Mode(StrEnum):
    READWRITE = "READWRITE"
    READONLY = "READONLY"
    READONLY_OVERRIDE = "READONLY_OVERRIDE"
    IMPORT = "IMPORT"


def own_config(db: Connection, scope: Subject) -> Config | None:
    stored = _get(db, scope, "config")
    return None if stored is None else Config.model_validate(json.loads(stored))


def config(db: Connection, scope: Subject) -> Config:
    return next(filter(None, (own_config(db, outer) for outer in _outwards(scope))), Config())


def set_config(db: Connection, scope: Subject, value: Config | None) -> None:
    _set(db, scope, "config", None if value is None else json.dumps(value.wire()))


def unalias(db: Connection, subject: Subject) -> Subject:
    """One hop only."""
    own = own_config(db, subject) if subject.name else None
    return Subject.parse(own.alias, subject.context) if own and own.alias else subject


def own_mode(db: Connection, scope: Subject) -> Mode | None:
    stored = _get(db, scope, "mode")
    return None if stored is None else Mode(stored)


def mode(db: Connection, scope: Subject) -> Mode:
    modes = [own_mode(db, outer) for outer in _outwards(scope)]
    if Mode.READONLY_OVERRIDE in (*modes, own_mode(db, TOP)):
        return Mode.READONLY_OVERRIDE
    return next(filter(None, modes), Mode.READWRITE)


def set_mode(db: Connection, scope: Subject, value: Mode | None) -> None:
    _set(db, scope, "mode", value)


def require_writable(db: Connection, scope: Subject) -> Mode:
    current = mode(db, scope)
    if current in (Mode.READONLY, Mode.READONLY_OVERRIDE):
        raise ApiError(Code.NOT_PERMITTED, f"The {scope.label} is in read-only mode")
    return current


def forget(db: Connection, subject: Subject) -> None:
    db.execute("DELETE FROM settings WHERE context = ? AND name = ?", subject)


def _outwards(scope: Subject) -> tuple[Subject, ...]:
    return scope, Subject(scope.context, ""), _GLOBAL


def _get(db: Connection, scope: Subject, kind: _Kind) -> str | None:
    row = db.execute(
        "SELECT value FROM settings WHERE context = ? AND name = ? AND kind = ?", (*scope, kind)
    ).fetchone()
    return str(row[0]) if row else None


def _set(db: Connection, scope: Subject, kind: _Kind, value: str | None) -> None:
    if value is None:
        db.execute("DELETE FROM settings WHERE context = ? AND name = ? AND kind = ?", (*scope, kind))
    else:
        db.execute("REPLACE INTO settings VALUES (?, ?, ?, ?)", (*scope, kind, value))
