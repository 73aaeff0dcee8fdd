"""What a reader cannot read of a writer. This is the part that is the same in every format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from compatgate_rules import catalog
from compatgate_rules.catalog import Rule
from compatgate_rules.compare import dimensions
from compatgate_rules.compare.graph import (
    NO_MEANINGS,
    Difference,
    Meanings,
    PairLink,
    PairWalker,
    TypePair,
    ValueStep,
    identity,
    is_record_like,
)
from compatgate_rules.compare.meanings import meaning_changes, meanings_of_pair, passes_meaning_down
from compatgate_rules.model.describe import describe, describe_field, describe_type
from compatgate_rules.model.types import Alternative, Field, Object, Type, physical, refuses_null
from compatgate_rules.text.wording import listing, show

_Side = TypeVar("_Side")


class CompatibilityChecker(PairWalker, ABC):
    """Finds the conflicts between a reader and a writer. A format supplies its own rules of resolution.

    Pairs are remembered from one `check` to the next, so the stored versions that share a type share the work.
    In `Meanings`, the reader's come first.
    """

    conflicts_are_provable = False
    """Whether the format can prove that all values fit although the dimensions suggest a conflict."""

    def __init__(self, *, reader_is_new: bool) -> None:
        super().__init__()
        self._reader_is_new = reader_is_new
        self.identifies_meanings_by_value = False
        """Whether two conflicts about a stated meaning are the same if their values are, whatever their types."""

    def check(self, reader: Type, writer: Type, between: Callable[[], Sequence[Type]] = tuple) -> TypePair:
        """Compare two versions. `between` lists those between them, oldest first, for a format that needs them."""
        root = TypePair()
        self.link(root, reader, writer)
        self.finish()
        return root

    # A format implements the next two methods, and may override the four after them.

    @abstractmethod
    def choose_branch(
        self, pair: TypePair, reader: Type, writer: Alternative, meanings: Meanings
    ) -> Alternative | None:
        """Choose the reader's alternative for `writer`, and link `pair` to their comparison.

        Return None if the reader has none.
        """

    @abstractmethod
    def compare_alternatives(
        self, reader: Alternative, writer: Alternative, meanings: Meanings, pair: TypePair
    ) -> None:
        """Add the conflicts between two alternatives to `pair`, and link it to the types inside them."""

    def finish(self) -> None:
        """Compare every pair that is still waiting."""
        self.drain()

    def can_be_written(self, writer: Alternative) -> bool:
        """Tell whether the alternative has any value. One that has none needs no reader."""
        return True

    def branches_to_check(self, reader: Type, writer: Type, meanings: Meanings) -> Sequence[Alternative]:
        """List the writer's alternatives, without any that the reader is known to have unchanged."""
        return writer.alternatives

    def refuses_null(self, reader: Type, writer: Type) -> bool:
        return refuses_null(reader, writer)

    # The formats build their comparisons from the next methods.

    def older_and_newer(self, reader: _Side, writer: _Side) -> tuple[_Side, _Side]:
        return (writer, reader) if self._reader_is_new else (reader, writer)

    def link(
        self,
        parent: TypePair,
        reader: Type,
        writer: Type,
        meanings: Meanings = NO_MEANINGS,
        step: ValueStep | None = None,
    ) -> None:
        """Compare two types inside `parent`, unless they are the same. A step to a field extends the path."""
        if target := self._pair_of_types(reader, writer, meanings):
            name = step.key if step and isinstance(step.key, str) else None
            parent.links.append(PairLink(target, name, step))

    def link_fields(self, parent: TypePair, reader: Field, writer: Field, owner: Object) -> None:
        """Compare the types of two fields, under both of their names. `owner` is the writer's object."""
        meanings = (reader.annotations.meaning, writer.annotations.meaning)
        if target := self._pair_of_types(reader.type, writer.type, meanings):
            step = ValueStep(owner, writer.name)
            parent.links += [PairLink(target, name, step) for name in dict.fromkeys((reader.name, writer.name))]

    def pair_of_alternatives(self, reader: Alternative, writer: Alternative, inherited: Meanings) -> TypePair:
        meanings = meanings_of_pair(inherited, reader, writer) if passes_meaning_down(reader, writer) else NO_MEANINGS
        fill = partial(self.compare_alternatives, reader, writer, meanings)
        return self.pair((identity(reader), identity(writer), meanings), fill, is_object=is_record_like(writer))

    def conflict(
        self,
        rule: Rule,
        reader: Alternative,
        writer: Alternative,
        wording: tuple[str, str] | None = None,
        *,
        provable: bool = False,
    ) -> Difference:
        """Make a conflict between two alternatives. `wording` is what is written and what is expected."""
        written, expected = wording or (describe(writer), describe(reader))
        return Difference(
            rule,
            written,
            expected,
            identity=reader.structure_hash + writer.structure_hash,
            provable=provable and self.conflicts_are_provable,
            writer=writer,
            reader=reader,
        )

    def field_conflict(
        self, rule: Rule, name: str, reader: Field | None, writer: Field | None, owner: Object
    ) -> Difference:
        """Make a conflict at a field, which one side may lack. `owner` is the writer's object."""
        present = writer or reader
        return Difference(
            rule,
            describe_field(writer) if writer else "no such field",
            describe_field(reader) if reader else f"no property {show(name)}",
            names=(name,),
            below=present.type if present else None,
            identity=b"/".join(field.structure_hash if field else b"" for field in (reader, writer)),
            provable=self.conflicts_are_provable,
            writer=owner,
        )

    def compare_representation(self, pair: TypePair, reader: Alternative, writer: Alternative) -> Rule | None:
        """Add a conflict if the bytes would mean something else, be rounded, or overflow.

        Return the rule if the values would be misread or rounded, since their constraints then hardly matter.
        """
        rule = dimensions.reinterpretation_rule(reader, writer)
        if rule is None and dimensions.is_lossy(physical(reader), physical(writer)):
            rule = catalog.LOSSY_PROMOTION
        if rule:
            pair.differences.append(self.conflict(rule, reader, writer))
        elif dimensions.overflows(physical(reader), physical(writer)):
            pair.differences.append(self.conflict(catalog.RANGE_EXCEEDED, reader, writer))
        return rule

    def _pair_of_types(self, reader: Type, writer: Type, meanings: Meanings) -> TypePair | None:
        if reader.structure_hash == writer.structure_hash and meanings[0] == meanings[1]:
            return None
        return self.pair((reader, writer, meanings), partial(self._compare_types, reader, writer, meanings))

    def _compare_types(self, reader: Type, writer: Type, inherited: Meanings, pair: TypePair) -> None:
        meanings = meanings_of_pair(inherited, reader, writer)
        if reader.large_union and writer.large_union:
            self._compare_large_unions(reader.large_union, writer.large_union, meanings, pair)
            if self.refuses_null(reader, writer):
                pair.differences.append(self.unreadable_branches(reader, writer, []))
            return
        unreadable: list[Alternative] = []
        meaning_conflicts: dict[tuple[str, str], Difference] = {}
        for written in self.branches_to_check(reader, writer, meanings):
            chosen = self.choose_branch(pair, reader, written, meanings)
            if chosen is None:
                if self.can_be_written(written):
                    unreadable.append(written)
            elif not passes_meaning_down(chosen, written):
                for conflict in self._meaning_conflicts(reader, writer, meanings_of_pair(meanings, chosen, written)):
                    meaning_conflicts[conflict.text, conflict.expected] = conflict
        pair.differences += meaning_conflicts.values()
        if unreadable or self.refuses_null(reader, writer):
            pair.differences.append(self.unreadable_branches(reader, writer, unreadable))

    def _compare_large_unions(self, reader: Type, writer: Type, meanings: Meanings, parent: TypePair) -> None:
        if reader.structure_hash != writer.structure_hash or meanings[0] != meanings[1]:
            fill = partial(self._compare_types, reader, writer, meanings)
            parent.links.append(PairLink(self.pair((reader, writer, meanings), fill, is_object=True)))

    def _meaning_conflicts(self, reader: Type, writer: Type, meanings: Meanings) -> Iterator[Difference]:
        # Stating a meaning is allowed and removing one is not, so it matters which side is the newer.
        for change in meaning_changes(*self.older_and_newer(*meanings)):
            if change.rule is not catalog.MEANING_CHANGED:
                continue
            written, expected = (change.old, change.new) if self._reader_is_new else (change.new, change.old)
            if self.identifies_meanings_by_value:
                conflict_identity = repr((written, expected)).encode()
            else:
                conflict_identity = repr(meanings).encode() + reader.structure_hash + writer.structure_hash
            yield Difference(change.rule, written, expected, identity=conflict_identity)

    def unreadable_branches(self, reader: Type, writer: Type, unreadable: list[Alternative]) -> Difference:
        written = [describe(alternative) for alternative in unreadable]
        if self.refuses_null(reader, writer):
            written.append("null")
        return Difference(
            _mismatch_rule(reader, writer, unreadable),
            listing(written, " or "),
            describe_type(reader),
            below=writer if unreadable else None,
            identity=reader.structure_hash + writer.structure_hash,
            provable=self.conflicts_are_provable,
            writer=unreadable[0] if unreadable else None,
            reader=reader,
        )


def _mismatch_rule(reader: Type, writer: Type, unreadable: list[Alternative]) -> Rule:
    if not unreadable:
        return catalog.NULL_REFUSED
    is_one_to_one = len(reader.alternatives) == len(writer.alternatives) == 1
    only_the_name_differs = is_one_to_one and reader.alternatives[0].encoding is unreadable[0].encoding
    return catalog.NAME_MISMATCH if only_the_name_differs and physical(unreadable[0]).name else catalog.TYPE_MISMATCH
