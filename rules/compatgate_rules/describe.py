"""Types, lists and near misses in words, for messages."""

import json
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fractions import Fraction
from typing import assert_never

from compatgate_rules.constraint import Constraint, implication, render, rival_in
from compatgate_rules.jsontext import clip, show
from compatgate_rules.model import (
    Alternative,
    Array,
    Boolean,
    Date,
    Field,
    Integer,
    Number,
    Object,
    String,
    Type,
    Unit,
    is_any,
)

_USUAL_BITS = {"int": 32, "long": 64, "float": 32, "double": 64}


def describe_type(kind: Type) -> str:
    if is_any(kind):
        return "any value"
    words = [describe(each) for each in kind.alternatives] + ["null"] * kind.nullable
    return listing(words, " or ") if words else "no value"


def describe_field(field: Field) -> str:
    return f"{'required' if field.required else 'optional'} {describe_type(field.type)}"


def describe(alternative: Alternative) -> str:
    name = f" {clip(alternative.name.short, 60)}" if alternative.name else ""
    word = alternative.encoding + name
    if alternative.values is not None and not name:
        return f"{word} {describe_values(alternative.values)}"
    match alternative:
        case String():
            if alternative.encoding == "fixed":
                word += f" of {alternative.length.least} bytes"
            elif alternative.binary and alternative.encoding == "string":
                word = "base64 string"
            return _with_formats(word, alternative.formats)
        case Number(decimal=True):
            return _decimal(alternative, word)
        case Integer() | Number():
            if alternative.bits != _USUAL_BITS.get(alternative.encoding):
                word = f"{alternative.bits}-bit {word}"
            return _with_formats(word, alternative.formats)
        case Date():
            return _date(alternative)
        case Object():
            return f"{word} {show(alternative.about.title)}" if alternative.about.title else word
        case Boolean() | Array():
            return word
        case _:
            assert_never(alternative)


def describe_values(values: Sequence[str]) -> str:
    return listing([clip(each, 40) for each in values], ", ")


def describe_constraint(rest: Constraint) -> str:
    """One rule of a residue."""
    if option := rival_in(rest):
        return f"no match with the oneOf branch {_branch(option)}"
    if rule := implication(rest):
        return f"{_schema(rule.conclusion)} when {describe_premise(rule.premise)}"
    if rest.many or rest.named or len(rest.one) != 1:
        return rest.unknown or f"a match with {_schema(rest)}"
    [(keyword, inner)] = rest.one.items()
    if keyword == "contains":
        least, most = rest.plain.get("minContains", 1), rest.plain.get("maxContains")
        return f"{f'at least {least}' if most is None else f'{least} to {most}'} of its items to match {_schema(inner)}"
    if keyword == "propertyNames":
        return f"property names that match {_schema(inner)}"
    return f"no match with {_schema(inner)}" if keyword == "not" else f"a match with {_schema(rest)}"


def describe_premise(premise: Constraint) -> str:
    is_negated = premise.one.keys() == {"not"} and not (premise.plain or premise.many or premise.named)
    node = premise.one["not"].core if is_negated else premise
    tags = {name: each.core.plain.get("enum") for name, each in node.named.get("properties", {}).items()}
    words = [f"{show(name)} is {listing(map(show, values or ()), ' or ')}" for name, values in tags.items()]
    words += [f"{show(name)} is present" for name in node.plain.get("required", ()) if name not in tags]
    keywords = {*node.plain, *node.one, *node.many, *node.named}
    if not words or not all(tags.values()) or keywords - {"type", "properties", "required"}:
        return f"the value {'does not match' if is_negated else 'matches'} {_schema(node)}"
    return f"it is not so that {listing(words, ' and ')}" if is_negated else listing(words, " and ")


def describe_number(value: Fraction) -> str:
    return clip(str(value.numerator), 40) if value.denominator == 1 else repr(float(value))


def listing(words: Iterable[str], joint: str, limit: int = 6) -> str:
    words = list(words)
    more = f"{joint}{len(words) - limit} more" if len(words) > limit else ""
    return joint.join(words[:limit]) + more


def _schema(constraint: Constraint) -> str:
    document = render(constraint)
    if document is None:
        return clip(constraint.core.unknown, 160) or "a schema that refers to something unreadable"
    if isinstance(document, dict) and "$ref" in document:
        document = document["$defs"][constraint.core.shape.hex()]
    return clip(json.dumps(document, ensure_ascii=False), 160)


def _branch(option: Constraint) -> str:
    title = option.annotations.get("title", option.core.annotations.get("title"))
    if isinstance(title, str):
        return show(title)
    required = option.core.plain.get("required")
    return f"that requires {listing(map(show, required), ', ')}" if required else _schema(option)


def _with_formats(word: str, formats: Sequence[str]) -> str:
    return f"{word} ({clip(', '.join(formats), 60)})" if formats else word


def _decimal(number: Number, word: str) -> str:
    if number.scale is None:
        return "decimal of any scale"
    text = f"decimal({number.precision}, {number.scale})" if number.precision else f"decimal of scale {number.scale}"
    return f"{text} in {word} of {number.size} bytes" if number.encoding == "fixed" else text


def _date(date: Date) -> str:
    if date.unit is Unit.TEXT:
        return describe(date.carrier)
    if date.has_date and date.has_time:
        word = "timestamp" if date.has_zone else "local timestamp"
    else:
        word = "date" if date.has_date else "time of day" if date.has_time else "duration"
    return f"{word} in {date.unit} ({describe(date.carrier)})"


def suggestion(word: str, known: Iterable[str]) -> str:
    lowered = {each.lower(): each for each in known}
    close = get_close_matches(word.lower(), lowered, n=1)
    return f'; did you mean "{lowered[close[0]]}"?' if close else ""
