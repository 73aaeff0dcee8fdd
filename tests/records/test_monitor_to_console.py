"""The whole way on librdkafka's mock cluster: from records to the owner's channel, the console and an approval."""

import random

import pytest
from confluent_kafka import Producer

from tests.gate.test_console import words
from tests.records.monitors import ORDER, SECRET, Monitor, on_mock_broker, order
from tests.support.gate import Gate, eventually
from tests.support.receivers import Chat

pytestmark = pytest.mark.integration

POLICY = "subjects: [{match: orders-value, owner: shop, actions: {incompatible: approve}, records: {monitor: true}}]"


def test_bad_records_reach_the_owner_and_a_replay_reaches_the_approver(tmp_path):
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = producer.list_topics(timeout=30).brokers.values()
    kafka = on_mock_broker(f"{broker.host}:{broker.port}")
    with Chat() as chat, Gate(tmp_path, "--notifications", chat.address_file(tmp_path, "shop"), policy=POLICY) as gate:
        schema_id, amounts = gate.register("orders-value", ORDER).json["id"], random.Random(7)
        pence, pounds = ([amounts.randrange(scale, 3 * scale) for _ in range(200)] for scale in (100_000, 1000))
        for value in (*(order(schema_id, amount) for amount in pence + pounds), *[order(schema_id)[:-4]] * 20):
            producer.produce("orders", value, partition=0)
        assert producer.flush(30) == 0
        token = gate.cli("tokens", "create", "monitor", "--role", "reporter", "--team", "shop").stdout.strip()

        options = (kafka, gate.url, POLICY, "--admin-url", gate.admin.url)
        with Monitor(tmp_path / "monitor", *options, COMPATGATE_ADMIN_TOKEN=token):
            told = [chat.wait_for("shop", rule) for rule in ("invalid-records-rose", "magnitude-shifted")]
            eventually(lambda: gate.admin.get("/api/v1/subjects/orders-value/records")["totals"]["records"] == 420)
            subject_page = words(gate.admin.send("GET", "/subjects/orders-value").body.decode())

        assert "For shop: The monitor reports" in told[0][0]
        for shown in ("Checked 420 Invalid 20", "magnitude-shifted at amount", "record-undecodable", "version 1"):
            assert shown in subject_page

        proposed = ORDER | {"x-semver": "2.0.0", "fields": [*ORDER["fields"], {"name": "shop", "type": "string"}]}
        held = gate.register("orders-value", proposed)
        command = ("records", "check", "--topic", "orders", "--registry", gate.url, "--from-offset", 390)
        command += ("--kafka-bootstrap", kafka["bootstrap.servers"], "--schema", gate.file("new.avsc", proposed))
        assert gate.cli(*command, "--attach").returncode == 1

        approval_page = words(gate.admin.send("GET", f"/approvals/{held.approval}").body.decode())
        assert "10 of 10 records would fail" in approval_page
        assert "(orders, a part of the topic, from offset 390; 20 more read but not replayed)" in approval_page
        assert "Partition 0, offset 390" in approval_page
        assert [len(chat.messages("shop", rule)) for rule in ("invalid-records-rose", "magnitude-shifted")] == [1, 1]

    stored = b"".join(file.read_bytes() for file in (tmp_path / "data").glob("ledger.db*"))
    assert SECRET.encode() not in stored
    assert SECRET not in f"{subject_page} {approval_page} {chat.posts} {gate.log_file.read_text()}"
    producer.close()
