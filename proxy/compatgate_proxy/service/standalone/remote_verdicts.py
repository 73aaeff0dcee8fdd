"""Asks a running gate for its verdict on a schema file, and a registry whether its own check agrees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Annotated
from urllib.parse import quote, urlencode

import orjson
from pydantic import BeforeValidator, TypeAdapter, ValidationError

from compatgate_proxy.errors import Refusal
from compatgate_proxy.registry.client import Reply
from compatgate_proxy.registry.reader import RegistryReader
from compatgate_proxy.schema_files.siblings import ResolvedSchema
from compatgate_proxy.service.standalone.approval_notices import ApprovalNotice, GateAnswer
from compatgate_rules import Change, Finding, SchemaError, Verdict, catalog
from compatgate_rules.levels import Action
from compatgate_rules.text.jsontext import Json
from compatgate_rules.text.wording import clip
from compatgate_rules.verdict import Decision, action_of

_NO_SUCH_ROUTE = (404, 405, 501)
_INVALID_SCHEMA = 422
_TOO_MANY_APPROVALS = 409
_DECISIONS_BY_STATUS: dict[str, Decision] = {"approved": "allow", "denied": "reject"}


class ApprovalNotOpenedError(Exception):
    """The gate has judged the schema, but refuses to open its approval. The text says why."""


async def ask_gate(
    reader: RegistryReader, new: ResolvedSchema, subject: str, renames: Mapping[str, str] | None, *, normalize: bool
) -> GateAnswer | None:
    """Return the gate's verdict, or None if the server is a plain registry."""
    body = await request_body(reader, new, subject)
    query = [("rename", f"{old}={name}") for old, name in (renames or {}).items()]
    reply = await reader.send("POST", _gate_route(subject, "check", normalize, query), orjson.dumps(body))
    return None if reply.status in _NO_SUCH_ROUTE else _read_answer(reader, reply)


async def request_approval(
    reader: RegistryReader, new: ResolvedSchema, subject: str, pull_request: str | None, *, normalize: bool
) -> GateAnswer:
    """Have the gate open the approval that the schema needs, unless there is one."""
    body = await request_body(reader, new, subject) | {"pull_request": pull_request}
    route = _gate_route(subject, "approvals", normalize)
    try:
        return _read_answer(reader, await reader.send("POST", route, orjson.dumps(body)))
    except Refusal as refusal:
        if refusal.status == _TOO_MANY_APPROVALS:
            raise ApprovalNotOpenedError(refusal.message) from None
        if refusal.status in (403, *_NO_SUCH_ROUTE):
            # The same credentials have just passed the check, so it is most likely the route that is refused.
            raise ApprovalNotOpenedError(f"That needs a gate of release 0.2 or later: {refusal.message}") from None
        raise


def _gate_route(subject: str, action: str, normalize: bool, query: Sequence[tuple[str, str]] = ()) -> str:
    query = [("normalize", "true"), *query] if normalize else query
    return f"/compatgate/v1/subjects/{quote(subject, safe='')}/{action}" + (f"?{urlencode(query)}" if query else "")


def _read_answer(reader: RegistryReader, reply: Reply) -> GateAnswer:
    _raise_for_error(reply)
    try:
        verdict = _verdict_adapter().validate_python(_with_original(reply.json()))
    except ValidationError:
        raise reader.upstream.unusable(reply) from None
    approval = verdict.approval
    if approval and approval.status in _DECISIONS_BY_STATUS and action_of(verdict) is Action.APPROVE:
        verdict = replace(verdict, decision=_DECISIONS_BY_STATUS[approval.status], repair=None)
    return GateAnswer(verdict, approval)


async def confirm_with_registry(
    reader: RegistryReader, new: ResolvedSchema, subject: str, verdict: Verdict, *, normalize: bool
) -> Verdict:
    """Correct a verdict to what a registration would come to.

    The registry may refuse what the gate admits, and a gate of release 0.1.0 shows an approval only by this route.
    """
    is_change = bool(verdict.previous) and verdict.bump != "none"
    if not verdict.enforced or not is_change or verdict.decision == "reject":
        return verdict
    if new.siblings:  # A registry cannot see the other files.
        return verdict
    query = "&normalize=true" if normalize else ""
    reply = await reader.compatibility(subject, orjson.dumps(await request_body(reader, new, subject)), query=query)
    if reply.status in _NO_SUCH_ROUTE:
        return verdict
    _raise_for_error(reply)
    answer = reply.json()
    if not isinstance(answer, dict) or "is_compatible" not in answer:
        raise reader.upstream.unusable(reply)
    is_compatible = answer["is_compatible"] is True
    if verdict.decision == "hold":
        return replace(verdict, decision="allow") if is_compatible else verdict
    if is_compatible:
        return verdict
    explanation = " ".join(map(str, answer.get("messages") or ()))
    return replace(verdict, decision="reject", findings=(_registry_refusal(explanation), *verdict.findings))


def _registry_refusal(explanation: str) -> Finding:
    rule = catalog.REGISTRY_REFUSES
    return Finding(rule=rule.id, path="", action="reject", message=clip(explanation, 600) or rule.summary, fix=rule.fix)


def _raise_for_error(reply: Reply) -> None:
    if reply.status >= 400:
        code, message = reply.error()
        raise SchemaError(message) if reply.status == _INVALID_SCHEMA else Refusal(reply.status, code, message)


async def request_body(reader: RegistryReader, new: ResolvedSchema, subject: str) -> dict[str, Json]:
    """Build the body of a registration. A text that reads in several formats has the type of the latest version."""
    schema_type = new.schema_type
    if schema_type is None and (latest := await reader.version(subject, "latest")):
        schema_type = latest.type
    return new.registration_body(schema_type)


# A newer gate may send keys that this release does not know. Each part of its verdict therefore keeps the JSON that
# it was parsed from, and `--format json` prints that.


def _with_original(part: Json) -> Json:
    return part | {"original": part} if isinstance(part, dict) else part


def _finding_with_original(finding: Json) -> Json:
    fields = _with_original(finding)
    if isinstance(fields, dict) and isinstance(fields.get("example"), dict):
        # In JSON, an example's summary stands beside the example.
        fields["example"] = fields["example"] | {"summary": fields.get("example_summary")}
    return fields


@dataclass(frozen=True, kw_only=True)
class _GateChange(Change):
    original: dict[str, Json]

    def to_dict(self) -> dict[str, Json]:
        return self.original


@dataclass(frozen=True, kw_only=True)
class _GateFinding(Finding):
    original: dict[str, Json]

    def to_dict(self) -> dict[str, Json]:
        return self.original


@dataclass(frozen=True, kw_only=True)
class _GateVerdict(Verdict):
    original: dict[str, Json]
    changes: tuple[Annotated[_GateChange, BeforeValidator(_with_original)], ...] = ()
    findings: tuple[Annotated[_GateFinding, BeforeValidator(_finding_with_original)], ...] = field()  # It is required.
    approval: ApprovalNotice | None = None

    def to_dict(self) -> dict[str, Json]:
        # The registry's answer and the approval may have changed the decision, the findings and the repair.
        return {key: value for key, value in self.original.items() if key != "repair"} | super().to_dict()


@cache
def _verdict_adapter() -> TypeAdapter[_GateVerdict]:
    """Building this is slow, so it is done once, and only by a command that asks a gate."""
    return TypeAdapter(_GateVerdict)
