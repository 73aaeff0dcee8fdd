"""What a new version does to each of a subject's consumers."""

from collections.abc import Iterator, Sequence

from compatgate_rules import catalog
from compatgate_rules.case import Case
from compatgate_rules.compare.graph import Sighting, sight
from compatgate_rules.describe import listing
from compatgate_rules.evidence import Consumer, Origin
from compatgate_rules.globs import PathMatcher, lineage
from compatgate_rules.jsontext import show
from compatgate_rules.levels import Bump
from compatgate_rules.objection import Objection
from compatgate_rules.obligations.clearance import cleared
from compatgate_rules.obligations.coverage import Coverage
from compatgate_rules.obligations.inventory import SILENCE, consumers_of
from compatgate_rules.obligations.reach import Reads, Resolver, same_name
from compatgate_rules.obligations.step import Impact, Step, disturbs
from compatgate_rules.paths import fields_at
from compatgate_rules.versions import SemVer, bumped


class Impacts:
    def __init__(self, case: Case, step: Step) -> None:
        self._case = case
        self._step = step
        consumers = consumers_of(case)
        # Once every version is deleted, only the new one can show what the reads mean.
        known = step.old if case.history else step.new
        resolver = Resolver(known if step.is_risky else None, step.new)
        reaches = [resolver.reach(each) for each in consumers]
        found = [
            Impact(consumer, reach, harms, [*self._on_pin(consumer), *self._on_reads(consumer, reach)])
            for consumer, reach, harms in zip(consumers, reaches, self._harms(reaches), strict=True)
        ]
        coverage = Coverage(case, step.new, step.version, step.root_of)
        self.each = [cleared(each, coverage.of(each.consumer), case, step) for each in found]
        self._named = [each for each in self.each if each.consumer.origin is not Origin.OBSERVED]

    def objections(self) -> Iterator[Objection]:
        """Hundreds may read one field, and pods come and go in numbers, so those share a finding."""
        victims: dict[int, tuple[Sighting, list[Consumer]]] = {}
        for impact in self._named:
            yield from impact.objections
            for each in impact.harms:
                victims.setdefault(id(each), (each, []))[1].append(impact.consumer)
        yield from (harm(*each) for each in victims.values())
        if not self._step.is_risky:
            return
        if observed := [each.consumer.id for each in self.each if each.consumer.origin is Origin.OBSERVED]:
            words = f"This is a major change, and the reads of {listing(observed, ', ')} are unknown. {SILENCE}"
            yield Objection(catalog.CONSUMER_OBSERVED, words)
        if not self._named:
            words = "This is a major change, and no consumer is declared or imported."
            yield Objection(catalog.NO_KNOWN_CONSUMERS, words)
        yield from source_gaps(self._case)

    def is_read(self, path: str) -> bool:
        """Whether somebody may still read it. Missing evidence cannot show that nobody does."""
        return any(each.reach.may_read(path) for each in self._named) or any(source_gaps(self._case))

    def _harms(self, reaches: Sequence[Reads]) -> list[list[Sighting]]:
        readers: dict[str, set[int]] = {}
        for index, reach in enumerate(reaches if self._step.is_risky else ()):
            for pattern in reach.patterns():
                readers.setdefault(pattern, set()).add(index)
        found: list[list[Sighting]] = [[] for _ in reaches]
        groups = list(readers.values())
        matcher = PathMatcher([*readers, *self._case.settings.field_patterns])
        for sighting in sight(self._step.graph, matcher) if readers else ():
            aliases = self._step.aliases_removed(sighting)
            matched = matcher.matched(sighting.place) if aliases or disturbs(sighting.note) else ()
            for index in set[int]().union(*(groups[each] for each in matched if each < len(groups))):
                names = (name for path in reaches[index].paths for name in lineage(path))
                if not aliases or any(same_name(name, alias) for name in names for alias in aliases):
                    found[index].append(sighting)
        return found

    def _on_reads(self, consumer: Consumer, reach: Reads) -> Iterator[Objection]:
        step = self._step
        if not step.is_risky:
            return
        strays = listing((show(each) for each in reach.strays if not (step.new and fields_at(step.new, each))), ", ")
        if consumer.origin is Origin.OBSERVED:
            yield Objection(catalog.CONSUMER_OBSERVED, f"The reads of {consumer.name} are unknown.")
        elif not reach.is_complete and not self._pin_decides(consumer):
            why = "are unknown" if consumer.reads is None else "name no field" if strays else "are only inferred"
            words = f"This is a major change, and the reads of {consumer.name} {why} (source: {consumer.source})."
            yield Objection(catalog.CONSUMER_READS_UNKNOWN, words)
        elif strays and not self._case.history:
            words = f"The earlier versions are deleted, and this one lacks {strays}, which {consumer.name} reads."
            yield Objection(catalog.CONSUMER_FIELD_AFFECTED, words)
        elif strays:
            yield Objection(catalog.CONSUMER_PATH_UNKNOWN, f"{consumer.name} reads {strays}, which is no field.")

    def _pin_decides(self, consumer: Consumer) -> bool:
        """A pin with an end speaks for its owner about a major version: it either stops it or takes it in."""
        pin, version, highest = consumer.pin, self._step.version, self._case.highest
        if not (pin and pin.below and version and highest):
            return False
        return version >= max(pin.least, bumped(SemVer.parse(highest), Bump.MAJOR))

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


def harm(sighting: Sighting, readers: Sequence[Consumer]) -> Objection:
    note, names = sighting.note, listing((each.name for each in readers), " and ", 10)
    words = f"{note.text} ({note.rule.id}), and {names} read{'s' * (len(readers) == 1)} it."
    site = (sighting.site, *(each.id for each in readers))
    return Objection(catalog.CONSUMER_FIELD_AFFECTED, words, sighting.path, site=site, change=note.rule.id)


def source_gaps(case: Case) -> Iterator[Objection]:
    imported, today = dict(case.evidence.sources), case.evidence.today
    for name, days in case.settings.require.sources.items():
        if name not in imported:
            words = f"The policy requires the source {show(name)}, and no import of it covers this subject."
            yield Objection(catalog.SOURCE_MISSING, words)
        elif days is not None and (today is None or (today - imported[name]).days > days):
            words = f"The source {show(name)} is from {imported[name]}, and the policy allows it {days} days."
            yield Objection(catalog.SOURCE_STALE, words)
