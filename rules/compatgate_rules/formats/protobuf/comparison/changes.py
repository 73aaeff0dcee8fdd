"""What changed between two Protobuf schemas, where that takes more than the dimensions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from compatgate_rules import catalog
from compatgate_rules.compare import field_changes, metadata
from compatgate_rules.compare.changes import ChangeFinder
from compatgate_rules.compare.graph import Difference, Meanings, TypePair
from compatgate_rules.compare.metadata import changed_from
from compatgate_rules.compare.pairing import Pairing
from compatgate_rules.formats.protobuf.comparison.number_changes import (
    enum_changes,
    pair_by_number,
    reservation_changes,
)
from compatgate_rules.formats.protobuf.comparison.oneofs import joins_existing_oneof, oneof_changes
from compatgate_rules.formats.protobuf.fixes import CONSEQUENCES
from compatgate_rules.formats.protobuf.other_rules import unmet_rules
from compatgate_rules.formats.protobuf.roots import pair_roots
from compatgate_rules.formats.protobuf.types import (
    ProtobufEnum,
    ProtobufField,
    ProtobufFile,
    ProtobufMap,
    ProtobufMessage,
    local_name,
    loses_exemption,
    numbered_inside,
)
from compatgate_rules.model.describe import describe_type
from compatgate_rules.model.types import Alternative, Object, Physical, Type, TypeName, is_any
from compatgate_rules.text.wording import listing, show


class ProtobufChangeFinder(ChangeFinder):
    consequences = CONSEQUENCES

    def find(self, old: Type, new: Type) -> TypePair:
        assert isinstance(old, ProtobufFile)
        assert isinstance(new, ProtobufFile)
        self._packages = (old.package, new.package)
        self._roots = pair_roots(old, new)
        self._renamed_roots = {(before.name, after.name) for before, after in self._roots.pairs}
        root = super().find(old, new)
        root.differences += _file_changes(old, new, self._roots.pairs)
        return root

    def pair_branches(self, old: Type, new: Type) -> Pairing[Alternative]:
        return self._roots if isinstance(old, ProtobufFile) else super().pair_branches(old, new)

    def root_name(self, new: Type, branch: Alternative) -> str:
        return local_name(branch) if isinstance(new, ProtobufFile) else ""

    def is_all_or_nothing_change(self, old: Type, new: Type) -> bool:
        return False  # `google.protobuf.Value` has its own encoding, so it does not take the values of another type.

    def compare_branches(self, old: Type, new: Type, meanings: Meanings, pair: TypePair) -> None:
        if is_any(old) == is_any(new):
            super().compare_branches(old, new, meanings, pair)
        else:
            text = changed_from("type", describe_type(old), describe_type(new))
            pair.differences.append(Difference(catalog.TYPE_CHANGED, text, below=old))

    def null_changes(self, old: Type, new: Type) -> Iterable[Difference]:
        return ()  # Null is an unset field, which `_presence_changes` reports.

    def name_changes(self, old: TypeName, new: TypeName) -> Iterable[Difference]:
        packages = (old.namespace, new.namespace)
        was_own, is_own = (package == own for package, own in zip(packages, self._packages, strict=True))
        text = f"The type {show(old.full)} was renamed to {show(new.full)}"
        if old.short != new.short:
            return [
                Difference(catalog.MESSAGE_RENAMED if (old, new) in self._renamed_roots else catalog.TYPE_RENAMED, text)
            ]
        if old == new or (was_own and is_own):  # A change of the file's package is reported once.
            return ()
        return metadata.name_changes(old, new) if was_own == is_own else [Difference(catalog.TYPE_RENAMED, text)]

    def listed_value_changes(self, old: Physical, new: Physical) -> Iterable[Difference]:
        if isinstance(old, ProtobufEnum) and isinstance(new, ProtobufEnum):
            return enum_changes(old, new)
        return super().listed_value_changes(old, new)

    def compare_undeclared_properties(self, pair: TypePair, old: Object, new: Object, meanings: Meanings) -> None:
        if isinstance(old, ProtobufMap) and isinstance(new, ProtobufMap):
            self.link(pair, old.keys, new.keys)
        super().compare_undeclared_properties(pair, old, new, meanings)

    def compare_fields(self, pair: TypePair, old: Object, new: Object) -> None:
        if not (isinstance(old, ProtobufMessage) and isinstance(new, ProtobufMessage)):
            return
        pairs, removed, added = pair_by_number(old, new)
        for old_number, new_number in pairs:
            before, after = old.by_number[old_number], new.by_number[new_number]
            if old.rules_are_unknown:
                after = after.without_rules or after
            if before.full_hash != after.full_hash:
                self._compare_paired(pair, before, after, new)
        new_fields = [new.by_number[number] for number in added]
        members = [field for field in new_fields if joins_existing_oneof(field, old, new)]
        pair.differences += map(_member_added, members)
        pair.differences += field_changes.unpaired_field_changes(
            [old.by_number[number] for number in removed], [field for field in new_fields if field not in members]
        )
        pair.differences += field_changes.key_changes(old, new)
        pair.differences += oneof_changes(old, new)
        pair.differences += reservation_changes(old, new)
        if not old.rules_are_unknown:
            pair.differences += _rule_changes(
                added=unmet_rules(new.other_rules, old.other_rules, old.by_number),
                removed=unmet_rules(old.other_rules, new.other_rules, new.by_number),
            )

    def _compare_paired(self, pair: TypePair, old: ProtobufField, new: ProtobufField, owner: Object) -> None:
        differences = [*_encoding_changes(old, new), *_presence_changes(old, new)]
        differences += _rule_changes(added=_further_rules(old, new), removed=_further_rules(new, old))
        names = tuple(dict.fromkeys((old.name, new.name)))
        pair.differences += (replace(difference, names=names) for difference in differences)
        # A number and a default mean more here than in other formats, so those are compared above.
        self.compare_paired_fields(pair, old, replace(new, id=old.id, default=old.default), owner)


def _file_changes(
    old: ProtobufFile, new: ProtobufFile, roots: Sequence[tuple[Alternative, Alternative]]
) -> Iterator[Difference]:
    if old.package != new.package:
        text = changed_from("package", show(old.package), show(new.package))
        yield Difference(catalog.NAMESPACE_CHANGED, text, own_consequence=CONSEQUENCES[catalog.NAMESPACE_CHANGED])
    new_names = {local_name(before): local_name(after) for before, after in roots}
    indexes = {name: index for index, name in enumerate(new.message_order)}
    # Only the index of a root is in records. An index is also what a renamed root keeps.
    for index, name in enumerate(old.message_order):
        if (new_index := indexes.get(new_names.get(name, ""), index)) != index:
            text = f"The index of the message {show(name)} changed from {index} to {new_index}"
            yield Difference(catalog.MESSAGES_REORDERED, text)
            break


def _member_added(field: ProtobufField) -> Difference:
    text = f"The oneof {show(field.oneof)} has a new member, {show(field.name)}"
    return Difference(catalog.BRANCH_ADDED, text, names=(field.name,), text_names_field=True)


def _encoding_changes(old: ProtobufField, new: ProtobufField) -> Iterator[Difference]:
    if old.number != new.number:
        text = changed_from("field's number", str(old.number), str(new.number))
        yield Difference(catalog.FIELD_RENUMBERED, text, below=old.type)
    if old.is_delimited != new.is_delimited:
        framings = ("delimited" if field.is_delimited else "length-prefixed" for field in (old, new))
        yield Difference(catalog.TYPE_CHANGED, changed_from("message's encoding", *framings), below=old.type)
    if old.name == new.name and old.json_name != new.json_name:
        json_names = (show(field.json_name) if field.json_name else "the usual one" for field in (old, new))
        yield Difference(catalog.FIELD_RENAMED, changed_from("field's JSON name", *json_names), below=old.type)


def _presence_changes(old: ProtobufField, new: ProtobufField) -> Iterator[Difference]:
    if not old.type.alternatives[0].encoding.is_related_to(new.type.alternatives[0].encoding):
        return  # The change of type says it all.
    if new.has_presence and not old.has_presence and not new.required:
        yield Difference(catalog.NULL_ALLOWED, "The field now has explicit presence, so it may be unset")
    elif old.has_presence and not new.has_presence and not old.required:
        yield Difference(catalog.NULL_REMOVED, "The field no longer has explicit presence, so unset is read as zero")
    before, after = _unset_value(old), _unset_value(new)
    if before != after:
        shown = (
            field.default or ("zero" if value is None else f"number {value}")
            for field, value in ((old, before), (new, after))
        )
        yield from metadata.default_change("default", *shown)


def _unset_value(field: ProtobufField) -> str | int | None:
    """Say what an unset field is read as, or None for zero. An enum's value may be renamed, so its number counts."""
    if not field.has_nonzero_default:
        return None
    enum = numbered_inside(field.type)
    if isinstance(enum, ProtobufEnum):
        return enum.numbers_by_name.get((field.default or "").strip('"'), enum.numbers[0][1])
    return field.default


def _further_rules(first: ProtobufField, second: ProtobufField) -> list[str]:
    inner = ["the messages in this field"] if loses_exemption(first, second) else []
    return [*unmet_rules(second.other_rules, first.stated_rules), *inner]


def _rule_changes(*, added: Sequence[str], removed: Sequence[str]) -> Iterator[Difference]:
    if added:
        yield Difference(catalog.CONSTRAINT_TIGHTENED, f"The schema now validates {listing(added, '; ')}")
    if removed:
        yield Difference(catalog.CONSTRAINT_LOOSENED, f"The schema no longer validates {listing(removed, '; ')}")
