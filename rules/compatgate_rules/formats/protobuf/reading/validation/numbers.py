"""Checks the numbers of fields and enum values, and what a type reserves."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, pairwise

from compatgate_rules.formats.protobuf.reading.definitions import (
    KEPT_BY_PROTOBUF,
    LARGEST_FIELD_NUMBER,
    EnumDefinition,
    EnumValueDefinition,
    FieldDefinition,
    MessageDefinition,
    TypeDefinition,
)
from compatgate_rules.formats.protobuf.reading.faults import FileFaults
from compatgate_rules.formats.protobuf.reading.validation.wording import described
from compatgate_rules.formats.protobuf.spans import span_text
from compatgate_rules.text.wording import show


class NumberRanges:
    """Ranges that may overlap, in which a number is found without trying each."""

    def __init__(self, ranges: Iterable[range]) -> None:
        ordered = sorted((numbers.start, numbers.stop) for numbers in ranges)
        self._starts = [start for start, _ in ordered]
        self._stops = list(accumulate((stop for _, stop in ordered), max))

    def __contains__(self, number: int) -> bool:
        position = bisect_right(self._starts, number)
        return position > 0 and number < self._stops[position - 1]


def check_message_numbers(message: MessageDefinition, faults: FileFaults) -> None:
    _check_reservations(message, message.fields, faults)
    _check_ranges(message, [*message.reserved_numbers, *message.extension_numbers], faults)
    is_message_set = message.options.get("message_set_wire_format") is True
    for numbers in message.extension_numbers:
        if numbers.stop > LARGEST_FIELD_NUMBER + 1 and not is_message_set:
            faults.refuse(f"{described(message)} has extension numbers above {LARGEST_FIELD_NUMBER}", message.at)
    for_extensions = NumberRanges(message.extension_numbers) if message.extension_numbers else ()
    first_users: dict[int, FieldDefinition] = {}
    for field in message.fields:
        number = field.number
        first = first_users.setdefault(number, field)
        if first is not field:
            faults.refuse(f"{described(field, message)} has the number {number}, as {show(first.name)} does", field.at)
        if not 0 < number < KEPT_BY_PROTOBUF.start:
            check_field_number(field, message, faults)
        if number in for_extensions:
            faults.refuse(f"{described(field, message)} has the number {number}, which is for extensions", field.at)


def check_field_number(field: FieldDefinition, message: MessageDefinition | None, faults: FileFaults) -> None:
    has_number = f"{described(field, message)} has the number {field.number}"
    if not 0 < field.number <= LARGEST_FIELD_NUMBER:
        faults.refuse(f"{has_number}, which is not between 1 and {LARGEST_FIELD_NUMBER}", field.at)
    elif field.number in KEPT_BY_PROTOBUF:
        faults.refuse(f"{has_number}, but Protobuf keeps 19000 to 19999 for itself", field.at)


def check_enum_numbers(enum: EnumDefinition, faults: FileFaults) -> None:
    _check_reservations(enum, enum.values, faults)
    _check_ranges(enum, enum.reserved_numbers, faults)
    if not enum.values:
        faults.refuse(f"{described(enum)} has no values", enum.at)
    elif enum.is_open and enum.values[0].number != 0:
        faults.refuse(f"the first value of {described(enum)} must have the number 0", enum.values[0].at)
    allows_aliases = enum.options.get("allow_alias") is True
    first_users: dict[int, EnumValueDefinition] = {}
    for value in enum.values:
        first = first_users.setdefault(value.number, value)
        if first is not value and not allows_aliases:
            reason = f"{described(value, enum)} has the number {value.number}, as {show(first.name)} does"
            faults.refuse(f'{reason}, which needs "option allow_alias = true"', value.at)
    if allows_aliases and len(first_users) == len(enum.values):
        faults.refuse(f'{described(enum)} has "allow_alias", but no two of its values share a number', enum.at)


def _check_reservations(
    owner: TypeDefinition, members: list[FieldDefinition] | list[EnumValueDefinition], faults: FileFaults
) -> None:
    if not (owner.reserved_numbers or owner.reserved_names):
        return
    numbers, names = NumberRanges(owner.reserved_numbers), Counter(owner.reserved_names)
    for name, count in names.items():
        if count > 1:
            faults.refuse(f"{described(owner)} reserves the name {show(name)} more than once", owner.at)
    for member in members:
        if member.number in numbers:
            faults.refuse(f"{described(member, owner)} has the reserved number {member.number}", member.at)
        if member.name in names:
            faults.refuse(f"{described(member, owner)} has a reserved name", member.at)


def _check_ranges(owner: TypeDefinition, ranges: list[range], faults: FileFaults) -> None:
    for numbers in ranges:
        if not numbers:
            faults.refuse(f"{described(owner)} has the range {span_text(numbers)}, which runs backwards", owner.at)
        elif numbers.start < 1 and isinstance(owner, MessageDefinition):
            faults.refuse(f"{described(owner)} sets aside {span_text(numbers)}, but field numbers start at 1", owner.at)
    for earlier, later in pairwise(sorted(filter(None, ranges), key=lambda numbers: (numbers.start, numbers.stop))):
        if later.start < earlier.stop:
            both = f"{span_text(earlier)} and {span_text(later)}"
            faults.refuse(f"{described(owner)} sets aside both {both}, which overlap", owner.at)
