"""The calls to the OpenID Connect provider. Authlib makes them and checks the ID token. This needs the extra `oidc`."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.base_client.errors import InvalidIDTokenError, MismatchingIssuerError
from authlib.integrations.httpx_client import AsyncOAuth2Client
from authlib.oauth2.claims import ClaimsOption
from joserfc.errors import JoseError

from compatgate_proxy.config import Config, client_tls
from compatgate_proxy.errors import Refusal
from compatgate_proxy.service.access.identity import groups_in
from compatgate_rules.text.wording import clip, printable

_TIMEOUT_SECONDS = 10
_CLOCK_SKEW_SECONDS = 60
_CONCURRENT_CALLS = 8
"""Anybody can begin a sign-in, and a provider that hangs must not use up the connections that producers need."""


class AuthorizationRequest(NamedTuple):
    url: str
    state: str
    nonce: str
    code_verifier: str


class _RelyingParty(AsyncOAuth2Mixin[httpx2.Response], AsyncOpenIDMixin, BaseApp[Coroutine[Any, Any, httpx2.Response]]):
    """Authlib's client, put together as its own integrations do. It has none for aiohttp."""

    client_cls = AsyncOAuth2Client


class IdentityProvider:
    """Nothing of the provider is cached. People sign in seldom, and new keys and endpoints then count at once."""

    def __init__(self, config: Config, issuer: str, redirect_uri: str) -> None:
        self._config = config
        self._issuer = issuer
        self._redirect_uri = redirect_uri
        self._secret = config.oidc_client_secret.get_secret_value().strip() if config.oidc_client_secret else None
        self._tls = client_tls(None, None, None)
        self._turns = asyncio.Semaphore(_CONCURRENT_CALLS)

    async def authorization_request(self) -> AuthorizationRequest:
        async with self._client() as client:
            offers_groups = "groups" in (client.server_metadata.get("scopes_supported") or ())
            scopes = self._config.oidc_scopes or ("profile email groups" if offers_groups else "profile email")
            scope = " ".join(dict.fromkeys(["openid", *scopes.replace(",", " ").split()]))
            made = await client.create_authorization_url(self._redirect_uri, scope=scope)
            return AuthorizationRequest(made["url"], made["state"], made["nonce"], made["code_verifier"])

    async def claims_for(self, code: str, nonce: str, code_verifier: str) -> Mapping[str, object]:
        """Redeem the code. Return the claims of the ID token, and what only the UserInfo endpoint tells."""
        async with self._client() as client:
            token = await client.fetch_access_token(self._redirect_uri, code=code, code_verifier=code_verifier)
            expected: dict[str, ClaimsOption] = {
                "iss": {"essential": True, "value": self._issuer},
                "aud": {"essential": True, "value": self._config.oidc_client_id},
                "sub": {"essential": True},
            }
            claims = await client.parse_id_token(token, nonce, expected, leeway=_CLOCK_SKEW_SECONDS)
            if claims is None:
                raise Refusal(502, 502, "The identity provider sent no ID token.")
            has_groups = groups_in(claims, self._config.oidc_groups_claim) is not None
            if (has_groups and "preferred_username" in claims) or "userinfo_endpoint" not in client.server_metadata:
                return claims
            # With the ID token's claims in the token, Authlib checks that the answer is about the same person.
            return {**await client.userinfo(token={**token, "userinfo": claims}), **claims}

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[_RelyingParty]:
        """Read the provider's configuration, and turn every failure of the provider into a refusal."""
        client = _RelyingParty(
            FrameworkIntegration("compatgate"),
            client_id=self._config.oidc_client_id,
            client_secret=self._secret,
            server_metadata_url=f"{self._issuer.rstrip('/')}/.well-known/openid-configuration",
            issuer=self._issuer,
            client_kwargs={"code_challenge_method": "S256", "verify": self._tls, "timeout": _TIMEOUT_SECONDS},
        )
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), self._turns:
                self._choose_client_authentication(client, await client.load_server_metadata())
                yield client
        except MismatchingIssuerError as error:
            cause = f"does not call itself {self._issuer}. Correct --oidc-issuer"
            raise self._failure(502, cause, str(error.description).partition(" If the provider")[0]) from None
        except InvalidIDTokenError as error:
            raise self._failure(401, "sent an ID token that is not valid", str(error)) from None
        except (AuthlibBaseError, JoseError) as error:
            raise self._failure(502, "did not complete the sign-in", str(error)) from None
        except httpx2.HTTPStatusError as error:
            cause = f"answers {error.response.status_code}"
            raise self._failure(502, cause, str(error.request.url.copy_with(query=None))) from None
        except (httpx2.HTTPError, TimeoutError) as error:
            raise self._failure(503, "cannot be reached", str(error) or "it took too long") from None
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, httpx2.InvalidURL) as error:
            # Authlib raises these for an answer of the wrong shape. Their text may quote a token.
            raise self._failure(502, "sent an answer that is not OpenID Connect", type(error).__name__) from None

    def _choose_client_authentication(self, client: _RelyingParty, metadata: Mapping[str, Any]) -> None:
        methods = metadata.get("token_endpoint_auth_methods_supported") or ()
        if self._secret and "client_secret_basic" not in methods and "client_secret_post" in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"

    def _failure(self, status: int, cause: str, detail: str) -> Refusal:
        if self._secret:
            detail = detail.replace(self._secret, "***")
        return Refusal(status, status, f"The identity provider {cause} ({printable(clip(detail, 300))}).")
