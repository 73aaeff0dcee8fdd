"""How a value is physically written. Each format describes its own encodings with this class."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Encoding:
    """One physical type of a format. Each is defined once, so two are equal only if they are the same object."""

    name: str
    """The format's own word for it, which messages use."""
    _: KW_ONLY
    bits: int | None = None
    """The width that it gives a number. A schema may state a smaller one."""
    promotes_to: tuple[str, ...] = ()
    """The names of the other encodings whose readers can decode it, whether or not values are lost."""
    is_unsigned: bool = False
    is_text: bool = False
    is_binary: bool = False
    has_fixed_size: bool = False
    names_its_items: bool = False
    """Whether the format writes the name before the type of the items, as in `repeated int32`."""
    null_is_unset: bool = False
    """Whether the format has no null, so that null in the model stands for a field that is not set."""
    is_positional: bool = False
    """Whether members are written by position. Their order then shows, and a record holds every field."""
    is_tagged_in_unions: bool = False
    """Whether a union says which branch it holds. If not, a reader tells the branch from the value."""

    def is_related_to(self, other: "Encoding") -> bool:
        """Tell whether the two are the same, or one promotes to the other."""
        return self is other or other.name in self.promotes_to or self.name in other.promotes_to

    def __repr__(self) -> str:
        return self.name


# The encodings of values that describe themselves. "Any value" is made of these, and a format may use them too.
STRING = Encoding("string", is_text=True)
INTEGER = Encoding("integer", promotes_to=("number",))
NUMBER = Encoding("number")
BOOLEAN = Encoding("boolean")
OBJECT = Encoding("object")
ARRAY = Encoding("array")

UNSPECIFIED = Encoding("value")
"""For a type that is built only to compare its dimensions."""
