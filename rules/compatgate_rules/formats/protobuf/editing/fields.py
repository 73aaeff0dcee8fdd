"""Offers the edits to the fields of one message. They pair by number, so these differ from `formats.editing.fields`."""

from typing import NamedTuple

from compatgate_rules import catalog
from compatgate_rules.compare.dimensions import type_change_rule
from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.fields import are_similar, successor_name
from compatgate_rules.formats.editing.kinds import EditKind
from compatgate_rules.formats.protobuf.comparison.number_changes import pair_by_number
from compatgate_rules.formats.protobuf.editing import field_marks
from compatgate_rules.formats.protobuf.editing.adoption import Adoption, ParsedText, WrittenFile
from compatgate_rules.formats.protobuf.editing.bodies import WrittenBody
from compatgate_rules.formats.protobuf.editing.counterparts import definition_of, is_another_type
from compatgate_rules.formats.protobuf.editing.field_marks import WrittenField
from compatgate_rules.formats.protobuf.editing.members import MemberText
from compatgate_rules.formats.protobuf.editing.numbers import NumberEdits, TypePlan
from compatgate_rules.formats.protobuf.editing.options import META_IMPORT
from compatgate_rules.formats.protobuf.reading.definitions import FieldDefinition, MessageDefinition
from compatgate_rules.formats.protobuf.types import ProtobufMessage, numbered_inside
from compatgate_rules.model.promises import deprecation_notice
from compatgate_rules.text.wording import show

_NOT_FOR_A_SUCCESSOR = ("default", "json_name", "deprecated")


class FilePair(NamedTuple):
    """The two versions that a walk compares, and the means to add to the new one."""

    new: ParsedText
    old: ParsedText
    adoption: Adoption
    written: WrittenFile


