"""The logical model, with what only Protobuf's own comparison needs: numbers, oneofs, presence and reservations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.other_rules import OtherRule
from compatgate_rules.formats.protobuf.reading.built_in import built_in_path_of
from compatgate_rules.formats.protobuf.reading.definitions import LinkedSchema, TypeDefinition
from compatgate_rules.model.hashing import HashInput, Node
from compatgate_rules.model.types import Alternative, Array, Field, Object, String, Type, is_any


@dataclass(frozen=True, eq=False, repr=False)
class DefinedBy(Node):
    """The `source` of a message or an enum."""

    definition: TypeDefinition


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ProtobufField(Field):
    """A field. It is `required` if it is declared so, or if its validation rules refuse its zero value."""

    number: int
    oneof: str | None = None
    has_presence: bool = False
    """Whether a record shows if it was set. If not, its zero value is never written."""
    is_declared_required: bool = False
    is_delimited: bool = False
    json_name: str | None = None
    has_nonzero_default: bool = False
    other_rules: tuple[OtherRule, ...] = ()
    """The validation rules that no dimension expresses."""
    stated_rules: tuple[OtherRule, ...] = ()
    """All its validation rules, since one that is a dimension here may imply a reader's that is not."""
    skips_inner_rules: bool = False
    """Whether the messages that it holds are not validated."""
    without_rules: "ProtobufField | None" = None
    """The same field without its validation rules, if it has any."""
    is_numbered_by_position: bool = False
    """Whether Kafka Connect chose the number."""

    @cached_property
    def plain_name(self) -> str:
        return plain_name(self.name)

    @property
    def stable_id(self) -> str | None:
        return None if self.is_numbered_by_position else self.id

    @property
    def is_default_when_unset(self) -> bool:
        return not self.has_presence

    @property
    def other_names(self) -> tuple[str, ...]:
        return (self.json_name,) if self.json_name else ()

    @property
    def group(self) -> str | None:
        return self.oneof

    @property
    def format_facts(self) -> Mapping[str, object]:
        validation = [rule.text for rule in self.other_rules]
        facts = {"oneof": self.oneof, "json_name": self.json_name, "validation": validation}
        return {key: value for key, value in facts.items() if value}

    def hash_input(self) -> HashInput:
        structure = (
            f"{self.name} {self.number} {self.oneof} {self.required:d}{self.has_presence:d}{self.is_delimited:d}"
            f"{self.is_declared_required:d}{self.has_nonzero_default:d}{self.other_rules}{self.annotations.meaning}"
            f"{self.skips_inner_rules:d}"
        )
        metadata = repr((self.default, self.json_name, self.key, *self.annotations))
        children: list[tuple[str, Node]] = [("", self.type)]
        if self.without_rules:
            children.append(("without rules", self.without_rules))
        return HashInput(structure, metadata, children)


def plain_name(name: str, prefix: str = "") -> str:
    """Drop what a style guide changes about a name: its case, its underscores, and an enum's name in front of it."""
    plain = name.replace("_", "").lower()
    return plain.removeprefix(plain_name(prefix)) or plain if prefix else plain


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ProtobufMessage(Object):
    reserved: tuple[range, ...] = ()
    other_rules: tuple[OtherRule, ...] = ()
    """The validation rules on the whole message and on its oneofs."""
    rules_are_unknown: bool = False
    """Whether a registry seems to have dropped its validation rules, and those of its fields."""

    @property
    def is_built_in(self) -> bool:
        return self.name is not None and built_in_path_of(self.name.full) is not None

    @cached_property
    def by_number(self) -> Mapping[int, ProtobufField]:
        return {field.number: field for field in cast(Sequence[ProtobufField], self.fields)}

    @cached_property
    def numbers_by_name(self) -> Mapping[str, int]:
        return {field.name: number for number, field in self.by_number.items()}

    @cached_property
    def names_by_plain_name(self) -> Mapping[str, str]:
        return {field.plain_name: field.name for field in self.by_number.values()}

    def plain(self, name: str) -> str:
        return plain_name(name)

    @cached_property
    def oneofs(self) -> Mapping[str, Sequence[ProtobufField]]:
        """The members of each oneof, by its name."""
        oneofs: dict[str, list[ProtobufField]] = {}
        for field in self.by_number.values():
            if field.oneof:
                oneofs.setdefault(field.oneof, []).append(field)
        return oneofs

    def names_of(self, number: int) -> Sequence[str]:
        return (self.by_number[number].name,) if number in self.by_number else ()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ProtobufEnum(String):
    numbers: tuple[tuple[str, int], ...]
    """Each value's name with its number, in the order in which they are written."""
    is_open: bool
    """Whether a reader keeps a number that has no name."""
    reserved: tuple[range, ...] = ()

    @cached_property
    def numbers_by_name(self) -> Mapping[str, int]:
        return dict(self.numbers)

    @cached_property
    def names_by_plain_name(self) -> Mapping[str, str]:
        return {self.plain(name): name for name in self.numbers_by_name}

    def plain(self, name: str) -> str:
        return plain_name(name, local_name(self).rpartition(".")[2])

    @property
    def symbol_ids(self) -> Mapping[str, int]:
        return self.numbers_by_name

    @cached_property
    def by_number(self) -> Mapping[int, Sequence[str]]:
        """The names of each number. It has several if the enum allows aliases."""
        names: dict[int, list[str]] = {}
        for name, number in self.numbers:
            names.setdefault(number, []).append(name)
        return names

    def names_of(self, number: int) -> Sequence[str]:
        return self.by_number.get(number, ())


