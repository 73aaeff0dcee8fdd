"""Listing, making and revoking admin tokens."""

from dataclasses import dataclass

from compatgate_proxy import log
from compatgate_proxy.errors import NotFound, Refusal
from compatgate_proxy.ledger import consumers, tokens
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.access.authentication import ENVIRONMENT_HOLDER
from compatgate_proxy.service.approvals.owners import describe_reach
from compatgate_proxy.service.services import Services
from compatgate_rules.policy.load import named_teams
from compatgate_rules.text.wording import show


@dataclass(frozen=True, slots=True, kw_only=True)
class SecretToken(TokenHolder):
    """A new token with its secret, which is shown only this once."""

    token: str
    unknown_teams: tuple[str, ...] = ()
    """Those of its teams that neither the policy nor an import names as an owner. They may be misspelt."""


async def list_tokens(services: Services, by: TokenHolder) -> list[TokenHolder]:
    """List the tokens that the admin may revoke."""
    async with services.ledger.read() as tx:
        return [holder for holder in await tokens.all_holders(tx) if _is_within_reach(holder, by)]


async def create_token(services: Services, holder: TokenHolder, by: TokenHolder) -> SecretToken:
    _require_within_reach(holder, by, "make")
    async with services.ledger.write() as tx:
        token = None if holder.name == ENVIRONMENT_HOLDER.name else await tokens.create(tx, holder)
        known = named_teams(services.policy.loaded.policy) | await consumers.named_teams(tx) if holder.teams else set()
    if token is None:
        raise Refusal(409, 409, f"A token named {show(holder.name)} exists. Revoke it first.")
    log.info("token created", name=holder.name, role=holder.role, teams=holder.teams, by=by.name)
    unknown = tuple(team for team in holder.teams if team not in known)
    return SecretToken(holder.name, holder.role, holder.principals, holder.teams, token=token, unknown_teams=unknown)


async def revoke_token(services: Services, name: str, by: TokenHolder) -> None:
    async with services.ledger.write() as tx:
        token_hash = await tokens.find_hash(tx, name)
        holder = await tokens.find_holder(tx, token_hash) if token_hash else None
        if holder is None:
            raise NotFound("token", name)
        _require_within_reach(holder, by, "revoke")
        await tokens.revoke(tx, name)
    log.info("token revoked", name=name, by=by.name)


def _is_within_reach(holder: TokenHolder, admin: TokenHolder) -> bool:
    teams = admin.teams_for(Role.ADMIN)
    return teams is None or (bool(holder.teams) and teams.issuperset(holder.teams))


def _require_within_reach(holder: TokenHolder, admin: TokenHolder, verb: str) -> None:
    if not _is_within_reach(holder, admin):
        reach = describe_reach(admin, Role.ADMIN)
        raise Refusal(403, 403, f"{reach}, and so cannot {verb} a token that has other teams or no teams.")
