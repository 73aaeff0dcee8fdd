"""The step to a new version, what its changes take away, and what it means for one consumer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.case import Stored
from compatgate_rules.compare.graph import Note, Pair, Sighting
from compatgate_rules.evidence import Consumer
from compatgate_rules.model import NEVER, Type
from compatgate_rules.objection import Objection
from compatgate_rules.obligations.coverage import Cover
from compatgate_rules.obligations.reach import Reads
from compatgate_rules.paths import fields_at, join, objects_of
from compatgate_rules.versions import SemVer

_REMOVALS = (
    catalog.OPTIONAL_FIELD_REMOVED,
    catalog.REQUIRED_FIELD_REMOVED,
    catalog.RENAME_SUSPECTED,
    catalog.FIELD_RENAMED,
)


def disturbs(note: Note) -> bool:
    """An object that becomes "any value" is only looser, but its fields are no longer promised."""
    return note.rule.disturbs_readers or any(each.fields for each in objects_of(note.below or NEVER))


class Step(NamedTuple):
    old: Type | None
    """None if there is none, or it cannot be read."""
    new: Type | None
    graph: Pair
    version: SemVer | None
    is_risky: bool
    """Major, or harmful to readers although it has a smaller bump."""
    root_of: Callable[[Stored], Type | None]

    def fields_removed(self, sighting: Sighting) -> list[str]:
        note, old, new = sighting.note, self.old or NEVER, self.new or NEVER
        if note.rule in _REMOVALS:
            is_old_name = sighting.path == ".".join((*sighting.visit.path, note.names[0]))
            return [sighting.path] if is_old_name and fields_at(old, sighting.path) else []
        replaced = old if note.rule is catalog.SCHEMA_TYPE_CHANGED else note.below or NEVER
        inner = (join(sighting.path, field.name) for each in objects_of(replaced) for field in each.fields)
        return [path for path in inner if not fields_at(new, path)]

    def aliases_removed(self, sighting: Sighting) -> list[str]:
        if sighting.note.rule is not catalog.ALIAS_REMOVED or not sighting.note.names:
            return []
        aliases = (alias for field in fields_at(self.old or NEVER, sighting.path) for alias in field.aliases)
        paths, new = (".".join((*sighting.visit.path, alias)) for alias in aliases), self.new or NEVER
        return [path for path in paths if not fields_at(new, path) and not fields_at(new, path, by_alias=True)]


class Impact(NamedTuple):
    consumer: Consumer
    reach: Reads
    harms: Sequence[Sighting]
    """The changes to what it reads."""
    objections: Sequence[Objection]
    """Everything else."""
    is_affected: bool = False
    """It stays so when a view or a certification clears it."""
    cover: Cover | None = None
    passed: bool | None = None
