"""Puts a Protobuf schema into the logical model."""

from collections import Counter
from dataclasses import replace

from compatgate_rules.formats.base import ParsedSchema
from compatgate_rules.formats.options import ParseOptions, is_key
from compatgate_rules.formats.protobuf import encodings
from compatgate_rules.formats.protobuf.constraints import (
    FieldRules,
    choices_in,
    is_validated,
    message_rules,
    rules_in,
    without_empty,
)
from compatgate_rules.formats.protobuf.defaults import default_of
from compatgate_rules.formats.protobuf.other_rules import OtherRule
from compatgate_rules.formats.protobuf.properties import annotations_of, is_generated_by_connect, params_of
from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    LinkedSchema,
    MessageDefinition,
    TypeDefinition,
)
from compatgate_rules.formats.protobuf.reading.loader import load
from compatgate_rules.formats.protobuf.roots import defining_file, find_roots, passed_on
from compatgate_rules.formats.protobuf.scalars import SCALARS, is_decimal, is_json_value, well_known_type, with_params
from compatgate_rules.formats.protobuf.shared_fields import SHARED_FIELDS, sharing_key
from compatgate_rules.formats.protobuf.types import (
    DefinedBy,
    Numbered,
    ProtobufEnum,
    ProtobufField,
    ProtobufFile,
    ProtobufMap,
    ProtobufMessage,
)
from compatgate_rules.model.hashing import fill_in, seal
from compatgate_rules.model.types import ANY, NEVER, NO_ANNOTATIONS, Alternative, Array, String, Type, TypeName
from compatgate_rules.schema import Schema
from compatgate_rules.text.jsontext import Json, canonical


def parse_protobuf(schema: Schema, options: ParseOptions) -> ParsedSchema:
    linked = load(schema, options)
    is_generated = is_generated_by_connect(linked.file)
    return ParsedSchema(
        root=_ModelBuilder(linked, options).build(),
        properties=params_of(linked.file.options),
        can_declare=not is_generated,
        generated_by_connect=is_generated,
    )


