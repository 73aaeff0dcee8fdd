"""Reads the renames that a producer confirms, as the command line, the gate's route and the console take them."""

from collections.abc import Iterable

from compatgate_rules.text.wording import show


def parse_renames(entries: Iterable[str]) -> dict[str, str]:
    """Read entries of the form `OLD=NEW` or `OLD=`, or raise `ValueError`."""
    renames: dict[str, str] = {}
    for entry in entries:
        old, separator, new = entry.partition("=")
        if not old or not separator:
            raise ValueError(f"{show(entry)} is not a rename; write OLD=NEW, or OLD= for a field that was only removed")
        if renames.setdefault(old, new) != new:
            raise ValueError(f"{show(old)} cannot be renamed to both {show(renames[old])} and {show(new)}")
    return renames
