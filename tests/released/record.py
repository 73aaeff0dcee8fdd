"""Stores something of each kind through a gate, and keeps the files. `python -m tests.released.record NEW_FOLDER`."""

import json
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.contract.api import holder, reference
from tests.protobuf import gate_schemas
from tests.support.consumers import put, reader
from tests.support.gate import Gate, day, eventually
from tests.support.kits import run_kit
from tests.support.record_reports import EVERY_PROBLEM, post_report, replay_report, topic_summary
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, optional, order
from tests.support.upstream import recording_upstream

POLICY = """
subjects:
  - {match: held, owner: shop, actions: {incompatible: approve}}
  - {match: gone, actions: {delete: allow}}
"""
SECOND = BROKEN | {"x-semver": "2.0.0"}
RIVAL = order(fee(3), declares="2.0.0")
SECRET = "a secret of thirty-two bytes or so"


def fill(gate: Gate) -> str:
    """Returns a viewer's token, which opens this ledger and nothing else."""
    gate.load("orders", FIRST, PATCHED)
    assert gate.register("orders", BROKEN).status == 409
    assert gate.cli("deprecate", "orders", "note", "--reason", "nobody fills it").returncode == 0
    gate.load("notices", order(optional("fax") | {"x-deprecated": {"remove_after": day(120)}}))
    gate.load(":.eu:events", {"type": "object", "title": "Zoë's"}, schemaType="JSON")
    gate_schemas.load(gate, "parcels", gate_schemas.FIRST, gate_schemas.PATCHED_DESCRIPTOR)
    gate.load("holders", holder("Order"), references=[reference("Order", "orders")])
    gate.load("gone", FIRST, PATCHED, metadata={"properties": {"owner": "sales"}})
    assert gate.send("DELETE", "/subjects/gone/versions/2").status == 200
    assert gate.set_level("orders", "FULL").status == 200
    assert gate.send("PUT", "/mode/notices", {"mode": "READONLY"}).status == 200

    gate.load("held", FIRST)
    gate.approve(gate.register("held", SECOND))
    assert gate.register("held", RIVAL).approval
    assert gate.admin.send("POST", "/api/v1/replays", replay_report("held", RIVAL)).status == 201
    assert post_report(gate.admin, topic_summary("clicks", **EVERY_PROBLEM)).json["stored"]
    assert gate.admin.send("POST", "/api/v1/tokens", {"name": "monitor", "role": "reporter"}).status == 201

    gate.load("certified", order(fee(), optional("note")))
    assert put(gate, "catalogue", "certified", reader("margin", "parsed", "fee", pin=">=1,<3")).status == 200
    options = (gate.file("new.avsc", BROKEN), "--subject", "certified")
    assert gate.cli("migrate", "kit", *options).returncode == 0
    assert run_kit(gate.folder / "compatgate-kit").returncode == 0
    assert gate.cli("migrate", "certify", *options, "--junit", "results.xml").returncode == 0

    gate.get("/schemas/ids/1")
    eventually(lambda: gate.admin.get("/api/v1/subjects/orders/consumers")["items"], 120)
    return gate.admin.send("POST", "/api/v1/tokens", {"name": "audit", "role": "viewer"}).json["token"]


def record(gate: Gate) -> dict[str, object]:
    token = fill(gate)
    subjects = ("orders", "notices", ":.eu:events", "parcels", "holders", "gone", "held", "certified")
    registry = [
        "/subjects?subjectPrefix=:*:",
        "/config/orders",
        "/mode/notices",
        "/subjects/gone/versions?deleted=true",
    ]
    registry += [f"/subjects/{name}/versions/{number}" for name in subjects for number in gate.versions(name)]
    admin = ["decisions", "approvals", "tokens", "sources", "deprecations"]
    admin += [f"subjects/{name}/{part}" for name in subjects for part in ("versions", "consumers")]
    return {
        "at": time.time(),
        "policy": POLICY,
        "token": token,
        "records": {"clicks-value": gate.admin.get("/api/v1/subjects/clicks-value/records")["totals"]},
        "registry": {path: gate.get(path) for path in registry},
        "admin": {path: gate.admin.get(f"/api/v1/{path}") for path in admin},
    }


def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as name, recording_upstream(Path(name)) as deaf:
        folder = Path(name, "gate")
        options = ("--webhook-url", f"{deaf.url}/hook", "--sweep-seconds", 0)
        with Gate(folder, *options, policy=POLICY, COMPATGATE_WEBHOOK_SECRET=SECRET) as gate:
            answers = record(gate)
            assert gate.cli("audit", "export", "--since", "1970-01-01", "--output", "bundle").returncode == 0
        target.mkdir()
        shutil.copytree(folder / "bundle", target / "bundle")
        (target / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
        (target / "kit.txt").write_text(next(folder.glob("compatgate-kit/*/test_*.py")).read_text())
        for file in ("ledger", "registry"):
            (target / f"{file}.sql").write_text(dump(folder / f"data/{file}.db"))


def dump(file: Path) -> str:
    with closing(sqlite3.connect(file)) as db:
        marks = [(pragma, *db.execute(f"PRAGMA {pragma}").fetchone()) for pragma in ("application_id", "user_version")]
        return "\n".join([*(f"PRAGMA {pragma} = {value};" for pragma, value in marks), *db.iterdump()]) + "\n"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
