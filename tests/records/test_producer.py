"""The producer's wrapper, with confluent-kafka's serializers, a real gate and librdkafka's mock cluster."""

import asyncio
import json
import subprocess
import sys
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from itertools import count
from threading import Event

import pytest
from confluent_kafka import Consumer, Producer, SerializingProducer, TopicPartition
from confluent_kafka.error import ValueSerializationError
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
    record_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.schema_registry.rule_registry import RuleRegistry
from confluent_kafka.schema_registry.serde import FieldRuleExecutor
from confluent_kafka.serialization import MessageField, SerializationContext, SerializationError, StringSerializer
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2

from compatgate_proxy.producer import CheckedProducer, CheckedSerializer, InvalidRecordError, log_limit, schemas
from compatgate_rules import PolicyError
from tests.records.commands import report_of, write_records
from tests.support.docs import code_blocks
from tests.support.gate import Gate, eventually, fresh
from tests.support.upstream import error, recording_upstream

pytestmark = pytest.mark.integration

SECRET = "hunter2"
POSITIVE = {"positive": "message.amount > 0"}
FIELDS = [
    {"name": "name", "type": "string", "confluent:tags": ["PII"]},
    {"name": "amount", "type": "int"},
    {"name": "paid", "type": "boolean", "default": False},
    {"name": "age", "type": ["null", "int"], "default": None},
    {"name": "extra", "type": {"type": "map", "values": "string"}, "default": {}},
]
AVRO = json.dumps({"type": "record", "name": "Order", "fields": FIELDS})
JSON = json.dumps(
    {"title": "Order", "type": "object", "properties": {"name": {"type": "string"}, "amount": {"type": "integer"}}}
)
GOOD, NEGATIVE = {"name": SECRET, "amount": 1}, {"name": SECRET, "amount": -1}


def protobuf_order():
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    file = descriptor_pb2.FileDescriptorProto(name="order.proto", package="shop", syntax="proto3")
    file.dependency.append("google/protobuf/timestamp.proto")
    file.message_type.add(name="First")
    order = file.message_type.add(name="Order")
    order.field.add(name="name", number=1, type="TYPE_STRING", label="LABEL_OPTIONAL")
    order.field.add(name="amount", number=2, type="TYPE_INT32", label="LABEL_OPTIONAL")
    order.field.add(
        name="at", number=3, type="TYPE_MESSAGE", type_name=".google.protobuf.Timestamp", label="LABEL_OPTIONAL"
    )
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))


Order = protobuf_order()
FORMATS = {
    "avro": (lambda client, conf: AvroSerializer(client, AVRO, conf=conf), dict),
    "json": (lambda client, conf: JSONSerializer(JSON, client, conf=conf), dict),
    "protobuf": (lambda client, conf: ProtobufSerializer(Order, client, conf), Order),
}


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    with recording_upstream(tmp_path_factory.mktemp("upstream")) as running:
        yield running


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with Gate(tmp_path_factory.mktemp("gate")) as running:
        yield running


@pytest.fixture
def client(gate):
    return SchemaRegistryClient({"url": gate.url})


@pytest.fixture
def context():
    return SerializationContext(fresh("topic"), MessageField.VALUE)


@pytest.fixture(scope="module")
def cluster():
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = owner.list_topics(timeout=10).brokers.values()
    yield {"bootstrap.servers": f"{broker.host}:{broker.port}", "log_level": 0}
    del owner


def stored(cluster, topic):
    """Read a whole topic, in the order of the records' timestamps."""
    consumer = Consumer({**cluster, "group.id": "test", "fetch.wait.max.ms": 10, "enable.partition.eof": True})
    partitions = consumer.list_topics(topic, timeout=10).topics[topic].partitions
    consumer.assign([TopicPartition(topic, partition, 0) for partition in partitions])
    messages = []
    while sum(bool(message.error()) for message in messages) < len(partitions):
        messages.append(consumer.poll(10))
    consumer.close()
    return sorted((message for message in messages if not message.error()), key=lambda message: message.timestamp())


