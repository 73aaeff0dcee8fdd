"""Lists the amounts in a JSON record, under the paths of the fields that its schema describes."""

import sys
from functools import cached_property

from compatgate_rules.formats.json_schema.types import all_alternatives
from compatgate_rules.model.paths import join
from compatgate_rules.model.types import Array, Date, Integer, Number, Object, Type, is_any
from compatgate_rules.text.jsontext import Json


class AmountFinder:
    """Finds the amounts in a value that has one of several types. It does not tell the members of a union apart."""

    def __init__(self, types: tuple[Type, ...], finders: dict[frozenset[Type], "AmountFinder"]) -> None:
        self._finders = finders
        self._alternatives = all_alternatives([value_type for value_type in types if not is_any(value_type)])
        self._objects = [branch for branch in self._alternatives if isinstance(branch, Object)]
        has_amounts = any(
            isinstance(branch, Integer | Number) and branch.values is None for branch in self._alternatives
        )
        has_dates = any(
            isinstance(branch, Date) and not branch.carrier.encoding.is_text for branch in self._alternatives
        )
        self._is_amount = has_amounts and not has_dates

    def collect(self, value: Json, path: str, amounts: list[tuple[str, float]]) -> None:
        kind = type(value)
        if kind is int or kind is float:
            if self._is_amount and abs(value) <= sys.float_info.max:
                amounts.append((path, float(value)))
        elif kind is dict and self._objects:
            for name, member in value.items():
                if type(member) is str:
                    continue
                if finder := self._fields.get(name):
                    finder.collect(member, join(path, name), amounts)
                else:
                    self._other_properties.collect(member, path, amounts)
        elif kind is list and self._alternatives:
            for item in value:
                self._items.collect(item, path, amounts)

    @cached_property
    def _fields(self) -> dict[str, "AmountFinder"]:
        types: dict[str, list[Type]] = {}
        for owner in self._objects:
            for field in owner.fields:
                types.setdefault(field.name, []).append(field.type)
        return {name: self._finder(field_types) for name, field_types in types.items()}

    @cached_property
    def _other_properties(self) -> "AmountFinder":
        by_pattern = [value_type for owner in self._objects for _, value_type in owner.pattern_types]
        return self._finder([*by_pattern, *(owner.extras for owner in self._objects)])

    @cached_property
    def _items(self) -> "AmountFinder":
        # The items of a tuple are different quantities that would share one path, so they are left out.
        return self._finder(
            [branch.items for branch in self._alternatives if isinstance(branch, Array) and not branch.prefix]
        )

    def _finder(self, types: list[Type]) -> "AmountFinder":
        key = frozenset(types)
        if key not in self._finders:
            self._finders[key] = AmountFinder(tuple(types), self._finders)
        return self._finders[key]
