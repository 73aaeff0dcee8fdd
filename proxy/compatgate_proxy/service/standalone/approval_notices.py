"""What a gate tells a command about the approval of a held schema."""

from dataclasses import dataclass
from typing import NamedTuple

from compatgate_rules import Verdict


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalNotice:
    id: str
    status: str
    """`pending`, `approved` or `denied`."""
    url: str | None
    """The approval's page in the console, if the gate knows its public address."""
    expires_at: str
    decided_by: str | None
    reason: str | None
    awaited: tuple[str | None, ...] = ()
    """The teams that have yet to sign off. None stands for an approver without teams."""
    approved_by: tuple[str, ...] = ()
    """Everyone whose approval counts. A gate of release 0.1.0 sends only `decided_by`."""


class GateAnswer(NamedTuple):
    verdict: Verdict
    """The verdict, with the decision that its approval leads to."""
    approval: ApprovalNotice | None = None
