"""Reads a `FileDescriptorProto`, which Python and .NET clients register in the place of text."""

import codecs
import re
from collections.abc import Iterable
from typing import Literal

from google.protobuf import descriptor_pb2 as pb
from google.protobuf.message import DecodeError, Message

from compatgate_rules.errors import LimitError, SchemaError
from compatgate_rules.formats.protobuf.reading import wire
from compatgate_rules.formats.protobuf.reading.definitions import (
    SCALAR_TYPES,
    EnumConstant,
    EnumDefinition,
    EnumValueDefinition,
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
    MethodDefinition,
    OneofDefinition,
    Options,
    OptionValue,
    ProtoImport,
    ServiceDefinition,
)
from compatgate_rules.formats.protobuf.reading.features import restore_edition
from compatgate_rules.formats.protobuf.reading.names import usual_json_name
from compatgate_rules.formats.protobuf.reading.option_values import as_float32
from compatgate_rules.formats.protobuf.reading.options_codec import OptionsCodec
from compatgate_rules.formats.protobuf.reading.parser import parse_text
from compatgate_rules.formats.protobuf.reading.scopes import scopes_of
from compatgate_rules.formats.protobuf.writing.literals import literal
from compatgate_rules.text.wording import show

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_DOTTED_NAME = re.compile(rf"\.?{_NAME.pattern}(\.{_NAME.pattern})*")
_BYTES_LITERAL = re.compile(r"""(?:[^\\]|\\(?:[abfnrtv\\'"]|[0-3][0-7]{2}|[0-7]{1,2}(?![0-7])|x[0-9a-fA-F]{2}))*+""")
_EDITIONS = {pb.EDITION_2023: "2023", pb.EDITION_2024: "2024"}
_SYNTAXES: dict[str, Literal["proto2", "proto3", "editions"]] = {
    "": "proto2",
    "proto2": "proto2",
    "proto3": "proto3",
    "editions": "editions",
}
_VISIBILITIES: dict[int, Literal["", "export", "local"]] = {
    pb.VISIBILITY_EXPORT: "export",
    pb.VISIBILITY_LOCAL: "local",
}
_KEYWORDS = re.compile(
    r"(optional|required|repeated|message|enum|oneof|option|reserved|extensions|extend|group|stream|export|local)(\.|$)"
)
"""Words that text does not take for the start of a type's name. Generated code begins every such name with a dot."""
_UNINTERPRETED = "(unknown_field_999)"
_Field = pb.FieldDescriptorProto


def read_descriptor(data: bytes, max_depth: int) -> FileDefinition:
    """Read a serialized `FileDescriptorProto`, or raise `SchemaError`. The result is not linked."""
    try:
        proto = pb.FileDescriptorProto.FromString(data)
        file = _DescriptorReader(proto, max_depth).file()
    except (DecodeError, UnicodeDecodeError, wire.WireError):
        raise SchemaError("the descriptor is malformed, cut off, or nested more than 100 levels deep") from None
    # Many byte strings are a message with unknown fields only.
    if not (file.name or file.package or file.imports or file.messages or file.enums or proto.syntax):
        raise SchemaError("the descriptor defines nothing")
    _check_groups(file)
    if file.syntax == "proto2":
        restore_edition(file)
    return file


