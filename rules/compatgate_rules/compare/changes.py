"""What changed from an old type to a new one, whether or not anything breaks."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from compatgate_rules import catalog
from compatgate_rules.catalog import Rule
from compatgate_rules.compare import dimensions, field_changes, metadata
from compatgate_rules.compare.graph import (
    NO_MEANINGS,
    Difference,
    Meanings,
    PairLink,
    PairWalker,
    TypePair,
    identity,
    is_record_like,
)
from compatgate_rules.compare.meanings import MeaningChange, meaning_changes, meanings_of_pair, passes_meaning_down
from compatgate_rules.compare.metadata import changed_from
from compatgate_rules.compare.pairing import Pairing, pair_alternatives, pair_fields
from compatgate_rules.model.describe import describe, describe_type, describe_values
from compatgate_rules.model.tags import tags_in
from compatgate_rules.model.types import (
    Alternative,
    Array,
    Field,
    Object,
    Physical,
    String,
    Type,
    TypeName,
    is_any,
    is_never,
    physical,
    refuses_null,
)
from compatgate_rules.text.wording import counted, listing, show


class ChangeFinder(PairWalker):
    """Lists the changes between two types, dimension by dimension.

    A format that knows more than the dimensions show overrides the methods in the last part of this class.
    """

    def __init__(self, version_property: str) -> None:
        super().__init__()
        self._version_property = version_property

    def find(self, old: Type, new: Type) -> TypePair:
        root = TypePair()
        self.link(root, old, new)
        self.drain()
        return root

    def link(
        self, parent: TypePair, old: Type, new: Type, meanings: Meanings = NO_MEANINGS, names: Sequence[str] = ()
    ) -> None:
        """Compare two types inside `parent`, unless they are the same. `names` are those of their field."""
        if old.full_hash != new.full_hash or meanings[0] != meanings[1]:
            target = self.pair_of_types(old, new, meanings)
            parent.links += [PairLink(target, name) for name in dict.fromkeys(names)] or [PairLink(target)]

    def pair_of_types(self, old: Type, new: Type, meanings: Meanings) -> TypePair:
        return self.pair((old, new, meanings), partial(self._compare_types, old, new, meanings))

    def _compare_types(self, old: Type, new: Type, inherited: Meanings, pair: TypePair) -> None:
        pair.differences += metadata.annotation_changes(old.annotations, new.annotations, self._version_property)
        meanings = meanings_of_pair(inherited, old, new)
        if self.is_all_or_nothing_change(old, new):
            pair.differences += _all_or_nothing_changes(old, new, meanings)
            pair.differences += metadata.tag_removals(_removed_tags(old, new, ()))
            return
        pair.differences += self.null_changes(old, new)
        # A tag on one use of a union may have moved to its branches, so that use is compared by itself.
        if old.large_union and new.large_union and not (tags_in(old.annotations) or tags_in(new.annotations)):
            self._compare_large_unions(old.large_union, new.large_union, meanings, pair)
        else:
            self.compare_branches(old, new, meanings, pair)

    def _compare_large_unions(self, old: Type, new: Type, meanings: Meanings, parent: TypePair) -> None:
        if old.full_hash != new.full_hash or meanings[0] != meanings[1]:
            fill = partial(self.compare_branches, old, new, meanings)
            parent.links.append(PairLink(self.pair((old, new, meanings), fill, is_object=True)))

    def compare_branches(self, old: Type, new: Type, meanings: Meanings, pair: TypePair) -> None:
        pairing = self.pair_branches(old, new)
        pair.differences += _branch_changes(pairing)
        pair.differences += metadata.tag_removals(_removed_tags(old, new, pairing.pairs))

        changed_meanings: list[MeaningChange] = []
        for before, after in pairing.pairs:
            passed_down = meanings_of_pair(meanings, before, after)
            if not passes_meaning_down(before, after):
                changed_meanings += meaning_changes(*passed_down)
                passed_down = NO_MEANINGS
            if before.full_hash != after.full_hash or passed_down[0] != passed_down[1]:
                key = (identity(before), identity(after), passed_down)
                fill = partial(self._compare_alternatives, before, after, passed_down)
                target = self.pair(key, fill, is_object=is_record_like(before))
                is_excused = self.is_split_among_branches(before, after, new)
                pair.links.append(PairLink(target, excused=is_excused, root=self.root_name(new, after)))
        pair.differences += _meaning_differences(dict.fromkeys(changed_meanings))

    def root_name(self, new: Type, branch: Alternative) -> str:
        """Name a branch that is one of a schema's top-level types, if a schema of this format may have several."""
        return ""

    def _compare_alternatives(self, old: Alternative, new: Alternative, meanings: Meanings, pair: TypePair) -> None:
        if rule := dimensions.type_change_rule(old, new):
            text = changed_from("type", describe(old), describe(new))
            pair.differences.append(Difference(rule, text, below=Type(alternatives=(old,))))
            if not _changes_only_the_width(rule):
                return  # The dimensions of two unlike types cannot be compared.
        before, after = physical(old), physical(new)
        pair.differences += metadata.annotation_changes(before.annotations, after.annotations, self._version_property)
        if before.name and after.name:
            pair.differences += self.name_changes(before.name, after.name)
        if before.values is not None and after.values is not None:
            pair.differences += self.listed_value_changes(before, after)
        else:
            self.compare_constraints(pair, before, after)
        pair.differences += _fallback_and_order_changes(before, after)
        if isinstance(before, Object) and isinstance(after, Object):
            self.compare_fields(pair, before, after)
            self.compare_undeclared_properties(pair, before, after, meanings)
        elif isinstance(before, Array) and isinstance(after, Array):
            self._compare_items(pair, before, after, meanings)

    def compare_fields(self, pair: TypePair, old: Object, new: Object) -> None:
        pairing = pair_fields(old, new)
        for before, after in pairing.pairs:
            if before.full_hash != after.full_hash:
                self.compare_paired_fields(pair, before, after, new)
        pair.differences += field_changes.key_changes(old, new)
        pair.differences += field_changes.unpaired_field_changes(pairing.removed, pairing.added)

    def _compare_items(self, pair: TypePair, old: Array, new: Array, meanings: Meanings) -> None:
        # The index after the longer prefix stands for all further items.
        for index in range(max(len(old.prefix), len(new.prefix)) + 1):
            if all(array.size.most is None or index < array.size.most for array in (old, new)):
                self.link(pair, old.at(index), new.at(index), meanings)

    # A format may override the methods from here on.

    def compare_paired_fields(self, pair: TypePair, old: Field, new: Field, owner: Object) -> None:
        """Compare a field with its new form. `owner` is the new object that holds it."""
        pair.differences += field_changes.paired_field_changes(old, new, owner, self._version_property)
        self.link(pair, old.type, new.type, (old.annotations.meaning, new.annotations.meaning), (old.name, new.name))

    def null_changes(self, old: Type, new: Type) -> Iterable[Difference]:
        if (old.nullable, old.null_condition) != (new.nullable, new.null_condition):
            rule = catalog.NULL_REMOVED if refuses_null(new, old) else catalog.NULL_ALLOWED
            yield Difference(rule, changed_from("type", describe_type(old), describe_type(new)))

    def name_changes(self, old: TypeName, new: TypeName) -> Iterable[Difference]:
        return metadata.name_changes(old, new)

    def listed_value_changes(self, old: Physical, new: Physical) -> Iterable[Difference]:
        return _listed_value_changes(old.values or (), new.values or ())

    def is_all_or_nothing_change(self, old: Type, new: Type) -> bool:
        """Tell whether one side is so unconstrained that comparing the branches would say nothing useful."""
        return is_any(old) != is_any(new)

    def pair_branches(self, old: Type, new: Type) -> Pairing[Alternative]:
        return pair_alternatives(old.alternatives, new.alternatives)

    def is_split_among_branches(self, old: Alternative, successor: Alternative, new_type: Type) -> bool:
        """Tell whether other branches of the new type take the values that `successor` no longer takes."""
        return False

    def gaps_are_harmless(self, reader: Physical, writer: Physical) -> bool:
        """Tell whether all the writer's values fit the reader, although some dimension is narrower."""
        return False

    def compare_constraints(self, pair: TypePair, old: Physical, new: Physical) -> None:
        tightenings = [
            changed_from("constraint", gap.written, gap.expected) for gap in self._gaps(reader=new, writer=old)
        ]
        pair.differences += [Difference(catalog.CONSTRAINT_TIGHTENED, text) for text in tightenings]
        for gap in self._gaps(reader=old, writer=new):
            text = changed_from("constraint", gap.expected, gap.written)
            if text in tightenings:  # A replaced pattern, for instance, is both tighter and looser.
                text = f"The schema no longer requires {gap.expected}"
            pair.differences.append(Difference(catalog.CONSTRAINT_LOOSENED, text))

    def compare_undeclared_properties(self, pair: TypePair, old: Object, new: Object, meanings: Meanings) -> None:
        """Compare a map's values, or what an object allows besides its fields."""
        if is_never(old.extras) == is_never(new.extras):
            self.link(pair, old.extras, new.extras, meanings)
        elif is_never(new.extras):
            pair.differences.append(Difference(catalog.CONSTRAINT_TIGHTENED, "Undeclared properties are now refused"))
        else:
            pair.differences.append(Difference(catalog.CONSTRAINT_LOOSENED, "Undeclared properties are now allowed"))

    def _gaps(self, reader: Physical, writer: Physical) -> list[dimensions.Gap]:
        gaps = list(dimensions.gaps(reader, writer))
        if reader.values is not None:
            gaps.append(dimensions.Gap(f"any {describe(writer)}", describe(reader)))
        if gaps and self.gaps_are_harmless(reader, writer):
            return [gap for gap in gaps if not gap.provable]
        return gaps


