"""Reads a schema with protoc and with our reader, and puts both results in one form that can be compared."""

import math

from google.protobuf import descriptor_pb2, descriptor_pool

from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.reading.definitions import EnumConstant, EnumDefinition
from compatgate_rules.formats.protobuf.reading.loader import load
from compatgate_rules.formats.protobuf.reading.names import usual_json_name
from compatgate_rules.schema import Limits, Schema

_Field = descriptor_pb2.FieldDescriptorProto


def read(text, references=None, *, strict=True, **limits):
    schema = Schema(text, "PROTOBUF", references=references or {})
    return load(schema, ParseOptions(strict, (), Limits(**limits)))


def our_facts(file, text=None):
    """Map each definition's name to what we read of it. With the file's `text`, add comments and positions."""
    facts = {"": (file.package, file.edition or file.syntax, [imported[:2] for imported in file.imports])}

    def add(name, definition, *details):
        facts[name] = (*details, definition.options.get("deprecated", False))
        if text is not None:
            # protoc's range starts after `export` or `local`.
            written = text[slice(*definition.at)].removeprefix(getattr(definition, "visibility", ""))
            facts[name] += (_words(definition.comment), "".join(written.split()))

    def add_fields(scope, fields):
        for position, field in enumerate(fields):
            add(
                f"{scope}.{field.name}",
                field,
                (position, field.number, field.label == "repeated", field.oneof),
                f".{field.target.full_name}" if field.target else field.type_name,
                f".{field.extended.full_name}" if field.extended else "",
                field.json_name or usual_json_name(field.name),
                (field.is_required, field.has_presence, field.is_packed, field.is_delimited),
                _comparable(field.default),
            )

    package = f".{file.package}" if file.package else ""
    add_fields(package, file.extensions)
    facts["order"] = [nested.name for nested in file.messages]
    for definition in file.types():
        name = f".{definition.full_name}"
        reserved = ([(span.start, span.stop) for span in definition.reserved_numbers], definition.reserved_names)
        if isinstance(definition, EnumDefinition):
            add(name, definition, reserved, definition.is_open)
            for position, value in enumerate(definition.values):
                add(f"{name}.{value.name}", value, position, value.number)
            continue
        ranges = [(span.start, span.stop) for span in definition.extension_numbers]
        add(
            name, definition, reserved, ranges, definition.is_map_entry, [nested.name for nested in definition.messages]
        )
        add_fields(name, definition.fields)
        add_fields(name, definition.extensions)
        for oneof in definition.oneofs:
            add(f"{name}.{oneof.name}", oneof)
    for service in file.services:
        add(f"{package}.{service.name}", service)
        for method in service.methods:
            types = (f".{method.input_target.full_name}", f".{method.output_target.full_name}")
            streams = (method.client_streaming, method.server_streaming)
            add(f"{package}.{service.name}.{method.name}", method, types, streams)
    return facts


