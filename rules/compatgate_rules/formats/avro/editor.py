"""Offers the edits that can repair an Avro schema, and makes the chosen ones."""

from collections.abc import Sequence

from compatgate_rules.formats.avro.branches import branches_of, describe_branch, is_null, kind_of, named_type_of
from compatgate_rules.formats.avro.type_graph import NamedType, NameUse, TypeGraph, TypeNode, with_inner_types
from compatgate_rules.formats.editing import keywords, kinds
from compatgate_rules.formats.editing.fields import edit_fields, successor_name
from compatgate_rules.formats.editing.keywords import JsonObject, edit_keywords, load_document, position_for, set_key
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.model.paths import join
from compatgate_rules.text.rewrite import rewrite_json
from compatgate_rules.text.wording import show

_SCALAR_KEYS = ("type", "size", "logicalType", "precision", "scale", "connect.name", "connect.type")
"""The keys that together say what the bytes of a value stand for."""
_INNER_TYPE_KEYS = {"array": "items", "map": "values"}


class AvroEditor:
    def edit(self, text: str, old_text: str, plan: EditPlan) -> str:
        new, old = TypeGraph(load_document(text)), TypeGraph(load_document(old_text))
        _AvroWalk(new, old, plan).run()
        return rewrite_json(text, new.document()) if plan.made else text

    def declare(self, text: str, version_property: str, version: str) -> str:
        return keywords.declare_version(text, version_property, version)


