"""Stores Protobuf schemas through a gate of release 0.1.0, and keeps its files in `stored_by_0_1`.

Run `python -m tests.protobuf.record_0_1 COMMAND`, where COMMAND is that release's `compatgate`.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from tests.protobuf import gate_schemas as schemas
from tests.released.record import dump
from tests.support.gate import Gate
from tests.support.schemas import FIRST as AVRO

FOLDER = Path(__file__).parent / "stored_by_0_1"
POLICY = """
subjects:
  - {match: "held.*", actions: {unsupported: approve, incompatible: approve}}
"""
HISTORIES = {
    "texts": [schemas.FIRST, schemas.PATCHED, schemas.RENUMBERED],
    "spellings": [schemas.FIRST, schemas.FIRST.replace("  ", "\t"), schemas.FIRST_DESCRIPTOR],
    "descriptors": [schemas.FIRST_DESCRIPTOR, schemas.PATCHED_DESCRIPTOR],
    "unparsable": ["message Parcel { string id", schemas.FIRST],
    "unresolved": [schemas.parcel("Address address = 2;")],
    "left": [schemas.FIRST],
}
APPROVED = {"held.major": schemas.SHRUNK, "held.broken": schemas.RENUMBERED}


def fill(gate: Gate) -> dict[str, object]:
    ids = {subject: schemas.load(gate, subject, *texts) for subject, texts in HISTORIES.items()}
    gate.approve(gate.set_level("left", "NONE"))
    assert gate.set_level("left", "NONE").status == 200
    gate.load("left", AVRO | {"x-semver": "1.0.0"})
    for subject, text in APPROVED.items():
        _request_and_approve(gate, subject, schemas.FIRST)
        schemas.load(gate, subject, schemas.FIRST)
        _request_and_approve(gate, subject, text)
    pending = schemas.register(gate, "held.pending", schemas.FIRST).approval
    return {"at": time.time(), "ids": ids, "pending": pending}


def _request_and_approve(gate: Gate, subject: str, text: str) -> None:
    approval_id = schemas.register(gate, subject, text).approval
    assert gate.admin.send("POST", f"/api/v1/approvals/{approval_id}/approve", {"reason": "agreed"}).status == 200


def main(command: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with Gate(Path(folder), "--sweep-seconds", 0, policy=POLICY, command=command) as gate:
            (FOLDER / "answers.json").write_text(json.dumps(fill(gate)) + "\n")
        for name in ("ledger", "registry"):
            (FOLDER / f"{name}.sql").write_text(dump(Path(folder, f"data/{name}.db")))


if __name__ == "__main__":
    main(sys.argv[1:])
