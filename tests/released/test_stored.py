"""What a release stored opens whole today. The folders under `stored/` are never edited."""

import json
import sqlite3
import time
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest
from aiohttp import web
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, text

from tests.protobuf import gate_schemas
from tests.released.record import RIVAL, SECOND, SECRET
from tests.support.gate import Client, Gate, days_ahead, eventually
from tests.support.kits import run_kit
from tests.support.ledger import in_ledger
from tests.support.record_reports import replay_report
from tests.support.schemas import BROKEN, fee, optional, order

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())


def restore(dump: Path, file: Path) -> None:
    file.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(file)) as db:
        db.executescript(dump.read_text())


def copy_to_postgres(file: Path, target) -> None:
    """Into the tables that the release's own migrations make."""
    engine, tables = create_engine(f"sqlite:///{file}"), MetaData()
    with engine.connect() as source:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(files("compatgate_proxy.ledger") / "migrations"))
        command.upgrade(config, source.scalar(text("SELECT version_num FROM ledger_format")))
        tables.reflect(source, only=lambda name, _: name != "ledger_format")
        for name, table in tables.tables.items():
            if rows := source.execute(table.select()).mappings().all():
                target.execute(table.insert(), rows)
            if table.autoincrement_column is table.columns.get("id", False):
                target.execute(text(f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), max(id)) FROM {name}"))
    engine.dispose()


def known_part(now, then):
    """Without the keys that later releases added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_part(now[key], value) for key, value in then.items() if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_it_reads_as_it_did_and_work_goes_on(release, database, tmp_path, own_upstream):
    then, events = json.loads((release / "answers.json").read_text()), []
    restore(release / "registry.sql", tmp_path / "data/registry.db")
    restore(release / "ledger.sql", tmp_path / "ledger.db")
    if not database.startswith("sqlite"):
        in_ledger(database, lambda connection: copy_to_postgres(tmp_path / "ledger.db", connection))

    async def receive(seen, _):
        events.append(json.loads(seen.body)["data"])
        return web.Response(status=204)

    options = ("--database", database, "--webhook-url", own_upstream.url, "--sweep-seconds", 0)
    clock = days_ahead((then["at"] + 300 - time.time()) / 86400)
    with (
        own_upstream.misbehaving(receive),
        Gate(tmp_path, *options, policy=then["policy"], command=clock, COMPATGATE_WEBHOOK_SECRET=SECRET) as gate,
    ):
        registry = {path: gate.get(path) for path in then["registry"]}
        admin = {path: gate.admin.get(f"/api/v1/{path}") for path in then["admin"]}
        assert known_part(registry, then["registry"]) == then["registry"]
        assert known_part(admin, then["admin"]) == then["admin"]
        for subject, totals in then.get("records", {}).items():  # Release 0.1.0 had no monitor.
            reported = gate.admin.get(f"/api/v1/subjects/{subject}/records")
            assert (reported["status"], known_part(reported["totals"], totals)) == ("stale", totals)

        if "/subjects/parcels/versions/1" in then["registry"]:  # Each is found in the form that it was not stored in.
            forms = (gate_schemas.FIRST_DESCRIPTOR, gate_schemas.PATCHED)
            assert [gate_schemas.ask(gate, "/subjects/parcels", text)["version"] for text in forms] == [1, 2]

        eventually(lambda: len(events) == 3)
        assert sorted(event["decision"] for event in events) == ["hold", "hold", "reject"]
        viewer = Client(gate.admin.url, {"Authorization": f"Bearer {then['token']}"})
        assert [viewer.send("GET", f"/api/v1/{route}").status for route in ("decisions", "tokens")] == [200, 403]
        assert gate.register("held", RIVAL).approval in {e["id"] for e in then["admin"]["approvals"]["items"]}
        assert gate.admin.send("POST", "/api/v1/replays", replay_report("held", RIVAL)).status == 201
        assert gate.register("held", SECOND).verdict == (200, "allow", "major", "2.0.0")
        assert ("reject", "removed-early", "note") in gate.check("orders", order(fee(), declares="2.0.0"))
        assert gate.register("gone", order(fee(), optional("other"))).verdict == (200, "allow", "patch", "1.0.2")
        status = gate.cli_json("migrate", "status", gate.file("new.avsc", BROKEN), "--subject", "certified")
        assert [consumer["status"] for consumer in status["consumers"] if consumer["id"] == "margin"] == ["certified"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_the_test_file_that_a_consumer_kept_still_certifies(release, tmp_path):
    view = {"name": "v1", "versions": "1.x", "owner": "us", "until": "2999-01-01"}
    consumers = [{"id": "direct", "pin": ">=1,<3", "reads": ["fee"]}, {"id": "viewer", "pin": "1.x", "via": "v1"}]
    policy = json.dumps({"subjects": [{"match": "s", "views": [view], "consumers": consumers}]})
    for name in (consumer["id"] for consumer in consumers):
        (tmp_path / "compatgate-kit" / name).mkdir(parents=True)
        (tmp_path / f"compatgate-kit/{name}/test_{name}.py").write_text((release / "kit.txt").read_text())
    with Gate(tmp_path, policy=policy) as gate:
        options = (gate.file("new.avsc", SECOND), "--subject", gate.load("s", order(fee(6))))
        gate.cli("migrate", "kit", *options)
        run_kit(tmp_path / "compatgate-kit")

        found = gate.cli_json("migrate", "certify", *options, "--junit", "results.xml")

    assert [(consumer["id"], consumer["passed"]) for consumer in found["consumers"]] == [
        ("direct", True),
        ("viewer", True),
    ]
