"""What `CheckedSerializer` adds to each of confluent-kafka's serializers, for a valid record of 20 fields.

Times are CPU microseconds per record. The sides take turns, and the best round counts.
"""

import json
import time
from collections.abc import Callable

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from benchmarks.results import print_header, print_row
from compatgate_proxy.producer import CheckedSerializer
from examples.demo import temporary_gate

ROUNDS, RECORDS = 7, 2000
KINDS = (
    ("some text", "string", "string", "TYPE_STRING"),
    (123_456, "long", "integer", "TYPE_INT64"),
    (12.5, "double", "number", "TYPE_DOUBLE"),
    (True, "boolean", "boolean", "TYPE_BOOL"),
)
FIELDS = {f"f{index}": KINDS[index % len(KINDS)] for index in range(20)}
RECORD = {name: kind[0] for name, kind in FIELDS.items()}


def message_class() -> type:
    file = descriptor_pb2.FileDescriptorProto(name="order.proto", syntax="proto3")
    order = file.message_type.add(name="Order")
    for number, (name, kind) in enumerate(FIELDS.items(), 1):
        order.field.add(name=name, number=number, type=kind[3], label="LABEL_OPTIONAL")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Order"))


def microseconds(serializer: Callable, value: object, context: SerializationContext) -> float:
    start = time.process_time()
    for _ in range(RECORDS):
        serializer(value, context)
    return (time.process_time() - start) / RECORDS * 1e6


def main() -> None:
    avro = {"type": "record", "name": "Order", "fields": [{"name": n, "type": kind[1]} for n, kind in FIELDS.items()]}
    properties = {name: {"type": kind[2]} for name, kind in FIELDS.items()}
    json_schema = json.dumps({"title": "Order", "type": "object", "properties": properties})
    order = message_class()
    print_header(["Serializer", "Plain", "Checked", "With one condition"])
    with temporary_gate() as url:
        client = SchemaRegistryClient({"url": url})
        rows = {
            "Avro": (AvroSerializer(client, json.dumps(avro)), RECORD),
            "JSON Schema": (JSONSerializer(json_schema, client), RECORD),
            "JSON Schema, `validate` off": (JSONSerializer(json_schema, client, conf={"validate": False}), RECORD),
            "Protobuf": (ProtobufSerializer(order, client), order(**RECORD)),
        }
        for index, (title, (plain, value)) in enumerate(rows.items()):
            context = SerializationContext(f"topic{index}", MessageField.VALUE)
            sides = [
                plain,
                CheckedSerializer(plain, client, mode="strict"),
                CheckedSerializer(plain, client, mode="strict", conditions={"positive": "message.f1 > 0"}),
            ]
            rounds = [[microseconds(side, value, context) for side in sides] for _ in range(ROUNDS)]
            print_row([title, *(f"{min(times):.0f} µs" for times in zip(*rounds, strict=True))])


if __name__ == "__main__":
    main()
