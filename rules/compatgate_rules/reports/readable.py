"""A stored schema's text as people read and edit it."""

from contextlib import suppress

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats import FORMATS


def readable_text(schema_type: str, text: str) -> str:
    """Write a schema in its format's own language, if a registry keeps it in another form, such as base64."""
    schema_format = FORMATS.get(schema_type)
    if schema_format and not schema_format.is_written_in_json:
        with suppress(SchemaError):
            return schema_format.registry_text(text).text
    return text
