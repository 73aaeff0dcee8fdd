"""Protobuf's physical types. One promotes to another if both write a small positive value as the same bytes."""

from functools import partial

from compatgate_rules.model.encoding import Encoding

_encoding = partial(Encoding, null_is_unset=True)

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
    return _encoding(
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

ENUM = _encoding("enum")
MESSAGE = _encoding("message")
REPEATED = _encoding("repeated", names_its_items=True)
MAP = _encoding("map")

TIMESTAMP = _encoding("google.protobuf.Timestamp")
DURATION = _encoding("google.protobuf.Duration")
DATE = _encoding("google.type.Date")
TIME_OF_DAY = _encoding("google.type.TimeOfDay")
DATE_TIME = _encoding("google.type.DateTime")
CONFLUENT_DECIMAL = _encoding("confluent.type.Decimal")
GOOGLE_DECIMAL = _encoding("google.type.Decimal")
FIELD_MASK = _encoding("google.protobuf.FieldMask")
STRUCT = _encoding("google.protobuf.Struct")
LIST_VALUE = _encoding("google.protobuf.ListValue")
