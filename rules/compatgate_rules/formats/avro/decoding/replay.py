"""Reads records as a consumer with a proposed schema would, by the rules of `AvroChecker`.

The two schemas are resolved once, into a copy of the writer's layout that has a check wherever some value could fail or
change. Both the plain and the fast path can read such a layout.
"""

from collections import Counter
from collections.abc import Sequence

from compatgate_rules import catalog
from compatgate_rules.compare.graph import NO_MEANINGS, Meanings
from compatgate_rules.compare.meanings import meaning_changes, meanings_of_pair, passes_meaning_down
from compatgate_rules.compare.pairing import branch_for
from compatgate_rules.errors import LimitError
from compatgate_rules.formats.avro.compatibility import is_alias_ambiguous, source_fields
from compatgate_rules.formats.avro.decoding.cursor import Cursor, DecodingStopped
from compatgate_rules.formats.avro.decoding.fast_path import suspect_finder
from compatgate_rules.formats.avro.decoding.layout import (
    NULL,
    BranchLayout,
    CheckedLayout,
    CollectionLayout,
    FieldLayout,
    Layout,
    RecordLayout,
    UnionLayout,
    layout_of,
)
from compatgate_rules.formats.avro.decoding.scalar_replay import every_value, scalar_checks
from compatgate_rules.formats.avro.decoding.value_checks import ValueCheck
from compatgate_rules.formats.avro.misplaced import as_if_in_place
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.model.describe import describe, describe_type
from compatgate_rules.model.types import Alternative, Array, Field, Object, Type


class AvroReplay:
    def __init__(self, layout: Layout, writer: Type, reader: Type) -> None:
        resolver = _Resolver()
        try:
            self._layout = resolver.resolve(layout, writer, reader, NO_MEANINGS)
        except RecursionError:
            raise LimitError("its definitions are nested too deeply to follow") from None
        self._find_suspects = suspect_finder(self._layout) if resolver.has_checks else None

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        if self._find_suspects is None or not self._find_suspects((payload,)):
            return ()
        cursor = Cursor(payload)
        try:
            self._layout.read(cursor)
        except DecodingStopped as stopped:
            return (stopped.fault,)
        return [fault for fault in cursor.value_faults if fault.rule is catalog.RECORD_UNREADABLE_BY_PROPOSAL]


class _Resolver:
    """In `Meanings`, the reader's come first."""

    def __init__(self) -> None:
        self.has_checks = False
        self._records: dict[tuple[RecordLayout, Object], RecordLayout] = {}

    def resolve(self, layout: Layout, writer: Type, reader: Type, inherited: Meanings) -> Layout:
        if reader.structure_hash == writer.structure_hash and inherited[0] == inherited[1]:
            return layout
        meanings = meanings_of_pair(inherited, reader, writer)
        if isinstance(layout, UnionLayout):
            return UnionLayout(tuple(self._branch(branch, reader, meanings) for branch in layout.branches))
        return self._branch(layout, reader, meanings)

    def _branch(self, layout: BranchLayout, reader: Type, inherited: Meanings) -> BranchLayout:
        written = layout.alternative
        if written is None:
            if reader.nullable:
                return layout
            return self._checked(layout, every_value("The value is null, which the proposed schema does not allow."))
        chosen = branch_for(reader.alternatives, written)
        if chosen is None:
            message = f"The proposed schema expects {describe_type(reader)}, and cannot read {describe(written)}."
            return self._checked(layout, every_value(message))
        meanings = meanings_of_pair(inherited, chosen, written)
        if isinstance(layout, CollectionLayout) and passes_meaning_down(chosen, written):
            return self._collection(layout, chosen, meanings)
        checks = [
            every_value(f"The value was written with {change.old}, but would be read with {change.new}.")
            for change in meaning_changes(meanings[1], meanings[0])
            if change.rule is catalog.MEANING_CHANGED
        ]
        if chosen.structure_hash == written.structure_hash:
            return self._checked(layout, *checks)
        if isinstance(layout, CollectionLayout):
            return self._checked(self._collection(layout, chosen, NO_MEANINGS), *checks)
        if isinstance(layout, RecordLayout):
            assert isinstance(chosen, Object)
            return self._checked(self._record(layout, chosen), *checks)
        return self._checked(layout, *checks, *scalar_checks(chosen, written))

    def _checked(self, layout: BranchLayout, *checks: ValueCheck) -> BranchLayout:
        for check in checks:
            self.has_checks = True
            layout = CheckedLayout(layout, check)
        return layout

    def _collection(self, layout: CollectionLayout, reader: Alternative, meanings: Meanings) -> CollectionLayout:
        items = self.resolve(layout.items, _item_type(layout.alternative), _item_type(reader), meanings)
        return CollectionLayout(layout.alternative, items)

    def _record(self, layout: RecordLayout, reader: Object) -> RecordLayout:
        if known := self._records.get((layout, reader)):
            return known
        writer = layout.alternative
        resolved = self._records[layout, reader] = RecordLayout(writer, takes_bytes=layout.takes_bytes)
        alias_counts = Counter(alias for field in reader.aliased for alias in field.aliases)
        readers: dict[str, Field] = {}
        unreadable = []
        for field in reader.fields:
            sources = source_fields(field, writer)
            if sources and not is_alias_ambiguous(field, sources, reader, alias_counts):
                readers[sources[0].name] = field
            elif sources or field.required:
                message = (
                    "An alias of the field has more than one match, so readers disagree about its value."
                    if sources
                    else "The record has no such field, and the proposed schema gives it no default."
                )
                unreadable.append(FieldLayout(field, self._checked(NULL, every_value(message))))
        resolved.fields = (*(self._field(field, readers.get(field.field.name)) for field in layout.fields), *unreadable)
        return resolved

    def _field(self, written: FieldLayout, reader: Field | None) -> FieldLayout:
        """Resolve a field under the reader's name for it. One that the reader lacks is skipped, and cannot fail."""
        if reader is None:
            return written
        writer, layout = written
        if in_place := as_if_in_place(reader, writer):
            reader, writer = in_place
            layout = layout_of(writer.type, is_root=False)
        meanings = (reader.annotations.meaning, writer.annotations.meaning)
        return FieldLayout(reader, self.resolve(layout, writer.type, reader.type, meanings))


def _item_type(collection: Alternative) -> Type:
    assert isinstance(collection, Array | Object)
    return collection.items if isinstance(collection, Array) else collection.extras
