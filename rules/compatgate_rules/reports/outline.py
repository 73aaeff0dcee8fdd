"""A schema's logical model, field by field."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

from compatgate_rules.checking.requirements import documentation
from compatgate_rules.deprecation.marks import notice_on
from compatgate_rules.model.describe import describe, describe_number, describe_type, describe_values
from compatgate_rules.model.paths import all_fields, children
from compatgate_rules.model.types import (
    Alternative,
    Array,
    Field,
    Integer,
    Number,
    Object,
    Span,
    String,
    Type,
    is_any,
    is_never,
    physical,
)
from compatgate_rules.text.jsontext import Json, canonical
from compatgate_rules.text.wording import clip, listing, show


@dataclass(frozen=True, slots=True, kw_only=True)
class FieldOutline:
    """One field, in words."""

    path: str
    categories: tuple[str, ...]
    """The logical categories of its type. A union may have several."""
    type: str
    required: bool
    nullable: bool
    facts: tuple[str, ...]
    """Everything else that the schema states about it, such as `key`, `>= 1` or `default null`."""
    doc: str
    message: str | None = None
    """The message or record that it belongs to, if a whole record may be one of several."""


def outline_by_message(root: Type) -> list[FieldOutline]:
    """List the fields of each named root apart, since two of them may have a field at the same path."""
    if len(root.alternatives) < 2 or not all(alternative.name for alternative in root.alternatives):
        return outline(root)
    return [
        replace(field, message=alternative.name.short)
        for alternative in root.alternatives
        if alternative.name
        for field in outline(Type(alternatives=(alternative,)))
    ]


def outline(root: Type) -> list[FieldOutline]:
    """List the fields in the schema's order, with each one directly before the fields inside it."""
    fields = list(all_fields(root))
    first_position: dict[str, int] = {}
    for position, (path, _) in enumerate(fields):
        first_position.setdefault(path, position)

    def positions_from_root(field: FieldOutline) -> list[int]:
        names = field.path.split(".")
        return [first_position.get(".".join(names[:depth]), 0) for depth in range(1, len(names) + 1)]

    return sorted((outline_field(path, field) for path, field in fields), key=positions_from_root)


def category(alternative: Alternative) -> str:
    """Name the logical category, which is one of the seven in the Open Data Contract Standard."""
    classes: tuple[type, ...] = get_args(Alternative)  # A format may subclass them.
    return next(kind.__name__.lower() for kind in classes if isinstance(alternative, kind))


def describe_with_elements(value_type: Type, depth: int = 3) -> str:
    """Describe a type together with what its arrays and maps hold, as in `array<record Line> or null`."""
    if is_any(value_type) or depth == 0:
        return describe_type(value_type)
    descriptions = []
    for alternative in value_type.alternatives:
        description = describe(alternative)
        if not alternative.encoding.names_its_items and (inner_types := _inner_types(alternative)):
            description += f"<{', '.join(describe_with_elements(inner, depth - 1) for inner in inner_types)}>"
        descriptions.append(description)
    if value_type.nullable:
        descriptions.append("null")
    return listing(descriptions, " or ") or describe_type(value_type)


def meanings(field: Field) -> dict[str, Json]:
    """Collect the keys that say what a value means, such as `currency`, from the field, its type and its elements."""
    annotations = [field.annotations]
    element_types = [child for _, child in children(field.type, named=False)]
    for value_type in (field.type, *element_types):
        annotations.append(value_type.annotations)
        annotations.extend(physical(alternative).annotations for alternative in value_type.alternatives)
    return {key: json.loads(value) for annotation in annotations for key, value in annotation.meaning}


def _inner_types(alternative: Alternative) -> tuple[Type, ...]:
    """Return the type of an array's items, or those of a map's keys and values, as far as the schema states them."""
    if isinstance(alternative, Array):
        return (alternative.items,)
    if not isinstance(alternative, Object) or alternative.fields or is_never(alternative.extras):
        return ()
    if alternative.key_type:
        return (alternative.key_type, alternative.extras)
    return () if is_any(alternative.extras) else (alternative.extras,)


def outline_field(path: str, field: Field) -> FieldOutline:
    return FieldOutline(
        path=path,
        categories=tuple(dict.fromkeys(map(category, field.type.alternatives))),
        type=describe_with_elements(field.type),
        required=field.required,
        nullable=field.type.nullable,
        facts=tuple(dict.fromkeys(_field_facts(field))),
        doc=documentation(field),
    )


def _field_facts(field: Field) -> Iterator[str]:
    if field.key:
        yield "key"
    for key, value in meanings(field).items():
        yield f"{key} {show(value)}"
    for alternative in field.type.alternatives:
        yield from _constraint_facts(alternative)
    if field.default is not None:
        yield f"default {clip(field.default, 60)}"
    for alias in field.aliases:
        yield f"alias {show(alias)}"
    if field.id is not None:
        yield f"{'number' if field.id_is_encoded else 'id'} {field.id}"
    for key, value in field.format_facts.items():
        yield f"{key} {', '.join(map(str, value)) if isinstance(value, list) else show(value)}"
    if notice := notice_on(field):
        yield f"deprecated until {notice.remove_after}" if notice.remove_after else "deprecated"


def _constraint_facts(alternative: Alternative) -> Iterator[str]:
    stored = physical(alternative)
    # The description of a type without a name lists its values already.
    if isinstance(stored, String) and stored.symbol_ids and stored.values is not None:
        numbered = (
            f"{name} = {number}" for name, number in stored.symbol_ids.items() if canonical(name) in stored.values
        )
        yield f"one of {listing(numbered, ', ', conjunction='or')}"
    elif stored.values is not None and stored.name:
        yield f"one of {describe_values(stored.values, 'or')}"
    if isinstance(stored, String) and not stored.has_fixed_size:
        yield from _string_facts(stored)
    elif isinstance(stored, Integer | Number):
        yield from _number_facts(stored)
    elif isinstance(stored, Object | Array):
        yield from _container_facts(stored)
    if stored.extra_constraints:
        yield "further rules"


def _string_facts(string: String) -> Iterator[str]:
    if string.length != Span():
        yield f"length {_describe_span(string.length)}"
    for pattern in string.patterns:
        yield f"pattern {show(pattern)}"
    if string.fallback:
        yield f"fallback {show(string.fallback)}"


def _number_facts(number: Integer | Number) -> Iterator[str]:
    if lower := number.lower:
        yield f"{'>' if lower.exclusive else '>='} {describe_number(lower.value)}"
    if upper := number.upper:
        yield f"{'<' if upper.exclusive else '<='} {describe_number(upper.value)}"
    if number.step:
        yield f"multipleOf {describe_number(number.step)}"


def _container_facts(container: Object | Array) -> Iterator[str]:
    if container.size != Span():
        yield f"size {_describe_span(container.size)}"
    if isinstance(container, Array) and container.unique:
        yield "unique"
    # A named record is always closed, so that is not worth saying.
    if isinstance(container, Object) and not container.name and is_never(container.extras):
        yield "closed"


def _describe_span(span: Span) -> str:
    return f"{span.least} or more" if span.most is None else f"{span.least} to {span.most}"
