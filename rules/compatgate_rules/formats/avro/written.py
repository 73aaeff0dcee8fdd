"""The members of a type as its schema lists them, where the logical model leaves out what the encoding depends on."""

from dataclasses import dataclass

from compatgate_rules.model.hashing import Node
from compatgate_rules.model.types import Field, Type


@dataclass(frozen=True, eq=False, repr=False)
class WrittenBranches(Node):
    """The `source` of every union. A record names a branch by its position, and the model gives null none.

    This also keeps the branches alive. If a shared one were dropped and read again, which parts of a schema are the
    same object would depend on the schemas that were read before it.
    """

    branches: tuple[Type, ...]


@dataclass(frozen=True, eq=False, repr=False)
class WrittenFields(Node):
    """The `source` of a stored record that lists a field twice."""

    fields: tuple[Field, ...]


@dataclass(frozen=True, eq=False, repr=False)
class WrittenSymbols(Node):
    """The `source` of a stored enum that lists a symbol twice."""

    symbols: tuple[str, ...]
