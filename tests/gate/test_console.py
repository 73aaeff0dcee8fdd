"""The console over plain HTTP: who gets in, which forms count, and that text stays text."""

import html
import json
import re
from urllib.parse import quote, urlencode

import pytest

from tests.support.gate import TOKEN, Client, Gate, fresh
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
SCRIPT = '"><script>alert(1)</script>\u202e'


class Browser(Client):
    def post(self, path, headers=None, **values):
        return self.send("POST", path, urlencode(values).encode(), FORM | (headers or {}))

    def sign_in(self, token=TOKEN):
        self.headers = {"Cookie": self.post("/sign-in", token=token).headers["Set-Cookie"].partition(";")[0]}
        self.csrf = re.search(r'name="csrf" value="(\w+)"', self.page("/"))[1]
        return self

    def page(self, path):
        answer = self.send("GET", path)
        assert answer.status == 200, answer.body
        return answer.body.decode()


def words(page):
    """Return the text of a page's content, without its markup."""
    content = page.partition("<main")[2].partition(">")[2].replace("<wbr>", "")
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", content)).split())


def status_of(gate, held):
    return gate.admin.get(f"/api/v1/approvals/{held.approval}")["status"]


@pytest.fixture
def browser(gate):
    return Browser(gate.admin.url)


@pytest.fixture
def held(gate):
    return gate.register(gate.load(fresh("held"), FIRST), BROKEN | {"x-semver": "2.0.0"})


@pytest.mark.parametrize("path", ["/", "/subjects", "/subjects/a", "/decisions/1", "/approvals", "/check"])
def test_without_a_token_there_is_only_the_sign_in_form(browser, path):
    answer = browser.send("GET", path)

    assert (answer.status, b'name="token"' in answer.body, b"<nav" in answer.body) == (401, True, False)
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


def test_a_bearer_token_opens_the_console_but_a_cookie_does_not_open_the_api(gate, browser):
    assert b"<h1>Overview</h1>" in gate.admin.send("GET", "/").body
    assert browser.sign_in().send("GET", "/api/v1/decisions").status == 401


@pytest.mark.parametrize(
    ("after", "location"),
    [
        ("/decisions/7", "/decisions/7"),
        ("//elsewhere.invalid", "/"),
        ("/\\elsewhere.invalid", "/"),
        ("/a\r\nb: c", "/"),
    ],
)
def test_signing_in_leads_only_to_our_own_pages(browser, after, location):
    answer = browser.post("/sign-in", token=TOKEN, next=after)

    cookie = answer.headers["Set-Cookie"]
    assert (answer.status, answer.headers["Location"]) == (303, location)
    assert ("HttpOnly" in cookie, "SameSite=Lax" in cookie, TOKEN in cookie) == (True, True, False)
    assert browser.post("/sign-in", token="wrong").status == 401


def test_a_session_ends_with_signing_out_and_with_its_token(gate, browser):
    name = fresh()
    other = Browser(browser.url).sign_in(gate.cli("tokens", "create", name, "--role", "viewer").stdout.strip())

    browser.sign_in().post("/sign-out", csrf=browser.csrf)
    gate.cli("tokens", "revoke", name)
    gate.cli("tokens", "create", name, "--role", "admin")

    assert [client.send("GET", "/").status for client in (browser, other)] == [401, 401]


def test_a_forged_form_changes_nothing(gate, browser, held):
    path, ruling = f"/approvals/{held.approval}", {"ruling": "approve", "reason": "fine"}
    csrf_of_another = Browser(browser.url).sign_in().csrf
    csrf = browser.sign_in().csrf

    forged = [
        browser.post(path, **ruling),
        browser.post(path, csrf=csrf_of_another, **ruling),
        browser.post(path, {"Origin": "http://elsewhere.invalid"}, csrf=csrf, **ruling),
        browser.post(path, {"Sec-Fetch-Site": "same-site"}, csrf=csrf, **ruling),
        browser.post("/sign-in", {"Sec-Fetch-Site": "cross-site"}, token=TOKEN),
    ]

    assert ([answer.status for answer in forged], status_of(gate, held)) == ([403] * 5, "pending")
    assert browser.post(path, csrf=csrf, ruling="deny", reason=" ").status == 422
    assert (browser.post(path, csrf=csrf, ruling="deny", reason="no").status, status_of(gate, held)) == (303, "denied")


def test_a_viewer_cannot_approve(gate, browser, held):
    browser.sign_in(gate.cli("tokens", "create", fresh(), "--role", "viewer").stdout.strip())

    answer = browser.post(f"/approvals/{held.approval}", csrf=browser.csrf, ruling="approve", reason="fine")

    assert (answer.status, b'name="ruling"' in answer.body, status_of(gate, held)) == (403, False, "pending")


