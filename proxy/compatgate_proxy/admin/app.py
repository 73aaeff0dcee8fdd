"""The admin port's application. Health and metrics are open; everything else needs a token."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from compatgate_proxy import log
from compatgate_proxy.admin.access import Access
from compatgate_proxy.admin.api import Api
from compatgate_proxy.errors import OwnFault, Refusal
from compatgate_proxy.ledger import Ledger
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.webserver import json_response, refusal_response

Health = Callable[[], Awaitable[Mapping[str, bool]]]
"""Whether `registry` and `ledger` answer, and whether the gate is `accepting` requests."""


def create_app(ledger: Ledger, access: Access, metrics: Metrics, health: Health) -> web.Application:
    async def live(_: web.Request) -> web.Response:
        return json_response({"status": "ok"})

    async def ready(_: web.Request) -> web.Response:
        parts = await health()
        # Without the ledger, reads and known schemas still work, so the gate must stay in service.
        is_ready = parts["registry"] and parts["accepting"]
        status = "ok" if all(parts.values()) else "degraded" if is_ready else "unavailable"
        return json_response({"status": status, **parts}, 200 if is_ready else 503)

    async def scrape(_: web.Request) -> web.Response:
        text = await asyncio.to_thread(generate_latest, metrics.registry)
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application(middlewares=[_json_errors])
    app.add_routes([web.get("/healthz", live), web.get("/readyz", ready), web.get("/metrics", scrape)])
    app.add_routes(Api(ledger, access).routes())
    return app


@web.middleware
async def _json_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return refusal_response(refusal)
    except web.HTTPError as error:
        return refusal_response(Refusal(error.status, error.status, f"{error.reason}: {request.method} {request.path}"))
    except web.RequestPayloadError:
        return refusal_response(Refusal(400, 400, "The request body cannot be read."))
    except Exception:
        log.failure("admin request failed")
        return refusal_response(OwnFault())
