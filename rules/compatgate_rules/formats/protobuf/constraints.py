"""The rules of protovalidate, and of protoc-gen-validate before it, as dimensions of the logical model.

A rule that no dimension expresses is kept as text. A reader's such rule is met only by a writer that has it too.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from compatgate_rules.deferred import deferred
from compatgate_rules.formats.protobuf.properties import as_json, as_list
from compatgate_rules.formats.protobuf.reading.definitions import (
    FileDefinition,
    MessageDefinition,
    Options,
    OptionValue,
)
from compatgate_rules.formats.protobuf.types import ProtobufEnum
from compatgate_rules.model.types import Alternative, Array, Bound, Integer, Number, Object, Span, String
from compatgate_rules.text.jsontext import canonical

if TYPE_CHECKING:
    from compatgate_rules.compare import regex
else:  # Most schemas have no patterns.
    regex = deferred("compatgate_rules.compare.regex")

_FIELD_OPTIONS = ("(buf.validate.field)", "(validate.rules)")
_MESSAGE_OPTIONS = ("(buf.validate.message)", "(buf.validate.oneof)", "(validate.required)")
_RULE_FILES = ("buf/validate/validate.proto", "validate/validate.proto")
_STRING_FORMATS = {name: name.replace("_", "-") for name in ("email", "hostname", "ipv4", "ipv6", "uri", "uuid")}
_RULES_THAT_ZERO_MEETS = {
    *("max_len", "max_bytes", "not_contains", "finite", "unique", "no_sparse"),
    *("items", "keys", "values", "ignore", "ignore_empty", "skip"),
}


class FieldRules:
    """The rules on a field, or on its items, keys or values. Each is taken out as it becomes a dimension."""

    def __init__(self, written: "OptionValue | None", label: str = "") -> None:
        self._label = label
        self._parts: list[FieldRules] = []
        self._rules: dict[str, OptionValue] = {}
        # The rules stand under the name of their type, as in `int32.gt`. That name is dropped, so that the rules of a
        # widened field are still the same rules.
        for key, value in written.items() if isinstance(written, dict) else ():
            self._rules |= value if isinstance(value, dict) and key != "cel" else {key: value}
        self._rules = {key: value for key, value in self._rules.items() if value is not False or key == "const"}
        self._rules.pop("example", None)
        self._ignore = self._rules.get("ignore") or ("IGNORE_IF_ZERO_VALUE" if self._rules.get("ignore_empty") else "")
        if self._ignore == "IGNORE_UNSPECIFIED":
            self._ignore = ""
            del self._rules["ignore"]
        elif self._ignore == "IGNORE_ALWAYS":
            self._rules.clear()
        self.is_required = self._rules.pop("required", False) is True

    @classmethod
    def of(cls, options: Options) -> "FieldRules | None":
        return next((cls(options[name]) for name in _FIELD_OPTIONS if name in options), None)

    def part(self, name: str) -> "FieldRules":
        """Take out the rules for the `items`, the `keys` or the `values`."""
        self._parts.append(FieldRules(None if self._ignore else self._rules.pop(name, None), f"{name}."))
        return self._parts[-1]

    def take_ignore(self) -> str:
        """Take out the rule that says when the others are skipped, for a caller that skips them itself."""
        taken, self._ignore = str(self._ignore), ""
        self._rules.pop("ignore", None)
        if self._rules.pop("skip", False):  # This rule and the next are those of protoc-gen-validate.
            return "IGNORE_ALWAYS"
        return "IGNORE_EMPTY" if self._rules.pop("ignore_empty", False) else taken

    @property
    def remaining(self) -> Mapping[str, OptionValue]:
        """The rules that `apply` has left, by name."""
        return self._rules

    def apply(self, alternative: Alternative) -> Alternative:
        """Return the type with the dimensions that the rules give it."""
        if self._ignore or not self._rules:  # No dimension can say that it does not hold for the zero value.
            return alternative
        match alternative:
            case ProtobufEnum():
                return replace(alternative, is_open=False) if self._rules.pop("defined_only", None) else alternative
            case String(binary=False) if alternative.encoding.is_text:
                return self._string(alternative)
            case String(binary=True):
                return replace(alternative, length=self._span("min_len", "max_len", "len"), source=None)
            case Integer() | Number(decimal=False):
                return self._number(alternative)
            case Array():
                unique = self._rules.pop("unique", False) is True
                return replace(alternative, size=self._span("min_items", "max_items"), unique=unique)
            case Object() if not alternative.name:
                return replace(alternative, size=self._span("min_pairs", "max_pairs"))
        return alternative

    def others(self) -> Iterator[str]:
        """Yield the rules that `apply` has left."""
        unless = f" ({self._ignore!s})" if self._ignore else ""
        for key, value in self._rules.items():
            if key not in ("ignore", "ignore_empty"):
                yield from (f"{self._label}{rule}{unless}" for rule in _describe(key, value))
        for part in self._parts:
            yield from part.others()

    def may_refuse_zero(self, applied: Alternative) -> bool:
        """Tell whether the type's zero value may fail, which a record without the field is read as."""
        if self._ignore:
            return False
        zeros = (0, "", "0")
        others = self._rules.keys() - _RULES_THAT_ZERO_MEETS
        if "not_in" in others and not any(value in zeros for value in as_list(self._rules["not_in"])):
            others.remove("not_in")
        if "in" in others and any(value in zeros for value in as_list(self._rules["in"])):
            others.remove("in")
        return bool(others) or _dimensions_refuse_zero(applied)

    def _string(self, string: String) -> String:
        formats = [name for key, name in _STRING_FORMATS.items() if self._rules.pop(key, False)]
        pattern = self._take("pattern", lambda value: isinstance(value, str))
        return replace(
            string,
            length=self._span("min_len", "max_len", "len"),
            patterns=(str(pattern),) if pattern else (),
            formats=tuple(sorted({*string.formats, *formats})),
            values=self._listed(lambda value: isinstance(value, str)) or string.values,
            source=None,
        )

    def _number(self, number: Integer | Number) -> Integer | Number:
        is_integer = isinstance(number, Integer)
        number = replace(number, values=self._listed(lambda value: is_integer and type(value) is int), source=None)
        bounds = {
            key: Bound(Fraction(value), exclusive=len(key) == 2)
            for key in ("gt", "gte", "lt", "lte")
            if isinstance(value := self._rules.get(key), int) or (isinstance(value, float) and math.isfinite(value))
        }
        lower, upper = bounds.get("gt") or bounds.get("gte"), bounds.get("lt") or bounds.get("lte")
        if lower and upper and lower.value > upper.value:
            return number  # Such bounds allow the values outside the range, which no dimension expresses.
        for key in bounds:
            del self._rules[key]
        if is_integer:  # `gt: 0` and `gte: 1` allow the same integers.
            lower = Bound(lower.value + 1) if lower and lower.exclusive else lower
            upper = Bound(upper.value - 1) if upper and upper.exclusive else upper
        return replace(number, lower=lower, upper=upper)

    def _listed(self, fits: Callable[[OptionValue], bool]) -> tuple[str, ...] | None:
        key = "const" if "const" in self._rules else "in"
        listed = as_list(self._take(key, lambda value: all(map(fits, as_list(value)))))
        return tuple(dict.fromkeys(canonical(as_json(value)) for value in listed)) or None

    def _span(self, least_key: str, most_key: str, exact_key: str = "") -> Span:
        least, most, exact = (
            value if isinstance(value := self._take(key, lambda value: isinstance(value, int)), int) else None
            for key in (least_key, most_key, exact_key)
        )
        return Span(least or 0, most) if exact is None else Span(exact, exact)

    def _take(self, key: str, fits: Callable[[OptionValue], bool]) -> "OptionValue | None":
        return self._rules.pop(key) if key in self._rules and fits(self._rules[key]) else None


