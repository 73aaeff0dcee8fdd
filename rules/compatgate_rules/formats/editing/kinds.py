"""The kinds of edit that a repair makes, and what a producer is told about each."""

from enum import IntEnum
from typing import NamedTuple


class Effort(IntEnum):
    """How far an edit takes a schema from what its author wrote. A repair uses the least that is admitted."""

    KEEP = 1
    """It keeps something that the author removed, or makes something optional."""
    ADD_BESIDE = 2
    """It keeps the old field, and moves the author's change to a new one."""
    UNDO = 3
    """It takes the author's change back."""


class EditKind(NamedTuple):
    effort: Effort
    message: str
    """What changed in the schema. It may use `{detail}`, `{name}`, `{successor}` and `{until}`."""
    instruction: str = ""
    """What the producer's code must now do, with the same placeholders."""


MAKE_OPTIONAL = EditKind(
    Effort.KEEP,
    "Made the field optional.",
    "Write it in every new record, but expect stored records to have no value for it.",
)
KEEP_REQUIRED = EditKind(Effort.KEEP, "Kept the field required.", "Keep writing it in every record.")
KEEP_FIELD = EditKind(Effort.KEEP, "Kept the removed field, and deprecated it{until}.", "Keep writing it{until}.")
KEEP_POSSIBLY_RENAMED = EditKind(
    Effort.KEEP,
    "Kept the removed field, and deprecated it{until}, because a new field may be meant to replace it.",
    "Keep writing it{until}. If nothing replaces it, take it out again and check once more.",
)
KEEP_VALUES = EditKind(
    Effort.KEEP,
    "Kept {detail} among the allowed values.",
    "You may stop writing {detail}, but stored records can still hold such a value.",
)
KEEP_TYPE = EditKind(
    Effort.KEEP,
    "Kept {detail} among the allowed types.",
    "You may stop writing such values, but stored records can still hold them.",
)
KEEP_KEYWORD = EditKind(Effort.KEEP, "Kept {detail}.", "Keep writing records that agree with it.")
ADD_ALIAS = EditKind(
    Effort.KEEP,
    "Gave {successor} the alias {name}, so that it reads the stored values.",
    "Write {successor} in place of {name}.",
)
ADD_TYPE_ALIAS = EditKind(Effort.KEEP, "Gave the renamed type its old name, {detail}, as an alias.")
POSTPONE_REMOVAL = EditKind(
    Effort.KEEP, "Extended the deprecation{until}, which gives enough notice.", "Keep writing the field{until}."
)
KEEP_DEFINITION = EditKind(
    Effort.KEEP, "Kept the removed {detail}.", "You may stop writing it, but stored records can still hold it."
)
ADD_IMPORT = EditKind(Effort.KEEP, "Imported {detail}.", "The compiler needs that file on its import path.")
RESERVE = EditKind(Effort.KEEP, "Reserved {detail}, so that no later version uses it for something else.")
KEEP_RESERVATION = EditKind(Effort.KEEP, "Kept {detail} reserved.")
RESTORE_NUMBER = EditKind(
    Effort.KEEP, "Went back to {detail}, which is the number in stored records.", "Generate your code again."
)
USE_UNUSED_NUMBER = EditKind(
    Effort.KEEP, "Gave {name} a number that no version has used, because {detail}.", "Generate your code again."
)
KEEP_BOTH_NAMES = EditKind(
    Effort.ADD_BESIDE,
    "Kept the field and deprecated it{until}, and made its replacement {successor} optional.",
    "Write both {name} and {successor}{until}. Stored records have their value only in {name}.",
)
ADD_SUCCESSOR = EditKind(
    Effort.ADD_BESIDE,
    "Kept the field as it was and deprecated it{until}. Your change is now in the new optional field {successor}.",
    "Write the new form to {successor}, and keep writing the old form to {name}{until}.",
)
USE_UNUSED_NAME = EditKind(
    Effort.ADD_BESIDE,
    "Named the field {successor}, because an older version used {name} for other values.",
    "Write {successor} in place of {name}.",
)
USE_UNUSED_TYPE_NAME = EditKind(
    Effort.ADD_BESIDE,
    "Named your changed type {successor}, because the field that was kept needs {name} as it was.",
    "Use the type {successor} for the new form.",
)
WITHDRAW_FIELD = EditKind(Effort.UNDO, "Took out the new field.", "Do not write it.")
WITHDRAW_VALUES = EditKind(Effort.UNDO, "Took {detail} out of the allowed values.", "Do not write {detail}.")
WITHDRAW_TYPE = EditKind(Effort.UNDO, "Took {detail} out of the allowed types.", "Do not write such values.")
WITHDRAW_DEFINITION = EditKind(
    Effort.UNDO, "Took out the new {detail}.", "To write such records, put it in a file and a subject of its own."
)
WITHDRAW_KEYWORD = EditKind(Effort.UNDO, "Took out {detail}.", "If you need such a rule, check it in your own code.")
RESTORE_KEYWORD = EditKind(Effort.UNDO, "Went back to {detail}.", "Keep writing records that agree with it.")
RESTORE_TYPE = EditKind(Effort.UNDO, "Went back to the type {detail}.", "Keep writing values of that type.")
RESTORE_TYPE_NAME = EditKind(Effort.UNDO, "Went back to the type name {detail}.", "Keep using that name.")
RESTORE_VALUE_NAME = EditKind(Effort.UNDO, "Went back to the name {detail}.", "Keep using that name.")
RESTORE_ONEOF = EditKind(Effort.UNDO, "Moved the field {detail}.", "Keep setting it as the stored version does.")
