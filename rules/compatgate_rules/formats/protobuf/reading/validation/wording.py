"""Names a definition in a message."""

from compatgate_rules.formats.protobuf.reading.definitions import (
    Definition,
    EnumDefinition,
    EnumValueDefinition,
    FieldDefinition,
    MessageDefinition,
    MethodDefinition,
    OneofDefinition,
    ServiceDefinition,
    TypeDefinition,
)
from compatgate_rules.text.wording import clip, show

_NOUNS: dict[type[Definition], str] = {
    EnumDefinition: "enum",
    EnumValueDefinition: "enum value",
    FieldDefinition: "field",
    MessageDefinition: "message",
    MethodDefinition: "method",
    OneofDefinition: "oneof",
    ServiceDefinition: "service",
}


def noun_for(definition: Definition) -> str:
    is_extension = isinstance(definition, FieldDefinition) and definition.extendee
    return "extension" if is_extension else _NOUNS[type(definition)]


def described(definition: Definition, owner: Definition | None = None) -> str:
    """Write, for example, `the field "Order.id"`."""
    name = _name(definition)
    if owner and not isinstance(definition, TypeDefinition):
        name = f"{clip(_name(owner), 100)}.{name}"
    return f"the {noun_for(definition)} {show(name, 200)}"


def _name(definition: Definition) -> str:
    return clip(definition.local_name if isinstance(definition, TypeDefinition) else definition.name, 200)
