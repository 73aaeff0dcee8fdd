"""`records check` on a real broker, over TLS and SASL, with records from Confluent's serializers and a real gate."""

import json
import uuid
from contextlib import closing

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from tests.records.commands import (
    ORDER_WITH_NOTE,
    SECRET,
    encoded,
    faults_in,
    framed,
    order_schema,
    register,
    report_of,
    run_check,
)
from tests.support.gate import Gate, eventually, fresh
from tests.support.kafka import PASSWORD
from tests.support.postgres import free_port

pytestmark = pytest.mark.integration

REFERENCE = str(uuid.UUID(int=7))
AVRO = order_schema({"name": "ref", "type": {"type": "string", "logicalType": "uuid"}})
JSON = {
    "title": "Order",
    "type": "object",
    "properties": {"customer": {"type": "string"}, "amount": {"type": "integer"}, "ref": {"minLength": 36}},
}
PROTOBUF = """
name: "order.proto" package: "shop" syntax: "proto3"
message_type { name: "Unused" }
message_type {
  name: "Order"
  field { name: "customer" number: 1 type: TYPE_STRING label: LABEL_OPTIONAL }
  field { name: "amount" number: 2 type: TYPE_INT64 label: LABEL_OPTIONAL }
  field { name: "ref" number: 3 type: TYPE_STRING label: LABEL_OPTIONAL }
}
"""


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with Gate(tmp_path_factory.mktemp("gate")) as running:
        yield running


@pytest.fixture
def kafka(broker, tmp_path):
    """Give the options that name the broker."""
    (tmp_path / "kafka.properties").write_text("".join(f"{key}={value}\n" for key, value in broker.settings.items()))
    return "--kafka-bootstrap", broker.bootstrap, "--kafka-config", tmp_path / "kafka.properties"


def new_topic(broker, partitions=1, **config):
    topic, admin = fresh("orders"), AdminClient(broker.client)
    admin.create_topics([NewTopic(topic, partitions, config=config)])[topic].result(30)
    return topic


def new_producer(broker, **settings):
    # A new topic's leader may refuse the first batch. Without idempotence, a later one could then overtake it.
    return Producer(broker.client | {"enable.idempotence": True, "retry.backoff.ms": 10} | settings)


def serializer_for(schema_type, gate, **settings):
    """Return a function that writes a dictionary with the format's own serializer."""
    client = SchemaRegistryClient({"url": gate.url})
    if schema_type == "AVRO":
        return AvroSerializer(client, json.dumps(AVRO), conf=settings)
    if schema_type == "JSON":
        return JSONSerializer(json.dumps(JSON), client, conf=settings)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(PROTOBUF, descriptor_pb2.FileDescriptorProto()))
    order = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))
    serializer = ProtobufSerializer(order, client, settings)
    return lambda values, context: serializer(order(**values), context)


@pytest.mark.parametrize("schema_type", ["AVRO", "JSON", "PROTOBUF"])
def test_exactly_the_planted_faults_are_found(broker, gate, kafka, tmp_path, schema_type):
    topic = new_topic(broker, 3)
    with_prefix = serializer_for(schema_type, gate)
    with_header = serializer_for(schema_type, gate, **{"schema.id.serializer": header_schema_id_serializer})

    def written(serializer=with_prefix, **values):
        context = SerializationContext(topic, MessageField.VALUE, [])
        return serializer({"customer": SECRET, "amount": 250, "ref": REFERENCE} | values, context), context.headers

    good, _ = written()
    planted = {
        (0, 0): (SECRET.encode(), "record-envelope-invalid"),
        (0, 41): (b"", "record-envelope-invalid"),
        (0, 42): (framed(999_999, good[5:]), "record-schema-unknown"),
        (1, 7): (framed(register(gate, fresh(), order_schema(name="Other"))), "record-schema-foreign"),
        (1, 8): (good[:-3], "record-undecodable"),
        (1, 60): (good + b"\xff", "record-undecodable"),
        (2, 99): (written(amount=-1)[0], "record-condition-failed"),
    }
    if schema_type == "PROTOBUF":
        planted[2, 5] = (good[:5] + b"\x02\x0a" + good[7:], "record-envelope-invalid")
    else:
        planted[2, 5] = (
            good.replace(REFERENCE.encode(), b"x" * 36 if schema_type == "AVRO" else b"x"),
            "record-value-invalid",
        )
    producer = new_producer(broker)
    for offset in range(100):
        for partition in range(3):
            value, headers = written(with_header if offset % 10 == 3 else with_prefix, amount=200 + offset)
            value = None if offset == 50 else planted.get((partition, offset), [value])[0]
            producer.produce(topic, value, SECRET, partition, headers=headers)
    assert producer.flush(30) == 0
    conditions = [{"name": "positive", "cel": "message.amount > 0"}]
    (tmp_path / "policy.yaml").write_text(
        json.dumps({"version": 1, "defaults": {"records": {"conditions": conditions}}})
    )

    report = report_of(topic, gate.url, *kafka, "--policy", tmp_path / "policy.yaml")

    found = [((finding["partition"], finding["offset"]), finding["rule"]) for finding in report["findings"]]
    assert found == sorted((place, rule) for place, (_, rule) in planted.items())
    assert (report["records"], report["invalid"], report["versions"]) == (300, 8, {"1": 289})
    assert report["baselines"] == {f"{topic}-value": 1}
    with closing(Consumer(broker.client | {"group.id": "compatgate-records-check"})) as consumer:
        assert consumer.committed([TopicPartition(topic, 0)], 30)[0].offset < 0


