"""What the policy, the history and the producer's renames allow a repair to do."""

from collections.abc import Mapping
from datetime import date
from functools import cached_property

from compatgate_rules import catalog
from compatgate_rules.checking.advice import alias_serves_every_reader
from compatgate_rules.checking.changes import find_changes
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.consumers.inventory import consumers_of
from compatgate_rules.consumers.reads import ReadResolver
from compatgate_rules.deprecation.marks import notice_on
from compatgate_rules.deprecation.windows import latest_deprecations, suggested_end, windows
from compatgate_rules.evidence import Origin
from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.plan import Edit
from compatgate_rules.model.paths import all_fields, fields_at
from compatgate_rules.model.types import NEVER, Type
from compatgate_rules.repair.renames import Renames, is_same_field

_RETYPINGS = (
    catalog.TYPE_CHANGED,
    catalog.TYPE_WIDENED,
    catalog.DECIMAL_WIDENED,
    catalog.DECIMAL_RESCALED,
    catalog.TIME_UNIT_CHANGED,
    catalog.TIME_ZONE_CHANGED,
    catalog.LOGICAL_TYPE_CHANGED,
    catalog.MEANING_CHANGED,
    catalog.LOSSY_PROMOTION,
    catalog.BRANCH_ADDED,
)
"""The changes that are worth a second field. The values of a narrowed type fit the old field, so that is not one."""


class Terms:
    """The `RepairTerms` for editing a schema beside one stored version."""

    def __init__(self, context: CheckContext, against: CheckContext, renames: Mapping[str, str]) -> None:
        """`context` has the whole history, and that of `against` ends with the version that the editor is given."""
        self.version_property = context.settings.version_property
        self._context = context
        self._input = context.input
        self._latest = (context.root_of(context.latest) if context.latest else None) or NEVER
        self.is_against_latest = against.latest is context.latest
        self._new = context.new.root if context.new else NEVER
        self.renames = Renames(renames, self._latest, self._new)
        self._retyped = {change.path for change in find_changes(against).changes if change.rule in _RETYPINGS}
        self._windows = windows(latest_deprecations(context.input), context.settings.notice_days)

    @cached_property
    def stored_roots(self) -> list[Type]:
        return list(filter(None, map(self._context.root_of, self._input.history)))

    def remove_after(self, path: str) -> date | None:
        today = self._input.evidence.today
        if today is None:
            return None
        end = suggested_end(today, self._input.settings.notice_days)
        return max(end, self._promised_until(path) or end)

    def end_of_deprecation(self, edit: Edit) -> date | None:
        """Give the last day of the field that an edit deprecates. A field that had a date already keeps it.

        A date that has passed is not given, because the field must still be written.
        """
        keeps_its_date = edit.kind is not kinds.POSTPONE_REMOVAL and any(
            (notice := notice_on(field)) and notice.remove_after for field in fields_at(self._latest, edit.path)
        )
        end = self._promised_until(edit.path) if keeps_its_date else self.remove_after(edit.path)
        today = self._input.evidence.today
        return None if end and today and end < today else end

    def _promised_until(self, path: str) -> date | None:
        return self._windows[path].ends if path in self._windows else None

    def renamed_to(self, path: str) -> str | None:
        return self.renames.new_name_of(path)

    def alias_is_enough(self, path: str) -> bool:
        if not alias_serves_every_reader(self._input):
            return False
        resolver, old_path = ReadResolver(self._latest), self.renames.path_in_latest(path)
        known = (consumer for consumer in consumers_of(self._input) if consumer.origin is not Origin.OBSERVED)
        return not any(resolver.resolve(consumer).may_include(old_path) for consumer in known)

    def is_retyped(self, path: str) -> bool:
        return path in self._retyped or any(is_same_field(self._new, retyped, path) for retyped in self._retyped)

    def is_in_latest(self, path: str) -> bool:
        return self.is_against_latest or bool(fields_at(self._latest, path))

    def has_type_of(self, path: str, old_path: str) -> bool:
        new, old = (
            {
                (field.type.structure_hashes, field.annotations.meaning, field.type.annotations.meaning)
                for field in fields
            }
            for fields in (fields_at(self._new, path), fields_at(self._latest, old_path))
        )
        return bool(new) and new == old

    def may_have_moved(self, removed: str, added: str) -> bool:
        old_names = _names_within(self._latest, self.renames.path_in_latest(removed))
        return not old_names.isdisjoint(_names_within(self._new, added))


def _names_within(root: Type, path: str) -> set[str]:
    """Collect the names of the field at a path and of the fields inside it."""
    fields = fields_at(root, path)
    return {field.name for field in fields} | {inner.name for field in fields for _, inner in all_fields(field.type)}
