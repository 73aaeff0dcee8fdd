"""The shapes, for the OpenAPI document, of the answers that are not serialised field by field.

Every other answer is a plain dataclass, whose fields describe it. A test holds the server to the document.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from compatgate_proxy.ledger.approval_types import Approval, Status
from compatgate_proxy.ledger.decisions import DecisionRow, Outcome
from compatgate_proxy.ledger.replays import AttachedReplay
from compatgate_proxy.ledger.rulings import Ruling
from compatgate_proxy.monitor_reports import ReplayResult
from compatgate_rules.consumers.effects import ConsumerEffect
from compatgate_rules.levels import Action, Bump
from compatgate_rules.verdict import Change, Decision, Example, Finding, Verdict


class ErrorJson(TypedDict):
    error_code: int
    message: str


class ChangeJson(TypedDict):
    rule: str
    path: str
    bump: Bump
    message: str


class ExampleJson(TypedDict):
    written: Any
    read: NotRequired[Any]
    error: NotRequired[str]


class FindingJson(TypedDict):
    rule: str
    path: str
    action: Action
    against: int | None
    direction: Literal["backward", "forward"] | None
    inherited: bool
    message: str
    fix: str
    example: NotRequired[ExampleJson]
    example_summary: NotRequired[str]
    version_property: NotRequired[str]
    root: NotRequired[str]


class VerdictJson(TypedDict):
    subject: str
    decision: Decision
    bump: Bump
    previous: str | None
    version: str | None
    enforced: bool
    compatibility: str
    compatible: bool | None
    changes: list[ChangeJson]
    findings: list[FindingJson]


class SignOffJson(TypedDict):
    """A team that an approval asks. The team is null for what has no owner, which takes an approver without teams."""

    team: str | None
    is_owner: bool
    consumers: list[str]
    status: Literal["awaited", "approved", "denied"]
    decided_by: str | None


class RulingJson(TypedDict):
    """What one approver said. Without teams, it speaks for all."""

    status: Literal["approved", "denied"]
    decided_by: str
    teams: list[str]
    reason: str
    at: str


class AttachedReplayJson(TypedDict):
    """What the holder of a token says that a replay of records found. The gate has not read the records."""

    reported_by: str
    at: str
    result: ReplayResult


class ApprovalJson(TypedDict):
    id: str
    subject: str
    kind: str
    status: Status
    requested_by: list[str]
    owner: str | None
    against: int | None
    request: str
    message: str
    verdict: VerdictJson | None
    created_at: str
    expires_at: str
    decided_by: str | None
    decided_at: str | None
    reason: str | None
    pull_request: str | None
    sign_offs: list[SignOffJson]
    rulings: list[RulingJson]
    replays: list[AttachedReplayJson]
    outdated: NotRequired[str]


class DecisionJson(TypedDict):
    """A decision of the gate, together with the keys of its verdict if it has one."""

    id: int
    subject: str
    kind: str
    decision: Decision
    enforced: bool
    outcome: Outcome
    message: str
    principal: str | None
    owner: str | None
    approval_id: str | None
    registry_version: int | None
    schema_id: int | None
    at: str
    last_at: str
    count: int
    policy_revision: str | None
    compatibility: NotRequired[str]
    compatible: NotRequired[bool | None]
    bump: NotRequired[Bump]
    previous: NotRequired[str | None]
    version: NotRequired[str | None]
    changes: NotRequired[list[ChangeJson]]
    findings: NotRequired[list[FindingJson]]


JSON_SHAPES: dict[type, type] = {
    Approval: ApprovalJson,
    Ruling: RulingJson,
    AttachedReplay: AttachedReplayJson,
    DecisionRow: DecisionJson,
    Change: ChangeJson,
    Example: ExampleJson,
    Finding: FindingJson,
    Verdict: VerdictJson,
}
"""The classes that have a `to_dict` method, with the shape of what it returns."""

UNSERIALISED: tuple[type, ...] = (ConsumerEffect,)
"""The types that those classes have in their fields, but not in their JSON."""
