"""Offers the edits that can repair a JSON Schema, and makes the chosen ones.

This module edits the keywords of each subschema. `property_pair` edits the properties of an object.
"""

from functools import partial

from compatgate_rules.formats.editing import keywords, kinds
from compatgate_rules.formats.editing.alternatives import BranchHandling, edited_branches, edited_values
from compatgate_rules.formats.editing.fields import edit_fields
from compatgate_rules.formats.editing.keywords import JsonObject, edit_keywords, list_at, load_document, set_key
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.formats.json_schema.drafts import STRUCTURAL_KEYWORDS
from compatgate_rules.formats.json_schema.property_pair import JsonPropertyPair
from compatgate_rules.formats.json_schema.subschemas import (
    UNIONS,
    DocumentPair,
    assertions_of,
    describe_subschema,
    have_same_reference,
    is_null,
    types_of,
    union_keyword,
    values_of,
)
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.likeness import is_same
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
    def edit(self, schema: Schema, stored: Schema, plan: EditPlan) -> str:
        text = schema.text
        documents = DocumentPair(load_document(text), load_document(stored.text))
        _JsonWalk(documents, plan).run()
        return rewrite_json(text, documents.new) if plan.made else text

    def declare(self, text: str, version: str, plan: EditPlan) -> str:
        return keywords.declare_version(text, plan.terms.version_property, version)


class _JsonWalk:
    """Visits each pair of subschemas once, at its shortest path, which is the one that findings have."""

    def __init__(self, documents: DocumentPair, plan: EditPlan) -> None:
        self._plan = plan
        self._documents = documents
        self._visited: dict[tuple[int, int], tuple[Json, Json]] = {}  # The values keep the ids from being reused.

    def run(self) -> None:
        for new, old, path in self._documents.pending:  # Editing an object adds its properties to the list.
            self._edit(new, old, path)

    def _edit(self, new: Json, old: Json, path: str) -> None:
        if not isinstance(new, dict) or not isinstance(old, dict) or (id(new), id(old)) in self._visited:
            return
        self._visited[id(new), id(old)] = new, old
        new_target, old_target = self._documents.targets(new, old)
        new_union, old_union = union_keyword(new), union_keyword(old)
        if new_union and not old_union and not union_keyword(old_target):
            self._edit_new_union(new, new_union, old, path)
        elif old_union and not new_union and not union_keyword(new_target):
            self._edit_old_union(new, old, old_union, path)
        elif self._documents.are_unrelated(new, old) and not have_same_reference(new, old):
            if self._plan.offer(Edit(kinds.RESTORE_TYPE, path, detail=describe_subschema(old))):
                keywords.restore_keys(new, self._documents.adopted(old, path), assertions_of({**old, **new}))
        elif new_target is new and old_target is old:
            self._edit_own_keywords(new, old, path)
        else:
            if new_target is not new and old_target is not old:
                edit_keywords(new, old, path, self._plan, skip=("$ref", "allOf", *STRUCTURAL_KEYWORDS))
            self._edit(new_target, old_target, path)
        if "default" in new and new["default"] is None and self._withdrew_null(path):
            keywords.restore_keys(new, old, ["default"])

    def _withdrew_null(self, path: str) -> bool:
        return any(
            (edit.kind, edit.path, edit.detail) == (kinds.WITHDRAW_TYPE, path, "null") for edit in self._plan.made
        )

    def _edit_new_union(self, new: JsonObject, keyword: str, old: JsonObject, path: str) -> None:
        """Handle a schema that became a union, as `Optional[str]` does."""
        edit_keywords(new, old, path, self._plan, skip=(*assertions_of({**old, **new}), *STRUCTURAL_KEYWORDS))
        had_several = len(new[keyword]) > 1
        branches = new[keyword] = self._edited_branches(new[keyword], [assertions_of(old)], path)
        if had_several and len(branches) == 1 and isinstance(branches[0], dict):
            for key, value in branches[0].items():
                set_key(new, key, value, list(new).index(keyword))
            del new[keyword]

    def _edit_old_union(self, new: JsonObject, old: JsonObject, keyword: str, path: str) -> None:
        """Handle a union of which one schema is left."""
        edit_keywords(new, old, path, self._plan, skip=(*assertions_of({**old, **new}), *STRUCTURAL_KEYWORDS))
        own = assertions_of(new)
        position = min(map(list(new).index, own), default=0)
        branches = self._edited_branches([own], old[keyword], path)
        for key in assertions_of(new):
            del new[key]
        assertions = own if branches == [own] else {keyword: branches}
        for key, value in reversed(assertions.items()):
            set_key(new, key, value, position)

    def _edited_branches(self, new: list[Json], old: list[Json], path: str) -> list[Json]:
        partners = self._documents.pair_members(new, old)

        def edited(branch: Json, old_branch: Json) -> Json:
            self._edit(branch, old_branch, path)
            return branch

        handling = BranchHandling(describe_subschema, is_null, edited, partial(self._documents.adopted, path=path))
        return edited_branches(new, old, partners, handling=handling, path=path, plan=self._plan)

    def _edit_own_keywords(self, new: JsonObject, old: JsonObject, path: str) -> None:
        edited = {"properties", "required", "allOf", *(STRUCTURAL_KEYWORDS - {"$schema"})}
        edited |= self._edit_types_and_values(new, old, path) | self._edit_subschemas(new, old, path)
        adopt = partial(self._documents.adopted, path=path)
        edit_keywords(new, old, path, self._plan, skip=edited, together=_TOGETHER, adopt=adopt)
        self._edit_all_of(new, old, path)
        properties = JsonPropertyPair(self._documents, self._plan, new, old, path)
        edit_fields(properties, path, self._plan)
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
            values = edited_values(new_values, old_values, path, self._plan)
            if not is_same(values, new_values):
                _set_values(new, values, as_constant="const" in old and len(values) == 1)
        return edited

    def _edited_types(self, new: list[str], old: list[str], path: str) -> list[str]:
        partners = {index: old.index(name) for index, name in enumerate(new) if name in old}
        handling = BranchHandling(describe=str, is_null=lambda name: name == "null")
        types = edited_branches(new, old, partners, handling=handling, path=path, plan=self._plan)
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
        members, old_members = list_at(new, "allOf"), list_at(old, "allOf")
        partners = self._documents.pair_members(members, old_members)
        for index, member in enumerate(members):
            self._edit(member, old_members[partners[index]] if index in partners else {}, path)
        for index, member in enumerate(old_members):
            edit = Edit(kinds.KEEP_KEYWORD, path, detail=f'{describe_subschema(member)} in "allOf"')
            if index not in partners.values() and self._plan.offer(edit):
                members.insert(index, self._documents.adopted(member, path))
                new["allOf"] = members


def _set_values(schema: JsonObject, values: list[Json], *, as_constant: bool) -> None:
    """Write the allowed values where the schema has its `const` or `enum`."""
    position = list(schema).index("const" if "const" in schema else "enum")
    schema.pop("enum" if as_constant else "const", None)
    keyword, value = ("const", values[0]) if as_constant else ("enum", values)
    set_key(schema, keyword, value, position)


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
