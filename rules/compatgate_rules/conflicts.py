"""Question one: can the new schema and the stored versions read each other, as far as the level asks?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.actions import Ruling, rule_on
from compatgate_rules.case import Case, Stored
from compatgate_rules.compare.graph import Note, Pair, Sighting, sight
from compatgate_rules.compare.inclusion import Inclusion
from compatgate_rules.compare.reading import Reading
from compatgate_rules.compare.reading_avro import AvroReading
from compatgate_rules.compare.reading_json import JsonReading
from compatgate_rules.errors import SchemaError
from compatgate_rules.examples.avro_examples import avro_example
from compatgate_rules.examples.example import Example, NoExample
from compatgate_rules.examples.json_examples import json_example
from compatgate_rules.formats import is_supported
from compatgate_rules.globs import PathMatcher
from compatgate_rules.levels import Direction, Level, Reach
from compatgate_rules.model import Type
from compatgate_rules.schema import AVRO, Translation
from compatgate_rules.verdict import Finding

Read = Callable[[Stored], Translation | SchemaError | None]
"""A stored version's translation, why it has none, or None for a type that we cannot read."""

# Nothing in a record shows these.
_UNSHOWABLE = (catalog.MEANING_CHANGED, catalog.SCHEMA_TYPE_CHANGED)


class Conflict(NamedTuple):
    finding: Finding
    breaks: bool
    """False for a mere warning."""
    find_example: Callable[[], Example | None]

    def with_example(self) -> Finding:
        try:
            return replace(self.finding, example=self.find_example())
        except (NoExample, RecursionError):
            return self.finding


class Conflicts:
    def __init__(self, case: Case, new: Translation | None, read: Read, inclusion: Inclusion) -> None:
        self._case = case
        self._new = new
        self._translate = read
        self._translations: dict[int, Translation | SchemaError | None] = {}
        self._inclusion = inclusion
        self._matcher = PathMatcher(case.settings.field_patterns)

    def find(self, level: Level, *, restates: bool) -> list[Conflict]:
        """The newest version in conflict stands for the older ones that have the same conflict.

        `restates`: the new schema states a meaning that the latest does not, so every live version has a say.
        """
        *older, latest = self._case.history
        baseline = max(self._case.baseline, self._case.settings.baseline)
        older = [each for each in reversed(older) if each.number >= baseline]
        found: dict[object, Conflict] = {}
        for direction in level.directions(Reach.LATEST):
            is_transitive = direction in level.directions(Reach.ALL)
            reading = self._reading(direction)
            reading.meanings_only = not is_transitive
            for conflict in self._in(reading, direction, latest, older if is_transitive or restates else []):
                each = conflict.finding
                is_restated = each.rule == catalog.MEANING_CHANGED.id and not each.inherited
                if is_transitive or each.against == latest.number or is_restated:
                    found.setdefault((each.rule, each.path, direction, each.action, each.inherited), conflict)
        return list(found.values())

    def _in(
        self, reading: Reading, direction: Direction, latest: Stored, older: Sequence[Stored]
    ) -> Iterator[Conflict]:
        for version in (latest, *older):
            root = self._walk(reading, direction, self._case.schema.type, self._new, version)
            if not root.notes and not root.links:
                continue
            rulings = rule_on(sight(root, self._matcher), self._case.settings, self._matcher, _kind)
            if rulings and version is not latest:
                prior = self._walk(reading, direction, latest.schema.type, self._read(latest), version)
                rulings = rule_on(sight(root, self._matcher, prior), self._case.settings, self._matcher, _kind)
            yield from (self._conflict(ruling, direction, version) for ruling in rulings)

    def _read(self, version: Stored) -> Translation | SchemaError | None:
        # A history larger than the shared cache would otherwise be translated again for each direction.
        if version.number not in self._translations:
            self._translations[version.number] = self._translate(version)
        return self._translations[version.number]

    def _reading(self, direction: Direction) -> Reading:
        is_new = direction is Direction.BACKWARD
        if self._case.schema.type == AVRO:
            return AvroReading(reader_is_new=is_new)
        return JsonReading(self._inclusion, reader_is_new=is_new)

    def _walk(
        self,
        reading: Reading,
        direction: Direction,
        schema_type: str,
        later: Translation | SchemaError | None,
        version: Stored,
    ) -> Pair:
        order = 1 if direction is Direction.BACKWARD else -1
        if schema_type != version.schema.type:
            written, expected = (version.schema.type, schema_type)[::order]
            return Pair(notes=[Note(catalog.SCHEMA_TYPE_CHANGED, written, expected, identity=schema_type.encode())])
        if schema_type != self._case.schema.type or not is_supported(schema_type):
            return Pair()
        earlier = self._read(version)
        if not isinstance(earlier, Translation):
            written, expected = (f"something that cannot be read ({earlier})", "what it says")[::order]
            return Pair(notes=[Note(catalog.UNDECIDED, written, expected)])
        return reading.read(*(later.root, earlier.root)[::order]) if isinstance(later, Translation) else Pair()

    def _conflict(self, ruling: Ruling, direction: Direction, version: Stored) -> Conflict:
        sighting = ruling.sighting
        note, rule = sighting.note, sighting.note.rule
        stored = f"version {version.number}" + (f" ({version.semver})" if version.semver else "")
        is_backward = direction is Direction.BACKWARD
        writer, reader = (stored, "the new schema") if is_backward else ("the new schema", stored)
        message = f"{writer} writes {note.text}, {reader} expects {note.expected}{ruling.also}. {rule.summary}"
        fix = rule.fix if is_backward else rule.forward_fix or rule.fix
        if sighting.inherited:
            message += " The latest version has this conflict too."
            fix = "This break is already stored: ask the platform team to set actions.inherited or a baseline."
        finding = Finding(
            rule=rule.id,
            path=ruling.path,
            action=str(ruling.action),
            against=version.number,
            direction=direction.value,
            inherited=sighting.inherited,
            message=message,
            fix=fix,
        )
        return Conflict(finding, rule.conflict, partial(self._example, sighting, is_backward, version))

    def _example(self, sighting: Sighting, is_backward: bool, version: Stored) -> Example | None:
        old = self._read(version)
        if sighting.note.rule in _UNSHOWABLE or self._new is None or not isinstance(old, Translation):
            return None
        reader: Type = self._new.root if is_backward else old.root
        writer: Type = old.root if is_backward else self._new.root
        route = sighting.visit.route()
        if self._case.schema.type == AVRO:
            return avro_example(reader, sighting.note, route)
        return json_example(self._inclusion, reader, writer, sighting.note, [link.hop for link in route if link.hop])


def _kind(sighting: Sighting) -> str | None:
    if not sighting.note.rule.conflict:
        return None
    return "inherited" if sighting.inherited else "incompatible"
