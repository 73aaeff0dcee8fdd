"""When two spellings may mean one table."""

import re
from functools import cache

_QUOTES = re.compile(r"""["'`\[\]]""")


def unquoted(name: str) -> str:
    return _QUOTES.sub("", name)


@cache
def segments(name: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r"[./]", unquoted(name).casefold()))))


def same_table(one: str, other: str) -> bool:
    """Either may be the shorter: a query often leaves its schema to the session."""
    ours, theirs = segments(one), segments(other)
    shared = min(len(ours), len(theirs))
    return shared > 0 and all(map(_same_segment, ours[-shared:], theirs[-shared:]))


def _same_segment(one: str, other: str) -> bool:
    """BigQuery reads `events_*` as every table that starts so."""
    pattern, name = (one, other) if one.endswith("*") else (other, one)
    return one == other or (len(pattern) > 1 and pattern.endswith("*") and name.startswith(pattern[:-1]))
