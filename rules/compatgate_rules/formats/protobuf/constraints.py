"""The rules of protovalidate, and of protoc-gen-validate before it, as dimensions of the logical model.

A rule that no dimension expresses is kept as an `OtherRule`.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from compatgate_rules.deferred import deferred
from compatgate_rules.formats.protobuf.other_rules import AT_LEAST_ONE, AT_MOST_ONE, OtherRule, other_rules
from compatgate_rules.formats.protobuf.properties import as_json
from compatgate_rules.formats.protobuf.reading.definitions import (
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
    Options,
    OptionValue,
    as_list,
)
from compatgate_rules.formats.protobuf.types import ProtobufEnum
from compatgate_rules.model.types import Alternative, Array, Bound, Integer, Number, Object, Span, String
from compatgate_rules.text.jsontext import canonical

if TYPE_CHECKING:
    from compatgate_rules.compare import regex
else:  # Most schemas have no patterns.
    regex = deferred("compatgate_rules.compare.regex")

VALIDATION_OPTIONS = ("(buf.validate.field)", "(validate.rules)")
_MESSAGE_OPTION = "(buf.validate.message)"
_IF_ZERO = "IGNORE_IF_ZERO_VALUE"
_RULE_FILES = ("buf/validate/validate.proto", "validate/validate.proto")
_STRING_FORMATS = {name: name.replace("_", "-") for name in ("email", "hostname", "ipv4", "ipv6", "uri", "uuid")}
_RULES_THAT_ZERO_MEETS = {
    *("max_len", "max_bytes", "not_contains", "finite", "unique", "no_sparse"),
    *("items", "keys", "values", "ignore", "ignore_empty", "skip", "strict"),
}


class FieldRules:
    """The rules on a field, or on its items, keys or values. Each is taken out as it becomes a dimension."""

    def __init__(self, written: "OptionValue | None", label: str = "", *, skips_zero: bool = False) -> None:
        self._label = label
        self._parts: list[FieldRules] = []
        self._rules: dict[str, OptionValue] = {}
        # The rules stand under the name of their type, as in `int32.gt`. That name is dropped, so that the rules of a
        # widened field are still the same rules.
        for key, value in written.items() if isinstance(written, dict) else ():
            self._rules |= value if isinstance(value, dict) and key != "cel" else {key: value}
        self._rules = {
            key: value for key, value in self._rules.items() if value is not False or key in ("const", "strict")
        }
        self._rules.pop("example", None)
        self._ignore = str(self._rules.pop("ignore", "")).replace("IGNORE_UNSPECIFIED", "")
        if self._ignore == "IGNORE_IF_UNPOPULATED" or (
            not self._ignore and (skips_zero or "ignore_empty" in self._rules)
        ):
            self._ignore = _IF_ZERO
        elif self._ignore == "IGNORE_ALWAYS":
            self._rules.clear()
        self.is_required = self._rules.pop("required", False) is True
        self._stated = dict(self._rules)

    @classmethod
    def of(cls, options: Options, *, skips_zero: bool = False) -> "FieldRules | None":
        return next((cls(options[name], skips_zero=skips_zero) for name in VALIDATION_OPTIONS if name in options), None)

    @property
    def skips_inner_rules(self) -> bool:
        """Whether the messages that the field holds are not validated."""
        is_skipped = self._ignore == "IGNORE_ALWAYS" or "skip" in self._rules
        return is_skipped or any(part.skips_inner_rules for part in self._parts)

    def part(self, name: str) -> "FieldRules":
        """Take out the rules for the `items`, the `keys` or the `values`."""
        self._stated.pop(name, None)
        self._parts.append(FieldRules(self._rules.pop(name, None), f"{name}."))
        return self._parts[-1]

    def validate_zero(self) -> None:
        """Drop an `ignore` that does nothing, because the field has presence and a zero in it counts as set."""
        if self._ignore == _IF_ZERO and "ignore_empty" not in self._rules:
            self._ignore = ""

    def take_ignore(self) -> str:
        """Take out the rule that says when the others are skipped, for a caller that skips them itself."""
        taken, self._ignore = str(self._ignore), ""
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

    def others(self, *, with_applied: bool = False) -> Iterator[OtherRule]:
        """Yield the rules that `apply` has left, or all of them."""
        yield from other_rules(self._stated if with_applied else self._rules, self._label, self._ignore)
        for part in self._parts:
            yield from part.others(with_applied=with_applied)

    def may_refuse_zero(self, applied: Alternative) -> bool:
        """Tell whether the type's zero value may fail, which a record without the field is read as."""
        if self._ignore:
            return False
        others = self._rules.keys() - _RULES_THAT_ZERO_MEETS
        for key in others & {"const", "in", "not_in"}:
            if any(value in (0, "") for value in as_list(self._rules[key])) != (key == "not_in"):
                others.remove(key)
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
        name in field.options for message in messages for field in message.fields for name in VALIDATION_OPTIONS
    )
    return FileRules(has_rules, are_unknown=not has_rules and not file.has_comments)


def is_validated(message: MessageDefinition) -> bool:
    """Tell whether the rules on a message and on its fields are in force."""
    options = message.options
    return not (
        _rules_on(message).get("disabled") or options.get("(validate.disabled)") or options.get("(validate.ignored)")
    )


def message_rules(message: MessageDefinition) -> tuple[OtherRule, ...]:
    """List the rules on a whole message and on its oneofs."""
    if not is_validated(message):
        return ()
    rules = list(
        other_rules({key: value for key, value in _rules_on(message).items() if key not in ("oneof", "disabled")})
    )
    for oneof in message.oneofs:
        stated = oneof.options.get("(buf.validate.oneof)")
        if oneof.options.get("(validate.required)") or (isinstance(stated, dict) and stated.get("required")):
            rules.append(_choice(AT_LEAST_ONE, [field for field in message.fields if field.oneof == oneof.name]))
    for fields, is_required in choices_in(message):
        rules += [_choice(key, fields) for key in (AT_MOST_ONE, AT_LEAST_ONE)[: 1 + is_required]]
    return tuple(sorted(rules, key=lambda rule: rule.text))


def choices_in(message: MessageDefinition) -> Iterator[tuple[list[FieldDefinition], bool]]:
    """Yield the fields of each `oneof` rule, and whether one must be set. Unset, they are not validated."""
    for choice in as_list(_rules_on(message).get("oneof")):
        if isinstance(choice, dict):
            names = as_list(choice.get("fields"))
            yield [field for field in message.fields if field.name in names], choice.get("required") is True


def without_empty(alternative: Alternative) -> Alternative | None:
    """Express `required` on a field without presence as a length or a size, if its type has one."""
    if isinstance(alternative, String) and not isinstance(alternative, ProtobufEnum):
        return replace(alternative, length=alternative.length._replace(least=alternative.length.least or 1))
    if isinstance(alternative, Array | Object):
        return replace(alternative, size=alternative.size._replace(least=alternative.size.least or 1))
    return None


def _rules_on(message: MessageDefinition) -> Options:
    rules = message.options.get(_MESSAGE_OPTION)
    return rules if isinstance(rules, dict) else {}


def _choice(key: str, fields: list[FieldDefinition]) -> OtherRule:
    names = ", ".join(sorted(field.name for field in fields))
    return OtherRule(f"that {key} {names} is set", key, [field.number for field in fields])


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
