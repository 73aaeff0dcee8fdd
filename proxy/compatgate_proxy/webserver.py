"""What both ports share: JSON answers, also to requests that are not HTTP at all."""

import json
from collections.abc import Mapping

import orjson
from aiohttp import web

from compatgate_proxy.errors import Refusal

# Signed tokens and long subjects exceed aiohttp's 8 kB.
LONGEST_LINE = 64 * 1024


def json_response(
    body: object, status: int = 200, headers: Mapping[str, str] | None = None, media_type: str = "application/json"
) -> web.Response:
    return web.Response(body=encode(body), status=status, headers=headers, content_type=media_type)


def encode(body: object) -> bytes:
    try:
        return orjson.dumps(body)
    except orjson.JSONEncodeError:  # an example may hold an integer beyond 64 bits
        return json.dumps(body).encode()


def refusal_response(refusal: Refusal, media_type: str = "application/json") -> web.Response:
    body = {"error_code": refusal.code, "message": refusal.message}
    return json_response(body, refusal.status, refusal.headers, media_type)


class JsonErrors(web.RequestHandler):
    """aiohttp's own answer is plain text, which registry clients cannot parse."""

    def handle_error(
        self, request: web.BaseRequest, status: int = 500, exc: BaseException | None = None, message: str | None = None
    ) -> web.StreamResponse:
        if status != 400:
            return super().handle_error(request, status, exc, message)
        response = refusal_response(Refusal(400, 400, f"The request is not valid HTTP ({type(exc).__name__})."))
        response.force_close()
        return response


class Server(web.Server):
    def __call__(self) -> JsonErrors:
        return JsonErrors(self, loop=self._loop, **self._kwargs)
