"""Every question that a verdict puts to jsonschema-rs. Its API for canonical forms is experimental, so it stays here.

An answer is None where the library cannot tell, or might take too long. Nothing is ever fetched.

Some validators honour OpenAPI's `nullable`, and most ignore it. A question about a schema with that keyword is put
once for each kind, and a "yes" must hold for both.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import product
from typing import NamedTuple

import jsonschema_rs as rs

from compatgate_rules.compare import named_formats, regex
from compatgate_rules.formats.json_schema import strings
from compatgate_rules.formats.json_schema.constraint import Constraint, sealed
from compatgate_rules.formats.json_schema.cost import ConstraintCost, cost_of, unfolded_size
from compatgate_rules.formats.json_schema.rendering import render
from compatgate_rules.formats.json_schema.width_readings import WidthReading
from compatgate_rules.text.jsontext import Json

STRING_FORMATS = frozenset(rs.known_formats(rs.Draft202012))
MOST_CONSTRAINTS_IN_PROOF = 4
"""How many of a writer's extra constraints are kept where a proof about all of them would be too hard."""

_LIBRARY_ERRORS = (ValueError, rs.ReferencingError, rs.canonical.CanonicalizationError)

# The limits on one schema. See `ConstraintCost` for what is counted.
_DEEPEST_SCHEMA = 1000
_MOST_CHECKS = 100_000
_MOST_CASES = 200

# The limits on the part in which the two schemas of a proof differ.
_LARGEST_DIFFERENCE = 2000
_DEEPEST_DIFFERENCE = 64

# The budget for all the proofs of one comparison, in steps that take roughly equal time.
_PROOF_BUDGET = 400_000
_STEPS_PER_SUBSCHEMA = 6
_STEPS_PER_PAIR_OF_CASES = 24
_SEARCH_STEPS_PER_STEP = 4

_READ_DIFFERENTLY = re.compile(r"\\[<>]|[*+?}]\+")
"""Finds the syntax that the library compiles, but to which it gives neither JavaScript's meaning nor Java's."""


class ValidationFailure(NamedTuple):
    """Why a schema refuses a value."""

    path: tuple[str | int, ...]
    """The keys and indexes that lead to the refused part of the value."""
    message: str


class _CanonicalPair(NamedTuple):
    reader: rs.CanonicalSchema
    writer: rs.CanonicalSchema


