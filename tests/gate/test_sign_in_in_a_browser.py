"""Signing in with OpenID Connect, in Chromium and against a real provider."""

import json
import re
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.browser import chromium, expect
from tests.support.gate import Client, fresh, run
from tests.support.oidc import CLIENT_SECRET, User, go_to_provider, oidc_provider, sign_in
from tests.support.schemas import BROKEN, FIRST

pytestmark = pytest.mark.integration
DECLARED = BROKEN | {"x-semver": "2.0.0"}
POLICY = "subjects: [{match: 'orders.*', owner: orders, actions: {incompatible: approve}}]"
GRANTS = ("{team}-leads=approver:{team}", "staff=viewer")
LEADS = ["orders-leads"]
LONG_NAME = "<b>" + "x" * 150
USERS = {
    "orders-lead": User(LEADS),
    "analyst": User(["staff"]),
    "visitor": User(["guests"]),
    "loner": User(),
    "long": User(["staff"], {"preferred_username": LONG_NAME}),
    "unverified": User(["staff"], {"preferred_username": None, "email": "orders-lead@example.com"}),
    "in-token": User(id_token={"groups": ["staff"], "preferred_username": "admin"}),
    "wrong-issuer": User(LEADS, id_token={"iss": "https://elsewhere.invalid"}),
    "wrong-audience": User(LEADS, id_token={"aud": "another-client"}),
    "for-another-party": User(LEADS, id_token={"aud": ["compatgate", "another-client"], "azp": "another-client"}),
    "expired": User(LEADS, id_token={"iat": 1_000_000_000, "exp": 1_000_003_600}),
    "wrong-nonce": User(LEADS, id_token={"nonce": "of another sign-in"}),
    "wrong-key": User(LEADS, signs_with_another_key=True),
    "someone-else": User(LEADS, id_token={"sub": "id-of-analyst"}),
}


@pytest.fixture(scope="module")
def provider():
    with oidc_provider(USERS) as running:
        yield running


@pytest.fixture(scope="module")
def ledger(postgres):
    return postgres.new_database()


@pytest.fixture(scope="module")
def gate(provider, ledger, tmp_path_factory):
    with provider.gate(tmp_path_factory.mktemp("gate"), GRANTS, "--database", ledger, policy=POLICY) as running:
        yield running
    assert not re.search(rf"{re.escape(CLIENT_SECRET)}|eyJ|code=|key=", running.log_file.read_text())


@pytest.fixture(scope="module")
def shared_page():
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def page(shared_page, gate):
    """Give the sign-in page, in a browser that neither the gate nor the provider knows."""
    shared_page.context.clear_cookies()
    shared_page.goto(gate.admin.url)
    return shared_page


@pytest.fixture
def replica(provider, ledger, tmp_path):
    """Give a function that makes another gate on the same ledger, with its console on a port of its own."""

    def make(*arguments, grants=GRANTS, **variables):
        shared = ("--database", ledger, "--admin-listen", "127.0.0.1:0")
        return provider.gate(tmp_path / fresh(), grants, *shared, *arguments, **variables)

    return make


def link_in(refused):
    return re.search(r"See (\S+) for the details", refused.message)[1]


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def as_browser(page, gate):
    """Make a plain client of a gate's console, with the cookies that the page has for it."""
    cookies = page.context.cookies(gate.admin.url)
    return Client(gate.admin.url, {"Cookie": "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)})


def answer_of_provider(page, gate, user):
    """Log in at the provider, and return the path to which it sends the browser, which has not yet gone there."""
    go_to_provider(page)
    logged_in = page.request.post(page.url, form={"user": user}, max_redirects=0)
    answered = page.request.get(logged_in.headers["location"], max_redirects=0)
    return answered.headers["location"].removeprefix(gate.admin.url)


def test_from_the_link_in_a_rejection_through_the_provider_to_an_approval(gate, page):
    subject = gate.load(fresh("orders"), FIRST)
    held = gate.register(subject, DECLARED)
    requests = []
    page.on("request", lambda request: requests.append(request))

    page.goto(link_in(held))
    expect(page.get_by_text('"12.34" is read as "0.1234"').first).to_be_visible()
    sign_in(page, "orders-lead")
    page.get_by_label("Reason").fill("the consumers have moved")
    press(page, "Approve")

    assert gate.admin.get(f"/api/v1/approvals/{held.approval}")["decided_by"] == "oidc:orders-lead"
    assert gate.register(subject, DECLARED).status == 200
    key = link_in(held).partition("key=")[2]
    assert [request.url for request in requests[1:] if key in request.url + request.headers.get("referer", "")] == []
    [asked] = [parse_qs(urlsplit(request.url).query) for request in requests if "/auth?" in request.url]
    assert (asked["response_type"], asked["code_challenge_method"]) == (["code"], ["S256"])
    assert as_browser(page, gate).send("GET", "/api/v1/decisions").status == 401
    press(page, "Sign out")
    expect(page.get_by_label("Admin token")).to_be_visible()


def test_nobody_approves_what_the_registry_knows_as_their_own(gate, page):
    basic = b64encode(b"orders-lead:password").decode()
    claims = urlsafe_b64encode(b'{"sub": "id-of-orders-lead"}').decode().rstrip("=")
    sign_in(page, "orders-lead")

    for authorization in (f"Basic {basic}", f"Bearer e30.{claims}.signature"):
        held = gate.as_user(authorization).register(gate.load(fresh("orders"), FIRST), DECLARED)
        page.goto(link_in(held))
        page.get_by_label("Reason").fill("it is mine")
        press(page, "Approve")

        expect(page.get_by_role("alert")).to_contain_text("of their own")
        assert gate.admin.get(f"/api/v1/approvals/{held.approval}")["status"] == "pending"


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        ("wrong-issuer", "not valid.*iss"),
        ("wrong-audience", "not valid.*aud"),
        ("for-another-party", "not valid.*azp"),
        ("expired", "not valid.*expired"),
        ("wrong-nonce", "not valid.*nonce"),
        ("wrong-key", "not valid.*signature"),
        ("someone-else", "sub does not match"),
        ("visitor", 'oidc:visitor, but none of your groups has a role here: ."guests"'),
        ("loner", 'no group of yours in the claim "groups"'),
    ],
)
def test_who_is_refused_is_told_why_and_gets_no_session(gate, page, user, cause):
    sign_in(page, user)

    expect(page.get_by_role("alert")).to_contain_text(re.compile(cause))
    assert as_browser(page, gate).send("GET", "/").status == 401