class _AvroWalk:
    """Visits each pair of named types once, at its shortest path, which is the one that findings have."""

    def __init__(self, new: TypeGraph, old: TypeGraph, plan: EditPlan) -> None:
        self.plan = plan
        self._new = new
        self._old = old
        self._counterparts: dict[NamedType, NamedType] = {}
        """The type of the new schema that stands for each of the stored version's."""
        self._pending: list[tuple[NamedType, NamedType, str]] = []

    def run(self) -> None:
        self._new.root = self.edited_type(self._new.root, self._old.root, "")
        for new, old, path in self._pending:  # Editing a record adds the types of its fields to the list.
            self._edit_name(new, old, path)
            if new.definition and old.definition:
                self._edit_definition(new.definition, old.definition, path)

    def edited_type(self, new: TypeNode, old: TypeNode, path: str) -> TypeNode:
        new_branches, old_branches = branches_of(new), branches_of(old)
        partners = self._pair_branches(new_branches, old_branches)
        edited = []
        for index, branch in enumerate(new_branches):
            if index in partners:
                edited.append(self._edited_branch(branch, old_branches[partners[index]], path))
            elif not self.plan.offer(Edit(kinds.WITHDRAW_TYPE, path, detail=describe_branch(branch))):
                edited.append(branch)
        for index, branch in enumerate(old_branches):
            is_removed = index not in partners.values()
            if is_removed and self.plan.offer(Edit(kinds.KEEP_TYPE, path, detail=describe_branch(branch))):
                edited.insert(index, self.adopted(branch, path))
        stays_a_union = isinstance(new, list) and (isinstance(old, list) or len(new) == 1)
        return edited[0] if len(edited) == 1 and not stays_a_union else edited

    def _pair_branches(self, new: Sequence[TypeNode], old: Sequence[TypeNode]) -> dict[int, int]:
        """Map the index of each new branch to that of the old branch which it was made from."""
        partners: dict[int, int] = {}
        for are_alike in (_have_same_name, self.is_renamed_type):
            for index, branch in enumerate(new):
                candidates = (at for at, other in enumerate(old) if are_alike(branch, other))
                if index not in partners and (free := [at for at in candidates if at not in partners.values()]):
                    partners[index] = free[0]
        new_values, old_values = ([at for at, branch in enumerate(side) if not is_null(branch)] for side in (new, old))
        if len(new_values) == len(old_values) == 1:
            partners[new_values[0]] = old_values[0]
        return partners

    def is_renamed_type(self, new_branch: TypeNode, old_branch: TypeNode) -> bool:
        """Tell whether a named type is the new form of one that had another name."""
        new, old = named_type_of(new_branch), named_type_of(old_branch)
        if not (new and old and new.definition and old.definition) or kind_of(new_branch) != kind_of(old_branch):
            return False
        if old in self._counterparts:
            return self._counterparts[old] is new
        if old.name.full in self._new.named_types or new.name.full in self._old.named_types:
            return False
        new_members, old_members = _member_names(new.definition), _member_names(old.definition)
        return new.name.short == old.name.short or not old_members or not new_members.isdisjoint(old_members)

    def _edited_branch(self, new: TypeNode, old: TypeNode, path: str) -> TypeNode:
        new_named, old_named = named_type_of(new), named_type_of(old)
        if new_named and old_named and self.is_same_type(new, old):
            self._pair(new_named, old_named, path)
            return new
        new_keys, old_keys = (branch if isinstance(branch, dict) else {"type": branch} for branch in (new, old))
        if new_named or old_named or keywords.differ(new_keys, old_keys, _SCALAR_KEYS):
            restores = self.plan.offer(Edit(kinds.RESTORE_TYPE, path, detail=describe_branch(old)))
            return self.adopted(old, path) if restores else new
        edit_keywords(new_keys, old_keys, path, self.plan, skip=_INNER_TYPE_KEYS.values())
        if inner := _INNER_TYPE_KEYS.get(kind_of(new)):
            new_keys[inner] = self.edited_type(new_keys[inner], old_keys[inner], path)
        return new if len(new_keys) == 1 else new_keys

    def is_same_type(self, new_branch: TypeNode, old_branch: TypeNode) -> bool:
        """Tell whether two branches use the same named type, even if it was edited or renamed."""
        new_kind, old_kind = kind_of(new_branch), kind_of(old_branch)
        is_same_kind = new_kind == old_kind or not new_kind or not old_kind
        return (is_same_kind and _have_same_name(new_branch, old_branch)) or self.is_renamed_type(
            new_branch, old_branch
        )

    def _pair(self, new: NamedType, old: NamedType, path: str) -> None:
        if old not in self._counterparts:
            self._counterparts[old] = new
            self._pending.append((new, old, path))

    def _edit_name(self, new: NamedType, old: NamedType, path: str) -> None:
        if new.name.full == old.name.full or new.definition is None:
            return
        old_name, aliases = show(old.name.full), new.definition.get("aliases", [])
        if self.plan.offer(Edit(kinds.RESTORE_TYPE_NAME, path, detail=old_name)):
            self._new.rename(new, old.name)
        elif old.name.full not in aliases and self.plan.offer(Edit(kinds.ADD_TYPE_ALIAS, path, detail=old_name)):
            alias = old.name.full if old.name.namespace or not new.name.namespace else f".{old.name.short}"
            set_key(new.definition, "aliases", [*aliases, alias], list(new.definition).index("name") + 1)

    def _edit_definition(self, new: JsonObject, old: JsonObject, path: str) -> None:
        skip = ("name", "namespace", "fields", "symbols")
        edit_keywords(new, old, path, self.plan, skip=skip, together=[_SCALAR_KEYS])
        if new["type"] == "enum":
            new["symbols"] = keywords.edited_values(new["symbols"], old["symbols"], path, self.plan)
        elif "fields" in new:
            edit_fields(_AvroRecords(self, new["fields"], old["fields"], path), path, self.plan)

    def adopted(self, old: TypeNode, path: str, *, as_it_was: bool = False) -> TypeNode:
        """Bring a type of the stored version into the new schema, with the definitions that this no longer has.

        With `as_it_was`, an enum or a fixed type that the author changed is kept apart from theirs.
        """
        if not isinstance(old, NameUse):
            return with_inner_types(old, lambda inner: self.adopted(inner, path, as_it_was=as_it_was))
        counterpart = self._counterparts.get(old.named) or self._new.named_types.get(old.named.name.full)
        if counterpart and not (as_it_was and _is_changed_scalar(counterpart, old.named)):
            self._pair(counterpart, old.named, path)
            return NameUse(counterpart, old.written)
        if counterpart and counterpart.name.full == old.named.name.full:
            taken = [named.name.short for named in self._new.named_types.values()]
            self._new.rename(
                counterpart, counterpart.name._replace(short=successor_name(counterpart.name.short, taken))
            )
        copy = self._counterparts[old.named] = self._new.named_types[old.named.name.full] = NamedType(old.named.name)
        copy.definition = with_inner_types(old.named.definition, lambda inner: self.adopted(inner, path))
        return NameUse(copy, old.written)


