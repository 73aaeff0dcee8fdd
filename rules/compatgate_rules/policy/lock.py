"""Finds the values in a team's file that would loosen the root policy.

Every key is locked unless the root lists it under `may_loosen`. A key that has no order here, from looser to stricter,
cannot be changed at all, so a new key is locked without a line in this module.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from compatgate_rules.catalog import RULES, UNSUPPORTED_TYPE, Rule
from compatgate_rules.levels import Action, Bump, Level
from compatgate_rules.policy.file import Defaults, FieldActions, FieldSection, RecordsSection, Require, SubjectSection
from compatgate_rules.policy.record_settings import MODES
from compatgate_rules.policy.settings import Lock
from compatgate_rules.text.globs import matches
from compatgate_rules.text.jsontext import Pointer
from compatgate_rules.text.wording import show

_Section = TypeVar("_Section", bound=BaseModel)


class Loosening(NamedTuple):
    """A value that is looser than the root's."""

    pointer: Pointer
    """Its place in its section."""
    key: str
    """The entry under `may_loosen` that would permit it."""
    reason: str
    remedy: str = "remove it"


def _ordered(*loosest_first: str) -> Callable[[str, str], bool]:
    return lambda team, root: loosest_first.index(team) >= loosest_first.index(root)


_IS_AS_STRICT: Mapping[str, Callable[[Any, Any], bool]] = {
    "mode": _ordered("observe", "alert", "enforce"),
    "scale": _ordered("consumer", "api"),
    "declare": _ordered("never", "major", "always"),
    "open_objects": _ordered("declared", "strict"),
    "compatibility": lambda team, root: Level.of(team).includes(Level.of(root)),
    "baseline": lambda team, root: team <= (root or 1),
    "notice_days": lambda team, root: team >= root,
}
_NOT_COMPARED_AS_A_WHOLE = ("match", "consumers", "views", "columns")


def loosenings(section: Defaults, root_sections: Collection[Defaults], lock: Lock) -> list[Loosening]:
    """List what the lock refuses of a team's section. `root_sections` hold for the subject, the built-in one first."""
    return [found for found in _loosenings(section, root_sections, lock) if not lock.permits(found.key)]


def _loosenings(section: Defaults, root_sections: Collection[Defaults], lock: Lock) -> Iterator[Loosening]:
    for key, value in section:
        match key:
            case "actions":
                yield from _looser_actions(value, (key,), lock, "")
            case "rules":
                yield from _looser_rules(value, (key,), lock, "")
            case "fields":
                yield from _looser_fields(value, lock)
            case "bumps":
                yield from _looser_bumps(value, lock)
            case "require":
                yield from _looser_requirements(value, lock)
            case "records":
                yield from _looser_records(value, lock)
            case _ if value is not None and key not in _NOT_COMPARED_AS_A_WHOLE:
                yield from _changed_value(key, value, root_sections)
    if isinstance(section, SubjectSection):
        yield from _replaced_entries(section, lock)


def _looser(pointer: Pointer, value: object, root_value: object, key: str | None = None) -> Loosening:
    key = key or ".".join(map(str, pointer))
    return Loosening(pointer, key, f"{value} is looser than the root policy's {root_value}")


def _changed_value(key: str, value: object, root_sections: Collection[Defaults]) -> Iterator[Loosening]:
    stated = [None, *(each for section in root_sections if (each := getattr(section, key, None)) is not None)]
    root_value = stated[-1]
    if key not in _IS_AS_STRICT:
        # Even a further meaning can loosen, because it hides a property such as x-contract from the rules about it.
        if value != root_value:
            yield Loosening((key,), key, "only the root policy may change this")
    elif not _IS_AS_STRICT[key](value, root_value):
        yield _looser((key,), value, "check of every version" if root_value is None else root_value)


def _root_fields_at(path: str, lock: Lock) -> list[int]:
    # A pattern that is read as a path matches the entries that are at least as wide.
    return [index for index, pattern in enumerate(lock.root.field_patterns) if path and matches(pattern, path)]


def _looser_fields(entries: Sequence[FieldSection], lock: Lock) -> Iterator[Loosening]:
    for index, entry in enumerate(entries):
        yield from _looser_actions(entry.actions, ("fields", index, "actions"), lock, entry.match)
        yield from _looser_rules(entry.rules, ("fields", index, "rules"), lock, entry.match)


def _looser_bumps(bumps: Mapping[str, str], lock: Lock) -> Iterator[Loosening]:
    for rule_id, bump in bumps.items():
        if Bump.of(bump) < (least := lock.root.bump(RULES[rule_id])):
            yield _looser(("bumps", rule_id), bump, least)


