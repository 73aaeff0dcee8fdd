"""Whether a view serves a consumer from a new version."""

from collections.abc import Callable
from typing import NamedTuple

from compatgate_rules.case import Case, Stored
from compatgate_rules.describe import listing
from compatgate_rules.evidence import Consumer, Origin
from compatgate_rules.jsontext import show
from compatgate_rules.model import Type
from compatgate_rules.obligations.reach import Reach, Resolver
from compatgate_rules.policy.file import ViewSection
from compatgate_rules.policy.values import suggestion
from compatgate_rules.tables.projection import Projection, project
from compatgate_rules.tables.view import mappings_for
from compatgate_rules.versions import Pin, SemVer


class Cover(NamedTuple):
    view: ViewSection | None
    gap: str | None = None
    """Why it does not serve the consumer."""
    base: Stored | None = None
    """The version whose fields the consumer reads."""
    projection: Projection | None = None


def admitted(pin: Pin | None, versions: list[Stored]) -> list[Stored]:
    return [each for each in versions if each.semver and (pin is None or pin.admits(SemVer.parse(each.semver)))]


class Coverage:
    def __init__(self, case: Case, new: Type | None, root_of: Callable[[Stored], Type | None]) -> None:
        self._case = case
        self._new = new
        self._root_of = root_of
        self._plans: dict[tuple[str, int], tuple[Projection, Resolver] | None] = {}

    def of(self, consumer: Consumer) -> Cover | None:
        if consumer.via is None:
            return None
        views, today = self._case.settings.views, self._case.evidence.today
        if (view := self._case.settings.view(consumer.via)) is None:
            return Cover(None, f"the policy has no such view{suggestion(consumer.via, views).rstrip('?')}")
        if today is None or today > view.until:
            return Cover(view, f"it ended on {view.until}" if today else "nothing says that it has not ended")
        served = admitted(Pin.of(view.versions), list(self._case.history))
        if not (bases := admitted(consumer.pin, served)):
            pin = f" within its pin {consumer.pin.text}" if consumer.pin else ""
            return Cover(view, f"its range {view.versions} holds no live version{pin}")
        whole, own = self._plan(view, served, served[-1]), self._plan(view, served, bases[-1])
        if whole is None or own is None:
            return Cover(view, "one of the versions cannot be read")
        reach = own[1].reach(consumer)
        # With any column of its newest version blocked, the view cannot be made at all.
        blocked = dict(whole[0].blocked) or {path: why for path, why in own[0].blocked.items() if reach.may_read(path)}
        return Cover(view, _gap(blocked, consumer, reach, bases[-1]), bases[-1], own[0])

    def _plan(self, view: ViewSection, served: list[Stored], base: Stored) -> tuple[Projection, Resolver] | None:
        if (view.name, base.number) not in self._plans:
            old, plan = self._root_of(base), None
            if old and self._new:
                roots = [root for each in (served if view.mappings else ()) if (root := self._root_of(each))]
                plan = project(old, self._new, mappings_for(old, roots, view.mappings)), Resolver(old)
            self._plans[view.name, base.number] = plan
        return self._plans[view.name, base.number]


def _gap(blocked: dict[str, str], consumer: Consumer, reach: Reach, base: Stored) -> str | None:
    if blocked:
        return listing((f"{path or 'the schema'}: {why}" for path, why in blocked.items()), "; ", 2)
    # A table has columns of its own, but a read that a person wrote must be a field.
    if reach.strays and consumer.origin is Origin.DECLARED:
        return f"version {base.semver} has no {listing(map(show, reach.strays), ', ')}"
    return None
