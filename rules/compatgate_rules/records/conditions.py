"""The CEL conditions that the records of one schema must meet: the policy's, and those of the schema's `ruleSet`."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeAlias

from compatgate_rules import catalog
from compatgate_rules.deferred import deferred
from compatgate_rules.formats.decoding import RecordDecoder, RecordFault
from compatgate_rules.model.types import Field
from compatgate_rules.policy import Settings
from compatgate_rules.records.rule_sets import WriteRule, WriteRules, full_name
from compatgate_rules.text.wording import show

if TYPE_CHECKING:
    from compatgate_rules.records import cel_programs, rule_fields
else:  # These bring in CEL and protobuf, which records without conditions do not need.
    cel_programs = deferred("compatgate_rules.records.cel_programs", in_servers=False)
    rule_fields = deferred("compatgate_rules.records.rule_fields", in_servers=False)

CEL_IS_MISSING = "CEL is not installed; install it with `pip install 'compatgate[cel]'`"
_TRANSFORMED = "the schema's `ruleSet` encrypts or transforms a field that it reads"
_MAX_REMEMBERED_FIELDS = 10_000

_Check: TypeAlias = Callable[[object], Iterable[RecordFault]]


def has_cel() -> bool:
    return find_spec("cel_expr_python") is not None


def compile_problem(expression: str) -> str | None:
    """Say in a clause why an expression over `message` can never be evaluated, if that is so."""
    if not has_cel():
        return CEL_IS_MISSING
    try:
        cel_programs.CelProgram(expression)
    except cel_programs.UndecidedError as error:
        return str(error)
    return None


class Conditions:
    """Is false if there are none, and has then not imported CEL."""

    def __init__(self, settings: Settings, rules: WriteRules) -> None:
        """A condition that cannot be used raises nothing here, but gives each record `record-unchecked`."""
        self._rules = rules
        self._checks: list[_Check] = []
        self._faults_of_all: list[RecordFault] = []
        # The policy speaks of records as they are stored, and a rule of records as the rules before it left them.
        for name, expression in settings.records.conditions:
            rule = WriteRule(name, {"type": "CEL", "expr": f";{expression}"})
            self._add(f"The policy's condition {show(name)}", rule, rules.hiding_rules, is_of_schema=False)
        for index, rule in enumerate(rules.domain_rules):
            if not rule.is_transform and rule.stops_records:
                transforms = [*rules.domain_rules[index + 1 :], *rules.hiding_rules]
                self._add(f"The schema's rule {show(rule.name)}", rule, transforms, is_of_schema=True)

    def __bool__(self) -> bool:
        return bool(self._checks or self._faults_of_all)

    def faults(self, decoder: RecordDecoder, payload: bytes) -> Sequence[RecordFault]:
        """Check a record that decodes."""
        if not self._checks:
            return self._faults_of_all
        message = decoder.condition_input(payload)
        return [*self._faults_of_all, *(fault for check in self._checks for fault in check(message))]

    def _add(self, title: str, rule: WriteRule, transforms: list[WriteRule], *, is_of_schema: bool) -> None:
        """`transforms` may have changed a record since the condition saw it."""
        if rule.type not in ("CEL", "CEL_FIELD"):
            self._faults_of_all.append(_skipped(title, "", f"its type {show(rule.type)} is not CEL"))
        elif _names_any(" ".join(rule.guard_and_expression()), rule, self._rules.names_changed_by(transforms)):
            self._faults_of_all.append(_skipped(title, "", _TRANSFORMED))
        elif not has_cel():
            self._faults_of_all.append(_unchecked(title, "", CEL_IS_MISSING))
        else:
            try:
                condition = _CompiledCondition(title, rule, self._rules, transforms)
            except cel_programs.UndecidedError as error:
                # Such a rule is right for the clients that it was written for. The policy is written for this check.
                is_for_clients = is_of_schema and isinstance(error, cel_programs.UnavailableNameError)
                self._faults_of_all.append((_skipped if is_for_clients else _unchecked)(title, "", str(error)))
            else:
                self._checks.append(condition.faults_in_fields if rule.type == "CEL_FIELD" else condition.faults)


class _CompiledCondition:
    def __init__(self, title: str, rule: WriteRule, rules: WriteRules, transforms: list[WriteRule]) -> None:
        self._title, self._rule, self._rules, self._transforms = title, rule, rules, transforms
        guard, expression = rule.guard_and_expression()
        is_for_field = rule.type == "CEL_FIELD"
        self._guard = cel_programs.CelProgram(guard, is_for_field=is_for_field) if guard else None
        self._guard_reads_record = re.search(r"\b(value|message)\b", guard) is not None
        self._program = cel_programs.CelProgram(expression, is_for_field=is_for_field)
        self._fields: dict[tuple[Field, str, str], tuple[dict[str, object], bool] | None] = {}

    def faults(self, message: object, variables: dict[str, object] | None = None, path: str = "") -> list[RecordFault]:
        try:
            is_exempt = self._guard and not self._guard.holds(message, variables)
            if is_exempt or self._program.holds(message, variables):
                return []
        except cel_programs.UndecidedError as error:
            return [_unchecked(self._title, path, str(error))]
        return [RecordFault(catalog.RECORD_CONDITION_FAILED, path, f"{self._title} does not hold.")]

    def faults_in_fields(self, message: object) -> Iterable[RecordFault]:
        try:
            fields = list(rule_fields.field_values(message, self._rules.root))
        except ValueError:
            return [_unchecked(self._title, "", "the record is nested too deeply")]
        return dict.fromkeys(fault for field in fields for fault in self._faults_in(field))

    def _faults_in(self, field: rule_fields.FieldValue) -> Iterator[RecordFault]:
        key = (field.field, field.path, field.type_name)
        if key not in self._fields:
            if len(self._fields) >= _MAX_REMEMBERED_FIELDS:  # A recursive type has paths without end.
                self._fields.clear()
            self._fields[key] = self._facts_about(field)
        if facts := self._fields[key]:
            variables, is_transformed = facts
            if is_transformed:
                yield _skipped(self._title, field.path, _TRANSFORMED)
            else:
                yield from self.faults(field.message, {**variables, "value": field.value}, field.path)

    def _facts_about(self, field: rule_fields.FieldValue) -> tuple[dict[str, object], bool] | None:
        """Give the variables that are equal in all records, and whether the field is transformed afterwards.

        Return None if the condition never applies to the field.
        """
        place = (field.owner, field.field, field.path)
        tags = self._rules.tags_of(*place)
        if not self._rule.applies_to(tags):
            return None
        names = {"name": field.field.name, "fullName": full_name(*place), "typeName": field.type_name}
        variables: dict[str, object] = {**names, "tags": sorted(tags)}
        with suppress(cel_programs.UndecidedError):  # Each record then reports it.
            if self._guard and not self._guard_reads_record and not self._guard.holds(None, variables):
                return None
        return variables, self._rules.changes(self._transforms, *place)


def _names_any(expression: str, rule: WriteRule, field_names: Collection[str]) -> bool:
    """Tell whether an expression may read one of the fields through `message`."""
    reads_message = rule.type == "CEL" or re.search(r"\bmessage\b", expression) is not None
    return reads_message and any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", expression) for name in field_names)


def _unchecked(title: str, path: str, reason: str) -> RecordFault:
    return RecordFault(catalog.RECORD_UNCHECKED, path, f"{title} cannot be evaluated, because {reason}.")


def _skipped(title: str, path: str, reason: str) -> RecordFault:
    return RecordFault(catalog.RECORD_PARTLY_CHECKED, path, f"{title} was not checked, because {reason}.")
