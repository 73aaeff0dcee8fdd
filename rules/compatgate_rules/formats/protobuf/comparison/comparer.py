"""The two comparisons of Protobuf schemas, and the examples for their conflicts."""

from contextlib import suppress
from typing import TYPE_CHECKING

from compatgate_rules.compare.graph import TypePair
from compatgate_rules.compare.locate import LocatedDifference
from compatgate_rules.deferred import deferred
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.base import CompareOptions
from compatgate_rules.formats.examples import NoExample
from compatgate_rules.formats.protobuf.comparison.changes import ProtobufChangeFinder
from compatgate_rules.formats.protobuf.comparison.compatibility import ProtobufChecker
from compatgate_rules.formats.protobuf.types import ProtobufFile
from compatgate_rules.model.types import Type
from compatgate_rules.verdict import Example

if TYPE_CHECKING:
    from compatgate_rules.formats.protobuf.examples import conflicts
else:  # It brings in the protobuf runtime, which a check without conflicts does not need.
    conflicts = deferred("compatgate_rules.formats.protobuf.examples.conflicts")


class ProtobufComparer:
    def __init__(self, options: CompareOptions) -> None:
        self._options = options

    def find_changes(self, old: Type, new: Type) -> TypePair:
        return ProtobufChangeFinder(self._options.version_property).find(old, new)

    def compatibility_checker(self, *, reader_is_new: bool) -> ProtobufChecker:
        return ProtobufChecker(reader_is_new=reader_is_new)

    def find_example(self, reader: Type, writer: Type, conflict: LocatedDifference) -> Example | None:
        assert isinstance(reader, ProtobufFile)
        assert isinstance(writer, ProtobufFile)
        with suppress(NoExample, RecursionError, SchemaError):  # The runtime refuses some faulty stored versions.
            return conflicts.protobuf_example(reader, writer, conflict.difference, conflict.value_steps())
        return None
