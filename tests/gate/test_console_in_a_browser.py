"""The console in headless Chromium, by keyboard alone."""

import json
import re
import shutil

import pytest

from tests.support.browser import expect, sync_playwright
from tests.support.gate import TOKEN, Gate, run
from tests.support.postgres import free_port
from tests.support.require import missing
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, optional, order

pytestmark = pytest.mark.integration
DECLARED = BROKEN | {"x-semver": "2.0.0"}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    address = f"127.0.0.1:{free_port()}"
    arguments = ("--admin-listen", address, "--public-url", f"http://{address}")
    with Gate(
        tmp_path_factory.mktemp("gate"), *arguments, policy="defaults: {actions: {incompatible: approve}}"
    ) as running:
        yield running


@pytest.fixture
def page(gate):
    """Open a page. Afterwards, check that it asked no other host, and that its security policy blocked nothing."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium is not on PATH")
    requested_urls, console_messages = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.on("request", lambda request: requested_urls.append(request.url))
        page.on("console", lambda message: console_messages.append(message.text))
        yield page
    assert [url for url in requested_urls if not url.startswith(gate.admin.url)] == []
    assert [message for message in console_messages if "Failed to load resource" not in message] == []


def tab_to(page, target):
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("the keyboard does not reach it")


def press(page, role, name):
    tab_to(page, page.get_by_role(role, name=name, exact=True).first)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def sign_in(page, url):
    page.goto(url)
    expect(page.get_by_label("Admin token")).to_be_focused()
    page.keyboard.insert_text(TOKEN)
    press(page, "button", "Sign in")


def test_from_the_link_in_a_refusal_to_an_approval(gate, page):
    held = gate.register(gate.load("orders", FIRST), DECLARED)

    sign_in(page, re.search(r"See (\S+)\?key=\w+ for the details", held.message)[1])
    expect(page.get_by_text('"12.34" is read as "0.1234"').first).to_be_visible()
    tab_to(page, page.get_by_label("Reason"))
    page.keyboard.type("finance has moved")
    press(page, "button", "Approve")

    expect(page.get_by_text("finance has moved")).to_be_visible()
    assert gate.register("orders", DECLARED).verdict == (200, "allow", "major", "2.0.0")
    press(page, "link", "Overview")
    assert page.locator("svg.chart rect title").all_text_contents()[-1].endswith("1 held")


def test_find_a_subject_compare_versions_and_try_a_schema(gate, page):
    gate.load("invoices", FIRST, PATCHED)
    sign_in(page, f"{gate.admin.url}/subjects")

    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type("invo")
    press(page, "button", "Search")
    press(page, "link", "invoices")
    press(page, "button", "Compare")
    expect(page.get_by_role("row").filter(has_text="note")).to_contain_text("optional-field-added")
    press(page, "link", "invoices")
    press(page, "link", "Try a change")
    assert json.loads(page.locator("#schema").input_value()) == PATCHED
    page.locator("#schema").fill(json.dumps(DECLARED))
    press(page, "button", "Check")

    expect(page.get_by_role("status")).to_contain_text("hold")
    assert gate.versions("invoices") == [1, 2]


def test_light_and_dark_and_a_narrow_screen(gate, page):
    def is_dark():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    sign_in(page, gate.admin.url)
    at_first = is_dark()
    page.emulate_media(color_scheme="dark")
    on_a_dark_system = is_dark()
    press(page, "button", "Light")
    page.set_viewport_size({"width": 375, "height": 700})

    assert [at_first, on_a_dark_system, is_dark()] == [False, True, False]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_no_page_is_wider_than_a_phone(gate, page):
    subject, field = "com_example_" + "settlements" * 8, "a_long_name_" + "x" * 80
    gate.load(subject, order(fee()), order(fee(), optional(field)))
    changed = order(fee(4), optional(field, "int"))
    gate.register(subject, changed)
    gate.register(subject, {"type": field})
    sign_in(page, gate.admin.url)
    page.set_viewport_size({"width": 360, "height": 700})
    paths = ["/", "/rules", "/subjects", f"/subjects/{subject}", f"/subjects/{subject}/diff"]
    paths += [f"/decisions?subject={subject}", *(f"/decisions/{each['id']}" for each in gate.decisions(subject))]

    def overflows():
        return page.evaluate(
            "[document.documentElement, ...document.querySelectorAll('.scroll')]"
            ".some(box => box.checkVisibility() && box.scrollWidth > box.clientWidth)"
        )

    for path in (*paths, f"/check?subject={subject}"):
        page.goto(gate.admin.url + path)
        assert not overflows(), path
    page.locator("#schema").fill(json.dumps(changed))
    press(page, "button", "Check")
    assert not overflows()


def test_a_link_in_the_scan_report_opens_its_subject(gate, page):
    held = gate.register(gate.load("scanned", FIRST), DECLARED)
    gate.approve(held)
    gate.load("scanned", DECLARED)
    report = run("scan", "--registry", gate.url, "--subject", "scanned", "--format", "html").stdout
    page.route("**/scan.html", lambda route: route.fulfill(body=report, content_type="text/html"))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{gate.admin.url}/scan.html")
    expect(page.locator(".timeline")).to_be_hidden()

    page.get_by_role("link", name="scanned").first.click()

    expect(page.locator(".timeline")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
