"""The whole way on a real broker: from records to the owner's channel, the console and an approval."""

import random

import pytest

from tests.gate.test_console import words
from tests.records.monitors import ORDER, SECRET, Monitor, Topics, order
from tests.support.gate import Gate, eventually
from tests.support.receivers import Chat

pytestmark = pytest.mark.integration

POLICY = "subjects: [{match: sales-value, owner: shop, actions: {incompatible: approve}, records: {monitor: true}}]"


def test_bad_records_reach_the_owner_and_a_replay_reaches_the_approver(tmp_path, broker):
    with Chat() as chat, Gate(tmp_path, "--notifications", chat.address_file(tmp_path, "shop"), policy=POLICY) as gate:
        schema_id, amounts = gate.register("sales-value", ORDER).json["id"], random.Random(7)
        pence, pounds = ([amounts.randrange(scale, 3 * scale) for _ in range(200)] for scale in (100_000, 1000))
        topics = Topics(broker, gate)
        values = [order(schema_id, amount) for amount in pence + pounds] + [order(schema_id)[:-4]] * 20
        topics.write(topics.create("sales"), *values)
        token = gate.cli("tokens", "create", "monitor", "--role", "reporter", "--team", "shop").stdout.strip()

        options = (topics.kafka, gate.url, POLICY, "--admin-url", gate.admin.url)
        with Monitor(tmp_path / "monitor", *options, COMPATGATE_ADMIN_TOKEN=token):
            told = [chat.wait_for("shop", rule) for rule in ("invalid-records-rose", "magnitude-shifted")]
            eventually(lambda: gate.admin.get("/api/v1/subjects/sales-value/records")["totals"]["records"] == 420)
            subject_page = words(gate.admin.send("GET", "/subjects/sales-value").body.decode())

        assert "For shop: The monitor reports" in told[0][0]
        for shown in ("Checked 420 Invalid 20", "magnitude-shifted at amount", "record-undecodable", "version 1"):
            assert shown in subject_page

        proposed = ORDER | {"x-semver": "2.0.0", "fields": [*ORDER["fields"], {"name": "shop", "type": "string"}]}
        held = gate.register("sales-value", proposed)
        command = ("records", "check", "--topic", "sales", "--registry", gate.url, "--from-offset", 390)
        command += ("--kafka-bootstrap", broker.plaintext_bootstrap, "--schema", gate.file("new.avsc", proposed))
        assert gate.cli(*command, "--attach").returncode == 1

        approval_page = words(gate.admin.send("GET", f"/approvals/{held.approval}").body.decode())
        assert "10 of 10 records would fail" in approval_page
        assert "(sales, a part of the topic, from offset 390; 20 more read but not replayed)" in approval_page
        assert "Partition 0, offset 390" in approval_page
        assert [len(chat.messages("shop", rule)) for rule in ("invalid-records-rose", "magnitude-shifted")] == [1, 1]

    stored = b"".join(file.read_bytes() for file in (tmp_path / "data").glob("ledger.db*"))
    assert SECRET.encode() not in stored
    assert SECRET not in f"{subject_page} {approval_page} {chat.posts} {gate.log_file.read_text()}"
