"""A field or an enum value whose parts can be changed one by one."""

from typing import Generic, TypeVar

from compatgate_rules.formats.protobuf.editing.options import OptionList
from compatgate_rules.formats.protobuf.editing.splices import Snippet, Splices
from compatgate_rules.formats.protobuf.editing.words import index_of, items_of, range_of, with_depths, words_in
from compatgate_rules.formats.protobuf.reading.definitions import EnumValueDefinition, FieldDefinition, TextRange

MemberDefinition = TypeVar("MemberDefinition", bound=FieldDefinition | EnumValueDefinition)

_LABELS = ("optional", "required", "repeated")


class MemberText(Generic[MemberDefinition]):
    def __init__(self, text: str, definition: MemberDefinition) -> None:
        """`text` is the whole file in which the member is written."""
        self.definition: MemberDefinition = definition
        self._text = text
        words = words_in(text, definition.at)
        equals = index_of(words, "=")
        after_number = index_of(words, "[", ";", "{", start=equals)
        has_label = equals > 2 and words[0].text in _LABELS
        self._type_at = TextRange(words[has_label].start, words[equals - 2].end) if equals > 1 else TextRange()
        self._name_at = range_of([words[equals - 1]])
        self._number_at = range_of(words[equals + 1 : after_number])
        closing = next(word for word, depth in with_depths(words[after_number:]) if not depth)
        has_options = words[after_number].text == "["
        self._brackets_at = TextRange(self._number_at.end, closing.end if has_options else self._number_at.end)

        self.label = words[0].text if has_label else ""
        self.type = text[self._type_at.start : self._type_at.end]
        self.name = definition.name
        self.number = definition.number
        self.options = OptionList(text, items_of(words[after_number + 1 : words.index(closing)]) if has_options else ())
        self.oneof: str | None = definition.oneof if isinstance(definition, FieldDefinition) else None
        self.stored_number: int | None = None
        """The number that the member has in the stored version, if it is there."""
        self.written_label = self.label
        self._written_oneof = self.oneof

    @property
    def has_changed_oneof(self) -> bool:
        return self.oneof != self._written_oneof

    def write(self, splices: Splices) -> None:
        """Change the member where it is written."""
        if self.label != self.written_label:
            # It is one change, so that no statement which is added before this one can come between the two.
            splices.replace(TextRange(self.definition.at.start, self._type_at.end), f"{self.label} {self.type}".strip())
        else:
            splices.replace(self._type_at, self.type)
        if self.name != self.definition.name:
            splices.replace(self._name_at, self.name)
        if self.number != self.definition.number:
            splices.replace(self._number_at, str(self.number))
        self.options.write_in_brackets(splices, self._brackets_at)

    def snippet(self) -> Snippet:
        """Write the member with its comments, for another place."""
        splices = Splices(self._text)
        self.write(splices)
        return splices.snippet(self.definition.at)
