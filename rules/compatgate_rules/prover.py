"""Every question that we put to jsonschema-rs. Its canonical-form API is experimental, so it stays in here.

Each answer is None where the library cannot tell. Nothing is ever fetched.
"""

from functools import lru_cache
from typing import NamedTuple

import jsonschema_rs as rs

from compatgate_rules.constraint import Constraint, render, sealed
from compatgate_rules.jsontext import Json

_FAILURES = (ValueError, rs.ReferencingError, rs.canonical.CanonicalizationError)
STRING_FORMATS = frozenset(rs.known_formats(rs.Draft202012))


class Refusal(NamedTuple):
    path: tuple[str | int, ...]
    message: str


class Prover:
    """Remembers compiled schemas for the length of one judgement."""

    def __init__(self) -> None:
        self._validators: dict[bytes, rs.Validator | None] = {}
        self._canonical: dict[bytes, rs.CanonicalSchema | None] = {}

    def accepts(self, constraint: Constraint, value: Json) -> bool | None:
        validator = self._validator(constraint)
        return None if validator is None else validator.is_valid(value)

    def refusals(self, constraint: Constraint, value: Json) -> list[Refusal]:
        validator = self._validator(constraint)
        errors = () if validator is None else validator.iter_errors(value)
        return sorted((Refusal(tuple(error.instance_path), error.message) for error in errors), key=repr)

    def covers(self, reader: Constraint, writer: Constraint) -> bool | None:
        """Whether `reader` accepts every value that `writer` does."""
        outer, inner = self._canonicalize(reader), self._canonicalize(writer)
        if outer is None or inner is None:
            return None
        try:
            answer = outer.covers(inner)
        except _FAILURES:
            return None
        return answer == rs.canonical.Containment.YES if isinstance(answer, rs.canonical.Containment) else None

    def difference(self, writer: Constraint, reader: Constraint) -> Json | None:
        """A 2020-12 schema of the values that only `writer` accepts."""
        outer, inner = self._canonicalize(writer), self._canonicalize(reader)
        if outer is None or inner is None:
            return None
        try:
            return outer.subtract(inner).to_json_schema()
        except _FAILURES:
            return None

    def _validator(self, constraint: Constraint) -> rs.Validator | None:
        key = sealed(constraint).shape
        if key not in self._validators:
            self._validators[key] = None if (document := render(constraint)) is None else _compile(document)
        return self._validators[key]

    def _canonicalize(self, constraint: Constraint) -> rs.CanonicalSchema | None:
        key = sealed(constraint).shape
        if key not in self._canonical:
            self._canonical[key] = None
            if (document := render(constraint)) is not None:
                try:
                    self._canonical[key] = rs.canonicalize(
                        document, draft=rs.Draft202012, validate_formats=True, offline=True
                    )
                except _FAILURES:
                    return None
        return self._canonical[key]


def is_pattern(pattern: str) -> bool:
    return _pattern(pattern) is not None


def matches(pattern: str, text: str) -> bool:
    """Search as JSON Schema does, in ECMA 262's dialect."""
    validator = _pattern(pattern)
    return validator is not None and validator.is_valid(text)


def meta_refusal(document: Json, draft_uri: str) -> Refusal | None:
    """Why `document` is not a schema of that draft, if it is not."""
    try:
        rs.meta.validate({**document, "$schema": draft_uri})
    except rs.ValidationError as error:
        return Refusal(tuple(error.instance_path), error.message)
    except _FAILURES as error:
        return Refusal((), str(error))
    return None


def _compile(document: Json) -> rs.Validator | None:
    try:
        return rs.Draft202012Validator(document, validate_formats=True, offline=True)
    except _FAILURES:
        return None


@lru_cache(maxsize=512)
def _pattern(pattern: str) -> rs.Validator | None:
    return _compile({"pattern": pattern})
