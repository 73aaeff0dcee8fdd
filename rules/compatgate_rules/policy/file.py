"""The policy file's keys. Every scalar arrives as text, so `1.10` and `no` stay what was typed."""

from collections.abc import Callable, Iterable
from datetime import date
from difflib import get_close_matches
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from compatgate_rules.catalog import RULES
from compatgate_rules.levels import LEVELS
from compatgate_rules.versions import Pin

DIALECTS = ("postgres", "clickhouse", "duckdb", "flink")


def suggestion(word: str, known: Iterable[str]) -> str:
    lowered = {each.lower(): each for each in known}
    close = get_close_matches(word.lower(), lowered, n=1)
    return f'; did you mean "{lowered[close[0]]}"?' if close else ""


def _one_of(*words: str) -> Callable[[object], object]:
    def check(value: object) -> object:
        spelt = {word.lower(): word for word in words}.get(str(value).strip().lower().replace("-", "_"))
        if spelt is None:
            raise ValueError(f'"{value}" is not one of {", ".join(words)}{suggestion(str(value), words)}')
        return spelt

    return check


def _rule(id: str) -> str:
    if id not in RULES:
        raise ValueError(f"unknown rule{suggestion(id, RULES) or '; `compatgate rules` lists them'}")
    return id


def _change_rule(id: str) -> str:
    if RULES[_rule(id)].bump is None:
        raise ValueError("this rule is not a change, so it has no bump")
    return id


def _pin(text: str) -> str:
    return Pin.of(text).text


def _glob(pattern: str) -> str:
    if pattern.startswith("^") or pattern.endswith((".*$", ".+$")):
        raise ValueError("this looks like a regular expression, but only * and ? are wildcards here")
    return pattern


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def parse_date(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError(f'"{value}" is not a date; write one like 2027-03-31') from None


def _for_each_dialect(value: object) -> object:
    return dict.fromkeys(DIALECTS, value) if isinstance(value, str) else value


def _dialect(word: object) -> object:
    return _one_of(*DIALECTS)("postgres" if str(word).lower() == "postgresql" else word)


_Text = Annotated[str, Field(min_length=1)]
_Glob = Annotated[_Text, AfterValidator(_glob)]
_Texts = Annotated[tuple[_Text, ...], BeforeValidator(_as_list)]
_Action = Annotated[str, BeforeValidator(_one_of("allow", "warn", "approve", "reject"))]
_Bump = Annotated[str, BeforeValidator(_one_of("patch", "minor", "major"))]
_Rules = dict[Annotated[str, AfterValidator(_rule)], _Action]
_Pin = Annotated[str, AfterValidator(_pin)]
_Days = Annotated[int, Field(ge=0, le=36_500)]
_Sql = Annotated[dict[Annotated[str, BeforeValidator(_dialect)], _Text], BeforeValidator(_for_each_dialect)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FieldActions(_Section):
    patch: _Action | None = None
    minor: _Action | None = None
    major: _Action | None = None
    incompatible: _Action | None = None
    inherited: _Action | None = None


class Actions(FieldActions):
    delete: _Action | None = None
    weaken: _Action | None = None
    unsupported: _Action | None = None


class FieldSection(_Section):
    match: _Glob
    actions: FieldActions = FieldActions()
    rules: _Rules = {}


class ConsumerSection(_Section):
    id: _Text
    owner: str | None = None
    pin: _Pin | None = None
    reads: _Texts | None = None
    via: _Text | None = None


class SourceSection(_Section):
    name: _Text
    max_age_days: _Days | None = None


class Require(_Section):
    owner: bool | None = None
    documentation: bool | None = None
    units: Annotated[tuple[_Glob, ...], BeforeValidator(_as_list)] = ()
    deprecation: bool | None = None
    certification: bool | None = None
    sources: tuple[SourceSection, ...] = ()


class MappingSection(_Section):
    """How a view serves one field of an old version. SQL is one text, or a text for each dialect."""

    field: _Text
    source: _Text | None = Field(None, alias="from")
    cast: _Sql | None = None
    """An SQL type, or `old` for the old field's own."""
    expression: _Sql | None = None
    default: str | None = None
    """A value, as text. The word `null` in quotes is SQL's NULL."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.source and self.expression:
            raise ValueError("give from or expression, not both")
        if not (self.source or self.cast or self.expression) and self.default is None:
            raise ValueError('give from, cast, expression or default; for NULL write default: "null"')
        return self


class ViewSection(_Section):
    name: _Text
    versions: _Pin
    owner: _Text
    until: Annotated[date, BeforeValidator(parse_date)]
    mappings: tuple[MappingSection, ...] = ()


class ColumnSection(_Section):
    field: _Text
    type: _Sql


class Defaults(_Section):
    mode: Annotated[str, BeforeValidator(_one_of("enforce", "observe"))] | None = None
    compatibility: Annotated[str, BeforeValidator(_one_of(*LEVELS))] | None = None
    scale: Annotated[str, BeforeValidator(_one_of("consumer", "api"))] | None = None
    declare: Annotated[str, BeforeValidator(_one_of("major", "always", "never"))] | None = None
    open_objects: Annotated[str, BeforeValidator(_one_of("declared", "strict"))] | None = None
    annotate: Annotated[str, BeforeValidator(_one_of("headers", "metadata"))] | None = None
    version_property: _Text | None = None
    meanings: _Texts | None = None
    owner: str | None = None
    baseline: Annotated[int, Field(ge=1)] | None = None
    actions: Actions = Actions()
    rules: _Rules = {}
    bumps: dict[Annotated[str, AfterValidator(_change_rule)], _Bump] = {}
    fields: tuple[FieldSection, ...] = ()
    notice_days: _Days | None = None
    require: Require = Require()


class SubjectSection(Defaults):
    match: _Glob
    topic: _Text | None = None
    consumers: tuple[ConsumerSection, ...] = ()
    views: tuple[ViewSection, ...] = ()
    columns: tuple[ColumnSection, ...] = ()


class PolicyFile(_Section):
    version: Literal["1"] = "1"
    defaults: Defaults = Defaults()
    subjects: tuple[SubjectSection, ...] = ()
