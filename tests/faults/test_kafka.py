"""Events and consumer groups on a real broker, over SASL and TLS, also across its outage."""

import json

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from tests.support.gate import Gate, eventually
from tests.support.kafka import PASSWORD, kafka_broker
from tests.support.schemas import BROKEN, FIRST, PATCHED, fee, optional, order

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    with kafka_broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


def publishing(folder, kafka, topic, *options, **more):
    folder.mkdir(exist_ok=True)
    (folder / "kafka.properties").write_text("".join(f"{key}={value}\n" for key, value in kafka.settings.items()))
    events = ("--kafka-bootstrap", kafka.bootstrap, "--kafka-topic", topic, "--kafka-config", "kafka.properties")
    return Gate(folder, *events, *options, **more)


def read(kafka, topic, count):
    """Read `count` events, leaving out the repeats that at-least-once delivery allows."""
    consumer = Consumer({**kafka.client, "group.id": "test", "enable.auto.commit": False})
    messages_by_id = {}

    def has_all():
        for message in consumer.consume(100, 0.5):
            if not message.error():
                messages_by_id.setdefault(json.loads(message.value())["id"], message)
        return len(messages_by_id) >= count

    try:
        eventually(lambda: consumer.list_topics(topic, 10).topics[topic].partitions, 90)
        consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in range(3)])
        eventually(has_all, 90)
    finally:
        consumer.close()
    return list(messages_by_id.values())


def test_decisions_and_approvals_are_cloudevents_keyed_by_subject(tmp_path, kafka):
    declared = order(fee(4), declares="2.0.0")
    with publishing(tmp_path, kafka, "story", policy="defaults: {actions: {incompatible: approve}}") as gate:
        gate.load("orders", FIRST)
        gate.register("orders", BROKEN)
        gate.approve(gate.register("orders", declared))
        gate.load("orders", declared)

        messages = read(kafka, "story", 7)

        assert PASSWORD not in gate.log_file.read_text()
    events = [json.loads(message.value()) for message in messages]
    assert [(event["type"], event["data"].get("decision") or event["data"]["status"]) for event in events] == [
        ("io.compatgate.decision", "allow"),
        ("io.compatgate.decision", "reject"),
        ("io.compatgate.approval", "pending"),
        ("io.compatgate.decision", "hold"),
        ("io.compatgate.approval", "approved"),
        ("io.compatgate.decision", "allow"),
        ("io.compatgate.approval", "spent"),
    ]
    assert {(event["specversion"], event["source"], event["subject"]) for event in events} == {
        ("1.0", "compatgate", "orders")
    }
    assert {message.key() for message in messages} == {b"orders"}
    assert dict(messages[0].headers())["content-type"].startswith(b"application/cloudevents+json")


def test_huge_verdict_is_cut_to_fit(tmp_path, kafka):
    with publishing(tmp_path, kafka, "huge") as gate:
        gate.load("orders", FIRST, order(fee(), *(optional(f"column_{index}") for index in range(9000))))

        data = json.loads(read(kafka, "huge", 2)[1].value())["data"]

    assert (data["truncated"], data["version"], len(data["changes"])) == (True, "1.0.1", 20)


def test_outage_delays_no_registration_and_loses_no_event(tmp_path, kafka, postgres, own_upstream):
    options = ("outage", "--database", postgres.new_database(), "--upstream", own_upstream.url)
    subjects = [f"s{index}" for index in range(4)]
    with publishing(tmp_path / "a", kafka, *options) as first, publishing(tmp_path / "b", kafka, *options) as second:
        for subject in subjects:
            first.load(subject, FIRST)
        read(kafka, "outage", 4)

        kafka.stop()
        try:
            for count in range(1, 6):
                for subject in subjects:
                    (first, second)[count % 2].load(subject, PATCHED | {"doc": str(count)})
            eventually(
                lambda: sum(replica.metric("compatgate_event_failures_total") for replica in (first, second)), 60
            )
            first.restart()
        finally:
            kafka.start()

        events = [json.loads(message.value()) for message in read(kafka, "outage", 24)]
        eventually(lambda: first.metric("compatgate_events_waiting") == 0)
    for subject in subjects:
        versions = [event["data"]["version"] for event in events if event["subject"] == subject]
        assert versions == [f"1.0.{count}" for count in range(6)]


def test_consumer_groups_on_the_topic_are_observed(tmp_path, kafka):
    producer = Producer(kafka.client)
    for topic in ("shipments", "elsewhere"):
        producer.produce(topic, b"x")
    assert producer.flush(90) == 0
    active = Consumer({**kafka.client, "group.id": "never-commits", "enable.auto.commit": False})
    active.subscribe(["shipments"])
    for group, topic in (("stopped", "shipments"), ("unrelated", "elsewhere"), ("compatgate-monitor", "shipments")):
        consumer = Consumer({**kafka.client, "group.id": group})
        consumer.commit(offsets=[TopicPartition(topic, 0, 0)], asynchronous=False)
        consumer.close()
    eventually(lambda: active.poll(0.2) or active.assignment(), 90)
    policy = "subjects: [{match: '*', require: {sources: [{name: kafka}]}}, {match: by.record.Name, topic: elsewhere}]"

    with publishing(tmp_path, kafka, "events", "--groups-seconds", 1, policy=policy) as gate:
        for subject in ("shipments-value", "by.record.Name"):
            gate.load(subject, PATCHED)
        groups = eventually(lambda: gate.cli_json("consumers", "list", "shipments-value"), 90)

        assert [(group["id"], group["source"]) for group in groups] == [
            ("never-commits", "kafka"),
            ("stopped", "kafka"),
        ]
        assert [group["id"] for group in gate.cli_json("consumers", "list", "by.record.Name")] == ["unrelated"]
        assert gate.check("shipments-value", order(fee(), declares="2.0.0")) == [("warn", "consumer-observed", "")]
    active.close()
