"""The types of the values in a policy.

Every scalar reaches these types as text, so that `1.10` and `no` stay what was typed. An editor instead sees a scalar
as YAML reads it, perhaps as a number or a boolean, so a type may also state a JSON Schema for editors.
"""

import re
from collections.abc import Iterable
from datetime import date
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from compatgate_rules.catalog import REGISTRY_REFUSES, RULES, SCHEMA_INVALID
from compatgate_rules.levels import LEVELS
from compatgate_rules.policy import record_settings
from compatgate_rules.text.globs import is_pattern
from compatgate_rules.text.wording import suggestion
from compatgate_rules.versions import Pin

DIALECTS = ("postgres", "clickhouse", "duckdb", "flink")

_RULES_BEYOND_POLICY = {
    REGISTRY_REFUSES.id: "the registry decides this, not the policy",
    SCHEMA_INVALID.id: "no policy can admit an invalid schema",
}
"""The rules whose action a policy cannot set, each with the reason."""


class _Choice:
    """A value that is one of a few words, in any case and with `-` or `_` between its parts."""

    def __init__(self, *choices: str) -> None:
        self._choices = choices
        self._by_lower_case = {choice.lower(): choice for choice in choices}
        self.spellings = list(dict.fromkeys([*choices, *self._by_lower_case]))
        self.validator = BeforeValidator(self.parse)
        self.editor_schema = WithJsonSchema({"enum": self.spellings})

    def parse(self, value: object) -> str:
        choice = self._by_lower_case.get(str(value).strip().lower().replace("-", "_"))
        if choice is None:
            hint = suggestion(str(value), self._choices)
            raise ValueError(f'"{value}" is not one of {", ".join(self._choices)}{hint}')
        return choice


_ACTION = _Choice("allow", "warn", "approve", "reject")
_ANNOTATE = _Choice("headers", "metadata")
_BUMP = _Choice("patch", "minor", "major")
_DECLARE = _Choice("major", "always", "never")
_DIALECT = _Choice(*DIALECTS)
_LEVEL = _Choice(*LEVELS)
_MODE = _Choice("enforce", "alert", "observe")
_OPEN_OBJECTS = _Choice("declared", "strict")
_RECORD_MODE = _Choice(*record_settings.MODES)
_SCALE = _Choice("consumer", "api")


def parse_date(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError(f'"{value}" is not a date; write one like 2027-03-31') from None


def _parse_dialect(value: object) -> str:
    return _DIALECT.parse("postgres" if str(value).lower() == "postgresql" else value)


def _check_rule_id(rule_id: str) -> str:
    if rule_id not in RULES:
        raise ValueError(f"unknown rule{suggestion(rule_id, RULES) or '; `compatgate rules` lists them'}")
    if rule_id in _RULES_BEYOND_POLICY:
        raise ValueError(_RULES_BEYOND_POLICY[rule_id])
    return rule_id


def _check_change_rule_id(rule_id: str) -> str:
    _check_rule_id(rule_id)
    if RULES[rule_id].bump is None:
        raise ValueError("this rule is not a change, so it has no bump")
    return rule_id


def _check_glob(pattern: str) -> str:
    if pattern.startswith("^") or pattern.endswith((".*$", ".+$")):
        raise ValueError("this looks like a regular expression, but only * and ? are wildcards here")
    return pattern


def _check_included_path(text: str) -> str:
    parts = [part for part in text.split("/") if part not in ("", ".")]
    is_portable = text.isprintable() and "\\" not in text and ":" not in text
    if not is_portable or not parts or text.startswith("/") or ".." in parts:
        raise ValueError("name a file in the root policy's folder or below it, such as teams/payments.yaml")
    if is_pattern(text):
        raise ValueError("name one file, without wildcards")
    return "/".join(parts)


def check_topic_template(template: str) -> str:
    placeholder = record_settings.TOPIC_PLACEHOLDER
    if template == placeholder:
        raise ValueError(f"this is the topic that the records come from; name another, such as {placeholder}.copy")
    name = template.replace(placeholder, "t", 1)
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name) or name in (".", ".."):
        raise ValueError(
            f"a topic's name has up to 249 letters, digits, dots, - and _, and may hold {placeholder} once"
        )
    if name.startswith("__") or name == "_schemas":
        raise ValueError("this is a topic of Kafka or of the registry")
    return template


