"""Confluent's inline tags, which a message or a field has in its `confluent.*_meta` option."""

from collections.abc import Sequence

from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.protobuf.reading.definitions import (
    FieldDefinition,
    FileDefinition,
    MessageDefinition,
    OptionValue,
    as_list,
)
from compatgate_rules.formats.protobuf.reading.scopes import scopes_of
from compatgate_rules.formats.protobuf.reading.source import read_file
from compatgate_rules.formats.protobuf.writing.text import DEEPEST_WRITTEN, write_text
from compatgate_rules.formats.tags import TagEdit
from compatgate_rules.text.wording import show

_Taggable = MessageDefinition | FieldDefinition


def with_tag_edits(text: str, edits: Sequence[TagEdit]) -> str:
    """Apply the edits in order. An entity's path has no package, and it may name the oneof of a field."""
    file = read_file(text, DEEPEST_WRITTEN)
    parts = _taggable_parts(file)
    for path, part in list(parts.items()):
        if isinstance(part, FieldDefinition) and part.oneof:
            parts.setdefault(f"{path.rpartition('.')[0]}.{part.oneof}.{part.name}", part)
    has_changed = False
    for edit in edits:
        if entity := parts.get(edit.entity_path.removeprefix(".")):
            named: list[OptionValue] = [tag for tag in edit.tags if isinstance(tag, str)]
            tags = _tags_of(entity)
            has_changed |= _set_tags(
                entity, [tag for tag in tags if tag not in named] if edit.removes else tags + named
            )
    return write_text(file) if has_changed else text


def with_tags_of(text: str, previous_text: str) -> str:
    """Add the tags of `previous_text` to the same parts of `text`. Raise `SchemaError` if such a part is gone."""
    previous_parts = _taggable_parts(read_file(previous_text, DEEPEST_WRITTEN))
    previous_tags = {path: tags for path, part in previous_parts.items() if (tags := _tags_of(part))}
    if not previous_tags:
        return text
    file = read_file(text, DEEPEST_WRITTEN)
    parts = _taggable_parts(file)
    has_changed = False
    for path, tags in previous_tags.items():
        if path not in parts:
            raise SchemaError(f"the latest version has tags on {show(path)}, which this schema does not have")
        has_changed |= _set_tags(parts[path], _tags_of(parts[path]) + tags)
    return write_text(file) if has_changed else text


def _taggable_parts(file: FileDefinition) -> dict[str, _Taggable]:
    parts: dict[str, _Taggable] = {}
    for message, full_name in scopes_of(file):
        if isinstance(message, MessageDefinition):
            path = full_name.removeprefix(file.package).lstrip(".")
            parts[path] = message
            parts |= {f"{path}.{field.name}": field for field in message.fields}
    return parts


def _option_of(part: _Taggable) -> str:
    return "(confluent.field_meta)" if isinstance(part, FieldDefinition) else "(confluent.message_meta)"


def _metas_of(part: _Taggable) -> list[dict[str, OptionValue]]:
    """List the values of the option, which a text may give more than once."""
    return [meta for meta in as_list(part.options.get(_option_of(part))) if isinstance(meta, dict)]


def _tags_of(part: _Taggable) -> list[OptionValue]:
    return [tag for meta in _metas_of(part) for tag in as_list(meta.get("tags")) if isinstance(tag, str)]


def _set_tags(part: _Taggable, tags: list[OptionValue]) -> bool:
    """Tell whether the tags have changed."""
    tags = list(dict.fromkeys(tags))
    if tags == _tags_of(part):
        return False
    metas = [{key: value for key, value in meta.items() if key != "tags"} for meta in _metas_of(part)] or [{}]
    if tags:
        metas[0]["tags"] = tags
    if kept := [meta for meta in metas if meta]:
        part.options[_option_of(part)] = kept[0] if len(kept) == 1 else list(kept)
    else:
        del part.options[_option_of(part)]
    return True
