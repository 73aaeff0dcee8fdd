"""Oneofs in two versions of a message. A oneof's name is not written: it only says which fields exclude each other."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.catalog import Rule
from compatgate_rules.compare.graph import Difference
from compatgate_rules.formats.protobuf.types import ProtobufField, ProtobufMessage, number_in
from compatgate_rules.text.wording import listing, show


class OneofFault(NamedTuple):
    """One way in which a reader's oneof loses what the writer wrote."""

    rule: Rule
    field: ProtobufField
    """The writer's field."""
    written: str
    expected: str


def oneof_faults(reader: ProtobufMessage, writer: ProtobufMessage) -> Iterator[OneofFault]:
    for name, members in reader.oneofs.items():
        written = _counterparts(members, reader, writer)
        if together := _written_together(written, name):
            text = f"{_names(together)} in one record"
            yield OneofFault(catalog.ONEOF_CONFLICT, together[0], text, f"only one of them, in the oneof {show(name)}")
        elif len(members) > 1 and (implicit := next((field for field in written if not field.has_presence), None)):
            text = f"nothing for a zero or empty {show(implicit.name)}"
            yield OneofFault(catalog.ONEOF_CONFLICT, implicit, text, f"a value, to choose in the oneof {show(name)}")
        for written_name in dict.fromkeys((name, *(field.oneof for field in written if field.oneof))):
            for field in writer.oneofs.get(written_name, ()):
                if field.number not in reader.by_number and field.name not in reader.by_name:
                    text = f"the member {show(field.name)} of the oneof {show(written_name)}"
                    yield OneofFault(catalog.ONEOF_MEMBER_UNKNOWN, field, text, _names(members, "or"))


def oneof_changes(old: ProtobufMessage, new: ProtobufMessage) -> Iterator[Difference]:
    """Report what changed about the oneofs of the fields that both versions have."""
    for name, members in new.oneofs.items():
        before = _counterparts(members, new, old)
        if together := _written_together(before, name):
            yield _change(catalog.ONEOF_CHANGED, f"{_names(together)} are now in one oneof, {show(name)}", together)
        elif len(members) > 1 and before and not before[0].has_presence:
            text = f"{show(before[0].name)}, whose zero value was not written, is now in the oneof {show(name)}"
            yield _change(catalog.ONEOF_CHANGED, text, before)
        elif before and before[0].oneof and before[0].oneof not in new.oneofs:
            yield Difference(catalog.ONEOF_CHANGED, f"The oneof {show(before[0].oneof)} was renamed to {show(name)}")
    for name, members in old.oneofs.items():
        if apart := _written_together(_counterparts(members, old, new), name):
            text = f"{_names(apart)}, which the oneof {show(name)} kept apart, may now be set together"
            yield _change(catalog.CONSTRAINT_LOOSENED, text, apart)


def joins_existing_oneof(added: ProtobufField, old: ProtobufMessage, new: ProtobufMessage) -> bool:
    """Tell whether a new field is a further choice beside fields that the old version has."""
    if added.oneof is None:
        return False
    return added.oneof in old.oneofs or bool(_counterparts(new.oneofs[added.oneof], new, old))


def _counterparts(
    members: Iterable[ProtobufField], own: ProtobufMessage, other: ProtobufMessage
) -> list[ProtobufField]:
    """List the same fields in the other version. A renumbered one is left out, because that is reported by itself."""
    kept = (member for member in members if number_in(other, member.name, own) == member.number)
    return [other.by_number[member.number] for member in kept if member.number in other.by_number]


def _written_together(fields: Sequence[ProtobufField], oneof: str) -> Sequence[ProtobufField]:
    """Return the fields if some of them can be set in one record. Those from outside the oneof come first."""
    if len({field.oneof or field.number for field in fields}) < 2:
        return ()
    return sorted(fields, key=lambda field: (field.oneof == oneof, field.oneof is not None))


def _names(fields: Iterable[ProtobufField], conjunction: str = "and") -> str:
    return listing([show(field.name) for field in fields], ", ", conjunction=conjunction)


def _change(rule: Rule, text: str, fields: Sequence[ProtobufField]) -> Difference:
    noun = "field" if len(fields) == 1 else "fields"
    return Difference(rule, f"The {noun} {text}", names=(fields[0].name,), text_names_field=True)
