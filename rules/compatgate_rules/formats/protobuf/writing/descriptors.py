"""Writes a linked file as a `FileDescriptorProto`, as protoc would.

Confluent's registry stores texts that no runtime loads as they are. Where a correction changes nothing that a client
can see, such as adding an import or dropping an empty oneof, it is made here.
"""

import base64
import math

from google.protobuf import descriptor_pb2 as pb
from google.protobuf.message import DecodeError, Message

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumConstant,
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
    Options,
    OptionValue,
    ServiceDefinition,
    TypeDefinition,
    as_list,
)
from compatgate_rules.formats.protobuf.reading.options_codec import OptionsCodec
from compatgate_rules.formats.protobuf.writing.literals import escaped_bytes, literal, members

_Field = pb.FieldDescriptorProto
_LABELS = {"repeated": _Field.LABEL_REPEATED, "required": _Field.LABEL_REQUIRED}
_VISIBILITIES = {"export": pb.VISIBILITY_EXPORT, "local": pb.VISIBILITY_LOCAL}
_NAME_IN_CONFLUENT = "default"


def serialize(linked: LinkedSchema) -> str:
    """Write the schema as a registry does for `format=serialized`."""
    return base64.b64encode(to_descriptor(linked, linked.file).SerializeToString()).decode()


def to_descriptor(linked: LinkedSchema, file: FileDefinition) -> pb.FileDescriptorProto:
    """Write the schema's own file, or one of its imports."""
    try:
        return _DescriptorWriter(linked, file).write()
    except (ValueError, DecodeError) as error:
        raise SchemaError(f"a descriptor cannot hold it: {error}") from None


def default_text(field: FieldDefinition, default: OptionValue) -> str:
    """Write a default as a descriptor holds it."""
    if field.type_name == "bytes" and isinstance(default, str | bytes):
        return escaped_bytes(default if isinstance(default, bytes) else default.encode()).replace("'", "\\'")
    if isinstance(default, float) and math.isfinite(default):
        return repr(default).removesuffix(".0")
    if isinstance(default, bytes):
        return default.decode(errors="replace")
    return default if isinstance(default, str) else literal(default)


