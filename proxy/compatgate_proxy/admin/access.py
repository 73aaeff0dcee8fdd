"""The checks of a request's token and role."""

from aiohttp import web

from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.access.authentication import Authenticator


async def authenticate(authenticator: Authenticator, request: web.Request) -> TokenHolder:
    """Find who sent a request to the API. A cookie does not count, so no other site can make a browser call it."""
    holder = await authenticator.holder_of_token(bearer_token(request))
    if holder is None:
        message = "Send a valid admin token as `Authorization: Bearer TOKEN`."
        raise Refusal(401, 401, message, {"WWW-Authenticate": "Bearer"})
    return holder


def bearer_token(request: web.Request) -> str:
    """Return the token in the `Authorization` header, or an empty string."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def require_role(holder: TokenHolder, role: Role) -> None:
    """Refuse someone who has the role for no team. The use cases check for which teams it is needed."""
    if holder.teams_for(role) == frozenset():
        raise Refusal(403, 403, f"This needs the role {role}, and {holder.name} has {holder.role}.")
