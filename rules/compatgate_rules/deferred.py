"""Imports that wait until they are used, so that a short command does not pay for what it does not need.

The real import goes in a branch that only mypy and import-linter follow, so that both still check it:

    if TYPE_CHECKING:
        from compatgate_rules.compare import regex
    else:  # Only JSON Schema has patterns.
        regex = deferred("compatgate_rules.compare.regex")
"""

from importlib import import_module

_NAMES: list[str] = []
"""The name of every module that has been deferred so far, and that a server may need."""


class _DeferredModule:
    """A stand-in for a module. `importlib.util.LazyLoader` would not do, because it is not safe among threads."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, attribute: str) -> object:
        value = getattr(import_module(self.__name__), attribute)
        setattr(self, attribute, value)  # Later uses then cost no more than with the module itself.
        return value


def deferred(name: str, *, in_servers: bool = True) -> object:
    """Return a stand-in that imports the module when one of its attributes is first read.

    Without `in_servers`, `load_deferred` leaves the module out. That is for code that the gate never runs.
    """
    if in_servers:
        _NAMES.append(name)
    return _DeferredModule(name)


def load_deferred() -> None:
    """Import all that is deferred. A server calls this as it starts, so that no request waits for an import."""
    for name in _NAMES:  # The list grows during the loop if one of these modules defers others.
        import_module(name)