def _looser_actions(actions: FieldActions, pointer: Pointer, lock: Lock, path: str) -> Iterator[Loosening]:
    root_actions = dict(lock.root.actions)
    for index in _root_fields_at(path, lock):
        root_actions |= lock.root.fields[index].actions
    for key, action in actions:
        if action and Action.of(action) < (least := root_actions.get(key, Action.REJECT)):
            yield _looser((*pointer, key), action, least, f"actions.{key}")


def _looser_rules(rules: Mapping[str, str], pointer: Pointer, lock: Lock, path: str) -> Iterator[Loosening]:
    fields = _root_fields_at(path, lock)
    for rule_id, action in rules.items():
        rule = RULES[rule_id]
        least = max(lock.least_action(rule, key, fields) for key in _action_keys(rule, lock))
        if Action.of(action) < least:
            yield _looser((*pointer, rule_id), action, least, f"rules.{rule_id}")


def _action_keys(rule: Rule, lock: Lock) -> list[str | None]:
    """List the keys under `actions` that a new finding of the rule can fall under."""
    keys: list[str | None] = [str(lock.root.bump(rule))] if rule.bump else []
    if rule.is_break:
        keys.append("incompatible")
    return keys or ["unsupported" if rule is UNSUPPORTED_TYPE else None]


def _looser_requirements(require: Require, lock: Lock) -> Iterator[Loosening]:
    for key, value in require:
        if value is False and getattr(lock.root.require, key):
            yield _looser(("require", key), "false", "true")
    for index, source in enumerate(require.sources):
        root_age, age = lock.root.require.sources.get(source.name), source.max_age_days
        if root_age is not None and (age is None or age > root_age):
            stated = "any age" if age is None else f"an age of {age} days"
            yield _looser(("require", "sources", index), stated, root_age, "require.sources")


def _looser_records(records: RecordsSection, lock: Lock) -> Iterator[Loosening]:
    root = lock.root.records
    if records.monitor is False and root.monitor:
        yield _looser(("records", "monitor"), "false", "true")
    if records.mode and not _ordered(*MODES)(records.mode, root.mode):
        yield _looser(("records", "mode"), records.mode, root.mode)
    if records.variants_field not in (None, root.variants_field):
        reason = "this admits values of the wrong type"
        yield Loosening(("records", "variants_field"), "records.variants_field", reason)
    if root.event_time and records.event_time not in (None, root.event_time):
        reason = f"this would replace the root policy's {show(root.event_time)}"
        yield Loosening(("records", "event_time"), "records.event_time", reason)
    root_expressions = dict(root.conditions)
    for index, condition in enumerate(records.conditions):
        if root_expressions.get(condition.name, condition.cel) != condition.cel:
            reason = f"this would replace the root policy's condition {show(condition.name)}"
            yield Loosening(("records", "conditions", index), "records.conditions", reason, "give it another name")


def _replaced_entries(section: SubjectSection, lock: Lock) -> Iterator[Loosening]:
    root_ids = {consumer.id for consumer in lock.root.consumers}
    for index, consumer in enumerate(section.consumers):
        if consumer.id in root_ids:
            reason = f"this would replace the root policy's consumer {show(consumer.id)}"
            yield Loosening(("consumers", index), "consumers", reason)
        elif consumer.owner and consumer.owner != lock.root.owner:
            reason = (
                f"{show(consumer.owner)} is not the owner that the root policy names, "
                "and whoever edits this file could take away that team's sign-off"
            )
            remedy = f"move the consumer to the root policy or to an import by {show(consumer.owner)}"
            yield Loosening(("consumers", index, "owner"), "consumers", reason, remedy)
    for index in range(len(section.views)):
        yield Loosening(("views", index), "views", "a view admits changes that its consumers would otherwise stop")
    for index, column in enumerate(section.columns):
        root_types = lock.root.columns.get(column.field, {})
        if any(root_types.get(dialect, sql_type) != sql_type for dialect, sql_type in column.type.items()):
            reason = f"this would replace the root policy's type for {show(column.field)}"
            yield Loosening(("columns", index), "columns", reason)


def without(section: _Section, pointers: Collection[Pointer]) -> _Section:
    """Copy a section without the values at the given places."""
    if not pointers:
        return section
    update = {
        key: None if (key,) in pointers else _without(value, _below(key, pointers))
        for key, value in section
        if _below(key, pointers)
    }
    return section.model_copy(update=update)


def _without(value: object, pointers: Collection[Pointer]) -> object:
    if isinstance(value, BaseModel):
        return without(value, pointers)
    if isinstance(value, dict):
        return {key: member for key, member in value.items() if (key,) not in pointers}
    assert isinstance(value, tuple)
    return tuple(without(item, _below(index, pointers)) for index, item in enumerate(value) if (index,) not in pointers)


def _below(step: str | int, pointers: Collection[Pointer]) -> list[Pointer]:
    return [pointer[1:] for pointer in pointers if pointer[0] == step]
