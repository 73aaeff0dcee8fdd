"""Following an enum's symbols through renames. A column holds a symbol's name, although a record holds its number."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from compatgate_rules.model.types import String, Type
from compatgate_rules.text.wording import listing, show


def renamed_symbols(old: Type, new: Type) -> dict[str, str]:
    """Map the old name of each symbol that kept its number to its new name. A name that moved is not a rename."""
    old_ids, new_ids = _ids_of(old), _ids_of(new)
    old_names, new_names = _written_names(old_ids), _written_names(new_ids)
    return {
        name: new_name
        for number, name in old_names.items()
        if (new_name := new_names.get(number, name)) != name
        and new_ids.get(name, number) == number == old_ids.get(new_name, number)
    }


def describe_renames(renames: Mapping[str, str]) -> str:
    return listing((f"{show(old)} is now {show(new)}" for old, new in renames.items()), ", ")


def first_names(versions: Sequence[Type]) -> dict[str, str] | None:
    """Map each later name of the first version's symbols to its first name.

    Return None if one of those names stood for two symbols, since a table's rows may come from any of the versions.
    """
    first_by_current = {name: name for name in _written_names(_ids_of(versions[0])).values()}
    symbols_by_name: dict[str, set[str | None]] = {name: {name} for name in first_by_current}
    renamed: set[str | None] = set()
    for old, new in pairwise(versions):
        renames, names = renamed_symbols(old, new), _written_names(_ids_of(new)).values()
        renamed.update(first for name, first in first_by_current.items() if name in renames)
        followed = {renames.get(name, name): first for name, first in first_by_current.items()}
        first_by_current = {name: followed[name] for name in names if name in followed}
        for name in names:
            symbols_by_name.setdefault(name, set()).add(first_by_current.get(name))
    of_renamed = {name: symbols for name, symbols in symbols_by_name.items() if symbols & renamed}
    if any(len(symbols) > 1 for symbols in of_renamed.values()):
        return None
    return {name: first for name, (first,) in of_renamed.items() if first and first != name}


def _ids_of(type_: Type) -> Mapping[str, int]:
    match type_.alternatives:
        case [String() as enum]:
            return enum.symbol_ids
    return {}


def _written_names(ids: Mapping[str, int]) -> dict[int, str]:
    """Give each number the first of its names, which is the one that a decoder writes."""
    names: dict[int, str] = {}
    for name, number in ids.items():
        names.setdefault(number, name)
    return names
