"""An order with 20 fields in each format, and as a program the baseline of `benchmarks.records`.

The baseline is the loop that Confluent's examples show, with the same tuning of the client as `records check` has.
It imports only its own format's deserializer.
"""

import json
import random
import sys
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from importlib import import_module
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.serialization import MessageField, SerializationContext

PARTITIONS = 4
STATUSES = ["NEW", "PAID", "SHIPPED", "CANCELLED"]
FIELDS = {
    "order_id": "uuid",
    "created_at": "time",
    "updated_at": "time",
    "status": "enum",
    "total": "decimal",
    **dict.fromkeys(["customer", "email", "city", "country", "sku"], "string"),
    **dict.fromkeys(["coupon", "note"], "optional"),
    **dict.fromkeys(["customer_id", "price"], "long"),
    **dict.fromkeys(["quantity", "warehouse"], "int"),
    **dict.fromkeys(["weight", "discount"], "double"),
    **dict.fromkeys(["is_gift", "is_express"], "boolean"),
}
TYPES = {
    "uuid": ({"type": "string", "logicalType": "uuid"}, {"type": "string", "format": "uuid"}, "STRING"),
    "time": ({"type": "long", "logicalType": "timestamp-millis"}, {"type": "string", "format": "date-time"}, "MESSAGE"),
    "enum": ({"type": "enum", "name": "Status", "symbols": STATUSES}, {"enum": STATUSES}, "ENUM"),
    "decimal": ({"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}, {"type": "number"}, "DOUBLE"),
    "string": ("string", {"type": "string", "maxLength": 100}, "STRING"),
    "optional": (["null", "string"], {"type": ["null", "string"]}, "STRING"),
    "long": ("long", {"type": "integer"}, "INT64"),
    "int": ("int", {"type": "integer", "minimum": 0}, "INT32"),
    "double": ("double", {"type": "number"}, "DOUBLE"),
    "boolean": ("boolean", {"type": "boolean"}, "BOOL"),
}
"""Each kind of field in Avro, JSON Schema and Protobuf."""


def random_order(rng: random.Random) -> dict[str, Any]:
    makers = {
        "uuid": lambda: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
        "time": lambda: datetime.fromtimestamp(1_760_000_000 + rng.randrange(10**6), UTC),
        "enum": lambda: rng.choice(STATUSES),
        "decimal": lambda: Decimal(rng.randrange(100, 10**5)) / 100,
        "string": lambda: rng.randbytes(rng.randint(2, 10)).hex(),
        "optional": lambda: rng.choice([None, rng.randbytes(6).hex()]),
        "long": lambda: rng.randrange(10**7),
        "int": lambda: rng.randrange(200),
        "double": lambda: round(rng.lognormvariate(1, 1), 3),
        "boolean": lambda: rng.random() < 0.3,
    }
    return {name: makers[kind]() for name, kind in FIELDS.items()}


def protobuf_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2

    file = descriptor_pb2.FileDescriptorProto(name="order.proto", package="shop", syntax="proto3")
    file.dependency.append(timestamp_pb2.DESCRIPTOR.name)
    file.enum_type.add(name="Status", value=[{"name": name, "number": number} for number, name in enumerate(STATUSES)])
    message = file.message_type.add(name="Order")
    for number, (name, kind) in enumerate(FIELDS.items(), 1):
        type_name = {"time": ".google.protobuf.Timestamp", "enum": ".shop.Status"}.get(kind)
        message.field.add(name=name, number=number, type=f"TYPE_{TYPES[kind][2]}", type_name=type_name, label=1)
    pool = descriptor_pool.Default()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))


def serdes(module: str) -> Any:
    return import_module(f"confluent_kafka.schema_registry.{module}")


def serialized_orders(schema_type: str, registry: str, topic: str, count: int) -> list[bytes]:
    """Write orders with Confluent's serializer, which registers their schema."""
    rng, client = random.Random(1), SchemaRegistryClient({"url": registry})
    orders: list[Any] = [random_order(rng) for _ in range(count)]
    if schema_type == "AVRO":
        fields = [{"name": name, "type": TYPES[kind][0]} for name, kind in FIELDS.items()]
        schema = {"type": "record", "name": "Order", "fields": fields}
        serializer = serdes("avro").AvroSerializer(client, json.dumps(schema))
    elif schema_type == "JSON":
        properties = {name: TYPES[kind][1] for name, kind in FIELDS.items()}
        schema = {"title": "Order", "type": "object", "properties": properties, "required": list(FIELDS)}
        serializer = serdes("json_schema").JSONSerializer(json.dumps(schema), client)
        times = [name for name, kind in FIELDS.items() if kind == "time"]
        orders = [
            order | {"total": float(order["total"])} | {name: order[name].isoformat() for name in times}
            for order in orders
        ]
    else:
        order_class = protobuf_class()
        serializer = serdes("protobuf").ProtobufSerializer(order_class, client)
        orders = [order_class(**order) for order in orders]
    return [serializer(order, SerializationContext(topic, MessageField.VALUE)) for order in orders]


def consume(schema_type: str, bootstrap: str, registry: str, topic: str, records: int) -> None:
    client = SchemaRegistryClient({"url": registry})
    if schema_type == "AVRO":
        deserializer = serdes("avro").AvroDeserializer(client)
    elif schema_type == "JSON":
        deserializer = serdes("json_schema").JSONDeserializer(None, schema_registry_client=client)
    else:
        deserializer = serdes("protobuf").ProtobufDeserializer(protobuf_class(), schema_registry_client=client)
    settings = {"group.id": topic, "enable.auto.commit": False, "fetch.queue.backoff.ms": 5, "fetch.wait.max.ms": 50}
    consumer = Consumer({"bootstrap.servers": bootstrap, **settings})
    consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in range(PARTITIONS)])
    context = SerializationContext(topic, MessageField.VALUE)
    for _ in range(records):
        assert deserializer(consumer.poll(60).value(), context) is not None
    consumer.close()
    print(json.dumps({"records": records}))


if __name__ == "__main__":
    consume(*sys.argv[1:5], int(sys.argv[5]))
