"""A replay of records on an approval: who sees it, who may attach it, and that it decides nothing."""

import base64
import io
import json

import fastavro
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from tests.gate.test_console import SCRIPT, words
from tests.gate.test_record_reports import with_role
from tests.support.gate import fresh
from tests.support.record_reports import replay_report
from tests.support.schemas import BROKEN, FIRST, fee, order

SECOND = BROKEN | {"x-semver": "2.0.0"}


def attach(admin, subject, schema=SECOND, **keys):
    return admin.send("POST", "/api/v1/replays", replay_report(subject, schema, **keys))


def approval_of(gate, held):
    return gate.admin.get(f"/api/v1/approvals/{held.approval}")


@pytest.fixture
def subject(gate):
    return gate.load(fresh("held"), FIRST)


def test_records_check_shows_the_approver_what_would_fail_and_no_value(gate):
    topic = fresh("held")
    old, new = order({"name": "n", "type": ["null", "int"]}), order({"name": "n", "type": "int"}, declares="2.0.0")
    prefix = b"\0" + gate.register(f"{topic}-value", old).json["id"].to_bytes(4)
    lines = []
    for number in (1, None, 3):
        payload = io.BytesIO()
        fastavro.schemaless_writer(payload, old, {"id": "private", "n": number})
        lines.append(
            json.dumps({"offset": len(lines), "value": base64.b64encode(prefix + payload.getvalue()).decode()})
        )
    command = ("records", "check", "--topic", topic, "--registry", gate.url, "--show-values")
    command += ("--file", gate.file("records.jsonl", "\n".join(lines)))
    replay = (*command, "--schema", gate.file("new.avsc", new), "--attach")
    assert "--attach needs --schema" in gate.cli(*command, "--attach").stderr
    too_early = gate.cli(*replay)
    assert (too_early.returncode, "is open for exactly this schema" in too_early.stderr) == (2, True)
    as_java_sends_it = new | {"fields": [{"name": "id", "type": {"type": "string", "avro.java.string": "String"}}]}
    as_java_sends_it["fields"] += new["fields"][1:]
    held = gate.register(f"{topic}-value", as_java_sends_it)

    attached = gate.cli(*replay)

    assert (attached.returncode, attached.stderr) == (0, f"Attached the replay to approval {held.approval}.\n")
    page = words(gate.admin.send("GET", f"/approvals/{held.approval}").body.decode())
    shown = gate.cli("approvals", "show", held.approval).stdout
    for text in (page, shown):
        assert "1 of 3 records would fail" in text
        assert f"({topic}, the records in a file). Reported by COMPATGATE_ADMIN_TOKEN" in text
        assert "artition 0, offset 1, n" in text
        assert "private" not in text
    folder = gate.folder / fresh()
    assert gate.cli("audit", "export", "--subject", f"{topic}-value", "--output", folder).returncode == 0
    assert "1 of 3 replayed records would fail" in (folder / "README.txt").read_text()
    assert json.loads((folder / "approvals.jsonl").read_text())["replays"] == approval_of(gate, held)["replays"]
    assert gate.cli("audit", "verify", folder).returncode == 0


def test_a_replay_changes_nothing_else_and_goes_only_to_its_own_schema(gate, subject):
    held, rival = gate.register(subject, SECOND), gate.register(subject, order(fee(3), declares="2.0.0"))
    before = approval_of(gate, held)

    assert attach(gate.admin, subject, failed=0, places=[]).json == {"approvals": [held.approval]}

    after = approval_of(gate, held)
    assert (len(after["replays"]), after | {"replays": []}) == (1, before)
    assert approval_of(gate, rival)["replays"] == []
    assert gate.register(subject, SECOND).verdict[:2] == (409, "hold")
    assert attach(gate.admin, fresh("held")).status == 404
    gate.approve(held)
    assert gate.register(subject, SECOND).status == 200
    assert (attach(gate.admin, subject).status, approval_of(gate, held)["replays"]) == (404, after["replays"])


def test_a_repeat_is_stored_once_and_no_result_pushes_out_another(gate, subject):
    held = gate.register(subject, SECOND)

    statuses = [attach(gate.admin, subject, records=records).status for records in (10, *range(10, 31))]

    assert statuses == [201] * 21 + [409]
    assert [replay["result"]["records"] for replay in approval_of(gate, held)["replays"]] == list(range(10, 30))


def test_only_an_editor_of_a_team_that_is_asked_may_attach(gate, subject):
    gate.register(subject, SECOND)
    holders = (("viewer",), ("reporter",), ("editor", "payments-team"), ("editor",))

    assert [attach(with_role(gate, *holder), subject).status for holder in holders] == [403, 403, 403, 201]


def test_its_text_stays_text_and_its_numbers_must_agree(gate, subject):
    held = gate.register(subject, SECOND)
    place = {"partition": 0, "offset": 1, "path": SCRIPT, "message": "\x1b[2J"}
    assert attach(gate.admin, subject, range=SCRIPT, places=[place]).status == 201
    assert attach(gate.admin, subject, replayed=0, failed=0, places=[]).status == 201

    page = gate.admin.send("GET", f"/approvals/{held.approval}").body.decode()

    assert ("<script" in page, "\x1b" in gate.cli("approvals", "show", held.approval).stdout) == (False, False)
    assert "No record was replayed, so nothing is known" in words(page)
    assert [attach(gate.admin, subject, **keys).status for keys in ({"failed": 10}, {"failed": 0})] == [422, 422]


@pytest.mark.integration
def test_the_replay_of_a_proto_file_finds_the_approval_of_its_descriptor(gate):
    old = 'syntax = "proto3"; package shop; message Order { int64 id = 1; }'
    new = f"// A comment does not count.\n{old.replace('int64', 'string')}"
    topic, descriptor = fresh("held.enums"), FileDescriptorProto(name="order.proto", package="shop", syntax="proto3")
    descriptor.message_type.add(name="Order").field.add(name="id", number=1, type="TYPE_STRING", label="LABEL_OPTIONAL")
    stored, held = (
        gate.send("POST", f"/subjects/{topic}-value/versions", {"schema": text, "schemaType": "PROTOBUF"})
        for text in (old, base64.b64encode(descriptor.SerializeToString()).decode())
    )
    record = base64.b64encode(b"\0" + stored.json["id"].to_bytes(4) + b"\0\x08\x07").decode()
    files = ("--file", gate.file("one.jsonl", json.dumps({"value": record})), "--schema", gate.file("new.proto", new))

    attached = gate.cli("records", "check", "--topic", topic, "--registry", gate.url, *files, "--attach")

    assert attached.returncode == 0, attached.stderr
    assert [replay["result"]["failed"] for replay in approval_of(gate, held)["replays"]] == [1]
