"""The lists and pages of approvals show what waits for whom, what is outdated, and what was denied before."""

from sqlalchemy import update

from compatgate_proxy import clock
from compatgate_proxy.ledger.tables import approvals
from tests.owners.teams import POLICY, RENAMED, Member, approval_of, hold
from tests.support.consumers import put, reader
from tests.support.gate import Gate, fresh
from tests.support.ledger import in_ledger
from tests.support.schemas import FIRST


def test_denial_by_a_replica_of_release_0_1_is_a_ruling_for_all_teams(tmp_path, database):
    with Gate(tmp_path, "--database", database, policy=POLICY) as gate:
        _, held = hold(gate)
        denial = update(approvals).values(status="denied", decided_by="on-call", decided_at=clock.now(), reason="no")
        in_ledger(database, lambda connection: connection.execute(denial))
        finance = Member(gate, "finance-lead", "finance")

        assert finance.rule("deny", held).status == 409
        assert "Ask an approver without teams. The reason was: no" in finance.rule("approve", held).message
        assert Member(gate, "platform-lead").rule("approve", held).json["status"] == "approved"
        rulings = [(ruling["status"], ruling["decided_by"]) for ruling in approval_of(gate, held)["rulings"]]
        assert rulings == [("denied", "on-call"), ("approved", "platform-lead")]


def test_outdated_approval_says_so_and_offers_no_ruling(gate, teams):
    subject, source = gate.load(fresh("shop"), FIRST), fresh()
    put(gate, source, subject, reader("report", "parsed", "fee", owner="finance"))
    held = gate.register(subject, RENAMED)
    put(gate, source, subject, reader("report", "parsed", "fee", owner="growth"))

    for path in (f"/approvals/{held.approval}", f"/approvals?status=pending&subject={subject}"):
        page = teams.finance.send("GET", path).body.decode()
        assert "has another owner now. The producer must send the request again." in page
        assert 'name="ruling"' not in page
    assert "outdated" in gate.cli("approvals", "list", "--subject", subject).stdout
    assert "must send the request again" in gate.cli("approvals", "show", held.approval).stdout
    assert teams.finance.get(f"/api/v1/approvals?mine=true&subject={subject}")["items"] == []


def test_lead_sees_what_waits_for_their_teams(gate):
    team = fresh()
    lead = Member(gate, fresh(), team)
    holds = []
    for _ in range(3):
        subject = gate.load(fresh("shop"), FIRST)
        put(gate, fresh(), subject, reader("report", "parsed", "fee", owner=team))
        holds.append(gate.register(subject, RENAMED))
    oldest, signed, newest = holds
    _, of_others = hold(gate)
    lead.rule("approve", signed)

    first = lead.get("/api/v1/approvals?mine=true&limit=1")
    second = lead.get(f"/api/v1/approvals?mine=true&limit=1&cursor={first['next']}")
    assert [item["id"] for item in first["items"] + second["items"]] == [newest.approval, oldest.approval]
    assert second["next"] is None
    listed = gate.cli("approvals", "list", "--mine", token=lead.token).stdout
    for text in (listed, lead.send("GET", "/approvals").body.decode()):
        assert [held.approval in text for held in (*holds, of_others)] == [True, False, True, False]
    assert of_others.approval in lead.send("GET", "/approvals?status=pending").body.decode()
    assert lead.send("GET", "/api/v1/approvals?mine=true&status=denied").status == 422


def test_page_links_to_an_earlier_denial_by_a_team_that_is_asked(gate, teams):
    subject, denied = hold(gate)
    teams.finance.rule("deny", denied, "the report needs it")

    asks_finance = teams.shop.page(gate.register(subject, RENAMED | {"doc": "Another try"}))

    assert f'href="/approvals/{denied.approval}"' in asks_finance
    assert "the report needs it" in asks_finance


def test_check_names_everyone_who_approved(gate, teams):
    subject, held = hold(gate)
    teams.shop.rule("approve", held, "planned")
    teams.finance.rule("approve", held, "moved")

    checked = gate.cli("check", gate.file("renamed.avsc", RENAMED), "--registry", gate.url, "--subject", subject)

    assert "was approved by shop-lead and finance-lead, for a registration" in checked.stdout
