"""Judges the candidates for a repair, under the real policy and history."""

from dataclasses import replace

from compatgate_rules.check_input import CheckInput, SchemaCache
from compatgate_rules.checking.advice import is_repairable
from compatgate_rules.checking.already_stored import stored_as, verdict_on_known
from compatgate_rules.checking.context import CheckContext
from compatgate_rules.checking.judge import judge, judge_parsed
from compatgate_rules.levels import Action
from compatgate_rules.verdict import Finding, Verdict


class Trials:
    """Judges other texts in the place of one schema. Each method raises `SchemaError` if the text is invalid."""

    def __init__(self, check_input: CheckInput, schema_cache: SchemaCache) -> None:
        self.input = check_input
        self._schema_cache = schema_cache
        self._candidates = schema_cache.empty_copy()  # Candidates must not push stored versions out of the cache.

    def context(self, text: str, *, versions: int | None = None) -> CheckContext:
        """Prepare a check of the text, against only the oldest `versions` if that is given."""
        check_input = replace(self._input_with(text), history=self.input.history[:versions])
        return CheckContext(check_input, self._schema_cache, self._candidates.of_new(self._input_with(text)))

    def rejections(self, text: str) -> list[Finding]:
        """List the findings that an edit may remove.

        The text is judged as a new version even if it is stored. Otherwise, undoing every change since some old version
        would count as a repair.
        """
        return list(filter(is_repairable, self._verdict_as_new(text).findings))

    def inherits_a_rejection(self, text: str) -> bool:
        findings = self._verdict_as_new(text).findings
        return any(finding.inherited and Action.of(finding.action) is Action.REJECT for finding in findings)

    def quick_verdict(self, text: str) -> Verdict:
        """Judge a text without searching for example records."""
        return self._verdict_if_stored(text) or self._verdict_as_new(text)

    def verdict(self, text: str) -> Verdict:
        """Judge a text exactly as its registration would be."""
        return self._verdict_if_stored(text) or judge(self._input_with(text), self._schema_cache)

    def _verdict_as_new(self, text: str) -> Verdict:
        return judge_parsed(self.context(text), is_stored=False, examples=0).verdict

    def _verdict_if_stored(self, text: str) -> Verdict | None:
        stored = stored_as(self._input_with(text))
        return verdict_on_known(self.input, stored.semver) if stored else None

    def _input_with(self, text: str) -> CheckInput:
        return replace(self.input, schema=replace(self.input.schema, text=text))
