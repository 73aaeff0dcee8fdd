"""Pairs the messages and enums of a schema with those of a stored version."""

from collections.abc import Iterator
from typing import NamedTuple

from compatgate_rules.formats.protobuf.comparison.number_changes import pair_by_number
from compatgate_rules.formats.protobuf.reading.definitions import TypeDefinition
from compatgate_rules.formats.protobuf.roots import pair_roots
from compatgate_rules.formats.protobuf.types import (
    DefinedBy,
    Numbered,
    ProtobufEnum,
    ProtobufFile,
    ProtobufMessage,
    local_name,
    numbered_inside,
)
from compatgate_rules.model.paths import join


class NumberedPair(NamedTuple):
    new: Numbered
    old: Numbered
    path: str
    """The shortest path that leads to the two."""


def paired_types(new: ProtobufFile, old: ProtobufFile) -> Iterator[NumberedPair]:
    """Yield each type that the new file itself defines, with the one that it was made from."""
    own = set(new.linked.file.types())
    roots = [(after, before) for before, after in pair_roots(old, new).pairs]
    # A type that a field uses is met there first, so that its edits have the paths of its findings.
    starts = sorted(roots, key=lambda pair: pair[0] not in new.alternatives)
    namesakes = [(after, old.definitions[name]) for name, after in new.definitions.items() if name in old.definitions]
    seen: set[object] = set()
    for group in (starts[: sum(after in new.alternatives for after, _ in roots)], starts, namesakes):
        queue: list[tuple[object, object, str]] = [(after, before, "") for after, before in group]
        for after, before, path in queue:
            if not (isinstance(after, ProtobufMessage | ProtobufEnum) and isinstance(before, type(after))):
                continue
            if after in seen or definition_of(after) not in own or is_another_type(after, before, new, old):
                continue
            seen.add(after)
            yield NumberedPair(after, before, path)
            if isinstance(after, ProtobufMessage) and isinstance(before, ProtobufMessage):
                for was, now in pair_by_number(before, after).pairs:
                    field, old_field = after.by_number[now], before.by_number[was]
                    queue.append((numbered_inside(field.type), numbered_inside(old_field.type), join(path, field.name)))


def is_another_type(after: Numbered, before: Numbered, new: ProtobufFile, old: ProtobufFile) -> bool:
    """Tell whether a field now uses a different type, and not its old type under a new name."""
    name, old_name = local_name(after), local_name(before)
    return name != old_name and (old_name in new.definitions or name in old.definitions)


def definition_of(numbered: Numbered) -> TypeDefinition:
    assert isinstance(numbered.source, DefinedBy)
    return numbered.source.definition
