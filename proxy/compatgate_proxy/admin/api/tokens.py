"""The operations on admin tokens."""

from pydantic import Field

from compatgate_proxy.admin.api.operations import Context, Removed, operation
from compatgate_proxy.admin.api.params import Identifier, NonEmptyLine, Params, SingleLine
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.access import tokens
from compatgate_proxy.service.access.tokens import SecretToken
from compatgate_proxy.service.paging import Page


class TokenParams(Params):
    name: NonEmptyLine


class NewTokenParams(Params):
    name: Identifier
    role: Role
    principals: tuple[SingleLine, ...] = ()
    teams: tuple[NonEmptyLine, ...] = Field(
        (), description="The owners, as the policy names them, for whom the token acts. Without any, it acts for all."
    )


@operation("GET", "/tokens", Role.ADMIN)
async def list_tokens(context: Context, params: Params) -> Page[TokenHolder]:
    """List the tokens, without their secrets. An admin with teams sees only the tokens of those teams."""
    return Page(await tokens.list_tokens(context.services, by=context.holder))


@operation("POST", "/tokens", Role.ADMIN, status=201)
async def create_token(context: Context, params: NewTokenParams) -> SecretToken:
    """Make a token. It cannot be shown again."""
    holder = TokenHolder(params.name, params.role, params.principals, tuple(sorted(set(params.teams))))
    return await tokens.create_token(context.services, holder, by=context.holder)


@operation("DELETE", "/tokens/{name}", Role.ADMIN)
async def revoke_token(context: Context, params: TokenParams) -> Removed:
    """Revoke a token, with immediate effect."""
    await tokens.revoke_token(context.services, params.name, by=context.holder)
    return Removed(params.name)
