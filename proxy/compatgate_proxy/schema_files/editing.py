"""Puts an edited schema back into the file that it came from, in that file's own form."""

import codecs
import re
from pathlib import Path, PurePath

import webencodings

from compatgate_proxy.files import FileError, decode, read_bytes
from compatgate_proxy.schema_files.text import SchemaFile, is_wrapper, is_yaml, parse
from compatgate_rules.formats.yaml_schemas import load_yaml_schema
from compatgate_rules.text import jsontext
from compatgate_rules.text.diffs import replacements
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.rewrite import RewriteError, rewrite_json, rewrite_yaml

_SAVED_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


def source_with(file: SchemaFile, schema_text: str) -> str:
    """Return the file's text with another schema in it, or raise `RewriteError`."""
    if file.source.startswith(file.schema.text):  # What follows is a comment that is not sent to a registry.
        return schema_text + file.source.removeprefix(file.schema.text)
    saved = load_yaml_schema(file.source) if is_yaml(file.path) else _load(file.source)
    if not is_wrapper(saved):
        document = _load(schema_text)
    else:
        document = saved | {"schema": schema_text if isinstance(saved["schema"], str) else _load(schema_text)}
    if is_yaml(file.path):
        return rewrite_yaml(file.source, document, load_yaml_schema)
    return rewrite_json(file.source, document)


def source_with_job(_schema_cache: object, path: PurePath, source: str, schema_text: str) -> str:
    """Run `source_with` in a check worker. Return the bare schema if the file's form cannot be kept."""
    try:
        return source_with(parse(path, source), schema_text)
    except (FileError, RewriteError):
        return schema_text


def save(path: Path, old_source: str, new_source: str, encoding: str) -> None:
    """Write the lines that differ. The file keeps its encoding, its byte order mark and its line ends."""
    data = read_bytes(path)
    if decode(data, path, encoding) != old_source:
        raise FileError(f"{path}: it changed while it was checked, so it was not repaired")
    saved, saved_encoding = webencodings.decode(data, webencodings.Encoding(encoding, codecs.lookup(encoding)))
    codec = saved_encoding.codec_info.name
    byte_order_mark = data.removesuffix(saved.encode(codec)) if data.endswith(saved.encode(codec)) else b""
    lines, line_end = _SAVED_LINE.findall(saved), _LINE_END.search(saved)
    for start, end, text in reversed(replacements(old_source, new_source)):
        lines[start:end] = [text.replace("\n", line_end[0] if line_end else "\n")]
    try:
        path.write_bytes(byte_order_mark + "".join(lines).encode(codec))
    except UnicodeEncodeError:
        raise FileError(f"{path}: the repair has characters that {codec} lacks; save the file as UTF-8") from None
    except OSError as error:
        raise FileError(f"{path}: the repair cannot be written: {error.strerror}") from None


def _load(text: str) -> Json:
    return jsontext.load(text, comments=True, strict=False)
