"""The page "Check a schema" predicts what a registration comes to."""

import html
import json
import re

import pytest
from aiohttp import web

from tests.gate.test_console import Browser, words
from tests.support.gate import fresh
from tests.support.schemas import BROKEN, FIRST, ID, PATCHED, fee, optional, order

pytestmark = pytest.mark.integration

MONEY = {"type": "record", "name": "Money", "fields": [ID]}
PRICE = {"name": "price", "type": "Money"}
PROTOBUF = 'syntax = "proto3";\nmessage Order {\n  string id = 1;\n}\n'


def form_in(page):
    """Read the page's own form, as a browser would send it."""
    areas = re.findall(r'<textarea id="(schema|keys)"[^>]*>([^<]*)<', page)
    chosen_type = re.search(r'<option value="(\w*)" selected', page)[1]
    return {name: html.unescape(text).replace("\n", "\r\n") for name, text in areas} | {"type": chosen_type}


def check(gate, subject, schema, **values):
    browser = Browser(gate.admin.url).sign_in()
    text = schema if isinstance(schema, str) else json.dumps(schema)
    return browser.post("/check", csrf=browser.csrf, subject=subject, schema=text, **values).body.decode()


def decision_in(page):
    return re.search(r"Decision (\w+) Subject", words(page))[1]


def references_to_money(gate):
    return [{"name": "Money", "subject": gate.load(fresh(), MONEY), "version": 1}]


@pytest.mark.parametrize("case", ["references", "metadata", "annotated", "ambiguous type", "protobuf", "large integer"])
def test_the_text_that_the_page_filled_in_is_already_stored(gate, case):
    subject = fresh("annotated" if case == "annotated" else "s")
    properties = {"metadata": {"properties": {"team": "orders"}}}
    body = {
        "references": lambda: {"schema": json.dumps(order(PRICE)), "references": references_to_money(gate)},
        "metadata": lambda: {"schema": json.dumps(FIRST), **properties},
        "annotated": lambda: {"schema": json.dumps(FIRST), **properties},
        "ambiguous type": lambda: {"schema": '{"type": "string"}', "schemaType": "JSON"},
        "protobuf": lambda: {"schema": PROTOBUF, "schemaType": "PROTOBUF"},
        "large integer": lambda: {"schema": json.dumps({"maximum": 10**25 + 1}), "schemaType": "JSON"},
    }[case]()
    assert gate.send("POST", f"/subjects/{subject}/versions", body).status == 200

    form = form_in(gate.admin.send("GET", f"/check?subject={subject}").body.decode())

    assert "already stored" in words(check(gate, subject, **form))
    assert (gate.versions(subject), len(gate.decisions(subject))) == ([1], 1)


def test_a_schema_that_needs_references_gets_those_of_the_latest_version(gate):
    references = references_to_money(gate)
    subject = gate.load(fresh(), order(PRICE), references=references)

    page = check(gate, subject, order(PRICE, optional("note")))

    assert (decision_in(page), "a producer must send them too" in page) == ("allow", True)
    assert json.loads(form_in(page)["keys"]) == {"references": references}
    assert "is not defined" in check(gate, subject, order(PRICE, fee()), keys='{"references": []}')


def test_the_repair_keeps_the_references(gate):
    references = references_to_money(gate)
    subject = gate.load(fresh(), order(PRICE, fee()), references=references)

    page = check(gate, subject, order(PRICE, fee(4)), keys=json.dumps({"references": references}))

    repaired = html.unescape(re.search(r'id="repaired"[^>]*>([^<]*)<', page)[1])
    keys = json.loads(html.unescape(re.search(r'name="keys" value="([^"]*)"', page)[1]))
    assert gate.register(subject, json.loads(repaired), **keys).status == 200


@pytest.mark.parametrize(("ruling", "decision"), [(None, "hold"), ("approve", "allow"), ("deny", "reject")])
def test_an_approval_or_a_denial_counts(gate, ruling, decision):
    subject, schema = gate.load(fresh("held"), FIRST), BROKEN | {"x-semver": "2.0.0"}
    held = gate.register(subject, schema)
    if ruling:
        gate.admin.send("POST", f"/api/v1/approvals/{held.approval}/{ruling}", {"reason": "It was discussed."})

    page = check(gate, subject, json.dumps(schema, indent=2))

    assert f'href="/approvals/{held.approval}"' in page
    assert "--request-approval" not in page
    assert decision_in(page) == gate.register(subject, schema).verdict[1] == decision


def test_metadata_counts(gate):
    subject, major = gate.load(fresh(), PATCHED), FIRST
    metadata = {"metadata": {"properties": {"x-semver": "2.0.0"}}}

    assert decision_in(check(gate, subject, major)) == gate.register(subject, major).verdict[1] == "reject"
    in_a_body = decision_in(check(gate, subject, {"schema": json.dumps(major), **metadata}))
    beside = decision_in(check(gate, subject, major, keys=json.dumps(metadata)))
    assert in_a_body == beside == gate.register(subject, major, **metadata).verdict[1] == "allow"


def test_a_pasted_body_is_judged_with_all_its_metadata(gate):
    metadata = {"properties": {"key": "secret"}, "sensitive": ["key"]}
    subject = gate.load(fresh(), FIRST, metadata=metadata)

    assert "already stored" in check(gate, subject, gate.get(f"/subjects/{subject}/versions/1"))


def test_the_type_counts(gate):
    subject = gate.load(fresh(), {"type": "string"}, schemaType="JSON")

    assert "already stored" in check(gate, subject, {"type": "string"})
    assert decision_in(check(gate, subject, {"type": "string"}, type="AVRO")) == "reject"
    assert "but the text is JSON" in check(gate, subject, {"type": "string"}, type="PROTOBUF")
    assert "A registration would be rejected" in check(gate, fresh("locked"), PROTOBUF, type="PROTOBUF")


def test_observe_mode_forwards_what_the_policy_objects_to(gate):
    subject = gate.load(fresh("watched"), FIRST)

    assert "would forward this schema" in check(gate, subject, BROKEN)
    assert "would still forward" in check(gate, subject, {"type": "nothing"}, type="AVRO")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [("{", "cannot be read"), ('{"id": 1}', "no keys but references"), ('{"references": 1}', "must list objects")],
)
def test_bad_keys_are_named_and_kept_in_the_form(gate, keys, problem):
    page = check(gate, fresh(), FIRST, keys=keys)

    assert (problem in words(page), form_in(page)["keys"]) == (True, keys)


def test_the_registrys_own_refusal_is_predicted_and_nothing_is_written(proxy, upstream):
    subject = proxy.load(fresh(), FIRST)
    upstream.seen.clear()

    async def refuse(request, proceed):
        if request.path.startswith("/compatibility"):
            return web.json_response({"is_compatible": False, "messages": ["The registry's reason."]})
        return await proceed()

    with upstream.misbehaving(refuse):
        page = words(check(proxy, subject, PATCHED))

    assert ("it would not be stored" in page, "The registry's reason." in page) == (True, True)
    assert upstream.writes() == []