class Prover:
    """Validates values and proves that one schema includes another. It remembers its work for one verdict."""

    def __init__(self, *, verbatim: bool = False) -> None:
        """With `verbatim`, the library gets patterns and formats as they are written, as in release 0.1.0."""
        self._verbatim = verbatim
        self._validators: dict[tuple[bytes, bool], rs.Validator | None] = {}
        self._canonical_forms: dict[tuple[bytes, bool, WidthReading], rs.CanonicalSchema | None] = {}
        self._costs: dict[bytes, ConstraintCost] = {}
        self._answers: dict[bytes, bool | None] = {}
        self._steps_left = _PROOF_BUDGET

    def reset_budget(self) -> None:
        """Start a comparison with a full budget, so that finding the changes cannot use up the check's share."""
        self._steps_left = _PROOF_BUDGET

    def accepts(self, constraint: Constraint, value: Json) -> bool | None:
        """Tell whether the value is valid. The answer is None also if it depends on `nullable`."""
        answers = {self.accepts_if(constraint, value, honours_nullable=kind) for kind in self._kinds(constraint)}
        return answers.pop() if len(answers) == 1 else None

    def accepts_if(self, constraint: Constraint, value: Json, *, honours_nullable: bool) -> bool | None:
        validator = self._validator(constraint, honours_nullable)
        try:
            return None if validator is None else validator.is_valid(value)
        except _LIBRARY_ERRORS:
            return None

    def may_be_written(self, constraint: Constraint, value: Json) -> bool:
        """Tell whether some validator accepts the value."""
        return any(self.accepts_if(constraint, value, honours_nullable=kind) for kind in self._kinds(constraint))

    def read_failures(self, reader: Constraint, writer: Constraint, value: Json) -> list[ValidationFailure]:
        """List why `reader` refuses the value, for a validator under which `writer` accepts it."""
        return [
            failure
            for kind in self._kinds(reader, writer)
            if self.accepts_if(writer, value, honours_nullable=kind)
            for failure in self._validation_failures(reader, value, kind)
        ]

    def _validation_failures(
        self, constraint: Constraint, value: Json, honours_nullable: bool
    ) -> list[ValidationFailure]:
        """List why the constraint refuses the value, in an order that is the same in every run."""
        validator = self._validator(constraint, honours_nullable)
        if validator is None:
            return []
        try:
            errors = validator.iter_errors(value)
            return sorted((ValidationFailure(tuple(error.instance_path), error.message) for error in errors), key=repr)
        except _LIBRARY_ERRORS:
            return []

    def covers(self, reader: Constraint, writer: Constraint) -> bool | None:
        """Tell whether `reader` accepts every value that `writer` does."""
        key = sealed(reader).structure_hash + sealed(writer).structure_hash
        if key not in self._answers:
            if self._steps_left < 0:
                return None  # This is not remembered, since the next comparison has a new budget.
            self._answers[key] = self._prove_coverage(reader, writer)
        return self._answers[key]

    def difference(self, writer: Constraint, reader: Constraint) -> Json | None:
        """Write a schema of draft 2020-12 for the values that `writer` accepts and `reader` refuses."""
        if self._pay_for_proof(reader, writer) and (
            pair := self._canonical_pair(reader, writer, WidthReading.BESIDE_TYPE, honours_nullable=True)
        ):
            with suppress(*_LIBRARY_ERRORS):
                return pair.writer.subtract(pair.reader).to_json_schema()
        return None

    def has_loop(self, constraint: Constraint) -> bool:
        return self._cost(constraint).has_loop

    def _kinds(self, *constraints: Constraint) -> tuple[bool, ...]:
        """List the values of `honours_nullable` that can give different answers."""
        return (True, False) if any(self._cost(constraint).uses_nullable for constraint in constraints) else (True,)

    def _prove_coverage(self, reader: Constraint, writer: Constraint) -> bool | None:
        if strings.is_string_question(reader, writer):
            result = strings.find_refused_string(reader, writer)
            self._steps_left -= result.steps // _SEARCH_STEPS_PER_STEP
            if result.is_impossible:
                return True
        if not self._pay_for_proof(reader, writer):
            return None
        uses_widths = self._cost(reader).uses_widths or self._cost(writer).uses_widths
        readings = WidthReading if uses_widths else (WidthReading.BESIDE_TYPE,)
        for reading, kind in product(readings, self._kinds(reader, writer)):
            if not (answer := self._ask_library(reader, writer, reading, honours_nullable=kind)):
                return answer
        return True

    def _ask_library(
        self, reader: Constraint, writer: Constraint, reading: WidthReading, *, honours_nullable: bool
    ) -> bool | None:
        if pair := self._canonical_pair(reader, writer, reading, honours_nullable=honours_nullable):
            with suppress(*_LIBRARY_ERRORS):
                answer = pair.reader.covers(pair.writer)
                if isinstance(answer, rs.canonical.Containment):
                    return answer == rs.canonical.Containment.YES
        return None

    def _canonical_pair(
        self, reader: Constraint, writer: Constraint, reading: WidthReading, *, honours_nullable: bool
    ) -> _CanonicalPair | None:
        """Prepare two schemas for a proof that has been paid for."""
        reader_form, writer_form = (self._canonical_form(side, honours_nullable, reading) for side in (reader, writer))
        return None if reader_form is None or writer_form is None else _CanonicalPair(reader_form, writer_form)

    def _pay_for_proof(self, reader: Constraint, writer: Constraint) -> bool:
        """Take the estimated steps of a proof from the budget. Return False if it must not be attempted."""
        if self._steps_left < 0:
            return False
        unmeasured = [side for side in (reader, writer) if sealed(side).structure_hash not in self._costs]
        self._steps_left -= _STEPS_PER_SUBSCHEMA * sum(len(self._cost(side).subschema_hashes) for side in unmeasured)
        reader_cost, writer_cost = self._cost(reader), self._cost(writer)
        if _is_too_hard_to_prove(reader_cost) or _is_too_hard_to_prove(writer_cost):
            return False
        # The subschemas that both sides have cost next to nothing, so only the rest is measured.
        size = min(
            unfolded_size(reader, writer_cost.subschema_hashes), unfolded_size(writer, reader_cost.subschema_hashes)
        )
        depth = min(size, reader_cost.depth, writer_cost.depth)
        if size > _LARGEST_DIFFERENCE or depth > _DEEPEST_DIFFERENCE:
            return False
        steps_for_cases = reader_cost.cases * writer_cost.cases * _STEPS_PER_PAIR_OF_CASES + writer_cost.cases**2
        self._steps_left -= size * depth // 4 + steps_for_cases
        return True

    def _cost(self, constraint: Constraint) -> ConstraintCost:
        key = sealed(constraint).structure_hash
        if key not in self._costs:
            self._costs[key] = cost_of(constraint)
        return self._costs[key]

    def _validator(self, constraint: Constraint, honours_nullable: bool) -> rs.Validator | None:
        key = (sealed(constraint).structure_hash, honours_nullable or not self._cost(constraint).uses_nullable)
        if key not in self._validators:
            affordable = is_affordable(self._cost(constraint))
            document = self._document(constraint, honours_nullable, _respell) if affordable else None
            formats = None if self._verbatim else OTHER_FORMATS
            self._validators[key] = None if document is None else _compile(document, formats)
        return self._validators[key]

    def _canonical_form(
        self, constraint: Constraint, honours_nullable: bool, reading: WidthReading
    ) -> rs.CanonicalSchema | None:
        key = (sealed(constraint).structure_hash, honours_nullable, reading)
        if key not in self._canonical_forms:
            document = self._document(constraint, honours_nullable, partial(_respell_for_proof, reading))
            self._canonical_forms[key] = None if document is None else _canonicalize(document)
        return self._canonical_forms[key]

    def _document(
        self, constraint: Constraint, honours_nullable: bool, respell: Callable[[bool, dict[str, Json]], Json]
    ) -> Json | None:
        try:
            return render(constraint, dict if self._verbatim else partial(respell, honours_nullable))
        except _UnusablePattern:
            return None


