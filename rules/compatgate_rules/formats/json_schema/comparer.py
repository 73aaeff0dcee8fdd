"""JSON Schema behind the `Comparer` protocol."""

from contextlib import suppress

from compatgate_rules.compare.graph import TypePair
from compatgate_rules.compare.locate import LocatedDifference
from compatgate_rules.formats.base import CompareOptions
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.formats.json_schema.changes import JsonChangeFinder
from compatgate_rules.formats.json_schema.compatibility import JsonChecker
from compatgate_rules.formats.json_schema.examples import json_example
from compatgate_rules.formats.json_schema.inclusion import InclusionChecker
from compatgate_rules.model.types import Type
from compatgate_rules.verdict import Example


class JsonComparer:
    """Both comparisons and the search for examples share one prover, and so its compiled schemas."""

    def __init__(self, options: CompareOptions) -> None:
        self._options = options
        self._inclusion = InclusionChecker(declared_objects=options.declared_objects)

    def find_changes(self, old: Type, new: Type) -> TypePair:
        return JsonChangeFinder(self._inclusion, self._options.version_property).find(old, new)

    def compatibility_checker(self, *, reader_is_new: bool) -> JsonChecker:
        return JsonChecker(self._inclusion, reader_is_new=reader_is_new)

    def find_example(self, reader: Type, writer: Type, conflict: LocatedDifference) -> Example | None:
        steps = [link.value_step for link in conflict.visit.route() if link.value_step]
        with suppress(NoExample, RecursionError):
            return json_example(self._inclusion, reader, writer, conflict.difference, steps)
        return None
