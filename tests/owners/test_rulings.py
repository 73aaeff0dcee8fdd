"""Rulings are added and never replaced, and a denial is lifted only knowingly and by those who may."""

import html
import re
import shutil

import pytest

from tests.owners.teams import POLICY, RENAMED, Member, approval_of, hold
from tests.support.browser import sync_playwright
from tests.support.consumers import put, reader
from tests.support.gate import Gate, days_ahead, fresh
from tests.support.require import missing
from tests.support.schemas import PATCHED, fee, optional, order


def rulings(gate, held):
    return [(ruling["status"], ruling["decided_by"]) for ruling in approval_of(gate, held)["rulings"]]


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def test_one_denial_stops_the_change_and_no_other_team_lifts_it(gate, teams):
    subject, held = hold(gate)

    teams.finance.rule("deny", held, "we read it\r\nuntil March")
    refused = teams.shop.rule("approve", held, rulings_seen=1)

    assert (refused.status, "Ask finance" in refused.message) == (409, True)
    rejected = gate.register(subject, RENAMED)
    assert rejected.verdict[1] == "reject"
    assert "denied by finance-lead: we read it until March" in rejected.message
    assert approval_of(gate, held)["reason"] == "we read it\nuntil March"
    assert "we read it<br>until March" in teams.shop.page(held)


def test_each_denial_must_be_lifted_by_its_own_team(gate, teams):
    _, held = hold(gate)
    teams.finance.rule("deny", held)
    teams.shop.rule("deny", held)

    lifted = gate.cli("approvals", "approve", held.approval, "--reason", "moved", token=teams.finance.token)

    assert "the denial by shop-lead still stands" in lifted.stdout
    assert teams.shop.rule("approve", held).json["status"] == "approved"
    assert [status for status, _ in rulings(gate, held)] == ["denied", "denied", "approved", "approved"]


def test_no_team_lifts_the_denial_of_an_approver_without_teams(gate, teams):
    _, held = hold(gate, "shop")
    teams.platform.rule("deny", held)

    assert [teams.shop.rule(verb, held, rulings_seen=1).status for verb in ("deny", "approve")] == [409, 409]
    assert approval_of(gate, held)["status"] == "denied"


@pytest.mark.parametrize(("denier", "approver"), [("finance", "finance_deputy"), ("platform", "platform_deputy")])
def test_stale_page_does_not_overrule_a_denial(gate, teams, denier, approver):
    (_, held), approver = hold(gate), getattr(teams, approver)
    stale_page = approver.page(held)
    getattr(teams, denier).rule("deny", held, "not before March")

    warned = approver.submit(stale_page, "approve", "looks fine")

    assert (warned.status, approval_of(gate, held)["status"]) == (409, "denied")
    page = warned.body.decode()
    assert all(words in page for words in ("after you read it", "not before March", "looks fine", "despite the denial"))
    assert approver.submit(page, "approve").status == 303
    assert [status for status, _ in rulings(gate, held)] == ["denied", "approved"]


def test_script_without_teams_still_approves_after_a_denial_without_teams(gate, teams):
    _, held = hold(gate)
    teams.platform.rule("deny", held)

    assert teams.platform_deputy.rule("approve", held).json["status"] == "approved"
    assert rulings(gate, held) == [("denied", "platform-lead"), ("approved", "platform-deputy")]


def test_teams_denial_is_overruled_only_on_purpose(gate, teams):
    _, held = hold(gate)
    teams.finance.rule("deny", held, "not before March")
    teams.platform.rule("deny", held)
    approve = ("approvals", "approve", held.approval, "--reason", "urgent")

    assert "--overrule" in gate.cli(*approve).stderr
    overruled = gate.cli(*approve, "--overrule").stdout
    assert "now passes" in overruled
    assert "denied by finance-lead for finance: not before March" in overruled


def test_double_click_is_one_ruling_and_no_error(gate, teams):
    subject, held = hold(gate, "shop")
    page = teams.shop.page(held)

    assert [teams.shop.submit(page, "approve").status for _ in range(2)] == [303, 303]
    assert gate.register(subject, RENAMED).status == 200
    assert teams.shop.submit(page, "approve").status == 303
    assert rulings(gate, held) == [("approved", "shop-lead")]


def test_empty_reason_gets_plain_words(gate, teams):
    _, held = hold(gate)

    answers = [teams.shop.submit(teams.shop.page(held), "approve", reason) for reason in ("", " \r\n")]
    answers.append(teams.shop.send("POST", f"/api/v1/approvals/{held.approval}/deny", {}))

    assert [(answer.status, b"Give a reason." in answer.body) for answer in answers] == [(422, True)] * 3


@pytest.mark.parametrize("what_changes", ["version", "findings"])
def test_outdated_denial_cannot_be_approved(gate, teams, what_changes):
    subject, held = hold(gate)
    teams.platform.rule("deny", held)
    if what_changes == "version":
        gate.load(subject, PATCHED)
    else:
        put(gate, fresh(), subject, reader("report", "parsed", "fee", owner="growth"))
        assert gate.register(subject, RENAMED).approval != held.approval

    refused = teams.platform.rule("approve", held)

    assert (refused.status, "outdated" in refused.message) == (409, True)
    assert approval_of(gate, held)["status"] == "denied"
    assert 'name="ruling"' not in teams.platform.page(held)


@pytest.mark.integration
def test_expired_denial_cannot_be_approved(tmp_path):
    with Gate(tmp_path, policy=POLICY) as gate:
        _, held = hold(gate)
        gate.cli("approvals", "deny", held.approval, "--reason", "no")
    with Gate(tmp_path, policy=POLICY, command=days_ahead(400)) as gate:
        refused = gate.cli("approvals", "approve", held.approval, "--reason", "yes")

    assert (refused.stdout, "has since expired" in refused.stderr) == ("", True)


def test_page_lists_every_consumer_and_who_is_awaited(gate, teams):
    _, held = hold(gate)
    teams.shop.rule("approve", held)

    page = text_of(teams.growth.page(held))

    assert "margin of finance breaks Reads fee Source: policy search of growth none Source: policy" in page
    assert "Waiting for finance." in page
    assert "None of your teams is asked" in page


def test_page_tells_none_affected_from_none_known(gate, teams):
    subject = gate.load(fresh("shop.read"), PATCHED)
    unread = gate.register(subject, order(fee(), declares="2.0.0"))

    assert "No known consumer is affected. The gate checked 2 known consumers." in text_of(teams.shop.page(unread))
    assert "No consumer is known." in text_of(teams.shop.page(hold(gate, "shop")[1]))


@pytest.mark.integration
def test_pages_fit_a_phone(tmp_path):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium is not on PATH")
    word = "w" * 90
    with Gate(tmp_path, policy=POLICY) as gate:
        subject = gate.load(fresh(f"shop.read.{word}"), order(fee(), optional(word)))
        put(gate, word, subject, reader(word, "parsed", word, owner=word))
        held = gate.register(subject, RENAMED)
        Member(gate, word, word).rule("deny", held, word)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=program).new_page(
                viewport={"width": 320, "height": 640}, extra_http_headers=gate.admin.headers
            )
            for path in ("/approvals?status=all", f"/approvals/{held.approval}"):
                page.goto(gate.admin.url + path)

                assert page.get_by_role("button", name="Approve despite the denial").is_visible()
                assert page.evaluate("document.documentElement.scrollWidth") == 320
