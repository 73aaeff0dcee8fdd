"""The entry point of the registry port. Whatever goes wrong, the client gets an error in the registry's JSON format."""

import time

from aiohttp import web

from compatgate_proxy import log
from compatgate_proxy.errors import Overloaded, OwnFault, Refusal
from compatgate_proxy.gate import handlers
from compatgate_proxy.gate.id_cache import SchemaIdCache
from compatgate_proxy.gate.observe_mode import EarlyForwarder, refuse_or_forward
from compatgate_proxy.gate.request import BodyMemoryBudget, ProxyRequest
from compatgate_proxy.gate.routes import Route, RouteKind, classify
from compatgate_proxy.gate.stale_answers import StaleAnswers
from compatgate_proxy.service.services import Services
from compatgate_proxy.service.unjudged import may_be_observed
from compatgate_proxy.webserver import refusal_response
from compatgate_proxy.workers.requester import Requester, current_requester

_UNCLASSIFIED = Route(RouteKind.UNKNOWN)
_LARGEST_BODIES_IN_MEMORY = 16
"""How many bodies of the largest allowed size may be in memory at once."""


class Gate:
    """The HTTP handler of the registry port. It relays reads itself, and passes other requests to `handlers`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._early_forwarder = EarlyForwarder(services)
        self._id_cache = SchemaIdCache(services.config.id_cache_seconds, services.fetches)
        services.on_forget_schemas(self._id_cache.forget)
        self._stale_answers = StaleAnswers(services)
        self._requests_in_flight = 0
        self._body_budget = BodyMemoryBudget(_LARGEST_BODIES_IN_MEMORY * services.config.max_body_bytes)
        # Looking up a metric by its labels is slow, so that is done once, here.
        metrics = services.metrics
        self._durations = {kind: metrics.request_duration.labels(kind) for kind in RouteKind}
        self._responses = {
            (kind, status_class): metrics.responses.labels(kind, f"{status_class}xx")
            for kind in RouteKind
            for status_class in (2, 3, 4, 5)
        }
        self._count_cache_hit = self._responses[RouteKind.SCHEMA_BY_ID, 2].inc
        self._time_cache_hit = self._durations[RouteKind.SCHEMA_BY_ID].observe

    async def handle(self, http_request: web.BaseRequest) -> web.StreamResponse:
        """Answer one request, and count it in the metrics."""
        started = time.perf_counter()
        if cached := self._id_cache.get(http_request):
            self._count_cache_hit()
            self._time_cache_hit(time.perf_counter() - started)
            return web.Response(headers=cached.headers.copy(), body=cached.body)
        request = ProxyRequest(http_request, self._services.upstream, self._body_budget)
        self._requests_in_flight += 1
        try:
            route, response = await self._classify_and_answer(request)
        finally:
            self._requests_in_flight -= 1
            request.release()
        if request.early_response:
            response = await request.early_response
        status_class = min(max(response.status // 100, 2), 5)
        self._durations[route.kind].observe(time.perf_counter() - started)
        self._responses[route.kind, status_class].inc()
        return response

    async def _classify_and_answer(self, request: ProxyRequest) -> tuple[Route, web.StreamResponse]:
        services, stale_answers = self._services, self._stale_answers
        is_overloaded = self._requests_in_flight > services.config.max_requests
        route = _UNCLASSIFIED
        response: web.StreamResponse
        try:
            if stale_answers.is_registry_hanging and (
                answered := await stale_answers.answer_without_asking(request, is_overloaded=is_overloaded)
            ):
                return answered
            if is_overloaded:
                raise Overloaded
            try:
                route = classify(request.method, request.path)
            except Refusal as refusal:
                response = await refuse_or_forward(services, request, route, refusal)
            else:
                answering = self._answer(request, route)
                if route.kind is RouteKind.REGISTER and may_be_observed(services, route.subject):
                    answering = self._early_forwarder.answer_in_time(request, route, answering)
                elif route.subject:  # Observe mode drops no registration, because the registry alone would not.
                    current_requester.set(Requester(route.subject, request.is_abandoned))
                response = await answering
        except Refusal as refusal:
            if isinstance(refusal, Overloaded):
                services.metrics.shed.inc()
            response = refusal_response(refusal, request.media_type)
        return route, stale_answers.conclude(request, route, response)

    async def _answer(self, request: ProxyRequest, route: Route) -> web.StreamResponse:
        """Read the body and handle the request. If that fails, observe mode may still forward it."""
        services = self._services
        try:
            if request.http.body_exists and not request.body:
                await request.read_body(services.config.max_body_bytes)
            self._stale_answers.answer_if_late(request, route)
            if route.kind is RouteKind.READ:
                return await request.stream(await request.forward_read())
            if route.kind is RouteKind.SCHEMA_BY_ID:
                return await request.stream(await self._id_cache.fetch(request))
            # This comes after the body, so that a slow client cannot hold on to a policy that has been replaced.
            services = services.with_fixed_policy()
            return await handlers.BY_ROUTE[route.kind](services, request, route)
        except Refusal as refusal:
            return await refuse_or_forward(services, request, route, refusal)
        except Exception:
            log.failure("request failed")
            return await refuse_or_forward(services, request, route, OwnFault())