def checked(client, conf=None, **settings):
    return CheckedSerializer(AvroSerializer(client, AVRO, conf=conf), client, **settings)


def refusal(serializer, value, context):
    with pytest.raises(InvalidRecordError) as raised:
        serializer(value, context)
    assert SECRET not in f"{raised.value} {raised.value.findings} {raised.value.__context__}"
    return [(finding.rule, finding.path) for finding in raised.value.findings]


@pytest.mark.parametrize("in_header", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_strict_gives_the_plain_bytes_or_raises(client, context, name, in_header):
    make_serializer, make_value = FORMATS[name]
    plain = make_serializer(client, {"schema.id.serializer": header_schema_id_serializer} if in_header else {})
    serializer = CheckedSerializer(plain, client, mode="strict", conditions=POSITIVE)
    plain_context = SerializationContext(context.topic, MessageField.VALUE, {"own": "x"})
    context.headers = {"own": "x"}

    assert refusal(serializer, make_value(**NEGATIVE), context) == [("record-condition-failed", "")]
    assert serializer(None, context) is None
    assert context.headers == {"own": "x"}
    assert serializer(make_value(**GOOD), context) == plain(make_value(**GOOD), plain_context)
    assert context.headers == plain_context.headers


def test_what_the_serializer_would_let_through_is_refused(client, context):
    serializer = checked(client, mode="strict")

    assert refusal(serializer, {**GOOD, "amount": 2**40}, context) == [("record-undecodable", "amount")]
    assert refusal(serializer, {**GOOD, "paid": "false"}, context) == [("record-value-invalid", "paid")]


def test_warn_sends_and_logs_once_a_minute(client, context, caplog, monkeypatch):
    serializer = checked(client, conditions=POSITIVE)

    sent = [serializer(NEGATIVE, context) for _ in range(50)]
    monkeypatch.setattr(log_limit, "monotonic", lambda: float("inf"))
    serializer(NEGATIVE, context)

    first, second = (record.getMessage() for record in caplog.records if record.name == "compatgate.producer")
    assert AvroDeserializer(client)(sent[-1], context)["amount"] == -1
    assert (
        first
        == f'In a value for {context.topic}: record-condition-failed: The policy\'s condition "positive" does not hold.'
    )
    assert second.endswith("49 earlier warnings about this topic were left out.")
    assert refusal(serializer, {"name": "a", "amount": SECRET}, context) == [("record-value-invalid", "amount")]


@pytest.mark.parametrize("name", ["avro", "json"])
def test_coerce_converts_a_copy_even_of_the_first_record(client, context, name):
    plain = FORMATS[name][0](client, {})
    serializer = CheckedSerializer(plain, client, mode="coerce", conditions=POSITIVE)
    given = {"name": 7, "amount": "12"}

    assert serializer(given, context) == plain({"name": "7", "amount": 12}, context)
    assert given == {"name": 7, "amount": "12"}
    for amount in ("012", 12.5, True):
        assert refusal(serializer, {**GOOD, "amount": amount}, context) == [("record-value-invalid", "amount")]
    assert refusal(serializer, {**GOOD, "amount": "-1"}, context) == [("record-condition-failed", "")]


def test_the_policy_file_gives_the_settings_of_each_topic(client, context, tmp_path):
    (tmp_path / "policy.yaml").write_text(f"""
subjects:
  - match: {context.topic}*
    records:
      mode: strict
      variants_field: extra
      conditions: [{{name: positive, cel: message.amount > 0}}]
    fields: [{{match: paid, rules: {{record-value-invalid: allow}}}}]
""")
    serializer = checked(client, policy=tmp_path / "policy.yaml")

    read = AvroDeserializer(client)(serializer({**GOOD, "age": "old", "paid": 1}, context), context)

    assert (read["age"], read["extra"]) == (None, {"age": '"old"'})
    assert refusal(serializer, NEGATIVE, context) == [("record-condition-failed", "")]
    assert serializer(NEGATIVE, SerializationContext(context.topic, MessageField.KEY))
    assert serializer(NEGATIVE, SerializationContext(fresh("other"), MessageField.VALUE))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "drop"}, 'mode: "drop" is not one of'),
        ({"conditions": {"a": "message.a >"}}, 'the condition "a" cannot be evaluated'),
        ({"quarantine_topic": "{topic}"}, "quarantine_topic: this is the topic"),
        ({"policy": "no-such-policy.yaml"}, "no-such-policy.yaml"),
    ],
)
def test_a_wrong_setting_is_refused_at_once(client, settings, message):
    with pytest.raises(PolicyError, match=message):
        checked(client, **settings)


