"""What Confluent's registry changes in a Protobuf schema when it normalizes it, apart from the spelling.

It sorts fields and enum values by number, which can give an enum another default, and it rounds numbers to three
decimal places.
"""

import math
from collections.abc import Iterable

from compatgate_rules import catalog
from compatgate_rules.formats.base import LintWarning, Normalized
from compatgate_rules.formats.protobuf.reading.definitions import (
    EnumDefinition,
    FieldDefinition,
    FileDefinition,
    OptionValue,
)
from compatgate_rules.formats.protobuf.reading.features import file_features
from compatgate_rules.formats.protobuf.reading.scopes import option_holders
from compatgate_rules.formats.protobuf.reading.source import read_file
from compatgate_rules.formats.protobuf.writing.text import DEEPEST_WRITTEN, write_text
from compatgate_rules.schema import Schema
from compatgate_rules.text.wording import show

_DECIMAL_PLACES = 3


def normalize(schema: Schema) -> Normalized:
    """Rewrite a schema as the registry would, but with its comments."""
    file = read_file(schema.text, DEEPEST_WRITTEN)
    before = write_text(file)
    messages = _round_numbers(file)
    for definition in file.types():
        if isinstance(definition, EnumDefinition):
            is_open = file_features(file).overridden_by(definition.options).enum_type == "OPEN"
            messages += _sort_values(definition, is_open=is_open)
        else:
            definition.fields = in_printed_order(sorted(definition.fields, key=lambda field: field.number))
            # Each entry message is written as a map, and then no longer counts among the indexes of nested messages.
            definition.messages.sort(key=lambda message: message.is_map_entry)
    after = write_text(file)
    warnings = tuple(LintWarning(catalog.NORMALIZATION_ALTERS, "", message) for message in messages)
    return Normalized(schema.text if after == before else after, warnings)


def in_printed_order(fields: Iterable[FieldDefinition]) -> list[FieldDefinition]:
    """Put the members of each oneof after the other fields, as Confluent's registry and its Java client do."""
    by_oneof: dict[str | None, list[FieldDefinition]] = {None: []}
    for field in fields:
        by_oneof.setdefault(field.oneof, []).append(field)
    return [field for members in by_oneof.values() for field in members]


def _sort_values(enum: EnumDefinition, *, is_open: bool) -> list[str]:
    written, name = enum.values, show(enum.name)
    enum.values = sorted(written, key=lambda value: (value.number, value.name))
    messages = []
    if written and written[0].number != enum.values[0].number:
        first, default = show(enum.values[0].name), show(written[0].name)
        messages.append(f"Normalizing puts {first} first in the enum {name}, in the place of its default, {default}.")
        if is_open:  # Its default stays zero wherever that stands, and only this order is valid.
            enum.values.sort(key=lambda value: value.number != 0)
    old_names = {value.number: value.name for value in reversed(written)}
    for number, new_name in {value.number: value.name for value in reversed(enum.values)}.items():
        if new_name != old_names[number]:
            old, new = show(old_names[number]), show(new_name)
            messages.append(f"Normalizing puts the alias {new} before {old} in the enum {name}, so readers see {new}.")
    return messages


def _round_numbers(file: FileDefinition) -> list[str]:
    messages = []

    def rounded(value: OptionValue, place: str) -> OptionValue:
        match value:
            case dict():
                return {key: rounded(member, place) for key, member in value.items()}
            case list():
                return [rounded(item, place) for item in value]
            case float() if math.isfinite(value) and (short := round(value, _DECIMAL_PLACES)) != value:
                messages.append(f"Normalizing rounds {value} to {short} in {place}.")
                return short
        return value

    for owner, _, _ in option_holders(file):
        name = "the file" if owner is file else show(owner.name)
        owner.options = {key: rounded(value, f"an option of {name}") for key, value in owner.options.items()}
        if isinstance(owner, FieldDefinition) and owner.default is not None:
            owner.default = rounded(owner.default, f"the default of {name}")
    return messages
