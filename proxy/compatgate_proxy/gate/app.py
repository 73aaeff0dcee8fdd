"""The registry port's one handler. Whatever goes wrong, the client gets the registry's kind of JSON error."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import assert_never

from aiohttp import web

from compatgate_proxy import log
from compatgate_proxy.errors import Ambiguous, Forbidden, Refusal, Unavailable
from compatgate_proxy.gate import deletes, dry_run, known, register, settings
from compatgate_proxy.gate.call import BrokenBody, Call
from compatgate_proxy.gate.guarded import EVERY_SUBJECT
from compatgate_proxy.gate.routes import Kind, Route, classify
from compatgate_proxy.gate.services import Services
from compatgate_proxy.gate.survey import resolve
from compatgate_proxy.ledger.decisions import Decision, Outcome
from compatgate_proxy.webserver import refusal_response

_READ_ONLY = (Kind.READ, Kind.SCHEMA_BY_ID, Kind.LOOKUP, Kind.COMPATIBILITY, Kind.CHECK)
_RECORDED_AS = {Kind.REGISTER: "register", Kind.DELETE: "delete", Kind.CONFIG: "config", Kind.MODE: "mode"}
_BODIES_IN_FLIGHT = 16
"""Bodies of the largest size that may be in memory at once."""


class Gate:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._requests = 0
        self._bytes = 0
        metrics = services.metrics
        self._durations = {kind: metrics.request_duration.labels(kind) for kind in Kind}
        self._answers = {(kind, n): metrics.responses.labels(kind, f"{n}xx") for kind in Kind for n in (2, 3, 4, 5)}

    async def handle(self, request: web.BaseRequest) -> web.Response:
        started, config = time.perf_counter(), self._services.config
        call = Call(request, self._services.upstream)
        route = Route(Kind.UNKNOWN)
        size = min(request.content_length or 2**16, config.max_body_bytes) if request.body_exists else 0
        self._requests += 1
        self._bytes += size
        try:
            if self._requests > config.max_requests or (
                size and self._bytes > _BODIES_IN_FLIGHT * config.max_body_bytes
            ):
                self._services.metrics.shed.inc()
                raise Unavailable("it is overloaded")
            try:
                route = classify(call.method, call.path)
                response = await self._dispatch(call, route)
            except Refusal as refusal:
                response = await self._despite(call, route, refusal)
            except Exception:
                log.failure("request failed")
                fault = Unavailable("it met a fault of its own, and its log has the details")
                response = await self._despite(call, route, fault)
        except Refusal as refusal:
            response = refusal_response(refusal, call.media_type)
        finally:
            self._requests -= 1
            self._bytes -= size
        self._durations[route.kind].observe(time.perf_counter() - started)
        self._answers[route.kind, min(max(response.status // 100, 2), 5)].inc()
        return response

    async def _dispatch(self, call: Call, route: Route) -> web.Response:
        services, subject = self._services, route.subject or ""
        if call.request.body_exists:
            await call.read_body(services.config.max_body_bytes)
        match route.kind:
            case Kind.SCHEMA_BY_ID:
                return call.relay(await services.schemas_by_id.get(call))
            case Kind.READ:
                return call.relay(await call.forward_as_sent())
            case Kind.REGISTER:
                return await register.register(services, call, subject)
            case Kind.LOOKUP:
                return await known.look_up(services, call, subject)
            case Kind.COMPATIBILITY:
                return await dry_run.compatibility(services, call, subject, route.version)
            case Kind.CHECK:
                return await dry_run.check(services, call, subject)
            case Kind.DELETE:
                return await deletes.delete(services, call, subject, route.version)
            case Kind.CONFIG:
                return await settings.configure(services, call, route.subject)
            case Kind.MODE:
                return await settings.set_mode(services, call, route.subject)
            case Kind.DELETE_CONTEXT:
                return await settings.delete_context(services, call, subject)
            case Kind.TAGS:
                raise Forbidden("tagging copies a version without a check. Register the tagged schema itself.")
            case Kind.UNKNOWN:
                return await settings.other_write(services, call, route.path)
            case _:
                assert_never(route.kind)

    async def _despite(self, call: Call, route: Route, refusal: Refusal) -> web.Response:
        """Record what could not be judged. Then raise it, or in observe mode forward the request as it came."""
        services = self._services
        is_decided = isinstance(refusal, register.Recorded) or "Compatgate-Decision" in refusal.headers
        if is_decided or call.is_forwarded or isinstance(refusal, BrokenBody) or route.kind is Kind.CHECK:
            raise refusal
        is_write = route.kind not in _READ_ONLY and call.method not in ("GET", "HEAD", "OPTIONS")
        is_embedded_check = route.kind is Kind.COMPATIBILITY and services.upstream.is_embedded
        if is_embedded_check or not await self._is_observed(call, route, refusal):
            # The registry's refusal of a caller, and our own outages, are not decisions.
            is_ours = isinstance(refusal, Forbidden) or refusal.status not in (401, 403, 404, 429, 503)
            if is_write and is_ours:
                await services.recorder.record_if_possible(self._decision(call, route, refusal))
            raise refusal
        reply = await call.forward_as_sent()
        if is_write and reply.status not in (401, 403):
            if route.kind is not Kind.REGISTER:
                services.forget_schemas()
            outcome = Outcome.COMMITTED if reply.status < 300 else Outcome.REGISTRY_REFUSED
            decision = replace(self._decision(call, route, refusal), decision="unjudged", enforced=False)
            fold = None if outcome is Outcome.COMMITTED else decision.fold
            await services.recorder.record_if_possible(replace(decision, outcome=outcome, fold=fold))
        response = call.relay(reply)
        if is_write:
            response.headers["Compatgate-Decision"] = "unjudged"
        return response

    async def _is_observed(self, call: Call, route: Route, refusal: Refusal) -> bool:
        policy, subject = self._services.policy, route.subject
        if not policy.enforces_anything:
            return True
        if subject is None or subject.endswith(":") or isinstance(refusal, Ambiguous):
            return False
        if policy.for_subject(subject).enforced:
            return False
        with suppress(Refusal):  # an observed name may be an alias of an enforced subject
            subject, _ = await resolve(call.reader, subject)
        return not policy.for_subject(subject).enforced

    def _decision(self, call: Call, route: Route, refusal: Refusal) -> Decision:
        decision = register.unjudged(self._services, call, route.subject or EVERY_SUBJECT, refusal)
        kind = _RECORDED_AS.get(route.kind, "write")
        is_refused = isinstance(refusal, Forbidden)
        return replace(decision, kind=kind, decision="reject" if is_refused else "unjudged", enforced=True)
