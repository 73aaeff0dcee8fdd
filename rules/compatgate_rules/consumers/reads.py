"""Resolves the names that a consumer reads to the fields of a schema.

A table spells `customer.id` as CUSTOMER_ID, and a change event has it under `after`. The matching is generous,
because a read that is not matched to its field would let a breaking change through.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from compatgate_rules.evidence import EVERY_FIELD, Confidence, Consumer, Origin
from compatgate_rules.model.paths import all_fields, fields_at, join, objects_of
from compatgate_rules.model.types import Field, Object, Type, is_never
from compatgate_rules.text.globs import is_pattern, matches, path_prefixes

WHOLE_RECORD = ""
"""The path that stands for every field."""

_COMPLETE_CONFIDENCES = (Confidence.EXPLICIT, Confidence.PARSED)
_MAX_SEARCH_STEPS = 10_000
_MIN_TYPO_SIMILARITY = 0.85
_CHANGE_EVENT_ENVELOPES = ("after", "before")
_WHOLE_RECORD_COLUMNS = frozenset(
    {"recordcontent", "payload", "value", "data", "body", "message", "record", "event", "json", "raw", "airbytedata"}
)
"""The normalized names that sinks give to a column which holds the whole record."""


@dataclass(frozen=True)
class ResolvedReads:
    """The fields that one consumer reads in one version."""

    paths: frozenset[str]
    """The paths without wildcards. They may include `WHOLE_RECORD`."""
    wildcards: tuple[str, ...]
    """The reads with wildcards. They are kept because a shared type can have too many paths to list."""
    unknown_paths: tuple[str, ...]
    """The reads that name no field."""
    is_complete: bool
    """Whether the consumer is known to read nothing else."""

    def includes(self, path: str) -> bool:
        """Tell whether the consumer reads this path, a field inside it, or a field that contains it."""
        if WHOLE_RECORD in self.paths or path in self._paths_and_parents:
            return True
        prefixes = path_prefixes(path)
        if not self.paths.isdisjoint(prefixes):
            return True
        return any(matches(pattern, prefix) for pattern in self.wildcards for prefix in prefixes)

    def may_include(self, path: str) -> bool:
        return not self.is_complete or self.includes(path)

    def patterns(self) -> list[str]:
        """List glob patterns that together match the same paths as `includes`."""
        descendants = [join(path, "*") for path in (*sorted(self.paths), *self.wildcards)]
        return [*sorted(self._paths_and_parents), *self.wildcards, *descendants]

    @cached_property
    def _paths_and_parents(self) -> frozenset[str]:
        paths = (*self.paths, *map(_path_above_wildcard, self.wildcards))
        return frozenset(prefix for path in paths for prefix in (WHOLE_RECORD, *path_prefixes(path)))


class _SpellingIndex(NamedTuple):
    """The paths of a schema by their normalized spellings, other names included."""

    by_path: dict[str, list[str]]
    by_suffix: dict[str, list[str]]
    """The paths by the spelling of their last segments: `a.b.c` is under `bc` and under `c`."""


class ReadResolver:
    """Resolves reads against one version of a schema, and caches the results."""

    def __init__(self, root: Type | None, next_root: Type | None = None) -> None:
        """Without a `root`, each read is taken as it is written. A field of `next_root` is never taken for a typo."""
        self._root = root
        self._next_root = next_root
        self._resolved: dict[tuple[str, bool], list[str]] = {}
        self._fields_by_spelling: dict[Object, dict[str, list[Field]]] = {}

    def resolve(self, consumer: Consumer) -> ResolvedReads:
        is_declared = consumer.origin is Origin.DECLARED
        paths_by_read = {read: self.paths_for(read, is_declared=is_declared) for read in consumer.reads or ()}
        names = {name for read, paths in paths_by_read.items() for name in (read, *paths)}
        # If none of a table's columns is a field, the table holds the record in some way that we do not know.
        is_unrecognised = not is_declared and bool(paths_by_read) and not any(paths_by_read.values())
        return ResolvedReads(
            paths=frozenset(name for name in names if not is_pattern(name)),
            wildcards=tuple(read for read in paths_by_read if is_pattern(read) and read != EVERY_FIELD),
            unknown_paths=tuple(read for read, paths in paths_by_read.items() if not paths),
            is_complete=consumer.confidence in _COMPLETE_CONFIDENCES and not is_unrecognised,
        )

    def paths_for(self, read: str, *, is_declared: bool) -> list[str]:
        """List the paths of the fields that one read may mean.

        A person wrote a declared read as a field's path, so it may have a typo. Any other read may be a column's name.
        """
        if read == EVERY_FIELD:
            return [WHOLE_RECORD]
        if self._root is None:
            return [read]
        if (read, is_declared) not in self._resolved:
            paths = self._match_pattern(read) if is_pattern(read) else self._match_name(self._root, read, is_declared)
            self._resolved[read, is_declared] = list(dict.fromkeys(paths))
        return self._resolved[read, is_declared]

    def _match_pattern(self, pattern: str) -> list[str]:
        """Match the pattern from the root, or else at any depth and in any case."""
        all_paths = [path for paths in self._index.by_path.values() for path in paths]
        if matching := [path for path in all_paths if matches(pattern, path)]:
            return matching
        return [path for path in all_paths if matches(f"*.{pattern}".casefold(), f".{path}".casefold())]

    def _match_name(self, root: Type, read: str, is_declared: bool) -> list[str]:
        """Try each way to read the name, from the most literal to the loosest."""
        exact = [read] if fields_at(root, read) else []
        if exact and is_declared:
            return exact
        spelling = _normalize(read)
        # An exact match does not end the search: a change event has an `op` and a `source`, and its row may too.
        flattened = [
            path for envelope in ("", *_CHANGE_EVENT_ENVELOPES) for path in self._unflatten(root, spelling, envelope)
        ]
        return (
            [*exact, *flattened]
            or self._index.by_suffix.get(spelling)
            or self._match_in_named_root(root, read, is_declared)
            or (self._match_typo(read) if is_declared else self._match_wrapper_column(read))
            or self._match_open_parent(root, read)
        )

    def _match_in_named_root(self, root: Type, read: str, is_declared: bool) -> list[str]:
        """Match a read that starts with the name of a whole record's type, as in `Order.id`."""
        names = (alternative.name for alternative in root.alternatives if alternative.name)
        prefixes = (f"{spelling}." for name in names for spelling in (name.full, name.short))
        prefix = next((prefix for prefix in prefixes if read.startswith(prefix)), None)
        return self.paths_for(read.removeprefix(prefix), is_declared=is_declared) if prefix else []

    def _match_typo(self, read: str) -> list[str]:
        if self._next_root is not None and fields_at(self._next_root, read):
            return []
        closest = get_close_matches(_normalize(read), self._index.by_path, n=1, cutoff=_MIN_TYPO_SIMILARITY)
        return self._index.by_path[closest[0]] if closest else []

    def _match_wrapper_column(self, read: str) -> list[str]:
        """Match a column that is no field because it holds the record, as in `record_content.amount`."""
        column, _, inner_path = read.partition(".")
        if _normalize(column) in self._index.by_path:
            return []
        if inner_path:
            return self.paths_for(inner_path, is_declared=False)
        return [WHOLE_RECORD] if _normalize(column) in _WHOLE_RECORD_COLUMNS else []

    def _match_open_parent(self, root: Type, read: str) -> list[str]:
        """Match a read of something that the schema does not declare, such as a map's key, to the field around it."""
        parent = read.rpartition(".")[0]
        if not parent:
            return []
        return [
            path
            for path in self.paths_for(parent, is_declared=False)
            if any(_has_undeclared_parts(field.type) for field in fields_at(root, path))
        ]

    def _unflatten(self, root: Type, spelling: str, envelope: str) -> list[str]:
        """Find the paths under `envelope` whose names, run together, give the spelling.

        A spelling that leads into a map matches the map.
        """
        paths = []
        queue = [(root, "", envelope + spelling)]
        for parent_type, path, remaining in queue:
            if len(queue) > _MAX_SEARCH_STEPS:  # the name can be split in so many ways that any field may be meant
                return [WHOLE_RECORD]
            for parent in objects_of(parent_type):
                is_map = not parent.fields and not is_never(parent.extras)
                if is_map and path not in ("", envelope):
                    paths.append(path)
                for field, rest in self._fields_starting(parent, remaining):
                    if rest:
                        queue.append((field.type, join(path, field.name), rest))
                    else:
                        paths.append(join(path, field.name))
        return paths

    def _fields_starting(self, parent: Object, spelling: str) -> Iterator[tuple[Field, str]]:
        """Yield each field with whose name the spelling starts, and the rest of the spelling."""
        if parent not in self._fields_by_spelling:
            self._fields_by_spelling[parent] = _index_fields(parent)
        fields_by_spelling = self._fields_by_spelling[parent]
        for length in range(1, len(spelling) + 1):
            for field in fields_by_spelling.get(spelling[:length], ()):
                yield field, spelling[length:]

    @cached_property
    def _index(self) -> _SpellingIndex:
        return _index_paths(self._root) if self._root else _SpellingIndex({}, {})


