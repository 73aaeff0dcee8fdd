"""Offers the edits to a list of alternatives: the branches of a union, or the values of an enum.

Taking out all that the author wrote would leave a schema that any reader accepts, because nobody can write with it. So
the old alternatives then come back.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.keywords import missing_from, position_for
from compatgate_rules.formats.editing.plan import Edit, EditPlan
from compatgate_rules.text.jsontext import Json, canonical
from compatgate_rules.text.wording import listing, show


class BranchHandling(NamedTuple):
    """How a format treats the branches of one union."""

    describe: Callable[[Json], str]
    is_null: Callable[[Json], bool]
    edited: Callable[[Json, Json], Json] = lambda new, old: new
    """Offers the edits to a branch that both sides have, and returns the result."""
    adopted: Callable[[Json], Json] = lambda old: old
    """Prepares an old branch for the new schema."""


def edited_branches(  # noqa: PLR0913 (the two sides, how they pair up, and where they are)
    new: Sequence[Json],
    old: Sequence[Json],
    partners: Mapping[int, int],
    *,
    handling: BranchHandling,
    path: str,
    plan: EditPlan,
) -> list[Json]:
    """Offer to withdraw each branch that a union gained, and to keep each that it lost.

    `partners` maps the index of a new branch to that of the old branch which it was made from.
    """
    branches = []
    for index, branch in enumerate(new):
        if index in partners:
            branches.append(handling.edited(branch, old[partners[index]]))
        elif not plan.offer(Edit(kinds.WITHDRAW_TYPE, path, detail=handling.describe(branch), branch=index)):
            branches.append(branch)
    is_emptied = len(branches) < len(new) and all(map(handling.is_null, branches))
    for index, branch in enumerate(old):
        if index not in partners.values():
            is_needed = is_emptied and not (handling.is_null(branch) and len(old) > 1)
            keep = Edit(kinds.KEEP_TYPE, path, detail=handling.describe(branch), branch=index)
            if plan.offer(keep, is_needed=is_needed):
                branches.insert(index, handling.adopted(branch))
    return branches


def edited_values(new: Sequence[Json], old: Sequence[Json], path: str, plan: EditPlan) -> list[Json]:
    """Offer to withdraw the values that an enum gained, and to keep those that it lost, each in its old place."""
    values, removed, added = list(new), missing_from(new, old), missing_from(old, new)
    if added and plan.offer(Edit(kinds.WITHDRAW_VALUES, path, detail=_listed(added))):
        values = missing_from(added, values)
    is_emptied = len(values) < len(new) and all(value is None for value in values)
    if removed and plan.offer(Edit(kinds.KEEP_VALUES, path, detail=_listed(removed)), is_needed=is_emptied):
        old_spellings = [*map(canonical, old)]
        for value in removed:
            values.insert(position_for(canonical(value), old_spellings, [*map(canonical, values)]), value)
    return values


def _listed(values: Sequence[Json]) -> str:
    return listing(map(show, values), ", ")
