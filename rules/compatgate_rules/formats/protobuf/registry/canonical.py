"""One text for all the spellings of a schema. Hashes of it are stored, so what it writes must never change.

A text, its descriptor and what Confluent's registry prints from either are the same schema. Comments, the order of
statements, and the way in which names, maps and options are written do not count.

Custom options do count. Confluent's registry drops them from a descriptor, and what it then stores is another schema,
since a validation rule limits the records. Otherwise an approval for one rule would admit any other.
"""

import json
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading import wire
from compatgate_rules.formats.protobuf.reading.built_in import is_built_in
from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
    Options,
    OptionValue,
    ServiceDefinition,
    TypeDefinition,
)
from compatgate_rules.formats.protobuf.reading.loader import load_stored
from compatgate_rules.formats.protobuf.reading.options_codec import OptionsCodec
from compatgate_rules.formats.protobuf.reading.source import read_file
from compatgate_rules.formats.protobuf.registry.normalization import in_printed_order
from compatgate_rules.formats.protobuf.spans import merged_spans
from compatgate_rules.formats.protobuf.writing.literals import literal
from compatgate_rules.formats.protobuf.writing.text import DEEPEST_WRITTEN, write_text
from compatgate_rules.schema import Schema

_HINTS = frozenset({"lazy", "unverified_lazy", "weak", "deprecated_legacy_json_field_conflicts"})
"""Standard options that only guide a code generator, and that Confluent's registry drops from a descriptor."""

_Outline = list[object]


def canonical_text(schema: Schema) -> str:
    return _Outliner(load_stored(schema), keeps_order=False).text()


def lookup_text(schema: Schema) -> str:
    """Unlike in `canonical_text`, the order of fields and enum values counts, as it does for Confluent's registry."""
    return _Outliner(load_stored(schema), keeps_order=True).text()


def registry_key(schema: Schema) -> Hashable:
    return _SpacedText.of(schema.text), *(
        (path, _SpacedText.of(text)) for path, text in sorted(schema.references.items())
    )


@dataclass(frozen=True, slots=True, eq=False)
class _SpacedText:
    """Equal for texts that differ only in their layout. Most versions differ in more, so they need not be parsed."""

    text: str
    without_spaces: str = field(repr=False)

    @classmethod
    def of(cls, text: str) -> "_SpacedText":
        return cls(text, "".join(text.split()))

    def __hash__(self) -> int:
        return hash(self.without_spaces)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _SpacedText) or self.without_spaces != other.without_spaces:
            return False
        with suppress(SchemaError):  # White space counts in a string, and it can end a comment.
            texts = {self.text, other.text}
            return len(texts) == 1 or len({write_text(read_file(text, DEEPEST_WRITTEN)) for text in texts}) == 1
        return False


