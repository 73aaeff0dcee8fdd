"""Choosing the message that a table holds, where a schema has several, and following it through the versions.

A *message* is a named type that a whole record may have: one of a Protobuf file's, or a record in a top-level union.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from compatgate_rules.model.hashing import seal
from compatgate_rules.model.paths import objects_of
from compatgate_rules.model.types import Object, Type
from compatgate_rules.text.wording import listing, show

_HOW_TO_CHOOSE = "choose one with --message, or with `message` in the policy's view"


class MessageChoiceError(Exception):
    """It is unclear which message the table holds, or the last version lacks it."""


def narrow_to_message(versions: Sequence[Type], name: str | None) -> list[Type]:
    """Give each version the table's message as its only root. The versions before the message existed are left out.

    Without a name, the table holds the one message of the first version that no other message contains.
    """
    if name is not None:
        start, message = _find_named(versions, name)
    elif any(len(root.named_records) > 1 for root in versions) and versions[0].named_records:
        start, message = 0, _only_outermost(versions[0])
    else:
        return list(versions)
    earlier, later = _follow(message, versions[start::-1]), _follow(message, versions[start:])
    if start + len(later) < len(versions):
        raise MessageChoiceError(f"the message {show(_name_of(later[-1]))} was removed, so it has no new rows")
    messages = [*reversed(earlier), *later[1:]]
    return [_with_only(root, message) for root, message in zip(versions[-len(messages) :], messages, strict=True)]


def find_message(root: Type, name: str) -> Object | None:
    """Find a message by its short or its full name."""
    by_full_name = (message for message in root.named_records.values() if message.name and message.name.full == name)
    return root.named_records.get(name) or next(by_full_name, None)


def _find_named(versions: Sequence[Type], name: str) -> tuple[int, Object]:
    """Find the newest version that has a message of this name."""
    for index in reversed(range(len(versions))):
        if message := find_message(versions[index], name):
            return index, message
    known = _listed(versions[-1].named_records.values()) or "none"
    raise MessageChoiceError(f"no version has the message {show(name)}; the new one has {known}")


def _only_outermost(root: Type) -> Object:
    messages = _roots_of(root) or list(root.named_records.values())
    contained = {inner for message in messages for inner in _contained_in(message) if inner is not message}
    outermost = [message for message in messages if message not in contained] or messages
    if len(outermost) > 1:
        raise MessageChoiceError(
            f"a table holds one message, and the schema has {_listed(outermost)}; {_HOW_TO_CHOOSE}"
        )
    return outermost[0]


def _contained_in(message: Object) -> set[Object]:
    contained: set[Object] = set()
    pending = [message]
    while pending:
        inner = {record for field in pending.pop().fields for record in objects_of(field.type)} - contained
        contained |= inner
        pending += inner
    return contained


def _follow(message: Object, versions: Sequence[Type]) -> list[Object]:
    """List the message in the first of the versions and in each next one, for as long as they have it."""
    messages = [message]
    for source, target in pairwise(versions):
        paired = target.named_records.get(_name_of(messages[-1])) or _renamed(messages[-1], source, target)
        if paired is None:
            break
        messages.append(paired)
    return messages


def _renamed(message: Object, source: Type, target: Type) -> Object | None:
    """Take it for a rename if each of the two versions has one root whose name the other lacks."""
    source_names, target_names = source.named_records.keys(), target.named_records.keys()
    removed = [root for root in _roots_of(source) if _name_of(root) not in target_names]
    added = [root for root in _roots_of(target) if _name_of(root) not in source_names]
    return added[0] if removed == [message] and len(added) == 1 else None


def _roots_of(root: Type) -> list[Object]:
    return [message for message in root.alternatives if isinstance(message, Object) and message.name]


def _with_only(root: Type, message: Object) -> Type:
    narrowed = Type(alternatives=(message,), annotations=root.annotations)
    seal(narrowed)
    return narrowed


def _name_of(message: Object) -> str:
    return message.name.short if message.name else ""


def _listed(messages: Iterable[Object]) -> str:
    return listing((show(_name_of(message)) for message in messages), ", ")
