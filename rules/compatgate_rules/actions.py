"""What the policy does about each note: the strictest action over every path to it, shown once."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from compatgate_rules.compare.graph import Sighting, places_below
from compatgate_rules.describe import listing
from compatgate_rules.globs import PathMatcher
from compatgate_rules.levels import Action
from compatgate_rules.policy import Settings


class Ruling(NamedTuple):
    sighting: Sighting
    path: str
    """A path that gets `action`. It may lie below a removed field."""
    action: Action
    elsewhere: tuple[str, ...]

    @property
    def also(self) -> str:
        return f" (also at {listing(self.elsewhere, ', ', 3)})" if self.elsewhere else ""


def rule_on(
    sightings: Iterable[Sighting], settings: Settings, matcher: PathMatcher, kind_of: Callable[[Sighting], str | None]
) -> list[Ruling]:
    """`kind_of` gives the key under `actions` that a sighting falls under."""
    sites: dict[Hashable, list[tuple[Action, str, Sighting]]] = {}
    for sighting in sightings:
        note, kind = sighting.note, kind_of(sighting)
        places = [(sighting.path, sighting.place)]
        if note.below and matcher.patterns:
            places += places_below(note.below, sighting.path, sighting.place, matcher)
        actions = [(settings.action(note.rule, kind, matcher.matched(place)), path) for path, place in places]
        action, path = max(actions, key=lambda each: each[0])
        sites.setdefault(sighting.site, []).append((action, path, sighting))
    rulings = []
    for found in sites.values():
        action, path, sighting = max(found, key=lambda each: (each[0], not each[2].inherited))
        # A renamed field's two names are one place.
        others = (each.path for _, _, each in found if each.visit is not sighting.visit and len(each.note.names) < 2)
        rulings.append(Ruling(sighting, path, action, tuple(dict.fromkeys(other for other in others if other != path))))
    return rulings
