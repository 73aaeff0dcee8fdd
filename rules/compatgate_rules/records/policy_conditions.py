"""Compiles a policy's conditions for `policy check`. Loading a policy does not, so that the gate never imports CEL."""

from compatgate_rules.policy import Policy
from compatgate_rules.policy.load import all_sections, problem_at
from compatgate_rules.policy.parsing import PolicyProblem
from compatgate_rules.records.conditions import CEL_IS_MISSING, compile_problem, has_cel
from compatgate_rules.text.wording import show


def condition_warnings(policy: Policy) -> list[PolicyProblem]:
    """Warn of each condition that does not compile, or once that none could be compiled."""
    conditions = [
        ((*pointer, "records", "conditions", index, "cel"), condition)
        for pointer, section in all_sections(policy)
        for index, condition in enumerate(section.records.conditions)
    ]
    if conditions and not has_cel():
        return [problem_at(policy, conditions[-1][0], f"no condition was compiled, because {CEL_IS_MISSING}")]
    return [
        problem_at(policy, pointer, f"the condition {show(entry.name)} would leave every record unchecked: {problem}")
        for pointer, entry in conditions
        if (problem := compile_problem(entry.cel))
    ]
