"""The OpenAPI document is valid, and the running server does what it says."""

import json
import re
from urllib.parse import urlencode

import jsonschema
from openapi_spec_validator import validate

from tests.support.gate import Client, fresh
from tests.support.record_reports import EVERY_PROBLEM, monitor_report, replay_report, topic_summary
from tests.support.schemas import BROKEN, FIRST, PATCHED, ROOT

RELEASED_COMPONENTS = """
    Approval Assessment CaseResult Cell Certified Change Confidence Consumer Decision Deprecation Entry Error Example
    Finding FoundConsumer Imported Kit Matrix Migration Named Origin Outcome Page_Approval_ Page_Consumer_
    Page_Decision_ Page_Deprecation_ Page_Entry_ Page_Source_ Page_Token_ Page_Version_ Position Reader Receipt
    Reference Retired Retirement Role SecretToken Source State Status Token Verdict Version
"""


def closed(node):
    """Forbid undeclared keys in every object, so that a key which the document lacks is a failure too."""
    if isinstance(node, dict):
        schema = {key: closed(value) for key, value in node.items()}
        if node.get("type") == "object" and "properties" in node:
            schema["additionalProperties"] = False
        return schema
    return [closed(item) for item in node] if isinstance(node, list) else node


class ValidatingClient:
    """A client that calls operations by their id, and validates what it sends and gets against the document."""

    def __init__(self, gate):
        self.gate, self.called = gate, set()
        self.document = gate.admin.get("/api/v1/openapi.json")
        self.operations = {
            operation["operationId"]: (method.upper(), path, operation)
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
        }

    def validate_body(self, described, value):
        schema = described["content"]["application/json"]["schema"] | {"components": self.document["components"]}
        jsonschema.Draft202012Validator(closed(schema)).validate(value)

    def __call__(self, operation_id, body=None, /, *, fails=False, **parameters):
        method, path, operation = self.operations[operation_id]
        places = {parameter["name"]: parameter["in"] for parameter in operation["parameters"]}
        query = urlencode({key: value for key, value in parameters.items() if places[key] == "query"})
        if body is not None:
            self.validate_body(operation["requestBody"], body)
        answer = self.gate.admin.send(method, f"{path.format(**parameters)}?{query}", body)
        self.validate_body(operation["responses"]["default" if fails else str(answer.status)], answer.json)
        assert (answer.status >= 400) is fails
        self.called.add(operation_id)
        return answer.json


def test_every_operation_answers_as_described(gate):
    call, subject, name = ValidatingClient(gate), gate.load(fresh("held"), FIRST, PATCHED), fresh()
    held = gate.register(subject, BROKEN | {"x-semver": "2.0.0"})
    consumer = {"subject": subject, "id": "a", "reads": ["fee", "note"], "confidence": "parsed", "pin": "1.x"}
    proposed = {"schema": json.dumps(BROKEN)}

    validate(call("get_openapi"))
    call("get_decision", id=call("list_decisions", subject=subject, limit=2)["items"][0]["id"])
    call("get_decision", id=2**40, fails=True)
    call("list_approvals", status="pending")
    call("attach_replay", replay_report(subject, BROKEN | {"x-semver": "2.0.0"}))
    assert call("report_records", monitor_report(topic_summary(name, **EVERY_PROBLEM)))["stored"]
    assert call("get_records", subject=f"{name}-value")["totals"]["stopped"]
    call("get_approval", id=held.approval)
    for operation_id in ("approve", "deny"):
        call(operation_id, {"reason": "so"}, id=held.approval)
    call("import_source", {"kind": "sql", "consumers": [consumer]}, name=name)
    call("list_sources")
    call("get_matrix", proposed, subject=subject)
    seal = call("get_kit", proposed, subject=subject)["consumers"][0]["seal"]
    call("certify", proposed | {"results": [{"name": f"test_pin[{seal}]", "outcome": "passed"}]}, subject=subject)
    call("preview_migration", proposed, subject=subject)
    call("get_migration", subject=subject)
    call("get_retirement", subject=subject, versions="1.0.0")
    call("deprecate", {"path": "note"}, subject=subject)
    for operation_id in ("list_versions", "get_history", "list_consumers", "list_deprecations"):
        assert call(operation_id, subject=subject)["items"]
    call("get_policy_revision", id=call("list_policy_revisions")["items"][0]["id"])
    for operation_id in ("list_audit_decisions", "list_audit_approvals", "list_audit_subjects"):
        assert call(operation_id, subject=subject)["items"]
    call("withdraw_deprecation", subject=subject, path="note")
    call("remove_source", name=name)
    call("create_token", {"name": name, "role": "viewer"})
    call("list_tokens")
    call("revoke_token", name=name)

    assert call.called == call.operations.keys()


def test_every_operation_needs_the_role_that_it_names_and_is_in_the_manual(gate):
    viewer = gate.cli("tokens", "create", fresh(), "--role", "viewer").stdout.strip()
    manual = (ROOT / "docs/reference/api.md").read_text()

    for method, path, operation in ValidatingClient(gate).operations.values():
        target = re.sub(r"{\w+}", "1", path)
        statuses = [
            Client(gate.admin.url, {"Authorization": f"Bearer {token}"}).send(method, target).status
            for token in ("x", viewer)
        ]
        assert (statuses[0], statuses[1] == 403) == (401, "viewer" not in operation["description"]), path
        assert f"`{method} {path.removeprefix('/api/v1')}`" in manual


def test_the_components_of_release_0_1_0_keep_their_names(gate):
    components = gate.admin.get("/api/v1/openapi.json")["components"]["schemas"]

    assert set(RELEASED_COMPONENTS.split()) - components.keys() == set()
    # Pydantic falls back on module paths where two classes share a name.
    assert [name for name in components if "compatgate" in name] == []
