"""The schema formats. `FORMATS` is the only table that names them, and `base` says what each provides."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from compatgate_rules.deferred import deferred
from compatgate_rules.errors import LimitError, SchemaError
from compatgate_rules.formats.avro.format import Avro
from compatgate_rules.formats.base import Format, ParsedSchema
from compatgate_rules.formats.json_schema.format import JsonSchema
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.format import Protobuf
from compatgate_rules.model.types import Type
from compatgate_rules.schema import Limits, Schema

if TYPE_CHECKING:
    from compatgate_rules.formats.json_schema import prover
else:  # It brings in jsonschema-rs, which a check of another format does not need.
    prover = deferred("compatgate_rules.formats.json_schema.prover")

__all__ = [
    "FORMATS",
    "SCHEMA_TYPES",
    "guess_type",
    "is_supported",
    "lasting_part",
    "matches_pattern",
    "normalized",
    "parse",
    "stored_root",
    "was_unsupported",
]

_FORMATS: tuple[Format, ...] = (Avro(), JsonSchema(), Protobuf())

FORMATS = {schema_format.name: schema_format for schema_format in _FORMATS}

SCHEMA_TYPES = tuple(FORMATS)
"""Every `schemaType` that registries know."""


def is_supported(schema_type: str) -> bool:
    return schema_type in FORMATS


def was_unsupported(schema_type: str) -> bool:
    """Tell whether this is a format that the gate reads, but that an earlier release passed unjudged."""
    return is_supported(schema_type) and FORMATS[schema_type].was_unsupported


def guess_type(text: str) -> str | None:
    """Name the only format that recognises a text. A schema such as `{"type": "string"}` fits several, and has none."""
    names = [name for name, schema_format in FORMATS.items() if schema_format.recognises(text)]
    return names[0] if len(names) == 1 else None


def parse(schema: Schema, options: ParseOptions) -> ParsedSchema:
    """Read a new schema strictly, or a stored one leniently so that a bad old version can still be repaired."""
    try:
        return FORMATS[schema.type].parse(schema, options)
    except RecursionError:
        raise LimitError("its definitions are nested too deeply to follow") from None


def stored_root(schema: Schema, meanings: Sequence[str] = ()) -> Type:
    """Read a stored version under the built-in limits, which count for each schema anew."""
    return parse(schema, ParseOptions(strict=False, meanings=meanings, limits=Limits())).root


def normalized(schema: Schema) -> Schema:
    """Return the schema as a registry stores it with `normalize`, or unchanged if that cannot be worked out."""
    if is_supported(schema.type):
        with suppress(SchemaError, RecursionError):
            return replace(schema, text=FORMATS[schema.type].normalize(schema).text)
    return schema


def lasting_part(schema: Schema) -> Schema:
    """Return what every registry keeps of the schema, or all of it if that cannot be worked out."""
    if is_supported(schema.type):
        with suppress(SchemaError, RecursionError):
            return replace(schema, text=FORMATS[schema.type].lasting_text(schema.text))
    return schema


def matches_pattern(pattern: str, text: str) -> bool:
    """Search for the pattern in the text as JSON Schema does."""
    return prover.matches(pattern, text)