class _DescriptorReader:
    def __init__(self, proto: pb.FileDescriptorProto, max_depth: int) -> None:
        self._proto = proto
        self._max_depth = max_depth
        self._codec = OptionsCodec(max_depth=max_depth)
        if _text(proto.syntax) not in _SYNTAXES:
            raise SchemaError(f"the descriptor has the unknown syntax {show(proto.syntax)}")
        self._syntax = _SYNTAXES[proto.syntax]

    def file(self) -> FileDefinition:
        proto = self._proto
        if self._syntax == "editions" and proto.edition not in _EDITIONS:
            raise SchemaError(f"the descriptor's edition is not one of {', '.join(_EDITIONS.values())}")
        return FileDefinition(
            name=_text(proto.name),
            syntax=self._syntax,
            edition=_EDITIONS[proto.edition] if self._syntax == "editions" else "",
            package=_name(proto.package, _DOTTED_NAME).lstrip(".") if proto.package else "",
            imports=self._imports(),
            options=self._options(proto.options),
            messages=[self._message(message, 1) for message in proto.message_type],
            enums=[self._enum(enum) for enum in proto.enum_type],
            extensions=self._extensions(proto.extension),
            services=[self._service(service) for service in proto.service],
        )

    def _imports(self) -> list[ProtoImport]:
        proto = self._proto
        public, weak = set(proto.public_dependency), set(proto.weak_dependency)
        if not all(0 <= index < len(proto.dependency) for index in public | weak):
            raise SchemaError("the descriptor marks an import that it does not have as public or weak")
        imports = [
            ProtoImport(_text(path), "public" if index in public else "weak" if index in weak else "")
            for index, path in enumerate(proto.dependency)
        ]
        return imports + [ProtoImport(_text(path), "option") for path in proto.option_dependency]

    def _message(self, proto: pb.DescriptorProto, depth: int) -> MessageDefinition:
        if depth > self._max_depth:
            raise LimitError(f"it is nested more than {self._max_depth} levels deep (limit max-depth)")
        options = self._options(proto.options)
        fields = [self._field(field, _oneof_of(field, proto)) for field in proto.field]
        is_map_entry = options.pop("map_entry", False) is True
        for field in fields if is_map_entry and self._syntax == "proto2" else ():
            field.label = "" if field.label == "optional" else field.label
        made_up = {
            field.oneof_index for field in proto.field if field.proto3_optional and field.HasField("oneof_index")
        }
        used = {field.oneof for field in fields}
        oneofs = [
            OneofDefinition(name=_name(oneof.name), options=self._options(oneof.options))
            for index, oneof in enumerate(proto.oneof_decl)
            if index not in made_up or oneof.name in used
        ]
        if len({oneof.name for oneof in oneofs}) < len(oneofs):
            raise SchemaError(f"the message {show(_name(proto.name))} has two oneofs with the same name")
        return MessageDefinition(
            name=_name(proto.name),
            visibility=_VISIBILITIES.get(proto.visibility, ""),
            is_map_entry=is_map_entry,
            options=options,
            fields=fields,
            oneofs=oneofs,
            messages=[self._message(nested, depth + 1) for nested in proto.nested_type],
            enums=[self._enum(enum) for enum in proto.enum_type],
            extensions=self._extensions(proto.extension),
            extension_numbers=[_numbers(numbers.start, numbers.end) for numbers in proto.extension_range],
            reserved_numbers=[_numbers(numbers.start, numbers.end) for numbers in proto.reserved_range],
            reserved_names=[_text(name) for name in proto.reserved_name],
        )

    def _extensions(self, protos: Iterable[_Field]) -> list[FieldDefinition]:
        return [self._field(proto, None, _name(proto.extendee, _DOTTED_NAME)) for proto in protos]

    def _field(self, proto: _Field, oneof: str | None, extendee: str | None = None) -> FieldDefinition:
        name = _name(proto.name)
        field = FieldDefinition(name=name, number=proto.number, type_name=_type_name(proto), oneof=oneof)
        field.extendee = extendee
        field.options = self._options(proto.options)
        field.is_group = proto.type == _Field.TYPE_GROUP
        if proto.label == _Field.LABEL_REPEATED:
            field.label = "repeated"
        elif proto.label == _Field.LABEL_REQUIRED:
            field.label = "required"
        elif proto.proto3_optional or (self._syntax == "proto2" and oneof is None):
            field.label = "optional"
        if oneof and field.label:
            raise SchemaError(f"the field {show(name)} is in a oneof, so it cannot be {field.label}")
        if proto.HasField("default_value"):
            field.default = _default(proto, field.type_name)
        if proto.HasField("json_name") and proto.json_name != usual_json_name(name):
            field.json_name = _text(proto.json_name)
        return field

    def _enum(self, proto: pb.EnumDescriptorProto) -> EnumDefinition:
        if any(value.name in ("option", "reserved") for value in proto.value):
            raise SchemaError(f"the enum {show(_name(proto.name))} has a value whose name is a keyword")
        return EnumDefinition(
            name=_name(proto.name),
            options=self._options(proto.options),
            visibility=_VISIBILITIES.get(proto.visibility, ""),
            values=[
                EnumValueDefinition(name=_name(value.name), number=value.number, options=self._options(value.options))
                for value in proto.value
            ],
            # Unlike a message's range, an enum's includes its end.
            reserved_numbers=[_numbers(numbers.start, numbers.end + 1) for numbers in proto.reserved_range],
            reserved_names=[_text(name) for name in proto.reserved_name],
        )

    def _service(self, proto: pb.ServiceDescriptorProto) -> ServiceDefinition:
        methods = [
            MethodDefinition(
                name=_name(method.name),
                options=self._options(method.options),
                input_type=_reference(method.input_type),
                output_type=_reference(method.output_type),
                client_streaming=method.client_streaming,
                server_streaming=method.server_streaming,
            )
            for method in proto.method
        ]
        return ServiceDefinition(name=_name(proto.name), options=self._options(proto.options), methods=methods)

    def _options(self, proto: Message) -> Options:
        data = proto.SerializePartialToString()
        if not data:
            return {}
        options = self._codec.decode(data, proto.DESCRIPTOR.name)
        if isinstance(unparsed := options.pop(_UNINTERPRETED, None), str):
            payloads = (wire_field.payload for wire_field in wire.wire_fields(bytes.fromhex(unparsed)))
            statements = "".join(_option_statement(pb.UninterpretedOption.FromString(payload)) for payload in payloads)
            try:
                options = parse_text(f"message M {{{statements}}}", self._max_depth).messages[0].options | options
            except SchemaError:
                raise SchemaError("the descriptor has an uninterpreted option that is not valid") from None
        return options


