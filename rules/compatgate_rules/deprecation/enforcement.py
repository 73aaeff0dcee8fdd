"""Checks that a new version gives enough notice of removals, and respects the notice that was given before."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from compatgate_rules import catalog
from compatgate_rules.check_input import CheckInput
from compatgate_rules.compare.graph import identity
from compatgate_rules.compare.locate import LocatedDifference, locate_differences
from compatgate_rules.consumers.step import VersionStep
from compatgate_rules.deprecation.end_dates import end_date_violations
from compatgate_rules.deprecation.marks import notice_on
from compatgate_rules.deprecation.windows import Window, latest_deprecations, presence_of, windows
from compatgate_rules.evidence import Deprecation, Presence
from compatgate_rules.model.paths import fields_at, owners_and_fields_at
from compatgate_rules.model.promises import DeprecationNotice
from compatgate_rules.model.types import NEVER
from compatgate_rules.policy.violations import Violation
from compatgate_rules.text.globs import PathMatcher, path_prefixes

_MAX_GRACE_DAYS = 7
"""A date that was right when it was written must not stop a producer that is deployed some days later."""


class DeprecationCheck:
    """Checks one version step against the deprecation windows of the latest version."""

    def __init__(self, check_input: CheckInput, step: VersionStep) -> None:
        self._check_input = check_input
        self._settings = check_input.settings
        self._today = check_input.evidence.today
        self._step = step
        self._old = step.old or NEVER
        self._new = step.new or NEVER
        self._earlier = latest_deprecations(check_input)
        self._windows = windows(self._earlier, self._settings.notice_days)
        self._windows_by_declaration: dict[Hashable, list[Window]] = {}
        for path, window in self._windows.items():
            for declaration in self._declarations_of(path):
                self._windows_by_declaration.setdefault(declaration, []).append(window)
        self._changes = self._locate_changes()

    def violations(
        self, notices: Mapping[str, DeprecationNotice], deprecations: Sequence[Deprecation]
    ) -> Iterator[Violation]:
        """Check the step, given the new schema's notices and all deprecations that the new version would have."""
        yield from self._notice_violations(notices)
        yield from self._unannounced_removals()
        yield from self._early_removals()
        for window in windows(deprecations, self._settings.notice_days).values():
            if window.is_over(self._today):
                message = f"This {window.presence} was to be removed after {window.ends}, and is still there."
                yield Violation(catalog.DEPRECATION_OVERDUE, message, window.path)

    def approval_free_removals(self, may_be_read: Callable[[str], bool]) -> set[Hashable]:
        """Find the sites of the removals that need no approval.

        On every path to such a removal, the deprecation window is over and no consumer reads the field.
        """
        removals: set[Hashable] = set()
        needing_approval: set[Hashable] = set()
        for change in self._changes:
            for path in self._step.fields_removed(change) or self._step.aliases_removed(change):
                removals.add(change.site)
                is_due = any(window.is_over(self._today) for window in self._windows_covering(path))
                if not is_due or may_be_read(path):
                    needing_approval.add(change.site)
        return removals - needing_approval

    def _locate_changes(self) -> list[LocatedDifference]:
        if not self._windows and not self._settings.require.deprecation:
            return []
        # Each path to a shared type may lie in a different window, so the walk must tell those paths apart.
        patterns = list(self._settings.field_patterns)
        for path in self._windows:
            patterns += [path, f"{path}.*"]
        return list(locate_differences(self._step.graph, PathMatcher(patterns)))

    def _notice_violations(self, notices: Mapping[str, DeprecationNotice]) -> Iterator[Violation]:
        """Check the notices that are new or changed since the latest version."""
        earlier_dates = {
            deprecation.path: deprecation.remove_after
            for deprecation in self._earlier
            if deprecation.receipt is None and deprecation.presence is Presence.FIELD
        }
        for path, notice in notices.items():
            earlier_faults = {old.fault for old in map(notice_on, fields_at(self._old, path)) if old}
            has_same_date = path in earlier_dates and earlier_dates[path] == notice.remove_after
            if not (has_same_date and notice.fault in earlier_faults):
                yield from self._check_notice(path, notice)

    def _check_notice(self, path: str, notice: DeprecationNotice) -> Iterator[Violation]:
        if notice.fault:
            yield Violation(catalog.DEPRECATION_INVALID, notice.fault, path)
        elif not fields_at(self._old, path):  # the field is new, so no consumer can have relied on it
            return
        elif notice.remove_after:
            grace_days = min(_MAX_GRACE_DAYS, self._settings.notice_days // 4)
            yield from end_date_violations(path, notice.remove_after, self._earlier, self._check_input, grace_days)
        elif not (path in self._windows and self._windows[path].receipt):
            yield Violation(catalog.DEPRECATION_UNDATED, "The field is deprecated without an end date.", path)

    def _unannounced_removals(self) -> Iterator[Violation]:
        if not self._settings.require.deprecation:
            return
        message = "The field was removed, but the policy asks for a deprecation with an end date first."
        for change in self._changes:
            for path in self._step.fields_removed(change):
                if not any(window.is_dated or window.is_open(self._today) for window in self._windows_covering(path)):
                    yield Violation(catalog.DEPRECATION_REQUIRED, message, path, site=(change.site, path))

    def _early_removals(self) -> Iterator[Violation]:
        broken_windows = {
            path: window
            for path, window in self._windows.items()
            if window.is_open(self._today) and self._is_removed_or_renamed(path)
        }
        for change in self._changes:
            for path in self._step.fields_removed(change):
                if open_windows := [window for window in self._windows_covering(path) if window.is_open(self._today)]:
                    broken_windows[path] = open_windows[-1]
        renamed_paths = {change.path for change in self._changes if change.difference.rule is catalog.FIELD_RENAMED}
        for path, window in broken_windows.items():
            is_alias_now = fields_at(self._old, path) and presence_of(self._new, path)
            verb = "renamed" if is_alias_now or path in renamed_paths else "removed"
            which = "its deprecation window" if path == window.path else f"the deprecation window of {window.path}"
            message = f"The field was {verb}, but {which} runs until {window.ends}."
            yield Violation(catalog.REMOVED_EARLY, message, path, f"Keep it until {window.ends} has passed.")

    def _is_removed_or_renamed(self, path: str) -> bool:
        presence = presence_of(self._new, path)
        return presence is None or (presence is Presence.ALIAS and bool(fields_at(self._old, path)))

    def _windows_covering(self, path: str) -> list[Window]:
        """List the windows on a path and on the fields that contain it, ending with the most specific one.

        A field of a shared or recursive type is removed from all of its paths at once, so a window on any of them
        counts too.
        """
        prefixes = path_prefixes(path)
        on_other_paths = [
            window
            for prefix in prefixes
            for declaration in self._declarations_of(prefix)
            for window in self._windows_by_declaration.get(declaration, ())
        ]
        on_this_path = [self._windows[prefix] for prefix in prefixes if prefix in self._windows]
        return [*on_other_paths, *on_this_path]

    def _declarations_of(self, path: str) -> list[Hashable]:
        """Identify an old field or alias by its parent type and its name, which all paths to it share."""
        fields = owners_and_fields_at(self._old, path)
        aliases = owners_and_fields_at(self._old, path, by_alias=True)
        name = path.rpartition(".")[2]
        return [(identity(parent), name) for parent, _ in (*fields, *aliases)]
