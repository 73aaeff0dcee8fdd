"""What the handler of a page answers, and how that becomes an HTTP response."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple

from aiohttp import web

from compatgate_proxy import pages
from compatgate_proxy.admin.console.request import ConsoleUser
from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.errors import Refusal

_THEME_COOKIE = "compatgate_theme"
_THEME_LIFETIME_SECONDS = 365 * 86_400
_THEMES = ("auto", "light", "dark")
_FORMS_WITHOUT_A_PAGE = ("/sign-in", "/sign-out", "/theme")
_SECRET_PARAMETERS = ("key", "code")
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class HtmlPage(NamedTuple):
    template: str
    variables: Mapping[str, object]
    status: int = 200
    theme: str | None = None
    """The theme that was chosen with this request, if any."""


class Cookie(NamedTuple):
    name: str
    value: str
    lifetime_seconds: int
    is_secure: bool = False
    """Whether the cookie is only for HTTPS, even if the request does not show that the browser uses that."""


class Redirect(NamedTuple):
    location: str
    cookie: Cookie | None = None


def error_page(refusal: Refusal) -> HtmlPage:
    variables = {"heading": HTTPStatus(refusal.status).phrase, "message": refusal.message}
    return HtmlPage("error.html", variables, refusal.status)


def form_page(template: str, variables: Mapping[str, object], refusal: Refusal | None) -> HtmlPage:
    """Show a page that has a form, with the reason at its top if the form was refused."""
    if refusal is None:
        return HtmlPage(template, {**variables, "problem": None})
    return HtmlPage(template, {**variables, "problem": refusal.message}, refusal.status)


async def respond(request: web.Request, user: ConsoleUser | None, answer: HtmlPage | Redirect) -> web.Response:
    if isinstance(answer, Redirect):
        response = web.Response(status=303, headers={**_SECURITY_HEADERS, "Location": answer.location})
        cookie = answer.cookie
    else:
        response = await _render(request, user, answer)
        cookie = None if answer.theme is None else theme_cookie(answer.theme)
    if cookie:
        _set_cookie(request, response, cookie)
    if _has_secret_in_url(request):
        # With `no-referrer`, a browser would hide the origin of the page's forms too, and they would be refused.
        response.headers["Referrer-Policy"] = "strict-origin"
    return response


def return_path(request: web.Request) -> str:
    """Choose the page to come back to after signing in or changing the theme."""
    if request.path.startswith(_FORMS_WITHOUT_A_PAGE):
        return "/"
    return request.rel_url.raw_path if _has_secret_in_url(request) else request.raw_path


def theme_cookie(theme: str | None) -> Cookie:
    return Cookie(_THEME_COOKIE, _known_theme(theme), _THEME_LIFETIME_SECONDS)


def _known_theme(theme: str | None) -> str:
    return theme if theme in _THEMES else "auto"


def _has_secret_in_url(request: web.Request) -> bool:
    return any(name in request.query for name in _SECRET_PARAMETERS)


async def _render(request: web.Request, user: ConsoleUser | None, page: HtmlPage) -> web.Response:
    html = await in_report_thread(
        pages.render,
        page.template,
        user=user,
        return_path=return_path(request),
        section="/" + request.path.removeprefix("/").partition("/")[0],
        themes=_THEMES,
        theme=_known_theme(page.theme or request.cookies.get(_THEME_COOKIE)),
        **page.variables,
    )
    response = web.Response(text=html, status=page.status, content_type="text/html", headers=_SECURITY_HEADERS)
    if page.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _set_cookie(request: web.Request, response: web.Response, cookie: Cookie) -> None:
    response.set_cookie(
        cookie.name,
        cookie.value,
        max_age=cookie.lifetime_seconds,
        httponly=True,
        samesite="Lax",  # With Strict, neither a link from elsewhere nor the provider's answer would bring the cookie.
        secure=cookie.is_secure or request.secure or request.headers.get("Origin", "").startswith("https:"),
    )
