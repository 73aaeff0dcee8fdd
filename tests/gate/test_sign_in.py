"""Sign-in without a browser: its settings, a provider that fails, the links in rejections, and the console's frame."""

import html
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner

from compatgate_proxy.cli import main
from compatgate_proxy.ledger.tokens import Role
from compatgate_proxy.service.access.grants import parse_rule, person_with_grants
from compatgate_proxy.service.access.identity import identity_from
from tests.support.gate import TOKEN, Client, Gate, fresh
from tests.support.postgres import free_port
from tests.support.schemas import BROKEN, FIRST

PUBLIC_URL = "https://gate.example"
POLICY = "subjects: [{match: 'held.*', actions: {incompatible: approve}}]"
DECLARED = BROKEN | {"x-semver": "2.0.0"}
COMPLETE = ("--public-url", PUBLIC_URL, "--oidc-issuer", "http://127.0.0.1:1")


@pytest.fixture(scope="module")
def provider_port():
    return free_port()


@pytest.fixture(scope="module")
def gate(tmp_path_factory, provider_port):
    """A gate that starts while its provider is down."""
    options = ("--public-url", PUBLIC_URL, "--oidc-issuer", f"http://127.0.0.1:{provider_port}")
    grants = "cn=staff,ou=groups=viewer\n{team}-leads=approver:{team}\n"
    with Gate(tmp_path_factory.mktemp("gate"), *options, policy=POLICY, COMPATGATE_OIDC_GRANT=grants) as running:
        yield running


@pytest.fixture
def stranger(gate):
    return Client(gate.admin.url)


def text_of(answer):
    return html.unescape(answer.body.decode())


def post(client, path, headers=None, **values):
    headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
    return client.send("POST", path, urlencode(values).encode(), headers)


def signed_in(gate):
    cookie = post(Client(gate.admin.url), "/sign-in", token=TOKEN).headers["Set-Cookie"].partition(";")[0]
    return Client(gate.admin.url, {"Cookie": cookie})


def link_in(refused):
    return re.search(rf"See {PUBLIC_URL}(\S+) for the details", refused.message)[1]


# Grants and names


def person(groups, *rules):
    return person_with_grants("oidc:someone", (), groups, [parse_rule(rule) for rule in rules])


def test_a_role_holds_only_for_the_teams_that_it_was_granted_with():
    rules = ("{team}-leads=approver:{team}", "{team}-devs=editor:{team}", "staff=viewer")

    lead = person(["orders-leads", "finance-devs", "staff"], *rules)

    assert lead.role is Role.APPROVER
    assert [lead.teams_for(role) for role in Role] == [set(), None, {"orders", "finance"}, {"orders"}, set()]


def test_only_a_rule_can_grant_every_team():
    assert person(["platform"], "platform=approver:*").teams_for(Role.APPROVER) is None
    assert person(["*-leads"], "{team}-leads=approver:{team}").teams_for(Role.APPROVER) == {"*"}


@pytest.mark.parametrize("group", ["a.b-old", "axb", "A.B", "-leads"])
def test_a_group_must_match_whole_and_as_written(group):
    assert person([group], "a.b=admin:*", "{team}-leads=approver:{team}") is None


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("groups", {"groups": "staff"}),
        ("realm_access.roles", {"realm_access": {"roles": ["staff", 7]}}),
        ("https://corp.example/groups", {"https://corp.example/groups": ["staff"]}),
    ],
)
def test_groups_are_found_where_providers_put_them(claim, claims):
    assert identity_from({"sub": "7", **claims}, claim).groups == ["staff"]


def test_a_name_stays_on_one_line():
    assert identity_from({"sub": "7", "preferred_username": "a\nb\0"}, "groups").name == r"oidc:a\nb\x00"


def test_no_token_can_have_the_name_of_a_person(gate):
    assert gate.admin.send("POST", "/api/v1/tokens", {"name": "oidc:orders-lead", "role": "viewer"}).status == 422


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (COMPLETE, "needs an --oidc-grant"),
        (COMPLETE[2:], "needs --public-url"),
        (("--oidc-grant", "staff=viewer"), "need --oidc-issuer"),
        (("--oidc-issuer", "http://login.invalid"), "must use https"),
        ((*COMPLETE, "--oidc-grant", "leads=aprover:orders"), "ROLE is one of viewer, editor, approver, admin"),
        ((*COMPLETE, "--oidc-grant", "leads=approver"), "approver:* for every team"),
        ((*COMPLETE, "--oidc-grant", "leads=approver:{team}"), "must have {team} exactly once"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, options, cause):
    result = CliRunner().invoke(main, ["doctor", "--data-dir", str(tmp_path), *options])

    assert result.exit_code != 0
    assert cause in " ".join(result.output.split())


# A provider that fails


@contextmanager
def answering(port, status, body):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", port), Handler) as server:
        server.timeout = 30
        thread = threading.Thread(target=server.handle_request)
        thread.start()
        yield
        thread.join()


