"""Decides whether a held version becomes the baseline once it is approved."""

from dataclasses import replace

from compatgate_rules.check_input import CheckInput, SchemaCache
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.checking.judge import Judgement, judge_parsed
from compatgate_rules.levels import Action
from compatgate_rules.verdict import Verdict, is_break


def is_baseline_once_approved(check_input: CheckInput, schema_cache: SchemaCache, judgement: Judgement) -> bool:
    """Tell whether the approval is for a conflict that the root policy would stop too.

    A new baseline ends the checks against earlier versions. A team must not get one by holding, and then approving,
    a conflict that the root admits.
    """
    held = _breaks_to_stop(judgement.verdict)
    lock = check_input.settings.lock
    if not held or lock is None or lock.permits("baseline") or lock.permits("actions.incompatible"):
        return bool(held)
    under_root = CheckContext(replace(check_input, settings=lock.root.without_alerts()), schema_cache, judgement.parsed)
    return not held.isdisjoint(_breaks_to_stop(judge_parsed(under_root, is_stored=False, examples=0).verdict))


def _breaks_to_stop(verdict: Verdict) -> set[tuple[str, str, str | None]]:
    return {
        (finding.rule, finding.path, finding.direction)
        for finding in verdict.findings
        if is_break(finding) and Action.of(finding.action) >= Action.APPROVE
    }
