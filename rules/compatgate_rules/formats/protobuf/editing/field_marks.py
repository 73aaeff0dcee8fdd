"""Makes a field optional, required or deprecated, in the way that its file's syntax has for that."""

from datetime import date

from compatgate_rules.formats.protobuf.constraints import VALIDATION_OPTIONS
from compatgate_rules.formats.protobuf.editing.members import MemberText
from compatgate_rules.formats.protobuf.editing.splices import Splices
from compatgate_rules.formats.protobuf.editing.words import range_of, with_depths
from compatgate_rules.formats.protobuf.reading.definitions import FieldDefinition, MessageDefinition, TextRange
from compatgate_rules.model.promises import DeprecationNotice

WrittenField = MemberText[FieldDefinition]

FIELD_META = "(confluent.field_meta)"
_PRESENCE = "features.field_presence"


def is_collection(field: WrittenField) -> bool:
    return field.definition.label == "repeated"


def make_optional(field: WrittenField, syntax: str) -> None:
    """Let a record lack the field, in such a way that a reader can tell."""
    _drop_required_rule(field)
    definition = field.definition
    if field.oneof or is_collection(field):
        return
    if syntax == "editions":
        had_option = bool(field.options.named(_PRESENCE))
        if definition.is_required or not definition.has_presence:
            field.options.remove(_PRESENCE)
        if not definition.has_presence and not had_option:
            field.options.add(f"{_PRESENCE} = EXPLICIT")
    elif syntax == "proto2" or not isinstance(definition.target, MessageDefinition):
        field.label = "optional"


def make_required(field: WrittenField, syntax: str) -> None:
    if syntax == "editions":
        field.options.remove(_PRESENCE)
        field.options.add(f"{_PRESENCE} = LEGACY_REQUIRED")
    else:
        field.label = "required"


def label_for(field: WrittenField, like: FieldDefinition, syntax: str) -> str:
    """Choose the label that gives a field the presence of `like`, which may be from a file in another syntax."""
    if like.label == "repeated":
        return "" if field.type.startswith("map") and field.type.endswith(">") else "repeated"
    if field.oneof or syntax == "editions":
        return ""
    if syntax == "proto2":
        return "required" if like.is_required else "optional"
    is_message = isinstance(like.target, MessageDefinition)
    return "optional" if like.has_presence and (like.label == "optional" or not is_message) else ""


def deprecate(field: WrittenField, notice: DeprecationNotice | None, end: date | None, successor: str) -> None:
    """Mark a field as deprecated. A date that it has already stays, because consumers were promised it."""
    if field.definition.options.get("deprecated") is not True:
        field.options.remove("deprecated")
        field.options.add("deprecated = true")
    params = {}
    if end and not (notice and notice.remove_after):
        params["x-deprecated.remove_after"] = end.isoformat()
    if successor and not (notice and notice.replaced_by):
        params["x-deprecated.replaced_by"] = successor
    field.options.set_params(FIELD_META, params)


def _drop_required_rule(field: WrittenField) -> None:
    for option in field.options.named(*VALIDATION_OPTIONS):
        words = option.words
        texts = [word.text for word in words]
        if texts[-3:] == ["required", "=", "true"] or texts[-6:] == ["=", "{", "required", ":", "true", "}"]:
            option.text = ""
            continue
        splices = Splices(option.text)
        for index, (_, depth) in enumerate(with_depths(words)):
            if depth == 1 and texts[index : index + 3] == ["required", ":", "true"]:
                following = words[index + 4 if texts[index + 3] in (",", ";") else index + 3]
                splices.replace(TextRange(range_of(words[index:]).start, following.start), "")
        option.text = splices.result()
