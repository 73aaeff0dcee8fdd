"""Carries deprecations from each version to the next, and works out how long each field must stay."""

from calendar import monthrange
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from compatgate_rules.check_input import CheckInput
from compatgate_rules.evidence import Deprecation, Presence
from compatgate_rules.model.paths import fields_at
from compatgate_rules.model.promises import DeprecationNotice
from compatgate_rules.model.types import Type

_DAYS_TO_DEPLOY = 14


class Window(NamedTuple):
    """The period for which a deprecated path must stay, from all announcements in schemas and receipts."""

    path: str
    since: date | None
    ends: date | None
    """The last day on which the path must still exist."""
    is_dated: bool
    """Whether a standing announcement gives an end. A withdrawn one bars an early removal, but permits no removal."""
    presence: Presence
    replaced_by: str | None
    receipt: int | None

    def is_open(self, today: date | None) -> bool:
        """Tell whether it is too early to remove the path."""
        return self.ends is not None and (today is None or today <= self.ends)

    def is_over(self, today: date | None) -> bool:
        """Tell whether the path is due to be removed. A window without a date is neither open nor over."""
        return self.is_dated and not self.is_open(today)

    def is_in_force(self, today: date | None) -> bool:
        """Tell whether the path is deprecated, or must still stay although its deprecation was withdrawn."""
        return self.presence is not Presence.WITHDRAWN or self.is_open(today)


def latest_deprecations(check_input: CheckInput) -> tuple[Deprecation, ...]:
    return check_input.history[-1].deprecations if check_input.history else ()


def presence_of(root: Type, path: str) -> Presence | None:
    """Tell whether a path names a field or an alias. Return None if it names neither."""
    if fields_at(root, path):
        return Presence.FIELD
    return Presence.ALIAS if fields_at(root, path, by_alias=True) else None


def carry_forward(
    earlier: Sequence[Deprecation],
    root: Type,
    notices: Mapping[str, DeprecationNotice],
    today: date | None,
    notice_days: int,
) -> tuple[Deprecation, ...]:
    """Work out a new version's deprecations from its own notices and the deprecations of the version before."""
    started = {
        deprecation.path: deprecation.since
        for deprecation in earlier
        if deprecation.receipt is None and deprecation.presence is not Presence.WITHDRAWN
    }
    carried = [
        Deprecation(path, started.get(path, today), notice.remove_after, notice.replaced_by)
        for path, notice in notices.items()
    ]
    dated_paths = {path for path, notice in notices.items() if notice.remove_after}
    for deprecation in earlier:
        presence = presence_of(root, deprecation.path)
        is_restated = deprecation.receipt is None and deprecation.path in dated_paths
        if presence is None or is_restated:
            continue
        # A receipt needs no mark in the schema, and an alias has no place for one.
        needs_no_mark = bool(deprecation.receipt) or presence is Presence.ALIAS
        if needs_no_mark and deprecation.presence is not Presence.WITHDRAWN:
            carried.append(deprecation._replace(presence=presence))
        elif deprecation.remove_after and (today is None or today <= _last_day(deprecation, notice_days)):
            # The date still holds, or a producer could skip the window by deleting the mark first.
            carried.append(deprecation._replace(presence=Presence.WITHDRAWN))
    return tuple(carried)


def windows(deprecations: Iterable[Deprecation], notice_days: int) -> dict[str, Window]:
    """Merge the deprecations of each path into one window, in the order of the paths."""
    by_path: dict[str, list[Deprecation]] = {}
    for deprecation in deprecations:
        by_path.setdefault(deprecation.path, []).append(deprecation)
    return {path: _merge(by_path[path], notice_days) for path in sorted(by_path)}


def earliest_end(since: date, notice_days: int) -> date:
    """Compute the first end date that gives the notice which the policy asks for."""
    return since + timedelta(days=notice_days)


def suggested_end(today: date, notice_days: int) -> date:
    """Choose an end date to propose. Notice runs from the registration, so this leaves time to merge and deploy."""
    earliest = earliest_end(today, notice_days + _DAYS_TO_DEPLOY)
    return earliest.replace(day=monthrange(earliest.year, earliest.month)[1])


def _last_day(deprecation: Deprecation, notice_days: int) -> date:
    """Take the announced date, or the end of the notice period if that is later."""
    announced = deprecation.remove_after or date.min
    if deprecation.since is None:
        return announced
    return max(announced, earliest_end(deprecation.since, notice_days))


def _merge(deprecations: Sequence[Deprecation], notice_days: int) -> Window:
    standing = [entry for entry in deprecations if entry.presence is not Presence.WITHDRAWN]
    withdrawn = [entry for entry in deprecations if entry.presence is Presence.WITHDRAWN]
    starts = [entry.since for entry in standing]
    since = None if None in starts else min(filter(None, starts), default=None)
    # The notice period of every standing announcement runs from the first of them.
    backdated = [entry._replace(since=since) for entry in standing]
    last_days = [_last_day(entry, notice_days) for entry in (*backdated, *withdrawn) if entry.remove_after]
    return Window(
        path=deprecations[0].path,
        since=since,
        ends=max(last_days, default=None),
        is_dated=any(entry.remove_after for entry in standing),
        presence=standing[0].presence if standing else Presence.WITHDRAWN,
        replaced_by=next((entry.replaced_by for entry in standing if entry.replaced_by), None),
        receipt=next((entry.receipt for entry in standing if entry.receipt), None),
    )
