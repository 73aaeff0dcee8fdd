"""A message or an enum whose members and reservations can be changed."""

from collections.abc import Iterable, Sequence, Set
from typing import Generic

from compatgate_rules.formats.protobuf.editing.members import MemberDefinition, MemberText
from compatgate_rules.formats.protobuf.editing.options import OptionStatements
from compatgate_rules.formats.protobuf.editing.splices import Snippet, Splices, indent_step, indented
from compatgate_rules.formats.protobuf.editing.words import (
    Word,
    index_of,
    items_of,
    range_of,
    statements_of,
    with_depths,
    words_in,
)
from compatgate_rules.formats.protobuf.reading.definitions import (
    LARGEST_ENUM_NUMBER,
    LARGEST_FIELD_NUMBER,
    MessageDefinition,
    TextRange,
    TypeDefinition,
)
from compatgate_rules.formats.protobuf.spans import span_text, without_spans


class WrittenBody(Generic[MemberDefinition]):
    def __init__(self, text: str, definition: TypeDefinition, members: Iterable[MemberDefinition]) -> None:
        self.definition = definition
        self.members: list[MemberText[MemberDefinition]] = [MemberText(text, member) for member in members]
        """The members that the result is to have, in order."""
        self.by_name: dict[str, MemberText[MemberDefinition]] = {member.name: member for member in self.members}
        """The members as they are written."""
        self.added_spans: list[range] = []
        self.added_names: list[str] = []
        """These two are to be reserved too."""
        is_message = isinstance(definition, MessageDefinition)
        self.largest_number = LARGEST_FIELD_NUMBER if is_message else LARGEST_ENUM_NUMBER
        oneofs = definition.oneofs if isinstance(definition, MessageDefinition) else []
        self._oneofs = {oneof.name: oneof.at for oneof in oneofs}
        self._written: list[MemberText[MemberDefinition]] = list(self.members)
        self._moved: set[MemberText[MemberDefinition]] = set()
        words = words_in(text, definition.at)
        # The options of a group come before its braces, and may have braces of their own.
        opening = max(
            index for index, (word, depth) in enumerate(with_depths(words)) if not depth and word != words[-1]
        )
        self._statements = list(statements_of(words[index_of(words, "{", start=opening) + 1 : -1]))
        self.options = OptionStatements(text, self._statements)

    def put_back(self, member: MemberText[MemberDefinition], stored_order: Sequence[str]) -> None:
        """Add a member of the stored version, after the nearest one that stood before it there."""
        positions = {other.name: index for index, other in enumerate(self.members)}
        earlier = reversed(stored_order[: stored_order.index(member.name)])
        self.members.insert(next((positions[name] + 1 for name in earlier if name in positions), 0), member)

    def move_to_front(self, member: MemberText[MemberDefinition]) -> None:
        self.members.remove(member)
        self.members.insert(0, member)
        self._moved.add(member)

    def move_behind_oneof(self, member: MemberText[MemberDefinition]) -> None:
        last = max(index for index, other in enumerate(self.members) if other.oneof == member.oneof)
        self.members.remove(member)
        self.members.insert(last, member)
        member.oneof = None

    def write(self, splices: Splices, *, quotes_names: bool) -> None:
        """`quotes_names` says how reserved names are written. Editions take them without quotes."""
        staying = set(self.members).intersection(self._written) - self._moved
        staying -= {member for member in staying if member.has_changed_oneof}
        emptied = self._oneofs.keys() - {member.oneof for member in self.members}
        for name in emptied:
            splices.remove_statement(self._oneofs[name])
        for member in self._written:
            if member in staying:
                member.write(splices)
            else:
                splices.remove_statement(member.definition.at)
        self._write_arrivals(splices, staying)
        self._write_reservations(splices, quotes_names)
        self.options.write(splices, lambda snippet: self._insert_first(splices, snippet))

    def _write_arrivals(self, splices: Splices, staying: Set[MemberText[MemberDefinition]]) -> None:
        new_oneofs: set[str] = set()
        for index, member in enumerate(self.members):
            if member in staying or member.oneof in new_oneofs:
                continue
            snippet, oneof = member.snippet(), member.oneof
            if oneof and oneof not in self._oneofs:
                new_oneofs.add(oneof)
                snippet, oneof = self._new_oneof(oneof, indent_step(splices.text)), None
            places = (self._place_of(other, oneof) for other in reversed(self.members[:index]) if other in staying)
            later_places = (self._place_of(other, oneof) for other in self.members[index:] if other in staying)
            if before := next(filter(None, places), None):
                splices.insert_after(before, snippet)
            elif after := next(filter(None, later_places), None):
                splices.insert_before(after, snippet)
            else:
                splices.insert_last(self._oneofs[oneof] if oneof else self.definition.at, snippet)

    def _place_of(self, member: MemberText[MemberDefinition], oneof: str | None) -> TextRange | None:
        """Find the statement that holds a member, among those of a oneof or of the body itself."""
        if member.oneof == oneof:
            return member.definition.at
        return self._oneofs[member.oneof] if member.oneof and not oneof else None

    def _new_oneof(self, name: str, step: str) -> Snippet:
        lines = "\n".join(str(member.snippet()) for member in self.members if member.oneof == name)
        return Snippet(f"oneof {name} {{\n{indented(lines, step)}\n}}")

    def _insert_first(self, splices: Splices, snippet: Snippet) -> None:
        if self._statements:
            splices.insert_before(range_of(self._statements[0]), snippet)
        else:
            splices.insert_last(self.definition.at, snippet)

    def _write_reservations(self, splices: Splices, quotes_names: bool) -> None:
        """Free the numbers and names that members now have, and add the new reservations."""
        member_starts = {member.definition.at.start for member in self._written}  # A type may be called `reserved`.
        statements = [
            words for words in self._statements if words[0].text == "reserved" and words[0].start not in member_starts
        ]
        used = [range(member.number, member.number + 1) for member in self.members]
        names = {member.name for member in self.members}
        for statement in statements:
            items = items_of(statement[1:-1])
            texts = [splices.text[slice(*range_of(item))] for item in items]
            kept = [
                part for item, text in zip(items, texts, strict=True) for part in self._unused(item, text, used, names)
            ]
            if not kept:
                splices.remove_statement(range_of(statement))
            elif kept != texts:
                splices.replace(range_of(statement[1:-1]), ", ".join(kept))
        spans = [self.describe_span(span) for span in sorted(self.added_spans, key=lambda span: span.start)]
        for added in filter(None, (spans, [f'"{name}"' if quotes_names else name for name in self.added_names])):
            snippet = Snippet(f"reserved {', '.join(added)};")
            if statements:
                splices.insert_after(range_of(statements[-1]), snippet)
            else:
                splices.insert_last(self.definition.at, snippet)

    def _unused(self, item: Sequence[Word], text: str, used: Sequence[range], names: Set[str]) -> list[str]:
        """List what is left of one reserved name or range."""
        if not (text[0].isdigit() or text[0] == "-"):
            return [] if text.strip("\"'") in names else [text]
        to = index_of(item, "to")
        span = range(self._number_in(item[:to]), self._number_in(item[to + 1 :] or item) + 1)
        parts = list(without_spans([span], used))
        return [text] if parts == [span] else [self.describe_span(part) for part in parts]

    def _number_in(self, words: Sequence[Word]) -> int:
        digits = words[-1].text
        if digits == "max":
            return self.largest_number
        number = int(digits, 8 if digits.isdigit() and digits.startswith("0") else 0)
        return -number if words[0].text == "-" else number

    def describe_span(self, span: range) -> str:
        return span_text(span, self.largest_number)
