"""Turns the text of one file into a schema. The file may be YAML, or a registry's wrapper around a schema."""

from __future__ import annotations

import json
import re
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from compatgate_proxy.files import FileError, FileLine
from compatgate_rules import Schema, SchemaError
from compatgate_rules.deferred import deferred
from compatgate_rules.formats import FORMATS
from compatgate_rules.formats.files import SourceFile
from compatgate_rules.formats.yaml_schemas import load_yaml_schema
from compatgate_rules.text import jsontext
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.yamltext import YAML_SUFFIXES, YamlError

if TYPE_CHECKING:
    from compatgate_proxy.registry.reader import Reference
    from compatgate_proxy.schema_files import wrappers
else:  # It brings in pydantic and the registry's client, which a bare schema does not need.
    wrappers = deferred("compatgate_proxy.schema_files.wrappers")

TYPES_BY_SUFFIX = {
    suffix: schema_type for schema_type, schema_format in FORMATS.items() for suffix in schema_format.files.suffixes
}
"""The schema type of each suffix that belongs to one supported format."""

JSON_SUFFIXES = (".json", *YAML_SUFFIXES)
"""The suffixes of the files that hold a JSON document, which may or may not be a schema."""

_GENERATE_SCHEMAS = (
    "Avro IDL and protocol files are not read; generate the .avsc files, as `avro-tools idl2schemata FILE.avdl OUT` "
    "does, and run `compatgate check OUT --registry URL --subject PATTERN`"
)
UNJUDGED_SUFFIXES = (".avdl", ".avpr")
"""The suffixes of the files from which schemas are generated. No registry stores them, and no format reads them."""

_YAML_KEY = re.compile(r"^[\w$]+:", re.MULTILINE)


class SchemaFile(NamedTuple):
    path: PurePath
    source: str
    """The text as it was saved."""
    schema: Schema
    """The schema. Its type is empty if it can only be guessed from the text."""
    document: Json
    """The parsed schema, or None in a format that is not written in JSON."""
    references: tuple[Reference, ...] = ()
    """The references to a registry's subjects, which only a wrapper can have."""

    def contract_keys(self) -> dict[str, Json]:
        """Give the `metadata` and `ruleSet` of a registration. An absent one is inherited, but not an empty one."""
        schema, keys = self.schema, {}
        if schema.tags is not None:
            parts: dict[str, Json] = {"properties": schema.metadata, "tags": schema.tags}
            keys["metadata"] = {key: part for key, part in parts.items() if part}
        if schema.rule_set is not None:
            keys["ruleSet"] = dict(schema.rule_set)
        return keys

    def as_source_file(self) -> SourceFile:
        return SourceFile(str(self.path), self.schema.text, self.document)


def parse(path: PurePath, source: str, schema_type: str | None = None) -> SchemaFile:
    """Read a file's text, or raise `FileError`. The schema itself is not validated."""
    suffix = path.suffix.lower()
    if suffix in UNJUDGED_SUFFIXES:
        raise FileError(f"{path}: {_GENERATE_SCHEMAS}")
    schema_type = schema_type or TYPES_BY_SUFFIX.get(suffix, "")
    if not source.strip():
        raise FileError(f"{path}: the file is empty")
    if not _is_written_in_json(schema_type):
        return SchemaFile(path, source, Schema(source, schema_type), None)
    text = _yaml_to_json(path, source) if is_yaml(path) else source
    document = _load_json(path, text)
    if is_wrapper(document):
        return _unwrap(path, source, document, schema_type)
    return SchemaFile(path, source, Schema(_without_final_comment(text), schema_type), document)


def parse_job(_schema_cache: object, path: PurePath, source: str, schema_type: str | None) -> SchemaFile | str:
    """Run `parse` in a check worker. Return the file without its bulky parts, or what is wrong with it."""
    try:
        return parse(path, source, schema_type)._replace(source="", document=None)
    except FileError as error:
        return str(error)


def why_not_judged(path: PurePath) -> str | None:
    """Say why a file with this name cannot be judged, or return None if it can."""
    return _GENERATE_SCHEMAS if path.suffix.lower() in UNJUDGED_SUFFIXES else None


def is_yaml(path: PurePath) -> bool:
    return path.suffix.lower() in YAML_SUFFIXES


def _is_written_in_json(schema_type: str) -> bool:
    """A file whose type is not known yet is taken for JSON."""
    return schema_type not in FORMATS or FORMATS[schema_type].is_written_in_json


def is_wrapper(document: Json) -> bool:
    """Recognise what a registry returns and what is posted to it. Read as a schema, it might allow anything."""
    return isinstance(document, dict) and isinstance(document.get("schema"), str | dict) and "type" not in document


def _unwrap(path: PurePath, source: str, wrapper: Json, default_type: str) -> SchemaFile:
    schema, references = wrappers.read_wrapper(path, wrapper, default_type)
    document = _load_json(path, schema.text, 'in "schema": ') if _is_written_in_json(schema.type) else None
    return SchemaFile(path, source, schema, document, references)


def _load_json(path: PurePath, text: str, message_prefix: str = "") -> Json:
    try:
        return jsontext.load(text, comments=True, strict=False)
    except SchemaError as error:
        hint = "; a file in YAML must end in .yaml" if _YAML_KEY.search(text) and not text.startswith("{") else ""
        raise FileError(f"{path}: {message_prefix}{error}{hint}", _line_in(path, error.line)) from None


def _yaml_to_json(path: PurePath, source: str) -> str:
    try:
        return json.dumps(load_yaml_schema(source), ensure_ascii=False)
    except YamlError as error:
        raise FileError(f"{path}: {error}", _line_in(path, error.line)) from None


def _line_in(path: PurePath, line: int | None) -> FileLine | None:
    return FileLine(path, line) if line else None


def _without_final_comment(text: str) -> str:
    """Drop a comment after the schema. Java refuses one, but clients send the parsed schema, so it never arrives."""
    if not jsontext.ends_in_comment(text):
        return text
    end_of_schema = len(jsontext.strip_comments(text).rstrip())
    return text[:end_of_schema]
