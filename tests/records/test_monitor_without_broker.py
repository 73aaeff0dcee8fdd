"""What `compatgate monitor` does with bad settings, with a record that its client cannot read, and without Kafka."""

import socket
import struct
import time

import pytest
from confluent_kafka import Producer

from tests.records.monitors import ORDER, Monitor, on_mock_broker, order
from tests.support import forks
from tests.support.gate import Client, environment, eventually
from tests.support.peers import embedded_registry

POLICY = "subjects: [{match: orders-value, records: {monitor: true}}]"


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"COMPATGATE_POLICY": "absent.yaml"}, "absent.yaml"),
        ({"COMPATGATE_KAFKA_CONFIG": "misspelt.properties"}, 'No such configuration property: "sasl.pasword"'),
        ({"COMPATGATE_MONITOR_LISTEN": "9082"}, "expected HOST:PORT"),
        ({"COMPATGATE_MONITOR_REFRESH_SECONDS": "nan"}, "expected from 0.1 to 300 seconds"),
        ({"COMPATGATE_REGISTRY": "registry"}, "--registry takes a URL"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, own_upstream, variables, message):
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / "misspelt.properties").write_text("sasl.pasword=hidden")
    usual = {"COMPATGATE_POLICY": "policy.yaml", "COMPATGATE_REGISTRY": own_upstream.url}
    usual |= {"COMPATGATE_KAFKA_BOOTSTRAP": own_upstream.url.removeprefix("http://")}

    process = forks.Fork(["monitor"], tmp_path, environment(**usual | variables), tmp_path / "output")

    try:
        assert process.wait(60) == 2
    finally:
        process.kill()
    output = (tmp_path / "output").read_text()
    assert message in output
    assert "hidden" not in output


def write_header_that_is_not_utf8(broker, value):
    """No Python client can, so this sends a Produce request of version 3 itself. The mock broker checks no CRC."""
    record = bytes([0, 0, 0, 1, 2 * len(value)]) + value + b"\x02\x02\xff\x00"
    batch = struct.pack(">ibihiqqqhii", 0, 2, 0, 0, 0, 1000, 1000, -1, -1, -1, 1) + bytes([2 * len(record)]) + record
    batch = struct.pack(">qi", 0, len(batch)) + batch
    request = struct.pack(">hhihhhiih6siii", 0, 3, 1, -1, -1, 1, 5000, 1, 6, b"orders", 1, 0, len(batch)) + batch
    with socket.create_connection((broker.host, broker.port), 10) as connection:
        connection.sendall(len(request).to_bytes(4) + request)
        assert connection.recv(100)


@pytest.mark.integration
def test_a_monitor_outlives_an_unreadable_header_and_reports_no_silence_without_kafka(tmp_path):
    cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = cluster.list_topics(timeout=10).brokers.values()
    with embedded_registry(tmp_path / "registry.db") as registry:
        schema_id = Client(registry.url).register("orders-value", ORDER | {"x-contract": {"cadence": "1h"}}).json["id"]
        for _ in range(100):  # Python stops looking for the client's error at a call that it has run a few times.
            cluster.produce("orders", order(schema_id), partition=0, timestamp=int(time.time() - 7200) * 1000)
        cluster.flush()
        write_header_that_is_not_utf8(broker, order(schema_id))
        with Monitor(tmp_path, on_mock_broker(f"{broker.host}:{broker.port}"), registry.url, POLICY) as monitor:
            monitor.reaches(1, "findings_total", rule="record-unchecked")
            monitor.reaches(1, "warning", rule="cadence-missed")

            del cluster

            monitor.reaches(0, "kafka_up")
            assert monitor.metric("warning", rule="cadence-missed") == monitor.metric("silence_seconds") == 0
            assert monitor.admin.get("/healthz") == {"status": "ok"}
            assert eventually(lambda: monitor.log("kafka unavailable"))
            monitor.process.kill()  # It would otherwise try for a while to leave its group.
            monitor.process.wait()
