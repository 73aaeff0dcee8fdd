"""Offers the edits that can repair a JSON Schema, and makes the chosen ones."""

from functools import partial

from compatgate_rules.formats.editing import keywords, kinds
from compatgate_rules.formats.editing.fields import edit_fields
from compatgate_rules.formats.editing.keywords import JsonObject, edit_keywords, load_document, position_for, set_key
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.formats.json_schema.drafts import STRUCTURAL_KEYWORDS
from compatgate_rules.formats.json_schema.subschemas import (
    UNIONS,
    DocumentPair,
    assertions_of,
    describe_subschema,
    is_other_scalar,
    kinds_of,
    types_of,
    union_keyword,
    values_of,
)
from compatgate_rules.model.paths import join
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.rewrite import rewrite_json

_TOGETHER = (
    ("if", "then", "else"),
    ("minimum", "exclusiveMinimum"),
    ("maximum", "exclusiveMaximum"),
    ("enum", "const"),
    UNIONS,
)
_HOLD_ONE = ("items", "additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties")
_HOLD_BY_KEY = ("patternProperties", "dependentSchemas")
_HOLD_BY_POSITION = ("items", "prefixItems")


class JsonEditor:
    def edit(self, text: str, old_text: str, plan: EditPlan) -> str:
        documents = DocumentPair(load_document(text), load_document(old_text))
        _JsonWalk(documents, plan).run()
        return rewrite_json(text, documents.new) if plan.made else text

    def declare(self, text: str, version_property: str, version: str) -> str:
        return keywords.declare_version(text, version_property, version)