def test_producers_and_tokens_do_not_need_the_provider(gate, stranger):
    answer = stranger.send("GET", "/sign-in/oidc")

    assert (answer.status, "identity provider cannot be reached" in text_of(answer)) == (503, True)
    assert gate.register(fresh(), FIRST).status == 200
    assert signed_in(gate).send("GET", "/").status == 200
    assert gate.admin.get("/readyz")["status"] == "ok"


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, "", "answers 404"),
        (200, "<html>", "not OpenID Connect"),
        (200, "[]", "not OpenID Connect"),
        (200, '{"issuer": "ISSUER"}', "not OpenID Connect"),
        (200, '{"issuer": "https://elsewhere.invalid"}', "Correct --oidc-issuer"),
    ],
)
def test_a_server_that_is_not_the_provider_is_named(stranger, provider_port, status, body, cause):
    with answering(provider_port, status, body.replace("ISSUER", f"http://127.0.0.1:{provider_port}")):
        answer = stranger.send("GET", "/sign-in/oidc")

    assert (answer.status, cause in text_of(answer)) == (502, True)


# Links


def test_a_link_opens_its_decision_and_nothing_else(gate, stranger):
    subject, other_subject = gate.load(fresh(), FIRST), gate.load(fresh(), FIRST)
    link, other_link = link_in(gate.register(subject, BROKEN)), link_in(gate.register(other_subject, BROKEN))
    (path, _, query), other_path = link.partition("?"), other_link.partition("?")[0]

    answer = stranger.send("GET", link)

    page = text_of(answer)
    assert (answer.status, subject in page, "decimal-rescaled" in page) == (200, True, True)
    assert ("<nav" in page, "<form" in page, query in page) == (False, False, False)
    assert answer.headers["Referrer-Policy"] == "strict-origin"
    elsewhere = (other_path, "/decisions/999999", "/decisions", f"/subjects/{subject}", f"/api/v1{path}")
    closed = [path, link[:-1], f"{path}?key=", f"{path}?key=%ff%00", *(f"{other}?{query}" for other in elsewhere)]
    assert [stranger.send("GET", target).status for target in closed] == [401] * len(closed)
    assert signed_in(gate).send("GET", link).headers["Location"] == path


def test_a_repeated_rejection_has_the_same_link(gate):
    subject = gate.load(fresh(), FIRST)

    assert len({link_in(gate.register(subject, BROKEN)) for _ in range(3)}) == 1


def test_the_link_to_a_requested_approval_shows_its_progress_and_decides_nothing(gate, stranger):
    subject = gate.load(fresh("held"), FIRST)
    options = ("--registry", gate.url, "--subject", subject, "--request-approval")
    output = gate.cli("check", gate.file("order.avsc", DECLARED), *options).stdout
    link, approval_id = re.search(r"(/approvals/([\w-]+)\?key=\w+)", output).groups()

    assert post(stranger, link, ruling="approve", reason="mine").status == 401
    assert ">pending<" in text_of(stranger.send("GET", link))
    gate.admin.send("POST", f"/api/v1/approvals/{approval_id}/deny", {"reason": "finance still reads it"})
    assert "finance still reads it" in text_of(stranger.send("GET", link))
    assert stranger.send("GET", link[:-1]).status == 401


# The frame


@pytest.mark.parametrize(("method", "path", "status"), [("GET", "/nothing/<b>", 404), ("PUT", "/subjects", 405)])
def test_an_unknown_page_is_a_page(gate, stranger, method, path, status):
    for client, has_menu in ((stranger, False), (gate.admin, True)):
        answer = client.send(method, path)

        assert (answer.status, answer.headers.get_content_type()) == (status, "text/html")
        assert (b"<nav" in answer.body, b"<b>" in answer.body) == (has_menu, False)


def test_the_api_keeps_its_json_errors(gate):
    assert gate.admin.send("GET", "/api/v1/nothing").error == (404, 404)
    assert gate.admin.send("POST", "/healthz").error == (405, 405)


def test_a_form_is_carried_in_the_page_while_its_sender_signs_in(gate, stranger):
    def fields_of(answer):
        found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', answer.body.decode())
        return {name: html.unescape(value) for name, value in found}

    schema = json.dumps(FIRST | {"doc": '"><b>'}, indent="\t")

    asked = post(stranger, "/check", subject="orders", schema=schema)

    carried = fields_of(asked)
    assert (asked.status, carried["schema"], b"<b>" in asked.body) == (401, schema, False)
    assert fields_of(post(stranger, "/check", **carried)) == carried
    returned = post(signed_in(gate), "/check", **carried)
    assert (returned.status, schema in text_of(returned), b'role="status"' in returned.body) == (200, True, False)


def test_a_form_from_an_earlier_session_comes_back_unjudged(gate):
    answer = post(signed_in(gate), "/check", csrf="earlier", had_verdict="yes", subject="orders", schema='"string"')

    page = text_of(answer)
    assert (answer.status, '>"string"</textarea>' in page, 'role="status"' in page) == (403, True, False)


def test_the_forms_of_strangers_are_not_stored(gate, stranger):
    assert post(stranger, "/check", {"Sec-Fetch-Site": "cross-site"}, schema="{}").status == 403
    assert "cannot be kept" in text_of(post(stranger, "/check", schema="x" * 2**20))

    assert "is kept" in text_of(post(stranger, "/check", schema="a stranger's schema"))

    ledger_files = list(gate.folder.rglob("*.db*"))
    assert ledger_files
    assert not any(b"a stranger's schema" in path.read_bytes() for path in ledger_files)
