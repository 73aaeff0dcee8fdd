"""The result of walking two types together: a graph of pairs, each visited once however many paths lead to it."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from compatgate_rules.catalog import Rule
from compatgate_rules.errors import LimitError
from compatgate_rules.globs import PathMatcher, Place
from compatgate_rules.model import Alternative, Array, Object, Type
from compatgate_rules.paths import children, join

_MOST_PAIRS = 500_000
_PATHS_SHOWN = 4


@dataclass(frozen=True, slots=True, eq=False)
class Note:
    """One change or conflict, at its pair or at the named field of it."""

    rule: Rule
    text: str
    """A change in full. For a conflict, what the writer writes."""
    expected: str = ""
    """For a conflict, what the reader expects."""
    names: tuple[str, ...] = ()
    """A renamed field has two, and policy holds for both."""
    below: Type | None = None
    """A type whose every path goes with this one."""
    identity: bytes = b""
    """The digests of the two subtrees in conflict."""
    provable: bool = False
    """JSON Schema validation alone is at stake, so a proof of inclusion further up overrules it."""
    writer: Alternative | None = None
    """None where the writer writes null."""
    reader: Alternative | Type | None = None


class Hop(NamedTuple):
    """A step down into a value of the writer."""

    owner: Object | Array
    key: str | int | None = None
    """A name or an index. None is any undeclared name, that matches `pattern` if there is one."""
    pattern: str | None = None


class Link(NamedTuple):
    target: "Pair"
    name: str | None = None
    """Items, map values and union branches add nothing to a path."""
    hop: Hop | None = None
    excused: bool = False
    when: str = ""
    """The condition, in words, under which all that lies below applies."""


@dataclass(slots=True, eq=False)
class Pair:
    is_object: bool = False
    notes: list[Note] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    excused: bool = False
    """The values fit after all, so the provable notes from here down do not count."""


class Walk:
    """A work list of pairs. No recursion, so neither cycles nor long chains of named types matter."""

    def __init__(self) -> None:
        self._pairs: dict[Hashable, Pair] = {}
        self._queue: deque[tuple[Pair, Callable[[Pair], None]]] = deque()

    def pair(self, key: Hashable, fill: Callable[[Pair], None], *, is_object: bool = False) -> Pair:
        if key not in self._pairs:
            if len(self._pairs) >= _MOST_PAIRS:
                raise LimitError(f"comparing it takes more than {_MOST_PAIRS} steps")
            self._pairs[key] = Pair(is_object)
            self._queue.append((self._pairs[key], fill))
        return self._pairs[key]

    def drain(self) -> list[Pair]:
        filled = []
        while self._queue:
            pair, fill = self._queue.popleft()
            fill(pair)
            filled.append(pair)
        return filled


def identity(alternative: Alternative) -> Hashable:
    """Connect writes one titled JSON object out under `before` and again under `after`. That is one type."""
    return alternative.whole if alternative.about.title else alternative


class Visit(NamedTuple):
    pair: Pair
    path: tuple[str, ...]
    place: Place
    site: Hashable
    """The field that this pair describes: `int` to `long` is one pair, but a finding at each field."""
    priors: frozenset[tuple[Pair, bool]]
    excused: bool
    via: "tuple[Visit, Link] | None"
    when: str = ""

    def route(self) -> list[Link]:
        links, visit = [], self
        while visit.via:
            visit, link = visit.via
            links.append(link)
        return links[::-1]


class Sighting(NamedTuple):
    note: Note
    path: str
    place: Place
    inherited: bool
    visit: Visit

    @property
    def site(self) -> Hashable:
        """Equal for every path to one note on one shared type."""
        return self.note, self.visit.site


def sight(root: Pair, matcher: PathMatcher, prior: Pair | None = None) -> Iterator[Sighting]:
    """Every note, nearest first, by each path that policy could treat differently and a few more for display.

    A note is inherited if `prior` holds the same one at the same path.
    """
    priors = _with_unnamed([(prior, prior.excused)] if prior else [])
    queue = deque([Visit(root, (), matcher.root, None, priors, root.excused, None)])
    paths: dict[Hashable, list[tuple[str, ...]]] = {}
    conditional: dict[tuple[Note, str], Note] = {}
    while queue:
        visit = queue.popleft()
        pair = visit.pair
        known = {
            (note.rule, note.names, note.identity)
            for each, excused in visit.priors
            for note in each.notes
            if not (excused and note.provable)
        }
        for note in pair.notes:
            if visit.excused and note.provable:
                continue
            inherited = (note.rule, note.names, note.identity) in known
            if visit.when:
                note = conditional.setdefault((note, visit.when), _only_when(note, visit.when))
            if not note.names:
                yield Sighting(note, ".".join(visit.path), visit.place, inherited, visit)
            for name in note.names:
                yield Sighting(note, ".".join((*visit.path, name)), matcher.step(visit.place, name), inherited, visit)
        below = _by_name(visit.priors)
        for link in pair.links:
            path, place, site, priors = visit.path, visit.place, visit.site, visit.priors
            if link.name is not None:
                path, place, site = (*path, link.name), matcher.step(place, link.name), (pair, link.name)
                priors = _with_unnamed(below.get(link.name, []))
            site = None if link.target.is_object else site
            excused = visit.excused or link.excused or link.target.excused
            earlier = paths.setdefault((link.target, site, place, priors, excused), [])
            if len(paths) > _MOST_PAIRS:
                raise LimitError(f"matching its paths takes more than {_MOST_PAIRS} steps")
            if len(earlier) < _PATHS_SHOWN and not any(path[: len(each)] == each for each in earlier):
                earlier.append(path)
                queue.append(
                    Visit(link.target, path, place, site, priors, excused, (visit, link), link.when or visit.when)
                )


def places_below(kind: Type, path: str, place: Place, matcher: PathMatcher) -> Iterator[tuple[str, Place]]:
    """The paths under a removed or replaced type that some pattern matches."""
    queue = deque([(kind, path, place)])
    seen = {(kind, place)}
    while queue:
        kind, path, place = queue.popleft()
        for name, child in children(kind) if place.is_live else ():
            there = place if name is None else matcher.step(place, name)
            if (child, there) not in seen:
                seen.add((child, there))
                queue.append((child, path if name is None else join(path, name), there))
                if name is not None and matcher.matched(there):
                    yield queue[-1][1], there


def _only_when(note: Note, when: str) -> Note:
    if note.expected:
        return replace(note, expected=f"{note.expected} when {when}")
    return replace(note, text=f"{note.text} when {when}")


def _follow(link: Link, excused: bool) -> tuple[Pair, bool]:
    return link.target, excused or link.excused or link.target.excused


def _by_name(pairs: frozenset[tuple[Pair, bool]]) -> dict[str | None, list[tuple[Pair, bool]]]:
    found: dict[str | None, list[tuple[Pair, bool]]] = {}
    for pair, excused in pairs:
        for link in pair.links:
            found.setdefault(link.name, []).append(_follow(link, excused))
    return found


def _with_unnamed(pairs: list[tuple[Pair, bool]]) -> frozenset[tuple[Pair, bool]]:
    found, queue = set(pairs), list(pairs)
    for pair, excused in queue:
        for link in pair.links:
            if link.name is None and (reached := _follow(link, excused)) not in found:
                found.add(reached)
                queue.append(reached)
    return frozenset(found)
