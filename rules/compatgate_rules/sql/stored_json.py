"""Whether a value that a table keeps as JSON still serves a reader of an old version.

The generated SQL does not rewrite such a value, so the old reader gets it exactly as the new version wrote it.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from compatgate_rules.compare.pairing import pair_alternatives
from compatgate_rules.model.describe import describe, describe_type
from compatgate_rules.model.paths import join
from compatgate_rules.model.types import Alternative, Array, Date, Object, TimeUnit, Type, is_any, is_never
from compatgate_rules.sql.conversions import served_layout
from compatgate_rules.sql.layout import scalar_layout
from compatgate_rules.sql.matching import successors
from compatgate_rules.sql.meanings import Meanings
from compatgate_rules.sql.symbols import describe_renames, renamed_symbols

_MAX_STEPS = 200_000


class ValueChange(NamedTuple):
    """The old and the new type of the value at one path."""

    old: Type
    new: Type
    meanings: Meanings
    """The meanings that the two types inherit from what is around them."""
    path: str


class _JsonObstacle(NamedTuple):
    """A change that would break or mislead a reader of the old version."""

    reason: str
    is_structural: bool = True
    """True if only the structure changed. A `cast` in a mapping accepts another structure, but not another meaning."""


class StoredJsonCheck:
    """A search for obstacles in JSON values. All the searches of one instance share one budget of steps."""

    def __init__(self) -> None:
        self._steps = 0

    def first_obstacle(self, change: ValueChange) -> str | None:
        """Say why the value cannot be served untouched, or return None if it can."""
        obstacles = self._obstacles(change, lambda _path: True)
        return next((obstacle.reason for obstacle in obstacles), None)

    def first_meaning_change(self, change: ValueChange, is_relevant: Callable[[str], bool]) -> str | None:
        """Return the first obstacle that is more than structural, looking only at the relevant paths."""
        obstacles = self._obstacles(change, is_relevant)
        return next((obstacle.reason for obstacle in obstacles if not obstacle.is_structural), None)

    def _obstacles(self, start: ValueChange, is_relevant: Callable[[str], bool]) -> Iterator[_JsonObstacle]:
        pending = deque([start])
        visited = set()
        while pending:
            old, new, inherited, path = pending.popleft()
            meanings = inherited.within(old, new)
            is_unchanged = old.structure_hash == new.structure_hash and not meanings.change
            if is_unchanged or is_never(old) or is_never(new):
                continue
            if (old, new, meanings) in visited or not is_relevant(path):
                continue
            visited.add((old, new, meanings))
            change = ValueChange(old, new, meanings, path)
            if is_any(old) or is_any(new):
                yield from _compare_with_any(change)
                continue
            self._steps += len(new.alternatives) * (1 + len(old.structure_hashes - new.structure_hashes))
            if self._steps > _MAX_STEPS:
                yield _JsonObstacle("it changed in too many places to follow", is_structural=False)
                return
            for result in _compare_alternatives(change):
                if isinstance(result, _JsonObstacle):
                    yield result
                else:
                    self._steps += 1
                    pending.append(result)


def _compare_with_any(change: ValueChange) -> Iterator[_JsonObstacle]:
    """Compare two types of which at least one allows any value."""
    if change.meanings.change:
        yield _JsonObstacle(f"{change.path}: {change.meanings.change}", is_structural=False)
    elif not is_any(change.old):
        yield _JsonObstacle(f"{change.path}: {describe_type(change.old)} became any value")


def _compare_alternatives(change: ValueChange) -> Iterator[ValueChange | _JsonObstacle]:
    """Yield the obstacles at this level, and the inner values that are still to be compared."""
    path = change.path
    pairs, removed, added = pair_alternatives(change.old.alternatives, change.new.alternatives)
    if removed and added:
        yield _JsonObstacle(f"{path}: {describe(removed[0])} became {describe(added[0])}")
    for old, new in pairs:
        meanings = change.meanings.within(_as_type(old), _as_type(new))
        if isinstance(old, Array) and isinstance(new, Array):
            for index in range(max(len(old.prefix), len(new.prefix)) + 1):
                yield ValueChange(old.at(index), new.at(index), meanings, path)
        elif isinstance(old, Object) and isinstance(new, Object):
            yield from _compare_objects(old, new, meanings, path)
        else:
            yield from _compare_scalars(old, new, meanings, path)


def _compare_objects(old: Object, new: Object, meanings: Meanings, path: str) -> Iterator[ValueChange | _JsonObstacle]:
    new_types_by_pattern = dict(new.pattern_types)
    for pattern, old_type in old.pattern_types:
        yield ValueChange(old_type, new_types_by_pattern.get(pattern, new.extras), meanings, path)
    new_fields = successors(old, new)
    for old_field in old.fields:
        field_path = join(path, old_field.name)
        new_field = new_fields.get(old_field)
        if new_field is None:
            yield _JsonObstacle(f"{field_path} was removed")
            continue
        if new_field.name != old_field.name:
            yield _JsonObstacle(f"{field_path} was renamed")
        yield ValueChange(old_field.type, new_field.type, meanings.within(old_field, new_field), field_path)
    if old.key_type and new.key_type:
        yield ValueChange(old.key_type, new.key_type, Meanings(), path)
    yield ValueChange(old.extras, new.extras, meanings, path)


def _compare_scalars(old: Alternative, new: Alternative, meanings: Meanings, path: str) -> Iterator[_JsonObstacle]:
    old_layout, new_layout = scalar_layout(_as_type(old)), scalar_layout(_as_type(new))
    fits = old_layout is not None and new_layout is not None and served_layout(old_layout, new_layout) is not None
    # A column's type converts between units of time, but nothing does so inside JSON.
    if not fits or _time_unit(old) != _time_unit(new):
        yield _JsonObstacle(f"{path}: {describe(old)} became {describe(new)}")
    if renames := renamed_symbols(_as_type(old), _as_type(new)):
        yield _JsonObstacle(f"{path}: {describe_renames(renames)}")
    if meanings.change:
        yield _JsonObstacle(f"{path}: {meanings.change}", is_structural=False)


def _time_unit(alternative: Alternative) -> TimeUnit | None:
    return alternative.unit if isinstance(alternative, Date) else None


def _as_type(alternative: Alternative) -> Type:
    return Type(alternatives=(alternative,))
