"""Offers the edits to the numbers of one message or enum, and reserves those that it no longer uses."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic

from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.kinds import EditKind
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.formats.protobuf.editing.bodies import WrittenBody
from compatgate_rules.formats.protobuf.editing.counterparts import NumberedPair, definition_of
from compatgate_rules.formats.protobuf.editing.members import MemberDefinition, MemberText
from compatgate_rules.formats.protobuf.reading.definitions import KEPT_BY_PROTOBUF, MessageDefinition, TypeDefinition
from compatgate_rules.formats.protobuf.spans import merged_spans, without_spans
from compatgate_rules.formats.protobuf.types import Numbered, ProtobufMessage
from compatgate_rules.model.paths import join
from compatgate_rules.text.rewrite import RewriteError
from compatgate_rules.text.wording import listing, show


@dataclass(frozen=True, slots=True)
class TypePlan:
    """The part of a plan that is about one message or enum."""

    plan: EditPlan
    pair: NumberedPair
    index: int
    history: Callable[[], Sequence[Numbered]]
    """A function that lists the same type in each stored version."""

    def path_of(self, name: str) -> str:
        """The values of an enum have no paths of their own."""
        is_field = name and isinstance(self.pair.new, ProtobufMessage)
        return join(self.pair.path, name) if is_field else self.pair.path

    def offer(
        self, kind: EditKind, name: str = "", detail: str = "", *, successor: str = "", is_needed: bool = False
    ) -> bool:
        return self.plan.offer(Edit(kind, self.path_of(name), name, successor, detail, self.index), is_needed=is_needed)


class NumberEdits(Generic[MemberDefinition]):
    def __init__(self, body: WrittenBody[MemberDefinition], plan: TypePlan) -> None:
        self._body: WrittenBody[MemberDefinition] = body
        self._plan = plan
        self._old = plan.pair.old
        self._is_against_latest = plan.plan.terms.is_against_latest
        self._fresh_numbers: dict[int, int] = {}
        """The number that takes the place of each one. The aliases of an enum value stay together."""

    def offer_restoring(self, member: MemberText[MemberDefinition], *, is_needed: bool = False) -> None:
        stored = member.stored_number
        if stored is not None and stored != member.number:
            detail = f"{member.name} = {stored}"
            if self._plan.offer(kinds.RESTORE_NUMBER, member.name, detail, is_needed=is_needed):
                member.number = stored

    def offer_fresh(self, member: MemberText[MemberDefinition], *, is_needed: bool = False) -> bool:
        """Offer another number for a member whose own is taken or reserved in the stored version."""
        number, names = member.number, self._old.names_of(member.number)
        cause = f"stored records have {show(names[0])} as number {number}" if names else f"{number} was reserved"
        if is_chosen := self._plan.offer(kinds.USE_UNUSED_NUMBER, member.name, cause, is_needed=is_needed):
            self.renumber(member)
        return is_chosen

    def renumber(self, member: MemberText[MemberDefinition]) -> None:
        if member.number not in self._fresh_numbers:
            self._fresh_numbers[member.number] = self._fresh_number()
        member.number, member.stored_number = self._fresh_numbers[member.number], None

    def settle(self) -> None:
        """Make room for the members that have their stored numbers, and reserve what is then unused."""
        while displaced := self._displaced():
            for member in displaced:
                if member.stored_number is None:
                    self.offer_fresh(member, is_needed=True)
                else:
                    self.offer_restoring(member, is_needed=True)
        self._reserve_removed()
        if self._is_against_latest:
            self._keep_reservations()

    def _displaced(self) -> list[MemberText[MemberDefinition]]:
        members = self._body.members
        taken = {member.number for member in members if member.number == member.stored_number}
        return [
            member
            for member in members
            if member.number != member.stored_number and (member.number in taken or self._breaks_reservation(member))
        ]

    def _breaks_reservation(self, member: MemberText[MemberDefinition]) -> bool:
        """Tell whether a member takes a reserved number. One that had this number before may come back to it."""
        if not (self._is_against_latest and any(member.number in span for span in self._old.reserved)):
            return False
        earlier_names = {name for stored in self._plan.history() for name in stored.names_of(member.number)}
        return member.name not in (earlier_names or definition_of(self._old).reserved_names)

    def _reserve_removed(self) -> None:
        """Beside an older version, only a number that this repair has freed is reserved."""
        used, old = self._used_spans(), self._old
        numbers = [number for number in old.by_number if self._is_against_latest or number in self._fresh_numbers]
        taken = {member.number for member in self._body.members}
        for number in (number for number in numbers if number not in taken):
            if any(without_spans(_spans([number]), used)):
                names = self._free_names(old.names_of(number))
                detail = f"the number {number}" + "".join(f" and the name {show(name)}" for name in names)
                self._plan.offer(kinds.RESERVE, old.names_of(number)[0], detail, is_needed=True)
                self._body.added_spans += _spans([number])
                self._body.added_names += names

    def _keep_reservations(self) -> None:
        used = [*self._used_spans(), *_spans(member.number for member in self._body.members)]
        if dropped := list(without_spans(self._old.reserved, used)):
            names = self._free_names(definition_of(self._old).reserved_names)
            detail = listing([*map(self._body.describe_span, dropped), *map(show, names)], ", ")
            self._plan.offer(kinds.KEEP_RESERVATION, detail=detail, is_needed=True)
            self._body.added_spans += dropped
            self._body.added_names += names

    def _used_spans(self) -> list[range]:
        return merged_spans(_set_aside(self._body.definition))

    def _free_names(self, names: Iterable[str]) -> list[str]:
        body = self._body
        taken = {*(member.name for member in body.members), *body.definition.reserved_names, *body.added_names}
        return [name for name in dict.fromkeys(names) if name not in taken and name.isidentifier()]

    def _fresh_number(self) -> int:
        """Choose the first free number above those that any version has used, or else the first free one at all."""
        versions = [self._plan.pair.new, self._old, *self._plan.history()]
        used = {number for version in versions for number in version.by_number} | {*self._fresh_numbers.values()}
        set_aside = [span for version in versions for span in _set_aside(definition_of(version))]
        taken, end = merged_spans([*_spans(used), *set_aside, KEPT_BY_PROTOBUF]), self._body.largest_number + 1
        # An extension's number says nothing about where the message's own fields end.
        highest = max((number for number in used if not any(number in span for span in set_aside)), default=0)
        for start in (max(highest, 0) + 1, 1):
            for free in without_spans([range(start, end)], taken):
                return free.start
        raise RewriteError(f"{self._body.definition.name} has no number left that no version has used or reserved")


def _set_aside(definition: TypeDefinition) -> list[range]:
    extension_numbers = definition.extension_numbers if isinstance(definition, MessageDefinition) else []
    return [*definition.reserved_numbers, *extension_numbers]


def _spans(numbers: Iterable[int]) -> list[range]:
    return [range(number, number + 1) for number in numbers]
