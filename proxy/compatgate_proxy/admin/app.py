"""The admin port's application. Health and metrics are open to anyone, and the rest checks who is asking."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from compatgate_proxy import log
from compatgate_proxy.admin.api.routes import add_api_routes
from compatgate_proxy.admin.console.app import WebConsole
from compatgate_proxy.errors import NotFound, OwnFault, Refusal
from compatgate_proxy.metrics import Metrics
from compatgate_proxy.service.access.authentication import Authenticator
from compatgate_proxy.service.services import Services
from compatgate_proxy.webserver import json_response, refusal_response

_PATHS_FOR_PROGRAMS = ("api", "healthz", "readyz", "metrics")
"""The first segments of the paths whose errors are JSON. Any other error is a page of the console."""
_SCRAPE_THREAD = ThreadPoolExecutor(1, thread_name_prefix="metrics")
"""Scrapes have a thread of their own, so that they neither hold up registrations nor wait for reports."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Health:
    """Whether the gate is accepting requests, and whether the registry and the ledger answer."""

    accepting: bool
    registry: bool
    registry_reached: bool
    """Whether the registry has ever answered this process."""
    ledger: bool


HealthCheck = Callable[[], Awaitable[Health]]


def create_app(services: Services, authenticator: Authenticator, check_health: HealthCheck) -> web.Application:
    console = WebConsole(services, authenticator)
    app = web.Application(middlewares=[_errors(console)], client_max_size=services.config.max_body_bytes)
    app.add_routes(
        [
            web.get("/healthz", _liveness),
            web.get("/readyz", partial(_readiness, check_health)),
            web.get("/metrics", partial(_scrape, services.metrics)),
        ]
    )
    add_api_routes(app, services, authenticator)
    app.add_routes(console.routes())
    return app


async def _liveness(request: web.Request) -> web.Response:
    return json_response({"status": "ok"})


async def _readiness(check_health: HealthCheck, request: web.Request) -> web.Response:
    health = await check_health()
    # A replica that has never reached the registry remembers no answers, and may have a wrong address or certificate.
    if not health.accepting or not health.registry_reached:
        return json_response({"status": "unavailable", **asdict(health)}, 503)
    # Without the ledger or the registry, known schemas still work, so the gate must stay in service.
    return json_response({"status": "ok" if health.ledger and health.registry else "degraded", **asdict(health)})


async def _scrape(metrics: Metrics, request: web.Request) -> web.Response:
    text = await asyncio.get_running_loop().run_in_executor(_SCRAPE_THREAD, generate_latest, metrics.registry)
    return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})


def _errors(console: WebConsole) -> Middleware:
    @web.middleware
    async def answer_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
        is_for_a_program = request.path.removeprefix("/").partition("/")[0] in _PATHS_FOR_PROGRAMS
        try:
            return await handler(request)
        except Refusal as raised:
            refusal = raised
        except web.HTTPError as error:
            refusal = Refusal(error.status, error.status, f"{error.reason}: {request.method} {request.path}")
            if error.status == 404 and not is_for_a_program:
                refusal = NotFound("page", request.path)
        except (web.RequestPayloadError, ConnectionResetError):
            refusal = Refusal(400, 400, "The request body cannot be read.")
        except Exception:
            log.failure("admin request failed")
            refusal = OwnFault()
        return refusal_response(refusal) if is_for_a_program else await console.show_error(request, refusal)

    return answer_errors
