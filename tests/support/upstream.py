"""An upstream registry that records its requests and can be made to misbehave. Another registry answers them."""

import asyncio
import re
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
from aiohttp import web
from multidict import CIMultiDictProxy
from yarl import URL

from tests.support.gate import MEDIA_TYPE, Client
from tests.support.peers import Peer, embedded_registry

UNREAD = {"schemaType": "THRIFT", "schema": "struct Order { 1: string id }"}
"""A schema of a type that a registry's plug-in could add, and that the gate cannot read."""
_UNREAD_AS_STORED = re.compile(rb'"PROTOBUF"(?=(?:(?!"schemaType").)*"schema":"struct )')


def load_unread(registry: Client, subject: str) -> str:
    """Put `UNREAD` into the store behind an `Upstream`, which keeps it as Protobuf and shows it as its own type."""
    assert registry.send("POST", f"/subjects/{subject}/versions", UNREAD | {"schemaType": "PROTOBUF"}).status == 200
    return subject


class RecordedRequest(NamedTuple):
    method: str
    path: str
    """The path as it was sent, with its query string."""
    headers: CIMultiDictProxy[str]
    body: bytes

    @property
    def is_registration(self) -> bool:
        path = self.path.partition("?")[0]
        return self.method == "POST" and path.endswith("/versions") and "/compatibility/" not in path

    @property
    def may_write(self) -> bool:
        """Whether this is anything but a read, a compatibility check or a lookup (`POST /subjects/NAME`)."""
        segments = self.path.partition("?")[0].split("/")[1:]
        is_question = segments[0] == "compatibility" or (len(segments) == 2 and segments[0] == "subjects")
        return self.method not in ("GET", "HEAD") and not (self.method == "POST" and is_question)


Proceed = Callable[..., Awaitable[web.Response]]
Fault = Callable[[RecordedRequest, Proceed], Awaitable[web.Response]]
"""A handler that answers in place of the registry. It may call its second argument to get the real answer."""


def error(status: int, code: int, message: str) -> web.Response:
    return web.json_response({"error_code": code, "message": message}, status=status)


class Upstream:
    def __init__(self, store_url: str, loop: asyncio.AbstractEventLoop, base: str, tls: Any) -> None:
        self.direct = Client(store_url)
        """A client whose requests bypass both the gate and the recording."""
        self.seen: list[RecordedRequest] = []
        self.fault: Fault | None = None
        self._loop = loop
        self._base = base
        self._tls = tls
        self._port = 0  # The first start picks a free port, and a restart keeps it.

    @property
    def url(self) -> str:
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self._port}{self._base}"

    def asked(self) -> list[RecordedRequest]:
        """Return the recorded requests without the gate's health probe, which runs on a timer."""
        return [request for request in self.seen if (request.method, request.path) != ("GET", f"{self._base}/config")]

    def writes(self) -> list[tuple[str, str]]:
        return [(request.method, request.path) for request in self.seen if request.may_write]

    @contextmanager
    def misbehaving(self, fault: Fault) -> Iterator[None]:
        self.fault = fault
        try:
            yield
        finally:
            self.fault = None

    def start(self) -> None:
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    def stop(self) -> None:
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()

    async def _start(self) -> None:
        self._session = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        server = web.Server(self._handle, access_log=None, auto_decompress=False)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, ssl_context=self._tls).start()
        self._port = self._runner.addresses[0][1]

    async def _stop(self) -> None:
        await self._runner.cleanup()
        await self._session.close()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        recorded = RecordedRequest(request.method, request.raw_path, request.headers, await request.content.read())
        self.seen.append(recorded)

        async def proceed(path: str = recorded.path, body: bytes = recorded.body) -> web.Response:
            if not path.startswith(self._base):
                return error(404, 404, "Not the registry's API")
            url = URL(self.direct.url + path.removeprefix(self._base), encoded=True)
            headers = {"Content-Type": MEDIA_TYPE}
            body = body.replace(b'"THRIFT"', b'"PROTOBUF"')
            async with self._session.request(recorded.method, url, data=body or None, headers=headers) as reply:
                answer = _UNREAD_AS_STORED.sub(b'"THRIFT"', await reply.read())
                response = web.Response(status=reply.status, body=answer, content_type=reply.content_type)
            if reply.status == 200 and "gzip" in recorded.headers.get("Accept-Encoding", ""):  # As Confluent does.
                response.enable_compression(web.ContentCoding.gzip)
            return response

        if self.fault:
            return await self.fault(recorded, proceed)
        return await proceed()


@contextmanager
def recording_upstream(
    folder: Path, base: str = "", tls: Any = None, registry: Peer | None = None
) -> Iterator[Upstream]:
    """Start an upstream whose answers come from `registry`, or else from a new embedded registry."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    folder.mkdir(parents=True, exist_ok=True)
    with nullcontext(registry) if registry else embedded_registry(folder / "upstream.db") as store:
        upstream = Upstream(store.url, loop, base, tls)
        upstream.start()
        try:
            yield upstream
        finally:
            upstream.stop()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
