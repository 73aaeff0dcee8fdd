"""Protobuf's physical types. One promotes to another if both write a small positive value as the same bytes."""

from compatgate_rules.model.encoding import Encoding

_VARINTS = ("int32", "int64", "uint32", "uint64")
_GROUPS = (_VARINTS, ("sint32", "sint64"), ("fixed32", "sfixed32"), ("fixed64", "sfixed64"), ("string", "bytes"))

WRAPPERS = {
    f"google.protobuf.{name}Value": name.lower()
    for name in ("Double", "Float", "Int32", "Int64", "UInt32", "UInt64", "Bool", "String", "Bytes")
}
"""The scalar type inside each wrapper message."""


def _scalar(type_name: str, name: str, names_by_type: dict[str, str]) -> Encoding:
    group = next((group for group in _GROUPS if type_name in group), ())
    bits = int(type_name[-2:]) if type_name[-1].isdigit() else {"float": 32, "double": 64}.get(type_name)
    return Encoding(
        name,
        bits=bits,
        promotes_to=tuple(names_by_type[other] for other in group if other != type_name),
        is_unsigned=type_name.startswith(("uint", "fixed")),
        is_text=type_name == "string",
        is_binary=type_name == "bytes",
    )


def _scalars(names_by_type: dict[str, str]) -> dict[str, Encoding]:
    return {name: _scalar(type_name, name, names_by_type) for type_name, name in names_by_type.items()}


SCALARS = {
    **_scalars({name: name for group in (*_GROUPS, ("float", "double", "bool")) for name in group}),
    **_scalars({type_name: name for name, type_name in WRAPPERS.items()}),
}
"""The scalar types and their wrappers, by name. A wrapper is a message, so it never promotes to a scalar."""

ENUM = Encoding("enum")
MESSAGE = Encoding("message")
REPEATED = Encoding("repeated", names_its_items=True)
MAP = Encoding("map")

TIMESTAMP = Encoding("google.protobuf.Timestamp")
DURATION = Encoding("google.protobuf.Duration")
DATE = Encoding("google.type.Date")
TIME_OF_DAY = Encoding("google.type.TimeOfDay")
DATE_TIME = Encoding("google.type.DateTime")
CONFLUENT_DECIMAL = Encoding("confluent.type.Decimal")
GOOGLE_DECIMAL = Encoding("google.type.Decimal")
FIELD_MASK = Encoding("google.protobuf.FieldMask")
STRUCT = Encoding("google.protobuf.Struct")
LIST_VALUE = Encoding("google.protobuf.ListValue")