Numbered = ProtobufMessage | ProtobufEnum
"""A type whose members are written as numbers."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ProtobufMap(Object):
    """A map. Its `source` is the message of one entry, because a list of such messages has the same bytes."""

    @property
    def entry(self) -> Type:
        return cast(Type, self.source)

    @property
    def keys(self) -> Type:
        return cast(Object, self.entry.alternatives[0]).fields[0].type

    @property
    def key_type(self) -> Type:
        return self.keys

    def parts(self) -> Sequence[tuple[str, Node]]:
        return [("extras", self.extras), ("entry", self.entry)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ProtobufFile(Type):
    """The root of a schema. Its alternatives are the first message, and the top-level messages that no field uses."""

    linked: LinkedSchema
    definitions: Mapping[str, Numbered]
    """Every message and enum of the file, by its name within the package."""
    imported: Mapping[str, Numbered]
    """The types of other files that it uses or passes on with `import public`, by their full names."""
    unused: tuple[Numbered, ...]
    """The definitions that no alternative leads to. Other files may import them, and a record may name them."""
    message_order: tuple[str, ...]
    """The names of the top-level messages. A record names its message by the position in this list."""
    has_rules: bool
    rules_are_unknown: bool

    @property
    def package(self) -> str:
        return self.linked.file.package

    @property
    def named_records(self) -> Mapping[str, Object]:
        return {name: message for name, message in self.definitions.items() if isinstance(message, Object)}

    def hash_input(self) -> HashInput:
        structure, metadata, children = super().hash_input()
        definitions = [("definition", definition) for definition in self.definitions.values()]
        return HashInput(structure, f"{metadata}{self.message_order}", [*children, *definitions])


def local_name(definition: Alternative) -> str:
    return definition.name.short if definition.name else ""


def number_in(other: Numbered, name: str, own: Numbered) -> int:
    """Return the number that a member of `own` has in the other version, or its own number if it is not there.

    It is also found if only the style of its name differs, as in `userId` and `user_id`, or `RED` and `COLOR_RED`.
    """
    number = own.numbers_by_name[name]
    if name in other.numbers_by_name:
        return other.numbers_by_name[name]
    restyled = other.names_by_plain_name.get(own.plain(name))
    if restyled is None or restyled in own.numbers_by_name:
        return number
    is_kept = own.plain(name) in map(other.plain, other.names_of(number))
    return number if is_kept else other.numbers_by_name[restyled]


def moved_numbers(own: Numbered, other: Numbered) -> dict[int, int]:
    """Map the number of each member that has another one in the other version to that one."""
    return {
        number: now for name, number in own.numbers_by_name.items() if (now := number_in(other, name, own)) != number
    }


def is_any_message(message: ProtobufMessage) -> bool:
    return message.name is not None and message.name.full == "google.protobuf.Any"


def is_repeated(alternative: Alternative) -> bool:
    return alternative.encoding is encodings.REPEATED


def as_message(alternative: Alternative) -> ProtobufMessage | None:
    """Return a message itself, or the plain message behind a wrapper. A time or a decimal is no plain message."""
    message = alternative if isinstance(alternative, ProtobufMessage) else alternative.source
    return message if isinstance(message, ProtobufMessage) else None


def numbered_inside(value_type: Type) -> Numbered | None:
    """Return the message or the enum that a field of this type holds, also in a list or as a map's values."""
    if is_any(value_type):
        return None
    alternative = value_type.alternatives[0]
    if isinstance(alternative, ProtobufMap):
        return numbered_inside(alternative.extras)
    if isinstance(alternative, Array):
        return numbered_inside(alternative.items)
    return alternative if isinstance(alternative, ProtobufEnum) else as_message(alternative)


def loses_exemption(before: ProtobufField, after: ProtobufField) -> bool:
    """Tell whether `after` validates, by some rule, the messages that `before` does not validate."""
    if not before.skips_inner_rules or after.skips_inner_rules:
        return False
    queue, seen = [numbered_inside(after.type)], set()
    for message in queue:
        if isinstance(message, ProtobufMessage) and message not in seen:
            seen.add(message)
            if message.other_rules or any(field.without_rules for field in message.by_number.values()):
                return True
            queue += (numbered_inside(field.type) for field in message.fields)
    return False


def message_inside(value_type: Type) -> ProtobufMessage | None:
    """Return the message that a field of this type writes: its own, that of its items, or that of a map's entries."""
    alternative = value_type.alternatives[0]
    if isinstance(alternative, ProtobufMap):
        return message_inside(alternative.entry)
    if isinstance(alternative, Array) and is_repeated(alternative):
        return message_inside(alternative.items)
    return as_message(alternative)
