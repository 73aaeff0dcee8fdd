"""Gives semantic versions to stored versions that never passed the gate, by judging each against those before it."""

from collections.abc import Iterator
from dataclasses import replace

from compatgate_rules.check_input import CheckInput, RegistryEdits, SchemaCache, StoredVersion
from compatgate_rules.checking.alerts import becomes_baseline
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.checking.judge import Judgement, judge_in_full, judge_parsed
from compatgate_rules.errors import LimitError
from compatgate_rules.verdict import Verdict
from compatgate_rules.versions import highest


def number_history(check_input: CheckInput, schema_cache: SchemaCache) -> CheckInput:
    """Return the input with a semantic version on every stored version, and with the baseline that they lead to."""
    numbered = {}
    # Under `mode: alert`, a break against an older version alone moves the baseline too, so it has to be found.
    for version, verdict in replay(check_input, schema_cache, transitive=check_input.settings.alerts):
        numbered[version.number] = version
        check_input = _with_baseline_after(check_input, version, verdict)
    history = [numbered.get(version.number, version) for version in check_input.history]
    return replace(check_input, history=history, highest=_highest_issued(replace(check_input, history=history)))


def replay(
    check_input: CheckInput, schema_cache: SchemaCache, *, transitive: bool = False
) -> Iterator[tuple[StoredVersion, Verdict]]:
    """Number each stored version that has no semantic version yet, and say what the verdict on it would have been.

    Unless `transitive`, each is compared only with the one before it, and consumers are left out. That keeps the
    time for a long history linear.
    """
    for version, judgement in replay_in_full(check_input, schema_cache, transitive=transitive):
        yield version, judgement.verdict


def replay_in_full(
    check_input: CheckInput, schema_cache: SchemaCache, *, transitive: bool
) -> Iterator[tuple[StoredVersion, Judgement]]:
    """Do the work of `replay`, and yield what each verdict rests on as well."""
    check_input = replace(check_input, registry_edits=RegistryEdits())  # A stored version has had its edits.
    if not transitive:
        check_input = _against_latest_only(check_input)
    highest_issued = _highest_issued(check_input)
    earlier: list[StoredVersion] = []
    for version in check_input.history:
        if version.semver is None and not version.is_settled:
            at_that_time = replace(check_input, schema=version.schema, history=earlier, highest=highest_issued)
            judgement = _judge_stored(at_that_time, schema_cache)
            highest_issued = judgement.verdict.version or highest_issued
            version = version._replace(semver=judgement.verdict.version, deprecations=judgement.review.deprecations)
            check_input = _with_baseline_after(check_input, version, judgement.verdict)
            yield version, judgement
        earlier.append(version)


def _with_baseline_after(check_input: CheckInput, version: StoredVersion, verdict: Verdict) -> CheckInput:
    if becomes_baseline(check_input.settings, verdict):
        return replace(check_input, baseline=max(check_input.baseline, version.number))
    return check_input


def _judge_stored(check_input: CheckInput, schema_cache: SchemaCache) -> Judgement:
    try:
        return judge_in_full(check_input, schema_cache, is_stored=True)
    except LimitError:
        # It is too large to compare, but it is stored and needs a number. It gets that of an undecided change.
        return judge_parsed(CheckContext(check_input, schema_cache, new=None), is_stored=True)


def _against_latest_only(check_input: CheckInput) -> CheckInput:
    settings = check_input.settings
    return replace(
        check_input,
        settings=replace(settings, floor=settings.floor.latest_only(), consumers=()),
        level=check_input.level.latest_only(),
        evidence=replace(check_input.evidence, consumers=()),
    )


def _highest_issued(check_input: CheckInput) -> str | None:
    return highest(check_input.highest, *(version.semver for version in check_input.history))
