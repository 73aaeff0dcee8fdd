"""The keys of the policy file. `compatgate policy schema` publishes these classes' names and docstrings to editors."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, field_validator, model_validator

from compatgate_rules.catalog import RULES
from compatgate_rules.policy import values
from compatgate_rules.policy.values import Action, Days, Glob, Range, Scalar, Sql, Text, Texts
from compatgate_rules.text.wording import suggestion

ROOT_ONLY_KEYS = {
    "owner": "only the root policy names an owner, because the owner decides who may approve",
    "include": "a team's file cannot include another file",
    "may_loosen": "only the root policy says what a team may loosen",
}
"""The keys that a team's file cannot have, each with the reason."""


class _PolicySection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FieldActions(_PolicySection):
    """What happens to a change of each size, and to a conflict."""

    patch: Action | None = None
    minor: Action | None = None
    major: Action | None = None
    incompatible: Action | None = None
    inherited: Action | None = None


class Actions(FieldActions):
    """What happens to a change of each size, a conflict, a delete, a lower level and an unreadable schema type."""

    consumers: Action | None = Field(
        default=None, description="A change that may break a known consumer. `approve` asks its team to sign off."
    )
    delete: Action | None = None
    weaken: Action | None = None
    unsupported: Action | None = None


class FieldSection(_PolicySection):
    """Actions for the field paths that match."""

    match: Glob
    actions: FieldActions = FieldActions()
    rules: values.Rules = {}


class ConsumerSection(_PolicySection):
    """Who reads the subject: which fields, which versions, and through which view."""

    id: Text
    owner: Scalar | None = None
    pin: Range | None = None
    reads: Texts | None = None
    via: Text | None = None


class SourceSection(_PolicySection):
    """An import of consumers that must cover the subject before a major change."""

    name: Text
    max_age_days: Days | None = None


class Require(_PolicySection):
    """What a schema or a change must come with."""

    owner: bool | None = None
    documentation: bool | None = None
    units: values.Globs = ()
    deprecation: bool | None = None
    certification: bool | None = None
    sources: tuple[SourceSection, ...] = ()


class MappingSection(_PolicySection):
    """How a view serves one field of an old version. SQL is one text, or a text for each dialect."""

    field: Text
    source: Text | None = Field(default=None, alias="from")
    cast: Sql | None = Field(default=None, description="An SQL type, or `old` for the old field's own.")
    expression: Sql | None = None
    default: Scalar | None = Field(default=None, description="A value. The word `null` in quotes is SQL's NULL.")

    @model_validator(mode="after")
    def _check_source_of_value(self) -> Self:
        if self.source and self.expression:
            raise ValueError("give from or expression, not both")
        if not (self.source or self.cast or self.expression) and self.default is None:
            raise ValueError('give from, cast, expression or default; for NULL write default: "null"')
        return self


class ViewSection(_PolicySection):
    """A view that serves a range of old versions until a date."""

    name: Text
    versions: Range
    owner: Text
    until: values.Day
    message: Text | None = Field(default=None, description="The message that the table holds, if a schema has several.")
    mappings: tuple[MappingSection, ...] = ()


class ColumnSection(_PolicySection):
    """One column's SQL type in a sink table."""

    field: Text
    type: Sql


class Defaults(_PolicySection):
    """What holds for every subject."""

    mode: values.Mode | None = Field(
        default=None,
        description="`alert` admits a break and alerts the owner. `observe` records each decision and refuses nothing.",
    )
    compatibility: values.Level | None = Field(default=None, description="A floor under the registry's own level.")
    scale: values.Scale | None = Field(default=None, description="`api` counts an added field as a larger change.")
    declare: values.Declare | None = Field(default=None, description="Which changes must declare their version.")
    open_objects: values.OpenObjects | None = Field(
        default=None, description="`declared` lets an optional property join an open JSON object."
    )
    annotate: values.Annotate | None = Field(
        default=None, description="`metadata` also stores the verdict in the registry."
    )
    version_property: Text | None = Field(
        default=None, description="The property in which a schema declares its version."
    )
    meanings: Texts | None = Field(
        default=None, description="More properties that, like `unit`, say what a value means."
    )
    owner: Scalar | None = Field(default=None, description="The owner that decisions, events and metrics show.")
    baseline: Annotated[int, Field(ge=1)] | None = Field(
        default=None, description="The registry version at which transitive checks start."
    )
    actions: Actions = Actions()
    rules: values.Rules = Field(default={}, description="The action for single rules, by rule id.")
    bumps: values.Bumps = Field(default={}, description="The bump for single changes, by rule id.")
    fields: tuple[FieldSection, ...] = ()
    notice_days: Days | None = Field(default=None, description="How many days ahead a removal must be announced.")
    require: Require = Require()


class SubjectSection(Defaults):
    """What holds for the subjects that match. Every matching section applies, and later ones win."""

    match: Glob
    topic: Text | None = Field(default=None, description="The topic on which to look for consumer groups.")
    consumers: tuple[ConsumerSection, ...] = ()
    views: tuple[ViewSection, ...] = ()
    columns: tuple[ColumnSection, ...] = ()
    include: values.IncludedPath | None = Field(
        default=None, description="A team's file for these subjects, relative to this file. It can only tighten."
    )
    may_loosen: Texts | None = Field(
        default=None, description="The keys that the team's file may loosen, such as `mode` or `actions.major`."
    )

    @field_validator("may_loosen")
    @classmethod
    def _check_loosened_keys(cls, keys: tuple[str, ...] | None) -> tuple[str, ...] | None:
        known = [
            "*",
            *(key for key in cls.model_fields if key not in (*ROOT_ONLY_KEYS, "match", "fields")),
            *(f"actions.{key}" for key in Actions.model_fields),
            *(f"require.{key}" for key in Require.model_fields),
            *(f"rules.{rule_id}" for rule_id in RULES),
            *(f"bumps.{rule.id}" for rule in RULES.values() if rule.bump),
        ]
        for key in keys or ():
            if key in ROOT_ONLY_KEYS:
                raise ValueError(ROOT_ONLY_KEYS[key])
            if key not in known:
                hint = suggestion(key, known) or "; name one such as mode, actions.major or rules.lossy-promotion"
                raise ValueError(f'"{key}" is not a key that can be loosened{hint}')
        return keys

    @model_validator(mode="after")
    def _check_include(self) -> Self:
        if self.may_loosen and not self.include:
            raise ValueError("may_loosen needs an include in the same section")
        return self


class PolicyFile(_PolicySection):
    """A Compatgate policy."""

    version: Annotated[Literal["1"], WithJsonSchema({"enum": [1, "1"]})] = "1"
    defaults: Defaults = Defaults()
    subjects: tuple[SubjectSection, ...] = ()
