"""Every obligation at once."""

from collections.abc import Hashable, Sequence, Set
from typing import NamedTuple

from compatgate_rules.actions import Ruling
from compatgate_rules.case import Case
from compatgate_rules.evidence import Deprecation
from compatgate_rules.levels import Action
from compatgate_rules.objection import Objection
from compatgate_rules.obligations import requirements
from compatgate_rules.obligations.deprecations import carry, notices
from compatgate_rules.obligations.impact import Impacts
from compatgate_rules.obligations.notice import Notices
from compatgate_rules.obligations.step import Impact, Step


class Review(NamedTuple):
    objections: Sequence[Objection] = ()
    impacts: Sequence[Impact] = ()
    deprecations: tuple[Deprecation, ...] = ()
    """Those that would stand with the new version."""
    earned: Set[Hashable] = frozenset()

    def eased(self, change: Ruling) -> Ruling:
        """A removal that has waited out its window, and that nobody reads, needs no approval."""
        is_free = change.action is Action.APPROVE and change.sighting.site in self.earned
        return change._replace(action=Action.ALLOW) if is_free else change


def review(case: Case, step: Step, *, is_stored: bool) -> Review:
    impacts, evidence = Impacts(case, step), case.evidence
    objections = list(impacts.objections())
    deprecations = case.history[-1].deprecations if case.history else ()
    stated = notices(case.schema, step.new) if step.new else {}
    if step.new:
        objections += requirements.objections(case.settings, step.old, step.new)
        day = evidence.first_sight if is_stored else evidence.today
        deprecations = carry(deprecations, step.new, stated, day, case.settings.notice_days)
    if is_stored and evidence.today is None:  # nothing says on which day it was stored
        return Review(objections, impacts.each, deprecations)
    notice = Notices(case, step)
    objections += notice.objections(stated, deprecations)
    return Review(objections, impacts.each, deprecations, notice.earned(impacts.is_read))
