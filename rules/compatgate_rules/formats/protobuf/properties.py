"""What a definition's options say about it. The params of Confluent's `*_meta` options are its custom properties."""

import base64
import math
from collections.abc import Collection, Mapping
from contextlib import suppress

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.options import ParseOptions
from compatgate_rules.formats.protobuf.reading.definitions import FileDefinition, Options, OptionValue, as_list
from compatgate_rules.model import promises
from compatgate_rules.model.tags import TAGS
from compatgate_rules.model.types import NO_ANNOTATIONS, Annotations
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json

_META_OPTIONS = tuple(f"(confluent.{kind}_meta)" for kind in ("file", "message", "field", "enum"))
_OBJECT_PROPERTIES = (promises.KEY, "x-deprecated")
_CONNECT_PARAMS = ("__debezium.", "io.confluent.connect.", "org.apache.kafka.connect.")
_DEBEZIUM_ENVELOPE = {"before", "after", "source", "op"}


def params_of(options: Options) -> dict[str, Json]:
    """Read the params. Their values are strings, so an object is written as JSON or with dotted keys."""
    params: dict[str, Json] = {}
    for entry in as_list(_meta(options).get("params")):
        if not (isinstance(entry, dict) and isinstance(key := entry.get("key"), str)):
            continue
        value = as_json(entry.get("value", ""))
        name, dot, member = key.partition(".")
        if dot and name in _OBJECT_PROPERTIES:
            members = params.get(name)
            params[name] = {**(members if isinstance(members, dict) else {}), member: value}
        else:
            params[key] = _parsed(value) if key in (*_OBJECT_PROPERTIES, "x-key") else value
    return params


def annotations_of(
    options: Options, comment: str, parse_options: ParseOptions, params_in_type: Collection[str] = ()
) -> Annotations:
    """Collect a definition's documentation, stated meanings, tags and other options."""
    if not options:
        return Annotations(comment) if comment else NO_ANNOTATIONS
    meta = _meta(options)
    # Options that only choose an encoding or validate a value are in the model already.
    properties = {
        name: as_json(value)
        for name, value in options.items()
        if name not in (*_META_OPTIONS, "features") and not name.startswith(("(buf.validate.", "(validate."))
    }
    properties |= {key: value for key, value in params_of(options).items() if key not in params_in_type}
    if tags := as_list(meta.get("tags")):
        properties[TAGS] = as_json(tags)
    return parse_options.annotations(properties, properties.keys() - {"x-key"}, meta.get("doc") or comment)


def is_generated_by_connect(file: FileDefinition) -> bool:
    """Recognise the names and params that only Kafka Connect's converter writes."""
    for message in file.messages[:1]:
        is_envelope = message.name == "Envelope" and _DEBEZIUM_ENVELOPE.issubset(field.name for field in message.fields)
        keys = (key for field in message.fields if field.options for key in params_of(field.options))
        if is_envelope or message.name == "ConnectDefault1" or any(key.startswith(_CONNECT_PARAMS) for key in keys):
            return True
    return False


def as_json(value: OptionValue) -> Json:
    """Write a value as Protobuf's JSON mapping does: bytes as base64, and infinities as words."""
    if isinstance(value, dict):
        return {key: as_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return {"inf": "Infinity", "-inf": "-Infinity"}.get(str(value), "NaN")
    return str(value) if isinstance(value, str) else value


def _meta(options: Options) -> Mapping[str, OptionValue]:
    return next((meta for name in _META_OPTIONS if isinstance(meta := options.get(name), dict)), {})


def _parsed(value: Json) -> Json:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(SchemaError):
            return jsontext.load(value, strict=False)
    return value