def protoc_facts(descriptors, text=None):
    """Do the same for the last descriptor. Protobuf's own runtime says what the features mean."""
    pool = descriptor_pool.DescriptorPool()
    for descriptor in descriptors:
        pool.Add(descriptor)
    file = descriptors[-1]
    modifiers = dict.fromkeys(file.public_dependency, "public") | dict.fromkeys(file.weak_dependency, "weak")
    imports = [(path, modifiers.get(index, "")) for index, path in enumerate(file.dependency)]
    imports += [(path, "option") for path in file.option_dependency]
    syntax = descriptor_pb2.Edition.Name(file.edition)[-4:] if file.edition else file.syntax or "proto2"
    facts = {"": (file.package, syntax, imports)}
    locations = {tuple(location.path): location for location in file.source_code_info.location}
    lines = [line.encode().expandtabs(8) for line in (text or "").split("\n")]

    def add(name, proto, path, *details):
        facts[name] = (*details, getattr(proto.options, "deprecated", False))
        if text is not None:
            location = locations.get(path)
            comment = _words(f"{location.leading_comments}\n{location.trailing_comments}") if location else []
            facts[name] += (comment, _spanned(lines, location.span) if location else "")

    def add_fields(scope, fields, path, message=None):
        for position, field in enumerate(fields):
            name = f"{scope}.{field.name}"
            if field.extendee:
                live = pool.FindExtensionByName(name[1:])
            else:
                live = pool.FindMessageTypeByName(scope[1:]).fields_by_name[field.name]
            is_in_oneof = field.HasField("oneof_index") and not field.proto3_optional
            add(
                name,
                field,
                (*path, position),
                (
                    position,
                    field.number,
                    live.is_repeated,
                    message.oneof_decl[field.oneof_index].name if is_in_oneof else None,
                ),
                field.type_name or _Field.Type.Name(field.type).removeprefix("TYPE_").lower(),
                field.extendee,
                field.json_name or usual_json_name(field.name),
                (live.is_required, live.has_presence, live.is_packed, live.type == live.TYPE_GROUP),
                _comparable(_default(field, live)),
            )

    def add_types(scope, messages, enums, paths):
        for index, enum in enumerate(enums):
            name, path = f"{scope}.{enum.name}", (*paths[1], index)
            reserved = ([(span.start, span.end + 1) for span in enum.reserved_range], list(enum.reserved_name))
            add(name, enum, path, reserved, not pool.FindEnumTypeByName(name[1:]).is_closed)
            for position, value in enumerate(enum.value):
                add(f"{name}.{value.name}", value, (*path, 2, position), position, value.number)
        for index, message in enumerate(messages):
            name, path = f"{scope}.{message.name}", (*paths[0], index)
            reserved = ([(span.start, span.end) for span in message.reserved_range], list(message.reserved_name))
            ranges = [(span.start, span.end) for span in message.extension_range]
            nested = [inner.name for inner in message.nested_type]
            add(name, message, path, reserved, ranges, message.options.map_entry, nested)
            add_fields(name, message.field, (*path, 2), message)
            add_fields(name, message.extension, (*path, 6))
            made_up = {field.oneof_index for field in message.field if field.proto3_optional}
            for position, oneof in enumerate(message.oneof_decl):
                if position not in made_up:
                    add(f"{name}.{oneof.name}", oneof, (*path, 8, position))
            add_types(name, message.nested_type, message.enum_type, ((*path, 3), (*path, 4)))

    package = f".{file.package}" if file.package else ""
    add_fields(package, file.extension, (7,))
    facts["order"] = [message.name for message in file.message_type]
    add_types(package, file.message_type, file.enum_type, ((4,), (5,)))
    for index, service in enumerate(file.service):
        add(f"{package}.{service.name}", service, (6, index))
        for position, method in enumerate(service.method):
            types, streams = (method.input_type, method.output_type), (method.client_streaming, method.server_streaming)
            add(f"{package}.{service.name}.{method.name}", method, (6, index, 2, position), types, streams)
    return facts


def _default(field, live):
    if not field.HasField("default_value"):
        return None
    if field.type == _Field.TYPE_ENUM:
        return EnumConstant(field.default_value)
    return float(field.default_value) if field.type in (_Field.TYPE_FLOAT, _Field.TYPE_DOUBLE) else live.default_value


def _comparable(default):
    if isinstance(default, float):
        return "nan" if math.isnan(default) else repr(default)
    return repr(default.encode() if type(default) is str else default)


def _words(comment):
    """protoc keeps a comment's white space and further markers, and we do not."""
    return comment.replace("/", " ").replace("*", " ").split()


def _spanned(lines, span):
    first, start, last, end = span if len(span) == 4 else (span[0], span[1], span[0], span[2])
    chosen = lines[first : last + 1]
    chosen[-1] = chosen[-1][:end]
    return "".join(b"".join(chosen)[start:].decode().split())
