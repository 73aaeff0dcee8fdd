"""Writes definitions as `.proto` text, which reads back to the same definitions."""

from collections import deque
from itertools import groupby, takewhile

from compatgate_rules.formats.protobuf.reading.definitions import (
    LARGEST_ENUM_NUMBER,
    LARGEST_FIELD_NUMBER,
    NOWHERE,
    Definition,
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
    Options,
    ServiceDefinition,
    TypeDefinition,
    as_list,
)
from compatgate_rules.formats.protobuf.reading.names import map_entry_name
from compatgate_rules.formats.protobuf.spans import span_text
from compatgate_rules.formats.protobuf.writing.literals import literal

DEEPEST_WRITTEN = 100
"""The nesting of messages that is safe to write by recursion. No protobuf runtime loads a deeper schema."""


def write_text(file: FileDefinition) -> str:
    """Write a file, which need not be linked."""
    header = [f'edition = "{file.edition}";' if file.syntax == "editions" else f'syntax = "{file.syntax}";']
    if file.package:
        header.append(f"package {file.package};")
    imports = [_words("import", entry.modifier, literal(entry.path)) + ";" for entry in file.imports]
    scope = _ScopeWriter(file, file.package, file.syntax)
    scope.write_declarations()
    sections = [header, imports, _option_statements(file.options), *scope.statements, *map(_service, file.services)]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


class _ScopeWriter:
    """Writes what a file or a message contains.

    A map or a group also declares a message. The other messages are written in between so that all keep their order,
    because a record names its message by position.
    """

    def __init__(self, container: FileDefinition | MessageDefinition, full_name: str, syntax: str) -> None:
        self._syntax = syntax
        self.statements: list[list[str]] = []
        self._container = container
        self._full_name = full_name
        self._unwritten = deque(container.messages)
        self._passed: set[MessageDefinition] = set()
        self._by_name = {message.name: message for message in container.messages}
        self._written: set[MessageDefinition] = set()
        fields = [*(container.fields if isinstance(container, MessageDefinition) else ()), *container.extensions]
        self._groups = {field: message for field in fields if field.is_group and (message := self._nested_type(field))}
        self._group_fields = {message: field for field, message in self._groups.items()}
        self._extensions = deque(container.extensions)
        self._last_entries = set(takewhile(lambda message: message.is_map_entry, reversed(container.messages)))

    def write_fields(self, message: MessageDefinition) -> None:
        oneofs = {oneof.name: oneof for oneof in message.oneofs}
        members: dict[str | None, list[FieldDefinition]] = {}
        for field in message.fields:
            members.setdefault(field.oneof, []).append(field)
        for field in message.fields:
            if field.oneof is None:
                self.statements.append(self._field(field))
            elif oneof := oneofs.pop(field.oneof, None):
                lines = [line for member in members[oneof.name] for line in self._field(member)]
                self.statements.append(_block(oneof, f"oneof {oneof.name}", lines))
        self.statements += [_block(oneof, f"oneof {oneof.name}", []) for oneof in oneofs.values()]

    def write_declarations(self) -> None:
        self._write_extensions(len(self._extensions))
        self._write_messages_before(None)
        self.statements += [_enum(enum, self._syntax) for enum in self._container.enums]

    def _field(self, field: FieldDefinition) -> list[str]:
        attributes = {"default": field.default, "json_name": field.json_name}
        brackets = _brackets({key: value for key, value in attributes.items() if value is not None} | field.options)
        rest = f"= {field.number}{brackets}"
        if (group := self._groups.get(field)) and group not in self._written:
            self._write_messages_before(group)
            head = _words(field.label, "group", group.name, rest)
            return [
                *_comment(group),
                f"{head} {{",
                *_indented(_option_statements(group.options) + self._body(group)),
                "}",
            ]
        if entry := self._map_entry(field):
            self._write_messages_before(entry)
            key, value = entry.fields
            return [*_comment(field), f"map<{key.type_name}, {value.type_name}> {field.name} {rest};"]
        # Only the fields of a map's entry have no label in proto2, and they need one when the entry is written out.
        label = field.label or ("optional" if self._syntax == "proto2" and field.oneof is None else "")
        return [*_comment(field), _words(label, field.type_name, field.name, rest) + ";"]

    def _nested_type(self, field: FieldDefinition) -> MessageDefinition | None:
        name = field.type_name.removeprefix(f".{self._full_name}." if self._full_name else ".")
        return self._by_name.get(name)

    def _map_entry(self, field: FieldDefinition) -> MessageDefinition | None:
        """Find the field's entry message, if `map<K, V>` says all that there is to say about it."""
        entry = self._nested_type(field) if field.label == "repeated" and not field.extendee else None
        if not (entry and entry.is_map_entry and entry.name == map_entry_name(field.name)) or entry in self._written:
            return None
        # Java counts only the messages that are written out, so hiding an entry would change the index of later ones.
        was_written_as_map = field.at != NOWHERE and entry.at == NOWHERE
        if not was_written_as_map and entry not in self._last_entries:
            return None
        has_usual_fields = [(member.name, member.number) for member in entry.fields] == [("key", 1), ("value", 2)]
        extras = [entry.options, entry.messages, entry.enums, entry.oneofs, entry.extensions, entry.comment]
        extras += [entry.reserved_numbers, entry.reserved_names, entry.extension_numbers]
        # protoc copies the features of a map field to the fields of its entry.
        inherited: tuple[object, ...] = ({}, {"features": field.options.get("features")})
        has_plain_fields = all(
            member.label in ("", "optional")
            and member.options in inherited
            and member.default is member.json_name is None
            for member in entry.fields
        )
        return entry if has_usual_fields and has_plain_fields and not any(extras) else None

    def _write_extensions(self, count: int) -> None:
        chosen = [self._extensions.popleft() for _ in range(count)]
        for extendee, extensions in groupby(chosen, lambda field: field.extendee):
            lines = [line for extension in extensions for line in self._field(extension)]
            self.statements.append([f"extend {extendee} {{", *_indented(lines), "}"])

    def _write_messages_before(self, declared: MessageDefinition | None) -> None:
        """Write the messages up to the one that a field declares, or else all that are left."""
        if declared:
            self._written.add(declared)
        while self._unwritten and declared not in self._passed:
            message = self._unwritten.popleft()
            self._passed.add(message)
            if message in self._written:
                continue
            if (group_field := self._group_fields.get(message)) is None:
                self._written.add(message)
                marker = ["option map_entry = true;"] if message.is_map_entry else []
                head = _words(message.visibility, "message", message.name)
                self.statements.append(_block(message, head, marker + self._body(message)))
            elif group_field.extendee and group_field in self._extensions:
                self._write_extensions(self._extensions.index(group_field) + 1)

    def _body(self, message: MessageDefinition) -> list[str]:
        scope = _ScopeWriter(message, f"{self._full_name}.{message.name}".lstrip("."), self._syntax)
        scope.write_fields(message)
        scope.write_declarations()
        largest = 2**31 - 2 if message.options.get("message_set_wire_format") is True else LARGEST_FIELD_NUMBER
        lines = _reserved(message, largest, self._syntax)
        if message.extension_numbers:
            lines.append(f"extensions {_ranges(message.extension_numbers, largest)};")
        return lines + [line for statement in scope.statements for line in statement]