def _check_one_field(path: str) -> str:
    if is_pattern(path) or not all(path.split(".")):
        raise ValueError("name one field, such as meta.created_at, without wildcards")
    return path


def _check_condition_name(name: str) -> str:
    if len(name) > 64 or not name.isprintable():
        raise ValueError("a name has up to 64 characters, on one line")
    return name


def _text_as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _text_for_every_dialect(value: object) -> object:
    return dict.fromkeys(DIALECTS, value) if isinstance(value, str) else value


def _editor_schema_by_rule(rule_ids: Iterable[str], choice: _Choice) -> WithJsonSchema:
    properties = {rule_id: {"description": RULES[rule_id].summary, "enum": choice.spellings} for rule_id in rule_ids}
    return WithJsonSchema({"type": "object", "properties": properties, "additionalProperties": False})


_ANY_SCALAR = {"type": ["string", "number", "boolean"]}
_SCALAR_OR_LIST = WithJsonSchema({"anyOf": [_ANY_SCALAR, {"type": "array", "items": _ANY_SCALAR}]})

Scalar = Annotated[str, WithJsonSchema(_ANY_SCALAR)]
Text = Annotated[Scalar, Field(min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_text_as_list), _SCALAR_OR_LIST]
Glob = Annotated[Text, AfterValidator(_check_glob)]
Globs = Annotated[tuple[Glob, ...], BeforeValidator(_text_as_list), _SCALAR_OR_LIST]
IncludedPath = Annotated[Text, AfterValidator(_check_included_path)]
TopicTemplate = Annotated[Text, AfterValidator(check_topic_template)]
FieldPath = Annotated[Text, AfterValidator(_check_one_field)]
ConditionName = Annotated[Text, AfterValidator(_check_condition_name)]
Range = Annotated[Scalar, AfterValidator(lambda text: Pin.of(text).text)]
Day = Annotated[date, BeforeValidator(parse_date)]
Days = Annotated[int, Field(ge=0, le=36_500)]
Action = Annotated[str, _ACTION.validator, _ACTION.editor_schema]
Mode = Annotated[str, _MODE.validator, _MODE.editor_schema]
RecordMode = Annotated[str, _RECORD_MODE.validator, _RECORD_MODE.editor_schema]
Level = Annotated[str, _LEVEL.validator, _LEVEL.editor_schema]
Scale = Annotated[str, _SCALE.validator, _SCALE.editor_schema]
Declare = Annotated[str, _DECLARE.validator, _DECLARE.editor_schema]
OpenObjects = Annotated[str, _OPEN_OBJECTS.validator, _OPEN_OBJECTS.editor_schema]
Annotate = Annotated[str, _ANNOTATE.validator, _ANNOTATE.editor_schema]
Rules = Annotated[
    dict[Annotated[str, AfterValidator(_check_rule_id)], Action],
    _editor_schema_by_rule((rule_id for rule_id in RULES if rule_id not in _RULES_BEYOND_POLICY), _ACTION),
]
Bumps = Annotated[
    dict[Annotated[str, AfterValidator(_check_change_rule_id)], Annotated[str, _BUMP.validator]],
    _editor_schema_by_rule((rule.id for rule in RULES.values() if rule.bump), _BUMP),
]
Sql = Annotated[
    dict[Annotated[str, BeforeValidator(_parse_dialect)], Text],
    BeforeValidator(_text_for_every_dialect),
    WithJsonSchema({"anyOf": [_ANY_SCALAR, {"type": "object", "propertyNames": {"enum": [*DIALECTS, "postgresql"]}}]}),
]
