"""The two comparisons of Protobuf schemas, and the examples for their conflicts."""

from compatgate_rules.compare.graph import TypePair
from compatgate_rules.compare.locate import LocatedDifference
from compatgate_rules.formats.base import CompareOptions
from compatgate_rules.formats.protobuf.changes import ProtobufChangeFinder
from compatgate_rules.formats.protobuf.compatibility import ProtobufChecker
from compatgate_rules.model.types import Type
from compatgate_rules.verdict import Example


class ProtobufComparer:
    def __init__(self, options: CompareOptions) -> None:
        self._options = options

    def find_changes(self, old: Type, new: Type) -> TypePair:
        return ProtobufChangeFinder(self._options.version_property).find(old, new)

    def compatibility_checker(self, *, reader_is_new: bool) -> ProtobufChecker:
        return ProtobufChecker(reader_is_new=reader_is_new)

    def find_example(self, reader: Type, writer: Type, conflict: LocatedDifference) -> Example | None:
        return None
