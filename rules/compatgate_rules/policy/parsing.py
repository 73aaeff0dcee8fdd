"""Reads a policy's text into a `PolicyFile`, or raises an error that names the line and key of each mistake."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from compatgate_rules.errors import PolicyError
from compatgate_rules.policy.file import ROOT_ONLY_KEYS, ROOT_ONLY_RECORD_KEYS, PolicyFile, RecordsSection
from compatgate_rules.text import yamltext
from compatgate_rules.text.jsontext import Json, Pointer, dotted, nearest_position
from compatgate_rules.text.wording import clip, suggestion
from compatgate_rules.text.yamltext import EmptyYamlError, YamlDialect, YamlError, YamlPosition, YamlScalar

MAX_MISTAKES_SHOWN = 10
_MESSAGES_BY_PYDANTIC_ERROR = {
    "missing": "this key is required",
    "model_type": "expected keys and values here",
    "dict_type": "expected keys and values here",
    "tuple_type": "expected a list here",
    "string_type": "expected one value here",
    "string_too_short": "this cannot be empty",
    "int_parsing": "expected a whole number",
    "bool_parsing": "expected true or false",
    "literal_error": "this release reads only version 1",
}


class ParsedPolicy(NamedTuple):
    file: PolicyFile
    lines: dict[Pointer, int]
    """The line of each key and of each item of a list."""


class PolicyProblem(NamedTuple):
    """Something that is wrong or doubtful in a policy."""

    line: int
    message: str
    file: str | None = None
    """The team's file that has the line, or None for the root policy."""

    def __str__(self) -> str:
        return f"{self.file + ': ' if self.file else ''}line {self.line}: {self.message}"


def parse_policy_text(text: str, *, is_team_file: bool = False) -> ParsedPolicy:
    document, lines = _read_yaml(text)
    if document is None:
        # A file that is read while it is half written must not lift every rule.
        raise PolicyError('line 1: the policy is empty; the smallest one is "version: 1"')
    try:
        parsed = ParsedPolicy(PolicyFile.model_validate(document), lines)
    except ValidationError as error:
        mistakes = [_describe_mistake(details, lines) for details in error.errors()]
    else:
        mistakes = list(_root_only_mistakes(parsed)) if is_team_file else []
        if not mistakes:
            return parsed
    raise PolicyError("\n".join(map(str, sorted(mistakes)[:MAX_MISTAKES_SHOWN])))


def parse_records_section(values: Json) -> RecordsSection:
    """Validate a `records` section that a program has put together, and that therefore has no lines."""
    try:
        return RecordsSection.model_validate(values)
    except ValidationError as error:
        raise PolicyError("\n".join(_describe_mistake(details, {}).message for details in error.errors())) from None


def _root_only_mistakes(parsed: ParsedPolicy) -> Iterator[PolicyProblem]:
    places: list[Pointer] = [("defaults",), *(("subjects", index) for index in range(len(parsed.file.subjects)))]
    for place, section in zip(places, (parsed.file.defaults, *parsed.file.subjects), strict=True):
        parts = ((place, section, ROOT_ONLY_KEYS), ((*place, "records"), section.records, ROOT_ONLY_RECORD_KEYS))
        for pointer, part, reasons in parts:
            for key, reason in reasons.items():
                if getattr(part, key, None) is not None:
                    line = nearest_position(parsed.lines, (*pointer, key), default=1)
                    yield PolicyProblem(line, f"{dotted((*pointer, key))}: {reason}")


def _read_yaml(text: str) -> tuple[Json, dict[Pointer, int]]:
    lines: dict[Pointer, int] = {}

    def record_line(written_at: Pointer, position: YamlPosition) -> None:
        pointer = yamltext.without_merges(written_at)
        is_key = bool(pointer) and isinstance(pointer[-1], str)
        if is_key or pointer not in lines:  # A key that overrides a merged one is reported later.
            lines[pointer] = position.line

    try:
        return yamltext.load(text.removeprefix("\ufeff"), _POLICY_DIALECT, record_line), lines
    except EmptyYamlError:
        return None, lines
    except YamlError as error:
        raise PolicyError(str(error)) from None


def _read_scalar(scalar: YamlScalar, pointer: Pointer) -> str | None:
    """Keep every scalar but null as text, so that `1.10` and `no` stay what was typed."""
    return None if scalar.tag == "null" else _encodable(scalar.text)


def _encodable(text: str) -> str:
    """Replace halves of surrogate pairs, which a YAML escape can make but no message can print."""
    return text.encode(errors="replace").decode()


def _is_empty_known_key(value: Json, pointer: Pointer) -> bool:
    """Let an empty key count as absent, unless it is misspelt and so must be reported."""
    return value is None and pointer[-1] in _keys_allowed_at(yamltext.without_merges(pointer[:-1]))


_POLICY_DIALECT = YamlDialect(
    read_scalar=_read_scalar,
    read_key=_encodable,
    is_merge_key=lambda key: key.text == yamltext.MERGE_KEY,
    counts_as_absent=_is_empty_known_key,
    max_values=500_000,
)


def _describe_mistake(details: ErrorDetails, lines: dict[Pointer, int]) -> PolicyProblem:
    # Pydantic appends "[key]" where a key is at fault, rather than its value.
    pointer = tuple(step for step in details["loc"] if step != "[key]")
    if details["type"] == "extra_forbidden":
        allowed_keys = _keys_allowed_at(pointer[:-1])
        hint = suggestion(str(pointer[-1]), allowed_keys) or f"; the keys here are {', '.join(allowed_keys)}"
        if pointer[-1] in ("include", "may_loosen"):
            hint = "; it belongs in a section under `subjects` of the root policy"
        reason = f"unknown key{hint}"
    else:
        reason = _MESSAGES_BY_PYDANTIC_ERROR.get(details["type"]) or details["msg"].removeprefix("Value error, ")
    line = nearest_position(lines, pointer, default=1)
    return PolicyProblem(line, f"{dotted(pointer) or 'the policy'}: {clip(reason, 300)}")


def _keys_allowed_at(pointer: Pointer) -> list[str]:
    """List the keys of the section at `pointer`. The list is empty if no section belongs there."""
    section: type[BaseModel] = PolicyFile
    for step in pointer:
        if isinstance(step, str):
            subsection = _subsection_of(section, step)
            if subsection is None:
                return []
            section = subsection
    return [field.alias or name for name, field in section.model_fields.items()]


def _subsection_of(section: type[BaseModel], key: str) -> type[BaseModel] | None:
    """Return the model of the section, or of the list of sections, that a key holds."""
    if key not in section.model_fields:
        return None
    annotation = section.model_fields[key].annotation
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            return candidate
    return None
