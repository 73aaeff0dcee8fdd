"""What a Protobuf reader loses or misreads of a writer's records. Fields pair by number, and types by structure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from compatgate_rules import catalog
from compatgate_rules.catalog import Rule
from compatgate_rules.compare import dimensions
from compatgate_rules.compare.compatibility import CompatibilityChecker
from compatgate_rules.compare.graph import Difference, Meanings, PairLink, TypePair, ValueStep
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.comparison.oneofs import oneof_faults
from compatgate_rules.formats.protobuf.comparison.reuse import FieldRoute, reused_numbers
from compatgate_rules.formats.protobuf.fixes import CONSEQUENCES
from compatgate_rules.formats.protobuf.other_rules import unmet_rules
from compatgate_rules.formats.protobuf.roots import pair_roots
from compatgate_rules.formats.protobuf.types import (
    Numbered,
    ProtobufEnum,
    ProtobufField,
    ProtobufFile,
    ProtobufMap,
    ProtobufMessage,
    as_message,
    is_repeated,
    local_name,
    loses_exemption,
    moved_numbers,
    number_in,
    numbered_inside,
)
from compatgate_rules.model.describe import describe, describe_type, describe_values
from compatgate_rules.model.types import Alternative, Array, String, Type, is_any, physical
from compatgate_rules.text.wording import listing, show

MAP_KEY = -1
"""The `ValueStep.key` of a step to a map's key. A step to its value has None."""


