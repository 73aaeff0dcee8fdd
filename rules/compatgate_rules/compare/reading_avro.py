"""Avro's schema resolution, with the logical types that it ignores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from compatgate_rules import catalog
from compatgate_rules.compare import dimensions
from compatgate_rules.compare.graph import Hop, Link, Pair
from compatgate_rules.compare.pairing import avro_branch, avro_sources
from compatgate_rules.compare.reading import Meanings, Reading
from compatgate_rules.describe import describe, describe_values
from compatgate_rules.jsontext import show
from compatgate_rules.model import Alternative, Array, Object, String, Type, physical


class AvroReading(Reading):
    def __init__(self, *, reader_is_new: bool) -> None:
        super().__init__(reader_is_new=reader_is_new, provable=False)

    def in_doubt(self, reader: Type, writer: Type, meanings: Meanings) -> Sequence[Alternative]:
        # An equal shape has the same name, so it is the branch that would be chosen.
        if meanings[0] != meanings[1]:
            return writer.alternatives
        return [each for each in writer.alternatives if each.shape not in reader.shapes]

    def choose(self, pair: Pair, reader: Type, writer: Alternative, meanings: Meanings) -> Alternative | None:
        name = physical(writer).name
        namesake = reader.by_name.get((writer.encoding, name.full)) if name else None  # spares wide unions a scan
        chosen = namesake or avro_branch(reader.alternatives, writer)
        if chosen and (chosen.shape != writer.shape or meanings[0] != meanings[1]):
            pair.links.append(Link(self.alternatives(chosen, writer, meanings)))
        return chosen

    def compare(self, reader: Alternative, writer: Alternative, meanings: Meanings, pair: Pair) -> None:
        match reader, writer:
            case Array(), Array():
                self.link(pair, reader.items, writer.items, meanings, hop=Hop(writer, 0))
            case Object(encoding="map"), Object():
                self.link(pair, reader.extras, writer.extras, meanings, hop=Hop(writer))
            case Object(), Object():
                self._records(pair, reader, writer)
            case _:
                self._scalars(pair, reader, writer)

    def _records(self, pair: Pair, reader: Object, writer: Object) -> None:
        # A set difference in C is what keeps wide records against long histories fast.
        fields = [reader.by_shape[shape] for shape in reader.shapes - writer.shapes]
        known = writer.by_name
        fields = [each for each in fields if not each.aliases and (each.required or each.name in known)]
        claims = Counter(alias for field in reader.aliased for alias in field.aliases)
        for field in sorted((*fields, *reader.aliased), key=lambda each: each.name):
            sources = avro_sources(field, writer)
            if not sources:
                if field.required:
                    pair.notes.append(self.field_note(catalog.FIELD_MISSING, field.name, field, None, writer))
                continue
            source = sources[-1]
            contested = source.name != field.name and (claims[source.name] > 1 or source.name in reader.by_name)
            if len(sources) > 1 or contested:
                words = (f"the field {show(source.name)}", f"it under the alias of {show(field.name)}, among others")
                note = self.field_note(catalog.ALIAS_AMBIGUOUS, field.name, field, source, writer)
                pair.notes.append(replace(note, text=words[0], expected=words[1]))
            else:
                self.link_fields(pair, field, source, writer)

    def _scalars(self, pair: Pair, reader: Alternative, writer: Alternative) -> None:
        plain_reader, plain_writer = physical(reader), physical(writer)
        if dimensions.fixed_size(plain_reader) != dimensions.fixed_size(plain_writer):
            pair.notes.append(self.note(catalog.TYPE_MISMATCH, reader, writer))
            return
        if self.compare_meaning(pair, reader, writer):
            return
        if any(dimensions.gaps(plain_reader, plain_writer)):
            pair.notes.append(self.note(catalog.CONSTRAINT_UNMET, reader, writer))
        if isinstance(reader, String) and reader.values is not None:
            known = set(reader.values)
            unknown = [value for value in writer.values or () if value not in known]
            written = describe_values(unknown) if unknown else describe(writer)
            if unknown and reader.fallback is not None:
                expected = f"other symbols and reads {show(reader.fallback)}"
                pair.notes.append(self.note(catalog.ENUM_FALLBACK, reader, writer, (written, expected)))
            elif unknown or writer.values is None:
                expected = f"one of {describe_values(reader.values)}"
                pair.notes.append(self.note(catalog.VALUE_REFUSED, reader, writer, (written, expected)))
