"""Makes message classes of the protobuf runtime, which really encode and decode records.

The runtime refuses some schemas that Confluent's registry stores. So each file is restated in edition 2023, in which
every field says for itself how it is written, and what has no effect on the wire is corrected or left out.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from google.protobuf import descriptor_pb2 as pb
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading.built_in import is_built_in
from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
)
from compatgate_rules.formats.protobuf.reading.names import usual_json_name
from compatgate_rules.formats.protobuf.writing.descriptors import to_descriptor

_Field = pb.FieldDescriptorProto
_Features = pb.FeatureSet
_Scope = tuple[FileDefinition, pb.FileDescriptorProto] | tuple[MessageDefinition, pb.DescriptorProto]


def message_class(linked: LinkedSchema, definition: MessageDefinition) -> type[Message]:
    """Return the class of a message of the schema or its imports. Raise `SchemaError` if the runtime refuses it.

    A name has underscores for its hyphens, and a field whose name is taken gets its number at the end.
    """
    pool = _pool_of(linked.file, tuple(linked.imports.items()))
    if isinstance(pool, str):
        raise SchemaError(f"the protobuf runtime cannot load it: {pool}")
    return GetMessageClass(pool.FindMessageTypeByName(_identifier(definition.full_name)))


@lru_cache(maxsize=16)
def _pool_of(main_file: FileDefinition, imports: tuple[tuple[str, FileDefinition], ...]) -> DescriptorPool | str:
    """Load the files into a pool of their own, or say why that fails."""
    linked = LinkedSchema(main_file, dict(imports), {})
    files = [*linked.imports.values(), main_file]
    wrapped = {enum for file in files for enum in _enums_with_taken_names(file)}
    false_entries = set(_false_map_entries(files))
    # The JSON mapping and CEL know a wrapper by the path of its file. Any other path may repeat or be empty.
    paths = [*linked.imports, ""]
    names = [path if is_built_in(path) else f"{index}.proto" for index, path in enumerate(paths)]
    pool = DescriptorPool()
    try:
        for index, file in enumerate(files):
            proto = to_descriptor(linked, file)
            # Every earlier file is imported, so that it does not matter what the text imports.
            proto.name = names[index]
            for name in ("dependency", "public_dependency", "weak_dependency", "option_dependency", "service"):
                proto.ClearField(name)
            proto.dependency.extend(names[:index])
            _restate_file(file, proto, wrapped, false_entries)
            pool.AddSerializedFile(proto.SerializeToString())
    except (SchemaError, TypeError, ValueError, KeyError) as error:
        return str(error).removeprefix("Couldn't build proto file into descriptor pool: ")
    return pool


def _restate_file(
    file: FileDefinition,
    proto: pb.FileDescriptorProto,
    wrapped: set[EnumDefinition],
    false_entries: set[MessageDefinition],
) -> None:
    checks_utf8 = file.syntax != "proto2" and proto.options.features.utf8_validation != _Features.NONE
    proto.syntax, proto.edition = "editions", pb.EDITION_2023
    proto.ClearField("options")
    proto.options.features.utf8_validation = _Features.VERIFY if checks_utf8 else _Features.NONE
    if file.package:
        proto.package = _identifier(file.package)
    scopes: list[_Scope] = [(file, proto)]
    for container, container_proto in scopes:
        nested = (
            container_proto.message_type
            if isinstance(container_proto, pb.FileDescriptorProto)
            else container_proto.nested_type
        )
        for message, message_proto in zip(container.messages, nested, strict=True):
            message_proto.options.map_entry &= message not in false_entries
            _restate_message(message, message_proto, wrapped)
            scopes.append((message, message_proto))
        for index, extension in reversed(list(enumerate(container.extensions))):
            _restate_field(extension, container_proto.extension[index], wrapped)
            if extension.extended and extension.extended.package == "google.protobuf":  # It declares an option.
                del container_proto.extension[index]
        for index, enum in reversed(list(enumerate(container.enums))):
            _restate_enum(enum, container_proto.enum_type[index])
            if enum in wrapped:
                nested.add(name=_identifier(enum.name), enum_type=[container_proto.enum_type[index]])
                del container_proto.enum_type[index]


def _restate_message(message: MessageDefinition, proto: pb.DescriptorProto, wrapped: set[EnumDefinition]) -> None:
    is_map_entry, is_message_set = proto.options.map_entry, proto.options.message_set_wire_format
    for name in ("options", "reserved_range", "reserved_name", "visibility"):
        proto.ClearField(name)
    if is_map_entry or is_message_set:
        proto.options.map_entry, proto.options.message_set_wire_format = is_map_entry, is_message_set
    proto.name = _identifier(proto.name)
    del proto.oneof_decl[len({field.oneof for field in message.fields} - {None}) :]
    names: set[str] = set()
    for field, field_proto in zip(message.fields, proto.field, strict=True):
        _restate_field(field, field_proto, wrapped)
        field_proto.name = _unused_name(field_proto.name, field.number, names)
    json_names: set[str] = set()
    for field_proto in proto.field:
        json_name = field_proto.json_name or usual_json_name(field_proto.name)
        while json_name in json_names or (json_name in names and json_name != field_proto.name):
            json_name = f"{json_name}_{field_proto.number}"
        field_proto.json_name = json_name
        json_names.add(json_name)
    for index, oneof in enumerate(proto.oneof_decl):
        oneof.ClearField("options")
        oneof.name = _unused_name(oneof.name, index, names)


def _restate_field(field: FieldDefinition, proto: _Field, wrapped: set[EnumDefinition]) -> None:
    utf8_validation = proto.options.features.utf8_validation
    proto.ClearField("options")
    proto.ClearField("proto3_optional")
    _restate_names(field, proto, wrapped)
    features = proto.options.features
    if utf8_validation:
        features.utf8_validation = utf8_validation
    if isinstance(field.target, MessageDefinition):
        proto.type = _Field.TYPE_MESSAGE
    # CEL loads these files with the C++ runtime, which refuses even a default on a map, in a oneof or on an extension.
    if field.is_delimited:
        features.message_encoding = _Features.DELIMITED
    proto.label = _Field.LABEL_REPEATED if field.label == "repeated" else _Field.LABEL_OPTIONAL
    if field.label == "repeated":
        features.repeated_field_encoding = _Features.PACKED if field.is_packed else _Features.EXPANDED
    elif field.is_required or not field.has_presence:
        features.field_presence = _Features.LEGACY_REQUIRED if field.is_required else _Features.IMPLICIT
    if not field.has_presence or isinstance(field.target, MessageDefinition):
        proto.ClearField("default_value")
    elif field.target and proto.default_value:
        proto.default_value = _identifier(proto.default_value)


def _restate_names(field: FieldDefinition, proto: _Field, wrapped: set[EnumDefinition]) -> None:
    if field.oneof is None:
        proto.ClearField("oneof_index")
    proto.name = _identifier(proto.name)
    if proto.extendee:
        proto.extendee = _identifier(proto.extendee)
    if field.target:
        proto.type_name = _identifier(proto.type_name + (f".{field.target.name}" if field.target in wrapped else ""))


def _restate_enum(enum: EnumDefinition, proto: pb.EnumDescriptorProto) -> None:
    for name in ("options", "reserved_range", "reserved_name", "visibility", "value"):
        proto.ClearField(name)
    proto.name = _identifier(proto.name)
    proto.options.features.enum_type = _Features.OPEN if enum.is_open else _Features.CLOSED
    values = [(value.name, value.number) for value in enum.values]
    if not values or (enum.is_open and values[0][1] != 0):
        # An open enum must begin with zero, which is what an unset field reads as.
        values.sort(key=lambda value: value[1] != 0)
        if not values or values[0][1] != 0:
            values.insert(0, (f"{enum.name}_UNNAMED_ZERO", 0))
    names = {proto.name}
    for name, number in values:
        proto.value.add(name=_unused_name(name, number, names), number=number)
    if len({number for _, number in values}) < len(values):
        proto.options.allow_alias = True


def _enums_with_taken_names(file: FileDefinition) -> Iterator[EnumDefinition]:
    """Find the enums that need a scope of their own, because a value's name is also used beside the enum."""
    for container in (file, *file.types()):
        if not isinstance(container, EnumDefinition):
            fields = container.fields if isinstance(container, MessageDefinition) else ()
            values = (value for enum in container.enums for value in enum.values)
            counts = Counter(member.name for member in (*container.messages, *container.enums, *fields, *values))
            yield from (enum for enum in container.enums if any(counts[value.name] > 1 for value in enum.values))


