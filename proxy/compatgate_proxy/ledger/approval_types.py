"""An approval, and the request and the situation that it is bound to. `approvals` stores and finds these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from compatgate_proxy import clock
from compatgate_proxy.ledger.decisions import DecisionKind
from compatgate_proxy.ledger.replays import AttachedReplay
from compatgate_proxy.ledger.rulings import Ruling
from compatgate_proxy.ledger.sign_offs import SignOff, sign_offs_for
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_rules import Verdict
from compatgate_rules.consumers.effects import ConsumerEffect
from compatgate_rules.text.jsontext import Json


class Status(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    SPENT = "spent"
    VOID = "void"
    EXPIRED = "expired"
    """A pending or approved approval reads as expired once its time is up, even before that is stored."""


CURRENT_STATUSES = (Status.DENIED, Status.APPROVED, Status.PENDING)
"""In order of precedence. Release 0.1.0 opened an approval for each spelling, so several may fit one request."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Approval:
    id: str
    subject: str
    kind: str
    status: Status
    requested_by: list[str]
    owner: str | None
    against: int | None
    """The registry's number of the subject's latest version when the request was held."""
    request: str
    """The digest of what was asked for."""
    message: str
    verdict: Json
    """The verdict's JSON as the release that made it wrote it, or None."""
    created_at: float
    expires_at: float
    decided_by: str | None
    decided_at: float | None
    reason: str | None
    pull_request: str | None
    """The link that a requester gave. Nobody has verified that it leads to this change."""
    owners: Mapping[str, str | None]
    """The owner of each subject that the request touches."""
    consumers: Sequence[ConsumerEffect] | None
    """The subject's consumers, or None if release 0.1.0 opened the approval and the request has not come again."""
    rulings: Sequence[Ruling]
    """Every ruling, oldest first. `decided_by`, `decided_at` and `reason` repeat the one that settled the status."""
    replays: Sequence[AttachedReplay] = ()
    """The replays of records that were attached, oldest first. Only people read them."""
    outdated: str | None = None
    """Why no ruling can be given until the request comes again. It follows from the policy, and is not stored."""

    @property
    def sign_offs(self) -> list[SignOff]:
        owners = self.owners
        if self.consumers is None and self._may_affect_consumers:
            owners = {**owners, "": None}  # Their teams were not stored, so no team can approve in their place.
        return sign_offs_for(owners, self.consumers or (), self.rulings)

    @property
    def _may_affect_consumers(self) -> bool:
        return not self.verdict or any(finding["rule"].startswith("consumer-") for finding in self.verdict["findings"])

    @property
    def awaited(self) -> list[str | None]:
        """The teams for which the approval still waits."""
        is_pending = self.status is Status.PENDING
        return [sign_off.team for sign_off in self.sign_offs if is_pending and sign_off.ruling is None]

    @property
    def counted_rulings(self) -> list[Ruling]:
        """The rulings that count for some team, oldest first."""
        counted = [sign_off.ruling for sign_off in self.sign_offs]
        return [ruling for ruling in self.rulings if ruling in counted]

    @property
    def approved_by(self) -> list[str]:
        approving = (ruling for ruling in self.counted_rulings if ruling.status == Status.APPROVED)
        return list(dict.fromkeys(ruling.decided_by for ruling in approving))

    @property
    def is_current(self) -> bool:
        """Whether a ruling can still have an effect. A denial keeps its status after it has stopped applying."""
        return self.status in CURRENT_STATUSES and self.expires_at > clock.now()

    def asks(self, holder: TokenHolder) -> bool:
        teams = holder.teams_for(Role.APPROVER)
        return any(sign_off.is_for(teams) for sign_off in self.sign_offs)

    def waits_for(self, holder: TokenHolder) -> bool:
        return not self.outdated and any(holder.acts_for(team, Role.APPROVER) for team in self.awaited)

    def choices_of(self, holder: TokenHolder) -> list[Status]:
        """List the rulings by which the holder would change something."""
        teams = holder.teams_for(Role.APPROVER)
        own = [sign_off for sign_off in self.sign_offs if sign_off.is_decidable_by(teams)]
        # An approval that leaves the denial of others as it is would only look like progress.
        to_approve = {"denied"} if self.status is Status.DENIED else {"awaited"}
        can_approve = any(sign_off.status in to_approve for sign_off in own)
        can_deny = any(sign_off.status != "denied" for sign_off in own)
        if teams is None:
            can_approve, can_deny = self.status is not Status.APPROVED, can_deny or self.status is not Status.DENIED
        choices = {Status.APPROVED: can_approve, Status.DENIED: can_deny}
        return [
            status for status, is_possible in choices.items() if is_possible and self.is_current and not self.outdated
        ]

    def asking(self, owners: Mapping[str, str | None], consumers: Sequence[ConsumerEffect] | None) -> "Approval":
        """Put the approval to these owners and consumers. The rulings of other teams then no longer count."""
        asked = replace(self, owners=owners, consumers=consumers, owner=owners.get(self.subject))
        return asked._settled() if asked.rulings and asked.sign_offs != self.sign_offs else asked

    def _settled(self) -> "Approval":
        """Derive the status from the sign-offs: one denial stops the request, and it passes once all have approved."""
        counted = [sign_off.ruling for sign_off in self.sign_offs]
        denials = [ruling for ruling in counted if ruling and ruling.status == Status.DENIED]
        if not denials and None in counted:
            return replace(self, status=Status.PENDING, decided_by=None, decided_at=None, reason=None)
        last = next(ruling for ruling in reversed(self.rulings) if ruling in (denials or counted))
        return replace(
            self, status=Status(last.status), decided_by=last.decided_by, decided_at=last.at, reason=last.reason
        )

    def to_dict(self) -> dict[str, Json]:
        return {
            "id": self.id,
            "subject": self.subject,
            "kind": self.kind,
            "status": self.status,
            "requested_by": self.requested_by,
            "owner": self.owner,
            "against": self.against,
            "request": self.request,
            "message": self.message,
            "verdict": self.verdict,
            "created_at": clock.timestamp(self.created_at),
            "expires_at": clock.timestamp(self.expires_at),
            "decided_by": self.decided_by,
            "decided_at": clock.timestamp(self.decided_at) if self.decided_at else None,
            "reason": self.reason,
            "pull_request": self.pull_request,
            "sign_offs": [sign_off.to_dict() for sign_off in self.sign_offs],
            "rulings": [ruling.to_dict() for ruling in self.rulings],
            "replays": [replay.to_dict() for replay in self.replays],
            **({"outdated": self.outdated} if self.outdated else {}),
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Binding:
    """The situation in which an approval holds: the subject's state, and what the approver was warned of."""

    digest: str
    """What a new approval stores."""
    old_digest_for: Callable[[Approval], str | None] = lambda approval: None
    """Computes what release 0.1.0 would have stored on an approval for this situation, or None if it cannot fit."""

    def matches(self, stored_digest: str, approval: Approval) -> bool:
        return stored_digest == self.digest or stored_digest == self.old_digest_for(approval)


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalRequest:
    """A write, described as an approval of it would store it."""

    subject: str
    kind: DecisionKind
    digest: str
    """The digest of exactly what was asked for."""
    binding: Binding
    principals: Sequence[str]
    owner: str | None
    against: int | None
    message: str
    verdict: Verdict | None = None
    content: str | None = None
    """A digest that is equal for all spellings of a registration. An approval fits if either digest is equal."""
    fingerprint: str | None = None
    """The fingerprint of a registration's schema, by which a replay of records finds the approval."""
    pull_request: str | None = None
    owners: Mapping[str, str | None]
    consumers: Sequence[ConsumerEffect] = ()
