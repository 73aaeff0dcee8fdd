"""The header of a `.proto` file, so that a test need only write the definitions."""

_IMPORTS = {
    "google.protobuf.Timestamp": "google/protobuf/timestamp.proto",
    "google.protobuf.Duration": "google/protobuf/duration.proto",
    "google.protobuf.Empty": "google/protobuf/empty.proto",
    "google.protobuf.Struct": "google/protobuf/struct.proto",
    "google.protobuf.Value": "google/protobuf/struct.proto",
    "Value ": "google/protobuf/wrappers.proto",
    "google.protobuf.Any": "google/protobuf/any.proto",
    "google.type.Date ": "google/type/date.proto",
    "google.type.Decimal": "google/type/decimal.proto",
    "google.type.Money": "google/type/money.proto",
    "google.type.TimeOfDay": "google/type/timeofday.proto",
    "confluent.type.Decimal": "confluent/type/decimal.proto",
    "_meta)": "confluent/meta.proto",
    "buf.validate": "buf/validate/validate.proto",
}


def proto(body: str, syntax: str = "proto3", package: str = "shop") -> str:
    """Write a file, with the imports that its body needs."""
    header = 'edition = "2023";' if syntax == "editions" else f'syntax = "{syntax}";'
    imports = dict.fromkeys(f'import "{path}";\n' for name, path in _IMPORTS.items() if name in body)
    return f"{header}\npackage {package};\n{''.join(imports)}{body}\n"
