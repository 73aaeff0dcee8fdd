"""Has jsonschema-rs judge the text of a record. It reads every digit of a number, and builds no Python values."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

import jsonschema_rs as rs

from compatgate_rules.catalog.records import RECORD_UNCHECKED, RECORD_UNDECODABLE
from compatgate_rules.errors import SchemaError
from compatgate_rules.formats.decoding import RecordFault
from compatgate_rules.formats.json_schema import prover
from compatgate_rules.formats.json_schema.constraint import Constraint
from compatgate_rules.formats.json_schema.cost import cost_of
from compatgate_rules.formats.json_schema.decoding import string_checks
from compatgate_rules.formats.json_schema.decoding.explanation import Explainer
from compatgate_rules.formats.json_schema.decoding.restating import RestatedSchema
from compatgate_rules.formats.json_schema.decoding.string_checks import UndecidedRecord
from compatgate_rules.formats.json_schema.rendering import render
from compatgate_rules.text.jsontext import Json

DEEPEST_RECORD = 127
"""The library's own limit."""

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_MOST_DIGITS = 1000
# The library's arithmetic is exact, so its time grows with the square of a number's digits or of its exponent.
_LONG_EXPONENT = re.compile(rb"[eE][+-]?0*+[0-9]{4,}+(?![^\s,\]}])")
_LONG_NUMBER = re.compile(rb"(?<![0-9])[0-9]{%d}" % (_MOST_DIGITS + 1))
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_EVERY_NAME = {"propertyNames": {"format": "name"}, "additionalProperties": {"$ref": "#"}, "items": {"$ref": "#"}}
_ANY_JSON = rs.JsonTextValidator(True, offline=True)


class JsonRecordValidator:
    """Judges records as a validator would that honours OpenAPI's `nullable`, or as one would that ignores it."""

    def __init__(self, source: Constraint, *, honours_nullable: bool) -> None:
        self._schema = RestatedSchema(source, honours_nullable=honours_nullable)
        cost = cost_of(self._schema.root)
        if cost.has_loop:
            raise SchemaError("a loop of $refs never enters a property or an item, so it has no defined meaning")
        if not prover.is_affordable(cost):
            raise SchemaError("it is too deep, or applies too many subschemas to one value, to check records against")
        self._options: dict[str, Json] = {
            "formats": self._schema.formats,
            "validate_formats": True,
            "pattern_options": string_checks.BACKTRACKING if self._schema.name_checks else string_checks.LINEAR,
            "offline": True,
        }
        try:
            self._validator = rs.JsonTextValidator(_document(self._schema.root), draft=rs.Draft202012, **self._options)
        except ValueError as error:
            raise SchemaError(f"jsonschema-rs cannot compile it: {str(error).splitlines()[0]}") from None
        self._name_guard = rs.JsonTextValidator(
            _EVERY_NAME, formats={"name": self._run_name_checks}, validate_formats=True, offline=True
        )

    def accepts(self, payload: bytes) -> bool:
        """Tell whether the record is surely valid."""
        try:
            return self._is_valid(payload)
        except (ValueError, UndecidedRecord):
            return False

    def faults(self, payload: bytes) -> Sequence[RecordFault]:
        if fault := _syntax_fault(payload):
            return [fault]
        try:
            if self._is_valid(payload):
                return ()
        except UndecidedRecord as undecided:
            return [RecordFault(RECORD_UNCHECKED, "", str(undecided))]
        return self._explainer.faults(json.loads(payload.decode(), parse_float=Decimal))

    def _is_valid(self, payload: bytes) -> bool:
        """Raise `ValueError` if the text is not JSON, and `UndecidedRecord` if it exceeds a limit."""
        text = payload.decode()  # Given bytes, the library would also read UTF-16, and pass over a byte order mark.
        if _has_long_number(payload) and _has_long_number(_STRING.sub(b'""', payload)):
            raise UndecidedRecord(f"A number has more than {_MOST_DIGITS:,} digits, or an exponent beyond 999.")
        if self._schema.name_checks:
            self._name_guard.is_valid(text)
        return self._validator.is_valid(text)

    def _run_name_checks(self, name: str) -> bool:
        """Raise `UndecidedRecord` for a name that exceeds a pattern's limits. The library would call it no match."""
        for check in self._schema.name_checks.values():
            check(name)
        return True

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._schema.root, lambda node: rs.Draft202012Validator(_document(node), **self._options))


def _document(node: Constraint) -> Json:
    return render(node)  # It is never None, because a restated schema has no unreadable part.


def _has_long_number(text: bytes) -> bool:
    return bool(_LONG_EXPONENT.search(text) or (len(text) > _MOST_DIGITS and _LONG_NUMBER.search(text)))


def _syntax_fault(payload: bytes) -> RecordFault | None:
    if payload.startswith(_BYTE_ORDER_MARK):
        return RecordFault(RECORD_UNDECODABLE, "", "The record begins with a byte order mark, which JSON forbids.")
    try:
        _ANY_JSON.is_valid(payload.decode())
    except ValueError as error:
        # The library has one type of error for all of these, and its version is pinned.
        reason = str(error).removeprefix("Invalid JSON: ")
        if reason.startswith("recursion limit"):
            return RecordFault(RECORD_UNCHECKED, "", f"The record is nested more than {DEEPEST_RECORD} levels deep.")
        if reason.startswith("trailing characters"):
            return RecordFault(RECORD_UNDECODABLE, "", "Bytes are left over after the record's JSON value.")
        if reason.startswith("EOF"):
            return RecordFault(RECORD_UNDECODABLE, "", "The record ends before its JSON value does.")
        return RecordFault(RECORD_UNDECODABLE, "", "The record is not JSON in UTF-8.")
    return None
