"""Gives the differences in a graph of type pairs their field paths.

A shared type can be reached by up to 2^n paths. Only those that the policy's patterns could treat differently are
followed, and a few more for messages to name.
"""

from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from compatgate_rules.compare.graph import MOST_STEPS, Difference, PairLink, TypePair, ValueStep
from compatgate_rules.errors import LimitError
from compatgate_rules.model.paths import children, join
from compatgate_rules.model.types import Type
from compatgate_rules.text.globs import MatchState, PathMatcher

_PATHS_SHOWN = 4

_PriorPair: TypeAlias = tuple[TypePair, bool]
"""A pair of the earlier comparison, and whether it is excused on the path that reached it."""


class PairVisit(NamedTuple):
    """One arrival at a pair, by one path."""

    pair: TypePair
    path: tuple[str, ...]
    place: MatchState
    site: Hashable
    """The field that has this pair of types. `int` to `long` is one pair, but it is a finding at each such field."""
    priors: frozenset[_PriorPair]
    """The pairs of the earlier comparison that lie at the same path."""
    excused: bool
    via: "tuple[PairVisit, PairLink] | None" = None
    when: str = ""

    def route(self) -> list[PairLink]:
        """List the links that lead here from the root."""
        links, visit = [], self
        while visit.via:
            visit, link = visit.via
            links.append(link)
        return links[::-1]


class LocatedDifference(NamedTuple):
    """A difference, at one of the paths that lead to it."""

    difference: Difference
    path: str
    place: MatchState
    inherited: bool
    """Whether the earlier comparison has the same difference at the same path."""
    visit: PairVisit

    @property
    def site(self) -> Hashable:
        """A key that is equal for every path to one difference in one shared type."""
        return self.difference, self.visit.site

    @property
    def root(self) -> str | None:
        """The top-level type at which the path starts, in a format whose schemas may have several."""
        return next((link.root for link in self.visit.route() if link.root), None)

    def value_steps(self) -> list[ValueStep]:
        """List the steps that lead from the writer's whole record down to the difference."""
        return [link.value_step for link in self.visit.route() if link.value_step]


def locate_differences(
    root: TypePair, matcher: PathMatcher, prior: TypePair | None = None
) -> Iterator[LocatedDifference]:
    """Yield every difference with its path, the shallowest first.

    `prior` is an earlier comparison. The differences that it has too are marked as inherited.
    """
    priors = _with_unnamed_descendants([(prior, prior.excused)] if prior else [])
    queue = deque([PairVisit(root, (), matcher.root, None, priors, root.excused)])
    paths_followed: dict[Hashable, list[tuple[str, ...]]] = {}
    conditional_copies: dict[tuple[Difference, str], Difference] = {}
    while queue:
        visit = queue.popleft()
        if visit.pair.differences:
            yield from _differences_at(visit, matcher, conditional_copies)
        for step in _next_visits(visit, matcher):
            followed = paths_followed.setdefault((step.pair, step.site, step.place, step.priors, step.excused), [])
            if len(paths_followed) > MOST_STEPS:
                raise LimitError(f"matching its paths takes more than {MOST_STEPS} steps")
            if len(followed) < _PATHS_SHOWN and not _is_recursion(step.path, followed):
                followed.append(step.path)
                queue.append(step)


def matching_paths_below(
    parent: Type, path: str, place: MatchState, matcher: PathMatcher
) -> Iterator[tuple[str, MatchState]]:
    """Yield the paths inside a removed or replaced type that some pattern matches."""
    queue = deque([(parent, path, place)])
    visited = {(parent, place)}
    while queue:
        parent, path, place = queue.popleft()
        if not place.is_live:
            continue
        for name, child in children(parent):
            child_place = place if name is None else matcher.step(place, name)
            if (child, child_place) in visited:
                continue
            visited.add((child, child_place))
            child_path = path if name is None else join(path, name)
            queue.append((child, child_path, child_place))
            if name is not None and matcher.matched(child_place):
                yield child_path, child_place


def _differences_at(
    visit: PairVisit, matcher: PathMatcher, conditional_copies: dict[tuple[Difference, str], Difference]
) -> Iterator[LocatedDifference]:
    """Yield the pair's own differences. Each is reworded once for a condition, so that its site stays the same."""
    prior_keys = {
        (difference.rule, difference.names, difference.identity)
        for pair, is_excused in visit.priors
        for difference in pair.differences
        if not (is_excused and difference.provable)
    }
    for difference in visit.pair.differences:
        if visit.excused and difference.provable:
            continue
        inherited = (difference.rule, difference.names, difference.identity) in prior_keys
        if visit.when:
            difference = conditional_copies.setdefault((difference, visit.when), _only_when(difference, visit.when))
        if not difference.names:
            yield LocatedDifference(difference, ".".join(visit.path), visit.place, inherited, visit)
        for name in difference.names:
            place = matcher.step(visit.place, name)
            yield LocatedDifference(difference, ".".join((*visit.path, name)), place, inherited, visit)


def _next_visits(visit: PairVisit, matcher: PathMatcher) -> Iterator[PairVisit]:
    priors_by_name = _children_by_name(visit.priors) if visit.priors else {}
    for link in visit.pair.links:
        path, place, site, priors = visit.path, visit.place, visit.site, visit.priors
        if link.name is not None:
            path = (*path, link.name)
            place = matcher.step(place, link.name)
            site = (visit.pair, link.name)
            priors = _with_unnamed_descendants(priors_by_name.get(link.name, [])) if priors else priors
        if link.target.is_object:
            site = None
        target, excused = _follow(link, visit.excused)
        yield PairVisit(target, path, place, site, priors, excused, (visit, link), link.when or visit.when)


def _is_recursion(path: tuple[str, ...], followed: list[tuple[str, ...]]) -> bool:
    """Tell whether the path continues one that has reached the same pair already."""
    return any(path[: len(earlier)] == earlier for earlier in followed)


def _only_when(difference: Difference, condition: str) -> Difference:
    if difference.expected:
        return replace(difference, expected=f"{difference.expected} when {condition}")
    return replace(difference, text=f"{difference.text}, in the case where {condition}")


def _follow(link: PairLink, is_excused: bool) -> tuple[TypePair, bool]:
    return link.target, is_excused or link.excused or link.target.excused


def _children_by_name(pairs: frozenset[_PriorPair]) -> dict[str | None, list[_PriorPair]]:
    by_name: dict[str | None, list[_PriorPair]] = {}
    for pair, is_excused in pairs:
        for link in pair.links:
            by_name.setdefault(link.name, []).append(_follow(link, is_excused))
    return by_name


def _with_unnamed_descendants(pairs: list[_PriorPair]) -> frozenset[_PriorPair]:
    """Add the pairs that lie at the same path: those of array items, map values and union branches."""
    reached, queue = set(pairs), list(pairs)
    for pair, is_excused in queue:
        for link in pair.links:
            if link.name is None and (child := _follow(link, is_excused)) not in reached:
                reached.add(child)
                queue.append(child)
    return frozenset(reached)