def _changes_only_the_width(rule: Rule) -> bool:
    return rule in (catalog.TYPE_WIDENED, catalog.TYPE_NARROWED, catalog.DECIMAL_WIDENED, catalog.DECIMAL_NARROWED)


def _all_or_nothing_changes(old: Type, new: Type, meanings: Meanings) -> Iterator[Difference]:
    rule = catalog.CONSTRAINT_LOOSENED if is_any(new) or is_never(old) else catalog.CONSTRAINT_TIGHTENED
    yield Difference(rule, changed_from("type", describe_type(old), describe_type(new)), below=old)
    if not is_never(old) and not is_never(new):
        yield from _meaning_differences(meaning_changes(*meanings))


def _removed_tags(old: Type, new: Type, branch_pairs: Sequence[tuple[Alternative, Alternative]]) -> set[str]:
    """List the tags that some values lose. A tag may move between a union and its branches, as when null is allowed."""
    removed = _all_tags(old) - _all_tags(new)
    for before, after in branch_pairs:
        on_branch = tags_in(physical(before).annotations) | tags_in(old.annotations)
        removed |= on_branch - tags_in(physical(after).annotations) - tags_in(new.annotations)
    return removed


def _all_tags(value_type: Type) -> set[str]:
    nodes: list[Type | Physical] = [value_type, *map(physical, value_type.alternatives)]
    return {tag for node in nodes for tag in tags_in(node.annotations)}


