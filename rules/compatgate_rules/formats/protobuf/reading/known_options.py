"""The names, numbers and types of the options that are understood without their files.

They are listed here, and not taken from the protobuf library, because fingerprints depend on them. A schema that uses
an entry which is added later gets another fingerprint. Each field is `name=number:type`, and `*` marks it as repeated.
"""

from functools import cache
from typing import NamedTuple

from compatgate_rules.formats.protobuf.reading.definitions import (
    SCALAR_TYPES,
    EnumConstant,
    EnumDefinition,
    EnumValueDefinition,
    FieldDefinition,
    MessageDefinition,
)
from compatgate_rules.formats.protobuf.reading.features import FEATURES_OF_2024

_STANDARD = {
    "FileOptions": """java_package=1:string java_outer_classname=8:string optimize_for=9:OptimizeMode
        java_multiple_files=10:bool go_package=11:string cc_generic_services=16:bool java_generic_services=17:bool
        py_generic_services=18:bool java_generate_equals_and_hash=20:bool deprecated=23:bool
        java_string_check_utf8=27:bool cc_enable_arenas=31:bool objc_class_prefix=36:string csharp_namespace=37:string
        swift_prefix=39:string php_class_prefix=40:string php_namespace=41:string php_generic_services=42:bool
        php_metadata_namespace=44:string ruby_package=45:string features=50:FeatureSet""",
    "MessageOptions": """message_set_wire_format=1:bool no_standard_descriptor_accessor=2:bool deprecated=3:bool
        map_entry=7:bool deprecated_legacy_json_field_conflicts=11:bool features=12:FeatureSet""",
    "FieldOptions": """ctype=1:CType packed=2:bool deprecated=3:bool lazy=5:bool jstype=6:JSType weak=10:bool
        unverified_lazy=15:bool debug_redact=16:bool retention=17:OptionRetention targets=19:*OptionTargetType
        edition_defaults=20:*EditionDefault features=21:FeatureSet feature_support=22:FeatureSupport""",
    "OneofOptions": "features=1:FeatureSet",
    "EnumOptions": """allow_alias=2:bool deprecated=3:bool deprecated_legacy_json_field_conflicts=6:bool
        features=7:FeatureSet""",
    "EnumValueOptions": "deprecated=1:bool features=2:FeatureSet debug_redact=3:bool feature_support=4:FeatureSupport",
    "ServiceOptions": "deprecated=33:bool features=34:FeatureSet",
    "MethodOptions": "deprecated=33:bool idempotency_level=34:IdempotencyLevel features=35:FeatureSet",
    "FeatureSet": """field_presence=1:FieldPresence enum_type=2:EnumType repeated_field_encoding=3:RepeatedFieldEncoding
        utf8_validation=4:Utf8Validation message_encoding=5:MessageEncoding json_format=6:JsonFormat
        enforce_naming_style=7:EnforceNamingStyle default_symbol_visibility=8:DefaultSymbolVisibility""",
    "EditionDefault": "value=2:string edition=3:Edition",
    "FeatureSupport": """edition_introduced=1:Edition edition_deprecated=2:Edition deprecation_warning=3:string
        edition_removed=4:Edition removal_error=5:string""",
    "Duration": "seconds=1:int64 nanos=2:int32",
    "Timestamp": "seconds=1:int64 nanos=2:int32",
    "FieldMask": "paths=1:*string",
}
_STANDARD_ENUMS = {
    "OptimizeMode": "SPEED=1 CODE_SIZE=2 LITE_RUNTIME=3",
    "CType": "STRING=0 CORD=1 STRING_PIECE=2",
    "JSType": "JS_NORMAL=0 JS_STRING=1 JS_NUMBER=2",
    "OptionRetention": "RETENTION_UNKNOWN=0 RETENTION_RUNTIME=1 RETENTION_SOURCE=2",
    "OptionTargetType": """TARGET_TYPE_UNKNOWN=0 TARGET_TYPE_FILE=1 TARGET_TYPE_EXTENSION_RANGE=2 TARGET_TYPE_MESSAGE=3
        TARGET_TYPE_FIELD=4 TARGET_TYPE_ONEOF=5 TARGET_TYPE_ENUM=6 TARGET_TYPE_ENUM_ENTRY=7 TARGET_TYPE_SERVICE=8
        TARGET_TYPE_METHOD=9""",
    "IdempotencyLevel": "IDEMPOTENCY_UNKNOWN=0 NO_SIDE_EFFECTS=1 IDEMPOTENT=2",
    "FieldPresence": "FIELD_PRESENCE_UNKNOWN=0 EXPLICIT=1 IMPLICIT=2 LEGACY_REQUIRED=3",
    "EnumType": "ENUM_TYPE_UNKNOWN=0 OPEN=1 CLOSED=2",
    "RepeatedFieldEncoding": "REPEATED_FIELD_ENCODING_UNKNOWN=0 PACKED=1 EXPANDED=2",
    "Utf8Validation": "UTF8_VALIDATION_UNKNOWN=0 VERIFY=2 NONE=3",
    "MessageEncoding": "MESSAGE_ENCODING_UNKNOWN=0 LENGTH_PREFIXED=1 DELIMITED=2",
    "JsonFormat": "JSON_FORMAT_UNKNOWN=0 ALLOW=1 LEGACY_BEST_EFFORT=2",
    "EnforceNamingStyle": "ENFORCE_NAMING_STYLE_UNKNOWN=0 STYLE2024=1 STYLE_LEGACY=2",
    "DefaultSymbolVisibility": """DEFAULT_SYMBOL_VISIBILITY_UNKNOWN=0 EXPORT_ALL=1 EXPORT_TOP_LEVEL=2 LOCAL_ALL=3
        STRICT=4""",
    "Edition": """EDITION_UNKNOWN=0 EDITION_LEGACY=900 EDITION_PROTO2=998 EDITION_PROTO3=999 EDITION_2023=1000
        EDITION_2024=1001""",
}

