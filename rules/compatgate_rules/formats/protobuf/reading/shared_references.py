"""Keeps linked references, since many schemas and versions import the same ones.

Invariant: how a file in here is read depends only on its sources. So a schema is the same with or without this cache.
"""

from collections.abc import Mapping
from threading import Lock
from typing import NamedTuple, TypeAlias

from cachetools import LRUCache

from compatgate_rules.formats.protobuf.reading.definitions import FileDefinition

_MOST_CHARACTERS = 4_000_000
_OVERHEAD = 200
"""What a source counts as besides its text, so that many tiny files fill the cache too."""


class ImportSource(NamedTuple):
    reference_text: str | None
    """It is None for a built-in file, and for a path that nothing supplies."""
    file: FileDefinition | None


Sources: TypeAlias = dict[str, ImportSource]
"""A file and all that it imports, directly or not, by path. Each follows those that it imports."""


def _size(sources: Sources) -> int:
    return sum(_OVERHEAD + len(path) + len(source.reference_text or "") for path, source in sources.items())


_CACHE: LRUCache[tuple[str, str, int], Sources] = LRUCache(_MOST_CHARACTERS, _size)
_LOCK = Lock()


def keep_reference(path: str, text: str, max_depth: int, sources: Sources) -> None:
    if _size(sources) <= _MOST_CHARACTERS:
        with _LOCK:
            _CACHE[path, text, max_depth] = sources


def find_reference(
    path: str, max_depth: int, references: Mapping[str, str], in_use: Mapping[str, FileDefinition]
) -> Sources | None:
    """Find a reference that was linked to the texts in `references`, and to no second copy of a file `in_use`."""
    with _LOCK:
        sources = _CACHE.get((path, references[path], max_depth), {})
    for imported, (text, file) in sources.items():
        if references.get(imported) != text or in_use.get(imported, file) is not file:
            return None
    return sources or None
