"""Which messages of a file are whole records, and which of them correspond in two versions."""

from collections.abc import Iterable, Iterator

from compatgate_rules.compare.pairing import Pairing
from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
)
from compatgate_rules.formats.protobuf.types import Numbered, ProtobufFile, local_name
from compatgate_rules.model.types import Alternative

_Definition = MessageDefinition | EnumDefinition


def defining_file(linked: LinkedSchema) -> FileDefinition:
    """Return the schema's own file. If that only passes another on with `import public`, clients use the other."""
    file, seen = linked.file, set()
    while not (file.messages or file.enums) and file not in seen:
        seen.add(file)
        paths = (imported.path for imported in file.imports if imported.modifier == "public")
        file = next((linked.imports[path] for path in paths if path in linked.imports), file)
    return file


def find_roots(file: FileDefinition, linked: LinkedSchema) -> tuple[list[MessageDefinition], list[_Definition]]:
    """List the first message and the top-level ones that no field uses, and then the types that those do not reach."""
    messages = [definition for definition in file.types() if isinstance(definition, MessageDefinition)]
    used = {target for message in messages for target in _targets(message, linked)}
    roots = [message for message in file.messages if message is file.messages[0] or message not in used]
    reached: set[_Definition] = set()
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


def _targets(message: MessageDefinition, linked: LinkedSchema) -> Iterator[_Definition]:
    return (field.target for field in (*message.fields, *linked.extensions.get(message, ())) if field.target)


def _add_reachable(starts: Iterable[_Definition], reached: set[_Definition], linked: LinkedSchema) -> None:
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
    removed = [root for root in first.alternatives if not _namesake(root, second)]
    added = [root for root in second.alternatives if not _namesake(root, first)]
    if len(removed) == len(added) == 1:
        pairs[removed.pop(), added.pop()] = None
    return Pairing(list(pairs), removed, added)


def _namesake(definition: Alternative, other: ProtobufFile) -> Numbered | None:
    namesake = other.definitions.get(local_name(definition))
    return namesake if namesake and namesake.encoding is definition.encoding else None
