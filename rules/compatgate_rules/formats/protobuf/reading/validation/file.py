"""Walks through a new schema's own file, and applies each check."""

from collections.abc import Iterator
from functools import cache

from compatgate_rules.formats.protobuf.reading.definitions import (
    LARGEST_FIELD_NUMBER,
    NOWHERE,
    Definition,
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
)
from compatgate_rules.formats.protobuf.reading.faults import FileFaults
from compatgate_rules.formats.protobuf.reading.features import Features, file_features
from compatgate_rules.formats.protobuf.reading.validation import fields, names, numbers
from compatgate_rules.formats.protobuf.reading.validation.options import check_options
from compatgate_rules.formats.protobuf.reading.validation.wording import described
from compatgate_rules.text.wording import show

_SKIPS_JSON_CHECKS = "deprecated_legacy_json_field_conflicts"


def validate(linked: LinkedSchema, faults: FileFaults) -> None:
    _Validator(linked, faults).check_file()


class _Validator:
    def __init__(self, linked: LinkedSchema, faults: FileFaults) -> None:
        self._linked = linked
        self._file = linked.file
        self._faults = faults
        self._private_types = {private for file in linked.imports.values() for private in _private_types(file)}
        # Many fields may ask about one large type.
        self._value_names = cache(lambda enum: {value.name for value in enum.values})
        self._extension_numbers = cache(lambda message: numbers.NumberRanges(message.extension_numbers))
        self._first_extensions = cache(
            lambda message: {field.number: field for field in linked.extensions[message][::-1]}
        )

    def check_file(self) -> None:
        file, faults = self._file, self._faults
        self._check_imports()
        names.check_package(file, list(self._linked.imports.values()), faults)
        check_options(file, None, None, faults)
        queue: list[tuple[FileDefinition | MessageDefinition, Features]] = [(file, file_features(file))]
        for scope, features in queue:
            owner = scope if isinstance(scope, MessageDefinition) else None
            self._check_members(list(names.names_in(scope)), owner)
            if owner:
                self._check_message(owner, features)
            for enum in scope.enums:
                self._check_enum(enum)
            for extension in scope.extensions:
                self._check_field(extension, owner)
                self._check_extension(extension, owner)
            queue += [(message, features.overridden_by(message.options)) for message in scope.messages]
        for service in file.services:
            self._check_members(list(service.methods), service)
            for method in service.methods:
                self._check_use(method, service, method.input_target)
                self._check_use(method, service, method.output_target)

    def _refuse(self, definition: Definition, owner: Definition | None, *problems: str) -> None:
        for problem in problems:
            self._faults.refuse(f"{described(definition, owner)} {problem}", definition.at)

    def _check_imports(self) -> None:
        positions = {path: position for position, path in enumerate(self._linked.imports)}
        for path, file in self._linked.imports.items():
            for imported in file.imports:
                if positions.get(imported.path, -1) >= positions[path]:  # Only a cycle cannot be put in order.
                    cycle = f"{show(path)} imports {show(imported.path)}, which leads back to it"
                    self._faults.refuse(f"its imports form a cycle: {cycle}", NOWHERE)
        is_2024 = self._file.edition >= "2024"
        for path, modifier, at in self._file.imports:
            if modifier == ("weak" if is_2024 else "option"):
                problem = "is not allowed from edition 2024 on" if is_2024 else "needs edition 2024"
                self._faults.refuse(f'"import {modifier}" of {show(path)} {problem}', at)

    def _check_members(self, members: list[Definition], owner: Definition | None) -> None:
        names.check_names(members, owner, self._faults)
        for member in members:
            if member.options:
                check_options(self._file, member, owner, self._faults)

    def _check_message(self, message: MessageDefinition, features: Features) -> None:
        numbers.check_message_numbers(message, self._faults)
        if message.options.get(_SKIPS_JSON_CHECKS) is not True:
            names.check_json_names(message, self._faults, is_best_effort=features.json_format != "ALLOW")
        if message.extension_numbers and self._file.syntax == "proto3":
            self._refuse(message, None, "has extension numbers, which proto3 does not allow")
        if message.oneofs:
            used = {field.oneof for field in message.fields}
            for oneof in message.oneofs:
                if oneof.name not in used:
                    self._refuse(oneof, message, "has no fields")
        if message.is_map_entry:  # Its fields are checked with the map, which is what the author wrote.
            return
        plain_labels = fields.PLAIN_LABELS[self._file.syntax]
        for field in message.fields:
            if field.target or field.options or field.default is not None or field.label not in plain_labels:
                self._check_field(field, message)

    def _check_enum(self, enum: EnumDefinition) -> None:
        numbers.check_enum_numbers(enum, self._faults)
        is_exempt = self._file.syntax == "proto2" and enum.options.get(_SKIPS_JSON_CHECKS) is True
        if not is_exempt:
            names.check_generated_names(enum, self._faults)

    def _check_field(self, field: FieldDefinition, owner: MessageDefinition | None) -> None:
        file = self._file
        self._refuse(field, owner, *fields.label_problems(field, file), *fields.type_problems(field, file))
        for typed in fields.typed_parts(field):
            self._check_use(field, owner, typed.target)
        if field.default is not None:
            enum_names = self._value_names(field.target) if isinstance(field.target, EnumDefinition) else ()
            self._refuse(field, owner, *fields.default_problems(field, file, enum_names))
        if "packed" in field.options or "features" in field.options:
            self._refuse(field, owner, *fields.encoding_problems(field, file))

    def _check_use(
        self, user: Definition, owner: Definition | None, used: MessageDefinition | EnumDefinition | None
    ) -> None:
        if used and used in self._private_types:
            self._refuse(user, owner, f"uses {show(used.full_name)}, which its file does not export")

    def _check_extension(self, extension: FieldDefinition, owner: MessageDefinition | None) -> None:
        if extension.extended:
            self._check_use(extension, owner, extension.extended)
            self._refuse(extension, owner, *self._extension_problems(extension, extension.extended))
        if extension.number <= LARGEST_FIELD_NUMBER:  # The message says whether it allows a larger one.
            numbers.check_field_number(extension, owner, self._faults)

    def _extension_problems(self, extension: FieldDefinition, message: MessageDefinition) -> Iterator[str]:
        has_number = f"has the number {extension.number}"
        if extension.number not in self._extension_numbers(message):
            yield f"{has_number}, which {show(message.full_name)} does not set aside for extensions"
        first = self._first_extensions(message)[extension.number]
        if first is not extension:
            yield f"{has_number}, as the extension {show(first.name)} does"
        if extension.is_required:
            yield "cannot be required"
        if extension.json_name is not None:
            yield "cannot have a JSON name"
        is_option = message.package == "google.protobuf" and message.name.endswith("Options")
        if self._file.syntax == "proto3" and not is_option:
            yield "does not define an option, which is all that an extension can do in proto3"


def _private_types(file: FileDefinition) -> Iterator[MessageDefinition | EnumDefinition]:
    """Yield the types that other files cannot use. Only edition 2024 has any."""
    if file.edition < "2024":
        return
    default = file_features(file).default_symbol_visibility
    for definition in file.types():
        is_top_level = definition.local_name == definition.name
        is_exported = default == "EXPORT_ALL" or (default == "EXPORT_TOP_LEVEL" and is_top_level)
        if definition.visibility == "local" or not (is_exported or definition.visibility):
            yield definition
