"""The checks on strings that jsonschema-rs lacks, or that it must not run without limits."""

import base64
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import jsonschema_rs as rs

StringCheck: TypeAlias = Callable[[str], bool]

LONGEST_BACKTRACKED_TEXT = 10_000
"""The step limit does not count the work inside a look-ahead, which can grow with the square of a string's length."""
BACKTRACKING = rs.FancyRegexOptions(backtrack_limit=100_000)
LINEAR = rs.RegexOptions()


class UndecidedRecord(Exception):
    """A record can be called neither valid nor invalid. The text is a sentence without any part of the record."""


@lru_cache(maxsize=512)
def is_linear(spelling: str) -> bool:
    """Tell whether the pattern runs on the engine whose time grows only in step with the text."""
    try:
        rs.Draft202012Validator({"pattern": spelling}, pattern_options=LINEAR, offline=True)
    except ValueError:
        return False
    return True


def backtracking_check(spelling: str) -> StringCheck:
    """Make the check for a pattern with look-around or back-references."""
    validator = rs.Draft202012Validator({"pattern": spelling}, pattern_options=BACKTRACKING, offline=True)

    def matches(text: str) -> bool:
        if len(text) > LONGEST_BACKTRACKED_TEXT:
            limit = f"{LONGEST_BACKTRACKED_TEXT:,} characters"
            raise UndecidedRecord(f"A string has more than {limit}, the limit for a pattern that needs backtracking.")
        error = next(validator.iter_errors(text), None)
        if error and not isinstance(error.kind, rs.ValidationErrorKind.Pattern):
            raise UndecidedRecord("A pattern needs too many steps of backtracking on a string.")
        return error is None

    return matches


def unusable_pattern(_: str) -> bool:
    raise UndecidedRecord("A string must match a pattern that the gate cannot run.")


def has_at_most_digits(precision: int, text: str) -> bool:
    """Check a decimal that is written as the bytes of its unscaled value, in base64."""
    try:
        unscaled = abs(int.from_bytes(base64.b64decode(text), signed=True))
    except ValueError:
        return False
    # The first comparison spares computing the power for an absurd precision.
    return unscaled.bit_length() <= precision or unscaled < 10**precision
