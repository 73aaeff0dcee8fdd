"""Offers the edits to the fields of one record. They are the same in every format."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import count
from typing import Protocol

from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.model.paths import join

_VERSION_SUFFIX = re.compile(r"(.+?)(?:(_[vV]|(?<=[a-z0-9])V)([0-9]{1,4}))?", re.DOTALL)
_CAMEL_CASE = re.compile(r"[a-z][A-Z]")
_SIMILAR_NAMES = 0.6


class RecordPair(Protocol):
    """A record of the new schema, which can be edited, and the same record in the stored version."""

    @property
    def new_names(self) -> Sequence[str]: ...

    @property
    def old_names(self) -> Sequence[str]: ...

    def has_alias(self, name: str, old_name: str) -> bool: ...

    def has_same_id(self, name: str, old_name: str) -> bool: ...

    def has_same_kind(self, name: str, old_name: str) -> bool:
        """Tell whether both fields hold numbers, or both text, and so on."""

    def has_other_type(self, name: str) -> bool:
        """Tell whether the author gave the field another type, in a way that the list of changes may not show."""

    def is_required(self, name: str) -> bool: ...

    def make_optional(self, name: str) -> None: ...

    def add_alias(self, name: str, old_name: str) -> None: ...

    def withdraw(self, name: str) -> None: ...

    def make_successor(self, name: str, successor: str) -> None:
        """Turn a field into a new optional one called `successor`, without an id, an alias or a default value."""

    def keep(self, old_name: str, successor: str | None) -> None:
        """Put a field of the stored version back, and deprecate it."""

    def edit_field(self, name: str, old_name: str | None) -> None:
        """Offer the edits to a field's attributes and type. A new field has no `old_name`."""


def edit_fields(record: RecordPair, path: str, plan: EditPlan) -> None:
    _FieldEditor(record, path, plan).edit()


def successor_name(name: str, taken: Sequence[str]) -> str:
    """Name the field that replaces `name`, in the style of the names around it: `fee_v2`, or `unitFeeV2`."""
    match = _VERSION_SUFFIX.fullmatch(name)
    stem, marker, number = match.groups() if match else (name, None, None)
    marker = marker or _version_marker(name, taken)
    candidates = (f"{stem}{marker}{version}" for version in count(int(number or 1) + 1))
    return next(candidate for candidate in candidates if candidate not in taken)


def _version_marker(name: str, neighbours: Sequence[str]) -> str:
    shows_its_style = "_" in name or _CAMEL_CASE.search(name)
    examples = [name] if shows_its_style else neighbours
    is_camel_case = any(map(_CAMEL_CASE.search, examples)) and not any("_" in other for other in examples)
    if is_camel_case or (name.istitle() and "_" not in name):
        return "V"
    return "_V" if name.isupper() else "_v"