def test_only_committed_records_are_read_and_an_open_transaction_is_reported(broker, gate, kafka):
    topic = new_topic(broker)
    good = framed(register(gate, f"{topic}-value"))
    producer = new_producer(broker, **{"transactional.id": topic})
    producer.init_transactions(60)
    for value, end in ((good, producer.commit_transaction), (b"aborted", producer.abort_transaction), (good, bool)):
        producer.begin_transaction()
        producer.produce(topic, value)
        assert producer.flush(30) == 0
        end(30)

    while_open = report_of(topic, gate.url, *kafka)
    producer.commit_transaction(30)
    afterwards = report_of(topic, gate.url, *kafka)

    assert (while_open["records"], while_open["invalid"], while_open["baselines"]) == (1, 0, {})
    assert "transaction is open" in while_open["notes"][0]
    assert (afterwards["records"], afterwards["invalid"], afterwards["whole_topic"]) == (2, 0, True)


def test_a_version_that_compaction_has_removed_moves_the_baseline(broker, gate, kafka):
    topic = new_topic(broker, **{"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"})
    old = framed(register(gate, f"{topic}-value"))
    new = framed(register(gate, f"{topic}-value", ORDER_WITH_NOTE), encoded(ORDER_WITH_NOTE))
    producer = new_producer(broker)
    for second, (key, value) in enumerate([("a", new), ("b", old), ("b", new), ("c", new)], 1):
        producer.produce(topic, value, key, timestamp=1000 * second)
        assert producer.flush(30) == 0

    eventually(lambda: report_of(topic, gate.url, *kafka)["versions"] == {"2": 3}, 60)

    assert "`baseline: 2` is safe" in run_check(topic, gate.url, *kafka).stdout


def test_a_range_or_a_sample_is_read_and_gives_no_baseline(broker, gate, kafka):
    topic = new_topic(broker, 3, **{"retention.ms": "-1"})
    good = framed(register(gate, f"{topic}-value"))
    assert report_of(topic, gate.url, *kafka)["records"] == 0
    producer = new_producer(broker)
    for offset in range(200):
        for partition in range(2):
            value = b"bad" if offset in (0, 20, 199) else good
            producer.produce(topic, value, partition=partition, timestamp=86_400_000 + 1000 * offset)
    assert producer.flush(30) == 0

    def read(options):
        report = report_of(topic, gate.url, *kafka, *options.split())
        assert report["baselines"] == {}
        return report["records"], [offset for offset, _ in faults_in(report)]

    assert read("--partition 1 --from-offset 1 --to-offset 20") == (20, [20])
    assert read("--since 1970-01-02T01:00:20+01:00 --until 1970-01-02T00:00:30") == (20, [20, 20])
    assert read("--since 1970-01-03") == (0, [])
    assert read("--partition 0 --sample 20") == (20, [0, 199])
    assert "no partition 3" in run_check(topic, gate.url, *kafka, "--partition", 3).stderr


def test_a_topic_that_cannot_be_read_is_an_error_with_its_cause(broker, gate, kafka, tmp_path):
    topic = fresh("orders")
    missing = run_check(topic, gate.url, *kafka)
    dead = run_check(topic, gate.url, "--kafka-bootstrap", f"127.0.0.1:{free_port()}", "--timeout", 1)
    kafka[-1].write_text(kafka[-1].read_text().replace(PASSWORD, SECRET))
    refused = run_check(topic, gate.url, *kafka, "--timeout", 2)

    assert [result.exit_code for result in (missing, dead, refused)] == [2, 2, 2]
    assert "no such topic" in missing.stderr
    assert topic not in AdminClient(broker.client).list_topics(timeout=30).topics
    assert "Connection refused" in dead.stderr
    assert "Authentication failed" in refused.stderr
    assert SECRET not in refused.output