class _AvroRecords:
    """The fields of one record, behind the `RecordPair` protocol."""

    def __init__(self, walk: _AvroWalk, fields: list[JsonObject], old_fields: list[JsonObject], path: str) -> None:
        self._walk = walk
        self._fields = fields
        self._path = path
        self._new = {field["name"]: field for field in fields}
        self._old = {field["name"]: field for field in old_fields}

    @property
    def new_names(self) -> list[str]:
        return [field["name"] for field in self._fields]

    @property
    def old_names(self) -> list[str]:
        return list(self._old)

    def has_alias(self, name: str, old_name: str) -> bool:
        return old_name in self._new[name].get("aliases", ())

    def has_same_id(self, name: str, old_name: str) -> bool:
        return keywords.has_same_id(self._new[name], self._old[old_name])

    def has_same_kind(self, name: str, old_name: str) -> bool:
        return not _broad_kinds(self._new[name]).isdisjoint(_broad_kinds(self._old[old_name]))

    def has_other_type(self, name: str) -> bool:
        new, old = (_values_of(fields[name]) for fields in (self._new, self._old))
        are_named = len(new) == len(old) == 1 and named_type_of(new[0]) and named_type_of(old[0])
        return bool(are_named) and not self._walk.is_same_type(new[0], old[0])

    def is_required(self, name: str) -> bool:
        return "default" not in self._new[name]

    def make_optional(self, name: str) -> None:
        # Null is the only default that cannot be taken for a real value. Older libraries need its branch first.
        field = self._new[name]
        field["type"] = ["null", *_values_of(field)] if _values_of(field) else "null"
        set_key(field, "default", None, list(field).index("type") + 1)

    def add_alias(self, name: str, old_name: str) -> None:
        field = self._new[name]
        field["aliases"] = [*field.get("aliases", ()), old_name]

    def withdraw(self, name: str) -> None:
        self._fields.remove(self._new[name])

    def make_successor(self, name: str, successor: str) -> None:
        self.make_optional(name)
        field = self._new[name]
        field["name"] = successor
        for key in keywords.NOT_FOR_A_SUCCESSOR:
            field.pop(key, None)

    def keep(self, old_name: str, successor: str | None) -> None:
        old, path, names = self._old[old_name], join(self._path, old_name), self.new_names
        field = {**old, "type": self._walk.adopted(old["type"], path, as_it_was=successor is not None)}
        keywords.deprecate(field, successor, path, self._walk.plan)
        self._fields.insert(names.index(successor) if successor else position_for(old_name, self._old, names), field)

    def edit_field(self, name: str, old_name: str | None) -> None:
        field, path, plan = self._new[name], join(self._path, name), self._walk.plan
        keywords.edit_deprecation(field, path, plan)
        if old_name is None:
            return
        old, was_nullable = self._old[old_name], any(map(is_null, branches_of(field["type"])))
        edit_keywords(field, old, path, plan, skip=("name", "type", *(() if name == old_name else ("aliases",))))
        field["type"] = self._walk.edited_type(field["type"], old["type"], path)
        if not was_nullable and field.get("default") is not None and isinstance(field["type"], list):
            field["type"].sort(key=is_null)  # Older libraries take a default to be of the first branch.


def _have_same_name(first: TypeNode, second: TypeNode) -> bool:
    """Tell whether a union would take two branches for the same one."""
    first_named, second_named = named_type_of(first), named_type_of(second)
    if first_named and second_named:
        return first_named.name.full == second_named.name.full
    return not first_named and not second_named and kind_of(first) == kind_of(second)


def _member_names(definition: JsonObject) -> set[str]:
    return {*definition.get("symbols", ()), *(field["name"] for field in definition.get("fields", ()))}


def _is_changed_scalar(new: NamedType, old: NamedType) -> bool:
    if new.definition is None or old.definition is None or ("fields" in new.definition and "fields" in old.definition):
        return False
    keys = {*new.definition, *old.definition} - {"name", "namespace", "doc"}
    return (
        "fields" in new.definition
        or "fields" in old.definition
        or keywords.differ(new.definition, old.definition, keys)
    )


def _values_of(field: JsonObject) -> list[TypeNode]:
    return [branch for branch in branches_of(field["type"]) if not is_null(branch)]


def _broad_kinds(field: JsonObject) -> set[str]:
    broader = {"long": "int", "float": "int", "double": "int", "enum": "string", "fixed": "bytes"}
    return {broader.get(kind, kind) for kind in map(kind_of, _values_of(field))}