def _enum(enum: EnumDefinition, syntax: str) -> list[str]:
    lines = _reserved(enum, LARGEST_ENUM_NUMBER, syntax)
    for value in enum.values:
        lines += [*_comment(value), f"{value.name} = {value.number}{_brackets(value.options)};"]
    return _block(enum, _words(enum.visibility, "enum", enum.name), lines)


def _service(service: ServiceDefinition) -> list[str]:
    lines = []
    for method in service.methods:
        request = _words("stream" if method.client_streaming else "", method.input_type)
        response = _words("stream" if method.server_streaming else "", method.output_type)
        head = f"rpc {method.name}({request}) returns ({response})"
        lines += _block(method, head, []) if method.options else [*_comment(method), f"{head};"]
    return _block(service, f"service {service.name}", lines)


def _reserved(definition: TypeDefinition, largest: int, syntax: str) -> list[str]:
    is_unquoted = syntax == "editions" and all(
        name.isascii() and name.isidentifier() for name in definition.reserved_names
    )
    names = definition.reserved_names if is_unquoted else map(literal, definition.reserved_names)
    lists = [_ranges(definition.reserved_numbers, largest), ", ".join(names)]
    return [f"reserved {listed};" for listed in lists if listed]


def _ranges(ranges: list[range], largest: int) -> str:
    return ", ".join(span_text(numbers, largest) for numbers in ranges)


def _block(definition: Definition, head: str, lines: list[str]) -> list[str]:
    lines = _option_statements(definition.options) + lines
    return [*_comment(definition), *([f"{head} {{", *_indented(lines), "}"] if lines else [f"{head} {{}}"])]


def _assignments(options: Options) -> list[str]:
    """Give an option with several values once for each, since protoc takes a list only inside braces."""
    return [f"{key} = {literal(item)}" for key, value in options.items() for item in as_list(value)]


def _option_statements(options: Options) -> list[str]:
    return [f"option {assignment};" for assignment in _assignments(options)]


def _brackets(options: Options) -> str:
    return f" [{', '.join(_assignments(options))}]" if options else ""


def _comment(definition: Definition) -> list[str]:
    return [f"// {line}".rstrip() for line in definition.comment.splitlines()]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _words(*words: str) -> str:
    return " ".join(filter(None, words))
