"""Backing up and restoring the ledger and the embedded registry, and what follows when either goes back in time."""

import itertools
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from compatgate_proxy.cli import main
from compatgate_proxy.ledger import tables
from tests.support.gate import Client, Gate, eventually, fresh
from tests.support.ledger import in_ledger
from tests.support.postgres import pgbouncer
from tests.support.record_reports import post_report, replay_report, topic_summary
from tests.support.schemas import FIRST, PATCHED, fee, optional, order

POLICY = """
subjects:
  - {match: "*", compatibility: FULL_TRANSITIVE}
  - {match: "orders*", actions: {incompatible: approve}}
  - {match: "by-field", fields: [{match: fee, actions: {incompatible: approve}}]}
"""
BREAK = order(fee(4), declares="2.0.0")
AFTER_BREAK = order(fee(4), optional("note"))
LOST = "compatgate_lost_versions_total"
RELEASED = Path(__file__).parents[1] / "released/stored/0.1.0"


def cli(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def query(file, statement):
    with closing(sqlite3.connect(file)) as db:
        return db.execute(statement).fetchall()


def register_approved(gate, subject, schema):
    gate.approve(gate.register(subject, schema))
    return gate.register(subject, schema)


@pytest.fixture
def released_backup(tmp_path):
    """Give a folder with the ledger and the registry that release 0.1.0 stored."""
    (folder := tmp_path / "released").mkdir()
    for name in ("ledger", "registry"):
        with closing(sqlite3.connect(folder / f"{name}.db")) as db:
            db.executescript((RELEASED / f"{name}.sql").read_text())
    return folder


@pytest.mark.integration
def test_backup_of_a_busy_gate_shows_one_moment(tmp_path, database):
    is_done = threading.Event()

    def keep_registering(gate):
        for subject in itertools.takewhile(lambda _: not is_done.is_set(), iter(fresh, None)):
            gate.load(subject, FIRST, PATCHED)

    with Gate(tmp_path, "--database", database) as gate, ThreadPoolExecutor(2) as pool:
        gate.load("before", FIRST, PATCHED)
        producers = [pool.submit(keep_registering, gate) for _ in range(2)]
        try:
            for index in range(5):
                cli("backup", tmp_path / f"backups/{index}", "--data-dir", tmp_path / "data", "--database", database)
        finally:
            is_done.set()
        for producer in producers:
            producer.result()

    for folder in (tmp_path / "backups").iterdir():
        assert sorted(file.name for file in folder.iterdir()) == ["ledger.db", "registry.db"]
        stored = set(query(folder / "registry.db", "SELECT name, version FROM versions"))
        live = set(query(folder / "ledger.db", "SELECT subject, number FROM versions WHERE state = 'live'"))
        announced = set(query(folder / "ledger.db", "SELECT subject, number FROM versions"))
        assert {("before", 1), ("before", 2)} <= live <= stored <= announced
        orphans = "SELECT id FROM versions WHERE decision_id NOT IN (SELECT id FROM decisions)"
        assert query(folder / "ledger.db", orphans) == []


@pytest.mark.integration
def test_restore_revives_no_token_or_approval_and_freezes_no_subject(tmp_path, database, postgres, own_upstream):
    new_database = postgres.new_database() if "postgres" in database else f"sqlite:///{tmp_path}/new.db"
    options = ("--upstream", own_upstream.url, "--sweep-seconds", 0)
    with Gate(tmp_path, *options, "--database", database, policy=POLICY) as gate:
        token = gate.cli("tokens", "create", "leaver", "--role", "approver", "--principal", "a b").stdout.strip()
        gate.cli("tokens", "create", "shop-lead", "--role", "approver", "--team", "shop", "--team", "web shop")
        gate.load("orders", FIRST)
        gate.approve(gate.register(gate.load("orders-eu", FIRST), BREAK))
        gate.admin.send("POST", "/api/v1/replays", replay_report("orders-eu", BREAK))
        post_report(gate.admin, topic_summary("clicks"))
        assert "holds no schemas" in cli("backup", tmp_path / "backup", "--database", database)
        gate.cli("tokens", "revoke", "leaver")
        assert register_approved(gate, "orders", BREAK).status == 200

    printed = cli("restore", tmp_path / "backup", "--database", new_database)

    assert "compatgate tokens create leaver --role approver --principal 'a b'" in printed
    assert "compatgate tokens create shop-lead --role approver --team shop --team 'web shop'" in printed
    with Gate(tmp_path, *options, "--database", new_database, policy=POLICY) as gate:
        assert (
            Client(gate.admin.url, {"Authorization": f"Bearer {token}"}).send("GET", "/api/v1/approvals").status == 401
        )
        assert gate.register("orders-eu", BREAK).verdict[:2] == (409, "hold")
        assert gate.admin.send("POST", "/api/v1/replays", replay_report("orders-eu", BREAK)).status == 201
        approvals = gate.admin.get("/api/v1/approvals?subject=orders-eu")["items"]
        assert [len(approval["replays"]) for approval in approvals] == [1, 1]
        assert gate.admin.get("/api/v1/subjects/clicks-value/records")["totals"]["records"] == 100
        assert register_approved(gate, "orders", AFTER_BREAK).verdict == (200, "allow", "patch", "2.0.1")
        later = order(fee(4), optional("note"), optional("other"))
        assert gate.register("orders", later).verdict == (200, "allow", "patch", "2.0.2")


@pytest.mark.integration
def test_plain_copy_of_an_older_ledger_freezes_no_subject_once_it_is_restored_in_place(tmp_path):
    with Gate(tmp_path, policy=POLICY) as gate:
        token = gate.cli("tokens", "create", "leaver", "--role", "viewer").stdout.strip()
        for subject in ("orders", "by-field"):
            gate.load(subject, FIRST)
        gate.stop()
        shutil.copy(tmp_path / "data/ledger.db", tmp_path / "older.db")
        gate.start().load("orders-new", FIRST)
        subjects = ("orders", "by-field", "orders-new")
        for subject in subjects:
            assert register_approved(gate, subject, BREAK).status == 200
        gate.stop()
        shutil.copy(tmp_path / "older.db", tmp_path / "data/ledger.db")
        cli("restore", "--in-place", "--data-dir", tmp_path / "data")
        gate.start()

        for subject in subjects:
            assert register_approved(gate, subject, AFTER_BREAK).verdict == (200, "allow", "patch", "2.0.1")
        assert gate.cli("approvals", "list", token=token).returncode == 2


@pytest.mark.integration
def test_inherited_break_is_held_only_if_a_restore_may_have_lost_its_approval(tmp_path, own_upstream):
    registry = own_upstream.direct
    subjects = ("orders-never-restored", "orders-restored", "orders-caught-up")
    for subject in subjects:
        registry.set_level(subject, "NONE")
    with Gate(tmp_path, "--upstream", own_upstream.url, "--sweep-seconds", 0.2, policy=POLICY) as gate:
        for subject in subjects:
            gate.load(subject, FIRST)
        registry.load("orders-never-restored", BREAK)
        eventually(lambda: len(gate.numbers("orders-never-restored")) == 2)
        gate.stop()
        registry.load("orders-restored", BREAK)
        cli("restore", "--in-place", "--data-dir", tmp_path / "data")
        gate.start()
        eventually(lambda: not query(tmp_path / "data/ledger.db", "SELECT * FROM facts WHERE name = 'restored'"))
        registry.load("orders-caught-up", BREAK)

        assert [gate.register(subject, AFTER_BREAK).verdict[1] for subject in subjects] == ["reject", "hold", "reject"]


@pytest.mark.integration
def test_older_embedded_registry_is_noticed_and_reuses_no_id(tmp_path):
    with Gate(tmp_path) as gate:
        gate.load("orders", FIRST)
        cli("backup", tmp_path / "backup", "--data-dir", tmp_path / "data")
        lost_ids = [gate.register("orders", PATCHED).json["id"], gate.register("carts", order(doc="A")).json["id"]]
        gate.stop()
        (tmp_path / "data/registry.db").unlink()

        assert "Kept the ledger" in cli("restore", tmp_path / "backup", "--data-dir", tmp_path / "data")

        gate.start()
        eventually(lambda: gate.metric(LOST) == 2)
        lost = gate.admin.get("/api/v1/decisions?kind=lost")["items"]
        assert sorted(decision["schema_id"] for decision in lost) == lost_ids
        answer = gate.register("orders", order(fee(), optional("other")))
        assert (answer.verdict[3], answer.json["id"] > max(lost_ids)) == ("1.0.2", True)


@pytest.mark.integration
def test_sweep_notices_each_loss_once_and_no_soft_delete(tmp_path, own_upstream):
    registry = own_upstream.direct
    registry.load("older", FIRST, PATCHED)
    options = ("--upstream", own_upstream.url, "--sweep-seconds", 0.2, "--lag-seconds", 0.1)

    def wait_for_a_whole_sweep():
        def sweeps():
            return sum(request.path.startswith("/subjects?") for request in own_upstream.seen)

        before = sweeps()
        eventually(lambda: sweeps() > before + 2)

    with Gate(tmp_path, *options) as gate:
        wait_for_a_whole_sweep()
        for subject in ("whole", "latest", "soft"):
            gate.load(subject, FIRST, PATCHED)
        stored = registry.get("/subjects/latest/versions/2")
        registry.send("DELETE", "/subjects/soft")
        # One step, because a sweep between a soft and a permanent delete would see a delete and not a loss.
        with closing(sqlite3.connect(tmp_path / "upstream.db")) as db, db:
            db.execute("DELETE FROM versions WHERE name IN ('older', 'whole') OR (name = 'latest' AND version = 2)")

        eventually(lambda: gate.metric(LOST) >= 4 and gate.numbers("soft")[0][2] == "missing")
        wait_for_a_whole_sweep()

        counts = {subject: gate.metric(LOST, subject=subject) for subject in ("older", "whole", "latest", "soft")}
        assert counts == {"older": 1, "whole": 2, "latest": 1, "soft": 0}
        assert "no longer has versions 1 to 2" in gate.decisions("older")[0]["message"]
        assert f"version 2 (1.0.1, schema id {stored['id']})" in gate.decisions("latest")[-1]["message"]
        registry.load("latest", PATCHED)
        eventually(lambda: gate.numbers("latest") == [(1, "1.0.0", "live"), (2, "1.0.1", "live")])


def test_ledger_of_an_earlier_release_survives_restore_and_backup(tmp_path, database, released_backup, monkeypatch):
    monkeypatch.setattr("compatgate_proxy.ledger.copies._ROWS_PER_BATCH", 2)  # Most tables then take several batches.
    storage = ("--data-dir", tmp_path / "data", "--database", database)
    cli("backup", tmp_path / "first", "--data-dir", released_backup)
    cli("restore", tmp_path / "first", *storage)
    cli("backup", tmp_path / "second", *storage)

    assert query(released_backup / "ledger.db", "SELECT * FROM ledger_format") == [("1",)]
    for table in query(released_backup / "ledger.db", "SELECT name FROM sqlite_master WHERE type = 'table'"):
        if table[0] in tables.metadata.tables.keys() - {"tokens", "sessions", "approvals", "facts"}:
            columns = ", ".join(
                row[1] for row in query(released_backup / "ledger.db", f"PRAGMA table_info({table[0]})")
            )
            rows = f"SELECT {columns} FROM {table[0]} ORDER BY 1, 2"
            assert query(tmp_path / "second/ledger.db", rows) == query(released_backup / "ledger.db", rows)
    facts = "SELECT * FROM facts WHERE name != 'restored'"
    assert query(tmp_path / "second/ledger.db", facts) == query(released_backup / "ledger.db", facts)
    assert query(released_backup / "ledger.db", "SELECT * FROM tokens")
    assert in_ledger(database, lambda connection: connection.execute(select(tables.tokens)).all()) == []
    schemas = "SELECT * FROM schemas"
    assert query(tmp_path / "second/registry.db", schemas) == query(released_backup / "registry.db", schemas)


@pytest.mark.integration
def test_restore_and_backup_work_behind_pgbouncer(tmp_path, postgres, released_backup):
    with pgbouncer(postgres, "transaction") as url:
        cli("restore", released_backup, "--data-dir", tmp_path / "data", "--database", url)
        cli("backup", tmp_path / "backup", "--data-dir", tmp_path / "data", "--database", url)

    numbers = "SELECT subject, number, semver FROM versions ORDER BY id"
    assert query(tmp_path / "backup/ledger.db", numbers) == query(released_backup / "ledger.db", numbers) != []


def test_mistakes_are_named_and_change_nothing(tmp_path, released_backup):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    for name, file in (("damaged", "ledger.db"), ("leftover", "registry.db-wal"), ("half", "registry.db")):
        (tmp_path / name).mkdir()
        (tmp_path / name / file).write_bytes(b"not a database" * 100)
    shutil.copy(released_backup / "ledger.db", tmp_path / "half")
    before, new = files(), tmp_path / "new"

    for arguments, cause in [
        (("backup", new, "--data-dir", tmp_path / "nowhere"), "there is no ledger"),
        (("backup", new, "--data-dir", tmp_path / "damaged"), "not a database"),
        (("backup", new, "--data-dir", tmp_path / "half"), "not a database"),
        (("backup", tmp_path / "half", "--data-dir", released_backup), "exists already"),
        (("restore", released_backup, "--data-dir", released_backup), "is not empty"),
        (("restore", released_backup, "--data-dir", tmp_path / "leftover"), "registry.db-wal"),
        (("restore", tmp_path / "damaged", "--data-dir", new), "not a database"),
        (("restore", tmp_path / "half", "--data-dir", new), "not a database"),
        (("restore", tmp_path, "--data-dir", new), "there is no ledger"),
        (("restore", "--data-dir", released_backup), "either a FOLDER or --in-place"),
    ]:
        assert cause in cli(*arguments, status=2)
        assert files() == before
