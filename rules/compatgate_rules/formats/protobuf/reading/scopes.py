"""Walks a file with the name of each scope. The file need not be linked, so its types may not know their names yet."""

from collections.abc import Iterator
from typing import NamedTuple

from compatgate_rules.formats.protobuf.reading.definitions import Definition, FileDefinition, MessageDefinition


class OptionHolder(NamedTuple):
    """A file or a definition, with what is needed to read its options."""

    owner: FileDefinition | Definition
    kind: str
    """The message that holds its options in a descriptor, such as `FieldOptions`."""
    scope: str
    """The package or the message in which the name of a custom option is looked up first."""


def option_holders(file: FileDefinition) -> Iterator[OptionHolder]:
    yield OptionHolder(file, "FileOptions", file.package)
    for service in file.services:
        yield OptionHolder(service, "ServiceOptions", file.package)
        yield from (OptionHolder(method, "MethodOptions", file.package) for method in service.methods)
    for container, scope in scopes_of(file):
        yield from (OptionHolder(extension, "FieldOptions", scope) for extension in container.extensions)
        for enum in container.enums:
            yield OptionHolder(enum, "EnumOptions", scope)
            yield from (OptionHolder(value, "EnumValueOptions", scope) for value in enum.values)
        if isinstance(container, MessageDefinition):
            yield OptionHolder(container, "MessageOptions", scope)
            yield from (OptionHolder(field, "FieldOptions", scope) for field in container.fields)
            yield from (OptionHolder(oneof, "OneofOptions", scope) for oneof in container.oneofs)


def scopes_of(file: FileDefinition) -> list[tuple[FileDefinition | MessageDefinition, str]]:
    """List the file with its package, and every message with its full name."""
    scopes: list[tuple[FileDefinition | MessageDefinition, str]] = [(file, file.package)]
    for container, scope in scopes:
        scopes += [(message, f"{scope}.{message.name}".lstrip(".")) for message in container.messages]
    return scopes
