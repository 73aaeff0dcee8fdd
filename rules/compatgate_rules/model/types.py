"""The logical model: the seven categories of ODCS 3.0, each with its dimensions.

Invariants:

- A type accepts exactly the values that one of its alternatives accepts, and null if it is nullable.
- An alternative accepts exactly the values that meet its dimensions and its extra constraints.
- Nothing changes once it is sealed.
- Types may be recursive.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from fractions import Fraction
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple, TypeAlias, cast

from compatgate_rules.model import encoding as encodings
from compatgate_rules.model.encoding import Encoding
from compatgate_rules.model.hashing import HashInput, Node, fill_in, seal
from compatgate_rules.model.tag_index import TagIndex, Tags

KeyValues: TypeAlias = tuple[tuple[str, str], ...]
"""Sorted pairs of a key and its value as canonical JSON."""


class Annotations(NamedTuple):
    """What a schema says about a value, apart from which values are allowed."""

    doc: str = ""
    title: str = ""
    properties: KeyValues = ()
    """The custom properties that state no meaning."""
    meaning: KeyValues = ()
    """The stated meanings, such as a unit or a currency. Changing one is a break."""


NO_ANNOTATIONS = Annotations()

UNKNOWN_LOGICAL_TYPE = "logical type"
"""The key in `Annotations.meaning` under which a logical type that we do not know is kept."""


class TypeName(NamedTuple):
    """The name of a named type, such as a record or an enum."""

    namespace: str
    short: str
    aliases: tuple[str, ...] = ()
    """The full names under which it may also have been written."""

    @property
    def full(self) -> str:
        return f"{self.namespace}.{self.short}" if self.namespace else self.short


class Bound(NamedTuple):
    """A minimum or a maximum."""

    value: Fraction
    exclusive: bool = False


class Span(NamedTuple):
    """A range of lengths or sizes that includes both of its ends."""

    least: int = 0
    most: int | None = None


class TimeUnit(StrEnum):
    YEARS = "years"
    DAYS = "days"
    MILLIS = "milliseconds"
    MICROS = "microseconds"
    NANOS = "nanoseconds"
    CALENDAR = "months, days and milliseconds"
    TEXT = "text"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Type(Node):
    """A set of alternatives. A union has several, and most types have one."""

    alternatives: tuple["Alternative", ...] = ()
    nullable: bool = False
    null_condition: str = ""
    """Which validators accept the null, if not all do. It is a clause that can follow "null"."""
    annotations: Annotations = NO_ANNOTATIONS
    source: Node | None = None
    """The format's own form of this type, if it needs one. Only that format looks inside it."""
    large_union: "Type | None" = None
    """A type with only these alternatives, which the uses of a large union share so that it is compared once."""

    def hash_input(self) -> HashInput:
        members: Sequence[Node] = (self.large_union,) if self.large_union else self.alternatives
        children = [("", member) for member in members]
        # The `repr` of a plain tuple is several times faster than that of a named one.
        return HashInput(
            f"type{self.nullable}{self.null_condition}{self.annotations.meaning}",
            repr(tuple(self.annotations)),
            children,
        )

    @cached_property
    def structure_hashes(self) -> frozenset[bytes]:
        """The structure hashes of the alternatives."""
        return frozenset(alternative.structure_hash for alternative in self.alternatives)

    @cached_property
    def tag_index(self) -> TagIndex["Alternative"]:
        return index_by_tag(self.alternatives)

    @cached_property
    def by_name(self) -> Mapping[tuple[Encoding, str], "Alternative"]:
        """The named alternatives, by encoding and full name."""
        return {
            (alternative.encoding, name.full): alternative
            for alternative in self.alternatives
            if (name := physical(alternative).name)
        }

    @property
    def named_records(self) -> Mapping[str, "Object"]:
        """For a schema's root, the named types that a whole record may have, by their short names."""
        return {record.name.short: record for record in self.alternatives if isinstance(record, Object) and record.name}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Field(Node):
    name: str
    type: Type
    required: bool
    """Whether a reader fails on a record that was written without this field."""
    default: str | None = None
    """The default value, as canonical JSON."""
    aliases: tuple[str, ...] = ()
    id: str | None = None
    """A stable id, which identifies the field across renames."""
    id_is_encoded: bool = False
    """Whether records identify the field by its id, so that readers depend on the id."""
    key: bool = False
    declared: bool = True
    """False if the schema only requires a property of this name, and does not describe it."""
    annotations: Annotations = NO_ANNOTATIONS

    def hash_input(self) -> HashInput:
        # The comparison skips fields of equal structure, so that must cover everything a reader depends on.
        encoded_id = self.id if self.id_is_encoded else None
        structure = repr((self.name, encoded_id, self.required, self.aliases, self.declared, self.annotations.meaning))
        metadata = repr((self.default, self.id, self.key, *self.annotations))
        return HashInput(structure, metadata, (("", self.type),))

    @property
    def stable_id(self) -> str | None:
        """The id, unless a generator counts ids off by position, so that they shift when a field is removed."""
        return self.id

    @property
    def is_default_when_unset(self) -> bool:
        """Whether writers leave the default out, so that no reader can tell it from an unset field."""
        return False

    @property
    def other_names(self) -> tuple[str, ...]:
        """The other names by which a consumer may know the field."""
        return self.aliases

    @property
    def group(self) -> str | None:
        """The name of the group of fields of which at most one is set. It adds no segment to a path."""
        return None

    @property
    def format_facts(self) -> Mapping[str, object]:
        """What only this format says about a field, as JSON data under the format's own words. Reports list it."""
        return {}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Alternative(Node):
    """What all seven categories have."""

    encoding: Encoding = encodings.UNSPECIFIED
    name: TypeName | None = None
    values: tuple[str, ...] | None = None
    """The only values that are allowed, as canonical JSON."""
    formats: tuple[str, ...] = ()
    """Named constraints on the value, such as `uuid` or `email`."""
    extra_constraints: tuple[Node, ...] = ()
    """The constraints that no dimension expresses. Only the format that made them looks inside."""
    annotations: Annotations = NO_ANNOTATIONS
    source: Node | None = None
    """The format's own form of this alternative, if it needs one. Only that format looks inside it."""

    def hash_input(self) -> HashInput:
        dimensions = _dimensions_getter(cast(type, type(self)))(self)
        values = None if self.values is None else sorted(self.values)
        structure = repr((type(self).__name__, self.encoding.name, dimensions, values, self.annotations.meaning))
        children = [*(("extra constraint", constraint) for constraint in self.extra_constraints), *self.parts()]
        return HashInput(structure, repr((self.member_order(), *self.annotations)), children)

    @property
    def has_fixed_size(self) -> bool:
        return self.encoding.has_fixed_size

    def parts(self) -> Sequence[tuple[str, Node]]:
        """List the nodes directly below this one, each with a label for its role."""
        return ()

    def member_order(self) -> Sequence[str]:
        """List the symbols or fields in the order in which they are written, if the encoding has one."""
        return self.values if self.values and self.encoding.is_positional else ()


