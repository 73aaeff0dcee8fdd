"""Monitors in processes of their own, and the topics that they read."""

import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import fastavro
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewPartitions, NewTopic

from tests.support import forks
from tests.support.gate import COMMAND, Client, Gate, environment, eventually, fresh

SECRET = "4111-private-value"
ORDER = {
    "type": "record",
    "name": "Order",
    "fields": [
        {"name": "card", "type": "string"},
        {"name": "amount", "type": "long"},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    ],
}
_PARSED_ORDER = fastavro.parse_schema(ORDER)
_QUICK_RECOVERY = {"session.timeout.ms": 2000, "heartbeat.interval.ms": 100, "transaction.timeout.ms": 3000}
_SHORT_WAITS = {"fetch.wait.max.ms": 30, "retry.backoff.ms": 10, "reconnect.backoff.ms": 10}
"""By default, a new partition or connection waits for most of a second."""


def without_tls(broker):
    """Give the Kafka settings for the listener at which a new client costs the broker least."""
    return {"bootstrap.servers": broker.plaintext_bootstrap, "log_level": 0, **_SHORT_WAITS}


def order(schema_id, amount=1, at=0, card=SECRET):
    payload = io.BytesIO()
    fastavro.schemaless_writer(payload, _PARSED_ORDER, {"card": card, "amount": amount, "at": at})
    return b"\0" + schema_id.to_bytes(4) + payload.getvalue()


class Topics:
    """Makes, writes and reads topics on a broker, and registers their schemas."""

    def __init__(self, broker, registry):
        self.kafka = without_tls(broker)
        self.registry = registry
        self.admin = AdminClient(self.kafka)
        self.producer = Producer(self.kafka | {"message.max.bytes": 10**7})

    def create(self, name, partitions=1, **config):
        settings = {key.replace("_", "."): value for key, value in config.items()}
        self.admin.create_topics([NewTopic(name, partitions, 1, config=settings)])[name].result()
        eventually(lambda: name in self.admin.list_topics(timeout=10).topics)
        return name

    def add_partitions(self, name, total):
        self.admin.create_partitions([NewPartitions(name, total)])[name].result()

    def configure(self, name, key, value):
        entry = ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", name, incremental_configs=[entry])
        self.admin.incremental_alter_configs([resource])[resource].result()

    def source(self, prefix, partitions=1, targets=(), schema=ORDER):
        """Make a topic with its schema and its targets, and return its name and the schema's id."""
        name = fresh(prefix)
        schema_id = self.registry.register(f"{name}-value", schema).json["id"]
        for target in targets:
            self.create(f"{target}.{name}", partitions)
        return self.create(name, partitions), schema_id

    def write(self, topic, *values, partition=0, **options):
        for value in values:
            self.producer.produce(topic, value, partition=partition, **options)
        assert self.producer.flush(30) == 0

    def begin_transaction(self, name):
        producer = Producer(self.kafka | {"transactional.id": name})
        producer.list_topics(timeout=30)  # Unless it is connected, the next call idles for a while.
        producer.init_transactions(30)
        producer.begin_transaction()
        return producer

    def group_client(self, group):
        consumer = Consumer(self.kafka | {"group.id": group})
        consumer.list_topics(timeout=30)
        return consumer

    def read(self, topic, isolation="read_committed"):
        numbers = set(self.admin.list_topics(timeout=10).topics[topic].partitions)
        settings = {"group.id": "reader", "enable.partition.eof": True, "isolation.level": isolation}
        consumer = Consumer(self.kafka | settings | {"enable.auto.commit": False})
        consumer.assign([TopicPartition(topic, number, 0) for number in numbers])
        messages = []
        while numbers:
            message = consumer.poll(30)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                numbers.discard(message.partition())
            else:
                messages.append(message)
        consumer.close()
        return sorted(messages, key=lambda message: (message.partition(), message.offset()))

    def values(self, topic, count):
        """Wait until a topic has at least `count` committed records, and return the values of all."""
        eventually(lambda: len(self.read(topic)) >= count)
        return [message.value() for message in self.read(topic)]


class Monitor:
    """A `compatgate monitor` process. With `faults`, it is the one of `faulty_monitor.py`."""

    log = Gate.log
    change_policy = Gate.change_policy

    def __init__(self, folder, kafka, registry_url, policy, *arguments, group=None, faults=None, **variables):
        folder.mkdir(parents=True, exist_ok=True)
        self.policy_file = folder / "policy.yaml"
        self.policy_file.write_text(policy)
        self.log_file = folder / "monitor.log"
        self.log_file.write_text("")
        self.group = group or fresh("group")
        settings = folder / "kafka.properties"
        properties = _QUICK_RECOVERY | _SHORT_WAITS | kafka | {"log_level": 6}
        settings.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        options = ["monitor", "--kafka-bootstrap", kafka["bootstrap.servers"], "--kafka-config", settings]
        options += ["--registry", registry_url, "--policy", self.policy_file, "--group", self.group]
        options = list(map(str, [*options, "--listen", "127.0.0.1:0", "--refresh-seconds", 0.1, *arguments]))
        variables = environment(**variables)
        if faults is None and forks.can_fork(variables):
            self.process = forks.Fork(options, folder, variables, self.log_file)
            return
        faulty = [sys.executable, str(Path(__file__).with_name("faulty_monitor.py")), json.dumps(faults)]
        with self.log_file.open("ab") as log:
            command = [*(COMMAND if faults is None else faulty), *options]
            self.process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)

    def __enter__(self):
        try:
            eventually(lambda: self.process.poll() is not None or self.log("listening"), 90)
            assert self.process.poll() is None, self.log_file.read_text()
        except BaseException:
            self.process.kill()
            raise
        self.admin = Client(self.log("listening")[0]["url"])
        return self

    def __exit__(self, error_type, *_):
        try:
            if error_type is None and self.process.poll() is None:
                assert SECRET not in self.admin.send("GET", "/metrics").body.decode()
                assert self.stop() == 0
        finally:
            self.process.kill()
        log = self.log_file.read_text()
        print(log)  # pytest shows this if the test fails.
        assert SECRET not in log
        assert "Traceback" not in log
        assert all(json.loads(line)["event"] for line in log.splitlines())

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def metric(self, name, **labels):
        return Gate.metric(self, f"compatgate_monitor_{name}", **labels)

    def reaches(self, value, name, **labels):
        eventually(lambda: self.metric(name, **labels) == value)


def on_mock_broker(address):
    """Give a monitor's Kafka settings. A session must outlast the 3 s for which the mock delays a first rebalance."""
    return {"bootstrap.servers": address, "session.timeout.ms": 6000}
