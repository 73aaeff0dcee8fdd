"""The aiohttp application. The event loop only routes and moves bytes; handlers run on the database's threads."""

import json
import logging
import sqlite3
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from aiohttp import hdrs, web

from compatgate_proxy.registry.embedded import routing
from compatgate_proxy.registry.embedded.database import Database
from compatgate_proxy.registry.embedded.errors import ApiError, Code
from compatgate_proxy.registry.reader import media_type_for

logger = logging.getLogger(__name__)

_DATABASE = web.AppKey("database", Database)
# The gate in front enforces the limit that operators set.
_MAX_BODY_BYTES = 256 * 1024 * 1024


def create_app(path: Path) -> web.Application:
    """A registry stored at `path`. Its startup creates or opens the file, or raises `EmbeddedStoreError`."""

    async def store(app: web.Application) -> AsyncIterator[None]:
        database = app[_DATABASE] = Database(path)
        try:
            await database.open()
            yield
        finally:
            await database.close()

    app = web.Application(client_max_size=_MAX_BODY_BYTES)
    app.cleanup_ctx.append(store)
    app.router.add_route(hdrs.METH_ANY, r"/{path:[\s\S]*}", _handle)
    return app


async def _handle(request: web.Request) -> web.Response:
    media_type = media_type_for(request.headers.get(hdrs.ACCEPT, ""))
    try:
        body = await _answer(request)
    except ApiError as error:
        refusal = json.dumps({"error_code": error.code, "message": str(error)})
        return web.Response(status=error.code.status, body=refusal.encode(), content_type=media_type)
    return web.Response(status=204) if body is None else web.Response(body=body, content_type=media_type)


async def _answer(request: web.Request) -> bytes | None:
    match = routing.match(request.method, request.raw_path)
    try:
        body = await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise ApiError(Code.BODY_TOO_LARGE, f"The request body is over {_MAX_BODY_BYTES} bytes") from None
    except (web.RequestPayloadError, ConnectionError) as error:
        raise ApiError(Code.BAD_REQUEST, f"The request body cannot be read: {error}") from None
    try:
        return await request.app[_DATABASE].run(partial(match.answer, body), write=match.writes)
    except sqlite3.Error as error:
        logger.error("The embedded registry's store failed: %s", error)
        raise ApiError(Code.STORE_FAILED, f"The embedded registry's store failed: {error}") from error
