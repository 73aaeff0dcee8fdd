"""An old version's fields, served after every version since. Two ends alone can pair the wrong ones."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from compatgate_rules.globs import lineage
from compatgate_rules.jsontext import show
from compatgate_rules.model import Pairs, Type
from compatgate_rules.paths import listed
from compatgate_rules.policy.file import MappingSection
from compatgate_rules.tables.heirs import Heirs, Sighting
from compatgate_rules.tables.layout import record_of
from compatgate_rules.tables.matching import Meanings, fields_along, innermost, stated_at
from compatgate_rules.tables.projection import Projection, ask_to_compute, project


def project_along(
    versions: Sequence[Type], whole_range: Sequence[Type], mappings: Sequence[MappingSection]
) -> Projection:
    """From the first of `versions` to the last. `whole_range` are all that the mappings were written for."""
    old, new = versions[0], versions[-1]
    # A mapping for a field that only other versions of the range have is no mistake.
    own = [e for e in mappings if _has(old, e.field) or not any(_has(root, e.field) for root in whole_range)]
    blocked = dict(_stale_expressions(own, versions))
    if versions[2:]:
        descent = _Descent(Heirs(versions), {each.field: each for each in own})
        blocked |= descent.blocked
        for path, became in descent.moved.items():
            stated = next((each for each in own if each.field == path), MappingSection.model_construct(field=path))
            own = [*(each for each in own if each is not stated), stated.model_copy(update={"source": became})]
    projection = project(old, new, own)
    return replace(projection, blocked=dict(sorted((blocked | dict(projection.blocked)).items())))


class _Descent:
    """What the versions in between show, and the first and the last do not."""

    def __init__(self, heirs: Heirs, mappings: Mapping[str, MappingSection]) -> None:
        self.blocked: dict[str, str] = {}
        self.moved: dict[str, str] = {}
        self._heirs = heirs
        self._mappings = mappings
        self._ends: dict[str, Sighting | None] = {"": Sighting(heirs.last, ())}
        # Following only the columns that some step changes keeps a wide schema with a long history quick.
        steps = (*pairwise(heirs.versions), (heirs.versions[0], heirs.versions[-1]))
        touched = {name for step in steps for name in heirs.changed(*step)}
        touched |= {each.chain[0].name for path in mappings if (each := heirs.at(0, path))}
        for path, _ in listed(heirs.versions[0]):
            field = heirs.at(0, path)
            is_computed = any(mappings[each].expression for each in lineage(path) if each in mappings)
            if field and field.chain[0].name in touched and not is_computed:
                self._follow(field)

    def _follow(self, field: Sighting) -> None:
        path, line = field.path, self._line(field)
        end = self._ends[path] = line[-1] if line[-1].version == self._heirs.last else None
        if source := self._source(path):
            self._check_source(field, source)
        elif (direct := self._direct(field)) != end:
            if end:
                self.moved[path] = end.path
            elif direct:
                mapping = f"{{field: {show(path)}, from: {show(direct.path)}}}"
                self.blocked[path] = (
                    f"it was removed, and a later field has its name; if that is the same, write {mapping}"
                )
        if end and not record_of(innermost(field.chain[-1].type)) and (restated := self._restated(line)):
            self.blocked[path] = f"{restated}; {ask_to_compute(path)}"

    def _source(self, path: str) -> str | None:
        return self._mappings[path].source if path in self._mappings else None

    def _line(self, field: Sighting) -> list[Sighting]:
        """The innermost `from` on the way down to it takes it along."""
        heirs, line = self._heirs, self._heirs.since(field)
        for depth in range(len(field.chain), 0, -1):
            mapped = Sighting(0, field.chain[:depth])
            if source := self._source(mapped.path):
                bridge = heirs.bridge(mapped, source)
                if bridge is None or bridge[0].version >= len(line):
                    return line[:1]
                (version, before), after = bridge
                rest = heirs.across(before[-1].type, line[version].chain[depth:], after.chain[-1].type)
                onward = [] if rest is None else heirs.since(Sighting(after.version, after.chain + rest))
                return line[: version + 1] + onward
        return line

    def _direct(self, field: Sighting) -> Sighting | None:
        """What the two ends alone would pair it with."""
        versions, above = self._heirs.versions, field.chain[:-1]
        if (parent := self._ends.get(Sighting(0, above).path)) is None:
            return None
        old, new = (above[-1].type, parent.chain[-1].type) if above else (versions[0], versions[-1])
        heir = self._heirs.across(old, field.chain[-1:], new)
        return Sighting(parent.version, parent.chain + heir) if heir else None

    def _check_source(self, field: Sighting, source: str) -> None:
        """A mapping may have been written for an earlier field of the name that it reads."""
        heirs = self._heirs
        if (end := heirs.at(heirs.last, source)) is None:
            return
        same = {each.version for each in heirs.until(end, 1) if each.path == source}
        if heirs.at(0, source):  # no mapping was needed yet while the field kept its own name
            same |= {each.version for each in heirs.since(field) if each.path == field.path}
        for version in (each for each in range(heirs.last - 1, 0, -1) if each not in same):
            if earlier := heirs.at(version, source):
                now = heirs.since(earlier)[-1]
                fate = f"is now {show(now.path)}; write that in from" if now.version == heirs.last else "was removed"
                self.blocked[field.path] = (
                    f"its mapping reads {show(source)}, but the field that had this name {fate}; "
                    "if the new one is meant, name it in an expression"
                )
                return

    def _restated(self, line: Sequence[Sighting]) -> str | None:
        """The first unit that is stated for a field is taken to be the one that it always had."""
        first: Pairs = ()
        for version, chain in line:
            latest, known = stated_at(self._heirs.versions[version], chain), dict(first)
            first += tuple(pair for pair in latest if pair[0] not in known)
        return Meanings(tuple(sorted(first)), latest).change


def _stale_expressions(mappings: Sequence[MappingSection], versions: Sequence[Type]) -> Iterator[tuple[str, str]]:
    """We do not parse SQL. But one that names columns, and none that new rows fill, can only give nulls."""
    for mapping in (each for each in mappings if each.expression):
        *earlier, current = (_columns(each) for each in versions)
        for text in (mapping.expression or {}).values():
            words = set(re.findall(r"(?<!\bas )\b\w+\b(?!\s*\()", re.sub("'[^']*'", "", text.casefold())))
            if words.isdisjoint(current) and (gone := words & set[str]().union(*earlier)):
                yield mapping.field, f"its expression reads {show(min(gone))}, which the new version does not have"


def _columns(root: Type) -> set[str]:
    record = record_of(root)
    return {word for field in (record.fields if record else ()) for word in re.findall(r"\w+", field.name.casefold())}


def _has(root: Type, path: str) -> bool:
    record = record_of(root)
    return bool(record and fields_along(record, path, through_items=True))
