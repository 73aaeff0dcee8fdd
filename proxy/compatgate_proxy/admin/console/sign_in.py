"""Signing in to the console, with a token or at the identity provider, and signing out."""

import re
import secrets

from aiohttp import web

from compatgate_proxy import log
from compatgate_proxy.admin.access import bearer_token
from compatgate_proxy.admin.console.forms import is_small, local_path, read_form
from compatgate_proxy.admin.console.request import ConsoleUser, PageRequest
from compatgate_proxy.admin.console.responses import Cookie, HtmlPage, Redirect
from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import sessions
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.access.authentication import Authenticator
from compatgate_proxy.service.access.single_sign_on import SIGN_IN_SECONDS, SingleSignOn
from compatgate_proxy.service.services import Services

PROVIDER_PATH = "/sign-in/oidc"
_SESSION_COOKIE = "compatgate_session"
_BROWSER_COOKIE = "compatgate_sign_in"
_BROWSER_SECRET = re.compile("[0-9a-f]{64}")
_MAX_FORM_BYTES = 16_384


class SignInPages:
    def __init__(self, services: Services, authenticator: Authenticator) -> None:
        self._ledger = services.ledger
        self._public_url = services.config.public_url
        self._authenticator = authenticator

    async def find_user(self, request: web.Request) -> ConsoleUser | None:
        if secret := bearer_token(request):
            holder = await self._authenticator.holder_of_token(secret)
        else:
            secret = request.cookies.get(_SESSION_COOKIE, "")
            holder = await self._authenticator.holder_of_session(secret)
        return ConsoleUser(holder, secret) if holder and holder.role.includes(Role.VIEWER) else None

    def form(self, next_path: str, problem: str | None = None, status: int = 401) -> HtmlPage:
        # The link names the public address, because the provider's answer must find the cookie that is set there.
        provider_url = f"{self._public_url}{PROVIDER_PATH}" if self._authenticator.single_sign_on else None
        return HtmlPage(
            "sign_in.html", {"next_path": next_path, "problem": problem, "provider_url": provider_url}, status
        )

    async def show_form(self, request: web.Request) -> HtmlPage:
        return self.form(local_path(request.query.get("next", "/")), status=200)

    async def with_token(self, request: web.Request) -> HtmlPage | Redirect:
        if not is_small(request, _MAX_FORM_BYTES):
            raise Refusal(400, 400, "This is not the form for signing in.")
        form = await read_form(request, self._public_url)
        next_path = local_path(form.get("next", "/"))
        secret = await self._authenticator.begin_session(form.get("token", "").strip())
        if secret is None:
            return self.form(next_path, "That is not a valid token.")
        return Redirect(next_path, Cookie(_SESSION_COOKIE, secret, sessions.LIFETIME_SECONDS))

    async def go_to_provider(self, request: web.Request) -> HtmlPage | Redirect:
        single_sign_on, next_path = self._single_sign_on(), local_path(request.query.get("next", "/"))
        # A browser keeps its secret, so that it can sign in from several tabs at once.
        browser_secret = request.cookies.get(_BROWSER_COOKIE, "")
        if not _BROWSER_SECRET.fullmatch(browser_secret):
            browser_secret = secrets.token_hex(32)
        try:
            url = await single_sign_on.begin(self._ledger, browser_secret, next_path)
        except Refusal as refusal:
            return self._failed(next_path, refusal)
        return Redirect(url, self._public_cookie(_BROWSER_COOKIE, browser_secret, SIGN_IN_SECONDS))

    async def return_from_provider(self, request: web.Request) -> HtmlPage | Redirect:
        single_sign_on, next_path = self._single_sign_on(), "/"
        browser_secret = request.cookies.get(_BROWSER_COOKIE, "")
        try:
            pending = await single_sign_on.take_pending(self._ledger, browser_secret, request.query.get("state", ""))
            next_path = pending.next_path
            secret = await single_sign_on.complete(self._ledger, pending, request.query)
        except Refusal as refusal:
            return self._failed(next_path, refusal)
        return Redirect(next_path, self._public_cookie(_SESSION_COOKIE, secret, sessions.LIFETIME_SECONDS))

    async def sign_out(self, request: PageRequest) -> Redirect:
        await self._authenticator.end_session(request.user.secret)
        return Redirect("/", Cookie(_SESSION_COOKIE, "", lifetime_seconds=0))

    def _single_sign_on(self) -> SingleSignOn:
        if self._authenticator.single_sign_on is None:
            raise Refusal(404, 404, "This gate has no identity provider. Sign in with a token, or set --oidc-issuer.")
        return self._authenticator.single_sign_on

    def _failed(self, next_path: str, refusal: Refusal) -> HtmlPage:
        log.warning("sign-in failed", reason=refusal.message)
        return self.form(next_path, refusal.message, refusal.status)

    def _public_cookie(self, name: str, value: str, lifetime_seconds: int) -> Cookie:
        """Behind a proxy that ends TLS, a GET does not show that the browser used HTTPS, but `--public-url` does."""
        return Cookie(name, value, lifetime_seconds, is_secure=str(self._public_url).startswith("https:"))