class _UnusablePattern(Exception):
    """The library cannot run a pattern."""


def _respell(honours_nullable: bool, schema: dict[str, Json]) -> Json:
    """Restate the keywords of one subschema in the terms that the library knows."""
    if schema.pop("nullable", False) and not honours_nullable:
        return False
    if "format" in schema and (name := named_formats.usual_name(schema.pop("format"))):
        schema["format"] = name
    if "pattern" in schema:
        schema["pattern"] = _usable_spelling(schema["pattern"])
    if by_pattern := schema.get("patternProperties"):
        schema["patternProperties"] = {_usable_spelling(pattern): member for pattern, member in by_pattern.items()}
        if len(schema["patternProperties"]) < len(by_pattern):
            raise _UnusablePattern
    return schema


def _respell_for_proof(reading: WidthReading, honours_nullable: bool, schema: dict[str, Json]) -> Json:
    """Also restate a number's width as bounds, because the library ignores the formats of numbers."""
    if bounds := reading.keywords_for(schema):
        schema["allOf"] = [*schema.get("allOf", ()), bounds]
    return _respell(honours_nullable, schema)


def _usable_spelling(pattern: str) -> str:
    if (spelling := library_spelling(pattern)) is None:
        raise _UnusablePattern
    return spelling


@lru_cache(maxsize=2048)
def library_spelling(pattern: str) -> str | None:
    """Return the pattern itself if possible, since the library's messages quote it."""
    if compiles_verbatim(pattern) and not _READ_DIFFERENTLY.search(pattern):
        return pattern
    spellings = (regex.in_rust_syntax(pattern), pattern)
    return next((spelling for spelling in spellings if spelling is not None and compiles_verbatim(spelling)), None)


def compiles_verbatim(pattern: str) -> bool:
    """Tell whether the library compiles the pattern as it is written."""
    return _pattern_validator(pattern) is not None


def can_match(pattern: str) -> bool:
    """Tell whether `matches` can run the pattern."""
    return library_spelling(pattern) is not None


def matches(pattern: str, text: str) -> bool:
    """Search for the pattern in the text as JSON Schema does, in the dialect of ECMA 262."""
    spelling = library_spelling(pattern)
    validator = None if spelling is None else _pattern_validator(spelling)
    return validator is not None and validator.is_valid(text)


OTHER_FORMATS: dict[str, Callable[[str], bool]] = {
    name: partial(matches, known.required_pattern)
    for name, known in named_formats.STRING_FORMATS.items()
    if known.required_pattern and name not in STRING_FORMATS
}
"""The checks for the formats that we know and the library does not."""


def meta_schema_failures(document: Json, draft_uri: str) -> list[ValidationFailure]:
    """List why the document is not a schema of that draft."""
    try:
        errors = _meta_validator(draft_uri).iter_errors(document)
        return [failure for error in errors for failure in _innermost_failures(error)]
    except _LIBRARY_ERRORS as error:
        return [ValidationFailure((), str(error))]


def _innermost_failures(error: rs.ValidationError) -> list[ValidationFailure]:
    """Look inside the failure of a keyword such as `items`, which may hold a schema or a list, for the real causes."""
    branches = error.kind.context if isinstance(error.kind, rs.ValidationErrorKind.AnyOf) else []
    causes = [cause for branch in branches for cause in branch if len(cause.instance_path) > len(error.instance_path)]
    failures = [failure for cause in causes for failure in _innermost_failures(cause)]
    return failures or [ValidationFailure(tuple(error.instance_path), error.message)]


@cache
def _meta_validator(draft_uri: str) -> rs.Validator:
    return rs.validator_for({"$schema": draft_uri, "$ref": draft_uri}, offline=True)


def is_affordable(cost: ConstraintCost) -> bool:
    """Tell whether the library may be asked to validate values against such a schema."""
    return cost.depth <= _DEEPEST_SCHEMA and cost.checks <= _MOST_CHECKS


def _is_too_hard_to_prove(cost: ConstraintCost) -> bool:
    return cost.has_loop or cost.depth > _DEEPEST_SCHEMA or cost.cases > _MOST_CASES


def _compile(document: Json, formats: dict[str, Callable[[str], bool]] | None = None) -> rs.Validator | None:
    try:
        return rs.Draft202012Validator(document, formats=formats, validate_formats=True, offline=True)
    except _LIBRARY_ERRORS:
        return None


def _canonicalize(document: Json) -> rs.CanonicalSchema | None:
    try:
        return rs.canonicalize(document, draft=rs.Draft202012, validate_formats=True, offline=True)
    except _LIBRARY_ERRORS:
        return None


@lru_cache(maxsize=512)
def _pattern_validator(pattern: str) -> rs.Validator | None:
    return _compile({"pattern": pattern})
