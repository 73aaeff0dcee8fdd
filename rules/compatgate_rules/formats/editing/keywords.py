"""Offers the edits to the keys of a JSON object, and makes the small changes that Avro and JSON Schema share."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.formats.json_based import DEEPEST_STORED
from compatgate_rules.model.promises import DEPRECATION_KEYS, end_date_key
from compatgate_rules.model.tags import TAGS
from compatgate_rules.text.jsontext import Json, canonical
from compatgate_rules.text.likeness import is_same
from compatgate_rules.text.rewrite import load_with_spellings, rewrite_json
from compatgate_rules.text.wording import listing, show

JsonObject: TypeAlias = dict[str, Json]

ID_KEYS = ("field-id", "x-field-id")
ALIAS_KEYS = ("aliases", "x-aliases")
NOT_FOR_A_SUCCESSOR = (*ID_KEYS, *ALIAS_KEYS, *DEPRECATION_KEYS, "x-key")
"""The keys that belong to the old field, and that the field which replaces it must not repeat."""

_SETS = (*ALIAS_KEYS, TAGS)
_DOCUMENTATION = ("doc", "description", "title", "examples", "$comment")
_BODY_KEYS = ("fields", "symbols", "items", "values", "properties", "required", "allOf", "anyOf", "oneOf", "$defs")


def load_document(text: str) -> Json:
    return load_with_spellings(text, DEEPEST_STORED)


def list_at(source: Mapping[str, Json], key: str) -> list[Json]:
    """Copy the list under a key. A stored version may have any value there, which then counts as an empty list."""
    return list(source[key]) if isinstance(source.get(key), list) else []


def object_at(source: Mapping[str, Json], key: str) -> JsonObject:
    """Copy the object under a key. Any other value counts as an empty object."""
    return dict(source[key]) if isinstance(source.get(key), dict) else {}


def declare_version(text: str, version_property: str, version: str) -> str:
    """Set the version near the top of a schema, where a reviewer sees it."""
    document = load_document(text)
    if isinstance(document, dict):
        keys = list(document)
        body = next((index for index, key in enumerate(keys) if key in (*_BODY_KEYS, "definitions")), len(keys))
        set_key(document, version_property, version, body)
    return rewrite_json(text, document)


def set_key(target: JsonObject, key: str, value: Json, position: int) -> None:
    """Set a key in place. If it is new, it gets this position."""
    following = [] if key in target else list(target)[position:]
    target[key] = value
    for other in following:
        target[other] = target.pop(other)


def position_for(key: object, old_keys: Iterable[object], keys: Sequence[object]) -> int:
    """Find where a key goes back among `keys`: after the nearest one that stood before it in `old_keys`."""
    old_keys = list(old_keys)
    earlier = reversed(old_keys[: old_keys.index(key)])
    return next((keys.index(other) + 1 for other in earlier if other in keys), 0)


def restore_keys(new: JsonObject, old: Mapping[str, Json], keys: Iterable[str]) -> None:
    for key in keys:
        if key in old:
            set_key(new, key, old[key], position_for(key, old, list(new)))
        else:
            new.pop(key, None)


def differ(new: Mapping[str, Json], old: Mapping[str, Json], keys: Iterable[str]) -> bool:
    return any((key in new) != (key in old) or not is_same(new.get(key), old.get(key)) for key in keys)


def edit_keywords(  # noqa: PLR0913 (the last three are options)
    new: JsonObject,
    old: Mapping[str, Json],
    path: str,
    plan: EditPlan,
    *,
    skip: Collection[str] = (),
    together: Sequence[Sequence[str]] = (),
    adopt: Callable[[Json], Json] = lambda value: value,
) -> None:
    """Offer to put back each key that differs, other than documentation.

    The keys of each group in `together` only make sense as a whole. `adopt` prepares an old value for the new schema.
    """
    ignored = {*skip, *_DOCUMENTATION, plan.terms.version_property}
    names = [key for key in {**old, **new} if key not in ignored]
    group_by_key = {key: tuple(group) for group in together for key in group}
    for keys in dict.fromkeys(group_by_key.get(key, (key,)) for key in names):
        if not differ(new, old, keys):
            continue
        if keys[0] in _SETS and isinstance(old.get(keys[0]), list) and isinstance(new.get(keys[0]), list):
            _edit_set(new, old, keys[0], path, plan)
        elif plan.offer(_restoring_edit(new, old, keys, path)):
            restore_keys(new, {key: adopt(value) if key in keys else value for key, value in old.items()}, keys)


def _restoring_edit(new: Mapping[str, Json], old: Mapping[str, Json], keys: Sequence[str], path: str) -> Edit:
    if not any(key in old for key in keys):
        return Edit(kinds.WITHDRAW_KEYWORD, path, detail=_shown(new, keys))
    kind = kinds.RESTORE_KEYWORD if any(key in new for key in keys) else kinds.KEEP_KEYWORD
    return Edit(kind, path, detail=_shown(old, keys))


def _shown(source: Mapping[str, Json], keys: Sequence[str]) -> str:
    return listing((f"{show(key)}: {show(source[key])}" for key in keys if key in source), ", ")


def _edit_set(new: JsonObject, old: Mapping[str, Json], key: str, path: str, plan: EditPlan) -> None:
    removed = missing_from(new[key], old[key])
    detail = f"{listing(map(show, removed), ', ')} in {show(key)}"
    if removed and plan.offer(Edit(kinds.KEEP_KEYWORD, path, detail=detail)):
        new[key] = [*new[key], *removed]


def missing_from(present: Sequence[Json], wanted: Sequence[Json]) -> list[Json]:
    spellings = set(map(canonical, present))
    return [value for value in wanted if canonical(value) not in spellings]


def deprecate(field: JsonObject, successor: str | None, path: str, plan: EditPlan) -> None:
    """Mark a field as deprecated. A date that it has already stays, because consumers were promised it."""
    key = next((key for key in DEPRECATION_KEYS if isinstance(field.get(key), dict)), DEPRECATION_KEYS[0])
    mark = {"reason": field[key]} if isinstance(field.get(key), str) else object_at(field, key)
    if (end := plan.terms.remove_after(path)) and end_date_key(mark) is None:
        mark["remove_after"] = end.isoformat()
    if successor:
        mark.setdefault("replaced_by", successor)
    field[key] = mark or True


def edit_deprecation(field: JsonObject, path: str, plan: EditPlan) -> None:
    """Offer a date that the policy accepts for the deprecation which the author wrote."""
    end = plan.terms.remove_after(path)
    for mark in (field[key] for key in DEPRECATION_KEYS if isinstance(field.get(key), dict)):
        key = end_date_key(mark)
        if key and end and mark[key] != end.isoformat() and plan.offer(Edit(kinds.POSTPONE_REMOVAL, path)):
            mark[key] = end.isoformat()


def has_same_id(field: Mapping[str, Json], old_field: Mapping[str, Json]) -> bool:
    return any(field.get(key) is not None and field[key] == old_field.get(key) for key in ID_KEYS)
