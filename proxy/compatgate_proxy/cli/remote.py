"""The connection to the registry or gate that `--registry` names."""

import asyncio
import os
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import click
from yarl import URL

from compatgate_proxy.cli.failure import Failure
from compatgate_proxy.cli.tls import tls_context
from compatgate_proxy.config import authorization, parse_headers
from compatgate_proxy.errors import Refusal
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.registry.client import Upstream
from compatgate_proxy.registry.direct import explain_refusal
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.registry.variables import CREDENTIALS_VARIABLE, HEADERS_VARIABLE

_T = TypeVar("_T")
_TIMEOUT_SECONDS = 60
_TLS_KEY = "compatgate.registry_tls"


def without_credentials(url: str) -> str:
    """Return the URL without its credentials, fit to be printed."""
    return str(_parse_url(url).with_user(None))


def read(
    url: str,
    work: Callable[[RegistryReader], Awaitable[_T]],
    timeout: float = _TIMEOUT_SECONDS,
    *,
    is_patient: bool = True,
) -> _T:
    """Connect to the registry, run `work` to its end, and turn the registry's refusal into a `Failure`.

    With `is_patient`, a call waits for minutes while the registry limits its rate.
    """
    headers = _extra_headers() | authorization(_credentials_for(_parse_url(url)))

    async def connect_and_work() -> _T:
        upstream = Upstream(without_credentials(url), Metrics(), timeout=timeout, tls=_shared_tls_context())
        try:
            return await work(RegistryReader(upstream, headers, in_background=is_patient))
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
        return parse_headers(os.environ.get(HEADERS_VARIABLE, ""))
    except ValueError as error:
        raise Failure(f"{HEADERS_VARIABLE}: {error}") from None


def _credentials_for(url: URL) -> str | None:
    return f"{url.user or ''}:{url.password}" if url.password else os.environ.get(CREDENTIALS_VARIABLE)


def _parse_url(text: str) -> URL:
    with suppress(ValueError):
        url = URL(text.strip().rstrip("/"))
        if url.scheme in ("http", "https") and url.host:
            return url
    raise Failure("--registry takes a URL, such as http://127.0.0.1:8081")
