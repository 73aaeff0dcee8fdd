"""Resolves the names in one file, and applies its features."""

from collections.abc import Callable

from compatgate_rules.errors import LimitError
from compatgate_rules.formats.protobuf.reading.definitions import (
    NOWHERE,
    SCALAR_TYPES,
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
    TextRange,
)
from compatgate_rules.formats.protobuf.reading.faults import FileFaults
from compatgate_rules.formats.protobuf.reading.features import Features, apply_features, file_features, needs_open_enum
from compatgate_rules.formats.protobuf.reading.symbols import NamedType, NameScope
from compatgate_rules.text.wording import show

_LONGEST_NAME = 2000
"""Full names and messages repeat other names, so long ones could need far more memory than their text."""

_MOST_PACKAGE_PARTS = 101
"""This is protoc's limit. Each part is a further scope in which every name is looked up."""

Resolver = Callable[[str, NameScope, TextRange], NamedType]


def name_types(file: FileDefinition, faults: FileFaults) -> None:
    """Give each type its package and its name within that."""
    if file.package.count(".") >= _MOST_PACKAGE_PARTS:
        raise faults.error(f"the package's name has more than {_MOST_PACKAGE_PARTS} parts", file.package_at, LimitError)
    for named in file.definitions():
        if len(named.name) > _LONGEST_NAME:
            reason = f"the name {show(named.name)} is longer than {_LONGEST_NAME} characters"
            raise faults.error(reason, named.at, LimitError)
    queue: list[tuple[str, FileDefinition | MessageDefinition]] = [("", file)]
    for prefix, holder in queue:
        definitions: list[NamedType] = [*holder.messages, *holder.enums]
        for definition in definitions:
            definition.package, definition.local_name = file.package, prefix + definition.name
            if len(file.package) + len(definition.local_name) > _LONGEST_NAME:
                reason = f"the full name of {show(definition.name)} is longer than {_LONGEST_NAME} characters"
                raise faults.error(reason, definition.at, LimitError)
            if isinstance(definition, MessageDefinition):
                queue.append((f"{definition.local_name}.", definition))


class FileLinker:
    def __init__(self, file: FileDefinition, faults: FileFaults, resolve: Resolver) -> None:
        self._file = file
        self._faults = faults
        self._resolve = resolve

    def link(self, package: NameScope) -> None:
        queue: list[tuple[FileDefinition | MessageDefinition, NameScope, Features, TextRange]]
        queue = [(self._file, package, file_features(self._file), NOWHERE)]
        for holder, scope, features, at in queue:
            for enum in holder.enums:
                enum.is_open = features.overridden_by(enum.options).enum_type == "OPEN"
            for extension in holder.extensions:
                extension.extended = self._message(extension.extendee or "", scope, extension.at)
                self._link_type(extension, scope, extension.at)
                apply_features(extension, features, is_in_map=False)
            if isinstance(holder, MessageDefinition):
                self._link_fields(holder, scope, features, at)
            # A map's entry is not written in the text, so an error in it is shown at the map.
            maps = _positions_by_type(holder) if holder.messages else {}
            for message in holder.messages:
                inner_features = features.overridden_by(message.options)
                queue.append((message, scope.inner[message.name], inner_features, maps.get(message.name, NOWHERE)))
        for service in self._file.services:
            for method in service.methods:
                method.input_target = self._message(method.input_type, package, method.at)
                method.output_target = self._message(method.output_type, package, method.at)

    def _link_fields(self, message: MessageDefinition, scope: NameScope, features: Features, at: TextRange) -> None:
        by_oneof = {oneof.name: features.overridden_by(oneof.options) for oneof in message.oneofs}
        is_in_map = message.is_map_entry
        for field in message.fields:
            if field.type_name not in SCALAR_TYPES:
                self._link_type(field, scope, at if field.at == NOWHERE else field.at)
            apply_features(field, by_oneof.get(field.oneof, features) if field.oneof else features, is_in_map=is_in_map)
            enum = field.target
            if isinstance(enum, EnumDefinition) and enum.may_be_open and needs_open_enum(field, self._file):
                enum.is_open = True  # protoc allows this field only if the enum's file is an edition.

    def _link_type(self, field: FieldDefinition, scope: NameScope, at: TextRange) -> None:
        if field.is_group:
            field.target = self._message(field.type_name, scope, at)
        elif field.type_name not in SCALAR_TYPES:
            field.target = self._resolve(field.type_name, scope, at)

    def _message(self, name: str, scope: NameScope, at: TextRange) -> MessageDefinition:
        target = None if name in SCALAR_TYPES else self._resolve(name, scope, at)
        if not isinstance(target, MessageDefinition):
            raise self._faults.error(f"{show(name)} is used where only a message can be", at)
        return target


def _positions_by_type(holder: FileDefinition | MessageDefinition) -> dict[str, TextRange]:
    return {field.type_name: field.at for field in holder.fields} if isinstance(holder, MessageDefinition) else {}


def linked_schema(files: list[FileDefinition]) -> LinkedSchema:
    """Put linked files together. The last is the schema's own."""
    extensions: dict[MessageDefinition, list[FieldDefinition]] = {}
    for file in files:
        messages = [definition for definition in file.types() if isinstance(definition, MessageDefinition)]
        for extension in (*file.extensions, *(nested for message in messages for nested in message.extensions)):
            if extension.extended:
                extensions.setdefault(extension.extended, []).append(extension)
    return LinkedSchema(files[-1], {file.name: file for file in files[:-1]}, extensions)
