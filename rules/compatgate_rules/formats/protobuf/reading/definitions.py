"""What a `.proto` file defines. A text and a descriptor of one schema give the same definitions.

They have the shape of a `FileDescriptorProto`, but options are plain values, since a schema may use an option without
importing it. A definition that was read from text also knows where it is written.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

EDITIONS = ("2023", "2024")
LARGEST_FIELD_NUMBER = 2**29 - 1
LARGEST_ENUM_NUMBER = 2**31 - 1
KEPT_BY_PROTOBUF = range(19_000, 20_000)
"""The field numbers that Protobuf keeps for its own implementation."""
SCALAR_TYPES = frozenset(
    {"double", "float", "bool", "string", "bytes"}
    | {f"{kind}{bits}" for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in (32, 64)}
)


class EnumConstant(str):
    """An option's value that is written without quotes, such as `IMPLICIT`."""

    __slots__ = ()


OptionValue: TypeAlias = "str | bytes | bool | int | float | list[OptionValue] | dict[str, OptionValue]"
"""A string is `bytes` only if it is not UTF-8. A key that is given several times holds a list of its values."""

Options: TypeAlias = dict[str, OptionValue]
"""Options by name, such as `deprecated` or `(confluent.field_meta)`. `(a).b = 1` is kept as `{"(a)": {"b": 1}}`."""


def as_list(value: "OptionValue | None") -> list[OptionValue]:
    """List the values of a repeated option, which holds no list if it is given once."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


class TextRange(NamedTuple):
    """Two offsets into a file's text. Both are 0 for what is not written there, as in a descriptor."""

    start: int = 0
    end: int = 0


NOWHERE = TextRange()


@dataclass(slots=True, eq=False, kw_only=True)
class Definition:
    name: str
    options: Options = field(default_factory=dict)
    comment: str = ""
    """The comments before it and at the end of its line, without their markers."""
    at: TextRange = NOWHERE
    """From its first keyword to its semicolon or closing brace, which is included."""


@dataclass(slots=True, eq=False, kw_only=True)
class FieldDefinition(Definition):
    """A field or an extension. As in a descriptor, a map is a repeated field whose type is a nested entry message."""

    number: int
    type_name: str
    """One of `SCALAR_TYPES`, or the name of a message or an enum as it is written."""
    label: Literal["", "optional", "required", "repeated"] = ""
    is_group: bool = False
    oneof: str | None = None
    """The name of its oneof. The oneof that a descriptor makes up for proto3's `optional` does not count."""
    default: "OptionValue | None" = None
    json_name: str | None = None
    """It is None unless it differs from the usual one. Neither this nor `default` is among the options."""
    extendee: str | None = None
    """For an extension, the name of the message that it extends, as it is written."""

    # Linking sets the rest, from the file's syntax and from the features of its edition.
    target: "MessageDefinition | EnumDefinition | None" = None
    extended: "MessageDefinition | None" = None
    """The message that `extendee` names."""
    is_required: bool = False
    has_presence: bool = False
    """Whether a record shows if this singular field was set. If not, its zero value is never written."""
    is_packed: bool = False
    is_delimited: bool = False
    """Whether its message is written as a group, and not with its length in front."""


@dataclass(slots=True, eq=False, kw_only=True)
class OneofDefinition(Definition):
    pass


@dataclass(slots=True, eq=False, kw_only=True)
class EnumValueDefinition(Definition):
    number: int


@dataclass(slots=True, eq=False, kw_only=True)
class TypeDefinition(Definition):
    """A message or an enum."""

    reserved_numbers: list[range] = field(default_factory=list)
    reserved_names: list[str] = field(default_factory=list)
    visibility: Literal["", "export", "local"] = ""

    # Linking sets the rest.
    package: str = ""
    local_name: str = ""
    """Its name within the package, such as `Order.Line`."""

    @property
    def full_name(self) -> str:
        return f"{self.package}.{self.local_name}" if self.package else self.local_name


@dataclass(slots=True, eq=False, kw_only=True)
class EnumDefinition(TypeDefinition):
    values: list[EnumValueDefinition] = field(default_factory=list)
    may_be_open: bool = False
    """Whether its text states no syntax and has no features. Confluent's registry stores proto2 and editions so."""
    is_open: bool = False
    """Whether a reader keeps a number that has no name. Linking sets this."""


@dataclass(slots=True, eq=False, kw_only=True)
class MessageDefinition(TypeDefinition):
    fields: list[FieldDefinition] = field(default_factory=list)
    """All its fields in the order in which they are written, with those of its oneofs."""
    oneofs: list[OneofDefinition] = field(default_factory=list)
    messages: list["MessageDefinition"] = field(default_factory=list)
    enums: list[EnumDefinition] = field(default_factory=list)
    extensions: list[FieldDefinition] = field(default_factory=list)
    """The extensions that are declared inside it, whichever message they extend."""
    extension_numbers: list[range] = field(default_factory=list)
    is_map_entry: bool = False
    """`option map_entry = true` sets this too, and is not among the options."""


@dataclass(slots=True, eq=False, kw_only=True)
class MethodDefinition(Definition):
    input_type: str
    output_type: str
    client_streaming: bool = False
    server_streaming: bool = False

    # Linking sets the rest.
    input_target: MessageDefinition | None = None
    output_target: MessageDefinition | None = None


@dataclass(slots=True, eq=False, kw_only=True)
class ServiceDefinition(Definition):
    methods: list[MethodDefinition] = field(default_factory=list)


class ProtoImport(NamedTuple):
    path: str
    modifier: Literal["", "public", "weak", "option"] = ""
    at: TextRange = NOWHERE


@dataclass(slots=True, eq=False, kw_only=True)
class FileDefinition:
    name: str = ""
    """The path by which it is imported, or the name in its descriptor. A schema's own text has none."""
    syntax: Literal["proto2", "proto3", "editions"] = "proto2"
    edition: str = ""
    package: str = ""
    imports: list[ProtoImport] = field(default_factory=list)
    options: Options = field(default_factory=dict)
    messages: list[MessageDefinition] = field(default_factory=list)
    enums: list[EnumDefinition] = field(default_factory=list)
    extensions: list[FieldDefinition] = field(default_factory=list)
    services: list[ServiceDefinition] = field(default_factory=list)
    has_comments: bool = False
    package_at: TextRange = NOWHERE
    options_at: dict[str, TextRange] = field(default_factory=dict)
    """Where the last statement that sets each of the file's own options is written."""

    def types(self) -> Iterator[MessageDefinition | EnumDefinition]:
        """Yield every message and enum, the top-level ones first."""
        scopes: list[FileDefinition | MessageDefinition] = [self]
        for scope in scopes:
            yield from scope.messages
            yield from scope.enums
            scopes += scope.messages

    def definitions(self) -> Iterator[Definition]:
        """Yield everything in the file that has a name."""
        yield from self.extensions
        for definition in self.types():
            yield definition
            if isinstance(definition, EnumDefinition):
                yield from definition.values
            else:
                yield from (*definition.fields, *definition.oneofs, *definition.extensions)
        for service in self.services:
            yield from (service, *service.methods)


class LinkedSchema(NamedTuple):
    """A schema whose names are all resolved. Nothing in it may be changed, because built-in files are shared."""

    file: FileDefinition
    imports: dict[str, FileDefinition]
    """The files that it needs, also indirectly or without importing them, by path. Each follows those that it needs."""
    extensions: dict[MessageDefinition, list[FieldDefinition]]
    """The extensions in any of these files, by the message that they extend."""
