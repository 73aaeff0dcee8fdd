"""A held change asks its subject's owner and the team of each consumer that it affects."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.owners.teams import POLICY, RENAMED, Member, Teams, approval_of, hold, sign_offs
from tests.support.consumers import put, reader
from tests.support.gate import Gate, fresh
from tests.support.schemas import FIRST, fee, order


def test_rename_takes_a_request_two_sign_offs_and_a_registration(gate, teams):
    subject = gate.load(fresh("shop.read"), FIRST)
    target = (gate.file("renamed.avsc", RENAMED), "--registry", gate.url, "--subject", subject)

    requested = gate.cli("check", *target, "--request-approval")
    [approval] = gate.cli_json("approvals", "list", "--subject", subject)
    approve = ("approvals", "approve", approval["id"], "--reason")
    first = gate.cli(*approve, "planned", token=teams.shop.token)

    assert (requested.returncode, "Ask shop and finance each to run" in requested.stdout) == (1, True)
    assert "It still waits for finance." in first.stdout
    assert "ask finance to run" in gate.register(subject, RENAMED).message
    assert gate.cli_json("check", *target)["approval"]["awaited"] == ["finance"]
    assert gate.cli("approvals", "list", "--subject", subject).stdout.rstrip().endswith("finance")
    shown = " ".join(gate.cli("approvals", "show", approval["id"]).stdout.split())
    assert "shop approved by shop-lead the subject finance awaited margin" in shown

    assert "now passes" in gate.cli(*approve, "moved", token=teams.finance.token).stdout
    assert gate.cli("publish", *target).returncode == 0

    spent = gate.admin.get(f"/api/v1/approvals/{approval['id']}")
    assert (spent["status"], spent["decided_by"], gate.versions(subject)) == ("spent", "finance-lead", [1, 2])
    assert spent["sign_offs"] == [
        {"team": "shop", "is_owner": True, "consumers": [], "status": "approved", "decided_by": "shop-lead"},
        {
            "team": "finance",
            "is_owner": False,
            "consumers": ["margin"],
            "status": "approved",
            "decided_by": "finance-lead",
        },
    ]
    assert "Approved by shop-lead: planned; by finance-lead: moved" in gate.decisions(subject)[-1]["message"]


def test_change_that_breaks_a_consumer_is_rejected_unless_the_policy_holds_it(gate):
    assert gate.register(gate.load(fresh("shop.strict.read"), FIRST), RENAMED).verdict[:2] == (409, "reject")


@pytest.mark.parametrize("verb", ["approve", "deny"])
def test_team_that_is_not_asked_is_refused_whatever_the_schema_claims(gate, teams, verb):
    _, held = hold(gate, schema=RENAMED | {"x-contract": {"owner": "growth"}})

    refused = teams.growth.rule(verb, held)

    assert refused.status == 403
    assert "asks shop and finance, and growth-lead is an approver only for growth" in refused.message
    assert approval_of(gate, held)["rulings"] == []


def test_one_approval_is_enough_from_a_token_without_teams_or_with_all_that_are_asked(gate, teams):
    for approver in (teams.platform, Member(gate, fresh(), "shop", "finance", "legal")):
        subject, held = hold(gate)

        assert approver.rule("approve", held).json["status"] == "approved"
        assert gate.register(subject, RENAMED).status == 200
    assert approval_of(gate, held)["rulings"][0]["teams"] == ["finance", "shop"]


def test_concurrent_sign_offs_both_count(gate, teams):
    holds = [hold(gate)[1] for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        answers = [pool.submit(team.rule, "approve", held) for held in holds for team in (teams.shop, teams.finance)]

    assert [answer.result().status for answer in answers] == [200] * 8
    assert [approval_of(gate, held)["status"] for held in holds] == ["approved"] * 4


def test_subject_without_an_owner_takes_an_approver_without_teams(gate, teams):
    _, held = hold(gate, "nobody.read")

    assert teams.shop.rule("approve", held).status == 403
    assert teams.finance.rule("approve", held).json["status"] == "pending"
    assert sign_offs(gate, held) == {None: "awaited", "finance": "approved"}
    assert teams.platform.rule("approve", held).json["status"] == "approved"


def test_owner_cannot_sign_off_for_a_consumer_without_an_owner(gate, teams):
    subject = gate.load(fresh("shop"), FIRST)
    put(gate, fresh(), subject, reader("script", "table_only"))
    held = gate.register(subject, RENAMED)

    assert teams.shop.rule("approve", held).json["status"] == "pending"
    assert "ask an approver without teams to run" in gate.register(subject, RENAMED).message


def test_delete_asks_the_consumers_that_lose_the_subject(gate, teams):
    subject = gate.load(fresh("shop.read"), FIRST, order(fee(), doc="An order"))

    of_version = gate.send("DELETE", f"/subjects/{subject}/versions/1")
    of_subject = gate.send("DELETE", f"/subjects/{subject}")

    assert list(sign_offs(gate, of_version)) == ["shop"]
    assert list(sign_offs(gate, of_subject)) == ["shop", "finance", "growth"]
    for team in (teams.shop, teams.finance, teams.growth):
        assert gate.send("DELETE", f"/subjects/{subject}").status == 409
        team.rule("approve", of_subject)
    assert gate.send("DELETE", f"/subjects/{subject}").status == 200


def test_setting_asks_the_owners_that_it_weakens_and_no_team_decides_for_the_registry(gate, teams):
    subject, other = gate.load(fresh("shop"), FIRST), gate.load(fresh("growth"), FIRST)

    assert list(sign_offs(gate, gate.set_level(subject, "NONE"))) == ["shop"]
    assert list(sign_offs(gate, gate.send("PUT", f"/config/{subject}", {"alias": other}))) == ["shop", "growth"]
    everywhere = gate.send("PUT", "/config", {"compatibility": "NONE"})
    assert list(sign_offs(gate, everywhere)) == [None]
    assert teams.shop.rule("approve", everywhere).status == 403


def test_approval_is_outdated_once_a_consumer_has_another_owner(gate, teams):
    subject, source = gate.load(fresh("shop"), FIRST), fresh()
    put(gate, source, subject, reader("report", "parsed", "fee", owner="finance"))
    held = gate.register(subject, RENAMED)

    put(gate, source, subject, reader("report", "parsed", "fee", owner="growth"))

    assert "is outdated" in teams.finance.rule("approve", held).message
    assert list(sign_offs(gate, gate.register(subject, RENAMED))) == ["shop", "growth"]


@pytest.mark.integration
def test_new_owner_decides_and_the_old_owners_sign_off_lapses(tmp_path, database):
    with Gate(tmp_path, "--database", database, policy=POLICY) as gate:
        teams = Teams(gate)
        (_, pending), (subject, approved) = hold(gate, "shop"), hold(gate)
        teams.shop.rule("approve", approved)
        assert teams.finance.rule("approve", approved).json["status"] == "approved"

        gate.change_policy(POLICY.replace("owner: shop", "owner: growth"))

        assert teams.shop.rule("approve", pending).status == 403
        assert teams.growth.rule("approve", pending).json["status"] == "approved"
        dry_run = gate.send("POST", f"/compatibility/subjects/{subject}/versions", {"schema": json.dumps(RENAMED)})
        assert dry_run.json == {"is_compatible": False}
        assert "ask growth to run" in gate.register(subject, RENAMED).message
        assert [found["id"] for found in gate.cli_json("approvals", "list")] == [approved.approval]
        assert teams.growth.rule("approve", approved).json["owner"] == "growth"
        assert gate.register(subject, RENAMED).status == 200
