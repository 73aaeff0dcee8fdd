"""Works out a file's subject from a pattern such as `{stem}-value`."""

import re
from pathlib import Path, PurePath

from compatgate_proxy.files import FileError
from compatgate_proxy.schema_files.text import SchemaFile
from compatgate_rules.formats import FORMATS

_PLACEHOLDERS = {"{stem}", "{dir}", "{name}"}


def unknown_placeholders(pattern: str) -> list[str]:
    return sorted(set(re.findall(r"{\w*}", pattern)) - _PLACEHOLDERS)


def subject_of(pattern: str, file: SchemaFile) -> str:
    subject = fill_in_path(pattern, file.path)
    if "{name}" not in pattern:
        return subject
    name = schema_name(file)
    if name is None:
        raise FileError(f"{file.path}: {{name}} needs a named record or message, or a title")
    return subject.replace("{name}", name)


def fill_in_path(pattern: str, path: PurePath) -> str:
    """Fill in the placeholders that the path alone decides, leaving `{name}`."""
    return pattern.replace("{stem}", stem_of(path)).replace("{dir}", Path(path).resolve().parent.name)


def stem_of(path: PurePath) -> str:
    """Return the file's name without its suffix: `order` for both `order.json` and `order.schema.json`."""
    return path.stem.removesuffix(".schema")


def schema_name(file: SchemaFile) -> str | None:
    """Return the name that a schema gives itself.

    The type of a JSON document is often only a guess, so every format that is written in JSON is asked about one.
    """
    if file.document is None:
        formats = [schema_format for name, schema_format in FORMATS.items() if name == file.schema.type]
    else:
        formats = [schema_format for schema_format in FORMATS.values() if schema_format.is_written_in_json]
    names = (schema_format.files.schema_name(file.as_source_file()) for schema_format in formats)
    return next((name for name in names if name is not None), None)
