"""Works out how fields and enums are written, from the file's syntax or from the features of its edition."""

from typing import NamedTuple

from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
    Options,
)

FEATURES_OF_2024 = frozenset({"enforce_naming_style", "default_symbol_visibility"})

FEATURE_VALUES: dict[str, dict[object, str]] = {
    "field_presence": {1: "EXPLICIT", 2: "IMPLICIT", 3: "LEGACY_REQUIRED"},
    "enum_type": {1: "OPEN", 2: "CLOSED"},
    "repeated_field_encoding": {1: "PACKED", 2: "EXPANDED"},
    "utf8_validation": {2: "VERIFY", 3: "NONE"},
    "message_encoding": {1: "LENGTH_PREFIXED", 2: "DELIMITED"},
    "json_format": {1: "ALLOW", 2: "LEGACY_BEST_EFFORT"},
    "enforce_naming_style": {1: "STYLE2024", 2: "STYLE_LEGACY"},
    "default_symbol_visibility": {1: "EXPORT_ALL", 2: "EXPORT_TOP_LEVEL", 3: "LOCAL_ALL", 4: "STRICT"},
}
"""Each feature's values by their numbers, which can be written in place of their names."""


class Features(NamedTuple):
    """The features that matter to a record or to validation. The defaults are those of edition 2023."""

    field_presence: str = "EXPLICIT"
    enum_type: str = "OPEN"
    repeated_field_encoding: str = "PACKED"
    message_encoding: str = "LENGTH_PREFIXED"
    json_format: str = "ALLOW"
    default_symbol_visibility: str = "EXPORT_ALL"

    def overridden_by(self, options: Options) -> "Features":
        """Return the features of a definition that inherits these, and has these options."""
        stated = stated_features(options) if options else None
        if not stated:
            return self
        return self._replace(**{name: str(stated[name]) for name in self._fields if name in stated})


_DEFAULTS = {
    "proto2": Features(enum_type="CLOSED", repeated_field_encoding="EXPANDED", json_format="LEGACY_BEST_EFFORT"),
    "proto3": Features(field_presence="IMPLICIT"),
    "2023": Features(),
    "2024": Features(default_symbol_visibility="EXPORT_TOP_LEVEL"),
}


def stated_features(options: Options) -> Options:
    stated = options.get("features")
    if not isinstance(stated, dict):
        return {}
    return {
        name: FEATURE_VALUES.get(name, {}).get(value, value) if type(value) is int else value
        for name, value in stated.items()
    }


def file_features(file: FileDefinition) -> Features:
    return _DEFAULTS[file.edition if file.syntax == "editions" else file.syntax].overridden_by(file.options)


def restore_edition(file: FileDefinition) -> None:
    """Read a text that states no syntax as an edition, if it has features.

    Confluent's registry stores an edition's descriptor like that, with `optional` on each singular field.
    """
    definitions = list(file.definitions())
    all_options = (file.options, *(definition.options for definition in definitions))
    with_features = [options for options in all_options if "features" in options]
    if with_features:
        is_2024 = any(FEATURES_OF_2024.intersection(stated_features(options)) for options in with_features)
        file.syntax, file.edition = "editions", "2024" if is_2024 else "2023"
    for definition in definitions:
        if with_features and isinstance(definition, FieldDefinition) and definition.label == "optional":
            definition.label = ""
        elif not with_features and isinstance(definition, EnumDefinition):
            definition.may_be_open = bool(definition.values) and definition.values[0].number == 0


def needs_open_enum(field: FieldDefinition, file: FileDefinition) -> bool:
    return file.syntax == "proto3" or not (field.has_presence or field.label == "repeated")


def is_packable(field: FieldDefinition) -> bool:
    is_number = field.type_name not in ("string", "bytes") and not isinstance(field.target, MessageDefinition)
    return is_number and field.label == "repeated"


def apply_features(field: FieldDefinition, inherited: Features, *, is_in_map: bool) -> None:
    """Set how a field is written. Its target must be known."""
    features = inherited.overridden_by(field.options) if field.options else inherited
    target = field.target
    if is_message := isinstance(target, MessageDefinition):
        may_be_delimited = not (is_in_map or target.is_map_entry)
        field.is_delimited = field.is_group or (may_be_delimited and features.message_encoding == "DELIMITED")
    if field.label == "repeated":
        stated = field.options.get("packed")
        is_packed = stated if isinstance(stated, bool) else features.repeated_field_encoding == "PACKED"
        field.is_packed = is_packed and is_packable(field)
    else:
        presence = features.field_presence
        field.is_required = field.label == "required" or presence == "LEGACY_REQUIRED"
        field.has_presence = presence != "IMPLICIT" or is_message or bool(field.label or field.oneof or field.extendee)