class _Outliner:
    """Lists what a schema says. Of its imports, it lists the types that a record can hold, wherever they are kept."""

    def __init__(self, linked: LinkedSchema, *, keeps_order: bool) -> None:
        self._linked = linked
        self._keeps_order = keeps_order
        self._codec = OptionsCodec(linked, as_generated=True)

    def text(self) -> str:
        file = self._linked.file
        imports = {
            (path, modifier == "public")
            for path, modifier, _ in file.imports
            if modifier == "public" or not (is_built_in(path) or modifier == "weak")
        }
        homes = {definition: home for home in (*self._linked.imports.values(), file) for definition in home.types()}
        types = sorted(self._reachable_types(), key=lambda definition: definition.full_name)
        outline = [
            [file.edition or file.syntax, file.package, sorted(imports)],
            self._options(file.options, "FileOptions", file.package),
            self._declarations(file, file.package),
            [self._service(service, file.package) for service in file.services],
            [self._type(definition, homes[definition]) for definition in types],
        ]
        return json.dumps(outline, separators=(",", ":"))

    def _reachable_types(self) -> list[MessageDefinition | EnumDefinition]:
        linked = self._linked
        exported = [linked.file]
        for file in exported:
            public = (linked.imports.get(path) for path, modifier, _ in file.imports if modifier == "public")
            exported += [other for other in public if other and other not in exported]
        types = [definition for file in exported for definition in file.types()]
        seen = set(types)

        def reach(targets: Iterable[MessageDefinition | EnumDefinition | None]) -> None:
            for target in targets:
                if target and target not in seen:
                    seen.add(target)
                    types.append(target)

        reach(extension.target for extension in linked.file.extensions)
        for definition in types:
            if isinstance(definition, MessageDefinition):
                members = (*definition.fields, *definition.extensions, *linked.extensions.get(definition, ()))
                reach(member.target for member in members)
        return types

    def _declarations(self, container: FileDefinition | MessageDefinition, scope: str) -> _Outline:
        """List the order of the messages, by which records name them, and the extensions that are declared here."""
        fields = container.fields if isinstance(container, MessageDefinition) else ()
        groups = {member.target for member in (*fields, *container.extensions) if member.is_group}
        names = [message.name for message in container.messages if not message.is_map_entry and message not in groups]
        return [names, self._extensions(container.extensions, scope)]

    def _extensions(self, extensions: Iterable[FieldDefinition], scope: str) -> _Outline:
        ordered = sorted(extensions, key=lambda extension: (_name_of(extension.extended), extension.number))
        return [(_name_of(extension.extended), self._field(extension, scope)) for extension in ordered]

    def _type(self, definition: MessageDefinition | EnumDefinition, home: FileDefinition) -> _Outline:
        features = {key: value for key, value in home.options.items() if key == "features"}
        return [
            [
                definition.full_name,
                definition.visibility,
                home.edition or home.syntax,
                self._options(features, "FileOptions", ""),
            ],
            [_merged(definition.reserved_numbers), sorted(set(definition.reserved_names))],
            self._message(definition) if isinstance(definition, MessageDefinition) else self._enum(definition),
        ]

    def _message(self, message: MessageDefinition) -> _Outline:
        scope = message.full_name
        by_number = sorted(message.fields, key=lambda member: member.number)
        fields = in_printed_order(message.fields if self._keeps_order else by_number)
        used = {member.oneof for member in fields}
        oneofs = {oneof.name: self._options(oneof.options, "OneofOptions", scope) for oneof in message.oneofs}
        return [
            "map entry" if message.is_map_entry else "message",
            self._options(message.options, "MessageOptions", scope),
            [self._field(member, scope) for member in fields],
            sorted((name, options) for name, options in oneofs.items() if name in used),
            _merged(message.extension_numbers),
            self._declarations(message, scope),
            self._extensions(self._linked.extensions.get(message, ()), scope),
        ]

    def _field(self, member: FieldDefinition, scope: str) -> _Outline:
        traits = {
            "repeated": member.label == "repeated",
            "required": member.is_required,
            "presence": member.has_presence,
            "packed": member.is_packed,
            "delimited": member.is_delimited,
        }
        return [
            *(member.number, member.name, _name_of(member.target) or member.type_name),
            [name for name, applies in traits.items() if applies],
            *(member.oneof, member.json_name, _default(member), self._options(member.options, "FieldOptions", scope)),
        ]

    def _enum(self, enum: EnumDefinition) -> _Outline:
        scope = enum.full_name.rpartition(".")[0]
        # The sort keeps the order of aliases, whose first is the name that a reader sees.
        values = enum.values if self._keeps_order else sorted(enum.values, key=lambda value: value.number)
        return [
            "open enum" if enum.is_open else "closed enum",
            [value.number for value in enum.values[:1] if not enum.is_open],  # This one is the default.
            self._options(enum.options, "EnumOptions", scope),
            [(value.number, value.name, self._options(value.options, "EnumValueOptions", scope)) for value in values],
        ]

    def _service(self, service: ServiceDefinition, scope: str) -> _Outline:
        methods = [
            [
                *(method.name, _name_of(method.input_target), _name_of(method.output_target)),
                *(method.client_streaming, method.server_streaming),
                self._options(method.options, "MethodOptions", scope),
            ]
            for method in service.methods
        ]
        return [service.name, self._options(service.options, "ServiceOptions", scope), methods]

    def _options(self, options: Options, kind: str, scope: str) -> str:
        if not options:
            return ""
        return _spelled(
            {
                key: value
                for key, value in self._codec.respelled(options, kind, scope).items()
                if key not in _HINTS and not (key.startswith(("(confluent.", "features")) and value == {})
            }
        )


def _name_of(definition: TypeDefinition | None) -> str:
    return f".{definition.full_name}" if definition else ""


def _default(member: FieldDefinition) -> str | None:
    if member.default is None:
        return None
    with suppress(wire.WireError):
        if member.target is None:
            return wire.encode_scalar(member.type_name, member.default).hex()
    return f"={literal(member.default)}"


def _spelled(options: Options) -> str:
    return literal(_in_one_form(options)) if options else ""


def _in_one_form(value: OptionValue) -> OptionValue:
    match value:
        case dict():
            return {key: _in_one_form(value[key]) for key in sorted(value)}
        case list():
            return [_in_one_form(item) for item in value]
        case float() if value.is_integer():
            return int(value)
    return value


def _merged(ranges: list[range]) -> list[list[int]]:
    return [[span.start, span.stop] for span in merged_spans(ranges)]