@cache
def _dimensions_getter(category: type) -> Callable[[_Alternative], object]:
    # The names are found by reflection, so that a new dimension cannot be left out of the hash.
    hashed_otherwise = {"encoding", "values", "extra_constraints", "annotations"}
    not_hashed = {"structure_hash", "full_hash", "source"}
    parts = {"carrier", "fields", "extras", "pattern_types", "items", "prefix"}
    return attrgetter(
        *(field.name for field in fields(category) if field.name not in hashed_otherwise | not_hashed | parts)
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class String(_Alternative):
    """Text, bytes, or an enum."""

    binary: bool = False
    length: Span = Span()  # noqa: RUF009 (immutable)
    patterns: tuple[str, ...] = ()
    """Regular expressions, in the dialect of ECMA 262, that must all be found in the value."""
    fallback: str | None = None
    """The symbol that a reader uses in place of one that it does not know."""
    members: tuple[str, ...] | None = None
    """If the value is a set that is written with commas between its members, the only members that it may have."""
    bit_length: int | None = None
    """If the bytes are a string of bits, the most bits that it may have."""

    @property
    def is_base64(self) -> bool:
        return self.binary and self.encoding.is_text

    @property
    def symbol_ids(self) -> Mapping[str, int]:
        """The number of each symbol, if that identifies the symbol across renames."""
        return {}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Numeric(_Alternative):
    bits: int | None = None
    lower: Bound | None = None
    upper: Bound | None = None
    step: Fraction | None = None
    """Every value is a multiple of this."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Integer(_Numeric):
    pass


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Number(_Numeric):
    """A binary floating-point number, or a decimal."""

    decimal: bool = False
    precision: int | None = None
    scale: int | None = None
    """None on a decimal that carries its scale in each value."""
    size: int | None = None
    """The number of bytes, if the encoding has a fixed size."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Date(_Alternative):
    """A date, a time of day, or both. With neither, it is a duration."""

    carrier: "String | Integer | Number"
    """The physical type that holds the value."""
    has_date: bool
    has_time: bool
    has_zone: bool
    unit: TimeUnit

    def parts(self) -> Sequence[tuple[str, Node]]:
        return (("carrier", self.carrier),)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Boolean(_Alternative):
    pass


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Object(_Alternative):
    """A record, a map, or an object that is some of both."""

    fields: tuple[Field, ...] = ()
    pattern_types: tuple[tuple[str, Type], ...] = ()
    """The types of further properties, by a pattern that their names match."""
    extras: Type
    """The type of every other property: NEVER for a record, ANY for an open object, or the values of a map."""
    size: Span = Span()  # noqa: RUF009 (immutable)
    mentioned_names: tuple[str, ...] = ()
    """The property names that appear only in the extra constraints."""
    discriminators: tuple[str, ...] = ()
    """The fields that name the member of a union, so that a writer may be assumed to send them."""
    subtypes: tuple["Subtype", ...] = ()
    hash_salt: str = ""
    """Set if the record cannot read even an equal record. Only the very same text then counts as unchanged."""

    def parts(self) -> Sequence[tuple[str, Node]]:
        by_pattern = [(f"pattern {pattern}", value_type) for pattern, value_type in self.pattern_types]
        subtypes = [(f"subtype {(subtype.tag, subtype.value)}", subtype.members) for subtype in self.subtypes]
        return [("extras", self.extras), *by_pattern, *subtypes, *(("", field) for field in self.fields)]

    def member_order(self) -> Sequence[str]:
        return list(self.by_name) if self.encoding.is_positional else ()

    def may_omit(self, field: Field) -> bool:
        """Tell whether a record can lack the field altogether."""
        return not field.required and not self.encoding.is_positional

    @property
    def is_built_in(self) -> bool:
        """Whether the format itself defines the record, so that no author can edit it."""
        return False

    @property
    def key_type(self) -> Type | None:
        """The type of a map's keys, in a format in which they need not be text."""
        return None

    @cached_property
    def by_name(self) -> Mapping[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def by_structure_hash(self) -> dict[bytes, Field]:
        return {field.structure_hash: field for field in self.fields}

    @cached_property
    def structure_hashes(self) -> frozenset[bytes]:
        """The structure hashes of the fields."""
        return frozenset(self.by_structure_hash)

    @cached_property
    def aliased(self) -> tuple[Field, ...]:
        """The fields that have aliases."""
        return tuple(field for field in self.fields if field.aliases)

    @cached_property
    def by_alias(self) -> Mapping[str, Field]:
        return {alias: field for field in self.aliased for alias in field.aliases}

    @cached_property
    def tags(self) -> Mapping[str, frozenset[str]]:
        """The allowed values of each field that lists them. Such a field can tell the branches of a union apart."""
        tags = {}
        for field in self.fields:
            alternatives = field.type.alternatives
            if alternatives and all(alternative.values is not None for alternative in alternatives):
                values = (value for alternative in alternatives for value in alternative.values or ())
                tags[field.name] = frozenset(values)
        return tags

    @cached_property
    def has_declared_fields(self) -> bool:
        return any(field.declared for field in self.fields)


class Subtype(NamedTuple):
    """What an object is read as when its field `tag` has this value."""

    tag: str
    value: str
    members: Object
    """An open object with all the subtype's fields, including those that it inherits."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Array(_Alternative):
    prefix: tuple[Type, ...] = ()
    """The types of the first items, as in a tuple."""
    items: Type
    """The type of all further items."""
    size: Span = Span()  # noqa: RUF009 (immutable)
    unique: bool = False

    def parts(self) -> Sequence[tuple[str, Node]]:
        return [("items", self.items), *((str(index), item_type) for index, item_type in enumerate(self.prefix))]

    def at(self, index: int) -> Type:
        """Return the type of the item at a position."""
        return self.prefix[index] if index < len(self.prefix) else self.items


Physical: TypeAlias = String | Integer | Number | Boolean | Object | Array
Alternative: TypeAlias = Physical | Date


def physical(alternative: Alternative) -> Physical:
    """Return the type that is actually written: a date's carrier, or else the alternative itself."""
    return alternative.carrier if isinstance(alternative, Date) else alternative


def tags_of_alternative(alternative: Alternative) -> Tags:
    return alternative.tags if isinstance(alternative, Object) else {}


def index_by_tag(alternatives: Iterable[Alternative]) -> TagIndex[Alternative]:
    return TagIndex([(alternative, tags_of_alternative(alternative)) for alternative in alternatives])


def is_never(value_type: Type) -> bool:
    """Tell whether the type allows no value at all."""
    return not value_type.alternatives and not value_type.nullable


def refuses_null(reader: Type, writer: Type) -> bool:
    """Tell whether some validator accepts null under the writer's type, and refuses it under the reader's."""
    return writer.nullable and not (reader.nullable and reader.null_condition in ("", writer.null_condition))


def is_any(value_type: Type) -> bool:
    """Tell whether the type allows every value."""
    return value_type.alternatives is ANY.alternatives


NEVER = Type()
ANY = Type(nullable=True)
fill_in(
    ANY,
    alternatives=(
        String(encoding=encodings.STRING),
        Number(encoding=encodings.NUMBER),
        Boolean(encoding=encodings.BOOLEAN),
        Object(encoding=encodings.OBJECT, extras=ANY),
        Array(encoding=encodings.ARRAY, items=ANY),
    ),
)
seal(NEVER)
seal(ANY)
