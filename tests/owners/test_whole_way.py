"""A break goes the whole way: it is held, two teams are told and sign off in a browser, and an auditor sees that."""

import json
import re

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from tests.owners.teams import RENAMED
from tests.support.browser import chromium, expect
from tests.support.oidc import User, oidc_provider, sign_in
from tests.support.receivers import Chat
from tests.support.schemas import FIRST

pytestmark = pytest.mark.integration

ROOT_POLICY = """
defaults:
  actions: {consumers: approve}
subjects:
  - {match: "orders-*", owner: shop, include: shop.yaml}
  - match: orders-value
    consumers:
      - {id: daily-margin, owner: finance, reads: [fee]}
      - {id: search, owner: growth, reads: [id]}
"""
TEAM_POLICY = """
subjects:
  - match: orders-value
    consumers:
      - {id: receipts, owner: shop, reads: [fee]}
"""
TEAMS = ("shop", "finance", "growth")


@pytest.fixture
def chat():
    with Chat() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def company(request, tmp_path, chat):
    """A gate with sign-in, notifications and a team's policy file."""
    (tmp_path / "shop.yaml").write_text(TEAM_POLICY)
    options = ["--notifications", chat.address_file(tmp_path, *TEAMS)]
    if request.param == "postgresql":
        options += ["--database", request.getfixturevalue("postgres").new_database()]
    with (
        oidc_provider({f"{team}-lead": User([f"{team}-leads"]) for team in TEAMS}) as provider,
        provider.gate(tmp_path, ["{team}-leads=approver:{team}"], *options, policy=ROOT_POLICY) as gate,
    ):
        yield gate


def register(gate, schema):
    return SchemaRegistryClient({"url": gate.url}).register_schema("orders-value", Schema(json.dumps(schema), "AVRO"))


def refusal_of(gate, schema):
    with pytest.raises(SchemaRegistryError) as refusal:
        register(gate, schema)
    return refusal.value.error_message


def signed_in_at(browser, link, user):
    page = browser.new_page()
    page.goto(link)
    sign_in(page, user)
    return page


def approve(page, reason):
    page.get_by_label(re.compile("^Reason")).fill(reason)
    page.get_by_role("button", name="Approve", exact=True).click()


def test_held_change_is_signed_off_by_both_teams_registered_and_audited(company, chat):
    register(company, FIRST)
    held = refusal_of(company, RENAMED)
    assert "holds for approval" in held

    [to_shop], [to_finance] = (chat.wait_for(team, "A change waits for you") for team in ("shop", "finance"))
    link = to_finance.splitlines()[-1]
    assert link == to_shop.splitlines()[-1]

    with chromium() as browser:
        producer = browser.new_page()
        producer.goto(re.search(r"See (\S+) for", held)[1])
        expect(producer.get_by_role("main")).to_contain_text("consumer-field-affected")

        growth = signed_in_at(browser, link, "growth-lead")
        expect(growth.get_by_role("main")).to_contain_text("None of your teams is asked")
        form = {"csrf": growth.locator("[name=csrf]").first.input_value(), "ruling": "approve", "reason": "why not"}
        assert growth.request.post(link, form=form).status == 403

        shop = signed_in_at(browser, link, "shop-lead")
        expect(shop.get_by_role("main")).to_contain_text("Waiting for shop, finance.")
        approve(shop, "charge is the agreed name")
        expect(shop.get_by_role("main")).to_contain_text("Waiting for finance.")
        assert "finance" in refusal_of(company, RENAMED).splitlines()[-2]

        finance = signed_in_at(browser, link, "finance-lead")
        approve(finance, "the report reads charge now")
        expect(finance.get_by_role("main")).to_contain_text("Approved by oidc:finance-lead for finance")

    chat.wait_for("shop", "Your request was approved")
    register(company, RENAMED)
    assert [version for _, version, _ in company.numbers("orders-value")] == ["1.0.0", "2.0.0"]
    assert (chat.messages("growth"), len(chat.messages("finance", "A change waits for you"))) == ([], 1)

    assert company.cli("audit", "export", "--subject", "orders-value", "--output", "bundle").returncode == 0
    required = [word for kind in ("verdicts", "policy", "rulings", "consumers") for word in ("--require", kind)]
    report = company.cli_json("audit", "verify", "bundle", *required)
    assert report["verified"]
    assert [(ruling["decided_by"], ruling["teams"], ruling["status"]) for ruling in report["rulings"]] == [
        ("oidc:shop-lead", ["shop"], "approved"),
        ("oidc:finance-lead", ["finance"], "approved"),
    ]
    assert any(path.read_text() == TEAM_POLICY for path in (company.folder / "bundle").rglob("*") if path.is_file())
