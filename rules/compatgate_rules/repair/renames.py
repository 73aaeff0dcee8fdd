"""Reads the renames that a producer confirms, and finds the fields that they are about."""

from collections.abc import Iterable, Iterator, Mapping

from compatgate_rules.checking.advice import SuspectedRename
from compatgate_rules.deprecation.marks import notice_on
from compatgate_rules.model.paths import fields_at, join, owners_and_fields_at
from compatgate_rules.model.types import Type
from compatgate_rules.text.wording import show


def parse_renames(entries: Iterable[str]) -> dict[str, str]:
    """Read entries of the form `OLD=NEW` or `OLD=`, or raise `ValueError`."""
    renames: dict[str, str] = {}
    for entry in entries:
        old, separator, new = entry.partition("=")
        if not old or not separator:
            raise ValueError(f"{show(entry)} is not a rename; write OLD=NEW, or OLD= for a field that was only removed")
        if renames.setdefault(old, new) != new:
            raise ValueError(f"{show(old)} cannot be renamed to both {show(renames[old])} and {show(new)}")
    return renames


class Renames:
    """The renames that a producer confirmed, as they apply to one schema and its latest version."""

    def __init__(self, new_names: Mapping[str, str], latest: Type, new: Type) -> None:
        """`new_names` has the old paths as its keys. A new name may be written with the path of its parent."""
        self._latest = latest
        self._new = new
        self._new_names = {old: name.removeprefix(self._parent_prefix(old)) for old, name in new_names.items()}
        self._new_paths = {old: self._parent_prefix(old) + name for old, name in self._new_names.items() if name}

    def new_name_of(self, path: str) -> str | None:
        old_path = self.path_in_latest(path)
        matches = (name for old, name in self._new_names.items() if is_same_field(self._latest, old, old_path))
        return next(matches, None)

    def settle(self, rename: SuspectedRename) -> bool:
        """Tell whether the producer has said what became of the old field, or where the new one comes from."""
        is_explained = any(is_same_field(self._new, path, rename.new_path) for path in self._new_paths.values())
        return is_explained or self.new_name_of(rename.old_path) is not None

    def path_in_latest(self, path: str) -> str:
        """Give the fields above a field the names that they have in the latest version."""
        parent, _, name = path.rpartition(".")
        if not parent or fields_at(self._latest, path):
            return path
        old_parent = self.path_in_latest(parent)
        prefix = self._parent_prefix(old_parent)
        by_word = [old for old, new in self._new_paths.items() if new == old_parent]
        by_alias = [prefix + alias for field in fields_at(self._new, parent) for alias in field.aliases]
        stored = (other for other in (old_parent, *by_word, *by_alias) if fields_at(self._latest, other))
        return join(next(stored, parent), name)

    def faults(self) -> Iterator[str]:
        """Say what is wrong with each rename that fits the schema by half. One that does not fit is another file's."""
        sources: dict[str, str] = {}
        for old, new in self._new_paths.items():
            if self._parent_is_renamed(old):
                continue
            if not fields_at(self._latest, old):
                if fields_at(self._new, new) and not fields_at(self._latest, new):
                    yield f"The latest version has no field {show(old)} that could have been renamed to {show(new)}."
            elif sources.setdefault(new, old) != old:
                yield f"Both {show(sources[new])} and {show(old)} cannot have been renamed to {show(new)}."
            elif not fields_at(self._new, new) and not fields_at(self._new, old):
                yield f"The schema has no field {show(new)} that {show(old)} could have been renamed to."
            elif self._takes_another_name(old, new):
                yield f"{show(old)} cannot be renamed to {show(new)}, which is another field in stored records."

    def _takes_another_name(self, old: str, new: str) -> bool:
        """Tell whether a field takes over a stored field's name, other than that of its announced replacement."""
        notices = map(notice_on, fields_at(self._latest, old))
        is_announced = any(notice and notice.replaced_by == self._new_names[old] for notice in notices)
        is_given_up = not fields_at(self._new, old) or old in self._new_paths.values()
        return is_given_up and not is_announced and bool(fields_at(self._latest, new))

    def _parent_is_renamed(self, path: str) -> bool:
        parent = self._parent_prefix(path).removesuffix(".")
        return bool(parent) and not (fields_at(self._latest, parent) and fields_at(self._new, parent))

    def _parent_prefix(self, path: str) -> str:
        """Return a path up to the field's own name, which may contain dots."""
        fields = fields_at(self._latest, path)
        return path.removesuffix(fields[0].name if fields else path.rpartition(".")[2])


def is_same_field(root: Type, first: str, second: str) -> bool:
    """Tell whether two paths lead to one field, as they do through a shared type."""
    if first.rpartition(".")[2] != second.rpartition(".")[2]:
        return False
    return first == second or not set(owners_and_fields_at(root, first)).isdisjoint(owners_and_fields_at(root, second))