class FileRules(NamedTuple):
    has_rules: bool
    are_unknown: bool


def rules_in(file: FileDefinition) -> FileRules:
    """Tell whether a file has validation rules, or else whether a registry seems to have dropped them.

    Confluent's registry stores a descriptor as text without its custom options. It keeps the import, and a descriptor
    has no comments.
    """
    if not any(imported.path in _RULE_FILES for imported in file.imports):
        return FileRules(has_rules=False, are_unknown=False)
    messages = [definition for definition in file.types() if isinstance(definition, MessageDefinition)]
    has_rules = any(map(message_rules, messages)) or any(
        name in field.options for message in messages for field in message.fields for name in _FIELD_OPTIONS
    )
    return FileRules(has_rules, are_unknown=not has_rules and not file.has_comments)


def message_rules(message: MessageDefinition) -> tuple[str, ...]:
    """List the rules on a whole message and on its oneofs."""
    rules = [rule for key, value in _message_options(message.options) for rule in _describe(key, value)]
    for oneof in message.oneofs:
        if any(value is True for _, value in _message_options(oneof.options)):
            rules.append(f"oneof {oneof.name} is required")
    return tuple(sorted(rules))


def _message_options(options: Options) -> Iterator[tuple[str, OptionValue]]:
    for name in _MESSAGE_OPTIONS:
        if value := options.get(name):
            yield from value.items() if isinstance(value, dict) else [(name, value)]


def _describe(key: str, value: OptionValue) -> list[str]:
    if key == "cel":  # A rule's id and message do not change what it allows.
        rules = (rule.get("expression", "") if isinstance(rule, dict) else rule for rule in as_list(value))
        return [f"cel = {canonical(as_json(expression))}" for expression in rules]
    if key in ("in", "not_in"):
        return [f"{key} = [{', '.join(sorted(canonical(as_json(item)) for item in as_list(value)))}]"]
    return [f"{key} = {canonical(as_json(value))}"]


def _dimensions_refuse_zero(alternative: Alternative) -> bool:
    if alternative.values is not None and not isinstance(alternative, ProtobufEnum):
        return all(json.loads(value) for value in alternative.values)
    match alternative:
        case String():
            return bool(alternative.length.least or alternative.formats) or not all(
                map(_matches_empty_text, alternative.patterns)
            )
        case Integer() | Number():
            lower, upper = alternative.lower, alternative.upper
            zero = Bound(Fraction(0))
            return bool(lower and lower > zero) or bool(upper and Bound(-upper.value, upper.exclusive) > zero)
        case Array() | Object():
            return alternative.size.least > 0
    return False


def _matches_empty_text(pattern: str) -> bool:
    return regex.implies(("^$",), pattern)
