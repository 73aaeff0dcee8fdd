"""Keeps observe mode invisible to clients: neither a refusal nor a slow check may change what they get."""

import asyncio
from collections.abc import Coroutine

from aiohttp import web

from compatgate_proxy.errors import Ambiguous, Overloaded, RecordedRefusal, Refusal, UnsafeAlias
from compatgate_proxy.gate import bodies
from compatgate_proxy.gate.request import BrokenBody, ProxyRequest
from compatgate_proxy.gate.routes import READ_METHODS, Route, RouteKind
from compatgate_proxy.ledger.decisions import DecisionKind
from compatgate_proxy.service import unjudged
from compatgate_proxy.service.decisions import DECISION_HEADER
from compatgate_proxy.service.services import Services
from compatgate_proxy.service.unjudged import UnjudgedWrite
from compatgate_proxy.service.writes.registry_settings import CONFIG_KEYS, alias_of

_READ_ONLY_ROUTES = (RouteKind.READ, RouteKind.SCHEMA_BY_ID, RouteKind.LOOKUP, RouteKind.COMPATIBILITY, RouteKind.CHECK)
_DECISION_KINDS = {
    RouteKind.REGISTER: DecisionKind.REGISTER,
    RouteKind.DELETE: DecisionKind.DELETE,
    RouteKind.CONFIG: DecisionKind.CONFIG,
    RouteKind.MODE: DecisionKind.MODE,
}
_WAIT_FOR_VERDICT_SECONDS = 3
"""The least patient client, franz-go, gives up after five seconds."""
_MAX_LATE_CHECKS = 16
"""Each check that goes on after its answer keeps its request body in memory."""


async def refuse_or_forward(services: Services, request: ProxyRequest, route: Route, refusal: Refusal) -> web.Response:
    """Raise the refusal of a request that could not be judged. In observe mode, forward the request as it came."""
    if _is_final(services, request, route, refusal):
        raise refusal
    services = services.with_fixed_policy()
    write = None
    if route.kind not in _READ_ONLY_ROUTES and request.method not in READ_METHODS:
        kind = _DECISION_KINDS.get(route.kind, DecisionKind.WRITE)
        write = UnjudgedWrite(route.subject, kind, request.principal, refusal)

    # A request that went ahead of its verdict has reached the registry, whatever is known about its subject by now.
    if not request.is_forwarded_early and not await _may_forward(services, request, route, refusal):
        if write:
            await unjudged.record_refused(services, write, has_reached_registry=request.has_reached_registry)
        raise refusal

    if write is None:
        return request.relay(await request.forward_as_sent())
    response = request.relay(await unjudged.forward_and_record(services, write, request.forward_as_sent()))
    response.headers[DECISION_HEADER] = "unjudged"
    return response


async def _may_forward(services: Services, request: ProxyRequest, route: Route, refusal: Refusal) -> bool:
    if isinstance(refusal, UnsafeAlias):
        return False
    if services.policy.enforces_anything and (isinstance(refusal, Ambiguous) or _may_hide_alias(request, route)):
        return False  # The request may reach an enforced subject, now or through the alias.
    return await unjudged.is_observed(services, request, route.subject)


def _may_hide_alias(request: ProxyRequest, route: Route) -> bool:
    """Tell whether this is a change of configuration in which the gate cannot rule out an unsafe alias."""
    if route.kind is not RouteKind.CONFIG:
        return False
    try:
        alias_of(bodies.read_setting_change(request, route.subject, CONFIG_KEYS))
    except Refusal:
        return True
    return False


def _is_final(services: Services, request: ProxyRequest, route: Route, refusal: Refusal) -> bool:
    """Tell whether there is nothing left to forward or to record, whatever the mode."""
    only_gate_can_answer = route.kind in (RouteKind.CHECK, RouteKind.REQUEST_APPROVAL) or (
        route.kind is RouteKind.COMPATIBILITY and services.upstream.is_embedded
    )
    return only_gate_can_answer or request.is_forwarded or isinstance(refusal, RecordedRefusal | BrokenBody)


class EarlyForwarder:
    """Forwards an observed registration ahead of a slow verdict, so that its producer does not time out.

    The check goes on after the client has its answer, and is recorded as usual.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._late_checks: set[asyncio.Task[web.StreamResponse]] = set()

    async def answer_in_time(
        self, request: ProxyRequest, route: Route, answering: Coroutine[None, None, web.StreamResponse]
    ) -> web.StreamResponse:
        check = asyncio.ensure_future(answering)
        await asyncio.wait([check], timeout=_WAIT_FOR_VERDICT_SECONDS)
        if check.done():
            return await check
        services = self._services.with_fixed_policy()
        if not await unjudged.is_observed(services, request, route.subject):
            return await check
        # The check may have moved on while the registry was asked about aliases.
        if check.done() or request.is_forwarded or not request.is_body_read:
            return await check
        if len(self._late_checks) < _MAX_LATE_CHECKS:
            self._late_checks.add(check)
            check.add_done_callback(self._forget)
            reply = await request.forward_early()
        else:
            check.cancel()  # The version is still judged, when its subject is next reconciled.
            write = UnjudgedWrite(route.subject, DecisionKind.REGISTER, request.principal, Overloaded())
            reply = await unjudged.forward_and_record(services, write, request.forward_early())
        unjudged.note_forwarded_early(self._services, request, route.subject, reply)
        return request.relay(reply)

    def _forget(self, check: asyncio.Task[web.StreamResponse]) -> None:
        self._late_checks.discard(check)
        if not check.cancelled():
            check.exception()  # The client has had its answer, so asyncio need not warn of an unseen exception.
