"""Finding the step of a history at which each mapping's `from` renamed its field.

A `from` gives the name that the field has today, which may not be the name that it got at that step.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from compatgate_rules.sql.field_history import FieldHistory, FieldInVersion
from compatgate_rules.sql.layout import fields_of, innermost
from compatgate_rules.text.wording import show


class MappedRenames(NamedTuple):
    by_step: Sequence[Mapping[str, str]]
    """For the step from each version to the next, the new path of each old path."""
    unclear: Mapping[str, str]
    """The mapped paths that may have had another name in between, each with the reason and the fix."""


def find_renames(history: FieldHistory, mapped_sources: Sequence[Mapping[str, str]]) -> MappedRenames:
    """Assign the renames to steps. `mapped_sources` has the `from` of each mapped path, for each past version."""
    finder = _RenameFinder(history, mapped_sources)
    # The newest version goes first, because its renames can explain the names in an older version's mappings.
    for version in reversed(range(len(mapped_sources))):
        finder.add_mappings(version, mapped_sources[version])
    return MappedRenames(finder.by_step, finder.unclear)


class _RenameFinder:
    def __init__(self, history: FieldHistory, mapped_sources: Sequence[Mapping[str, str]]) -> None:
        self.by_step = [dict(sources) for sources in mapped_sources]
        self.unclear: dict[str, str] = {}
        self._history = history

    def add_mappings(self, version: int, sources: Mapping[str, str]) -> None:
        mapped = [(field, source) for path, source in sources.items() if (field := self._history.find(version, path))]
        steps_with_renames = {self._add_rename(field, source) for field, source in mapped}
        # A field that takes the name which another one gives up is renamed at the same step.
        for field, source in mapped:
            for appearance in self._history.since(field):
                if appearance.version in steps_with_renames:
                    self.by_step[appearance.version].setdefault(appearance.path, source)

    def _add_rename(self, field: FieldInVersion, source_path: str) -> int | None:
        """Record the rename at its step and return that step, or None if the step cannot be found."""
        handover = self._history.handover(field, source_path)
        if handover is None:
            return None
        old_field, new_field = handover
        while new_field.version > old_field.version + 1:
            # Some versions have neither name. The view of one of those may tell what the field was called there.
            earlier = self._before_mapped_rename(new_field)
            if earlier is None:
                if candidate := next(self._possible_former_names(new_field, old_field.version), None):
                    self.unclear[field.path] = self._ask_about_former_name(candidate, new_field)
                return None
            new_field = self._history.earliest(earlier, not_before=old_field.version + 1)
        self.by_step[old_field.version][old_field.path] = new_field.path
        return old_field.version

    def _before_mapped_rename(self, field: FieldInVersion) -> FieldInVersion | None:
        """Return the field of the version before that a mapping renames to this one."""
        version = field.version - 1
        for old_path, new_path in self.by_step[version].items():
            if new_path == field.path and (earlier := self._history.find(version, old_path)):
                return earlier
        return None

    def _possible_former_names(self, added: FieldInVersion, since: int) -> Iterator[FieldInVersion]:
        """Yield the sibling fields that appeared after the version `since`, and were removed just as `added` came."""
        history, version = self._history, added.version - 1
        parent = history.in_version(FieldInVersion(added.version, added.chain[:-1]), version)
        if parent is None or added.chain[-1].id_is_encoded:  # A renamed field would have kept its number.
            return
        for field in fields_of(innermost(history.type_of(parent))):
            sibling = parent.member(field)
            is_removed_next = len(history.since(sibling)) == 1
            came_later = history.earliest(sibling, not_before=since).version > since
            if is_removed_next and came_later and sibling.path not in self.by_step[version]:
                yield sibling

    def _ask_about_former_name(self, former: FieldInVersion, current: FieldInVersion) -> str:
        old, new = show(former.path), show(current.path)
        fix = f"map {{field: {old}, from: {new}}} in a view of that version"
        if current.version == self._history.last:  # Only the new version can still be given an alias.
            fix = f"give {new} the alias {show(former.chain[-1].name)}, or {fix}"
        return (
            f"it may have been called {old} in between; if so, {fix}; "
            f"if not, read {new} with an expression, which moves no values"
        )
