"""Reads `.proto` text. What it refuses has no meaning; what is only invalid is left to validation."""

import re
from typing import Literal, NamedTuple

from compatgate_rules.errors import LimitError
from compatgate_rules.formats.protobuf.reading.definitions import (
    EDITIONS,
    LARGEST_FIELD_NUMBER,
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
    OneofDefinition,
    ProtoImport,
    TextRange,
    TypeDefinition,
)
from compatgate_rules.formats.protobuf.reading.features import restore_edition
from compatgate_rules.formats.protobuf.reading.literals import read_int32, read_text
from compatgate_rules.formats.protobuf.reading.names import map_entry_name
from compatgate_rules.formats.protobuf.reading.option_values import copied, read_field_options
from compatgate_rules.formats.protobuf.reading.statements import LONGEST_CACHED, StatementReader
from compatgate_rules.formats.protobuf.reading.tokens import GAP, STRING
from compatgate_rules.text.wording import listing, show

_LABELS: dict[str | None, Literal["optional", "required", "repeated"]] = {
    "optional": "optional",
    "required": "required",
    "repeated": "repeated",
}
_MODIFIERS: dict[str, Literal["public", "weak", "option"]] = {"public": "public", "weak": "weak", "option": "option"}
_VISIBILITIES: dict[str, Literal["export", "local"]] = {"export": "export", "local": "local"}
_KEYWORDS = "optional|required|repeated|message|enum|oneof|option|reserved|extensions|extend|group|export|local"
_PLAIN_FIELD = re.compile(
    rf"{GAP}()(?:(optional|required|repeated) ++)?+(?!(?:{_KEYWORDS})\b)(\.?[A-Za-z_]\w*+(?:\.[A-Za-z_]\w*+)*+)"
    rf""" ++([A-Za-z_]\w{{0,199}}+) *+= *+([1-9]\d{{0,8}}+) *+(\[(?:[^;"'/]++|{STRING})*+)?;""",
    re.ASCII,
)
"""A field as it is usually written. Most statements are such, and one match reads it much faster than tokens do."""


def parse_text(text: str, max_depth: int) -> FileDefinition:
    """Read one file without resolving its names, or raise `SchemaError`."""
    return _FileParser(text, max_depth).parse()


class _Block(NamedTuple):
    """Braces that are still open: those of a message, or of a oneof or an `extend` in `scope`."""

    scope: FileDefinition | MessageDefinition
    start: int
    depth: int
    oneof: OneofDefinition | None = None
    extendee: str | None = None
    group_field: FieldDefinition | None = None


