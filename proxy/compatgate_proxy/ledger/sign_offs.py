"""The teams that an approval asks, and where each stands. It follows from the owners, consumers and rulings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from compatgate_proxy.ledger.rulings import Ruling
from compatgate_rules.consumers.effects import ConsumerEffect
from compatgate_rules.text.jsontext import Json


@dataclass(frozen=True, slots=True, kw_only=True)
class SignOff:
    team: str | None
    """None stands for whatever has no owner. Only an approver without teams can sign off for that."""
    is_owner: bool
    consumers: Sequence[str]
    """The ids of the team's affected consumers."""
    ruling: Ruling | None
    """The ruling that counts for the team."""

    @property
    def status(self) -> str:
        return self.ruling.status if self.ruling else "awaited"

    def is_for(self, teams: frozenset[str] | None) -> bool:
        """Tell whether someone who approves for these teams, or with None for all, is asked for this sign-off."""
        return teams is None or self.team in teams

    def is_decidable_by(self, teams: frozenset[str] | None) -> bool:
        return self.is_for(teams) and (teams is None or not _denies_for_all(self.ruling))

    def to_dict(self) -> dict[str, Json]:
        return {
            "team": self.team,
            "is_owner": self.is_owner,
            "consumers": list(self.consumers),
            "status": self.status,
            "decided_by": self.ruling.decided_by if self.ruling else None,
        }


def sign_offs_for(
    owners: Mapping[str, str | None], consumers: Iterable[ConsumerEffect], rulings: Sequence[Ruling]
) -> list[SignOff]:
    """List one sign-off for each team, with the subjects' owners first."""
    consumers_by_team: dict[str | None, list[str]] = {team: [] for team in owners.values()}
    for consumer in sorted(consumers, key=lambda consumer: (consumer.owner or "", consumer.id)):
        if consumer.needs_sign_off:
            consumers_by_team.setdefault(consumer.owner or None, []).append(consumer.id)
    return [
        SignOff(team=team, is_owner=team in owners.values(), consumers=ids, ruling=_ruling_for(team, rulings))
        for team, ids in consumers_by_team.items()
    ]


def _ruling_for(team: str | None, rulings: Sequence[Ruling]) -> Ruling | None:
    """Find the last ruling that speaks for the team. No team replaces a denial that was given for all teams."""
    counted = None
    for ruling in rulings:
        if not ruling.teams or (team in ruling.teams and not _denies_for_all(counted)):
            counted = ruling
    return counted


def _denies_for_all(ruling: Ruling | None) -> bool:
    return ruling is not None and ruling.status == "denied" and not ruling.teams