def test_cancelling_at_the_provider(page):
    go_to_provider(page)
    press(page, "Cancel")

    expect(page.get_by_role("alert")).to_contain_text("access_denied")


def test_a_state_counts_once_and_only_in_its_own_browser(gate, page):
    callback = answer_of_provider(page, gate, "analyst")

    in_another_browser = Client(gate.admin.url).send("GET", callback)
    page.goto(gate.admin.url + callback)
    press(page, "Sign out")
    replayed = page.goto(gate.admin.url + callback)

    assert (in_another_browser.status, in_another_browser.headers["Set-Cookie"], replayed.status) == (400, None, 400)
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    assert as_browser(page, gate).send("GET", "/").status == 401


def test_an_answer_in_the_name_of_another_issuer_is_refused(gate, page):
    callback = answer_of_provider(page, gate, "analyst")

    page.goto(gate.admin.url + re.sub("iss=[^&]+", "iss=https://elsewhere.invalid", callback))

    expect(page.get_by_role("alert")).to_contain_text('from the issuer "https://elsewhere.invalid"')


def test_a_sign_in_and_a_link_work_on_another_replica(gate, page, replica):
    link = link_in(gate.register(gate.load(fresh("orders"), FIRST), DECLARED))
    callback = answer_of_provider(page, gate, "analyst")

    with replica() as other:
        assert Client(other.admin.url).send("GET", link.removeprefix(gate.admin.url)).status == 200
        page.goto(other.admin.url + callback)
        expect(page.get_by_text("oidc:analyst")).to_be_visible()

    assert [as_browser(page, gate).send("GET", path).status for path in ("/", callback)] == [200, 400]
    with replica(grants=GRANTS[:1]) as without_the_grant, replica("--oidc-client-id", "new") as of_another_client:
        for changed in (without_the_grant, of_another_client):
            assert as_browser(page, changed).send("GET", "/").status == 401


def test_a_wrong_client_secret_is_named_and_not_logged(gate, page, replica):
    callback = answer_of_provider(page, gate, "analyst")

    with replica(COMPATGATE_OIDC_CLIENT_SECRET="a-mistyped-secret") as other:
        page.goto(other.admin.url + callback)

    expect(page.get_by_role("alert")).to_contain_text("invalid_client")
    assert "a-mistyped-secret" not in other.log_file.read_text() + page.content()


def test_behind_tls_the_cookie_is_only_for_https(replica):
    with replica("--public-url", "https://gate.example") as other:
        answer = Client(other.admin.url).send("GET", "/sign-in/oidc")

    assert (answer.status, "Secure" in answer.headers["Set-Cookie"]) == (303, True)


def test_doctor_tries_the_provider(provider, tmp_path):
    def diagnose(issuer):
        options = ("--oidc-issuer", issuer, "--oidc-grant", "staff=viewer", "--public-url", "https://gate.example")
        result = run("doctor", "--data-dir", tmp_path, *options)
        return result.returncode, " ".join(result.stdout.split())

    status, report = diagnose(provider.issuer)
    assert (status, "https://gate.example/sign-in/callback" in report) == (0, True)
    status, report = diagnose(provider.issuer + "/")
    assert (status, "Correct --oidc-issuer" in report) == (1, True)


@pytest.mark.parametrize(
    ("user", "name"),
    [("long", f"oidc:{LONG_NAME}"), ("unverified", "oidc:id-of-unverified"), ("in-token", "oidc:admin")],
)
def test_the_header_names_the_person_and_fits_a_phone(page, user, name):
    page.set_viewport_size({"width": 320, "height": 700})
    sign_in(page, user)

    expect(page.get_by_role("banner").get_by_text(name, exact=True)).to_be_visible()
    assert page.locator("header").evaluate("header => header.scrollWidth") <= 320


def test_the_form_outlasts_a_change_of_theme_and_of_session(gate, page):
    subject, text = gate.load(fresh("orders"), FIRST), json.dumps(DECLARED, indent="\t")
    page.goto(f"{gate.admin.url}/check")
    sign_in(page, "analyst")

    def state():
        theme = page.locator("html").get_attribute("class")
        fields = [page.locator(field).input_value() for field in ("#subject", "#schema")]
        return theme, *fields, page.get_by_role("status").count()

    page.locator("#schema").fill(text)
    press(page, "Dark")
    assert state() == ("dark", "", text, 0)

    page.locator("#subject").fill(subject)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert state() == ("dark", subject, text, 1)
    press(page, "Light")
    assert state() == ("light", subject, text, 1)

    page.context.clear_cookies(name=re.compile("session"))
    press(page, "Check")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in in a new tab").click()
    sign_in(opened.value, "analyst")
    press(page, "Return to the form")
    assert state() == ("light", subject, text, 0)
