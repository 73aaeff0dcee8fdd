"""The property with which Java's code generator asks for `String` in place of `Utf8`. It changes no record."""

import json

from compatgate_rules.formats.json_based import load_stored
from compatgate_rules.text.jsontext import Json

_PROPERTY = "avro.java.string"
_HOLD_TYPES = ("type", "fields", "items", "values")


def without_java_strings(text: str) -> str:
    if _PROPERTY not in text:
        return text
    return json.dumps(_stripped(load_stored(text)))


def _stripped(source: Json) -> Json:
    if isinstance(source, list):
        return [_stripped(item) for item in source]
    if not isinstance(source, dict):
        return source
    return {key: _stripped(value) if key in _HOLD_TYPES else value for key, value in source.items() if key != _PROPERTY}
