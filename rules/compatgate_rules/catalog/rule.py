"""What a rule is."""

from dataclasses import dataclass

from compatgate_rules.levels import Action, Bump

DATE_PLACEHOLDER = "YYYY-MM-DD"
"""In a finding's fix, a date that the policy accepts takes the place of this."""
DEPRECATION_MARK = f'"x-deprecated": {{"remove_after": "{DATE_PLACEHOLDER}"}}'
ADD_A_NEW_FIELD = (
    f"Keep this field as it was, add a new optional field beside it, and mark the old one with {DEPRECATION_MARK}."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """A rule is only data. The code that detects it names it, and the policy decides what happens."""

    id: str
    description: str
    """What the rule is about, in general. A message says the same with the actual names and values."""
    consequence: str = ""
    """Why it matters, where that is not obvious. Messages end with this."""
    fix: str
    forward_fix: str | None = None
    """The fix for a conflict in which the new schema is the writer, if that differs."""
    action: Action = Action.ALLOW
    """The least that happens, unless the policy names this rule."""
    bump: Bump | None = None
    """The size of a change on the `consumer` scale. Only a change has one."""
    api_bump: Bump | None = None
    """The size of a change on the `api` scale."""
    mirror: str | None = None
    """The id of the change that undoes this one."""
    is_break: bool = False
    """Whether it makes a schema incompatible."""
    affects_readers: bool = False
    """Whether it removes, renames, narrows or redefines a field, and so affects the consumers that read it."""
    allows_new_values: bool = False
    """Whether producers may then write something that a reader of the older schema does not expect."""

    @property
    def summary(self) -> str:
        """The rule's entry in the reference."""
        return f"{self.description} {self.consequence}".rstrip()
