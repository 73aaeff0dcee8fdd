"""Who owns what. An owner comes from the policy in force, and never from a schema."""

from collections.abc import Iterable

from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import Transaction, consumers
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.services import Services
from compatgate_proxy.service.writes.inheritance import is_subject
from compatgate_rules.consumers.inventory import merge_consumers
from compatgate_rules.evidence import Consumer
from compatgate_rules.subjects import WILDCARD_SCOPE
from compatgate_rules.text.wording import listing, with_article


def subject_owners(services: Services, subjects: Iterable[str]) -> dict[str, str | None]:
    """Look up the owner of each subject. A context or the whole registry belongs to no one team."""
    return {
        subject: (services.policy.for_subject(subject).owner or None) if _is_one_subject(subject) else None
        for subject in subjects
    }


def _is_one_subject(ledger_subject: str) -> bool:
    return ledger_subject != WILDCARD_SCOPE and is_subject(ledger_subject)


async def named_consumers(services: Services, tx: Transaction, subject: str) -> list[Consumer]:
    """List a subject's declared and imported consumers."""
    return merge_consumers([*services.policy.for_subject(subject).consumers, *await consumers.of_subject(tx, subject)])


async def consumer_owners(services: Services, tx: Transaction, subject: str) -> dict[str, str | None]:
    """Look up the owner of each declared or imported consumer of a subject, by its id."""
    return {consumer.id: consumer.team for consumer in await named_consumers(services, tx, subject)}


def require_team(holder: TokenHolder, role: Role, owner: str | None, what: str) -> None:
    """Refuse unless the holder has the role for the owner of `what`, which begins a sentence."""
    if not holder.acts_for(owner, role):
        ownership = f"belongs to {owner}" if owner else f"has no owner, so it takes {with_article(role)} without teams"
        raise Refusal(403, 403, f"{what} {ownership}, and {describe_reach(holder, role)}.")


def describe_reach(holder: TokenHolder, role: Role) -> str:
    teams = sorted(holder.teams_for(role) or ())
    return f"{holder.name} is {with_article(role)} " + (f"only for {listing(teams, ', ')}" if teams else "for no team")