def test_text_stays_text_on_every_page(gate, browser):
    def schema(json_type):
        return {
            "type": "object",
            "x-semver": "9.0.0" if json_type == "integer" else None,
            "properties": {SCRIPT: {"type": json_type}},
        }

    subject = f"{fresh('held')}{{{SCRIPT.replace('/', '')}"
    gate.load(subject, schema("string"), schemaType="JSON")
    gate.approve(gate.register(subject, schema("integer"), schemaType="JSON"), SCRIPT)
    gate.load(subject, schema("integer"), schemaType="JSON")
    consumer = {"subject": subject, "id": SCRIPT, "owner": SCRIPT, "reads": [SCRIPT], "confidence": "explicit"}
    gate.admin.send("PUT", f"/api/v1/sources/{fresh()}", {"kind": "sql", "consumers": [consumer]})
    assert gate.cli("deprecate", subject, SCRIPT).returncode == 0
    name, decision_id = quote(subject, safe=""), gate.decisions(subject)[1]["id"]
    paths = [
        f"/subjects/{name}",
        f"/subjects/{name}/diff",
        f"/subjects?q={name}",
        f"/decisions/{decision_id}",
        "/decisions",
    ]

    pages = [browser.sign_in().page(path) for path in (*paths, "/approvals?status=all", f"/check?subject={name}")]
    pages.append(
        browser.post("/check", csrf=browser.csrf, subject=subject, schema=f"</textarea>{SCRIPT}").body.decode()
    )

    for page in pages:
        assert "&lt;script&gt;alert(1)" in page
        assert "<script" not in page
        assert "\u202e" not in page.partition('<textarea id="schema"')[0]


@pytest.mark.parametrize(
    ("path", "status"),
    [("/subjects/nothing", 404), ("/decisions/99999999", 404), ("/decisions/x", 422), ("/subjects?page=0", 422)],
)
def test_errors_are_pages(gate, path, status):
    answer = gate.admin.send("GET", path)

    assert (answer.status, answer.headers.get_content_type()) == (status, "text/html")
    assert b'role="alert"' in answer.body


def test_subjects_are_searched_and_paged(tmp_path, own_upstream):
    for number in range(60):
        own_upstream.direct.load(f"topic-{number:02}", FIRST)
    policy = "subjects: [{match: 'topic-1*', owner: Finance}]"

    with Gate(tmp_path / "gate", "--upstream", own_upstream.url, "--sweep-seconds", 0, policy=policy) as gate:
        browser = Browser(gate.admin.url).sign_in()
        gate.load("topic-59", PATCHED)
        pages = [browser.page(f"/subjects?{query}") for query in ("", "page=2", "q=TOPIC-5", "q=finance")]

    assert [page.count('href="/subjects/topic') for page in pages] == [50, 10, 10, 10]
    assert pages[0].count(">1.0.0<") == 50  # These predate the gate, and the ledger has not numbered them.
    assert ('rel="next"' in pages[0], 'rel="next"' in pages[1], "1.0.1" in pages[1]) == (True, False, True)


def test_console_offers_the_repaired_schema_in_the_form_that_was_pasted(gate, browser):
    subject = gate.load(fresh(), FIRST)
    pasted = "type: record\r\nname: Order  # <b>\r\nfields:\r\n  - {name: id, type: string}\r\n  - name: charge\r\n"
    pasted += f"    type: {json.dumps(fee()['type'])}\r\n"

    browser.sign_in()

    def post(**values):
        return browser.post("/check", csrf=browser.csrf, subject=subject, type="AVRO", **{"schema": pasted, **values})

    assert "--rename fee=charge" in post().body.decode().partition("There is no automatic repair")[2]
    assert post(renames="fee").status == 422
    offered = re.search(r'id="repaired"[^>]*>([^<]*)<', post(renames="fee=charge").body.decode())[1]
    repaired = html.unescape(offered)
    assert ("# <b>" in repaired, "aliases: [fee]" in repaired) == (True, True)
    assert re.search(r"Decision.*?allow.*?2\.0\.0", post(schema=repaired).body.decode(), re.DOTALL)


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("/decisions/abc", 'id: "abc" is not a whole number'),
        (f"/decisions/{10**30}", "id: the number must be"),
        ("/decisions?result=x", 'result: "x" is not one of'),
        ("/subjects?page=0", "page: the number must be at least 1"),
        ("/subjects?q=%00", "is not allowed here"),
        ("/subjects/a/diff?from=x", 'from: "x" is not a whole number'),
    ],
)
def test_a_bad_value_in_an_address_is_named_in_plain_words(gate, path, problem):
    answer = gate.admin.send("GET", path)

    assert (answer.status, problem in words(answer.body.decode())) == (422, True), answer.body
