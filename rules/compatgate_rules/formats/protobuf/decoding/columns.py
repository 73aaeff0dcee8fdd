"""Tests the values of many parsed messages, one field at a time, so that the loops over them run in C."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from operator import attrgetter, methodcaller

from compatgate_rules.catalog.records import RECORD_VALUE_INVALID
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.formats.protobuf.decoding.lossless import LosslessMessage, attribute_of
from compatgate_rules.formats.protobuf.decoding.plan import FieldChoice, FieldPlan, FieldTest, MessagePlan
from compatgate_rules.formats.protobuf.values.wire_values import WireValue
from compatgate_rules.model.paths import join
from compatgate_rules.text.wording import listing, show

_Misfits = Iterator[tuple[int, RecordFault]]
"""Faults, each with the position of the message or the value that has it."""


def misfits(plan: MessagePlan, messages: Sequence[LosslessMessage], path: str = "") -> _Misfits:
    for field in plan.tested_fields:
        yield from _field_misfits(field, messages, path_of(field, path))
    for choice in plan.choices:
        yield from _choice_misfits(choice, messages, path)


def path_of(field: FieldPlan, owner_path: str) -> str:
    return join(owner_path, field.segment) if field.segment else owner_path


def are_set(field: FieldPlan, messages: Sequence[LosslessMessage]) -> list[bool]:
    """Tell for each message whether it has the field. Without presence, that means a value other than zero."""
    if field.has_presence:
        return list(map(methodcaller("HasField", field.attribute), messages))
    is_float = field.definition.type_name in ("float", "double")
    return list(map(_is_nonzero if is_float else bool, map(attrgetter(field.attribute), messages)))


def _is_nonzero(value: WireValue) -> bool:
    """Take a value, or the members of a message as a tuple. Protobuf writes -0.0, and so counts it as set."""
    if isinstance(value, tuple):
        return any(value)
    return bool(value) or (isinstance(value, float) and math.copysign(1, value) < 0)


def _field_misfits(field: FieldPlan, messages: Sequence[LosslessMessage], path: str) -> _Misfits:
    is_set = are_set(field, messages) if field.has_presence or field.is_required else None
    if field.is_required and is_set and not all(is_set):
        fault = RecordFault(RECORD_VALUE_INVALID, path, "The field is required, but is missing.")
        yield from ((position, fault) for position, present in enumerate(is_set) if not present)
    if not (field.tests or field.list_tests or (field.inner and (field.inner.tested_fields or field.inner.choices))):
        return
    values = list(map(attrgetter(field.attribute), compress(messages, is_set) if is_set else messages))
    found = list(_list_misfits(field, values, path) if field.is_repeated else _value_misfits(field, values, path))
    if found:
        owners = list(compress(range(len(messages)), is_set)) if is_set else range(len(messages))
        yield from ((owners[position], fault) for position, fault in found)


def _list_misfits(field: FieldPlan, lists: list[WireValue], path: str) -> _Misfits:
    if field.list_tests:
        # Of a map's entries with one key, a reader keeps only the last.
        key_of = attrgetter(attribute_of(min(field.inner.fields))) if field.is_map and field.inner else None
        counted = [set(map(key_of, entries)) for entries in lists] if key_of else lists
        yield from _failures(field.list_tests, counted, path)
    if field.tests or field.inner:
        found = list(_value_misfits(field, list(chain.from_iterable(lists)), path))
        owners = [position for position, items in enumerate(lists) for _ in range(len(items))] if found else []
        yield from ((owners[position], fault) for position, fault in found)


def _value_misfits(field: FieldPlan, values: list[WireValue], path: str) -> _Misfits:
    if values:
        failed = dict(_failures(field.tests, values, path))
        yield from failed.items()
        if field.inner:
            yield from misfits(field.inner, values, path)


def _failures(tests: Sequence[FieldTest], values: list[WireValue], path: str) -> _Misfits:
    """Yield the first test that each value fails."""
    failed: set[int] = set()
    for rule, test, skips_zero in tests:
        column = list(map(attrgetter(*map(attribute_of, test.members)), values)) if test.members else values
        if not column or all(map(test.fits, (min(column), max(column)) if test.is_range else column)):
            continue
        fault = RecordFault(rule, path, f"The schema expects {test.expected}.")
        for position, value in enumerate(column):
            if not test.fits(value) and position not in failed and (not skips_zero or _is_nonzero(value)):
                failed.add(position)
                yield position, fault


def _choice_misfits(choice: FieldChoice, messages: Sequence[LosslessMessage], path: str) -> _Misfits:
    names = listing([show(field.definition.name) for field in choice.fields], ", ", conjunction="and")
    message = f"The schema expects {'exactly' if choice.is_required else 'at most'} one of {names}."
    for position, are_present in enumerate(zip(*(are_set(field, messages) for field in choice.fields), strict=True)):
        if not choice.is_required <= sum(are_present) <= 1:
            yield position, RecordFault(RECORD_VALUE_INVALID, path, message)
