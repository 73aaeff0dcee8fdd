"""What happened to a write, as people count it.

A decision's word does not tell: observe mode stores what it would reject, and the registry may refuse what the gate
allows. The receipt for a deprecation or a certification is no write, and has no result. Nor has a report of a lost or
altered version.
"""

from enum import StrEnum
from typing import get_args

from sqlalchemy import ColumnElement

from compatgate_proxy.ledger.decisions import DecisionKind, Outcome
from compatgate_proxy.ledger.tables import decisions
from compatgate_rules.verdict import Decision


class WriteResult(StrEnum):
    ADMITTED = "admitted"
    HELD = "held"
    REJECTED = "rejected"
    """The gate stopped it for good. That includes an invalid schema and a denied request."""
    LET_THROUGH = "let_through"
    """The policy would have stopped it, but it was only observed or it bypassed the gate."""
    BYPASSED = "bypassed"
    """It bypassed the gate, and the policy has no objection."""
    REGISTRY_REFUSED = "registry_refused"
    FAILED = "failed"
    """It was forwarded, and the registry did not confirm it."""

    @property
    def label(self) -> str:
        return _LABELS.get(self, self.value)


_LABELS = {
    WriteResult.LET_THROUGH: "stored against the policy",
    WriteResult.BYPASSED: "bypassed the gate",
    WriteResult.REGISTRY_REFUSED: "refused by the registry",
}
_THROUGH_THE_GATE = (
    DecisionKind.REGISTER,
    DecisionKind.DELETE,
    DecisionKind.CONFIG,
    DecisionKind.MODE,
    DecisionKind.WRITE,
)
_NO_OBJECTION = ("allow", "warn", "unjudged")


def _rows(
    outcomes: tuple[Outcome, ...], words: tuple[str, ...], kinds: tuple[DecisionKind, ...] = _THROUGH_THE_GATE
) -> ColumnElement[bool]:
    return decisions.c.outcome.in_(outcomes) & decisions.c.kind.in_(kinds) & decisions.c.decision.in_(words)


_STOPPED, _COMMITTED = (Outcome.STOPPED,), (Outcome.COMMITTED,)
_STOPPED_UNJUDGED = _rows(_STOPPED, ("unjudged",))

CONDITIONS: dict[WriteResult, tuple[ColumnElement[bool], ...]] = {
    WriteResult.ADMITTED: (_rows(_COMMITTED, _NO_OBJECTION),),
    WriteResult.HELD: (_rows(_STOPPED, ("hold",)), _STOPPED_UNJUDGED & decisions.c.approval_id.is_not(None)),
    WriteResult.REJECTED: (_rows(_STOPPED, ("reject",)), _STOPPED_UNJUDGED & decisions.c.approval_id.is_(None)),
    WriteResult.LET_THROUGH: (_rows(_COMMITTED, ("hold", "reject"), (*_THROUGH_THE_GATE, DecisionKind.BYPASS)),),
    WriteResult.BYPASSED: (_rows(_COMMITTED, _NO_OBJECTION, (DecisionKind.BYPASS,)),),
    WriteResult.REGISTRY_REFUSED: (_rows((Outcome.REGISTRY_REFUSED,), get_args(Decision)),),
    WriteResult.FAILED: (_rows((Outcome.FAILED, Outcome.UNKNOWN), get_args(Decision)),),
}
"""A row has a result if it meets one of its conditions, and no row meets two.

Each lists the values of the first three columns of `decisions_by_outcome`, so it is a few ranges of that index.
"""
