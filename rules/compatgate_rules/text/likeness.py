"""Compares JSON values, to find which part of one document stands for which part of another."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from compatgate_rules.text.jsontext import Json, canonical

_WORD = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\w.+-]++')


def is_same(first: Json, second: Json) -> bool:
    """Tell whether two values are equal as JSON, in which `true` is not 1."""
    return bool(first == second) and canonical(first) == canonical(second)


def likeness(first: Json, second: Json) -> float:
    """Give the share of keys and scalars that two values have in common, from 0 to 1."""
    first_words, second_words = (set(_WORD.findall(json.dumps(value))) for value in (first, second))
    return len(first_words & second_words) / max(1, len(first_words | second_words))


def origins_of_items(old: Sequence[Json], new: Sequence[Json]) -> list[int | None]:
    """Give, for each item of the new list, the index of the old item that it was made from. They keep their order."""
    origins: list[int | None] = [None] * len(new)
    matcher = SequenceMatcher(None, [*map(canonical, old)], [*map(canonical, new)], autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_indexes, new_indexes = list(range(old_start, old_end)), list(range(new_start, new_end))
        while old_indexes and new_indexes:
            # Only the longer side may skip items, so that every item of the shorter side gets a partner.
            surplus = len(new_indexes) - len(old_indexes)
            skips = [(0, skip) if surplus > 0 else (skip, 0) for skip in range(abs(surplus) + 1)]
            if surplus:
                skips.sort(key=lambda skip: _distance(old[old_indexes[skip[0]]], new[new_indexes[skip[1]]]))
            old_skip, new_skip = skips[0]
            origins[new_indexes[new_skip]] = old_indexes[old_skip]
            del old_indexes[: old_skip + 1], new_indexes[: new_skip + 1]
    return origins


def _distance(old: Json, new: Json) -> tuple[bool, float]:
    """Rank a pair of items. Those with one `name` come first, so that a comment stays with its field."""
    has_same_name = isinstance(old, dict) and isinstance(new, dict) and "name" in old and old["name"] == new.get("name")
    return not has_same_name, -likeness(old, new)
