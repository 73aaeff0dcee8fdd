"""Offers the edits to an Avro type where it is used. The editor deals with the definitions of named types."""

from functools import partial

from compatgate_rules.formats.avro.branches import branches_of, describe_branch, is_null, kind_of, named_type_of
from compatgate_rules.formats.avro.counterparts import Counterparts
from compatgate_rules.formats.avro.type_graph import TypeNode
from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.alternatives import BranchHandling, edited_branches
from compatgate_rules.formats.editing.keywords import JsonObject, differ, edit_keywords
from compatgate_rules.formats.editing.plan import Edit, EditPlan

SCALAR_KEYS = ("type", "size", "logicalType", "precision", "scale", "connect.name", "connect.type")
"""The keys that together say what the bytes of a value stand for."""
_INNER_TYPE_KEYS = {"array": "items", "map": "values"}


class AvroTypeEdits:
    def __init__(self, counterparts: Counterparts, plan: EditPlan) -> None:
        self.counterparts = counterparts
        self.plan = plan

    def edited(self, new: TypeNode, old: TypeNode, path: str) -> TypeNode:
        new_branches, old_branches = branches_of(new), branches_of(old)
        partners = self.counterparts.pair_branches(new_branches, old_branches)
        handling = BranchHandling(
            describe=describe_branch,
            is_null=is_null,
            edited=partial(self._edited_branch, path=path),
            adopted=partial(self.counterparts.adopted, path=path),
        )
        branches = edited_branches(new_branches, old_branches, partners, handling=handling, path=path, plan=self.plan)
        stays_a_union = isinstance(new, list) and (isinstance(old, list) or len(new) == 1)
        return branches[0] if len(branches) == 1 and not stays_a_union else branches

    def _edited_branch(self, new: TypeNode, old: TypeNode, path: str) -> TypeNode:
        new_named, old_named = named_type_of(new), named_type_of(old)
        if new_named and old_named and self.counterparts.is_same_type(new, old):
            self.counterparts.pair(new_named, old_named, path)
            return new
        new_keys, old_keys = _as_object(new), _as_object(old)
        if new_named or old_named or differ(new_keys, old_keys, SCALAR_KEYS):
            restores = self.plan.offer(Edit(kinds.RESTORE_TYPE, path, detail=describe_branch(old)))
            return self.counterparts.adopted(old, path) if restores else new
        edit_keywords(new_keys, old_keys, path, self.plan, skip=_INNER_TYPE_KEYS.values())
        inner = _INNER_TYPE_KEYS.get(kind_of(new), "")
        if inner in new_keys and inner in old_keys:
            new_keys[inner] = self.edited(new_keys[inner], old_keys[inner], path)
        return new if len(new_keys) == 1 else new_keys


def _as_object(branch: TypeNode) -> JsonObject:
    return branch if isinstance(branch, dict) else {"type": branch}
