"""JSON Schema inclusion: dimension by dimension, with the prover as the appeal where that is too coarse.

A pair fails if it has a provable note or links to a broken pair. It is broken if it fails and no appeal holds.
Pairs start out unbroken, which is the right answer for a cycle that nothing inside it breaks.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from compatgate_rules import catalog
from compatgate_rules.compare import dimensions
from compatgate_rules.compare.graph import Hop, Link, Pair
from compatgate_rules.compare.inclusion import Inclusion, leaves_undeclared
from compatgate_rules.compare.pairing import json_candidates, tags_differ
from compatgate_rules.compare.reading import Meanings, Reading
from compatgate_rules.constraint import FALSE
from compatgate_rules.describe import describe, describe_constraint, describe_type, describe_values
from compatgate_rules.model import Alternative, Array, Object, Span, String, Type, is_any, is_never, physical


@dataclass(slots=True)
class _Appeal:
    others: Iterator[Pair]
    """The reader's other alternatives for this writer, compared only when needed."""
    proof: Callable[[], bool]
    resting_on: Pair | None = None


class JsonReading(Reading):
    def __init__(self, inclusion: Inclusion, *, reader_is_new: bool) -> None:
        super().__init__(reader_is_new=reader_is_new, provable=True)
        self._inclusion = inclusion
        self._appeals: dict[Pair, _Appeal] = {}
        self._dependents: defaultdict[Pair, list[Pair]] = defaultdict(list)
        self._broken: set[Pair] = set()

    def settle(self) -> None:
        failing: list[Pair] = []
        while True:
            for pair in self.drain():
                targets = [link.target for link in pair.links if not link.excused]
                for target in targets:
                    self._dependents[target].append(pair)
                if any(note.provable for note in pair.notes) or not self._broken.isdisjoint(targets):
                    failing.append(pair)
            if not failing:
                return
            pair = failing.pop()
            if pair not in self._broken:
                pair.excused = self._appeal(pair)
                if not pair.excused:
                    self._broken.add(pair)
                    failing += self._dependents[pair]

    def _appeal(self, pair: Pair) -> bool:
        appeal = self._appeals.get(pair)
        if appeal is None:
            return False
        if pair.excused and appeal.resting_on not in self._broken:
            return True
        appeal.resting_on = next((other for other in appeal.others if other not in self._broken), None)
        if appeal.resting_on is None:
            return appeal.proof()
        self._dependents[appeal.resting_on].append(pair)
        return True

    def needs_reader(self, writer: Alternative) -> bool:
        return _is_plain(writer) or self._inclusion.prover.covers(FALSE, writer.source) is not True

    def choose(self, pair: Pair, reader: Type, writer: Alternative, meanings: Meanings) -> Alternative | None:
        twin = next((each for each in reader.alternatives if each.shape == writer.shape), None)
        if twin and meanings[0] == meanings[1]:
            return twin
        candidates = json_candidates(reader.alternatives, writer)
        if not candidates:
            return None
        best, *others = candidates
        if physical(writer).values is not None:
            self._listed_values(pair, reader, writer, candidates)
            pair.links.append(Link(self.alternatives(best, writer, meanings), excused=True))
            return best

        def prove() -> bool:
            is_exact = not others and isinstance(writer, Object | Array) and _is_plain(best) and _is_plain(writer)
            return not is_exact and self._inclusion.proves(reader.source, candidates, writer)

        def fill(slot: Pair) -> None:
            slot.links.append(Link(self.alternatives(best, writer, meanings)))
            rest = (self.alternatives(each, writer, meanings) for each in others if not tags_differ(each, writer))
            self._appeals[slot] = _Appeal(rest, prove)

        pair.links.append(Link(self.pair((reader, writer, meanings), fill)))
        return best

    def _listed_values(self, pair: Pair, reader: Type, writer: Alternative, candidates: list[Alternative]) -> None:
        listed = {value for each in candidates for value in physical(each).values or ()}
        accepts = self._inclusion.prover.accepts
        values = (value for value in physical(writer).values or () if value not in listed)
        if refused := [value for value in values if not accepts(reader.source, json.loads(value))]:
            words = (describe_values(refused), describe_type(reader))
            note = self.note(catalog.VALUE_REFUSED, candidates[0], writer, words, provable=True)
            pair.notes.append(replace(note, reader=reader))

    def compare(self, reader: Alternative, writer: Alternative, meanings: Meanings, pair: Pair) -> None:
        if self.compare_meaning(pair, reader, writer):
            return
        plain_reader, plain_writer = physical(reader), physical(writer)
        is_listed = plain_writer.values is not None
        if plain_reader.values is not None and not is_listed:
            words = (f"any {describe(writer)}", f"one of {describe_values(plain_reader.values)}")
            pair.notes.append(self.note(catalog.VALUE_REFUSED, reader, writer, words, provable=True))
        gaps = [gap for gap in dimensions.gaps(plain_reader, plain_writer) if not (gap.provable and is_listed)]
        # Only a proof or a counterexample says how two patterns or formats relate.
        is_opaque = isinstance(plain_writer, String) and (plain_writer.patterns or plain_writer.formats)
        unknown = gaps and is_opaque and self._inclusion.decide(reader.source, [reader], writer) is None
        for gap in gaps:
            rule = catalog.UNDECIDED if unknown else catalog.CONSTRAINT_UNMET
            pair.notes.append(self.note(rule, reader, writer, (gap.written, gap.expected), provable=gap.provable))
        if is_listed:
            return
        held = {each.shape for each in plain_writer.residue}
        for rest in plain_reader.residue:
            if rest.shape not in held and (answer := self._inclusion.decide(rest, [reader], writer)) is not True:
                rule = catalog.UNDECIDED if answer is None else catalog.CONSTRAINT_UNMET
                words = (f"{describe(writer)} without that rule", describe_constraint(rest))
                note = self.note(rule, reader, writer, words, provable=True)
                pair.notes.append(replace(note, identity=note.identity + rest.shape))
        if isinstance(reader, Object) and isinstance(writer, Object):
            self._fields(pair, reader, writer)
            self._extras(pair, reader, writer, meanings)
        elif isinstance(reader, Array) and isinstance(writer, Array):
            self._items(pair, reader, writer, meanings)

    def _fields(self, pair: Pair, reader: Object, writer: Object) -> None:
        changed = (reader.by_shape[shape] for shape in reader.by_shape.keys() - writer.by_shape.keys())
        for field in sorted(changed, key=lambda each: each.name):
            source = writer.by_name.get(field.name)
            if field.required and not (source and source.required):
                pair.notes.append(self.field_note(catalog.FIELD_MISSING, field.name, field, source, writer))
            if source:
                self.link_fields(pair, field, source, writer)
            elif not field.required and not (self._inclusion.declared and leaves_undeclared(writer, field.name)):
                self.link(
                    pair, field.type, writer.types_for(field.name)[0], name=field.name, hop=Hop(writer, field.name)
                )
        for name in sorted(writer.by_name.keys() - reader.by_name.keys()):
            source = writer.by_name[name]
            for kind in reader.types_for(name):
                if is_never(kind) and not is_never(source.type):
                    pair.notes.append(self.field_note(catalog.FIELD_REFUSED, name, None, source, writer))
                elif not is_any(kind):
                    self.link(pair, kind, source.type, name=name, hop=Hop(writer, name))

    def _extras(self, pair: Pair, reader: Object, writer: Object, meanings: Meanings) -> None:
        read, written = dict(reader.keyed), dict(writer.keyed)
        for pattern, kind in (*reader.keyed, (None, reader.extras)):
            sources: list[tuple[str | None, Type]]
            if pattern in written:
                sources = [(pattern, written[pattern])]
            else:  # such a name may fall under any of the writer's patterns, or under none
                sources = [(other, each) for other, each in writer.keyed if pattern is not None or other not in read]
                sources.append((pattern, writer.extras))
            for other, source in sources if not is_any(kind) else ():
                if is_never(kind) and not is_never(source):
                    words = ("properties that it does not declare", "none")
                    pair.notes.append(self.note(catalog.FIELD_REFUSED, reader, writer, words, provable=True))
                    break
                self.link(pair, kind, source, meanings, hop=Hop(writer, pattern=other))

    def _items(self, pair: Pair, reader: Array, writer: Array, meanings: Meanings) -> None:
        for index in range(max(len(reader.prefix), len(writer.prefix)) + 1):
            if is_never(writer.at(index)) or (writer.size.most is not None and index >= writer.size.most):
                return
            if not is_any(reader.at(index)):
                self.link(pair, reader.at(index), writer.at(index), meanings, hop=Hop(writer, index))


def _is_plain(alternative: Alternative) -> bool:
    """Whether it is a bare object or array, for which the comparison of parts is exact."""
    if alternative.residue or alternative.values is not None:
        return False
    if isinstance(alternative, Object):
        is_empty = any(field.required and is_never(field.type) for field in alternative.fields)
        return alternative.size == Span() and not alternative.keyed and not is_empty
    return isinstance(alternative, Array) and alternative.size == Span() and not alternative.unique