def test_both_of_confluents_producers_send_only_valid_records(client, context, cluster):
    serializer = checked(client, mode="strict", conditions=POSITIVE)
    plain, serializing = Producer(cluster), SerializingProducer({**cluster, "value.serializer": serializer})

    plain.produce(context.topic, serializer(GOOD, context))
    serializing.produce(context.topic, value=GOOD)
    with pytest.raises(ValueSerializationError) as raised:
        serializing.produce(context.topic, value=NEGATIVE)

    assert isinstance(raised.value.exception, InvalidRecordError)
    assert plain.flush(10) == serializing.flush(10) == 0
    assert [message.value() for message in stored(cluster, context.topic)] == [serializer(GOOD, context)] * 2


@pytest.mark.parametrize("name", FORMATS)
def test_quarantine_diverts_with_the_key_and_the_reason(client, context, cluster, name):
    make_serializer, make_value = FORMATS[name]
    plain, topic, times = make_serializer(client, {}), context.topic, count(1)
    serializer = CheckedSerializer(plain, client, mode="quarantine", conditions=POSITIVE)
    producer = CheckedProducer({**cluster, "key.serializer": StringSerializer(), "value.serializer": serializer})
    refused, headers = {"name": "a", "amount": SECRET}, [("own", b"x")]

    for value in (refused, make_value(**GOOD), make_value(**NEGATIVE), None):
        producer.produce(topic, "k", value, headers=headers, timestamp=next(times))

    assert producer.flush(10) == 0
    assert headers == [("own", b"x")]
    assert [message.value() for message in stored(cluster, topic)] == [plain(make_value(**GOOD), context), None]
    unserialized, negative = stored(cluster, f"{topic}.quarantine")
    assert (negative.key(), negative.value()) == (b"k", plain(make_value(**NEGATIVE), context))
    assert [name for name, _ in negative.headers()] == [
        "own",
        "compatgate.rules",
        "compatgate.faults",
        "compatgate.topic",
    ]
    assert dict(negative.headers())["compatgate.rules"] == b"record-condition-failed"
    assert json.loads(unserialized.value()) == refused
    assert dict(unserialized.headers())["compatgate.unserialized"] == b"value"
    assert SECRET not in repr(unserialized.headers() + negative.headers())
    with pytest.raises(InvalidRecordError, match="Only a CheckedProducer"):
        serializer(make_value(**NEGATIVE), context)


def test_an_invalid_key_diverts_the_record_with_its_schema_headers(client, context, cluster):
    in_header = {"schema.id.serializer": header_schema_id_serializer}
    keys = checked(client, in_header, mode="quarantine", quarantine_topic="bad.{topic}", conditions=POSITIVE)
    producer = CheckedProducer({**cluster, "key.serializer": keys, "value.serializer": checked(client, in_header)})

    producer.produce(context.topic, NEGATIVE, GOOD)

    assert producer.flush(10) == 0
    (copy,) = stored(cluster, f"bad.{context.topic}")
    assert [name for name, _ in copy.headers()][:2] == ["__key_schema_id", "__value_schema_id"]
    assert json.loads(dict(copy.headers())["compatgate.faults"])[0]["part"] == "key"
    with pytest.raises(SerializationError, match="pass a list as `headers`"):
        keys(GOOD, context)


