"""The result of comparing two types: a graph of type pairs, each compared once however many paths lead to it."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import NamedTuple

from compatgate_rules.catalog import Rule
from compatgate_rules.errors import LimitError
from compatgate_rules.model.types import Alternative, Array, KeyValues, Object, Type

MOST_STEPS = 500_000

Meanings = tuple[KeyValues, KeyValues]
"""The stated meanings that each side of a pair inherits, as from its field or from an array around it."""

NO_MEANINGS: Meanings = ((), ())


@dataclass(frozen=True, slots=True, eq=False)
class Difference:
    """One change or conflict. It lies at its pair of types, or at a named field of that pair."""

    rule: Rule
    text: str
    """For a change, a sentence without its period. For a conflict, what the writer writes."""
    expected: str = ""
    """For a conflict, what the reader expects."""
    names: tuple[str, ...] = ()
    """The field that it is about, if any. A renamed field has two names, and the policy applies to both."""
    text_names_field: bool = False
    """Whether `text` says which field it is about, so that a message need only add the path of the field's parent."""
    below: Type | None = None
    """A type that is removed or replaced, so that every path inside it is affected too."""
    identity: bytes = b""
    """The hashes of the two subtrees in conflict, by which the same conflict is recognised in another comparison."""
    provable: bool = False
    """Whether it only says that some values are refused. A proof further up that all values fit then cancels it."""
    writer: Alternative | None = None
    """What the writer writes, from which an example is made. It is None where the writer writes null."""
    reader: Alternative | Type | None = None
    own_consequence: str | None = None
    """What the format says in the place of the rule's consequence."""

    @property
    def consequence(self) -> str:
        return self.own_consequence or self.rule.consequence


class ValueStep(NamedTuple):
    """A step down into a value of the writer. An example record is built along these steps."""

    owner: Object | Array
    key: str | int | None = None
    """A field's name or an item's index. None stands for any undeclared name, which must match `pattern` if set."""
    pattern: str | None = None


class PairLink(NamedTuple):
    """An edge from one pair of types to a pair inside it."""

    target: "TypePair"
    name: str | None = None
    """The field's name. Array items, map values and union branches have none."""
    value_step: ValueStep | None = None
    excused: bool = False
    """Whether the values are known to fit, so that the provable differences below do not count."""
    when: str = ""
    """The condition, in words, under which everything below applies."""
    root: str = ""
    """In a schema with several top-level types, the newer version's name for the one that the link leads to."""


@dataclass(slots=True, eq=False)
class TypePair:
    """Two types that were compared: how they differ, and the pairs inside them that differ too."""

    is_object: bool = False
    """Whether this is a record, an object with fields or a large union. Its differences are reported only once."""
    differences: list[Difference] = field(default_factory=list)
    links: list[PairLink] = field(default_factory=list)
    excused: bool = False
    """Whether the values are known to fit, so that the provable differences here and below do not count."""


class PairWalker:
    """Builds a graph of pairs from a work list. It does not recurse, so cycles and long chains of types are safe."""

    consequences: Mapping[Rule, str] = MappingProxyType({})
    """Why a difference matters in this format, where its rule's own consequence would be wrong or vague."""

    def __init__(self) -> None:
        self._pairs: dict[Hashable, TypePair] = {}
        self._queue: deque[tuple[TypePair, Callable[[TypePair], None]]] = deque()

    def pair(self, key: Hashable, fill: Callable[[TypePair], None], *, is_object: bool = False) -> TypePair:
        """Return the pair for `key`. A new one is empty until `drain` passes it to `fill`."""
        if key not in self._pairs:
            if len(self._pairs) >= MOST_STEPS:
                raise LimitError(f"comparing it takes more than {MOST_STEPS} steps")
            self._pairs[key] = TypePair(is_object)
            self._queue.append((self._pairs[key], fill))
        return self._pairs[key]

    def drain(self) -> list[TypePair]:
        """Fill every waiting pair, and those that they lead to. Return the pairs that were filled."""
        filled = []
        while self._queue:
            pair, fill = self._queue.popleft()
            fill(pair)
            if self.consequences:
                pair.differences = [
                    replace(difference, own_consequence=self.consequences.get(difference.rule))
                    for difference in pair.differences
                ]
            filled.append(pair)
        return filled


def identity(alternative: Alternative) -> Hashable:
    """Return a key that is equal for all the uses of one type.

    Kafka Connect writes one titled object out twice, under `before` and under `after`. The copies count as one type.
    """
    return alternative.full_hash if alternative.annotations.title else alternative


def is_record_like(alternative: Alternative) -> bool:
    """Tell whether it is an object with fields or a name, and so not a map."""
    return isinstance(alternative, Object) and bool(alternative.fields or alternative.name)