def same_name(first: str, second: str) -> bool:
    """Tell whether two names differ only in case and punctuation."""
    return _normalize(first) == _normalize(second)


def _normalize(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def _names_of(field: Field) -> list[str]:
    """List the names that mean a field. A oneof's name means all its members, and a sink may nest them in it."""
    names = [field.name, *field.other_names]
    return [*names, field.group, *(f"{field.group}.{name}" for name in names)] if field.group else names


def _index_paths(root: Type) -> _SpellingIndex:
    index = _SpellingIndex({}, {})
    for path, field in all_fields(root):
        parent_prefix = path.removesuffix(field.name)
        for name in _names_of(field):
            segments = f"{parent_prefix}{name}".split(".")
            index.by_path.setdefault(_normalize("".join(segments)), []).append(path)
            for start in range(1, len(segments)):
                index.by_suffix.setdefault(_normalize("".join(segments[start:])), []).append(path)
    return index


def _index_fields(parent: Object) -> dict[str, list[Field]]:
    fields_by_spelling: dict[str, list[Field]] = {}
    for field in parent.fields:
        for spelling in {_normalize(name) for name in _names_of(field)}:
            fields_by_spelling.setdefault(spelling, []).append(field)
    return fields_by_spelling


def _path_above_wildcard(pattern: str) -> str:
    """Cut a pattern before its first segment that has a wildcard: `a.b.c*` gives `a.b`."""
    return re.split(r"[*?]", pattern)[0].rpartition(".")[0]


def _has_undeclared_parts(field_type: Type) -> bool:
    """Tell whether a value may have members that the schema does not name, as a map or JSON in a string does."""
    objects = list(objects_of(field_type))
    return not objects or any(not is_never(object_type.extras) for object_type in objects)
