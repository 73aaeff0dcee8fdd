"""Fields that involve no message or enum of their own schema. Versions repeat most of these, so each is built once.

Invariant: a field is kept here only once it is sealed, since other threads may be reading schemas.
"""

from collections.abc import Hashable
from weakref import WeakValueDictionary

from compatgate_rules.formats.protobuf.reading.definitions import FieldDefinition
from compatgate_rules.formats.protobuf.types import ProtobufField

SHARED_FIELDS: WeakValueDictionary[Hashable, ProtobufField] = WeakValueDictionary()
"""It is weak, so an entry lasts only as long as some parsed schema holds it."""


def sharing_key(field: FieldDefinition, type_name: str, context: str) -> Hashable:
    """List everything that the field in the model is built from. `context` is what lies outside its definition."""
    return (
        context,
        type_name,
        field.name,
        field.number,
        field.label,
        field.oneof,
        field.comment,
        field.json_name,
        field.is_required,
        field.has_presence,
        field.is_delimited,
        # The `repr` tells apart what is equal in Python, such as 1 and True, or 0.0 and -0.0.
        repr((field.default, field.options)) if field.options or field.default is not None else "",
    )
