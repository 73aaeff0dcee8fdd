"""Offers the edits that can repair a Protobuf schema, and makes the chosen ones."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.editing.adoption import Adoption, ParsedText, WrittenFile
from compatgate_rules.formats.protobuf.editing.bodies import WrittenBody
from compatgate_rules.formats.protobuf.editing.counterparts import NumberedPair, definition_of, paired_types
from compatgate_rules.formats.protobuf.editing.enums import edit_values
from compatgate_rules.formats.protobuf.editing.fields import FieldEdits, FilePair
from compatgate_rules.formats.protobuf.editing.members import MemberDefinition
from compatgate_rules.formats.protobuf.editing.numbers import TypePlan
from compatgate_rules.formats.protobuf.editing.options import META_IMPORT
from compatgate_rules.formats.protobuf.editing.splices import Splices
from compatgate_rules.formats.protobuf.mapping import parse_protobuf
from compatgate_rules.formats.protobuf.reading.definitions import EnumDefinition, MessageDefinition
from compatgate_rules.formats.protobuf.reading.source import is_descriptor, read_file
from compatgate_rules.formats.protobuf.roots import pair_roots
from compatgate_rules.formats.protobuf.types import Numbered, ProtobufFile, local_name
from compatgate_rules.formats.protobuf.writing.text import write_text
from compatgate_rules.schema import Limits, Schema
from compatgate_rules.text.rewrite import RewriteError
from compatgate_rules.text.wording import show

_FILE_META = "(confluent.file_meta)"


class ProtobufEditor:
    """It serves one repair, and keeps the versions that it has parsed."""

    def __init__(self) -> None:
        self._parsed: dict[Hashable, ParsedText] = {}

    def edit(self, schema: Schema, stored: Schema, plan: EditPlan) -> str:
        _refuse_descriptor(schema.text)
        new, old = self._parse(schema), self._parse(stored)
        edited = _ProtobufWalk(new, old, plan).run()
        if set(new.root.message_order) - set(old.root.message_order):
            with suppress(SchemaError):  # Judging the text reports this.
                edited = _without_new_roots(replace(schema, text=edited), old, plan)
        return edited if plan.made else schema.text

    def declare(self, text: str, version: str, plan: EditPlan) -> str:
        _refuse_descriptor(text)
        file = WrittenFile(text, read_file(text, Limits().max_depth), plan)
        file.add_import(META_IMPORT)
        file.options.set_params(_FILE_META, {plan.terms.version_property: version})
        return file.result()

    def _parse(self, schema: Schema) -> ParsedText:
        key = (schema.text, *schema.references.items())
        if key not in self._parsed:
            self._parsed[key] = _parsed(schema)
        return self._parsed[key]


def _parsed(schema: Schema) -> ParsedText:
    if is_descriptor(schema.text):  # What is kept of a stored version is copied from its text.
        schema = replace(schema, text=write_text(read_file(schema.text, Limits().max_depth)))
    root = parse_protobuf(schema, ParseOptions(False, (), Limits())).root
    assert isinstance(root, ProtobufFile)
    return ParsedText(schema.text, root)


def _without_new_roots(schema: Schema, old: ParsedText, plan: EditPlan) -> str:
    """Offer to take out each new message that no field uses. Taking out a field or a message can leave more of them."""
    while True:
        new, splices = _parsed(schema), Splices(schema.text)
        for root in pair_roots(old.root, new.root).added:
            message = definition_of(new.root.definitions[local_name(root)])
            edit = Edit(kinds.WITHDRAW_DEFINITION, "", detail=f"message {show(message.name)}")
            if message in new.file.messages and plan.offer(edit):
                splices.remove_statement(message.at, with_gap=True)
        if splices.result() == schema.text:
            return schema.text
        schema = replace(schema, text=splices.result())


def _refuse_descriptor(text: str) -> None:
    if is_descriptor(text):
        raise RewriteError("it is a descriptor; repair the .proto file that it was compiled from")


class _ProtobufWalk:
    def __init__(self, new: ParsedText, old: ParsedText, plan: EditPlan) -> None:
        self._new, self._old, self._plan = new, old, plan
        self._file = WrittenFile(new.text, new.file, plan)
        self._files = FilePair(new, old, Adoption(new, old, self._file), self._file)
        self._stored_here = set(old.file.types())

    def run(self) -> str:
        for index, pair in enumerate(paired_types(self._new.root, self._old.root)):
            if definition_of(pair.old) in self._stored_here:
                self._edit_type(pair, TypePlan(self._plan, pair, index, partial(self._history_of, pair.new)))
        for removed in pair_roots(self._old.root, self._new.root).removed:
            stored = definition_of(self._old.root.definitions[local_name(removed)])
            keep = Edit(kinds.KEEP_DEFINITION, "", detail=f"message {show(stored.name)}")
            if stored in self._stored_here and self._plan.offer(keep):
                self._files.adoption.adopt_definition(stored)
        # An edition's features at the top of the file decide how every field is written.
        stored_options = WrittenFile(self._old.text, self._old.file, self._plan).options
        if self._new.file.syntax == self._old.file.syntax:
            self._file.options.offer_restoring(
                stored_options,
                lambda kind, detail: detail.startswith("[features") and self._plan.offer(Edit(kind, "", detail=detail)),
            )
        return self._file.result()

    def _edit_type(self, pair: NumberedPair, plan: TypePlan) -> None:
        new, old = definition_of(pair.new), definition_of(pair.old)
        is_as_written = self._new.text[slice(*new.at)] == self._old.text[slice(*old.at)]
        if is_as_written and pair.new.full_hash == pair.old.full_hash:
            return
        if isinstance(new, MessageDefinition) and isinstance(old, MessageDefinition):
            fields = WrittenBody(self._new.text, new, new.fields)
            FieldEdits(fields, self._files, plan).edit()
            self._finish(fields, plan)
        elif isinstance(new, EnumDefinition) and isinstance(old, EnumDefinition):
            values = WrittenBody(self._new.text, new, new.values)
            edit_values(values, old, self._old.text, plan)
            self._finish(values, plan)

    def _finish(self, body: WrittenBody[MemberDefinition], plan: TypePlan) -> None:
        stored: WrittenBody[MemberDefinition] = WrittenBody(self._old.text, definition_of(plan.pair.old), ())
        body.options.offer_restoring(stored.options, lambda kind, detail: plan.offer(kind, detail=detail))
        for option in (
            *body.options.options,
            *(option for member in body.members for option in member.options.options),
        ):
            if option.at is None:
                self._files.adoption.adopt_options_in(option.text)
        body.write(self._file.splices, quotes_names=self._new.file.syntax != "editions")

    def _history_of(self, numbered: Numbered) -> Sequence[Numbered]:
        return self._histories.get(numbered, [])

    @cached_property
    def _histories(self) -> dict[Numbered, list[Numbered]]:
        """What each type of the new file was in the stored versions."""
        histories: dict[Numbered, list[Numbered]] = {}
        for root in self._plan.terms.stored_roots:
            for pair in paired_types(self._new.root, root) if isinstance(root, ProtobufFile) else ():
                histories.setdefault(pair.new, []).append(pair.old)
        return histories
