"""`/api/v1`: decisions, version numbers, approvals and tokens."""

from typing import Annotated, TypeVar

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator

from compatgate_proxy import log
from compatgate_proxy.admin.access import FROM_ENVIRONMENT, Access
from compatgate_proxy.errors import Refusal
from compatgate_proxy.ledger import Ledger, approvals, decisions, tokens, versions
from compatgate_proxy.ledger.approvals import Status
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.webserver import json_response
from compatgate_rules.jsontext import show
from compatgate_rules.subjects import qualify

_Model = TypeVar("_Model", bound=BaseModel)
_Line = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00-\x1f]*$")]
_MAY_BECOME = {Status.APPROVED: (Status.PENDING, Status.DENIED), Status.DENIED: (Status.PENDING, Status.APPROVED)}


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Page(_Input):
    limit: int = Field(100, ge=1, le=1000)
    subject: _Line | None = None

    @field_validator("subject")
    @classmethod
    def _canonical(cls, subject: str) -> str | None:
        return qualify(subject) or None


class _DecisionPage(_Page):
    cursor: int | None = Field(None, ge=1, lt=2**63)
    kind: _Line | None = None
    decision: _Line | None = None


class _ApprovalPage(_Page):
    cursor: _Line | None = None
    status: Status | None = None


class _Ruling(_Input):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class _NewToken(_Input):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}$")]
    role: Role
    principals: list[_Line] = []


class Api:
    def __init__(self, ledger: Ledger, access: Access) -> None:
        self._ledger = ledger
        self._access = access

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/v1/decisions", self.decisions),
            web.get("/api/v1/decisions/{id:[0-9]{1,18}}", self.decision),
            web.get("/api/v1/subjects/{subject:[^/]+}/versions", self.versions),
            web.get("/api/v1/approvals", self.approvals),
            web.get("/api/v1/approvals/{id:[0-9a-zA-Z_-]+}", self.approval),
            web.post("/api/v1/approvals/{id:[0-9a-zA-Z_-]+}/{ruling:approve|deny}", self.rule),
            web.get("/api/v1/tokens", self.tokens),
            web.post("/api/v1/tokens", self.create_token),
            web.delete(r"/api/v1/tokens/{name:[^/]+}", self.revoke_token),
        ]

    async def decisions(self, request: web.Request) -> web.Response:
        await self._access.holder(request, Role.VIEWER)
        page = _parse(_DecisionPage, dict(request.query))
        async with self._ledger.read() as tx:
            filters = {"subject": page.subject, "kind": page.kind, "decision": page.decision}
            return _paged(await decisions.page(tx, page.limit + 1, page.cursor, **filters), page.limit)

    async def decision(self, request: web.Request) -> web.Response:
        await self._access.holder(request, Role.VIEWER)
        async with self._ledger.read() as tx:
            found = await decisions.get(tx, int(request.match_info["id"]))
        if found is None:
            raise _not_found("decision", request.match_info["id"])
        return json_response(found)

    async def versions(self, request: web.Request) -> web.Response:
        await self._access.holder(request, Role.VIEWER)
        subject = _parse(_Page, dict(request.match_info)).subject or ""
        async with self._ledger.read() as tx:
            book = await versions.book(tx, subject)
        items = [
            {
                "version": row.semver,
                "registry_version": None if row.state == versions.State.PENDING else row.number,
                "baseline": row.is_baseline,
                "at": log.timestamp(row.created_at),
                **{key: getattr(row, key) for key in ("bump", "schema_id", "state", "origin", "decision_id")},
            }
            for row in book.rows
        ]
        return json_response({"items": items, "next": None})

    async def approvals(self, request: web.Request) -> web.Response:
        await self._access.holder(request, Role.VIEWER)
        page = _parse(_ApprovalPage, dict(request.query))
        async with self._ledger.read() as tx:
            after = await approvals.get(tx, page.cursor) if page.cursor else None
            if page.cursor and after is None:
                raise _not_found("cursor", page.cursor)
            found = await approvals.page(tx, page.limit + 1, after, page.status, page.subject)
        return _paged([each.to_dict() for each in found], page.limit)

    async def approval(self, request: web.Request) -> web.Response:
        await self._access.holder(request, Role.VIEWER)
        async with self._ledger.read() as tx:
            found = await approvals.get(tx, request.match_info["id"])
        if found is None:
            raise _not_found("approval", request.match_info["id"])
        return json_response(found.to_dict())

    async def rule(self, request: web.Request) -> web.Response:
        holder = await self._access.holder(request, Role.APPROVER)
        reason = _parse(_Ruling, await request.read()).reason
        id, status = (
            request.match_info["id"],
            Status.APPROVED if request.match_info["ruling"] == "approve" else Status.DENIED,
        )
        async with self._ledger.write() as tx:
            found = await approvals.get(tx, id)
            if found is None:
                raise _not_found("approval", id)
            if status is Status.APPROVED and (own := sorted(set(holder.principals) & set(found.requested_by))):
                raise Refusal(403, 403, f"{holder.name} cannot approve a request of their own ({show(own[0])}).")
            if found.status not in _MAY_BECOME[status]:
                again = " The producer's next attempt opens a new one." * (
                    found.status in (Status.VOID, Status.EXPIRED)
                )
                raise Refusal(409, 409, f"Approval {id} is already {found.status}.{again}")
            found = await approvals.decide(tx, id, status, holder.name, reason)
        log.info("approval", id=id, subject=found.subject, status=status, by=holder.name, reason=reason)
        return json_response(found.to_dict())

    async def tokens(self, request: web.Request) -> web.Response:
        await self._access.holder(request, Role.ADMIN)
        async with self._ledger.read() as tx:
            return json_response({"items": [each._asdict() for each in await tokens.holders(tx)], "next": None})

    async def create_token(self, request: web.Request) -> web.Response:
        holder = await self._access.holder(request, Role.ADMIN)
        new = _parse(_NewToken, await request.read())
        async with self._ledger.write() as tx:
            token = (
                None if new.name == FROM_ENVIRONMENT else await tokens.create(tx, new.name, new.role, new.principals)
            )
        if token is None:
            raise Refusal(409, 409, f"A token named {show(new.name)} exists. Revoke it first.")
        log.info("token created", name=new.name, role=new.role, by=holder.name)
        return json_response({**new.model_dump(), "token": token}, 201, {"Cache-Control": "no-store"})

    async def revoke_token(self, request: web.Request) -> web.Response:
        holder = await self._access.holder(request, Role.ADMIN)
        name = decisions.storable(request.match_info["name"])
        async with self._ledger.write() as tx:
            if not await tokens.revoke(tx, name):
                raise _not_found("token", name)
        log.info("token revoked", name=name, by=holder.name)
        return json_response({"name": name})


def _parse(model: type[_Model], source: bytes | dict[str, str]) -> _Model:
    try:
        return model.model_validate_json(source or b"{}") if isinstance(source, bytes) else model.model_validate(source)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc'])) or 'the body'}: {each['msg']}" for each in error.errors())
        raise Refusal(422, 422, "; ".join(problems)) from None


def _paged(items: list[dict[str, object]], limit: int) -> web.Response:
    return json_response({"items": items[:limit], "next": str(items[limit - 1]["id"]) if items[limit:] else None})


def _not_found(what: str, id: str) -> Refusal:
    return Refusal(404, 404, f"There is no {what} {show(id)}.")
