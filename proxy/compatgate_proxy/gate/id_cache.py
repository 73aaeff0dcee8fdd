"""Caches the registry's answers to `GET /schemas/ids/{id}`, for a short while and only for the same credentials."""

import asyncio
import re
from hashlib import blake2b
from typing import NamedTuple

from aiohttp import web
from cachetools import TTLCache

from compatgate_proxy.gate.request import ProxyRequest
from compatgate_proxy.own_reads import CHECK_PARAMETER, CHECK_VALUE
from compatgate_proxy.registry.client import Reply
from compatgate_proxy.registry.reader import TRACING_HEADERS
from compatgate_proxy.service.fetches import FetchLog
from compatgate_rules import subjects
from compatgate_rules.text.wording import printable

_RAW_TRACING_HEADERS = frozenset(name.encode() for name in TRACING_HEADERS)
_CACHE_BYTES = 32 * 2**20
_LARGEST_CACHED_BYTES = _CACHE_BYTES // 8
_ID_PATH = re.compile(r"(?:/contexts/(?P<context>[^/]*))?/schemas/ids/(?P<id>\d{1,18})\b")


class _IdRequest(NamedTuple):
    """Who asks for which id. It is the same for every request that one cached reply serves."""

    schema_id: int
    context: str
    principal: str | None

    @classmethod
    def of(cls, request: ProxyRequest) -> "_IdRequest | None":
        match = _ID_PATH.search(request.http.path)
        if match is None or request.http.query.get(CHECK_PARAMETER) == CHECK_VALUE:
            return None
        path_context = None if match["context"] is None else subjects.parse_context(match["context"])
        context = subjects.context_of(request.http.query.get("subject", ""), path_context or "")
        return cls(int(match["id"]), printable(context[:200]), request.principal)


class SchemaIdCache:
    """Every consumer asks for the same few ids as it starts. Concurrent misses share one call to the registry."""

    def __init__(self, seconds: float, fetches: FetchLog) -> None:
        self._is_enabled = seconds > 0
        self._fetches = fetches
        self._cached: TTLCache[bytes, tuple[Reply, _IdRequest | None]] = TTLCache(
            _CACHE_BYTES, seconds, getsizeof=lambda entry: _estimated_bytes(entry[0])
        )
        self._in_flight: dict[bytes, asyncio.Future[Reply]] = {}

    def get(self, http_request: web.BaseRequest) -> Reply | None:
        """Return the cached reply, if any. This is the hottest path, so it runs before the request is classified."""
        if "/schemas/ids/" not in http_request.raw_path or http_request.method != "GET":
            return None
        try:
            reply, id_request = self._cached[request_key(http_request)]
        except KeyError:
            return None
        if id_request:
            self._fetches.note(id_request.schema_id, id_request.context, id_request.principal or http_request.remote)
        return reply

    async def fetch(self, request: ProxyRequest) -> Reply:
        """Ask the registry, and cache its reply."""
        # The highest id changes with every registration.
        if not self._is_enabled or request.flag("fetchMaxId"):
            reply = await request.forward_read()
        else:
            key = request_key(request.http)
            is_first = key not in self._in_flight
            if is_first:
                self._in_flight[key] = asyncio.ensure_future(self._fetch_and_cache(request, key, self._in_flight))
            reply = await asyncio.shield(self._in_flight[key])
            if reply.rest and not is_first:  # A streamed reply can have only one reader.
                reply = await request.forward_read()
        # Only a 200 shows that the registry has accepted the name under which the client is noted.
        if reply.status == 200 and (id_request := _IdRequest.of(request)):
            self._fetches.note(id_request.schema_id, id_request.context, id_request.principal or request.http.remote)
        return reply

    def forget(self) -> None:
        """Drop the cached replies. The calls in flight may bring stale ones, so their replies are not cached."""
        self._cached.clear()
        self._in_flight = {}

    async def _fetch_and_cache(
        self, request: ProxyRequest, key: bytes, in_flight: dict[bytes, asyncio.Future[Reply]]
    ) -> Reply:
        try:
            reply = await request.forward_read(stream_above=_LARGEST_CACHED_BYTES)
        finally:
            del in_flight[key]
        is_outdated = in_flight is not self._in_flight
        is_schema = reply.status == 200 and not reply.rest and "html" not in reply.headers.get("Content-Type", "")
        if is_schema and not is_outdated and _estimated_bytes(reply) < _LARGEST_CACHED_BYTES:
            self._cached[key] = reply, _IdRequest.of(request)
        return reply


def request_key(http_request: web.BaseRequest, body: bytes = b"") -> bytes:
    """Hash everything that the registry would see, except for the headers that only trace the request."""
    parts: list[bytes] = []
    for header in http_request.raw_headers:
        if header[0].lower() not in _RAW_TRACING_HEADERS:
            parts += header
    if http_request.secure:
        parts.append(repr(http_request.get_extra_info("peercert")).encode())
    parts += (http_request.raw_path.encode(errors="surrogateescape"), b"\0", body)
    return blake2b(b"\n".join(parts)).digest()


def _estimated_bytes(reply: Reply) -> int:
    return len(reply.body) + 2000