class _FieldEditor:
    def __init__(self, record: RecordPair, path: str, plan: EditPlan) -> None:
        self._record = record
        self._path = path
        self._plan = plan
        self._terms = plan.terms
        self._successors: dict[str, str] = {}
        """The name that each retyped field has been given."""

    def edit(self) -> None:
        new_names, old_names = dict.fromkeys(self._record.new_names), dict.fromkeys(self._record.old_names)
        added = [name for name in new_names if name not in old_names]
        removed = []
        for name in old_names:
            if name in new_names:
                self._edit_kept(name)
            elif new_name := self._new_name_of(name, added):
                added.remove(new_name)
                self._edit_renamed(name, new_name)
            else:
                removed.append(name)
        made_optional = [name for name in added if self._edit_added(name)]
        for name in removed:
            if name not in self._successors.values():
                self._edit_removed(name, made_optional)

    def _edit(self, kind: kinds.EditKind, name: str, successor: str = "") -> Edit:
        return Edit(kind, join(self._path, name), name, successor)

    def _new_name_of(self, old_name: str, added: Sequence[str]) -> str | None:
        """Find the field that the producer's word, an alias or a stable id shows to be the renamed one."""
        record, confirmed = self._record, self._terms.renamed_to(join(self._path, old_name))
        if confirmed in added:
            return confirmed
        return next(
            (name for name in added if record.has_alias(name, old_name) or record.has_same_id(name, old_name)), None
        )

    def _edit_kept(self, name: str) -> None:
        record, path = self._record, join(self._path, name)
        if self._terms.is_retyped(path) or record.has_other_type(name):
            successor = self._stored_successor(name) or successor_name(name, [*record.new_names, *record.old_names])
            is_in_latest = self._terms.is_in_latest(path)
            kind = kinds.ADD_SUCCESSOR if is_in_latest else kinds.USE_UNUSED_NAME
            if self._plan.offer(self._edit(kind, name, successor)):
                record.make_successor(name, successor)
                self._successors[name] = successor
                if is_in_latest:
                    record.keep(name, successor)
                return
        record.edit_field(name, name)

    def _stored_successor(self, name: str) -> str | None:
        """Find the field that an earlier repair added for this very change, which a generator has since dropped."""
        dropped = (other for other in self._record.old_names if other not in self._record.new_names)
        successors = (other for other in dropped if _is_version_of(other, name))
        path = join(self._path, name)
        return next((other for other in successors if self._terms.has_type_of(path, join(self._path, other))), None)

    def _edit_renamed(self, old_name: str, name: str) -> None:
        record, old_path = self._record, join(self._path, old_name)
        is_confirmed = self._terms.renamed_to(old_path) == name
        may_use_alias = self._terms.alias_is_enough(old_path)
        keep_both = self._edit(kinds.KEEP_BOTH_NAMES, old_name, name)
        if self._plan.offer(keep_both, is_needed=is_confirmed and not may_use_alias):
            record.make_successor(name, name)
            record.keep(old_name, name)
            return
        lacks_alias = may_use_alias and not record.has_alias(name, old_name)
        if lacks_alias and self._plan.offer(self._edit(kinds.ADD_ALIAS, old_name, name), is_needed=is_confirmed):
            record.add_alias(name, old_name)
        record.edit_field(name, old_name)

    def _edit_added(self, name: str) -> bool:
        """Offer the edits to a new field, and tell whether it was made optional."""
        record = self._record
        if self._plan.offer(self._edit(kinds.WITHDRAW_FIELD, name)):
            record.withdraw(name)
            return False
        record.edit_field(name, None)
        if record.is_required(name) and self._plan.offer(self._edit(kinds.MAKE_OPTIONAL, name)):
            record.make_optional(name)
            return True
        return False

    def _edit_removed(self, old_name: str, made_optional: Sequence[str]) -> None:
        path = join(self._path, old_name)
        # If a new field was meant to take its place, making that one optional would hide that the values are lost.
        is_said_to_be_removed = self._terms.renamed_to(path) == ""
        is_needed = (
            not is_said_to_be_removed
            and self._terms.is_in_latest(path)
            and self._may_be_replaced(old_name, made_optional)
        )
        kind = kinds.KEEP_POSSIBLY_RENAMED if is_needed else kinds.KEEP_FIELD
        if self._plan.offer(self._edit(kind, old_name), is_needed=is_needed):
            self._record.keep(old_name, None)

    def _may_be_replaced(self, old_name: str, made_optional: Sequence[str]) -> bool:
        """Tell whether a field that is made optional, here or in another record, may stand for a removed one."""
        if any(self._record.has_same_kind(name, old_name) or are_similar(name, old_name) for name in made_optional):
            return True
        if any(_is_version_of(old_name, name) for name in self._successors):
            return True
        path, optional_paths = join(self._path, old_name), self._plan.chosen_paths(kinds.MAKE_OPTIONAL)
        return any(self._terms.may_have_moved(path, added) for added in optional_paths)


def _is_version_of(other: str, name: str) -> bool:
    stems = [match[1] for match in map(_VERSION_SUFFIX.fullmatch, (other, name)) if match]
    return len(stems) == 2 and stems[0] == stems[1]


def are_similar(first: str, second: str) -> bool:
    first, second = first.lower(), second.lower()
    return first in second or second in first or SequenceMatcher(None, first, second).ratio() >= _SIMILAR_NAMES