class ProtobufChecker(CompatibilityChecker):
    consequences = CONSEQUENCES

    def __init__(self, *, reader_is_new: bool) -> None:
        super().__init__(reader_is_new=reader_is_new)
        self._between: Callable[[], Sequence[Type]] = tuple
        self._reader_of_root: dict[Alternative, Alternative] = {}
        self._routes: dict[tuple[object, object], FieldRoute] = {}

    def check(self, reader: Type, writer: Type, between: Callable[[], Sequence[Type]] = tuple) -> TypePair:
        self._between = between
        older, newer = self.older_and_newer(reader, writer)
        assert isinstance(older, ProtobufFile)
        assert isinstance(newer, ProtobufFile)
        self._older = older
        root = super().check(reader, writer)
        if older.rules_are_unknown and newer.has_rules:
            sides = ("values without known validation rules", "values with validation rules")
            written, expected = self.older_and_newer(*reversed(sides))
            root.differences.append(Difference(catalog.CONSTRAINT_UNVERIFIED, written, expected))
        return root

    def refuses_null(self, reader: Type, writer: Type) -> bool:
        return False  # Null is an unset field, which `_presence_fault` judges.

    def branches_to_check(self, reader: Type, writer: Type, meanings: Meanings) -> Sequence[Alternative]:
        if not (isinstance(reader, ProtobufFile) and isinstance(writer, ProtobufFile)):
            return writer.alternatives
        pairing = pair_roots(writer, reader)
        may_be_written = {*writer.alternatives, *writer.unused}
        self._reader_of_root = {written: read for written, read in pairing.pairs if written in may_be_written}
        for written, read in self._reader_of_root.items():
            self._routes.setdefault((read, written), FieldRoute(self._older, (local_name(written), local_name(read))))
        return [*self._reader_of_root, *pairing.removed]

    def unreadable_branches(self, reader: Type, writer: Type, unreadable: list[Alternative]) -> Difference:
        conflict = super().unreadable_branches(reader, writer, unreadable)
        if not isinstance(reader, ProtobufFile):
            return conflict
        return replace(conflict, rule=catalog.MESSAGE_MISSING)

    def choose_branch(
        self, pair: TypePair, reader: Type, writer: Alternative, meanings: Meanings
    ) -> Alternative | None:
        if isinstance(reader, ProtobufFile):
            chosen = self._reader_of_root.get(writer)
        elif is_any(reader):
            chosen = writer if writer in reader.alternatives else None
        else:
            chosen = reader.alternatives[0] if decodes(reader.alternatives[0], writer) else None
        if chosen and (chosen.structure_hash != writer.structure_hash or meanings[0] != meanings[1]):
            root = local_name(self.older_and_newer(chosen, writer)[1]) if isinstance(reader, ProtobufFile) else ""
            pair.links.append(PairLink(self.pair_of_alternatives(chosen, writer, meanings), root=root))
        return chosen

    def compare_alternatives(
        self, reader: Alternative, writer: Alternative, meanings: Meanings, pair: TypePair
    ) -> None:
        if isinstance(reader, Array) and is_repeated(reader):
            self._compare_with_list(pair, reader, writer, meanings)
        elif isinstance(reader, ProtobufMap) and isinstance(writer, ProtobufMap):
            self._compare_constraints(pair, reader, writer)
            self.link(pair, reader.keys, writer.keys, step=ValueStep(writer, MAP_KEY))
            self.link(pair, reader.extras, writer.extras, meanings, ValueStep(writer))
        elif isinstance(reader, ProtobufEnum) and isinstance(writer, ProtobufEnum):
            pair.differences += self._enum_conflicts(reader, writer)
        elif encodings.MESSAGE in (reader.encoding, writer.encoding):
            read, written = as_message(reader), as_message(writer)
            assert read
            assert written
            self._compare_messages(pair, read, written)
        elif not self.compare_representation(pair, reader, writer):
            self._compare_constraints(pair, reader, writer)

    def _compare_with_list(self, pair: TypePair, reader: Array, writer: Alternative, meanings: Meanings) -> None:
        if isinstance(writer, Array) and is_repeated(writer):
            self._compare_constraints(pair, reader, writer)
            self.link(pair, reader.items, writer.items, meanings, ValueStep(writer, 0))
        elif isinstance(writer, ProtobufMap):
            self._compare_constraints(pair, reader, Array(items=writer.entry, size=writer.size, unique=True))
            self.link(pair, reader.items, writer.entry, meanings, ValueStep(writer, 0))
        else:  # A single value arrives as a list of one.
            if reader.size.least > 1 or reader.size.most == 0:
                pair.differences.append(self.conflict(catalog.CONSTRAINT_UNMET, reader, writer))
            self.choose_branch(pair, reader.items, writer, meanings)

    def _compare_constraints(self, pair: TypePair, reader: Alternative, writer: Alternative) -> None:
        read, written = physical(reader), physical(writer)
        if isinstance(read, String) and isinstance(written, String) and read.binary and not written.binary:
            # A limit on the number of characters says little about the number of bytes.
            written = replace(written, length=written.length._replace(most=None))
        if read.values is not None:
            unknown = [value for value in written.values or () if value not in read.values]
            if unknown or written.values is None:
                wording = (describe_values(unknown) or f"any {describe(writer)}", describe_values(read.values, "or"))
                pair.differences.append(self.conflict(catalog.CONSTRAINT_UNMET, reader, writer, wording))
        for gap in dimensions.gaps(read, written):
            wording = (gap.written, gap.expected)
            pair.differences.append(self.conflict(catalog.CONSTRAINT_UNMET, reader, writer, wording))

    def _enum_conflicts(self, reader: ProtobufEnum, writer: ProtobufEnum) -> Iterator[Difference]:
        def conflict(rule: Rule, written: Iterable[int], expected: str) -> Difference:
            return self.conflict(rule, reader, writer, (_describe_values(writer, written), expected))

        if moved := moved_numbers(writer, reader):
            yield conflict(catalog.ENUM_RENUMBERED, moved, _describe_values(reader, moved.values()))
        others = [number for number in writer.by_number if number not in moved]
        renamed = [
            n for n in others if n in reader.by_number and set(reader.by_number[n]).isdisjoint(writer.by_number[n])
        ]
        if reused := self._reused(renamed, reader, writer):
            yield conflict(catalog.NUMBER_REUSED, reused, _describe_values(reader, reused))
        if unknown := [number for number in others if number not in reader.by_number]:
            rule = catalog.ENUM_VALUE_UNKNOWN if reader.is_open else catalog.VALUE_REFUSED
            yield conflict(rule, unknown, f"one of {describe_values(reader.values or (), 'or')}")

    def _compare_messages(self, pair: TypePair, reader: ProtobufMessage, writer: ProtobufMessage) -> None:
        ignores_rules = self.older_and_newer(reader, writer)[0].rules_are_unknown
        route = self._routes.get((reader, writer))
        # Python takes the difference of two sets in C, which keeps wide messages with long histories fast.
        changed = cast(
            Iterable[ProtobufField],
            map(reader.by_structure_hash.get, reader.structure_hashes - writer.structure_hashes),
        )
        numbers, names = writer.by_number, writer.names_by_plain_name
        fields = [field for field in changed if field.required or field.number in numbers or field.plain_name in names]
        fields.sort(key=lambda field: field.number)
        renamed = (
            field.number
            for field in fields
            if field.number in writer.by_number and writer.by_number[field.number].name != field.name
        )
        reused = set(self._reused(list(renamed), reader, writer))
        for field in fields:
            written = writer.by_number.get(field.number)
            if (number := number_in(writer, field.name, reader)) != field.number:
                namesake = writer.by_number[number]
                pair.differences.append(self._number_conflict(catalog.FIELD_RENUMBERED, field, namesake, writer))
            elif written is None:
                if field.required:
                    pair.differences.append(self.field_conflict(catalog.FIELD_MISSING, field.name, field, None, writer))
            elif field.number in reused:
                pair.differences.append(self._number_conflict(catalog.NUMBER_REUSED, field, written, writer))
            else:
                if route:
                    inner = (numbered_inside(field.type), numbered_inside(written.type))
                    self._routes.setdefault(inner, route.then(field.number))
                if ignores_rules:
                    field, written = field.without_rules or field, written.without_rules or written
                self._compare_fields(pair, field, written, writer)
        pair.differences += self._oneof_conflicts(reader, writer)
        if not ignores_rules and (unmet := unmet_rules(reader.other_rules, writer.other_rules, numbers)):
            pair.differences.append(self.conflict(catalog.CONSTRAINT_UNMET, reader, writer, _describe_unmet(unmet)))

    def _compare_fields(
        self, pair: TypePair, reader: ProtobufField, writer: ProtobufField, owner: ProtobufMessage
    ) -> None:
        if reader.is_delimited != writer.is_delimited:
            fault: _Fault | None = (catalog.TYPE_MISMATCH, _describe_framing(writer), _describe_framing(reader))
        else:
            self.link_fields(pair, reader, writer, owner)
            is_decoded = decodes(reader.type.alternatives[0], writer.type.alternatives[0])
            fault = _presence_fault(reader, writer) if is_decoded else None
            if not (fault and fault[0].is_break) and (unmet := unmet_rules(reader.other_rules, writer.stated_rules)):
                fault = (catalog.CONSTRAINT_UNMET, *_describe_unmet(unmet))
            elif not fault and loses_exemption(writer, reader):
                fault = (catalog.CONSTRAINT_UNMET, "messages that are not validated", "them to meet their rules")
        if fault:
            pair.differences.append(self._field_conflict(reader, writer, owner, fault))

    def _oneof_conflicts(self, reader: ProtobufMessage, writer: ProtobufMessage) -> Iterator[Difference]:
        for rule, field, written, expected in dict.fromkeys(oneof_faults(reader, writer)):
            yield self._field_conflict(reader.by_number.get(field.number), field, writer, (rule, written, expected))

    def _number_conflict(
        self, rule: Rule, reader: ProtobufField, writer: ProtobufField, owner: ProtobufMessage
    ) -> Difference:
        written, expected = (f"{show(field.name)} as field {field.number}" for field in (writer, reader))
        return self._field_conflict(reader, writer, owner, (rule, written, expected))

    def _field_conflict(
        self, reader: ProtobufField | None, writer: ProtobufField, owner: ProtobufMessage, fault: "_Fault"
    ) -> Difference:
        rule, written, expected = fault
        names = tuple(dict.fromkeys(field.name for field in self.older_and_newer(reader, writer)[::-1] if field))
        conflict = self.field_conflict(rule, writer.name, reader, writer, owner)
        # These conflicts do not depend on what is inside the fields, so a later edit there leaves them inherited.
        identity = repr((writer.number, written, expected)).encode()
        below = conflict.below if rule.is_break else None
        return replace(conflict, text=written, expected=expected, names=names, below=below, identity=identity)

    def _reused(self, renamed: Sequence[int], reader: Numbered, writer: Numbered) -> list[int]:
        if not renamed:
            return []
        route = self._routes.get((reader, writer)) or FieldRoute(self._older, (local_name(writer), local_name(reader)))
        return list(reused_numbers(renamed, *self.older_and_newer(reader, writer), route, self._between()))


