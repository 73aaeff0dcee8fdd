"""What the registry port and the admin port share: JSON errors even for invalid HTTP, and limits on connections."""

import asyncio
import json
import ssl
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, cast

import orjson
from aiohttp import web

from compatgate_proxy.config import Address
from compatgate_proxy.errors import Refusal, StartError

MAX_LINE_BYTES = 64 * 1024
"""The limit on a request line or header. Signed tokens and long subjects exceed aiohttp's default of 8 kB."""
BACKLOG = 2048
_PROGRESS_CHECKS = 4
"""How often a connection is looked at within the time for which it may stall."""


async def listen(runner: web.BaseRunner, address: Address, tls: ssl.SSLContext | None, option: str) -> str:
    """Listen on the address, and return its URL with the port that was bound. `option` names it in an error."""
    try:
        await web.TCPSite(runner, address.host, address.port, ssl_context=tls, backlog=BACKLOG).start()
    except OSError as error:
        raise StartError(f"cannot listen on {address.host}:{address.port} ({option}): {error.strerror}") from None
    host = f"[{address.host}]" if ":" in address.host else address.host
    return f"{'https' if tls else 'http'}://{host}:{runner.addresses[0][1]}"


def json_response(
    body: object, status: int = 200, headers: Mapping[str, str] | None = None, media_type: str = "application/json"
) -> web.Response:
    return web.Response(body=encode_json(body), status=status, headers=headers, content_type=media_type)


def encode_json(body: object) -> bytes:
    try:
        return orjson.dumps(body)
    except orjson.JSONEncodeError:
        # orjson refuses integers beyond 64 bits, which an example record may hold.
        return json.dumps(body).encode()


def refusal_response(refusal: Refusal, media_type: str = "application/json") -> web.Response:
    body = {"error_code": refusal.code, "message": refusal.message}
    return json_response(body, refusal.status, refusal.headers, media_type)


class _ClientConnection(web.RequestHandler):
    """One connection to either port.

    aiohttp's keep-alive time-out closes it while it is idle or has sent only part of a request's headers. This class
    gives a request's body, and a client that has stopped reading, the same time.
    """

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        # aiohttp drops its own reference on closing, but a transport stays open until its buffer has been read.
        self._socket = cast(asyncio.Transport, transport)
        self._drains = 0
        self._check_progress(None, 0)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._next_check.cancel()
        super().connection_lost(exc)

    def resume_writing(self) -> None:
        self._drains += 1
        super().resume_writing()

    def _check_progress(self, earlier_wait: object, checks_without_progress: int) -> None:
        wait = self._wait_for_client()
        checks_without_progress = checks_without_progress + 1 if wait is not None and wait == earlier_wait else 0
        if checks_without_progress >= _PROGRESS_CHECKS:
            self._socket.abort()
            return
        self._next_check: asyncio.TimerHandle = self._loop.call_later(
            self.keepalive_timeout / _PROGRESS_CHECKS, self._check_progress, wait, checks_without_progress
        )

    def _wait_for_client(self) -> object:
        """Describe what the client has yet to read or send, by a value that changes when it has done so."""
        if unread_bytes := self._socket.get_write_buffer_size():
            return self._drains, unread_bytes
        request = self._current_request
        return request.content if request is not None and not request.content.is_eof() else None

    def handle_error(
        self, request: web.BaseRequest, status: int = 500, exc: BaseException | None = None, message: str | None = None
    ) -> web.StreamResponse:
        """Answer invalid HTTP in JSON, because registry clients cannot parse aiohttp's plain text."""
        if status != 400:
            return super().handle_error(request, status, exc, message)
        response = refusal_response(Refusal(400, 400, f"The request is not valid HTTP ({type(exc).__name__})."))
        response.force_close()
        return response


class PortServer(web.Server):
    """The HTTP server of either port. `options` are those of aiohttp's own server."""

    def __init__(
        self, handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]], idle_seconds: float, **options: Any
    ) -> None:
        super().__init__(handler, access_log=None, keepalive_timeout=idle_seconds, **options)

    def __call__(self) -> _ClientConnection:
        return _ClientConnection(self, loop=self._loop, **self._kwargs)