class FieldEdits:
    def __init__(self, body: WrittenBody[FieldDefinition], files: FilePair, plan: TypePlan) -> None:
        new, old = plan.pair.new, plan.pair.old
        stored = definition_of(old)
        assert isinstance(new, ProtobufMessage)
        assert isinstance(old, ProtobufMessage)
        assert isinstance(stored, MessageDefinition)
        self._body, self._files, self._plan, self._terms = body, files, plan, plan.plan.terms
        self._new, self._old = new, old
        self._stored = {field.number: field for field in reversed(stored.fields)}
        self._stored_order = [field.name for field in stored.fields]
        self._syntax = files.new.file.syntax
        self._numbers = NumberEdits(body, plan)
        self._oneofs = self._paired_oneofs()

    def edit(self) -> None:
        by_number = {member.number: member for member in reversed(self._body.members)}
        for was, now in pair_by_number(self._old, self._new).pairs:
            if was in self._stored and now in by_number:  # The others are extensions.
                by_number[now].stored_number = was
        self._pair_confirmed_renames()
        for member in list(self._body.members):
            self._offer_later_date(member)
            if member.stored_number is not None:
                self._edit_paired(member, self._stored[member.stored_number])
            elif member.name in self._stored_order and by_number[member.number] is not member:
                member.stored_number = member.number  # The stored version repeats this number too.
            else:
                self._edit_added(member)
        present = {member.stored_number for member in self._body.members}
        for number, field in reversed(self._stored.items()):
            if number not in present and self._is_free(field.name) and self._plan.offer(kinds.KEEP_FIELD, field.name):
                self._keep(field)
        self._numbers.settle()

    def _pair_confirmed_renames(self) -> None:
        """A field that has its old number reads the stored values, whatever its name."""
        paired = {member.stored_number for member in self._body.members}
        for number, field in self._stored.items():
            member = self._body.by_name.get(self._terms.renamed_to(self._plan.path_of(field.name)) or "")
            if member and member.stored_number is None and number not in paired:
                member.stored_number = number

    def _edit_added(self, member: WrittenField) -> None:
        if self._plan.offer(kinds.WITHDRAW_FIELD, member.name):
            self._body.members.remove(member)
            return
        if member.number in self._old.by_number:
            self._numbers.offer_fresh(member)
        if self._is_required(member) and self._plan.offer(kinds.MAKE_OPTIONAL, member.name):
            field_marks.make_optional(member, self._syntax)

    def _edit_paired(self, member: WrittenField, old: FieldDefinition) -> None:
        is_renamed = member.name != old.name
        new_name = self._terms.renamed_to(self._plan.path_of(old.name))
        if is_renamed and new_name != member.name and self._is_another_field(member, old):
            if self._numbers.offer_fresh(member):
                self._edit_added(member)
                return
        elif self._offer_successor(member, old):
            return
        self._numbers.offer_restoring(member, is_needed=is_renamed)
        if member.oneof != (oneof := self._oneofs.get(old.oneof)):
            place = f"back into the oneof {show(oneof)}" if oneof else f"out of the oneof {show(member.oneof)}"
            if self._plan.offer(kinds.RESTORE_ONEOF, member.name, place):
                member.oneof = oneof
                member.label = field_marks.label_for(member, old, self._syntax)
        if self._new.by_number[member.definition.number].full_hash != self._old.by_number[old.number].full_hash:
            self._edit_attributes(member, old)

    def _is_another_field(self, member: WrittenField, old: FieldDefinition) -> bool:
        """Tell whether a field with another name has only taken the number of the stored one."""
        if not self._terms.is_against_latest or self._terms.renamed_to(self._plan.path_of(old.name)) == "":
            return True
        return self._is_retyped(member, old) and not are_similar(member.name, old.name)

    def _is_retyped(self, member: WrittenField, old: FieldDefinition) -> bool:
        field, old_field = self._new.by_number[member.definition.number], self._old.by_number[old.number]
        inner, old_inner = numbered_inside(field.type), numbered_inside(old_field.type)
        if inner and old_inner and is_another_type(inner, old_inner, self._files.new.root, self._files.old.root):
            return True
        # Another message of the file may have a retyped field at the same path.
        if type_change_rule(old_field.type.alternatives[0], field.type.alternatives[0]) is catalog.TYPE_NARROWED:
            return False
        paths = map(self._plan.path_of, (member.name, old.name))
        return field.structure_hash != old_field.structure_hash and any(map(self._terms.is_retyped, paths))

    def _offer_successor(self, member: WrittenField, old: FieldDefinition) -> bool:
        """Offer to keep the stored field, and to make the author's a new one beside it."""
        kind: EditKind
        if member.definition.is_group:  # Its name is that of its type too.
            return False
        if member.name != old.name:
            if not self._is_free(old.name):
                return False
            kind, successor = kinds.KEEP_BOTH_NAMES, member.name
        elif self._is_retyped(member, old):
            is_in_latest = self._terms.is_in_latest(self._plan.path_of(old.name))
            kind = kinds.ADD_SUCCESSOR if is_in_latest else kinds.USE_UNUSED_NAME
            successor = successor_name(old.name, self._taken_names())
        else:
            return False
        if not self._plan.offer(kind, old.name, successor=successor):
            return False
        position = self._body.members.index(member)
        member.name, member.stored_number = successor, None
        if member.number == old.number:
            self._numbers.renumber(member)
        member.options.remove(*_NOT_FOR_A_SUCCESSOR)
        if kind is not kinds.USE_UNUSED_NAME:
            self._body.members.insert(position, self._deprecated(old, successor))
            if member.oneof:  # Inside a oneof, a record could not have both forms.
                self._body.move_behind_oneof(member)
        field_marks.make_optional(member, self._syntax)
        return True

    def _is_free(self, name: str) -> bool:
        """Tell whether a stored field can come back under its name, which a new oneof or field may have taken."""
        return name not in self._new.oneofs and name not in self._body.by_name

    def _taken_names(self) -> list[str]:
        versions = (self._new, self._old, *self._plan.history())
        return [
            name for version in versions for name in (*version.numbers_by_name, *definition_of(version).reserved_names)
        ]

    def _edit_attributes(self, member: WrittenField, old: FieldDefinition) -> None:
        stored, name = self._copy_of(old), member.name
        is_newly_required = self._is_required(member) and not self._old.by_number[old.number].required
        if is_newly_required and self._plan.offer(kinds.MAKE_OPTIONAL, name):
            field_marks.make_optional(member, self._syntax)
        can_be_required = self._syntax != "proto3" and not (member.oneof or field_marks.is_collection(member))
        was_required = old.is_required and not member.definition.is_required
        if was_required and can_be_required and self._plan.offer(kinds.KEEP_REQUIRED, name):
            field_marks.make_required(member, self._syntax)
        label = "" if member.oneof else field_marks.label_for(stored, old, self._syntax)
        is_same_type = self._has_own_type_renamed(member, old) and "<" not in stored.type + member.type
        if is_same_type:  # Its definition is repaired under the new name.
            stored.type = member.type
        is_changed = (label, stored.type) != (member.written_label, member.type)
        is_group = old.is_group or member.definition.is_group
        if is_changed and not is_group and self._plan.offer(kinds.RESTORE_TYPE, name, f"{label} {stored.type}".strip()):
            member.label, member.type = label, stored.type
            if not is_same_type:
                self._files.adoption.adopt_type_of(old, self._body.definition)
        member.options.offer_restoring(stored.options, lambda kind, detail: self._plan.offer(kind, name, detail))

    def _has_own_type_renamed(self, member: WrittenField, old: FieldDefinition) -> bool:
        new_types, old_types = self._files.new.root.definitions, self._files.old.root.definitions
        target, old_target = member.definition.target, old.target
        if not (target and old_target and type(target) is type(old_target)):
            return False
        is_new_name = target.local_name in new_types and target.local_name not in old_types
        return is_new_name and old_target.local_name in old_types and old_target.local_name not in new_types

    def _is_required(self, member: WrittenField) -> bool:
        return self._new.by_number[member.definition.number].required

    def _offer_later_date(self, member: WrittenField) -> None:
        notice = deprecation_notice(self._new.by_number[member.definition.number].annotations)
        end = self._terms.remove_after(self._plan.path_of(member.name)) if notice else None
        stated = notice.remove_after if notice else None
        if stated and end and end != stated and self._plan.offer(kinds.POSTPONE_REMOVAL, member.name):
            for option in member.options.named(field_marks.FIELD_META):
                option.text = option.text.replace(stated.isoformat(), end.isoformat())

    def _keep(self, old: FieldDefinition) -> None:
        self._body.put_back(self._deprecated(old, ""), self._stored_order)

    def _deprecated(self, old: FieldDefinition, successor: str) -> WrittenField:
        """Copy a field of the stored version, and deprecate the copy."""
        files = self._files
        member = self._copy_of(old)
        member.stored_number, member.oneof = old.number, self._oneofs.get(old.oneof)
        member.label = field_marks.label_for(member, old, self._syntax)
        end = self._terms.remove_after(self._plan.path_of(old.name))
        field_marks.deprecate(member, deprecation_notice(self._old.by_number[old.number].annotations), end, successor)
        if not old.is_group:
            files.adoption.adopt_type_of(old, self._body.definition)
        files.adoption.adopt_options_in(member.snippet().statement)
        if member.options.named(field_marks.FIELD_META):
            files.written.add_import(META_IMPORT)
        return member

    def _copy_of(self, old: FieldDefinition) -> WrittenField:
        """Copy a stored field in a form that protoc takes in the new file."""
        member = MemberText(self._files.old.text, old)
        entry = old.target
        if member.label and isinstance(entry, MessageDefinition) and entry.is_map_entry:
            # Confluent's registry writes out the entry message of a map that arrived as a descriptor.
            member.type = f"map<{', '.join(part.type_name for part in entry.fields)}>"
        if self._syntax == "proto3":
            member.options.remove("default")
        return member

    def _paired_oneofs(self) -> dict[str | None, str]:
        """Name the oneof that stands for each stored one. It is the stored name if the new version has none."""
        paired: dict[str | None, str] = {}
        for name, members in self._old.oneofs.items():
            now_in = (
                self._new.by_number[field.number].oneof for field in members if field.number in self._new.by_number
            )
            renamed = (other for other in now_in if other and other not in (*self._old.oneofs, *paired.values()))
            paired[name] = name if name in self._new.oneofs else next(renamed, name)
        return paired