class _JsonWalk:
    """Visits each pair of subschemas once, at its shortest path, which is the one that findings have."""

    def __init__(self, documents: DocumentPair, plan: EditPlan) -> None:
        self.plan = plan
        self.documents = documents
        self.pending: list[tuple[Json, Json, str]] = [(documents.new, documents.old, "")]
        self._visited: dict[tuple[int, int], tuple[Json, Json]] = {}  # The values keep the ids from being reused.

    def run(self) -> None:
        for new, old, path in self.pending:  # Editing an object adds its properties to the list.
            self._edit(new, old, path)

    def adopted(self, old: Json, path: str) -> Json:
        """Bring a part of the stored version into the new schema, with the definitions that it needs."""
        copy, shared_definitions = self.documents.adopt(old)
        self.pending += [(new_definition, definition, path) for new_definition, definition in shared_definitions]
        return copy

    def _edit(self, new: Json, old: Json, path: str) -> None:
        if not isinstance(new, dict) or not isinstance(old, dict) or (id(new), id(old)) in self._visited:
            return
        self._visited[id(new), id(old)] = new, old
        new_target, old_target = self.documents.targets(new, old)
        new_union, old_union = union_keyword(new), union_keyword(old)
        if new_union and not old_union and not union_keyword(old_target):
            self._edit_new_union(new, new_union, old, path)
        elif old_union and not new_union and not union_keyword(new_target):
            self._edit_old_union(new, old, old_union, path)
        elif self.documents.are_unrelated(new, old):
            if self.plan.offer(Edit(kinds.RESTORE_TYPE, path, detail=describe_subschema(old))):
                keywords.restore_keys(new, self.adopted(old, path), assertions_of({**old, **new}))
        elif new_target is new and old_target is old:
            self._edit_own_keywords(new, old, path)
        else:
            if new_target is not new and old_target is not old:
                edit_keywords(new, old, path, self.plan, skip=("$ref", "allOf", *STRUCTURAL_KEYWORDS))
            self._edit(new_target, old_target, path)

    def _edit_new_union(self, new: JsonObject, keyword: str, old: JsonObject, path: str) -> None:
        """Handle a schema that became a union, as `Optional[str]` does."""
        edit_keywords(new, old, path, self.plan, skip=(*assertions_of({**old, **new}), *STRUCTURAL_KEYWORDS))
        had_several = len(new[keyword]) > 1
        branches = new[keyword] = self._edited_branches(new[keyword], [old], path)
        if had_several and len(branches) == 1 and isinstance(branches[0], dict):
            for key, value in branches[0].items():
                set_key(new, key, value, list(new).index(keyword))
            del new[keyword]

    def _edit_old_union(self, new: JsonObject, old: JsonObject, keyword: str, path: str) -> None:
        """Handle a union of which one schema is left."""
        edit_keywords(new, old, path, self.plan, skip=(*assertions_of({**old, **new}), *STRUCTURAL_KEYWORDS))
        own = assertions_of(new)
        position = min(map(list(new).index, own), default=0)
        branches = self._edited_branches([own], old[keyword], path)
        for key in assertions_of(new):
            del new[key]
        for key, value in reversed(own.items() if branches == [own] else {keyword: branches}.items()):
            set_key(new, key, value, position)

    def _edited_branches(self, new: list[Json], old: list[Json], path: str) -> list[Json]:
        partners = self.documents.pair_members(new, old)
        edited = []
        for index, branch in enumerate(new):
            if index in partners:
                self._edit(branch, old[partners[index]], path)
            elif self.plan.offer(Edit(kinds.WITHDRAW_TYPE, path, detail=describe_subschema(branch))):
                continue
            edited.append(branch)
        for index, branch in enumerate(old):
            is_removed = index not in partners.values()
            if is_removed and self.plan.offer(Edit(kinds.KEEP_TYPE, path, detail=describe_subschema(branch))):
                edited.insert(index, self.adopted(branch, path))
        return edited

    def _edit_own_keywords(self, new: JsonObject, old: JsonObject, path: str) -> None:
        edited = {"properties", "required", "allOf", *(STRUCTURAL_KEYWORDS - {"$schema"})}
        edited |= self._edit_types_and_values(new, old, path) | self._edit_subschemas(new, old, path)
        adopt = partial(self.adopted, path=path)
        edit_keywords(new, old, path, self.plan, skip=edited, together=_TOGETHER, adopt=adopt)
        self._edit_all_of(new, old, path)
        properties = _JsonProperties(self, new, old, path)
        edit_fields(properties, path, self.plan)
        properties.edit_required()

    def _edit_types_and_values(self, new: JsonObject, old: JsonObject, path: str) -> set[str]:
        """Edit the lists of types and of values that both sides have, and return their keywords."""
        edited = set()
        if (new_types := types_of(new)) and (old_types := types_of(old)):
            edited.add("type")
            if (types := self._edited_types(new_types, old_types, path)) != new_types:
                new["type"] = types[0] if len(types) == 1 else types
        if (new_values := values_of(new)) and (old_values := values_of(old)):
            edited |= {"enum", "const"}
            if (values := keywords.edited_values(new_values, old_values, path, self.plan)) != new_values:
                keyword = "const" if "const" in old and len(values) == 1 else "enum"
                position = list(new).index("const" if "const" in new else "enum")
                new.pop("enum" if keyword == "const" else "const", None)
                set_key(new, keyword, values[0] if keyword == "const" else values, position)
        return edited

    def _edited_types(self, new: list[str], old: list[str], path: str) -> list[str]:
        types = [
            name for name in new if name in old or not self.plan.offer(Edit(kinds.WITHDRAW_TYPE, path, detail=name))
        ]
        for index, name in enumerate(old):
            if name not in new and self.plan.offer(Edit(kinds.KEEP_TYPE, path, detail=name)):
                types.insert(index, name)
        has_needless_integer = "number" in types and "number" not in new and "integer" not in old
        return [name for name in types if name != "integer" or not has_needless_integer]

    def _edit_subschemas(self, new: JsonObject, old: JsonObject, path: str) -> set[str]:
        """Edit the subschemas that both sides have in the same places, and return their keywords."""
        conditional = ("then", "else") if "if" in new and not keywords.differ(new, old, ["if"]) else ()
        edited = set()
        for key in [key for key in new if key in old and type(new[key]) is type(old[key])]:
            if key in UNIONS and isinstance(new[key], list):
                new[key] = self._edited_branches(new[key], old[key], path)
                edited.add(key)
            elif pairs := _subschemas_in_same_places(key, new[key], old[key], (*_HOLD_ONE, *conditional)):
                for new_subschema, old_subschema in pairs:
                    self._edit(new_subschema, old_subschema, path)
                edited.add(key)
        return edited

    def _edit_all_of(self, new: JsonObject, old: JsonObject, path: str) -> None:
        members, old_members = new.get("allOf", []), old.get("allOf", [])
        partners = self.documents.pair_members(members, old_members)
        for index, member in enumerate(members):
            self._edit(member, old_members[partners[index]] if index in partners else {}, path)
        for index, member in enumerate(old_members):
            edit = Edit(kinds.KEEP_KEYWORD, path, detail=f'{describe_subschema(member)} in "allOf"')
            if index not in partners.values() and self.plan.offer(edit):
                new.setdefault("allOf", []).insert(index, self.adopted(member, path))


def _subschemas_in_same_places(
    keyword: str, new: Json, old: Json, hold_one: tuple[str, ...]
) -> list[tuple[Json, Json]]:
    pairs = []
    if isinstance(new, list) and keyword in _HOLD_BY_POSITION and len(new) == len(old):
        pairs = list(zip(new, old, strict=True))
    elif isinstance(new, dict) and keyword in _HOLD_BY_KEY and new.keys() == old.keys():
        pairs = [(new[key], old[key]) for key in new]
    elif keyword in hold_one:
        pairs = [(new, old)]
    return pairs if all(isinstance(side, dict) for pair in pairs for side in pair) else []