class Reversing(FieldRuleExecutor):
    """Stands for field encryption, which needs a key service."""

    def type(self):
        return "ENCRYPT"

    def new_transform(self, ctx):
        return lambda ctx, field, value: value[::-1]


def test_a_transform_changes_neither_the_callers_value_nor_twice_and_nothing_leaks(gate, client, context, cluster):
    rule = {"name": "hide", "kind": "TRANSFORM", "mode": "WRITEREAD", "type": "ENCRYPT", "tags": ["PII"]}
    gate.load(f"{context.topic}-value", json.loads(AVRO), ruleSet={"domainRules": [rule]})
    executors = RuleRegistry()
    executors.register_executor(Reversing())
    conf = {"auto.register.schemas": False, "use.latest.version": True}
    plain = AvroSerializer(client, AVRO, conf=conf, rule_registry=executors)
    given = {"name": SECRET, "amount": "1"}
    before = deepcopy(given)

    assert SECRET[::-1].encode() in CheckedSerializer(plain, client, mode="coerce")(given, context)
    assert given == before
    producer = CheckedProducer({**cluster, "value.serializer": CheckedSerializer(plain, client, mode="quarantine")})
    for value in (given, {**GOOD, "paid": SECRET}):
        with pytest.raises(ValueSerializationError, match="It was not quarantined"):
            producer.produce(context.topic, value=value)


def test_the_rule_set_and_the_references_come_from_the_registry(gate, client, context):
    line = fresh("line")
    gate.load(line, {"type": "record", "name": "Line", "fields": [{"name": "count", "type": "int"}]})
    text = json.dumps({"type": "record", "name": "Cart", "fields": [{"name": "line", "type": "Line"}]})
    rule = {"name": "some", "kind": "CONDITION", "mode": "WRITE", "type": "CEL_FIELD", "expr": "value > 0"}
    references = [{"name": "Line", "subject": line, "version": 1}]
    gate.load(f"{context.topic}-value", json.loads(text), references=references, ruleSet={"domainRules": [rule]})
    plain = AvroSerializer(client, Schema(text, "AVRO", [SchemaReference("Line", line, 1)]))
    serializer = CheckedSerializer(plain, client, mode="coerce")

    assert serializer({"line": {"count": "1"}}, context)
    assert refusal(serializer, {"line": {"count": 0}}, context) == [("record-condition-failed", "line.count")]


def test_the_checks_are_not_observed_as_consumers(gate, client, context, tmp_path):
    own_schema = json.dumps(json.loads(AVRO) | {"doc": context.topic})  # Other tests fetch the shared one's id.
    record = CheckedSerializer(AvroSerializer(client, own_schema), client)(GOOD, context)
    for _ in range(2):  # The second fetch is answered from the gate's cache.
        assert report_of(context.topic, gate.url, "--file", write_records(tmp_path / "r", [record]))["invalid"] == 0
    gate.as_user(f"Basic {b64encode(b'billing:secret').decode()}").get(f"/schemas/ids/{int.from_bytes(record[1:5])}")

    def observed():
        return [listed["id"] for listed in gate.cli_json("consumers", "list", f"{context.topic}-value")]

    eventually(lambda: "billing" in observed())
    assert observed() == ["billing"]


def test_threads_share_one_serializer_and_one_lookup(upstream, context):
    serializer = checked(SchemaRegistryClient({"url": upstream.url}), mode="coerce", conditions=POSITIVE)
    upstream.seen.clear()

    def is_sent(amount):
        try:
            return bool(serializer({"name": "a", "amount": str(amount)}, context))
        except InvalidRecordError:
            return False

    amounts = [number % 3 - 1 for number in range(600)]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(is_sent, amounts)) == [amount > 0 for amount in amounts]
    assert sum("/schemas/ids/" in request.path for request in upstream.seen) == 1
    assert len(upstream.seen) < 10


def answering(status):
    async def fault(request, proceed):
        return error(status, status * 100, "no")

    return fault


