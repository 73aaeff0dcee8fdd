"""Lists each value of the policy that holds for a subject or a field, with the line that set it."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from compatgate_rules.catalog import RULES
from compatgate_rules.model.paths import is_within
from compatgate_rules.policy.combining import BUILT_IN
from compatgate_rules.policy.file import Defaults, SubjectSection
from compatgate_rules.policy.load import Policy, line_of, sections_for, settings_for
from compatgate_rules.policy.settings import Settings
from compatgate_rules.text.globs import matches
from compatgate_rules.text.jsontext import Json, Pointer

_NAMING_KEYS = {"fields": "match", "consumers": "id", "views": "name", "columns": "field", "sources": "name"}
"""For each list of sections, the key that names an entry, as in `consumers[margin]`."""
_ACCUMULATING_LISTS = ("meanings", "units")
"""The lists to which a later section adds, instead of replacing them."""
_REPEATABLE_LISTS = ("fields", "columns")
"""The lists in which two entries of one name both apply."""


class ExplainedValue(NamedTuple):
    key: str
    value: str
    line: int | None
    """The line that set the value, or None for a built-in value."""
    section: str


class _WrittenValue(NamedTuple):
    """A value as one section states it."""

    key: str
    """The key from the top of the section, such as `actions.major`."""
    pointer: Pointer
    value: Json


def explain(policy: Policy, subject: str, field: str | None = None) -> list[ExplainedValue]:
    sections = [((), BUILT_IN), *sections_for(policy, subject)]
    values = _subject_values(policy, sections, field)
    if field is not None:
        field_values = _field_values(policy, sections, field)
        values |= _rules_overridden_by_field(settings_for(policy, subject), field_values)
        values |= field_values
    return list(values.values())


def _subject_values(
    policy: Policy, sections: list[tuple[Pointer, Defaults]], field: str | None
) -> dict[str, ExplainedValue]:
    """Collect the last value of each key, leaving out those that are about other fields than `field`."""
    values = {}
    for section_pointer, section in sections:
        for key, pointer, value in _written_values(section, section_pointer):
            if field is None or _applies_to_field(key, value, field):
                identity = f"{key} {pointer}" if key.startswith(_REPEATABLE_LISTS) else key
                line = None if section is BUILT_IN else line_of(policy, pointer)
                values[identity] = ExplainedValue(key, _as_text(value), line, _title_of(section))
    return values


def _field_values(policy: Policy, sections: list[tuple[Pointer, Defaults]], field: str) -> dict[str, ExplainedValue]:
    """Collect the last value of each key in the entries under `fields` that match."""
    values = {}
    for section_pointer, section in sections:
        for index, field_section in enumerate(section.fields):
            if matches(field_section.match, field):
                title = f"{_title_of(section)}, field {field_section.match}"
                for key, pointer, value in _written_values(field_section, (*section_pointer, "fields", index)):
                    values[key] = ExplainedValue(key, value, line_of(policy, pointer), title)
    return values


def _rules_overridden_by_field(
    settings: Settings, field_values: dict[str, ExplainedValue]
) -> dict[str, ExplainedValue]:
    """Restate the subject's `rules` that a field's `actions` take precedence over."""
    overridden = {}
    for rule_id, subject_action in settings.rules.items():
        rule = RULES[rule_id]
        action_key = "incompatible" if rule.is_break else str(settings.bump(rule))
        if field_action := field_values.get(f"actions.{action_key}"):
            # A rule that warns by default still warns under `allow`, unless the subject's `rules` allow it too.
            least_action = str(min(rule.action, subject_action))
            action = least_action if field_action.value == "allow" else field_action.value
            overridden[f"rules.{rule_id}"] = field_action._replace(key=f"rules.{rule_id}", value=action)
    return overridden


def _title_of(section: Defaults) -> str:
    if isinstance(section, SubjectSection):
        return f"subject {section.match}"
    return "built in" if section is BUILT_IN else "defaults"


def _written_values(section: BaseModel, pointer: Pointer) -> Iterator[_WrittenValue]:
    written = section.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={"match"})
    return _flatten(written, "", pointer)


def _flatten(mapping: dict[str, Json], key_prefix: str, parent: Pointer) -> Iterator[_WrittenValue]:
    for name, value in mapping.items():
        key, pointer = f"{key_prefix}{name}", (*parent, name)
        if isinstance(value, dict):
            yield from _flatten(value, f"{key}.", pointer)
        elif name in _NAMING_KEYS:
            for index, entry in enumerate(value):
                entry_name = entry.pop(_NAMING_KEYS[name])
                yield _WrittenValue(f"{key}[{entry_name}]", (*pointer, index), entry)
        elif name in _ACCUMULATING_LISTS:
            for item in value:
                yield _WrittenValue(f"{key}[{item}]", pointer, "yes")
        else:
            yield _WrittenValue(key, pointer, value)


def _applies_to_field(key: str, value: Json, field: str) -> bool:
    list_key, _, entry_name = key.removesuffix("]").partition("[")
    if list_key == "consumers":
        reads = value.get("reads", ["*"])
        return any(matches(read, field) or is_within(read, field) or is_within(field, read) for read in reads)
    if list_key in ("columns", "require.units"):
        return matches(entry_name, field)
    return list_key != "fields"  # `_field_values` lists the matching entries key by key.


def _as_text(value: Json) -> str:
    """Write a value on one line, as YAML would."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_as_text(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)
