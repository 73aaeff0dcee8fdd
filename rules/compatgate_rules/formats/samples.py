"""Whole records of one schema for a consumer to test with: an everyday one, a bare one, and edge cases."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress

from compatgate_rules.compare.named_formats import signed
from compatgate_rules.compare.widths import widths_of
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.model.types import Alternative, Array, Integer, Number, Object, Type, is_any, is_never, physical
from compatgate_rules.text.jsontext import Json, canonical

EDGE_RECORDS = 8
MOST_VALUES = 20_000
EDGE_TEXTS = ("", 'Zoë 🙂 "quoted" \\ \n', "x" * 300)

# A record is made from a variant number. In variant n, every union takes its nth branch and every scalar its nth value.
_EVERYDAY = 0
_BARE = -1
"""The variant with as little in it as the schema allows."""
VARIANT_NAMES = {_EVERYDAY: "everyday", _BARE: "bare", **{edge: f"edge-{edge}" for edge in range(1, EDGE_RECORDS + 1)}}

_LONGEST_ARRAY = 64
_SCALARS_OF_ANY = 3
"""The first alternatives of "any value" are string, number and boolean."""
_LARGEST_FLOAT = {32: 3.4028234663852886e38, 64: 1.7976931348623157e308}


class SampleMaker(ABC):
    """Builds records from the logical model. A format supplies the scalar values."""

    def __init__(self) -> None:
        self._records: dict[str, tuple[str, Json]] = {}
        self._scalars: dict[Alternative, list[Json]] = {}
        self._values_left = 0

    @abstractmethod
    def scalar_values(self, scalar: Alternative) -> Iterable[Json]:
        """List values of a type that has no parts, or that lists its values. An everyday value comes first."""

    def is_valid(self, root: Type, record: Json) -> bool:
        """Check a finished record against the rules that span several fields, if the format has any."""
        return True

    @property
    def records(self) -> dict[str, Json]:
        """The records so far, by name."""
        return dict(self._records.values())

    def add_variants(self, root: Type) -> None:
        for variant, name in VARIANT_NAMES.items():
            self._values_left = MOST_VALUES
            with suppress(NoExample, RecursionError):
                self.add(name, root, self._value(root, variant, ()))

    def add(self, name: str, root: Type, record: Json) -> None:
        """Keep a record, if it is valid and not the same as an earlier one."""
        if self.is_valid(root, record):
            self._records.setdefault(canonical(record), (name, record))

    def _value(self, value_type: Type, variant: int, ancestors: tuple[Alternative, ...]) -> Json:
        # A record that grows too large is finished as a bare one. If it still grows, it is given up.
        self._values_left -= 1
        if self._values_left < -MOST_VALUES:
            raise NoExample
        if self._values_left <= 0:
            variant = _BARE
        branches = value_type.alternatives[:_SCALARS_OF_ANY] if is_any(value_type) else value_type.alternatives
        branches = tuple(branch for branch in branches if branch not in ancestors)
        if branches and not (value_type.nullable and variant == _BARE):
            first = max(variant, 0) % len(branches)
            # Each branch goes through all of its own variants, as the union's variants come round to it.
            branch_variant = 1 + (variant - 1) // len(branches) if variant > 0 else variant
            for branch in (*branches[first:], *branches[:first]):
                with suppress(NoExample):
                    return self._branch_value(branch, branch_variant, ancestors)
        if value_type.nullable:
            return None
        raise NoExample

    def _branch_value(self, branch: Alternative, variant: int, ancestors: tuple[Alternative, ...]) -> Json:
        if physical(branch).values is None:
            if isinstance(branch, Array):
                return self._array(branch, variant, ancestors)
            if isinstance(branch, Object):
                return self._object(branch, variant, (*ancestors, branch))
        if branch not in self._scalars:
            self._scalars[branch] = list(self.scalar_values(branch))
        if not (values := self._scalars[branch]):
            raise NoExample
        return values[max(variant, 0) % len(values)]

    def _array(self, array: Array, variant: int, ancestors: tuple[Alternative, ...]) -> list[Json]:
        is_bare = variant == _BARE
        wanted = 0 if is_bare else max(1 + variant % 2, len(array.prefix))
        length = min(max(array.size.least, wanted), _LONGEST_ARRAY)
        if array.size.most is not None:
            length = min(length, array.size.most)
        try:
            return [
                self._value(array.at(index), _BARE if is_bare else variant + index, ancestors)
                for index in range(length)
            ]
        except NoExample:
            return []

    def _object(self, owner: Object, variant: int, ancestors: tuple[Alternative, ...]) -> dict[str, Json]:
        record = {}
        for field in owner.fields:
            if not owner.may_omit(field):
                record[field.name] = self._value(field.type, variant, ancestors)
            elif variant != _BARE:
                with suppress(NoExample):
                    record[field.name] = self._value(field.type, variant, ancestors)
        is_map = not owner.fields and not is_never(owner.extras)
        if is_map and variant != _BARE:
            with suppress(NoExample):
                record["key"] = self._value(owner.extras, variant, ancestors)
        return record


def edge_numbers(number: Integer | Number) -> list[Json]:
    """List a number's stated bounds, the ends of its width, zero and a negative value."""
    bounds = [bound.value for bound in (number.upper, number.lower) if bound]
    edges: list[Json] = [bound.numerator if bound.denominator == 1 else float(bound) for bound in bounds]
    if isinstance(number, Number):
        return [*edges, _LARGEST_FLOAT.get(number.bits or 64, 1e9), -0.1, 0, -1]
    width = min(widths_of(number), key=lambda width: width.highest, default=signed(64))
    return [*edges, width.highest, width.lowest, 0, *([-1] if width.lowest < 0 else [])]
