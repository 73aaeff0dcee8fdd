"""The settings that an application passes in code. They are validated as the policy's `records` section is."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from compatgate_rules import PolicyError
from compatgate_rules.deferred import deferred
from compatgate_rules.policy import RecordCondition, RecordSettings
from compatgate_rules.records.conditions import compile_problem
from compatgate_rules.text.wording import show

if TYPE_CHECKING:
    from compatgate_rules.policy import parsing
else:  # It brings in pydantic, which importing the wrapper should not.
    parsing = deferred("compatgate_rules.policy.parsing")


class RecordArguments(NamedTuple):
    values: Mapping[str, Any]
    conditions: Mapping[str, str]

    def over(self, records: RecordSettings) -> RecordSettings:
        """Apply them as a last section of the policy."""
        expressions = {**dict(records.conditions), **self.conditions}
        return records._replace(**self.values, conditions=tuple(map(RecordCondition._make, expressions.items())))


def record_arguments(conditions: Mapping[str, str], **values: str | None) -> RecordArguments:
    """Raise `PolicyError` for a value that a policy could not have, or for a condition that does not compile."""
    stated = {key: value for key, value in values.items() if value is not None}
    if not stated and not conditions:
        return RecordArguments({}, {})
    entries = [{"name": name, "cel": cel} for name, cel in conditions.items()]
    section = parsing.parse_records_section({**stated, "conditions": entries})
    for name, expression in conditions.items():
        if problem := compile_problem(expression):
            raise PolicyError(f"the condition {show(name)} cannot be evaluated, because {problem}")
    return RecordArguments({key: getattr(section, key) for key in stated}, dict(conditions))
