"""One handler for each kind of route that is not a plain read. Each validates, calls a use case and answers."""

from collections.abc import Awaitable, Callable
from fnmatch import fnmatchcase

from aiohttp import web

from compatgate_proxy.clock import timestamp
from compatgate_proxy.errors import Ambiguous, Forbidden, Refusal
from compatgate_proxy.gate import bodies
from compatgate_proxy.gate.request import ProxyRequest
from compatgate_proxy.gate.routes import Route, RouteKind
from compatgate_proxy.registry.client import SUBJECT_NOT_FOUND, Reply
from compatgate_proxy.service.access.links import link_to_approval
from compatgate_proxy.service.approvals import requests
from compatgate_proxy.service.history.snapshot import preload_if_annotated
from compatgate_proxy.service.registration import dry_run, lookup
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_proxy.service.registration.lookup import KnownSchema
from compatgate_proxy.service.registration.register import register
from compatgate_proxy.service.registration.repairs import with_repair
from compatgate_proxy.service.services import Services
from compatgate_proxy.service.writes import deletes, registry_settings
from compatgate_proxy.service.writes.registry_settings import CONFIG_KEYS, UncheckedWrite
from compatgate_rules.subjects import context_of
from compatgate_rules.text.wording import show


async def register_schema(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    result = await register(services, request, route.subject, bodies.read_registration(request))
    if isinstance(result, KnownSchema):
        return _answer_as_registered(request, result)
    return request.relay_write(result)


def _answer_as_registered(request: ProxyRequest, known: KnownSchema) -> web.Response:
    """Answer as the registry answers a registration, given its reply to a lookup."""
    version = known.reply.json()
    # Registries from 8.0 on, which give a guid, answer with the whole version. Older clients refuse unknown keys.
    if "guid" in version:
        return request.answer({key: value for key, value in version.items() if key not in ("subject", "ts", "deleted")})
    return request.answer({"id": known.version.id})


async def look_up(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    """Relay the registry's answer, unless only the gate's annotations kept it from finding the schema."""
    await preload_if_annotated(services, request.reader, route.subject)
    await request.reader.require_safe_name(route.subject)
    remembered = lookup.remembered_annotated(services, request, route.subject)
    body = _lookup_body(request) if remembered else None
    if remembered and body and (known := await lookup.find_annotated(request, remembered, body)):
        return request.relay(known.reply)
    reply = await request.forward_as_sent()
    if not _may_have_missed(services, route.subject, reply) or not (body := body or _lookup_body(request)):
        return request.relay(reply)
    request.is_schema_missing = not services.policy.for_subject(route.subject).annotate_metadata
    known = await lookup.find_after_miss(services, request, route.subject, body, with_deleted=request.flag("deleted"))
    return request.relay(known.reply if known else reply)


def _lookup_body(request: ProxyRequest) -> RegistrationBody | None:
    """Return None for a body that the gate would not register. The registry alone answers a lookup of that."""
    try:
        return bodies.read_registration(request)
    except Refusal:
        return None


def _may_have_missed(services: Services, subject: str, reply: Reply) -> bool:
    if reply.status == 404:
        return reply.error().code != SUBJECT_NOT_FOUND
    if reply.status != 200 or not services.policy.for_subject(subject).annotate_metadata:
        return False
    # After a miss in the default context, the registry answers from any other context that has the schema.
    answer = reply.json()
    found_in = answer.get("subject") if isinstance(answer, dict) else None
    return isinstance(found_in, str) and context_of(found_in) not in (context_of(subject), context_of(""))


async def check_compatibility(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    """Answer the registry's `/compatibility` route, which must predict what a registration would come to."""
    if await dry_run.is_left_to_registry(services, request, route.subject):
        return request.relay(await request.forward_as_sent())
    body = bodies.read_registration(request)
    if route.version is None or route.version == "latest":
        objections = await dry_run.objections_to_registering(services, request, route.subject, body)
    else:
        objections = await dry_run.conflicts_with_version(services, request, route.subject, body, route.version)
    details = {"messages": objections} if request.flag("verbose") else {}
    return request.answer({"is_compatible": not objections, **details})


async def check(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    """Answer the gate's own dry-run route with the whole verdict."""
    body = bodies.read_registration(request)
    renames = bodies.read_renames(request)
    prediction = await dry_run.check(services, request, route.subject, body, bodies.reference_files(body))
    if prediction.check_input:
        verdict = await with_repair(services, prediction.verdict, prediction.check_input, renames)
        prediction = prediction._replace(verdict=verdict)
    return await _answer_with_prediction(services, request, prediction)


async def request_approval(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    """Answer as `check` does, after opening the approval that the registration would need."""
    body = bodies.read_registration(request)
    planned = requests.PlannedRegistration(body, bodies.reference_files(body), bodies.pull_request_link(body))
    prediction = await requests.request_approval(services, request, route.subject, planned)
    return await _answer_with_prediction(services, request, prediction)


async def _answer_with_prediction(
    services: Services, request: ProxyRequest, prediction: dry_run.Prediction
) -> web.Response:
    answer = prediction.verdict.to_dict()
    if approval := prediction.approval:
        # This port takes no token, so it tells no more of an approval than a held registration is told.
        answer["approval"] = {
            "id": approval.id,
            "status": approval.status,
            "url": await link_to_approval(services, approval.id),
            "expires_at": timestamp(approval.expires_at),
            "decided_by": approval.decided_by,
            "reason": approval.reason,
            "awaited": approval.awaited,
            "approved_by": approval.approved_by,
        }
    return request.answer(answer)


async def delete(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    is_permanent = request.flag("permanent")
    return request.relay_write(
        await deletes.delete(services, request, route.subject, route.version, is_permanent=is_permanent)
    )


async def change_config(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    change = bodies.read_setting_change(request, route.subject or None, CONFIG_KEYS)
    write = await registry_settings.change_config(services, request, change)
    if write.reply.status == 200:
        lookup.note_configuration_change(services, request, change.scope, change.document)
    return request.relay_write(write)


async def change_mode(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    change = bodies.read_setting_change(request, route.subject or None, ("mode",))
    return request.relay_write(await registry_settings.change_mode(services, request, change))


async def delete_context(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    return request.relay_write(await registry_settings.delete_context(services, request, route.subject))


async def refuse_tagging(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    raise Forbidden("tagging copies a version without a check. Register the tagged schema itself.")


async def unknown_write(services: Services, request: ProxyRequest, route: Route) -> web.Response:
    """Refuse a write that the gate does not know, unless the operator has listed it in `--allow-write`."""
    method_and_path = f"{request.method} {route.path}"
    shown = show(method_and_path, 200)
    if not any(fnmatchcase(method_and_path, pattern) for pattern in services.config.allow_write):
        if "/subjects/" in route.path or "/config" in route.path:
            raise Forbidden(f"{shown} is not a route that it knows. A base path belongs in its --upstream.")
        raise Forbidden(f"it does not know what {shown} would write. Its operator can list it in --allow-write.")
    if ".." in route.path.replace("\\", "/").split("/"):
        raise Ambiguous("its path holds a .. segment.")
    write = UncheckedWrite(request.path + request.query, request.body or None, shown)
    return request.relay_write(await registry_settings.record_and_forward(services, request, write))


BY_ROUTE: dict[RouteKind, Callable[[Services, ProxyRequest, Route], Awaitable[web.Response]]] = {
    RouteKind.REGISTER: register_schema,
    RouteKind.LOOKUP: look_up,
    RouteKind.COMPATIBILITY: check_compatibility,
    RouteKind.CHECK: check,
    RouteKind.REQUEST_APPROVAL: request_approval,
    RouteKind.DELETE: delete,
    RouteKind.CONFIG: change_config,
    RouteKind.MODE: change_mode,
    RouteKind.DELETE_CONTEXT: delete_context,
    RouteKind.TAGS: refuse_tagging,
    RouteKind.UNKNOWN: unknown_write,
}
