"""Avro's schema resolution, together with the logical types that it ignores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from compatgate_rules import catalog
from compatgate_rules.compare import dimensions
from compatgate_rules.compare.compatibility import CompatibilityChecker
from compatgate_rules.compare.graph import Difference, Meanings, PairLink, TypePair, ValueStep
from compatgate_rules.compare.pairing import branch_for
from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.misplaced import as_if_in_place
from compatgate_rules.model.describe import describe, describe_values
from compatgate_rules.model.types import Alternative, Array, Field, Object, String, Type, physical
from compatgate_rules.text.wording import show


class AvroChecker(CompatibilityChecker):
    def branches_to_check(self, reader: Type, writer: Type, meanings: Meanings) -> Sequence[Alternative]:
        if meanings[0] != meanings[1]:
            return writer.alternatives
        # A branch with an equal structure has the same name too, so it is the one that the reader would choose.
        return [branch for branch in writer.alternatives if branch.structure_hash not in reader.structure_hashes]

    def choose_branch(
        self, pair: TypePair, reader: Type, writer: Alternative, meanings: Meanings
    ) -> Alternative | None:
        name = physical(writer).name
        namesake = (
            reader.by_name.get((writer.encoding, name.full)) if name else None
        )  # This saves scanning a wide union.
        chosen = namesake or branch_for(reader.alternatives, writer)
        if chosen and (chosen.structure_hash != writer.structure_hash or meanings[0] != meanings[1]):
            pair.links.append(PairLink(self.pair_of_alternatives(chosen, writer, meanings)))
        return chosen

    def compare_alternatives(
        self, reader: Alternative, writer: Alternative, meanings: Meanings, pair: TypePair
    ) -> None:
        match reader, writer:
            case Array(), Array():
                self.link(pair, reader.items, writer.items, meanings, ValueStep(writer, 0))
            case Object(encoding=encodings.MAP), Object():
                self.link(pair, reader.extras, writer.extras, meanings, ValueStep(writer))
            case Object(), Object():
                self._compare_records(pair, reader, writer)
            case _:
                self._compare_scalars(pair, reader, writer)

    def _compare_records(self, pair: TypePair, reader: Object, writer: Object) -> None:
        alias_counts = Counter(alias for field in reader.aliased for alias in field.aliases)
        for field in _fields_to_check(reader, writer):
            sources = source_fields(field, writer)
            if not sources:
                if field.required:
                    pair.differences.append(self.field_conflict(catalog.FIELD_MISSING, field.name, field, None, writer))
                continue
            source = sources[-1]
            if is_alias_ambiguous(field, sources, reader, alias_counts):
                pair.differences.append(self._ambiguous_alias(field, source, writer))
            else:
                field, source = as_if_in_place(field, source) or (field, source)
                self.link_fields(pair, field, source, writer)

    def _ambiguous_alias(self, field: Field, source: Field, writer: Object) -> Difference:
        return replace(
            self.field_conflict(catalog.ALIAS_AMBIGUOUS, field.name, field, source, writer),
            text=f"the field {show(source.name)}",
            expected=f"it under an alias of {show(field.name)}, and that is not the only match",
        )

    def _compare_scalars(self, pair: TypePair, reader: Alternative, writer: Alternative) -> None:
        if dimensions.fixed_size(physical(reader)) != dimensions.fixed_size(physical(writer)):
            pair.differences.append(self.conflict(catalog.TYPE_MISMATCH, reader, writer))
            return
        if self.compare_representation(pair, reader, writer):
            return
        if gap := next(dimensions.gaps(physical(reader), physical(writer)), None):
            # The descriptions of two large sets would be cut off before the members in which they differ.
            is_set = isinstance(reader, String) and reader.members is not None
            wording = (gap.written, gap.expected) if is_set else None
            pair.differences.append(self.conflict(catalog.CONSTRAINT_UNMET, reader, writer, wording))
        if isinstance(reader, String) and reader.values is not None:
            self._compare_symbols(pair, reader, writer)

    def _compare_symbols(self, pair: TypePair, reader: String, writer: Alternative) -> None:
        known = set(reader.values or ())
        unknown = [symbol for symbol in writer.values or () if symbol not in known]
        written = describe_values(unknown) if unknown else describe(writer)
        if unknown and reader.fallback is not None:
            expected = f"other symbols, and reads {show(reader.fallback)} instead"
            pair.differences.append(self.conflict(catalog.ENUM_FALLBACK, reader, writer, (written, expected)))
        elif unknown or writer.values is None:
            expected = f"one of {describe_values(reader.values or (), 'or')}"
            pair.differences.append(self.conflict(catalog.VALUE_REFUSED, reader, writer, (written, expected)))


def source_fields(reader: Field, writer: Object) -> list[Field]:
    """List the writer's fields that a reader's field reads, by its name or by an alias."""
    return [writer.by_name[name] for name in (reader.name, *reader.aliases) if name in writer.by_name]


def is_alias_ambiguous(field: Field, sources: list[Field], owner: Object, alias_counts: Counter[str]) -> bool:
    """Tell whether a reader's field has several sources, or shares its one source with another field of `owner`."""
    name = sources[-1].name
    return len(sources) > 1 or (name != field.name and (alias_counts[name] > 1 or name in owner.by_name))


def _fields_to_check(reader: Object, writer: Object) -> list[Field]:
    """List the reader's fields that may be in conflict: the changed ones, and all that have aliases."""
    # Python takes the difference of two sets in C, which keeps wide records with long histories fast.
    changed = [reader.by_structure_hash[key] for key in reader.structure_hashes - writer.structure_hashes]
    written = writer.by_name
    fields = [field for field in changed if not field.aliases and (field.required or field.name in written)]
    return sorted((*fields, *reader.aliased), key=lambda field: field.name)
