"""The `--registry` option, and the connection to the registry or gate that it names."""

import asyncio
import os
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import click
from yarl import URL

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.options import combine_options, tls_context, with_tls
from compatgate_proxy.config import authorization, parse_headers
from compatgate_proxy.errors import Refusal
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.registry.client import Upstream
from compatgate_proxy.registry.direct import CREDENTIALS_VARIABLE, explain_refusal
from compatgate_proxy.registry.reader import RegistryReader

_T = TypeVar("_T")
_TIMEOUT_SECONDS = 60
_TLS_KEY = "compatgate.registry_tls"
_HEADERS_VARIABLE = "COMPATGATE_REGISTRY_HEADERS"


def registry_option(*, required: bool = False) -> Callable[[Callable[..., None]], Callable[..., None]]:
    help_text = (
        f"A registry, or a gate. Credentials go in {CREDENTIALS_VARIABLE}: USER:PASSWORD, or a token. "
        f'More headers go in {_HEADERS_VARIABLE}: "Name: value, Name: value".'
    )
    return combine_options(click.option("--registry", metavar="URL", required=required, help=help_text), with_tls)


def without_credentials(url: str) -> str:
    """Return the URL without its credentials, fit to be printed."""
    return str(_parse_url(url).with_user(None))


def read(url: str, work: Callable[[RegistryReader], Awaitable[_T]]) -> _T:
    """Connect to the registry, run `work` to its end, and turn the registry's refusal into a `Failure`."""
    headers = _extra_headers() | authorization(_credentials_for(_parse_url(url)))

    async def connect_and_work() -> _T:
        upstream = Upstream(without_credentials(url), Metrics(), timeout=_TIMEOUT_SECONDS, tls=_shared_tls_context())
        try:
            return await work(RegistryReader(upstream, headers, in_background=True))
        finally:
            await upstream.close()

    try:
        return asyncio.run(connect_and_work())
    except Refusal as refusal:
        raise Failure(f"{without_credentials(url)}: {explain_refusal(refusal)}") from None


def _shared_tls_context() -> ssl.SSLContext:
    """Loading the system's certificates is slow, and a command connects several times for each file."""
    stored = click.get_current_context().meta
    if _TLS_KEY not in stored:
        stored[_TLS_KEY] = tls_context()
    context: ssl.SSLContext = stored[_TLS_KEY]
    return context


def _extra_headers() -> dict[str, str]:
    try:
        return parse_headers(os.environ.get(_HEADERS_VARIABLE, ""))
    except ValueError as error:
        raise Failure(f"{_HEADERS_VARIABLE}: {error}") from None


def _credentials_for(url: URL) -> str | None:
    return f"{url.user or ''}:{url.password}" if url.password else os.environ.get(CREDENTIALS_VARIABLE)


def _parse_url(text: str) -> URL:
    with suppress(ValueError):
        url = URL(text.strip().rstrip("/"))
        if url.scheme in ("http", "https") and url.host:
            return url
    raise Failure("--registry takes a URL, such as http://127.0.0.1:8081")
