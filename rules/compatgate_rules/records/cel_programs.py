"""Compiles and evaluates CEL. This is the only module that imports the library, which is in the extra `cel`."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_math, ext_strings

from compatgate_rules.formats.cel_inputs import descriptor_pool_of, for_cel
from compatgate_rules.records.cel_functions import TEXT_PREDICATES
from compatgate_rules.text.wording import clip, printable

MAX_EXPRESSION_LENGTH = 10_000

_FIELD_VARIABLES = {
    "value": cel.Type.DYN,
    "name": cel.Type.STRING,
    "fullName": cel.Type.STRING,
    "typeName": cel.Type.STRING,
    "tags": cel.Type.List(cel.Type.STRING),
}
_USE_OF_MESSAGE = re.compile(r"\bmessage\b(?:\s*\.\s*(\w++)(?!\s*\())?")
_CONFLUENT_ONLY = re.compile(r"undeclared reference to '(now|decimals?|variants?|timestamp)[.']")
"""CEL has a `timestamp` too, but only Confluent's takes a precision."""
_REASONS = {
    "Iteration budget exceeded": "its loops take more than 10,000 steps",
    "No matching overloads": "a value is null, or has a type that an operator or a function does not take",
    "NOT_FOUND": "it reads a field or a key that the record lacks",
    "no_such_field": "it reads a field or a key that the record lacks",
}
"""Our words for the library's errors, whose own text may quote a value."""


class UndecidedError(Exception):
    """An expression is neither true nor false. The text says why in a clause, and quotes no value."""


class UnavailableNameError(UndecidedError):
    """An expression uses something that Confluent's clients have, and that is not available here."""


class CelProgram:
    """One expression that must give true or false."""

    def __init__(self, text: str, *, is_for_field: bool = False) -> None:
        """Raise `UndecidedError` if it does not compile."""
        if len(text) > MAX_EXPRESSION_LENGTH:
            raise UndecidedError(f"it is longer than {MAX_EXPRESSION_LENGTH:,} characters")
        self._text, self._is_for_field = text, is_for_field
        try:
            expression = _environment(None, is_for_field).compile(text)
        except (RuntimeError, TypeError) as error:
            if name := _CONFLUENT_ONLY.search(str(error).partition("\n")[0]):
                raise UnavailableNameError(f"Confluent's `{name[1]}` is not available here") from None
            reason = re.sub(r"^[A-Z_]+: (ERROR: <input>:)?| \(in container ''\)", "", str(error).partition("\n")[0])
            raise UndecidedError(f"it does not compile: {printable(clip(reason, 160))}") from None
        if expression.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
            raise UndecidedError("it does not give true or false")
        self._by_pool: dict[object, cel.Expression] = {None: expression}
        uses = _USE_OF_MESSAGE.findall(text)
        self._reads_message = bool(uses)
        self._fields = set(uses) if all(uses) and "//" not in text else None
        """The only fields of `message` that it can read, if that is plain to see. Converting the others takes time."""

    def holds(self, message: object, field_variables: Mapping[str, object] | None = None) -> bool:
        """Raise `UndecidedError` if it cannot be evaluated."""
        try:
            variables = {name: for_cel(value) for name, value in field_variables.items()} if field_variables else {}
            if self._reads_message:
                variables["message"] = for_cel(message, self._fields)
            result = self._expression(descriptor_pool_of(message)).eval(data=variables)
            outcome, is_error = result.value(), result.type() == cel.Type.ERROR
        except (RuntimeError, ValueError, OverflowError) as error:
            outcome, is_error = str(error), True
        if isinstance(outcome, bool):
            return outcome
        if not is_error:
            raise UndecidedError("it does not give true or false")
        known = (reason for words, reason in _REASONS.items() if words in outcome)
        raise UndecidedError(next(known, "CEL fails on one of the record's values"))

    def _expression(self, pool: object) -> cel.Expression:
        if pool not in self._by_pool:
            self._by_pool[pool] = _environment(pool, self._is_for_field).compile(self._text)
        return self._by_pool[pool]


@lru_cache(maxsize=32)
def _environment(pool: Any, is_for_field: bool) -> cel.Env:
    return cel.NewEnv(
        pool,
        variables={"message": cel.Type.DYN, **(_FIELD_VARIABLES if is_for_field else {})},
        extensions=[ext_strings.ExtStrings(), ext_math.ExtMath()],
        functions=_functions(),
    )


@cache
def _functions() -> list[cel.FunctionDecl]:
    """Declare each function both as `text.isEmail()` and as `isEmail(text)`."""
    return [
        cel.FunctionDecl(
            name,
            [
                cel.Overload(f"{name}_{is_member}", cel.Type.BOOL, [cel.Type.STRING], is_member, predicate)
                for is_member in (True, False)
            ],
        )
        for name, predicate in TEXT_PREDICATES.items()
    ]