class _FileParser(StatementReader):
    """Keeps the open blocks in a list and does not recurse, so that any `max_depth` is safe."""

    def __init__(self, text: str, max_depth: int) -> None:
        super().__init__(text, max_depth)
        self._max_depth = max_depth
        self._blocks = [_Block(self.file, 0, 0)]

    def parse(self) -> FileDefinition:
        tokens = self._tokens
        if states_syntax := tokens.token in ("syntax", "edition"):
            self._syntax()
        while True:
            block = self._blocks[-1]
            if isinstance(block.scope, MessageDefinition) and not block.extendee:
                self._plain_fields(block.scope.fields, block.oneof.name if block.oneof else None)
            comment = self._take_comments(tokens.previous_end, tokens.start)
            if tokens.kind == "end":
                break
            if not tokens.accept(";"):
                self._statement(block, comment)
        if len(self._blocks) > 1:
            raise tokens.error('the text ends before the "}" that closes the block', block.start)
        self.file.has_comments = tokens.has_comments()
        if not states_syntax:
            restore_edition(self.file)
        return self.file

    def _plain_fields(self, fields: list[FieldDefinition], oneof: str | None) -> None:
        tokens = self._tokens
        text, offset = tokens.text, tokens.previous_end
        while match := _PLAIN_FIELD.match(text, offset):
            _, label, type_name, name, number, brackets = match.groups()
            if (label and oneof) or (brackets and len(brackets) > LONGEST_CACHED):
                break
            start, end = match.start(1), match.end()
            field = FieldDefinition(
                name=name,
                at=TextRange(start, end),
                number=int(number),
                type_name=type_name,
                label=_LABELS.get(label, ""),
                oneof=oneof,
            )
            if brackets and not read_field_options(field, brackets, self._max_depth):
                break
            field.comment = self._take_comments(offset, start)
            self._previous = field
            fields.append(field)
            offset = end
        if offset != tokens.previous_end:
            tokens.continue_at(offset)

    def _syntax(self) -> None:
        tokens = self._tokens
        keyword = tokens.take()
        tokens.expect("=")
        start = tokens.start
        value = read_text(tokens, f"the {keyword} in quotes")
        known = EDITIONS if keyword == "edition" else ("proto2", "proto3")
        if value not in known:
            choices = listing(map(show, known), ", ", conjunction="or")
            raise tokens.error(f"the {keyword} must be {choices}, not {show(value)}", start)
        if keyword == "edition":
            self.file.syntax, self.file.edition = "editions", value
        elif value == "proto3":
            self.file.syntax = "proto3"
        tokens.expect(";")

    def _statement(self, block: _Block, comment: str) -> None:
        tokens = self._tokens
        scope, start = block.scope, tokens.start
        if tokens.token == "}" and len(self._blocks) > 1:
            self._close()
        elif tokens.token == "option" and not block.extendee:
            key = self._options.read_statement((block.oneof or scope).options)
            if scope is self.file:
                self.file.options_at[key] = TextRange(start, tokens.previous_end)
        elif block.oneof or block.extendee:
            self._field(block, comment)
        elif tokens.token in ("message", "enum") or self._is_at_visibility():
            self._type(block, comment)
        elif tokens.accept("extend"):
            self._blocks.append(_Block(scope, start, block.depth, extendee=tokens.dotted_name("the name of a message")))
            tokens.expect("{")
        elif isinstance(scope, MessageDefinition):
            self._message_statement(block, scope, comment)
        else:
            self._file_statement(comment)

    def _is_at_visibility(self) -> bool:
        tokens = self._tokens
        return tokens.token in _VISIBILITIES and self.file.edition >= "2024" and tokens.peek() in ("message", "enum")

    def _file_statement(self, comment: str) -> None:
        tokens = self._tokens
        start = tokens.start
        if tokens.token == "service":
            self.file.services.append(self._service(comment))
        elif tokens.accept("import"):
            modifier = _MODIFIERS[tokens.take()] if tokens.token in _MODIFIERS else None
            path = read_text(tokens, "a path in quotes")
            tokens.expect(";")
            self.file.imports.append(ProtoImport(path, modifier or "", TextRange(start, tokens.previous_end)))
        elif tokens.accept("package"):
            if self.file.package:
                raise tokens.error("the file names its package twice", start)
            if tokens.token == ".":
                raise tokens.unexpected("the package's name")
            self.file.package = tokens.dotted_name("the package's name")
            tokens.expect(";")
            self.file.package_at = TextRange(start, tokens.previous_end)
        elif tokens.token in ("syntax", "edition"):
            raise tokens.error(f'"{tokens.token}" must be the first statement of the file')
        elif tokens.token in _VISIBILITIES and self.file.edition < "2024":
            raise tokens.error(f'"{tokens.token}" needs edition 2024')
        else:
            raise tokens.unexpected('a statement such as "message", "enum" or "import"')

    def _message_statement(self, block: _Block, message: MessageDefinition, comment: str) -> None:
        tokens = self._tokens
        start = tokens.start
        is_message_set = message.options.get("message_set_wire_format") is True
        largest = 2**31 - 2 if is_message_set else LARGEST_FIELD_NUMBER
        if tokens.token == "reserved":
            self._reserved(message, largest)
        elif tokens.accept("extensions"):
            message.extension_numbers.append(self._range(largest))
            while tokens.accept(","):
                message.extension_numbers.append(self._range(largest))
            self._options.read_brackets({})  # These only guide protoc, which leaves them out of generated code.
            tokens.expect(";")
        elif tokens.accept("oneof"):
            self._previous = oneof = OneofDefinition(name=tokens.name("the oneof's name"), comment=comment)
            tokens.expect("{")
            message.oneofs.append(oneof)
            self._blocks.append(_Block(message, start, block.depth, oneof=oneof))
        else:
            self._field(block, comment)

    def _type(self, block: _Block, comment: str) -> None:
        tokens = self._tokens
        start = tokens.start
        visibility = _VISIBILITIES[tokens.take()] if tokens.token in _VISIBILITIES else None
        definition: TypeDefinition
        if tokens.accept("message"):
            definition = MessageDefinition(name=tokens.name("the message's name"), comment=comment)
            self._open(block, definition, start)
        else:
            definition = self._enum(start, comment)
            block.scope.enums.append(definition)
        definition.visibility = visibility or ""

    def _open(
        self, outer: _Block, message: MessageDefinition, start: int, field: FieldDefinition | None = None
    ) -> None:
        if outer.depth >= self._max_depth:
            reason = f"its messages are nested more than {self._max_depth} levels deep (limit max-depth)"
            raise self._tokens.error(reason, start, LimitError)
        self._tokens.expect("{")
        outer.scope.messages.append(message)
        self._blocks.append(_Block(message, start, outer.depth + 1, group_field=field))
        self._previous = message

    def _close(self) -> None:
        block = self._blocks.pop()
        at = TextRange(block.start, self._tokens.end)
        self._tokens.take()
        if block.oneof:
            block.oneof.at = at
        elif not block.extendee and isinstance(message := block.scope, MessageDefinition):
            message.at = at
            if isinstance(message.options.get("map_entry"), bool):
                message.is_map_entry = message.options.pop("map_entry") is True
            if block.group_field:
                block.group_field.at = at

    def _field(self, block: _Block, comment: str) -> None:
        tokens = self._tokens
        start = tokens.start
        label = _LABELS[tokens.take()] if tokens.token in _LABELS else None
        if label and block.oneof:
            raise tokens.error(f'a field of a oneof cannot be "{label}"', start)
        is_group = tokens.accept("group")
        type_name = "" if is_group else tokens.dotted_name("a field's type" if label else 'a field or "}"')
        entry = None
        if type_name == "map" and tokens.token == "<":
            if label or block.oneof or block.extendee:
                place = f'"{label}"' if label else "in a oneof" if block.oneof else "an extension"
                raise tokens.error(f"a map cannot be {place}", start)
            entry = self._map_entry()
        name = tokens.name("the field's name")
        tokens.expect("=")
        field = FieldDefinition(
            name=name.lower() if is_group else name,
            number=read_int32(tokens, "a field's number"),
            type_name=type_name or name,
            label=label or "",
            is_group=is_group,
            oneof=block.oneof.name if block.oneof else None,
            extendee=block.extendee,
        )
        self._options.read_brackets(field.options, field)
        scope = block.scope
        (scope.fields if isinstance(scope, MessageDefinition) and not block.extendee else scope.extensions).append(
            field
        )
        if is_group:
            self._open(block, MessageDefinition(name=name, comment=comment), start, field)
            return
        field.comment = comment
        self._end(field, start)
        if entry:
            _make_map(field, entry)
            scope.messages.append(entry)

    def _map_entry(self) -> MessageDefinition:
        tokens = self._tokens
        tokens.expect("<")
        key = FieldDefinition(name="key", number=1, type_name=tokens.dotted_name("the type of the map's keys"))
        tokens.expect(",")
        value = FieldDefinition(name="value", number=2, type_name=tokens.dotted_name("the type of the map's values"))
        if value.type_name == "map" and tokens.token == "<":
            raise tokens.error("a map's values cannot be maps: put the inner map in a message")
        tokens.expect(">")
        return MessageDefinition(name="", fields=[key, value], is_map_entry=True)


def _make_map(field: FieldDefinition, entry: MessageDefinition) -> None:
    field.label = "repeated"
    field.type_name = entry.name = map_entry_name(field.name)
    if "features" in field.options:  # A descriptor repeats them on the key and the value.
        for member in entry.fields:
            member.options = copied({"features": field.options["features"]})
