"""The answers that several operations share, for the OpenAPI document. A test holds the server to them."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from compatgate_rules.verdict import Decision

Action = Literal["allow", "warn", "approve", "reject"]
Bump = Literal["none", "patch", "minor", "major"]


class Error(TypedDict):
    error_code: int
    message: str


class Change(TypedDict):
    rule: str
    path: str
    bump: Bump
    message: str


class Example(TypedDict):
    written: Any
    read: NotRequired[Any]
    error: NotRequired[str]


class Finding(TypedDict):
    rule: str
    path: str
    action: Action
    against: int | None
    direction: Literal["backward", "forward"] | None
    inherited: bool
    message: str
    fix: str
    example: NotRequired[Example]
    example_summary: NotRequired[str]


class Summary(TypedDict):
    subject: str
    decision: Decision
    bump: Bump
    previous: str | None
    version: str | None


class Verdict(Summary):
    enforced: bool
    compatibility: str
    compatible: bool | None
    changes: list[Change]
    findings: list[Finding]
