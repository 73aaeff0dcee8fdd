"""Confluent's Python and JavaScript serializers exchange Protobuf records through the gate.

Behind the gate is the registry at COMPATGATE_TEST_REGISTRY, or else an embedded one.
"""

from base64 import b64decode, b64encode
from functools import cache

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient, SchemaRegistryError
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool

from tests.peers.clients import ClientError, node_driver
from tests.protobuf.compiler import compile_files, encoded
from tests.protobuf.gate_schemas import load
from tests.support.gate import Gate, fresh
from tests.support.peers import configured_registry

pytestmark = pytest.mark.integration

POLICY = 'subjects: [{match: "stamped.*", annotate: metadata}]'
MONEY = 'syntax = "proto3"; package money; message Money { int64 cents = 1; string currency = 2; }'
MONEY_PATH = f"{fresh('money').replace('.', '/')}.proto"
"""Clients register an import under its path, so each run has its own."""
ORDER = f"""syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
import "{MONEY_PATH}";

message Receipt {{ string id = 1; }}

// The second message, so that each record names it by its index.
message Order {{
  enum State {{ OPEN = 0; PAID = 1; }}
  string id = 1;
  money.Money total = 2;
  map<string, int32> counts = 3;
  oneof payer {{ string card = 4; string account = 5; }}
  optional int32 discount = 6;
  google.protobuf.Timestamp placed = 7;
  State state = 8;
}}
"""
PATCHED = ORDER.replace("State state = 8;", "State state = 8; repeated string notes = 9;")
RENUMBERED = ORDER.replace("discount = 6", "discount = 16")
RECORD = {
    "id": "a",
    "total": {"cents": "1250", "currency": "EUR"},
    "counts": {"pen": 2},
    "card": "visa",
    "discount": 0,
    "placed": "2026-01-02T03:04:05Z",
    "state": "PAID",
}


@cache
def descriptors(text):
    return FileDescriptorSet(file=compile_files({MONEY_PATH: MONEY, "order.proto": text}))


def order_class(text):
    pool = DescriptorPool()
    for file in descriptors(text).file:
        pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))


class PythonClient:
    def __init__(self, url):
        self._url = url

    def encode(self, topic, text, record, *, auto_register, **settings):
        order = order_class(text)
        try:
            serializer = ProtobufSerializer(order, self._client(), {"auto.register.schemas": auto_register, **settings})
            return serializer(json_format.ParseDict(record, order()), SerializationContext(topic, MessageField.VALUE))
        except SchemaRegistryError as error:
            raise ClientError(str(error)) from None

    def decode(self, topic, message):
        deserializer = ProtobufDeserializer(order_class(PATCHED), {}, self._client())
        return json_format.MessageToDict(deserializer(message, SerializationContext(topic, MessageField.VALUE)))

    def _client(self):
        return SchemaRegistryClient({"url": self._url})


class JavaScriptClient:
    def __init__(self, application):
        self._application = application

    def encode(self, topic, text, record, *, auto_register):
        keys = {"descriptors": encoded(descriptors(text)), "message_name": "shop.Order", "auto_register": auto_register}
        return b64decode(self._application.call("encode_protobuf", f"{topic}-value", record=record, **keys))

    def decode(self, topic, message):
        """It has no generated code for this, and reads with the schema that the registry returns."""
        return self._application.call("decode_protobuf", f"{topic}-value", message=b64encode(message).decode())


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    upstream = ("--upstream", registry.url) if (registry := configured_registry()) else ()
    with Gate(tmp_path_factory.mktemp("clients"), *upstream, "--sweep-seconds", 0, policy=POLICY) as running:
        yield running


@pytest.fixture(scope="module")
def clients(gate):
    with node_driver("confluent") as driver:
        yield {"python": PythonClient(gate.url), "javascript": JavaScriptClient(driver.at(gate.url))}


@pytest.fixture(params=["python", "javascript"])
def producer(request, clients):
    return clients[request.param]


@pytest.mark.parametrize("prefix", ["plain", "stamped"])
def test_both_clients_read_what_either_registers(gate, clients, producer, prefix):
    topic = fresh(prefix)
    versions = [(ORDER, RECORD), (PATCHED, RECORD | {"notes": ["gift"]})]

    messages = [producer.encode(topic, text, record, auto_register=True) for text, record in versions]

    for (text, record), message in zip(versions, messages, strict=True):
        assert [consumer.decode(topic, message) for consumer in clients.values()] == [record, record]
        for auto_register in (True, False):
            assert producer.encode(topic, text, record, auto_register=auto_register) == message
    assert [version for _, version, _ in gate.numbers(f"{topic}-value")] == ["1.0.0", "1.0.1"]


@pytest.mark.skipif(configured_registry() is not None, reason="Confluent's registry does not find a text's descriptor.")
def test_a_producer_without_auto_registration_finds_a_published_text(gate, clients, producer):
    topic = fresh()
    load(gate, MONEY_PATH.replace("/", "%2F"), MONEY)
    references = [{"name": MONEY_PATH, "subject": MONEY_PATH, "version": 1}]
    [schema_id] = load(gate, f"{topic}-value", ORDER, references=references)

    message = producer.encode(topic, ORDER, RECORD, auto_register=False)

    assert message[:5] == schema_id.to_bytes(5)
    assert [consumer.decode(topic, message) for consumer in clients.values()] == [RECORD, RECORD]
    with pytest.raises(ClientError, match="40403"):
        producer.encode(topic, PATCHED, RECORD, auto_register=False)


@pytest.mark.skipif(configured_registry() is not None, reason="Confluent's registry answers a descriptor with text.")
def test_a_python_serializer_and_deserializer_can_share_a_client(gate):
    order, context = order_class(ORDER), SerializationContext(fresh(), MessageField.VALUE)

    for _ in ("first start", "restart"):
        client = SchemaRegistryClient({"url": gate.url})
        message = ProtobufSerializer(order, client)(order(id="a"), context)

        assert ProtobufDeserializer(order, {}, client)(message, context).id == "a"


def test_python_writes_with_the_latest_version(gate, clients):
    topic = fresh()
    clients["javascript"].encode(topic, ORDER, RECORD, auto_register=True)

    message = clients["python"].encode(topic, ORDER, RECORD, auto_register=False, **{"use.latest.version": True})

    assert clients["javascript"].decode(topic, message) == RECORD


def test_the_client_shows_why_a_break_is_rejected(gate, producer):
    topic = fresh()
    producer.encode(topic, ORDER, RECORD, auto_register=True)

    with pytest.raises(ClientError) as raised:
        producer.encode(topic, RENUMBERED, RECORD, auto_register=True)

    for part in (topic, "discount", "16", "Fix:", "409"):
        assert part in str(raised.value)
    assert gate.versions(f"{topic}-value") == [1]
