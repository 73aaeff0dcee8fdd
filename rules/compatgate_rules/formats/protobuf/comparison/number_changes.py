"""Changes to the numbers of a message's fields and of an enum's values, and to the numbers that are reserved."""

from collections.abc import Iterator
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Difference
from compatgate_rules.formats.protobuf.spans import span_text, without_spans
from compatgate_rules.formats.protobuf.types import Numbered, ProtobufEnum, ProtobufMessage, moved_numbers, number_in
from compatgate_rules.text.wording import counted, listing, show


class NumberPairing(NamedTuple):
    pairs: list[tuple[int, int]]
    """The old and the new number of each member that both versions have."""
    removed: list[int]
    added: list[int]


def pair_by_number(old: Numbered, new: Numbered) -> NumberPairing:
    """Pair members by number. A name that has moved to another number is still the same member."""
    moved = moved_numbers(old, new)
    taken = set(moved.values())
    kept = {number: number for number in old.by_number if number in new.by_number and number not in taken}
    paired = kept | moved
    taken.update(paired.values())
    return NumberPairing(
        list(paired.items()),
        removed=[number for number in old.by_number if number not in paired],
        added=[number for number in new.by_number if number not in taken],
    )


def enum_changes(old: ProtobufEnum, new: ProtobufEnum) -> Iterator[Difference]:
    pairs, removed, added = pair_by_number(old, new)
    if moved := [f"{old.by_number[was][0]} from {was} to {now}" for was, now in pairs if was != now]:
        yield Difference(catalog.ENUM_RENUMBERED, f"The enum renumbers {_listed(moved)}")
    for number in (was for was, now in pairs if was == now):
        before, after = old.by_number[number], new.by_number[number]
        if lost := [name for name in before if name not in after]:
            text = f"The enum value {show(lost[0])}, number {number}, is now named {show(after[0])}"
            yield Difference(catalog.ENUM_VALUE_RENAMED, text)
        elif aliases := [name for name in after if name not in before]:
            yield Difference(catalog.ALIAS_ADDED, f"The enum value {show(before[0])} is also named {show(aliases[0])}")
    if removed:
        yield Difference(catalog.ENUM_VALUE_REMOVED, f"{_the_values(old, removed)} removed")
    if added:
        yield Difference(catalog.ENUM_VALUE_ADDED, f"{_the_values(new, added)} added")
    if old.is_open and not new.is_open:
        yield Difference(catalog.CONSTRAINT_TIGHTENED, "The enum is now closed, so numbers without a name are refused")
    elif new.is_open and not old.is_open:
        yield Difference(catalog.CONSTRAINT_LOOSENED, "The enum is now open, so numbers without a name are kept")
    yield from reservation_changes(old, new)


def reservation_changes(old: Numbered, new: Numbered) -> Iterator[Difference]:
    """Warn of each number that was once in use, and that a later version could now take by mistake."""
    for number in old.by_number:
        if number not in new.by_number and not any(number in numbers for numbers in new.reserved):
            name = old.names_of(number)[0]
            if number_in(new, name, old) == number:  # The advice for a renumbered member is to restore its number.
                yield Difference(
                    catalog.NUMBER_NOT_RESERVED,
                    f"The number {number}, which {show(name)} had, is not reserved",
                    names=(name,) if isinstance(old, ProtobufMessage) else (),
                    text_names_field=True,
                )
    if old.reserved != new.reserved and (freed := list(without_spans(old.reserved, new.reserved))):
        shown = [span_text(span) for span in freed]
        yield Difference(catalog.RESERVATION_DROPPED, f"The schema no longer reserves {_listed(shown)}")


def _the_values(enum: ProtobufEnum, numbers: list[int]) -> str:
    listed = _listed([f"{enum.by_number[number][0]} = {number}" for number in numbers])
    return counted(len(numbers), f"The enum value {listed} was", f"The enum values {listed} were")


def _listed(items: list[str]) -> str:
    return listing(items, ", ", conjunction="and")
