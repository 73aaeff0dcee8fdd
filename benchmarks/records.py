"""How fast `compatgate records check` is, beside a consumer with Confluent's Python deserializer.

    python -m benchmarks.records [--records N] [--kafka-bootstrap BROKERS] [AVRO] [JSON] [PROTOBUF]

Each is one process, timed from start to exit, that reads the same topic of records with 20 fields. The command is run
again on a topic with ten times as many, to compare its peak memory. Without brokers, this starts one, which needs Java.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from benchmarks.command import ENVIRONMENT
from benchmarks.order_records import PARTITIONS, serialized_orders
from benchmarks.results import Result, print_header, print_row
from tests.support.gate import COMMAND, Gate, fresh
from tests.support.kafka import kafka_broker

TARGETS = {"AVRO": 10, "JSON": 3, "PROTOBUF": 3}
DISTINCT_RECORDS = 10_000
MEMORY_GROWTH_TARGET = 1.25
# A child's peak memory counts what its parent held when it was forked, so a small process stands between the two.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status)
"""


class ProcessCost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU)"


def measure(command: list[str], records: int) -> ProcessCost:
    """Run a command that prints JSON, and make sure that it has read all the records."""
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", MEASURE, *command], env=ENVIRONMENT, text=True)
    seconds = time.perf_counter() - started
    report, _, usage = output.rstrip().rpartition("\n")
    assert json.loads(report)["records"] == records, report
    return ProcessCost(seconds, *map(float, usage.split()))


def filled_topic(stack: ExitStack, bootstrap: str, registry: str, schema_type: str, records: int) -> str:
    """Make a topic, which is deleted when `stack` closes."""
    topic, client = fresh("benchmark"), {"bootstrap.servers": bootstrap, "log_level": 0}
    admin = AdminClient(client)
    admin.create_topics([NewTopic(topic, PARTITIONS)])[topic].result(60)
    stack.callback(lambda: admin.delete_topics([topic])[topic].result(60))
    producer = Producer(client | {"enable.idempotence": True, "linger.ms": 20})
    values = serialized_orders(schema_type, registry, topic, DISTINCT_RECORDS)
    for number, value in enumerate(islice(cycle(values), records)):
        producer.produce(topic, value, partition=number % PARTITIONS)
        if number % 50_000 == 0:
            producer.flush(120)
    assert producer.flush(120) == 0
    return topic


def compare(bootstrap: str, registry: str, schema_type: str, records: int) -> Iterator[Result]:
    check = [*COMMAND, "records", "check", "--kafka-bootstrap", bootstrap, "--registry", registry, "--format", "json"]
    with ExitStack() as stack:
        topic = filled_topic(stack, bootstrap, registry, schema_type, records)
        # Both run twice, because the first run compiles their modules and warms the broker.
        consumer = [sys.executable, "-m", "benchmarks.order_records", schema_type, bootstrap, registry, topic]
        measure([*consumer, "1"], 1)
        measure([*check, "--topic", topic], records)
        ours, theirs = measure([*check, "--topic", topic], records), measure([*consumer, str(records)], records)
        ratio, target = theirs.seconds / ours.seconds, TARGETS[schema_type]
        ratios = f"{ratio:.1f} times as fast ({theirs.cpu_seconds / ours.cpu_seconds:.1f} by CPU)"
        yield Result(
            f"{schema_type}, {records:,} records", str(ours), str(theirs), ratios, f"{target}", ratio >= target
        )
        larger = filled_topic(stack, bootstrap, registry, schema_type, 10 * records)
        at_ten_times = measure([*check, "--topic", larger], 10 * records)
    growth = at_ten_times.megabytes / ours.megabytes
    yield Result(
        f"{schema_type}, peak memory at {10 * records:,} records",
        f"{at_ten_times.megabytes:.0f} MB, in {at_ten_times.seconds:.1f} s",
        f"{ours.megabytes:.0f} MB at {records:,}",
        f"{growth:.2f}",
        f"at most {MEMORY_GROWTH_TARGET}",
        growth <= MEMORY_GROWTH_TARGET,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("schema_types", nargs="*", default=list(TARGETS))
    parser.add_argument("--records", type=int, default=400_000)
    parser.add_argument("--kafka-bootstrap", help="A disposable cluster without TLS or SASL.")
    options = parser.parse_args()
    if unknown := set(options.schema_types) - set(TARGETS):
        parser.error(f"{unknown.pop()} is not one of {', '.join(TARGETS)}")
    all_met = True
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bootstrap = options.kafka_bootstrap or stack.enter_context(kafka_broker(folder)).plaintext_bootstrap
        gate = stack.enter_context(Gate(folder / "gate"))
        print(f"{os.cpu_count()} cores\n")
        print_header(["Work", "`records check`", "Baseline", "Ratio", "Target"])
        for schema_type in options.schema_types:
            for result in compare(bootstrap, gate.url, schema_type, options.records):
                print_row([*result[:4], result.target + ("" if result.is_met else " (missed)")])
                all_met &= result.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
