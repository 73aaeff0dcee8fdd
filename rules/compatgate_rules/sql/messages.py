"""The notes of a plan, and the reasons for blocking a field that several modules give.

A message is printed after the path that it is about, as in `fee: it was removed`, so "it" is that field.
"""

from typing import NamedTuple

from compatgate_rules.model.describe import describe_type
from compatgate_rules.model.types import Type
from compatgate_rules.sql.layout import Layout
from compatgate_rules.text.wording import show

TOO_MANY_DIFFERENCES = "the versions differ in too many places to follow"


class PlanNote(NamedTuple):
    """Something that the user should know about a plan, but that does not block it."""

    path: str
    """The field's dotted path, or "" for the whole view or table."""
    message: str


def ask_for_expression(reason: str, path: str) -> str:
    """Add to a reason for blocking a field the fix that always works: an SQL expression in the policy."""
    return f"{reason}; say how to compute it with the mapping {{field: {show(path)}, expression: SQL}}"


def describe_both(old: Type, new: Type, old_layout: Layout, new_layout: Layout) -> tuple[str, str]:
    """Describe two types. One that became recursive keeps its description, so then say how each is stored."""
    before, after = describe_type(old), describe_type(new)
    if before != after or old_layout.kind is new_layout.kind:
        return before, after
    return f"{before} stored as {old_layout.kind}", f"{after} stored as {new_layout.kind}"


def cannot_be_a_table(version: str) -> str:
    return (
        f"{version} cannot be a table: it is not one record, message or object with named fields, so it has no "
        "columns; wrap it in one"
    )
