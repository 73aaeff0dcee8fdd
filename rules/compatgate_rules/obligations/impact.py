"""What a new version does to each of a subject's consumers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.case import Case
from compatgate_rules.compare.graph import Pair, Sighting, sight
from compatgate_rules.describe import listing
from compatgate_rules.evidence import Consumer, Origin
from compatgate_rules.globs import PathMatcher
from compatgate_rules.jsontext import show
from compatgate_rules.levels import Bump
from compatgate_rules.model import Type
from compatgate_rules.objection import Objection
from compatgate_rules.obligations.inventory import SILENCE, Reach, Resolver, merged
from compatgate_rules.paths import fields_at
from compatgate_rules.versions import Pin, SemVer, bumped


class Impact(NamedTuple):
    consumer: Consumer
    reach: Reach
    objections: tuple[Objection, ...]


class Step(NamedTuple):
    """From the latest version to the proposed one."""

    old: Type | None
    new: Type | None
    graph: Pair
    version: SemVer | None
    is_risky: bool
    """Major, or harmful to readers although the policy gives it a smaller bump."""


class Impacts:
    def __init__(self, case: Case, step: Step) -> None:
        self._case = case
        self._step = step
        consumers = merged([*case.settings.consumers, *case.evidence.consumers])
        resolver = Resolver(step.old if step.is_risky else None)
        reaches = [resolver.reach(each) for each in consumers]
        self.each = [
            Impact(consumer, reach, tuple(self._on(consumer, reach, harms)))
            for consumer, reach, harms in zip(consumers, reaches, self._harms(reaches), strict=True)
        ]
        self._named = [each for each in self.each if each.consumer.origin is not Origin.OBSERVED]

    def objections(self) -> Iterator[Objection]:
        for impact in self._named:
            yield from impact.objections
        if not self._step.is_risky:
            return
        # Pods and groups come and go in numbers, so they share a finding.
        if observed := [each.consumer.id for each in self.each if each.consumer.origin is Origin.OBSERVED]:
            words = f"This is a major change, and nothing says what {listing(observed, ', ')} read. {SILENCE}"
            yield Objection(catalog.CONSUMER_OBSERVED, words)
        if not self._named:
            yield Objection(
                catalog.CONSUMERS_UNKNOWN, "This is a major change, and no consumer is declared or imported."
            )
        yield from source_gaps(self._case)

    def is_read(self, path: str) -> bool:
        """Whether somebody may still read it. Missing evidence cannot show that nobody does."""
        return any(each.reach.touches(path) for each in self._named) or any(source_gaps(self._case))

    def _harms(self, reaches: Sequence[Reach]) -> list[list[Sighting]]:
        readers: dict[str, set[int]] = {}
        for index, reach in enumerate(reaches if self._step.is_risky else ()):
            for pattern in (pattern for path in reach.paths for pattern in _touching(path)):
                readers.setdefault(pattern, set()).add(index)
        found: list[list[Sighting]] = [[] for _ in reaches]
        groups = list(readers.values())
        matcher = PathMatcher([*readers, *self._case.settings.field_patterns])
        for sighting in sight(self._step.graph, matcher) if readers else ():
            matched = matcher.matched(sighting.place) if sighting.note.rule.disturbs_readers else ()
            for index in {index for each in matched if each < len(groups) for index in groups[each]}:
                found[index].append(sighting)
        return found

    def _on(self, consumer: Consumer, reach: Reach, harms: Sequence[Sighting]) -> Iterator[Objection]:
        step, pin = self._step, consumer.pin
        yield from self._on_pin(consumer)
        for each in harms:
            words = f"{each.note.text} ({each.note.rule.id}), and {consumer.name} reads it."
            site = (consumer.id, each.site)
            yield Objection(catalog.CONSUMER_FIELD_AFFECTED, words, each.path, site=site, change=each.note.rule.id)
        if not step.is_risky:
            return
        # A pin speaks for its owner about a major version: it either stops it or takes it in.
        latest = self._case.history[-1].semver
        is_spoken_for = pin and step.version and latest and _speaks_of(pin, SemVer.parse(latest), step.version)
        strays = listing((show(each) for each in reach.strays if not (step.new and fields_at(step.new, each))), ", ")
        if consumer.origin is Origin.OBSERVED:
            yield Objection(catalog.CONSUMER_OBSERVED, f"Nothing says what {consumer.name} reads.")
        elif not reach.is_complete and not is_spoken_for:
            why = "are unknown" if consumer.reads is None else "name no field" if strays else "are only inferred"
            words = f"This is a major change, and the reads of {consumer.name} {why} (source: {consumer.source})."
            yield Objection(catalog.CONSUMER_READS_UNKNOWN, words)
        elif strays:
            yield Objection(catalog.CONSUMER_PATH_UNKNOWN, f"{consumer.name} reads {strays}, which is no field.")

    def _on_pin(self, consumer: Consumer) -> Iterator[Objection]:
        pin, version = consumer.pin, self._step.version
        if pin is None or version is None or pin.admits(version):
            return
        latest = self._case.history[-1].semver if self._case.history else None
        if not pin.is_exceeded_by(version):
            rule = catalog.CONSUMER_PIN_AHEAD
        elif latest and pin.is_exceeded_by(SemVer.parse(latest)) and not self._step.is_risky:
            rule = catalog.CONSUMER_PIN_BEHIND
        else:
            rule = catalog.CONSUMER_PIN_EXCEEDED
        yield Objection(rule, f"This would be {version}, but {consumer.name} is pinned to {pin.text}.")


def source_gaps(case: Case) -> Iterator[Objection]:
    imported, today = dict(case.evidence.sources), case.evidence.today
    for name, days in case.settings.require.sources.items():
        if name not in imported:
            words = f"The policy requires the source {show(name)}, and no import of it covers this subject."
            yield Objection(catalog.SOURCE_MISSING, words)
        elif days is not None and (today is None or (today - imported[name]).days > days):
            words = f"The source {show(name)} is from {imported[name]}, and the policy allows it {days} days."
            yield Objection(catalog.SOURCE_STALE, words)


def _speaks_of(pin: Pin, latest: SemVer, version: SemVer) -> bool:
    return version >= max(pin.least, bumped(latest, Bump.MAJOR))


def _touching(path: str) -> list[str]:
    """The path, everything below it, and everything above."""
    names = path.split(".")
    return [f"{path}.*", *(".".join(names[:length]) for length in range(len(names) + 1))]