def _false_map_entries(files: list[FileDefinition]) -> Iterator[MessageDefinition]:
    """Find the messages with `map_entry` that cannot be a map's entry. On the wire they are ordinary messages."""
    for definition in (definition for file in files for definition in file.definitions()):
        match definition:
            case MessageDefinition(is_map_entry=True) if not _has_key_and_value(definition):
                yield definition
            case FieldDefinition(target=MessageDefinition(is_map_entry=True) as entry):
                if definition.label != "repeated" or definition.extendee:
                    yield entry


def _has_key_and_value(entry: MessageDefinition) -> bool:
    members = [(field.number, field.label in ("", "optional") and not field.oneof) for field in entry.fields]
    if members != [(1, True), (2, True)]:
        return False
    key, enum = entry.fields[0], entry.fields[1].target
    # The runtime reads a missing value as zero, so a closed enum must begin with that.
    lacks_zero = (
        isinstance(enum, EnumDefinition) and not enum.is_open and any(first.number for first in enum.values[:1])
    )
    return not (key.target or key.type_name in ("float", "double", "bytes") or lacks_zero)


def _unused_name(name: str, number: int, taken: set[str]) -> str:
    name = _identifier(name)
    while name in taken:
        name = _identifier(f"{name}_{number}")
    taken.add(name)
    return name


def _identifier(name: str) -> str:
    return name.replace("-", "_")
