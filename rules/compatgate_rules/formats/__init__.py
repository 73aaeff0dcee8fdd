"""Schema text into the logical model."""

from collections.abc import Sequence

from compatgate_rules.errors import LimitError
from compatgate_rules.formats.avro import read_avro
from compatgate_rules.formats.jsonschema import read_json_schema
from compatgate_rules.formats.options import Options
from compatgate_rules.schema import AVRO, JSON, Limits, Schema, Translation

_READERS = {AVRO: read_avro, JSON: read_json_schema}


def is_supported(schema_type: str) -> bool:
    return schema_type in _READERS


def translate(schema: Schema, *, strict: bool, meanings: Sequence[str], limits: Limits) -> Translation:
    """Read a new schema strictly, or a stored one leniently so that a bad old version can still be repaired."""
    try:
        return _READERS[schema.type](schema, Options(strict, meanings, limits))
    except RecursionError:
        raise LimitError("its definitions are nested too deeply to follow") from None
