"""Offers the edits to the values of one enum."""

from collections.abc import Iterable

from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.protobuf.editing.bodies import WrittenBody
from compatgate_rules.formats.protobuf.editing.members import MemberText
from compatgate_rules.formats.protobuf.editing.numbers import NumberEdits, TypePlan
from compatgate_rules.formats.protobuf.reading.definitions import EnumDefinition, EnumValueDefinition
from compatgate_rules.formats.protobuf.types import moved_numbers, number_in
from compatgate_rules.text.wording import listing, show

_Body = WrittenBody[EnumValueDefinition]


def edit_values(body: _Body, old: EnumDefinition, old_text: str, plan: TypePlan) -> None:
    numbers = NumberEdits(body, plan)
    stored = {value.name: value.number for value in old.values}
    restyled = moved_numbers(plan.pair.new, plan.pair.old)
    for member in body.members:
        member.stored_number = stored.get(member.name, restyled.get(member.number))
    named = {member.stored_number for member in body.members}
    for member in list(body.members):
        if member.stored_number is not None:
            numbers.offer_restoring(member)
        elif old_names := plan.pair.old.names_of(member.number):
            if number_in(plan.pair.new, old_names[0], plan.pair.old) != member.number:
                continue  # The value that had this number has moved, so this one is new.
            if member.number not in named and not plan.plan.terms.is_against_latest and numbers.offer_fresh(member):
                continue
            member.stored_number = member.number
            if member.number not in named and plan.offer(kinds.RESTORE_VALUE_NAME, detail=show(old_names[0])):
                member.name = old_names[0]
    _withdraw_and_keep(body, old, old_text, plan)
    numbers.settle()
    # An open enum must start with zero, and the first value of a closed one is its default.
    first = next((member for member in body.members if member.number == old.values[0].number), None)
    is_renumbered = any(member.number != member.definition.number for member in body.members)
    if first and is_renumbered and body.members[0].number != first.number:
        body.move_to_front(first)


def _withdraw_and_keep(body: _Body, old: EnumDefinition, old_text: str, plan: TypePlan) -> None:
    added = [member for member in body.members if member.stored_number is None]
    if added and plan.offer(kinds.WITHDRAW_VALUES, detail=_listed(member.definition for member in added)):
        body.members = [member for member in body.members if member.stored_number is not None]
    present = {member.stored_number for member in body.members}
    removed = [value for value in old.values if value.number not in present]
    if removed and plan.offer(kinds.KEEP_VALUES, detail=_listed(removed), is_needed=not body.members):
        for value in removed:
            member = MemberText(old_text, value)
            member.stored_number = value.number
            body.put_back(member, [other.name for other in old.values])


def _listed(values: Iterable[EnumValueDefinition]) -> str:
    return listing([value.name for value in values], ", ")