def _branch_changes(pairing: Pairing[Alternative]) -> Iterator[Difference]:
    if pairing.removed:
        removed = Type(alternatives=tuple(pairing.removed))
        yield Difference(catalog.BRANCH_REMOVED, f"The type no longer allows {describe_type(removed)}", below=removed)
    if pairing.added:
        added = listing(map(describe, pairing.added), " or ")
        yield Difference(catalog.BRANCH_ADDED, f"The type now also allows {added}")


def _meaning_differences(changes: Iterable[MeaningChange]) -> Iterator[Difference]:
    for change in changes:
        yield Difference(change.rule, changed_from("stated meaning", change.old, change.new))


def _listed_value_changes(old: Sequence[str], new: Sequence[str]) -> Iterator[Difference]:
    old_set, new_set = set(old), set(new)
    if removed := [value for value in old if value not in new_set]:
        yield Difference(catalog.ENUM_VALUE_REMOVED, f"{_the_values(removed)} removed")
    if added := [value for value in new if value not in old_set]:
        yield Difference(catalog.ENUM_VALUE_ADDED, f"{_the_values(added)} added")


def _the_values(values: Sequence[str]) -> str:
    listed = describe_values(values)
    return counted(len(values), f"The enum value {listed} was", f"The enum values {listed} were")


def _fallback_and_order_changes(old: Physical, new: Physical) -> Iterator[Difference]:
    if isinstance(old, String) and isinstance(new, String):
        yield from metadata.default_change("fallback", _shown_fallback(old), _shown_fallback(new))
    old_order, new_order = old.member_order(), new.member_order()
    shared = set(old_order) & set(new_order)
    if [member for member in old_order if member in shared] != [member for member in new_order if member in shared]:
        yield Difference(catalog.ORDER_CHANGED, f"The members of {describe(new)} are in another order")


def _shown_fallback(string: String) -> str | None:
    return None if string.fallback is None else show(string.fallback)
