"""Types and fields that involve no named type. Versions repeat most of these, so each is read once and shared.

Invariant: what is kept here is sealed, and has no fault or lint warning. It therefore reads the same strictly and
leniently.
"""

from weakref import WeakValueDictionary

from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.logical_types import Scalar
from compatgate_rules.model.hashing import seal
from compatgate_rules.model.types import Boolean, Field, Integer, Number, String, Type
from compatgate_rules.text.jsontext import Json

SCALARS: dict[str, Scalar] = {
    "int": Integer(encoding=encodings.INT, bits=32),
    "long": Integer(encoding=encodings.LONG, bits=64),
    "float": Number(encoding=encodings.FLOAT, bits=32),
    "double": Number(encoding=encodings.DOUBLE, bits=64),
    "string": String(encoding=encodings.STRING),
    "bytes": String(encoding=encodings.BYTES, binary=True),
}
PRIMITIVES = {
    "null": Type(nullable=True),
    "boolean": Type(alternatives=(Boolean(encoding=encodings.BOOLEAN),)),
    **{name: Type(alternatives=(scalar,)) for name, scalar in SCALARS.items()},
}
for _primitive in PRIMITIVES.values():
    seal(_primitive)  # Every parser uses them, so none may be the one to change them.

# The caches are weak, so an entry lasts only as long as some parsed schema holds it. A key is everything that the
# reading depends on: the parser's options, the `repr` of the source and, for a field, whether it is part of the key.
SHARED_TYPES: WeakValueDictionary[tuple[str, str], Type] = WeakValueDictionary()
SHARED_FIELDS: WeakValueDictionary[tuple[str, str, bool], Field] = WeakValueDictionary()


def is_shareable(source: Json) -> bool:
    """Tell whether a type neither defines nor uses a named type."""
    if type(source) is str:
        return source in PRIMITIVES
    if type(source) is list:
        return all(map(is_shareable, source))
    type_name = source.get("type") if type(source) is dict else None
    if type_name == "array":
        return is_shareable(source.get("items"))
    if type_name == "map":
        return is_shareable(source.get("values"))
    return type(type_name) is str and type_name in PRIMITIVES
