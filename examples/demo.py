"""A producer changes a schema through a temporary gate, repairs a rejection, and has its records checked."""

import json
import random
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.serialization import MessageField, SerializationContext

ID = {"name": "id", "type": "string"}
NOTE = {"name": "note", "type": ["null", "string"], "default": None}


def fee(scale: int) -> dict[str, Any]:
    return {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": scale}}


def order(*fields: dict[str, Any]) -> str:
    lines = ",\n".join(f"  {json.dumps(field)}" for field in fields)
    return f'{{"type": "record", "name": "Order", "fields": [\n{lines}\n]}}\n'


@contextmanager
def temporary_gate() -> Iterator[str]:
    """Start a gate with an empty embedded registry, and yield its URL."""
    with tempfile.TemporaryDirectory() as data_dir:
        ports = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
        command = [sys.executable, "-m", "compatgate_proxy", "serve", "--data-dir", data_dir, *ports]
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


def dry_run(url: str, schema: str) -> dict[str, Any]:
    """Ask the gate for its verdict, without registering the schema."""
    body = json.dumps({"schema": schema}).encode()
    with urllib.request.urlopen(f"{url}/compatgate/v1/subjects/orders-value/check", body) as response:
        return json.load(response)


def serialize_an_order(url: str, schema: str) -> None:
    """Serialize one record as a producer does, which registers the schema under the subject `orders-value`."""
    serializer = AvroSerializer(SchemaRegistryClient({"url": url}), schema)
    serializer({"id": "A-1", "fee": Decimal("12.34")}, SerializationContext("orders", MessageField.VALUE))


def register(url: str, description: str, schema: str) -> None:
    print(description)
    verdict = dry_run(url, schema)  # The serializer does not show the semantic version that the gate assigns.
    try:
        serialize_an_order(url, schema)
    except SchemaRegistryError as error:
        print(f"\n{error}\n")
    else:
        bump = f" ({verdict['bump']})" if verdict["previous"] else ""
        print(f"   Registered as {verdict['version']}{bump}.\n")


def repaired(url: str, schema: str, *options: str) -> str:
    """Run `compatgate check --fix` on a file with this schema, show what it does, and return the file's new text."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "order.avsc")
        file.write_text(schema)
        arguments = ["check", file.name, "--registry", url, "--subject", "orders-value", "--fix", *options]
        command = [sys.executable, "-m", "compatgate_proxy", *arguments]
        report = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
        print(f"$ compatgate {' '.join(arguments)}\n{report}\n$ cat {file.name}\n{file.read_text()}")
        return file.read_text()


def check_the_records(url: str, schema: str) -> None:
    """Fill a topic of librdkafka's mock broker, and run `compatgate records check` on it."""
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    serializer = AvroSerializer(SchemaRegistryClient({"url": url}), schema)
    prices = random.Random(1)
    for offset in range(400):
        pence = Decimal(prices.randrange(500, 3000))
        record = {"id": f"A-{offset}", "fee": pence if offset < 250 else pence / 100}
        value = serializer(record, SerializationContext("orders", MessageField.VALUE))
        producer.produce("orders", value[:-3] if offset == 42 else value, partition=0)
    producer.flush()
    (broker,) = producer.list_topics().brokers.values()
    arguments = ["records", "check", "--topic", "orders", "--kafka-bootstrap", f"{broker.host}:{broker.port}"]
    arguments += ["--registry", url]
    command = [sys.executable, "-m", "compatgate_proxy", *arguments]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
    print(f"$ compatgate {' '.join(arguments)}\n{report}", end="")


def main() -> None:
    with temporary_gate() as url:
        register(url, "1. The first version.", order(ID, fee(2)))
        register(url, "2. An optional note is added.", order(ID, fee(2), NOTE))

        rescaled = order(ID, fee(4), NOTE)
        register(url, "3. The fee gets four decimal places. A plain registry accepts this.", rescaled)
        schema = repaired(url, rescaled)
        register(url, "4. The producer uses the repaired schema.", schema)

        schema = repaired(url, schema.replace('"note"', '"comment"'), "--rename", "note=comment")
        register(url, "5. The note was renamed, and the repair added an alias and declared the version.", schema)

        print(
            "6. Of 400 orders, the one at offset 42 is cut short, and from offset 250 the fee is in pounds, not pence."
        )
        check_the_records(url, schema)


if __name__ == "__main__":
    main()
