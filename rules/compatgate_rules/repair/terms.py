"""What the policy, the history and the producer's renames allow a repair to do."""

from collections.abc import Iterator, Mapping
from datetime import date

from compatgate_rules import catalog
from compatgate_rules.checking.advice import SuspectedRename
from compatgate_rules.checking.changes import find_changes
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.consumers.inventory import consumers_of
from compatgate_rules.consumers.reads import ReadResolver
from compatgate_rules.deprecation.marks import notice_on
from compatgate_rules.deprecation.windows import latest_deprecations, suggested_end, windows
from compatgate_rules.evidence import Origin
from compatgate_rules.formats import FORMATS
from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.plan import Edit
from compatgate_rules.levels import Reach
from compatgate_rules.model.paths import fields_at, owners_and_fields_at
from compatgate_rules.model.types import NEVER, Type
from compatgate_rules.text.wording import show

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
        self._input = context.input
        self._latest = (context.root_of(context.latest) if context.latest else None) or NEVER
        self._is_against_latest = against.latest is context.latest
        self._new = context.new.root if context.new else NEVER
        self._renames = {old: new.removeprefix(_parent_prefix(old)) for old, new in renames.items()}
        self._retyped = {change.path for change in find_changes(against).changes if change.rule in _RETYPINGS}
        self._windows = windows(latest_deprecations(context.input), context.settings.notice_days)

    def remove_after(self, path: str) -> date | None:
        today = self._input.evidence.today
        if today is None:
            return None
        end = suggested_end(today, self._input.settings.notice_days)
        return max(end, self._promised_until(path) or end)

    def end_of_deprecation(self, edit: Edit) -> date | None:
        """Give the last day of the field that an edit deprecates. A field that had a date already keeps it."""
        keeps_its_date = edit.kind is not kinds.POSTPONE_REMOVAL and any(
            (notice := notice_on(field)) and notice.remove_after for field in fields_at(self._latest, edit.path)
        )
        return self._promised_until(edit.path) if keeps_its_date else self.remove_after(edit.path)

    def _promised_until(self, path: str) -> date | None:
        return self._windows[path].ends if path in self._windows else None

    def renamed_to(self, path: str) -> str | None:
        return next((new for old, new in self._renames.items() if _is_same_field(self._latest, old, path)), None)

    def settles(self, rename: SuspectedRename) -> bool:
        """Tell whether the producer has said what became of the old field, or where the new one comes from."""
        new_paths = (_parent_prefix(old) + new for old, new in self._renames.items())
        is_explained = any(_is_same_field(self._new, path, rename.new_path) for path in new_paths)
        return is_explained or self.renamed_to(rename.old_path) is not None

    def alias_is_enough(self, path: str) -> bool:
        checks_older_readers = self._input.effective_level.forward is not Reach.NOTHING
        if checks_older_readers or not FORMATS[self._input.schema.type].aliases_carry_values:
            return False
        resolver = ReadResolver(self._latest)
        known = (consumer for consumer in consumers_of(self._input) if consumer.origin is not Origin.OBSERVED)
        return not any(resolver.resolve(consumer).may_include(path) for consumer in known)

    def is_retyped(self, path: str) -> bool:
        return any(_is_same_field(self._new, retyped, path) for retyped in self._retyped)

    def is_in_latest(self, path: str) -> bool:
        return self._is_against_latest or bool(fields_at(self._latest, path))

    def rename_faults(self) -> Iterator[str]:
        """Say what is wrong with each rename that fits the schema by half. One that does not fit is another file's."""
        sources: dict[str, str] = {}
        for old, new_name in self._renames.items():
            new = _parent_prefix(old) + new_name
            was_there, is_there = bool(fields_at(self._latest, old)), bool(fields_at(self._new, new))
            if not new_name or self._parent_is_renamed(old):
                continue
            if was_there and sources.setdefault(new, old) != old:
                yield f"Both {show(sources[new])} and {show(old)} cannot have been renamed to {show(new)}."
            elif was_there and not is_there and not fields_at(self._new, old):
                yield f"The schema has no field {show(new)} that {show(old)} could have been renamed to."
            elif is_there and not fields_at(self._latest, new) and not was_there:
                yield f"The latest version has no field {show(old)} that could have been renamed to {show(new)}."

    def _parent_is_renamed(self, path: str) -> bool:
        parent = path.rpartition(".")[0]
        return bool(parent) and not (fields_at(self._latest, parent) and fields_at(self._new, parent))


def _parent_prefix(path: str) -> str:
    return path[: path.rfind(".") + 1]


def _is_same_field(root: Type, first: str, second: str) -> bool:
    """Tell whether two paths lead to one field, as they do through a shared type."""
    if first.rpartition(".")[2] != second.rpartition(".")[2]:
        return False
    return first == second or not set(owners_and_fields_at(root, first)).isdisjoint(owners_and_fields_at(root, second))
