"""Serving the operations: a request is authenticated and validated, and its handler's answer is serialised."""

from functools import partial

import orjson
from aiohttp import web

from compatgate_proxy.admin.access import authenticate, require_role
from compatgate_proxy.admin.api.operations import OPERATIONS, PREFIX, Context, Operation
from compatgate_proxy.admin.api.params import parse_params
from compatgate_proxy.concurrent import in_report_thread
from compatgate_proxy.errors import Refusal
from compatgate_proxy.serialize import to_json
from compatgate_proxy.service.access.authentication import Authenticator
from compatgate_proxy.service.services import Services
from compatgate_proxy.webserver import encode_json


def add_api_routes(app: web.Application, services: Services, authenticator: Authenticator) -> None:
    for operation in OPERATIONS:
        # aiohttp's own pattern for `{name}` matches no braces, but a subject or a field may contain them.
        path_pattern = PREFIX + operation.path.replace("}", ":[^/]+}")
        app.router.add_route(operation.method, path_pattern, partial(_serve, services, authenticator, operation))


async def _serve(
    services: Services, authenticator: Authenticator, operation: Operation, request: web.Request
) -> web.Response:
    holder = await authenticate(authenticator, request)
    require_role(holder, operation.role)
    values = await _read_body(request) if operation.has_body else dict(request.query)
    params = parse_params(operation.params_type, values | request.match_info)
    answer = await operation.handler(Context(services.with_fixed_policy(), holder), params)
    body = await in_report_thread(lambda: encode_json(to_json(answer)))
    headers = {"Cache-Control": "no-store"}
    return web.Response(body=body, status=operation.status, headers=headers, content_type="application/json")


async def _read_body(request: web.Request) -> dict[str, object]:
    try:
        body = orjson.loads(await request.read() or b"{}")
    except orjson.JSONDecodeError as error:
        raise Refusal(422, 422, f"The body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise Refusal(422, 422, "The body must be a JSON object.")
    return body
