"""Finds, for the editor, which subschema of a new document stands for which subschema of a stored one.

It follows only the references that are JSON pointers into the same document, since it can edit no other.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from urllib.parse import unquote

from compatgate_rules.formats.editing.keywords import JsonObject, object_at
from compatgate_rules.formats.json_schema.drafts import VALIDATION_KEYWORDS
from compatgate_rules.text.jsontext import Json, canonical
from compatgate_rules.text.likeness import is_same, likeness
from compatgate_rules.text.wording import show

UNIONS = ("anyOf", "oneOf")


class DocumentPair:
    def __init__(self, new: Json, old: Json) -> None:
        self.new = new
        self.old = old
        self.pending: list[tuple[Json, Json, str]] = [(new, old, "")]
        """The new form, the old form and the path of each subschema that the editor is to visit."""

    def targets(self, new: Json, old: Json) -> tuple[Json, Json]:
        """Follow one reference on each side. A subschema that is no reference stands for itself."""
        return _target(self.new, new), _target(self.old, old)

    def are_unrelated(self, new: Json, old: Json) -> bool:
        """Tell whether the author replaced a subschema, rather than edited it."""
        new_reference, old_reference = _reference_in(new), _reference_in(old)
        if new_reference and old_reference and new_reference != old_reference:
            is_old_one_still_defined = _resolve(self.new, old_reference) is not None
            if is_old_one_still_defined:
                return not is_same(_resolve(self.new, new_reference), _resolve(self.new, old_reference))
        new_kinds, old_kinds = map(kinds_of, self.targets(new, old))
        return bool(new_kinds and old_kinds) and new_kinds.isdisjoint(old_kinds)

    def pair_members(self, new: Sequence[Json], old: Sequence[Json]) -> dict[int, int]:
        """Map the index of each new member of a union or an `allOf` to that of the old one which it was made from."""
        unchanged = {canonical(member): index for index, member in enumerate(old)}
        partners = {at: unchanged.pop(key) for at, key in enumerate(map(canonical, new)) if key in unchanged}
        new_values, old_values = _indexes_of_values(new), _indexes_of_values(old)
        is_only_value = len(new_values) == len(old_values) == 1
        candidates = [
            (likeness(*self.targets(new[new_index], old[old_index])), new_index, old_index)
            for new_index in new_values
            if new_index not in partners
            for old_index in old_values
            if old_index not in partners.values()
            and (is_only_value or self._may_be_edit(new[new_index], old[old_index]))
        ]
        for _, new_index, old_index in sorted(candidates, key=lambda candidate: -candidate[0]):
            if new_index not in partners and old_index not in partners.values():
                partners[new_index] = old_index
        return partners

    def _may_be_edit(self, new: Json, old: Json) -> bool:
        new_tags, old_tags = map(_tags_of, self.targets(new, old))
        are_other_events = any(name in old_tags and tag != old_tags[name] for name, tag in new_tags.items())
        return not are_other_events and not self.are_unrelated(new, old)

    def adopted(self, old: Json, path: str) -> Json:
        """Copy a part of the stored document, and give the new one the definitions that the part needs.

        Each such definition that the new document has already becomes pending, because the author may have changed it.
        """
        references = list(dict.fromkeys(_references_in(old)))
        for reference in references:
            definition, existing = _resolve(self.old, reference), _resolve(self.new, reference)
            if existing is not None:
                self.pending.append((existing, definition, path))
            elif definition is not None and _define(self.new, reference, deepcopy(definition)):
                references += [inner for inner in dict.fromkeys(_references_in(definition)) if inner not in references]
        return deepcopy(old)

    def apart_from_changed_definition(self, old: Json) -> Json:
        """Write out the definition that an old subschema refers to, if the author has changed that definition."""
        reference, target = _reference_in(old), _target(self.old, old)
        if reference is None or not isinstance(target, dict) or is_same(_resolve(self.new, reference), target):
            return old
        return target | {key: value for key, value in old.items() if key not in ("$ref", "allOf")}


def assertions_of(schema: JsonObject) -> JsonObject:
    return {key: value for key, value in schema.items() if key in VALIDATION_KEYWORDS}


def have_same_reference(new: Json, old: Json) -> bool:
    return _reference_in(new) is not None and _reference_in(new) == _reference_in(old)


def union_keyword(schema: Json) -> str | None:
    """Return `anyOf` or `oneOf` if that is all that a subschema asserts."""
    keys = list(assertions_of(schema)) if isinstance(schema, dict) else []
    return keys[0] if len(keys) == 1 and keys[0] in UNIONS and isinstance(schema[keys[0]], list) else None


def types_of(schema: Json) -> list[str]:
    written = schema.get("type", []) if isinstance(schema, dict) else []
    return [name for name in (written if isinstance(written, list) else [written]) if isinstance(name, str)]


def kinds_of(schema: Json) -> set[str]:
    """Return the JSON types other than null that `type` names. An integer counts as a number."""
    return {"number" if name == "integer" else name for name in types_of(schema)} - {"null"}


def is_other_scalar(new: Json, old: Json) -> bool:
    """Tell whether a string has another format or an integer became a number. Both count as changes of constraints."""
    new, old = (_without_null_branch(schema) for schema in (new, old))
    if not isinstance(new, dict) or not isinstance(old, dict):
        return False
    has_other_format = "format" in new and "format" in old and new["format"] != old["format"]
    return has_other_format or ("number" in types_of(new) and set(types_of(old)) - {"null"} == {"integer"})


def _without_null_branch(schema: Json) -> Json:
    keyword = union_keyword(schema)
    branches = [branch for branch in schema[keyword] if not is_null(branch)] if keyword else []
    return branches[0] if len(branches) == 1 else schema


def values_of(schema: Json) -> list[Json]:
    match schema:
        case {"const": value}:
            return [value]
        case {"enum": list(values)}:
            return values
    return []


def describe_subschema(schema: Json) -> str:
    if not isinstance(schema, dict):
        return show(schema)
    if tags := _tags_of(schema):
        name, tag = next(iter(tags.items()))
        return f"the object whose {show(name)} is {show(tag)}"
    assertions = assertions_of(schema)
    return " or ".join(types_of(schema)) if list(assertions) == ["type"] else show(assertions)


def is_null(schema: Json) -> bool:
    return types_of(schema) == ["null"]


def _indexes_of_values(members: Sequence[Json]) -> list[int]:
    return [index for index, member in enumerate(members) if not is_null(member)]


def _tags_of(schema: Json) -> dict[str, Json]:
    """Find the properties that allow one value only, which tell the members of a union apart."""
    properties = object_at(schema, "properties") if isinstance(schema, dict) else {}
    return {name: values[0] for name, member in properties.items() if len(values := values_of(member)) == 1}


def _reference_in(schema: Json) -> str | None:
    """Return the local reference that a subschema consists of. Older generators put an `allOf` around it."""
    match assertions_of(schema) if isinstance(schema, dict) else None:
        case {"$ref": str(reference), **others} | {"allOf": [{"$ref": str(reference)}], **others} if not others:
            return reference if _is_local(reference) else None
    return None


def _target(document: Json, schema: Json) -> Json:
    reference = _reference_in(schema)
    target = _resolve(document, reference) if reference else None
    return schema if target is None else target


def _references_in(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(reference := value.get("$ref"), str) and _is_local(reference):
        yield reference
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _references_in(inner)


def _is_local(reference: str) -> bool:
    return reference == "#" or reference.startswith("#/")


def _steps(reference: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in unquote(reference).split("/")[1:]]


def _resolve(document: Json, reference: str) -> Json:
    """Return the value that a pointer leads to, or None."""
    for step in _steps(reference):
        members = {str(index): item for index, item in enumerate(document)} if isinstance(document, list) else document
        document = members.get(step) if isinstance(members, dict) else None
    return document


def _define(document: Json, reference: str, definition: Json) -> bool:
    """Add a definition to `$defs` or `definitions`, and tell whether the reference points to such a place."""
    match _steps(reference):
        case ["$defs" | "definitions" as keyword, name] if isinstance(document, dict):
            document[keyword] = object_at(document, keyword) | {name: definition}
            return True
    return False
