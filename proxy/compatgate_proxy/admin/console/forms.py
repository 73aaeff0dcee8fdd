"""Reads the console's forms, and refuses those that another site has forged."""

import hmac
from collections.abc import Mapping

from aiohttp import web

from compatgate_proxy.admin.console.request import ConsoleUser
from compatgate_proxy.errors import Refusal

FROM_ANOTHER_SESSION = "This form is from another session."


async def read_form(request: web.Request, public_url: str | None) -> dict[str, str]:
    if _is_from_another_site(request, public_url):
        raise Refusal(403, 403, "This form was sent from another site. Behind a proxy, set --public-url.")
    try:
        return {key: value for key, value in (await request.post()).items() if isinstance(value, str)}
    except (ValueError, LookupError):
        raise Refusal(400, 400, "The form cannot be read.") from None


def is_small(request: web.Request, max_bytes: int) -> bool:
    """Tell whether to read a form that anybody can send. A compressed one could be of any size."""
    return 0 < (request.content_length or 0) < max_bytes and "Content-Encoding" not in request.headers


def is_sent_by(user: ConsoleUser, form: Mapping[str, str]) -> bool:
    return hmac.compare_digest(form.get("csrf", "").encode(errors="replace"), user.csrf_token.encode())


def local_path(target: str) -> str:
    """Return the target if it is a page of the console, and `/` otherwise, so that no link can redirect elsewhere."""
    is_local = target.startswith("/") and not target.startswith("//") and "\\" not in target
    return target if is_local and target.isascii() and target.isprintable() else "/"


def _is_from_another_site(request: web.Request, public_url: str | None) -> bool:
    """Check the headers in which browsers name a form's origin. Signing in has no CSRF token, only this."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin not in (f"http://{request.host}", f"https://{request.host}", public_url)