class _ModelBuilder:
    """Builds each message once. Fields are filled in from a work list, so cycles and long chains are safe."""

    def __init__(self, linked: LinkedSchema, options: ParseOptions) -> None:
        self._linked = linked
        self._options = options
        self._is_generated = is_generated_by_connect(linked.file)
        self._numbered: dict[TypeDefinition, Numbered] = {}
        self._imported: dict[str, Numbered] = {}
        self._unfilled: list[tuple[MessageDefinition, ProtobufMessage]] = []
        self._plain_types: dict[tuple[object, bool], Type] = {}
        self._shared_type_names: dict[TypeDefinition, str | None] = {}
        self._rules = {file: rules_in(file) for file in (linked.file, *linked.imports.values())}
        self._with_unknown_rules = {
            definition for file, rules in self._rules.items() if rules.are_unknown for definition in file.types()
        }

    def build(self) -> ProtobufFile:
        file = defining_file(self._linked)
        root = self._root(file)
        for definition, message in self._unfilled:  # The list grows as fields lead to further messages.
            fill_in(message, fields=self._fields(definition))
        own = set(file.types())
        self._imported |= {
            definition.full_name: built for definition, built in self._numbered.items() if definition not in own
        }
        for node in (root, *self._numbered.values()):  # Nothing in the root's hash leads to a wrapper's message.
            seal(node)
        return root

    def _root(self, file: FileDefinition) -> ProtobufFile:
        roots, unused = find_roots(file, self._linked)
        definitions = [
            definition
            for definition in file.types()
            if not (isinstance(definition, MessageDefinition) and definition.is_map_entry)
        ]
        for other in passed_on(file, self._linked):
            for message in other.messages:
                self._numbered_type(message)
        return ProtobufFile(
            alternatives=tuple(map(self._numbered_type, roots)),
            annotations=annotations_of(self._linked.file.options, "", self._options),
            linked=self._linked,
            definitions={definition.local_name: self._numbered_type(definition) for definition in definitions},
            imported=self._imported,
            unused=tuple(map(self._numbered_type, unused)),
            message_order=tuple(message.name for message in file.messages),
            has_rules=any(rules.has_rules for rules in self._rules.values()),
            rules_are_unknown=bool(self._with_unknown_rules),
        )

    def _numbered_type(self, definition: MessageDefinition | EnumDefinition) -> Numbered:
        if definition not in self._numbered:
            self._numbered[definition] = (
                self._enum(definition) if isinstance(definition, EnumDefinition) else self._message(definition)
            )
        return self._numbered[definition]

    def _enum(self, definition: EnumDefinition) -> ProtobufEnum:
        return ProtobufEnum(
            encoding=encodings.ENUM,
            name=TypeName(definition.package, definition.local_name),
            annotations=annotations_of(definition.options, definition.comment, self._options),
            source=DefinedBy(definition),
            values=tuple(canonical(value.name) for value in definition.values),
            numbers=tuple((value.name, value.number) for value in definition.values),
            is_open=definition.is_open,
            reserved=tuple(definition.reserved_numbers),
        )

    def _message(self, definition: MessageDefinition) -> ProtobufMessage:
        message = ProtobufMessage(
            encoding=encodings.MESSAGE,
            name=TypeName(definition.package, definition.local_name),
            annotations=annotations_of(definition.options, definition.comment, self._options),
            source=DefinedBy(definition),
            extras=NEVER,
            reserved=tuple(definition.reserved_numbers),
            other_rules=message_rules(definition),
            rules_are_unknown=definition in self._with_unknown_rules,
        )
        self._unfilled.append((definition, message))
        return message

    def _fields(self, message: MessageDefinition) -> tuple[ProtobufField, ...]:
        params = params_of(message.options)
        has_rules, chosen = is_validated(message), [field for fields, _ in choices_in(message) for field in fields]
        names_chosen = [field.name for field in chosen]
        context = repr((params.get("x-key"), self._options.meanings, self._is_generated, has_rules, names_chosen))
        fields: dict[int, ProtobufField] = {}
        names: set[str] = set()
        extensions = self._linked.extensions.get(message, ())
        # Extensions in several scopes may share a name. None keeps it, so that their order does not matter.
        names.update(name for name, count in Counter(extension.name for extension in extensions).items() if count > 1)
        for definition in (*message.fields, *extensions):
            # An extension, or a field of a faulty stored version, may repeat a name or a number.
            if definition.number not in fields:
                name = f"{definition.name}_{definition.number}" if definition.name in names else definition.name
                names.add(name)
                type_name = self._shared_type_name(definition) if name == definition.name else None
                key = sharing_key(definition, type_name, context) if type_name else None
                field = SHARED_FIELDS.get(key)
                if field is None:
                    rules = (
                        FieldRules.of(definition.options, skips_zero=definition in chosen)
                        if has_rules and definition.options
                        else None
                    )
                    field = self._field(name, definition, params, rules)
                    if key:
                        seal(field)
                        SHARED_FIELDS[key] = field
                fields[definition.number] = field
        return tuple(fields.values())

    def _shared_type_name(self, field: FieldDefinition) -> str | None:
        """Name the field's type if it is the same in every schema, as a scalar or a timestamp is."""
        target = field.target
        if target is None:
            return field.type_name
        if target not in self._shared_type_names:
            known = well_known_type(target) if isinstance(target, MessageDefinition) else None
            self._shared_type_names[target] = target.full_name if known and not _keeps_its_message(known) else None
        return self._shared_type_names[target]

    def _field(
        self, name: str, definition: FieldDefinition, message_params: dict[str, Json], rules: FieldRules | None
    ) -> ProtobufField:
        params = params_of(definition.options) if definition.options else {}
        field_type = self._field_type(definition, params, None)
        default, is_nonzero = default_of(definition, field_type)
        params_in_type = ("precision", "scale") if params and is_decimal(definition.target) else ()
        field = ProtobufField(
            name=name,
            type=field_type,
            required=definition.is_required,
            default=default,
            id=str(definition.number),
            id_is_encoded=True,
            key=bool(params or message_params) and is_key(name, params, message_params),
            annotations=annotations_of(definition.options, definition.comment, self._options, params_in_type),
            number=definition.number,
            oneof=definition.oneof,
            has_presence=definition.has_presence,
            is_declared_required=definition.is_required,
            is_delimited=definition.is_delimited,
            json_name=definition.json_name,
            has_nonzero_default=is_nonzero,
            is_numbered_by_position=self._is_generated,
        )
        return self._with_rules(field, definition, params, rules) if rules else field

    def _with_rules(
        self, field: ProtobufField, definition: FieldDefinition, params: dict[str, Json], rules: FieldRules
    ) -> ProtobufField:
        if field.has_presence:
            rules.validate_zero()
        field_type = self._field_type(definition, params, rules)
        is_declared_required = field.required or (rules.is_required and not field.oneof)
        required = []
        if rules.is_required and not field.has_presence and (not_empty := without_empty(field_type.alternatives[0])):
            field_type = replace(field_type, alternatives=(not_empty,))
        elif rules.is_required and (field.oneof or not field.has_presence):
            # Without presence, it also refuses a zero that another writer sends.
            required.append(OtherRule("required", "required", True))
        refuses_zero = not field.has_presence and rules.may_refuse_zero(field_type.alternatives[0])
        return replace(
            field,
            type=replace(field_type, nullable=False) if is_declared_required else field_type,
            required=is_declared_required or refuses_zero,
            is_declared_required=is_declared_required,
            other_rules=tuple(sorted((*rules.others(), *required), key=lambda rule: rule.text)),
            stated_rules=(*rules.others(with_applied=True), *required),
            skips_inner_rules=rules.skips_inner_rules,
            without_rules=field,
        )

    def _field_type(self, field: FieldDefinition, params: dict[str, Json], rules: FieldRules | None) -> Type:
        if field.label != "repeated":
            return self._value_type(field, params, rules, nullable=field.has_presence and not field.is_required)
        collection: Alternative
        if isinstance(field.target, MessageDefinition) and field.target.is_map_entry and len(field.target.fields) == 2:
            collection = self._map(field.target, params, rules)
        else:
            items = self._value_type(field, params, rules and rules.part("items"), nullable=False)
            collection = Array(encoding=encodings.REPEATED, items=items)
        return Type(alternatives=(rules.apply(collection) if rules else collection,))

    def _map(self, entry: MessageDefinition, params: dict[str, Json], rules: FieldRules | None) -> ProtobufMap:
        key, value = sorted(entry.fields, key=lambda field: field.number)
        # Kafka Connect writes the params of a map's values on the entry's own field.
        value_params = {**params, **params_of(value.options)}
        types = {
            key: self._value_type(key, params_of(key.options), rules and rules.part("keys"), nullable=False),
            value: self._value_type(value, value_params, rules and rules.part("values"), nullable=False),
        }
        if meaning := annotations_of(value.options, "", self._options).meaning:
            types[value] = replace(types[value], annotations=NO_ANNOTATIONS._replace(meaning=meaning))
        # An entry always holds both its key and its value, even if they are zero.
        fields = tuple(
            ProtobufField(name=field.name, number=field.number, type=field_type, required=True, has_presence=True)
            for field, field_type in types.items()
        )
        message = ProtobufMessage(encoding=encodings.MESSAGE, source=DefinedBy(entry), fields=fields, extras=NEVER)
        return ProtobufMap(encoding=encodings.MAP, extras=types[value], source=Type(alternatives=(message,)))

    def _value_type(
        self, field: FieldDefinition, params: dict[str, Json], rules: FieldRules | None, *, nullable: bool
    ) -> Type:
        """Return the type of one value of the field. The fields that add nothing to their type share it."""
        key = (field.target or field.type_name, nullable)
        if key not in self._plain_types:
            self._plain_types[key] = self._plain_type(field, nullable=nullable)
        plain = self._plain_types[key]
        if not (params or rules) or plain is ANY:
            return plain
        alternative = with_params(plain.alternatives[0], params, self._options)
        return Type(alternatives=(rules.apply(alternative) if rules else alternative,), nullable=nullable)

    def _plain_type(self, field: FieldDefinition, *, nullable: bool) -> Type:
        target = field.target
        if target is None:
            return Type(alternatives=(SCALARS[field.type_name],), nullable=nullable)
        if isinstance(target, MessageDefinition) and is_json_value(target):
            return ANY
        alternative = well_known_type(target) if isinstance(target, MessageDefinition) else None
        if alternative is None:
            alternative = self._numbered_type(target)
        elif _keeps_its_message(alternative):
            alternative = replace(alternative, source=self._numbered_type(target))
        return Type(alternatives=(alternative,), nullable=nullable)


def _keeps_its_message(well_known: Alternative) -> bool:
    """Tell whether it means no more than its fields do, so that a message with the same fields can take its place."""
    return well_known.encoding.name in encodings.WRAPPERS or isinstance(well_known, String)
