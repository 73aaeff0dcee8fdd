"""A `logicalType` that stands beside a field's name, or on an array or a map, and not on the type of the values.

Readers ignore it, so the model keeps the plain type. It still says what the values mean, so it is a stated meaning.
"""

import json
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

from compatgate_rules.formats.avro import encodings
from compatgate_rules.formats.avro.logical_types import avro_logical_type, with_ignored_logical_type
from compatgate_rules.formats.avro.shared_types import SCALARS
from compatgate_rules.formats.avro.written import WrittenBranches
from compatgate_rules.model.hashing import seal
from compatgate_rules.model.types import (
    UNKNOWN_LOGICAL_TYPE,
    Alternative,
    Annotations,
    Array,
    Date,
    Field,
    Integer,
    Number,
    Object,
    String,
    Type,
)
from compatgate_rules.text.jsontext import Json, canonical

_NAME = "logicalType"
_KEYS = (_NAME, "scale", "precision")
_IN_PLACE = (*SCALARS, "fixed", "enum", "record", "error")


def with_misplaced_meaning(annotations: Annotations, field: Mapping[str, Json]) -> Annotations:
    """Turn a misplaced `logicalType` into the field's stated meaning, unless readers have another one to use."""
    holders = list(_holders(field["type"]))
    if any(holder.get("type") in _IN_PLACE for holder in holders):
        return annotations
    holder = holders[-1] if holders else field
    name = holder.get(_NAME)
    if name in (None, ""):
        return annotations
    stated, properties = {_NAME: canonical(name)}, dict(annotations.properties)
    if name == "decimal":  # A change of precision means nothing new, but a change of scale does.
        stated["scale"] = canonical(holder.get("scale", 0))
        if "precision" in holder:
            properties["precision"] = canonical(holder["precision"])
    return annotations._replace(
        properties=tuple(sorted(item for item in properties.items() if item[0] not in stated)),
        meaning=tuple(sorted({*annotations.meaning, *stated.items()})),
    )


def as_if_in_place(first: Field, second: Field) -> tuple[Field, Field] | None:
    """If one field has beside its name the logical type that the other has in its type, put both in the type."""
    if _is_misplaced(first) == _is_misplaced(second):
        return None
    first, second = _in_place(first), _in_place(second)
    is_same = set(_logical_types(first.type)) & set(_logical_types(second.type))
    return (first, second) if is_same else None


def _holders(source: Json) -> Iterator[Mapping[str, Json]]:
    """Yield the parts of a field's type that have a `logicalType`, from the outside in."""
    if isinstance(source, list):
        for branch in source:
            yield from _holders(branch)
    elif isinstance(source, dict):
        if _NAME in source:
            yield source
        yield from _holders(source.get("items", source.get("values", source.get("type"))))


def _is_misplaced(field: Field) -> bool:
    return any(key == _NAME for key, _ in field.annotations.meaning)


def _in_place(field: Field) -> Field:
    if not _is_misplaced(field):
        return field
    properties, meaning = field.annotations.properties, field.annotations.meaning
    keys = {key: json.loads(value) for key, value in (*properties, *meaning) if key in _KEYS}
    annotations = field.annotations._replace(
        properties=tuple(item for item in properties if item[0] not in _KEYS),
        meaning=tuple(item for item in meaning if item[0] not in _KEYS),
    )
    corrected = replace(field, type=_apply(field.type, keys), annotations=annotations)
    seal(corrected)
    return corrected


def _apply(value_type: Type, keys: Mapping[str, Json]) -> Type:
    source = value_type.source
    if isinstance(source, WrittenBranches):
        source = WrittenBranches(tuple(_apply(branch, keys) for branch in source.branches))
    alternatives = tuple(_apply_to_branch(branch, keys) for branch in value_type.alternatives)
    return replace(value_type, alternatives=alternatives, source=source)


def _apply_to_branch(branch: Alternative, keys: Mapping[str, Json]) -> Alternative:
    match branch:
        case Array():
            return replace(branch, items=_apply(branch.items, keys))
        case Object(encoding=encodings.MAP):
            return replace(branch, extras=_apply(branch.extras, keys))
        case String(values=None) | Integer() | Number(decimal=False):
            return avro_logical_type(branch, keys) or with_ignored_logical_type(branch, keys)
    return branch


def _logical_types(value_type: Type) -> Iterator[Hashable]:
    """Yield what each logical type in a field's type says, apart from a decimal's precision."""
    for branch in value_type.alternatives:
        match branch:
            case Array(items=inner) | Object(encoding=encodings.MAP, extras=inner):
                yield from _logical_types(inner)
            case Date():
                yield branch.has_date, branch.has_time, branch.has_zone, branch.unit
            case Number(decimal=True):
                yield "decimal", branch.scale
            case _:
                yield from branch.formats
                yield from (item for item in branch.annotations.meaning if item[0] == UNKNOWN_LOGICAL_TYPE)
