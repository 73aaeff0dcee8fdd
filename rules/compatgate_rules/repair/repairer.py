"""Repairs a rejected schema: it chooses the edits, declares the version, and judges the result again."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial

from compatgate_rules.check_input import CheckInput, SchemaCache
from compatgate_rules.checking.advice import ABOUT_RESERVATIONS, ABOUT_THE_VERSION, SuspectedRename, suspected_renames
from compatgate_rules.checking.already_stored import stored_as
from compatgate_rules.checking.changes import find_changes
from compatgate_rules.checking.history import number_history
from compatgate_rules.errors import CompatgateError, SchemaError
from compatgate_rules.formats import FORMATS
from compatgate_rules.formats.editing.kinds import Effort
from compatgate_rules.formats.editing.plan import Edit, EditPlan, SchemaEditor
from compatgate_rules.levels import Action
from compatgate_rules.model.paths import fields_at
from compatgate_rules.repair.search import Candidate, EditSearch
from compatgate_rules.repair.terms import Terms
from compatgate_rules.repair.trials import Trials
from compatgate_rules.schema import Schema
from compatgate_rules.text.wording import listing, show
from compatgate_rules.verdict import Finding, Repair, RepairStep, Verdict, action_of


class NoRepairError(CompatgateError):
    """No repair is admitted. The message says why, in whole sentences."""


def with_repair(
    verdict: Verdict, check_input: CheckInput, schema_cache: SchemaCache, renames: Mapping[str, str]
) -> Verdict:
    """Add a repair to the verdict on a schema, or the reason why there is none.

    An admitted schema gets a repair only for a rename, or for a warning about a number that it should reserve.
    `renames` maps the old path of each renamed field to its new name. An empty name says that it was only removed.
    """
    is_needed = not verdict.admitted or _renames_a_field(check_input, schema_cache, renames)
    if not is_needed and not any(finding.rule in ABOUT_RESERVATIONS for finding in verdict.findings):
        return verdict
    try:
        repair = _repair(Trials(number_history(check_input, schema_cache), schema_cache), renames)
    except NoRepairError as error:
        repair = Repair(reason=str(error))
    except CompatgateError as error:
        repair = Repair(reason=f"The repaired schema cannot be written: {error}.")
    except RecursionError:
        repair = Repair(reason="The schema is nested too deeply to be edited.")
    return replace(verdict, repair=repair) if is_needed or (repair and repair.schema) else verdict


def _renames_a_field(check_input: CheckInput, schema_cache: SchemaCache, renames: Mapping[str, str]) -> bool:
    """Tell whether a rename is meant for this schema. One command may give the same renames for many."""
    if not renames or not check_input.history or stored_as(check_input):
        return False
    latest = schema_cache.root_of(check_input.history[-1].schema, check_input.settings.meanings)
    return latest is not None and any(new and fields_at(latest, old) for old, new in renames.items())


def _repair(trials: Trials, renames: Mapping[str, str]) -> Repair | None:
    schema, history = trials.input.schema, trials.input.history
    schema_format = FORMATS.get(schema.type)
    if schema_format is None or schema_format.editor is None:
        raise NoRepairError(f"Compatgate cannot edit {schema.type} schemas.")
    if history and history[-1].schema.type != schema.type:
        raise NoRepairError("The schema type changed, which needs a new subject.")
    if (parsed := trials.context(schema.text).new) and parsed.generated_by_connect:
        raise NoRepairError("Kafka Connect generates this schema, so an edit to it would not reach the producer.")
    return _Repairer(trials, schema_format.editor, renames).repair()


class _Repairer:
    def __init__(self, trials: Trials, editor: SchemaEditor, renames: Mapping[str, str]) -> None:
        self._trials = trials
        self._editor = editor
        self._renames = renames
        self._history = trials.input.history
        self._text = trials.input.schema.text
        self._steps: list[RepairStep] = []

    @property
    def _schema(self) -> Schema:
        """The schema with the edits that have been made so far."""
        return replace(self._trials.input.schema, text=self._text)

    def repair(self) -> Repair | None:
        self._edit_beside(len(self._history))
        self._edit_for_older_versions()
        self._declare_version()
        verdict = self._trials.verdict(self._text)
        if not verdict.admitted:
            return Repair(steps=tuple(self._steps), reason=_why_not_admitted(verdict, self._steps))
        if not self._steps:
            return None
        return Repair(schema=self._text, version=verdict.version, steps=tuple(self._steps))

    def _edit_for_older_versions(self) -> None:
        """At a transitive level, an older version may have conflicts that the latest does not have."""
        for versions in reversed(range(1, len(self._history))):
            findings, number = self._trials.rejections(self._text), self._history[versions - 1].number
            # Editing beside an older version could undo a stored break, which is not this change's to undo.
            if not findings or self._trials.inherits_a_rejection(self._text):
                return
            paths = {finding.path for finding in findings if finding.against == number}
            if paths and not self._keep_from_latest(paths, number):
                self._edit_beside(versions)

    def _keep_from_latest(self, paths: Set[str], oldest: int) -> bool:
        """Try to keep something of the latest version at these paths, such as a default that only `oldest` needs."""
        terms = self._terms(len(self._history))

        def try_keeping(edits: Set[Edit]) -> Candidate:
            candidate = self._try(self._history[-1].schema, terms, oldest, edits)
            offered = [edit for edit in candidate.offered if edit.kind.effort is Effort.KEEP and edit.path in paths]
            return candidate._replace(offered=offered)

        return self._search(try_keeping, terms)

    def _edit_beside(self, versions: int) -> None:
        """Remove the rejections against the last of the oldest `versions`, and against those that came after it."""
        old = self._history[versions - 1] if versions else None
        if old and self._trials.context(self._text).readable(old) is None:
            raise NoRepairError(f"Version {old.number} cannot be read, so nothing can be shown to be compatible.")
        terms = self._terms(versions)
        stored, oldest = (old.schema, old.number) if old else (self._schema, 0)
        try_edits = partial(self._try, stored, terms, oldest)
        if versions == len(self._history):
            self._check_renames(terms, try_edits(set()).text)
        if not self._search(try_edits, terms):
            reason = f"No edit to this schema resolves {_named(self._trials.rejections(self._text))}."
            if self._trials.input.schema.references:
                reason += " A type that a referenced schema defines must be repaired there."
            raise NoRepairError(reason)

    def _terms(self, versions: int) -> Terms:
        context = self._trials.context
        return Terms(context(self._text), context(self._text, versions=versions), self._renames)

    def _search(self, try_edits: Callable[[Set[Edit]], Candidate], terms: Terms) -> bool:
        """Take over the edits that remove the rejections, and tell whether there are such edits."""
        found = EditSearch(try_edits).run()
        if found:
            self._text = found.text
            self._steps += [_step(edit, terms) for edit in found.made]
        return found is not None

    def _try(self, stored: Schema, terms: Terms, oldest: int, edits: Set[Edit]) -> Candidate:
        plan = EditPlan(terms, edits)
        edited = self._editor.edit(self._schema, stored, plan)
        return Candidate(edited, [*plan.offered], [*plan.made], self._rejected_paths(edited, oldest))

    def _rejected_paths(self, text: str, oldest: int) -> list[str]:
        try:
            findings = self._trials.rejections(text)
        except SchemaError as error:  # An edit may need another one, as a restored default needs its type.
            return [error.path]
        return [finding.path for finding in findings if finding.against is None or finding.against >= oldest]

    def _check_renames(self, terms: Terms, text_with_renames: str) -> None:
        """Refuse to go on while a rename is possible but unconfirmed, because only the author knows."""
        if faults := list(terms.renames.faults()):
            raise NoRepairError(" ".join(faults))
        try:
            context = self._trials.context(text_with_renames)
        except SchemaError:  # A default still lacks a field that was kept, which the search will put right.
            context = self._trials.context(self._text)
        suspects = suspected_renames(find_changes(context).changes)
        if unconfirmed := [suspect for suspect in suspects if not terms.renames.settle(suspect)]:
            raise NoRepairError(" ".join(map(_question_about, unconfirmed)))

    def _declare_version(self) -> None:
        verdict, key = self._trials.quick_verdict(self._text), self._trials.input.settings.version_property
        if verdict.version and any(finding.rule in ABOUT_THE_VERSION for finding in verdict.findings):
            terms = self._terms(len(self._history))
            plan = EditPlan(terms, set())
            declared = self._editor.declare(self._text, verdict.version, plan)
            if declared != self._text:
                self._text = declared
                self._steps += [_step(edit, terms) for edit in plan.made]
                message = f"Declared {show(key)}: {show(verdict.version)}, because this is a {verdict.bump} change."
                self._steps.append(RepairStep(path="", message=message))


def _question_about(rename: SuspectedRename) -> str:
    return (
        f"If {show(rename.old_path)} was renamed to {show(rename.new_name)}, add `{rename.confirmation}`; "
        f"if not, add `{rename.denial}`."
    )


def _step(edit: Edit, terms: Terms) -> RepairStep:
    end = terms.end_of_deprecation(edit)
    values = {
        "name": show(edit.name),
        "successor": show(edit.successor),
        "detail": edit.detail,
        "until": f" until {end}" if end else "",
    }
    message, instruction = edit.kind.message.format(**values), edit.kind.instruction.format(**values)
    return RepairStep(path=edit.path, message=message, instruction=instruction)


def _why_not_admitted(verdict: Verdict, steps: Sequence[RepairStep]) -> str:
    action = action_of(verdict)
    findings = _named([finding for finding in verdict.findings if Action.of(finding.action) is action])
    after_edits = "Even with the edits that are listed, the" if steps else "The"
    if action is Action.APPROVE:
        return (
            f"{after_edits} change needs an approval for {findings}, and a repair never avoids one. "
            "Ask for it with `compatgate check --request-approval`."
        )
    return f"{after_edits} change is rejected for {findings}, which only people can resolve."


def _named(findings: Sequence[Finding]) -> str:
    names = (f"{finding.rule} at {finding.path}" if finding.path else finding.rule for finding in findings)
    return listing(dict.fromkeys(names), ", ")
