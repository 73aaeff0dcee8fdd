"""Schema files as people save them."""

import json
from pathlib import Path

from compatgate_proxy.files import FileError, read_text
from compatgate_rules import Schema, SchemaError, jsontext
from compatgate_rules.schema import AVRO

_SUFFIXES = {".avsc": AVRO, ".proto": "PROTOBUF"}


def read_schema(path: Path, schema_type: str | None) -> Schema:
    """The type is left empty if nothing but the text can tell."""
    text = read_text(path)
    schema_type = schema_type or _SUFFIXES.get(path.suffix.lower(), "")
    if schema_type == "PROTOBUF":
        return Schema(text, schema_type)
    try:
        document = jsontext.load(text, comments=True, strict=False)
    except SchemaError as error:
        raise FileError(f"{path}: {error if text.strip() else 'the file is empty'}") from None
    # What a registry returns, and what is posted to it. Read as JSON Schema it would allow anything.
    if isinstance(document, dict) and isinstance(document.get("schema"), str | dict) and "type" not in document:
        inner = document["schema"]
        text = inner if isinstance(inner, str) else json.dumps(inner)
        schema_type = str(document.get("schemaType") or schema_type)
    return Schema(text, schema_type)
