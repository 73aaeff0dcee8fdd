"""Finds, for the editor, which type of a new Avro schema stands for which type of a stored one."""

from collections.abc import Sequence

from compatgate_rules.formats.avro.branches import is_null, kind_of, named_type_of
from compatgate_rules.formats.avro.type_graph import NamedType, NameUse, TypeGraph, TypeNode, with_inner_types
from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.fields import successor_name
from compatgate_rules.formats.editing.keywords import differ
from compatgate_rules.formats.editing.plan import Edit, EditPlan


class Counterparts:
    """Pairs each named type once, at its shortest path, which is the one that findings have."""

    def __init__(self, new: TypeGraph, old: TypeGraph, plan: EditPlan) -> None:
        self.pairs: list[tuple[NamedType, NamedType, str]] = []
        """The new type, the old type and the path of each pair that has been found so far."""
        self._new = new
        self._old = old
        self._plan = plan
        self._new_by_old: dict[NamedType, NamedType] = {}

    def pair(self, new: NamedType, old: NamedType, path: str) -> None:
        if old not in self._new_by_old:
            self._new_by_old[old] = new
            self.pairs.append((new, old, path))

    def pair_branches(self, new: Sequence[TypeNode], old: Sequence[TypeNode]) -> dict[int, int]:
        """Map the index of each new branch to that of the old branch which it was made from."""
        partners: dict[int, int] = {}
        for are_alike in (_have_same_name, self._is_renamed_type):
            for new_index, new_branch in enumerate(new):
                for old_index, old_branch in enumerate(old):
                    are_free = new_index not in partners and old_index not in partners.values()
                    if are_free and are_alike(new_branch, old_branch):
                        partners[new_index] = old_index
        new_values, old_values = _indexes_of_values(new), _indexes_of_values(old)
        if len(new_values) == len(old_values) == 1:
            partners[new_values[0]] = old_values[0]
        return partners

    def is_same_type(self, new_branch: TypeNode, old_branch: TypeNode) -> bool:
        """Tell whether two branches use the same named type, even if it was edited or renamed."""
        known_kinds = {kind_of(new_branch), kind_of(old_branch)} - {""}
        is_unrenamed = len(known_kinds) < 2 and _have_same_name(new_branch, old_branch)
        return is_unrenamed or self._is_renamed_type(new_branch, old_branch)

    def _is_renamed_type(self, new_branch: TypeNode, old_branch: TypeNode) -> bool:
        """Tell whether a named type is the new form of one that had another name."""
        new, old = named_type_of(new_branch), named_type_of(old_branch)
        if not (new and old and new.kind) or new.kind != old.kind:
            return False
        if old in self._new_by_old:
            return self._new_by_old[old] is new
        if old.name.full in self._new.named_types or new.name.full in self._old.named_types:
            return False
        if (self._new.root, self._old.root) == (new_branch, old_branch):
            return True  # Otherwise a repair could only replace the whole schema.
        old_members = old.member_names
        return new.name.short == old.name.short or not old_members or not old_members.isdisjoint(new.member_names)

    def adopted(self, old: TypeNode, path: str, *, as_it_was: bool = False) -> TypeNode:
        """Bring a type of the stored version into the new schema, with the definitions that this no longer has.

        With `as_it_was`, an enum or a fixed type that the author changed is kept apart from theirs.
        """
        if not isinstance(old, NameUse):
            return with_inner_types(old, lambda inner: self.adopted(inner, path, as_it_was=as_it_was))
        namesake = self._new.named_types.get(old.named.name.full)
        counterpart = self._new_by_old.get(old.named) or namesake
        if counterpart and _can_stand_for(counterpart, old.named, as_it_was=as_it_was):
            self.pair(counterpart, old.named, path)
            return NameUse(counterpart, old.written)
        if namesake:
            self._free_name_of(namesake, path)
        copy = NamedType(old.named.name)
        self._new_by_old[old.named] = self._new.named_types[copy.name.full] = copy
        copy.definition = with_inner_types(old.named.definition, lambda inner: self.adopted(inner, path))
        return NameUse(copy, old.written)

    def _free_name_of(self, named: NamedType, path: str) -> None:
        taken = [other.name.short for other in self._new.named_types.values()]
        successor = successor_name(named.name.short, taken)
        self._plan.offer(Edit(kinds.USE_UNUSED_TYPE_NAME, path, named.name.short, successor), is_needed=True)
        self._new.rename(named, named.name._replace(short=successor))


def _indexes_of_values(branches: Sequence[TypeNode]) -> list[int]:
    return [index for index, branch in enumerate(branches) if not is_null(branch)]


def _have_same_name(first: TypeNode, second: TypeNode) -> bool:
    """Tell whether a union would take two branches for the same one."""
    first_named, second_named = named_type_of(first), named_type_of(second)
    if first_named and second_named:
        return first_named.name.full == second_named.name.full
    return not first_named and not second_named and kind_of(first) == kind_of(second)


def _can_stand_for(new: NamedType, old: NamedType, *, as_it_was: bool) -> bool:
    """Tell whether an old field can use the author's type. A record can, because its own fields get repaired."""
    if new.definition is None or old.definition is None or (new.is_record and old.is_record):
        return True
    if new.kind != old.kind:
        return False
    keys = {*new.definition, *old.definition} - {"name", "namespace", "doc"}
    return not as_it_was or not differ(new.definition, old.definition, keys)
