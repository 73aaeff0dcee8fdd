"""Fits a producer's value to its schema: finds the parts of the wrong type, and converts or moves those it may.

Serializers accept some wrong types without a word, such as "false" for a boolean, which then reads as true. Their bytes
show nothing of that. Only plain values are judged here, and any other, such as a `datetime`, is left to the serializer.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from compatgate_rules import catalog
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.model.paths import fields_at, join
from compatgate_rules.model.types import Array, Object, String, Type, is_any, is_never
from compatgate_rules.records.conversions import NO_CONVERSION, WORDS, converted, has_type, sure_kinds
from compatgate_rules.text.jsontext import canonical


class FittedValue(NamedTuple):
    value: Any
    """The very object that was given, if nothing in it has changed. That object is never altered."""
    faults: Sequence[RecordFault] = ()
    variants: Sequence[tuple[str, object]] = ()
    """The values that were taken out of their fields, each with its place."""


class ValueFitter:
    """Fits values to one schema. It is safe among threads."""

    def __init__(self, root: Type, *, converts: bool, variants_field: str | None = None) -> None:
        self.root = root
        self.converts = converts
        self._variants_path = variants_field or ""
        self.keeps_variants = any(_is_map_of_text(field.type) for field in fields_at(root, self._variants_path))
        self._kinds: dict[Object, dict[str, frozenset[type]]] = {}

    def fit(self, value: object) -> FittedValue:
        try:
            fitted = _Fitting(self, self.keeps_variants).fit(value, self.root, "", "")
            if not fitted.variants:
                return fitted
            texts = {place: _as_text(variant) for place, variant in fitted.variants}
            if with_variants := _with_entries(fitted.value, self._variants_path.split("."), texts):
                return fitted._replace(value=with_variants)
            return _Fitting(self, keeps_variants=False).fit(value, self.root, "", "")
        except RecursionError:
            return FittedValue(value, [RecordFault(catalog.RECORD_UNCHECKED, "", "The value is nested too deeply.")])

    def kinds_by_field(self, owner: Object) -> dict[str, frozenset[type]]:
        """List the Python types that need no closer look in each field, as most values of most records do."""
        if owner not in self._kinds:
            self._kinds[owner] = {field.name: sure_kinds(field.type) for field in owner.fields}
        return self._kinds[owner]


class _Fitting:
    """The walk over one value. A `path` has only the names of fields, and a `place` also has keys and indexes."""

    def __init__(self, fitter: ValueFitter, keeps_variants: bool) -> None:
        self._fitter = fitter
        self._keeps_variants = keeps_variants
        self._in_unions: dict[tuple[str, int, Type], FittedValue] = {}
        """Without this, trying each branch of a recursive union would take exponential time."""

    def fit(self, value: Any, value_type: Type, path: str, place: str) -> FittedValue:
        if is_any(value_type) or is_never(value_type):
            return FittedValue(value)
        if self._has_type(value, value_type):
            if isinstance(value, dict | list):
                return self._fit_container(value, value_type, path, place)
            if type(value) is not float or not self._fitter.converts:
                return FittedValue(value)
        elif not self._fitter.converts:
            return FittedValue(value, [_wrong_type(value, path)])
        new_value = converted(value, value_type)
        return FittedValue(value, [_wrong_type(value, path)]) if new_value is NO_CONVERSION else FittedValue(new_value)

    @staticmethod
    def _has_type(value: object, value_type: Type) -> bool:
        if value is None:
            return value_type.nullable
        return any(has_type(value, alternative) for alternative in value_type.alternatives)

    def _fit_container(self, value: Any, value_type: Type, path: str, place: str) -> FittedValue:
        category = Array if isinstance(value, list) else Object
        branches = [branch for branch in value_type.alternatives if isinstance(branch, category)]
        if len(branches) < 2:
            return self._fit_branch(value, branches[0], path, place) if branches else FittedValue(value)
        key = (place, id(value), value_type)
        if key not in self._in_unions:
            results = [self._fit_branch(value, branch, path, place) for branch in _likely(value, branches)]
            self._in_unions[key] = min(
                results, key=lambda fitted: (len(fitted.faults), len(fitted.variants), fitted.value is not value)
            )
        return self._in_unions[key]

    def _fit_branch(self, value: Any, branch: Any, path: str, place: str) -> FittedValue:
        faults: list[RecordFault] = []
        if isinstance(branch, Array):
            parts = {
                index: self.fit(item, branch.at(index), path, f"{place}[{index}]") for index, item in enumerate(value)
            }
        else:
            kinds = self._fitter.kinds_by_field(branch)
            parts = {
                name: self._fit_member(member, name, branch, path, place)
                for name, member in value.items()
                if type(member) not in kinds.get(name, ())
            }
            for name in () if kinds.keys() <= value.keys() else kinds:
                field = branch.by_name[name]
                if name not in value and field.required and not field.type.nullable:
                    faults.append(RecordFault(catalog.RECORD_VALUE_INVALID, join(path, name), "The field is missing."))
        new_value = value
        variants: list[tuple[str, object]] = []
        for key, part in parts.items():
            faults += part.faults
            variants += part.variants
            if part.value is not value[key]:
                new_value = value.copy() if new_value is value else new_value
                new_value[key] = part.value
        return FittedValue(new_value, list(dict.fromkeys(faults)), variants)

    def _fit_member(self, value: object, name: Any, owner: Object, path: str, place: str) -> FittedValue:
        place = join(place, str(name))
        field = owner.by_name.get(name)
        if field is None:
            return FittedValue(value) if owner.pattern_types else self.fit(value, owner.extras, path, place)
        fitted = self.fit(value, field.type, join(path, name), place)
        is_movable = self._keeps_variants and field.type.nullable and fitted.faults
        if is_movable and not self._has_type(value, field.type) and _as_text(value) is not None:
            return FittedValue(None, variants=[(place, value)])
        return fitted


def _likely(value: object, branches: Sequence[Any]) -> Sequence[Any]:
    """Leave out the branches that lack some of a record's fields, or whose tag has another value."""
    if not isinstance(value, dict):
        return branches
    tagged = [
        branch
        for branch in branches
        if all(canonical(value[name]) in tags for name, tags in branch.tags.items() if type(value.get(name)) is str)
    ]
    whole = [branch for branch in tagged if not is_never(branch.extras) or value.keys() <= branch.by_name.keys()]
    return whole or tagged or branches


def _wrong_type(value: object, path: str) -> RecordFault:
    words = next(words for kind, words in WORDS.items() if isinstance(value, kind))
    return RecordFault(catalog.RECORD_VALUE_INVALID, path, f"The value is {words} that the type does not take.")


def _is_map_of_text(value_type: Type) -> bool:
    maps = (branch for branch in value_type.alternatives if isinstance(branch, Object) and not branch.fields)
    return any(
        isinstance(branch, String) and not branch.binary for owner in maps for branch in owner.extras.alternatives
    )


def _as_text(value: object) -> str | None:
    """Write a variant as JSON, so that 12 and "12" still differ. Return None if JSON cannot hold it."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError):
        return None


def _with_entries(record: object, names: Sequence[str], entries: dict[str, Any]) -> dict[str, Any] | None:
    """Copy a record with more entries in the map at a path. Return None if it has no such map, or has those keys."""
    if not names:
        record = {} if record is None else record
        return {**record, **entries} if isinstance(record, dict) and record.keys().isdisjoint(entries) else None
    inner = _with_entries(record.get(names[0]), names[1:], entries) if isinstance(record, dict) else None
    return {**record, names[0]: inner} if isinstance(record, dict) and inner else None
