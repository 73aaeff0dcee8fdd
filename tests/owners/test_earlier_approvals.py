"""A ledger of release 0.1.0 keeps its approvals, their rulings and its tokens, on SQLite and on PostgreSQL."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.gate.stored_by_0_1.record import DUMP, RESCALED, load_histories, policy
from tests.owners.teams import Member, sign_offs
from tests.released.record import RIVAL
from tests.released.test_stored import copy_to_postgres, restore
from tests.support.gate import Client, Gate, days_ahead
from tests.support.ledger import in_ledger

pytestmark = pytest.mark.integration
RELEASE = Path(__file__).parents[1] / "released/stored/0.1.0"


def upgraded_gate(folder, database, dump, policy_text, *options):
    """Prepare today's gate on a stored ledger, five minutes after that was written. Also return its approvals."""
    restore(dump, folder / "ledger.db")
    with closing(sqlite3.connect(folder / "ledger.db")) as ledger:
        ledger.row_factory = sqlite3.Row
        stored = ledger.execute("SELECT * FROM approvals").fetchall()
    if not database.startswith("sqlite"):
        in_ledger(database, lambda connection: copy_to_postgres(folder / "ledger.db", connection))
    clock = days_ahead((stored[0]["created_at"] + 300 - time.time()) / 86400)
    return Gate(
        folder, "--database", database, "--sweep-seconds", 0, *options, policy=policy_text, command=clock
    ), stored


def test_tokens_keep_their_reach_and_the_owner_decides_a_pending_approval(tmp_path, database):
    then = json.loads((RELEASE / "answers.json").read_text())
    restore(RELEASE / "registry.sql", tmp_path / "data/registry.db")
    gate, stored = upgraded_gate(tmp_path, database, RELEASE / "ledger.sql", then["policy"])
    [pending] = [SimpleNamespace(approval=row["id"]) for row in stored if row["status"] == "pending"]
    with gate:
        tokens = gate.admin.get("/api/v1/tokens")["items"]
        assert tokens == [token | {"teams": []} for token in then["admin"]["tokens"]["items"]]
        viewer = Client(gate.admin.url, {"Authorization": f"Bearer {then['token']}"})
        assert b"were not recorded" in viewer.send("GET", f"/approvals/{pending.approval}").body

        assert Member(gate, "growth-lead", "growth").rule("approve", pending).status == 403
        assert Member(gate, "shop-lead", "shop").rule("approve", pending).json["status"] == "approved"
        assert gate.register("held", RIVAL).status == 200
        assert viewer.get(f"/api/v1/approvals/{pending.approval}")["status"] == "spent"


def test_rulings_are_kept_and_a_pending_approval_comes_to_ask_its_consumers(tmp_path, database, own_upstream):
    load_histories(own_upstream.direct)
    with_owner = json.loads(policy())
    with_owner["defaults"]["owner"] = "shop"
    gate, stored = upgraded_gate(tmp_path, database, DUMP, json.dumps(with_owner), "--upstream", own_upstream.url)
    ids = {row["subject"]: SimpleNamespace(approval=row["id"]) for row in stored}
    with gate:
        for row in stored:
            approval = gate.admin.get(f"/api/v1/approvals/{row['id']}")
            rulings = [(ruling["status"], ruling["decided_by"], ruling["reason"]) for ruling in approval["rulings"]]
            assert (approval["status"], approval["decided_by"]) == (row["status"], row["decided_by"])
            assert rulings == ([(row["status"], row["decided_by"], row["reason"])] if row["decided_by"] else [])

        assert Member(gate, "shop-lead", "shop").rule("approve", ids["pending"]).json["status"] == "pending"
        assert gate.register("pending", RESCALED).approval == ids["pending"].approval
        assert sign_offs(gate, ids["pending"]) == {"shop": "approved", "finance": "awaited"}
        Member(gate, "finance-lead", "finance").rule("approve", ids["pending"])
        assert len(Member(gate, "platform-lead").rule("approve", ids["denied"]).json["rulings"]) == 2
        assert [gate.register(subject, RESCALED).status for subject in ("approved", "pending", "denied")] == [200] * 3
