"""The keys of the policy file. `compatgate policy schema` publishes these classes' names and docstrings to editors."""

from collections import Counter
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
ROOT_ONLY_RECORD_KEYS = dict.fromkeys(
    ("quarantine_topic", "clean_topic"), "only the root policy says where records are copied to"
)
"""The same, under `records`. The monitor can write to every team's topics, so no team may direct it."""
_KEYS_THAT_NAME_FIELDS = ("conditions", "variants_field", "event_time")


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


class ConditionSection(_PolicySection):
    """A CEL expression that every record must make true. It replaces an earlier one of the same name."""

    name: values.ConditionName
    cel: Text = Field(description="An expression over `message`, such as `message.amount > 0`.")


class RecordsSection(_PolicySection):
    """How the records on the subject's topic are checked, and what happens to an invalid one."""

    monitor: bool | None = Field(default=None, description="Whether `compatgate monitor` reads the topic.")
    mode: values.RecordMode | None = Field(default=None, description="What an invalid record causes.")
    quarantine_topic: values.TopicTemplate | None = Field(
        default=None, description="Where the mode `quarantine` puts invalid records. It may hold `{topic}`."
    )
    clean_topic: values.TopicTemplate | None = Field(
        default=None, description="Where the monitor copies valid records. It may hold `{topic}`."
    )
    conditions: tuple[ConditionSection, ...] = ()
    variants_field: values.FieldPath | None = Field(
        default=None, description="A map field in which a producer puts values of the wrong type."
    )
    event_time: values.FieldPath | None = Field(
        default=None, description="The field that says when the event happened, to measure lateness."
    )

    @field_validator("conditions")
    @classmethod
    def _check_names_differ(cls, conditions: tuple[ConditionSection, ...]) -> tuple[ConditionSection, ...]:
        for name, count in Counter(condition.name for condition in conditions).items():
            if count > 1:
                raise ValueError(f'two conditions are called "{name}", so only one of them would be checked')
        return conditions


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
    records: RecordsSection = RecordsSection()

    def for_keys(self) -> Self:
        """Leave out what `records` says about fields, unless the section is only for keys.

        A pattern such as `orders*` also matches `orders-key`, whose records lack the fields of the values.
        """
        stated = self.records.model_fields_set
        if stated.isdisjoint(_KEYS_THAT_NAME_FIELDS) or getattr(self, "match", "").endswith("-key"):
            return self
        kept = {key: value for key, value in self.records if key in stated and key not in _KEYS_THAT_NAME_FIELDS}
        return self.model_copy(update={"records": RecordsSection(**kept)})


class SubjectSection(Defaults):
    """What holds for the subjects that match. Every matching section applies, and later ones win."""

    match: Glob
    topic: Text | None = Field(
        default=None, description="The subjects' topic, for its consumer groups and its records."
    )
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
            *(f"records.{key}" for key in RecordsSection.model_fields),
            *(f"rules.{rule_id}" for rule_id in RULES),
            *(f"bumps.{rule.id}" for rule in RULES.values() if rule.bump),
        ]
        for key in keys or ():
            if key in ROOT_ONLY_KEYS:
                raise ValueError(ROOT_ONLY_KEYS[key])
            if key.startswith("records.") and (reason := ROOT_ONLY_RECORD_KEYS.get(key.removeprefix("records."))):
                raise ValueError(reason)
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
