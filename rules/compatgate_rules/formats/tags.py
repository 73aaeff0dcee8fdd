"""Confluent's inline tags, which a registration can ask the registry to edit, or to copy from the latest version."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.json_based import load_stored
from compatgate_rules.model.tags import TAGS
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import show

_STEPS_WITHOUT_A_NAME = re.compile(r"#|object|properties|array|items|(any|all|one)of|conditional|\d*", re.IGNORECASE)

TaggableParts = Callable[[Json], Iterable[tuple[str, dict[str, Json]]]]
"""Lists the objects of a document that can carry tags, each with a path that is the same in every version."""


class TagEdit(NamedTuple):
    """One entry of a registration's `schemaTagsToAdd` or `schemaTagsToRemove`."""

    entity_path: str
    tags: Sequence[Json]
    removes: bool


def edit_tags(text: str, edits: Sequence[TagEdit], taggable_parts: TaggableParts) -> str:
    """Apply the edits in order. An entity's path may leave out a namespace, so the shortest match takes the edit."""
    document = load_stored(text)
    parts = [(_names_in(path), part) for path, part in taggable_parts(document)]
    parts.sort(key=lambda named_part: len(named_part[0]))
    for edit in edits:
        wanted = _names_in(edit.entity_path)
        matches = [(names, part) for names, part in parts if names[len(names) - len(wanted) :] == wanted]
        # Several parts have the same names where a property has branches or items.
        for part in [part for names, part in matches if names == matches[0][0]]:
            others = [tag for tag in _tags_of(part) if tag not in edit.tags]
            if not edit.removes:
                part[TAGS] = [*others, *edit.tags]
                break
            if TAGS in part:
                part[TAGS] = others
    return _dump(document)


def _names_in(path: str) -> list[str]:
    return [step for step in re.split("[./]", path) if not _STEPS_WITHOUT_A_NAME.fullmatch(step)]


def propagate_tags(text: str, previous_text: str, taggable_parts: TaggableParts) -> str:
    """Add the tags of `previous_text` to the same parts of `text`. Raise `SchemaError` if such a part is gone."""
    previous_parts = taggable_parts(load_stored(previous_text))
    previous_tags = {path: tags for path, part in previous_parts if (tags := _tags_of(part))}
    if not previous_tags:
        return text
    document = load_stored(text)
    parts = dict(taggable_parts(document))
    for path, tags in previous_tags.items():
        if path not in parts:
            raise SchemaError(f"the latest version has tags on {show(path)}, which this schema does not have")
        own_tags = _tags_of(parts[path])
        parts[path][TAGS] = own_tags + [tag for tag in tags if tag not in own_tags]
    return _dump(document)


def _dump(document: Json) -> str:
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False)


def _tags_of(part: dict[str, Json]) -> list[Json]:
    tags = part.get(TAGS)
    return tags if isinstance(tags, list) else []
