"""The parameters of requests: the types that several operations share, and their validation."""

from collections.abc import Mapping
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from compatgate_proxy.errors import Refusal
from compatgate_rules.subjects import qualify
from compatgate_rules.text.wording import show

_Params = TypeVar("_Params", bound="Params")
_MAX_PROBLEMS_SHOWN = 10
_LONGEST_REASON = 2000
_WORDING = {
    "missing": "a value is required",
    "extra_forbidden": "there is no such parameter",
    "int_parsing": "{given} is not a whole number",
    "int_type": "{given} is not a whole number",
    "int_from_float": "{given} is not a whole number",
    "int_parsing_size": "the number is too large",
    "greater_than": "the number must be more than {gt}",
    "greater_than_equal": "the number must be at least {ge}",
    "less_than": "the number must be less than {lt}",
    "less_than_equal": "the number must be at most {le}",
    "enum": "{given} is not one of {expected}",
    "literal_error": "{given} is not one of {expected}",
    "bool_parsing": "{given} is neither true nor false",
    "string_type": "the value must be text",
    "string_unicode": "the text is not valid Unicode",
    "string_too_short": "the text is too short",
    "string_too_long": "the text may have at most {max_length} characters",
    "too_long": "the list may have at most {max_length} items",
    "too_short": "the list is empty",
    "string_pattern_mismatch": "{given} has a character or a form that is not allowed here",
}
"""The wording for each type of pydantic's errors. Its own speaks of Python's types and of regular expressions."""

SingleLine = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00-\x1f]*$")]
NonEmptyLine = Annotated[SingleLine, Field(min_length=1)]
SubjectName = Annotated[NonEmptyLine, AfterValidator(qualify)]
SubjectFilter = Annotated[SingleLine, AfterValidator(qualify), Field(description="Only this subject.")]
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}$")]


def _clean_reason(value: object) -> object:
    if not isinstance(value, str):
        return value
    reason = "\n".join(value.strip().splitlines())  # A browser sends each line break of a form as CR LF.
    if not reason:
        raise ValueError("Give a reason. It goes on record.")
    if len(reason) > _LONGEST_REASON:
        raise ValueError(f"Shorten the reason to {_LONGEST_REASON} characters. It has {len(reason)}.")
    return reason


Reason = Annotated[str, StringConstraints(min_length=1, max_length=_LONGEST_REASON), BeforeValidator(_clean_reason)]


class Params(BaseModel):
    """Everything that a request gives an operation.

    The fields that the route's path names come from the path. The others come from the body of a POST or a PUT,
    and otherwise from the query.
    """

    model_config = ConfigDict(extra="forbid")


class PageParams(Params):
    limit: int = Field(100, ge=1, le=1000)
    cursor: SingleLine | None = Field(None, description="The `next` of the page before.")


class SubjectParams(Params):
    subject: SubjectName


def parse_params(model: type[_Params], values: Mapping[str, object]) -> _Params:
    """Validate a request's values, or refuse the request with a 422 that lists its problems."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = error.errors()[:_MAX_PROBLEMS_SHOWN]
        raise Refusal(422, 422, "; ".join(map(_describe_problem, problems))) from None


def _describe_problem(problem: ErrorDetails) -> str:
    location = ".".join(map(str, problem["loc"])) or "the body"
    if wording := _WORDING.get(problem["type"]):
        return f"{location}: {wording.format(given=show(problem['input']), **problem.get('ctx', {}))}"
    return f"{location}: {problem['msg'].removeprefix('Value error, ')}"
