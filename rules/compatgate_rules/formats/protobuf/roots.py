"""Which messages of a file are whole records, and which of them correspond in two versions."""

from collections.abc import Collection, Iterable, Iterator

from compatgate_rules.compare.pairing import Pairing
from compatgate_rules.formats.protobuf.reading.definitions import (
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
)
from compatgate_rules.formats.protobuf.reading.symbols import NamedType
from compatgate_rules.formats.protobuf.types import Numbered, ProtobufFile, ProtobufMessage, local_name, numbered_inside
from compatgate_rules.model.types import Alternative

_Pairs = Collection[tuple[Alternative, Alternative]]


def defining_file(linked: LinkedSchema) -> FileDefinition:
    """Return the schema's own file. If that only passes another on with `import public`, clients use the other."""
    file, seen = linked.file, set()
    while not (file.messages or file.enums) and file not in seen:
        seen.add(file)
        paths = (imported.path for imported in file.imports if imported.modifier == "public")
        file = next((linked.imports[path] for path in paths if path in linked.imports), file)
    return file


def passed_on(file: FileDefinition, linked: LinkedSchema) -> list[FileDefinition]:
    """List the files whose types this one passes on with `import public`."""
    files = [file]
    for own in files:
        public = (linked.imports.get(imported.path) for imported in own.imports if imported.modifier == "public")
        files += (other for other in public if other and other not in files)
    return files[1:]


def find_roots(file: FileDefinition, linked: LinkedSchema) -> tuple[list[MessageDefinition], list[NamedType]]:
    """List the first message and the top-level ones that no field uses, and then the types that those do not reach."""
    messages = [definition for definition in file.types() if isinstance(definition, MessageDefinition)]
    used = {target for message in messages for target in _targets(message, linked)}
    roots = [message for message in file.messages if message is file.messages[0] or message not in used]
    for root in roots:  # A message without fields only groups those inside it, as in `Events.Created`.
        if not (root.fields or root.extension_numbers or root.reserved_numbers):
            roots += (message for message in root.messages if message not in used)
    reached: set[NamedType] = set()
    _add_reachable(roots, reached, linked)
    for message in file.messages:
        if message not in reached:  # It is used only by itself, or by other messages that no root reaches.
            roots.append(message)
            _add_reachable([message], reached, linked)
    unused = [
        definition
        for definition in file.types()
        if definition not in reached and not (isinstance(definition, MessageDefinition) and definition.is_map_entry)
    ]
    return roots, unused


def _targets(message: MessageDefinition, linked: LinkedSchema) -> Iterator[NamedType]:
    return (field.target for field in (*message.fields, *linked.extensions.get(message, ())) if field.target)


def _add_reachable(starts: Iterable[NamedType], reached: set[NamedType], linked: LinkedSchema) -> None:
    queue = list(starts)
    for definition in queue:
        if definition not in reached:
            reached.add(definition)
            if isinstance(definition, MessageDefinition):
                queue += _targets(definition, linked)


def pair_roots(first: ProtobufFile, second: ProtobufFile) -> Pairing[Alternative]:
    """Pair the roots by name, and a lone leftover on each side as a rename.

    A root also pairs with a message of its name that is no root in the other version, since a field may have begun or
    ceased to use it. An unused type pairs with its namesake, but is not missed if it has none.
    """
    pairs: dict[tuple[Alternative, Alternative], None] = {}
    for own in (*first.alternatives, *first.unused):
        if other := _namesake(own, second):
            pairs[own, other] = None
    for own in second.alternatives:
        if other := _namesake(own, first):
            pairs[other, own] = None
    removed, added = _unpaired(first, second, pairs)
    if removed or added:  # The first message may be one that a field uses, which shows what became of it.
        owns, others = {own for own, _ in pairs}, {other for _, other in pairs}
        for own, other in list(_under_fields(pairs)):
            is_free = own not in owns and other not in others
            if is_free and (own in removed or other in added) and _may_be_renamed(own, other):
                pairs[own, other] = None
                owns.add(own)
                others.add(other)
        removed, added = _unpaired(first, second, pairs)
    # The messages inside a renamed root follow it, so they are no leftovers.
    removed, added = ([root for root in roots if "." not in local_name(root)] for roots in (removed, added))
    if len(removed) == len(added) == 1 and _may_be_renamed(removed[0], added[0]):
        pairs |= dict.fromkeys(_renamed(first, local_name(removed[0]), second, local_name(added[0])))
    return Pairing(list(pairs), *_unpaired(first, second, pairs))


def _renamed(
    first: ProtobufFile, name: str, second: ProtobufFile, new_name: str
) -> Iterator[tuple[Alternative, Alternative]]:
    """Pair a renamed root, and the types inside it that no field uses."""
    for own in (*first.alternatives, *first.unused):
        outer, dot, inner = local_name(own).partition(".")
        other = second.definitions.get(f"{new_name}{dot}{inner}") if outer == name else None
        if other and other.encoding is own.encoding:
            yield own, other


def _namesake(definition: Alternative, other: ProtobufFile) -> Numbered | None:
    """Find the type of this name in the other version's file, or in an import to which it has moved."""
    namesake = other.definitions.get(local_name(definition))
    if namesake is None and definition.name:
        namesake = other.imported.get(definition.name.full)
    return namesake if namesake and namesake.encoding is definition.encoding else None


def _unpaired(first: ProtobufFile, second: ProtobufFile, pairs: _Pairs) -> tuple[list[Alternative], list[Alternative]]:
    owns, others = {own for own, _ in pairs}, {other for _, other in pairs}
    return (
        [root for root in first.alternatives if root not in owns],
        [root for root in second.alternatives if root not in others],
    )


def _under_fields(pairs: _Pairs) -> Iterator[tuple[ProtobufMessage, ProtobufMessage]]:
    """Yield the messages that fields of the same numbers lead to."""
    queue, seen = list(pairs), set(pairs)
    for own, other in queue:
        if isinstance(own, ProtobufMessage) and isinstance(other, ProtobufMessage):
            for number in sorted(own.by_number.keys() & other.by_number.keys()):
                first, second = (numbered_inside(message.by_number[number].type) for message in (own, other))
                if (
                    isinstance(first, ProtobufMessage)
                    and isinstance(second, ProtobufMessage)
                    and (first, second) not in seen
                ):
                    seen.add((first, second))
                    queue.append((first, second))
                    yield first, second


def _may_be_renamed(first: Alternative, second: Alternative) -> bool:
    """Tell a renamed message from an unrelated one that has taken its place, and shares no field's name with it."""
    assert isinstance(first, ProtobufMessage)
    assert isinstance(second, ProtobufMessage)
    names, others = first.names_by_plain_name.keys(), second.names_by_plain_name.keys()
    return not (names and others and names.isdisjoint(others))
