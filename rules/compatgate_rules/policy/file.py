"""The policy file's keys. Every scalar arrives as text, so `1.10` and `no` stay what was typed."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from compatgate_rules.catalog import RULES
from compatgate_rules.levels import LEVELS
from compatgate_rules.versions import Pin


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


_Text = Annotated[str, Field(min_length=1)]
_Glob = Annotated[_Text, AfterValidator(_glob)]
_Texts = Annotated[tuple[_Text, ...], BeforeValidator(_as_list)]
_Action = Annotated[str, BeforeValidator(_one_of("allow", "warn", "approve", "reject"))]
_Bump = Annotated[str, BeforeValidator(_one_of("patch", "minor", "major"))]
_Rules = dict[Annotated[str, AfterValidator(_rule)], _Action]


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
    pin: Annotated[str, AfterValidator(_pin)] | None = None
    reads: _Texts | None = None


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


class SubjectSection(Defaults):
    match: _Glob
    consumers: tuple[ConsumerSection, ...] = ()


class PolicyFile(_Section):
    version: Literal["1"] = "1"
    defaults: Defaults = Defaults()
    subjects: tuple[SubjectSection, ...] = ()