class _DescriptorWriter:
    def __init__(self, linked: LinkedSchema, file: FileDefinition) -> None:
        self._linked = linked
        self._file = file
        self._codec = OptionsCodec(linked)
        self._used_types: set[TypeDefinition] = set()

    def write(self) -> pb.FileDescriptorProto:
        file = self._file
        path = next((path for path, imported in self._linked.imports.items() if imported is file), None)
        proto = pb.FileDescriptorProto(name=path or file.name or _NAME_IN_CONFLUENT, package=file.package or None)
        if file.syntax != "proto2":
            proto.syntax = file.syntax
        if file.syntax == "editions":
            proto.edition = pb.Edition.Value(f"EDITION_{file.edition}")
        self._add_options(proto.options, file.options, file.package)
        for message in file.messages:
            self._message(message, proto.message_type.add())
        proto.enum_type.extend(map(self._enum, file.enums))
        proto.extension.extend(self._field(extension, file.package) for extension in file.extensions)
        proto.service.extend(map(self._service, file.services))
        self._add_imports(proto)
        return proto

    def _add_imports(self, proto: pb.FileDescriptorProto) -> None:
        """List the imports that exist, and the files whose types are used without an import."""
        files = self._linked.imports
        modifiers = {entry.path: entry.modifier for entry in self._file.imports if entry.path in files}
        visible = list(modifiers)
        for path in visible:
            public = (entry.path for entry in files[path].imports if entry.modifier == "public")
            visible += [other for other in public if other in files and other not in visible]
        for path, file in files.items():
            if path not in visible and file is not self._file and not self._used_types.isdisjoint(file.types()):
                modifiers[path] = ""
        for path, modifier in modifiers.items():
            if modifier in ("public", "weak"):
                indexes = proto.public_dependency if modifier == "public" else proto.weak_dependency
                indexes.append(len(proto.dependency))
            (proto.option_dependency if modifier == "option" else proto.dependency).append(path)

    def _message(self, message: MessageDefinition, proto: pb.DescriptorProto) -> None:
        proto.name = message.name
        if message.visibility:
            proto.visibility = _VISIBILITIES[message.visibility]
        self._add_options(proto.options, message.options, message.full_name)
        if message.is_map_entry:
            proto.options.map_entry = True
        proto.field.extend(self._field(field, message.full_name) for field in message.fields)
        self._add_oneofs(message, proto)
        for nested in message.messages:
            self._message(nested, proto.nested_type.add())
        proto.enum_type.extend(map(self._enum, message.enums))
        proto.extension.extend(self._field(extension, message.full_name) for extension in message.extensions)
        for numbers in message.extension_numbers:
            proto.extension_range.add(start=numbers.start, end=numbers.stop)
        for numbers in message.reserved_numbers:
            proto.reserved_range.add(start=numbers.start, end=min(numbers.stop, 2**31 - 1))
        proto.reserved_name.extend(message.reserved_names)

    def _add_oneofs(self, message: MessageDefinition, proto: pb.DescriptorProto) -> None:
        used = {field.oneof for field in message.fields}
        indexes: dict[str, int] = {}
        for oneof in message.oneofs:
            if oneof.name in used and oneof.name not in indexes:
                indexes[oneof.name] = len(indexes)
                self._add_options(proto.oneof_decl.add(name=oneof.name).options, oneof.options, message.full_name)
        names = {*indexes, *(field.name for field in message.fields)}
        for field, field_proto in zip(message.fields, proto.field, strict=True):
            if field.oneof is not None:
                field_proto.oneof_index = indexes[field.oneof]
            elif field_proto.proto3_optional and message.is_map_entry:
                field_proto.ClearField("proto3_optional")
            elif field_proto.proto3_optional:  # Such a field is the only member of a oneof that is made up for it.
                name = field.name if field.name.startswith("_") else f"_{field.name}"
                while name in names:
                    name = f"X{name}"
                names.add(name)
                field_proto.oneof_index = len(proto.oneof_decl)
                proto.oneof_decl.add(name=name)

    def _field(self, field: FieldDefinition, scope: str) -> _Field:
        is_proto3 = self._file.syntax == "proto3"
        label = _LABELS.get(field.label, _Field.LABEL_OPTIONAL)
        proto = _Field(name=field.name, number=field.number, label=label, json_name=field.json_name)
        if field.target is None:
            proto.type = _Field.Type.Value(f"TYPE_{field.type_name.upper()}")
        else:
            message_type = _Field.TYPE_GROUP if field.is_group else _Field.TYPE_MESSAGE
            proto.type = _Field.TYPE_ENUM if isinstance(field.target, EnumDefinition) else message_type
            proto.type_name = self._name_of(field.target)
        if field.extendee is not None:
            proto.extendee = self._name_of(field.extended) if field.extended else field.extendee
        if is_proto3 and field.label == "optional":
            proto.proto3_optional = True
        if field.default is not None and not is_proto3:
            proto.default_value = default_text(field, field.default)
        self._add_options(proto.options, field.options, scope)
        return proto

    def _enum(self, enum: EnumDefinition) -> pb.EnumDescriptorProto:
        proto = pb.EnumDescriptorProto(name=enum.name, reserved_name=enum.reserved_names)
        if enum.visibility:
            proto.visibility = _VISIBILITIES[enum.visibility]
        scope = enum.full_name.rpartition(".")[0]
        self._add_options(proto.options, enum.options, scope)
        if len({value.number for value in enum.values}) < len(enum.values):
            proto.options.allow_alias = True
        for value in enum.values:
            self._add_options(proto.value.add(name=value.name, number=value.number).options, value.options, scope)
        for numbers in enum.reserved_numbers:
            proto.reserved_range.add(start=numbers.start, end=numbers.stop - 1)
        return proto

    def _service(self, service: ServiceDefinition) -> pb.ServiceDescriptorProto:
        proto = pb.ServiceDescriptorProto(name=service.name)
        self._add_options(proto.options, service.options, self._file.package)
        for method in service.methods:
            method_proto = proto.method.add(
                name=method.name,
                input_type=self._name_of(method.input_target) if method.input_target else method.input_type,
                output_type=self._name_of(method.output_target) if method.output_target else method.output_type,
                client_streaming=method.client_streaming or None,
                server_streaming=method.server_streaming or None,
            )
            self._add_options(method_proto.options, method.options, self._file.package)
        return proto

    def _name_of(self, definition: TypeDefinition) -> str:
        self._used_types.add(definition)
        return f".{definition.full_name}"

    def _add_options(self, proto: Message, options: Options, scope: str) -> None:
        if not options:
            return
        encoded, left_over = self._codec.encode(options, proto.DESCRIPTOR.name, scope)
        # An option whose declaration is absent has no number. A descriptor has a place for it, which runtimes ignore.
        uninterpreted = [_uninterpreted(key, item) for key, value in left_over.items() for item in as_list(value)]
        proto.MergeFromString(encoded + pb.FileOptions(uninterpreted_option=uninterpreted).SerializeToString())


def _uninterpreted(key: str, value: OptionValue) -> pb.UninterpretedOption:
    option = pb.UninterpretedOption()
    option.name.add(name_part=key.strip("()"), is_extension=key.startswith("("))
    match value:
        case dict():
            option.aggregate_value = members(value)
        case bool() | EnumConstant():
            option.identifier_value = literal(value)
        case str() | bytes():
            option.string_value = value if isinstance(value, bytes) else value.encode()
        case int() if 0 <= value < 2**64:
            option.positive_int_value = value
        case int() if -(2**63) <= value < 0:
            option.negative_int_value = value
        case int() | float():
            option.double_value = value
    return option
