"""Converts options between plain values, as text gives them, and the bytes that a descriptor holds.

A field whose type is not known is kept under a name such as `(unknown_field_50001)`, with its bytes in hexadecimal.
That is valid in text too, and it is encoded as the same bytes again.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from compatgate_rules.errors import LimitError
from compatgate_rules.formats.protobuf.reading import wire
from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumConstant,
    EnumDefinition,
    EnumValueDefinition,
    FieldDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
    Options,
    OptionValue,
    as_list,
)
from compatgate_rules.formats.protobuf.reading.known_options import known_options
from compatgate_rules.formats.protobuf.reading.scopes import option_holders, scopes_of
from compatgate_rules.formats.protobuf.reading.wire import WireError, WireField, WireType
from compatgate_rules.formats.protobuf.writing.literals import literal

_UNKNOWN_FIELD = re.compile(r"\(?unknown_field_([0-9]{1,9})\)?")
_DEEPEST_VALUE = 100
"""The nesting at which the protobuf runtimes stop."""


class OptionsCodec:
    """Knows the standard options, those in `known_options.py`, and those that a schema and its references declare."""

    def __init__(
        self, linked: LinkedSchema | None = None, max_depth: int = _DEEPEST_VALUE, *, as_generated: bool = False
    ) -> None:
        """With `as_generated`, decoding skips the options that protoc leaves out of generated code."""
        self._as_generated = as_generated
        self._max_depth = min(max_depth, _DEEPEST_VALUE)
        self._named: dict[tuple[str, str], FieldDefinition] = {}
        self._numbered: dict[tuple[str, int], tuple[str, FieldDefinition]] = {}
        self._members: dict[MessageDefinition, dict[str | int, FieldDefinition]] = {}
        self._symbols: dict[EnumDefinition, dict[str | int, EnumValueDefinition]] = {}
        for extendee, name, field in (*known_options().extensions, *_declared_extensions(linked)):
            self._named[extendee, name] = field
            self._numbered[extendee, field.number] = name, field

    def decode(self, data: bytes, kind: str) -> Options:
        """Read an options message, such as `FieldOptions`. Raise `WireError` if it is malformed."""
        return self._decode_message(data, known_options().messages[kind], 0)

    def encode(self, options: Options, kind: str, scope: str) -> tuple[bytes, Options]:
        """Return the encoded options, and those that cannot be encoded because no type is known that suits them."""
        message = known_options().messages[kind]
        encoded, left_over = [], {}
        for key, value in options.items():
            try:
                encoded.append(self._encode_member(key, value, message, scope))
            except WireError:
                left_over[key] = value
        return b"".join(encoded), left_over

    def respelled(self, options: Options, kind: str, scope: str) -> Options:
        """Give options the full names and the values that they have when they are read from a descriptor."""
        encoded, left_over = self.encode(options, kind, scope)
        return self.decode(encoded, kind) | left_over

    def _decode_message(self, data: bytes, message: MessageDefinition, depth: int) -> Options:
        if depth > self._max_depth:
            raise LimitError(f"an option's value is nested more than {self._max_depth} levels deep (limit max-depth)")
        by_number: dict[int, list[WireField]] = {}
        for wire_field in wire.wire_fields(data):
            by_number.setdefault(wire_field.number, []).append(wire_field)
        members: Options = {}
        for number, wire_fields in sorted(by_number.items()):
            if found := self._field_numbered(number, message):
                if self._as_generated and found[1].options.get("retention") == "RETENTION_SOURCE":
                    continue
                with suppress(WireError):  # Another option than the known one may have this number.
                    if values := self._decode_values(wire_fields, found[1], depth):
                        members[found[0]] = values if len(values) > 1 else values[0]
                    continue
            key = f"unknown_field_{number}" if depth else f"(unknown_field_{number})"
            members[key] = b"".join(wire_field.whole for wire_field in wire_fields).hex()
        return members

    def _field_numbered(self, number: int, message: MessageDefinition) -> tuple[str, FieldDefinition] | None:
        if field := self._members_of(message).get(number):
            return field.target.name if field.is_group and field.target else field.name, field
        if extension := self._numbered.get((message.full_name, number)):
            return f"({extension[0]})", extension[1]
        return None

    def _decode_values(self, wire_fields: list[WireField], field: FieldDefinition, depth: int) -> list[OptionValue]:
        is_repeated, target, wire_type = field.label == "repeated", field.target, wire.wire_type_of_field(field)
        payloads: list[bytes] = []
        for wire_field in wire_fields:
            if wire_field.wire_type == wire_type:
                payloads.append(wire_field.payload)
            elif is_repeated and wire_field.wire_type == WireType.LENGTH:
                payloads += wire.packed_items(wire_field.payload, wire_type)
            else:
                raise WireError("the wire type does not suit the field")
        if isinstance(target, MessageDefinition):
            merged = payloads if is_repeated else [b"".join(payloads)]
            messages = [self._decode_message(payload, target, depth + 1) for payload in merged]
            if target.is_map_entry:  # A map has no order, and the last value for a key counts.
                by_key = {repr(entry.get("key")): entry for entry in messages}
                return [by_key[key] for key in sorted(by_key)]
            return list(messages)
        if not is_repeated:
            is_zero = not payloads[-1] if wire_type == WireType.LENGTH else not any(payloads[-1])
            payloads = [] if is_zero and not field.has_presence else payloads[-1:]
        if target is None:
            return [wire.decode_scalar(field.type_name, payload) for payload in payloads]
        symbols = self._symbols_of(target)
        numbers = [cast("int", wire.decode_scalar("int32", payload)) for payload in payloads]
        return [EnumConstant(symbols[number].name) if number in symbols else number for number in numbers]

    def _encode_member(self, key: str, value: OptionValue, message: MessageDefinition, scope: str) -> bytes:
        field = self._field_named(key, message, scope)
        if field is None:
            return _unknown_bytes(key, value)
        values = as_list(value)
        if len(values) != 1 and field.label != "repeated" and not isinstance(field.target, MessageDefinition):
            raise WireError("the field takes one value")
        wire_type = wire.wire_type_of_field(field)
        return b"".join(
            wire.encode_field(field.number, wire_type, self._payload(item, field, scope)) for item in values
        )

    def _field_named(self, key: str, message: MessageDefinition, scope: str) -> FieldDefinition | None:
        if not key.startswith("("):
            return self._members_of(message).get(key)
        name = key[1:-1]
        parts = scope.split(".")
        names = (".".join([*parts[:length], name]).lstrip(".") for length in range(len(parts), -1, -1))
        return next(filter(None, (self._named.get((message.full_name, full_name)) for full_name in names)), None)

    def _payload(self, value: OptionValue, field: FieldDefinition, scope: str) -> bytes:
        if isinstance(field.target, MessageDefinition):
            if not isinstance(value, dict):
                raise WireError("the value is not a message")
            return b"".join(self._encode_member(key, member, field.target, scope) for key, member in value.items())
        if isinstance(field.target, EnumDefinition):
            symbol = self._symbols_of(field.target).get(value) if isinstance(value, str) else None
            return wire.encode_scalar("int32", symbol.number if symbol else value)
        return wire.encode_scalar(field.type_name, value)

    def _members_of(self, message: MessageDefinition) -> dict[str | int, FieldDefinition]:
        """Index the fields by name and by number. Text may also name a group by its type."""
        if message not in self._members:
            groups = {field.target.name: field for field in message.fields if field.is_group and field.target}
            self._members[message] = {key: field for field in message.fields for key in (field.name, field.number)}
            self._members[message].update(groups.items())
        return self._members[message]

    def _symbols_of(self, enum: EnumDefinition) -> dict[str | int, EnumValueDefinition]:
        if enum not in self._symbols:
            self._symbols[enum] = {key: value for value in reversed(enum.values) for key in (value.name, value.number)}
        return self._symbols[enum]


def resolve_options(linked: LinkedSchema, files: list[FileDefinition], max_depth: int) -> None:
    """Read the custom options of these linked files by their declarations, so that text and descriptor agree.

    This decodes what a descriptor had as unknown fields, and gives an option in text its full name.
    """
    codec = None
    done: dict[tuple[str, str, str], Options] = {}  # Many fields have the same rules.
    for file in files:
        for owner, kind, scope in option_holders(file):
            if owner.options and not all(_is_plain(key, value) for key, value in owner.options.items()):
                codec = codec or OptionsCodec(linked, max_depth)
                if (written := (kind, scope, literal(owner.options))) not in done:
                    done[written] = codec.respelled(owner.options, kind, scope)
                owner.options = done[written]


def _is_plain(key: str, value: OptionValue) -> bool:
    """Recognise the most common options, which mean the same however they are spelt. Skipping them saves time."""
    return not key.startswith("(") or (key.startswith("(confluent.") and isinstance(value, dict))


def _declared_extensions(linked: LinkedSchema | None) -> Iterator[tuple[str, str, FieldDefinition]]:
    if linked is None or not linked.extensions:
        return
    for file in (*linked.imports.values(), linked.file):
        for container, scope in scopes_of(file):
            # Clients send older copies of Confluent's options, which must not change how they are read.
            for field in container.extensions if scope != "confluent" else ():
                if field.extended:
                    yield field.extended.full_name, f"{scope}.{field.name}".lstrip("."), field


def _unknown_bytes(key: str, value: OptionValue) -> bytes:
    if (match := _UNKNOWN_FIELD.fullmatch(key)) and isinstance(value, str):
        with suppress(ValueError):
            data = bytes.fromhex(value)
            if {wire_field.number for wire_field in wire.wire_fields(data)} == {int(match[1])}:
                return data
    raise WireError("no such option is known")