_CONFLUENT = {
    "Meta": "doc=1:string params=2:*ParamsEntry tags=3:*string rules=4:*Rule",
    "ParamsEntry": "key=1:string value=2:string",
    "Rule": "name=1:string doc=2:string expr=3:string sql=4:string",
}

# protovalidate began as a copy of protoc-gen-validate, so the two share most of their numbers.
_NUMBER_TYPES = "float double int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64"
_COMPARISONS = "const=1:{0} lt=2:{0} lte=3:{0} gt=4:{0} gte=5:{0} in=6:*{0} not_in=7:*{0}"
_TIME_COMPARISONS = "const=2:{0} lt=3:{0} lte=4:{0} gt=5:{0} gte=6:{0}"
_SHARED_RULES = {
    "FieldRules": " ".join(
        f"{kind}={number}:{kind.title()}Rules" for number, kind in enumerate(_NUMBER_TYPES.split(), 1)
    )
    + """ bool=13:BoolRules string=14:StringRules bytes=15:BytesRules enum=16:EnumRules repeated=18:RepeatedRules
        map=19:MapRules any=20:AnyRules duration=21:DurationRules timestamp=22:TimestampRules""",
    **{f"{kind.title()}Rules": _COMPARISONS.format(kind) for kind in _NUMBER_TYPES.split()},
    "BoolRules": "const=1:bool",
    "StringRules": """const=1:string min_len=2:uint64 max_len=3:uint64 min_bytes=4:uint64 max_bytes=5:uint64
        pattern=6:string prefix=7:string suffix=8:string contains=9:string in=10:*string not_in=11:*string email=12:bool
        hostname=13:bool ip=14:bool ipv4=15:bool ipv6=16:bool uri=17:bool uri_ref=18:bool len=19:uint64
        len_bytes=20:uint64 address=21:bool uuid=22:bool not_contains=23:string well_known_regex=24:KnownRegex
        strict=25:bool""",
    "BytesRules": """const=1:bytes min_len=2:uint64 max_len=3:uint64 pattern=4:string prefix=5:bytes suffix=6:bytes
        contains=7:bytes in=8:*bytes not_in=9:*bytes ip=10:bool ipv4=11:bool ipv6=12:bool len=13:uint64""",
    "EnumRules": "const=1:int32 defined_only=2:bool in=3:*int32 not_in=4:*int32",
    "RepeatedRules": "min_items=1:uint64 max_items=2:uint64 unique=3:bool items=4:FieldRules",
    "MapRules": "min_pairs=1:uint64 max_pairs=2:uint64 keys=4:FieldRules values=5:FieldRules",
    "AnyRules": "in=2:*string not_in=3:*string",
    "DurationRules": _TIME_COMPARISONS.format("Duration") + " in=7:*Duration not_in=8:*Duration",
    "TimestampRules": _TIME_COMPARISONS.format("Timestamp") + " lt_now=7:bool gt_now=8:bool within=9:Duration",
}
_PROTOVALIDATE = {
    "FieldRules": """cel=23:*Rule required=25:bool ignore=27:Ignore field_mask=28:FieldMaskRules
        cel_expression=29:*string""",
    **{f"{kind.title()}Rules": f"example=8:*{kind}" for kind in _NUMBER_TYPES.split()},
    "FloatRules": "finite=8:bool example=9:*float",
    "DoubleRules": "finite=8:bool example=9:*double",
    "Int64Rules": "example=9:*int64",
    "BoolRules": "example=2:*bool",
    "StringRules": """ip_with_prefixlen=26:bool ipv4_with_prefixlen=27:bool ipv6_with_prefixlen=28:bool
        ip_prefix=29:bool ipv4_prefix=30:bool ipv6_prefix=31:bool host_and_port=32:bool tuuid=33:bool
        example=34:*string ulid=35:bool protobuf_fqn=37:bool protobuf_dot_fqn=38:bool""",
    "BytesRules": "example=14:*bytes uuid=15:bool",
    "EnumRules": "example=5:*int32",
    "DurationRules": "example=9:*Duration",
    "TimestampRules": "example=10:*Timestamp",
    "FieldMaskRules": "const=1:FieldMask in=2:*string not_in=3:*string example=4:*FieldMask",
    "Rule": "id=1:string message=2:string expression=3:string",
    "MessageRules": "cel=3:*Rule oneof=4:*MessageOneofRule cel_expression=5:*string",
    "MessageOneofRule": "fields=1:*string required=2:bool",
    "OneofRules": "required=1:bool",
    "PredefinedRules": "cel=1:*Rule",
}
_PROTOVALIDATE_ENUMS = {
    "Ignore": "IGNORE_UNSPECIFIED=0 IGNORE_IF_ZERO_VALUE=1 IGNORE_ALWAYS=3",
    "KnownRegex": "KNOWN_REGEX_UNSPECIFIED=0 KNOWN_REGEX_HTTP_HEADER_NAME=1 KNOWN_REGEX_HTTP_HEADER_VALUE=2",
}
_PROTOC_GEN_VALIDATE = {
    "FieldRules": "message=17:MessageRules",
    **{f"{kind.title()}Rules": "ignore_empty=8:bool" for kind in _NUMBER_TYPES.split()},
    "StringRules": "ignore_empty=26:bool",
    "BytesRules": "ignore_empty=14:bool",
    "MessageRules": "skip=1:bool required=2:bool",
    "RepeatedRules": "ignore_empty=5:bool",
    "MapRules": "no_sparse=3:bool ignore_empty=6:bool",
    **dict.fromkeys(("AnyRules", "DurationRules", "TimestampRules"), "required=1:bool"),
}
_PROTOC_GEN_VALIDATE_ENUMS = {"KnownRegex": "UNKNOWN=0 HTTP_HEADER_NAME=1 HTTP_HEADER_VALUE=2"}