_Fault = tuple[Rule, str, str]
"""A rule, what the writer writes, and what the reader expects."""


def decodes(reader: Alternative, writer: Alternative) -> bool:
    """Tell whether the reader takes the writer's bytes for values of a like type, which can then be compared."""
    if isinstance(reader, Array) and is_repeated(reader):
        if isinstance(writer, ProtobufMap):
            return reader.items.alternatives[0].encoding is encodings.MESSAGE
        return is_repeated(writer) or any(decodes(item, writer) for item in reader.items.alternatives)
    if encodings.MESSAGE in (reader.encoding, writer.encoding):
        return bool(as_message(reader) and as_message(writer))
    return reader.encoding.is_related_to(writer.encoding)


def _presence_fault(reader: ProtobufField, writer: ProtobufField) -> _Fault | None:
    """Compare what the two make of a field that is not written."""
    name = show(writer.name)
    # A rule in CEL, for one, makes a field count as required although it may allow the zero that is not written.
    may_be_omitted = reader.has_presence and writer.other_rules and not writer.is_declared_required
    if writer.required and not may_be_omitted:
        return None
    if reader.is_declared_required or (
        reader.required
        and (writer.has_presence or is_repeated(reader.type.alternatives[0]) > is_repeated(writer.type.alternatives[0]))
    ):
        return catalog.FIELD_MISSING, f"records without {name}", "it in every record"
    if writer.default in ("[]", "{}") or reader.default in ("[]", "{}") or reader.has_presence == writer.has_presence:
        return None
    if writer.has_presence:
        return catalog.PRESENCE_DIFFERS, f"records in which {name} is unset", "a value, and reads zero"
    if reader.has_nonzero_default:
        default = reader.default or "the first enum value"
        return catalog.DEFAULT_REPLACES_ZERO, f"nothing for a zero {name}", f"{default} where nothing is written"
    return catalog.PRESENCE_DIFFERS, f"nothing for a zero or empty {name}", "a value, and finds it unset"


def _describe_unmet(unmet: Sequence[str]) -> tuple[str, str]:
    return "values without such a rule", f"the validation rule {listing(unmet, '; ')}"


def _describe_values(enum: ProtobufEnum, numbers: Iterable[int]) -> str:
    return listing([f"{enum.by_number[number][0]} = {number}" for number in numbers], ", ", conjunction="and")


def _describe_framing(field: ProtobufField) -> str:
    described = describe_type(replace(field.type, nullable=False))
    return f"{described} as a group (delimited)" if field.is_delimited else described
