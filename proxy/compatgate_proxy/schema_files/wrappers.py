"""Reads the wrapper in which a registry returns a schema, and in which one is posted to it."""

import json
from pathlib import PurePath

from pydantic import TypeAdapter, ValidationError

from compatgate_proxy.files import FileError
from compatgate_proxy.registry.reader import Reference, properties_of, tags_of
from compatgate_rules import Schema
from compatgate_rules.text.jsontext import Json

_REFERENCES = TypeAdapter(tuple[Reference, ...])


def read_wrapper(path: PurePath, wrapper: Json, default_type: str) -> tuple[Schema, tuple[Reference, ...]]:
    """Return the schema with its references to the registry's subjects, or raise `FileError`."""
    text = wrapper["schema"] if isinstance(wrapper["schema"], str) else json.dumps(wrapper["schema"])
    schema_type = str(wrapper.get("schemaType") or default_type).upper()
    try:
        references = _REFERENCES.validate_python(wrapper.get("references") or ())
    except ValidationError:
        raise FileError(f'{path}: each of "references" needs a name, a subject and a version') from None
    metadata, rule_set = wrapper.get("metadata"), wrapper.get("ruleSet")
    if not isinstance(metadata, dict | None) or not isinstance(rule_set, dict | None):
        raise FileError(f'{path}: "metadata" and "ruleSet" must be objects')
    schema = Schema(text, schema_type, metadata=properties_of(metadata), tags=tags_of(metadata), rule_set=rule_set)
    return schema, references