def _check_groups(file: FileDefinition) -> None:
    """Refuse a group that no text could declare. In text, one statement declares both the field and its message."""
    for container, scope in scopes_of(file):
        fields = container.fields if isinstance(container, MessageDefinition) else ()
        unclaimed = {message.name for message in container.messages if not message.is_map_entry}
        for field in (*fields, *container.extensions):
            if field.is_group:
                name = field.type_name.removeprefix(f".{scope}." if scope else ".")
                if name not in unclaimed or field.name != name.lower():
                    raise SchemaError(f"the group {show(field.name)} needs a message of the same name beside it")
                unclaimed.remove(name)


def _option_statement(option: pb.UninterpretedOption) -> str:
    """Write an option that the descriptor's maker has left as it was in the text."""
    parts = [(_name(part.name_part, _DOTTED_NAME), part.is_extension) for part in option.name]
    name = ".".join(f"({part})" if is_extension else part for part, is_extension in parts)
    values = [
        f"{{{_text(value)}\n}}"
        if field.name == "aggregate_value"
        else _name(value)
        if field.name == "identifier_value"
        else literal(value)
        for field, value in option.ListFields()
        if field.name != "name"
    ]
    return f"option {name} = {' '.join(values)};"


def _oneof_of(field: _Field, message: pb.DescriptorProto) -> str | None:
    if not field.HasField("oneof_index") or field.proto3_optional:
        return None
    if not 0 <= field.oneof_index < len(message.oneof_decl):
        raise SchemaError(f"the field {show(_name(field.name))} is in a oneof that its message does not have")
    return _name(message.oneof_decl[field.oneof_index].name)


def _type_name(field: _Field) -> str:
    kind = _Field.Type.Name(field.type).removeprefix("TYPE_").lower() if field.HasField("type") else ""
    if kind in SCALAR_TYPES and not field.type_name:
        return kind
    if kind in SCALAR_TYPES or not field.type_name or field.type_name in SCALAR_TYPES:
        raise SchemaError(f"the field {show(field.name)} must have either a scalar type or the name of a type")
    return _reference(field.type_name)


def _reference(value: str | bytes) -> str:
    name = _name(value, _DOTTED_NAME)
    if _KEYWORDS.match(name):
        raise SchemaError(f"the type {show(name)} begins with a keyword, so it needs its full name with a dot in front")
    return name


def _default(field: _Field, type_name: str) -> OptionValue:
    written: str | bytes = field.default_value
    if type_name == "string":
        return written
    try:
        text = _text(written)
        if type_name == "bytes" and _BYTES_LITERAL.fullmatch(text):
            return wire.decode_scalar("bytes", codecs.decode(text.encode(), "unicode_escape").encode("latin-1"))
        if type_name == "bool":
            return {"true": True, "false": False}[text]
        if type_name in ("float", "double"):
            return as_float32(float(text)) if type_name == "float" else float(text)
        if type_name not in SCALAR_TYPES:
            return EnumConstant(_name(text))
        if type_name != "bytes" and -(2**63) <= int(text) < 2**64:
            return int(text)
    except (ValueError, KeyError):
        pass
    raise SchemaError(f"the default of the field {show(field.name)} is not a valid {type_name}")


def _numbers(start: int, stop: int) -> range:
    if stop <= start:
        raise SchemaError(f"the descriptor has a range of numbers that ends before its start, {start}")
    return range(start, stop)


def _text(value: str | bytes) -> str:
    """Refuse what the runtime returns as bytes, which it does for a string that is not UTF-8."""
    if isinstance(value, bytes):
        raise SchemaError("the descriptor has a name that is not UTF-8")
    return value


def _name(value: str | bytes, pattern: re.Pattern[str] = _NAME) -> str:
    name = _text(value)
    if not pattern.fullmatch(name):
        raise SchemaError(
            f"the descriptor has the invalid name {show(name)}" if name else "the descriptor lacks a name"
        )
    return name
