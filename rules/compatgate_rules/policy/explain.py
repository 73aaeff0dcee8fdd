"""Lists each value of the policy that holds for a subject or a field, with the line that set it."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pydantic import BaseModel

from compatgate_rules.catalog import RULES
from compatgate_rules.levels import Action
from compatgate_rules.model.paths import is_within
from compatgate_rules.policy.combining import BUILT_IN
from compatgate_rules.policy.file import Defaults, SubjectSection
from compatgate_rules.policy.load import Policy, line_of, locked_out, sections_for, settings_for, team_file_of
from compatgate_rules.policy.settings import Settings
from compatgate_rules.text.globs import matches
from compatgate_rules.text.jsontext import Json, Pointer, dotted

_NAMING_KEYS = {
    "fields": "match",
    "consumers": "id",
    "views": "name",
    "columns": "field",
    "sources": "name",
    "conditions": "name",
}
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
    file: str | None = None
    """The team's file that has the line, or None for the root policy."""


class _WrittenValue(NamedTuple):
    """A value as one section states it."""

    key: str
    """The key from the top of the section, such as `actions.major`."""
    pointer: Pointer
    value: Json


def explain(policy: Policy, subject: str, field: str | None = None) -> list[ExplainedValue]:
    sections = [((), BUILT_IN), *sections_for(policy, subject)]
    ignored = {
        (*section_pointer, *loosening.pointer): loosening.reason
        for section_pointer, loosenings in locked_out(policy, subject).items()
        for loosening in loosenings
    }
    values = _subject_values(policy, sections, field, ignored)
    if field is not None:
        settings = settings_for(policy, subject)
        field_values = _field_values(policy, sections, field, ignored)
        values |= _rules_overridden_by_field(settings, field_values)
        values |= field_values
        values |= _rules_kept_by_lock(policy, settings, sections, field, values)
    return [*values.values(), *(_ignored_value(policy, pointer, reason) for pointer, reason in ignored.items())]


def _ignored_value(policy: Policy, pointer: Pointer, reason: str) -> ExplainedValue:
    in_section = pointer[3:] if pointer[2] == "defaults" else pointer[4:]
    key = f"{dotted(in_section)} (no effect)"
    return ExplainedValue(key, reason, line_of(policy, pointer), "locked", team_file_of(pointer))


def _subject_values(
    policy: Policy, sections: list[tuple[Pointer, Defaults]], field: str | None, ignored: Collection[Pointer] = ()
) -> dict[str, ExplainedValue]:
    """Collect the last value of each key, leaving out those that are about other fields than `field`."""
    values: dict[str, ExplainedValue] = {}
    for section_pointer, section in sections:
        for key, pointer, value in _written_values(section, section_pointer):
            is_ignored = any(pointer[: len(place)] == place for place in ignored)
            if not is_ignored and (field is None or _applies_to_field(key, value, field)):
                if key == "include":  # What an earlier section lets its team loosen ends with its include.
                    values.pop("may_loosen", None)
                identity = f"{key} {pointer}" if key.startswith(_REPEATABLE_LISTS) else key
                line = None if section is BUILT_IN else line_of(policy, pointer)
                values[identity] = ExplainedValue(key, _as_text(value), line, _title_of(section), team_file_of(pointer))
    return values


def _field_values(
    policy: Policy, sections: list[tuple[Pointer, Defaults]], field: str, ignored: Collection[Pointer] = ()
) -> dict[str, ExplainedValue]:
    """Collect the last value of each key in the entries under `fields` that match."""
    values: dict[str, ExplainedValue] = {}
    for section_pointer, section in sections:
        for index, field_section in enumerate(section.fields):
            if matches(field_section.match, field):
                title = f"{_title_of(section)}, field {field_section.match}"
                for key, pointer, value in _written_values(field_section, (*section_pointer, "fields", index)):
                    if pointer not in ignored:
                        values[key] = ExplainedValue(key, value, line_of(policy, pointer), title, team_file_of(pointer))
    return values


def _rules_kept_by_lock(
    policy: Policy,
    settings: Settings,
    sections: list[tuple[Pointer, Defaults]],
    field: str,
    values: dict[str, ExplainedValue],
) -> dict[str, ExplainedValue]:
    """Restate the root's actions and rules for a field, where they are stricter than the team's."""
    if settings.lock is None:
        return {}
    root_sections = [(pointer, section) for pointer, section in sections if team_file_of(pointer) is None]
    root_fields = _field_values(policy, root_sections, field)
    root_values = _subject_values(policy, root_sections, field)
    root_values |= _rules_overridden_by_field(settings.lock.root, root_fields) | root_fields
    return {
        key: root_value
        for key, root_value in root_values.items()
        if key.startswith(("actions.", "rules."))
        and not settings.lock.permits(key)
        and Action.of(root_value.value) > Action.of(values[key].value)
    }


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
        elif isinstance(value, list) and name in _NAMING_KEYS:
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
