"""Checks the options that decide how a record is written or read. Any other option may have any value."""

from collections.abc import Iterator

from compatgate_rules.formats.options import misspelling
from compatgate_rules.formats.protobuf.reading.definitions import (
    NOWHERE,
    Definition,
    FileDefinition,
    Options,
)
from compatgate_rules.formats.protobuf.reading.faults import FileFaults
from compatgate_rules.formats.protobuf.reading.features import FEATURE_VALUES, FEATURES_OF_2024, stated_features
from compatgate_rules.formats.protobuf.reading.validation.wording import described, noun_for
from compatgate_rules.text.wording import listing, show, suggestion

_FLAGS = ("packed", "deprecated", "allow_alias", "map_entry", "message_set_wire_format")
_KEYWORDS = frozenset({*_FLAGS, "default", "json_name", "features"})
_FIELDS = ("field", "extension")
_HOLDERS = {
    "field_presence": _FIELDS,
    "enum_type": ("enum",),
    "repeated_field_encoding": _FIELDS,
    "utf8_validation": _FIELDS,
    "message_encoding": _FIELDS,
    "json_format": ("message", "enum"),
    "default_symbol_visibility": (),
}
"""What can have each feature, besides a file. Anything can have one that is not listed."""


def check_options(
    file: FileDefinition, definition: Definition | None, owner: Definition | None, faults: FileFaults
) -> None:
    """Check the options of a definition, or without one those of the file."""
    options = (definition or file).options
    for name in options:
        for problem in _problems(file, definition, options, name):
            subject = described(definition, owner) if definition else "the file"
            faults.refuse(f"{subject} {problem}", definition.at if definition else file.options_at.get(name, NOWHERE))


def _problems(file: FileDefinition, definition: Definition | None, options: Options, name: str) -> Iterator[str]:
    if name in _FLAGS:
        if not isinstance(options[name], bool):
            yield f"must set {show(name)} once, to true or false"
    elif name != "features":
        # A later protoc may know further options, so only a name that is close to one that matters is refused.
        if not name.startswith("(") and name not in _KEYWORDS and (keyword := misspelling(name, _KEYWORDS)):
            yield f"has the unknown option {show(name)} (did you mean {show(keyword)}?)"
    elif file.syntax != "editions":
        yield f"has features, which need an edition in place of {file.syntax}"
    elif not isinstance(options[name], dict):
        yield 'must set "features" once, to a message'
    else:
        for feature, value in stated_features(options).items():
            if problem := _feature_problem(file, definition, feature, value):
                yield problem


def _feature_problem(file: FileDefinition, definition: Definition | None, name: str, value: object) -> str | None:
    if name.startswith("("):  # It belongs to one language's generated code.
        return None
    if name not in FEATURE_VALUES:
        hint = suggestion(name[:100], FEATURE_VALUES).removeprefix("; ")
        return f"has the unknown feature {show(name)}" + (f" ({hint})" if hint else "")
    values = FEATURE_VALUES[name].values()
    if value not in values:
        return f"must set the feature {show(name)} once, to {listing(values, ', ', conjunction='or')}"
    if name in FEATURES_OF_2024 and file.edition < "2024":
        return f"has the feature {show(name)}, which needs edition 2024"
    if definition and name in _HOLDERS and noun_for(definition) not in _HOLDERS[name]:
        return f"cannot have the feature {show(name)}"
    if definition is None and value == "LEGACY_REQUIRED":
        return "cannot make all its fields required"
    return None
