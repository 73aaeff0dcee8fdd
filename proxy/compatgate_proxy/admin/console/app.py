"""The console's routes, and who may use each."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from aiohttp import web

from compatgate_proxy import log, pages
from compatgate_proxy.admin.console import approvals, check, decisions, linked, overview, rules, subjects
from compatgate_proxy.admin.console.forms import FROM_ANOTHER_SESSION, is_sent_by, is_small, local_path, read_form
from compatgate_proxy.admin.console.request import ConsoleUser, PageRequest
from compatgate_proxy.admin.console.responses import (
    HtmlPage,
    Redirect,
    error_page,
    respond,
    return_path,
    theme_cookie,
)
from compatgate_proxy.admin.console.sign_in import PROVIDER_PATH, SignInPages
from compatgate_proxy.errors import OwnFault, Refusal
from compatgate_proxy.service.access.authentication import Authenticator
from compatgate_proxy.service.access.single_sign_on import CALLBACK_PATH
from compatgate_proxy.service.services import Services

_Answer = HtmlPage | Redirect
_PageHandler = Callable[[PageRequest], Awaitable[_Answer]]
_LinkHandler = Callable[[Services, Mapping[str, str], str], Awaitable[HtmlPage | None]]
_Route = Callable[[web.Request, ConsoleUser | None], Awaitable[_Answer]]
_MAX_CARRIED_BYTES = 2**20


class WebConsole:
    def __init__(self, services: Services, authenticator: Authenticator) -> None:
        self._services = services
        self._sign_in = SignInPages(services, authenticator)

    def routes(self) -> list[web.RouteDef]:
        signed_in_routes: list[tuple[str, str, _PageHandler]] = [
            ("GET", "/", overview.show_overview),
            ("GET", "/subjects", subjects.list_subjects),
            ("GET", "/subjects/{subject:[^/]+}", subjects.show_subject),
            ("GET", "/subjects/{subject:[^/]+}/diff", subjects.show_diff),
            ("GET", "/decisions", decisions.list_decisions),
            ("GET", "/approvals", approvals.list_approvals),
            ("POST", "/approvals/{id}", approvals.decide_approval),
            ("GET", "/check", check.show_form),
            ("GET", "/rules", rules.list_rules),
            ("POST", "/theme", _choose_theme),
            ("POST", "/sign-out", self._sign_in.sign_out),
        ]
        routes: list[tuple[str, str, _Route]] = [
            *((method, path, partial(self._signed_in, handler)) for method, path, handler in signed_in_routes),
            ("GET", "/decisions/{id}", partial(self._linked, decisions.show_decision, linked.show_decision)),
            ("GET", "/approvals/{id}", partial(self._linked, approvals.show_approval, linked.show_approval)),
            ("POST", "/check", self._check_or_keep_form),
            ("GET", "/sign-in", lambda request, _: self._sign_in.show_form(request)),
            ("POST", "/sign-in", lambda request, _: self._sign_in.with_token(request)),
            ("GET", PROVIDER_PATH, lambda request, _: self._sign_in.go_to_provider(request)),
            ("GET", CALLBACK_PATH, lambda request, _: self._sign_in.return_from_provider(request)),
        ]
        return [
            *(web.route(method, path, partial(self._serve, route)) for method, path, route in routes),
            web.get("/static/style.css", _stylesheet),
        ]

    async def show_error(self, request: web.Request, refusal: Refusal) -> web.Response:
        """Answer a request that no route has answered."""

        async def refuse(request: web.Request, user: ConsoleUser | None) -> HtmlPage:
            return error_page(refusal)

        return await self._serve(refuse, request)

    async def _serve(self, route: _Route, request: web.Request) -> web.Response:
        """Find who is signed in, and serve the route. Errors become pages."""
        user = None
        try:
            user = await self._sign_in.find_user(request)
            return await respond(request, user, await route(request, user))
        except Refusal as refusal:
            return await respond(request, user, error_page(refusal))
        except (web.HTTPError, web.RequestPayloadError, ConnectionResetError):
            raise
        except Exception:
            log.failure("console request failed")
            return await respond(request, user, error_page(OwnFault()))

    async def _signed_in(self, handler: _PageHandler, request: web.Request, user: ConsoleUser | None) -> _Answer:
        """Serve a page to a user who is signed in, and the sign-in form to anyone else."""
        if user is None:
            return self._sign_in.form(return_path(request))
        values: Mapping[str, str] = request.query
        if request.method == "POST":
            values = await read_form(request, self._services.config.public_url)
            if not is_sent_by(user, values):
                raise Refusal(403, 403, f"{FROM_ANOTHER_SESSION} Load its page again.")
        return await handler(PageRequest(self._services, user, {**values, **request.match_info}))

    async def _linked(
        self, handler: _PageHandler, link_handler: _LinkHandler, request: web.Request, user: ConsoleUser | None
    ) -> _Answer:
        """Serve a page of which a link with a key opens a part."""
        key = request.query.get("key")
        if key is None:
            return await self._signed_in(handler, request, user)
        if user:
            # The whole page has forms and links, and must not pass the key on.
            return Redirect(return_path(request))
        page = await link_handler(self._services, request.match_info, key)
        problem = "This link is incomplete, or what it led to is no longer kept. Sign in to look for it."
        return page or self._sign_in.form(return_path(request), problem)

    async def _check_or_keep_form(self, request: web.Request, user: ConsoleUser | None) -> _Answer:
        """Serve the form of "Check a schema", whose text must outlast a change of theme or of session."""
        if user is None:
            return await self._carry_form_until_signed_in(request)
        form = await read_form(request, self._services.config.public_url)
        page_request = PageRequest(self._services, user, form)
        if "carried" in form:  # Its page was made without a session, so it has no CSRF token and is only shown.
            return check.show_unjudged(page_request)
        if not is_sent_by(user, form):
            return check.show_unjudged(page_request, Refusal(403, 403, f"{FROM_ANOTHER_SESSION} Send it again."))
        if "theme" in form:
            return (await check.show_form_again(page_request))._replace(theme=form["theme"])
        return await check.check_schema(page_request)

    async def _carry_form_until_signed_in(self, request: web.Request) -> HtmlPage:
        """Send the form back inside a page. Anybody can send one, so the gate stores none of it."""
        if is_small(request, _MAX_CARRIED_BYTES):
            return check.carry_form(await read_form(request, self._services.config.public_url))
        problem = "Your session has ended, and your form cannot be kept. Sign in in another tab, then reload this one."
        return self._sign_in.form("/check", problem)


async def _choose_theme(request: PageRequest) -> Redirect:
    return Redirect(local_path(request.values.get("next", "/")), theme_cookie(request.values.get("theme")))


async def _stylesheet(request: web.Request) -> web.Response:
    return web.Response(text=pages.STYLESHEET, content_type="text/css", headers={"Cache-Control": "max-age=300"})
