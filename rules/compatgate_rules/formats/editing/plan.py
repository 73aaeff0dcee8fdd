"""How a format's editor and the search for a repair talk to each other."""

from collections.abc import Sequence, Set
from datetime import date
from typing import NamedTuple, Protocol

from compatgate_rules.formats.editing.kinds import EditKind
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Schema


class Edit(NamedTuple):
    """One edit. It is equal in every walk of the same two schemas."""

    kind: EditKind
    path: str
    name: str = ""
    """The last part of the path, for an edit to a whole field."""
    successor: str = ""
    """The name of the field that takes this one's place."""
    detail: str = ""
    branch: int = 0
    """The index of a union's branch, or of one of a file's messages. Two of them may have the same path and detail."""


class RepairTerms(Protocol):
    """What the policy, the history and the producer say about a repair. Each `path` is that of a field."""

    @property
    def version_property(self) -> str: ...

    @property
    def is_against_latest(self) -> bool:
        """Whether the editor has been given the latest version, and not an older one."""

    @property
    def stored_roots(self) -> Sequence[Type]:
        """Every live version that can be read, oldest first."""

    def remove_after(self, path: str) -> date | None:
        """Give an end date for a deprecation that the policy accepts, or None if today's date is unknown."""

    def renamed_to(self, path: str) -> str | None:
        """Give the new name that the producer confirmed. An empty name says that the field was only removed."""

    def alias_is_enough(self, path: str) -> bool:
        """Tell whether no reader would miss the old name of a renamed field."""

    def is_retyped(self, path: str) -> bool:
        """Tell whether the field now holds values of another type, scale or meaning."""

    def is_in_latest(self, path: str) -> bool:
        """Tell whether the latest version has the field. The editor may have been given an older one."""

    def has_type_of(self, path: str, old_path: str) -> bool:
        """Tell whether a field holds the same values as another field of the latest version, apart from null."""

    def may_have_moved(self, removed: str, added: str) -> bool:
        """Tell whether a removed field and a new one, with the fields inside them, have a name in common."""


class EditPlan:
    """The edits that one walk is to make. It records those that the editor offered and those that it made."""

    def __init__(self, terms: RepairTerms, chosen: Set[Edit]) -> None:
        self.terms = terms
        self.offered: dict[Edit, None] = {}
        self.made: dict[Edit, None] = {}
        self._chosen = chosen

    def chosen_paths(self, kind: EditKind) -> list[str]:
        return [edit.path for edit in self._chosen if edit.kind is kind]

    def offer(self, edit: Edit, *, is_needed: bool = False) -> bool:
        """Tell whether the editor must now make the edit. One that `is_needed` is made without being chosen."""
        self.offered[edit] = None
        if is_needed or edit in self._chosen:
            self.made[edit] = None
            return True
        return False


class SchemaEditor(Protocol):
    """Edits the text of a schema, and keeps its layout and comments. Both methods may raise `RewriteError`."""

    def edit(self, schema: Schema, stored: Schema, plan: EditPlan) -> str:
        """Offer every edit that would bring the schema closer to a stored version, and make the chosen ones."""

    def declare(self, text: str, version: str, plan: EditPlan) -> str:
        """Write the schema's semantic version into it. Any other edit that this needs goes into the plan."""
