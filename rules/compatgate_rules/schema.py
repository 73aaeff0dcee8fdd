"""A schema as a producer sends it, and as we have read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from compatgate_rules.catalog import Rule
from compatgate_rules.jsontext import Json
from compatgate_rules.model import Type

AVRO = "AVRO"
JSON = "JSON"


@dataclass(frozen=True, slots=True)
class Schema:
    """A schema's text, with the text of everything it refers to (also indirectly) by reference name."""

    text: str
    type: str = AVRO
    references: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    metadata: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """The registration's `metadata.properties`."""


class Limits(NamedTuple):
    max_depth: int = 200
    max_fields: int = 50_000


class Slip(NamedTuple):
    """Something legal that the author almost surely did not mean."""

    rule: Rule
    path: str
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Translation:
    """A schema in the logical model."""

    root: Type
    properties: Mapping[str, Json]
    """The top-level keys, where a version may be declared."""
    can_declare: bool
    slips: tuple[Slip, ...]