class _JsonProperties:
    """The properties of one object, behind the `RecordPair` protocol."""

    def __init__(self, walk: _JsonWalk, owner: JsonObject, old_owner: JsonObject, path: str) -> None:
        self._walk = walk
        self._owner = owner
        self._old_owner = old_owner
        self._path = path
        self._new = dict(owner.get("properties", {}))
        """The properties as the author wrote them."""
        self._old = old_owner.get("properties", {})

    @property
    def new_names(self) -> list[str]:
        return list(self._owner.get("properties", {}))

    @property
    def old_names(self) -> list[str]:
        return list(self._old)

    def has_alias(self, name: str, old_name: str) -> bool:
        aliases = (_as_object(self._new[name]).get(key) for key in keywords.ALIAS_KEYS)
        return any(isinstance(names, list) and old_name in names for names in aliases)

    def has_same_id(self, name: str, old_name: str) -> bool:
        return keywords.has_same_id(_as_object(self._new[name]), _as_object(self._old[old_name]))

    def has_same_kind(self, name: str, old_name: str) -> bool:
        new, old = map(kinds_of, self._walk.documents.targets(self._new[name], self._old[old_name]))
        return not new or not old or not new.isdisjoint(old)

    def has_other_type(self, name: str) -> bool:
        documents, new, old = self._walk.documents, self._new[name], self._old[name]
        return documents.are_unrelated(new, old) or is_other_scalar(*documents.targets(new, old))

    def is_required(self, name: str) -> bool:
        return name in _required_by(self._owner)

    def make_optional(self, name: str) -> None:
        if self.is_required(name):
            self._owner["required"] = [other for other in self._owner["required"] if other != name]
            if not self._owner["required"]:  # Draft 4 refuses an empty list.
                del self._owner["required"]

    def add_alias(self, name: str, old_name: str) -> None:
        _as_object(self._new[name]).setdefault("x-aliases", []).append(old_name)

    def withdraw(self, name: str) -> None:
        self.make_optional(name)
        del self._owner["properties"][name]

    def make_successor(self, name: str, successor: str) -> None:
        position, field = self.new_names.index(name), self._new[name]
        self.withdraw(name)
        if isinstance(field, dict):
            for key in (*keywords.NOT_FOR_A_SUCCESSOR, "default"):
                field.pop(key, None)
        set_key(self._owner["properties"], successor, field, position)

    def keep(self, old_name: str, successor: str | None) -> None:
        old, path, names = self._old[old_name], join(self._path, old_name), self.new_names
        if successor:
            old = self._walk.documents.apart_from_changed_definition(old)
        field = self._walk.adopted(old, path)
        if field is not False:
            field = _as_object(field)
            keywords.deprecate(field, successor, path, self._walk.plan)
        position = names.index(successor) if successor else position_for(old_name, self._old, names)
        set_key(self._owner.setdefault("properties", {}), old_name, field, position)
        if old_name in _required_by(self._old_owner):
            self._require(old_name)

    def edit_field(self, name: str, old_name: str | None) -> None:
        field, path, plan = self._new[name], join(self._path, name), self._walk.plan
        keywords.edit_deprecation(_as_object(field), path, plan)
        if old_name is None:
            return
        old = self._old[old_name]
        if isinstance(field, dict) and isinstance(old, dict):
            self._walk.pending.append((field, old, path))
        elif field != old and plan.offer(Edit(kinds.RESTORE_TYPE, path, detail=describe_subschema(old))):
            self._owner["properties"][name] = self._walk.adopted(old, path)

    def edit_required(self) -> None:
        """Offer the edits to `required` that go with no added or removed property."""
        required, was_required, plan = _required_by(self._owner), _required_by(self._old_owner), self._walk.plan
        for name in [name for name in required if name not in was_required]:
            if plan.offer(Edit(kinds.MAKE_OPTIONAL, join(self._path, name), name)):
                self.make_optional(name)
        for name in [name for name in was_required if name not in required]:
            is_removed = name in self._old and name not in self._new
            if not is_removed and plan.offer(Edit(kinds.KEEP_REQUIRED, join(self._path, name), name)):
                self._require(name)

    def _require(self, name: str) -> None:
        required = _required_by(self._owner)
        if name not in required:
            required.insert(position_for(name, _required_by(self._old_owner), required), name)
            position = position_for("required", self._old_owner, list(self._owner))
            set_key(self._owner, "required", required, position)


def _required_by(owner: JsonObject) -> list[str]:
    required = owner.get("required")
    return list(required) if isinstance(required, list) else []


def _as_object(schema: Json) -> JsonObject:
    return schema if isinstance(schema, dict) else {}
