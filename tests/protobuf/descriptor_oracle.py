"""Puts definitions and descriptors in forms that can be compared with those of protoc."""

import dataclasses
import json

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from compatgate_rules.formats import FORMATS
from compatgate_rules.formats.protobuf.reading.definitions import Definition, FileDefinition
from compatgate_rules.formats.protobuf.reading.names import usual_json_name
from compatgate_rules.schema import Schema
from tests.support.schemas import shared

PROTOBUF = FORMATS["PROTOBUF"]
_LINKS = ("target", "extended", "input_target", "output_target")
_NAMES_OF_LINKS = ("type_name", "extendee", "input_type", "output_type")


def schema(text, references=None):
    return Schema(text, "PROTOBUF", references=references or {})


def said_by(value, *, comments=False):
    """List what linked definitions say, apart from where they are written and how they spell the names of types."""
    if isinstance(value, Definition | FileDefinition):
        skipped = {"at", "package_at", "options_at", "has_comments", "may_be_open", *_LINKS}
        skipped |= set() if comments else {"comment"}
        said = {
            attribute.name: getattr(value, attribute.name)
            for attribute in dataclasses.fields(value)
            if attribute.name not in skipped
        }
        for link, name in zip(_LINKS, _NAMES_OF_LINKS, strict=True):
            if target := getattr(value, link, None):
                said[name] = target.full_name
        if isinstance(value, FileDefinition):
            said |= {"name": "", "imports": [imported[:2] for imported in value.imports]}
            features = dict(value.options.get("features", {}))
            features.pop("enforce_naming_style", None)
            said["options"] = value.options | {"features": features}
        elif said.get("is_map_entry"):  # Only an entry that is written out has labels.
            said["fields"] = [dataclasses.replace(field, label="") for field in value.fields]
        return said_by(said, comments=comments)
    if isinstance(value, dict):
        return {key: said_by(member, comments=comments) for key, member in value.items()}
    if isinstance(value, list):
        return [said_by(item, comments=comments) for item in value]
    return (type(value).__name__, repr(value))


def comparable(descriptor, imported, *, with_imports=True):
    """Read a descriptor with its custom options, and drop what protoc is free to write in another way."""
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(descriptor_pb2.DESCRIPTOR.serialized_pb)
    for dependency in imported:
        if dependency.name != descriptor_pb2.DESCRIPTOR.name:
            message_factory.GetMessageClassesForFiles([pool.Add(dependency).name], pool)
    file_class = message_factory.GetMessageClass(pool.FindMessageTypeByName("google.protobuf.FileDescriptorProto"))
    file = file_class.FromString(descriptor.SerializeToString())
    file.ClearField("name")
    file.options.features.SetInParent()
    file.options.features.ClearField("enforce_naming_style")  # protoc leaves this out of a descriptor.
    if not with_imports:
        file.ClearField("dependency")
    for method in (method for service in file.service for method in service.method):
        if not method.options.ByteSize():
            method.ClearField("options")
    fields, messages = list(file.extension), list(file.message_type)
    for message in messages:
        messages += message.nested_type
        fields += [*message.field, *message.extension]
    for field in fields:
        field.json_name = field.json_name or usual_json_name(field.name)
        if field.default_value and field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
            field.default_value = repr(float(field.default_value))
    return text_format.MessageToString(file)


def real_versions():
    """Yield the label, the text and the imports of every version in the corpus."""
    for path in sorted(shared("corpus", "protobuf").glob("*.jsonl")):
        for history in map(json.loads, path.read_text().splitlines()):
            for version in history["versions"]:
                yield f"{history['subject']} {version['label']}", version["schema"], version.get("imports", {})
