"""The forms in which registries keep and return a Protobuf schema."""

from typing import TYPE_CHECKING

from compatgate_rules.deferred import deferred
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.base import RegistryText
from compatgate_rules.formats.protobuf.reading.definitions import Definition, FieldDefinition, FileDefinition
from compatgate_rules.formats.protobuf.reading.loader import load_stored
from compatgate_rules.formats.protobuf.reading.names import usual_json_name
from compatgate_rules.formats.protobuf.reading.scopes import option_holders
from compatgate_rules.formats.protobuf.reading.source import is_descriptor, read_file
from compatgate_rules.formats.protobuf.writing.text import DEEPEST_WRITTEN, write_text
from compatgate_rules.schema import Schema

if TYPE_CHECKING:
    from compatgate_rules.formats.protobuf.writing import descriptors
else:  # It brings in the protobuf library, which text does not need.
    descriptors = deferred("compatgate_rules.formats.protobuf.writing.descriptors")


def registry_text(text: str) -> RegistryText:
    """Store a descriptor as text, as Confluent's registry does.

    Release 0.1.0 stored any text, and took it for the identity. Both still hold, so that its producers keep their ids.
    """
    try:
        file = read_file(text, DEEPEST_WRITTEN)
    except SchemaError:
        return RegistryText(text, text)
    if is_descriptor(text):
        return RegistryText(write_text(file), text, _comments(file), is_compiled=True)
    return RegistryText(text, text, _comments(file))


def serialized(schema: Schema) -> str:
    """Write the schema as a descriptor in base64."""
    if is_descriptor(schema.text):
        return schema.text
    linked = load_stored(schema)
    for owner, _, _ in option_holders(linked.file):
        if isinstance(owner, FieldDefinition) and owner.json_name is None:
            owner.json_name = usual_json_name(owner.name)  # JavaScript's runtime does not work it out.
    return descriptors.serialize(linked)


def lasting_text(text: str) -> str:
    """Drop what Confluent's registry loses when it stores a descriptor as text.

    That is every custom option but its own, the encoding of groups, and the edition of a file that sets no features.
    """
    file = read_file(text, DEEPEST_WRITTEN)
    owners = [holder.owner for holder in option_holders(file)]
    for owner in owners:
        owner.options = {name: value for name, value in owner.options.items() if _is_kept(name)}
        if isinstance(owner, FieldDefinition):
            owner.is_group = False
    if file.syntax == "editions" and not any("features" in owner.options for owner in owners):
        file.syntax, file.edition = "proto2", ""
        for owner in owners:
            if isinstance(owner, FieldDefinition) and not owner.label and owner.oneof is None:
                owner.label = "optional"
    return write_text(file)


def _is_kept(option_name: str) -> bool:
    return not option_name.startswith("(") or option_name.startswith("(confluent.")


def _comments(file: FileDefinition) -> tuple[str, ...]:
    """List each definition's comment with its name. An empty first entry marks a file that has a comment anywhere."""
    if not file.has_comments:
        return ()
    comments = (
        f"{scope}.{owner.name}: {owner.comment}"
        for owner, _, scope in option_holders(file)
        if isinstance(owner, Definition) and owner.comment
    )
    return "", *sorted(comments)
