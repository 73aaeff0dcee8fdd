"""Which of a subject's known consumers a change would hurt."""

from collections.abc import Iterator, Sequence

from compatgate_rules import catalog
from compatgate_rules.compare.graph import Pair, sight
from compatgate_rules.evidence import Consumer
from compatgate_rules.globs import PathMatcher
from compatgate_rules.numbering import Objection
from compatgate_rules.versions import SemVer


def objections(consumers: Sequence[Consumer], changes: Pair, version: SemVer) -> Iterator[tuple[str, Objection]]:
    """Each with the path that it is about."""
    patterns = [(pattern, each) for each in consumers for path in each.reads or () for pattern in _touching(path)]
    matcher = PathMatcher([pattern for pattern, _ in patterns])
    told = set()
    for sighting in sight(changes, matcher) if patterns else ():
        for index in matcher.matched(sighting.place) if sighting.note.rule.disturbs_readers else ():
            consumer, rule = patterns[index][1], catalog.CONSUMER_FIELD_AFFECTED
            if (consumer.id, sighting.site) not in told:
                told.add((consumer.id, sighting.site))
                message = f"{sighting.note.text} ({sighting.note.rule.id}), and {_name(consumer)} reads it."
                yield sighting.path, Objection(rule, message, rule.fix)
    for consumer in consumers:
        if consumer.pin and consumer.pin.is_exceeded_by(version):
            rule = catalog.CONSUMER_PIN_EXCEEDED
            message = f"This would be {version}, but {_name(consumer)} is pinned to {consumer.pin.text}."
            yield "", Objection(rule, message, rule.fix)


def _touching(path: str) -> list[str]:
    """The path, everything below it, and everything above."""
    names = path.split(".")
    return [f"{path}.*", *(".".join(names[:length]) for length in range(len(names) + 1))]


def _name(consumer: Consumer) -> str:
    return f"{consumer.id} (owner: {consumer.owner})" if consumer.owner else consumer.id
