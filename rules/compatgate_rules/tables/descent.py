"""An old version's fields, followed through every version since. Two ends alone can pair the wrong ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from compatgate_rules.globs import lineage
from compatgate_rules.jsontext import show
from compatgate_rules.model import Type
from compatgate_rules.paths import join, listed
from compatgate_rules.policy.file import MappingSection
from compatgate_rules.tables.layout import record_of
from compatgate_rules.tables.matching import fields_along, innermost, successors
from compatgate_rules.tables.projection import Projection, project

_MOST_RECORDS = 5000
_Moves = dict[str, str | None]
"""The new path of each field that was renamed, or None if it was removed."""


def project_along(
    versions: Sequence[Type], whole_range: Sequence[Type], mappings: Sequence[MappingSection]
) -> Projection:
    """From the first of `versions` to the last. `whole_range` are all that the mappings were written for."""
    old, new = versions[0], versions[-1]
    # A mapping for a field that only other versions of the range have is no mistake.
    own = [e for e in mappings if _has(old, e.field) or not any(_has(root, e.field) for root in whole_range)]
    blocked = dict(_stale_expressions(own, versions))
    settled = {each.field for each in own if each.source or each.expression}
    for path, became in _misleading(versions):
        if settled.isdisjoint(lineage(path)):
            settled.add(path)
            if became is None:
                mapping = f"{{field: {show(path)}, from: {show(path)}}}"
                blocked[path] = f"it was removed, and a later field has its name; if that is the same, write {mapping}"
            else:
                stated = next((each for each in own if each.field == path), MappingSection.model_construct(field=path))
                own = [*(each for each in own if each is not stated), stated.model_copy(update={"source": became})]
    projection = project(old, new, own)
    return replace(projection, blocked=dict(sorted((blocked | dict(projection.blocked)).items())))


def _misleading(versions: Sequence[Type]) -> Iterator[tuple[str, str | None]]:
    """The paths that end up elsewhere than the first and the last version suggest."""
    steps = [moves for before, after in pairwise(versions if versions[2:] else ()) if (moves := _moves(before, after))]
    direct = _moves(versions[0], versions[-1]) if steps else {}
    for path, _ in listed(versions[0]) if steps else ():
        became: str | None = path
        for moves in steps:
            became = became and _moved(became, moves)
        if became != _moved(path, direct):
            yield path, became


def _moves(old: Type, new: Type) -> _Moves:
    found: _Moves = {}
    queue = [(old, new, "", "")]
    for one, other, old_path, new_path in queue:
        before, after = record_of(innermost(one)), record_of(innermost(other))
        if before and after and before.whole != after.whole and len(queue) < _MOST_RECORDS:
            became = successors(before, after)
            for field in before.fields:
                heir, path = became.get(field), join(old_path, field.name)
                if heir is None or heir.name != field.name:
                    found[path] = join(new_path, heir.name) if heir else None
                if heir and heir.whole != field.whole:
                    queue.append((field.type, heir.type, path, join(new_path, heir.name)))
    return found


def _moved(path: str, moves: _Moves) -> str | None:
    nearest = next((each for each in reversed(lineage(path)) if each in moves), None)
    return path if nearest is None else (heir := moves[nearest]) and heir + path[len(nearest) :]


def _stale_expressions(mappings: Sequence[MappingSection], versions: Sequence[Type]) -> Iterator[tuple[str, str]]:
    """We do not parse SQL. But one that names columns, and none that new rows fill, can only give nulls."""
    for mapping in (each for each in mappings if each.expression):
        *earlier, current = (_columns(each) for each in versions)
        for text in (mapping.expression or {}).values():
            words = set(re.findall(r"(?<!\bas )\b\w+\b(?!\s*\()", re.sub("'[^']*'", "", text.casefold())))
            if words.isdisjoint(current) and (gone := words & set[str]().union(*earlier)):
                yield mapping.field, f"its expression reads {show(min(gone))}, which the new version does not have"


def _columns(root: Type) -> set[str]:
    record = record_of(root)
    return {word for field in (record.fields if record else ()) for word in re.findall(r"\w+", field.name.casefold())}


def _has(root: Type, path: str) -> bool:
    record = record_of(root)
    return bool(record and fields_along(record, path, through_items=True))
