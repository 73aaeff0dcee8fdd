"""Tells a reused number from a renamed field or enum value.

Two versions alone cannot: in both cases the number has another name. It was reused if a version between them lacks the
number, and it came back under another name than it had before.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from compatgate_rules.formats.protobuf.roots import pair_roots
from compatgate_rules.formats.protobuf.types import (
    Numbered,
    ProtobufFile,
    ProtobufMessage,
    local_name,
    numbered_inside,
)
from compatgate_rules.model.types import Type


class FieldRoute(NamedTuple):
    """The way from a root to a message or an enum. Names may differ in each version, but numbers do not."""

    older_file: ProtobufFile
    root_names: tuple[str, str]
    numbers: tuple[int, ...] = ()

    def then(self, number: int) -> "FieldRoute":
        return self._replace(numbers=(*self.numbers, number))


def reused_numbers(
    renamed: Iterable[int], older: Numbered, newer: Numbered, route: FieldRoute, between: Sequence[Type]
) -> Iterator[int]:
    """Choose the reused numbers among those that have other names in `newer` than in `older`."""
    type_names = (local_name(older), local_name(newer))
    steps = [_find(root, route, type_names) for root in between if isinstance(root, ProtobufFile)]
    candidates = set(renamed)
    always_present = candidates.intersection(*(step.by_number if step else () for step in steps))
    for number in sorted(candidates - always_present):
        last_names, was_absent = older.names_of(number), False
        for step in (*steps, newer):
            names = step.names_of(number) if step else ()
            if names and was_absent and set(names).isdisjoint(last_names):
                yield number
                break
            last_names, was_absent = names or last_names, not names


def _find(root: ProtobufFile, route: FieldRoute, type_names: Iterable[str]) -> Numbered | None:
    """Follow the route in one version. If a field on the way is absent, the type may still be there under its name."""
    found = _first_named(root, route.root_names)
    if found is None:  # The root has a third name in this version.
        renamed = (
            after
            for before, after in pair_roots(route.older_file, root).pairs
            if local_name(before) in route.root_names
        )
        found = next((after for after in renamed if isinstance(after, Numbered)), None)
    for number in route.numbers:
        field = found.by_number.get(number) if isinstance(found, ProtobufMessage) else None
        found = numbered_inside(field.type) if field else None
    return found or _first_named(root, type_names)


def _first_named(root: ProtobufFile, names: Iterable[str]) -> Numbered | None:
    return next((root.definitions[name] for name in names if name in root.definitions), None)
