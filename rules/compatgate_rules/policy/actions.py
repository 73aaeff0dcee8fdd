"""What the policy does about each change or conflict: the strictest action over all the paths that lead to it."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from compatgate_rules.catalog import Rule
from compatgate_rules.compare.locate import LocatedDifference, matching_paths_below
from compatgate_rules.levels import Action
from compatgate_rules.policy import Settings
from compatgate_rules.text.globs import PathMatcher
from compatgate_rules.text.wording import listing


class DifferenceAction(NamedTuple):
    """A change or conflict, with the policy's action for it."""

    located: LocatedDifference
    path: str
    """The path that gets `action`. It may lie inside a removed field."""
    action: Action
    other_paths: tuple[str, ...] = ()
    """Further paths to the same difference in a shared type."""

    @property
    def rule(self) -> Rule:
        return self.located.difference.rule

    @property
    def other_paths_note(self) -> str:
        """The words that name the other paths in a message, if there are any."""
        return f" (also at {listing(self.other_paths, ', ', 3)})" if self.other_paths else ""


def decide_actions(
    differences: Iterable[LocatedDifference],
    settings: Settings,
    field_patterns: PathMatcher,
    action_key: Callable[[LocatedDifference], str | None],
) -> list[DifferenceAction]:
    """Give each difference its action, once however many paths lead to it.

    `action_key` gives the key under the policy's `actions` that a difference falls under.
    """
    by_site: dict[Hashable, list[DifferenceAction]] = {}
    for located in differences:
        decided = _decide_for_one_path(located, settings, field_patterns, action_key(located))
        by_site.setdefault(located.site, []).append(decided)
    return [_in_mode(_strictest(same_difference), settings) for same_difference in by_site.values()]


def _in_mode(decided: DifferenceAction, settings: Settings) -> DifferenceAction:
    return decided._replace(
        action=settings.action_in_mode(decided.action, decided.rule, inherited=decided.located.inherited)
    )


def _decide_for_one_path(
    located: LocatedDifference, settings: Settings, field_patterns: PathMatcher, action_key: str | None
) -> DifferenceAction:
    """Find the strictest action for the path itself, and for the paths inside a type that it removes."""
    difference = located.difference
    paths = [(located.path, located.place)]
    if difference.below and field_patterns.patterns:
        paths += matching_paths_below(difference.below, located.path, located.place, field_patterns)
    candidates = [
        DifferenceAction(located, path, settings.action(difference.rule, action_key, field_patterns.matched(place)))
        for path, place in paths
    ]
    return max(candidates, key=lambda candidate: candidate.action)


def _strictest(candidates: list[DifferenceAction]) -> DifferenceAction:
    strictest = max(candidates, key=lambda candidate: (candidate.action, not candidate.located.inherited))
    if len(strictest.located.difference.names) > 1:  # The two names of a renamed field are not two places.
        return strictest
    others = [candidate.located for candidate in candidates if candidate.located.visit is not strictest.located.visit]
    other_paths = dict.fromkeys(other.path for other in others if other.path != strictest.path)
    return strictest._replace(other_paths=tuple(other_paths))
