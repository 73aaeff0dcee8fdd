"""A token with teams cannot lift another team's protection, nor make a token that could."""

import json

import pytest

from tests.owners.teams import RENAMED, Member, sign_offs
from tests.support.consumers import put, reader
from tests.support.gate import fresh
from tests.support.schemas import FIRST, PATCHED


def put_as(member, source, subject, *consumers):
    body = {
        "kind": "catalogue",
        "subjects": [subject],
        "consumers": [{"subject": subject} | each for each in consumers],
    }
    return member.send("PUT", f"/api/v1/sources/{source}", body)


def owners(gate, subject):
    return {each["id"]: each["owner"] for each in gate.admin.get(f"/api/v1/subjects/{subject}/consumers")["items"]}


def test_only_the_subjects_owner_deprecates_or_withdraws(gate, teams):
    subject = gate.load(fresh("shop.read"), PATCHED)
    route = f"/api/v1/subjects/{subject}/deprecations"

    refused = teams.finance.send("POST", route, {"path": "note"})

    assert (refused.status, "belongs to shop" in refused.message) == (403, True)
    assert teams.shop.send("POST", route, {"path": "note"}).status == 201
    assert [team.send("DELETE", f"{route}/note").status for team in (teams.finance, teams.shop)] == [403, 200]


def test_alias_does_not_lend_its_owner_to_another_subject(gate, teams):
    alias, subject = fresh("growth"), gate.load(fresh("shop"), PATCHED)
    gate.approve(gate.send("PUT", f"/config/{alias}", {"alias": subject}))
    assert gate.send("PUT", f"/config/{alias}", {"alias": subject}).status == 200

    assert teams.growth.send("POST", f"/api/v1/subjects/{alias}/deprecations", {"path": "note"}).status == 403


def test_only_the_consumers_team_certifies(gate, teams):
    route = f"/api/v1/subjects/{gate.load(fresh('shop.read'), FIRST)}/certifications"
    body = {"schema": json.dumps(RENAMED), "consumer": "margin", "results": []}

    answers = [team.send("POST", route, body) for team in (teams.shop, teams.growth, teams.finance, teams.platform)]

    assert [answer.status for answer in answers] == [403, 403, 201, 201]
    assert "belongs to finance" in answers[0].message


def test_team_imports_and_removes_its_own_consumers(gate, teams):
    subject, source = gate.load(fresh("shop"), FIRST), fresh()

    assert put_as(teams.finance, source, subject, reader("report", "parsed", "fee")).status == 200
    assert owners(gate, subject) == {"report": "finance"}
    assert put_as(teams.finance, source, subject, reader("report", "parsed", "id")).status == 200
    assert teams.finance.send("DELETE", f"/api/v1/sources/{source}").status == 200


def test_team_cannot_replace_remove_or_shadow_the_consumers_of_others(gate, teams):
    subject, source = gate.load(fresh("shop.read"), FIRST), fresh()
    put(gate, source, subject, reader("report", "table_only", owner="finance"), reader("script", "table_only"))
    before = gate.admin.get(f"/api/v1/subjects/{subject}/consumers")

    answers = [
        put_as(teams.shop, source, subject),
        teams.shop.send("DELETE", f"/api/v1/sources/{source}"),
        *(
            put_as(teams.shop, "a-first", subject, reader(name, "explicit", "id", owner="shop"))
            for name in ("report", "script", "margin")
        ),
        put_as(teams.shop, "a-first", subject, reader("new", "explicit", "id", owner="finance")),
    ]

    assert [answer.status for answer in answers] == [403] * 6
    assert gate.admin.get(f"/api/v1/subjects/{subject}/consumers") == before


def test_team_cannot_stand_in_for_a_source_that_the_policy_requires(gate, teams):
    subject = gate.load(fresh("shop.sourced"), FIRST)
    report = reader("report", "parsed", "fee", owner="finance")

    assert "requires the source" in put_as(teams.shop, "warehouse", subject).message
    put(gate, "warehouse", subject, report)
    assert put_as(teams.finance, "warehouse", subject, report).status == 200


def test_own_consumer_elsewhere_does_not_let_a_team_extend_a_required_source(gate, teams):
    subject, unrelated = gate.load(fresh("shop.sourced"), FIRST), fresh("shop")
    gate.admin.send("DELETE", "/api/v1/sources/warehouse")
    assert put_as(teams.shop, "warehouse", unrelated, reader("own", "parsed", "id")).status == 200

    assert "requires the source" in put_as(teams.shop, "warehouse", subject).message
    assert "source-missing" in gate.register(subject, RENAMED).message


def test_first_import_does_not_win_a_consumer_whose_owner_is_disputed(gate, teams):
    subject = gate.load(fresh("shop"), FIRST)
    assert put_as(teams.shop, fresh("aaa"), subject, reader("margin", "explicit", "fee")).status == 200
    teams.shop.rule("approve", gate.register(subject, RENAMED))
    put(gate, fresh("zzz"), subject, reader("margin", "explicit", "fee", owner="finance"))
    held = gate.register(subject, RENAMED)

    assert sign_offs(gate, held) == {"shop": "approved", None: "awaited"}
    assert "disagree about its owner (finance and shop)" in teams.shop.page(held)
    body = {"schema": json.dumps(RENAMED), "consumer": "margin", "results": []}
    refused = teams.shop.send("POST", f"/api/v1/subjects/{subject}/certifications", body)
    assert (refused.status, "disagree about its owner" in refused.message) == (403, True)
    teams.platform.rule("approve", held)
    assert gate.register(subject, RENAMED).status == 200


def test_admin_with_teams_manages_only_the_tokens_of_those_teams(gate, teams):
    admin, name = Member(gate, fresh(), "legal", "risk", role="admin"), fresh()

    def create(*names):
        return admin.send("POST", "/api/v1/tokens", {"name": name, "role": "admin", "teams": names})

    assert [create().status, create("legal", "shop").status] == [403, 403]
    assert create("legal").json["teams"] == ["legal"]
    assert {tuple(token["teams"]) for token in admin.get("/api/v1/tokens")["items"]} == {("legal",), ("legal", "risk")}
    assert "legal, risk" in gate.cli("tokens", "list").stdout
    revoked = [admin.send("DELETE", f"/api/v1/tokens/{each}") for each in ("shop-lead", "platform-lead", name)]
    assert [answer.status for answer in revoked] == [403, 403, 200]


@pytest.mark.parametrize("names", ["shop", [""], [None], None])
def test_malformed_teams_make_no_token(gate, names):
    refused = gate.admin.send("POST", "/api/v1/tokens", {"name": fresh(), "role": "approver", "teams": names})

    assert (refused.status, refused.message.startswith("teams")) == (422, True)
