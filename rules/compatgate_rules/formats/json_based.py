"""What Avro and JSON Schema have in common because both are written in JSON."""

import json
from enum import Flag, auto
from functools import lru_cache

from compatgate_rules.errors import SchemaError
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json

_AVRO_ONLY_TYPES = ("record", "error", "enum", "fixed", "map", "int", "long", "float", "double", "bytes")
_SHARED_TYPES = ("array", "string", "boolean", "null")
_SHARED_KEYS = {"type", "items", "doc"}

DEEPEST_STORED = 800
"""The nesting that the interpreter's stack allows. The limit that operators set is applied by the gate."""


class Language(Flag):
    NEITHER = 0
    AVRO = auto()
    JSON_SCHEMA = auto()


@lru_cache(maxsize=2)  # Each of the two formats asks about the same text.
def possible_languages(text: str) -> Language:
    """Tell from its keywords whether a text is Avro, JSON Schema, or could be either."""
    try:
        document = jsontext.load(text, comments=True, strict=False)
    except SchemaError:
        return Language.NEITHER
    while isinstance(document, dict):
        type_name = document.get("type")
        has_avro_keyword = type_name in _AVRO_ONLY_TYPES or "logicalType" in document or "fields" in document
        if has_avro_keyword and "$schema" not in document:
            return Language.AVRO
        if type_name not in _SHARED_TYPES or document.keys() - _SHARED_KEYS:
            return Language.JSON_SCHEMA
        if "items" in document:
            document = document["items"]
        elif "doc" in document:
            return Language.AVRO
        else:  # An Avro array must have items.
            return Language.JSON_SCHEMA if type_name == "array" else Language.AVRO | Language.JSON_SCHEMA
    return Language.JSON_SCHEMA if isinstance(document, bool) else Language.AVRO


def load_stored(text: str) -> Json:
    """Read a schema as leniently as a registry may have stored it, with any comments."""
    return jsontext.load(text, comments=True, strict=False, max_depth=DEEPEST_STORED)


def text_identity(text: str) -> str:
    """Return one string for all the texts that differ only in white space, key order and string escapes."""
    # The embedded registry shares its interpreter with the gate's reads, so the usual text takes the quick way.
    if quick := jsontext.quick_spelling(text):
        return quick.decode()
    jsontext.load(text, strict=False, max_depth=DEEPEST_STORED)  # This raises the error that says what is wrong.
    # `jsontext.canonical` would merge 1.0 with 1, and decimals that round to one float. Literals that are kept as
    # bytes stay distinct from each other and from strings.
    return ascii(json.loads(text, parse_float=str.encode, object_hook=lambda keys: dict(sorted(keys.items()))))


def declare_at_top_level(key: str, version: str) -> str:
    return f'Set "{key}": "{version}" at the top level of the schema.'