_EXTENSIONS = {
    "confluent": {
        "FileOptions": "file_meta=1088:Meta",
        "MessageOptions": "message_meta=1088:Meta",
        "FieldOptions": "field_meta=1088:Meta",
        "EnumOptions": "enum_meta=1088:Meta",
        "EnumValueOptions": "enum_value_meta=1088:Meta",
    },
    "buf.validate": {
        "MessageOptions": "message=1159:MessageRules",
        "OneofOptions": "oneof=1159:OneofRules",
        "FieldOptions": "field=1159:FieldRules predefined=1160:PredefinedRules",
    },
    "validate": {
        "MessageOptions": "disabled=1071:bool ignored=1072:bool",
        "OneofOptions": "required=1071:bool",
        "FieldOptions": "rules=1071:FieldRules",
    },
}

_Types = dict[str, MessageDefinition | EnumDefinition]


class KnownOptions(NamedTuple):
    messages: dict[str, MessageDefinition]
    """The messages that hold the standard options, by names such as `FieldOptions`."""
    extensions: list[tuple[str, str, FieldDefinition]]
    """Each custom option, after the full name of the message that it extends and its own full name."""


@cache
def known_options() -> KnownOptions:
    standard = _package("google.protobuf", {}, _STANDARD_ENUMS, _STANDARD)
    packages = {
        "confluent": _package("confluent", standard, {}, _CONFLUENT),
        "buf.validate": _package("buf.validate", standard, _PROTOVALIDATE_ENUMS, _SHARED_RULES, _PROTOVALIDATE),
        "validate": _package("validate", standard, _PROTOC_GEN_VALIDATE_ENUMS, _SHARED_RULES, _PROTOC_GEN_VALIDATE),
    }
    extensions = [
        (f"google.protobuf.{extendee}", f"{package}.{field.name}", field)
        for package, listings in _EXTENSIONS.items()
        for extendee, listing in listings.items()
        for field in _fields(listing, packages[package])
    ]
    return KnownOptions(
        {name: type_ for name, type_ in standard.items() if isinstance(type_, MessageDefinition)}, extensions
    )


def _package(package: str, imported: _Types, enums: dict[str, str], *tables: dict[str, str]) -> _Types:
    messages = {
        name: MessageDefinition(name=name, package=package, local_name=name, is_map_entry=name == "ParamsEntry")
        for table in tables
        for name in table
    }
    types: _Types = {**imported, **messages}
    for name, listing in enums.items():
        pairs = (entry.split("=") for entry in listing.split())
        values = [EnumValueDefinition(name=symbol, number=int(number)) for symbol, number in pairs]
        types[name] = EnumDefinition(name=name, values=values)
    for table in tables:
        for name, listing in table.items():
            is_proto3 = package == "confluent" or name in ("Duration", "Timestamp")
            messages[name].fields += _fields(listing, types, has_presence=not is_proto3)
    return types


def _fields(listing: str, types: _Types, *, has_presence: bool = True) -> list[FieldDefinition]:
    fields = []
    for entry in listing.split():
        name, number, written_type = entry.replace("=", ":").split(":")
        type_name = written_type.removeprefix("*")
        field = FieldDefinition(name=name, number=int(number), type_name=type_name)
        field.label = "repeated" if written_type.startswith("*") else "optional"
        field.target = None if type_name in SCALAR_TYPES else types[type_name]
        field.has_presence = has_presence
        if name in FEATURES_OF_2024:
            field.options["retention"] = EnumConstant("RETENTION_SOURCE")
        fields.append(field)
    return fields