@pytest.mark.parametrize("name", FORMATS)
def test_in_an_outage_the_clients_copy_of_the_schema_is_used(upstream, context, name):
    make_serializer, make_value = FORMATS[name]
    client = SchemaRegistryClient({"url": upstream.url, "max.retries": 0})
    plain = make_serializer(client, {})
    serializer = CheckedSerializer(plain, client, mode="quarantine", conditions=POSITIVE)
    expected = plain(make_value(**GOOD), context)

    with upstream.misbehaving(answering(503)):
        assert serializer(make_value(**GOOD), context) == expected
        assert refusal(serializer, make_value(**NEGATIVE), context) == [("record-condition-failed", "")]
        with pytest.raises(SchemaRegistryError):  # The plain serializer fails here too, and the value is not to blame.
            serializer(make_value(**GOOD), SerializationContext(fresh("new"), MessageField.VALUE))


@pytest.mark.parametrize(
    ("mode", "status", "is_sent"),
    [("strict", 503, False), ("coerce", 503, False), ("quarantine", 503, True), ("quarantine", 403, False)],
)
def test_without_the_schema_strict_sends_nothing(upstream, context, caplog, monkeypatch, mode, status, is_sent):
    monkeypatch.setattr(schemas, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(schemas, "_RETRY_SECONDS_IN_OUTAGE", 0.05)
    client = SchemaRegistryClient({"url": upstream.url, "max.retries": 0})
    plain = AvroSerializer(client, AVRO, conf={"subject.name.strategy": record_subject_name_strategy})
    serializer = CheckedSerializer(plain, client, mode=mode, conditions=POSITIVE)
    expected = plain(NEGATIVE, context)

    def outcome():
        try:
            return serializer(NEGATIVE, context)
        except InvalidRecordError as raised:
            return raised.findings[0].rule

    with upstream.misbehaving(answering(status)):
        assert outcome() == (expected if is_sent else "record-unchecked")
    assert ("sent unchecked" in caplog.text) == is_sent
    eventually(lambda: outcome() == "record-condition-failed")


def test_an_unreachable_registry_gives_the_plain_error_and_quarantines_nothing(upstream, context, cluster):
    client = SchemaRegistryClient({"url": upstream.url, "max.retries": 0})
    producer = CheckedProducer({**cluster, "value.serializer": checked(client, mode="quarantine")})
    upstream.stop()
    try:
        with pytest.raises(ValueSerializationError) as raised:
            producer.produce(context.topic, value=GOOD)
    finally:
        upstream.start()

    assert type(raised.value.exception).__name__ == "ConnectError"
    assert len(producer) == 0


def test_a_registry_that_hangs_delays_only_the_first_record(upstream, context, monkeypatch):
    monkeypatch.setattr(schemas, "WAIT_SECONDS", 0.5)
    serializer, released = (
        checked(SchemaRegistryClient({"url": upstream.url}), mode="strict", conditions=POSITIVE),
        Event(),
    )

    async def hanging(request, proceed):
        if "/schemas/ids/" in request.path:
            await asyncio.to_thread(released.wait, 30)
        return await proceed()

    with upstream.misbehaving(hanging):
        outcomes = [refusal(serializer, NEGATIVE, context) for _ in range(100)]
        released.set()

    assert outcomes == [[("record-condition-failed", "")]] * 100


def test_the_example_in_the_manual(gate, cluster):
    (example,) = code_blocks("docs/reference/producer-checks.md", "python")

    exec(example, {"registry_url": gate.url, "schema": AVRO, "brokers": cluster["bootstrap.servers"]})

    assert [len(stored(cluster, topic)) for topic in ("orders", "orders.quarantine")] == [1, 1]


def test_importing_the_wrapper_loads_no_server_and_no_cel():
    program = "import sys, compatgate_proxy.producer; print(*{name.partition('.')[0] for name in sys.modules})"

    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()

    assert {"aiohttp", "sqlalchemy", "pydantic", "click", "cel_expr_python", "pyarrow", "polars"}.isdisjoint(loaded)
