"""Signing in with OpenID Connect: the authorization code flow with PKCE."""

import json
from collections.abc import Mapping
from importlib.util import find_spec
from typing import NamedTuple

from compatgate_proxy import log
from compatgate_proxy.config import Config
from compatgate_proxy.errors import Refusal, StartError
from compatgate_proxy.ledger import Ledger, sessions, sign_ins
from compatgate_proxy.ledger.sessions import ConsoleSession
from compatgate_proxy.service.access.grants import SignedInPerson, parse_rule, person_with_grants
from compatgate_proxy.service.access.identity import Identity, identity_from
from compatgate_rules.text.wording import show

CALLBACK_PATH = "/sign-in/callback"
SIGN_IN_SECONDS = 600
"""How long someone may take at the provider."""
_MAX_KEPT_CHARACTERS = 16 * 2**20
"""Anybody can begin a sign-in, so the room that they take in the ledger is limited."""


class PendingSignIn(NamedTuple):
    nonce: str
    code_verifier: str
    next_path: str


class SingleSignOn:
    """Making one checks the settings and does not call the provider, so the gate starts while that is down."""

    def __init__(self, config: Config, issuer: str) -> None:
        if not config.public_url:
            raise StartError("--oidc-issuer needs --public-url, to which the provider sends people back")
        if not config.oidc_grant:
            raise StartError("--oidc-issuer needs an --oidc-grant, such as payments-leads=approver:payments")
        self._rules = [parse_rule(text) for text in config.oidc_grant]
        if not (find_spec("authlib") and find_spec("httpx2")):
            raise StartError("--oidc-issuer needs the extra `oidc`: install compatgate[oidc]")
        from compatgate_proxy.service.access.provider import IdentityProvider

        self.redirect_uri = config.public_url + CALLBACK_PATH
        self.provider = IdentityProvider(config, issuer, self.redirect_uri)
        self._issuer = issuer
        self._groups_claim = config.oidc_groups_claim
        self._voucher = f"{issuer} {config.oidc_client_id}"

    @classmethod
    def if_configured(cls, config: Config) -> "SingleSignOn | None":
        if config.oidc_issuer:
            return cls(config, config.oidc_issuer)
        if config.oidc_grant or config.oidc_client_secret:
            raise StartError("--oidc-grant and COMPATGATE_OIDC_CLIENT_SECRET need --oidc-issuer")
        return None

    async def begin(self, ledger: Ledger, browser_secret: str, next_path: str) -> str:
        """Return the provider's URL to send the browser to. Only a browser with this secret can come back from it."""
        request = await self.provider.authorization_request()
        pending = json.dumps(PendingSignIn(request.nonce, request.code_verifier, next_path)._asdict())
        async with ledger.write() as tx:
            if await sign_ins.kept_characters(tx) + len(pending) > _MAX_KEPT_CHARACTERS:
                raise Refusal(503, 503, "Too many sign-ins are under way. Try again in a few minutes.")
            await sign_ins.keep(tx, _secret_of(request.state, browser_secret), pending, SIGN_IN_SECONDS)
        return request.url

    async def take_pending(self, ledger: Ledger, browser_secret: str, state: str) -> PendingSignIn:
        """Use up the sign-in that the provider's answer belongs to."""
        async with ledger.write() as tx:
            pending = await sign_ins.take(tx, _secret_of(state, browser_secret))
        if pending is None:
            message = "This sign-in has been used, has expired or began in another browser. Sign in again."
            raise Refusal(400, 400, message)
        return PendingSignIn(**json.loads(pending))

    async def complete(self, ledger: Ledger, pending: PendingSignIn, answer: Mapping[str, str]) -> str:
        """Check the provider's answer, and return the secret of a new session."""
        if answer.get("iss", self._issuer) != self._issuer:
            raise Refusal(401, 401, f"The answer is from the issuer {show(answer['iss'])}, not from {self._issuer}.")
        if "error" in answer or not answer.get("code"):
            reason = answer.get("error_description") or answer.get("error") or "no code"
            raise Refusal(401, 401, f"The identity provider did not sign you in: {show(reason, 300)}.")
        claims = await self.provider.claims_for(answer["code"], pending.nonce, pending.code_verifier)
        identity = identity_from(claims, self._groups_claim)
        person = person_with_grants(*identity, self._rules)
        if person is None:
            raise self._no_access(identity)
        async with ledger.write() as tx:
            secret = await sessions.begin(tx, person.name, self._voucher, json.dumps(identity._asdict()))
        log.info("signed in", name=person.name, sub=claims["sub"], role=person.role, teams=person.teams)
        return secret

    def person_in(self, session: ConsoleSession, secret: str) -> SignedInPerson | None:
        """Apply today's grants to the groups that someone signed in with. A session ends with its provider."""
        if session.person is None or not session.was_opened_by(self._voucher, secret):
            return None
        return person_with_grants(*Identity(**json.loads(session.person)), self._rules)

    def _no_access(self, identity: Identity) -> Refusal:
        if identity.groups:
            cause = f"none of your groups has a role here: {show(identity.groups, 500)}"
        else:
            cause = f"the identity provider names no group of yours in the claim {show(self._groups_claim)}"
        advice = "Ask whoever runs Compatgate for a group that --oidc-grant names."
        return Refusal(403, 403, f"You are {identity.name}, but {cause}. {advice}")


def _secret_of(state: str, browser_secret: str) -> str:
    return json.dumps(["state", state, browser_secret])
