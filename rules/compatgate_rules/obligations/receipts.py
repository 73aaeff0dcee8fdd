"""Deprecations of a stored version: announcing one without a new version, and what is due."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from compatgate_rules.case import Case, Translations
from compatgate_rules.describe import suggestion
from compatgate_rules.evidence import Deprecation, Origin, Presence
from compatgate_rules.jsontext import Json, show
from compatgate_rules.objection import upheld
from compatgate_rules.obligations.deprecations import Window, earliest_end, presence_of, windows
from compatgate_rules.obligations.inventory import consumers_of
from compatgate_rules.obligations.notice import on_date
from compatgate_rules.obligations.reach import Resolver
from compatgate_rules.paths import listed
from compatgate_rules.verdict import Finding


class Plan(NamedTuple):
    entries: dict[int, Deprecation]
    """By the number of each live version that has the path."""
    ends: date | None = None
    findings: Sequence[Finding] = ()
    fault: str | None = None


def plan(
    translations: Translations, case: Case, path: str, end: date | None, replaced_by: str | None, corrects: bool
) -> Plan:
    """A correction sets aside the dates that were announced before, but not the notice."""
    latest, today, days = case.history[-1], case.evidence.today, case.settings.notice_days
    assert today
    if (root := translations.root_of(latest.schema, case.settings.meanings)) is None:
        return Plan({}, fault="The latest version cannot be read, so its fields are unknown.")
    for name in filter(None, (path, replaced_by)):
        if presence_of(root, name) is None:
            hint = suggestion(name, (each for each, _ in listed(root))) or "."
            return Plan({}, fault=f"The latest version has no field or alias {show(name, 200)}{hint}")
    earlier = [each for each in latest.deprecations if each.path == path]
    if corrects:
        earlier = [each._replace(remove_after=None) for each in earlier]
    running = windows(earlier, days).get(path)
    since = running.since if running and running.since and running.presence is not Presence.WITHDRAWN else today
    end = end or max(filter(None, (earliest_end(since, days), today, running and running.ends)))
    replaced_by = replaced_by or (running.replaced_by if running else None)
    entries = {}
    for version in case.history:
        old = translations.root_of(version.schema, case.settings.meanings)
        if presence := old and presence_of(old, path):
            entries[version.number] = Deprecation(path, since, end, replaced_by, presence=presence)
    findings = upheld(on_date(path, end, earlier, days, today), case.settings).values()
    after = windows([*(each for each in earlier if each.receipt is None), entries[latest.number]], days)
    return Plan(entries, after[path].ends, [each for each in findings if each.action != "allow"])


def due(translations: Translations, case: Case) -> list[dict[str, Json]]:
    latest = case.history[-1]
    resolver = Resolver(translations.root_of(latest.schema, case.settings.meanings))
    reaches = [(each, resolver.reach(each)) for each in consumers_of(case)]
    return [
        {
            "subject": case.subject,
            **as_dict(window, case.evidence.today),
            "owner": case.settings.owner,
            "readers": [
                {
                    "id": each.id,
                    "owner": each.owner,
                    "certain": each.origin is not Origin.OBSERVED and reach.is_complete,
                }
                for each, reach in reaches
                if reach.may_read(window.path)
            ],
        }
        for window in windows(latest.deprecations, case.settings.notice_days).values()
        if window.presence is not Presence.WITHDRAWN
    ]


def as_dict(window: Window, today: date | None) -> dict[str, Json]:
    ends = window.ends if window.is_dated else None
    return {
        "path": window.path,
        "kind": str(window.presence),
        "status": "overdue" if window.is_over(today) else "running" if ends else "undated",
        "since": window.since and window.since.isoformat(),
        "ends": ends and ends.isoformat(),
        "days_left": (ends - today).days if ends and today else None,
        "replaced_by": window.replaced_by,
        "receipt": window.receipt,
    }
