"""A producer changes its schema four times, through confluent-kafka's serializer and a gate of its own."""

import json
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.serialization import MessageField, SerializationContext

ID = {"name": "id", "type": "string"}
NOTE = {"name": "note", "type": ["null", "string"], "default": None}


def fee(scale: int) -> dict[str, Any]:
    return {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": scale}}


def order(*fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "record", "name": "Order", "fields": list(fields)}


STORY = [
    ("The first version.", order(ID, fee(2))),
    ("An optional note is added.", order(ID, fee(2), NOTE)),
    ("The fee gets four decimal places. A plain registry accepts this.", order(ID, fee(4), NOTE)),
    ('The note is dropped, and the schema declares "x-semver": "2.0.0".', order(ID, fee(2)) | {"x-semver": "2.0.0"}),
]


@contextmanager
def gate() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as data:
        ports = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
        command = [sys.executable, "-m", "compatgate_proxy", "serve", "--data-dir", data, *ports]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            try:
                for line in process.stderr:
                    if '"listening"' in line:
                        yield json.loads(line)["registry"]
                        return
                sys.exit("The gate did not start. `make run` shows why.")
            finally:
                process.terminate()


def main() -> None:
    with gate() as url:
        for step, (words, schema) in enumerate(STORY, 1):
            print(f"{step}. {words}")
            text = json.dumps(schema)
            check = urllib.request.Request(f"{url}/compatgate/v1/subjects/orders-value/check")
            with urllib.request.urlopen(check, json.dumps({"schema": text}).encode()) as reply:
                verdict = json.load(reply)
            serialize = AvroSerializer(SchemaRegistryClient({"url": url}), text)
            try:
                serialize({"id": "A-1", "fee": Decimal("12.34")}, SerializationContext("orders", MessageField.VALUE))
            except SchemaRegistryError as error:
                print(f"\n{error}\n")
            else:
                bump = f" ({verdict['bump']})" if verdict["previous"] else ""
                print(f"   Registered as {verdict['version']}{bump}.\n")


if __name__ == "__main__":
    main()
